/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "graphs/sp-flame-canvas-private.h"
#include "sp-test-view.h"

#define PROFILE                        \
  "app;main;parse;libc.so`malloc 20\n" \
  "app;main;parse;lex 40\n"            \
  "app;main;draw;libc.so`malloc 10\n"  \
  "app;main;draw 20\n"                 \
  "app;main;wait;schedule_[k] 10\n"

static SpFlameCanvas *
get_canvas (SpProfileView *view)
{
  sp_test_settle (view);

  return sp_test_find (view, "SpFlameCanvas");
}

static graphene_rect_t
locate (SpProfileView *view, const char *name)
{
  graphene_rect_t bounds = { 0 };

  sp_flame_canvas_locate (get_canvas (view), name, &bounds);

  return bounds;
}

/* The share of the graph's width that the widest box of a function has, in whole percent. */
static int
get_width (SpProfileView *view, const char *name)
{
  return round (100 * locate (view, name).size.width /
                (gtk_widget_get_width (GTK_WIDGET (get_canvas (view))) - 15));
}

static void
point_at (SpProfileView *view, const char *name, const char *then)
{
  graphene_rect_t box = locate (view, name);

  g_assert_cmpfloat (box.size.width, >, 0);
  sp_test_point (get_canvas (view), box.origin.x + box.size.width / 2,
                 box.origin.y + box.size.height / 2, then);
}

static GdkRGBA
get_color (SpProfileView *view, const char *name)
{
  graphene_rect_t box = locate (view, name);

  return sp_test_read_pixel (get_canvas (view), box.origin.x + box.size.width / 2,
                             box.origin.y + 2);
}

static void
test_boxes_show_weight_and_kind (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");
  GdkRGBA program = get_color (view, "parse"), library = get_color (view, "malloc");
  GdkRGBA kernel = get_color (view, "schedule");

  g_assert_cmpint (get_width (view, "main"), ==, 100);
  g_assert_cmpint (get_width (view, "parse"), ==, 60);
  g_assert_cmpint (get_width (view, "draw"), ==, 30);
  g_assert_cmpint (get_width (view, "malloc"), ==, 20);
  g_assert_true (program.red > program.green && program.green > program.blue + 0.1);
  g_assert_true (library.blue > library.red + 0.1);
  g_assert_true (kernel.red > kernel.blue && kernel.blue > kernel.green);

  point_at (view, "draw", "");
  assert_shows (view, "hover-card",
                "● draw\nprogram\n \n30.0% total  30 samples\n20.0% self  20 samples\n");

  sp_test_click (sp_test_find_text (view, "Bottom-Up"));
  assert_shows (view, "hover-card", "");
  g_assert_cmpint (get_width (view, "malloc"), ==, 30);
  g_assert_cmpfloat (locate (view, "malloc").origin.y, <, locate (view, "main").origin.y);

  sp_test_view_close (view);
}

static void
test_click_zooms_and_the_zoom_outlasts_a_query (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");

  point_at (view, "draw", "click 1");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "draw");
  g_assert_cmpint (get_width (view, "draw"), ==, 100);
  g_assert_cmpint (get_width (view, "malloc"), ==, 33);
  g_assert_cmpint (get_width (view, "parse"), ==, 0);
  assert_shows (view, "chips", "");

  sp_view_state_set_time_range (view->state, 0, 3 * MS);
  g_assert_cmpint (get_width (view, "malloc"), ==, 100);

  sp_test_click (sp_test_find_text (view, "Reset Zoom"));
  g_assert_cmpint (get_width (view, "draw"), ==, 14);

  point_at (view, "malloc", "keydown ctrl click 4 keyup ctrl");
  g_assert_cmpint (get_width (view, "malloc"), ==, 39);

  /* A drag pans, and is no click. */
  point_at (view, "malloc",
            "mousedown 1 mousemove_relative -- 40 0 mousemove_relative -- 300 0 mouseup 1");
  g_assert_cmpint (get_width (view, "lex"), ==, 77);

  sp_test_view_close (view);
}

static void
test_double_click_merges_all_calls_of_a_function (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");

  point_at (view, "malloc", "click --repeat 2 --delay 1 1");
  assert_shows (view, "chips", "");
  g_assert_cmpint (get_width (view, "malloc"), ==, 100);

  sp_test_press (view, "Return");
  assert_shows (view, "chips", "Focus\nmalloc\n");
  assert_shows (view, "amount", "30 samples · 30.0% of all\n");
  g_assert_cmpint (get_width (view, "malloc"), ==, 100);
  g_assert_cmpint (get_width (view, "main"), ==, 0);

  sp_test_click (sp_test_find_text (view, "Bottom-Up"));
  g_assert_cmpint (get_width (view, "parse"), ==, 67);

  sp_test_view_close (view);
}

static void
test_search_counts_a_stack_once (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");
  GdkRGBA color;

  sp_test_press (view, "ctrl+f");
  sp_test_type (view, "MALL");
  assert_shows (view, "matched", "30.0% matched\n");
  color = get_color (view, "parse");
  g_assert_cmpfloat (color.red - color.blue, <, 0.1);
  color = get_color (view, "malloc");
  g_assert_cmpfloat (color.blue - color.red, >, 0.3);

  sp_test_press (view, "ctrl+a");
  sp_test_type (view, "/malloc|draw/");
  assert_shows (view, "matched", "50.0% matched\n");
  sp_test_press (view, "ctrl+a");
  sp_test_type (view, "malloc|draw");
  assert_shows (view, "matched", "No function\n");
  sp_test_press (view, "ctrl+a");
  sp_test_type (view, "/(/");
  assert_shows (view, "matched", "Invalid pattern\n");

  sp_test_press (view, "Escape");
  assert_shows (view, "matched", "");
  g_assert_true (gtk_widget_is_focus (GTK_WIDGET (get_canvas (view))));

  sp_test_view_close (view);
}

static void
test_keys_walk_zoom_and_copy (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");
  g_autofree char *stack = NULL, *name = NULL;

  sp_test_press (view, "Down Down Down Right");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "draw");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "30.0% total");

  sp_test_press (view, "space Down ctrl+shift+c");
  stack = sp_test_read_clipboard ();
  g_assert_cmpstr (stack, ==, "malloc\ndraw\nmain\n");
  g_assert_cmpint (get_width (view, "draw"), ==, 100);

  sp_test_press (view, "Escape Up Left ctrl+c");
  name = sp_test_read_clipboard ();
  g_assert_cmpstr (name, ==, "parse");
  g_assert_cmpint (get_width (view, "parse"), ==, 60);

  sp_test_press (view, "Return");
  assert_shows (view, "chips", "Focus\nparse\n");

  sp_test_view_close (view);
}

static void
test_menu_filters (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");

  point_at (view, "lex", "click 3");
  sp_test_view_choose (view, "Ignore Stacks With Function");
  assert_shows (view, "amount", "60 samples · 60.0% of all\n");

  point_at (view, "malloc", "click 3");
  sp_test_view_choose (view, "Hide Its Module");
  assert_shows (view, "chips", "Ignore\nlex\nHide\nlibc.so\n");
  g_assert_cmpint (get_width (view, "malloc"), ==, 0);
  g_assert_cmpint (get_width (view, "draw"), ==, 50);

  point_at (view, "draw", "click 3");
  sp_test_view_choose (view, "Show Callers and Callees");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "functions");
  sp_assert_contains (sp_test_view_read (view, "callers"), "50.0%\t30.0 ms\tmain\n");

  sp_test_view_close (view);
}

static void
test_deep_stack_begins_where_it_branches (void)
{
  g_autoptr (GString) trunk = g_string_new ("app");
  g_autofree char *folded = NULL;
  SpProfileView *view;

  for (guint i = 0; i < 7990; i++)
    g_string_append_printf (trunk, ";f%u", i);
  folded = g_strdup_printf ("%s;left 6\n%s;right 4\n", trunk->str, trunk->str);
  view = sp_test_view_open (sp_test_document_new (folded), "flame-graph");

  g_assert_cmpint (get_width (view, "left"), ==, 60);
  sp_wait_until (locate (view, "left").origin.y <
                 gtk_widget_get_height (GTK_WIDGET (get_canvas (view))));
  g_assert_cmpfloat (locate (view, "left").origin.y, >, 0);

  sp_test_point (get_canvas (view), 100, 8, "click 1");
  g_assert_cmpfloat (locate (view, "f0").origin.y, >, 0);

  sp_test_press (view, "ctrl+f");
  sp_test_type (view, "f4000");
  g_assert_cmpfloat_with_epsilon (locate (view, "f4000").origin.y, 300, 300);

  sp_test_view_close (view);
}

/* Both profiles cover the same time, so the share of `same` falls although its cost does not. */
static void
test_comparison_greys_out_noise (void)
{
  g_autoptr (SpDocument) before =
      sp_test_document_new ("app;main;slower 2000@0\napp;main;faster 5000@0\napp;main;same 3000@0\n"
                            "app;main;old 3000@9999\n");
  SpProfileView *view =
      sp_test_view_open (sp_test_document_new ("app;main;slower 12000@0\napp;main;faster 2500@0\n"
                                               "app;main;same 3020@0\napp;main;new 3000@9999\n"),
                         "compare");
  GdkRGBA slower, faster, same, renamed;

  sp_profile_view_set_baseline (view, before, "before");
  slower = get_color (view, "slower");
  faster = get_color (view, "faster");
  same = get_color (view, "same");
  renamed = get_color (view, "new");
  g_assert_cmpfloat (slower.red - slower.blue, >, 0.2);
  g_assert_cmpfloat (faster.blue - faster.red, >, 0.2);
  g_assert_cmpfloat_with_epsilon (same.red, same.blue, 0.03);
  g_assert_cmpfloat_with_epsilon (renamed.red, renamed.blue, 0.03);

  point_at (view, "same", "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "Self 300 ms → 302 ms  may be noise");
  point_at (view, "new", "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "300 ms moved here from old");

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/flame-graph/boxes", test_boxes_show_weight_and_kind);
  g_test_add_func ("/flame-graph/zoom", test_click_zooms_and_the_zoom_outlasts_a_query);
  g_test_add_func ("/flame-graph/focus", test_double_click_merges_all_calls_of_a_function);
  g_test_add_func ("/flame-graph/search", test_search_counts_a_stack_once);
  g_test_add_func ("/flame-graph/keys", test_keys_walk_zoom_and_copy);
  g_test_add_func ("/flame-graph/menu", test_menu_filters);
  g_test_add_func ("/flame-graph/deep", test_deep_stack_begins_where_it_branches);
  g_test_add_func ("/flame-graph/compare", test_comparison_greys_out_noise);

  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "document/sp-document-builder-private.h"
#include "graphs/sp-chart-canvas-private.h"
#include "sp-test-view.h"

enum
{
  LANE_ALL,
  LANE_APP,
  LANE_RENDER,
  LANE_IO,
  LANE_HELPER,
  LANE_MARKS
};

/* A second in which `render` parses and then draws, `io` reads for the first 300 ms, and another
 * process works for the last 200 ms.
 */
static SpProfileView *
open_view (void)
{
  g_autoptr (GString) folded = g_string_new ("mark gfx frame 100 100\nmark gfx frame 600 50\n");

  for (int ms = 0; ms < 1000; ms++)
    {
      if (ms >= 800)
        g_string_append_printf (folded, "helper/20;main;work 1@%d\n", ms);
      if (ms < 300)
        g_string_append_printf (folded, "app/10/11/io;main;libc.so`read 1@%d\n", ms);
      g_string_append_printf (folded, "app/10/12/render;main;%s 1@%d\n",
                              ms < 500 ? "parse" : "draw", ms);
    }

  return sp_test_view_open (sp_test_document_new (folded->str), "functions");
}

static void
assert_lanes (SpProfileView *view, const char *expected)
{
  g_autofree char *text = NULL;

  sp_test_settle (view);
  text = sp_timeline_to_text (view->timeline);
  g_assert_cmpstr (text, ==, expected);
}

static void
point_at (SpProfileView *view, guint lane, double ms, const char *then)
{
  graphene_point_t point;

  sp_test_settle (view);
  point = sp_timeline_locate (view->timeline, lane, ms * MS);
  sp_test_point (view->timeline, point.x, point.y, then);
}

static void
drag (SpProfileView *view, double from_ms, double to_ms)
{
  point_at (view, LANE_APP, from_ms, "mousedown 1");
  point_at (view, LANE_APP, (from_ms + to_ms) / 2, "");
  point_at (view, LANE_APP, to_ms, "");
  point_at (view, LANE_APP, to_ms, "mouseup 1");
}

static void
assert_range (SpProfileView *view, double from_ms, double to_ms)
{
  gint64 from, to;

  sp_test_settle (view);
  g_assert_true (sp_query_get_time_range (sp_profile_view_get_query (view), &from, &to));
  g_assert_cmpfloat_with_epsilon ((double) from / MS, from_ms, 2);
  g_assert_cmpfloat_with_epsilon ((double) to / MS, to_ms, 2);
}

static GdkRGBA
get_color (SpProfileView *view, guint lane, double ms)
{
  graphene_point_t point;

  sp_test_settle (view);
  point = sp_timeline_locate (view->timeline, lane, ms * MS);

  return sp_test_read_pixel (view->timeline, point.x, point.y);
}

/* Above 0 for amber, below for blue, and near 0 for grey or nothing. */
static double
get_warmth (SpProfileView *view, guint lane, double ms)
{
  GdkRGBA color = get_color (view, lane, ms);

  return color.red - color.blue;
}

static void
test_lanes_come_busiest_first (void)
{
  SpProfileView *view = open_view ();

  assert_lanes (view, "All processes\napp\n render\n io\nhelper\nframe\n");
  g_assert_cmpfloat (get_warmth (view, LANE_IO, 150), <, -0.2);
  g_assert_cmpfloat (get_color (view, LANE_IO, 450).red, ==, 1);

  point_at (view, LANE_RENDER, 750, "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "render\nThread 12 at 0.7");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "● draw  program\n● main\n");
  point_at (view, LANE_IO, 750, "");
  assert_shows (view, "hover-card", "");

  sp_test_view_close (view);
}

static void
test_selected_function_lights_up (void)
{
  SpProfileView *view = open_view ();

  sp_test_press (view, "Down");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "draw");
  g_assert_cmpfloat (get_warmth (view, LANE_RENDER, 750), >, 0.4);
  g_assert_cmpfloat (get_warmth (view, LANE_RENDER, 250), <=, 0);
  g_assert_cmpfloat (get_warmth (view, LANE_HELPER, 950), <=, 0);

  sp_test_press (view, "Escape");
  g_assert_cmpfloat (get_warmth (view, LANE_RENDER, 750), <, -0.2);

  sp_test_view_close (view);
}

static void
test_drag_is_one_step_of_the_history (void)
{
  SpProfileView *view = open_view ();

  drag (view, 750, 550);
  assert_range (view, 550, 750);
  sp_assert_contains (sp_test_view_read (view, "functions"), "100%\tdraw");
  sp_assert_lacks (sp_test_view_read (view, "functions"), "parse");

  drag (view, 550, 400);
  assert_range (view, 400, 750);

  sp_test_press (view, "alt+Left");
  assert_range (view, 550, 750);
  sp_test_press (view, "alt+Left");
  assert_shows (view, "amount", "Whole profile · 1500 samples\n");

  sp_test_view_close (view);
}

static void
test_click_filters_by_lane (void)
{
  SpProfileView *view = open_view ();

  point_at (view, LANE_IO, 500, "click 1");
  assert_shows (view, "chips", "Thread\nio 11\n");
  assert_shows (view, "amount", "300 samples · 20.0% of all\n");
  point_at (view, LANE_RENDER, 500, "keydown ctrl click 1 keyup ctrl");
  assert_shows (view, "amount", "1300 samples · 86.7% of all\n");
  point_at (view, LANE_HELPER, 500, "click 1");
  assert_shows (view, "chips", "Process\nhelper 20\n");
  point_at (view, LANE_HELPER, 100, "click 1");
  assert_shows (view, "chips", "");

  point_at (view, LANE_MARKS, 625, "click 1");
  assert_shows (view, "chips", "0.600 s – 0.650 s\n");
  sp_test_press (view, "Escape");
  point_at (view, LANE_MARKS, -50, "click 1");
  assert_shows (view, "chips", "During\ngfx/frame\n");
  assert_shows (view, "amount", "250 samples · 16.7% of all\n");

  sp_test_view_close (view);
}

static void
test_zoom_reaches_single_samples (void)
{
  SpProfileView *view = open_view ();
  const SpTimeAxis *axis = sp_timeline_get_axis (view->timeline);
  gint64 from;

  point_at (view, LANE_RENDER, 700, "keydown ctrl click --repeat 12 --delay 1 4 keyup ctrl");
  g_assert_cmpint (axis->span, <, 30 * MS);
  g_assert_cmpfloat_with_epsilon ((700.0 * MS - axis->from) / axis->span, 0.7, 0.06);

  sp_test_point (view, 500, 690, "");
  g_assert_cmpfloat (get_warmth (view, LANE_RENDER, 695.1), <, -0.2);
  g_assert_cmpfloat (get_color (view, LANE_RENDER, 695.5).red, ==, 1);

  from = axis->from;
  point_at (view, LANE_RENDER, 700, "keydown shift click 5 keyup shift");
  g_assert_cmpint (axis->from, >, from);

  sp_test_press (view, "ctrl+0");
  g_assert_false (sp_timeline_is_zoomed (view->timeline));

  sp_test_view_close (view);
}

static void
test_keys_select_and_filter (void)
{
  SpProfileView *view = open_view ();

  gtk_widget_grab_focus (GTK_WIDGET (view->timeline));
  sp_test_press (view, "Right Right shift+Right shift+Right shift+Right");
  assert_range (view, 40, 100);
  sp_test_press (view, "z");
  g_assert_cmpint (sp_timeline_get_axis (view->timeline)->span, <, 70 * MS);

  sp_test_press (view, "Escape Down space");
  assert_lanes (view, "All processes\napp\nhelper\nframe\n");
  sp_test_press (view, "Down Return");
  assert_shows (view, "chips", "Process\nhelper 20\n");

  sp_test_view_close (view);
}

static void
choose (SpProfileView *view, guint lane, const char *item)
{
  point_at (view, lane, 500, "click 3");
  sp_wait_until (sp_test_find_text (view, item) != NULL);
  gtk_widget_activate (gtk_widget_get_parent (sp_test_find_text (view, item)));
  sp_wait_until (sp_test_find_text (view, item) == NULL);
}

static void
test_lanes_can_be_arranged (void)
{
  SpProfileView *view = sp_test_view_open (
      sp_test_document_new (
          "app/10/11/worker-1;main;work 30@0\napp/10/12/worker-2;main;work 30@500\n"
          "app/10/13/render;main;draw 40@990\n"),
      "functions");
  GtkWidget *button = sp_test_find_text (view, "Search or Group the Lanes");
  GtkWidget *controls =
      gtk_popover_get_child (gtk_menu_button_get_popover (GTK_MENU_BUTTON (button)));

  assert_lanes (view, "app\n render\n worker-1\n worker-2\n");
  choose (view, 2, "Pin to the Top");
  choose (view, 2, "Hide");
  assert_lanes (view, " worker-1\napp\n worker-2\n");
  choose (view, 0, "Unpin");
  choose (view, 0, "Show Hidden Lanes");

  gtk_editable_set_text (GTK_EDITABLE (gtk_widget_get_first_child (controls)), "WORK");
  sp_wait_until (sp_timeline_get_share (view->timeline, 0) < 1);
  assert_lanes (view, " worker-1\n worker-2\n");
  gtk_editable_set_text (GTK_EDITABLE (gtk_widget_get_first_child (controls)), "");

  gtk_check_button_set_active (GTK_CHECK_BUTTON (gtk_widget_get_last_child (controls)), TRUE);
  assert_lanes (view, "app\n worker\n render\n");
  g_assert_cmpfloat (sp_timeline_get_share (view->timeline, 1), ==, 0.6);

  /* The shares follow the selection. */
  sp_view_state_set_time_range (view->state, 400 * MS, G_MAXINT64);
  g_assert_cmpfloat_with_epsilon (sp_timeline_get_share (view->timeline, 1), 3.0 / 7, 1e-9);
  sp_test_view_close (view);
}

static void
assert_aligned (SpProfileView *view, gint64 time)
{
  SpChartCanvas *chart;
  graphene_point_t above, below;

  sp_test_settle (view);
  chart = sp_test_find (view, "SpChartCanvas");
  above = sp_timeline_locate (view->timeline, 0, time);
  below = sp_chart_canvas_locate (chart, 0, 0, time);
  g_assert_true (
      gtk_widget_compute_point (GTK_WIDGET (chart), GTK_WIDGET (view->timeline), &below, &below));
  g_assert_cmpfloat_with_epsilon (above.x, below.x, 0.5);
}

static void
test_flame_chart_is_aligned (void)
{
  SpProfileView *view = open_view ();

  sp_profile_view_set_page (view, "flame-chart");
  assert_aligned (view, 300 * MS);

  point_at (view, LANE_ALL, 200, "mousedown 1 mousemove_relative 20 0");
  point_at (view, LANE_ALL, 600, "mouseup 1");
  assert_aligned (view, 300 * MS);
  g_assert_true (sp_timeline_is_zoomed (view->timeline));

  sp_timeline_zoom (view->timeline, 2);
  assert_aligned (view, 350 * MS);
  sp_test_view_close (view);
}

static void
test_ten_thousand_threads (void)
{
  g_autoptr (GString) folded = g_string_new (NULL);
  SpProfileView *view;

  for (int i = 1; i <= 10000; i++)
    g_string_append_printf (folded, "app/1/%d/t%d;main %d\n", i, i, i);
  view = sp_test_view_open (sp_test_document_new (folded->str), "functions");

  assert_lanes (
      view,
      "app\n t10000\n t9999\n t9998\n t9997\n t9996\n t9995\n t9994\n t9993\n 9992 more threads\n");

  gtk_widget_grab_focus (GTK_WIDGET (view->timeline));
  sp_test_press (view, "Page_Down Page_Down Page_Down Return");
  sp_canvas_set_scroll (SP_CANVAS (view->timeline), G_MAXINT);
  point_at (view, 10000, 5000, "click 1");
  assert_shows (view, "chips", "Thread\nt1 1\n");

  sp_test_view_close (view);
}

static void
test_counters_and_losses (void)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  guint32 core = sp_document_builder_add_counter (builder, "CPU Percent", "Core 0", "", FALSE);
  guint32 combined =
      sp_document_builder_add_counter (builder, "CPU Percent", "Combined", "", FALSE);
  guint32 extreme = sp_document_builder_add_counter (builder, "Odd", "Extreme", "", FALSE);
  guint32 process =
      sp_document_builder_add_process (builder, 1, "app", NULL, SP_NO_ID, 0, G_MAXINT64);
  SpProfileView *view;

  sp_document_builder_set_span (builder, 0, 1000 * MS);
  sp_document_builder_add_row (builder,
                               sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, MS),
                               MS, sp_document_builder_add_thread (builder, process, 1, NULL),
                               sp_document_builder_add_stack (builder, NULL, 0), 1);
  sp_document_builder_add_gap (builder, 400 * MS, 100 * MS, 0, 77, FALSE);
  sp_document_builder_add_counter_value (builder, core, 0, 12);
  sp_document_builder_add_counter_value (
      builder, sp_document_builder_add_counter (builder, "Memory", "Used", "", TRUE), 0, 1e9);
  sp_document_builder_add_counter_value (
      builder, sp_document_builder_add_counter (builder, "Memory", "Heap", "", TRUE), 0, 512);
  sp_document_builder_add_counter_value (builder, combined, 0, 25);
  sp_document_builder_add_counter_value (builder, combined, 500 * MS, 75);
  sp_document_builder_add_counter_value (builder, extreme, 0, -DBL_MAX);
  sp_document_builder_add_counter_value (builder, extreme, 500 * MS, DBL_MAX);
  view = sp_test_view_open (sp_document_builder_finish (builder, NULL, NULL), "functions");

  assert_lanes (view, "app\nCPU Percent\nMemory\n1 more counter\n");
  point_at (view, 2, 750, "");
  assert_shows (view, "hover-card", "512 bytes\nHeap  Memory\n");
  point_at (view, 3, -50, "click 1");
  assert_lanes (view, "app\nCPU Percent\nMemory\nOdd\n");

  point_at (view, 0, 450, "");
  assert_shows (view, "hover-card", "● Samples were lost here  77 samples\n");
  point_at (view, 1, 750, "");
  assert_shows (view, "hover-card", "75.0%\nCombined  CPU Percent\n");
  g_assert_cmpfloat (get_color (view, 1, 850).green, <, get_color (view, 1, 250).green);

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/timeline/lanes", test_lanes_come_busiest_first);
  g_test_add_func ("/timeline/highlight", test_selected_function_lights_up);
  g_test_add_func ("/timeline/drag", test_drag_is_one_step_of_the_history);
  g_test_add_func ("/timeline/click", test_click_filters_by_lane);
  g_test_add_func ("/timeline/zoom", test_zoom_reaches_single_samples);
  g_test_add_func ("/timeline/keys", test_keys_select_and_filter);
  g_test_add_func ("/timeline/lanes-can-be-arranged", test_lanes_can_be_arranged);
  g_test_add_func ("/timeline/flame-chart-is-aligned", test_flame_chart_is_aligned);
  g_test_add_func ("/timeline/many-threads", test_ten_thousand_threads);
  g_test_add_func ("/timeline/counters", test_counters_and_losses);

  return g_test_run ();
}

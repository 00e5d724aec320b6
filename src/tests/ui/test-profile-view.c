/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "document/sp-document-builder-private.h"
#include "sp-test-view.h"

#define PROFILE                  \
  "app;main;parse;peek_[i] 50\n" \
  "app;main;walk;walk;walk 30\n" \
  "app;main;draw 20\n"

static void
set_pattern (SpProfileView *view, SpFilterKind kind, const char *pattern)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_profile_view_get_query (view));

  g_assert_true (sp_query_add_pattern (query, kind, pattern, NULL));
  sp_profile_view_set_query (view, query);
}

static void
test_chips_and_history (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "call-tree");

  set_pattern (view, SP_FILTER_KIND_IGNORE, "draw");
  sp_test_click (sp_test_find_text (view, "View Options"));
  sp_test_view_choose (view, "Collapse Recursion");
  gtk_widget_activate_action (GTK_WIDGET (view), "profile.inlines", NULL);
  assert_shows (view, "chips", "Ignore\ndraw\nRecursion collapsed\nNo inlined functions\n");
  sp_assert_contains (sp_test_view_read (view, "call-tree"),
                      "62.5%\t parse\n37.5%\t30.0 ms\t37.5%\t walk\n");

  sp_test_click (sp_test_find_text (view, "Remove “Ignore draw”"));
  assert_shows (view, "chips", "Recursion collapsed\nNo inlined functions\n");
  sp_test_press (view, "alt+Home");
  assert_shows (view, "chips", "");

  sp_test_press (view, "alt+Left alt+Left alt+Left alt+Left alt+Right");
  assert_shows (view, "chips", "Ignore\ndraw\nRecursion collapsed\n");
  set_pattern (view, SP_FILTER_KIND_FOCUS, "nothing");
  g_assert_false (sp_view_state_can_go (view->state, 1));
  sp_assert_contains (sp_test_view_read (view, "call-tree"), "Nothing passes the filters");

  sp_test_view_close (view);
}

static void
test_my_code_switch (void)
{
  SpProfileView *view = sp_test_view_open (
      sp_test_document_new ("app;main;app::Table<int>::save();libc.so.6`write 70\napp;main 30\n"),
      "functions");
  GtkSwitch *toggle = sp_test_find_named (view, "mine");

  sp_assert_contains (sp_test_view_read (view, "functions"), "write");
  sp_test_click (toggle);
  sp_assert_lacks (sp_test_view_read (view, "functions"), "write");
  g_assert_true (g_regex_match_simple (
      "^70.0%\t70.0 ms\t.*save", sp_test_view_read (view, "functions"), G_REGEX_MULTILINE, 0));

  /* The search finds a name as it is shown. */
  sp_view_state_set_search (view->state, "Table<…>::save");
  assert_shows (view, "matched", "70.0% matched\n");
  sp_view_state_set_search (view->state, "");

  sp_test_press (view, "alt+Left");
  sp_assert_contains (sp_test_view_read (view, "functions"), "write");
  g_assert_false (gtk_switch_get_active (toggle));
  sp_test_press (view, "ctrl+m");
  sp_assert_lacks (sp_test_view_read (view, "functions"), "write");
  g_assert_true (gtk_switch_get_active (toggle));

  sp_test_view_close (view);
}

static void
test_old_content_stays_until_the_new_is_ready (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "functions");
  SpDocument *next = sp_test_document_new ("app;main;fresh 7\napp;main;stale 3\n");

  sp_test_press (view, "Down Return");
  sp_test_settle (view);
  sp_profile_view_set_document (view, next);
  set_pattern (view, SP_FILTER_KIND_IGNORE, "stale");
  g_object_unref (next);
  g_assert_true (sp_profile_view_get_busy (view));

  for (gint64 began = g_get_monotonic_time (); sp_profile_view_get_busy (view);
       sp_test_iterate (G_STRLOC, "the next document", began))
    {
      const char *text = sp_test_text (sp_test_find_named (view, "functions"));

      g_assert_true ((strstr (text, "peek") != NULL) != (strstr (text, "fresh") != NULL));
      sp_assert_lacks (text, "stale");
    }

  assert_shows (view, "chips", "Ignore\nstale\n");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "");
  g_assert_false (sp_view_state_can_go (view->state, -1));

  sp_test_view_close (view);
}

static void
count_callgraphs (SpViewState *state, SpChange changes, guint *count)
{
  *count += (changes & SP_CHANGE_CALLGRAPH) != 0;
}

static void
test_stale_queries_are_dropped (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");
  guint count = 0;

  g_signal_connect (view->state, "changed", G_CALLBACK (count_callgraphs), &count);
  for (int i = 300; i > 0; i--)
    sp_view_state_set_time_range (view->state, 0, i * MS);
  assert_shows (view, "amount", "50 samples · 50.0% of all\n");
  g_assert_cmpuint (count, ==, 1);

  /* Closing with work under way is safe too. */
  sp_view_state_set_time_range (view->state, MS, 2 * MS);
  sp_view_state_set_function (view->state, 4);
  sp_test_view_close (view);
}

static SpDocument *
timeless_document_new (void)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("pprof");
  guint32 thread = sp_document_builder_add_thread (
      builder, sp_document_builder_add_process (builder, 0, "app", NULL, SP_NO_ID, 0, 0), 0, NULL);
  guint32 frame = sp_document_builder_add_frame (
      builder, sp_document_builder_add_function (builder, SP_MODULE_NONE, "grow", NULL), NULL, 0, 0,
      FALSE);
  guint32 stack = sp_document_builder_add_stack (builder, &frame, 1);

  sp_document_builder_set_timeless (builder, 0);
  sp_document_builder_add_row (
      builder, sp_document_builder_add_metric (builder, "cpu", SP_UNIT_NANOSECONDS, 1), 0, thread,
      stack, 3 * MS);
  sp_document_builder_add_row (
      builder, sp_document_builder_add_metric (builder, "inuse_space", SP_UNIT_BYTES, 0), 0, thread,
      stack, 512);

  return sp_document_builder_finish (builder, NULL, NULL);
}

static void
test_metrics_and_refused_queries (void)
{
  SpProfileView *view = sp_test_view_open (timeless_document_new (), "call-tree");

  g_assert_null (sp_test_find (view, "SpTimeline"));
  assert_shows (view, "amount", "Whole profile · 3.00 ms\n");

  sp_test_click (sp_test_find_named (view, "metric"));
  sp_test_view_choose (view, "inuse_space");
  sp_assert_contains (sp_test_view_read (view, "call-tree"), "100%\t512 bytes\t100%\tgrow");
  sp_assert_contains (sp_test_view_read (view, "call-tree"), "Size\n");

  sp_view_state_set_time_range (view->state, 0, MS);
  assert_shows (view, "chips", "");
  sp_wait_for_text (view, "times");
  assert_shows (view, "amount", "Whole profile · 512 bytes\n");

  sp_test_view_close (view);
}

static void
test_pages_without_data_are_hidden (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "marks");
  SpDocument *marks = sp_test_document_new ("mark gfx frame 0 5\n");

  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "summary");
  g_assert_null (sp_test_find_text (view->switcher, "Marks"));
  g_assert_null (sp_test_find_named (view, "metric"));

  sp_test_press (view, "alt+2");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");

  sp_profile_view_set_document (view, marks);
  g_object_unref (marks);
  sp_test_settle (view);
  g_assert_null (sp_test_find_text (view->switcher, "Flame Graph"));
  sp_test_click (sp_test_find_text (view->switcher, "Marks"));
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "marks");

  sp_profile_view_set_document (view, NULL);
  sp_wait_for_text (view, "Nothing to Show");
  sp_assert_lacks (sp_test_text (view), "samples");

  sp_test_view_close (view);
}

static void
test_every_page_fits_a_small_window (void)
{
  static const char *const pages[] = { "summary",   "flame-graph", "call-tree",
                                       "functions", "source",      "marks" };
  SpProfileView *view =
      sp_test_view_open (sp_test_document_new (PROFILE "mark gfx frame 0 1\n"), NULL);

  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    {
      GtkRequisition least;

      sp_profile_view_set_page (view, pages[i]);
      sp_test_settle (view);
      gtk_widget_get_preferred_size (GTK_WIDGET (view), &least, NULL);
      g_assert_cmpint (least.width, <=, 800);
      g_assert_cmpint (least.height, <=, 500);
    }

  sp_profile_view_set_page (view, "summary");
  gtk_widget_set_margin_end (GTK_WIDGET (view->switcher), 500);
  sp_test_settle (view);
  g_assert_null (sp_test_find_text (view->switcher, "Marks"));
  sp_test_click (sp_test_find_text (view->switcher, "More"));
  sp_test_view_choose (view, "Marks");
  g_assert_nonnull (sp_test_find_text (view->switcher, "Marks"));

  sp_test_view_close (view);
}

static void
test_names_stay_text (void)
{
  SpProfileView *view = sp_test_view_open (
      sp_test_document_new ("<i>app&;<u>lib`<b>a&amp_b%s\033 1\n"), "flame-graph");

  sp_test_press (view, "Down Down");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "● <b>a&amp_b%s\ufffd\n<u>lib\n");
  sp_test_press (view, "Return");
  assert_shows (view, "chips", "Focus\n<b>a&amp_b%s\ufffd\n");

  gtk_widget_grab_focus (GTK_WIDGET (view->timeline));
  sp_test_press (view, "Down");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "<i>app&");

  sp_test_view_close (view);
}

static void
test_widgets_have_roles_and_follow_the_style (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "flame-graph");
  GtkWidget *canvas = sp_test_find (view, "SpFlameCanvas");

  gtk_test_accessible_assert_role (canvas, GTK_ACCESSIBLE_ROLE_TREE);
  gtk_test_accessible_assert_role (view->timeline, GTK_ACCESSIBLE_ROLE_TREE);
  gtk_test_accessible_assert_role (view->switcher, GTK_ACCESSIBLE_ROLE_TAB_LIST);

  gtk_test_accessible_assert_property (view->timeline, GTK_ACCESSIBLE_PROPERTY_LABEL, "Timeline");
  sp_test_press (view, "Down Down Down");
  g_assert_null (gtk_test_accessible_check_property (
      GTK_ACCESSIBLE (canvas), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, "parse, 50.0%"));

  g_assert_cmpfloat (sp_test_read_pixel (canvas, 400, 15).red, >, 0.8);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      ADW_COLOR_SCHEME_FORCE_DARK);
  g_assert_cmpfloat (sp_test_read_pixel (canvas, 400, 15).red, <, 0.4);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), ADW_COLOR_SCHEME_DEFAULT);

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/view/my-code-switch", test_my_code_switch);
  g_test_add_func ("/view/history", test_chips_and_history);
  g_test_add_func ("/view/new-document", test_old_content_stays_until_the_new_is_ready);
  g_test_add_func ("/view/stale-queries", test_stale_queries_are_dropped);
  g_test_add_func ("/view/metrics", test_metrics_and_refused_queries);
  g_test_add_func ("/view/pages", test_pages_without_data_are_hidden);
  g_test_add_func ("/view/small", test_every_page_fits_a_small_window);
  g_test_add_func ("/view/names", test_names_stay_text);
  g_test_add_func ("/view/style", test_widgets_have_roles_and_follow_the_style);

  return g_test_run ();
}

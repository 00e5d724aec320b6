/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "document/sp-document-private.h"
#include "graphs/sp-chart-canvas-private.h"
#include "sp-test-view.h"

#define TRACE                         \
  "call app/1;main 10@0\n"            \
  "call app/1;main;step 20@10\n"      \
  "resume app/1;main 10@30\n"         \
  "call app/1;main;step 10@40\n"      \
  "call app/1;main;step;leaf 30@50\n" \
  "resume app/1;main 20@80\n"         \
  "call app/1/2/worker;run 40@20\n"

static void
point_at (SpProfileView *view, guint thread, guint depth, gint64 ms, const char *then)
{
  SpChartCanvas *canvas;
  graphene_point_t point;

  sp_test_settle (view);
  canvas = sp_test_find (view, "SpChartCanvas");
  point = sp_chart_canvas_locate (canvas, thread, depth, ms * MS);
  sp_test_point (canvas, point.x, point.y, then);
}

static void
test_calls_stand_at_their_times (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (TRACE), "flame-chart");
  gint64 from, to;

  point_at (view, 0, 1, 60, "");
  assert_shows (view, "hover-card", "● step\nprogram\n \n40.0 ms  at 0.040 s\n");
  point_at (view, 0, 1, 35, "");
  assert_shows (view, "hover-card", "");
  point_at (view, 1, 0, 35, "click 1");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "run");

  point_at (view, 0, 0, 50, "keydown ctrl click --repeat 3 --delay 1 4 keyup ctrl");
  g_assert_true (sp_query_get_time_range (sp_profile_view_get_query (view), &from, &to));
  g_assert_cmpfloat_with_epsilon ((from + to) / 2.0, 50 * MS, MS);
  g_assert_cmpint (to - from, <, 45 * MS);

  sp_test_view_close (view);
}

static void
test_keys_walk_and_zoom_to_a_call (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (TRACE), "flame-chart");

  sp_test_press (view, "Down Down Right Down");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "leaf");
  sp_test_press (view, "Up Left space");
  assert_shows (view, "chips", "0.010 s – 0.030 s\n");
  assert_shows (view, "amount", "30.0 ms · 21.4% of all\n");

  sp_test_view_close (view);
}

static void
test_tables_count_calls (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (TRACE), "functions");
  SpDocument *sampled = sp_test_document_new ("app;main 1\n");

  sp_assert_contains (sp_test_view_read (view, "functions"), "30.0 ms\t42.9%\t2\tstep");
  sp_profile_view_set_page (view, "call-tree");
  sp_assert_contains (sp_test_view_read (view, "call-tree"), "60.0 ms\t21.4%\t2\t step");

  sp_profile_view_set_document (view, sampled);
  g_object_unref (sampled);
  sp_assert_lacks (sp_test_view_read (view, "call-tree"), "Calls");

  sp_test_view_close (view);
}

static void
test_samples_make_calls (void)
{
  SpProfileView *view =
      sp_test_view_open (sp_test_document_new ("app;main;parse 20@0\napp;[not sampled] 1@10\n"
                                               "app;main;draw 30@20\napp;main 1@50\n"),
                         "flame-chart");

  point_at (view, 0, 0, 30, "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "51.0 ms  at 0");
  point_at (view, 0, 1, 30, "click --repeat 2 --delay 1 1");
  assert_shows (view, "chips", "0.020 s – 0.050 s\n");

  sp_test_view_close (view);
}

/* Two rows lie at different lines of `main`, and call `step` from each. */
static void
test_one_call_is_one_box (void)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  guint32 metric = sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, MS);
  guint32 thread = sp_document_builder_add_thread (
      builder, sp_document_builder_add_process (builder, 1, "app", NULL, SP_NO_ID, 0, 9 * MS), 1,
      "app");
  guint32 functions[] = { sp_document_builder_add_function (builder, 0, "main", NULL),
                          sp_document_builder_add_function (builder, 0, "step", NULL) };
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallChart) chart = NULL;
  g_autoptr (GArray) outermost = NULL, all = NULL;

  for (guint line = 1; line <= 2; line++)
    {
      guint32 frames[] = {
        sp_document_builder_add_frame (builder, functions[0], "a.c", line, 0, FALSE),
        sp_document_builder_add_frame (builder, functions[1], "a.c", 9, 0, FALSE)
      };

      sp_document_builder_add_row (builder, metric, line * MS, thread,
                                   sp_document_builder_add_stack (builder, frames, 2), 1);
    }

  document = sp_document_builder_finish (builder, NULL, NULL);
  chart = sp_call_chart_new (document, NULL, NULL, NULL);
  outermost = sp_call_chart_list_calls (chart, thread, 0, 9 * MS, 90, 0);
  all = sp_call_chart_list_calls (chart, thread, 0, 9 * MS, 90, 1);
  g_assert_cmpuint (outermost->len, ==, 1);
  g_assert_cmpuint (all->len, ==, 3);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/flame-chart/pointer", test_calls_stand_at_their_times);
  g_test_add_func ("/flame-chart/keys", test_keys_walk_and_zoom_to_a_call);
  g_test_add_func ("/flame-chart/samples", test_samples_make_calls);
  g_test_add_func ("/flame-chart/one-call-is-one-box", test_one_call_is_one_box);
  g_test_add_func ("/flame-chart/calls", test_tables_count_calls);

  return g_test_run ();
}

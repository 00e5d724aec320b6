/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Waits in the timeline: their colours, the critical path, and the selected wait. */

#include "config.h"

#include <math.h>

#include "core/sp-palette-private.h"
#include "sp-test-pool.h"
#include "timeline/sp-timeline-parts-private.h"
#include "waits/scenario.h"

/* The position of the lane of a thread, which must be shown. */
static guint
find_lane (SpProfileView *view, int tid)
{
  sp_test_settle (view);
  for (guint i = 0; i < sp_timeline_get_n_lanes (view->timeline); i++)
    {
      guint32 thread = sp_lane_list_get (view->timeline->data->list, i)->thread;

      if (thread != SP_NO_ID &&
          sp_document_get_thread (sp_profile_view_get_document (view), thread)->tid == tid)
        return i;
    }

  g_assert_not_reached ();
}

static graphene_point_t
locate (SpProfileView *view, int tid, int ms)
{
  return sp_timeline_locate (view->timeline, find_lane (view, tid), ms * MS);
}

static void
point_at (SpProfileView *view, int tid, int ms, const char *then)
{
  graphene_point_t point = locate (view, tid, ms);

  sp_test_point (view->timeline, point.x, point.y, then);
  sp_test_settle (view);
}

static gboolean
is_near (GdkRGBA a, GdkRGBA b)
{
  return fabsf (a.red - b.red) + fabsf (a.green - b.green) + fabsf (a.blue - b.blue) < 0.05;
}

/* Whether the lane has the full colour of @state, @below pixels below its middle. */
static gboolean
has_color (SpProfileView *view, int tid, int ms, int below, int state)
{
  graphene_point_t point = locate (view, tid, ms);

  return is_near (sp_test_read_pixel (view->timeline, point.x, point.y + (float) below),
                  sp_palette_state (state));
}

static gboolean
has_ink (SpProfileView *view, double x, double y)
{
  GdkRGBA color = sp_test_read_pixel (view->timeline, x, y);

  return color.red + color.green + color.blue < 0.7;
}

static gboolean
is_on_path (SpProfileView *view, int tid, int ms)
{
  return has_ink (view, locate (view, tid, ms).x,
                  sp_timeline_get_lane_top (view->timeline, find_lane (view, tid)) + 2);
}

static void
assert_colors (SpProfileView *view, int below)
{
  g_assert_true (has_color (view, 10, 550, below, SP_WAIT_CAUSE_JOIN));
  g_assert_true (has_color (view, 11, 550, below, SP_WAIT_CAUSE_LOCK));
  g_assert_true (has_color (view, 11, 950, below, SP_THREAD_STATE_RUNNING));
  g_assert_true (has_color (view, 12, 550, below, SP_WAIT_CAUSE_SLEEP));
  g_assert_true (has_color (view, 15, 250, below, SP_WAIT_CAUSE_SOCKET));
}

static void
test_lanes_have_the_colors_of_the_legend (void)
{
  SpProfileView *view = sp_test_pool_open ("functions");
  g_autofree char *lanes = NULL;

  assert_shows (view, "legend", "Idle\nJoin\nLock\nSleep\nRunning\nSocket\n");
  sp_test_view_set_metric (view, "wall");
  assert_colors (view, 0);

  /* Idle threads are folded away, though they lived longest. */
  lanes = sp_timeline_to_text (view->timeline);
  g_assert_cmpstr (lanes, ==, "p\n p\n p\n p\n p\n 2 more threads\n");
  g_assert_cmpuint (find_lane (view, 15), ==, 4);

  adw_style_manager_set_color_scheme (adw_style_manager_get_default (),
                                      ADW_COLOR_SCHEME_FORCE_DARK);
  assert_colors (view, 0);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), ADW_COLOR_SCHEME_DEFAULT);

  /* Below a plot of the CPU time, they are a strip. */
  sp_test_view_set_metric (view, "cpu");
  assert_colors (view, view->timeline->lane_height / 2 - 2);
  g_assert_false (has_color (view, 11, 550, 0, SP_WAIT_CAUSE_LOCK));

  sp_test_view_close (view);
}

static void
test_no_legend_without_waits (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new ("p;main 10\n"), "functions");

  g_assert_null (sp_test_find_named (view, "legend"));
  g_assert_false (
      g_action_group_get_action_enabled (G_ACTION_GROUP (view->actions), "show-critical-path"));

  sp_test_view_close (view);
}

static void
test_critical_path_lights_up (void)
{
  SpProfileView *view = sp_test_pool_open ("functions");

  g_assert_true (is_on_path (view, 10, 50));
  g_assert_true (is_on_path (view, 12, 550));
  g_assert_true (is_on_path (view, 11, 950));
  g_assert_false (is_on_path (view, 11, 550));
  g_assert_true (has_color (view, 12, 550, 0, SP_WAIT_CAUSE_SLEEP));
  g_assert_false (has_color (view, 11, 550, 0, SP_WAIT_CAUSE_LOCK));

  sp_test_click (sp_test_find_named (view, "show-path"));
  g_assert_false (is_on_path (view, 12, 550));
  assert_colors (view, 0);

  sp_test_view_set_metric (view, "cpu");
  sp_test_press (view, "ctrl+k");
  g_assert_true (is_on_path (view, 12, 550));

  sp_test_view_close (view);
}

static void
test_path_is_that_of_the_chosen_thread (void)
{
  SpProfileView *view = sp_test_pool_open ("functions");

  point_at (view, 15, -50, "click 1");
  assert_shows (view, "amount", "Its critical path · 310 ms\n");
  sp_assert_contains (sp_test_view_read (view, "functions"), "\t[socket <b>db:5432]");
  g_assert_true (is_on_path (view, 15, 250));
  g_assert_false (is_on_path (view, 12, 550));
  point_at (view, 15, 405, "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "● fetch");

  /* In a range, that of the waiter is what the holder did. */
  point_at (view, 11, -50, "click 1");
  sp_view_state_set_time_range (view->state, 300 * MS, 500 * MS);
  g_assert_true (g_regex_match_simple ("^100%\t200 ms\t100%\t.*\\[sleep]",
                                       sp_test_view_read (view, "functions"), 0, 0));

  sp_test_view_close (view);
}

static void
test_click_shows_waker (void)
{
  SpProfileView *view = sp_test_pool_open ("functions");
  graphene_point_t waker;

  sp_test_view_set_metric (view, "wall");
  waker = locate (view, 12, 800);
  g_assert_false (has_ink (view, round (waker.x), waker.y));

  point_at (view, 11, 550, "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"),
                      "● [lock cache]\n● get  app\n● work\n");
  point_at (view, 11, 550, "click 1");
  g_assert_true (has_ink (view, round (waker.x), waker.y));
  assert_shows (view, "chips", "");
  sp_assert_contains (sp_test_view_read (view, "wait-heading"),
                      "Waiting for a lock: cache · 600 ms\nFrom 0.200 s to 0.800 s\n");
  assert_shows (view, "holder", "nap held the lock for 98.4% of this wait.\n");
  sp_assert_contains (sp_test_view_read (view, "waiter"), "Where p 11 waited\n");
  sp_assert_contains (sp_test_view_read (view, "waiter"), "[lock cache]\t\nget\t\nwork\n");
  sp_assert_contains (sp_test_view_read (view, "waker"),
                      "Where p 12 woke it\nThe kernel reported this wake-up.\n");
  sp_assert_contains (sp_test_view_read (view, "waker"), "pthread_mutex_unlock\t\nflush\n");

  point_at (view, 10, 550, "click 1");
  sp_assert_contains (sp_test_view_read (view, "waker"),
                      "It waited for p 11\nThe wake-up was not recorded.");
  sp_assert_contains (sp_test_view_read (view, "waker"), "parse\t\nwork\n");
  assert_shows (view, "holder", "");

  point_at (view, 15, 250, "click 1");
  sp_assert_contains (sp_test_view_read (view, "wait-heading"),
                      "Waiting for a socket: <b>db:5432 · 300 ms\n");
  sp_assert_contains (sp_test_view_read (view, "waker"), "What Ended It Is Not Known\n");
  sp_assert_lacks (sp_test_view_read (view, "waker"), "\t");

  sp_test_press (view, "Escape");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "functions");
  g_assert_null (sp_test_find_text (view, "Wait"));

  /* Where the thread ran, a click keeps its lane. */
  point_at (view, 11, 900, "click 1");
  assert_shows (view, "chips", "Thread\np 11\n");

  sp_test_view_close (view);
}

static void
test_keys_select_a_wait (void)
{
  SpProfileView *view = sp_test_pool_open ("functions");

  gtk_widget_grab_focus (GTK_WIDGET (view->timeline));
  sp_test_press (view, "Down Down End Left Left Left Left Left Left Left Left Left Left Left");
  gtk_test_accessible_assert_property (view->timeline, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                       "p, 0.78 s, Lock");
  sp_test_press (view, "Return");
  sp_assert_contains (sp_test_view_read (view, "waiter"), "Where p 11 waited\n");

  sp_test_click (sp_test_find_text (view, "Profile This Wait"));
  assert_shows (view, "chips", "0.20 s – 0.80 s\nThread\np 11\n");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");

  /* Another document has other waits. */
  sp_profile_view_set_page (view, "wait");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "wait");
  {
    g_autoptr (SpDocument) other = sp_test_document_new ("p;main 10\n");

    sp_profile_view_set_document (view, other);
  }
  sp_test_settle (view);
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");

  sp_test_view_close (view);
}

static void
test_hidden_waker_is_revealed (void)
{
  g_autoptr (GString) text = g_string_new ("process 10 p 0 1000\n"
                                           "10 0 500 wait main;ask condition ready\n"
                                           "10 500 1000 run main\n"
                                           "99 499 500 run tiny\n"
                                           "99 499.9 wakes 10 tiny;signal\n");
  g_autofree char *lanes = NULL;
  SpProfileView *view;

  for (int tid = 20; tid < 60; tid++)
    g_string_append_printf (text, "%d 0 900 run busy\n", tid);
  view = sp_test_view_open (scenario_load (text->str), "functions");
  sp_test_view_set_metric (view, "wall");

  point_at (view, 10, 250, "click 1");
  g_assert_cmpuint (find_lane (view, 99), ==, 9);
  lanes = sp_timeline_to_text (view->timeline);
  g_assert_true (g_str_has_suffix (lanes, " p\n 33 more threads\n"));

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/wait-lanes/colors", test_lanes_have_the_colors_of_the_legend);
  g_test_add_func ("/wait-lanes/no-waits", test_no_legend_without_waits);
  g_test_add_func ("/wait-lanes/critical-path", test_critical_path_lights_up);
  g_test_add_func ("/wait-lanes/chosen-thread", test_path_is_that_of_the_chosen_thread);
  g_test_add_func ("/wait-lanes/click", test_click_shows_waker);
  g_test_add_func ("/wait-lanes/keys", test_keys_select_a_wait);
  g_test_add_func ("/wait-lanes/hidden-waker", test_hidden_waker_is_revealed);

  return g_test_run ();
}

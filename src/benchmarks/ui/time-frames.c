/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* time-frames CAPTURE
 *
 * Opens a capture in a window and prints, in milliseconds, what a frame costs while the timeline
 * and the flame graph both zoom, and the longest turn of the main loop in each phase of use.
 */

#include "config.h"

#include <stdio.h>
#include <time.h>

#include "graphs/sp-flame-canvas-private.h"
#include "sp-profile-view-private.h"
#include "stalls.h"
#include "support/sp-test-ui.h"

#define N_FRAMES 61
#define N_DRAG_STEPS 40

static double frame_began;
static double frame_cost;

static void
end_phase (SpProfileView *view, const char *name)
{
  sp_test_settle (view);
  if (name != NULL)
    printf ("%s-wall %.2f\n%s-cpu %.2f\n", name, longest_turn.wall, name, longest_turn.cpu);
  longest_turn = (Moment){ 0 };
}

static void
frame_begins (void)
{
  frame_began = now ().cpu;
}

static void
frame_ends (void)
{
  frame_cost = now ().cpu - frame_began;
}

static void
wait_for_frame (void)
{
  frame_cost = 0;
  sp_wait_until (frame_cost > 0);
}

static void
loaded (GObject *source, GAsyncResult *result, gpointer view)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpDocument) document = sp_document_new_from_file_finish (result, &error);

  g_assert_no_error (error);
  sp_profile_view_set_document (view, document);
}

static int
compare_costs (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* Every frame has a new scale, so nothing that was drawn before can be used again. */
static void
time_frames (SpProfileView *view)
{
  SpFlameCanvas *canvas = sp_test_find (view, "SpFlameCanvas");
  double costs[N_FRAMES];

  for (guint i = 0; i < N_FRAMES; i++)
    {
      double began = now ().cpu;

      sp_timeline_zoom (view->timeline, 1.01);
      sp_flame_canvas_zoom (canvas, 1.01, gtk_widget_get_width (GTK_WIDGET (canvas)) / 2.0);
      costs[i] = now ().cpu - began;
      wait_for_frame ();
      costs[i] += frame_cost;
    }

  qsort (costs, N_FRAMES, sizeof *costs, compare_costs);
  printf ("frame %.2f\n", costs[N_FRAMES / 2]);

  sp_timeline_reset_zoom (view->timeline);
  sp_flame_canvas_reset_zoom (canvas);
}

static void
drag_and_select (SpProfileView *view)
{
  gint64 duration = sp_document_get_duration (sp_profile_view_get_document (view));
  const SpCost *hottest;
  guint n_costs;

  for (guint i = 1; i <= N_DRAG_STEPS; i++)
    {
      sp_view_state_set_time_range (view->state, duration / 10, duration / 10 + duration / 50 * i);
      wait_for_frame ();
    }

  sp_test_settle (view);
  hottest = sp_callgraph_get_costs (sp_view_state_get_callgraph (view->state),
                                    SP_COST_KIND_FUNCTION, &n_costs);
  sp_view_state_set_function (view->state, hottest->id);
  sp_test_settle (view);
  sp_view_state_set_search (view->state, "alloc");
  sp_test_settle (view);
  sp_view_state_set_search (view->state, "");
}

int
main (int argc, char **argv)
{
  static const char *const pages[] = { "flame-graph", "summary", "call-tree", "functions" };
  g_autofree char *path = g_canonicalize_filename (argc == 2 ? argv[1] : "", NULL);
  SpProfileView *view;
  GtkWidget *window;

  adw_init ();
  g_object_set (gtk_settings_get_default (), "gtk-font-name", "Cantarell 11",
                "gtk-enable-animations", FALSE, NULL);

  view = g_object_new (SP_TYPE_PROFILE_VIEW, "page", "flame-graph", NULL);
  window = g_object_new (GTK_TYPE_WINDOW, "child", view, "default-width", 1440, "default-height",
                         900, NULL);
  gtk_window_present (GTK_WINDOW (window));
  g_signal_connect (gtk_widget_get_frame_clock (window), "before-paint", frame_begins, NULL);
  g_signal_connect_after (gtk_widget_get_frame_clock (window), "after-paint", frame_ends, NULL);
  g_main_context_set_poll_func (NULL, timed_poll);
  end_phase (view, NULL);

  sp_document_new_from_file_async (path, NULL, NULL, NULL, NULL, NULL, loaded, view);
  while (sp_profile_view_get_document (view) == NULL)
    g_main_context_iteration (NULL, TRUE);
  end_phase (view, "load");

  time_frames (view);
  end_phase (view, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    {
      sp_profile_view_set_page (view, pages[i]);
      sp_test_settle (view);
      drag_and_select (view);
      end_phase (view, pages[i]);
    }

  gtk_window_destroy (GTK_WINDOW (window));

  return 0;
}

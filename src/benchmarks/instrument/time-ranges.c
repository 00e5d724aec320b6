/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* time-ranges FILE METRIC...
 *
 * Prints the CPU seconds that loading takes, and the most that any of some ranges of time takes, as
 * `name value` lines: for the callgraph of each metric, and for drawing the first.
 */

#include <stdio.h>
#include <stdlib.h>
#include <sysprof.h>

#include "../timing.h"

#define N_RANGES 12
#define N_PIXELS 1500

/* Each range is a third as long as the one before. */
static void
get_range (SpDocument *document, guint index, gint64 *from, gint64 *to)
{
  gint64 length = sp_document_get_duration (document) * 3 / 5;

  for (guint i = 0; i < index; i++)
    length /= 3;
  *from = sp_document_get_duration (document) / 3;
  *to = *from + length;
}

static void
time_queries (SpDocument *document, const char *metric)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  GError *error = NULL;
  double longest = 0;

  sp_query_set_metric (query, metric);
  for (guint i = 0; i < N_RANGES; i++)
    {
      g_autoptr (SpCallgraph) graph = NULL;
      gint64 from, to;
      double lap;

      get_range (document, i, &from, &to);
      sp_query_set_time_range (query, from, to);
      graph = require (sp_callgraph_new (document, query, NULL, &error), &error);
      g_object_unref (require (sp_call_tree_new (graph, 0, SP_NO_ID, NULL, &error), &error));
      lap = take_lap ();
      longest = MAX (longest, lap);
    }

  printf ("%s %f\n", metric, longest);
}

static void
time_drawing (SpDocument *document, const char *metric)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallChart) chart = sp_call_chart_new (document, metric, NULL, NULL);
  g_autoptr (SpLanes) lanes = NULL;
  GError *error = NULL;
  double longest = 0;

  sp_query_set_metric (query, metric);
  lanes = require (sp_lanes_new (document, query, NULL, &error), &error);
  take_lap ();

  for (guint i = 0; i < N_RANGES; i++)
    {
      gint64 from, to, weights[N_PIXELS];
      double lap;

      get_range (document, i, &from, &to);
      sp_lanes_fill (lanes, SP_LANE_KIND_ALL, 0, from, to, weights, N_PIXELS);
      for (guint thread = 0; chart != NULL && thread < sp_document_get_n_threads (document);
           thread++)
        g_array_unref (sp_call_chart_list_calls (chart, thread, from, to, N_PIXELS, G_MAXUINT));
      lap = take_lap ();
      longest = MAX (longest, lap);
    }

  printf ("drawing %f\n", longest);
}

int
main (int argc, char **argv)
{
  g_autoptr (SpDocument) document = NULL;
  GError *error = NULL;

  if (argc < 3)
    {
      fputs ("usage: time-ranges FILE METRIC...\n", stderr);
      return 2;
    }

  document = require (sp_document_new_from_file (argv[1], NULL, NULL, NULL, NULL, &error), &error);
  printf ("load %f\n", take_lap ());

  for (int i = 2; i < argc; i++)
    time_queries (document, argv[i]);
  time_drawing (document, argv[2]);

  if (sp_document_has_heap_history (document))
    {
      g_object_unref (require (sp_heap_history_new (document, NULL, 200, NULL, &error), &error));
      printf ("history %f\n", take_lap ());
    }

  return 0;
}

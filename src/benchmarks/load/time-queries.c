/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* time-queries FILE
 *
 * Prints the CPU seconds of each step that the app takes with a capture, as `name value` lines.
 */

#include <stdio.h>
#include <stdlib.h>
#include <sysprof.h>

#include "../timing.h"

#define N_RANGES 8

/* The table of functions, and the tree of a flame graph. */
static void
answer (SpDocument *document, const SpQuery *query, SpCallTreeFlags flags)
{
  GError *error = NULL;
  g_autoptr (SpCallgraph) graph =
      require (sp_callgraph_new (document, query, NULL, &error), &error);

  g_object_unref (require (sp_call_tree_new (graph, flags, SP_NO_ID, NULL, &error), &error));
}

int
main (int argc, char **argv)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpDocument) document = NULL;
  GError *error = NULL;
  gint64 duration;

  if (argc != 2)
    {
      fputs ("usage: time-queries FILE\n", stderr);
      return 2;
    }

  document = require (sp_document_new_from_file (argv[1], NULL, NULL, NULL, NULL, &error), &error);
  answer (document, NULL, SP_CALL_TREE_FLAGS_PROCESSES);
  printf ("load %f\nstacks %u\n", take_lap (), sp_document_get_n_stacks (document));

  /* Each range covers half of the capture. */
  duration = sp_document_get_duration (document);
  for (guint i = 0; i < N_RANGES; i++)
    {
      gint64 from = duration / 2 / N_RANGES * i;

      sp_query_set_time_range (query, from, from + duration / 2);
      answer (document, query, SP_CALL_TREE_FLAGS_PROCESSES);
    }
  printf ("range %f\n", take_lap () / N_RANGES);

  answer (document, NULL, SP_CALL_TREE_FLAGS_BOTTOM_UP);
  printf ("bottom-up %f\n", take_lap ());

  g_object_unref (require (sp_lanes_new (document, NULL, NULL, &error), &error));
  printf ("lanes %f\n", take_lap ());
  return 0;
}

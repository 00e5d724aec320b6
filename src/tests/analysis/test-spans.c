/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "formats/sp-import.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)

/* main calls parse twice, and the second calls itself. */
#define TRACE                      \
  "call p;main 1@0\n"              \
  "call p;main;parse 10@1\n"       \
  "resume p;main 1@11\n"           \
  "call p;main;parse 2@12\n"       \
  "call p;main;parse;parse 4@14\n" \
  "resume p;main;parse 1@18\n"     \
  "resume p;main 1@19\n"

static SpQuery *
new_query (void)
{
  SpQuery *query = sp_query_new ();

  sp_query_set_metric (query, "trace");
  return query;
}

/* Lines of name, self and total in milliseconds, and calls. */
static void
assert_functions (SpDocument *document, const SpQuery *query, const char *expected)
{
  g_autoptr (SpCallgraph) graph = sp_callgraph_new (document, query, NULL, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (graph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    g_string_append_printf (
        text, "%s %d %d %d\n", sp_document_get_function (document, costs[i].id)->name,
        (int) (costs[i].self / MS), (int) (costs[i].total / MS), (int) costs[i].calls);

  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_calls_under_queries (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new (TRACE);
  g_autoptr (SpQuery) query = new_query ();

  assert_functions (document, query, "parse 17 17 3\nmain 3 20 1\n");
  sp_query_set_collapse_recursion (query, TRUE);
  assert_functions (document, query, "parse 17 17 3\nmain 3 20 1\n");
  sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "parse", NULL);
  assert_functions (document, query, "main 20 20 1\n");
}

static void
test_time_cuts_spans (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new (TRACE "mark a b 2 1\nmark a b 5 2\nmark a b 10 3\n");
  g_autoptr (SpQuery) query = new_query ();

  sp_query_set_time_range (query, 3 * MS, 5 * MS);
  assert_functions (document, query, "parse 2 2 0\nmain 0 2 0\n");
  sp_query_set_time_range (query, 9 * MS, 15 * MS);
  assert_functions (document, query, "parse 5 5 2\nmain 1 6 0\n");

  sp_query_set_time_range (query, G_MININT64, G_MAXINT64);
  sp_query_add_pattern (query, SP_FILTER_KIND_MARK, "b", NULL);
  assert_functions (document, query, "parse 5 5 1\nmain 1 6 0\n");
}

static void
test_calls_in_trees (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new (TRACE "call q/2;parse 1@0\n");
  g_autoptr (SpQuery) query = new_query ();
  g_autoptr (SpCallgraph) graph = sp_callgraph_new (document, query, NULL, NULL);
  g_autoptr (SpCallTree) down =
      sp_call_tree_new (graph, SP_CALL_TREE_FLAGS_PROCESSES, SP_NO_ID, NULL, NULL);
  g_autoptr (SpCallTree) up =
      sp_call_tree_new (graph, SP_CALL_TREE_FLAGS_BOTTOM_UP, SP_NO_ID, NULL, NULL);
  const SpCallNode *node = sp_call_tree_get_root (down);
  static const int calls[] = { 0, 1, 2, 1 };

  for (gsize i = 0; i < G_N_ELEMENTS (calls); i++)
    {
      node = sp_call_tree_get_child (down, node, 0);
      g_assert_cmpint (node->calls, ==, calls[i]);
    }

  node = sp_call_tree_get_child (up, sp_call_tree_get_root (up), 0);
  g_assert_cmpint (node->calls, ==, 4);
  g_assert_cmpint (sp_call_tree_get_child (up, node, 0)->calls, ==, 2);
}

/* Appends a random trace of one thread to @folded, and its calls to @calls in order of return. */
static void
make_trace (GRand *rand, const char *thread, GString *folded, GArray *calls)
{
  g_autoptr (GString) stack = g_string_new (thread);
  int starts[12];
  guint depth = 0;

  for (int time = 0, i = 0; i < 3000 || depth > 0; i++)
    {
      /* The outermost call is seldom left, so that it spans many rows. */
      gboolean enters = i < 3000 && depth < G_N_ELEMENTS (starts) &&
                        (depth == 0 || g_rand_int_range (rand, 0, depth == 1 ? 300 : 2) != 0);
      int duration = g_rand_int_range (rand, 0, 50) == 0 ? 200 : 1;

      if (enters)
        {
          starts[depth++] = time;
          g_string_append (stack, g_rand_boolean (rand) ? ";a" : ";b");
        }
      else
        {
          depth--;
          g_array_append_vals (calls, &(SpCall){ starts[depth] * MS, time * MS, .depth = depth },
                               1);
          g_string_truncate (stack, stack->len - 2);
        }

      if (depth > 0)
        g_string_append_printf (folded, "%s %s %d@%d\n", enters ? "call" : "resume", stack->str,
                                duration, time);
      time += duration;
    }
}

static gboolean
has_call (const GArray *calls, const SpCall *wanted)
{
  for (guint i = 0; i < calls->len; i++)
    {
      const SpCall *call = &g_array_index (calls, SpCall, i);

      if (call->start == wanted->start && call->end == wanted->end && call->depth == wanted->depth)
        return TRUE;
    }

  return FALSE;
}

static void
check_chart (SpCallChart *chart,
             guint32 thread,
             const GArray *calls,
             gint64 from,
             gint64 to,
             guint n_pixels,
             guint max_depth)
{
  g_autoptr (GArray) listed =
      sp_call_chart_list_calls (chart, thread, from, to, n_pixels, max_depth);
  guint n_found = 0;

  for (guint i = 0; i < calls->len; i++)
    {
      const SpCall *call = &g_array_index (calls, SpCall, i);
      gint64 width = MIN (call->end, to) - MAX (call->start, from);
      gboolean found = has_call (listed, call);

      if (width <= 0 || call->depth > max_depth)
        g_assert_false (found);
      else if (width > (to - from) / n_pixels)
        g_assert_true (found);

      n_found += found;
    }

  g_assert_cmpuint (listed->len, ==, n_found);
  g_assert_cmpuint (listed->len, <=, n_pixels * (max_depth + 1));
}

static void
test_random_traces (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GString) folded = g_string_new (NULL);
  g_autoptr (GArray) first = g_array_new (FALSE, FALSE, sizeof (SpCall));
  g_autoptr (GArray) second = g_array_new (FALSE, FALSE, sizeof (SpCall));
  g_autoptr (SpQuery) query = new_query ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallChart) chart = NULL;
  g_autoptr (SpLanes) lanes = NULL;

  make_trace (rand, "p/1/1", folded, first);
  make_trace (rand, "p/1/2", folded, second);
  document = sp_test_document_new (folded->str);
  chart = sp_call_chart_new (document, "trace", NULL, NULL);
  lanes = sp_lanes_new (document, query, NULL, NULL);
  g_assert_cmpuint (sp_call_chart_get_depth (chart, 0), ==, 12);

  for (guint round = 0; round < 60; round++)
    {
      gint64 from = g_rand_int_range (rand, -100, 16000) * MS / 3 * 2;
      gint64 step = g_rand_int_range (rand, 1, 1 << g_rand_int_range (rand, 16, 31));
      gint64 weights[8];

      check_chart (chart, round % 2, round % 2 ? second : first, from, from + 50 * step, 50,
                   round % 3 ? 20 : 3);

      /* A lane and a query agree on the time that two threads were busy. */
      sp_lanes_fill (lanes, SP_LANE_KIND_PROCESS, 0, from, from + 8 * step, weights, 8);
      for (gint64 i = 0; i < 8; i++)
        {
          g_autoptr (SpCallgraph) graph = NULL;

          sp_query_set_time_range (query, from + i * step, from + (i + 1) * step);
          graph = sp_callgraph_new (document, query, NULL, NULL);
          g_assert_cmpint (weights[i], ==, sp_callgraph_get_total (graph));
          g_assert_cmpint (weights[i], <=, 2 * step);
        }
    }
}

static void
test_chart_needs_times (void)
{
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GError) error = NULL;

  sp_test_sh ("echo 'main;step 1' > timeless");
  document = sp_document_new_from_file ("timeless", NULL, NULL, NULL, NULL, NULL);
  g_assert_null (sp_call_chart_new (document, NULL, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/spans/calls-under-queries", test_calls_under_queries);
  g_test_add_func ("/spans/time-cuts-spans", test_time_cuts_spans);
  g_test_add_func ("/spans/calls-in-trees", test_calls_in_trees);
  g_test_add_func ("/spans/random-traces", test_random_traces);
  g_test_add_func ("/spans/chart-needs-times", test_chart_needs_times);

  return g_test_run ();
}

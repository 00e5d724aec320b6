/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define MS 1000000

static SpCallgraph *
callgraph_from_folded (const char *folded)
{
  g_autoptr (SpDocument) document = sp_test_document_new (folded);

  return sp_callgraph_new (document, NULL, NULL, NULL);
}

static const char *
get_name (SpDocument *document, SpCostKind kind, guint32 id)
{
  switch (kind)
    {
    case SP_COST_KIND_FUNCTION:
      return sp_document_get_function (document, id)->name;
    case SP_COST_KIND_MODULE:
      return sp_document_get_module (document, id)->name;
    case SP_COST_KIND_PROCESS:
      return sp_document_get_process (document, id)->name;
    default:
      return sp_document_get_thread (document, id)->name;
    }
}

static char *
format_costs (SpCallgraph *graph, SpCostKind kind, const SpCost *costs, guint n_costs)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < n_costs; i++)
    g_string_append_printf (text, "%s %d %d\n",
                            get_name (sp_callgraph_get_document (graph), kind, costs[i].id),
                            (int) costs[i].self, (int) costs[i].total);

  return g_string_free (text, FALSE);
}

static char *
format_table (SpCallgraph *graph, SpCostKind kind)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (graph, kind, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    g_assert_true (sp_callgraph_lookup_cost (graph, kind, costs[i].id) == &costs[i]);

  return format_costs (graph, kind, costs, n_costs);
}

static void
assert_costs (SpCallgraph *graph, SpCostKind kind, const char *expected)
{
  g_autofree char *text = format_table (graph, kind);

  g_assert_cmpstr (text, ==, expected);
}

/* Takes @costs. */
static void
assert_calls (SpCallgraph *graph, GArray *costs, const char *expected)
{
  g_autofree char *text =
      format_costs (graph, SP_COST_KIND_FUNCTION, (SpCost *) costs->data, costs->len);

  g_assert_cmpstr (text, ==, expected);
  g_array_unref (costs);
}

static guint32
find (SpCallgraph *graph, const char *name)
{
  g_autoptr (GArray) found = sp_callgraph_find_functions (graph, name);

  g_assert_cmpuint (found->len, ==, 1);
  return g_array_index (found, guint32, 0);
}

static void
test_recursion_counts_once (void)
{
  g_autoptr (SpCallgraph) graph = callgraph_from_folded ("p;main;walk;walk;walk 6\n"
                                                         "p;main;walk;visit;walk;visit 4\n"
                                                         "p;main;idle 90\n");
  guint32 both[] = { find (graph, "walk"), find (graph, "visit") };

  assert_costs (graph, SP_COST_KIND_FUNCTION, "idle 90 90\nwalk 6 10\nvisit 4 4\nmain 0 100\n");
  assert_costs (graph, SP_COST_KIND_MODULE, "program 100 100\n");
  assert_calls (graph, sp_callgraph_list_callers (graph, both[0]),
                "main 0 10\nwalk 6 6\nvisit 0 4\n");
  assert_calls (graph, sp_callgraph_list_callees (graph, both[0]), "walk 6 6\nvisit 4 4\n");
  g_assert_cmpint (sp_callgraph_sum_functions (graph, both, 2), ==, 10);
}

static void
test_modules_threads_and_processes (void)
{
  g_autoptr (SpCallgraph) graph =
      callgraph_from_folded ("xz/1;main;libc`qsort;compare;libc`strcmp 1\n"
                             "xz/1/2/worker;[truncated];libc`read;vfs_read_[k] 2\n"
                             "sh/3;main 4\n"
                             "sh/3 8\n");

  assert_costs (graph, SP_COST_KIND_MODULE, " 8 8\nprogram 4 5\n[kernel] 2 2\nlibc 1 3\n");
  assert_costs (graph, SP_COST_KIND_THREAD, "sh 12 12\nworker 2 2\nxz 1 1\n");
  assert_costs (graph, SP_COST_KIND_PROCESS, "sh 12 12\nxz 3 3\n");
  g_assert_cmpint (
      sp_callgraph_lookup_cost (graph, SP_COST_KIND_FUNCTION, find (graph, "[no stack]"))->self, ==,
      8);
  g_assert_cmpuint (sp_callgraph_get_n_rows (graph), ==, 4);
}

static void
test_empty (void)
{
  g_autoptr (SpCallgraph) graph = callgraph_from_folded ("");

  g_assert_cmpint (sp_callgraph_get_total (graph), ==, 0);
  g_assert_null (sp_callgraph_lookup_cost (graph, SP_COST_KIND_FUNCTION, 0));
  for (SpCostKind kind = 0; kind <= SP_COST_KIND_THREAD; kind++)
    assert_costs (graph, kind, "");
}

static void
test_find_functions (void)
{
  g_autoptr (SpCallgraph) graph = callgraph_from_folded ("p;run 1\n"
                                                         "p;app::Job<int>::run() 2\n"
                                                         "p;app::sum(int) 4\n"
                                                         "p;app::sum(double) 8\n"
                                                         "p;app::checksum() 16\n");
  g_autoptr (GArray) overloads = sp_callgraph_find_functions (graph, "sum");
  g_autoptr (GArray) none = sp_callgraph_find_functions (graph, "su");

  g_assert_cmpuint (find (graph, "run"), !=, find (graph, "Job::run"));
  g_assert_cmpuint (find (graph, "app::Job<…>::run()"), ==, find (graph, "Job::run"));
  g_assert_cmpuint (find (graph, "Job<…>::run()"), ==, find (graph, "Job::run"));
  g_assert_cmpuint (find (graph, "sum(int)"), ==, find (graph, "app::sum(int)"));
  g_assert_cmpuint (find (graph, "app::c…sum"), ==, find (graph, "checksum"));
  g_assert_cmpuint (overloads->len, ==, 2);
  g_assert_cmpuint (g_array_index (overloads, guint32, 0), ==, find (graph, "app::sum(double)"));
  g_assert_cmpuint (none->len, ==, 0);
}

static void
test_find_closures_and_go_names (void)
{
  static const char *const cases[][2] = {
    { "score", "app::score::{{closure}} app::score " },
    { "gone", "app::gone::{closure#1} app::gone::{closure#0} " },
    { "app::order", "app::order() " },
    { "run", "run " },
    { "Sort", "example.org/db.(*DB).Sort " },
    { "db.(*DB).Sort", "example.org/db.(*DB).Sort " },
    { "py", "" },
  };
  g_autoptr (SpCallgraph) graph = callgraph_from_folded (
      "p;app::score 1\n"
      "p;fold;app::score::{{closure}};app::score::{{closure}}::{{closure}} 9\n"
      "p;fold;app::gone::{closure#0} 2\n"
      "p;fold;app::gone::{closure#1} 3\n"
      "p;app::order();app::order()::{lambda()#1}::operator()() const 4\n"
      "p;run 1\n"
      "p;other::run::{{closure}} 5\n"
      "p;example.org/db.(*DB).Sort;example.org/db.(*DB).Sort.func1 6\n"
      "p;py::work:/srv/app.py 7\n");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GArray) found = sp_callgraph_find_functions_and_closures (graph, cases[i][0]);
      g_autoptr (GString) names = g_string_new (NULL);

      for (guint j = 0; j < found->len; j++)
        g_string_append_printf (names, "%s ",
                                sp_document_get_function (sp_callgraph_get_document (graph),
                                                          g_array_index (found, guint32, j))
                                    ->name);
      g_assert_cmpstr (names->str, ==, cases[i][1]);
    }
}

static gboolean
append_item (const SpWeightedStack *item, gpointer user_data)
{
  g_string_append_printf (user_data, "%d@%d ", (int) item->weight, (int) (item->time / MS));
  return TRUE;
}

static void
test_groupings (void)
{
  static const char *const expected[] = {
    [SP_GROUPING_STACK] = "15@0 16@4 ",
    [SP_GROUPING_PROCESS_NAME] = "11@0 4@2 16@4 ",
    [SP_GROUPING_THREAD] = "9@0 2@1 4@2 16@4 ",
    [SP_GROUPING_ROW] = "1@0 2@1 4@2 8@3 16@4 ",
  };
  g_autoptr (SpCallgraph) graph =
      callgraph_from_folded ("p/1;a 1\np/2;a 2\nq/3;a 4\np/1;a 8\np/1;b 16\n");

  for (SpGrouping grouping = 0; grouping < G_N_ELEMENTS (expected); grouping++)
    {
      g_autoptr (GString) text = g_string_new (NULL);

      g_assert_true (sp_callgraph_foreach_stack (graph, grouping, append_item, text));
      g_assert_cmpstr (text->str, ==, expected[grouping]);
    }
}

/* Works out the costs from the folded text, line by line. */
static void
assert_agrees_with_folded (SpDocument *document, const SpQuery *query)
{
  g_autoptr (SpCallgraph) graph = sp_callgraph_new (document, query, NULL, NULL);
  g_autofree char *folded = sp_test_document_fold (document, query);
  g_auto (GStrv) lines = g_strsplit (folded, "\n", 0);
  gint64 sum = 0;
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (graph, SP_COST_KIND_FUNCTION, &n_costs);

  g_assert_cmpuint (n_costs, >=, 4);

  for (guint i = 0; i < n_costs; i++)
    {
      const char *name = sp_document_get_function (document, costs[i].id)->name;
      g_autofree char *as_frame = g_strconcat (";", name, NULL);
      g_autofree char *as_leaf = g_strconcat (";", name, " ", NULL);
      SpCost cost = { 0 };

      for (char **line = lines; **line != '\0'; line++)
        {
          gint64 weight = g_ascii_strtoll (strrchr (*line, ' '), NULL, 10);

          cost.total += strstr (*line, as_frame) != NULL ? weight : 0;
          cost.self += strstr (*line, as_leaf) != NULL ? weight : 0;
        }

      g_assert_cmpint (costs[i].self, ==, cost.self);
      g_assert_cmpint (costs[i].total, ==, cost.total);
      sum += cost.self;
    }

  g_assert_cmpint (sp_callgraph_get_total (graph), ==, sum);
}

static void
test_random_queries (void)
{
  for (guint32 seed = 0; seed < 32; seed++)
    {
      g_autofree char *folded = sp_test_random_folded (seed, 400, seed % 3 == 0);
      g_autoptr (SpDocument) document = sp_test_document_new (folded);
      g_autoptr (SpQuery) query = sp_query_new ();

      sp_query_set_inlines (query, seed & 1);
      sp_query_set_collapse_recursion (query, seed & 2);
      if (seed & 4)
        sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "a", NULL);
      if (seed & 8)
        sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "c", NULL);
      if (seed & 16)
        sp_query_set_time_range (query, 200 * MS, 700 * MS);

      assert_agrees_with_folded (document, query);
    }
}

static void
test_collapsing_keeps_costs (void)
{
  g_autofree char *folded = sp_test_random_folded (1, 2000, TRUE);
  g_autoptr (SpDocument) document = sp_test_document_new (folded);
  g_autoptr (SpCallgraph) plain = sp_callgraph_new (document, NULL, NULL, NULL);
  g_autofree char *expected = format_table (plain, SP_COST_KIND_FUNCTION);
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallgraph) collapsed = NULL;

  sp_query_set_collapse_recursion (query, TRUE);
  collapsed = sp_callgraph_new (document, query, NULL, NULL);
  assert_costs (collapsed, SP_COST_KIND_FUNCTION, expected);
}

static void
test_concurrent_queries (void)
{
  g_autofree char *folded = sp_test_random_folded (2, 3000, TRUE);
  g_autoptr (SpDocument) document = sp_test_document_new (folded);
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();
  GAsyncResult *results[16] = { NULL };

  g_cancellable_cancel (cancelled);

  for (gsize i = 0; i < G_N_ELEMENTS (results); i++)
    {
      g_autoptr (SpQuery) query = sp_query_new ();

      sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, (char[]){ 'a' + i % 6, '\0' }, NULL);
      sp_callgraph_new_async (document, query, i == 0 ? cancelled : NULL, NULL, NULL, NULL,
                              sp_test_keep_result, &results[i]);
    }

  for (gsize i = 0; i < G_N_ELEMENTS (results); i++)
    {
      g_autoptr (SpCallgraph) graph = NULL;
      g_autoptr (SpCallgraph) again = NULL;
      g_autoptr (GError) error = NULL;
      g_autofree char *expected = NULL;

      while (results[i] == NULL)
        g_main_context_iteration (NULL, TRUE);

      graph = sp_callgraph_new_finish (results[i], &error);
      g_object_unref (results[i]);

      if (i == 0)
        {
          g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
          continue;
        }

      again = sp_callgraph_new (document, sp_callgraph_get_query (graph), NULL, NULL);
      expected = format_table (again, SP_COST_KIND_FUNCTION);
      assert_costs (graph, SP_COST_KIND_FUNCTION, expected);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/callgraph/recursion-counts-once", test_recursion_counts_once);
  g_test_add_func ("/callgraph/modules-threads-and-processes", test_modules_threads_and_processes);
  g_test_add_func ("/callgraph/empty", test_empty);
  g_test_add_func ("/callgraph/find-functions", test_find_functions);
  g_test_add_func ("/callgraph/find-closures-and-go-names", test_find_closures_and_go_names);
  g_test_add_func ("/callgraph/groupings", test_groupings);
  g_test_add_func ("/callgraph/random-queries", test_random_queries);
  g_test_add_func ("/callgraph/collapsing-keeps-costs", test_collapsing_keeps_costs);
  g_test_add_func ("/callgraph/concurrent-queries", test_concurrent_queries);

  return g_test_run ();
}

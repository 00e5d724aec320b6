/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-report.h"
#include "commands/sp-cli-commands.h"
#include "output/sp-cli-verdict.h"
#include "sp-cli-files.h"

#define DEFAULT_LIMIT 30
#define DEFAULT_MIN_PERCENT 0.5

/* Beyond this depth, the callers of every function are the same few outer functions. */
#define DEFAULT_BOTTOM_UP_DEPTH 10

typedef enum
{
  VIEW_FUNCTIONS,
  VIEW_LINES,
  VIEW_TREE,
  VIEW_BOTTOM_UP,
  VIEW_MODULES,
  VIEW_PROCESSES,
  VIEW_PROCESS_TREE,
  VIEW_THREADS,
  VIEW_LOCKS,
  VIEW_MARKS,
} View;

static const char *const view_names[] = { "functions",    "lines",   "tree",
                                          "bottom-up",    "modules", "processes",
                                          "process-tree", "threads", "locks",
                                          "marks",        NULL };
static const char *const sort_names[] = { "self", "total", NULL };

static void
print_heading (const SpCliReport *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);
  gint64 total = sp_callgraph_get_total (self->callgraph);
  g_autofree char *weight = sp_cli_describe_weight (total, metric);
  g_autoptr (GString) text = g_string_new (NULL);
  const SpCost *processes;
  guint n_runs = sp_document_get_n_runs (sp_callgraph_get_document (self->callgraph));
  guint n_processes;
  gint64 idle = 0;

  g_string_printf (text, "%s: %s", metric->name, weight);
  if (n_runs > 1)
    g_string_append_printf (text, " in %u runs together", n_runs);
  if (total != metric->total)
    g_string_append_printf (text, ", %s of the profile",
                            sp_cli_percent ((double) total, (double) metric->total).text);

  processes = sp_callgraph_get_costs (self->callgraph, SP_COST_KIND_PROCESS, &n_processes);
  for (guint i = 0; i < n_processes; i++)
    idle += sp_callgraph_get_idle_time (self->callgraph, SP_COST_KIND_PROCESS, processes[i].id);
  if (idle > 0)
    g_string_append_printf (text,
                            ". Idle threads have %s of it, which does not count for the order",
                            sp_cli_percent ((double) idle, (double) total).text);

  sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_BOLD, text->str);
}

static gboolean
show_view (const SpCliReport *self, View view, GArray *functions, GError **error)
{
  switch (view)
    {
    case VIEW_TREE:
    case VIEW_BOTTOM_UP:
      if (functions != NULL && functions->len > 1)
        sp_cli_notice ("%u functions have that name; this is the heaviest", functions->len);
      return sp_cli_report_tree (
          self, view == VIEW_BOTTOM_UP,
          functions != NULL ? g_array_index (functions, guint32, 0) : SP_NO_ID, error);
    case VIEW_LINES:
      sp_cli_report_lines (self);
      break;
    case VIEW_PROCESS_TREE:
      sp_cli_report_process_tree (self);
      break;
    case VIEW_MODULES:
      sp_cli_report_modules (self);
      break;
    case VIEW_PROCESSES:
      sp_cli_report_processes (self);
      break;
    case VIEW_THREADS:
      sp_cli_report_threads (self);
      break;
    case VIEW_LOCKS:
      return sp_cli_report_locks (self, error);
    case VIEW_MARKS:
      sp_cli_report_marks (self);
      break;
    case VIEW_FUNCTIONS:
    default:
      if (functions != NULL)
        sp_cli_report_callers (self, functions);
      else if (self->json == NULL)
        sp_cli_report_functions (self);
      break;
    }

  return TRUE;
}

/* The JSON output lists the functions in every view. */
static gboolean
write_json (SpCliReport *self, View view, GArray *functions, GError **error)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);
  gboolean shown;

  sp_cli_json_begin_object (self->json, NULL);
  sp_cli_json_string (self->json, "metric", metric->name);
  sp_cli_json_string (self->json, "unit", sp_unit_to_string (metric->unit));
  sp_cli_json_integer (self->json, "total", sp_callgraph_get_total (self->callgraph));
  if (self->verdict != NULL)
    sp_cli_write_verdict (self->json, self->document, self->verdict);
  sp_cli_report_functions (self);
  shown = show_view (self, view, functions, error);
  sp_cli_json_end (self->json);
  return shown;
}

static gboolean
print_text (SpCliReport *self, View view, GArray *functions, GError **error)
{
  if (self->verdict != NULL)
    sp_cli_print_verdict (stdout, self->verdict);

  if (view != VIEW_MARKS && view != VIEW_LOCKS)
    {
      print_heading (self);
      if (sp_callgraph_get_total (self->callgraph) == 0 && view != VIEW_PROCESS_TREE)
        return TRUE;
      putchar ('\n');
    }

  return show_view (self, view, functions, error);
}

/* A report that is one row of `[other code]` would otherwise look like a fault. */
static void
explain_other_code (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  gint64 whole = sp_callgraph_get_total (callgraph);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    if (costs[i].self > whole / 2 &&
        g_str_equal (sp_document_get_function (document, costs[i].id)->name, "[other code]"))
      sp_cli_notice ("%s of the cost has none of your code in its stacks, only installed programs, "
                     "runtimes and libraries. `--view modules` without `--mine` tells which",
                     sp_cli_percent ((double) costs[i].self, (double) whole).text);
}

static gboolean
is_about_everything (const SpQuery *query)
{
  return sp_query_get_metric (query) == NULL && sp_query_get_n_filters (query) == 0 &&
         !sp_query_get_time_range (query, NULL, NULL);
}

int
sp_cli_report (int argc, char **argv)
{
  g_autofree char *view_name = NULL, *callers = NULL, *root = NULL, *sort = NULL,
                  *limit_text = NULL, *min_text = NULL, *depth_text = NULL;
  g_auto (GStrv) source_maps = NULL;
  SpCliReport report = { 0 };
  SpCliJson json = { 0 };
  gboolean as_json = FALSE;
  const GOptionEntry entries[] = {
    { "view", 0, 0, G_OPTION_ARG_FILENAME, &view_name, "What to show (default: functions)",
      "VIEW" },
    { "callers", 0, 0, G_OPTION_ARG_FILENAME, &callers,
      "Show what calls FUNCTION, and what it calls", "FUNCTION" },
    { "root", 0, 0, G_OPTION_ARG_FILENAME, &root, "Begin the tree at FUNCTION", "FUNCTION" },
    { "sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Order a list by this cost", "self|total" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &limit_text,
      "Show N rows of a list, or 0 for all (default: 30)", "N" },
    { "min-percent", 0, 0, G_OPTION_ARG_FILENAME, &min_text,
      "Leave out smaller branches (default: 0.5)", "N" },
    { "depth", 0, 0, G_OPTION_ARG_FILENAME, &depth_text, "Show N levels of a tree, or 0 for all",
      "N" },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, &report.full_names, "Do not shorten names" },
    { "source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_maps,
      "Look under NEW for sources that were under OLD", "OLD=NEW" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Write JSON, with every function" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "report", "FILE",
      "Shows where the time went. Self is the cost of a function's own code, and total\n"
      "includes what it calls.\n\n"
      "Views: functions, lines, tree, bottom-up, modules, processes, process-tree,\n"
      "threads, locks, marks",
      entries);
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallgraph) callgraph = NULL;
  g_autoptr (SpVerdict) verdict = NULL;
  g_autoptr (GArray) functions = NULL;
  g_autoptr (GError) error = NULL;
  guint view, order = 0;
  double min_percent;
  gboolean is_tree;

  sp_cli_options_add_query (options);
  if (!sp_cli_options_parse (options, argc, argv, 1, 1) ||
      !sp_cli_options_source_maps (options, source_maps))
    return options->status;

  view = root != NULL ? VIEW_TREE : VIEW_FUNCTIONS;
  report.limit = as_json ? G_MAXUINT : DEFAULT_LIMIT;
  min_percent = as_json ? 0 : DEFAULT_MIN_PERCENT;
  if (!sp_cli_options_choose (options, "--view", view_name, view_names, &view) ||
      !sp_cli_options_choose (options, "--sort", sort, sort_names, &order) ||
      !sp_cli_options_limit (options, "--limit", limit_text, &report.limit) ||
      !sp_cli_options_number (options, "--min-percent", min_text, &min_percent))
    return options->status;

  report.max_depth = view == VIEW_BOTTOM_UP && !as_json ? DEFAULT_BOTTOM_UP_DEPTH : G_MAXUINT;
  if (!sp_cli_options_limit (options, "--depth", depth_text, &report.max_depth))
    return options->status;

  is_tree = view == VIEW_TREE || view == VIEW_BOTTOM_UP;
  if (callers != NULL && (root != NULL || (view != VIEW_FUNCTIONS && view != VIEW_BOTTOM_UP)))
    return sp_cli_misuse ("report", "--callers goes with the views functions and bottom-up. For a "
                                    "tree of what a function calls, use --root");
  if (root != NULL && !is_tree)
    return sp_cli_misuse ("report", "--root goes with the views tree and bottom-up");

  if (view == VIEW_LINES)
    sp_query_set_own_code_only (options->query, TRUE);

  if ((document = sp_cli_load (options, options->operands[0])) == NULL)
    return SP_CLI_EXIT_ERROR;

  /* These two views list what they have even if the metric has nothing. */
  callgraph = view == VIEW_LOCKS || view == VIEW_MARKS
                  ? sp_cli_run_query_quietly (options, document, options->operands[0])
                  : sp_cli_run_query (options, document, options->operands[0]);
  if (callgraph == NULL)
    return SP_CLI_EXIT_ERROR;

  if (view == VIEW_PROCESS_TREE && !sp_document_has_times (document))
    {
      sp_cli_notice ("%s has no process tree: a %s profile does not tell when commands ran. "
                     "`--view processes` lists those that it has",
                     options->operands[0], sp_document_get_format (document));
      return SP_CLI_EXIT_ERROR;
    }

  if ((callers != NULL || root != NULL) &&
      (functions = sp_cli_find_functions (callgraph, callers != NULL ? callers : root, FALSE)) ==
          NULL)
    return SP_CLI_EXIT_ERROR;

  report.document = document;
  if (view_name == NULL && sort == NULL && functions == NULL &&
      is_about_everything (options->query))
    report.verdict = verdict = sp_verdict_new (report.document);
  report.callgraph = callgraph;
  report.symbols = options->symbols;
  report.json = as_json ? &json : NULL;
  report.min_share = min_percent / 100;
  report.by_total = order != 0;
  if (!(as_json ? write_json : print_text) (&report, view, functions, &error))
    return sp_cli_fail (error);

  /* The findings are about stacks and names, which these views do not show. */
  if (!as_json && view != VIEW_MARKS && view != VIEW_PROCESS_TREE && view != VIEW_LOCKS)
    {
      explain_other_code (callgraph);
      sp_cli_warn_of_quality (report.document, options->operands[0]);
    }
  return SP_CLI_EXIT_OK;
}

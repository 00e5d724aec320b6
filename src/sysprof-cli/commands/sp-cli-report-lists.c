/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-report.h"

#define PLAIN SP_CLI_STYLE_PLAIN
#define DIM SP_CLI_STYLE_DIM

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  const SpCost *left = a, *right = b;

  return (left->total < right->total) - (left->total > right->total);
}

/* Every SpCost of @kind, in the order that was asked for. */
static GArray *
list_costs (const SpCliReport *self, SpCostKind kind)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (SpCost));
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (self->callgraph, kind, &n_costs);

  g_array_append_vals (list, costs, n_costs);
  if (self->by_total)
    g_array_sort (list, compare_totals);
  return list;
}

void
sp_cli_report_print_remainder (const SpCliReport *self, guint n_rows)
{
  if (n_rows > self->limit)
    printf ("… and %s more; --limit 0 shows all\n", sp_cli_count (n_rows - self->limit).text);
}

static void
add_share (const SpCliReport *self, SpCliTable *table, gint64 weight)
{
  sp_cli_table_add (
      table, PLAIN,
      sp_cli_percent ((double) weight, (double) sp_callgraph_get_total (self->callgraph)).text);
}

/* A table whose first two columns are a share and its weight. */
static SpCliTable *
create_table (const SpCliReport *self, const char *heading)
{
  SpCliTable *table = sp_cli_table_new (self->full_names);

  sp_cli_table_add_number_column (table, heading);
  sp_cli_table_add_number_column (
      table, sp_cli_unit_heading (sp_callgraph_get_metric (self->callgraph)->unit));
  return table;
}

static void
begin_row (const SpCliReport *self, SpCliTable *table, gint64 weight)
{
  add_share (self, table, weight);
  sp_cli_table_add (table, DIM,
                    sp_cli_weight (weight, sp_callgraph_get_metric (self->callgraph)->unit).text);
}

/* Starts the JSON object of a function. The caller may add members, and must end the object. */
static void
begin_function (const SpCliReport *self, const SpCost *cost)
{
  const SpDocumentFunction *function = sp_document_get_function (self->document, cost->id);

  sp_cli_json_begin_object (self->json, NULL);
  sp_cli_json_string (self->json, "name", function->name);
  sp_cli_json_string (self->json, "module", sp_cli_get_module_name (self->document, cost->id));
  sp_cli_json_integer (self->json, "self", cost->self);
  sp_cli_json_integer (self->json, "total", cost->total);
  if (sp_callgraph_get_metric (self->callgraph)->calls != NULL)
    sp_cli_json_integer (self->json, "calls", cost->calls);
  if (function->file != NULL)
    sp_cli_json_string (self->json, "file", function->file);
}

static void
show_functions (const SpCliReport *self,
                GArray *costs,
                const char *key,
                const char *heading,
                gboolean by_total)
{
  guint n_shown = MIN (costs->len, self->limit);

  if (self->json != NULL)
    {
      sp_cli_json_begin_array (self->json, key);
      for (guint i = 0; i < n_shown; i++)
        {
          begin_function (self, &g_array_index (costs, SpCost, i));
          sp_cli_json_end (self->json);
        }
      sp_cli_json_end (self->json);
    }
  else if (n_shown == 0)
    printf ("No %s.\n", key);
  else
    {
      sp_cli_print_functions (stdout, self->callgraph, (const SpCost *) costs->data, n_shown,
                              heading, by_total, self->full_names);
      sp_cli_report_print_remainder (self, costs->len);
    }
}

void
sp_cli_report_functions (const SpCliReport *self)
{
  g_autoptr (GArray) costs = list_costs (self, SP_COST_KIND_FUNCTION);

  show_functions (self, costs, "functions", "Function", self->by_total);
}

static void
show_neighbours (const SpCliReport *self, guint32 function)
{
  const SpCost *cost = sp_callgraph_lookup_cost (self->callgraph, SP_COST_KIND_FUNCTION, function);
  g_autoptr (GArray) callers = sp_callgraph_list_callers (self->callgraph, function);
  g_autoptr (GArray) callees = sp_callgraph_list_callees (self->callgraph, function);

  if (self->json != NULL)
    {
      begin_function (self, cost);
      show_functions (self, callers, "callers", NULL, TRUE);
      show_functions (self, callees, "callees", NULL, TRUE);
      sp_cli_json_end (self->json);
      return;
    }

  sp_cli_print_functions (stdout, self->callgraph, cost, 1, "Function", TRUE, self->full_names);
  putchar ('\n');
  show_functions (self, callers, "callers", "Called by", TRUE);
  putchar ('\n');
  show_functions (self, callees, "callees", "Calls", TRUE);
}

void
sp_cli_report_callers (const SpCliReport *self, GArray *functions)
{
  if (self->json != NULL)
    sp_cli_json_begin_array (self->json, "matches");

  for (guint i = 0; i < MIN (functions->len, self->limit); i++)
    {
      if (i > 0 && self->json == NULL)
        puts ("\n────────\n");
      show_neighbours (self, g_array_index (functions, guint32, i));
    }

  if (self->json != NULL)
    sp_cli_json_end (self->json);
  else
    sp_cli_report_print_remainder (self, functions->len);
}

typedef void (*RowFunc) (const SpCliReport *self, SpCliTable *table, const SpCost *cost);

/* Prints a list of costs. @add_row fills the rest of each table row, or of each object if the
 * report is JSON.
 */
static void
show_list (const SpCliReport *self,
           SpCostKind kind,
           const char *key,
           SpCliTable *table,
           RowFunc add_row)
{
  g_autoptr (GArray) costs = list_costs (self, kind);

  if (self->json != NULL)
    sp_cli_json_begin_array (self->json, key);

  for (guint i = 0; i < MIN (costs->len, self->limit); i++)
    {
      const SpCost *cost = &g_array_index (costs, SpCost, i);

      if (self->json == NULL)
        {
          begin_row (self, table, self->by_total ? cost->total : cost->self);
          add_row (self, table, cost);
          continue;
        }

      sp_cli_json_begin_object (self->json, NULL);
      add_row (self, NULL, cost);
      sp_cli_json_integer (self->json, "total", cost->total);
      sp_cli_json_end (self->json);
    }

  if (self->json != NULL)
    sp_cli_json_end (self->json);
  else
    {
      sp_cli_table_print (table, stdout);
      sp_cli_report_print_remainder (self, costs->len);
    }
}

static void
add_module (const SpCliReport *self, SpCliTable *table, const SpCost *cost)
{
  const SpDocumentModule *module = sp_document_get_module (self->document, cost->id);

  if (table != NULL)
    {
      add_share (self, table, self->by_total ? cost->self : cost->total);
      sp_cli_table_add (table, PLAIN, *module->name != 0 ? module->name : "(none)");
      sp_cli_table_add (table, DIM, g_str_equal (module->path, module->name) ? "" : module->path);
      return;
    }

  sp_cli_json_string (self->json, "name", module->name);
  sp_cli_json_string (self->json, "path", module->path);
  sp_cli_json_integer (self->json, "self", cost->self);
}

void
sp_cli_report_modules (const SpCliReport *self)
{
  g_autoptr (SpCliTable) table = create_table (self, self->by_total ? "Total" : "Self");

  sp_cli_table_add_number_column (table, self->by_total ? "Self" : "Total");
  sp_cli_table_add_text_column (table, "Module");
  sp_cli_table_add_text_column (table, "Path");
  show_list (self, SP_COST_KIND_MODULE, "modules", table, add_module);
}

static void
add_process (const SpCliReport *self, SpCliTable *table, const SpCost *cost)
{
  const SpDocumentProcess *process = sp_document_get_process (self->document, cost->id);

  if (table != NULL)
    {
      sp_cli_table_add (table, DIM, sp_cli_id (process->pid).text);
      sp_cli_table_add_line (table, PLAIN,
                             process->command_line != NULL ? process->command_line : process->name);
      return;
    }

  sp_cli_json_string (self->json, "name", process->name);
  sp_cli_json_integer (self->json, "pid", process->pid);
  sp_cli_json_string (self->json, "command", process->command_line);
}

void
sp_cli_report_processes (const SpCliReport *self)
{
  g_autoptr (SpCliTable) table = create_table (self, "Share");

  sp_cli_table_add_number_column (table, "PID");
  sp_cli_table_add_text_column (table, "Process");
  show_list (self, SP_COST_KIND_PROCESS, "processes", table, add_process);
}

static void
add_thread (const SpCliReport *self, SpCliTable *table, const SpCost *cost)
{
  const SpDocumentThread *thread = sp_document_get_thread (self->document, cost->id);
  const SpDocumentProcess *process = sp_document_get_process (self->document, thread->process);

  if (table != NULL)
    {
      sp_cli_table_add (table, DIM, sp_cli_id (process->pid).text);
      sp_cli_table_add (table, DIM, sp_cli_id (thread->tid).text);
      sp_cli_table_add (table, DIM, process->name);
      sp_cli_table_add (table, PLAIN, thread->name);
      return;
    }

  sp_cli_json_string (self->json, "name", thread->name);
  sp_cli_json_integer (self->json, "tid", thread->tid);
  sp_cli_json_string (self->json, "process", process->name);
  sp_cli_json_integer (self->json, "pid", process->pid);
}

void
sp_cli_report_threads (const SpCliReport *self)
{
  g_autoptr (SpCliTable) table = create_table (self, "Share");

  sp_cli_table_add_number_column (table, "PID");
  sp_cli_table_add_number_column (table, "TID");
  sp_cli_table_add_text_column (table, "Process");
  sp_cli_table_add_text_column (table, "Thread");
  show_list (self, SP_COST_KIND_THREAD, "threads", table, add_thread);
}

typedef struct
{
  const SpDocumentMarkSeries *series;
  SpMarkStatistics statistics;
} MarkRow;

static int
compare_mark_rows (gconstpointer a, gconstpointer b)
{
  const MarkRow *left = a, *right = b;

  return (left->statistics.total < right->statistics.total) -
         (left->statistics.total > right->statistics.total);
}

static void
write_marks (const SpCliReport *self, GArray *rows)
{
  sp_cli_json_begin_array (self->json, "marks");
  for (guint i = 0; i < MIN (rows->len, self->limit); i++)
    {
      const MarkRow *row = &g_array_index (rows, MarkRow, i);

      sp_cli_json_begin_object (self->json, NULL);
      sp_cli_json_string (self->json, "group", row->series->group);
      sp_cli_json_string (self->json, "name", row->series->name);
      sp_cli_json_integer (self->json, "count", row->statistics.count);
      sp_cli_json_integer (self->json, "total_ns", row->statistics.total);
      sp_cli_json_integer (self->json, "median_ns", row->statistics.median);
      sp_cli_json_integer (self->json, "p99_ns", row->statistics.p99);
      sp_cli_json_integer (self->json, "max_ns", row->statistics.maximum);
      sp_cli_json_integer (self->json, "max_at_ns",
                           sp_document_get_mark (self->document, row->statistics.longest)->time);
      sp_cli_json_end (self->json);
    }
  sp_cli_json_end (self->json);
}

static void
print_marks (const SpCliReport *self, GArray *rows)
{
  static const char *const headings[] = { "Count", "Total", "Median", "99%", "Longest" };
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);

  for (guint i = 0; i < G_N_ELEMENTS (headings); i++)
    sp_cli_table_add_number_column (table, headings[i]);
  sp_cli_table_add_text_column (table, "Mark");

  for (guint i = 0; i < MIN (rows->len, self->limit); i++)
    {
      const MarkRow *row = &g_array_index (rows, MarkRow, i);
      g_autofree char *name = g_strconcat (row->series->group, "/", row->series->name, NULL);

      sp_cli_table_add (table, PLAIN, sp_cli_count (row->statistics.count).text);
      sp_cli_table_add (table, PLAIN, sp_cli_duration ((double) row->statistics.total).text);
      sp_cli_table_add (table, PLAIN, sp_cli_duration ((double) row->statistics.median).text);
      sp_cli_table_add (table, PLAIN, sp_cli_duration ((double) row->statistics.p99).text);
      sp_cli_table_add (table, PLAIN, sp_cli_duration ((double) row->statistics.maximum).text);
      sp_cli_table_add (table, PLAIN, name);
    }

  sp_cli_table_print (table, stdout);
  sp_cli_report_print_remainder (self, rows->len);
}

void
sp_cli_report_marks (const SpCliReport *self)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (MarkRow));
  gint64 from, to;

  sp_query_get_time_range (sp_callgraph_get_query (self->callgraph), &from, &to);
  for (guint i = 0; i < sp_document_get_n_mark_series (self->document); i++)
    {
      MarkRow row = { sp_document_get_mark_series (self->document, i) };

      sp_mark_statistics_compute (self->document, i, from, to, &row.statistics);
      if (row.statistics.count > 0)
        g_array_append_val (rows, row);
    }
  g_array_sort (rows, compare_mark_rows);

  if (self->json != NULL)
    write_marks (self, rows);
  else if (rows->len > 0)
    print_marks (self, rows);
  else
    puts ("No marks.");
}

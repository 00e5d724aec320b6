/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-json.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-summary.h"
#include "sp-cli-files.h"

#define MAX_PROCESSES 10

/* A renamed thread counts once. */
static guint
count_threads (SpDocument *document)
{
  gboolean has_ids = sp_document_lookup_metadata (document, "sampler") != NULL;
  guint count = 0;

  for (guint i = 0; i < sp_document_get_n_threads (document); i++)
    {
      const SpDocumentThread *thread = sp_document_get_thread (document, i);

      /* `[unknown thread]` only holds time that some of the others used. */
      count += thread->whole == i && (thread->tid != 0 || !has_ids);
    }

  return count;
}

static const char *
get_sampler (SpDocument *document)
{
  const char *sampler = sp_document_lookup_metadata (document, "sampler");
  const char *format = sp_document_get_format (document);

  /* Files from GNOME Sysprof and perf do not name their sampler, because it is always perf. */
  if (sampler == NULL && (g_str_equal (format, "syscap") || g_str_equal (format, "perf")))
    return "perf";
  return sampler;
}

static gint64
get_process_weight (SpCallgraph *callgraph, guint32 process)
{
  const SpCost *cost = sp_callgraph_lookup_cost (callgraph, SP_COST_KIND_PROCESS, process);

  return cost != NULL ? cost->total : 0;
}

static void
write_quality (SpCliJson *json, SpDocument *document)
{
  static const char *const kinds[] = {
    [SP_FINDING_KIND_LOST] = "lost",
    [SP_FINDING_KIND_THROTTLED] = "throttled",
    [SP_FINDING_KIND_TRUNCATED] = "truncated",
    [SP_FINDING_KIND_UNSAMPLED] = "unsampled",
    [SP_FINDING_KIND_UNNAMED] = "unnamed",
    [SP_FINDING_KIND_FEW_SAMPLES] = "few-samples",
    [SP_FINDING_KIND_SHORT_WAITS] = "short-waits",
    [SP_FINDING_KIND_STOPS] = "stops",
    [SP_FINDING_KIND_MISSED_HEAP_EVENTS] = "missed-heap-events",
    [SP_FINDING_KIND_NOT_SEARCHED] = "not-searched",
    [SP_FINDING_KIND_RESIDENT_GAP] = "resident-gap",
  };
  const SpQuality *quality = sp_document_get_quality (document);

  sp_cli_json_integer (json, "samples", (gint64) quality->samples);
  sp_cli_json_integer (json, "stackless", (gint64) quality->stackless);
  sp_cli_json_integer (json, "lost", (gint64) quality->lost);
  sp_cli_json_integer (json, "throttled", (gint64) quality->throttled);
  sp_cli_json_integer (json, "truncated", (gint64) quality->truncated);
  sp_cli_json_integer (json, "unnamed", (gint64) quality->unnamed);
  if (quality->cpu_time >= 0)
    sp_cli_json_integer (json, "cpu_ns", quality->cpu_time);
  if (quality->unsampled_time >= 0)
    sp_cli_json_integer (json, "unsampled_ns", quality->unsampled_time);
  if (quality->stop_max > 0)
    {
      sp_cli_json_integer (json, "stop_median_ns", quality->stop_median);
      sp_cli_json_integer (json, "stop_max_ns", quality->stop_max);
    }

  sp_cli_json_begin_array (json, "findings");
  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (document, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "kind",
                          finding->kind < G_N_ELEMENTS (kinds) ? kinds[finding->kind] : "other");
      if (finding->module != SP_NO_ID)
        sp_cli_json_string (json, "module",
                            sp_document_get_module (document, finding->module)->name);
      sp_cli_json_double (json, "share", finding->share);
      sp_cli_json_boolean (json, "serious", finding->serious);
      sp_cli_json_string (json, "summary", finding->summary);
      sp_cli_json_string (json, "remedy", finding->remedy);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);

  sp_cli_json_begin_array (json, "notices");
  for (const char *const *notice = sp_document_get_notices (document); *notice != NULL; notice++)
    sp_cli_json_string (json, NULL, *notice);
  sp_cli_json_end (json);
}

static void
write_metrics (SpCliJson *json, SpDocument *document)
{
  sp_cli_json_begin_array (json, "metrics");
  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    sp_cli_json_string (json, NULL, sp_document_get_metric (document, i)->name);
  sp_cli_json_end (json);

  sp_cli_json_begin_object (json, "totals");
  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (document, i);

      sp_cli_json_begin_object (json, metric->name);
      sp_cli_json_string (json, "unit", sp_unit_to_string (metric->unit));
      sp_cli_json_integer (json, "total", metric->total);
      if (metric->period > 0)
        sp_cli_json_integer (json, "period_ns", metric->period);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

static void
write_processes (SpCliJson *json, SpDocument *document, SpCallgraph *callgraph)
{
  sp_cli_json_begin_array (json, "processes");
  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_integer (json, "pid", process->pid);
      sp_cli_json_string (json, "name", process->name);
      sp_cli_json_string (json, "command", process->command_line);
      sp_cli_json_integer (json, "start_ns", process->start);
      sp_cli_json_integer (json, "end_ns", process->end);
      sp_cli_json_integer (json, "samples", get_process_weight (callgraph, i));
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

static void
write_modules (SpCliJson *json, SpDocument *document)
{
  sp_cli_json_begin_array (json, "modules");
  for (guint i = 1; i < sp_document_get_n_modules (document); i++)
    {
      const SpDocumentModule *module = sp_document_get_module (document, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "name", module->name);
      sp_cli_json_string (json, "path", module->path);
      sp_cli_json_string (json, "build_id", module->build_id);
      sp_cli_json_string (json, "problem", module->problem);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

static void
write_json (SpDocument *document, SpCallgraph *callgraph)
{
  GDateTime *date = sp_document_get_date (document);
  g_autofree char *iso8601 = date != NULL ? g_date_time_format_iso8601 (date) : NULL;
  SpCliJson json = { 0 };

  sp_cli_json_begin_object (&json, NULL);
  sp_cli_json_string (&json, "format", sp_document_get_format (document));
  sp_cli_json_string (&json, "date", iso8601);
  sp_cli_json_string (&json, "command", sp_document_lookup_metadata (document, "command"));
  sp_cli_json_string (&json, "sampler", get_sampler (document));
  sp_cli_json_string (&json, "event", sp_document_lookup_metadata (document, "event"));
  sp_cli_json_integer (&json, "duration_ns", sp_document_get_duration (document));
  sp_cli_json_integer (&json, "runs", sp_document_get_n_runs (document));
  sp_cli_json_boolean (&json, "damaged", sp_document_get_damage (document) != NULL);
  sp_cli_json_string (&json, "damage", sp_document_get_damage (document));
  sp_cli_json_integer (&json, "threads", count_threads (document));
  sp_cli_json_integer (&json, "marks", sp_document_get_n_marks (document));
  sp_cli_json_integer (&json, "counters", sp_document_get_n_counters (document));
  sp_cli_json_integer (&json, "logs", sp_document_get_n_logs (document));
  write_quality (&json, document);
  write_metrics (&json, document);
  write_processes (&json, document, callgraph);
  write_modules (&json, document);
  sp_cli_json_end (&json);
}

static void
print_field (const char *label, const char *value)
{
  g_autofree char *lead = g_strdup_printf ("%-10s ", label);

  if (value != NULL && *value != 0)
    sp_cli_print_paragraph (stdout, lead, SP_CLI_STYLE_PLAIN, value);
}

static void
print_sampler (SpDocument *document)
{
  const char *event = sp_document_lookup_metadata (document, "event");
  const char *frequency = sp_document_lookup_metadata (document, "frequency");
  const char *kernel = sp_document_lookup_metadata (document, "kernel");
  g_autoptr (GString) text = g_string_new (get_sampler (document));

  if (text->len > 0 && event != NULL)
    g_string_append_printf (text, ", %s", event);
  if (text->len > 0 && frequency != NULL)
    g_string_append_printf (text, " at %s Hz", frequency);
  if (text->len > 0 && kernel != NULL)
    g_string_append (text,
                     g_str_equal (kernel, "true") ? ", with the kernel" : ", without the kernel");
  if (g_strcmp0 (sp_document_lookup_metadata (document, "unwind"), "fp") == 0)
    g_string_append (text, ", frame pointers only");
  print_field ("Sampler", text->str);
}

static void
print_contents (SpDocument *document)
{
  const struct
  {
    guint count;
    const char *one;
    const char *many;
  } kinds[] = {
    { sp_document_get_n_processes (document), "process", "processes" },
    { count_threads (document), "thread", "threads" },
    { sp_document_get_n_modules (document) - 1, "module", "modules" },
    { sp_document_get_n_functions (document), "function", "functions" },
    { sp_document_get_n_marks (document), "mark", "marks" },
    { sp_document_get_n_counters (document), "counter", "counters" },
    { sp_document_get_n_logs (document), "log message", "log messages" },
    { sp_document_get_n_bus_messages (document), "D-Bus message", "D-Bus messages" },
  };
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i].count > 0)
      g_string_append_printf (text, "%s%s %s", text->len > 0 ? ", " : "",
                              sp_cli_count (kinds[i].count).text,
                              kinds[i].count == 1 ? kinds[i].one : kinds[i].many);
  print_field ("Contents", text->str);
}

static void
print_processes (SpDocument *document, SpCallgraph *callgraph)
{
  g_autoptr (SpCliTable) table = sp_cli_table_new (FALSE);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_PROCESS, &n_costs);

  if (n_costs == 0)
    return;

  sp_cli_table_add_number_column (table, "Share");
  sp_cli_table_add_number_column (table, "PID");
  sp_cli_table_add_text_column (table, "Process");
  for (guint i = 0; i < MIN (n_costs, MAX_PROCESSES); i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, costs[i].id);

      sp_cli_table_add (
          table, SP_CLI_STYLE_PLAIN,
          sp_cli_percent ((double) costs[i].total, (double) sp_callgraph_get_total (callgraph))
              .text);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, sp_cli_id (process->pid).text);
      sp_cli_table_add_line (table, SP_CLI_STYLE_PLAIN,
                             process->command_line != NULL ? process->command_line : process->name);
    }

  putchar ('\n');
  sp_cli_table_print (table, stdout);
  if (n_costs > MAX_PROCESSES)
    printf ("… and %s more, in `report --view processes`\n",
            sp_cli_count (n_costs - MAX_PROCESSES).text);
}

static void
print_text (SpDocument *document, SpCallgraph *callgraph, const char *path)
{
  GDateTime *date = sp_document_get_date (document);
  g_autoptr (GDateTime) local = date != NULL ? g_date_time_to_local (date) : NULL;
  g_autofree char *when = local != NULL ? g_date_time_format (local, "%F %T %Z") : NULL;

  print_field ("File", path);
  print_field ("Format", sp_document_get_format (document));
  print_field ("Damage", sp_document_get_damage (document));
  print_field ("Recorded", when);
  print_field ("Command", sp_document_lookup_metadata (document, "command"));
  if (sp_document_has_times (document))
    print_field ("Duration", sp_cli_duration ((double) sp_document_get_duration (document)).text);
  if (sp_document_get_n_runs (document) > 1)
    print_field ("Runs", sp_cli_count (sp_document_get_n_runs (document)).text);
  print_sampler (document);

  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (document, i);
      g_autofree char *weight = sp_cli_describe_metric (metric);
      g_autofree char *text = g_strdup_printf ("%s: %s", metric->name, weight);

      print_field (i == 0 ? "Metrics" : "", text);
    }

  print_contents (document);
  print_processes (document, callgraph);

  putchar ('\n');
  sp_cli_print_quality (stdout, document, TRUE);

  if (*sp_document_get_notices (document) != NULL)
    puts ("\nNotices:");
  for (const char *const *notice = sp_document_get_notices (document); *notice != NULL; notice++)
    sp_cli_print_paragraph (stdout, "  - ", SP_CLI_STYLE_PLAIN, *notice);
}

int
sp_cli_info (int argc, char **argv)
{
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Write JSON" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "info", "FILE",
      "Tells what a profile holds, how good its data is, and what would improve it.", entries);
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallgraph) callgraph = NULL;
  g_autoptr (GError) error = NULL;

  if (!sp_cli_options_parse (options, argc, argv, 1, 1))
    return options->status;

  document = sp_cli_load_quietly (options, options->operands[0]);
  if (document == NULL)
    return SP_CLI_EXIT_ERROR;

  callgraph = sp_callgraph_new (document, NULL, NULL, &error);
  if (callgraph == NULL)
    return sp_cli_fail (error);

  if (json)
    write_json (document, callgraph);
  else
    print_text (document, callgraph, options->operands[0]);
  return SP_CLI_EXIT_OK;
}

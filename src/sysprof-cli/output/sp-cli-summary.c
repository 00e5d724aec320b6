/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "output/sp-cli-summary.h"

#include "output/sp-cli-verdict.h"

#define MAX_BRIEF_FINDINGS 4

const char *
sp_cli_get_module_name (SpDocument *document, guint32 function)
{
  return sp_document_get_module (document, sp_document_get_function (document, function)->module)
      ->name;
}

SpCliNumber
sp_cli_calls (SpCallgraph *callgraph, gint64 calls)
{
  return sp_callgraph_get_metric (callgraph)->calls != NULL ? sp_cli_count (calls)
                                                            : (SpCliNumber){ "" };
}

void
sp_cli_print_functions (FILE *stream,
                        SpCallgraph *callgraph,
                        const SpCost *costs,
                        guint n_costs,
                        const char *heading,
                        gboolean by_total,
                        gboolean full_names)
{
  g_autoptr (SpCliTable) table = sp_cli_table_new (full_names);
  SpDocument *document = sp_callgraph_get_document (callgraph);
  SpUnit unit = sp_callgraph_get_metric (callgraph)->unit;
  double whole = (double) sp_callgraph_get_total (callgraph);

  sp_cli_table_add_number_column (table, by_total ? "Total" : "Self");
  sp_cli_table_add_number_column (table, sp_cli_unit_heading (unit));
  sp_cli_table_add_number_column (table, by_total ? "Self" : "Total");
  sp_cli_table_add_number_column (table, "Calls");
  sp_cli_table_add_text_column (table, "Module");
  sp_cli_table_add_text_column (table, heading);

  for (const SpCost *cost = costs; cost < costs + n_costs; cost++)
    {
      gint64 first = by_total ? cost->total : cost->self;
      gint64 second = by_total ? cost->self : cost->total;

      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent ((double) first, whole).text);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, sp_cli_weight (first, unit).text);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent ((double) second, whole).text);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_calls (callgraph, cost->calls).text);
      sp_cli_table_add (table, SP_CLI_STYLE_DIM, sp_cli_get_module_name (document, cost->id));
      sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL,
                             sp_document_get_function (document, cost->id)->name);
    }

  sp_cli_table_print (table, stream);
}

static void
print_shares (FILE *stream, SpDocument *document)
{
  const SpQuality *quality = sp_document_get_quality (document);
  double samples = (double) quality->samples;
  double due =
      samples - (double) quality->stackless + (double) quality->lost + (double) quality->throttled;
  const struct
  {
    const char *name;
    guint64 count;
    double whole;
  } shares[] = {
    { "lost", quality->lost, due },
    { "throttled", quality->throttled, due },
    { "truncated", quality->truncated, samples },
  };
  g_autoptr (GString) text = g_string_new (NULL);

  /* Leave out a count of zero if the recorder did not keep that count, since it would wrongly say
   * that nothing was lost.
   */
  gboolean is_counted = sp_document_lookup_metadata (document, "sampler") != NULL ||
                        g_str_equal (sp_document_get_format (document), "perf");

  for (guint i = 0; i < G_N_ELEMENTS (shares); i++)
    if (is_counted || shares[i].count > 0)
      g_string_append_printf (text, "%s %s, ",
                              sp_cli_percent ((double) shares[i].count, shares[i].whole).text,
                              shares[i].name);
  g_string_append_printf (text, "%s unnamed",
                          sp_cli_percent ((double) quality->unnamed, samples).text);
  if (quality->unsampled_time >= 0 && quality->cpu_time > 0)
    g_string_append_printf (
        text, ", %s of CPU time unsampled",
        sp_cli_percent ((double) quality->unsampled_time, (double) quality->cpu_time).text);

  if (quality->stop_max > 0)
    g_string_append_printf (text, ", stops of %s (median) and %s at most",
                            sp_cli_duration ((double) quality->stop_median).text,
                            sp_cli_duration ((double) quality->stop_max).text);

  if (!is_counted)
    g_string_append (text, ". The file may not tell of lost samples and cut stacks.");

  sp_cli_print_paragraph (stream, "Quality: ", SP_CLI_STYLE_PLAIN, text->str);
}

void
sp_cli_print_quality (FILE *stream, SpDocument *document, gboolean complete)
{
  const SpQuality *quality = sp_document_get_quality (document);
  guint n_serious = 0;

  if (quality->samples > 0 || quality->lost > 0 || complete)
    print_shares (stream, document);

  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (document, i);

      if (!complete && (!finding->serious || ++n_serious > MAX_BRIEF_FINDINGS))
        continue;

      sp_cli_print_paragraph (stream, finding->serious ? "  ! " : "  - ",
                              finding->serious ? SP_CLI_STYLE_WARNING : SP_CLI_STYLE_PLAIN,
                              finding->summary);
      sp_cli_print_paragraph (stream, "    ", SP_CLI_STYLE_DIM, finding->remedy);
    }

  if (n_serious > MAX_BRIEF_FINDINGS)
    fprintf (stream, "  `sysprof-cli info` shows %u more.\n", n_serious - MAX_BRIEF_FINDINGS);
}

/* Nearly every recording has the metrics of waits, and the verdict has spoken for them. */
static void
print_other_metrics (FILE *stream, SpDocument *document)
{
  static const char *const usual[] = { "off-cpu", "wall", "blocking", "critical-path", NULL };
  g_autoptr (SpCliTable) table = sp_cli_table_new (FALSE);
  guint n_others = 0;

  sp_cli_table_add_number_column (table, sp_document_get_n_runs (document) > 1 ? "In all runs"
                                                                               : "Also recorded");
  sp_cli_table_add_text_column (table, "See it with");
  for (guint i = 1; i < sp_document_get_n_metrics (document); i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (document, i);
      g_autofree char *weight = NULL, *option = NULL;

      if (g_strv_contains (usual, metric->name))
        continue;

      weight = sp_cli_describe_metric (metric);
      option = g_strconcat ("--metric ", metric->name, NULL);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, weight);
      sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, option);
      n_others++;
    }

  if (n_others == 0)
    return;

  sp_cli_table_print (table, stream);
  fputc ('\n', stream);
}

void
sp_cli_print_summary (FILE *stream, SpDocument *document, SpVerdict *verdict)
{
  sp_cli_print_verdict (stream, verdict);
  print_other_metrics (stream, document);
  sp_cli_print_quality (stream, document, FALSE);
}

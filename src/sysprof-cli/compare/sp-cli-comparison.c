/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "compare/sp-cli-comparison.h"
#include "compare/sp-cli-wording.h"
#include "output/sp-cli-text.h"
#include "sp-cli-files.h"

#define DEFAULT_LIMIT 20

const char *const sp_cli_normalization_names[] = {
  [SP_NORMALIZATION_TOTAL] = "total",
  [SP_NORMALIZATION_TIME] = "time",
  [SP_NORMALIZATION_NONE] = "none",
  [SP_NORMALIZATION_AUTO] = "auto",
  NULL,
};

void
sp_cli_comparison_add_options (SpCliComparison *self, SpCliOptions *options)
{
  GOptionGroup *group =
      g_option_group_new ("report", "Report Options:", "Show the report options", NULL, NULL);
  const GOptionEntry entries[] = {
    { "fail-above", 0, 0, G_OPTION_ARG_FILENAME, &self->fail_above_text,
      "Exit with 3 if a cost really rose by more", "PERCENT" },
    { "normalize", 0, 0, G_OPTION_ARG_FILENAME, &self->normalize_text,
      "auto (default), none, time or total", "HOW" },
    { "normalise", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &self->normalize_text },
    { "svg", 0, 0, G_OPTION_ARG_FILENAME, &self->svg_path, "Draw a differential flame graph",
      "OUT" },
    { "html", 0, 0, G_OPTION_ARG_FILENAME, &self->html_path, "Write the comparison as one page",
      "OUT" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &self->all, "Show the changes within noise too" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &self->limit_text,
      "Show N rows of a list, or 0 for all (default: 20)", "N" },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, &self->full_names, "Do not shorten names" },
    { "markdown", 0, 0, G_OPTION_ARG_NONE, &self->markdown, "Write a comment for a pull request" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &self->json, "Write JSON, with every function" },
    { NULL },
  };

  g_option_group_add_entries (group, entries);
  g_option_context_add_group (options->context, group);
  sp_cli_options_add_query (options);
}

/* The options that write to standard output, in place of the report's text. */
static GPtrArray *
list_printers (const SpCliComparison *self)
{
  GPtrArray *names = g_ptr_array_new ();

  if (self->json)
    g_ptr_array_add (names, (char *) "--json");
  if (self->markdown)
    g_ptr_array_add (names, (char *) "--markdown");
  if (self->svg_path != NULL && sp_cli_is_stdout (self->svg_path))
    g_ptr_array_add (names, (char *) "--svg");
  if (self->html_path != NULL && sp_cli_is_stdout (self->html_path))
    g_ptr_array_add (names, (char *) "--html");
  return names;
}

static gboolean
open_output (const char *path, char **inputs, SpOutputFile **output)
{
  return path == NULL || (*output = sp_cli_open_output (path, inputs, FALSE)) != NULL;
}

gboolean
sp_cli_comparison_prepare (SpCliComparison *self, SpCliOptions *options, char **inputs)
{
  g_autoptr (GPtrArray) printers = list_printers (self);
  guint normalization = SP_NORMALIZATION_AUTO;

  self->fail_above = -1;
  self->limit = self->json ? G_MAXUINT : DEFAULT_LIMIT;
  if (!sp_cli_options_choose (options, "--normalize", self->normalize_text,
                              sp_cli_normalization_names, &normalization) ||
      !sp_cli_options_number (options, "--fail-above", self->fail_above_text, &self->fail_above) ||
      !sp_cli_options_limit (options, "--limit", self->limit_text, &self->limit))
    return FALSE;

  self->normalization = normalization;
  self->fail_above /= 100;

  if (printers->len > 1)
    options->status =
        sp_cli_misuse (options->command, "%s and %s cannot both write to standard output",
                       (char *) printers->pdata[0], (char *) printers->pdata[1]);
  else if (!open_output (self->svg_path, inputs, &self->svg) ||
           !open_output (self->html_path, inputs, &self->html))
    options->status = SP_CLI_EXIT_ERROR;

  return options->status == SP_CLI_EXIT_OK;
}

/* Warns if the profiles were recorded with different settings, because that alone can show up as a
 * change.
 */
static void
warn_of_setting (const GPtrArray *callgraphs, const char *key)
{
  const char *first = NULL;

  for (guint i = 0; i < callgraphs->len; i++)
    {
      const char *value =
          sp_document_lookup_metadata (sp_callgraph_get_document (callgraphs->pdata[i]), key);

      if (first == NULL)
        first = value;
      else if (value != NULL && !g_str_equal (first, value))
        {
          sp_cli_notice (
              "the profiles were recorded differently, which can look like a change: one "
              "with %s=%s, the other with %s=%s",
              key, first, key, value);
          return;
        }
    }
}

/* The intervals allow for a lack of samples, so that is no cause for a warning. */
static gboolean
is_flawed (SpDocument *document)
{
  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    {
      const SpFinding *finding = sp_document_get_finding (document, i);

      if (finding->serious && finding->kind != SP_FINDING_KIND_FEW_SAMPLES)
        return TRUE;
    }

  return FALSE;
}

/* A short run can seem flawed by the chance of a sample or two, so this speaks only if half of a
 * side's profiles do. They tend to have the same flaws, and only the first is named.
 */
static void
warn_of_quality (const SpCliComparison *self, SpDiffSide side)
{
  g_autoptr (GPtrArray) callgraphs = sp_diff_list_callgraphs (self->diff, side);
  guint n_names = g_strv_length (self->names[side]), n_flawed = 0, first = 0;

  for (guint i = 0; i < callgraphs->len; i++)
    if (is_flawed (sp_callgraph_get_document (callgraphs->pdata[i])) && n_flawed++ == 0)
      first = i;

  if (2 * n_flawed >= callgraphs->len)
    sp_cli_warn_of_quality (sp_callgraph_get_document (callgraphs->pdata[first]),
                            self->names[side][MIN (first, n_names - 1)]);
}

static void
warn (const SpCliComparison *self)
{
  static const char *const keys[] = { "sampler", "event", "period", "kernel", "unwind" };
  g_autoptr (GPtrArray) callgraphs = sp_diff_list_callgraphs (self->diff, SP_DIFF_SIDE_BEFORE);

  g_ptr_array_extend_and_steal (callgraphs,
                                sp_diff_list_callgraphs (self->diff, SP_DIFF_SIDE_AFTER));
  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    warn_of_setting (callgraphs, keys[i]);

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    warn_of_quality (self, side);
}

static int
check_gate (const SpCliComparison *self)
{
  if (self->fail_above < 0 || !sp_diff_exceeds (self->diff, self->fail_above))
    return SP_CLI_EXIT_OK;

  if (sp_diff_total_exceeds (self->diff, self->fail_above))
    sp_cli_notice ("the total rose by %s, more than the %g%% allowed",
                   sp_cli_format_percent (sp_diff_get_summary (self->diff)->total.delta).text + 1,
                   100 * self->fail_above);

  for (guint i = 0; i < sp_diff_get_n_entries (self->diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);
      g_autofree char *name = NULL;

      if (!sp_diff_entry_exceeds (self->diff, entry, self->fail_above))
        continue;

      name = sp_cli_fit_name (entry->name, SP_CLI_UNLIMITED);
      if (sp_diff_get_normalization (self->diff) == SP_NORMALIZATION_TOTAL)
        sp_cli_notice ("the share of %s rose by %.2f points, more than the %g allowed", name,
                       100 * entry->net.delta, 100 * self->fail_above);
      else
        sp_cli_notice (
            "%s rose by %s, which is %s of the earlier total and more than the %g%% allowed", name,
            sp_cli_format_cost (self->diff, entry->net.delta).text,
            sp_cli_format_percent (entry->net.delta).text + 1, 100 * self->fail_above);
    }

  return SP_CLI_EXIT_REGRESSION;
}

/* Returns NULL if a profile was recorded without waits. */
static GPtrArray *
list_paths (SpDiff *diff, SpDiffSide side)
{
  g_autoptr (GPtrArray) callgraphs = sp_diff_list_callgraphs (diff, side);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < callgraphs->len; i++)
    {
      g_autoptr (SpQuery) query = sp_query_copy (sp_callgraph_get_query (callgraphs->pdata[i]));
      SpCallgraph *path;

      sp_query_set_metric (query, "critical-path");
      path = sp_callgraph_new (sp_callgraph_get_document (callgraphs->pdata[i]), query, NULL, NULL);
      if (path == NULL)
        return NULL;
      g_ptr_array_add (paths, path);
    }

  return g_steal_pointer (&paths);
}

/* This is done only after a significant change was found, so it adds no false alarms. */
static SpDiff *
compare_paths (SpDiff *diff)
{
  g_autoptr (GPtrArray) before = list_paths (diff, SP_DIFF_SIDE_BEFORE);
  g_autoptr (GPtrArray) after = list_paths (diff, SP_DIFF_SIDE_AFTER);

  if (before == NULL || after == NULL)
    return NULL;
  return sp_diff_new_for_runs (before, after, SP_NORMALIZATION_NONE, 1 - SP_DIFF_CONFIDENCE, NULL,
                               NULL);
}

int
sp_cli_comparison_finish (SpCliComparison *self)
{
  g_autoptr (GPtrArray) printers = list_printers (self);
  g_autoptr (GError) error = NULL;

  if (self->svg != NULL &&
      !(sp_diff_export_svg (self->diff, G_OUTPUT_STREAM (self->svg), NULL, &error) &&
        sp_output_file_commit (self->svg, NULL, &error)))
    return sp_cli_fail (error);

  if ((!self->json || self->html != NULL) && sp_diff_misses_elapsed_change (self->diff))
    self->path_diff = compare_paths (self->diff);

  if (self->html != NULL && !sp_cli_comparison_write_html (self, &error))
    return sp_cli_fail (error);

  if (self->json)
    sp_cli_comparison_print_json (self);
  else if (self->markdown)
    sp_cli_comparison_print_markdown (self);
  else if (printers->len == 0)
    sp_cli_comparison_print_text (self);

  warn (self);
  return check_gate (self);
}

void
sp_cli_comparison_clear (SpCliComparison *self)
{
  g_free (self->normalize_text);
  g_free (self->fail_above_text);
  g_free (self->limit_text);
  g_free (self->svg_path);
  g_free (self->html_path);
  g_clear_object (&self->svg);
  g_clear_object (&self->html);
  g_clear_object (&self->diff);
  g_clear_object (&self->path_diff);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-json.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-table.h"
#include "sp-cli-files.h"

#define DEFAULT_LIMIT 20

static const char *const normalization_names[] = {
  [SP_NORMALIZATION_TOTAL] = "total",
  [SP_NORMALIZATION_TIME] = "time",
  [SP_NORMALIZATION_NONE] = "none",
  NULL,
};

typedef struct
{
  SpDiff *diff;
  char **paths;
  guint limit;
  gboolean all;
  gboolean full_names;
  double fail_above; /* in percentage points; negative if not asked for */
} Comparison;

static gboolean
is_regression (const Comparison *self, const SpDiffEntry *entry)
{
  /* The 1e-9 keeps a rise of exactly the limit from failing because of a rounding error. */
  return self->fail_above >= 0 && entry->self.significant &&
         100 * entry->self.delta > self->fail_above + 1e-9;
}

static void
write_change (SpCliJson *json, const char *key, const SpDiffChange *change)
{
  sp_cli_json_begin_object (json, key);
  sp_cli_json_integer (json, "before", change->before_weight);
  sp_cli_json_integer (json, "after", change->after_weight);
  sp_cli_json_double (json, "before_percent", 100 * change->before);
  sp_cli_json_double (json, "after_percent", 100 * change->after);
  sp_cli_json_double (json, "points", 100 * change->delta);
  sp_cli_json_double (json, "low", 100 * change->low);
  sp_cli_json_double (json, "high", 100 * change->high);
  sp_cli_json_boolean (json, "significant", change->significant);
  sp_cli_json_end (json);
}

static void
write_json (const Comparison *self)
{
  SpCliJson json = { 0 };

  sp_cli_json_begin_object (&json, NULL);
  sp_cli_json_string (&json, "normalize",
                      normalization_names[sp_diff_get_normalization (self->diff)]);
  sp_cli_json_double (&json, "confidence", SP_DIFF_CONFIDENCE);

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      SpCallgraph *callgraph = sp_diff_get_callgraph (self->diff, side);

      sp_cli_json_begin_object (&json, side == SP_DIFF_SIDE_BEFORE ? "before" : "after");
      sp_cli_json_string (&json, "file", self->paths[side]);
      sp_cli_json_string (&json, "metric", sp_callgraph_get_metric (callgraph)->name);
      sp_cli_json_string (&json, "unit",
                          sp_unit_to_string (sp_callgraph_get_metric (callgraph)->unit));
      sp_cli_json_integer (&json, "total", sp_callgraph_get_total (callgraph));
      sp_cli_json_end (&json);
    }

  sp_cli_json_begin_array (&json, "functions");
  for (guint i = 0; i < MIN (sp_diff_get_n_entries (self->diff), self->limit); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      sp_cli_json_begin_object (&json, NULL);
      sp_cli_json_string (&json, "name", entry->name);
      sp_cli_json_string (&json, "module", entry->module);
      if (self->fail_above >= 0)
        sp_cli_json_boolean (&json, "failed", is_regression (self, entry));
      write_change (&json, "self", &entry->self);
      write_change (&json, "total", &entry->total);
      sp_cli_json_end (&json);
    }
  sp_cli_json_end (&json);
  sp_cli_json_end (&json);
}

static SpCliNumber
format_points (double share, int decimals)
{
  SpCliNumber number;

  g_snprintf (number.text, sizeof number.text, "%+.*f", decimals, 100 * share);
  return number;
}

static void
add_change (SpCliTable *table, const SpDiffEntry *entry, const SpDiffChange *change)
{
  SpCliStyle style = !change->significant ? SP_CLI_STYLE_PLAIN
                     : change->delta > 0  ? SP_CLI_STYLE_BAD
                                          : SP_CLI_STYLE_GOOD;
  int decimals = MIN (ABS (change->low), ABS (change->high)) < 0.001 ? 2 : 1;
  g_autofree char *interval =
      g_strdup_printf ("%s to %s", format_points (change->low, decimals).text,
                       format_points (change->high, decimals).text);

  sp_cli_table_add (table, style, format_points (change->delta, decimals).text);
  sp_cli_table_add (table, SP_CLI_STYLE_DIM, interval);
  sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent (change->before, 1).text);
  sp_cli_table_add (table, SP_CLI_STYLE_PLAIN, sp_cli_percent (change->after, 1).text);
  sp_cli_table_add (table, SP_CLI_STYLE_DIM, entry->module);
  sp_cli_table_add_name (table, SP_CLI_STYLE_PLAIN, NULL, entry->name);
}

/* Prints the entries from @first to before @end. */
static void
print_section (const Comparison *self, const char *title, guint first, guint end, gboolean of_total)
{
  static const char *const headings[] = { "Points", "Interval", "Before", "After" };
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);

  if (first == end)
    return;

  for (guint i = 0; i < G_N_ELEMENTS (headings); i++)
    sp_cli_table_add_number_column (table, headings[i]);
  sp_cli_table_add_text_column (table, "Module");
  sp_cli_table_add_text_column (table, "Function");

  for (guint i = first; i < end && i - first < self->limit; i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      add_change (table, entry, of_total ? &entry->total : &entry->self);
    }

  printf ("\n%s\n", title);
  sp_cli_table_print (table, stdout);
  if (end - first > self->limit)
    printf ("… and %s more; --limit 0 shows all\n", sp_cli_count (end - first - self->limit).text);
}

static void
print_text (const Comparison *self)
{
  static const char *const scales[] = {
    [SP_NORMALIZATION_TOTAL] = ("of each profile's own total, so a rise in one function is a fall "
                                "in others; --normalize none compares absolute cost"),
    [SP_NORMALIZATION_TIME] = "of the first profile's cost per second",
    [SP_NORMALIZATION_NONE] = "of the first profile's total",
  };
  guint n_entries = sp_diff_get_n_entries (self->diff);
  guint self_end = 0, total_end;
  g_autofree char *verdict = NULL;
  g_autofree char *beyond = NULL;

  for (SpDiffSide side = SP_DIFF_SIDE_BEFORE; side <= SP_DIFF_SIDE_AFTER; side++)
    {
      SpCallgraph *callgraph = sp_diff_get_callgraph (self->diff, side);
      g_autofree char *weight = sp_cli_describe_weight (sp_callgraph_get_total (callgraph),
                                                        sp_callgraph_get_metric (callgraph));
      g_autofree char *text = g_strdup_printf ("%s, %s: %s", self->paths[side],
                                               sp_callgraph_get_metric (callgraph)->name, weight);

      sp_cli_print_paragraph (stdout, side == SP_DIFF_SIDE_BEFORE ? "Before  " : "After   ",
                              SP_CLI_STYLE_PLAIN, text);
    }

  while (self_end < n_entries && sp_diff_get_entry (self->diff, self_end)->self.significant)
    self_end++;
  for (total_end = self_end;
       total_end < n_entries && sp_diff_get_entry (self->diff, total_end)->total.significant;)
    total_end++;

  print_section (self, "Changes in self:", 0, self_end, FALSE);
  print_section (self, "Changes in total only:", self_end, total_end, TRUE);
  if (self->all)
    print_section (self, "Self, within sampling noise:", total_end, n_entries, FALSE);

  /* Exact counts have a confidence interval of zero width, and no sampling noise to mention. */
  if (n_entries > 0 &&
      sp_diff_get_entry (self->diff, 0)->self.low < sp_diff_get_entry (self->diff, 0)->self.high)
    beyond = g_strdup_printf (" by more than sampling noise, at %g%% confidence",
                              100 * SP_DIFF_CONFIDENCE);

  verdict = g_strdup_printf ("%s of %s function%s changed%s. Shares are %s.",
                             total_end > 0 ? sp_cli_count (total_end).text : "None",
                             sp_cli_count (n_entries).text, sp_cli_plural (n_entries),
                             beyond != NULL ? beyond : "",
                             scales[sp_diff_get_normalization (self->diff)]);
  putchar ('\n');
  sp_cli_print_paragraph (stdout, "", SP_CLI_STYLE_PLAIN, verdict);
}

/* Warns if the two profiles were recorded with different settings, because that alone can show up
 * as a change.
 */
static void
warn_of_settings (SpDocument *before, SpDocument *after)
{
  static const char *const keys[] = { "sampler", "event", "kernel", "unwind" };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      const char *old = sp_document_lookup_metadata (before, keys[i]);
      const char *new = sp_document_lookup_metadata (after, keys[i]);

      if (old != NULL && new != NULL && !g_str_equal (old, new))
        sp_cli_notice ("the profiles were recorded differently, which can look like a change: one "
                       "with %s=%s, the other with %s=%s",
                       keys[i], old, keys[i], new);
    }
}

static int
check_regressions (const Comparison *self)
{
  int status = SP_CLI_EXIT_OK;

  for (guint i = 0; i < sp_diff_get_n_entries (self->diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      if (is_regression (self, entry))
        {
          g_autofree char *name = sp_cli_fit_name (entry->name, SP_CLI_UNLIMITED);

          sp_cli_notice ("the self share of %s rose by %.2f points, more than the %g allowed", name,
                         100 * entry->self.delta, self->fail_above);
          status = SP_CLI_EXIT_REGRESSION;
        }
    }

  return status;
}

int
sp_cli_diff (int argc, char **argv)
{
  g_autofree char *normalize = NULL, *fail_above = NULL, *svg_path = NULL, *limit = NULL;
  Comparison self = { .fail_above = -1 };
  gboolean json = FALSE;
  const GOptionEntry entries[] = {
    { "normalize", 0, 0, G_OPTION_ARG_FILENAME, &normalize,
      "Compare by total (default), time or none", "HOW" },
    { "normalise", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &normalize },
    { "fail-above", 0, 0, G_OPTION_ARG_FILENAME, &fail_above,
      "Exit with 3 if a self share really rose by more", "POINTS" },
    { "svg", 0, 0, G_OPTION_ARG_FILENAME, &svg_path, "Draw a differential flame graph", "OUT" },
    { "all", 0, 0, G_OPTION_ARG_NONE, &self.all, "Show the changes within noise too" },
    { "limit", 'n', 0, G_OPTION_ARG_FILENAME, &limit,
      "Show N rows of a list, or 0 for all (default: 20)", "N" },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, &self.full_names, "Do not shorten names" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Write JSON, with every function" },
    { NULL },
  };
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "diff", "BEFORE AFTER",
      "Compares two profiles function by function, and shows the changes that sampling\n"
      "noise does not explain. The query applies to both.",
      entries);
  g_autoptr (SpCallgraph) before = NULL;
  g_autoptr (SpCallgraph) after = NULL;
  g_autoptr (SpOutputFile) svg = NULL;
  g_autoptr (SpDiff) diff = NULL;
  g_autoptr (GError) error = NULL;
  guint normalization = SP_NORMALIZATION_TOTAL;

  sp_cli_options_add_query (options);
  if (!sp_cli_options_parse (options, argc, argv, 2, 2))
    return options->status;

  self.limit = json ? G_MAXUINT : DEFAULT_LIMIT;
  if (!sp_cli_options_choose (options, "--normalize", normalize, normalization_names,
                              &normalization) ||
      !sp_cli_options_number (options, "--fail-above", fail_above, &self.fail_above) ||
      !sp_cli_options_limit (options, "--limit", limit, &self.limit))
    return options->status;
  if (svg_path != NULL && json && sp_cli_is_stdout (svg_path))
    return sp_cli_misuse ("diff", "--json and --svg cannot both write to standard output");

  if ((svg_path != NULL &&
       (svg = sp_cli_open_output (svg_path, options->operands, FALSE)) == NULL) ||
      (before = sp_cli_load_callgraph (options, options->operands[0])) == NULL ||
      (after = sp_cli_load_callgraph (options, options->operands[1])) == NULL)
    return SP_CLI_EXIT_ERROR;

  diff = sp_diff_new (before, after, normalization, NULL, &error);
  if (diff == NULL)
    return sp_cli_fail (error);

  if (svg != NULL && !(sp_diff_export_svg (diff, G_OUTPUT_STREAM (svg), NULL, &error) &&
                       sp_output_file_commit (svg, NULL, &error)))
    return sp_cli_fail (error);

  self.diff = diff;
  self.paths = options->operands;
  if (json)
    write_json (&self);
  else if (svg == NULL || !sp_cli_is_stdout (svg_path))
    print_text (&self);

  warn_of_settings (sp_callgraph_get_document (before), sp_callgraph_get_document (after));
  sp_cli_warn_of_quality (sp_callgraph_get_document (before), self.paths[0]);
  sp_cli_warn_of_quality (sp_callgraph_get_document (after), self.paths[1]);
  return check_regressions (&self);
}

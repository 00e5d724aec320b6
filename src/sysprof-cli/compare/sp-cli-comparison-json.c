/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "compare/sp-cli-comparison.h"
#include "output/sp-cli-json.h"

/* @base is what a share of 1 stands for, or 0 if there are only shares. */
static void
write_change (SpCliJson *json, const char *key, const SpDiffChange *change, double base)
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
  if (base > 0)
    {
      sp_cli_json_double (json, "before_cost", base * change->before);
      sp_cli_json_double (json, "after_cost", base * change->after);
      sp_cli_json_double (json, "change", base * change->delta);
    }
  sp_cli_json_end (json);
}

static void
write_side (const SpCliComparison *self, SpCliJson *json, SpDiffSide side)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self->diff);
  const SpDocumentMetric *metric =
      sp_callgraph_get_metric (sp_diff_get_callgraph (self->diff, side));
  gboolean is_before = side == SP_DIFF_SIDE_BEFORE;

  sp_cli_json_begin_object (json, is_before ? "before" : "after");
  sp_cli_json_string (json, "file", self->names[side][0]);
  sp_cli_json_string (json, "metric", metric->name);
  sp_cli_json_string (json, "unit", sp_unit_to_string (metric->unit));
  sp_cli_json_integer (json, "total",
                       is_before ? summary->total.before_weight : summary->total.after_weight);
  sp_cli_json_integer (json, "runs", is_before ? summary->n_before_runs : summary->n_after_runs);
  sp_cli_json_begin_array (json, "files");
  for (char **name = self->names[side]; *name != NULL; name++)
    sp_cli_json_string (json, NULL, *name);
  sp_cli_json_end (json);
  sp_cli_json_end (json);
}

static void
write_functions (const SpCliComparison *self, SpCliJson *json)
{
  double base = sp_diff_get_summary (self->diff)->base;

  sp_cli_json_begin_array (json, "functions");
  for (guint i = 0; i < MIN (sp_diff_get_n_entries (self->diff), self->limit); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "name", entry->name);
      sp_cli_json_string (json, "module", entry->module);
      if (self->fail_above >= 0)
        sp_cli_json_boolean (json, "failed",
                             sp_diff_entry_exceeds (self->diff, entry, self->fail_above));
      write_change (json, "self", &entry->self, base);
      write_change (json, "total", &entry->total, base);
      write_change (json, "net", &entry->net, base);
      sp_cli_json_boolean (json, "own", entry->is_own);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

static void
write_moves (const SpCliComparison *self, SpCliJson *json)
{
  static const char *const kinds[] = {
    [SP_MOVE_KIND_RENAMED] = "renamed",
    [SP_MOVE_KIND_TO_CALLER] = "to-caller",
    [SP_MOVE_KIND_TO_CALLEE] = "to-callee",
  };
  double base = sp_diff_get_summary (self->diff)->base;

  sp_cli_json_begin_array (json, "moves");
  for (guint i = 0; i < MIN (sp_diff_get_n_moves (self->diff), self->limit); i++)
    {
      const SpDiffMove *move = sp_diff_get_move (self->diff, i);

      sp_cli_json_begin_object (json, NULL);
      sp_cli_json_string (json, "from", move->from->name);
      sp_cli_json_string (json, "to", move->to->name);
      sp_cli_json_string (json, "kind", kinds[move->kind]);
      sp_cli_json_double (json, "points", 100 * move->amount);
      if (base > 0)
        sp_cli_json_double (json, "cost", base * move->amount);
      sp_cli_json_end (json);
    }
  sp_cli_json_end (json);
}

void
sp_cli_comparison_print_json (const SpCliComparison *self)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self->diff);
  SpCliJson json = { 0 };

  sp_cli_json_begin_object (&json, NULL);
  sp_cli_json_string (&json, "normalize",
                      sp_cli_normalization_names[sp_diff_get_normalization (self->diff)]);
  sp_cli_json_double (&json, "confidence", SP_DIFF_CONFIDENCE);
  sp_cli_json_boolean (&json, "variation_known", summary->variation_is_known);
  sp_cli_json_double (&json, "margin_percent", 100 * summary->margin);
  sp_cli_json_boolean (&json, "allows_for_speed", summary->allows_for_speed);
  if (self->fail_above >= 0)
    sp_cli_json_boolean (&json, "failed", sp_diff_exceeds (self->diff, self->fail_above));

  write_side (self, &json, SP_DIFF_SIDE_BEFORE);
  write_side (self, &json, SP_DIFF_SIDE_AFTER);
  if (summary->base > 0)
    {
      sp_cli_json_string (&json, "cost_unit", sp_unit_to_string (summary->unit));
      write_change (&json, "total", &summary->total, summary->base);
    }
  if (summary->elapsed_base > 0)
    write_change (&json, "elapsed", &summary->elapsed, summary->elapsed_base);

  write_functions (self, &json);
  write_moves (self, &json);
  sp_cli_json_end (&json);
}

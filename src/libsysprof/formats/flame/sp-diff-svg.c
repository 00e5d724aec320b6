/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-diff-svg.h"
#include "formats/flame/sp-flame-private.h"
#include "formats/sp-format-private.h"

enum
{
  COLOR_SELF_ROSE,
  COLOR_TOTAL_ROSE,
  COLOR_UNCHANGED,
  COLOR_TOTAL_FELL,
  COLOR_SELF_FELL,
};

static const SpFlameColor colors[] = {
  [COLOR_SELF_ROSE] = { "self-rose", "Own cost rose" },
  [COLOR_TOTAL_ROSE] = { "total-rose", "Total rose" },
  [COLOR_UNCHANGED] = { "unchanged", "No significant change" },
  [COLOR_TOTAL_FELL] = { "total-fell", "Total fell" },
  [COLOR_SELF_FELL] = { "self-fell", "Own cost fell" },
};

/* Significance is known per function, not per frame. A frame of a function that changed is coloured
 * if it changed in the same direction by more than this share of its cost.
 */
#define MIN_RELATIVE_CHANGE 0.01

static gboolean
takes_part (const SpFlame *flame, const SpDiffChange *change, const gint64 *weights)
{
  double before = weights[SP_DIFF_SIDE_BEFORE] * flame->scales[SP_DIFF_SIDE_BEFORE];
  double after = weights[SP_DIFF_SIDE_AFTER] * flame->scales[SP_DIFF_SIDE_AFTER];

  return change->significant &&
         (change->delta > 0 ? after - before : before - after) > before * MIN_RELATIVE_CHANGE;
}

static guint8
choose_color (const SpFlame *flame, const SpNameNode *node)
{
  const SpDiffEntry *entry = sp_name_tree_get_label (flame->tree, node->label)->entry;

  /* Cost that only moved is no change. */
  if (entry == NULL || (entry->moved != 0 && !entry->net.significant))
    return COLOR_UNCHANGED;

  if (takes_part (flame, &entry->self, node->self))
    return entry->self.delta > 0 ? COLOR_SELF_ROSE : COLOR_SELF_FELL;

  if (takes_part (flame, &entry->total, node->total))
    return entry->total.delta > 0 ? COLOR_TOTAL_ROSE : COLOR_TOTAL_FELL;

  return COLOR_UNCHANGED;
}

static char *
describe_side (SpDiff *diff, SpDiffSide side)
{
  SpCallgraph *callgraph = sp_diff_get_callgraph (diff, side);
  gboolean damaged = sp_document_get_damage (sp_callgraph_get_document (callgraph)) != NULL;
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  gboolean is_before = side == SP_DIFF_SIDE_BEFORE;
  guint n_runs = is_before ? summary->n_before_runs : summary->n_after_runs;
  g_autofree char *total =
      sp_format_weight (sp_callgraph_get_metric (callgraph)->unit,
                        is_before ? summary->total.before_weight : summary->total.after_weight);
  g_autofree char *runs = n_runs > 1 ? g_strdup_printf (" in %u runs", n_runs) : g_strdup ("");

  return g_strconcat (total, runs, damaged ? " (from a damaged file)" : "", NULL);
}

static char *
describe (SpDiff *diff)
{
  static const char *const scales[] = {
    [SP_NORMALIZATION_TOTAL] = "shares of each total",
    [SP_NORMALIZATION_TIME] = "cost per second, as shares of the baseline",
    [SP_NORMALIZATION_NONE] = "absolute cost, as shares of the baseline",
  };
  SpCallgraph *callgraph = sp_diff_get_callgraph (diff, SP_DIFF_SIDE_AFTER);
  g_autofree char *before = describe_side (diff, SP_DIFF_SIDE_BEFORE);
  g_autofree char *after = describe_side (diff, SP_DIFF_SIDE_AFTER);

  return g_strdup_printf ("%s · %s before, %s after · %s",
                          sp_callgraph_get_metric (callgraph)->name, before, after,
                          scales[sp_diff_get_normalization (diff)]);
}

SpFlame
sp_flame_make_for_diff (SpDiff *diff, GCancellable *cancellable)
{
  SpCallgraph *after = sp_diff_get_callgraph (diff, SP_DIFF_SIDE_AFTER);
  SpNameTree *tree = sp_name_tree_new_for_diff (diff, cancellable);
  SpFlame flame = {
    .tree = tree,
    .title = g_strconcat (sp_export_get_title (after), ", before and after", NULL),
    .subtitle = describe (diff),
    .unit = sp_callgraph_get_metric (after)->unit,
    .is_comparison = TRUE,
    .scales = { sp_diff_get_scale (diff, SP_DIFF_SIDE_BEFORE),
                sp_diff_get_scale (diff, SP_DIFF_SIDE_AFTER) },
    .colors = colors,
    .n_colors = G_N_ELEMENTS (colors),
    .node_colors = g_malloc (tree->nodes->len),
  };

  for (guint i = 0; i < tree->nodes->len; i++)
    flame.node_colors[i] = choose_color (&flame, sp_name_tree_get_node (tree, i));

  return flame;
}

gboolean
sp_diff_export_svg (SpDiff *self, GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_auto (SpPrinter) out = { 0 };
  g_auto (SpFlame) flame = { 0 };

  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  out = sp_printer_make (stream, cancellable);
  flame = sp_flame_make_for_diff (self, cancellable);
  sp_flame_write (&flame, &out);
  return sp_printer_finish (&out, error);
}

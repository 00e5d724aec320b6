/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-diff-text-private.h"
#include "core/sp-format-private.h"

#define MAX_MOVES 3
#define MAX_NAME_CHARS 60

static gboolean
is_by_share (SpDiff *diff)
{
  return sp_diff_get_normalization (diff) == SP_NORMALIZATION_TOTAL;
}

static const char *
get_sign (double value)
{
  if (value == 0)
    return "";
  return value > 0 ? "+" : "−";
}

char *
sp_diff_text_cost (SpDiff *diff, double share)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  double amount = MIN (fabs (share) * summary->base, 9e18);

  if (is_by_share (diff))
    return sp_ui_format_percent (fabs (share));
  if (amount == 0 || summary->unit == SP_UNIT_SAMPLES || summary->unit == SP_UNIT_COUNT)
    return sp_ui_format_number (amount < 100 ? round (amount * 10) / 10 : round (amount));
  return sp_ui_format_weight (summary->unit, llround (amount));
}

char *
sp_diff_text_delta (SpDiff *diff, double share)
{
  g_autofree char *cost = sp_diff_text_cost (diff, share);

  if (!is_by_share (diff))
    return g_strconcat (get_sign (share), cost, NULL);
  return g_strdup_printf ("%s%.1f", fabs (share) < 0.0005 ? "" : get_sign (share),
                          fabs (share) * 100);
}

char *
sp_diff_text_interval (SpDiff *diff, const SpDiffChange *change)
{
  g_autofree char *low = sp_diff_text_delta (diff, change->low);
  g_autofree char *high = sp_diff_text_delta (diff, change->high);
  const char *sure = _("The true change is between %s and %s");
  const char *unsure = _("May be noise: the true change is between %s and %s");

  if (change->low == change->high)
    return g_strdup (_("Every event was counted"));
  return g_strdup_printf (change->significant ? sure : unsure, low, high);
}

char *
sp_diff_text_moves (SpDiff *diff, const SpDiffEntry *entry)
{
  /* Translators: an amount such as 12 ms, then the name of a function */
  const char *gained = _("%s moved here from %s");
  /* Translators: an amount such as 12 ms, then the name of a function */
  const char *lost = _("%s moved to %s");
  GString *text = g_string_new (NULL);

  for (guint i = 0, n_shown = 0;
       entry->moved != 0 && i < sp_diff_get_n_moves (diff) && n_shown < MAX_MOVES; i++)
    {
      const SpDiffMove *move = sp_diff_get_move (diff, i);
      g_autofree char *amount = NULL, *short_name = NULL, *name = NULL;

      if (move->to != entry && move->from != entry)
        continue;

      amount = sp_diff_text_cost (diff, move->amount);
      short_name = sp_shorten_name (move->to == entry ? move->from->name : move->to->name,
                                    SP_SHORTENING_PARAMETERS);
      name = sp_ui_format_line (short_name, MAX_NAME_CHARS);
      g_string_append (text, n_shown++ > 0 ? "; " : "");
      g_string_append_printf (text, move->to == entry ? gained : lost, amount, name);
    }

  return g_string_free (text, text->len == 0);
}

static char *
name_total (SpDiff *diff)
{
  static const char *const names[][2] = {
    { "off-cpu", N_ ("Waiting time") },    { "wall", N_ ("Wall time") },
    { "blocking", N_ ("Blocking time") },  { "critical-path", N_ ("Critical path") },
    { "trace", N_ ("Traced time") },       { "allocated", N_ ("Allocated") },
    { "allocations", N_ ("Allocations") }, { "leaked", N_ ("Leaked") },
    { "peak", N_ ("Peak heap") },          { "temporary", N_ ("Temporary blocks") },
    { "unreachable", N_ ("Unreachable") }, { "resident", N_ ("Resident memory") },
  };
  const char *metric =
      sp_callgraph_get_metric (sp_diff_get_callgraph (diff, SP_DIFF_SIDE_BEFORE))->name;
  const char *name = metric;
  const char *cpu_time = _("CPU time");
  g_autofree char *line = NULL;

  if (g_str_equal (metric, "cpu"))
    name = sp_diff_get_summary (diff)->unit == SP_UNIT_NANOSECONDS
               ? cpu_time
               : sp_ui_unit_title (SP_UNIT_SAMPLES);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (metric, names[i][0]))
      name = _(names[i][1]);

  line = sp_ui_format_line (name, MAX_NAME_CHARS);
  if (sp_diff_get_normalization (diff) != SP_NORMALIZATION_TIME)
    return g_steal_pointer (&line);
  /* Translators: a kind of cost, such as CPU time */
  return g_strdup_printf (_("%s per second"), line);
}

/* In percent, with enough decimals to show that @smallest is not 0. */
static char *
format_points (double share, double smallest)
{
  int decimals = fabs (smallest) < 0.001 ? 2 : 1;

  if (fabs (smallest) >= 0.0995 || smallest == 0)
    decimals = 0;
  return g_strdup_printf ("%s%.*f", get_sign (share), decimals, fabs (share) * 100);
}

static char *
judge (const SpDiffChange *change, gboolean with_interval)
{
  double nearest = MIN (fabs (change->low), fabs (change->high));
  g_autofree char *delta = format_points (change->delta, change->delta);
  g_autofree char *low = format_points (MAX (change->low, -1), nearest);
  g_autofree char *high = format_points (change->high, nearest);
  g_autofree char *text = NULL;

  if (change->low == 0 && change->high == 0)
    return g_strdup (_("unchanged"));
  if (change->before == 0 && change->significant)
    return g_strdup (_("all new"));

  if (with_interval && change->low < change->high)
    /* Translators: a change in percent, and the two ends of its interval */
    text = g_strdup_printf (_("%s%% (%s to %s)"), delta, low, high);
  else
    text = g_strdup_printf (_("%s%%"), delta);

  if (change->significant)
    return g_steal_pointer (&text);
  /* Translators: a change in percent */
  return g_strdup_printf (_("%s, within noise"), text);
}

static char *
describe_mean_weight (SpDiff *diff, SpDiffSide side)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  const SpDocumentMetric *metric = sp_callgraph_get_metric (sp_diff_get_callgraph (diff, side));
  gint64 weight = side == SP_DIFF_SIDE_BEFORE
                      ? summary->total.before_weight / summary->n_before_runs
                      : summary->total.after_weight / summary->n_after_runs;

  /* Counts of samples would mislead if the two were taken at different rates. */
  if (metric->unit == SP_UNIT_SAMPLES && metric->period > 0)
    return sp_ui_format_duration ((gint64) MIN ((double) weight * (double) metric->period, 9e18));
  return sp_ui_format_amount (metric->unit, weight);
}

char *
sp_diff_text_verdict (SpDiff *diff)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  g_autofree char *name = name_total (diff);
  g_autofree char *total = judge (&summary->total, TRUE);
  g_autofree char *elapsed = judge (&summary->elapsed, FALSE);
  g_autofree char *before = NULL, *after = NULL;

  if (is_by_share (diff))
    {
      before = describe_mean_weight (diff, SP_DIFF_SIDE_BEFORE);
      after = describe_mean_weight (diff, SP_DIFF_SIDE_AFTER);
      return g_strdup_printf (_("Total %s to %s; only shares are compared"), before, after);
    }

  before = sp_diff_text_cost (diff, summary->total.before);
  after = sp_diff_text_cost (diff, summary->total.after);
  if (summary->elapsed_base <= 0 || summary->is_exact)
    /* Translators: such as "CPU time 1.80 s to 3.56 s, +98% (+91 to +105)" */
    return g_strdup_printf (_("%s %s to %s, %s"), name, before, after, total);
  /* Translators: such as "CPU time 1.80 s to 3.56 s, +98% (+91 to +105); elapsed +96%" */
  return g_strdup_printf (_("%s %s to %s, %s; elapsed %s"), name, before, after, total, elapsed);
}

static void
add_sentence (GString *text, const char *sentence)
{
  g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", sentence);
}

/* @format has one %u. */
static void
add_count (GString *text, const char *format, guint count)
{
  g_autofree char *sentence = g_strdup_printf (format, count);

  add_sentence (text, sentence);
}

char *
sp_diff_text_basis (SpDiff *diff)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  GString *text = g_string_new (NULL);
  guint n_rose = 0, n_fell = 0;

  for (guint i = 0; i < sp_diff_get_n_entries (diff); i++)
    {
      const SpDiffChange *net = &sp_diff_get_entry (diff, i)->net;

      n_rose += net->significant && net->delta > 0;
      n_fell += net->significant && net->delta < 0;
    }

  if (n_rose > 0)
    add_count (text, ngettext ("%u function costs more.", "%u functions cost more.", n_rose),
               n_rose);
  if (n_fell > 0)
    add_count (text, ngettext ("%u function costs less.", "%u functions cost less.", n_fell),
               n_fell);
  if (n_rose + n_fell == 0)
    add_sentence (text, _("No function changed beyond noise."));

  if (is_by_share (diff))
    add_sentence (
        text,
        _("Changes are in percentage points, so a rise in one function is a fall in others."));
  if (summary->n_before_runs + summary->n_after_runs > 2)
    {
      g_autofree char *runs = g_strdup_printf (_("Runs: %u before, %u after."),
                                                  summary->n_before_runs, summary->n_after_runs);

      add_sentence (text, runs);
    }

  if (sp_diff_misses_elapsed_change (diff))
    add_sentence (
        text,
        _("The CPU time does not explain the change in elapsed time, but the critical path may."));
  if (summary->allows_for_speed)
    add_sentence (
        text,
        _("The speed varied, so some functions are measured against the rest of the program."));
  if (summary->noise_is_estimated)
    add_sentence (text, _("The weights are not counts of samples, so their noise is estimated."));
  if (summary->margin > 0)
    add_count (text, _("The variation between runs is unknown, and %u%% of each cost is allowed for it. Several runs a side measure it."),
                        lround (100 * summary->margin));
  else if (!summary->variation_is_known)
    add_sentence (text, _("The variation between runs is unknown, and no margin is allowed for it. Several runs a side measure it."));

  return g_string_free (text, FALSE);
}

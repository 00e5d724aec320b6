/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "compare/sp-cli-wording.h"

/* The most files that are named for a side. */
#define MAX_NAMES 3

enum
{
  SECTION_OWN,
  SECTION_OTHER,
  SECTION_TOTAL,
  SECTION_NOISE,
  SECTION_PATH_OWN,
  SECTION_PATH_OTHER,
  N_SECTIONS,
};

static gboolean
is_by_share (SpDiff *diff)
{
  return sp_diff_get_normalization (diff) == SP_NORMALIZATION_TOTAL;
}

static const SpDocumentMetric *
get_metric (SpDiff *diff, SpDiffSide side)
{
  return sp_callgraph_get_metric (sp_diff_get_callgraph (diff, side));
}

SpCliNumber
sp_cli_format_cost (SpDiff *diff, double share)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  double amount = MIN (fabs (share) * summary->base, 9e18);
  SpCliNumber number = { "0" };

  if (is_by_share (diff))
    return sp_cli_percent (fabs (share), 1);
  if (amount == 0)
    return number;
  if (summary->unit == SP_UNIT_NANOSECONDS || amount >= 100 ||
      fabs (amount - round (amount)) < 0.05)
    return sp_cli_weight (llround (amount), summary->unit);

  /* The mean of some runs need not be whole. */
  g_snprintf (number.text, sizeof number.text, "%.1f%s", amount,
              summary->unit == SP_UNIT_BYTES ? " B" : "");
  return number;
}

static SpCliNumber
format_points (double share, int decimals)
{
  SpCliNumber number;

  g_snprintf (number.text, sizeof number.text, "%+.*f", decimals, 100 * share);
  return number;
}

/* Enough to show that @share is not 0. */
static int
count_decimals (double share)
{
  return fabs (share) >= 0.0995 || share == 0 ? 0 : fabs (share) >= 0.001 ? 1 : 2;
}

SpCliNumber
sp_cli_format_percent (double share)
{
  SpCliNumber number = format_points (share, count_decimals (share));

  g_strlcat (number.text, "%", sizeof number.text);
  return number;
}

static char *
format_delta (SpDiff *diff, double share, int decimals)
{
  if (is_by_share (diff))
    return g_strdup (format_points (share, decimals).text);
  return g_strconcat (share > 0   ? "+"
                      : share < 0 ? "-"
                                  : "",
                      sp_cli_format_cost (diff, share).text, NULL);
}

const char *const *
sp_cli_get_change_headings (SpDiff *diff)
{
  static const char *const headings[][SP_CLI_N_CHANGE_CELLS] = {
    { "Change", "Interval", "Before", "After" },
    { "Points", "Interval", "Before", "After" },
  };

  return headings[is_by_share (diff)];
}

GStrv
sp_cli_list_change_cells (SpDiff *diff, const SpDiffChange *change)
{
  int decimals = MIN (fabs (change->low), fabs (change->high)) < 0.001 ? 2 : 1;
  g_autofree char *low = format_delta (diff, change->low, decimals);
  g_autofree char *high = format_delta (diff, change->high, decimals);
  GStrv cells = g_new0 (char *, SP_CLI_N_CHANGE_CELLS + 1);

  cells[0] = format_delta (diff, change->delta, decimals);
  cells[1] = change->low < change->high ? g_strdup_printf ("%s to %s", low, high) : g_strdup ("");
  cells[2] = g_strdup (sp_cli_format_cost (diff, change->before).text);
  cells[3] = g_strdup (sp_cli_format_cost (diff, change->after).text);
  return cells;
}

static const char *
name_total (SpDiff *diff)
{
  static const char *const names[][2] = {
    { "off-cpu", "Waiting time" },    { "wall", "Wall time" },
    { "blocking", "Blocking time" },  { "critical-path", "Critical path" },
    { "trace", "Traced time" },       { "allocated", "Allocated" },
    { "allocations", "Allocations" }, { "leaked", "Leaked" },
    { "peak", "Peak heap" },          { "temporary", "Temporary blocks" },
    { "unreachable", "Unreachable" }, { "resident", "Resident memory" },
  };
  const char *name = get_metric (diff, SP_DIFF_SIDE_BEFORE)->name;

  if (g_str_equal (name, "cpu"))
    return sp_diff_get_summary (diff)->unit == SP_UNIT_NANOSECONDS ? "CPU time" : "Samples";

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (name, names[i][0]))
      return names[i][1];
  return name;
}

static void
append_judgement (GString *text, const SpDiffChange *change, gboolean with_interval)
{
  int decimals = count_decimals (MIN (fabs (change->low), fabs (change->high)));

  if (change->low == 0 && change->high == 0)
    {
      g_string_append (text, "unchanged");
      return;
    }

  g_string_append (text, sp_cli_format_percent (change->delta).text);
  if (with_interval && change->low < change->high)
    g_string_append_printf (text, " (%s to %s)",
                            format_points (MAX (change->low, -1), decimals).text,
                            format_points (change->high, decimals).text);
  if (!change->significant)
    g_string_append (text, ", within noise");
}

static gint64
get_mean_weight (const SpDiffSummary *summary, SpDiffSide side)
{
  return side == SP_DIFF_SIDE_BEFORE ? summary->total.before_weight / summary->n_before_runs
                                     : summary->total.after_weight / summary->n_after_runs;
}

char *
sp_cli_describe_verdict (SpDiff *diff)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  GString *text = NULL;

  if (is_by_share (diff))
    {
      g_autofree char *before = sp_cli_describe_weight (
          get_mean_weight (summary, SP_DIFF_SIDE_BEFORE), get_metric (diff, SP_DIFF_SIDE_BEFORE));
      g_autofree char *after = sp_cli_describe_weight (
          get_mean_weight (summary, SP_DIFF_SIDE_AFTER), get_metric (diff, SP_DIFF_SIDE_AFTER));

      return g_strdup_printf ("Total %s to %s; only shares are compared", before, after);
    }

  text = g_string_new (name_total (diff));
  g_string_append_printf (text, "%s %s to %s, ",
                          sp_diff_get_normalization (diff) == SP_NORMALIZATION_TIME ? " per second"
                                                                                    : "",
                          sp_cli_format_cost (diff, summary->total.before).text,
                          sp_cli_format_cost (diff, summary->total.after).text);
  if (summary->total.before == 0 && summary->total.significant)
    g_string_append (text, "all new");
  else
    append_judgement (text, &summary->total, TRUE);

  if (summary->elapsed_base > 0 && !summary->is_exact)
    {
      g_string_append (text, "; elapsed ");
      append_judgement (text, &summary->elapsed, FALSE);
    }

  return g_string_free (text, FALSE);
}

char *
sp_cli_name_side (const SpCliComparison *self, SpDiffSide side)
{
  guint n_names = g_strv_length (self->names[side]);

  return n_names <= MAX_NAMES
             ? g_strjoinv (", ", self->names[side])
             : g_strdup_printf ("%s and %u more", self->names[side][0], n_names - 1);
}

char *
sp_cli_describe_side (SpDiff *diff, SpDiffSide side)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  gboolean is_before = side == SP_DIFF_SIDE_BEFORE;
  guint n_runs = is_before ? summary->n_before_runs : summary->n_after_runs;
  g_autofree char *weight = sp_cli_describe_weight (is_before ? summary->total.before_weight
                                                              : summary->total.after_weight,
                                                    get_metric (diff, side));

  return g_strdup_printf ("%s in %u run%s", weight, n_runs, sp_cli_plural (n_runs));
}

const char *
sp_cli_describe_move (const SpDiffMove *move)
{
  static const char *const kinds[] = {
    [SP_MOVE_KIND_RENAMED] = "to a new name",
    [SP_MOVE_KIND_TO_CALLER] = "to its caller",
    [SP_MOVE_KIND_TO_CALLEE] = "to its callee",
  };

  return kinds[move->kind];
}

static void
clear_section (gpointer data)
{
  g_ptr_array_unref (((SpCliSection *) data)->entries);
}

static void
add_entry (const SpCliComparison *self, SpCliSection *section, const SpDiffEntry *entry)
{
  if (section->entries->len < self->limit)
    g_ptr_array_add (section->entries, (gpointer) entry);
  else
    section->n_left_out++;
}

GArray *
sp_cli_list_sections (const SpCliComparison *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (SpCliSection));
  guint n_entries = sp_diff_get_n_entries (self->diff), n_own = 0;
  SpCliSection sections[N_SECTIONS] = {
    [SECTION_OWN] = { "Your own functions, with the other code that they call" },
    [SECTION_OTHER] = { "Other code" },
    [SECTION_TOTAL] = { "Changes in total only", .of_total = TRUE },
    [SECTION_NOISE] = { "Within noise" },
    [SECTION_PATH_OWN] = { "Elapsed time, by your own functions" },
    [SECTION_PATH_OTHER] = { "Elapsed time, by other code and kind of wait" },
  };

  for (guint i = 0; i < n_entries; i++)
    n_own += sp_diff_get_entry (self->diff, i)->is_own;
  if (n_own == 0 || n_own == n_entries)
    sections[SECTION_OWN].title = sections[SECTION_OTHER].title = "Changes in self";
  for (guint i = 0; i < N_SECTIONS; i++)
    {
      sections[i].diff = i >= SECTION_PATH_OWN ? self->path_diff : self->diff;
      sections[i].entries = g_ptr_array_new ();
    }

  for (guint i = 0; i < n_entries; i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);
      guint id = entry->net.significant ? (entry->is_own ? SECTION_OWN : SECTION_OTHER)
                 : entry->total.significant && entry->moved == 0 ? SECTION_TOTAL
                                                                 : SECTION_NOISE;

      /* The C library's start-up code is a caller of every change, and explains none. */
      if (self->all ||
          !(id == SECTION_NOISE || (id == SECTION_TOTAL && n_own > 0 && !entry->is_own)))
        add_entry (self, &sections[id], entry);
    }

  for (guint i = 0; self->path_diff != NULL && i < sp_diff_get_n_entries (self->path_diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->path_diff, i);

      if (entry->net.significant)
        add_entry (self, &sections[entry->is_own ? SECTION_PATH_OWN : SECTION_PATH_OTHER], entry);
    }

  g_array_set_clear_func (list, clear_section);
  for (guint i = 0; i < N_SECTIONS; i++)
    if (sections[i].entries->len > 0)
      g_array_append_val (list, sections[i]);
    else
      clear_section (&sections[i]);
  return list;
}

static char *
describe_method (const SpCliComparison *self)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self->diff);
  guint n_entries = sp_diff_get_n_entries (self->diff), n_changed = 0;
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < n_entries; i++)
    n_changed += sp_diff_get_entry (self->diff, i)->net.significant;

  g_string_printf (text, "%s of %s function%s changed",
                   n_changed > 0 ? sp_cli_count (n_changed).text : "None",
                   sp_cli_count (n_entries).text, sp_cli_plural (n_entries));
  if (!summary->is_exact || summary->variation_is_known)
    g_string_append_printf (text, " by more than %s, at %g%% confidence",
                            summary->variation_is_known ? "the runs vary" : "noise",
                            100 * SP_DIFF_CONFIDENCE);
  g_string_append_c (text, '.');

  if (is_by_share (self->diff))
    g_string_append_printf (
        text,
        " %sShares add up to 100%%, so a rise in one function is a fall in others, and an even "
        "slowdown does not show. `--normalize none` compares absolute cost.",
        self->normalization == SP_NORMALIZATION_AUTO
            ? "A file does not say what work or time it covers, so shares are compared. "
            : "");
  else if (sp_diff_get_normalization (self->diff) == SP_NORMALIZATION_TIME)
    g_string_append (
        text,
        self->normalization == SP_NORMALIZATION_AUTO
            ? " Costs are per second, because not every run is known to be of a whole command. "
              "`--normalize none` compares absolute cost."
            : " Costs are per second.");
  else if (summary->n_before_runs + summary->n_after_runs > 2)
    g_string_append (text, " Costs are per run.");

  if (self->ending != NULL)
    g_string_append_printf (text, " %s", self->ending);
  return g_string_free (text, FALSE);
}

GStrv
sp_cli_list_notes (const SpCliComparison *self)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self->diff);
  GPtrArray *notes = g_ptr_array_new ();
  const char *runs =
      summary->n_before_runs + summary->n_after_runs == 2 ? "one run a side" : "so few runs";

  if (summary->has_common_run)
    g_ptr_array_add (notes,
                     g_strdup ("The same run is on both sides, so it is compared with itself."));

  g_ptr_array_add (notes, describe_method (self));

  if (sp_diff_misses_elapsed_change (self->diff))
    g_ptr_array_add (
        notes, g_strconcat ("The CPU time does not explain the change in elapsed time. ",
                            self->path_diff == NULL ? "Recordings with waits can."
                            : self->fail_above >= 0
                                ? "The limit applies to that too with `--metric critical-path`."
                                : "`--metric critical-path` compares that in full.",
                            NULL));

  if (summary->allows_for_speed)
    g_ptr_array_add (notes, g_strdup ("The speed varied from run to run, so some functions are "
                                      "measured against the rest of the program."));

  if (summary->noise_is_estimated)
    g_ptr_array_add (notes, g_strdup ("The weights do not seem to be counts of samples, so their "
                                      "sampling noise is estimated."));

  if (summary->margin > 0)
    g_ptr_array_add (
        notes,
        g_strdup_printf (
            "With %s, the variation between runs is unknown, and a margin of %g%% of each cost is "
            "allowed for it. To measure it, use `sysprof-cli compare` or `record --repeat 10`.",
            runs, 100 * summary->margin));
  else if (!summary->variation_is_known)
    g_ptr_array_add (
        notes, g_strdup_printf (
                   "Every event was counted. With %s, the variation between runs is unknown, "
                   "and no margin is allowed for it. To measure it, use `sysprof-cli compare` "
                   "or `record --repeat 10`.",
                   runs));

  g_ptr_array_add (notes, NULL);
  return (GStrv) g_ptr_array_free (notes, FALSE);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/diff/sp-diff-gate.h"

/* Keeps a rise of exactly the limit from failing because of a rounding error. */
#define ROUNDING_ERROR 1e-11

/* Without a gate, a change below this share of the total is not worth more runs. */
#define RESOLUTION 0.02

/* Half of the risk goes to the last look, and the other half in equal parts to these. */
static const guint looks[] = { 5, 10, 20, 40, 80 };

static gboolean
exceeds (const SpDiffChange *change, double limit)
{
  return change->significant && change->delta > limit + ROUNDING_ERROR;
}

static gboolean
total_fell (SpDiff *self)
{
  const SpDiffChange *total = &sp_diff_get_summary (self)->total;

  return total->significant && total->delta < 0;
}

gboolean
sp_diff_total_exceeds (SpDiff *self, double limit)
{
  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);

  return exceeds (&sp_diff_get_summary (self)->total, limit);
}

gboolean
sp_diff_entry_exceeds (SpDiff *self, const SpDiffEntry *entry, double limit)
{
  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);
  g_return_val_if_fail (entry != NULL, FALSE);

  return exceeds (&entry->net, limit) && !total_fell (self);
}

gboolean
sp_diff_exceeds (SpDiff *self, double limit)
{
  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);

  for (guint i = 0; i < sp_diff_get_n_entries (self); i++)
    if (sp_diff_entry_exceeds (self, sp_diff_get_entry (self, i), limit))
      return TRUE;

  return sp_diff_total_exceeds (self, limit);
}

double
sp_diff_get_risk_for_look (guint n_runs, gboolean is_last)
{
  const guint n_looks = G_N_ELEMENTS (looks);
  double risk = is_last ? (1 - SP_DIFF_CONFIDENCE) / 2 : 0;

  /* The last look also gets the parts of the looks that it makes needless. */
  for (guint i = 0; i < n_looks; i++)
    if (is_last ? looks[i] >= n_runs : looks[i] == n_runs)
      risk += (1 - SP_DIFF_CONFIDENCE) / 2 / n_looks;

  return risk;
}

gboolean
sp_diff_is_settled (SpDiff *self, double limit)
{
  const SpDiffChange *total;
  double bound = limit >= 0 ? limit : RESOLUTION, explained = 0;
  gboolean all_are_within, any_is_beyond;

  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);

  total = &sp_diff_get_summary (self)->total;
  all_are_within = total->high <= bound && (limit >= 0 || total->low >= -bound);
  any_is_beyond = total->low > MAX (limit, 0) || total->high < 0;

  for (guint i = 0; i < sp_diff_get_n_entries (self); i++)
    {
      const SpDiffChange *net = &sp_diff_get_entry (self, i)->net;

      all_are_within &= net->high <= bound && (limit >= 0 || net->low >= -bound);
      any_is_beyond |= net->low > bound || (limit < 0 && net->high < -bound);
      explained += net->significant ? fabs (net->delta) : 0;
    }

  /* A verdict on the total is of little use until the functions behind it are known. A change that
   * is spread thinly over all of them never has any.
   */
  return all_are_within || (any_is_beyond && (explained >= fabs (total->delta) / 2 ||
                                              total->high - total->low < fabs (total->delta) / 4));
}

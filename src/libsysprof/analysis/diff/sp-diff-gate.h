/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/diff/sp-diff.h"

G_BEGIN_DECLS

/**
 * sp_diff_total_exceeds:
 * @self: a comparison
 * @limit: a share of the baseline's total, such as 0.02
 *
 * Returns: whether the total rose significantly, and by more than @limit
 */
SP_EXPORT gboolean sp_diff_total_exceeds (SpDiff *self, double limit);

/**
 * sp_diff_entry_exceeds:
 * @self: a comparison
 * @entry: one of its entries
 * @limit: a share of the baseline's total
 *
 * Returns: whether the function's net cost rose significantly and by more than @limit, while the
 *   total did not fall significantly
 */
SP_EXPORT gboolean sp_diff_entry_exceeds (SpDiff *self, const SpDiffEntry *entry, double limit);

/**
 * sp_diff_exceeds:
 * @self: a comparison
 * @limit: a share of the baseline's total
 *
 * Returns: whether the total or any function exceeds @limit
 */
SP_EXPORT gboolean sp_diff_exceeds (SpDiff *self, double limit);

/**
 * sp_diff_get_risk_for_look:
 * @n_runs: how many runs each side has so far
 * @is_last: whether no more runs will follow, whatever the result
 *
 * For adding runs until sp_diff_is_settled(). Each look at the runs so far is a chance of a false
 * alarm, so the looks are few, and share the risk of one comparison.
 *
 * Returns: the risk to give to sp_diff_new_for_runs(), or 0 if this is not a time to look
 */
SP_EXPORT double sp_diff_get_risk_for_look (guint n_runs, gboolean is_last);

/**
 * sp_diff_is_settled:
 * @self: a comparison
 * @limit: the limit of a gate, as for sp_diff_exceeds(), or a negative number if there is none
 *
 * Returns: whether more runs are unlikely to change the verdict
 */
SP_EXPORT gboolean sp_diff_is_settled (SpDiff *self, double limit);

G_END_DECLS

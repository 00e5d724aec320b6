/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

/* The words and figures of a comparison. The caller frees each result. */

/* A share of @diff in real units, such as 1.80 s, or in percent if it has none. */
char *sp_diff_text_cost (SpDiff *diff, double share);
/* The same with a sign, or in percentage points. */
char *sp_diff_text_delta (SpDiff *diff, double share);
/* The interval of @change, as a sentence. */
char *sp_diff_text_interval (SpDiff *diff, const SpDiffChange *change);
/* Where the cost of @entry came from or went, or NULL if none moved. */
char *sp_diff_text_moves (SpDiff *diff, const SpDiffEntry *entry);

/* The verdict on the total, as the command line gives it. */
char *sp_diff_text_verdict (SpDiff *diff);
/* How many functions changed, and what that rests on. */
char *sp_diff_text_basis (SpDiff *diff);

G_END_DECLS

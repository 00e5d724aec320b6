/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* Joins the windows of a collector into one document. A process or thread that turns up in several
 * stays one. The windows must not overlap, and each is a run.
 */
typedef struct _SpSplicer SpSplicer;

/* @filter (nullable) keeps the programs whose path matches, and the stacks that pass through any
 * other binary that does. Within each @step of nanoseconds, equal samples are merged into one row.
 * If @step is SP_SPLICE_SUM_UP, all equal rows of a window are merged, including spans, and marks
 * are left out.
 */
SpSplicer *sp_splicer_new (GRegex *filter, gint64 step);
void sp_splicer_free (SpSplicer *self);

/* Turns the samples of each event that is no clock into a metric of its own, which counts it. */
void sp_splicer_count_events (SpSplicer *self);

#define SP_SPLICE_SUM_UP G_MAXINT64

/* Adds the window @from at @start, in microseconds since 1970. If that would overlap the previous
 * window, it goes just after it.
 */
void sp_splicer_add (SpSplicer *self, SpDocument *from, gint64 start);
void sp_splicer_add_notice (SpSplicer *self, const char *text);

SpDocument *sp_splicer_finish (SpSplicer *self, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSplicer, sp_splicer_free)

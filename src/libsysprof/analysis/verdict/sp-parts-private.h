/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/waits/sp-locks.h"
#include "base/sp-wait-cause.h"

/* A verdict divides a metric into parts. The rows of a part agree on what the thread was doing, and
 * on the innermost function of the user's own or, where they have none, on the program.
 */

typedef enum
{
  SP_ACTIVITY_RUNNING, /* or whatever else the metric counts */
  SP_ACTIVITY_WAITING,
  SP_ACTIVITY_IDLE,
  SP_ACTIVITY_UNKNOWN,
} SpActivity;

/* The rows of a part differ in these. The part knows which value has the most weight. */
typedef enum
{
  SP_DETAIL_STACK,
  SP_DETAIL_LINE,   /* a frame of its function */
  SP_DETAIL_CALLEE, /* the frame that says most of what lies below that function */
  SP_DETAIL_LABEL,  /* the function that stands for the cause of a wait, and its object */
  SP_DETAIL_PROCESS,
  SP_N_DETAILS,
} SpDetail;

typedef struct
{
  SpActivity activity;
  SpWaitCause cause;
  guint32 function; /* or SP_NO_ID */
  gint64 weight;
  gint64 kernel_weight;
  gsize heaviest_row;
  struct
  {
    guint32 id;
    gint64 weight;
  } details[SP_N_DETAILS];
} SpPart;

/* The weight with which @row counts. */
typedef gint64 (*SpWeighFunc) (const SpDocumentMetric *metric, gsize row, gpointer data);

typedef struct
{
  const SpDocumentMetric *metric;
  GArray *parts; /* the heaviest first, but those of idle time last */
  gint64 totals[SP_ACTIVITY_UNKNOWN + 1];
  guint32 *part_ids; /* by row: the position of its part, or SP_NO_ID */
} SpParts;

/* sp-parts.c */

SpActivity sp_stack_get_activity (SpDocument *document, guint32 stack, SpWaitCause *cause);

/* If @weigh is NULL, each row counts whole. */
SpParts *sp_parts_new (SpDocument *document,
                       const SpDocumentMetric *metric,
                       SpWeighFunc weigh,
                       gpointer data);
void sp_parts_free (SpParts *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpParts, sp_parts_free)

/* sp-meanwhile.c */

/* The parts of @wall that other threads and child processes spent during the part of @path at
 * @position. NULL if none of them is large enough to explain it. @wall is nullable.
 */
SpParts *sp_parts_new_meanwhile (const SpParts *path,
                                 guint position,
                                 SpDocument *document,
                                 const SpDocumentMetric *wall,
                                 gboolean *is_of_children);

/* sp-growth.c */

/* For each of @parts, the bytes per second by which its live blocks kept growing until the end of
 * the recording, or 0. Returns NULL if the document has no history of its heap.
 */
gint64 *sp_parts_measure_growth (const SpParts *parts, SpDocument *document);

/* sp-phrases.c */

/* Appends what the threads of @part did, and where. @verb is for SP_ACTIVITY_RUNNING, and may be
 * empty. Returns the one of @locks (nullable) that it names, or NULL.
 */
const SpLock *sp_part_describe (const SpPart *part,
                                SpDocument *document,
                                const char *verb,
                                SpLocks *locks,
                                GString *text);

/* The function that held @lock the most, or NULL if too little is known. */
const SpLockParty *sp_lock_find_holder (const SpLock *lock);

/* Appends a sentence on @lock, with its mean time in @n_runs runs. */
void sp_lock_describe (const SpLock *lock, guint n_runs, GString *text);

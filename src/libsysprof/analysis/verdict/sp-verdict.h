/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

G_BEGIN_DECLS

/**
 * SpVerdictLine:
 * @text: such as `sleeping in flush_cache (cache.c:88), holding cache_lock`
 * @amount: such as `2.90 s`
 * @share: from 0 to 1
 * @function: the function that @text is about, or %SP_NO_ID if it is about a process
 * @frame: the frame of @function that has the most of the cost, or %SP_NO_ID
 * @stack: the stack that has the most of it
 * @thread: the thread of its heaviest row
 * @time: the time of that row
 * @duration: how long that row lasts, or 0
 *
 * A part of the cost.
 */
typedef struct
{
  const char *text;
  const char *amount;
  double share;
  guint32 function;
  guint32 frame;
  guint32 stack;
  guint32 thread;
  gint64 time;
  gint64 duration;
} SpVerdictLine;

#define SP_TYPE_VERDICT (sp_verdict_get_type ())

/**
 * SpVerdict:
 *
 * The answer to "why is it slow?", in a few lines. It never changes, so any thread may read it. Its
 * text is plain, and holds names from the document as they are.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpVerdict, sp_verdict, SP, VERDICT, GObject)

/* Takes time in proportion to the rows. */
SP_EXPORT SpVerdict *sp_verdict_new (SpDocument *document);

/* Such as `3.90 s elapsed, mostly waiting: 200 ms running, 3.70 s waiting.` */
SP_EXPORT const char *sp_verdict_get_headline (SpVerdict *self);
/* What the lines are parts of, such as `Where the elapsed time went`. */
SP_EXPORT const char *sp_verdict_get_heading (SpVerdict *self);
/* The largest parts, in order. There are none if the document is empty. */
SP_EXPORT guint sp_verdict_get_n_lines (SpVerdict *self);
SP_EXPORT const SpVerdictLine *sp_verdict_get_line (SpVerdict *self, guint position);
/* What else matters that the lines do not name, such as a much contended lock, or NULL. */
SP_EXPORT const char *sp_verdict_get_remark (SpVerdict *self);

/* The metric that the lines are from. */
SP_EXPORT const char *sp_verdict_get_metric (SpVerdict *self);
/* The metric to look at next. It is `cpu` for a program that mostly computes. */
SP_EXPORT const char *sp_verdict_get_subject (SpVerdict *self);

G_END_DECLS

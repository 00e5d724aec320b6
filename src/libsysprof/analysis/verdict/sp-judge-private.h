/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/verdict/sp-parts-private.h"
#include "analysis/verdict/sp-verdict.h"

struct _SpVerdict
{
  GObject parent_instance;

  GStringChunk *strings;
  const char *headline;
  const char *heading;
  const char *remark;
  const char *metric;
  const char *subject;
  GArray *lines;
};

/* Fills in a verdict. All text that these functions return belongs to the verdict. */
typedef struct
{
  SpVerdict *result;
  SpDocument *document;
  SpLocks *locks;         /* nullable */
  GPtrArray *named_locks; /* those that a line names */
} SpJudge;

/* sp-judge.c */

/* Frees @text, and returns a copy. */
const char *sp_judge_take (SpJudge *self, char *text);

/* All amounts are means over the runs. A sum of peaks, or of elapsed times, would mislead. */
gint64 sp_judge_per_run (SpJudge *self, gint64 total);
const char *sp_judge_format_time (SpJudge *self, gint64 time);
const char *sp_judge_format_amount (SpJudge *self, const SpDocumentMetric *metric, gint64 weight);

/* The length of all runs, without the time between them. */
gint64 sp_judge_get_duration (SpJudge *self);

/* NULL if it is missing or empty. */
const SpDocumentMetric *sp_judge_find_metric (SpJudge *self, const char *name);

void sp_judge_set_headline (SpJudge *self, const char *text);
void sp_judge_set_heading (SpJudge *self, const char *heading, const SpDocumentMetric *metric);

/* Adds a line for @part, for the caller to give it its text. Parts must come largest first. Returns
 * NULL if there are enough lines, or if this one has too small a @share.
 */
SpVerdictLine *
sp_judge_add_line (SpJudge *self, const SpParts *parts, const SpPart *part, double share);

/* sp-judge-memory.c: returns FALSE if the document is not about memory. */
gboolean sp_judge_memory (SpJudge *judge);

/* sp-judge-time.c */
void sp_judge_time (SpJudge *self);

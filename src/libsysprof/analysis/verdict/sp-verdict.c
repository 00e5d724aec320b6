/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/verdict/sp-judge-private.h"

G_DEFINE_FINAL_TYPE (SpVerdict, sp_verdict, G_TYPE_OBJECT)

static void
sp_verdict_finalize (GObject *object)
{
  g_array_unref (SP_VERDICT (object)->lines);
  g_string_chunk_free (SP_VERDICT (object)->strings);

  G_OBJECT_CLASS (sp_verdict_parent_class)->finalize (object);
}

static void
sp_verdict_class_init (SpVerdictClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_verdict_finalize;
}

static void
sp_verdict_init (SpVerdict *self)
{
  self->strings = g_string_chunk_new (1024);
  self->lines = g_array_new (FALSE, FALSE, sizeof (SpVerdictLine));
}

/**
 * sp_verdict_new:
 * @document: a document
 *
 * Finds out what the whole document says. That is about memory or traced calls if it has
 * those, and else about the critical path, and else about its default metric. It takes time in
 * proportion to the rows. If the document has several runs, all amounts are their means.
 *
 * Returns: (transfer full): the verdict
 */
SpVerdict *
sp_verdict_new (SpDocument *document)
{
  g_autoptr (GPtrArray) named_locks = g_ptr_array_new ();
  SpJudge judge;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  judge = (SpJudge){ g_object_new (SP_TYPE_VERDICT, NULL), document, NULL, named_locks };
  if (!sp_judge_memory (&judge))
    sp_judge_time (&judge);
  return judge.result;
}

/**
 * sp_verdict_get_headline:
 * @self: a verdict
 *
 * Returns: a sentence such as `3.90 s elapsed, mostly waiting: 200 ms running, 3.70 s waiting.`
 */
const char *
sp_verdict_get_headline (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->headline;
}

/**
 * sp_verdict_get_heading:
 * @self: a verdict
 *
 * Returns: what the lines are parts of, such as `Where the elapsed time went`
 */
const char *
sp_verdict_get_heading (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->heading;
}

/**
 * sp_verdict_get_n_lines:
 * @self: a verdict
 *
 * Returns: the number of its lines, which is 0 for an empty document
 */
guint
sp_verdict_get_n_lines (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), 0);

  return self->lines->len;
}

/**
 * sp_verdict_get_line:
 * @self: a verdict
 * @position: 0 for the largest part. Idle time comes last, however large it is
 *
 * Returns: (transfer none): a line
 */
const SpVerdictLine *
sp_verdict_get_line (SpVerdict *self, guint position)
{
  g_return_val_if_fail (position < sp_verdict_get_n_lines (self), NULL);

  return &g_array_index (self->lines, SpVerdictLine, position);
}

/**
 * sp_verdict_get_remark:
 * @self: a verdict
 *
 * Returns: (nullable): what else matters that the lines do not name, such as a much contended
 * lock, or churn beside a leak
 */
const char *
sp_verdict_get_remark (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->remark;
}

/**
 * sp_verdict_get_metric:
 * @self: a verdict
 *
 * Returns: the name of the metric that the lines are from
 */
const char *
sp_verdict_get_metric (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->metric;
}

/**
 * sp_verdict_get_subject:
 * @self: a verdict
 *
 * Returns: the name of the metric to look at next, which is `cpu` for a program that mostly
 * computes
 */
const char *
sp_verdict_get_subject (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->subject;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query.h"

G_BEGIN_DECLS

/**
 * SpLockParty:
 * @name: such as `flush_cache (cache.c:88)`, or the name of a process, or `[unknown]`
 * @time: the waiting time that it suffered or caused
 * @function: the function that @name names, or %SP_NO_ID
 * @stack: the stack that has the most of @time
 *
 * Code that waited for a lock, or that held it meanwhile: the innermost function of the user's own.
 */
typedef struct
{
  const char *name;
  gint64 time;
  guint32 function;
  guint32 stack;
} SpLockParty;

/**
 * SpLock:
 * @name: that of its variable or file, or else its address
 * @is_named: whether it is the former
 * @process: the process that waited for it first
 * @time: the time that threads waited for it
 * @longest_wait: the number of its longest wait, for sp_document_read_wait()
 * @n_waits: how often they did. Where waits were not timed, it is how often they were seen to
 * @n_threads: how many threads did, in the run that had the most
 * @n_waiters: at least 1
 * @waiters: (array length=n_waiters): by time, the most first
 * @n_holders: at least 1
 * @holders: (array length=n_holders): the same
 *
 * A lock that a thread had to wait for.
 */
typedef struct
{
  const char *name;
  gboolean is_named;
  guint32 process;
  gint64 time;
  gsize longest_wait;
  guint n_waits;
  guint n_threads;
  guint n_waiters;
  const SpLockParty *waiters;
  guint n_holders;
  const SpLockParty *holders;
} SpLock;

#define SP_TYPE_LOCKS (sp_locks_get_type ())

/**
 * SpLocks:
 *
 * The locks of a document that were waited for. It never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpLocks, sp_locks, SP, LOCKS, GObject)

/* The filters of @query choose among the waits, and its metric is ignored. Fails if the document
 * does not say why threads waited.
 */
SP_EXPORT SpLocks *sp_locks_new (SpDocument *document, const SpQuery *query, GError **error);

/* By time, the most first. */
SP_EXPORT guint sp_locks_get_n_locks (SpLocks *self);
SP_EXPORT const SpLock *sp_locks_get_lock (SpLocks *self, guint position);

G_END_DECLS

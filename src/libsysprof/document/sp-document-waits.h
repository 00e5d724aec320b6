/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-wait-cause.h"
#include "document/sp-document.h"

G_BEGIN_DECLS

/**
 * SpWait:
 * @time: its start
 * @duration: how long the thread did not run
 * @woken_at: when @waker ended it, or else its end
 * @object: the name of its variable, its file or its socket's peer; may be empty
 * @cause: what it waited for
 * @thread: the thread that waited
 * @stack: where it waited, with the cause as the innermost frame
 * @waker: the thread that ended it, or %SP_NO_ID if there is none or it is not known
 * @waker_stack: the stack with which @waker did so or, if that was not recorded, the one that it
 *   had shortly before; or %SP_NO_ID
 * @has_exact_waker: whether the kernel reported the wake-up, with that stack
 * @is_idle: whether the thread waited for work, and nothing waited for it
 *
 * A row of the metric `off-cpu`, with what is known of its cause.
 */
typedef struct
{
  gint64 time;
  gint64 duration;
  gint64 woken_at;
  const char *object;
  SpWaitCause cause;
  guint32 thread;
  guint32 stack;
  guint32 waker;
  guint32 waker_stack;
  gboolean has_exact_waker;
  gboolean is_idle;

  /*< private >*/
  gpointer reserved[4];
} SpWait;

/* The waits are the rows of `off-cpu`, and have their numbers. There are none if the capture does
 * not say why threads waited.
 */
SP_EXPORT gsize sp_document_get_n_waits (SpDocument *self);
SP_EXPORT void sp_document_read_wait (SpDocument *self, gsize id, SpWait *wait);
/* The wait that @thread was in at @time, or -1. */
SP_EXPORT gssize sp_document_find_wait (SpDocument *self, guint32 thread, gint64 time);

/* The cause that @function stands for, if it is a frame such as `[lock cache_mutex]`. */
SP_EXPORT gboolean sp_document_get_function_cause (SpDocument *self,
                                                   guint32 function,
                                                   SpWaitCause *cause);
/* The function `[idle]`, which ends the stack of an idle wait, or SP_NO_ID. */
SP_EXPORT guint32 sp_document_get_idle_function (SpDocument *self);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-runtime-private.h"

/* Reads what the top of a thread's stack does not tell, while the thread stands still: the rest of
 * a deep stack, the stack that a signal handler has interrupted, and the frames of an interpreter.
 * It looks at processes by itself, because the recorder learns of them too late for their first
 * samples. Any thread may use it.
 */
typedef struct _SpThreadReader SpThreadReader;

SpThreadReader *sp_thread_reader_new (void);
SpThreadReader *sp_thread_reader_ref (SpThreadReader *self);
void sp_thread_reader_unref (SpThreadReader *self);

/* See sp_target_memory_set_guards(). */
void sp_thread_reader_set_guards (SpThreadReader *self, GArray *guards);

/* Saves it from reading the mappings (SpProcMap) of @pid, which the caller has just read. */
void sp_thread_reader_set_maps (SpThreadReader *self, gint32 pid, const GArray *maps);

/* How many bytes of stack sp_thread_reader_read() is going to add. */
gsize sp_thread_reader_measure (SpThreadReader *self, const SpStillThread *thread);

/* Appends to @readings. */
void
sp_thread_reader_read (SpThreadReader *self, const SpStillThread *thread, GByteArray *readings);

/* See SpRuntime. It knows only the processes that have been read. */
const char *sp_thread_reader_find_lock (SpThreadReader *self,
                                        gint32 pid,
                                        gint32 tid,
                                        guint64 address,
                                        gint32 *holder);

/* Says that @pid has ended, or runs another program. Without this, that is noticed in time too. */
void sp_thread_reader_forget (SpThreadReader *self, gint32 pid);

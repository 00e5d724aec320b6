/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "perf-event/sp-perf-record-private.h"
#include "process/sp-process-private.h"
#include "runtimes/python/sp-python-private.h"

/* Has the kernel read, at each sample, what SpThreadReader reads of a stopped thread: Python's
 * frames, the stacks that Go changes between, and stacks beyond their copy. It does so only
 * for processes that turn out to need it, and loads its program for the first of those.
 */
typedef struct _SpBpfReader SpBpfReader;

/* Gives the program @fd to the events that take samples. Returns whether that worked. */
typedef gboolean (*SpBpfAttachFunc) (int fd, gpointer user_data);

SpBpfReader *sp_bpf_reader_new (SpBpfAttachFunc func, gpointer user_data);
void sp_bpf_reader_free (SpBpfReader *self);

/* Loads the program now, which takes some 20 ms. Returns whether it runs. */
gboolean sp_bpf_reader_load (SpBpfReader *self);

/* Says that the sample of @process at @time lacked the frames of @python, or more of its stack,
 * or is of Go, whose runtime changes stacks. @python is nullable. Returns FALSE if that is not
 * going to change.
 */
gboolean sp_bpf_reader_want (SpBpfReader *self,
                             const SpProcess *process,
                             gint64 time,
                             const SpPythonHeap *python,
                             gboolean runs_go,
                             gboolean needs_stack);

/* Reads the new process @child as its parent is read. */
void sp_bpf_reader_fork (SpBpfReader *self, gint32 parent_pid, const SpProcess *child);

/* For when @pid has ended, or runs another program. */
void sp_bpf_reader_forget (SpBpfReader *self, gint32 pid);

/* The kernel thins out samples that are much work to read. */
typedef struct
{
  guint usual; /* how many samples this one stands for, or 0 if nothing was read */

  /* If the first @usual_size bytes of its readings do not give a whole stack, it stands for @deep
   * times as many, which may be none.
   */
  guint deep;
  gsize usual_size;
} SpBpfWeights;

/* Gives @record the readings of its sample, which last until the next call. Samples must come in
 * order. @kernel_time is the record's time as the kernel wrote it.
 */
SpBpfWeights
sp_bpf_reader_take (SpBpfReader *self, int cpu, SpPerfRecord *record, gint64 kernel_time);

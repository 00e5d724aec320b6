/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/waits/sp-thread-copy-private.h"

typedef enum
{
  SP_STOP_RUNNING, /* the copy is of a thread that ran */
  SP_STOP_CALLING, /* of one that ran, and was at the end of a system call */
  SP_STOP_WAITING, /* of one whose system call the stop interrupted, and which will restart it */
  SP_STOP_GONE,
  SP_STOP_DENIED,
} SpStopOutcome;

typedef struct
{
  SpStopOutcome outcome;
  SpThreadCopy *copy; /* for the first three outcomes */
  gint64 time;
  gint64 duration;    /* for which the thread stood still */
  gboolean must_exit; /* the calling thread must end, which releases what it still traces */
} SpStop;

/* Stops a thread with ptrace, copies its registers and stack, and lets it go. It is traced only
 * meanwhile. The calling thread must have no children, and may block for as long as the target is
 * in an uninterruptible wait. @schedstat_fd is its own file of that name, or -1.
 */
void sp_thread_stop (gint32 pid,
                     gint32 tid,
                     gsize stack_size,
                     int schedstat_fd,
                     gboolean may_spin,
                     SpStop *stop);

/* Whether @pid can be stopped. If not, the error says what to change. */
gboolean sp_check_traceable (gint32 pid, GError **error);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/waits/sp-thread-copy-private.h"

typedef enum
{
  SP_STOP_RUNNING, /* the thread was running in user space */
  SP_STOP_CALLING, /* it was running, and at the end of a system call */
  SP_STOP_WAITING, /* it was blocked in a system call, which will restart */
  SP_STOP_GONE,
  SP_STOP_DENIED,
} SpStopOutcome;

typedef struct
{
  SpStopOutcome outcome;
  SpThreadCopy *copy; /* for the first three outcomes */
  gint64 time;
  gint64 duration; /* how long the thread was stopped */
  /* The calling thread must exit, because only that detaches a thread which it is still tracing. */
  gboolean must_exit;
} SpStop;

/* Stops a thread with ptrace, copies its registers and stack, and detaches again. The calling
 * thread must have no children. It may block for as long as the target is in an uninterruptible
 * wait.
 *
 * @schedstat_fd is the caller's /proc/thread-self/schedstat, or -1. @may_spin allows a short busy
 * wait for the stop.
 */
void sp_thread_stop (SpThreadReader *reader,
                     gint32 pid,
                     gint32 tid,
                     gsize stack_size,
                     int schedstat_fd,
                     gboolean may_spin,
                     SpStop *stop);

/* Whether @pid can be stopped. If not, the error says what to change. */
gboolean sp_check_traceable (gint32 pid, GError **error);

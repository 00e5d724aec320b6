/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-errand.h"

#include <errno.h>

static void
answer (SpTracer *tracer, gboolean has_succeeded, const void *data, gsize size)
{
  sp_outbox_add (tracer, (SpTracerEvent){ SP_TRACER_OUTCOME, .count = has_succeeded }, data, size);
}

void
sp_errand_succeed (SpErrand *self, const void *data, gsize size)
{
  self->is_answered = TRUE;
  answer (self->tracer, TRUE, data, size);
}

void
sp_errand_fail (SpErrand *self, const char *format, ...)
{
  g_autofree char *cause = NULL;
  va_list arguments;

  va_start (arguments, format);
  cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (!self->is_answered)
    answer (self->tracer, FALSE, cause, strlen (cause));
  self->is_answered = self->is_over = TRUE;
}

void
sp_errand_cancel (SpTracer *tracer)
{
  g_autofree SpErrand *self = g_steal_pointer (&tracer->errand);
  const SpTraceeProcess *process;

  if (self == NULL)
    return;

  sp_errand_fail (self, "the recording has ended");
  if (self->klass->clear != NULL)
    self->klass->clear (self);

  /* A thread that is let go leaves the array, and the last one takes the process along. */
  process = g_hash_table_lookup (tracer->processes, GINT_TO_POINTER (self->pid));
  for (guint n = process != NULL ? process->threads->len : 0; n > 0; n--)
    {
      SpThread *thread = process->threads->pdata[n - 1];
      gboolean was_held = thread->is_held;

      thread->is_wanted = thread->is_held = FALSE;
      if (was_held && thread->is_listening)
        sp_thread_listen (thread);
      else if (was_held)
        sp_tracer_resume_or_release (thread, 0);
    }
}

void
sp_errand_handle_request (SpTracer *tracer, const SpTracerRequest *request, const char *data)
{
  gboolean was_running = tracer->errand != NULL && !tracer->errand->is_over;
  SpErrand *self;

  sp_errand_cancel (tracer);
  if (request->type == SP_TRACER_RELEASE)
    {
      answer (tracer, was_running, NULL, 0);
      return;
    }

  self = request->type == SP_TRACER_HOLD ? sp_hold_new ()
                                         : sp_load_new (data, data + strlen (data) + 1);
  self->tracer = tracer;
  self->pid = self->clocks.pid = request->pid;
  self->began = sp_capture_current_time ();
  tracer->errand = self;
}

gint64
sp_errand_advance (SpTracer *tracer)
{
  SpErrand *self = tracer->errand;
  gint64 next = G_MAXINT64;

  if (self != NULL && !self->is_over)
    next = self->klass->advance (self, sp_capture_current_time ());
  if (self == NULL || !self->is_over)
    return next;

  sp_errand_cancel (tracer);
  return G_MAXINT64;
}

void
sp_errand_take_thread (SpThread *thread)
{
  SpErrand *self = thread->process->tracer->errand;

  thread->is_wanted = FALSE;
  if (!self->is_over)
    self->klass->take_thread (self, thread);
}

gboolean
sp_errand_may_stop_running (SpErrand *self, gint32 tid)
{
  const SpThread *thread = sp_thread_find (self->tracer, tid);

  return (thread != NULL && g_hash_table_contains (self->tracer->watched, thread)) ||
         sp_process_may_stop_running (&self->clocks);
}

static void
explain_denial (SpErrand *self, gint32 tid, int code)
{
  SpProcStatus status;
  SpProcStat stat;

  /* A thread that has ended cannot be traced, and one that is new may be ours already. */
  if (code == ESRCH || !sp_procfs_read_status (NULL, tid, &status, NULL) ||
      !sp_procfs_read_stat (NULL, self->pid, tid, &stat, NULL) || stat.exiting ||
      status.tracer_pid == getpid ())
    return;

  /* The suspend sampler traces from a thread of the recorder, and only for a moment. */
  if (status.tracer_pid != 0 && tgkill (getppid (), status.tracer_pid, 0) == 0)
    return;

  if (status.tracer_pid != 0)
    sp_errand_fail (self, "a debugger or another recording is attached to it (process %d)",
                    status.tracer_pid);
  else
    sp_errand_fail (self, "it may not be traced (%s). Run with sudo", g_strerror (code));
}

gboolean
sp_errand_want_thread (SpErrand *self, gint32 tid, const SpSystemCall *call)
{
  SpThread *thread = sp_tracer_borrow_thread (self->tracer, self->pid, tid);

  if (thread == NULL)
    {
      explain_denial (self, tid, errno);
      return FALSE;
    }

  thread->is_wanted = TRUE;
  if (!thread->is_interrupted && !thread->injection.is_active && !thread->is_new)
    {
      thread->repair.blocked_call = call != NULL ? *call : (SpSystemCall){ -1 };
      sp_thread_interrupt (thread);
    }

  return TRUE;
}

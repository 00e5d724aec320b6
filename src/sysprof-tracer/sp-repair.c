/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sys/syscall.h>

#include "sp-tracer.h"

/* The timers cut no system call short, but two rare things do. The kernel drops an ignored signal
 * at once, unless its thread is traced: then it wakes the thread, to report the signal here. And
 * attaching to a running process, or leaving one, takes one stop that we have to ask for.
 *
 * Most calls restart by themselves after that. The others fail with EINTR, or return the part that
 * they have moved. Such a thread is sent back to make the call again, for the rest, and the program
 * sees one call with the whole result.
 */

/* In a process with several threads, the one that a signal woke is not always the one that takes
 * it, and then does not stop. So calls are watched to their end where such a signal is likeliest:
 * after one such signal or cut call, and in a thread that has started a thread or a child and may
 * now wait for it. A thread earns further watched calls by the time that it spends in them, so one
 * that mostly waits stays watched.
 */
#define N_WATCHED_CALLS 200
#define N_WATCHED_AFTER_CREATION 16
#define MAX_WATCHED_CREATIONS 32
#define NS_PER_WATCHED_CALL (5 * SP_MS)

gboolean
sp_repair_wants_calls (const SpThread *thread)
{
  return thread->repair.n_watched > 0 || !SP_CPU_KEEPS_ARGUMENTS;
}

void
sp_repair_note_creation (SpThread *thread, gboolean is_thread)
{
  SpTraceeProcess *process = thread->process;

  if ((is_thread || process->threads->len > 1) && process->n_creations++ < MAX_WATCHED_CREATIONS)
    thread->repair.n_watched = MAX (thread->repair.n_watched, N_WATCHED_AFTER_CREATION);
}

void
sp_repair_expect_signals (SpThread *thread)
{
  thread->repair.n_watched = N_WATCHED_CALLS;
}

gboolean
sp_repair_is_suspect (const SpThread *thread, const SpCpu *cpu)
{
  gint64 result = (gint64) SP_CPU_RESULT (cpu);

  return thread->repair.state == SP_REPAIR_PREPARED ||
         ((result > 0 || result == -EINTR) && sp_cpu_is_after_call (thread->tid, cpu));
}

static gboolean
is_at (const SpCpu *cpu, guint64 pc, guint64 sp)
{
  return SP_CPU_PC (cpu) == pc && SP_CPU_SP (cpu) == sp;
}

/* A thread is not watched before its first stop, nor once the tracer is leaving. What the kernel
 * remembers is then its own last call, unless it has just come back from a signal handler or from
 * an injection.
 */
void
sp_repair_note_stop (SpThread *thread, const SpCpu *cpu)
{
  const SpInjection *injection = &thread->injection;
  SpSystemCall call = { -1 };

  if (g_hash_table_contains (thread->process->tracer->watched, thread) || thread->runs_handler ||
      thread->is_new || !sp_repair_is_suspect (thread, cpu) ||
      (!injection->is_marked &&
       is_at (cpu, SP_CPU_PC (&injection->original), SP_CPU_SP (&injection->original))))
    return;

  sp_cpu_recall_call (thread->tid, cpu, &call);
  if (call.number >= 0 && call.arguments[0] != SP_STUB_LAST_ARGUMENT)
    thread->repair.blocked_call = call;
}

/* Finds out which call has ended at @cpu. Returns FALSE if it is to be left as it is. */
static gboolean
identify_call (SpThread *thread, const SpCpu *cpu)
{
  SpRepair *self = &thread->repair;

  if (self->is_known && is_at (cpu, SP_CPU_PC (&self->original), SP_CPU_SP (&self->original)))
    return !self->is_final;

  self->deadline = 0;
  self->is_final = FALSE;

  self->call = thread->injection.is_returning ? thread->injection.call : self->blocked_call;
  return thread->injection.is_returning ? self->call.number >= 0
                                        : sp_cpu_get_finished_call (thread->tid, cpu, &self->call);
}

void
sp_repair_resume_call (SpThread *thread, const SpCpu *cpu)
{
  SpRepair *self = &thread->repair;
  gint64 result = (gint64) SP_CPU_RESULT (cpu), timeout, expired, n_before = self->n_done;
  gint64 now = sp_capture_current_time ();
  SpSystemCall rest;
  SpCpu next = *cpu;

  if (self->state != SP_REPAIR_NONE || !sp_repair_is_suspect (thread, cpu) ||
      !identify_call (thread, cpu))
    return;

  rest = self->call;
  self->n_done = MAX (result, 0);

  /* close() has done its work even if it fails. */
  if (result > 0 ? sp_call_plan_rest (thread, &self->call, result, &rest, &self->length_at) == 0
                 : rest.number == SYS_close)
    return;

  /* The start of a call that was not watched is not known, so its timeout counts from now. */
  if ((timeout = sp_call_get_timeout (thread->process->pid, &self->call, &expired)) > 0 &&
      self->deadline == 0)
    self->deadline = (self->is_known ? thread->entered_at : now) + timeout;

  /* The rest of a terminal's read would wait for its first byte for ever. */
  if (result > 0 && (self->deadline == 0 || result > n_before) &&
      (timeout = sp_call_get_pause (thread, &self->call)) > 0)
    self->deadline = now + timeout;

  if (self->deadline != 0 && now >= self->deadline)
    {
      SP_CPU_RESULT (&next) = result > 0 ? result : expired;
      self->is_final = TRUE;
    }
  else
    {
      sp_cpu_rewind_to_call (&next, &rest);
      self->state = SP_REPAIR_PREPARED;
    }

  self->original = *cpu;

  /* A transfer may have been short by itself. The next part shows whether it was. */
  self->n_watched = MAX (self->n_watched, result > 0 ? 1 : N_WATCHED_CALLS);
  sp_cpu_write (thread->tid, &next);
}

void
sp_repair_yield_to_signal (SpThread *thread)
{
  SpRepair *self = &thread->repair;

  if (self->state == SP_REPAIR_PREPARED)
    {
      self->state = SP_REPAIR_NONE;
      sp_cpu_write (thread->tid, &self->original);
    }
}

void
sp_repair_enter_call (SpThread *thread)
{
  SpRepair *self = &thread->repair;

  self->is_known = FALSE;
  if (self->state == SP_REPAIR_PREPARED)
    self->state = SP_REPAIR_RUNNING;
  else if (self->n_watched > 0)
    self->n_watched--;
}

static void
earn_watched_calls (SpThread *thread)
{
  gint64 n_earned = (sp_capture_current_time () - thread->entered_at) / NS_PER_WATCHED_CALL;

  if (thread->process->threads->len > 1)
    thread->repair.n_watched = MIN (thread->repair.n_watched + n_earned, N_WATCHED_CALLS);
}

static void
lengthen_message (const SpThread *thread, guint64 length_at, gint64 n_bytes)
{
  guint32 length;

  if (sp_memory_read (thread->tid, length_at, &length, sizeof length))
    sp_memory_write (thread->tid, length_at, &(guint32){ length + n_bytes }, sizeof length);
}

/* Gives the program back its own registers, with the result of all parts together. */
static void
end_part (SpThread *thread, gint64 result)
{
  SpRepair *self = &thread->repair;
  gboolean was_cut = result == -EINTR || sp_result_asks_for_restart (result);

  self->state = SP_REPAIR_NONE;
  self->is_final = result <= 0 && !was_cut;

  if (!self->is_final)
    self->n_watched = N_WATCHED_CALLS;

  if (self->n_done > 0 && self->length_at != 0)
    {
      lengthen_message (thread, self->length_at, MAX (result, 0));
      result = self->n_done;
    }
  else if (self->n_done > 0)
    result = self->n_done + MAX (result, 0);
  else if (was_cut)
    result = -EINTR;

  SP_CPU_RESULT (&self->original) = result;
  sp_cpu_write (thread->tid, &self->original);
}

/* If a signal has ended it instead, that stops the thread next. */
static gboolean
may_have_paused (const SpThread *thread)
{
  gint64 pause = sp_call_get_pause (thread, &thread->repair.call);

  return pause > 0 && sp_capture_current_time () - thread->entered_at >= pause;
}

void
sp_repair_exit_call (SpThread *thread, gint64 result, gboolean was_interrupted)
{
  SpRepair *self = &thread->repair;
  gboolean is_part = self->state == SP_REPAIR_RUNNING;
  SpSystemCall rest;

  if (is_part)
    end_part (thread, result);
  else if (sp_repair_wants_calls (thread) && sp_cpu_read (thread->tid, &self->original))
    {
      self->call = thread->call;
      self->deadline = 0;
      /* Its result is that of the call that the handler interrupted. */
      self->is_final = self->call.number == SYS_rt_sigreturn;
    }
  else
    return;

  earn_watched_calls (thread);
  self->is_known = TRUE;
  result = (gint64) SP_CPU_RESULT (&self->original);

  /* A stop before the thread goes on lets sp_repair_resume_call() look at it. A signal with a
   * handler comes after that stop, and takes the repair back.
   */
  if (!self->is_final &&
      (result == -EINTR ||
       (result > 0 &&
        sp_call_plan_rest (thread, &self->call, result, &rest, &self->length_at) > 0 &&
        (is_part || was_interrupted || !may_have_paused (thread)))))
    sp_thread_interrupt (thread);
}

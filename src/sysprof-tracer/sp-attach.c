/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sys/ptrace.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "sp-errand.h"

#define OPTIONS                                                                          \
  (PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
   PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

#define SEARCH_INTERVAL_NS (10 * SP_MS)
#define MAX_SEARCH_INTERVAL_NS (100 * SP_MS)
#define MIN_USER_STRETCH_NS (40 * SP_MS)

/* For so long after a signal or a fork, a thread is likely to get another signal. */
#define EXPOSURE_NS (200 * SP_MS)

static gboolean
has_children (gint32 pid, gint32 tid)
{
  sp_autofd int fd = sp_open_proc (pid, tid, "children");

  return read (fd, &(char){ 0 }, 1) > 0;
}

/* Returns 0 or an errno. A thread that is traced passes that on to those that it creates. */
static int
seize_threads (SpTracer *self, gint32 pid, const SpProcStatus *status)
{
  int code = ESRCH;

  for (gboolean found_new = TRUE; found_new;)
    {
      g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, pid, NULL);

      found_new = FALSE;
      for (guint i = 0; tids != NULL && i < tids->len; i++)
        {
          gint32 tid = g_array_index (tids, gint32, i);

          if (sp_thread_find (self, tid) != NULL)
            continue;

          if (ptrace (PTRACE_SEIZE, tid, 0, OPTIONS) == 0)
            {
              sp_thread_add (self, tid, status)->exposed_at =
                  has_children (pid, tid) ? sp_capture_current_time () : 0;
              found_new = TRUE;
            }
          else if (errno != ESRCH)
            code = errno;
        }
    }

  return g_hash_table_contains (self->processes, GINT_TO_POINTER (pid)) ? 0 : code;
}

SpThread *
sp_tracer_borrow_thread (SpTracer *self, gint32 pid, gint32 tid)
{
  gboolean is_known = g_hash_table_contains (self->processes, GINT_TO_POINTER (pid));
  SpThread *thread = sp_thread_find (self, tid);
  SpProcStatus status;

  if (thread != NULL)
    return thread;

  if (!sp_procfs_read_status (NULL, tid, &status, NULL) || status.pid != pid)
    {
      errno = ESRCH;
      return NULL;
    }

  if (ptrace (PTRACE_SEIZE, tid, 0, OPTIONS) != 0)
    return NULL;

  thread = sp_thread_add (self, tid, &status);
  thread->process->is_guest |= !is_known;
  return thread;
}

char *
sp_tracer_attach (SpTracer *self, gint32 pid, gboolean awaits_exec)
{
  SpTraceeProcess *known = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  const char *refusal = NULL;
  SpProcStatus status;
  int code;

  if (known != NULL && !known->is_guest)
    return NULL;
  if (pid == getpid () || !sp_procfs_read_status (NULL, pid, &status, NULL))
    return g_strdup (g_strerror (ESRCH));

  if (!awaits_exec)
    refusal =
        sp_admission_check_thread (self, &status) ?: sp_admission_check_program (self, pid, NULL);

  if (known != NULL && refusal == NULL)
    known->is_guest = FALSE;

  if (refusal != NULL)
    {
      sp_process_refuse (&(SpTraceeProcess){ .tracer = self, .pid = pid }, refusal);
      sp_outbox_add (self, (SpTracerEvent){ SP_TRACER_DETACH, .pid = pid }, NULL, 0);
    }
  else if ((code = seize_threads (self, pid, &status)) != 0)
    return g_strdup (g_strerror (code));
  else if (!awaits_exec)
    sp_timers_reset (g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid)), TRUE);

  self->next_search = 0;
  return NULL;
}

/* On a machine where a call cannot be resumed unless its start was seen, a running thread is
 * stopped only once its process has kept to user code for a while.
 */
gboolean
sp_process_may_stop_running (SpTraceeProcess *process)
{
  gint64 system_time, cpu_time;

  if (SP_CPU_KEEPS_ARGUMENTS)
    return TRUE;

  system_time = sp_read_process_system_time (process->pid);
  cpu_time = sp_read_process_clock (process->pid, SP_CLOCK_EXACT);
  if (system_time != process->seen_system_time || process->user_time_since == 0)
    process->user_time_since = cpu_time;
  process->seen_system_time = system_time;
  return cpu_time - process->user_time_since >= MIN_USER_STRETCH_NS;
}

/* The thread that a stop would harm least, or NULL if it is better to wait. Best is one that is
 * blocked in a call that restarts. One that runs may be in any call, though the common ones are
 * repaired. It is not needed for leaving, since its timer stops it soon.
 */
static SpThread *
choose_thread (SpTraceeProcess *process)
{
  SpThread *fallback = NULL;
  gboolean fallback_runs = FALSE;

  for (guint i = 0; i < process->threads->len; i++)
    {
      const SpThread *thread = process->threads->pdata[i];

      if (thread->injection.is_active || thread->is_held ||
          (thread->is_interrupted && !thread->off_tick.is_active))
        return NULL;
    }

  for (guint i = 0; i < process->threads->len; i++)
    {
      SpThread *thread = process->threads->pdata[i];
      gboolean was_read = thread->clock_fd >= 0;
      gboolean has_run = sp_thread_read_cpu_time (thread) && was_read;
      SpInterruptEffect effect;
      SpSystemCall call;
      SpThreadStatus thread_status;

      if (thread->is_listening || thread->is_new || thread->repair.state == SP_REPAIR_PREPARED ||
          (thread->repair.state == SP_REPAIR_RUNNING && thread->repair.n_done > 0))
        continue;

      thread_status = sp_system_call_read (&call, process->pid, thread->tid);
      effect = thread_status == SP_THREAD_STATUS_BLOCKED
                   ? sp_call_judge_interrupt (process->pid, &call)
                   : SP_INTERRUPT_UNSAFE;
      thread->repair.blocked_call = effect != SP_INTERRUPT_UNSAFE ? call : (SpSystemCall){ -1 };
      if (effect == SP_INTERRUPT_SAFE)
        return thread;

      /* A timeout that has only just begun loses next to nothing by beginning again. */
      if (effect == SP_INTERRUPT_DELAYS && has_run && (fallback == NULL || fallback_runs))
        {
          fallback = thread;
          fallback_runs = FALSE;
        }
      else if (thread_status == SP_THREAD_STATUS_RUNNING && fallback == NULL &&
               !process->has_timers && !process->tracer->is_leaving &&
               sp_process_may_stop_running (process))
        {
          fallback = thread;
          fallback_runs = TRUE;
        }
    }

  return fallback;
}

void
sp_tracer_search_for_stops (SpTracer *self, gint64 now)
{
  GHashTableIter iter;
  gpointer key;

  for (g_hash_table_iter_init (&iter, self->busy); g_hash_table_iter_next (&iter, &key, NULL);)
    {
      SpThread *thread;

      if (!sp_timers_have_work (key))
        g_hash_table_iter_remove (&iter);
      else if ((thread = choose_thread (key)) != NULL)
        sp_thread_interrupt (thread);
    }

  self->next_search = now + CLAMP (20 * (sp_capture_current_time () - now), SEARCH_INTERVAL_NS,
                                   MAX_SEARCH_INTERVAL_NS);
}

static void
reset_all_timers (SpTracer *self)
{
  GHashTableIter iter;
  gpointer process;

  for (g_hash_table_iter_init (&iter, self->processes);
       g_hash_table_iter_next (&iter, NULL, &process);)
    sp_timers_reset (process, FALSE);

  self->next_search = 0;
}

/* A thread that is let go from the entry of a call makes that call as if a signal were pending. So
 * none may be able to stop there when the tracer exits.
 */
static gboolean
may_enter_watched_call (const SpThread *thread)
{
  return g_hash_table_contains (thread->process->tracer->watched, thread) && !thread->is_in_call;
}

void
sp_tracer_leave (SpTracer *self)
{
  GHashTableIter iter;
  gpointer thread;

  if (self->is_leaving)
    return;

  sp_errand_cancel (self);
  self->is_leaving = TRUE;
  self->is_sampling = FALSE;
  reset_all_timers (self);

  /* At this stop they cease to be watched. */
  for (g_hash_table_iter_init (&iter, self->watched);
       g_hash_table_iter_next (&iter, &thread, NULL);)
    if (may_enter_watched_call (thread))
      sp_thread_interrupt (thread);
}

/* Exiting takes a moment, in which an ignored signal could still wake a thread and nobody would
 * repair its call. One that is let go at a stop has no such moment. So the tracer waits for the
 * next stop of a thread that is likely to get a signal.
 */
static gboolean
is_exposed (const SpThread *thread)
{
  return thread->exposed_at != 0 && sp_capture_current_time () < thread->exposed_at + EXPOSURE_NS;
}

static gboolean
is_needed (const SpThread *thread)
{
  /* An errand may stop a thread many times, and each would begin its timeout anew. */
  gboolean keeps_deadline = thread->repair.deadline != 0 && thread->process->tracer->errand != NULL;

  return sp_timers_have_work (thread->process) || thread->injection.is_active ||
         thread->reexec_sp != 0 || thread->is_wanted ||
         (thread->repair.state != SP_REPAIR_NONE && (thread->repair.n_done > 0 || keeps_deadline));
}

static gboolean
is_unfinished (gpointer key, gpointer value, gpointer user_data)
{
  const SpThread *thread = value;

  return is_needed (thread) || thread->is_interrupted || may_enter_watched_call (thread) ||
         is_exposed (thread);
}

void
sp_tracer_resume_or_release (SpThread *thread, int number)
{
  gboolean may_go = sp_thread_is_leaving (thread) && !is_needed (thread);

  /* A new thread may have created its timer since they were listed. */
  if (may_go && !thread->process->is_guest)
    sp_timers_reset (thread->process, FALSE);

  if (may_go && !is_needed (thread))
    {
      sp_signal_wait_for_taker (thread);
      if (sp_tracer_end_stop (thread->process->tracer, thread->tid, PTRACE_DETACH, number))
        sp_thread_remove (thread);
    }
  else
    sp_thread_resume (thread, number);
}

gboolean
sp_tracer_has_left (SpTracer *self)
{
  if (!self->is_leaving || g_hash_table_find (self->threads, is_unfinished, NULL) != NULL)
    return FALSE;

  reset_all_timers (self);
  return g_hash_table_find (self->threads, is_unfinished, NULL) == NULL;
}

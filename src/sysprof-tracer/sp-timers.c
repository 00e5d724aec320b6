/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <stdio.h>
#include <sys/syscall.h>

#include "sp-tracer.h"

/* The timer of a thread outlives it, and counts against the user's limit on pending signals. Those
 * of ended threads are looked for once there are this many, and new threads then delete them.
 */
#define MIN_ENDED_THREADS 16

/* The kernel's clock id for the user and system time of a thread. It advances by one tick for each
 * tick that finds the thread running, so every sample stands for the place where it was taken.
 */
#define THREAD_TICK_CLOCK(tid) (-8 * ((gint64) (tid) + 1) + 4)

static void
add_call (SpBatch *batch, gint64 number, gint64 first, gint64 second, gint64 third, gint64 fourth)
{
  batch->calls[batch->n_calls].number = number;
  memcpy (batch->calls[batch->n_calls++].arguments, (gint64[]){ first, second, third, fourth },
          sizeof batch->calls->arguments);
}

/* Adds the calls that give a timer to the thread with @status. */
static void
add_timer (SpBatch *batch, const SpProcStatus *status)
{
  if (!((status->ignored_signals | status->caught_signals) & SP_SIGNAL_BIT (SP_TIMER_SIGNAL)))
    add_call (batch, SYS_rt_sigaction, SP_TIMER_SIGNAL, SP_ARGUMENT_IGNORE, 0, sizeof (guint64));

  batch->event.sigev_notify = SIGEV_THREAD_ID;
  batch->event.sigev_signo = SP_TIMER_SIGNAL;
  batch->event.sigev_value.sival_ptr = GSIZE_TO_POINTER (SP_TIMER_COOKIE);
  batch->event._sigev_un._tid = status->inner_tid;

  /* If the first call fails, the second is left with an id that no timer has. */
  add_call (batch, SYS_timer_create, THREAD_TICK_CLOCK (status->inner_tid), SP_ARGUMENT_EVENT,
            SP_ARGUMENT_NEXT, 0);
  add_call (batch, SYS_timer_settime, -1, 0, SP_ARGUMENT_PERIOD, 0);
}

/* Fills the batch up with deletions, and returns how many timers are left for later. */
static guint
add_deletions (SpBatch *batch, const GArray *timers)
{
  guint n_left = timers->len;

  while (n_left > 0 && batch->n_calls < SP_MAX_INJECTED_CALLS)
    add_call (batch, SYS_timer_delete, g_array_index (timers, int, --n_left), 0, 0, 0);

  return n_left;
}

/* Lists those of our timers whose threads have ended, or @all. */
static void
list_surplus_timers (SpTraceeProcess *process, gboolean all)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/timers", process->pid);
  g_autofree char *text = NULL;

  process->n_ended_threads = 0;
  g_array_set_size (process->surplus_timers, 0);

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return;

  /* ID: 3 \n signal: 33/0000000053797370 \n notify: signal/tid.4121 \n ClockID: -32972 */
  for (char *at = text; (at = strstr (at, "ID: ")) != NULL;)
    {
      int id = (int) g_ascii_strtoll (at + strlen ("ID: "), &at, 10);
      const char *value = g_str_has_prefix (at, "\nsignal: ") ? strchr (at, '/') : NULL;
      const char *target = value != NULL ? strchr (value, '.') : NULL;

      if (target != NULL && g_ascii_strtoull (value + 1, NULL, 16) == SP_TIMER_COOKIE &&
          (all ||
           !sp_thread_find (process->tracer, (gint32) g_ascii_strtoll (target + 1, NULL, 10))))
        g_array_append_val (process->surplus_timers, id);
    }
}

void
sp_timers_arm_fresh (SpThread *thread, const SpProcStatus *status)
{
  SpTraceeProcess *process = thread->process;
  SpBatch batch = { 0 };
  guint n_left;

  add_timer (&batch, status);
  n_left = add_deletions (&batch, process->surplus_timers);

  if (sp_inject (thread, &batch, TRUE))
    {
      process->has_timers = TRUE;
      g_array_set_size (process->surplus_timers, n_left);
    }
}

void
sp_timers_reset (SpTraceeProcess *process, gboolean rearm)
{
  list_surplus_timers (process, TRUE);

  for (guint i = 0; i < process->threads->len; i++)
    ((SpThread *) process->threads->pdata[i])->is_unarmed = rearm;
  process->n_unarmed = rearm ? process->threads->len : 0;

  g_hash_table_add (process->tracer->busy, process);
}

void
sp_timers_note_ended_thread (SpTraceeProcess *process)
{
  if (++process->n_ended_threads >= MAX (MIN_ENDED_THREADS, process->threads->len / 4) &&
      process->surplus_timers->len == 0)
    list_surplus_timers (process, process->tracer->is_leaving);
}

gboolean
sp_timers_have_work (const SpTraceeProcess *process)
{
  return !process->is_refused && (process->n_unarmed > 0 || (process->tracer->is_leaving &&
                                                             process->surplus_timers->len > 0));
}

static SpThread *
find_unarmed (const SpTraceeProcess *process)
{
  for (guint i = 0; process->n_unarmed > 0 && i < process->threads->len; i++)
    if (((SpThread *) process->threads->pdata[i])->is_unarmed)
      return process->threads->pdata[i];

  return NULL;
}

gboolean
sp_timers_need_restart (const SpThread *thread)
{
  return thread->is_timer_paused && !thread->off_tick.has_settled && !thread->process->is_refused &&
         !thread->process->tracer->is_leaving;
}

/* A thread that is sampled between the ticks would otherwise stop twice for each sample. */
static gboolean
needs_pause (const SpThread *thread)
{
  return thread->off_tick.has_settled && !thread->is_timer_paused && !thread->keeps_timer &&
         !thread->process->is_refused && !thread->process->tracer->is_leaving;
}

static gboolean
toggle_pause (SpThread *thread)
{
  SpBatch batch = { 0 };

  thread->keeps_timer =
      !thread->is_timer_paused &&
      !sp_inject_has_room (thread, thread->off_tick.low_sp, thread->off_tick.high_sp);
  if (thread->keeps_timer)
    return FALSE;

  /* The batch's sigevent is all zeros, and so serves as a time that stops the timer. */
  add_call (&batch, SYS_timer_settime, thread->timer_id, 0,
            thread->is_timer_paused ? SP_ARGUMENT_PERIOD : SP_ARGUMENT_EVENT, 0);
  if (!sp_inject (thread, &batch, FALSE))
    return FALSE;

  thread->is_timer_paused = !thread->is_timer_paused;
  return TRUE;
}

gboolean
sp_timers_work (SpThread *thread)
{
  gboolean toggles = needs_pause (thread) || sp_timers_need_restart (thread);
  SpTraceeProcess *process = thread->process;
  SpThread *unarmed = NULL;
  const char *reason;
  SpBatch batch = { 0 };
  SpProcStatus status;
  guint n_left;

  if (!(toggles || sp_timers_have_work (process)) ||
      !sp_procfs_read_status (NULL, thread->tid, &status, NULL))
    return FALSE;

  if ((reason = sp_admission_check_thread (process->tracer, &status)) != NULL)
    {
      if (!process->tracer->is_leaving)
        sp_process_refuse (process, reason);
      process->is_refused = TRUE;
      return FALSE;
    }

  if (toggles)
    return toggle_pause (thread);

  /* Timers that a killed tracer left behind go first, or their threads would be sampled twice. */
  n_left = add_deletions (&batch, process->surplus_timers);
  if (batch.n_calls == 0 && (unarmed = find_unarmed (process)) != NULL &&
      sp_procfs_read_status (NULL, unarmed->tid, &status, NULL))
    add_timer (&batch, &status);

  if (!sp_inject (thread, &batch, FALSE))
    return FALSE;

  g_array_set_size (process->surplus_timers, n_left);
  if (unarmed != NULL)
    {
      unarmed->is_unarmed = FALSE;
      process->n_unarmed--;
      process->has_timers = TRUE;
    }

  return TRUE;
}

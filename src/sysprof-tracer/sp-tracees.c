/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/ptrace.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

SpThread *
sp_thread_find (SpTracer *tracer, gint32 tid)
{
  return g_hash_table_lookup (tracer->threads, GINT_TO_POINTER (tid));
}

static SpTraceeProcess *
ensure_process (SpTracer *tracer, const SpProcStatus *status)
{
  SpTraceeProcess *self = g_hash_table_lookup (tracer->processes, GINT_TO_POINTER (status->pid));

  if (self != NULL)
    return self;

  self = g_new (SpTraceeProcess, 1);
  *self = (SpTraceeProcess){
    .tracer = tracer,
    .pid = status->pid,
    .parent_pid = status->parent_pid,
    .threads = g_ptr_array_new (),
    .code = g_array_new (FALSE, FALSE, sizeof (guint64)),
    .surplus_timers = g_array_new (FALSE, FALSE, sizeof (int)),
  };
  g_hash_table_insert (tracer->processes, GINT_TO_POINTER (self->pid), self);
  return self;
}

SpThread *
sp_thread_add (SpTracer *tracer, gint32 tid, const SpProcStatus *status)
{
  SpThread *self = g_new (SpThread, 1);

  *self = (SpThread){
    .process = ensure_process (tracer, status),
    .tid = tid,
    .name_fd = -1,
    .clock_fd = -1,
    .repair.blocked_call.number = -1,
  };
  g_ptr_array_add (self->process->threads, self);
  g_hash_table_insert (tracer->threads, GINT_TO_POINTER (tid), self);
  return self;
}

void
sp_thread_remove (SpThread *self)
{
  SpTraceeProcess *process = self->process;
  SpTracer *tracer = process->tracer;

  process->n_unarmed -= self->is_unarmed;
  g_hash_table_remove (tracer->threads, GINT_TO_POINTER (self->tid));
  g_hash_table_remove (tracer->watched, self);
  g_ptr_array_remove_fast (process->threads, self);
  g_clear_pointer (&self->injection.vectors, g_bytes_unref);
  g_clear_pointer (&self->injection.below_stack, g_bytes_unref);
  sp_clear_fd (&self->name_fd);
  sp_clear_fd (&self->clock_fd);
  g_free (self);

  if (process->threads->len > 0)
    return;

  g_hash_table_remove (tracer->processes, GINT_TO_POINTER (process->pid));
  g_hash_table_remove (tracer->busy, process);
  sp_thread_reader_forget (tracer->reader, process->pid);
  g_ptr_array_unref (process->threads);
  g_array_unref (process->code);
  g_array_unref (process->surplus_timers);
  g_free (process);
}

void
sp_thread_interrupt (SpThread *self)
{
  self->is_interrupted = ptrace (PTRACE_INTERRUPT, self->tid, 0, 0) == 0;
}

static gboolean
may_catch (const SpThread *self, int number)
{
  SpProcStatus status;

  return !sp_procfs_read_status (NULL, self->tid, &status, NULL) ||
         (status.caught_signals & SP_SIGNAL_BIT (number)) != 0;
}

/* The pipe is full only while the recorder stands still, and that must hold no thread up. */
gboolean
sp_tracer_end_stop (SpTracer *self, gint32 tid, enum __ptrace_request request, int number)
{
  SpTracerStop stop = { sp_capture_current_time (), tid };
  G_GNUC_UNUSED gssize size;

  if (!sp_tracer_reports_processes (self))
    size = write (SP_TRACER_STOPS_FD, &stop, sizeof stop);
  return ptrace (request, tid, 0, (long) number) == 0;
}

void
sp_thread_resume (SpThread *self, int number)
{
  SpTracer *tracer = self->process->tracer;
  gboolean is_optional =
      self->off_tick.is_active || sp_repair_wants_calls (self) || sp_timers_need_restart (self);
  gboolean is_watched = self->injection.is_active || self->repair.state != SP_REPAIR_NONE ||
                        self->reexec_sp != 0 ||
                        (is_optional && (!sp_thread_is_leaving (self) || self->is_in_call));
  gboolean is_done = self->process->is_guest && self->repair.state == SP_REPAIR_NONE;

  /* Any stop uses up a request to stop, but only the one that was asked for serves an errand. */
  if ((self->is_wanted || is_done) && !self->is_in_call && !self->injection.is_active &&
      self->reexec_sp == 0)
    sp_thread_interrupt (self);

  sp_signal_wait_for_taker (self);
  self->runs_handler = number != 0 && (SP_CPU_KEEPS_ARGUMENTS || may_catch (self, number));
  sp_tracer_end_stop (tracer, self->tid, is_watched ? PTRACE_SYSCALL : PTRACE_CONT, number);
  self->is_listening = FALSE;
  self->is_in_call &= is_watched;
  self->repair.is_known &= is_watched || self->is_interrupted;

  if (is_watched)
    g_hash_table_add (tracer->watched, self);
  else
    g_hash_table_remove (tracer->watched, self);
}

void
sp_thread_listen (SpThread *self)
{
  if (self->process->is_guest && !self->injection.is_active && self->repair.state == SP_REPAIR_NONE)
    sp_thread_detach (self);
  else
    self->is_listening = ptrace (PTRACE_LISTEN, self->tid, 0, 0) == 0;
}

void
sp_thread_detach (SpThread *self)
{
  /* If it has been killed meanwhile, its exit is still reported here. */
  if (!sp_tracer_end_stop (self->process->tracer, self->tid, PTRACE_DETACH, 0))
    return;

  sp_outbox_add (self->process->tracer,
                 (SpTracerEvent){ SP_TRACER_DETACH, .pid = self->process->pid }, NULL, 0);
  sp_thread_remove (self);
}

gboolean
sp_thread_read_name (SpThread *self)
{
  char name[sizeof self->name] = "";
  gssize size;

  if (self->name_fd < 0)
    self->name_fd = sp_open_proc (self->process->pid, self->tid, "comm");
  if ((size = pread (self->name_fd, name, sizeof name, 0)) <= 0)
    return FALSE;

  name[size - 1] = 0;
  if (g_str_equal (name, self->name))
    return FALSE;

  memcpy (self->name, name, sizeof name);
  return TRUE;
}

gboolean
sp_thread_read_cpu_time (SpThread *self)
{
  gint64 before = self->cpu_time;
  char text[80] = "";

  if (self->clock_fd < 0)
    self->clock_fd = sp_open_proc (self->process->pid, self->tid, "schedstat");
  if (pread (self->clock_fd, text, sizeof text - 1, 0) > 0)
    self->cpu_time = g_ascii_strtoll (text, NULL, 10);

  return self->cpu_time != before;
}

void
sp_process_refuse (SpTraceeProcess *self, const char *reason)
{
  g_autofree char *text = NULL;
  SpProcStat stat;

  if (self->is_refused || !sp_procfs_read_stat (NULL, self->pid, 0, &stat, NULL))
    return;

  self->is_refused = TRUE;
  text = g_strdup_printf ("%s %s", stat.name, reason);
  sp_outbox_add (self->tracer, (SpTracerEvent){ SP_TRACER_REFUSAL, .pid = self->pid }, text,
                 strlen (text));
}

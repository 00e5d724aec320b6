/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "sources/waits/sp-i386-calls-private.h"
#include "sp-errand.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)

/* On a machine so slow that each try takes a tick, the call is made all the same, and repaired. */
#define MAX_PUT_OFFS 2

static gboolean
is_from_timer (const siginfo_t *info)
{
  return info->si_signo == SP_TIMER_SIGNAL && info->si_code == SI_TIMER &&
         info->si_value.sival_int == SP_TIMER_COOKIE;
}

/* A new thread is reported twice, by itself and by its creator, in either order. */
static SpThread *
ensure_thread (SpTracer *self, gint32 tid, SpProcStatus *status)
{
  SpThread *thread = sp_thread_find (self, tid);
  SpTraceeProcess *parent;

  if (!sp_procfs_read_status (NULL, tid, status, NULL) || thread != NULL ||
      status->tracer_pid != getpid ())
    return thread;

  thread = sp_thread_add (self, tid, status);
  thread->is_new = TRUE;
  if (sp_tracer_reports_processes (self))
    sp_thread_read_name (thread);

  parent = g_hash_table_lookup (self->processes, GINT_TO_POINTER (status->parent_pid));
  if (tid == status->pid && parent != NULL)
    {
      thread->process->is_guest = parent->is_guest;
      thread->process->stub = parent->stub;
      thread->process->gets_close_look = parent->gets_close_look;
    }

  thread->is_covered = thread->process->gets_close_look;

  sp_outbox_add (self,
                 (SpTracerEvent){ SP_TRACER_FORK, .pid = status->pid, .tid = tid,
                                  .parent_pid = status->parent_pid,
                                  .is_close_look = thread->is_covered },
                 thread->name, strlen (thread->name));
  return thread;
}

/* For a thread that has run no instruction since its creation or exec. */
static void
begin_thread (SpThread *thread, const SpProcStatus *status, const char *refusal)
{
  SpTraceeProcess *process = thread->process;

  if (process->is_guest)
    {
      thread->is_new = FALSE;
      sp_tracer_resume_or_release (thread, 0);
      return;
    }

  if (refusal == NULL)
    refusal = sp_admission_check_thread (process->tracer, status);

  if (refusal != NULL)
    sp_process_refuse (process, refusal);
  else if (!process->tracer->is_leaving)
    sp_timers_arm_fresh (thread, status);

  thread->is_new = FALSE;

  if (refusal != NULL && process->threads->len == 1 && !process->has_timers)
    sp_thread_detach (thread);
  else
    sp_thread_resume (thread, 0);
}

/* The recorder would ask for a close look at Python too, but only after its first milliseconds. */
static void
begin_program (SpThread *thread, const SpProcStatus *status)
{
  SpTraceeProcess *process = thread->process;
  gboolean needs_close_look;
  const char *refusal =
      sp_admission_check_program (process->tracer, process->pid, &needs_close_look);

  if (needs_close_look && !process->is_guest &&
      process->tracer->config.duty == SP_TRACER_DUTY_KERNEL)
    {
      process->gets_close_look = TRUE;
      sp_sampling_cover (thread);
    }

  begin_thread (thread, status, refusal);
}

static void
send_exec (SpTracer *self, gint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/cmdline", pid);
  g_autoptr (GString) data = NULL;
  g_autofree char *arguments = NULL;
  gsize size = 0;
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL))
    return;

  g_file_get_contents (path, &arguments, &size, NULL);
  data = g_string_append_c (g_string_new (stat.name), 0);
  g_string_append_len (data, arguments, (gssize) size);
  sp_outbox_add (self,
                 (SpTracerEvent){ SP_TRACER_EXEC, .pid = pid, .tid = pid, .image = stat.image },
                 data->str, data->len);
}

/* The exec has ended the other threads and all timers. The thread that made it now has the pid. */
static void
handle_exec (SpTracer *self, gint32 pid)
{
  SpTraceeProcess *before = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  gboolean is_guest = before != NULL && before->is_guest;
  SpProcStatus status;
  SpThread *thread;
  SpCpu cpu;

  if (!sp_procfs_read_status (NULL, pid, &status, NULL))
    return;

  for (guint n = before != NULL ? before->threads->len : 0; n > 0; n--)
    sp_thread_remove (before->threads->pdata[n - 1]);

  thread = sp_thread_add (self, pid, &status);
  thread->process->is_guest = is_guest;
  if (sp_tracer_reports_processes (self))
    send_exec (self, pid);

  if (!sp_cpu_read (pid, &cpu))
    begin_thread (thread, &status, "is not a 64-bit program");
  else if (sp_admission_needs_reexec (pid, &status))
    {
      sp_process_refuse (thread->process, "is privileged, or may not be read");
      thread->reexec_sp = SP_CPU_SP (&cpu);
      sp_thread_resume (thread, 0);
    }
  else if (self->config.duty == SP_TRACER_DUTY_ON_REQUEST)
    sp_thread_detach (thread);
  else
    begin_program (thread, &status);
}

/* A parent can reap a traced process only after we have, but its pidfd is readable before. GLib
 * takes that for an exit with status 0. So a thread is let go when it begins to exit. Only one that
 * was killed too quickly for that stop ends here as a zombie.
 */
static void
handle_exit (SpTracer *self, gint32 tid, gboolean is_zombie)
{
  SpThread *thread = sp_thread_find (self, tid);
  SpTraceeProcess *process = thread != NULL ? thread->process : NULL;

  if (process != NULL && tid == process->pid && !is_zombie && self->config.wants_last_maps)
    sp_sampling_send_maps (process, FALSE);

  if (process != NULL && process->threads->len > 1)
    {
      sp_outbox_add (
          self, (SpTracerEvent){ SP_TRACER_THREAD_EXIT, .pid = process->pid, .tid = tid }, NULL, 0);
      sp_thread_remove (thread);
      sp_timers_note_ended_thread (process);
    }
  else if (process != NULL)
    {
      SpTraceeProcess *parent =
          g_hash_table_lookup (self->processes, GINT_TO_POINTER (process->parent_pid));

      if (parent != NULL)
        parent->exiting_child = process->pid;

      sp_outbox_add (
          self,
          (SpTracerEvent){ SP_TRACER_EXIT, .pid = process->pid, .tid = tid,
                           .cpu_time = sp_read_process_clock (process->pid, SP_CLOCK_EXACT) },
          NULL, 0);
      sp_thread_remove (thread);
    }

  if (is_zombie)
    waitpid (tid, NULL, __WALL | WNOHANG);
  else
    sp_tracer_end_stop (self, tid, PTRACE_DETACH, 0);
}

static void
handle_timer (SpThread *thread, const siginfo_t *info)
{
  SpCpu cpu;

  thread->timer_id = info->si_timerid;

  if (sp_cpu_read (thread->tid, &cpu) &&
      !sp_inject_holds_address (thread->process, SP_CPU_PC (&cpu)))
    {
      sp_sampling_handle_timer (thread, &cpu, 1 + MAX (info->si_overrun, 0));

      /* A call that sets a mask of its own fails at once, if the signal was held back until then.
       */
      if ((gint64) SP_CPU_RESULT (&cpu) == -EINTR)
        sp_repair_resume_call (thread, &cpu);
      else if (thread->repair.state == SP_REPAIR_NONE)
        sp_timers_work (thread);
    }

  sp_thread_resume (thread, 0);
}

static void
handle_signal (SpThread *thread, int number)
{
  SpProcStatus status;
  siginfo_t info;
  SpCpu cpu;

  if (ptrace (PTRACE_GETSIGINFO, thread->tid, 0, &info) != 0)
    return;

  if (is_from_timer (&info))
    {
      handle_timer (thread, &info);
      return;
    }

  sp_signal_stop_woken (thread, &info);
  if (sp_signal_pass_on (thread, &info))
    number = 0;

  if (!thread->injection.is_active && sp_cpu_read (thread->tid, &cpu) &&
      sp_repair_is_suspect (thread, &cpu) &&
      sp_procfs_read_status (NULL, thread->tid, &status, NULL))
    {
      /* A write raises these two by itself, to tell why it has ended. */
      gboolean is_own = (number == SIGPIPE || number == SIGXFSZ) && info.si_pid == status.inner_pid;

      sp_repair_note_stop (thread, &cpu);
      if (is_own || (number != 0 && sp_signal_interrupts (&status, number)))
        sp_repair_yield_to_signal (thread);
      else
        sp_repair_resume_call (thread, &cpu);
    }

  thread->repair.blocked_call.number = -1;
  thread->exposed_at = sp_capture_current_time ();
  sp_tracer_resume_or_release (thread, number);
}

/* We asked for this stop, or the thread has got SIGCONT. */
static void
handle_trap (SpThread *thread)
{
  SpCpu cpu;

  if (!thread->injection.is_active && thread->reexec_sp == 0 && sp_cpu_read (thread->tid, &cpu))
    {
      sp_repair_note_stop (thread, &cpu);
      if (thread->off_tick.is_active)
        sp_sampling_handle_stop (thread, SP_PLACE_USER);

      /* After an injection the thread stops here again, as it is now. */
      if (thread->repair.state != SP_REPAIR_NONE || thread->is_wanted || !sp_timers_work (thread))
        sp_repair_resume_call (thread, &cpu);
    }

  thread->injection.is_returning = FALSE;
  thread->repair.blocked_call.number = -1;

  if (thread->is_wanted && !thread->injection.is_active && thread->reexec_sp == 0)
    sp_errand_take_thread (thread);
  if (!thread->is_held)
    sp_tracer_resume_or_release (thread, 0);
}

static void
handle_group_stop (SpThread *thread)
{
  thread->is_listening = TRUE;
  if (thread->is_wanted)
    sp_errand_take_thread (thread);
  if (!thread->is_held)
    sp_thread_listen (thread);
}

/* Before it reports the entry of a call, the kernel does work that it otherwise leaves for the way
 * out, and so may raise the timer's signal.
 */
static gboolean
has_timer_signal (const SpThread *thread)
{
  siginfo_t pending[8];
  long n = ptrace (PTRACE_PEEKSIGINFO, thread->tid,
                   &(struct __ptrace_peeksiginfo_args){ .nr = G_N_ELEMENTS (pending) }, pending);
  guint64 mask = 0;

  while (n > 0 && !is_from_timer (&pending[n - 1]))
    n--;

  return n > 0 && ptrace (PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask) == 0 &&
         !(mask & SP_SIGNAL_BIT (SP_TIMER_SIGNAL));
}

/* A stop or a signal of ours came just as the thread made a call, and would cut it short. The
 * thread goes back, to take that before the call.
 */
static gboolean
put_off_call (SpThread *thread)
{
  SpProcStatus status;
  SpCpu cpu;

  /* A seccomp filter would see a call with no number. */
  if (!sp_procfs_read_status (NULL, thread->tid, &status, NULL) ||
      sp_admission_check_thread (thread->process->tracer, &status) != NULL ||
      !sp_cpu_read (thread->tid, &cpu))
    return FALSE;

  sp_cpu_rewind_to_call (&cpu, &thread->call);
  return sp_cpu_skip_call (thread->tid, &cpu);
}

static void
handle_call (SpThread *thread, gboolean was_interrupted)
{
  struct __ptrace_syscall_info info;
  gboolean is_entry, was_in_call = thread->is_in_call;

  if (ptrace (PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) <= 0)
    return;

  if ((thread->is_in_call = is_entry = info.op == PTRACE_SYSCALL_INFO_ENTRY))
    {
      thread->call = (SpSystemCall){ (long) info.entry.nr };
      memcpy (thread->call.arguments, info.entry.args, sizeof thread->call.arguments);
      if (info.arch == AUDIT_ARCH_I386)
        sp_i386_translate_call (&thread->call, thread->tid);
    }

  if (thread->reexec_sp != 0)
    {
      sp_admission_reexec (thread, is_entry);
      return;
    }

  if (is_entry && !thread->injection.is_active)
    was_interrupted = was_interrupted || has_timer_signal (thread);

  if (thread->injection.is_active)
    {
      gboolean has_ended = !is_entry && info.stack_pointer == thread->injection.final_sp;

      if (has_ended && thread->injection.is_load)
        sp_load_finish (thread);
      else if (has_ended && !sp_timers_work (thread))
        sp_inject_finish (thread);
    }
  else if (is_entry && was_interrupted && thread->n_put_offs < MAX_PUT_OFFS &&
           put_off_call (thread))
    {
      thread->n_put_offs++;

      /* It is not asked to stop again before the call, or it might never get to make it. */
      thread->is_in_call = FALSE;
      if (thread->off_tick.is_active)
        sp_sampling_handle_stop (thread, SP_PLACE_CALL_ENTRY);
    }
  else if (is_entry || was_in_call)
    {
      if (thread->off_tick.is_active)
        sp_sampling_handle_stop (thread, is_entry ? SP_PLACE_CALL_ENTRY : SP_PLACE_CALL_EXIT);

      if (is_entry && thread->repair.state == SP_REPAIR_NONE)
        thread->entered_at = sp_capture_current_time ();

      /* The request to stop may cut the call, or may have. */
      if (was_interrupted)
        thread->repair.n_watched += 2;

      thread->n_put_offs = 0;
      if (is_entry)
        sp_repair_enter_call (thread);
      else
        sp_repair_exit_call (thread, info.exit.rval, was_interrupted);

      /* The call is over and will not be restarted, so a stop has nothing to cut. */
      if (!is_entry && !sp_result_asks_for_restart (info.exit.rval) && info.exit.rval != -EINTR &&
          sp_timers_need_restart (thread))
        sp_thread_interrupt (thread);
    }

  sp_thread_resume (thread, 0);
}

static void
handle_stop (SpTracer *self, gint32 tid, int event, int number)
{
  SpThread *thread = sp_thread_find (self, tid);
  gboolean was_interrupted;
  SpProcStatus status;
  gulong child;

  if (thread == NULL || thread->is_new)
    thread = ensure_thread (self, tid, &status);

  if (thread == NULL)
    {
      sp_tracer_end_stop (self, tid, PTRACE_DETACH,
                          event == 0 && number != SYSCALL_STOP ? number : 0);
      return;
    }

  thread->n_stops++;
  was_interrupted = thread->is_interrupted;
  thread->is_interrupted = thread->is_listening = FALSE;

  if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
    handle_group_stop (thread);
  else if (event == PTRACE_EVENT_STOP && thread->is_new)
    begin_thread (thread, &status, NULL);
  else if (event == PTRACE_EVENT_STOP)
    handle_trap (thread);
  else if (event != 0)
    {
      gboolean has_child = ptrace (PTRACE_GETEVENTMSG, tid, 0, &child) == 0;

      sp_repair_note_creation (thread, event == PTRACE_EVENT_CLONE);
      if (event != PTRACE_EVENT_CLONE)
        thread->exposed_at = sp_capture_current_time ();

      /* What a guest creates is a guest, and once this thread is gone nothing would tell. */
      if (has_child && thread->process->is_guest)
        ensure_thread (self, (gint32) child, &status);
      sp_tracer_resume_or_release (thread, 0);

      /* The new process is reported now, so that an exec of its creator comes after it. */
      if (has_child && !sp_thread_find (self, (gint32) child))
        ensure_thread (self, (gint32) child, &status);
    }
  else if (number == SYSCALL_STOP)
    handle_call (thread, was_interrupted);
  else
    handle_signal (thread, number);
}

gboolean
sp_tracer_handle_stop (SpTracer *self)
{
  siginfo_t info = { 0 };

  /* WNOWAIT leaves a signal with its thread, so that it is delivered even if we are killed. */
  if (waitid (P_ALL, 0, &info, WEXITED | WSTOPPED | WNOWAIT | WNOHANG | __WALL) != 0 ||
      info.si_pid == 0)
    return FALSE;

  if (info.si_code != CLD_TRAPPED || info.si_status >> 8 == PTRACE_EVENT_EXIT)
    handle_exit (self, info.si_pid, info.si_code != CLD_TRAPPED);
  else if (info.si_status >> 8 == PTRACE_EVENT_EXEC)
    handle_exec (self, info.si_pid);
  else
    handle_stop (self, info.si_pid, info.si_status >> 8, info.si_status & 0xff);

  sp_sampling_send (self);
  return TRUE;
}

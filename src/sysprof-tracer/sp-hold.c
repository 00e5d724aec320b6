/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "sp-errand.h"

/* Holds all threads of a process still, and tells the recorder what their registers hold. */

#define RETRY_NS (2 * SP_MS)
#define MAX_WAIT_FOR_CALL_NS (1000 * SP_MS)
#define MAX_WAIT_FOR_STOP_NS (5000 * SP_MS)

/* A hold ends early if the recorder is stopped, or gets stuck. */
#define CHECK_INTERVAL_NS (50 * SP_MS)
#define MAX_HOLD_NS (60000 * SP_MS)

#define MAX_VECTOR_SIZE (16 * 1024)

typedef struct
{
  SpErrand parent;
  gint64 next_look;
  guint n_wanted;
} Hold;

static void
hold_take_thread (SpErrand *errand, SpThread *thread)
{
  Hold *self = (Hold *) errand;

  /* The stop was only peeked at, and would be reported again and again. */
  waitid (P_PID, thread->tid, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG | __WALL);
  thread->is_held = TRUE;

  if (self->n_wanted <= 1)
    self->next_look = 0;
  else
    self->n_wanted--;
}

static gboolean
describe_thread (const SpThread *thread, GByteArray *data)
{
  guint64 words[(2 * sizeof (SpCpu) + MAX_VECTOR_SIZE) / 8];
  struct iovec vectors = { (guint8 *) words + 2 * sizeof (SpCpu), MAX_VECTOR_SIZE };
  SpHeldThread held = { 0 };
  SpCpu cpu;

  if (!sp_cpu_read (thread->tid, &cpu) ||
      ptrace (PTRACE_GETREGSET, thread->tid, sp_cpu_get_vector_set (), &vectors) != 0)
    return FALSE;

  /* After a repair, the thread gets the registers back that it had before. */
  memcpy (words, &cpu, sizeof cpu);
  memcpy ((guint8 *) words + sizeof cpu,
          thread->repair.state != SP_REPAIR_NONE ? &thread->repair.original : &cpu, sizeof cpu);
  for (gsize i = 0; i < (2 * sizeof cpu + vectors.iov_len) / 8; i++)
    if (words[i] != 0)
      words[held.n_words++] = words[i];

  held.sp = SP_CPU_SP (&cpu);
  held.thread_pointer = sp_cpu_get_thread_pointer (thread->tid, &cpu);
  g_byte_array_append (data, (const guint8 *) &held, sizeof held);
  g_byte_array_append (data, (const guint8 *) words, held.n_words * sizeof *words);
  return TRUE;
}

static void
report (SpErrand *errand)
{
  const SpTraceeProcess *process =
      g_hash_table_lookup (errand->tracer->processes, GINT_TO_POINTER (errand->pid));
  g_autoptr (GByteArray) data = g_byte_array_new ();

  for (guint i = 0; process != NULL && i < process->threads->len; i++)
    {
      const SpThread *thread = process->threads->pdata[i];

      if (thread->is_held && !describe_thread (thread, data))
        {
          sp_errand_fail (errand, "the registers of thread %d cannot be read", thread->tid);
          return;
        }
    }

  if (data->len > 0)
    sp_errand_succeed (errand, data->data, data->len);
  else
    sp_errand_fail (errand, "it has ended");
}

typedef struct
{
  gint32 tid;
  gboolean is_blocked;
  SpSystemCall call;
} Candidate;

/* Lists the threads that are not held yet. Returns one that a stop could harm now, or 0. */
static gint32
list_candidates (Hold *self, const GArray *tids, GArray *candidates)
{
  SpErrand *errand = &self->parent;
  gint32 obstacle = 0;

  for (guint i = 0; tids != NULL && i < tids->len; i++)
    {
      Candidate candidate = { g_array_index (tids, gint32, i) };
      const SpThread *thread = sp_thread_find (errand->tracer, candidate.tid);
      SpThreadStatus status;
      SpProcStat stat;

      if ((thread != NULL && thread->is_held) ||
          !sp_procfs_read_stat (NULL, errand->pid, candidate.tid, &stat, NULL) || stat.exiting)
        continue;

      status = sp_system_call_read (&candidate.call, errand->pid, candidate.tid);
      candidate.is_blocked = status == SP_THREAD_STATUS_BLOCKED;
      g_array_append_val (candidates, candidate);

      if (stat.state != 't' && stat.state != 'T' &&
          (candidate.is_blocked ? !sp_call_is_resumable (errand->pid, &candidate.call)
                                : !sp_errand_may_stop_running (errand, candidate.tid)))
        obstacle = candidate.tid;
    }

  return obstacle;
}

static void
gather (Hold *self, gint64 now)
{
  SpErrand *errand = &self->parent;
  g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, errand->pid, NULL);
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  gint32 obstacle = list_candidates (self, tids, candidates);
  g_autoptr (GArray) later = NULL;

  if (candidates->len == 0)
    {
      /* A thread that ended while the list was read may have started another. */
      later = sp_procfs_list_threads (NULL, errand->pid, NULL);
      list_candidates (self, later, candidates);
      if (candidates->len == 0)
        report (errand);
    }
  else if (obstacle != 0 && now > errand->began + MAX_WAIT_FOR_CALL_NS)
    sp_errand_fail (errand, "a stop could have cut a system call of thread %d short", obstacle);
  else if (now > errand->began + MAX_WAIT_FOR_STOP_NS)
    sp_errand_fail (errand, "thread %d did not stop", g_array_index (candidates, Candidate, 0).tid);
  else if (obstacle == 0)
    for (self->n_wanted = 0; self->n_wanted < candidates->len && !errand->is_over; self->n_wanted++)
      {
        const Candidate *candidate = &g_array_index (candidates, Candidate, self->n_wanted);

        sp_errand_want_thread (errand, candidate->tid,
                               candidate->is_blocked ? &candidate->call : NULL);
      }
}

static gint64
hold_advance (SpErrand *errand, gint64 now)
{
  Hold *self = (Hold *) errand;
  SpProcStat recorder;

  if (now < self->next_look)
    return self->next_look;

  if (!errand->is_answered)
    gather (self, now);
  else
    errand->is_over =
        now > errand->began + MAX_HOLD_NS ||
        (sp_procfs_read_stat (NULL, getppid (), 0, &recorder, NULL) && recorder.state == 'T');

  self->next_look =
      sp_capture_current_time () + (errand->is_answered ? CHECK_INTERVAL_NS : RETRY_NS);
  return self->next_look;
}

SpErrand *
sp_hold_new (void)
{
  static const SpErrandClass klass = { hold_advance, hold_take_thread };
  Hold *self = g_new (Hold, 1);

  *self = (Hold){ { &klass } };
  return &self->parent;
}

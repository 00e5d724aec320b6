/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/ptrace.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "runtimes/sp-target-memory-private.h"
#include "sp-errand.h"

/* Has one thread of a running process load a module. The threads are stopped in turn, until one is
 * found where it may call dlopen(). That one runs the loader (see sp-cpu.h), which goes back by
 * itself, so the process survives if the tracer is killed at any moment.
 */

#define RETRY_NS SP_MS
#define PATIENCE_NS (5000 * SP_MS)

/* A stop begins some timeouts anew. So a thread in such a call is taken only if it has just begun
 * to wait, or if none has been found for this long.
 */
#define MAX_WAIT_FOR_TIMEOUT_NS (1000 * SP_MS)

/* The saved registers, dlopen() and the module take under half of this. */
#define STACK_NEEDED ((guint64) 96 * 1024)

#define MAX_MESSAGE_LENGTH 1024

typedef struct
{
  SpErrand parent;
  char *path;
  char *argument;
  SpProgram *program;

  gboolean is_checked;
  const char *obstacle; /* what the last try has failed on */
  gint64 next_try;
  gint32 tid;            /* the thread that was tried last */
  guint n_rounds;        /* through all threads */
  GHashTable *cpu_times; /* by tid */
} Load;

static guint64
push_text (gint32 tid, SpCpu *cpu, const char *text)
{
  gsize size = strlen (text) + 1;

  SP_CPU_SP (cpu) = (SP_CPU_SP (cpu) - size) / 16 * 16;
  return sp_memory_write (tid, SP_CPU_SP (cpu), text, size) ? SP_CPU_SP (cpu) : 0;
}

/* Signals wait until the thread is back, so that one can still interrupt the call that it was in.
 */
static gboolean
enter_loader (Load *self, SpThread *thread, SpCpu cpu, SpLoaderFrame *frame)
{
  SpInjection *injection = &thread->injection;
  guint64 loader = sp_inject_place_loader (thread), all = G_MAXUINT64;
  gint32 tid = thread->tid;

  g_clear_pointer (&injection->vectors, g_bytes_unref);
  g_clear_pointer (&injection->below_stack, g_bytes_unref);
  injection->original = cpu;
  injection->call.number = -1;

  sp_memory_grow_stack (tid, SP_CPU_SP (&cpu) - STACK_NEEDED);
  if (loader == 0 || ptrace (PTRACE_GETSIGMASK, tid, sizeof frame->mask, &frame->mask) != 0 ||
      !sp_cpu_enter_loader (tid, &cpu, loader, frame) ||
      (frame->path = push_text (tid, &cpu, self->path)) == 0 ||
      (frame->name = push_text (tid, &cpu, SP_TRACER_MODULE_ENTRY)) == 0 ||
      (frame->argument = push_text (tid, &cpu, self->argument)) == 0)
    return FALSE;

  G_STATIC_ASSERT (sizeof *frame % 16 == 0);
  SP_CPU_SP (&cpu) -= sizeof *frame;
  if (!sp_memory_write (tid, SP_CPU_SP (&cpu), frame, sizeof *frame) || !sp_cpu_write (tid, &cpu))
    return FALSE;

  ptrace (PTRACE_SETSIGMASK, tid, sizeof all, &all);
  injection->mask = frame->mask;
  injection->final_sp = SP_CPU_SP (&cpu);
  injection->is_active = injection->is_load = TRUE;
  return TRUE;
}

/* Returns NULL, or what has kept @thread from running the loader. */
static const char *
try_thread (Load *self, SpThread *thread)
{
  SpLoaderFrame frame = { 0 };
  const char *obstacle;
  gboolean is_final;
  guint64 limit;
  SpCpu cpu;

  if (thread->is_listening)
    return "it is stopped";
  if (!sp_cpu_read (thread->tid, &cpu))
    return "its registers cannot be read";
  if ((obstacle =
           sp_program_read (self->program, self->parent.pid, thread->tid, &frame, &is_final)))
    return obstacle;

  limit = sp_inject_find_stack_limit (thread, SP_CPU_SP (&cpu));
  if (limit == 0 || limit + STACK_NEEDED > SP_CPU_SP (&cpu))
    return "no thread had enough stack to spare";

  /* Only the tracer could add up the parts of a transfer. */
  if ((thread->repair.state != SP_REPAIR_NONE && thread->repair.n_done > 0) ||
      !sp_inject_may_divert (thread, &cpu) ||
      !sp_program_may_call_dlopen (self->program, thread, &cpu))
    return "no thread was found where it can safely load a library";

  return enter_loader (self, thread, cpu, &frame) ? NULL
                                                  : "its memory or its registers cannot be changed";
}

static void
load_take_thread (SpErrand *errand, SpThread *thread)
{
  Load *self = (Load *) errand;

  self->obstacle = try_thread (self, thread) ?: "the dynamic linker has not finished in time";
  self->next_try = sp_capture_current_time () + RETRY_NS;
}

static gboolean
has_just_run (Load *self, gint32 tid)
{
  sp_autofd int fd = sp_open_proc (self->parent.pid, tid, "schedstat");
  gpointer before = g_hash_table_lookup (self->cpu_times, GINT_TO_POINTER (tid)), now;
  char text[80] = "";

  if (read (fd, text, sizeof text - 1) <= 0)
    return FALSE;

  now = GSIZE_TO_POINTER (g_ascii_strtoull (text, NULL, 10));
  g_hash_table_insert (self->cpu_times, GINT_TO_POINTER (tid), now);
  return before != NULL && before != now;
}

/* One that runs may be in any call, so those that are blocked come first. */
static gboolean
want_if_harmless (Load *self, gint32 tid, gint64 now)
{
  SpErrand *errand = &self->parent;
  SpInterruptEffect effect;
  SpSystemCall call;

  switch (sp_system_call_read (&call, errand->pid, tid))
    {
    case SP_THREAD_STATUS_RUNNING:
      return self->n_rounds > 0 && sp_errand_may_stop_running (errand, tid) &&
             sp_errand_want_thread (errand, tid, NULL);
    case SP_THREAD_STATUS_BLOCKED:
      break;
    default:
      return FALSE;
    }

  if (sp_thread_read_state (errand->pid, tid) == 'T')
    sp_errand_fail (errand, "it is stopped");

  effect = sp_call_judge_interrupt (errand->pid, &call);
  return !errand->is_over && effect != SP_INTERRUPT_UNSAFE &&
         (effect == SP_INTERRUPT_SAFE || has_just_run (self, tid) ||
          now > errand->began + MAX_WAIT_FOR_TIMEOUT_NS) &&
         sp_errand_want_thread (errand, tid, &call);
}

/* The module makes system calls in every thread that allocates. */
static void
check_threads (SpErrand *errand, const GArray *tids)
{
  SpProcStatus status;

  for (guint i = 0; i < tids->len; i++)
    if (!sp_procfs_read_status (NULL, g_array_index (tids, gint32, i), &status, NULL))
      continue;
    else if (sp_admission_has_own_filter (errand->tracer, &status))
      sp_errand_fail (errand,
                      "it has a seccomp filter, which could kill it for a call of the module");
    else if (status.has_shadow_stack)
      sp_errand_fail (errand, "it has a shadow stack");
}

/* In a container the path may lead to another file, or to none. */
static gboolean
sees_module (Load *self, gint32 tid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root%s", tid, self->path);
  struct stat ours, theirs;

  return stat (self->path, &ours) == 0 && stat (path, &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Looks for what rules the process out, before any thread is stopped. */
static void
check_process (Load *self, gint32 tid, const GArray *tids)
{
  SpErrand *errand = &self->parent;
  gboolean is_final = FALSE;
  const char *obstacle =
      sp_program_read (self->program, errand->pid, tid, &(SpLoaderFrame){ 0 }, &is_final);

  self->is_checked = obstacle == NULL;
  self->obstacle = obstacle ?: "a stop could have cut a system call short in each of its threads";

  if (obstacle != NULL && is_final)
    sp_errand_fail (errand, "%s", obstacle);
  else if (obstacle != NULL)
    return;
  else if (!sees_module (self, tid))
    sp_errand_fail (errand, "it has other files, as in a container, and %s is not among them",
                    self->path);
  else if (!sp_inject_init ())
    sp_errand_fail (errand, "this kernel's vDSO has no room");
  else
    check_threads (errand, tids);
}

static void
try_next_thread (Load *self, gint64 now)
{
  SpErrand *errand = &self->parent;
  g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, errand->pid, NULL);
  gint32 living = sp_procfs_find_living_thread (errand->pid);

  if (tids == NULL || living == 0)
    {
      sp_errand_fail (errand, "it has ended");
      return;
    }

  if (!self->is_checked)
    check_process (self, living, tids);

  for (guint i = 0; self->is_checked && !errand->is_over && i < tids->len; i++)
    if (g_array_index (tids, gint32, i) > self->tid &&
        want_if_harmless (self, self->tid = g_array_index (tids, gint32, i), now))
      return;

  self->tid = 0;
  self->n_rounds += self->is_checked;
}

static gint64
load_advance (SpErrand *errand, gint64 now)
{
  Load *self = (Load *) errand;
  SpThread *thread = sp_thread_find (errand->tracer, self->tid);

  if (now > errand->began + PATIENCE_NS)
    sp_errand_fail (errand, "%s", self->obstacle);
  else if (now < self->next_try)
    return self->next_try;
  else if (thread == NULL || !(thread->is_wanted || thread->injection.is_load))
    try_next_thread (self, now);
  else if (thread->is_wanted && thread->is_in_call && !thread->injection.is_active)
    thread->is_wanted = thread->is_interrupted;

  return self->next_try = sp_capture_current_time () + RETRY_NS;
}

static void
load_clear (SpErrand *errand)
{
  Load *self = (Load *) errand;

  g_free (self->path);
  g_free (self->argument);
  sp_program_free (self->program);
  g_hash_table_unref (self->cpu_times);
}

static const SpErrandClass load_class = { load_advance, load_take_thread, load_clear };

static void
report (SpErrand *errand, const SpThread *thread)
{
  char message[MAX_MESSAGE_LENGTH] = "";
  SpLoaderFrame frame;

  if (!sp_memory_read (thread->tid, thread->injection.final_sp, &frame, sizeof frame))
    sp_errand_fail (errand, "it has ended");
  else if (frame.message != 0)
    {
      sp_thread_read_memory (errand->pid, thread->tid, frame.message, message, sizeof message - 1);
      sp_errand_fail (errand, "its dynamic linker says: %s", message);
    }
  else if (frame.result != 0)
    sp_errand_fail (errand, "the module cannot start there: %s", g_strerror ((int) frame.result));
  else
    sp_errand_succeed (errand, NULL, 0);

  errand->is_over = TRUE;
}

void
sp_load_finish (SpThread *thread)
{
  SpErrand *errand = thread->process->tracer->errand;

  if (errand != NULL && errand->klass == &load_class && ((Load *) errand)->tid == thread->tid)
    report (errand, thread);
  sp_inject_finish (thread);
}

SpErrand *
sp_load_new (const char *path, const char *argument)
{
  Load *self = g_new (Load, 1);

  *self = (Load){
    .parent.klass = &load_class,
    .path = g_strdup (path),
    .argument = g_strdup (argument),
    .program = sp_program_new (),
    .obstacle = "the tracer had no time for it",
    .cpu_times = g_hash_table_new (NULL, NULL),
  };
  return &self->parent;
}

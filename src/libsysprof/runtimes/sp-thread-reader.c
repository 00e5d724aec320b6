/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-thread-reader-private.h"

#include <signal.h>
#include <sys/ucontext.h>

#include "base/sp-allowance-private.h"
#include "binary/sp-binary-store-private.h"
#include "process/sp-cpu-clock-private.h"
#include "process/sp-procfs-private.h"

/* Reading a process's mappings takes at most one part in so many of a CPU, after the first so much.
 * A wait is read only once however long it lasts, so it may draw on a reserve beyond that.
 */
#define SCAN_PRICE 30
#define SCAN_BURST_NS G_GINT64_CONSTANT (2000000)
#define SCAN_RESERVE_NS G_GINT64_CONSTANT (200000000)
/* A runtime can be loaded at any time, so the mappings are read again at intervals that double. */
#define FIRST_SCAN_INTERVAL_USEC 20000
#define LAST_SCAN_INTERVAL_USEC 4000000

#define FORGET_AFTER_USEC (20 * G_USEC_PER_SEC)
#define MAX_GUARD_SIZE (1024 * 1024)

typedef struct
{
  guint64 start;
  guint64 end;
  gboolean is_stack;
} Range;

typedef struct
{
  SpBinary *binary; /* the store keeps it */
  guint64 bias;
  gpointer state; /* nullable */
} Attachment;

typedef struct
{
  GArray *ranges; /* of its readable memory, in order */
  Attachment attachments[SP_N_RUNTIMES];
  gint64 used_at;
  SpAllowance scans;
  gint64 latest_scan;
  gint64 scan_interval;
} Process;

struct _SpThreadReader
{
  GMutex lock;
  SpBinaryStore *store;
  SpTargetMemory *memory;
  GHashTable *processes; /* by pid */
  gint64 next_sweep;
};

static void
detach (Process *process, guint index)
{
  g_clear_pointer (&process->attachments[index].state, sp_runtimes[index]->free);
  process->attachments[index].binary = NULL;
}

static void
process_free (gpointer data)
{
  Process *process = data;

  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    detach (process, i);
  g_array_unref (process->ranges);
  g_free (process);
}

SpThreadReader *
sp_thread_reader_new (void)
{
  SpThreadReader *self = g_atomic_rc_box_new0 (SpThreadReader);

  g_mutex_init (&self->lock);
  self->store = sp_binary_store_new (NULL);
  self->memory = sp_target_memory_new ();
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, process_free);
  return self;
}

SpThreadReader *
sp_thread_reader_ref (SpThreadReader *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_reader (gpointer data)
{
  SpThreadReader *self = data;

  g_hash_table_unref (self->processes);
  sp_target_memory_free (self->memory);
  g_object_unref (self->store);
  g_mutex_clear (&self->lock);
}

void
sp_thread_reader_unref (SpThreadReader *self)
{
  g_atomic_rc_box_release_full (self, clear_reader);
}

void
sp_thread_reader_set_guards (SpThreadReader *self, GArray *guards)
{
  sp_target_memory_set_guards (self->memory, guards);
}

/* Returns the index of the runtime that @map is code of, or -1. */
static int
attach (SpThreadReader *self, Process *process, gint32 pid, const SpProcMap *map)
{
  SpBinaryRequest request = { map->path,           .inode = map->inode, .pid = pid,
                              .start = map->start, .end = map->end,     .offset = map->offset };
  g_autoptr (SpBinary) binary = NULL;
  g_autofree char *problem = NULL;
  Attachment *attachment;
  guint64 bias;
  int index;

  if (!map->executable || !sp_runtime_may_be_in (map->path) ||
      sp_module_kind_for_path (map->path, FALSE) != SP_MODULE_FILE ||
      (binary = sp_binary_store_find (self->store, &request, NULL)) == NULL ||
      (index = sp_runtime_recognize (binary)) < 0 || sp_runtimes[index]->read == NULL ||
      !sp_runtime_get_bias (binary, map->start, map->offset, &bias))
    return -1;

  /* The recorder attaches too, and tells the user of any problem. */
  attachment = &process->attachments[index];
  if (attachment->binary != binary || attachment->bias != bias)
    {
      detach (process, index);
      *attachment =
          (Attachment){ binary, bias, sp_runtimes[index]->attach (binary, bias, &problem) };
    }

  return index;
}

/* C libraries and coroutine libraries put a guard below each stack. */
static gboolean
is_stack (const SpProcMap *map, const SpProcMap *below)
{
  return g_str_equal (map->path, "[stack]") ||
         (map->inode == 0 && below != NULL && !below->readable && below->end == map->start &&
          below->end - below->start <= MAX_GUARD_SIZE);
}

static void
set_maps (SpThreadReader *self, Process *process, gint32 pid, const GArray *maps, gint64 now)
{
  guint found = 0;

  process->latest_scan = now + MAX (process->scan_interval, FIRST_SCAN_INTERVAL_USEC);
  g_array_set_size (process->ranges, 0);

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    {
      const SpProcMap *map = &g_array_index (maps, SpProcMap, i);
      Range range = { map->start, map->end, is_stack (map, i > 0 ? map - 1 : NULL) };
      int index = attach (self, process, pid, map);

      if (map->readable)
        g_array_append_val (process->ranges, range);
      found |= index >= 0 ? 1U << index : 0;
    }

  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    if (!(found >> i & 1))
      detach (process, i);
}

static void
scan (SpThreadReader *self, Process *process, gint32 pid, gint64 now)
{
  gint64 cpu_time = sp_read_own_cpu_time ();
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, pid, NULL);

  sp_allowance_spend (&process->scans, now * 1000, sp_read_own_cpu_time () - cpu_time);
  process->scan_interval =
      CLAMP (2 * process->scan_interval, FIRST_SCAN_INTERVAL_USEC, LAST_SCAN_INTERVAL_USEC);
  set_maps (self, process, pid, maps, now);
}

static int
compare_to_range (gconstpointer address, gconstpointer element)
{
  const Range *range = element;

  return (*(const guint64 *) address >= range->end) - (*(const guint64 *) address < range->start);
}

static const Range *
find_range (const Process *process, guint64 address)
{
  if (process->ranges->len == 0)
    return NULL;

  return bsearch (&address, process->ranges->data, process->ranges->len, sizeof (Range),
                  compare_to_range);
}

static gboolean
is_unused (gpointer pid, gpointer process, gpointer now)
{
  return ((Process *) process)->used_at < *(gint64 *) now - FORGET_AFTER_USEC;
}

static Process *
use_process (SpThreadReader *self, gint32 pid, gint64 now)
{
  Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));

  if (process == NULL)
    {
      process = g_new0 (Process, 1);
      process->ranges = g_array_new (FALSE, FALSE, sizeof (Range));
      process->scans = sp_allowance_make (SCAN_PRICE, SCAN_BURST_NS);
      g_hash_table_insert (self->processes, GINT_TO_POINTER (pid), process);
    }

  process->used_at = now;
  if (now >= self->next_sweep)
    {
      g_hash_table_foreach_remove (self->processes, is_unused, &now);
      self->next_sweep = now + FORGET_AFTER_USEC;
    }

  return process;
}

void
sp_thread_reader_set_maps (SpThreadReader *self, gint32 pid, const GArray *maps)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 now = g_get_monotonic_time ();

  set_maps (self, use_process (self, pid, now), pid, maps, now);
}

static Process *
ensure_process (SpThreadReader *self, const SpStillThread *thread)
{
  gint64 now = g_get_monotonic_time ();
  Process *process = use_process (self, thread->pid, now);
  gint64 allowance = sp_allowance_get (&process->scans, now * 1000);

  if ((allowance > 0 && now >= process->latest_scan) ||
      (allowance > (thread->is_waiting ? -SCAN_RESERVE_NS : 0) &&
       (find_range (process, thread->pc) == NULL ||
        (thread->has_more_stack && find_range (process, thread->sp) == NULL))))
    scan (self, process, thread->pid, now);

  return process;
}

/* The end of the stack that @sp is in, or @sp if that is not known. */
static guint64
find_stack_end (const Process *process, const SpStillThread *thread, guint64 sp)
{
  const Range *range = find_range (process, sp);

  /* A thread's own variables lie at the top of its stack. The main thread has them elsewhere. */
  if (thread->tid != thread->pid && thread->thread_pointer - sp <= SP_MAX_STACK_READ)
    return thread->thread_pointer;

  return range != NULL && range->is_stack ? MIN (range->end, sp + SP_MAX_STACK_READ) : sp;
}

static gsize
measure (const Process *process, const SpStillThread *thread)
{
  gsize size =
      thread->has_more_stack ? find_stack_end (process, thread, thread->sp) - thread->sp : 0;

  return size > thread->stack_size ? size : 0;
}

gsize
sp_thread_reader_measure (SpThreadReader *self, const SpStillThread *thread)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return measure (ensure_process (self, thread), thread);
}

/* If the thread is in a signal handler on a stack of its own, returns the stack pointer that was
 * interrupted. The kernel's context for the handler lies on that stack, and describes it. A pointer
 * and a length can look the same, so a word that the kernel always writes has to be there too.
 */
static guint64
find_interrupted_stack (const SpStillThread *thread)
{
#if defined(__x86_64__) || defined(__aarch64__)
#ifdef __x86_64__
  const gsize saved_sp = offsetof (ucontext_t, uc_mcontext.gregs[REG_RSP]);
  const gsize mark_at = offsetof (ucontext_t, uc_mcontext.gregs[REG_CSGSFS]);
  const guint32 expected = 0x33; /* the code segment */
#else
  const gsize saved_sp = offsetof (ucontext_t, uc_mcontext.sp);
  const gsize mark_at = offsetof (ucontext_t, uc_mcontext.__reserved);
  const guint32 expected = FPSIMD_MAGIC;
#endif

  for (gsize at = -thread->sp % 8; at + mark_at + 8 <= thread->stack_size; at += 8)
    {
      guint64 sp, base;
      guint32 mark;
      stack_t stack;

      memcpy (&stack, thread->stack + at + offsetof (ucontext_t, uc_stack), sizeof stack);
      base = GPOINTER_TO_SIZE (stack.ss_sp);
      if (thread->sp - base >= stack.ss_size || stack.ss_size > SP_MAX_STACK_READ ||
          thread->sp + at - base >= stack.ss_size)
        continue;

      memcpy (&sp, thread->stack + at + saved_sp, sizeof sp);
      memcpy (&mark, thread->stack + at + mark_at, sizeof mark);
      if (sp - base >= stack.ss_size && mark == expected)
        return sp;
    }
#endif

  return 0;
}

void
sp_thread_reader_read (SpThreadReader *self, const SpStillThread *thread, GByteArray *readings)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const Process *process = ensure_process (self, thread);
  guint64 interrupted = find_interrupted_stack (thread);
  gsize size = measure (process, thread);

  sp_target_memory_open (self->memory, thread->pid, thread->tid);

  if (size > 0)
    sp_readings_add_stack (readings, self->memory, thread->sp, thread->sp + size);
  if (interrupted != 0)
    sp_readings_add_stack (
        readings, self->memory, interrupted,
        MAX (find_stack_end (process, thread, interrupted), interrupted + 32 * 1024));

  for (guint i = 0; i < SP_N_RUNTIMES; i++)
    if (process->attachments[i].state != NULL)
      sp_runtimes[i]->read (process->attachments[i].state, self->memory, thread, readings);
}

const char *
sp_thread_reader_find_lock (SpThreadReader *self,
                            gint32 pid,
                            gint32 tid,
                            guint64 address,
                            gint32 *holder)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const Process *process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
  const char *name = NULL;

  sp_target_memory_open (self->memory, pid, tid);

  for (guint i = 0; process != NULL && name == NULL && i < SP_N_RUNTIMES; i++)
    if (process->attachments[i].state != NULL && sp_runtimes[i]->find_lock != NULL)
      name =
          sp_runtimes[i]->find_lock (process->attachments[i].state, self->memory, address, holder);

  return name;
}

void
sp_thread_reader_forget (SpThreadReader *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_remove (self->processes, GINT_TO_POINTER (pid));
}

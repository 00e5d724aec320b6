/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/waits/sp-i386-calls-private.h"
#include "sp-tracer.h"

/* A timer can be created only from inside its process. So a stopped thread is pointed at the stub
 * (see sp-cpu.h), with the calls to make on its stack. The stub goes back by itself, so the thread
 * survives if the tracer is killed at any moment.
 */

#define MAX_GUARD_SIZE ((guint64) 128 * 1024)
#define MAX_VDSO_SIZE ((gsize) 64 * 1024)

/* It goes into the padding at the end of the vDSO, which every program has, static or not. */
typedef struct
{
  guint8 code[64];
  struct itimerspec period;
  guint64 ignore[4]; /* the kernel's struct sigaction */
} Stub;

typedef struct
{
  gint64 number;
  gint64 arguments[4];
  gint64 spare;
} Record;

/* What the stub takes off the stack. Only the last records are used. With the red zone it is under
 * 512 bytes, which even the stack of a goroutine has to spare.
 */
typedef struct
{
  Record records[SP_MAX_INJECTED_CALLS + 1];
  gint64 end[2];
  struct sigevent event;
  guint64 mask[2];
  guint64 saved[SP_STUB_N_SAVED];
} Frame;

G_STATIC_ASSERT (offsetof (Frame, saved) - offsetof (Frame, event) == SP_STUB_DATA_SIZE);
G_STATIC_ASSERT (sizeof (Frame) + SP_RED_ZONE <= 512);

/* All 64-bit processes have the same vDSO as this one. */
static const guint8 *own_vdso;
static gsize stub_offset;
static gsize used_size;

gboolean
sp_inject_init (void)
{
  const Elf64_Ehdr *header = GSIZE_TO_POINTER (getauxval (AT_SYSINFO_EHDR));
  const Elf64_Phdr *segments;
  gsize page = getpagesize (), file_size;

  if (header == NULL || (gsize) (sp_stub_end - sp_stub_start) > sizeof ((Stub *) NULL)->code)
    return FALSE;

  own_vdso = (const guint8 *) header;
  segments = (gconstpointer) (own_vdso + header->e_phoff);
  file_size = header->e_shoff + (gsize) header->e_shnum * header->e_shentsize;
  stub_offset = (file_size + page - 1) / page * page - sizeof (Stub);

  /* At worst it covers section headers, which no running program reads. */
  for (guint i = 0; i < header->e_phnum; i++)
    used_size = MAX (used_size, segments[i].p_offset + segments[i].p_filesz);

  return used_size <= stub_offset;
}

/* The program may have moved or replaced its vDSO, so it is looked at each time. */
static gboolean
write_to_vdso (const SpThread *thread, guint64 vdso, gsize offset, const void *data, gsize size)
{
  Elf64_Ehdr header;

  return sp_memory_read (thread->tid, vdso, &header, sizeof header) &&
         memcmp (&header, own_vdso, sizeof header) == 0 &&
         sp_memory_write_code (thread->tid, vdso + offset, data, size);
}

#ifdef __x86_64__
/* A 32-bit program has another vDSO, so its own copy has to tell the place. Returns 0 if none. */
static guint64
find_i386_stub (const SpThread *thread, guint64 vdso)
{
  gsize page = getpagesize (), offset;
  Elf32_Ehdr header;

  if (!sp_memory_read (thread->tid, vdso, &header, sizeof header) ||
      memcmp (header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_386)
    return 0;

  offset = (header.e_shoff + (gsize) header.e_shnum * header.e_shentsize + page - 1) / page * page -
           sizeof (Stub);
  return offset >= header.e_shoff && offset < MAX_VDSO_SIZE ? vdso + offset : 0;
}
#endif

static gboolean
write_stub (const SpThread *thread, const SpCpu *cpu, Stub *stub)
{
  SpTraceeProcess *process = thread->process;
  guint64 vdso = sp_memory_get_auxiliary (thread->tid, AT_SYSINFO_EHDR);

#ifdef __x86_64__
  if (SP_CPU_IS_32_BIT (cpu))
    {
      guint64 address = find_i386_stub (thread, vdso);

      if (address == 0 || !sp_memory_write_code (thread->tid, address, stub, sizeof *stub))
        return FALSE;

      process->stub = address;
      return TRUE;
    }
#endif

  if (!write_to_vdso (thread, vdso, stub_offset, stub, sizeof *stub))
    return FALSE;

  process->stub = vdso + stub_offset;
  return TRUE;
}

/* It fails for a thread that runs code of another width than its program's, as under Wine. */
static gboolean
ensure_stub (SpThread *thread, const SpCpu *cpu)
{
  SpTraceeProcess *process = thread->process;
  const guint8 *start = sp_stub_start, *end = sp_stub_end;
  gint64 period = process->tracer->config.period;
  struct timespec interval = { period / 1000000000, period % 1000000000 };
  Stub wanted = { .period = { interval, interval }, .ignore = { (guint64) SIG_IGN } };
  Stub found;

#ifdef __x86_64__
  if (SP_CPU_IS_32_BIT (cpu))
    {
      start = sp_i386_stub_start;
      end = sp_i386_stub_end;
    }
#endif
  memcpy (wanted.code, start, end - start);

  /* The first sample comes after part of a period, or short threads would never have one. */
  wanted.period.it_value = (struct timespec){ period / 2 / 1000000000, period / 2 % 1000000000 };

  /* NOLINTBEGIN(bugprone-suspicious-memory-comparison): it has no padding */
  return (process->stub != 0 && sp_memory_read (thread->tid, process->stub, &found, sizeof found) &&
          memcmp (&found, &wanted, sizeof found) == 0) ||
         write_stub (thread, cpu, &wanted);
  /* NOLINTEND(bugprone-suspicious-memory-comparison) */
}

/* It lies just before the stub. */
guint64
sp_inject_place_loader (SpThread *thread)
{
  guint64 vdso = sp_memory_get_auxiliary (thread->tid, AT_SYSINFO_EHDR);
  gsize size = sp_loader_end - sp_loader_start, offset = stub_offset - size;

  return offset >= used_size && write_to_vdso (thread, vdso, offset, sp_loader_start, size)
             ? vdso + offset
             : 0;
}

gboolean
sp_inject_holds_address (const SpTraceeProcess *process, guint64 address)
{
  return address - process->stub < sizeof (Stub);
}

/* The kernel aborts a restartable sequence whose thread is preempted. It would miss the preemption
 * of a thread that we took out of the sequence and put back later.
 */
static gboolean
is_in_restartable_sequence (gint32 tid, guint64 pc)
{
  struct __ptrace_rseq_configuration configuration;
  guint64 area[2];     /* the CPU, and the address of the current sequence */
  guint64 sequence[3]; /* flags, its start and its length */

  return ptrace (PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof configuration, &configuration) > 0 &&
         sp_memory_read (tid, configuration.rseq_abi_pointer, area, sizeof area) &&
         sp_memory_read (tid, area[1], sequence, sizeof sequence) && pc - sequence[1] < sequence[2];
}

gboolean
sp_inject_may_divert (const SpThread *thread, const SpCpu *cpu)
{
  gsize size = sp_loader_end - sp_loader_start;
  guint64 loader = sp_memory_get_auxiliary (thread->tid, AT_SYSINFO_EHDR) + stub_offset - size;

  return SP_CPU_PC (cpu) - loader >= size + sizeof (Stub) &&
         !is_in_restartable_sequence (thread->tid, SP_CPU_PC (cpu));
}

static guint64
get_frame_address (guint64 sp)
{
  return sp - SP_RED_ZONE - sizeof (Frame);
}

/* Sets @found to the mapping that holds @sp, without its path, and returns whether that is one
 * stack. The stacks of coroutines may lie side by side, and what is below one belongs to another.
 */
static gboolean
find_stack (const SpThread *thread, guint64 sp, SpProcMap *found, gboolean *grows)
{
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, thread->process->pid, NULL);

  for (guint i = 1; maps != NULL && i < maps->len; i++)
    {
      const SpProcMap *map = &g_array_index (maps, SpProcMap, i), *guard = map - 1;

      if (sp < map->start || sp >= map->end)
        continue;

      *found = (SpProcMap){ map->start, map->end };
      *grows = g_str_equal (map->path, "[stack]");
      return *grows || (!guard->readable && guard->end == map->start &&
                        guard->end - guard->start <= MAX_GUARD_SIZE);
    }

  return FALSE;
}

gboolean
sp_inject_has_room (const SpThread *thread, guint64 low, guint64 high)
{
  gboolean grows;
  SpProcMap map;

  return find_stack (thread, high, &map, &grows) && map.start <= get_frame_address (low);
}

guint64
sp_inject_find_stack_limit (const SpThread *thread, guint64 sp)
{
  struct rlimit limit;
  gboolean grows;
  SpProcMap map;

  if (!find_stack (thread, sp, &map, &grows))
    return 0;
  if (!grows || prlimit (thread->process->pid, RLIMIT_STACK, NULL, &limit) != 0)
    return map.start;

  return map.end - MIN (limit.rlim_cur, map.end / 2);
}

static gboolean
save_below_stack (SpThread *thread)
{
  SpInjection *injection = &thread->injection;
  guint64 address = get_frame_address (SP_CPU_SP (&injection->original));
  Frame frame;

  if (thread->tid == thread->process->pid)
    sp_memory_grow_stack (thread->tid, address);
  if (!sp_memory_read (thread->tid, address, &frame, sizeof frame))
    return FALSE;

  injection->below_stack = g_bytes_new (&frame, sizeof frame);
  return TRUE;
}

static gint64
resolve_argument (const SpThread *thread, guint64 frame, guint index, gint64 argument)
{
  switch (argument)
    {
    case SP_ARGUMENT_EVENT:
      return (gint64) (frame + offsetof (Frame, event));
    case SP_ARGUMENT_NEXT:
      return (gint64) (frame + (index + 1) * sizeof (Record) + offsetof (Record, arguments));
    case SP_ARGUMENT_PERIOD:
      return (gint64) (thread->process->stub + offsetof (Stub, period));
    case SP_ARGUMENT_IGNORE:
      return (gint64) (thread->process->stub + offsetof (Stub, ignore));
    default:
      return argument;
    }
}

/* The compatible struct sigevent has a value of 32 bits, and so its other fields come earlier. */
static void
adapt_to_i386 (Frame *frame, guint first)
{
  const gint32 event[] = { frame->event.sigev_value.sival_int, frame->event.sigev_signo,
                           frame->event.sigev_notify, frame->event._sigev_un._tid };

  memcpy (&frame->event, event, sizeof event);
  for (guint i = first; i < G_N_ELEMENTS (frame->records); i++)
    frame->records[i].number = sp_i386_get_number (frame->records[i].number);
}

/* With @is_watched, signals wait until the thread is back, so that one of them can still interrupt
 * the system call that it was in. The stub's last call lets them in again.
 */
static gboolean
enter_stub (SpThread *thread, const SpBatch *batch, SpCpu cpu, gboolean is_watched)
{
  guint64 address = get_frame_address (SP_CPU_SP (&cpu)), all = G_MAXUINT64;
  Frame frame = { .end = { -1 }, .event = batch->event, .mask = { thread->injection.mask } };
  guint first = G_N_ELEMENTS (frame.records) - batch->n_calls - is_watched;
  gsize unused = first * sizeof (Record);

  for (guint i = 0; i < batch->n_calls; i++)
    {
      Record *record = &frame.records[first + i];

      record->number = batch->calls[i].number;
      for (guint j = 0; j < G_N_ELEMENTS (record->arguments); j++)
        record->arguments[j] =
            resolve_argument (thread, address, first + i, batch->calls[i].arguments[j]);
    }

  if (is_watched)
    frame.records[SP_MAX_INJECTED_CALLS] = (Record){
      SYS_rt_sigprocmask,
      { SP_STUB_LAST_ARGUMENT, (gint64) (address + offsetof (Frame, mask)), 0, sizeof all },
    };

  if (SP_CPU_IS_32_BIT (&cpu))
    adapt_to_i386 (&frame, first);

  sp_cpu_enter_stub (&cpu, thread->process->stub, address + unused, frame.saved);
  if (!sp_memory_write (thread->tid, address + unused, (guint8 *) &frame + unused,
                        sizeof frame - unused) ||
      !sp_cpu_write (thread->tid, &cpu))
    return FALSE;

  if (is_watched)
    ptrace (PTRACE_SETSIGMASK, thread->tid, sizeof all, &all);

  thread->injection.is_active = thread->injection.is_marked = is_watched;
  thread->injection.final_sp = address + offsetof (Frame, end);
  return TRUE;
}

gboolean
sp_inject (SpThread *thread, const SpBatch *batch, gboolean is_fresh)
{
  SpInjection *injection = &thread->injection;
  SpCpu *cpu = &injection->original;

  if (injection->is_active)
    return enter_stub (thread, batch, *cpu, TRUE);

  if (!sp_cpu_read (thread->tid, cpu) || !ensure_stub (thread, cpu) ||
      sp_inject_holds_address (thread->process, SP_CPU_PC (cpu)) ||
      (!SP_STUB_IS_EXACT && SP_CPU_SP (cpu) % 16 != 0))
    return FALSE;

  /* The stop of an exec comes before the call has its result. No register holds anything yet. */
  if (is_fresh && !thread->is_new)
    SP_CPU_RESULT (cpu) = 0;
  if (is_fresh && (SP_STUB_IS_EXACT || !thread->is_new))
    return enter_stub (thread, batch, *cpu, FALSE);

  /* The stub's calls replace what the kernel remembers of the thread's own. */
  if (!injection->is_returning)
    {
      injection->call = thread->repair.blocked_call;
      if (!sp_cpu_get_finished_call (thread->tid, cpu, &injection->call))
        injection->call.number = -1;
    }

  g_clear_pointer (&injection->vectors, g_bytes_unref);
  g_clear_pointer (&injection->below_stack, g_bytes_unref);
  return (is_fresh ||
          (!is_in_restartable_sequence (thread->tid, SP_CPU_PC (cpu)) &&
           sp_cpu_save_vectors (thread->tid, &injection->vectors) && save_below_stack (thread))) &&
         ptrace (PTRACE_GETSIGMASK, thread->tid, sizeof injection->mask, &injection->mask) == 0 &&
         enter_stub (thread, batch, *cpu, TRUE);
}

void
sp_inject_finish (SpThread *thread)
{
  SpInjection *injection = &thread->injection;

  injection->is_marked &= !injection->is_load;
  injection->is_active = injection->is_load = FALSE;
  injection->is_returning = TRUE;
  sp_cpu_write (thread->tid, &injection->original);
  if (injection->vectors != NULL)
    sp_cpu_restore_vectors (thread->tid, injection->vectors);
  if (injection->below_stack != NULL)
    sp_memory_write (thread->tid, get_frame_address (SP_CPU_SP (&injection->original)),
                     g_bytes_get_data (injection->below_stack, NULL), sizeof (Frame));

  /* The kernel restarts an interrupted call only on its way through the handling of signals. This
   * takes the thread there, before it runs any instruction.
   */
  sp_thread_interrupt (thread);
}

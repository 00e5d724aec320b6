/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-thread-copy-private.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <sysprof-capture.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "process/sp-procfs-private.h"
#include "sources/waits/sp-i386-calls-private.h"
#include "unwind/sp-architecture-private.h"

#define MAX_CHAIN 1024

/* On a machine that we cannot unwind, the program counter and the stack pointer are stored under
 * x86-64's register numbers, and stacks have one frame.
 */
static const SpArchitecture *
get_architecture (void)
{
  return sp_architecture_find (sp_machine_get_host ()) ?: &sp_architecture_x86_64;
}

SpThreadCopy *
sp_thread_copy_new (gsize max_size)
{
  SpThreadCopy *self = g_malloc (sizeof *self + max_size);

  *self = (SpThreadCopy){ 0 };
  return self;
}

#if defined(__x86_64__)

void
sp_thread_copy_set_registers (SpThreadCopy *self, const struct user_regs_struct *regs)
{
  self->registers = (SpRegisters){
    0xff01ff,
    { regs->rax, regs->rbx, regs->rcx, regs->rdx, regs->rsi, regs->rdi, regs->rbp, regs->rsp,
      regs->rip, [16] = regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
      regs->r15 },
  };
  self->is_32_bit = regs->cs == SP_I386_CODE_SEGMENT;
  self->thread_pointer = regs->fs_base;
}

#elif defined(__aarch64__)

/* x0 to x30, sp and pc are in perf's order already. */
void
sp_thread_copy_set_registers (SpThreadCopy *self, const struct user_regs_struct *regs)
{
  self->registers.known = ~(G_MAXUINT64 << SP_N_REGISTERS);
  memcpy (self->registers.values, regs, sizeof self->registers.values);
}

#endif

void
sp_thread_copy_read_stack (SpThreadCopy *self, gint32 pid, gint32 tid, gsize max_size)
{
  const SpArchitecture *architecture = get_architecture ();
  guint64 sp = self->registers.values[architecture->perf_numbers[architecture->sp]];

  self->size = sp_thread_read_memory (pid, tid, sp, self->bytes, max_size);
  self->has_more = self->size == max_size;
}

SpStillThread
sp_thread_copy_describe (const SpThreadCopy *self, gint32 pid, gint32 tid)
{
  const SpArchitecture *architecture = get_architecture ();

  return (SpStillThread){ pid,
                          tid,
                          self->registers.values[architecture->perf_pc],
                          self->registers.values[architecture->perf_numbers[architecture->sp]],
                          self->thread_pointer,
                          self->bytes,
                          self->size,
                          self->has_more,
                          self->is_waiting,
                          architecture->machine == EM_AARCH64 ? self->registers.values[28] : 0 };
}

static SpReadings
get_readings (const SpThreadCopy *self)
{
  return (SpReadings){ (const guint8 *) self + sp_thread_copy_get_size (self) - self->readings_size,
                       self->readings_size };
}

SpThreadCopy *
sp_thread_copy_finish (SpThreadCopy *self, SpThreadReader *reader, gint32 pid, gint32 tid)
{
  g_autoptr (GByteArray) readings = g_byte_array_new ();
  SpStillThread thread = sp_thread_copy_describe (self, pid, tid);

  if (reader != NULL)
    sp_thread_reader_read (reader, &thread, readings);

  self->readings_size = readings->len;
  self = g_realloc (self, sp_thread_copy_get_size (self));
  memset (self->bytes + self->size, 0, -self->size % 8);
  if (readings->len > 0)
    memcpy ((guint8 *) get_readings (self).bytes, readings->data, readings->len);
  return self;
}

static void
set_register (SpRegisters *registers, guint number, guint64 value)
{
  registers->known |= G_GUINT64_CONSTANT (1) << number;
  registers->values[number] = value;
}

void
sp_thread_copy_set_frame (SpThreadCopy *self, guint64 pc, guint64 sp, guint64 fp)
{
  const SpArchitecture *architecture = get_architecture ();

  set_register (&self->registers, architecture->perf_pc, pc);
  set_register (&self->registers, architecture->perf_numbers[architecture->sp], sp);
  set_register (&self->registers, architecture->perf_numbers[architecture->fp], fp);
}

/* Calls that are not listed would restart their timeout, or return a partial result. */
gboolean
sp_system_call_survives_stop (const SpSystemCall *call)
{
  switch (call->number)
    {
#ifdef __x86_64__
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return (gint32) call->arguments[3] < 0;
    case SYS_pause:
    case SYS_poll:
    case SYS_select:
#endif
    case SYS_clock_nanosleep:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_restart_syscall:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
      return TRUE;
    default:
      return FALSE;
    }
}

/* A 32-bit program mostly waits in its vDSO, just below 4 GiB, where a 64-bit one has no code. */
static gboolean
waits_in_32_bit_code (gint32 pid, gint32 tid, guint64 pc, guint64 sp)
{
  guint16 instruction;

  return (pc | sp) <= G_MAXUINT32 &&
         (pc > G_MAXINT32 ||
          (sp_thread_read_memory (pid, tid, pc - sizeof instruction, &instruction,
                                  sizeof instruction) == sizeof instruction &&
           instruction == SP_I386_CALL_INSTRUCTION));
}

SpThreadStatus
sp_system_call_read (SpSystemCall *call, gint32 pid, gint32 tid)
{
  sp_autofd int fd = sp_open_proc (pid, tid, "syscall");
  char text[256], *at, state;
  gint64 from = sp_capture_current_time ();
  gssize length = fd >= 0 ? read (fd, text, sizeof text - 1) : -1;

  if (length <= 0)
    return length == 0 || errno == ENOENT || errno == ESRCH ? SP_THREAD_STATUS_GONE
                                                            : SP_THREAD_STATUS_DENIED;

  /* "running", "-1 SP PC" or "NUMBER ARGUMENT... SP PC" */
  text[length] = 0;
  if (text[0] == 'r')
    return SP_THREAD_STATUS_RUNNING;

  *call = (SpSystemCall){ g_ascii_strtoll (text, &at, 10), .read_from = from };
  for (guint i = 0; call->number >= 0 && i < G_N_ELEMENTS (call->arguments); i++)
    call->arguments[i] = g_ascii_strtoull (at, &at, 16);
  call->sp = g_ascii_strtoull (at, &at, 16);
  call->pc = g_ascii_strtoull (at, &at, 16);

  /* The program counter is 0 for a zombie and for a kernel thread. */
  if (call->pc == 0)
    return SP_THREAD_STATUS_GONE;

  state = call->number < 0 ? sp_thread_read_state (pid, tid) : 0;
  call->is_faulting = state == 'D' || state == 'S';

  call->is_32_bit = get_architecture ()->machine == EM_X86_64 &&
                    waits_in_32_bit_code (pid, tid, call->pc, call->sp);
  if (call->is_32_bit)
    sp_i386_translate_call (call, tid);
  return SP_THREAD_STATUS_BLOCKED;
}

SpThreadCopy *
sp_thread_copy_new_blocked (SpThreadReader *reader,
                            gint32 pid,
                            gint32 tid,
                            gsize max_size,
                            SpSystemCall *call)
{
  const SpArchitecture *architecture = get_architecture ();
  SpThreadCopy *self = sp_thread_copy_new (max_size);

  self->is_waiting = TRUE;
  self->is_32_bit = call->is_32_bit;
  set_register (&self->registers, architecture->perf_pc, call->pc);
  set_register (&self->registers, architecture->perf_numbers[architecture->sp], call->sp);
  sp_thread_copy_read_stack (self, pid, tid, max_size);
  call->read_until = sp_capture_current_time ();

  self = sp_thread_copy_finish (self, reader, pid, tid);
  if (self->readings_size > 0)
    call->read_until = sp_capture_current_time ();
  return self;
}

char
sp_thread_read_state (gint32 pid, gint32 tid)
{
  SpProcStat stat;

  return sp_procfs_read_stat (NULL, pid, tid, &stat, NULL) ? stat.state : 0;
}

void
sp_copy_unwinder_init (SpCopyUnwinder *self, SpRecording *recording, gboolean frame_pointers)
{
  *self = (SpCopyUnwinder){ sp_recording_lock_tracker (recording), sp_unwinder_new (NULL, NULL),
                            .frame_pointers = frame_pointers };
  sp_unwinder_set_guide (self->unwinder,
                         sp_runtime_guide_get_guide (sp_tracker_get_runtimes (self->tracker)));
  sp_recording_unlock_tracker (recording);
}

void
sp_copy_unwinder_clear (SpCopyUnwinder *self)
{
  g_clear_pointer (&self->unwinder, sp_unwinder_free);
  sp_fp_search_clear (&self->search);
}

static guint16
get_machine (const SpThreadCopy *copy)
{
  return copy->is_32_bit ? EM_386 : sp_machine_get_host ();
}

guint
sp_copy_unwinder_unwind (SpCopyUnwinder *self,
                         const SpThreadCopy *copy,
                         const SpProcess *process,
                         gint64 time,
                         gint32 tid,
                         guint64 *addresses,
                         guint max_addresses,
                         gboolean *truncated)
{
  const SpArchitecture *architecture =
      sp_architecture_find (get_machine (copy)) ?: get_architecture ();
  SpUnwindInput input = { process,
                          time,
                          get_machine (copy),
                          &copy->registers,
                          copy->bytes,
                          copy->size,
                          .readings = get_readings (copy) };
  gboolean knows_fp = copy->registers.known >> architecture->perf_numbers[architecture->fp] & 1;
  guint64 chain[MAX_CHAIN];
  gboolean whole;
  guint n;

  if ((self->frame_pointers && knows_fp) || input.machine != architecture->machine)
    {
      input.registers = NULL;
      input.chain = chain;
      input.n_chain = sp_architecture_walk_frame_pointers (
          architecture, &copy->registers, copy->bytes, copy->size, chain, MAX_CHAIN);
    }

  if (tid != 0)
    sp_tracker_take_thread_name (self->tracker, process, time, tid, &input.readings);

  addresses[0] = SP_CAPTURE_CONTEXT_USER;
  n = sp_fp_search_unwind (&self->search, self->unwinder, &input, addresses + 1, max_addresses - 1,
                           &whole);
  *truncated = !whole;
  return n + 1;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/uio.h>

#include "sp-tracer.h"

#define SVC_INSTRUCTION 0xd4000001
#define SVC_SIZE 4
#define NUMBER_REGISTER 8
#define DC_ZVA_INSTRUCTION 0xd50b7420 /* it fills a line of the cache with zeroes */

/* From the kernel's <asm/ptrace.h> and <linux/elf.h>, which clash with the headers of libc. */
#define NT_ARM_STREAMING_SVE 0x40b
#define SVE_REGISTERS_ARE_LIVE 1
#define MAX_SVE_STATE_SIZE (16 * 1024)

typedef struct
{
  guint32 size;
  guint32 max_size;
  guint16 vector_length;
  guint16 max_vector_length;
  guint16 flags;
  guint16 reserved;
} SveHeader;

#define FPSIMD_RECORD_MAGIC 0x46508001
#define BRANCH_TYPE_MASK (3 << 10)

/* What rt_sigreturn() takes off the stack. The vector registers are a record in its context. */
typedef struct
{
  siginfo_t info;
  ucontext_t context;
} SignalFrame;

typedef struct
{
  guint32 magic;
  guint32 size;
  guint32 status;
  guint32 control;
  guint8 registers[32][16];
} VectorRecord;

/* The last jump needs a register. The tracer restores that one, unless it has been killed. */
/* clang-format off */
__asm__ (".pushsection .rodata\n"
         ".balign 4\n"
         ".globl sp_stub_start, sp_stub_end\n"
         "sp_stub_start:\n"
         "1: ldp x8, x0, [sp], #16\n"
         "   tbnz x8, #63, 2f\n"
         "   ldp x1, x2, [sp], #16\n"
         "   ldr x3, [sp], #16\n"
         "   svc #0\n"
         "   b 1b\n"
         "2: add sp, sp, #" G_STRINGIFY (SP_STUB_DATA_SIZE) "\n"
         "   ldp x0, x1, [sp], #16\n"
         "   ldp x2, x3, [sp], #16\n"
         "   ldp x8, x16, [sp], #16 + " G_STRINGIFY (SP_RED_ZONE) "\n"
         "   ret x16\n"
         "sp_stub_end:\n"
         ".popsection\n");

__asm__ (".pushsection .rodata\n"
         ".balign 4\n"
         ".globl sp_loader_start, sp_loader_end\n"
         "sp_loader_start:\n"
         "   ldr x16, [sp]\n"
         "   blr x16\n"
         "   mov x19, x0\n"
         "   ldr w20, [x0]\n"
         "   ldr x0, [sp, #32]\n"
         "   mov w1, #2\n"
         "   ldr x16, [sp, #8]\n"
         "   blr x16\n"
         "   cbz x0, 1f\n"
         "   ldr x1, [sp, #40]\n"
         "   ldr x16, [sp, #16]\n"
         "   blr x16\n"
         "   cbz x0, 1f\n"
         "   mov x16, x0\n"
         "   ldr x0, [sp, #48]\n"
         "   blr x16\n"
         "   str w0, [sp, #56]\n"
         "   b 2f\n"
         "1: ldr x16, [sp, #24]\n"
         "   blr x16\n"
         "   str x0, [sp, #64]\n"
         "2: str w20, [x19]\n"
         "   ldr x0, [sp, #72]\n"
         "   ldp w1, w2, [x0, #-8]\n"
         "   msr fpsr, x1\n"
         "   msr fpcr, x2\n"
         "   ld1 {v0.2d-v3.2d}, [x0], #64\n"
         "   ld1 {v4.2d-v7.2d}, [x0], #64\n"
         "   ld1 {v8.2d-v11.2d}, [x0], #64\n"
         "   ld1 {v12.2d-v15.2d}, [x0], #64\n"
         "   ld1 {v16.2d-v19.2d}, [x0], #64\n"
         "   ld1 {v20.2d-v23.2d}, [x0], #64\n"
         "   ld1 {v24.2d-v27.2d}, [x0], #64\n"
         "   ld1 {v28.2d-v31.2d}, [x0], #64\n"
         "   mov x8, #" G_STRINGIFY (SYS_rt_sigprocmask) "\n"
         "   mov x0, #" G_STRINGIFY (SIG_SETMASK) "\n"
         "   add x1, sp, #88\n"
         "   mov x2, #0\n"
         "   mov x3, #8\n"
         "   svc #0\n"
         "   ldr x0, [sp, #80]\n"
         "   mov sp, x0\n"
         "   mov x8, #" G_STRINGIFY (SYS_rt_sigreturn) "\n"
         "   svc #0\n"
         "sp_loader_end:\n"
         ".popsection\n");
/* clang-format on */

static gboolean
set_call_number (gint32 tid, int number)
{
  return ptrace (PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
                 &(struct iovec){ &number, sizeof number }) == 0;
}

gboolean
sp_cpu_read (gint32 tid, SpCpu *cpu)
{
  struct iovec vector = { cpu, sizeof *cpu };

  return ptrace (PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector) == 0 && vector.iov_len == sizeof *cpu;
}

gboolean
sp_cpu_write (gint32 tid, const SpCpu *cpu)
{
  return ptrace (PTRACE_SETREGSET, tid, NT_PRSTATUS,
                 &(struct iovec){ (void *) cpu, sizeof *cpu }) == 0;
}

gboolean
sp_cpu_is_after_call (gint32 tid, const SpCpu *cpu)
{
  guint32 instruction = 0;

  return sp_memory_read (tid, cpu->pc - SVC_SIZE, &instruction, sizeof instruction) &&
         instruction == SVC_INSTRUCTION;
}

guint64
sp_cpu_get_thread_pointer (gint32 tid, const SpCpu *cpu)
{
  guint64 pointer = 0;

  ptrace (PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){ &pointer, sizeof pointer });
  return pointer;
}

gboolean
sp_cpu_may_be_after_fault (const SpCpu *cpu)
{
  return TRUE;
}

/* In the group of loads and stores, bit 22 marks a load. Two kinds of load lack it: those relative
 * to the program counter, and those that extend a sign.
 */
static gboolean
is_store (guint32 code)
{
  return (code & 0x0a400000) == 0x08000000 && (code & 0x3b000000) != 0x18000000 &&
         (code & 0x3c800000) != 0x38800000;
}

/* What `STR Rt, [Rn, Rm, EXTEND #SHIFT]` adds to Rn. */
static guint64
get_scaled_index (const SpCpu *cpu, guint32 code)
{
  guint number = code >> 16 & 31, extend = code >> 13 & 7;
  guint log_size = code >> 23 & 1 ? 4 : code >> 30;
  guint64 index = number < 31 ? cpu->regs[number] : 0;

  if (!(extend & 1))
    index = extend & 4 ? (guint64) (gint32) index : (guint32) index;
  return index << (code >> 12 & 1 ? log_size : 0);
}

guint64
sp_cpu_get_store_address (gint32 tid, const SpCpu *cpu)
{
  guint32 code = 0;
  guint base;

  sp_memory_read (tid, cpu->pc, &code, sizeof code);
  if ((code & ~31U) == DC_ZVA_INSTRUCTION && code % 32 < 31)
    return cpu->regs[code % 32];
  if (!is_store (code))
    return 0;

  base = code >> 5 & 31;
  return (base < 31 ? cpu->regs[base] : cpu->sp) +
         ((code & 0x3b200c00) == 0x38200800 ? get_scaled_index (cpu, code) : 0);
}

/* The result has overwritten the first argument, and ptrace does not give the kernel's copy. */
gboolean
sp_cpu_get_finished_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  return call->number >= 0 && cpu->regs[NUMBER_REGISTER] == (guint64) call->number &&
         memcmp (cpu->regs + 1, call->arguments + 1, sizeof call->arguments - sizeof *cpu->regs) ==
             0 &&
         sp_cpu_is_after_call (tid, cpu);
}

/* ptrace gives the kernel's copy of the first argument only at the entry of a call. It tells such a
 * stop by its signal's code, so this stop gets that code for a moment.
 */
void
sp_cpu_recall_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  struct __ptrace_syscall_info shown = { 0 };
  siginfo_t info, disguised;

  if (ptrace (PTRACE_GETSIGINFO, tid, 0, &info) != 0)
    return;

  disguised = info;
  disguised.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  ptrace (PTRACE_SETSIGINFO, tid, 0, &disguised);
  ptrace (PTRACE_GET_SYSCALL_INFO, tid, sizeof shown, &shown);
  ptrace (PTRACE_SETSIGINFO, tid, 0, &info);

  /* Some kernels overwrite their copy when the registers are written. */
  if (shown.op != PTRACE_SYSCALL_INFO_SECCOMP || shown.seccomp.args[0] == SP_CPU_RESULT (cpu))
    return;

  *call = (SpSystemCall){ (long) cpu->regs[NUMBER_REGISTER] };
  memcpy (call->arguments, shown.seccomp.args, sizeof call->arguments);
}

void
sp_cpu_rewind_to_call (SpCpu *cpu, const SpSystemCall *call)
{
  cpu->pc -= SVC_SIZE;
  cpu->regs[NUMBER_REGISTER] = call->number;
  memcpy (cpu->regs, call->arguments, sizeof call->arguments);
}

gboolean
sp_cpu_skip_call (gint32 tid, const SpCpu *cpu)
{
  return set_call_number (tid, -1) && sp_cpu_write (tid, cpu);
}

/* A system call clears what SVE adds to the vector registers, and ends its streaming mode. */
gboolean
sp_cpu_save_vectors (gint32 tid, GBytes **state)
{
  g_autofree SveHeader *header = g_malloc0 (MAX_SVE_STATE_SIZE);
  struct iovec vector = { header, sizeof *header };

  *state = NULL;

  if (ptrace (PTRACE_GETREGSET, tid, NT_ARM_STREAMING_SVE, &vector) == 0 &&
      (header->flags & SVE_REGISTERS_ARE_LIVE))
    return FALSE;

  if (!(getauxval (AT_HWCAP) & HWCAP_SVE))
    return TRUE;

  vector.iov_len = MAX_SVE_STATE_SIZE;
  if (ptrace (PTRACE_GETREGSET, tid, NT_ARM_SVE, &vector) != 0 || header->size > vector.iov_len)
    return FALSE;

  if (header->flags & SVE_REGISTERS_ARE_LIVE)
    *state = g_bytes_new (header, header->size);
  return TRUE;
}

void
sp_cpu_restore_vectors (gint32 tid, GBytes *state)
{
  ptrace (PTRACE_SETREGSET, tid, NT_ARM_SVE,
          &(struct iovec){ (void *) g_bytes_get_data (state, NULL), g_bytes_get_size (state) });
}

/* The kernel has already gone back to the instruction of a call that it means to restart. */
void
sp_cpu_enter_stub (SpCpu *cpu, guint64 stub, guint64 stack, guint64 saved[SP_STUB_N_SAVED])
{
  memcpy (saved, cpu->regs, 4 * sizeof *saved);
  saved[4] = cpu->regs[NUMBER_REGISTER];
  saved[5] = cpu->pc;

  cpu->pc = stub;
  cpu->sp = stack;
  /* The stub has no landing pad for an indirect branch that the thread has just taken. */
  cpu->pstate &= ~(guint64) BRANCH_TYPE_MASK;
}

gboolean
sp_cpu_get_adjacent_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  guint32 instruction = 0;

  *call = (SpSystemCall){ (long) cpu->regs[NUMBER_REGISTER] };
  memcpy (call->arguments, cpu->regs, sizeof call->arguments);
  return sp_cpu_is_after_call (tid, cpu) ||
         (sp_memory_read (tid, cpu->pc, &instruction, sizeof instruction) &&
          instruction == SVC_INSTRUCTION);
}

int
sp_cpu_get_vector_set (void)
{
  return getauxval (AT_HWCAP) & HWCAP_SVE ? NT_ARM_SVE : NT_PRFPREG;
}

gboolean
sp_cpu_enter_loader (gint32 tid, SpCpu *cpu, guint64 loader, SpLoaderFrame *frame)
{
  /* The kernel leaves the alternate stack alone if it is given flags that it does not know. */
  SignalFrame saved = { .context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE };
  VectorRecord record = { FPSIMD_RECORD_MAGIC, sizeof record };
  mcontext_t *context = &saved.context.uc_mcontext;
  struct user_fpsimd_struct vectors;
  g_autoptr (GBytes) wide = NULL;

  if (!sp_cpu_save_vectors (tid, &wide) || wide != NULL ||
      ptrace (PTRACE_GETREGSET, tid, NT_PRFPREG, &(struct iovec){ &vectors, sizeof vectors }) != 0)
    return FALSE;

  record.status = vectors.fpsr;
  record.control = vectors.fpcr;
  memcpy (record.registers, vectors.vregs, sizeof record.registers);
  memcpy (context->__reserved, &record, sizeof record);
  memcpy (context->regs, cpu->regs, sizeof context->regs);
  context->sp = cpu->sp;
  context->pc = cpu->pc;
  context->pstate = cpu->pstate;
  memcpy (&saved.context.uc_sigmask, &frame->mask, sizeof frame->mask);

  frame->registers = cpu->sp = (cpu->sp - SP_RED_ZONE - sizeof saved) / 16 * 16;
  frame->vectors = frame->registers + offsetof (SignalFrame, context.uc_mcontext.__reserved) +
                   offsetof (VectorRecord, registers);
  cpu->pc = loader;
  cpu->pstate &= ~(guint64) BRANCH_TYPE_MASK;
  return sp_memory_write (tid, frame->registers, &saved, sizeof saved);
}

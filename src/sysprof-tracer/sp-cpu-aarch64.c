/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "sp-tracer.h"

#define SVC_INSTRUCTION 0xd4000001
#define SVC_SIZE 4
#define NUMBER_REGISTER 8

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
/* clang-format on */

static gboolean
set_call_number (gint32 tid, int number)
{
  return ptrace (PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
                 &(struct iovec){ &number, sizeof number }) == 0;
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

/* The result has overwritten the first argument, and ptrace does not give the kernel's copy. */
gboolean
sp_cpu_get_finished_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  return call->number >= 0 && cpu->regs[NUMBER_REGISTER] == (guint64) call->number &&
         memcmp (cpu->regs + 1, call->arguments + 1, sizeof call->arguments - sizeof *cpu->regs) ==
             0 &&
         sp_cpu_is_after_call (tid, cpu);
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
  const guint64 branch_type_mask = 3 << 10;

  memcpy (saved, cpu->regs, 4 * sizeof *saved);
  saved[4] = cpu->regs[NUMBER_REGISTER];
  saved[5] = cpu->pc;

  cpu->pc = stub;
  cpu->sp = stack;
  /* The stub has no landing pad for an indirect branch that the thread has just taken. */
  cpu->pstate &= ~branch_type_mask;
}

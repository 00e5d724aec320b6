/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/syscall.h>

#include "sp-tracer.h"

#define SYSCALL_INSTRUCTION 0x050f
#define SYSCALL_SIZE 2

/* The processor sets the resume flag at a fault, and at an interrupt within a `rep` instruction. */
#define RESUME_FLAG 0x10000

/* clang-format off */
__asm__ (".pushsection .rodata\n"
         ".globl sp_stub_start, sp_stub_end\n"
         "sp_stub_start:\n"
         "1: pop %rax\n"
         "   pop %rdi\n"
         "   test %rax, %rax\n"
         "   js 2f\n"
         "   pop %rsi\n"
         "   pop %rdx\n"
         "   pop %r10\n"
         "   pop %rcx\n"
         "   syscall\n"
         "   jmp 1b\n"
         "2: add $" G_STRINGIFY (SP_STUB_DATA_SIZE) ", %rsp\n"
         "   pop %rax\n"
         "   pop %rcx\n"
         "   pop %rdx\n"
         "   pop %rsi\n"
         "   pop %rdi\n"
         "   pop %r10\n"
         "   pop %r11\n"
         "   popfq\n"
         "   ret $" G_STRINGIFY (SP_RED_ZONE) "\n"
         "sp_stub_end:\n"
         ".popsection\n");
/* clang-format on */

gboolean
sp_cpu_is_after_call (gint32 tid, const SpCpu *cpu)
{
  return (gint64) cpu->orig_rax >= 0;
}

guint64
sp_cpu_get_thread_pointer (gint32 tid, const SpCpu *cpu)
{
  return cpu->fs_base;
}

gboolean
sp_cpu_may_be_after_fault (const SpCpu *cpu)
{
  return (cpu->eflags & RESUME_FLAG) != 0;
}

gboolean
sp_cpu_get_finished_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  guint16 instruction = 0;

  *call = (SpSystemCall){ (long) cpu->orig_rax,
                          { cpu->rdi, cpu->rsi, cpu->rdx, cpu->r10, cpu->r8, cpu->r9 } };

  /* `int $0x80` has other numbers, and the start of a signal handler keeps the number of a call. */
  return call->number >= 0 &&
         sp_memory_read (tid, cpu->rip - SYSCALL_SIZE, &instruction, sizeof instruction) &&
         instruction == SYSCALL_INSTRUCTION;
}

void
sp_cpu_rewind_to_call (SpCpu *cpu, const SpSystemCall *call)
{
  cpu->rip -= SYSCALL_SIZE;
  cpu->orig_rax = -1;
  cpu->rax = call->number;
  cpu->rdi = call->arguments[0];
  cpu->rsi = call->arguments[1];
  cpu->rdx = call->arguments[2];
  cpu->r10 = call->arguments[3];
  cpu->r8 = call->arguments[4];
  cpu->r9 = call->arguments[5];
}

gboolean
sp_cpu_skip_call (gint32 tid, const SpCpu *cpu)
{
  SpCpu skipping = *cpu;

  skipping.orig_rax = -1;
  return sp_cpu_write (tid, &skipping);
}

gboolean
sp_cpu_save_vectors (gint32 tid, GBytes **state)
{
  *state = NULL;
  return TRUE;
}

void
sp_cpu_restore_vectors (gint32 tid, GBytes *state)
{
}

void
sp_cpu_enter_stub (SpCpu *cpu, guint64 stub, guint64 stack, guint64 saved[SP_STUB_N_SAVED])
{
  gint64 result = (gint64) cpu->rax;

  /* The kernel would restart an interrupted call after this stop. Now the stub has to. */
  if ((gint64) cpu->orig_rax >= 0 && sp_result_asks_for_restart (result))
    {
      cpu->rax = result == -SP_ERESTART_RESTARTBLOCK ? SYS_restart_syscall : cpu->orig_rax;
      cpu->rip -= SYSCALL_SIZE;
    }

  memcpy (saved,
          (guint64[SP_STUB_N_SAVED]){ cpu->rax, cpu->rcx, cpu->rdx, cpu->rsi, cpu->rdi, cpu->r10,
                                      cpu->r11, cpu->eflags, cpu->rip },
          SP_STUB_N_SAVED * sizeof *saved);

  cpu->orig_rax = -1;
  cpu->rip = stub;
  cpu->rsp = stack;
}

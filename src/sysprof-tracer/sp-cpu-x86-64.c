/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "sources/waits/sp-i386-calls-private.h"
#include "sp-tracer.h"

#define SYSCALL_INSTRUCTION 0x050f
#define SYSCALL_SIZE 2

/* The processor sets the resume flag at a fault, and at an interrupt within a `rep` instruction. */
#define RESUME_FLAG 0x10000

#define MAX_XSAVE_SIZE (16 * 1024)
#define XSAVE_ALIGNMENT 64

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

/* Its seven saved registers fill only the first 28 bytes of their room. */
__asm__ (".pushsection .rodata\n"
         ".globl sp_i386_stub_start, sp_i386_stub_end\n"
         ".code32\n"
         "sp_i386_stub_start:\n"
         "1: mov (%esp), %eax\n"
         "   test %eax, %eax\n"
         "   js 2f\n"
         "   mov 8(%esp), %ebx\n"
         "   mov 16(%esp), %ecx\n"
         "   mov 24(%esp), %edx\n"
         "   mov 32(%esp), %esi\n"
         "   add $48, %esp\n"
         "   int $0x80\n"
         "   jmp 1b\n"
         "2: add $16 + " G_STRINGIFY (SP_STUB_DATA_SIZE) ", %esp\n"
         "   .irp name, eax, ebx, ecx, edx, esi\n"
         "   pop %\\name\n"
         "   .endr\n"
         "   popfl\n"
         "   ret $8 * " G_STRINGIFY (SP_STUB_N_SAVED) " - 28 + " G_STRINGIFY (SP_RED_ZONE) "\n"
         "sp_i386_stub_end:\n"
         ".code64\n"
         ".popsection\n");

/* This does not end in rt_sigreturn(), which would make the kernel forget how to resume a sleep. Its
 * xrstor leaves out bit 9, the protection keys, which ptrace does not always give.
 */
__asm__ (".pushsection .rodata\n"
         ".globl sp_loader_start, sp_loader_end\n"
         "sp_loader_start:\n"
         "   cld\n"
         "   call *(%rsp)\n"
         "   mov %rax, %rbx\n"
         "   mov (%rax), %ebp\n"
         "   mov 32(%rsp), %rdi\n"
         "   mov $2, %esi\n"
         "   call *8(%rsp)\n"
         "   test %rax, %rax\n"
         "   jz 1f\n"
         "   mov %rax, %rdi\n"
         "   mov 40(%rsp), %rsi\n"
         "   call *16(%rsp)\n"
         "   test %rax, %rax\n"
         "   jz 1f\n"
         "   mov 48(%rsp), %rdi\n"
         "   call *%rax\n"
         "   mov %eax, 56(%rsp)\n"
         "   jmp 2f\n"
         "1: call *24(%rsp)\n"
         "   mov %rax, 64(%rsp)\n"
         "2: mov %ebp, (%rbx)\n"
         "   mov 72(%rsp), %rcx\n"
         "   mov $~0x200, %eax\n"
         "   mov $-1, %edx\n"
         "   xrstor64 (%rcx)\n"
         "   mov $" G_STRINGIFY (SYS_rt_sigprocmask) ", %eax\n"
         "   mov $" G_STRINGIFY (SIG_SETMASK) ", %edi\n"
         "   lea 88(%rsp), %rsi\n"
         "   xor %edx, %edx\n"
         "   mov $8, %r10d\n"
         "   syscall\n"
         "   mov 80(%rsp), %rsp\n"
         "   .irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
         "   pop %\\name\n"
         "   .endr\n"
         "   popfq\n"
         "   ret $" G_STRINGIFY (SP_RED_ZONE) "\n"
         "sp_loader_end:\n"
         ".popsection\n");
/* clang-format on */

/* Unlike PTRACE_GETREGSET, this has the same layout for a 32-bit program. */
gboolean
sp_cpu_read (gint32 tid, SpCpu *cpu)
{
  return ptrace (PTRACE_GETREGS, tid, NULL, cpu) == 0;
}

gboolean
sp_cpu_write (gint32 tid, const SpCpu *cpu)
{
  return ptrace (PTRACE_SETREGS, tid, NULL, cpu) == 0;
}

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

/* An interrupt of REP MOVS or REP STOS can set the resume flag too. */
guint64
sp_cpu_get_store_address (gint32 tid, const SpCpu *cpu)
{
  guint8 code[3] = { 0 }, opcode;

  sp_memory_read (tid, cpu->rip, code, sizeof code);
  opcode = code[(code[1] & 0xf0) == 0x40 ? 2 : 1] & ~1; /* without REX and the operand's size */
  return code[0] == 0xf3 && (opcode == 0xa4 || opcode == 0xaa) ? cpu->rdi : 0;
}

/* Returns whether the instruction at @address makes a system call. That is then the call @number.
 */
static gboolean
get_call_at (gint32 tid, const SpCpu *cpu, guint64 address, long number, SpSystemCall *call)
{
  guint16 instruction = 0;

  *call = (SpSystemCall){ number, { cpu->rdi, cpu->rsi, cpu->rdx, cpu->r10, cpu->r8, cpu->r9 } };
  if (number < 0 || !sp_memory_read (tid, address, &instruction, sizeof instruction))
    return FALSE;

  /* The faster instructions of 32-bit programs return to just after one of these too. */
  if (instruction != SP_I386_CALL_INSTRUCTION)
    return instruction == SYSCALL_INSTRUCTION && !SP_CPU_IS_32_BIT (cpu);

  *call = (SpSystemCall){ number, { cpu->rbx, cpu->rcx, cpu->rdx, cpu->rsi, cpu->rdi, cpu->rbp } };
  sp_i386_translate_call (call, tid);
  return TRUE;
}

/* The start of a signal handler keeps the number of a call, so the instruction has to show it. */
gboolean
sp_cpu_get_finished_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  return get_call_at (tid, cpu, cpu->rip - SYSCALL_SIZE, (long) cpu->orig_rax, call);
}

void
sp_cpu_recall_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
}

void
sp_cpu_rewind_to_call (SpCpu *cpu, const SpSystemCall *call)
{
  unsigned long long *const wide[] = { &cpu->rdi, &cpu->rsi, &cpu->rdx,
                                       &cpu->r10, &cpu->r8,  &cpu->r9 };
  unsigned long long *const narrow[] = { &cpu->rbx, &cpu->rcx, &cpu->rdx,
                                         &cpu->rsi, &cpu->rdi, &cpu->rbp };

  cpu->rip -= SYSCALL_SIZE;
  cpu->orig_rax = -1;
  cpu->rax = !call->is_32_bit        ? call->number
             : call->own_number >= 0 ? call->own_number
                                     : sp_i386_get_number (call->number);
  for (guint i = 0; !call->is_unpacked && i < G_N_ELEMENTS (wide); i++)
    *(call->is_32_bit ? narrow : wide)[i] = call->arguments[i];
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

/* The kernel would restart an interrupted call after this stop. Now our code has to. */
static void
restart_call (SpCpu *cpu)
{
  gint64 result = (gint64) cpu->rax;

  if ((gint64) cpu->orig_rax >= 0 && sp_result_asks_for_restart (result))
    {
      long restart =
          SP_CPU_IS_32_BIT (cpu) ? sp_i386_get_number (SYS_restart_syscall) : SYS_restart_syscall;

      cpu->rax = result == -SP_ERESTART_RESTARTBLOCK ? (guint64) restart : cpu->orig_rax;
      cpu->rip -= SYSCALL_SIZE;
    }

  cpu->orig_rax = -1;
}

void
sp_cpu_enter_stub (SpCpu *cpu, guint64 stub, guint64 stack, guint64 saved[SP_STUB_N_SAVED])
{
  restart_call (cpu);
  if (SP_CPU_IS_32_BIT (cpu))
    memcpy (saved,
            (guint32[2 * SP_STUB_N_SAVED]){ cpu->rax, cpu->rbx, cpu->rcx, cpu->rdx, cpu->rsi,
                                            cpu->eflags, cpu->rip },
            SP_STUB_N_SAVED * sizeof *saved);
  else
    memcpy (saved,
            (guint64[SP_STUB_N_SAVED]){ cpu->rax, cpu->rcx, cpu->rdx, cpu->rsi, cpu->rdi, cpu->r10,
                                        cpu->r11, cpu->eflags, cpu->rip },
            SP_STUB_N_SAVED * sizeof *saved);
  cpu->rip = stub;
  cpu->rsp = stack;
}

gboolean
sp_cpu_get_adjacent_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call)
{
  return sp_cpu_get_finished_call (tid, cpu, call) ||
         get_call_at (tid, cpu, cpu->rip, (long) cpu->rax, call);
}

int
sp_cpu_get_vector_set (void)
{
  return __builtin_cpu_supports ("avx") ? NT_X86_XSTATE : NT_PRFPREG;
}

static gboolean
push_registers (gint32 tid, SpCpu *cpu)
{
  const guint64 saved[] = { cpu->rax, cpu->rbx, cpu->rcx, cpu->rdx,    cpu->rsi, cpu->rdi,
                            cpu->rbp, cpu->r8,  cpu->r9,  cpu->r10,    cpu->r11, cpu->r12,
                            cpu->r13, cpu->r14, cpu->r15, cpu->eflags, cpu->rip };

  cpu->rsp -= SP_RED_ZONE + sizeof saved;
  return sp_memory_write (tid, cpu->rsp, saved, sizeof saved);
}

gboolean
sp_cpu_enter_loader (gint32 tid, SpCpu *cpu, guint64 loader, SpLoaderFrame *frame)
{
  guint8 state[MAX_XSAVE_SIZE];
  struct iovec vector = { state, sizeof state };

  restart_call (cpu);
  if (ptrace (PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vector) != 0 ||
      vector.iov_len == sizeof state || !push_registers (tid, cpu))
    return FALSE;

  frame->registers = cpu->rsp;
  frame->vectors = cpu->rsp = (cpu->rsp - vector.iov_len) / XSAVE_ALIGNMENT * XSAVE_ALIGNMENT;
  cpu->rip = loader;
  return sp_memory_write (tid, frame->vectors, state, vector.iov_len);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sys/user.h>

#include "sources/waits/sp-thread-copy-private.h"

/* What differs between architectures. Each has a file sp-cpu-NAME.c. Every function that takes a
 * @tid needs that thread to be in a ptrace stop.
 */

typedef struct user_regs_struct SpCpu;

/* The bytes below the stack pointer that a function may use without moving it. */
#define SP_RED_ZONE 128

#ifdef __x86_64__
#define SP_CPU_PC(cpu) ((cpu)->rip)
#define SP_CPU_SP(cpu) ((cpu)->rsp)
#define SP_CPU_RESULT(cpu) ((cpu)->rax)
#define SP_CPU_IS_32_BIT(cpu) ((cpu)->cs == SP_I386_CODE_SEGMENT)
#define SP_STUB_N_SAVED 9
/* The stub restores every register, so it can run unattended. */
#define SP_STUB_IS_EXACT TRUE
/* The registers tell a thread that comes from a system call or a fault from one that does not. */
#define SP_CPU_SHOWS_ORIGIN TRUE
/* They still hold the arguments of a call that has ended. Where they do not, a call that was cut
 * short can be resumed only if its entry was seen, so every call is watched.
 */
#define SP_CPU_KEEPS_ARGUMENTS TRUE
#else
#define SP_CPU_PC(cpu) ((cpu)->pc)
#define SP_CPU_SP(cpu) ((cpu)->sp)
#define SP_CPU_RESULT(cpu) ((cpu)->regs[0])
#define SP_CPU_IS_32_BIT(cpu) FALSE
#define SP_STUB_N_SAVED 6
#define SP_STUB_IS_EXACT FALSE
#define SP_CPU_SHOWS_ORIGIN FALSE
#define SP_CPU_KEEPS_ARGUMENTS FALSE
#endif

/* These fail for a thread that is gone, and on aarch64 for one that runs a 32-bit program. */
gboolean sp_cpu_read (gint32 tid, SpCpu *cpu);
gboolean sp_cpu_write (gint32 tid, const SpCpu *cpu);

/* Whether the thread has just come out of a system call. */
gboolean sp_cpu_is_after_call (gint32 tid, const SpCpu *cpu);

guint64 sp_cpu_get_thread_pointer (gint32 tid, const SpCpu *cpu);

/* Whether the thread may have just come out of a page fault. */
gboolean sp_cpu_may_be_after_fault (const SpCpu *cpu);

/* If its next instruction writes to memory and shows no sign of whether that has faulted, returns
 * the address to within 64 KiB. Returns 0 otherwise.
 */
guint64 sp_cpu_get_store_address (gint32 tid, const SpCpu *cpu);

/* Sets @call to the system call that it has come out of. Returns FALSE if that is not certain. On
 * entry @call is the one that /proc showed just before the stop, or has a negative number.
 */
gboolean sp_cpu_get_finished_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call);

/* Sets @call to the system call that the thread has come out of, if the registers have lost a
 * part of it and the kernel still has that. It is wrong for a thread that has just returned from a
 * signal handler.
 */
void sp_cpu_recall_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call);

/* For a thread at or after a system call: goes back to its instruction, to make @call instead. */
void sp_cpu_rewind_to_call (SpCpu *cpu, const SpSystemCall *call);

/* At the entry of a system call: has the kernel skip it, and sets the registers to @cpu. */
gboolean sp_cpu_skip_call (gint32 tid, const SpCpu *cpu);

/* The registers that a system call does not keep and SpCpu does not hold. Sets @state to NULL if
 * there are none. Returns FALSE if they cannot be saved.
 */
gboolean sp_cpu_save_vectors (gint32 tid, GBytes **state);
void sp_cpu_restore_vectors (gint32 tid, GBytes *state);

/* The stub is a few instructions that are copied into a target. It takes records of six words off
 * the stack: a system call's number, four arguments and a spare. It makes each call, until a record
 * of two words has a negative number. Then it skips SP_STUB_DATA_SIZE bytes, restores the saved
 * registers, skips the red zone, and goes on where the thread was.
 */
extern const guint8 sp_stub_start[], sp_stub_end[];

/* The same for 32-bit x86. It takes the same records, and uses the lower half of each word. */
extern const guint8 sp_i386_stub_start[], sp_i386_stub_end[];

#define SP_STUB_DATA_SIZE 80

/* Fills @saved for going on at @cpu, and then points @cpu at the @stub and its @stack. */
void sp_cpu_enter_stub (SpCpu *cpu, guint64 stub, guint64 stack, guint64 saved[SP_STUB_N_SAVED]);

/* Sets @call to the system call that the thread is just before or just after. Returns FALSE if
 * there is none. Without SP_CPU_KEEPS_ARGUMENTS the first argument may be the result instead.
 */
gboolean sp_cpu_get_adjacent_call (gint32 tid, const SpCpu *cpu, SpSystemCall *call);

/* The register set that has the whole of every vector register that is in use. */
int sp_cpu_get_vector_set (void);

/* The loader is a second piece of code for a target. It starts with the stack pointer at this
 * frame, and does
 *
 *   @result = dlsym (dlopen (@path, RTLD_NOW), @name) (@argument), or @message = dlerror ().
 *
 * It then restores errno, the vector registers and, by its last system call at that stack pointer,
 * the signal @mask. If no tracer takes over there, it restores the rest and goes on where the
 * thread was. The assembly code has the offsets of these fields.
 */
typedef struct
{
  guint64 errno_location, dlopen, dlsym, dlerror;
  guint64 path, name, argument;
  guint64 result, message;
  guint64 vectors, registers; /* the addresses of what sp_cpu_enter_loader() has saved */
  guint64 mask;
} SpLoaderFrame;

extern const guint8 sp_loader_start[], sp_loader_end[];

/* Saves all registers below the red zone, notes where in @frame, and points @cpu at the @loader.
 * Its stack pointer is left at the lowest address that was used. Returns FALSE if that cannot be
 * done.
 */
gboolean sp_cpu_enter_loader (gint32 tid, SpCpu *cpu, guint64 loader, SpLoaderFrame *frame);

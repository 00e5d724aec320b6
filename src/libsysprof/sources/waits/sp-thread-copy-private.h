/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sys/user.h>

#include "record/sp-recording-private.h"
#include "unwind/sp-fp-search-private.h"

/* The registers of a thread and the top of its stack. Release it with g_free(). */
typedef struct
{
  SpRegisters registers;
  gboolean is_32_bit;
  gboolean is_waiting;
  guint64 thread_pointer; /* 0 if it is not known */
  gboolean has_more;      /* the stack goes on beyond the copy, or other memory follows it */
  gsize size;
  gsize readings_size; /* they follow the stack, at the next multiple of 8 */
  guint8 bytes[];
} SpThreadCopy;

/* Has room for @max_size bytes of stack, and no registers yet. */
SpThreadCopy *sp_thread_copy_new (gsize max_size);

/* Linux's code segment for 32-bit programs on x86-64. */
#define SP_I386_CODE_SEGMENT 0x23
#define SP_I386_CALL_INSTRUCTION 0x80cd

#if defined(__x86_64__) || defined(__aarch64__)
/* Takes the registers as ptrace gives them for a 64-bit thread. */
void sp_thread_copy_set_registers (SpThreadCopy *self, const struct user_regs_struct *regs);
#endif

/* For a frame of which only these three are known. */
void sp_thread_copy_set_frame (SpThreadCopy *self, guint64 pc, guint64 sp, guint64 fp);

/* Copies from the stack pointer upwards, as far as there is memory. */
void sp_thread_copy_read_stack (SpThreadCopy *self, gint32 pid, gint32 tid, gsize max_size);

/* Describes the thread of a copy that has its stack, for SpThreadReader. */
SpStillThread sp_thread_copy_describe (const SpThreadCopy *self, gint32 pid, gint32 tid);

/* Adds the readings of @reader, which is nullable, and fits the allocation to the result. The
 * thread must still stand where it was copied. @self may move.
 */
SpThreadCopy *
sp_thread_copy_finish (SpThreadCopy *self, SpThreadReader *reader, gint32 pid, gint32 tid);

static inline gsize
sp_thread_copy_get_size (const SpThreadCopy *self)
{
  return sizeof *self + ((self->size + 7) & ~7) + self->readings_size;
}

typedef enum
{
  SP_THREAD_STATUS_BLOCKED,
  SP_THREAD_STATUS_RUNNING, /* or runnable */
  SP_THREAD_STATUS_GONE,
  SP_THREAD_STATUS_DENIED,
} SpThreadStatus;

/* The system call that a thread is blocked in. */
typedef struct
{
  long number; /* -1 if it is in none */
  guint64 arguments[6];
  gboolean is_faulting; /* it is in none, and waits for a page instead of being stopped */
  gint64 read_from;     /* what was read is of one wait if the thread did not run between these */
  gint64 read_until;
  guint64 sp;
  guint64 pc;

  /* A call of a 32-bit program is given as the same call on x86-64. See sp_i386_translate_call().
   */
  gboolean is_32_bit;
  gboolean has_short_times; /* its struct timespec has 32-bit fields */
  gboolean is_unpacked;     /* the registers hold other arguments, those of socketcall() or ipc() */
  long own_number;          /* the program's, or -1 once @number has been changed */
} SpSystemCall;

/* What an interrupted system call returns inside the kernel, from its <linux/errno.h>. */
#define SP_ERESTARTSYS 512
#define SP_ERESTARTNOHAND 514
#define SP_ERESTART_RESTARTBLOCK 516

static inline gboolean
sp_result_asks_for_restart (gint64 result)
{
  return result <= -SP_ERESTARTSYS && result >= -SP_ERESTART_RESTARTBLOCK;
}

/* Whether a thread that is blocked in @call resumes it after a stop as if nothing had happened. */
gboolean sp_system_call_survives_stop (const SpSystemCall *call);

/* Reads a thread through /proc without stopping it, and sets @call if it is blocked. */
SpThreadStatus sp_system_call_read (SpSystemCall *call, gint32 pid, gint32 tid);

/* For a thread that was just read to be blocked in @call. The only registers in the copy are the
 * program counter and the stack pointer. The thread may wake meanwhile, so the caller has to check
 * that it did not run.
 */
SpThreadCopy *sp_thread_copy_new_blocked (SpThreadReader *reader,
                                          gint32 pid,
                                          gint32 tid,
                                          gsize max_size,
                                          SpSystemCall *call);

/* The letter of /proc/PID/stat, or 0. A thread that a tracer holds has 't'. It looks blocked, but
 * has not begun to wait for anything of its own.
 */
char sp_thread_read_state (gint32 pid, gint32 tid);

/* Turns copies into stacks. Use it with the lock of the recording's tracker held. */
typedef struct
{
  SpTracker *tracker;
  SpUnwinder *unwinder;
  SpFpSearch search;
  gboolean frame_pointers; /* use only frame pointers, if the copy has that register */
} SpCopyUnwinder;

void sp_copy_unwinder_init (SpCopyUnwinder *self, SpRecording *recording, gboolean frame_pointers);
void sp_copy_unwinder_clear (SpCopyUnwinder *self);

/* Writes the user marker and the frames, and returns how many entries that is. If the readings
 * have a name for the thread @tid, and that is not 0, the tracker is told.
 */
guint sp_copy_unwinder_unwind (SpCopyUnwinder *self,
                               const SpThreadCopy *copy,
                               const SpProcess *process,
                               gint64 time,
                               gint32 tid,
                               guint64 *addresses,
                               guint max_addresses,
                               gboolean *truncated);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdint.h>
#include <time.h>

/* How a program hands events to the recorder. See "Rings" in docs/instrumenting.md. */

/* The value of this environment variable is "NAME:SECRET:CLOCK". NAME is the recorder's abstract
 * datagram socket, and SECRET is 16 hex digits. CLOCK is 't' if times are CPU ticks, or 'n' if they
 * are nanoseconds.
 */
#define SP_RING_VARIABLE "SYSPROF_SP_RINGS_1"
#define SP_RING_SIZE (2u << 20)

/* An abstract socket cannot be reached from another network namespace. So while calls or
 * allocations are recorded, NAME is a socket in this directory too.
 */
#define SP_RING_DIRECTORY "/tmp/."

typedef enum
{
  SP_RING_FRAMES = 1, /* frames of the capture format */
  SP_RING_CALLS,
  SP_RING_HEAP,
} SpRingKind;

typedef enum
{
  SP_RING_PROBLEM_NONE,
  SP_RING_PROBLEM_ALLOCATOR, /* some functions of an allocator could not be hooked */
  SP_RING_PROBLEM_PROGRAM,   /* the process is about to run a program that will have no module */
  SP_RING_N_PROBLEMS,
} SpRingProblem;

/* The datagram that a program sends to the recorder. If it carries a sealed memfd, it announces a
 * new ring. Otherwise it reports a problem, or says that a ring is filling up.
 */
typedef struct
{
  uint64_t secret;
  uint32_t kind;
  uint32_t problem;
} SpRingMessage;

/* A guard stands for some of 16 words of the program's memory: (address / 8) << 16 | a bit for
 * each. See preload/sp-guards.h.
 */
#define SP_GUARD_WORDS 16
#define SP_GUARD_MAY_BE_FREED (UINT64_C (1) << 63)
#define SP_RING_MAX_GUARDS 480

/* The first page of a ring. The first four fields are those of GNOME Sysprof's rings. */
typedef struct
{
  uint32_t head; /* where the recorder reads next; a futex */
  uint32_t tail; /* where the program writes next */
  uint32_t offset;
  uint32_t size;

  uint32_t waiting;   /* set while the program sleeps on @head */
  uint32_t heartbeat; /* incremented on each read by the recorder; 0 until it accepts the ring */
  uint64_t missing;   /* events that were dropped, or are not in the ring yet */

  /* Where the data ends while @tail is below @head, or 0 for @size. By going back to the start
   * early, a thread with few events touches little of its ring.
   */
  uint32_t wrap_at;
  uint32_t is_closed;     /* the recorder has stopped reading */
  uint32_t lost_children; /* set by a forked child that could make no ring of its own */
  uint32_t shares_ids;    /* the recorder has found that it sees the threads under their own ids */

  uint64_t birth; /* the same in all rings of one run of one program, and another after an exec */
  /* Where the writer keeps its own state, which may hold copies of the thread's registers. */
  uint64_t client;
  uint64_t client_size;

  /* Both hold the number of an SP_STACK_QUESTION: while the thread waits, and once it is answered.
   * With more than SP_RING_MAX_GUARDS, the answer holds only this once.
   */
  uint32_t question;
  uint32_t answered;
  uint64_t n_guards;
  uint64_t guards[SP_RING_MAX_GUARDS];
} SpRingHeader;

/* Records of SP_RING_CALLS and SP_RING_HEAP are made of 64-bit words. The first word is ticks << 4
 * | type. The comment on each type lists the words that follow it.
 */
typedef enum
{
  SP_RECORD_THREAD = 1, /* tid, or 0 for the main thread; later records are this thread's */
  SP_RECORD_ENTER,      /* function, stack pointer */
  SP_RECORD_LEAVE,      /* function */
  SP_RECORD_JUMP,       /* the stack pointer that a longjmp goes to; all ones at thread exit */
  SP_RECORD_CATCH,      /* the stack pointer of the function that caught an exception */
  SP_RECORD_FORK,       /* a token that stands for the thread's call stack at the fork */
  SP_RECORD_INHERIT,    /* in the child, the token of the parent's SP_RECORD_FORK */
  SP_RECORD_UNLOAD,     /* 0; a library was unloaded, so its addresses may be reused */
  SP_RECORD_STACK,      /* slot << 32 | SpStackFlags | count, then the return addresses */
  SP_RECORD_ALLOCATE,   /* pointer, size, the slot of its stack */
  SP_RECORD_FREE,       /* pointer */
  SP_RECORD_MAP,        /* address, size, the slot of its stack */
  SP_RECORD_UNMAP,      /* address, size */
  SP_RECORD_EXIT,       /* stack pointer, at which is the thread pointer; it waits in exit() */
  SP_RECORD_SWITCH,     /* the address of the outermost frame of the stack that is now in use */
} SpRecordType;

typedef enum
{
  SP_STACK_TRUNCATED = 1 << 16,
  /* The thread waits for the recorder to read its stack. It has no slot yet, and the first
   * SP_QUESTION_WORDS of the count are an SpStackQuestion.
   */
  SP_STACK_QUESTION = 1 << 17,
  /* The stack is that of the last question, and has no addresses here. */
  SP_STACK_AS_ANSWERED = 1 << 18,
} SpStackFlags;

typedef struct
{
  uint64_t number;
  uint64_t birth;
  uint64_t libraries; /* changes when one is loaded */
  uint64_t sp;        /* these two are those of the first address */
  uint64_t fp;
  uint64_t thread_pointer;
} SpStackQuestion;

#define SP_QUESTION_WORDS (sizeof (SpStackQuestion) / 8)

/* Set in the size of a mapping that has moved. It follows the SP_RECORD_UNMAP of its old place, and
 * counts only if it counted there.
 */
#define SP_RECORD_IS_REMAP 1

#define SP_RECORD_TYPE_BITS 4
#define SP_RING_STACK_SLOTS 16384
#define SP_RING_MAX_STACK_DEPTH 512

static inline uint64_t
sp_ring_read_nanoseconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (uint64_t) now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The CPU's time stamp counter takes less than half as long to read as the clock. The recorder
 * tells us in SP_RING_VARIABLE whether the counter is reliable.
 */
static inline uint64_t
sp_ring_read_ticks (void)
{
#ifdef __x86_64__
  return __builtin_ia32_rdtsc ();
#else
  return sp_ring_read_nanoseconds ();
#endif
}

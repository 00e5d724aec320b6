/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <linux/types.h>

#include "runtimes/python/sp-python-layout.h"

/* What the recorder shares with its program in the kernel. */

#define SP_BPF_MAX_STACK_SIZE (8 << 20)
#define SP_BPF_BLOCK_SIZE 1024

/* Both sides keep a code object in the slot that its id gives, until another takes its place. */
#define SP_BPF_N_CODES 65536

typedef struct
{
  __u64 device;
  __u64 inode;
} SpBpfNamespace;

/* What to read at each sample of a process. */
typedef struct
{
  __u32 id; /* its SpProcess's */
  __u16 reads_stack;
  __u16 runs_go;
  SpBpfNamespace pids;

  /* 0 if it does not run Python. */
  __u64 python_runtime;
  __u64 code_type;
  SpPythonLayout layout;
} SpBpfProcess;

typedef struct
{
  SpBpfNamespace pids; /* the recorder's, or 0 for the outermost */

  /* Where a ucontext_t has the interrupted stack pointer, counted from its uc_stack. */
  __u64 saved_sp_offset;

  /* Where a struct task_struct has the thread pointer, or 0 if that is not known. */
  __u64 thread_pointer_offset;
} SpBpfSettings;

typedef enum
{
  /* The data is the block at the address @value, of the stack that ends at @argument. */
  SP_BPF_STACK_BLOCK,
  /* The same for a stack whose end is only known to be no higher. See SpBpfEnd. */
  SP_BPF_DEEP_BLOCK,
  /* The same for the next code object and its strings. */
  SP_BPF_CODE_BLOCK,
  /* The code object at the address @value has the id @argument. */
  SP_BPF_CODE,
  /* The data is an array of SpBpfFrame. */
  SP_BPF_FRAMES,
  /* The last record of a sample. It was taken at the address @value, and stands for @argument
   * samples. The data is an SpBpfEnd.
   */
  SP_BPF_END,
} SpBpfKind;

typedef struct
{
  __u64 start_time; /* the same in all records of a sample */
  __u64 value;
  __u64 argument;
  __u32 pid;
  __u16 cpu;
  __u16 kind;
} SpBpfHeader;

typedef enum
{
  SP_BPF_FRAME_CODE,    /* @value is the id of its code object */
  SP_BPF_FRAME_LOOP,    /* see SP_READING_LOOP */
  SP_BPF_FRAME_RESTART, /* the frames so far were a false start */
} SpBpfFrameKind;

typedef struct
{
  __u64 value;
  __s32 offset; /* of its instruction */
  __u32 kind;
} SpBpfFrame;

typedef struct
{
  __u64 time;
  __u64 first_local;  /* of the outermost frame */
  __u64 goroutine_sp; /* see SP_READING_SUSPENDED; or 0 */
  __u64 callback_sp;  /* see SP_READING_CALLBACK; or 0 */
  __u32 process_id;
  __u16 is_cut;
  /* Only one in so many samples gets its deep blocks. This is 0 in the others. */
  __u16 deep_weight;
} SpBpfEnd;

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-frame-table-private.h"
#include "runtimes/sp-target-memory-private.h"
#include "unwind/sp-guide-private.h"

/* What the recorder knows of one language's runtime. It learns everything by reading the runtime's
 * binary and the target's memory, so the target needs no flag and notices nothing.
 *
 * A runtime is first recognized in a binary. For each process that maps this binary, it is then
 * attached, which gives it a state of its own. It finds frames in one or both of two ways:
 *
 * - Frames that are not on the thread's stack are gone a moment after the sample. read() takes them
 *   while the thread stands still. SpThreadReader calls it, often in the tracer's process.
 * - Frames that are on the stack are in its copy. step() leads the unwinder through them later, and
 *   looks their names up in the process, which has run on. SpRuntimeGuide calls it.
 *
 * The two never share a state.
 */

/* A thread that is stopped or blocked. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  guint64 pc;
  guint64 sp;
  guint64 thread_pointer; /* 0 if it is not known */

  /* The copy that has been made of its stack, and whether more would have been there to copy. */
  const guint8 *stack;
  gsize stack_size;
  gboolean has_more_stack;

  gboolean is_waiting; /* it is read for a wait, and not for a sample */
  guint64 x28;         /* the register of aarch64 in which Go keeps its `g`, or 0 */
} SpStillThread;

/* What step() works with. */
typedef struct
{
  const SpProcess *process;
  gint64 time;
  SpTargetMemory *memory;
  SpFrameTable *table;
  const SpStackCopy *stack;
  const SpReadings *readings;

  /* What was read from @memory under one generation is no older than the sample, or than @read_at.
   */
  guint64 generation;
  gint64 read_at;

  /* If this is NULL, it may be set as attach() does. */
  char **problem;
} SpRuntimeWalk;

/* What a native function in the runtime's binary is to the user. */
typedef enum
{
  SP_ROLE_PLAIN,
  SP_ROLE_PLUMBING, /* it only passes a call on, and is hidden where the language's frames are known
                     */
  SP_ROLE_LOOP,     /* the interpreter's loop, in whose place those frames stand */
  SP_ROLE_COLLECTOR,
  SP_ROLE_COMPILER,
} SpRole;

typedef struct
{
  const char *prefix; /* of the demangled name */
  SpRole role;
} SpRoleRule;

typedef struct
{
  /* The path of the module that holds its frames, or NULL if it has only native code. */
  const char *module;

  /* Whether read() is the only way to its frames, so that perf_event's samples would not do. */
  gboolean needs_stops;

  /* The first rule that matches counts. The last has no prefix, and is for code without a name. */
  const SpRoleRule *roles;

  gboolean (*recognize) (SpBinary *binary);

  /* @bias is what the loader has added to the binary's addresses. On failure, @problem is set to a
   * sentence for the user, who knows the language and not this code.
   */
  gpointer (*attach) (SpBinary *binary, guint64 bias, char **problem);
  void (*free) (gpointer state);

  /* The rest are nullable. This one appends to @readings. */
  void (*read) (gpointer state,
                SpTargetMemory *memory,
                const SpStillThread *thread,
                GByteArray *readings);

  /* If the futex at @address is part of a lock of the runtime, returns that lock's name, and sets
   * @holder to a thread id or to 0.
   */
  const char *(*find_lock) (gpointer state,
                            SpTargetMemory *memory,
                            guint64 address,
                            gint32 *holder);

  /* See SpGuide. */
  SpStep (*step) (gpointer state,
                  const SpRuntimeWalk *walk,
                  SpGuidedFrame *frame,
                  guint64 *stand_in);
} SpRuntime;

#define SP_N_RUNTIMES 4

extern const SpRuntime *const sp_runtimes[SP_N_RUNTIMES];
extern const SpRuntime sp_go_runtime;
extern const SpRuntime sp_hotspot_runtime;
extern const SpRuntime sp_python_runtime;
extern const SpRuntime sp_v8_runtime;

/* Whether the file at @path is worth opening to look for a runtime. Of libraries, few are. */
gboolean sp_runtime_may_be_in (const char *path);

/* The index in sp_runtimes of the runtime that @binary holds, or -1. The answer is kept with it. */
int sp_runtime_recognize (SpBinary *binary);

/* Sets @bias for a binary that is mapped from @offset on at @start. */
gboolean sp_runtime_get_bias (SpBinary *binary, guint64 start, guint64 offset, guint64 *bias);

/* A frame of @size bytes ends with its return address. If it @saves_fp, the
 * caller's frame pointer comes before that.
 */
SpStep sp_step_by_frame_pointer (const SpStackCopy *stack, SpGuidedFrame *frame);
SpStep
sp_step_by_size (const SpStackCopy *stack, SpGuidedFrame *frame, guint64 size, gboolean saves_fp);

/* Adds a reading with the stack memory in [@start, @end), as far as it can be read. */
void
sp_readings_add_stack (GByteArray *readings, SpTargetMemory *memory, guint64 start, guint64 end);

/* The most of one stack that is read. */
#define SP_MAX_STACK_READ (G_GUINT64_CONSTANT (16) << 20)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "runtimes/sp-runtime-private.h"

/* Go runs C code, and parts of its own runtime, on the thread's stack while the goroutine waits on
 * its own. This joins the two, on x86-64.
 */

/* The start of Go's structure `g`, which describes a goroutine or a thread's own stack. */
typedef struct
{
  guint64 stack_low;
  guint64 stack_high;
  guint64 unused[4];
  guint64 thread; /* an `m`, which begins with the `g` of its own stack */
  guint64 saved_sp;
} Goroutine;

/* The current `g` is one of the thread's variables, and the goroutine is a field of its `m`. The
 * places of both depend on the version and on the linker.
 */
#define MAX_THREAD_VARIABLES 64
#define MAX_THREAD_FIELDS 48

#define PUSH_RBP 0x55

typedef struct
{
  SpBinary *binary;
  guint64 bias;
} Go;

static gboolean
go_recognize (SpBinary *binary)
{
  return sp_binary_get_machine (binary) == EM_X86_64 &&
         sp_binary_find_section (binary, ".go.buildinfo", NULL, NULL);
}

static gpointer
go_attach (SpBinary *binary, guint64 bias, char **problem)
{
  return g_memdup2 (&(Go){ binary, bias }, sizeof (Go));
}

static gboolean
read_goroutine (SpTargetMemory *memory, guint64 address, Goroutine *goroutine)
{
  return address % 8 == 0 &&
         sp_target_memory_read (memory, address, goroutine, sizeof *goroutine) &&
         goroutine->stack_low < goroutine->stack_high && goroutine->thread != 0;
}

static gboolean
holds (const Goroutine *goroutine, guint64 sp)
{
  return sp >= goroutine->stack_low && sp < goroutine->stack_high;
}

/* The goroutine that the thread runs, or has left for its own stack. */
static gboolean
find_by_thread_pointer (SpTargetMemory *memory, guint64 pointer, Goroutine *found)
{
  for (guint64 i = 1; i <= MAX_THREAD_VARIABLES; i++)
    {
      Goroutine current, own;
      guint64 own_address;

      if (!read_goroutine (memory, sp_peek_u64 (memory, pointer - 8 * i), &current) ||
          !read_goroutine (memory, own_address = sp_peek_u64 (memory, current.thread), &own) ||
          own.thread != current.thread)
        continue;

      /* The `g` for signal handlers belongs to the thread too, but is never suspended. */
      for (guint64 j = 1; j < MAX_THREAD_FIELDS; j++)
        {
          guint64 address = sp_peek_u64 (memory, current.thread + 8 * j);

          if (address != own_address && read_goroutine (memory, address, found) &&
              found->thread == current.thread && holds (found, found->saved_sp))
            return TRUE;
        }

      *found = current;
      return current.stack_low != own.stack_low;
    }

  return FALSE;
}

/* A call of C leaves two words on the thread's stack: how deep the goroutine's is, and its `g`. */
static gboolean
find_by_stack (SpTargetMemory *memory, const SpStillThread *thread, Goroutine *found)
{
  for (gsize at = -thread->sp % 8; at + 16 <= thread->stack_size; at += 8)
    {
      guint64 words[2];

      memcpy (words, thread->stack + at, sizeof words);
      if (words[0] != 0 && words[0] % 8 == 0 && words[0] < SP_MAX_STACK_READ &&
          read_goroutine (memory, words[1], found) &&
          found->stack_high - words[0] == found->saved_sp)
        return TRUE;
    }

  return FALSE;
}

static void
go_read (gpointer state, SpTargetMemory *memory, const SpStillThread *thread, GByteArray *readings)
{
  Goroutine goroutine;

  if (thread->thread_pointer != 0
          ? !find_by_thread_pointer (memory, thread->thread_pointer, &goroutine)
          : !find_by_stack (memory, thread, &goroutine))
    return;

  if (holds (&goroutine, thread->sp))
    {
      if (goroutine.stack_high - thread->sp > thread->stack_size)
        sp_readings_add_stack (readings, memory, thread->sp, goroutine.stack_high);
    }
  else if (holds (&goroutine, goroutine.saved_sp))
    {
      sp_readings_add (readings, SP_READING_SUSPENDED, goroutine.saved_sp, NULL, 0);
      sp_readings_add_stack (readings, memory, goroutine.saved_sp, goroutine.stack_high);
    }
}

/* Sets @has_frame to whether the function at @vaddr saves the frame pointer, as it does from
 * Go 1.21 on.
 */
static gboolean
switches_stacks (const Go *self, guint64 vaddr, gboolean *has_frame)
{
  guint64 start;
  const char *name = sp_binary_find_symbol (self->binary, vaddr, &start, NULL);
  guint8 first = 0;

  if (name == NULL ||
      !(g_str_has_prefix (name, "runtime.asmcgocall") ||
        g_str_has_prefix (name, "runtime.systemstack")) ||
      strchr (name, '_') != NULL)
    return FALSE;

  sp_binary_read (self->binary, start, &first, 1);
  *has_frame = first == PUSH_RBP;
  return TRUE;
}

static SpStep
go_step (gpointer state, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  const Go *self = state;
  const SpReading *suspended, *stack;
  gboolean has_frame;

  if (!switches_stacks (self, frame->pc - !frame->exact - self->bias, &has_frame))
    return SP_STEP_BY_RULES;

  /* Before and after the switch, the frame lies on the goroutine's stack. */
  suspended = sp_readings_find (walk->readings, SP_READING_SUSPENDED);
  if (suspended == NULL || frame->sp == suspended->value)
    {
      frame->knows_fp &= has_frame;
      return frame->exact ? SP_STEP_STUCK : SP_STEP_ELSEWHERE;
    }

  stack = sp_readings_next (walk->readings, suspended);
  frame->sp = suspended->value;
  return sp_step_by_size (&(SpStackCopy){ (const guint8 *) stack->data, stack->value,
                                          stack->size >= 8 ? stack->size - 7 : 0 },
                          frame, has_frame ? 16 : 8, has_frame);
}

const SpRuntime sp_go_runtime = {
  .recognize = go_recognize,
  .attach = go_attach,
  .free = g_free,
  .read = go_read,
  .step = go_step,
};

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
#define MAX_PROLOGUE_SIZE 16
#define RET 0xc3
#define ADD_TO_RSP "\x48\x83\xc4"

/* runtime.cgocallback has a frame of this size on both stacks. That on the thread's own begins with
 * the stack pointer of the callback before it, or of the thread's start.
 */
#define CALLBACK_FRAME_SIZE 40

/* Go only guesses at the top of a stack that C has made. */
#define MIN_CALLER_SIZE (32 * 1024)

typedef struct
{
  SpBinary *binary;
  guint64 bias;

  /* Where the walk that is under way goes on when it next changes stacks, or 0. */
  guint64 goroutine_sp;
  guint64 own_sp;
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

/* The goroutine that the thread runs, or has left for its own stack. Its saved stack pointer is 0
 * if it has only borrowed that stack, for a call of the vDSO.
 */
static gboolean
find_by_thread_pointer (SpTargetMemory *memory, const SpStillThread *thread, Goroutine *found)
{
  guint64 pointer = thread->thread_pointer;

  for (guint64 i = 1; i <= MAX_THREAD_VARIABLES; i++)
    {
      Goroutine current, own;
      guint64 own_address;

      if (!read_goroutine (memory, sp_peek_u64 (memory, pointer - 8 * i), &current) ||
          !read_goroutine (memory, own_address = sp_peek_u64 (memory, current.thread), &own) ||
          own.thread != current.thread)
        continue;

      if (current.stack_low != own.stack_low && holds (&own, thread->sp))
        {
          *found = current;
          found->saved_sp = 0;
          return TRUE;
        }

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

static gboolean
read_callers_of_callback (SpTargetMemory *memory, const Goroutine *goroutine, GByteArray *readings)
{
  Goroutine own;

  if (!read_goroutine (memory, sp_peek_u64 (memory, goroutine->thread), &own) ||
      sp_peek_u64 (memory, own.saved_sp) - own.saved_sp > SP_MAX_STACK_READ)
    return FALSE;

  sp_readings_add (readings, SP_READING_CALLBACK, own.saved_sp, NULL, 0);
  sp_readings_add_stack (readings, memory, own.saved_sp,
                         MAX (own.stack_high, own.saved_sp + MIN_CALLER_SIZE));
  return TRUE;
}

static void
go_read (gpointer state, SpTargetMemory *memory, const SpStillThread *thread, GByteArray *readings)
{
  Goroutine goroutine;
  gboolean is_called_back;

  if (thread->thread_pointer != 0 ? !find_by_thread_pointer (memory, thread, &goroutine)
                                  : !find_by_stack (memory, thread, &goroutine))
    return;

  is_called_back = read_callers_of_callback (memory, &goroutine, readings);
  if (holds (&goroutine, thread->sp))
    {
      if (is_called_back || goroutine.stack_high - thread->sp > thread->stack_size)
        sp_readings_add_stack (readings, memory, thread->sp, goroutine.stack_high);
    }
  else if (holds (&goroutine, goroutine.saved_sp))
    {
      sp_readings_add (readings, SP_READING_SUSPENDED, goroutine.saved_sp, NULL, 0);
      sp_readings_add_stack (readings, memory, goroutine.saved_sp, goroutine.stack_high);
    }
  else if (goroutine.saved_sp == 0)
    sp_readings_add_stack (readings, memory, goroutine.stack_low, goroutine.stack_high);
}

static SpStep
step_in_reading (const SpReadings *readings,
                 SpGuidedFrame *frame,
                 guint64 sp,
                 guint size,
                 guint64 *first_word)
{
  for (const SpReading *at = NULL; (at = sp_readings_next (readings, at)) != NULL;)
    if (at->kind == SP_READING_STACK && at->size >= size && sp - at->value <= at->size - size)
      {
        SpStackCopy stack = { (const guint8 *) at->data, at->value, at->size - 7 };

        if (first_word != NULL)
          sp_stack_copy_read (&stack, sp, first_word);
        frame->sp = sp;
        return sp_step_by_size (&stack, frame, size, size > 8);
      }

  return SP_STEP_STUCK;
}

/* The goroutine's own frames would lead on to the Go code that has called C, and skip that C. */
static SpStep
step_out_of_callback (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame)
{
  if (frame->exact || self->own_sp == 0)
    {
      frame->knows_fp = FALSE;
      return frame->exact ? SP_STEP_STUCK : SP_STEP_ELSEWHERE;
    }

  self->goroutine_sp = frame->sp + CALLBACK_FRAME_SIZE;
  return step_in_reading (walk->readings, frame, self->own_sp, CALLBACK_FRAME_SIZE, &self->own_sp);
}

/* The function at @start saves the frame pointer from Go 1.21 on. */
static SpStep
step_into_goroutine (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 start)
{
  guint64 sp = self->goroutine_sp;
  guint8 first = 0;

  sp_binary_read (self->binary, start, &first, 1);
  self->goroutine_sp = 0;

  /* Before and after the switch, the frame lies on the goroutine's stack. */
  if (sp == 0 || frame->sp == sp)
    {
      frame->knows_fp &= first == PUSH_RBP;
      return frame->exact ? SP_STEP_STUCK : SP_STEP_ELSEWHERE;
    }

  return step_in_reading (walk->readings, frame, sp, first == PUSH_RBP ? 16 : 8, NULL);
}

/* These functions move the stack pointer to the thread's own stack, which their tables do not tell.
 * Between their prologue and their epilogue, the frame pointer leads back.
 */
static SpStep
step_out_of_vdso_call (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 start)
{
  guint64 vaddr = frame->pc - self->bias;
  SpGuidedFrame caller = *frame;
  guint8 code[3] = { 0 };

  if (frame->exact)
    sp_binary_read (self->binary, vaddr, code, sizeof code);
  if (!frame->knows_fp || vaddr - start < MAX_PROLOGUE_SIZE || code[0] == RET ||
      memcmp (code, ADD_TO_RSP, sizeof code) == 0)
    return SP_STEP_BY_RULES;

  if (sp_step_by_frame_pointer (walk->stack, &caller) != SP_STEP_DONE &&
      step_in_reading (walk->readings, &caller, frame->fp, 16, NULL) != SP_STEP_DONE)
    return SP_STEP_ELSEWHERE;

  *frame = caller;
  return SP_STEP_DONE;
}

static guint64
find_value (const SpReadings *readings, SpReadingKind kind)
{
  const SpReading *reading = sp_readings_find (readings, kind);

  return reading != NULL ? reading->value : 0;
}

static gboolean
is_named (const char *name, const char *wanted)
{
  return name != NULL && g_str_has_prefix (name, wanted) &&
         (name[strlen (wanted)] == 0 || name[strlen (wanted)] == '.');
}

static SpStep
go_step (gpointer state, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 *stand_in)
{
  Go *self = state;
  guint64 start;
  const char *name =
      sp_binary_find_symbol (self->binary, frame->pc - !frame->exact - self->bias, &start, NULL);

  if (frame->registers != NULL)
    {
      self->goroutine_sp = find_value (walk->readings, SP_READING_SUSPENDED);
      self->own_sp = find_value (walk->readings, SP_READING_CALLBACK);
    }

  if (is_named (name, "runtime.cgocallback"))
    return step_out_of_callback (self, walk, frame);
  if (is_named (name, "runtime.asmcgocall") || is_named (name, "runtime.systemstack"))
    return step_into_goroutine (self, walk, frame, start);

  if (is_named (name, "time.now") || is_named (name, "runtime.nanotime1") ||
      is_named (name, "runtime.walltime") || is_named (name, "runtime.vgetrandom1"))
    return step_out_of_vdso_call (self, walk, frame, start);

  return SP_STEP_BY_RULES;
}

const SpRuntime sp_go_runtime = {
  .recognize = go_recognize,
  .attach = go_attach,
  .free = g_free,
  .read = go_read,
  .step = go_step,
};

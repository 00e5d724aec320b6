/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "runtimes/go/sp-go-layout.h"
#include "runtimes/sp-runtime-private.h"
#include "unwind/sp-unwinder-private.h"

/* Go runs C code, and parts of its own runtime, on the thread's stack while the goroutine waits on
 * its own. This joins the two.
 */

#define IS_ARM (sp_machine_get_host () == EM_AARCH64)

#define PUSH_RBP 0x55
#define MAX_PROLOGUE_SIZE 16
#define RET 0xc3
#define ADD_TO_RSP "\x48\x83\xc4"

/* On aarch64 a frame begins with its return address, and the frame pointer is a word below that. */
#define ARM_RET 0xd65f03c0
#define ARM_SWITCH_FRAME_SIZE 16
/* crosscall2, which C calls, has a frame as C's are. Go's tables do not tell. */
#define ARM_CROSSCALL_FRAME_SIZE 192

/* runtime.cgocallback has a frame of this size on both stacks. */
#define CALLBACK_FRAME_SIZE (IS_ARM ? 48 : 40)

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
  return sp_binary_get_machine (binary) == (IS_ARM ? EM_AARCH64 : EM_X86_64) &&
         sp_binary_find_section (binary, ".go.buildinfo", NULL, NULL);
}

static gpointer
go_attach (SpBinary *binary, guint64 bias, char **problem)
{
  return g_memdup2 (&(Go){ binary, bias }, sizeof (Go));
}

static gboolean
read_goroutine (SpTargetMemory *memory, guint64 address, SpGoroutine *goroutine)
{
  return address % 8 == 0 &&
         sp_target_memory_read (memory, address, goroutine, sizeof *goroutine) &&
         goroutine->stack_low < goroutine->stack_high && goroutine->thread != 0;
}

static gboolean
holds (const SpGoroutine *goroutine, guint64 sp)
{
  return sp >= goroutine->stack_low && sp < goroutine->stack_high;
}

/* The words that may be the current `g`. Thread variables lie below the pointer on x86-64. */
static guint64
get_candidate (SpTargetMemory *memory, const SpStillThread *thread, guint64 index)
{
  if (!IS_ARM)
    return sp_peek_u64 (memory, thread->thread_pointer - 8 * (index + 1));

  return index == 0 ? thread->x28 : sp_peek_u64 (memory, thread->thread_pointer + 8 * index);
}

/* The goroutine that the thread runs, or has left for its own stack. Its saved stack pointer is 0
 * if it has only borrowed that stack, for a call of the vDSO.
 */
static gboolean
find_by_registers (SpTargetMemory *memory, const SpStillThread *thread, SpGoroutine *found)
{
  for (guint64 i = 0; i < SP_GO_MAX_THREAD_VARIABLES; i++)
    {
      SpGoroutine current, own;
      guint64 own_address;

      if (!read_goroutine (memory, get_candidate (memory, thread, i), &current) ||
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
      for (guint64 j = 1; j < SP_GO_MAX_THREAD_FIELDS; j++)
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
find_by_stack (SpTargetMemory *memory, const SpStillThread *thread, SpGoroutine *found)
{
  for (gsize at = -thread->sp % 8; at + 16 <= thread->stack_size; at += 8)
    {
      guint64 words[2], depth;

      memcpy (words, thread->stack + at, sizeof words);
      depth = words[IS_ARM];
      if (depth != 0 && depth % 8 == 0 && depth < SP_MAX_STACK_READ &&
          read_goroutine (memory, words[!IS_ARM], found) &&
          found->stack_high - depth == found->saved_sp)
        return TRUE;
    }

  return FALSE;
}

static gboolean
read_callers_of_callback (SpTargetMemory *memory,
                          const SpGoroutine *goroutine,
                          GByteArray *readings)
{
  SpGoroutine own;

  if (!read_goroutine (memory, sp_peek_u64 (memory, goroutine->thread), &own) ||
      sp_peek_u64 (memory, own.saved_sp + SP_GO_EARLIER_SP (IS_ARM)) - own.saved_sp >
          SP_MAX_STACK_READ)
    return FALSE;

  sp_readings_add (readings, SP_READING_CALLBACK, own.saved_sp, NULL, 0);
  sp_readings_add_stack (readings, memory, own.saved_sp,
                         MAX (own.stack_high, own.saved_sp + SP_GO_MIN_CALLER_SIZE));
  return TRUE;
}

static void
go_read (gpointer state, SpTargetMemory *memory, const SpStillThread *thread, GByteArray *readings)
{
  SpGoroutine goroutine;
  gboolean is_called_back;

  if (thread->thread_pointer != 0 || thread->x28 != 0
          ? !find_by_registers (memory, thread, &goroutine)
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

/* Sets @stack to a reading that has @size bytes from @address on. */
static gboolean
find_reading (const SpReadings *readings, guint64 address, guint size, SpStackCopy *stack)
{
  for (const SpReading *at = NULL; (at = sp_readings_next (readings, at)) != NULL;)
    if (at->kind == SP_READING_STACK && at->size >= size && address - at->value <= at->size - size)
      {
        *stack = (SpStackCopy){ (const guint8 *) at->data, at->value, at->size - 7 };
        return TRUE;
      }

  return FALSE;
}

/* Steps out of the frame of @size bytes at @sp, which is on the other stack. */
static SpStep
step_in_reading (const SpReadings *readings, SpGuidedFrame *frame, guint64 sp, guint size)
{
  SpStackCopy stack;

  if (!find_reading (readings, sp, size, &stack))
    return SP_STEP_STUCK;

  frame->sp = sp;
  if (!IS_ARM)
    return sp_step_by_size (&stack, frame, size, size > 8);

  *frame = (SpGuidedFrame){ .sp = sp + size, .fp = sp + size - 8, .knows_fp = TRUE };
  return sp_stack_copy_read (&stack, sp, &frame->pc) ? SP_STEP_DONE : SP_STEP_STUCK;
}

/* The goroutine's own frames would lead on to the Go code that has called C, and skip that C. */
static SpStep
step_out_of_callback (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame)
{
  guint64 sp = self->own_sp;
  SpStackCopy stack;

  if (frame->exact || sp == 0)
    {
      frame->knows_fp = FALSE;
      return frame->exact ? SP_STEP_STUCK : SP_STEP_ELSEWHERE;
    }

  self->goroutine_sp = frame->sp + CALLBACK_FRAME_SIZE;
  if (find_reading (walk->readings, sp, CALLBACK_FRAME_SIZE, &stack))
    sp_stack_copy_read (&stack, sp + SP_GO_EARLIER_SP (IS_ARM), &self->own_sp);
  return step_in_reading (walk->readings, frame, sp, CALLBACK_FRAME_SIZE);
}

/* On x86-64, the function at @start saves the frame pointer from Go 1.21 on. */
static SpStep
step_into_goroutine (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 start)
{
  guint64 sp = self->goroutine_sp;
  guint8 first = 0;

  if (!IS_ARM)
    sp_binary_read (self->binary, start, &first, 1);
  self->goroutine_sp = 0;

  /* Before and after the switch, the frame lies on the goroutine's stack. */
  if (sp == 0 || frame->sp == sp)
    {
      frame->knows_fp &= first == PUSH_RBP;
      return frame->exact ? SP_STEP_STUCK : SP_STEP_ELSEWHERE;
    }

  return step_in_reading (walk->readings, frame, sp,
                          IS_ARM              ? ARM_SWITCH_FRAME_SIZE
                          : first == PUSH_RBP ? 16
                                              : 8);
}

static gboolean
is_in_epilogue (const Go *self, guint64 vaddr)
{
  guint32 words[2] = { 0 };

  sp_binary_read (self->binary, vaddr, words, sizeof words);
  return IS_ARM ? words[0] == ARM_RET || words[1] == ARM_RET
                : *(guint8 *) words == RET || memcmp (words, ADD_TO_RSP, 3) == 0;
}

/* These functions move the stack pointer to the thread's own stack, which their tables do not tell.
 * Between their prologue and their epilogue, the frame pointer leads back.
 */
static SpStep
step_out_of_vdso_call (Go *self, const SpRuntimeWalk *walk, SpGuidedFrame *frame, guint64 start)
{
  guint64 vaddr = frame->pc - self->bias;
  SpGuidedFrame caller = *frame;
  SpStackCopy stack = *walk->stack;

  if (!frame->knows_fp || vaddr - start < MAX_PROLOGUE_SIZE ||
      (frame->exact && is_in_epilogue (self, vaddr)))
    return SP_STEP_BY_RULES;

  caller.sp = frame->fp;
  find_reading (walk->readings, frame->fp, 16, &stack);
  if (sp_step_by_frame_pointer (&stack, &caller) != SP_STEP_DONE)
    return SP_STEP_ELSEWHERE;

  if (IS_ARM)
    caller.sp = caller.fp + 8;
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

static gboolean
moves_sp (const char *name)
{
  if (is_named (name, "runtime.nanotime1") || is_named (name, "runtime.walltime") ||
      is_named (name, "runtime.vgetrandom1"))
    return TRUE;

  return IS_ARM ? name != NULL && g_str_has_prefix (name, "runtime.callCgo")
                : is_named (name, "time.now");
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

  if (IS_ARM && is_named (name, "crosscall2"))
    return frame->exact ? SP_STEP_STUCK
                        : sp_step_by_size (walk->stack, frame, ARM_CROSSCALL_FRAME_SIZE, TRUE);
  if (is_named (name, "runtime.cgocallback"))
    return step_out_of_callback (self, walk, frame);
  if (is_named (name, "runtime.asmcgocall") || is_named (name, "runtime.systemstack"))
    return step_into_goroutine (self, walk, frame, start);

  if (moves_sp (name))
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

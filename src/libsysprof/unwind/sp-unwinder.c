/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-unwinder-private.h"

#include <sysprof-capture.h>

#include "base/sp-limits.h"
#include "unwind/sp-guide-private.h"
#include "unwind/sp-rule-cache-private.h"

#define MAX_SAVED_STEPS 256

/* A frame pointer that is further from the stack pointer is taken to be none. */
#define MAX_FRAME_SIZE (16 << 20)

/* A frame that was unwound on the fast path, which tracks only sp, fp and pc. It is saved so that
 * catch_up() can restore the other registers later.
 */
typedef struct
{
  const SpUnwindRule *rule;
  guint64 cfa;
} SavedStep;

struct _SpUnwinder
{
  SpRuleCache cache;
  SpUnwindRule trampoline_rule;
  SavedStep saved_steps[MAX_SAVED_STEPS];

  /* See sp_unwinder_lacked_fp(). @stuck_pc is 0 if the last walk did not stop for that reason. */
  guint64 stuck_pc;
  guint64 stuck_sp;
  gboolean lacked_memory;

  SpGuide *guide;
  guint64 *sps; /* for its SpGuidedStack */
};

/* Nearly all rules need only these registers. */
typedef struct
{
  const SpUnwindRule *rule;
  guint64 pc;
  guint64 sp;
  guint64 fp;
  gboolean exact;
  gboolean knows_fp;
  gboolean knows_sp; /* if not, @sp is a lower bound */
} Frame;

typedef struct
{
  SpUnwinder *unwinder;
  const SpUnwindInput *input;
  const SpArchitecture *architecture;
  SpAddressSpace space;
  SpStackCopy stack;

  /* All registers, as they were @n_saved_steps frames ago. catch_up() brings them up to date when a
   * rule needs them.
   */
  SpFrameState state;
  gboolean has_state;
  guint n_saved_steps;

  SpGuide *guide; /* NULL if it takes no part in this walk */
  guint64 *first;
  guint64 *next;
  const guint64 *end;
} Walk;

SpUnwinder *
sp_unwinder_new (SpUnwinderOpenFunc open_func, gpointer user_data)
{
  SpUnwinder *self = g_new0 (SpUnwinder, 1);

  sp_rule_cache_init (&self->cache, open_func, user_data);
  self->trampoline_rule = (SpUnwindRule){ .kind = SP_RULE_SIMPLE,
                                          .cfa_register = sp_architecture_x86_64.sp,
                                          .cfa_offset = 16,
                                          .ra_offset = -8 };

  return self;
}

void
sp_unwinder_free (SpUnwinder *self)
{
  sp_rule_cache_clear (&self->cache);
  g_free (self->sps);
  g_free (self);
}

void
sp_unwinder_set_guide (SpUnwinder *self, SpGuide *guide)
{
  self->guide = guide;
}

static gboolean
get_register (const SpRegisters *registers, guint perf_number, guint64 *value)
{
  gboolean known = registers->known >> perf_number & 1;

  *value = known ? registers->values[perf_number] : 0;
  return known;
}

/* Arm's pointer authentication stores a signature in the bits above the address. The sample does
 * not say how many address bits the kernel uses, so try each possible width until the address is in
 * code.
 */
static G_GNUC_NO_INLINE const SpUnwindRule *
find_signed_rule (Walk *walk, guint64 *pc)
{
  static const guint8 address_bits[] = { 52, 48, 47, 42, 39 };
  const SpUnwindRule *rule = NULL;

  for (guint i = 0;
       i < G_N_ELEMENTS (address_bits) && (rule == NULL || rule->kind == SP_RULE_INVALID); i++)
    {
      *pc &= ~(G_MAXUINT64 << address_bits[i]);
      rule = sp_rule_cache_find (&walk->unwinder->cache, &walk->space, *pc, FALSE);
    }

  return rule;
}

/* Looks up the rule for the frame's address. Returns whether that can be a frame at all. */
static inline gboolean
find_rule (Walk *walk, Frame *frame)
{
  frame->rule = sp_rule_cache_find (&walk->unwinder->cache, &walk->space, frame->pc, frame->exact);

  if (G_UNLIKELY (frame->rule->kind == SP_RULE_INVALID) && !frame->exact &&
      walk->architecture != NULL && walk->architecture->has_link_register)
    {
      guint64 pc = frame->pc;

      frame->rule = find_signed_rule (walk, &pc);
      frame->pc = pc;
    }

  return frame->rule->kind != SP_RULE_INVALID;
}

/* Adds a frame after the first. Returns FALSE if there is no room. */
static inline gboolean
emit (Walk *walk, const Frame *frame)
{
  if (G_UNLIKELY (frame->exact || (frame->rule->flags & SP_RULE_ENTERED)))
    {
      if (walk->end - walk->next < 2)
        return FALSE;
      *walk->next++ = SP_CAPTURE_CONTEXT_USER;
    }
  else if (G_UNLIKELY (walk->next == walk->end))
    {
      return FALSE;
    }

  if (G_UNLIKELY (walk->guide != NULL))
    walk->unwinder->sps[walk->next - walk->first] = frame->sp;

  *walk->next++ = frame->pc;
  return TRUE;
}

static G_GNUC_NO_INLINE void
catch_up (Walk *walk)
{
  const SpArchitecture *architecture = walk->architecture;

  for (guint reg = 0; !walk->has_state && reg < architecture->n_registers; reg++)
    {
      guint64 value;
      gboolean known =
          get_register (walk->input->registers, architecture->perf_numbers[reg], &value);

      sp_frame_state_set (&walk->state, reg, known, value);
    }

  for (guint i = 0; i < walk->n_saved_steps; i++)
    {
      const SavedStep *step = &walk->unwinder->saved_steps[i];

      sp_frame_state_restore (&walk->state, architecture, step->rule, step->cfa, &walk->stack);
      /* What was loaded is the return address, not what the caller has in that register. */
      sp_frame_state_set (&walk->state, architecture->ra, FALSE, 0);
    }

  walk->has_state = TRUE;
  walk->n_saved_steps = 0;
}

static inline void
save_step (Walk *walk, const SpUnwindRule *rule, guint64 cfa)
{
  if (G_UNLIKELY (walk->n_saved_steps == MAX_SAVED_STEPS))
    catch_up (walk);

  walk->unwinder->saved_steps[walk->n_saved_steps++] = (SavedStep){ rule, cfa };
}

static SpStackCopy
make_stack (const Walk *walk, const void *bytes, guint64 start, gsize size)
{
  return (SpStackCopy){ bytes, start, size >= 8 ? size - 7 : 0,
                        walk->architecture != NULL ? 64 - 8 * walk->architecture->word_size : 0 };
}

/* Goes on in the memory that reaches furthest beyond @sp. That is another stack after a signal
 * frame or a runtime's switch, and more of the same one at the start of a walk.
 */
static G_GNUC_NO_INLINE void
enter_stack (Walk *walk, guint64 sp)
{
  const SpReadings *readings = &walk->input->readings;

  for (const SpReading *at = NULL; (at = sp_readings_next (readings, at)) != NULL;)
    if (at->kind == SP_READING_STACK && sp - at->value < at->size &&
        (sp - walk->stack.start >= walk->stack.n_starts ||
         at->value + at->size > walk->stack.start + walk->stack.n_starts + 7))
      {
        catch_up (walk);
        walk->stack = make_stack (walk, at->data, at->value, at->size);
      }
}

/* Each step function fills in all of @caller except its rule, and returns whether it could. */

static G_GNUC_NO_INLINE gboolean
step_general (Walk *walk, Frame frame, Frame *caller)
{
  const SpArchitecture *architecture = walk->architecture;
  SpFrameState *state = &walk->state;

  catch_up (walk);
  sp_frame_state_set (state, architecture->sp, frame.knows_sp, frame.sp);
  sp_frame_state_set (state, architecture->fp, frame.knows_fp, frame.fp);
  if (!architecture->has_link_register)
    sp_frame_state_set (state, architecture->ra, TRUE, frame.pc);

  *caller = (Frame){ .knows_sp = TRUE, .exact = (frame.rule->flags & SP_RULE_SIGNAL) != 0 };
  if (!sp_frame_state_step (state, architecture, frame.rule, &walk->stack, &caller->pc))
    return FALSE;

  caller->sp = state->values[architecture->sp];
  caller->knows_fp = sp_frame_state_get (state, architecture->fp, &caller->fp);

  if (caller->exact)
    enter_stack (walk, caller->sp);

  /* A signal handler may have run on another stack, and a function that was interrupted may not
   * have pushed anything. Otherwise the caller's frame lies higher.
   */
  return caller->exact || caller->sp > frame.sp || (frame.exact && caller->sp == frame.sp);
}

static inline gboolean
step_simple (Walk *walk, const Frame *frame, Frame *caller)
{
  const SpUnwindRule *rule = frame->rule;
  guint64 cfa;

  if (rule->cfa_register == walk->architecture->sp && G_LIKELY (frame->knows_sp))
    cfa = frame->sp + rule->cfa_offset;
  else if (rule->cfa_register == walk->architecture->fp && frame->knows_fp)
    cfa = frame->fp + rule->cfa_offset;
  else if (frame->knows_fp && (rule->flags & SP_RULE_HAS_RECORD))
    cfa = frame->fp - rule->fp_offset;
  else
    return FALSE;

  if (G_UNLIKELY (cfa <= frame->sp ||
                  !sp_stack_copy_read (&walk->stack, cfa + rule->ra_offset, &caller->pc)))
    return FALSE;

  caller->sp = cfa;
  caller->fp = frame->fp;
  caller->exact = FALSE;
  caller->knows_sp = TRUE;
  caller->knows_fp = frame->knows_fp;

  /* In an epilogue, CFI still points at slots that have been popped. */
  if (rule->fp_offset != 0 && cfa + rule->fp_offset >= walk->stack.start)
    caller->knows_fp = sp_stack_copy_read (&walk->stack, cfa + rule->fp_offset, &caller->fp);

  save_step (walk, rule, cfa);
  return TRUE;
}

static inline gboolean
step_frame_pointer (Walk *walk, const Frame *frame, Frame *caller)
{
  static const SpUnwindRule rule = { .kind = SP_RULE_FRAME_POINTER };
  guint64 word_size = walk->architecture->word_size;

  if (!frame->knows_fp || frame->fp < frame->sp || frame->fp % word_size != 0 ||
      !sp_stack_copy_read (&walk->stack, frame->fp, &caller->fp) ||
      !sp_stack_copy_read (&walk->stack, frame->fp + word_size, &caller->pc))
    return FALSE;

  caller->sp = frame->fp + 2 * word_size;
  caller->exact = FALSE;
  caller->knows_fp = TRUE;
  caller->knows_sp =
      !walk->architecture->has_link_register && !(frame->rule->flags & SP_RULE_LOSES_SP);

  save_step (walk, &rule, caller->sp);
  return TRUE;
}

/* The perf trampolines of Python 3.12 on x86-64 only align the stack and build no frame record,
 * unlike other JIT code. They can be recognised as the only generated code that calls the
 * interpreter's loop.
 */
static gboolean
is_python_trampoline (Walk *walk, const Frame *frame)
{
  const SpUnwindRule *callee =
      walk->n_saved_steps > 0 ? walk->unwinder->saved_steps[walk->n_saved_steps - 1].rule : NULL;

  if (walk->architecture != &sp_architecture_x86_64 || callee == NULL ||
      callee->kind != SP_RULE_SIMPLE || (frame->knows_fp && frame->fp == frame->sp))
    return FALSE;

  /* The last address written is that of @frame. */
  return sp_rule_cache_find_landmark (&walk->unwinder->cache, &walk->space, walk->next[-2]) ==
         SP_LANDMARK_PYTHON_LOOP;
}

/* The slow path, for all rules other than simple ones, and for a simple rule that step_simple()
 * could not apply.
 */
static G_GNUC_NO_INLINE gboolean
step_slowly (Walk *walk, Frame frame, Frame *caller)
{
  const SpUnwindRule *rule = frame.rule;

  switch (rule->kind)
    {
    case SP_RULE_SIMPLE:
      /* An epilogue may have loaded the link register and popped its slot. */
      if (frame.exact && walk->architecture->has_link_register &&
          step_general (walk, frame, caller) && find_rule (walk, caller))
        return TRUE;
      break;
    case SP_RULE_GENERAL:
      if (step_general (walk, frame, caller) && (find_rule (walk, caller) || caller->exact))
        return TRUE;
      break;
    case SP_RULE_FRAME_POINTER:
      if (is_python_trampoline (walk, &frame))
        {
          frame.rule = &walk->unwinder->trampoline_rule;
          return step_simple (walk, &frame, caller) && find_rule (walk, caller);
        }
      return step_frame_pointer (walk, &frame, caller) && find_rule (walk, caller);
    default:
      break;
    }

  return FALSE;
}

static G_GNUC_NO_INLINE SpStep
step_guided (Walk *walk, Frame frame, Frame *caller)
{
  static const SpUnwindRule rule = { .kind = SP_RULE_FRAME_POINTER };
  SpGuidedFrame guided = {
    frame.pc,    frame.sp,       frame.fp,
    frame.exact, frame.knows_fp, walk->next == walk->first + 1 ? walk->input->registers : NULL
  };
  SpStep step = walk->guide->step (walk->guide, &walk->stack, &guided, &walk->next[-1]);

  if (step == SP_STEP_ELSEWHERE)
    {
      *caller = (Frame){ &rule, frame.pc, 0, frame.fp, FALSE, guided.knows_fp };
      walk->unwinder->lacked_memory = TRUE;
      return step;
    }

  if (step != SP_STEP_DONE)
    {
      guint64 needed =
          guided.knows_fp && guided.fp - frame.sp < MAX_FRAME_SIZE && frame.sp == guided.sp
              ? guided.fp
              : guided.sp;

      if (step == SP_STEP_STUCK && walk->stack.n_starts > 0)
        walk->unwinder->lacked_memory = needed - walk->stack.start >= walk->stack.n_starts;
      return step;
    }

  *caller = (Frame){ NULL, guided.pc, guided.sp, guided.fp, guided.exact, guided.knows_fp, TRUE };
  save_step (walk, &rule, caller->sp);
  enter_stack (walk, caller->sp);
  return find_rule (walk, caller) ? SP_STEP_DONE : SP_STEP_STUCK;
}

static gboolean
lacks_memory (const Walk *walk, const Frame *frame)
{
  const SpUnwindRule *rule = frame->rule;
  guint64 cfa = frame->sp;

  if (rule->kind < SP_RULE_FRAME_POINTER || walk->stack.n_starts == 0)
    return FALSE;

  if (rule->kind != SP_RULE_FRAME_POINTER && rule->cfa_register == walk->architecture->sp)
    cfa += rule->cfa_offset;
  else if (frame->knows_fp && frame->fp - frame->sp < MAX_FRAME_SIZE)
    cfa = frame->fp + 16;

  return cfa - walk->stack.start > walk->stack.n_starts + 7;
}

/* Whether the walk may end at @frame without having lost any of the program's frames. */
static gboolean
is_root (Walk *walk, const Frame *frame)
{
  return frame->rule->kind == SP_RULE_ROOT ||
         sp_rule_cache_find_landmark (&walk->unwinder->cache, &walk->space,
                                      frame->pc - !frame->exact) == SP_LANDMARK_LAUNCHER;
}

/* The kernel walks frame pointers through the whole stack, so its chain can go on where our copy
 * ends. If that walk passed through the frame record of @frame, returns the index in the chain of
 * that record's return address. Otherwise returns 0.
 */
static guint
find_in_chain (const Walk *walk, const Frame *frame)
{
  const SpUnwindInput *input = walk->input;
  const guint64 address_mask = G_MAXUINT64 >> (64 - 39);
  guint64 fp, pc;

  if (!frame->knows_fp || frame->fp < frame->sp ||
      !get_register (input->registers, walk->architecture->perf_numbers[walk->architecture->fp],
                     &fp))
    return 0;

  for (guint i = 1; i < input->n_chain; i++)
    {
      if (fp == frame->fp)
        return i;

      if (!sp_stack_copy_read (&walk->stack, fp + walk->architecture->word_size, &pc) ||
          ((pc ^ input->chain[i]) & address_mask) != 0 ||
          !sp_stack_copy_read (&walk->stack, fp, &fp))
        break;
    }

  return 0;
}

/* Takes frames from the kernel's chain, from @index on. If @strict, only for as long as each frame
 * is known to keep a record, since the chain skips the caller of one that does not.
 */
static gboolean
follow_chain (Walk *walk, Frame frame, guint index, gboolean strict)
{
  for (; index < walk->input->n_chain && frame.rule->kind != SP_RULE_ROOT; index++)
    {
      Frame caller = { .pc = walk->input->chain[index] };

      if ((strict && !(frame.rule->flags & SP_RULE_HAS_RECORD)) || !find_rule (walk, &caller))
        break;
      if (!emit (walk, &caller))
        return FALSE;

      frame = caller;
    }

  return is_root (walk, &frame);
}

static gboolean
is_new_thread (Walk *walk, const Frame *frame)
{
  guint64 result;

  if (!(frame->rule->flags & SP_RULE_AFTER_CLONE))
    return FALSE;

  return get_register (walk->input->registers, walk->architecture->perf_numbers[0], &result) &&
         result == 0;
}

/* @frame has been emitted. Returns whether the root was reached. */
static gboolean
follow_rules (Walk *walk, Frame frame)
{
  guint index;

  for (;;)
    {
      Frame caller;

      if (G_UNLIKELY (walk->guide != NULL))
        {
          Frame found;
          SpStep step = step_guided (walk, frame, &found);

          if (step == SP_STEP_DONE && emit (walk, &found))
            {
              frame = found;
              continue;
            }
          if (step == SP_STEP_ELSEWHERE && (index = find_in_chain (walk, &found)) > 0)
            return follow_chain (walk, found, index, FALSE);
          if (step != SP_STEP_BY_RULES)
            return FALSE;
        }

      if (G_LIKELY (frame.rule->kind == SP_RULE_SIMPLE) &&
          G_LIKELY (step_simple (walk, &frame, &caller)))
        {
          if (G_UNLIKELY (!find_rule (walk, &caller)))
            {
              /* Coroutine libraries begin a stack with a return address of zero. */
              if (caller.pc == 0 && !frame.exact && !(frame.rule->flags & SP_RULE_EMULATED))
                return TRUE;
              return is_root (walk, &frame);
            }
        }
      else
        {
          /* Passing the address of @caller itself would keep the compiler from holding it in
           * registers.
           */
          Frame found;

          if (!step_slowly (walk, frame, &found))
            break;
          caller = found;
        }

      if (!emit (walk, &caller))
        return FALSE;
      frame = caller;
    }

  walk->unwinder->lacked_memory = lacks_memory (walk, &frame);

  if (!frame.knows_fp && frame.knows_sp && frame.rule->kind >= SP_RULE_FRAME_POINTER)
    {
      walk->unwinder->stuck_pc = frame.pc;
      walk->unwinder->stuck_sp = frame.sp;
    }

  if (frame.rule->kind != SP_RULE_ROOT && (index = find_in_chain (walk, &frame)) > 0)
    return follow_chain (walk, frame, index, TRUE);

  return is_root (walk, &frame);
}

guint
sp_unwinder_unwind (SpUnwinder *self,
                    const SpUnwindInput *input,
                    guint64 *addresses,
                    guint max_addresses,
                    gboolean *whole)
{
  const SpArchitecture *architecture = sp_architecture_find (input->machine);
  const SpRegisters *registers = architecture != NULL ? input->registers : NULL;
  gboolean has_registers;
  Frame frame = { .exact = TRUE, .knows_sp = TRUE };
  Walk walk;

  has_registers = registers != NULL && get_register (registers, architecture->perf_pc, &frame.pc) &&
                  get_register (registers, architecture->perf_numbers[architecture->sp], &frame.sp);

  *whole = FALSE;
  self->stuck_pc = 0;
  self->lacked_memory = FALSE;
  if (max_addresses == 0 || (!has_registers && input->n_chain == 0))
    return 0;

  addresses[0] = frame.pc = has_registers ? frame.pc : input->chain[0];
  if (input->process == NULL)
    return 1;

  walk.unwinder = self;
  walk.input = input;
  walk.architecture = architecture;
  walk.space = (SpAddressSpace){ input->process, input->time,
                                 sp_process_get_epoch (input->process, input->time) };
  walk.stack = make_stack (&walk, input->stack, frame.sp, input->stack_size);
  walk.state.known = 0;
  walk.has_state = FALSE;
  walk.n_saved_steps = 0;
  walk.first = addresses;
  walk.next = addresses + 1;
  walk.end = addresses + MIN (max_addresses, SP_MAX_STACK_DEPTH);
  walk.guide = has_registers && self->guide != NULL && self->guide->begin (self->guide, input)
                   ? self->guide
                   : NULL;

  if (walk.guide != NULL)
    {
      self->sps = self->sps ?: g_new (guint64, SP_MAX_STACK_DEPTH);
      self->sps[0] = frame.sp;
    }

  find_rule (&walk, &frame);

  if (has_registers)
    {
      frame.knows_fp =
          get_register (registers, architecture->perf_numbers[architecture->fp], &frame.fp);
      if (input->readings.size > 0)
        enter_stack (&walk, frame.sp);
      *whole = is_new_thread (&walk, &frame) || follow_rules (&walk, frame);
    }
  else
    {
      *whole = follow_chain (&walk, frame, 1, FALSE);
    }

  if (walk.guide != NULL)
    {
      SpGuidedStack result = { addresses, self->sps, walk.next - addresses, walk.end - addresses,
                               *whole };

      walk.guide->finish (walk.guide, &result);
      *whole = result.whole;
      return result.n_addresses;
    }

  return walk.next - addresses;
}

gboolean
sp_unwinder_lacked_memory (const SpUnwinder *self)
{
  return self->lacked_memory;
}

gboolean
sp_unwinder_lacked_fp (const SpUnwinder *self, guint64 *pc, guint64 *sp)
{
  *pc = self->stuck_pc;
  *sp = self->stuck_sp;
  return self->stuck_pc != 0;
}

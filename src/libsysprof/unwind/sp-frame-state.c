/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-frame-state-private.h"

#include <dwarf.h>

#define MAX_DEPTH 32
#define MAX_STEPS 1024

typedef struct
{
  const SpFrameState *state;
  const SpStackCopy *memory;
  guint64 cfa;
  guint64 stack[MAX_DEPTH];
  guint depth;
  gboolean failed;
} Machine;

static void
push (Machine *self, guint64 value)
{
  if (self->depth < MAX_DEPTH)
    self->stack[self->depth++] = value;
  else
    self->failed = TRUE;
}

static guint64
peek (Machine *self, guint64 index)
{
  self->failed |= index >= self->depth;
  return self->failed ? 0 : self->stack[self->depth - 1 - index];
}

static guint64
pop (Machine *self)
{
  guint64 value = peek (self, 0);

  self->depth -= self->depth > 0;
  return value;
}

static guint64
combine (Machine *self, guint atom, guint64 a, guint64 b)
{
  switch (atom)
    {
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    case DW_OP_shra:
      return (gint64) a >> MIN (b, 63);
    case DW_OP_eq:
      return a == b;
    case DW_OP_ne:
      return a != b;
    case DW_OP_ge:
      return (gint64) a >= (gint64) b;
    case DW_OP_gt:
      return (gint64) a > (gint64) b;
    case DW_OP_le:
      return (gint64) a <= (gint64) b;
    case DW_OP_lt:
      return (gint64) a < (gint64) b;
    default:
      self->failed = TRUE;
      return 0;
    }
}

static void
execute (Machine *self, const SpRuleOp *op)
{
  guint64 a = 0, b;

  switch (op->atom)
    {
    case DW_OP_nop:
      break;
    case DW_OP_consts:
      push (self, op->operand);
      break;
    case DW_OP_call_frame_cfa:
      push (self, self->cfa);
      break;
    case DW_OP_bregx:
      self->failed |= !sp_frame_state_get (self->state, op->reg, &a);
      push (self, a + op->operand);
      break;
    case DW_OP_deref:
    case DW_OP_deref_size:
      b = pop (self);
      self->failed |= !sp_stack_copy_read (self->memory, b, &a);
      push (self, op->atom == DW_OP_deref_size && (guint64) op->operand < 8
                      ? a & ~(G_MAXUINT64 << 8 * op->operand)
                      : a);
      break;
    case DW_OP_plus_uconst:
      push (self, pop (self) + op->operand);
      break;
    case DW_OP_neg:
      push (self, -pop (self));
      break;
    case DW_OP_not:
      push (self, ~pop (self));
      break;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
      push (self, peek (self, op->atom == DW_OP_pick ? op->operand : op->atom == DW_OP_over));
      break;
    case DW_OP_drop:
      pop (self);
      break;
    case DW_OP_swap:
      b = pop (self);
      a = pop (self);
      push (self, b);
      push (self, a);
      break;
    default:
      b = pop (self);
      a = pop (self);
      push (self, combine (self, op->atom, a, b));
      break;
    }
}

static gboolean
evaluate (const SpRuleOp *header,
          const SpFrameState *state,
          const SpStackCopy *memory,
          guint64 cfa,
          guint64 *value)
{
  Machine machine = { .state = state, .memory = memory, .cfa = cfa };
  guint n_steps = 0;

  for (gint64 next = 0; next < header->operand && !machine.failed;)
    {
      const SpRuleOp *op = &header[1 + next++];

      if (++n_steps > MAX_STEPS)
        return FALSE;

      if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
        execute (&machine, op);
      else if (op->atom == DW_OP_skip || pop (&machine) != 0)
        next = op->operand;
    }

  *value = pop (&machine);
  return !machine.failed;
}

static gboolean
find_cfa (const SpFrameState *self,
          const SpUnwindRule *rule,
          const SpStackCopy *stack,
          guint64 *cfa)
{
  for (const SpRuleOp *op = rule->ops; op < rule->ops + rule->n_ops; op += 1 + op->operand)
    if (op->reg == SP_RULE_TARGET_CFA)
      return evaluate (op, self, stack, 0, cfa);

  if (!sp_frame_state_get (self, rule->cfa_register, cfa))
    return FALSE;

  *cfa += rule->cfa_offset;
  return TRUE;
}

void
sp_frame_state_restore (SpFrameState *self,
                        const SpArchitecture *architecture,
                        const SpUnwindRule *rule,
                        guint64 cfa,
                        const SpStackCopy *stack)
{
  if (rule->kind == SP_RULE_FRAME_POINTER)
    self->known = 0;
  else
    self->known &=
        rule->flags & SP_RULE_EMULATED ? 1U << architecture->fp : architecture->preserved;

  sp_frame_state_set (self, architecture->sp, TRUE, cfa);

  for (guint32 left = rule->saved; left != 0; left &= left - 1)
    {
      guint reg = __builtin_ctz (left);
      guint64 slot = cfa + rule->offsets[reg];
      guint64 value = 0;
      gboolean known = sp_stack_copy_read (stack, slot, &value);

      /* In an epilogue, CFI still points at slots that have been popped. */
      if (slot >= stack->start)
        sp_frame_state_set (self, reg, known, value);
    }
}

gboolean
sp_frame_state_step (SpFrameState *self,
                     const SpArchitecture *architecture,
                     const SpUnwindRule *rule,
                     const SpStackCopy *stack,
                     guint64 *pc)
{
  SpFrameState caller = *self;
  guint ra = rule->ra_register;
  guint64 cfa, value = 0;

  if (!find_cfa (self, rule, stack, &cfa))
    return FALSE;

  sp_frame_state_restore (&caller, architecture, rule, cfa, stack);

  /* The return address is in the link register itself before the prologue has saved it, and after
   * the epilogue has reloaded it.
   */
  if (architecture->has_link_register &&
      (!(rule->saved >> ra & 1) || cfa + rule->offsets[ra] < stack->start))
    sp_frame_state_set (&caller, ra, self->known >> ra & 1, self->values[ra]);

  for (const SpRuleOp *op = rule->ops; op < rule->ops + rule->n_ops; op += 1 + op->operand)
    if (op->reg != SP_RULE_TARGET_CFA)
      {
        gboolean known = evaluate (op, self, stack, cfa, &value);

        sp_frame_state_set (&caller, op->reg, known, value);
      }

  if (!sp_frame_state_get (&caller, architecture->sp, &value) ||
      !sp_frame_state_get (&caller, ra, pc))
    return FALSE;

  sp_frame_state_set (&caller, ra, FALSE, 0);
  *self = caller;
  return TRUE;
}

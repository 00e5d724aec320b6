/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-cfi-private.h"

#include <dwarf.h>
#include <stdlib.h>

static gboolean
fits (Dwarf_Word offset)
{
  return (gint64) offset == (gint32) offset;
}

/* Turns a branch's distance in bytes into the index of an op. */
static gint64
find_branch_target (const Dwarf_Op *ops, gsize n_ops, const Dwarf_Op *branch)
{
  Dwarf_Word offset = branch->offset + 3 + (gint16) branch->number;

  for (gsize i = 0; i < n_ops; i++)
    if (ops[i].offset == offset)
      return i;

  return n_ops;
}

/* Copies a DWARF expression into @rule. libdw's expression gives the location of a register, while
 * ours must give its value. So a load is appended if the location is in memory.
 */
static gboolean
add_expression (SpUnwindRule *rule, guint target, const Dwarf_Op *ops, gsize n_ops)
{
  SpRuleOp *header = &rule->ops[rule->n_ops];
  gboolean is_value = target == SP_RULE_TARGET_CFA;

  if (n_ops + 2 > SP_RULE_MAX_OPS - rule->n_ops)
    return FALSE;

  for (gsize i = 0; i < n_ops; i++)
    {
      const Dwarf_Op *op = &ops[i];
      SpRuleOp *copy = &header[1 + i];

      switch (op->atom)
        {
        case DW_OP_breg0 ... DW_OP_breg31:
          *copy = (SpRuleOp){ op->number, DW_OP_bregx, op->atom - DW_OP_breg0 };
          break;
        case DW_OP_bregx:
          *copy = (SpRuleOp){ op->number2, DW_OP_bregx, MIN (op->number, G_MAXUINT32) };
          break;
        case DW_OP_regx:
          *copy = (SpRuleOp){ 0, DW_OP_bregx, MIN (op->number, G_MAXUINT32) };
          is_value = TRUE;
          break;
        case DW_OP_lit0 ... DW_OP_lit31:
          *copy = (SpRuleOp){ op->atom - DW_OP_lit0, DW_OP_consts };
          break;
        case DW_OP_const1u ... DW_OP_consts:
          *copy = (SpRuleOp){ op->number, DW_OP_consts };
          break;
        case DW_OP_bra:
        case DW_OP_skip:
          *copy = (SpRuleOp){ find_branch_target (ops, n_ops, op), op->atom };
          break;
        case DW_OP_stack_value:
          *copy = (SpRuleOp){ 0, DW_OP_nop };
          is_value = TRUE;
          break;
        default:
          *copy = (SpRuleOp){ op->number, op->atom };
          break;
        }
    }

  if (!is_value)
    header[1 + n_ops++] = (SpRuleOp){ 0, DW_OP_deref };

  *header = (SpRuleOp){ n_ops, 0, target };
  rule->n_ops += 1 + n_ops;
  return TRUE;
}

static gboolean
decode_cfa (const SpArchitecture *architecture, Dwarf_Frame *frame, SpUnwindRule *rule)
{
  Dwarf_Op *ops;
  size_t n_ops;

  if (dwarf_frame_cfa (frame, &ops, &n_ops) != 0 || n_ops == 0)
    return FALSE;

  if (n_ops == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < architecture->n_registers &&
      fits (ops[0].number2))
    {
      rule->cfa_register = ops[0].number;
      rule->cfa_offset = ops[0].number2;
      return TRUE;
    }

  rule->cfa_register = SP_RULE_TARGET_CFA;
  return add_expression (rule, SP_RULE_TARGET_CFA, ops, n_ops);
}

static gboolean
decode_register (const SpArchitecture *architecture,
                 Dwarf_Frame *frame,
                 guint reg,
                 SpUnwindRule *rule)
{
  Dwarf_Op storage[3];
  Dwarf_Op *ops;
  size_t n_ops;

  if (dwarf_frame_register (frame, reg, storage, &ops, &n_ops) != 0)
    return FALSE;

  /* For the return address, "undefined" marks the outermost frame. For any other register, treat it
   * as unchanged: libdw reports rbx as undefined when the CFI does not mention it.
   */
  if (n_ops == 0)
    {
      if (ops != NULL && reg == rule->ra_register)
        rule->kind = SP_RULE_ROOT;
      return TRUE;
    }

  if (ops[0].atom == DW_OP_call_frame_cfa && n_ops <= 2)
    {
      if (n_ops == 1 || (ops[1].atom == DW_OP_plus_uconst && fits (ops[1].number)))
        {
          sp_unwind_rule_set_saved (rule, reg, n_ops == 1 ? 0 : ops[1].number);
          return TRUE;
        }

      if (reg == architecture->sp && ops[1].atom == DW_OP_stack_value)
        return TRUE;

      /* Where gcc realigns the stack, it builds a frame record with a copy of the return address.
       */
      if (reg == architecture->fp && ops[1].atom == DW_OP_breg0 + reg && ops[1].number == 0)
        rule->flags |= SP_RULE_HAS_RECORD;
    }

  return add_expression (rule, reg, ops, n_ops);
}

static gboolean
decode_row (const SpArchitecture *architecture,
            Dwarf_Frame *frame,
            SpUnwindRule *rule,
            Dwarf_Addr *end)
{
  bool is_signal = false;
  /* Where the row starts is of no use: libdw gets it wrong after DW_CFA_restore_state. */
  int ra_register = dwarf_frame_info (frame, NULL, end, &is_signal);
  guint32 wanted;

  if (ra_register < 0 || ra_register >= architecture->n_registers)
    return FALSE;

  rule->ra_register = ra_register;
  rule->flags = is_signal ? SP_RULE_SIGNAL : 0;
  wanted = is_signal ? G_MAXUINT32
                     : architecture->preserved | 1U << architecture->sp | 1U << ra_register;

  for (guint reg = 0; reg < architecture->n_registers; reg++)
    if ((wanted >> reg & 1) && !decode_register (architecture, frame, reg, rule))
      return FALSE;

  return rule->kind == SP_RULE_ROOT || decode_cfa (architecture, frame, rule);
}

gboolean
sp_cfi_decode (const SpArchitecture *architecture,
               SpBinary *binary,
               guint64 vaddr,
               SpUnwindRule *rule,
               guint64 *end)
{
  Dwarf_Frame *frame;
  gboolean found;

  sp_binary_lock_cfi (binary);

  frame = sp_binary_find_cfi_frame (binary, vaddr);
  found = frame != NULL;
  if (found && !decode_row (architecture, frame, rule, end))
    rule->kind = SP_RULE_DEAD_END;
  free (frame);

  sp_binary_unlock_cfi (binary);
  return found;
}

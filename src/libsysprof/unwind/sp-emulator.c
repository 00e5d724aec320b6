/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-emulator-private.h"

#define MAX_INSTRUCTIONS 2000
#define MAX_TARGETS 128
#define MAX_STRAIGHT_BYTES 160
#define STACK_ALIGNMENT 16

static gboolean
is_address (SpValue value)
{
  return (value.base == SP_VALUE_SP || value.base == SP_VALUE_FP) && !value.loaded;
}

void
sp_emulator_path_store (SpEmulatorPath *self, SpEmulatorRegister reg, SpValue address)
{
  /* The first store is the one that saves the caller's value; later ones are spills. */
  if (is_address (address) && !is_address (self->stored_at[reg]))
    {
      self->stored_at[reg] = address;
      self->stored[reg] = self->registers[reg];
    }
}

void
sp_emulator_path_load (SpEmulatorPath *self, SpEmulatorRegister reg, SpValue address)
{
  if (!is_address (address))
    self->registers[reg] = (SpValue){ 0 };
  else if (address.base == self->stored_at[reg].base &&
           address.offset == self->stored_at[reg].offset)
    self->registers[reg] = self->stored[reg];
  else
    self->registers[reg] = (SpValue){ address.base, TRUE, address.offset };
}

void
sp_emulator_path_call (SpEmulatorPath *self)
{
  self->registers[SP_EMULATOR_RA] = (SpValue){ 0 };

  if (!self->has_called && self->sp.base == SP_VALUE_SP)
    {
      self->has_called = TRUE;
      self->sp_at_call = self->sp.offset;
    }
}

static gboolean
fits (gint64 offset)
{
  return offset > G_MININT32 && offset < G_MAXINT32;
}

/* Fills @rule for the address at which @path began. @path has just executed a return. */
static gboolean
make_rule_from_return (const SpArchitecture *architecture,
                       const SpEmulatorPath *path,
                       SpUnwindRule *rule)
{
  SpValue cfa = path->sp;
  SpValue fp = path->registers[SP_EMULATOR_FP];
  SpValue ra = path->registers[SP_EMULATOR_RA];
  gboolean fp_is_same = fp.base == SP_VALUE_FP && !fp.loaded && fp.offset == 0;

  if (!is_address (cfa) || cfa.offset < 0 || !fits (cfa.offset))
    return FALSE;

  /* After a call that never returns, the path runs on into some other function, and must be
   * rejected. Where calls push the return address, that shows as a misaligned stack. Elsewhere the
   * path has lost the link register, which the next test catches.
   */
  if (path->has_called && cfa.base == SP_VALUE_SP &&
      (cfa.offset - path->sp_at_call) % STACK_ALIGNMENT != 0)
    return FALSE;

  if (ra.base != SP_VALUE_LINK &&
      !(ra.loaded && ra.base == cfa.base && ra.offset >= 0 && ra.offset < cfa.offset))
    return FALSE;
  if (!fp_is_same &&
      !(fp.loaded && fp.base == cfa.base && fp.offset >= 0 && fp.offset < cfa.offset))
    return FALSE;

  rule->flags |= SP_RULE_EMULATED;
  rule->cfa_register = cfa.base == SP_VALUE_SP ? architecture->sp : architecture->fp;
  rule->cfa_offset = cfa.offset;
  rule->ra_register = architecture->ra;

  if (ra.loaded)
    sp_unwind_rule_set_saved (rule, architecture->ra, ra.offset - cfa.offset);
  if (fp.loaded)
    sp_unwind_rule_set_saved (rule, architecture->fp, fp.offset - cfa.offset);

  return TRUE;
}

static SpEmulatorPath
begin_path (guint64 vaddr)
{
  return (SpEmulatorPath){
    .pc = vaddr,
    .sp = { SP_VALUE_SP },
    .registers = { [SP_EMULATOR_FP] = { SP_VALUE_FP }, [SP_EMULATOR_RA] = { SP_VALUE_LINK } },
  };
}

typedef struct
{
  SpEmulatorPath paths[MAX_TARGETS];
  guint n_paths;
} Queue;

static void
enqueue (Queue *queue, const SpEmulatorPath *path, guint64 target)
{
  for (guint i = 0; i < queue->n_paths; i++)
    if (queue->paths[i].pc == target)
      return;

  if (queue->n_paths < MAX_TARGETS)
    {
      queue->paths[queue->n_paths] = *path;
      queue->paths[queue->n_paths++].pc = target;
    }
}

/* Whether the path has saved the frame pointer and pointed it at that slot. */
static gboolean
has_record (const SpEmulatorPath *path)
{
  SpValue fp = path->registers[SP_EMULATOR_FP];
  SpValue slot = path->stored_at[SP_EMULATOR_FP];

  return fp.base == SP_VALUE_SP && !fp.loaded && slot.base == SP_VALUE_SP &&
         slot.offset == fp.offset;
}

/* Fills @rule for the address that @path has reached. @path began at the start of the function. */
static gboolean
make_rule_from_entry (const SpArchitecture *architecture,
                      const SpEmulatorPath *path,
                      SpUnwindRule *rule)
{
  const gint64 cfa = architecture->has_link_register ? 0 : 8;
  gboolean uses_fp = has_record (path);
  SpValue base = uses_fp ? path->registers[SP_EMULATOR_FP] : path->sp;
  SpValue fp = path->registers[SP_EMULATOR_FP];
  SpValue fp_slot = path->stored_at[SP_EMULATOR_FP];
  SpValue ra_slot =
      architecture->has_link_register ? path->stored_at[SP_EMULATOR_RA] : (SpValue){ SP_VALUE_SP };
  gboolean saved_fp =
      fp_slot.base == SP_VALUE_SP && fp_slot.offset >= base.offset && fp_slot.offset < cfa;
  gboolean saved_ra =
      ra_slot.base == SP_VALUE_SP && ra_slot.offset >= base.offset && ra_slot.offset < cfa;

  if (base.base != SP_VALUE_SP || base.offset > 0 || !fits (cfa - base.offset))
    return FALSE;
  if (!saved_fp && (fp.base != SP_VALUE_FP || fp.loaded || fp.offset != 0))
    return FALSE;
  if (!saved_ra && path->registers[SP_EMULATOR_RA].base != SP_VALUE_LINK)
    return FALSE;

  rule->flags |= SP_RULE_EMULATED;
  rule->cfa_register = uses_fp ? architecture->fp : architecture->sp;
  rule->cfa_offset = cfa - base.offset;
  rule->ra_register = architecture->ra;

  if (saved_ra)
    sp_unwind_rule_set_saved (rule, architecture->ra, ra_slot.offset - cfa);
  if (saved_fp)
    sp_unwind_rule_set_saved (rule, architecture->fp, fp_slot.offset - cfa);

  return TRUE;
}

/* Follows every path from @path on, until one gives a rule: by arriving at @goal or, if that is 0,
 * by returning. Sets @arrival (nullable) to the path that arrived.
 */
static SpEmulatorResult
search (const SpArchitecture *architecture,
        SpCode *code,
        SpEmulatorPath path,
        guint64 goal,
        SpUnwindRule *rule,
        SpEmulatorPath *arrival)
{
  g_autofree Queue *queue = g_new (Queue, 1);
  SpEmulatorResult result = SP_EMULATOR_NOTHING;
  guint budget = MAX_INSTRUCTIONS;

  queue->n_paths = 0;
  enqueue (queue, &path, path.pc);

  for (guint i = 0; i < queue->n_paths; i++)
    {
      SpFlow flow = SP_FLOW_NEXT;

      for (path = queue->paths[i]; budget > 0 && (flow == SP_FLOW_NEXT || flow == SP_FLOW_BRANCH);
           budget--)
        {
          guint64 target = 0;

          if (arrival != NULL && path.pc == goal)
            *arrival = path;
          if (goal != 0 && path.pc == goal)
            return make_rule_from_entry (architecture, &path, rule) ? SP_EMULATOR_RULE
                                                                    : SP_EMULATOR_LOST;
          if (goal != 0 && has_record (&path))
            result = SP_EMULATOR_RECORD;

          flow = architecture->follow (code, &path, &target);

          if (flow == SP_FLOW_BRANCH || flow == SP_FLOW_JUMP)
            enqueue (queue, &path, target);

          if (flow == SP_FLOW_RETURN && goal == 0)
            {
              if (make_rule_from_return (architecture, &path, rule))
                return SP_EMULATOR_RULE;
              if (!is_address (path.sp))
                result = SP_EMULATOR_LOST;
            }
        }
    }

  return result;
}

SpEmulatorResult
sp_emulate_to_return (const SpArchitecture *architecture,
                      SpCode *code,
                      guint64 vaddr,
                      gboolean exact,
                      SpUnwindRule *rule)
{
  SpEmulatorPath path = begin_path (vaddr);

  if (!exact)
    sp_emulator_path_call (&path);

  return search (architecture, code, path, 0, rule, NULL);
}

SpEmulatorResult
sp_emulate_from_entry (const SpArchitecture *architecture,
                       SpCode *code,
                       guint64 start,
                       guint64 vaddr,
                       SpUnwindRule *rule)
{
  return search (architecture, code, begin_path (start), vaddr, rule, NULL);
}

gboolean
sp_emulate_frame_height (const SpArchitecture *architecture,
                         SpCode *code,
                         guint64 start,
                         guint64 vaddr,
                         guint32 *height)
{
  SpUnwindRule rule = { 0 };
  SpEmulatorPath path = { 0 };
  gint64 distance;

  search (architecture, code, begin_path (start), vaddr, &rule, &path);
  distance = path.registers[SP_EMULATOR_FP].offset - path.sp.offset;
  *height = distance;

  return has_record (&path) && path.sp.base == SP_VALUE_SP && distance >= 0 && fits (distance);
}

gboolean
sp_emulate_reaches (const SpArchitecture *architecture, SpCode *code, guint64 start, guint64 vaddr)
{
  SpEmulatorPath path = begin_path (start);

  if (vaddr - start >= MAX_STRAIGHT_BYTES)
    return FALSE;

  for (;;)
    {
      guint64 target;
      SpFlow flow = architecture->follow (code, &path, &target);

      if (path.pc > vaddr)
        return TRUE;
      if (flow != SP_FLOW_NEXT && flow != SP_FLOW_BRANCH)
        return FALSE;
    }
}

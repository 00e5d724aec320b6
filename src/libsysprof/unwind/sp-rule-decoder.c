/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-rule-decoder-private.h"

#include <string.h>

#include "unwind/sp-cfi-private.h"
#include "unwind/sp-emulator-private.h"
#include "unwind/sp-root-private.h"

void
sp_rule_decoder_init (SpRuleDecoder *self, SpBinary *binary)
{
  const SpArchitecture *architecture = sp_architecture_find (sp_binary_get_machine (binary));
  guint64 vaddr, size;

  *self = (SpRuleDecoder){ .code.binary = binary };

  if (architecture != NULL && sp_binary_is_64_bit (binary) == (architecture->word_size == 8) &&
      !sp_binary_is_big_endian (binary))
    self->architecture = architecture;
  self->is_go = sp_binary_find_section (binary, ".go.buildinfo", &vaddr, &size);
}

/* Makes @rule one that says nothing about registers. */
static void
reset (SpUnwindRule *rule, SpRuleKind kind, SpRuleFlags flags)
{
  memset (rule, 0, G_STRUCT_OFFSET (SpUnwindRule, ops));
  rule->kind = kind;
  rule->flags = flags;
}

/* Settles the kind of a rule whose registers have been described. */
static void
classify (const SpArchitecture *architecture, SpUnwindRule *rule)
{
  gboolean has_record;

  if (rule->kind != SP_RULE_INVALID)
    {
      reset (rule, rule->kind, 0);
      return;
    }

  rule->ra_offset = rule->offsets[rule->ra_register];
  rule->fp_offset = rule->offsets[architecture->fp];

  has_record = rule->fp_offset < 0 && rule->ra_offset == rule->fp_offset + architecture->word_size;
  if (!architecture->has_link_register)
    has_record = has_record && rule->cfa_register == architecture->fp &&
                 rule->cfa_offset == -(gint64) rule->fp_offset;
  if (has_record)
    rule->flags |= SP_RULE_HAS_RECORD;

  if (rule->n_ops == 0 && rule->ra_offset < 0 && !(rule->flags & SP_RULE_SIGNAL) &&
      !(rule->saved >> architecture->sp & 1) &&
      (rule->fp_offset < 0 || !(rule->saved >> architecture->fp & 1)) &&
      (rule->cfa_register == architecture->sp || rule->cfa_register == architecture->fp))
    rule->kind = SP_RULE_SIMPLE;
  else
    rule->kind = SP_RULE_GENERAL;
}

static gboolean
decode_sigreturn (SpRuleDecoder *self, guint64 vaddr, SpUnwindRule *rule)
{
  reset (rule, SP_RULE_INVALID, SP_RULE_SIGNAL);
  if (self->architecture->describe_sigreturn == NULL ||
      !self->architecture->describe_sigreturn (&self->code, vaddr, rule))
    return FALSE;

  classify (self->architecture, rule);
  return TRUE;
}

/* Returns for how many bytes from @vaddr on the rule holds, or 0 if there is no CFI. */
static guint64
decode_cfi (SpRuleDecoder *self, guint64 vaddr, SpUnwindRule *rule)
{
  guint64 end = 0;

  reset (rule, SP_RULE_INVALID, 0);
  if (!sp_cfi_decode (self->architecture, self->code.binary, vaddr, rule, &end))
    return 0;

  classify (self->architecture, rule);
  return end > vaddr ? end - vaddr : 1;
}

static void
decode_instructions (SpRuleDecoder *self, guint64 vaddr, gboolean exact, SpUnwindRule *rule)
{
  const SpArchitecture *architecture = self->architecture;
  SpEmulatorResult result;
  gboolean has_symbol = FALSE;
  guint64 start;

  /* Following the frame pointer could skip a caller, and nothing would show it. */
  if (architecture->follow == NULL)
    {
      reset (rule, SP_RULE_DEAD_END, 0);
      return;
    }

  reset (rule, SP_RULE_INVALID, 0);
  result = sp_emulate_to_return (architecture, &self->code, vaddr, exact, rule);

  if (result != SP_EMULATOR_RULE)
    {
      if (sp_root_is_entry (architecture, &self->code, vaddr - !exact) ||
          architecture->is_thread_start (&self->code, vaddr))
        {
          reset (rule, SP_RULE_ROOT, 0);
          return;
        }

      /* Go's switch to its system stack loads a new stack pointer. Without symbols, that is the
       * only way to recognise it.
       */
      if (self->is_go && !exact && result == SP_EMULATOR_LOST)
        {
          reset (rule, SP_RULE_ROOT, 0);
          return;
        }

      has_symbol = sp_binary_find_symbol (self->code.binary, vaddr - !exact, &start, NULL) != NULL;
      if (has_symbol)
        result = sp_emulate_from_entry (architecture, &self->code, start, vaddr, rule);
    }

  /* Fall back on the frame pointer, unless emulation from the function's start found no frame
   * record.
   */
  if (result == SP_EMULATOR_RULE)
    classify (architecture, rule);
  else if (has_symbol && result != SP_EMULATOR_RECORD)
    reset (rule, SP_RULE_DEAD_END, 0);
  else
    reset (rule, SP_RULE_FRAME_POINTER,
           SP_RULE_HAS_RECORD | (result == SP_EMULATOR_LOST ? SP_RULE_LOSES_SP : 0));
}

static void
decode_frame (SpRuleDecoder *self, guint64 vaddr, gboolean exact, SpUnwindRule *rule)
{
  const SpArchitecture *architecture = self->architecture;
  /* A return address points after the call, which may already be the next function. */
  guint64 within = vaddr - !exact;

  if (self->is_go && sp_root_is_go_start (self->code.binary, within))
    {
      reset (rule, SP_RULE_ROOT, 0);
    }
  else if (decode_cfi (self, within, rule))
    {
      /* If AArch64's signal trampoline has CFI at all, that describes only the frame record. Our
       * own rule restores all registers.
       */
      SpUnwindRule signal;

      if (exact && architecture->has_link_register && (rule->flags & SP_RULE_SIGNAL) &&
          decode_sigreturn (self, vaddr, &signal))
        memcpy (rule, &signal, sp_unwind_rule_get_size (&signal));
    }
  else if (!(exact && decode_sigreturn (self, vaddr, rule)))
    {
      decode_instructions (self, vaddr, exact, rule);
    }

  /* Mark the instructions just after a clone system call. On x86-64, glibc has no CFI for them, so
   * only emulated rules need the check. That saves reading the code for all others.
   */
  if (exact &&
      (architecture->has_link_register ? rule->kind == SP_RULE_GENERAL
                                       : (rule->flags & SP_RULE_EMULATED)) &&
      architecture->follows_clone (&self->code, vaddr))
    rule->flags |= SP_RULE_AFTER_CLONE;
}

/* For a @vaddr that was found in the place of a return address but does not follow a call. It is
 * valid only as a thread's start, a signal trampoline or an interrupted goroutine.
 */
static void
decode_entered (SpRuleDecoder *self, guint64 vaddr, SpUnwindRule *rule)
{
  if (self->architecture->is_thread_start != NULL &&
      self->architecture->is_thread_start (&self->code, vaddr))
    reset (rule, SP_RULE_ROOT, 0);
  else if (self->is_go) /* Go's signal handler fakes a call from any instruction */
    decode_frame (self, vaddr, TRUE, rule);
  else if (!decode_sigreturn (self, vaddr, rule) &&
           !(decode_cfi (self, vaddr, rule) &&
             (rule->kind == SP_RULE_ROOT || (rule->flags & SP_RULE_SIGNAL))))
    reset (rule, SP_RULE_INVALID, 0);

  rule->flags |= SP_RULE_ENTERED;
}

guint64
sp_rule_decoder_decode (SpRuleDecoder *self, guint64 offset, gboolean exact, SpUnwindRule *rule)
{
  guint64 within, extent;
  gsize size;

  if (self->architecture == NULL ||
      !sp_binary_offset_to_vaddr (self->code.binary, offset - !exact, &within))
    {
      reset (rule, self->architecture == NULL ? SP_RULE_DEAD_END : SP_RULE_INVALID, 0);
      return 0;
    }

  /* Nearly every address lies inside a simple CFI row, and needs no look at the code. The start of
   * a function or trampoline does not take this path, because the byte before it is not in the same
   * row.
   */
  extent = self->is_go ? 0 : decode_cfi (self, within, rule);
  if (extent > 1 && rule->kind == SP_RULE_SIMPLE)
    return extent - 1;

  /* A debug file that is used in place of its binary has no code in which to look for the call. */
  if (exact || sp_code_peek (&self->code, within, 1, &size) == NULL ||
      self->architecture->follows_call (&self->code, within + 1))
    decode_frame (self, within + !exact, exact, rule);
  else
    decode_entered (self, within + 1, rule);

  if (!exact && (rule->flags & SP_RULE_SIGNAL))
    rule->flags |= SP_RULE_ENTERED;
  return 0;
}

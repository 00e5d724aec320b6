/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-rule-cache-private.h"

#include <string.h>

#include "unwind/sp-root-private.h"
#include "unwind/sp-rule-decoder-private.h"

/* Each 256 bytes of code share one slot in SpRuleCache.spans. */
#define SPAN_SHIFT 8

typedef struct
{
  SpRuleDecoder decoder;
  SpIdMap rule_ids;  /* offset × 2 + exact → index in the cache's rules */
  SpIdMap landmarks; /* offset → SpLandmark */
} BinaryRules;

static const SpUnwindRule invalid_rule = { .kind = SP_RULE_INVALID };
static const SpUnwindRule dead_end_rule = { .kind = SP_RULE_DEAD_END };
static const SpUnwindRule frame_pointer_rule = { .kind = SP_RULE_FRAME_POINTER,
                                                 .flags = SP_RULE_HAS_RECORD };

static void
binary_rules_free (gpointer data)
{
  BinaryRules *rules = data;

  sp_id_map_clear (&rules->rule_ids);
  sp_id_map_clear (&rules->landmarks);
  g_free (rules);
}

static guint
rule_hash (gconstpointer rule)
{
  gsize size = sp_unwind_rule_get_size (rule);
  guint64 hash = 0;

  for (gsize i = 0; i < size; i += sizeof hash)
    {
      guint64 word;

      memcpy (&word, (const guint8 *) rule + i, sizeof word);
      hash = (hash ^ hash >> 32 ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
    }

  return hash >> 32;
}

static gboolean
rule_equal (gconstpointer a, gconstpointer b)
{
  return sp_unwind_rule_get_size (a) == sp_unwind_rule_get_size (b) &&
         memcmp (a, b, sp_unwind_rule_get_size (a)) == 0;
}

void
sp_rule_cache_init (SpRuleCache *self, SpUnwinderOpenFunc open_func, gpointer open_data)
{
  self->rules = g_ptr_array_new_with_free_func (g_free);
  self->rule_ids = g_hash_table_new (rule_hash, rule_equal);
  self->binaries = g_hash_table_new_full (NULL, NULL, NULL, binary_rules_free);
  self->open_func = open_func;
  self->open_data = open_data;
}

void
sp_rule_cache_clear (SpRuleCache *self)
{
  g_hash_table_unref (self->binaries);
  g_hash_table_unref (self->rule_ids);
  g_ptr_array_unref (self->rules);
  sp_id_map_clear (&self->asked_modules);
}

static guint32
intern_rule (SpRuleCache *self, const SpUnwindRule *rule)
{
  gpointer id, copy;

  if (g_hash_table_lookup_extended (self->rule_ids, rule, NULL, &id))
    return GPOINTER_TO_UINT (id);

  copy = g_memdup2 (rule, sp_unwind_rule_get_size (rule));
  g_hash_table_insert (self->rule_ids, copy, GUINT_TO_POINTER (self->rules->len));
  g_ptr_array_add (self->rules, copy);

  return self->rules->len - 1;
}

static BinaryRules *
get_binary_rules (SpRuleCache *self, const SpProcess *process, const SpMapping *mapping)
{
  const SpModule *module = mapping->module;
  SpBinary *binary = sp_module_get_binary (module);
  BinaryRules *rules;

  if (binary == NULL && module->kind != SP_MODULE_ANONYMOUS && self->open_func != NULL &&
      sp_id_map_lookup (&self->asked_modules, module->id) == SP_ID_NONE)
    {
      sp_id_map_insert (&self->asked_modules, module->id, 0);
      self->open_func (process, mapping, self->open_data);
      binary = sp_module_get_binary (module);
    }

  if (binary == NULL)
    return NULL;

  if (!(rules = g_hash_table_lookup (self->binaries, binary)))
    {
      rules = g_new0 (BinaryRules, 1);
      sp_rule_decoder_init (&rules->decoder, binary);
      g_hash_table_insert (self->binaries, binary, rules);
    }

  return rules;
}

/* The rule for a file that could not be opened. Native compiled code most likely has no frame
 * pointers, and following them would skip frames, so the walk ends there. Other files belong to a
 * runtime, such as .NET's assemblies, whose code does keep frame pointers.
 */
static const SpUnwindRule *
rule_without_binary (const SpModule *module)
{
  return module->kind == SP_MODULE_VDSO || module->build_id != NULL ||
                 strstr (module->path, ".so") != NULL
             ? &dead_end_rule
             : &frame_pointer_rule;
}

static const SpUnwindRule *
find_in_binary (SpRuleCache *self, BinaryRules *rules, guint64 offset, gboolean exact)
{
  guint64 within = offset - !exact;
  guint64 key = (within >> SPAN_SHIFT) + GPOINTER_TO_SIZE (rules);
  SpRuleSpan *span = &self->spans[key % G_N_ELEMENTS (self->spans)];
  SpUnwindRule decoded;
  guint64 extent;
  guint32 id;

  if (span->binary == rules && within >= span->start && within < span->end)
    return span->rule;

  if ((id = sp_id_map_lookup (&rules->rule_ids, offset << 1 | exact)) != SP_ID_NONE)
    return self->rules->pdata[id];

  extent = sp_rule_decoder_decode (&rules->decoder, offset, exact, &decoded);
  id = intern_rule (self, &decoded);
  sp_id_map_insert (&rules->rule_ids, offset << 1 | exact, id);

  /* Of two rows that compete for a slot, keep the longer. That is usually the body of a function,
   * which gets more samples than its prologue or epilogue.
   */
  if (extent > 0 && (span->binary != rules || extent > span->end - span->start ||
                     span->start >> SPAN_SHIFT != within >> SPAN_SHIFT))
    *span = (SpRuleSpan){ rules, within, within + extent, self->rules->pdata[id] };

  return self->rules->pdata[id];
}

const SpUnwindRule *
sp_rule_cache_fill (SpRuleCache *self,
                    SpRuleCacheSlot *slot,
                    const SpAddressSpace *space,
                    guint64 address,
                    gboolean exact)
{
  const SpMapping *mapping = sp_process_lookup (space->process, space->time, address - !exact);
  const SpUnwindRule *rule = &frame_pointer_rule;

  /* The results of the two early returns are not cached, because the mapping or its binary may
   * still turn up.
   */
  if (mapping == NULL)
    return &invalid_rule;

  if (mapping->module->kind != SP_MODULE_ANONYMOUS)
    {
      BinaryRules *rules = get_binary_rules (self, space->process, mapping);

      if (rules == NULL)
        return rule_without_binary (mapping->module);

      rule = find_in_binary (self, rules, sp_mapping_get_offset (mapping, address), exact);
    }

  *slot = (SpRuleCacheSlot){ address, (guint64) space->epoch << 1 | exact, rule };
  return rule;
}

static SpLandmark
identify (SpBinary *binary, guint64 offset)
{
  guint64 vaddr;

  if (!sp_binary_offset_to_vaddr (binary, offset, &vaddr))
    return SP_LANDMARK_NONE;
  if (sp_root_is_launcher (binary, vaddr))
    return SP_LANDMARK_LAUNCHER;

  return sp_root_is_python_loop (binary, vaddr) ? SP_LANDMARK_PYTHON_LOOP : SP_LANDMARK_NONE;
}

SpLandmark
sp_rule_cache_find_landmark (SpRuleCache *self, const SpAddressSpace *space, guint64 address)
{
  const SpMapping *mapping = sp_process_lookup (space->process, space->time, address);
  BinaryRules *rules = mapping != NULL ? get_binary_rules (self, space->process, mapping) : NULL;
  guint64 offset;
  guint32 landmark;

  if (rules == NULL)
    return SP_LANDMARK_NONE;

  offset = sp_mapping_get_offset (mapping, address);
  if ((landmark = sp_id_map_lookup (&rules->landmarks, offset)) == SP_ID_NONE)
    sp_id_map_insert (&rules->landmarks, offset,
                      landmark = identify (rules->decoder.code.binary, offset));

  return landmark;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "unwind/sp-unwind-rule-private.h"
#include "unwind/sp-unwinder-private.h"

#define SP_RULE_CACHE_BITS 14
#define SP_RULE_CACHE_SPAN_BITS 13

typedef struct
{
  guint64 address;
  guint64 context; /* the process's epoch, and whether the address is exact */
  const SpUnwindRule *rule;
} SpRuleCacheSlot;

/* A range of offsets in one binary that all have the same rule. */
typedef struct
{
  gconstpointer binary;
  guint64 start;
  guint64 end;
  const SpUnwindRule *rule;
} SpRuleSpan;

/* Finds the unwind rule for an address. The first level is a direct-mapped table, keyed by address
 * and process. Behind it, rules are kept by binary and offset, and so are shared by all processes.
 * Equal rules are stored once, so the few hundred that a program has stay in the CPU's cache.
 */
typedef struct
{
  SpRuleCacheSlot slots[1 << SP_RULE_CACHE_BITS];
  /* Recent CFI rows, so that a nearby address needs no call to libdw. */
  SpRuleSpan spans[1 << SP_RULE_CACHE_SPAN_BITS];

  GPtrArray *rules;
  GHashTable *rule_ids;
  GHashTable *binaries; /* SpBinary → what is known of it */
  SpIdMap asked_modules;
  SpUnwinderOpenFunc open_func;
  gpointer open_data;
} SpRuleCache;

/* The address space of a process at one time. */
typedef struct
{
  const SpProcess *process;
  gint64 time;
  guint32 epoch;
} SpAddressSpace;

/* @self must be all zeroes. */
void sp_rule_cache_init (SpRuleCache *self, SpUnwinderOpenFunc open_func, gpointer open_data);
void sp_rule_cache_clear (SpRuleCache *self);

const SpUnwindRule *sp_rule_cache_fill (SpRuleCache *self,
                                        SpRuleCacheSlot *slot,
                                        const SpAddressSpace *space,
                                        guint64 address,
                                        gboolean exact);

/* Never returns NULL. @exact is TRUE for the address of an interrupted instruction, and FALSE for a
 * return address.
 */
static inline const SpUnwindRule *
sp_rule_cache_find (SpRuleCache *self, const SpAddressSpace *space, guint64 address, gboolean exact)
{
  guint64 context = (guint64) space->epoch << 1 | exact;
  SpRuleCacheSlot *slot =
      &self->slots[(address + (context << 20)) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >>
                   (64 - SP_RULE_CACHE_BITS)];

  if (G_LIKELY (slot->address == address && slot->context == context))
    return slot->rule;

  return sp_rule_cache_fill (self, slot, space, address, exact);
}

typedef enum
{
  SP_LANDMARK_NONE,
  SP_LANDMARK_LAUNCHER,
  SP_LANDMARK_PYTHON_LOOP,
} SpLandmark;

/* What is special about the function that has the instruction at @address. Loads symbols. */
SpLandmark
sp_rule_cache_find_landmark (SpRuleCache *self, const SpAddressSpace *space, guint64 address);

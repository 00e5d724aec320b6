/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"

/* Remembers the ids of recent stacks of addresses, in a fixed amount of memory. Programs repeat
 * whole stacks all the time, and comparing one is several times faster than interning it anew.
 */
typedef struct _SpStackCache SpStackCache;

typedef struct
{
  const guint64 *addresses;
  guint32 n_addresses;
  guint32 meaning; /* equal addresses are the same stack only if this also matches */
  guint64 hash;    /* set by the lookup, for the insertion */
  guint32 stack;   /* set by the lookup: SP_ID_NONE if it is not there */
} SpStackKey;

SpStackCache *sp_stack_cache_new (void);
void sp_stack_cache_free (SpStackCache *self);

/* Looks up many keys at once, so that their cache misses overlap. */
void sp_stack_cache_lookup (SpStackCache *self, SpStackKey *keys, guint n_keys);
void sp_stack_cache_insert (SpStackCache *self, const SpStackKey *key);

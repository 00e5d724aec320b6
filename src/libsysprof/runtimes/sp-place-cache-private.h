/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "runtimes/sp-runtime-private.h"

/* Keeps what a runtime has worked out about an address, for as long as that holds. A runtime frees
 * and moves code, so each value has a witness: a word in the target that changes when the value
 * ceases to be true. Values stay true of a process that has ended.
 */
typedef struct
{
  GArray *entries;
  SpIdMap indices;

  /* Set it if each key is an address of code that a frame is running. Its witness is then a guard.
   */
  gboolean keys_are_live;
} SpPlaceCache;

void sp_place_cache_init (SpPlaceCache *self, gsize value_size);
void sp_place_cache_clear (SpPlaceCache *self);

/* Copies the value of @key to @value, if it has one that still holds. */
gboolean
sp_place_cache_lookup (SpPlaceCache *self, const SpRuntimeWalk *walk, guint64 key, void *value);

/* @witness is an address. */
void sp_place_cache_insert (SpPlaceCache *self,
                            const SpRuntimeWalk *walk,
                            guint64 key,
                            const void *value,
                            guint64 witness);

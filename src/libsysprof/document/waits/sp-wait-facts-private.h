/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "blocks/sp-causes-block-private.h"

/* An entry of a `causes` block. Threads have the ids that the kernel gave them. */
typedef struct
{
  gint64 time;
  gint32 tid;
  SpFactKind kind;
  guint32 stack; /* of a wake-up */
  SpObservation observation;
  gint64 queue_time;
} SpWaitFact;

/* What the loader has found for the graph of waits. */
typedef struct
{
  GArray *facts;
  SpIdMap pids; /* the processes that have `waits` blocks */
} SpWaitFacts;

static inline void
sp_wait_facts_free (SpWaitFacts *self)
{
  g_array_unref (self->facts);
  sp_id_map_clear (&self->pids);
  g_free (self);
}

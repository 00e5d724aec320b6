/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "tally/sp-totals-private.h"

/* The time that a thread has spent with one stack of calls. */
typedef struct
{
  guint64 function;
  gint64 time;         /* when it was first entered */
  guint32 caller;      /* an earlier node, or SP_ID_NONE */
  guint32 last_callee; /* a guess at the next, or SP_ID_NONE */
  SpTotals totals;
} SpTallyNode;

/* Adds up the calls of one thread. It is told just what goes into that thread's `calls` blocks. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  GArray *nodes;
  gboolean has_failed;

  /* The span since the last event. */
  gint64 time;
  guint32 node; /* or SP_ID_NONE */
  gboolean begins_call;

  SpIdMap functions; /* address → number */
  SpIdMap callees;   /* caller << 32 | that number → node */
} SpCallTally;

SpCallTally *sp_call_tally_new (gint32 pid, gint32 tid);
void sp_call_tally_free (SpCallTally *self);

/* For when no more calls follow, or when addresses may stand for other functions in the next block.
 */
void sp_call_tally_forget (SpCallTally *self);

/* The part of sp_call_tally_enter() that is too rare to be inline. */
guint32 sp_call_tally_find_callee (SpCallTally *self, guint64 function);

static inline SpTallyNode *
sp_call_tally_node_at (const SpCallTally *self, guint32 node)
{
  return &g_array_index (self->nodes, SpTallyNode, node);
}

/* The functions that are open at @time follow, with sp_call_tally_enter(). */
static inline void
sp_call_tally_begin_block (SpCallTally *self, gint64 time)
{
  self->time = time;
  self->node = SP_ID_NONE;
}

/* If it @enters, the function follows. */
static inline void
sp_call_tally_add_event (SpCallTally *self, gint64 time, gboolean enters)
{
  if (self->node != SP_ID_NONE)
    {
      SpTallyNode *node = sp_call_tally_node_at (self, self->node);

      sp_totals_add (&node->totals, time - self->time, self->begins_call);
      self->has_failed |= node->totals.n_rows == 0;
      self->node = enters ? self->node : node->caller;
    }

  self->time = time;
  self->begins_call = enters;
}

static inline void
sp_call_tally_enter (SpCallTally *self, guint64 function)
{
  guint32 guess =
      self->node != SP_ID_NONE ? sp_call_tally_node_at (self, self->node)->last_callee : SP_ID_NONE;

  self->node = guess != SP_ID_NONE && sp_call_tally_node_at (self, guess)->function == function
                   ? guess
                   : sp_call_tally_find_callee (self, function);
}

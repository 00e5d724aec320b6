/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-call-tally-private.h"

#include "base/sp-array-private.h"

SpCallTally *
sp_call_tally_new (gint32 pid, gint32 tid)
{
  SpCallTally *self = g_new (SpCallTally, 1);

  *self = (SpCallTally){ pid, tid, g_array_new (FALSE, FALSE, sizeof (SpTallyNode)),
                         .node = SP_ID_NONE };
  return self;
}

void
sp_call_tally_free (SpCallTally *self)
{
  sp_call_tally_forget (self);
  g_array_unref (self->nodes);
  g_free (self);
}

void
sp_call_tally_forget (SpCallTally *self)
{
  sp_id_map_clear (&self->functions);
  sp_id_map_clear (&self->callees);
}

guint32
sp_call_tally_find_callee (SpCallTally *self, guint64 function)
{
  guint32 number = sp_id_map_lookup (&self->functions, function), node;
  guint64 key;

  self->has_failed = self->has_failed || !sp_id_map_try_reserve (&self->functions) ||
                     !sp_id_map_try_reserve (&self->callees);
  if (self->has_failed)
    return SP_ID_NONE;

  if (number == SP_ID_NONE)
    sp_id_map_insert (&self->functions, function, number = self->functions.n_items);

  key = (guint64) self->node << 32 | number;
  if ((node = sp_id_map_lookup (&self->callees, key)) == SP_ID_NONE)
    {
      SpTallyNode added = { function, self->time, self->node, SP_ID_NONE };

      if ((self->has_failed = !sp_array_try_append (self->nodes, &added, sizeof added)))
        return SP_ID_NONE;
      sp_id_map_insert (&self->callees, key, node = self->nodes->len - 1);
    }

  if (self->node != SP_ID_NONE)
    sp_call_tally_node_at (self, self->node)->last_callee = node;
  return node;
}

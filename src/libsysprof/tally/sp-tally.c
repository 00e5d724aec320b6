/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-tally-private.h"

SpTally *
sp_tally_new (void)
{
  SpTally *self = g_atomic_rc_box_new0 (SpTally);

  self->calls = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_call_tally_free);
  self->heap = sp_heap_tally_new ();
  self->lanes = sp_heap_lanes_new (self->heap);
  return self;
}

SpTally *
sp_tally_ref (SpTally *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_tally (gpointer data)
{
  SpTally *self = data;

  g_clear_pointer (&self->lanes, sp_heap_lanes_free);
  sp_heap_tally_free (self->heap);
  g_ptr_array_unref (self->calls);
}

void
sp_tally_unref (SpTally *self)
{
  g_atomic_rc_box_release_full (self, clear_tally);
}

void
sp_tally_finish (SpTally *self, SpEndFunc find_end, gpointer user_data)
{
  sp_heap_lanes_advance (self->lanes, G_MAXINT64, find_end, user_data);
  g_clear_pointer (&self->lanes, sp_heap_lanes_free);
  sp_heap_tally_finish (self->heap);
}

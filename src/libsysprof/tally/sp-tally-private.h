/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-kinds-private.h"
#include "tally/sp-call-tally-private.h"
#include "tally/sp-heap-lanes-private.h"

/* The sums of a recording's calls and allocations, which the recorder keeps while it writes them.
 * The loader takes them in place of the blocks, once it has checked that they are the same.
 */
typedef struct
{
  GPtrArray *calls; /* SpCallTally */
  SpHeapTally *heap;
  SpHeapLanes *lanes;               /* NULL once the recording is finished */
  guint n_blocks[SP_N_BLOCK_KINDS]; /* that were written of the same events */
} SpTally;

SpTally *sp_tally_new (void);
SpTally *sp_tally_ref (SpTally *self);
void sp_tally_unref (SpTally *self);

/* After the last event, and once the ends of processes are known. */
void sp_tally_finish (SpTally *self, SpEndFunc find_end, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpTally, sp_tally_unref)

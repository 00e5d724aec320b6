/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "document/load/sp-address-stacks-private.h"
#include "tally/sp-call-tally-private.h"

/* Turns the `calls` blocks of docs/capture-format.md into the metric `trace`. */
typedef struct _SpCallDecoder SpCallDecoder;

SpCallDecoder *sp_call_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks);
void sp_call_decoder_free (SpCallDecoder *self);

/* Call this for the blocks in file order, with the @extents that they lie in. Returns FALSE if the
 * block is malformed; the events before the fault are kept.
 */
gboolean sp_call_decoder_add_block (SpCallDecoder *self,
                                    SpProcess *process,
                                    gint64 time,
                                    SpCursor block,
                                    const GArray *extents);

/* Takes the sums of a thread in place of its blocks. */
void
sp_call_decoder_add_tally (SpCallDecoder *self, SpProcessModel *model, const SpCallTally *tally);

/* Ends the calls that are still open, with their process or at @end_time. With @holds_rows, the
 * metric has a row for each event however many there are.
 */
void sp_call_decoder_finish (SpCallDecoder *self, gint64 end_time, gboolean holds_rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCallDecoder, sp_call_decoder_free)

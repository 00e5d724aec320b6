/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "document/load/sp-address-stacks-private.h"

/* Reads `rows` blocks. They join the metrics that the builder has, so read them last. */
typedef struct _SpRowDecoder SpRowDecoder;

SpRowDecoder *sp_row_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks);
void sp_row_decoder_free (SpRowDecoder *self);

gboolean sp_rows_block_is_of (SpCursor block, const char *metric);

/* FALSE if the block is malformed. The rows before the fault are kept. */
gboolean
sp_row_decoder_add_block (SpRowDecoder *self, SpProcess *process, gint64 time, SpCursor block);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRowDecoder, sp_row_decoder_free)

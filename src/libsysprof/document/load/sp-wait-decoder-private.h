/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "document/load/sp-address-stacks-private.h"

/* Reads `waits` blocks, and makes the metrics `off-cpu` and `wall` of them. */
typedef struct _SpWaitDecoder SpWaitDecoder;

SpWaitDecoder *sp_wait_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks);
void sp_wait_decoder_free (SpWaitDecoder *self);

/* FALSE if the block is malformed. The spans before the fault are kept. */
gboolean
sp_wait_decoder_add_block (SpWaitDecoder *self, SpProcess *process, gint64 time, SpCursor block);

/* Running time gets its stacks from the samples of @cpu_metric, which may be SP_NO_ID. */
void sp_wait_decoder_finish (SpWaitDecoder *self, guint32 cpu_metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpWaitDecoder, sp_wait_decoder_free)

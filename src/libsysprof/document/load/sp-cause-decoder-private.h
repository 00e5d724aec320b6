/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "document/load/sp-address-stacks-private.h"

/* Adds the facts of a `causes` block to @builder. Returns FALSE if the block is malformed. The
 * facts before the fault are kept.
 */
gboolean sp_decode_causes (SpDocumentBuilder *builder,
                           SpAddressStacks *stacks,
                           SpProcess *process,
                           gint64 time,
                           SpCursor block);

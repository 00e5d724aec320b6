/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-architecture-private.h"

/* Works out the unwind rule for an address in one binary: from CFI if there is any, else by
 * emulating its instructions, and as a last resort by frame pointer.
 */
typedef struct
{
  const SpArchitecture *architecture; /* NULL for a binary of another machine */
  gboolean is_go;
  SpCode code;
} SpRuleDecoder;

/* Takes no reference to @binary. */
void sp_rule_decoder_init (SpRuleDecoder *self, SpBinary *binary);

/* Fills @rule for @offset. The byte that is looked up is @offset if it is @exact, and else the one
 * before. Returns for how many bytes from there the same rule holds, for exact and return addresses
 * alike. That may be 0.
 */
guint64
sp_rule_decoder_decode (SpRuleDecoder *self, guint64 offset, gboolean exact, SpUnwindRule *rule);

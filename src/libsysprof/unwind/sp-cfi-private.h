/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-architecture-private.h"

/* Fills @rule, which must be zeroed, from the row of call frame information (CFI) for @vaddr. The
 * rule's kind is set only if the frame has no caller or the row cannot be used. The row holds from
 * @vaddr up to @end. Returns FALSE if there is no row.
 */
gboolean sp_cfi_decode (const SpArchitecture *architecture,
                        SpBinary *binary,
                        guint64 vaddr,
                        SpUnwindRule *rule,
                        guint64 *end);

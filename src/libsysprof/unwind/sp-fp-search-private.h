/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "unwind/sp-unwinder-private.h"

/* Unwinds threads whose frame pointer is not known, as those that are read without a stop. All
 * zeroes is a new one. It serves the processes of one model.
 */
typedef struct
{
  SpIdMap heights; /* module and offset → see sp_emulate_frame_height() */
} SpFpSearch;

void sp_fp_search_clear (SpFpSearch *self);

/* Like sp_unwinder_unwind(). Where a rule needs the frame pointer, a candidate is accepted only if
 * the code vouches for it and it leads to the thread's root.
 */
guint sp_fp_search_unwind (SpFpSearch *self,
                           SpUnwinder *unwinder,
                           const SpUnwindInput *input,
                           guint64 *addresses,
                           guint max_addresses,
                           gboolean *whole);

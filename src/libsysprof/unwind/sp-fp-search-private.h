/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "unwind/sp-unwinder-private.h"

/* Unwinds threads whose frame pointer is not known, because they were read through /proc without
 * being stopped. Initialize it with zeroes, and use it with the processes of a single model.
 */
typedef struct
{
  SpIdMap heights; /* module and offset → see sp_emulate_frame_height() */
} SpFpSearch;

void sp_fp_search_clear (SpFpSearch *self);

/* Like sp_unwinder_unwind(), but searches the stack for the frame pointer if a rule needs it. A
 * candidate is accepted only if it agrees with the function's instructions and the stack then
 * unwinds to the thread's outermost frame.
 */
guint sp_fp_search_unwind (SpFpSearch *self,
                           SpUnwinder *unwinder,
                           const SpUnwindInput *input,
                           guint64 *addresses,
                           guint max_addresses,
                           gboolean *whole);

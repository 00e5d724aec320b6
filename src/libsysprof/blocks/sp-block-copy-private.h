/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-buffer-private.h"
#include "blocks/sp-block-kinds-private.h"

typedef struct
{
  /* Called once for each different stack or function, with the time of its first use. */
  void (*use_stack) (gint64 time, const guint64 *addresses, guint n_addresses, gpointer user_data);
  /* Gives a thread its id in the copy. It is not called for the main thread. */
  gint32 (*map_tid) (gint32 tid, gpointer user_data);
} SpBlockCopyFuncs;

/* Appends to @out a copy of a block that has other thread ids, for use in another capture. From
 * the point where the block is malformed, the bytes are copied as they are.
 */
void sp_block_copy (SpBlockKind kind,
                    gint64 start,
                    SpCursor bytes,
                    const SpBlockCopyFuncs *funcs,
                    gpointer user_data,
                    SpBlockBuffer *out);

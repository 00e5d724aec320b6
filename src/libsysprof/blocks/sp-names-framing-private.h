/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "blocks/sp-block-buffer-private.h"

/* The outside of a `names` block: its path and its compression. docs/names-format.md defines the
 * content, which symbols/ encodes. It is not an SpBlockKind, because it holds no events and has no
 * pid or start time, and a copy of a capture gets fresh names rather than the old blocks.
 */
#define SP_NAMES_BLOCK_KIND "names"
#define SP_NAMES_BLOCK_VERSION 1

/* Compresses @content and adds it to a capture as one block. */
void sp_names_framing_write (SpCaptureWriter *writer, gint64 time, const SpBlockBuffer *content);

/* The size that a block claims for its content, or 0 if it is malformed. The block is untrusted,
 * so check the size against a limit before calling sp_names_framing_read().
 */
guint64 sp_names_framing_get_content_size (gconstpointer data, gsize size);

/* Returns the content of a block, or NULL if it is malformed or there is no memory for it. */
GBytes *sp_names_framing_read (gconstpointer data, gsize size);

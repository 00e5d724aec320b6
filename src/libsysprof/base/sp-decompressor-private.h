/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* Inflates gzip or zstd data made of any number of members. */
typedef struct _SpDecompressor SpDecompressor;

/* Returns NULL unless @head is the start of compressed data. */
SpDecompressor *sp_decompressor_new (const guint8 *head, gsize size);
void sp_decompressor_free (SpDecompressor *self);

/* "gzip" or "zstd". */
const char *sp_decompressor_get_name (const SpDecompressor *self);

/* Whether the input may end here. */
gboolean sp_decompressor_is_complete (const SpDecompressor *self);

/* On entry, @in_size and @out_size are the sizes of the buffers. On return they are the bytes that
 * were read and written. Both are 0 if nothing can be done without more input. The message of
 * @error gives only the cause, without a file name.
 */
gboolean sp_decompressor_run (SpDecompressor *self,
                              const guint8 *in,
                              gsize *in_size,
                              guint8 *out,
                              gsize *out_size,
                              GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpDecompressor, sp_decompressor_free)

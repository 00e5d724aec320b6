/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-names-framing-private.h"

#include <zstd.h>

void
sp_names_framing_write (SpCaptureWriter *writer, gint64 time, const SpBlockBuffer *content)
{
  gsize size = ZSTD_compressBound (content->size);
  g_autofree char *compressed = g_malloc (size);
  ZSTD_CCtx *context = ZSTD_createCCtx ();

  if (context == NULL)
    return;

  ZSTD_CCtx_setParameter (context, ZSTD_c_checksumFlag, 1);
  size = ZSTD_compress2 (context, compressed, size, content->data, content->size);
  ZSTD_freeCCtx (context);

  if (!ZSTD_isError (size))
    sp_capture_writer_add_block (writer, time, SP_NAMES_BLOCK_KIND, SP_NAMES_BLOCK_VERSION,
                                 compressed, size);
}

guint64
sp_names_framing_get_content_size (gconstpointer data, gsize size)
{
  guint64 content_size = ZSTD_getFrameContentSize (data, size);

  if (content_size == ZSTD_CONTENTSIZE_ERROR || content_size == ZSTD_CONTENTSIZE_UNKNOWN)
    return 0;

  return content_size;
}

GBytes *
sp_names_framing_read (gconstpointer data, gsize size)
{
  guint64 content_size = sp_names_framing_get_content_size (data, size);
  g_autofree char *content = g_try_malloc (content_size);

  if (content == NULL || ZSTD_decompress (content, content_size, data, size) != content_size)
    return NULL;

  return g_bytes_new_take (g_steal_pointer (&content), content_size);
}

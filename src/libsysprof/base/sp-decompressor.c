/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <zstd.h>
#include <zstd_errors.h>

#include "base/sp-decompressor-private.h"

struct _SpDecompressor
{
  /* One of these is set. */
  GConverter *gzip;
  ZSTD_DCtx *zstd;

  gboolean complete;
};

SpDecompressor *
sp_decompressor_new (const guint8 *head, gsize size)
{
  SpDecompressor self = { 0 };
  guint32 magic = 0;

  if (size < sizeof magic)
    return NULL;

  memcpy (&magic, head, sizeof magic);
  magic = GUINT32_FROM_LE (magic);

  if (head[0] == 0x1f && head[1] == 0x8b)
    self.gzip = G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  else if (magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
    self.zstd = ZSTD_createDCtx ();

  return self.gzip != NULL || self.zstd != NULL ? g_memdup2 (&self, sizeof self) : NULL;
}

void
sp_decompressor_free (SpDecompressor *self)
{
  g_clear_object (&self->gzip);
  ZSTD_freeDCtx (self->zstd);
  g_free (self);
}

const char *
sp_decompressor_get_name (const SpDecompressor *self)
{
  return self->gzip != NULL ? "gzip" : "zstd";
}

gboolean
sp_decompressor_is_complete (const SpDecompressor *self)
{
  return self->complete;
}

static gboolean
run_gzip (SpDecompressor *self,
          const guint8 *in,
          gsize *in_size,
          guint8 *out,
          gsize *out_size,
          GError **error)
{
  g_autoptr (GError) cause = NULL;
  gsize n_read = 0;
  gsize n_written = 0;

  /* gzip(1) allows zeroes after a member, as tapes and `dd conv=sync` leave them. */
  while (self->complete && n_read < *in_size && in[n_read] == 0)
    n_read++;

  if (n_read == 0 && (*in_size > 0 || !self->complete))
    {
      self->complete =
          g_converter_convert (self->gzip, in, *in_size, out, *out_size, G_CONVERTER_NO_FLAGS,
                               &n_read, &n_written, &cause) == G_CONVERTER_FINISHED;
      if (self->complete)
        g_converter_reset (self->gzip);
    }

  *in_size = n_read;
  *out_size = n_written;

  if (cause == NULL || g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "invalid data or checksum");
  return FALSE;
}

gboolean
sp_decompressor_run (SpDecompressor *self,
                     const guint8 *in,
                     gsize *in_size,
                     guint8 *out,
                     gsize *out_size,
                     GError **error)
{
  ZSTD_inBuffer from = { in, *in_size, 0 };
  ZSTD_outBuffer to = { out, *out_size, 0 };
  gsize result;

  if (self->gzip != NULL)
    return run_gzip (self, in, in_size, out, out_size, error);

  result = ZSTD_decompressStream (self->zstd, &to, &from);
  *in_size = from.pos;
  *out_size = to.pos;

  if (ZSTD_getErrorCode (result) == ZSTD_error_frameParameter_windowTooLarge)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                         "its window is over 128 MiB. Decompress it with `zstd -d --long=31`");
  else if (ZSTD_isError (result))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, ZSTD_getErrorName (result));
  else if (from.pos > 0 || to.pos > 0)
    self->complete = result == 0;

  return !ZSTD_isError (result);
}

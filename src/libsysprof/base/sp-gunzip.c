/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-decompressor-private.h"
#include "base/sp-gunzip-private.h"

GBytes *
sp_gunzip (GBytes *compressed, gsize max_size, GError **error)
{
  gsize n_left;
  const guint8 *in = g_bytes_get_data (compressed, &n_left);
  g_autoptr (SpDecompressor) decompressor = sp_decompressor_new (in, n_left);
  g_autofree guint8 *out = NULL;
  gsize capacity = 0;
  gsize size = 0;

  do
    {
      gsize n_read = n_left;
      gsize n_written;

      if (size == capacity)
        {
          guint8 *grown;

          capacity = MIN (MAX (capacity * 2, 65536), max_size + 1);
          if (!(grown = g_try_realloc (out, capacity + 1)))
            {
              g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "it does not fit in memory once inflated");
              return NULL;
            }
          out = grown;
        }

      n_written = capacity - size;
      if (decompressor == NULL ||
          !sp_decompressor_run (decompressor, in, &n_read, out + size, &n_written, NULL) ||
          n_read + n_written == 0)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "its gzip stream is damaged");
          return NULL;
        }

      in += n_read;
      n_left -= n_read;
      size += n_written;

      if (size > max_size)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "it inflates to more than %zu bytes, which is the limit", max_size);
          return NULL;
        }
    }
  while (!sp_decompressor_is_complete (decompressor));

  out[size] = '\0';
  return g_bytes_new_take (g_steal_pointer (&out), size);
}

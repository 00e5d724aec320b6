/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Appends @item to an array that input can make huge. Returns FALSE where g_array_append_vals()
 * would abort for lack of memory, as under a limit on it.
 */
static inline gboolean
sp_array_try_append (GArray *array, gconstpointer item, gsize item_size)
{
  gsize size = array->len * item_size;

  /* A GArray doubles whenever its size passes a power of two. Just before that, test whether enough
   * memory is available.
   */
  if (G_UNLIKELY (size >= 1 << 24 && ((size - 1) ^ (size + item_size - 1)) > size))
    {
      gpointer room = g_try_malloc (size + size / 8);

      if (room == NULL)
        return FALSE;
      g_free (room);
    }

  g_array_append_vals (array, item, 1);
  return TRUE;
}

/* How many of the sorted @items come before @key. Each has @size bytes. */
static inline guint
sp_array_count_before (const GArray *items, gsize size, gconstpointer key, GCompareFunc compare)
{
  guint low = 0, high = items->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (compare (items->data + middle * size, key) < 0)
        low = middle + 1;
      else
        high = middle;
    }

  return low;
}

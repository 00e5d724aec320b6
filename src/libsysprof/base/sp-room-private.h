/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* GLib aborts when an allocation fails. Where input decides the size of a table, ask first whether
 * the process's limits leave room for it.
 */
gboolean sp_has_room (gsize size);

/* The same for an array of GLib's that grows from @size by @more bytes. Its capacity doubles. */
static inline gboolean
sp_has_room_to_grow (gsize size, gsize more)
{
  guint bits = g_bit_storage (MAX (size + more, 1) - 1);

  return g_bit_storage (MAX (size, 1) - 1) == bits || sp_has_room ((gsize) 1 << bits);
}

static inline gboolean
sp_array_has_room (GArray *array, gsize n_more)
{
  gsize size = g_array_get_element_size (array);

  return sp_has_room_to_grow (array->len * size, n_more * size);
}

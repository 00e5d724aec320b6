/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-weight-text-private.h"

char *
sp_format_weight (SpUnit unit, gint64 weight)
{
  static const char *const times[] = { "ns", "µs", "ms", "s" };
  static const char *const sizes[] = { "B", "KiB", "MiB", "GiB" };
  gboolean is_time = unit == SP_UNIT_NANOSECONDS;
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  GString *text = g_string_new (NULL);
  double value = weight;
  guint step = 0;

  if (is_time || unit == SP_UNIT_BYTES)
    {
      for (double base = is_time ? 1000 : 1024; value >= base && step < 3; step++)
        value /= base;

      g_ascii_formatd (number, sizeof number,
                       step == 0 || value >= 99.95 ? "%.0f"
                       : value >= 9.995            ? "%.1f"
                                                   : "%.2f",
                       value);
      g_string_printf (text, "%s %s", number, is_time ? times[step] : sizes[step]);
      return g_string_free (text, FALSE);
    }

  g_string_printf (text, "%" G_GINT64_FORMAT, weight);
  for (gssize at = (gssize) text->len - 3; at > 0; at -= 3)
    g_string_insert_c (text, at, ',');

  if (unit == SP_UNIT_SAMPLES)
    g_string_append (text, weight == 1 ? " sample" : " samples");

  return g_string_free (text, FALSE);
}

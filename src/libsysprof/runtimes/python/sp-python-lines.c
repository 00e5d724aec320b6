/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-cursor-private.h"
#include "runtimes/python/sp-python-private.h"

/* CPython has had three formats for the lines of a code object. */

/* Up to 3.9: pairs of how far the offset and then the line move on. */
static guint
find_in_steps (SpCursor cursor, guint line, gint64 offset)
{
  while (sp_cursor_left (&cursor) >= 2 && (offset -= sp_cursor_u8 (&cursor)) >= 0)
    line += (gint8) sp_cursor_u8 (&cursor);

  return line;
}

/* 3.10: pairs of a range's size, and how far its line is from the last one. */
static guint
find_in_ranges (SpCursor cursor, guint line, gint64 offset)
{
  while (sp_cursor_left (&cursor) >= 2)
    {
      guint8 size = sp_cursor_u8 (&cursor);
      gint8 change = (gint8) sp_cursor_u8 (&cursor);

      line += change != G_MININT8 ? change : 0;
      if ((offset -= size) < 0)
        return change != G_MININT8 ? line : 0;
    }

  return 0;
}

/* Groups of six bits, the lowest first. The lowest bit of all is the sign. */
static guint
read_line_change (SpCursor *cursor)
{
  guint8 byte = 0x40;
  guint value = 0;

  for (guint shift = 0; (byte & 0x40) && shift < 32; shift += 6)
    {
      byte = sp_cursor_u8 (cursor);
      value |= (guint) (byte & 0x3f) << shift;
    }

  return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11 on: entries, of which only the first byte has its top bit set. That byte also has the
 * entry's form, and how many instructions of two bytes it covers.
 */
static guint
find_in_locations (SpCursor cursor, guint line, gint64 offset)
{
  enum
  {
    FORM_SAME_LINE = 10, /* and the two after it, which are for the next two lines */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LINE = 15,
  };

  while (sp_cursor_left (&cursor) > 0)
    {
      guint8 head = sp_cursor_u8 (&cursor);
      guint form = head >> 3 & 0xf;

      if (!(head & 0x80))
        continue;

      if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        line += read_line_change (&cursor);
      else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
        line += form - FORM_SAME_LINE;

      if ((offset -= (gint64) ((head & 7) + 1) * 2) < 0)
        return form != FORM_NO_LINE ? line : 0;
    }

  return 0;
}

guint
sp_python_find_line (guint minor, GBytes *table, guint first_line, gint64 offset)
{
  SpCursor cursor = sp_cursor_make (g_bytes_get_data (table, NULL), g_bytes_get_size (table));

  if (offset < 0)
    return first_line;

  return (minor >= 11   ? find_in_locations
          : minor == 10 ? find_in_ranges
                        : find_in_steps) (cursor, first_line, offset);
}

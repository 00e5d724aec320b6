/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <string.h>

/* Reads untrusted bytes. A read past the end gives zero or NULL and sets @failed, which stays
 * set, so a parser can read a whole record and check once. Integers are in host order unless
 * @swap is set.
 */
typedef struct
{
  const guint8 *at;
  const guint8 *end;
  gboolean swap;
  gboolean failed;
} SpCursor;

static inline SpCursor
sp_cursor_make (gconstpointer data, gsize size)
{
  return (SpCursor){ .at = data, .end = size > 0 ? (const guint8 *) data + size : data };
}

static inline gsize
sp_cursor_left (const SpCursor *self)
{
  return self->end - self->at;
}

static inline const guint8 *
sp_cursor_take (SpCursor *self, guint64 size)
{
  const guint8 *start = self->at;

  if (G_UNLIKELY (size > sp_cursor_left (self) || start == NULL))
    {
      self->at = self->end;
      self->failed |= size > 0;
      return NULL;
    }

  self->at += size;
  return start;
}

static inline guint8
sp_cursor_u8 (SpCursor *self)
{
  const guint8 *byte = sp_cursor_take (self, 1);

  return byte != NULL ? *byte : 0;
}

#define SP_CURSOR_DEFINE_READ(bits)                               \
  static inline guint##bits sp_cursor_u##bits (SpCursor *self)    \
  {                                                               \
    const guint8 *bytes = sp_cursor_take (self, (bits) / 8);      \
    guint##bits value = 0;                                        \
    if (bytes != NULL)                                            \
      memcpy (&value, bytes, sizeof value);                       \
    return self->swap ? GUINT##bits##_SWAP_LE_BE (value) : value; \
  }

SP_CURSOR_DEFINE_READ (16)
SP_CURSOR_DEFINE_READ (32)
SP_CURSOR_DEFINE_READ (64)

/* An unsigned LEB128 number. */
static inline guint64
sp_cursor_varint (SpCursor *self)
{
  guint64 value = 0;

  /* Most have one or two bytes. */
  if (G_LIKELY (sp_cursor_left (self) >= 2 && (self->at[0] & self->at[1]) < 0x80))
    {
      const guint8 *at = self->at;

      self->at += 1 + (at[0] >> 7);
      return at[0] < 0x80 ? at[0] : (at[0] & 0x7f) | (guint64) at[1] << 7;
    }

  for (guint shift = 0; shift < 64; shift += 7)
    {
      guint8 byte = sp_cursor_u8 (self);

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }

  self->failed = TRUE;
  return 0;
}

/* A NUL-terminated string, or "" on failure. */
static inline const char *
sp_cursor_string (SpCursor *self)
{
  gsize left = sp_cursor_left (self);
  const guint8 *nul = left > 0 ? memchr (self->at, 0, left) : NULL;

  if (nul != NULL)
    {
      const char *text = (const char *) self->at;

      self->at = nul + 1;
      return text;
    }

  self->at = self->end;
  self->failed = TRUE;
  return "";
}

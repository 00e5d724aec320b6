/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/v8/sp-v8-private.h"

#define MAP_TYPE 12

#define FIRST_OTHER_TYPE 0x80 /* those below are strings, and their bits tell the kind */
#define STRING_KIND_MASK 0x7
#define STRING_IS_ONE_BYTE 0x8
#define STRING_IS_UNCACHED 0x10
#define STRING_LENGTH 12
#define MAX_STRING_PARTS 256
#define MAX_NAME_LENGTH 2048

enum
{
  STRING_SEQUENTIAL = 0,
  STRING_CONCATENATED = 1,
  STRING_EXTERNAL = 2,
  STRING_SLICED = 3,
  STRING_THIN = 5,
};

/* The heap has pages of this size and alignment. Larger code has a page to itself. */
#define PAGE_SIZE (256 * 1024)

guint
sp_v8_get_type (const SpV8Heap *self, guint64 object)
{
  guint64 map = sp_v8_get_field (self, object, 0);
  guint64 meta = sp_v8_get_field (self, map, 0);

  /* Maps have a map too, which is its own in the end. That tells an object from other bytes. */
  meta = sp_v8_get_field (self, meta, 0);
  return meta != 0 && sp_v8_get_field (self, meta, 0) == meta
             ? (guint16) sp_v8_get_field (self, map, MAP_TYPE)
             : SP_V8_NO_TYPE;
}

static gboolean
append_units (const SpV8Heap *self, GArray *units, guint64 address, guint width, guint length)
{
  g_autofree char *bytes =
      sp_target_memory_dup (self->memory, address, (guint64) length * width, G_MAXSIZE);
  guint start = units->len;

  if (bytes == NULL)
    return FALSE;

  g_array_set_size (units, start + length);
  for (gsize i = 0; i < length; i++)
    memcpy (&g_array_index (units, gunichar2, start + i), bytes + i * width, width);
  return TRUE;
}

/* While the collector moves an object, the old copy has the new address, untagged, in place of its
 * map. */
static guint64
follow_move (const SpV8Heap *self, guint64 object)
{
  guint64 map = sp_v8_get_field (self, object, 0);

  return map != 0 && map % 8 == 0 ? map + 1 : object;
}

/* Appends @length units from @offset on. @n_parts counts the strings that have been visited. */
static gboolean
append_part (const SpV8Heap *self,
             GArray *units,
             guint64 address,
             guint offset,
             guint length,
             guint *n_parts)
{
  guint64 string = follow_move (self, address);
  guint type = sp_v8_get_type (self, string), width = type & STRING_IS_ONE_BYTE ? 1 : 2, n_first;
  guint64 first = sp_v8_get_field (self, string, 16), second = sp_v8_get_field (self, string, 24);

  if (length == 0 || type >= FIRST_OTHER_TYPE || ++*n_parts > MAX_STRING_PARTS)
    return length == 0;

  switch (type & STRING_KIND_MASK)
    {
    case STRING_SEQUENTIAL:
      return append_units (self, units, string - 1 + 16 + (guint64) offset * width, width, length);
    case STRING_EXTERNAL:
      return !(type & STRING_IS_UNCACHED) &&
             append_units (self, units, second + (guint64) offset * width, width, length);
    case STRING_THIN:
      return append_part (self, units, first, offset, length, n_parts);
    case STRING_SLICED:
      return append_part (self, units, first, offset + (second >> 32), length, n_parts);
    case STRING_CONCATENATED:
      n_first = (guint32) sp_v8_get_field (self, first, STRING_LENGTH);
      return offset >= n_first
                 ? append_part (self, units, second, offset - n_first, length, n_parts)
                 : append_part (self, units, first, offset, MIN (length, n_first - offset),
                                n_parts) &&
                       append_part (self, units, second, 0, length - MIN (length, n_first - offset),
                                    n_parts);
    default:
      return FALSE;
    }
}

GArray *
sp_v8_read_string (const SpV8Heap *self, guint64 address, guint max_length)
{
  guint64 string = follow_move (self, address);
  g_autoptr (GArray) units = g_array_new (FALSE, TRUE, sizeof (gunichar2));
  guint length = (guint32) sp_v8_get_field (self, string, STRING_LENGTH), n_parts = 0;

  return sp_v8_get_type (self, string) < FIRST_OTHER_TYPE && length <= max_length &&
                 append_part (self, units, string, 0, length, &n_parts)
             ? g_steal_pointer (&units)
             : NULL;
}

char *
sp_v8_dup_string (const SpV8Heap *self, guint64 string)
{
  g_autoptr (GArray) units = sp_v8_read_string (self, string, MAX_NAME_LENGTH);

  return units != NULL && units->len > 0
             ? g_utf16_to_utf8 ((gconstpointer) units->data, units->len, NULL, NULL, NULL)
             : NULL;
}

/* With --interpreted-frames-native-stack, bytecodes are the first field of another object. */
static guint64
unwrap (const SpV8Heap *self, guint64 data)
{
  guint64 inner = sp_v8_get_field (self, data, 8);

  return sp_v8_get_type (self, inner) == self->layout.bytecode_type ? inner : data;
}

/* V8 11 split the instructions off the Code, and 12 moved its fields. */
static SpV8Code
read_code (const SpV8Heap *self, guint64 object)
{
  guint data = self->layout.version >= 12 ? 8 : 16;

  return (SpV8Code){ object,
                     self->layout.version >= 11
                         ? sp_v8_get_field (self, object, self->layout.code_start)
                         : object - 1 + self->layout.code_start,
                     unwrap (self, sp_v8_get_field (self, object, data)),
                     sp_v8_get_field (self, object, data + 8) };
}

/* Nothing leads from an address to its object but a search back for the object's header. */
gboolean
sp_v8_find_code (const SpV8Heap *self, guint64 pc, SpV8Code *code)
{
  guint64 word;

  for (guint64 at = pc & ~(guint64) 15;
       at % PAGE_SIZE != 0 && sp_target_memory_read (self->memory, at, &word, sizeof word);
       at -= 16)
    {
      if (word % 8 != 1 || word >> 47 != 0 ||
          sp_v8_get_type (self, at + 1) != self->layout.stream_type)
        continue;

      *code =
          read_code (self, self->layout.version >= 11 ? sp_v8_get_field (self, at + 1, 8) : at + 1);
      code->stream = at + 1;
      if (code->start - at <= 128 && code->start <= pc)
        return TRUE;
    }

  return FALSE;
}

guint64
sp_v8_get_bytecodes (const SpV8Heap *self, guint64 shared)
{
  guint64 data = sp_v8_get_field (self, shared, 8);

  if (sp_v8_get_type (self, data) == self->layout.code_type)
    data = read_code (self, data).data;
  else
    data = unwrap (self, data);

  return sp_v8_get_type (self, data) == self->layout.bytecode_type ? data : 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/python/sp-python-private.h"

#define MAX_STRING_LENGTH 4096
#define MAX_BYTES_SIZE (4 * 1024 * 1024)
#define MAX_ATTRIBUTES 256

/* A str that is compact has its characters right after its header, as all names do. */
typedef struct
{
  guint64 start;
  guint64 length;
  guint width;
  gboolean is_ascii;
} String;

static gboolean
find_characters (const SpPythonHeap *self, guint64 object, String *string)
{
  const SpPythonLayout *layout = &self->layout;
  guint64 fields = object + sp_python_get_header_size (layout);
  guint64 length = sp_peek_u64 (self->memory, fields);
  guint state = sp_peek_u32 (self->memory, fields + 16) >>
                (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
  guint width = state & 7;
  gboolean is_compact = state >> 3 & 1, is_ascii = state >> 4 & 1;
  guint64 start = fields + (layout->minor >= 12 ? (is_ascii ? 24 : 40) : (is_ascii ? 32 : 56));

  *string = (String){ start, length, width, is_ascii };
  return sp_python_get_type (self, object) == self->string_type && is_compact &&
         length <= MAX_STRING_LENGTH && (width == 1 || width == 2 || width == 4);
}

void
sp_python_guard_string (const SpPythonHeap *self, guint64 object)
{
  String string;

  if (!find_characters (self, object, &string))
    return;

  for (guint64 at = 0; at < string.length * string.width; at += 8)
    sp_target_memory_guard (self->memory, string.start + at);
}

char *
sp_python_dup_string (const SpPythonHeap *self, guint64 object)
{
  g_autofree char *units = NULL;
  String string;
  GString *text;

  if (!find_characters (self, object, &string) ||
      (units = sp_target_memory_dup (self->memory, string.start, string.length * string.width,
                                     G_MAXSIZE)) == NULL)
    return NULL;

  if (string.is_ascii)
    return g_steal_pointer (&units);

  text = g_string_new (NULL);
  for (gsize i = 0; i < string.length; i++)
    {
      gunichar character = 0;

      memcpy (&character, units + i * string.width, string.width);
      g_string_append_unichar (text, g_unichar_validate (character) ? character : 0xfffd);
    }

  return g_string_free (text, FALSE);
}

GBytes *
sp_python_dup_bytes (const SpPythonHeap *self, guint64 object)
{
  guint64 fields = object + sp_python_get_header_size (&self->layout);
  guint64 size = sp_peek_u64 (self->memory, fields);
  char *data = sp_target_memory_dup (self->memory, fields + 16, size, MAX_BYTES_SIZE);

  return data != NULL ? g_bytes_new_take (data, size) : NULL;
}

/* Looks @name up in a PyDictKeysObject. @values is 0 if the entries hold the values themselves. */
static guint64
search_keys (const SpPythonHeap *self, guint64 keys, guint64 values, const char *name)
{
  SpTargetMemory *memory = self->memory;
  guint64 n_entries, entry, entry_size = 24;

  if (self->layout.minor >= 11)
    {
      n_entries = sp_peek_u64 (memory, keys + 24);
      entry = keys + 32 + (G_GUINT64_CONSTANT (1) << (sp_peek_u8 (memory, keys + 9) & 31));

      /* Where all keys are strings, the entries have no hash. */
      entry_size = sp_peek_u8 (memory, keys + 10) != 0 ? 16 : 24;
    }
  else
    {
      guint64 n_slots = sp_peek_u64 (memory, keys + 8);

      n_entries = sp_peek_u64 (memory, keys + 32);
      entry = keys + 40 + n_slots * (n_slots > 0xff ? 2 : 1);
    }

  for (guint64 i = 0; i < MIN (n_entries, MAX_ATTRIBUTES); i++)
    {
      guint64 end = entry + (i + 1) * entry_size;
      g_autofree char *key = sp_python_dup_string (self, sp_peek_u64 (memory, end - 16));

      if (g_strcmp0 (key, name) == 0)
        return sp_peek_u64 (memory, values != 0 ? values + 8 * i : end - 8);
    }

  return 0;
}

guint64
sp_python_get_attribute (const SpPythonHeap *self, guint64 object, const char *name)
{
  const guint type_dict_offset = 288, values_header_size = self->layout.minor >= 13 ? 8 : 0;
  guint header_size = sp_python_get_header_size (&self->layout);
  guint64 type = sp_python_get_type (self, object), dict, values = 0;
  SpTargetMemory *memory = self->memory;

  /* From 3.11 on, an instance has only the values until somebody asks for its dict. */
  if (self->layout.minor <= 10)
    dict = sp_peek_u64 (memory, object + sp_peek_u64 (memory, type + type_dict_offset));
  else
    dict = sp_peek_u64 (memory, object - (self->layout.is_free_threaded ? 8 : 24));

  if (self->layout.minor == 11 && dict == 0)
    values = sp_peek_u64 (memory, object - 32);
  else if (self->layout.minor == 12 && (dict & 1))
    values = dict + 1;
  else if (self->layout.minor == 13 && dict == 0)
    values = object + header_size;

  if (values != 0)
    return search_keys (self, sp_peek_u64 (memory, type + self->layout.type_shared_keys),
                        values + values_header_size, name);

  values = sp_peek_u64 (memory, dict + header_size + 24);
  return search_keys (self, sp_peek_u64 (memory, dict + header_size + 16),
                      values != 0 ? values + values_header_size : 0, name);
}

/* From 3.14 on, Python gives the names to the kernel itself. */
void
sp_python_read_thread_name (const SpPythonHeap *self, guint64 object, GByteArray *readings)
{
  g_autofree char *name =
      self->layout.minor < 14
          ? sp_python_dup_string (self, sp_python_get_attribute (self, object, "_name"))
          : NULL;

  if (name != NULL)
    sp_readings_add (readings, SP_READING_THREAD_NAME, 0, name, strlen (name) + 1);
}

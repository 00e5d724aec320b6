/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/python/sp-python-code-private.h"

struct _SpPythonCode
{
  /* Another code object may take this one's place. These and the name tell them apart. */
  struct
  {
    guint64 file;
    guint64 lines;
    guint64 first_line;
  } identity;

  guint minor;
  char *name;
  char *file;
  GBytes *lines;

  /* The result of the last search of @lines. */
  gint64 offset;
  guint line;
};

void
sp_python_code_free (SpPythonCode *self)
{
  g_free (self->name);
  g_free (self->file);
  g_bytes_unref (self->lines);
  g_free (self);
}

SpPythonCode *
sp_python_code_read (const SpPythonHeap *heap, guint64 address, SpPythonCode *known)
{
  const SpPythonLayout *layout = &heap->layout;
  SpPythonCode now = { { sp_peek_u64 (heap->memory, address + layout->code_file),
                         sp_peek_u64 (heap->memory, address + layout->code_lines),
                         sp_peek_u32 (heap->memory, address + layout->code_first_line) },
                       layout->minor,
                       .offset = G_MININT64 };
  g_autofree char *name =
      sp_python_dup_string (heap, sp_peek_u64 (heap->memory, address + layout->code_name));
  g_autofree char *file = NULL;
  gboolean is_known;

  if (name == NULL || sp_python_get_type (heap, address) != heap->code_type)
    return NULL;

  sp_target_memory_guard (heap->memory, address + layout->code_name);
  sp_target_memory_guard (heap->memory, address + layout->code_file);
  sp_target_memory_guard (heap->memory, address + layout->code_lines);

  is_known = known != NULL && memcmp (&known->identity, &now.identity, sizeof now.identity) == 0 &&
             g_str_equal (known->name, name);

  /* Code such as <module> and <genexpr> is freed once its module has run, and that of the next
   * module often gets all the same addresses.
   */
  if (is_known && name[0] != '<')
    return known;
  if (name[0] == '<')
    sp_python_guard_string (heap, now.identity.file);

  file = sp_python_dup_string (heap, now.identity.file) ?: g_strdup ("");
  if (is_known && g_str_equal (known->file, file))
    return known;

  now.name = g_steal_pointer (&name);
  now.file = g_steal_pointer (&file);
  now.lines = sp_python_dup_bytes (heap, now.identity.lines) ?: g_bytes_new (NULL, 0);
  return g_memdup2 (&now, sizeof now);
}

static void
append_string (GByteArray *array, const char *text)
{
  g_byte_array_append (array, (const guint8 *) text, strlen (text) + 1);
}

gboolean
sp_python_code_add_frame (SpPythonCode *self, gint64 offset, GByteArray *readings)
{
  guint reading;

  /* From 3.13 on, a call of a class has a frame of this made-up code, which tracebacks omit. */
  if (g_str_equal (self->file, "__init__"))
    return FALSE;

  if (offset != self->offset)
    self->line = sp_python_find_line (self->minor, self->lines, self->identity.first_line,
                                      self->offset = offset);

  reading =
      sp_readings_begin (readings, SP_READING_FRAME, self->identity.first_line << 32 | self->line);
  append_string (readings, self->name);
  append_string (readings, self->file);
  sp_readings_end (readings, reading);

  return g_str_has_suffix (self->name, "_bootstrap") &&
         g_str_has_suffix (self->file, "/threading.py");
}

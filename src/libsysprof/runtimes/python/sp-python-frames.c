/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/python/sp-python-frames-private.h"

#include "base/sp-limits.h"

#define MAX_CODES 16384

/* From 3.12 on, a call of the interpreter's loop puts a frame without code on the C stack. These
 * have an owner from this number on.
 */
#define FIRST_SHIM_OWNER 3

/* From 3.14 on, references have flags in their lowest bits. */
#define UNTAG(reference) ((reference) & ~(guint64) 7)

typedef struct
{
  /* Another code object may take this one's place. These and the name tell them apart. */
  struct
  {
    guint64 file;
    guint64 lines;
    guint64 first_line;
  } identity;

  char *name;
  char *file;
  GBytes *lines;

  /* The result of the last search of @lines. */
  gint64 offset;
  guint line;
} Code;

typedef struct
{
  const SpPythonHeap *heap;
  const SpPythonLayout *layout;
  SpTargetMemory *memory;
  GHashTable *codes;
  GByteArray *readings;
  guint64 thread_object;
} Walk;

static void
code_free (Code *code)
{
  g_free (code->name);
  g_free (code->file);
  g_clear_pointer (&code->lines, g_bytes_unref);
  g_free (code);
}

GHashTable *
sp_python_codes_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) code_free);
}

static Code *
read_code (Walk *walk, guint64 address)
{
  const SpPythonLayout *layout = walk->layout;
  Code *code = g_hash_table_lookup (walk->codes, GSIZE_TO_POINTER (address));
  Code now = { { sp_peek_u64 (walk->memory, address + layout->code_file),
                 sp_peek_u64 (walk->memory, address + layout->code_lines),
                 sp_peek_u32 (walk->memory, address + layout->code_first_line) },
               .offset = G_MININT64 };
  g_autofree char *name =
      sp_python_dup_string (walk->heap, sp_peek_u64 (walk->memory, address + layout->code_name));

  if (name == NULL || sp_python_get_type (walk->heap, address) != walk->heap->code_type)
    return NULL;

  if (code != NULL && memcmp (&code->identity, &now.identity, sizeof now.identity) == 0 &&
      g_str_equal (code->name, name))
    return code;

  if (g_hash_table_size (walk->codes) >= MAX_CODES)
    g_hash_table_remove_all (walk->codes);

  now.name = g_steal_pointer (&name);
  now.file = sp_python_dup_string (walk->heap, now.identity.file) ?: g_strdup ("");
  now.lines = sp_python_dup_bytes (walk->heap, now.identity.lines) ?: g_bytes_new (NULL, 0);
  g_hash_table_insert (walk->codes, GSIZE_TO_POINTER (address),
                       code = g_memdup2 (&now, sizeof now));
  return code;
}

/* The offset in bytes of the frame's instruction. It is negative before the first one. */
static gint64
read_offset (Walk *walk, guint64 frame, guint64 code)
{
  const SpPythonLayout *layout = walk->layout;
  guint64 start = code + layout->code_instructions;

  if (layout->minor <= 10)
    return (gint64) (gint32) sp_peek_u32 (walk->memory, frame + layout->frame_instruction) *
           (layout->minor == 10 ? 2 : 1);

  /* The array of copies begins with its size. */
  if (layout->is_free_threaded && layout->code_copies != 0)
    start = sp_peek_u64 (
        walk->memory,
        sp_peek_u64 (walk->memory, code + layout->code_copies) + 8 +
            (guint64) sp_peek_u32 (walk->memory, frame + layout->frame_copy_index) * 8);

  return (gint64) (sp_peek_u64 (walk->memory, frame + layout->frame_instruction) - start);
}

static void
append_string (GByteArray *array, const char *text)
{
  g_byte_array_append (array, (const guint8 *) text, strlen (text) + 1);
}

static gboolean
add_frame (Walk *walk, guint64 frame)
{
  guint64 address = UNTAG (sp_peek_u64 (walk->memory, frame + walk->layout->frame_code));
  Code *code = read_code (walk, address);
  gint64 offset;
  guint reading;

  if (code == NULL)
    return FALSE;

  /* From 3.13 on, a call of a class has a frame of this made-up code, which tracebacks leave out.
   */
  if (g_str_equal (code->file, "__init__"))
    return TRUE;

  if ((offset = read_offset (walk, frame, address)) != code->offset)
    code->line = sp_python_find_line (walk->layout->minor, code->lines, code->identity.first_line,
                                      code->offset = offset);

  reading = sp_readings_begin (walk->readings, SP_READING_FRAME,
                               code->identity.first_line << 32 | code->line);
  append_string (walk->readings, code->name);
  append_string (walk->readings, code->file);
  sp_readings_end (walk->readings, reading);

  if (g_str_has_suffix (code->name, "_bootstrap") && g_str_has_suffix (code->file, "/threading.py"))
    walk->thread_object = sp_peek_u64 (walk->memory, frame + walk->layout->frame_locals);
  return TRUE;
}

/* Returns whether the frames from @frame on could all be read. @cframe is the _PyCFrame of the
 * innermost call of the loop, in 3.11.
 */
static gboolean
add_frames (Walk *walk, guint64 frame, guint64 cframe)
{
  const SpPythonLayout *layout = walk->layout;
  guint64 previous;

  for (guint depth = 0; frame != 0; frame = previous, depth++)
    {
      guint8 owner = sp_peek_u8 (walk->memory, frame + layout->frame_owner);
      gboolean is_shim = layout->minor >= 12 && owner >= FIRST_SHIM_OWNER;

      /* The innermost frame can have lost its code already, as it returns. */
      if (depth == SP_MAX_STACK_DEPTH ||
          !sp_target_memory_read (walk->memory, frame + layout->frame_previous, &previous, 8) ||
          (!is_shim && !add_frame (walk, frame) && depth > 0))
        return FALSE;

      if (layout->minor == 11 && owner != 0)
        {
          sp_readings_add (walk->readings, SP_READING_LOOP, cframe, NULL, 0);
          cframe = sp_peek_u64 (walk->memory, cframe + layout->cframe_previous);
          if (previous != sp_peek_u64 (walk->memory, cframe + layout->cframe_frame))
            return FALSE;
        }
      else if (is_shim || layout->minor <= 10)
        sp_readings_add (walk->readings, SP_READING_LOOP, is_shim ? frame : 0, NULL, 0);
    }

  return TRUE;
}

guint64
sp_python_read_frames (const SpPythonHeap *heap,
                       GHashTable *codes,
                       guint64 thread,
                       GByteArray *readings)
{
  const SpPythonLayout *layout = &heap->layout;
  Walk walk = { heap, layout, heap->memory, codes, readings };
  guint64 link = sp_peek_u64 (heap->memory, thread + layout->thread_frame);
  gboolean has_cframes = layout->cframe_previous != 0;
  guint start = readings->len;

  /* The loop makes its _PyCFrame the current one a few instructions before it fills that in. A
   * second try therefore begins with the call before.
   */
  for (guint n_tries = has_cframes ? 2 : 1; n_tries > 0; n_tries--)
    {
      g_byte_array_set_size (readings, start);
      if (add_frames (&walk,
                      has_cframes ? sp_peek_u64 (heap->memory, link + layout->cframe_frame) : link,
                      link))
        return walk.thread_object;

      if (readings->len - start >= SP_MAX_STACK_DEPTH * sizeof (SpReading))
        break;
      link = sp_peek_u64 (heap->memory, link + layout->cframe_previous);
    }

  sp_readings_add (readings, SP_READING_LOOP, 0, NULL, 0);
  sp_readings_add (readings, SP_READING_CUT, 0, NULL, 0);
  return 0;
}

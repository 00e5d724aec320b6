/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/python/sp-python-frames-private.h"

#include "base/sp-limits.h"
#include "runtimes/python/sp-python-code-private.h"

#define MAX_CODES 16384

/* From 3.14 on, references have flags in their lowest bits. */
#define UNTAG(reference) ((reference) & ~(guint64) 7)

typedef struct
{
  const SpPythonHeap *heap;
  const SpPythonLayout *layout;
  SpTargetMemory *memory;
  GHashTable *codes;
  GByteArray *readings;
  guint64 thread_object;
} Walk;

GHashTable *
sp_python_codes_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sp_python_code_free);
}

static SpPythonCode *
read_code (Walk *walk, guint64 address)
{
  SpPythonCode *known = g_hash_table_lookup (walk->codes, GSIZE_TO_POINTER (address));
  SpPythonCode *code = sp_python_code_read (walk->heap, address, known);

  if (code == NULL || code == known)
    return code;

  if (g_hash_table_size (walk->codes) >= MAX_CODES)
    g_hash_table_remove_all (walk->codes);
  g_hash_table_insert (walk->codes, GSIZE_TO_POINTER (address), code);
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

static gboolean
add_frame (Walk *walk, guint64 frame)
{
  guint64 address = UNTAG (sp_peek_u64 (walk->memory, frame + walk->layout->frame_code));
  SpPythonCode *code;

  sp_target_memory_guard (walk->memory, frame + walk->layout->frame_code);
  sp_target_memory_guard (walk->memory, frame + walk->layout->frame_instruction);
  code = read_code (walk, address);
  if (code != NULL &&
      sp_python_code_add_frame (code, read_offset (walk, frame, address), walk->readings))
    walk->thread_object = sp_peek_u64 (walk->memory, frame + walk->layout->frame_locals);
  return code != NULL;
}

/* Returns whether the frames from @frame on could all be read. @cframe is the _PyCFrame of the
 * innermost call of the loop, in 3.11 and 3.12.
 *
 * While that is not filled in, @frame is a leftover. Its callers then lead in a circle, or to
 * another frame than the one that called the loop.
 */
static gboolean
add_frames (Walk *walk, guint64 frame, guint64 cframe)
{
  const SpPythonLayout *layout = walk->layout;
  guint64 previous, landmark = 0;

  for (guint depth = 0; frame != 0; frame = previous, depth++)
    {
      guint8 owner = sp_peek_u8 (walk->memory, frame + layout->frame_owner);
      gboolean is_shim = layout->minor >= 12 && owner >= SP_PYTHON_FIRST_SHIM_OWNER;

      sp_target_memory_guard (walk->memory, frame + layout->frame_previous);

      /* The innermost frame can have lost its code already, as it returns. */
      if (depth == SP_MAX_STACK_DEPTH || frame == landmark ||
          !sp_target_memory_read (walk->memory, frame + layout->frame_previous, &previous, 8) ||
          (!is_shim && !add_frame (walk, frame) && depth > 0))
        return FALSE;

      landmark = (depth & (depth - 1)) == 0 ? frame : landmark;
      if ((layout->minor == 11 && owner != 0) || (layout->minor == 12 && is_shim))
        {
          sp_readings_add (walk->readings, SP_READING_LOOP, is_shim ? frame : cframe, NULL, 0);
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

  sp_target_memory_guard (heap->memory, thread + layout->thread_frame);
  if (has_cframes)
    sp_target_memory_guard (heap->memory, link + layout->cframe_frame);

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

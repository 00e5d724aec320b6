/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-runtime-private.h"

const SpRuntime *const sp_runtimes[SP_N_RUNTIMES] = {
  &sp_go_runtime,
  &sp_hotspot_runtime,
  &sp_python_runtime,
  &sp_v8_runtime,
};

gboolean
sp_runtime_may_be_in (const char *path)
{
  const char *name = strrchr (path, '/');

  return name != NULL &&
         (strstr (name, ".so") == NULL || g_str_has_prefix (name, "/libpython") ||
          g_str_has_prefix (name, "/libjvm.") || g_str_has_prefix (name, "/libnode."));
}

int
sp_runtime_recognize (SpBinary *binary)
{
  GQuark quark = g_quark_from_static_string ("sp-runtime");
  int index = GPOINTER_TO_INT (g_object_get_qdata (G_OBJECT (binary), quark)) - 1;

  if (index < 0)
    {
      for (index = 0; index < SP_N_RUNTIMES && !sp_runtimes[index]->recognize (binary);)
        index++;
      g_object_set_qdata (G_OBJECT (binary), quark, GINT_TO_POINTER (index + 1));
    }

  return index < SP_N_RUNTIMES ? index : -1;
}

/* A mapping begins at a page, which can lie before the segment of code. */
gboolean
sp_runtime_get_bias (SpBinary *binary, guint64 start, guint64 offset, guint64 *bias)
{
  guint64 text, text_offset;

  if (!sp_binary_find_section (binary, ".text", &text, NULL) ||
      !sp_binary_vaddr_to_offset (binary, text, &text_offset))
    return FALSE;

  *bias = start - offset + text_offset - text;
  return TRUE;
}

void
sp_readings_add_stack (GByteArray *readings, SpTargetMemory *memory, guint64 start, guint64 end)
{
  guint reading = sp_readings_begin (readings, SP_READING_STACK, start);

  sp_target_memory_append (memory, start, MIN (end - start, SP_MAX_STACK_READ), readings);
  sp_readings_end (readings, reading);
}

SpStep
sp_step_by_frame_pointer (const SpStackCopy *stack, SpGuidedFrame *frame)
{
  if (!frame->knows_fp || frame->fp < frame->sp)
    return SP_STEP_STUCK;

  frame->sp = frame->fp;
  return sp_step_by_size (stack, frame, 16, TRUE);
}

SpStep
sp_step_by_size (const SpStackCopy *stack, SpGuidedFrame *frame, guint64 size, gboolean saves_fp)
{
  frame->sp += size;
  frame->exact = FALSE;
  if (saves_fp)
    frame->knows_fp = sp_stack_copy_read (stack, frame->sp - 16, &frame->fp);

  return size > 0 && sp_stack_copy_read (stack, frame->sp - 8, &frame->pc) ? SP_STEP_DONE
                                                                           : SP_STEP_STUCK;
}

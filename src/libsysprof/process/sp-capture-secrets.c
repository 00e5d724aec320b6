/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Masks secrets in the frames that can hold command lines, in our captures and in GNOME Sysprof's.
 */

#include "process/sp-capture-secrets-private.h"

#include <string.h>

#include "base/sp-secrets.h"
#include "blocks/sp-metadata-ids-private.h"

#define RECORDING_ID SP_RECORDING_ID
#define COMMAND_KEY "command="

gboolean
sp_recording_value_keeps_secrets (const char *value)
{
  g_auto (GStrv) lines = g_strsplit (value != NULL ? value : "", "\n", 0);

  return g_strv_contains ((const char *const *) lines, "secrets=kept");
}

/* @escaped is a command line with the escapes of C. Returns NULL if it has no secrets. */
static char *
mask_escaped (const char *escaped)
{
  /* g_strcompress() warns if the text ends in a lone backslash, as a truncated value may. The added
   * space prevents that.
   */
  g_autofree char *padded = g_strconcat (escaped, " ", NULL);
  g_autofree char *command = g_strchomp (g_strcompress (padded));
  g_autofree char *masked = sp_mask_secrets (command);

  return g_str_equal (masked, command) ? NULL : g_strescape (masked, "\"");
}

static char *
mask_recording (const char *value)
{
  g_auto (GStrv) lines = g_strsplit (value, "\n", 0);

  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *masked = g_str_has_prefix (*line, COMMAND_KEY)
                                    ? mask_escaped (*line + strlen (COMMAND_KEY))
                                    : NULL;

      if (masked != NULL)
        {
          g_free (*line);
          *line = g_strconcat (COMMAND_KEY, masked, NULL);
        }
    }

  return g_strjoinv ("\n", lines);
}

/* Masks the list under @key, and returns whether it changed. A list that cannot be parsed is
 * removed.
 */
static gboolean
mask_list (GKeyFile *file, const char *key)
{
  g_auto (GStrv) list = g_key_file_get_string_list (file, "profiler", key, NULL, NULL);
  g_auto (GStrv) masked = NULL;

  if (list == NULL)
    return g_key_file_remove_key (file, "profiler", key, NULL);

  masked = sp_mask_secret_arguments ((const char *const *) list);
  g_key_file_set_string_list (file, "profiler", key, (const char *const *) masked,
                              g_strv_length (masked));
  return !g_strv_equal ((const char *const *) list, (const char *const *) masked);
}

/* GNOME Sysprof 3.46 stores the command and its whole environment in a key file. */
static char *
mask_key_file (const char *value)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  gboolean changed;

  if (!g_key_file_load_from_data (file, value, strlen (value), G_KEY_FILE_NONE, NULL))
    return sp_mask_secrets (value);

  changed = mask_list (file, "spawn-argv");
  changed |= mask_list (file, "spawn-env");
  return changed ? g_key_file_to_data (file, NULL, NULL) : g_strdup (value);
}

char *
sp_mask_metadata (const char *id, const char *value)
{
  if (g_str_equal (id, RECORDING_ID))
    return mask_recording (value);

  return g_str_equal (id, "local-profiler") ? mask_key_file (value) : sp_mask_secrets (value);
}

/**
 * sp_capture_keeps_secrets:
 * @reader: a reader, which is reset
 *
 * Returns: whether the capture was recorded with its secrets on purpose, so that they are shown
 */
gboolean
sp_capture_keeps_secrets (SpCaptureReader *reader)
{
  const SpCaptureFrame *frame;
  gboolean keeps = FALSE;

  g_return_val_if_fail (reader != NULL, FALSE);

  sp_capture_reader_reset (reader);
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    if (frame->type == SP_CAPTURE_FRAME_METADATA &&
        g_str_equal (((const SpCaptureMetadata *) frame)->id, RECORDING_ID))
      {
        keeps = sp_recording_value_keeps_secrets (((const SpCaptureMetadata *) frame)->value);
        break;
      }

  sp_capture_reader_reset (reader);
  return keeps;
}

/**
 * sp_capture_mask_frame_text: (skip)
 * @frame: a frame from a reader
 *
 * Masks the command line of a process frame, or the value of a metadata frame, as
 * sp_mask_secrets() does.
 *
 * Returns: (transfer full) (nullable): that text, or %NULL if the frame has no secrets
 */
char *
sp_capture_mask_frame_text (const SpCaptureFrame *frame)
{
  const SpCaptureMetadata *metadata = (const SpCaptureMetadata *) frame;
  g_autofree char *masked = NULL;
  const char *text;

  g_return_val_if_fail (frame != NULL, NULL);

  if (frame->type == SP_CAPTURE_FRAME_PROCESS)
    masked = sp_mask_secrets (text = ((const SpCaptureProcess *) frame)->cmdline);
  else if (frame->type == SP_CAPTURE_FRAME_METADATA)
    masked = sp_mask_metadata (metadata->id, text = metadata->value);
  else
    return NULL;

  return g_str_equal (masked, text) ? NULL : g_steal_pointer (&masked);
}

void
sp_capture_writer_add_masked_frame (SpCaptureWriter *writer, const SpCaptureFrame *frame)
{
  g_autofree char *masked = sp_capture_mask_frame_text (frame);

  if (masked == NULL)
    sp_capture_writer_add_frame (writer, frame);
  else if (frame->type == SP_CAPTURE_FRAME_PROCESS)
    sp_capture_writer_add_process (writer, frame->time, frame->cpu, frame->pid, masked);
  else
    sp_capture_writer_add_metadata (writer, frame->time, frame->cpu, frame->pid,
                                    ((const SpCaptureMetadata *) frame)->id, masked);
}

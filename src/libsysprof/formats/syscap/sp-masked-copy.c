/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Copies a capture unchanged, except that it masks the secrets that an older recorder left in it,
 * and may add source files.
 */

#include <errno.h>

#include "analysis/annotate/sp-hot-sources-private.h"
#include "base/sp-regular-file-private.h"
#include "formats/syscap/sp-syscap-private.h"
#include "process/sp-capture-secrets-private.h"

static gboolean
has_secrets (SpCaptureReader *reader, GCancellable *cancellable)
{
  const SpCaptureFrame *frame;

  while ((frame = sp_capture_reader_next (reader)) != NULL &&
         !g_cancellable_is_cancelled (cancellable))
    {
      g_autofree char *masked = sp_capture_mask_frame_text (frame);

      if (masked != NULL)
        return TRUE;
    }

  return FALSE;
}

static void
write_masked (SpCaptureReader *reader, SpCaptureWriter *writer, GCancellable *cancellable)
{
  gint64 start = sp_capture_reader_get_start_time (reader);
  const SpCaptureFrame *frame;
  gboolean keeps_secrets = sp_capture_keeps_secrets (reader);
  const char *damage;

  sp_capture_writer_set_time_range (writer, start, sp_capture_reader_get_end_time (reader));
  sp_capture_writer_set_wall_clock (writer, sp_capture_reader_get_wall_clock (reader));

  sp_capture_reader_reset (reader);
  while ((frame = sp_capture_reader_next (reader)) != NULL &&
         !g_cancellable_is_cancelled (cancellable))
    if (keeps_secrets)
      sp_capture_writer_add_frame (writer, frame);
    else
      sp_capture_writer_add_masked_frame (writer, frame);

  if ((damage = sp_capture_reader_get_damage (reader, NULL)) != NULL)
    {
      g_autofree char *notice = g_strdup_printf ("This was made from a damaged file: %s.", damage);

      sp_capture_writer_add_log (writer, start, -1, -1, G_LOG_LEVEL_WARNING, SP_NOTICE_DOMAIN,
                                 notice);
    }
}

/* A capture that holds a file already has it in the copy too. */
static void
write_sources (const GArray *sources, SpCaptureWriter *writer, gint64 time)
{
  for (guint i = 0; i < sources->len; i++)
    {
      const SpHotSource *source = &g_array_index (sources, SpHotSource, i);
      g_autofree char *name = sp_source_get_embedded_name (source->path);

      if (source->text->path != NULL)
        sp_capture_writer_add_file (writer, time, -1, -1, name, source->text->text,
                                    strlen (source->text->text));
    }
}

gboolean
sp_copy_capture_masked (int fd,
                        const GArray *sources,
                        GOutputStream *stream,
                        GCancellable *cancellable,
                        GError **error)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_reader_new_from_fd (fd);
  g_autoptr (SpCaptureReader) masked = NULL;
  g_autoptr (SpCaptureWriter) writer = NULL;

  if (reader == NULL)
    return sp_set_errno_error (error, errno, "cannot read the capture");

  if (sources == NULL && (sp_capture_keeps_secrets (reader) || !has_secrets (reader, cancellable)))
    return sp_copy_capture (fd, stream, cancellable, error);

  if ((writer = sp_scratch_capture_new (error)) == NULL)
    return FALSE;

  write_masked (reader, writer, cancellable);
  if (sources != NULL)
    write_sources (sources, writer, sp_capture_reader_get_start_time (reader));
  return (masked = sp_scratch_capture_finish (writer, error)) != NULL &&
         sp_copy_capture (sp_capture_reader_get_fd (masked), stream, cancellable, error);
}

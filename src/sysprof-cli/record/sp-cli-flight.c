/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "record/sp-cli-flight.h"
#include "sp-cli-output.h"

/* Samples reach the writer within this time. */
#define LAG_MS 250

struct _SpCliFlight
{
  SpFlightRecorder *recorder;
  char *path;
  SpOutputFlags flags;
  gboolean is_file;
  SpOutputFile *output; /* until the first save */
  guint n_snapshots;
  guint timer;
  gint64 wanted_at;
};

SpCliFlight *
sp_cli_flight_new (SpOutputFile *output,
                   const char *path,
                   SpOutputFlags flags,
                   double seconds,
                   GError **error)
{
  SpCliFlight *self = g_new0 (SpCliFlight, 1);

  self->path = g_strdup (path);
  self->flags = flags | SP_OUTPUT_FLAGS_OVERWRITE;
  self->is_file = sp_output_file_get_direct_fd (output) < 0;
  self->output = g_object_ref (output);
  if ((self->recorder = sp_flight_recorder_new (seconds, error)) == NULL)
    g_clear_pointer (&self, sp_cli_flight_free);
  return self;
}

void
sp_cli_flight_free (SpCliFlight *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->recorder);
  g_clear_object (&self->output);
  g_free (self->path);
  g_free (self);
}

SpCaptureWriter *
sp_cli_flight_get_writer (SpCliFlight *self)
{
  return sp_flight_recorder_get_writer (self->recorder);
}

static gboolean
save (SpCliFlight *self, gint64 end_time, GError **error)
{
  g_autoptr (SpOutputFile) output = self->output != NULL
                                        ? g_steal_pointer (&self->output)
                                        : sp_cli_output_new (self->path, self->flags, FALSE, error);

  return output != NULL &&
         sp_flight_recorder_save (self->recorder, end_time, G_OUTPUT_STREAM (output), NULL,
                                  error) &&
         sp_output_file_commit (output, NULL, error);
}

static void
save_snapshot (gpointer user_data)
{
  SpCliFlight *self = user_data;
  g_autofree char *numbered = NULL;
  g_autoptr (GError) error = NULL;
  int result;

  self->timer = 0;
  if (!save (self, self->wanted_at, &error))
    {
      sp_cli_fail (error);
      return;
    }

  do
    {
      g_free (numbered);
      numbered = g_strdup_printf ("%s.%u", self->path, ++self->n_snapshots);
      result = self->is_file ? link (self->path, numbered) : 1;
    }
  while (result < 0 && errno == EEXIST);

  sp_cli_notice ("saved the recent past to %s%s%s", self->path, result == 0 ? " and " : "",
                 result == 0 ? numbered : "");
}

void
sp_cli_flight_snapshot (SpCliFlight *self)
{
  if (self->timer != 0)
    return;

  self->wanted_at = sp_capture_current_time ();
  self->timer = g_timeout_add_once (LAG_MS, save_snapshot, self);
}

gboolean
sp_cli_flight_finish (SpCliFlight *self, gint64 end_time, GError **error)
{
  if (self->timer != 0)
    {
      g_source_remove (self->timer);
      save_snapshot (self);
    }

  return save (self, end_time, error);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/sp-source-private.h"

/**
 * SpSource:
 *
 * Something that adds frames to a capture while a [iface@Profiler] records.
 *
 * A source emits its signals in the main context that was the thread-default one when it was
 * prepared. It may emit them from inside its methods.
 */
G_DEFINE_INTERFACE (SpSource, sp_source, G_TYPE_OBJECT)

#define LAST_LOOK_KEY "sp-last-look"
#define RECORDING_KEY "sp-recording"

enum
{
  READY,
  FINISHED,
  FAILED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static void
sp_source_default_init (SpSourceInterface *iface)
{
  /**
   * SpSource::ready:
   *
   * The source, which was not ready right after it was prepared, can now be started.
   */
  signals[READY] = g_signal_new ("ready", SP_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);

  /**
   * SpSource::finished:
   *
   * The source has written its last frame, because it was stopped or has no more to add.
   */
  signals[FINISHED] = g_signal_new ("finished", SP_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                    NULL, G_TYPE_NONE, 0);

  /**
   * SpSource::failed:
   * @self: the source
   * @error: the cause
   *
   * The source cannot go on, and has written its last frame. This ends the recording. The source
   * is still stopped, so that it can clean up, but it is not waited for.
   */
  signals[FAILED] = g_signal_new ("failed", SP_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, G_TYPE_ERROR);
}

void
sp_source_set_recording (SpSource *self, SpRecording *recording)
{
  g_object_set_data_full (G_OBJECT (self), RECORDING_KEY,
                          recording != NULL ? sp_recording_ref (recording) : NULL,
                          (GDestroyNotify) sp_recording_unref);
}

SpRecording *
sp_source_get_recording (SpSource *self)
{
  return g_object_get_data (G_OBJECT (self), RECORDING_KEY);
}

void
sp_source_set_last_look (SpSource *self, SpLastLookFunc func)
{
  g_object_set_data (G_OBJECT (self), LAST_LOOK_KEY, (gpointer) func);
}

gboolean
sp_source_take_last_look (SpSource *self)
{
  SpLastLookFunc func = (SpLastLookFunc) g_object_get_data (G_OBJECT (self), LAST_LOOK_KEY);

  return func == NULL || func (self);
}

SpRecording *
sp_source_require_recording (SpSource *self)
{
  SpRecording *recording = sp_source_get_recording (self);
  g_autoptr (GError) error = NULL;

  if (recording == NULL)
    {
      error = g_error_new (G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           "%s works only as a source of an SpLocalProfiler",
                           G_OBJECT_TYPE_NAME (self));
      sp_source_emit_failed (self, error);
    }

  return recording;
}

/**
 * sp_source_set_writer:
 * @self: a source
 * @writer: where the next recording goes
 *
 * Gives the source its writer. It takes a reference if it keeps it.
 */
void
sp_source_set_writer (SpSource *self, SpCaptureWriter *writer)
{
  g_return_if_fail (SP_IS_SOURCE (self));
  g_return_if_fail (writer != NULL);

  if (SP_SOURCE_GET_IFACE (self)->set_writer != NULL)
    SP_SOURCE_GET_IFACE (self)->set_writer (self, writer);
}

/**
 * sp_source_add_pid:
 * @self: a source
 * @pid: a process
 *
 * Adds a target for this recording. A spawned command is added too. Not called when the whole
 * system is recorded.
 */
void
sp_source_add_pid (SpSource *self, GPid pid)
{
  g_return_if_fail (SP_IS_SOURCE (self));
  g_return_if_fail (pid > 0);

  if (SP_SOURCE_GET_IFACE (self)->add_pid != NULL)
    SP_SOURCE_GET_IFACE (self)->add_pid (self, pid);
}

/**
 * sp_source_modify_spawn:
 * @self: a source
 * @spawnable: the command that is about to be spawned
 *
 * Lets the source change the command.
 */
void
sp_source_modify_spawn (SpSource *self, SpSpawnable *spawnable)
{
  g_return_if_fail (SP_IS_SOURCE (self));
  g_return_if_fail (SP_IS_SPAWNABLE (spawnable));

  if (SP_SOURCE_GET_IFACE (self)->modify_spawn != NULL)
    SP_SOURCE_GET_IFACE (self)->modify_spawn (self, spawnable);
}

/**
 * sp_source_prepare:
 * @self: a source
 *
 * Begins the slow part of starting. A spawned command exists by now, and is held before exec.
 */
void
sp_source_prepare (SpSource *self)
{
  g_return_if_fail (SP_IS_SOURCE (self));

  if (SP_SOURCE_GET_IFACE (self)->prepare != NULL)
    SP_SOURCE_GET_IFACE (self)->prepare (self);
}

/**
 * sp_source_get_is_ready:
 * @self: a source that was prepared
 *
 * Returns: whether it can be started. If not, it emits [signal@Source::ready] later
 */
gboolean
sp_source_get_is_ready (SpSource *self)
{
  g_return_val_if_fail (SP_IS_SOURCE (self), FALSE);

  return SP_SOURCE_GET_IFACE (self)->get_is_ready == NULL ||
         SP_SOURCE_GET_IFACE (self)->get_is_ready (self);
}

/**
 * sp_source_start:
 * @self: a source that is ready
 *
 * Begins to record.
 */
void
sp_source_start (SpSource *self)
{
  g_return_if_fail (SP_IS_SOURCE (self));

  if (SP_SOURCE_GET_IFACE (self)->start != NULL)
    SP_SOURCE_GET_IFACE (self)->start (self);
}

/**
 * sp_source_stop:
 * @self: a source that was prepared, whether or not it was started
 *
 * Ends the recording. The source emits [signal@Source::finished], at once or later.
 */
void
sp_source_stop (SpSource *self)
{
  g_return_if_fail (SP_IS_SOURCE (self));

  if (SP_SOURCE_GET_IFACE (self)->stop != NULL)
    SP_SOURCE_GET_IFACE (self)->stop (self);
  else
    sp_source_emit_finished (self);
}

/**
 * sp_source_emit_ready:
 * @self: a source
 *
 * Emits [signal@Source::ready]. For implementations.
 */
void
sp_source_emit_ready (SpSource *self)
{
  g_return_if_fail (SP_IS_SOURCE (self));

  g_signal_emit (self, signals[READY], 0);
}

/**
 * sp_source_emit_finished:
 * @self: a source
 *
 * Emits [signal@Source::finished]. For implementations.
 */
void
sp_source_emit_finished (SpSource *self)
{
  g_return_if_fail (SP_IS_SOURCE (self));

  g_signal_emit (self, signals[FINISHED], 0);
}

/**
 * sp_source_emit_failed:
 * @self: a source
 * @error: the cause
 *
 * Emits [signal@Source::failed]. For implementations.
 */
void
sp_source_emit_failed (SpSource *self, const GError *error)
{
  g_return_if_fail (SP_IS_SOURCE (self));
  g_return_if_fail (error != NULL);

  g_signal_emit (self, signals[FAILED], 0, error);
}

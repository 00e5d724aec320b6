/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/sp-regular-file-private.h"
#include "sources/instrument/sp-stream-private.h"
#include "sources/instrument/sp-trace-fd-source.h"
#include "sources/sp-blocking-source-private.h"

/**
 * SpTraceFdSource:
 *
 * Gives a spawned command a file to write a capture of its own to, and takes its marks, counters,
 * logs and stacks over when the recording ends.
 */
struct _SpTraceFdSource
{
  GObject parent_instance;

  char *variable;
  int fd;
  int code; /* the errno if @fd could not be made, or 0 */
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpTraceFdSource,
                               sp_trace_fd_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static void
sp_trace_fd_source_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  SpTraceFdSource *self = SP_TRACE_FD_SOURCE (source);

  sp_clear_fd (&self->fd);
  self->code = 0;
}

static void
sp_trace_fd_source_modify_spawn (SpSource *source, SpSpawnable *spawnable)
{
  SpTraceFdSource *self = SP_TRACE_FD_SOURCE (source);
  g_autofree char *number = NULL;
  int copy;

  self->fd = memfd_create ("sysprof-trace", MFD_CLOEXEC);
  copy = self->fd >= 0 ? fcntl (self->fd, F_DUPFD_CLOEXEC, 3) : -1;
  if (copy < 0)
    {
      self->code = errno;
      sp_clear_fd (&self->fd);
      return;
    }

  number = g_strdup_printf ("%d", sp_spawnable_take_fd (spawnable, copy, -1));
  sp_spawnable_setenv (spawnable, self->variable, number);
}

static gpointer
check_file (SpSource *source, SpRecording *recording, GCancellable *cancellable, GError **error)
{
  SpTraceFdSource *self = SP_TRACE_FD_SOURCE (source);

  if (self->code != 0)
    sp_set_errno_error (error, self->code, "%s is not set", self->variable);

  return self->fd >= 0 ? self : NULL;
}

static gboolean
import_file (SpSource *source, SpRecording *recording, gpointer state, GError **error)
{
  SpTraceFdSource *self = SP_TRACE_FD_SOURCE (source);
  gboolean imported = sp_frame_stream_import_file (recording, self->fd, error);

  sp_clear_fd (&self->fd);
  g_prefix_error (error, "Not all that the program wrote to %s is kept: ", self->variable);
  return imported;
}

static void
source_iface_init (SpSourceInterface *iface)
{
  sp_blocking_source_iface_init (iface);
  iface->set_writer = sp_trace_fd_source_set_writer;
  iface->modify_spawn = sp_trace_fd_source_modify_spawn;
}

static void
sp_trace_fd_source_finalize (GObject *object)
{
  SpTraceFdSource *self = SP_TRACE_FD_SOURCE (object);

  sp_clear_fd (&self->fd);
  g_free (self->variable);

  G_OBJECT_CLASS (sp_trace_fd_source_parent_class)->finalize (object);
}

static void
sp_trace_fd_source_class_init (SpTraceFdSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_trace_fd_source_finalize;
}

static void
sp_trace_fd_source_init (SpTraceFdSource *self)
{
  static const SpBlockingSteps steps = { check_file, import_file };

  self->fd = -1;
  sp_blocking_source_init (SP_SOURCE (self), &steps);
}

/**
 * sp_trace_fd_source_new:
 * @variable: (nullable): the environment variable for the descriptor's number, such as
 *   `GJS_TRACE_FD`; %NULL for `SYSPROF_TRACE_FD`
 *
 * Returns: (transfer full): a source of what one program writes to that descriptor
 */
SpSource *
sp_trace_fd_source_new (const char *variable)
{
  SpTraceFdSource *self = g_object_new (SP_TYPE_TRACE_FD_SOURCE, NULL);

  self->variable = g_strdup (variable != NULL ? variable : "SYSPROF_TRACE_FD");
  return SP_SOURCE (self);
}

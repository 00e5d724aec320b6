/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/remote/sp-relay-private.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>

#include "base/sp-regular-file-private.h"
#include "record/sp-timer-private.h"

#define PIECE_SIZE (256 * 1024)
#define SPOOL_POLL_MS 200

/* A process that outlives the command may write for ever. This is more than a pipe holds. */
#define MAX_DRAINED_BYTES (2 * 1024 * 1024)

typedef struct
{
  SpRelay *relay;
  guint stream;
  int fd; /* -1 once all is sent */
  gboolean is_spool;
  gsize n_drained;
  GSource *watch; /* NULL while a piece is on its way */
} Sender;

struct _SpRelay
{
  GDBusConnection *link;
  GCancellable *cancellable;
  Sender senders[SP_REMOTE_N_STREAMS];
  GOutputStream *outputs[SP_REMOTE_N_STREAMS];
  gboolean is_draining;
};

SpRelay *
sp_relay_new (GDBusConnection *link)
{
  SpRelay *self = g_new0 (SpRelay, 1);

  self->link = g_object_ref (link);
  self->cancellable = g_cancellable_new ();
  for (guint i = 0; i < SP_REMOTE_N_STREAMS; i++)
    self->senders[i] = (Sender){ self, i, -1 };
  return self;
}

void
sp_relay_free (SpRelay *self)
{
  g_cancellable_cancel (self->cancellable);
  for (guint i = 0; i < SP_REMOTE_N_STREAMS; i++)
    {
      sp_timer_clear (&self->senders[i].watch);
      sp_clear_fd (&self->senders[i].fd);
      g_clear_object (&self->outputs[i]);
    }

  g_object_unref (self->cancellable);
  g_object_unref (self->link);
  g_free (self);
}

static gboolean send_next (gpointer data);

static void
on_piece_sent (GObject *link, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (link), result, &error);

  /* If nobody reads at the other end, the writer at this end learns of it too. */
  if (reply != NULL)
    send_next (data);
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    sp_clear_fd (&((Sender *) data)->fd);
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  return send_next (data);
}

static void
wait_for_more (Sender *self)
{
  if (self->is_spool)
    {
      self->watch = sp_timer_add (SPOOL_POLL_MS, send_next, self);
      return;
    }

  self->watch = g_unix_fd_source_new (self->fd, G_IO_IN);
  g_source_set_callback (self->watch, G_SOURCE_FUNC (on_readable), self, NULL);
  g_source_attach (self->watch, g_main_context_get_thread_default ());
}

static gboolean
send_next (gpointer data)
{
  Sender *self = data;
  SpRelay *relay = self->relay;
  g_autofree guint8 *piece = g_malloc (PIECE_SIZE);
  gboolean is_ready = g_poll (&(GPollFD){ self->fd, G_IO_IN }, 1, 0) > 0;
  gssize size =
      is_ready && self->n_drained < MAX_DRAINED_BYTES ? read (self->fd, piece, PIECE_SIZE) : 0;

  sp_timer_clear (&self->watch);
  if (size <= 0 && !relay->is_draining &&
      (!is_ready || self->is_spool || (size < 0 && (errno == EAGAIN || errno == EINTR))))
    {
      wait_for_more (self);
      return G_SOURCE_REMOVE;
    }

  size = MAX (size, 0);
  sp_remote_link_call (
      relay->link, "Write",
      g_variant_new ("(u@ay)", self->stream,
                     g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, piece, size, 1)),
      relay->cancellable, size > 0 ? on_piece_sent : NULL, self);

  if (size == 0)
    sp_clear_fd (&self->fd);
  else if (self->is_spool)
    fallocate (self->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
               lseek (self->fd, 0, SEEK_CUR));
  else if (relay->is_draining)
    self->n_drained += size;
  return G_SOURCE_REMOVE;
}

void
sp_relay_send (SpRelay *self, guint stream, int fd, gboolean is_spool)
{
  self->senders[stream] = (Sender){ self, stream, fd, is_spool };
  send_next (&self->senders[stream]);
}

gboolean
sp_relay_drain (SpRelay *self)
{
  gboolean is_done = TRUE;

  self->is_draining = TRUE;
  for (guint i = 0; i < SP_REMOTE_N_STREAMS; i++)
    {
      if (self->senders[i].watch != NULL)
        send_next (&self->senders[i]);
      is_done &= self->senders[i].fd < 0;
    }

  return is_done;
}

void
sp_relay_receive (SpRelay *self, guint stream, int fd)
{
  if (fd >= 0)
    self->outputs[stream] = g_unix_output_stream_new (fd, TRUE);
}

/* The descriptor may be shared with others, so it is left blocking, and a thread writes to it. The
 * thread lets go of the stream itself, since the main context may be waiting for that to close.
 */
static void
write_in_thread (GTask *task, gpointer invocation, gpointer output, GCancellable *cancellable)
{
  g_autoptr (GVariant) bytes =
      g_variant_get_child_value (g_dbus_method_invocation_get_parameters (invocation), 1);
  g_autoptr (GError) error = NULL;

  g_output_stream_write_all (output, g_variant_get_data (bytes), g_variant_get_size (bytes), NULL,
                             NULL, &error);
  g_object_unref (output);

  if (error == NULL)
    g_dbus_method_invocation_return_value (invocation, NULL);
  else
    g_dbus_method_invocation_return_gerror (invocation, error);
  g_task_return_boolean (task, TRUE);
}

void
sp_relay_handle_write (SpRelay *self, GDBusMethodInvocation *invocation)
{
  g_autoptr (GVariant) bytes = NULL;
  g_autoptr (GTask) task = NULL;
  guint stream;

  g_variant_get (g_dbus_method_invocation_get_parameters (invocation), "(u@ay)", &stream, &bytes);

  if (stream >= SP_REMOTE_N_STREAMS || self->outputs[stream] == NULL)
    g_dbus_method_invocation_return_error_literal (invocation, G_IO_ERROR, G_IO_ERROR_CLOSED,
                                                   "the stream is closed");
  else if (g_variant_get_size (bytes) == 0)
    {
      g_clear_object (&self->outputs[stream]);
      g_dbus_method_invocation_return_value (invocation, NULL);
    }
  else
    {
      task = g_task_new (invocation, NULL, NULL, NULL);
      g_task_set_task_data (task, g_object_ref (self->outputs[stream]), NULL);
      g_task_run_in_thread (task, write_in_thread);
    }
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/remote/sp-remote-session-private.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/sp-regular-file-private.h"
#include "record/remote/sp-relay-private.h"
#include "record/remote/sp-ssh-private.h"
#include "record/sp-frame-pipe-private.h"
#include "record/sp-timer-private.h"
#include "record/spawn/sp-spawnable-private.h"

#define TICK_MS 200

typedef struct
{
  const SpSessionCallbacks *callbacks;
  GObject *user_data;
  GVariant *options;
  SpSpawnable *spawnable;
  gboolean has_command;
  SpCaptureWriter *writer;
  int terminal; /* that of @spawnable, or -1 */
  struct winsize size;

  GCancellable *connecting;
  SpSsh *ssh; /* NULL until it has logged in */
  guint export_id;
  SpRelay *relay;
  GThread *copier;
  int frames;
  GSource *tick;
  GSource *wakeup;

  gint64 began; /* 0 until running */
  SpSessionState state;
  GVariant *hottest;
  GError *error;
  gboolean error_reported;
  gboolean is_done;
} Remote;

static void
tell (Remote *self, const char *method, GVariant *parameters)
{
  if (self->ssh != NULL)
    sp_remote_link_call (self->ssh->link, method, parameters, NULL, NULL, NULL);
  else if (parameters != NULL)
    g_variant_unref (g_variant_ref_sink (parameters));
}

/* Takes @error, which is nullable. The first one is reported. */
static void
note_end (Remote *self, GError *error, gboolean is_done)
{
  if (self->error == NULL && !self->is_done)
    self->error = error;
  else
    g_clear_error (&error);

  self->is_done |= is_done;
  sp_wakeup_trigger (self->wakeup);
}

static void
stop (gpointer session)
{
  Remote *self = session;

  tell (self, "Stop", NULL);
  if (self->ssh == NULL)
    note_end (self, NULL, TRUE);
}

static void
fail (gpointer session, const GError *error)
{
  Remote *self = session;

  tell (self, "Fail", NULL);
  note_end (self, g_error_copy (error), self->ssh == NULL);
}

static void
copy_frame (SpCaptureFrame *frame, gpointer writer)
{
  sp_capture_writer_add_frame (writer, frame);
}

static gpointer
copy_frames (gpointer session)
{
  Remote *self = session;

  sp_frame_pipe_read (self->frames, copy_frame, self->writer);
  sp_clear_fd (&self->frames);
  return NULL;
}

/* Waits until all frames that have come are written. */
static void
disconnect (Remote *self)
{
  g_cancellable_cancel (self->connecting);
  sp_timer_clear (&self->tick);
  if (self->ssh != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->ssh->link, self);
      g_dbus_connection_unregister_object (self->ssh->link, self->export_id);
    }

  g_clear_pointer (&self->relay, sp_relay_free);
  g_clear_pointer (&self->ssh, sp_ssh_free);
  g_clear_pointer (&self->copier, g_thread_join);
}

static GError *
flush (Remote *self)
{
  GError *error = NULL;

  if (self->began != 0 && !sp_capture_writer_flush (self->writer))
    sp_set_errno_error (&error, errno, "cannot write the capture");
  return error;
}

static gboolean
report (gpointer session)
{
  Remote *self = session;
  G_GNUC_UNUSED g_autoptr (GObject) owner = g_object_ref (self->user_data);
  gboolean is_done = self->is_done;

  if (is_done)
    disconnect (self);
  if (is_done && self->error == NULL)
    self->error = flush (self);

  if (self->error != NULL && !self->error_reported)
    {
      self->error_reported = TRUE;
      self->callbacks->failed (self->error, self->user_data);
    }

  if (is_done)
    self->callbacks->stopped (self->user_data);
  return G_SOURCE_CONTINUE;
}

/* Returns whether the size has changed. */
static gboolean
read_size (Remote *self)
{
  struct winsize before = self->size;

  return self->terminal >= 0 && ioctl (self->terminal, TIOCGWINSZ, &self->size) == 0 &&
         (before.ws_row != self->size.ws_row || before.ws_col != self->size.ws_col);
}

static gboolean
on_tick (gpointer session)
{
  Remote *self = session;
  g_autoptr (GError) error = self->error == NULL ? flush (self) : NULL;

  if (error != NULL)
    fail (self, error);
  if (read_size (self))
    tell (self, "Resize", g_variant_new ("((qq))", self->size.ws_row, self->size.ws_col));
  return G_SOURCE_CONTINUE;
}

static void
begin (Remote *self, gint64 start_time)
{
  int ends[2];
  GError *error = NULL;

  if (!g_unix_open_pipe (ends, FD_CLOEXEC, &error))
    {
      note_end (self, error, TRUE);
      return;
    }

  sp_capture_writer_set_time_range (self->writer, start_time, 0);
  self->frames = ends[0];
  self->copier = g_thread_new ("sp-remote", copy_frames, self);
  sp_relay_receive (self->relay, SP_REMOTE_CAPTURE, ends[1]);

  self->began = sp_capture_current_time ();
  self->callbacks->running (self->user_data);
}

static void
take_failure (Remote *self, GVariant *parameters)
{
  gboolean is_spawn_error;
  const char *message;
  int code;

  g_variant_get (parameters, "(bi&s)", &is_spawn_error, &code, &message);
  note_end (self,
            g_error_new (is_spawn_error ? G_SPAWN_ERROR : G_IO_ERROR, code, "on %s: %s",
                         self->ssh->host, message),
            FALSE);
}

static void
on_call (const char *method, GVariant *parameters, GDBusMethodInvocation *invocation, gpointer data)
{
  Remote *self = data;
  G_GNUC_UNUSED g_autoptr (GObject) owner = g_object_ref (self->user_data);
  g_autoptr (GVariant) first = g_variant_get_child_value (parameters, 0);

  if (g_str_equal (method, "Write"))
    {
      sp_relay_handle_write (self->relay, invocation);
      return;
    }

  if (g_str_equal (method, "Running") && self->began == 0)
    begin (self, g_variant_get_int64 (first));
  else if (g_str_equal (method, "Notice"))
    self->callbacks->notice (g_variant_get_string (first, NULL), self->user_data);
  else if (g_str_equal (method, "Failed"))
    take_failure (self, parameters);
  else if (g_str_equal (method, "Progress"))
    {
      g_clear_pointer (&self->hottest, g_variant_unref);
      g_variant_get (parameters, "(t@a(sst))", &self->state.n_lost, &self->hottest);
      self->callbacks->second (self->user_data);
    }
  else if (g_str_equal (method, "Stopped"))
    {
      g_variant_get (parameters, "(dbi)", &self->state.elapsed, &self->state.ran_out_of_time,
                     &self->state.wait_status);
      self->state.elapsed = self->state.elapsed > 0 ? MIN (self->state.elapsed, G_MAXINT) : 0;
      note_end (self, NULL, TRUE);
    }

  g_dbus_method_invocation_return_value (invocation, NULL);
}

static SpSessionState
get_state (gpointer session)
{
  Remote *self = session;

  if (self->began != 0 && !self->is_done)
    self->state.elapsed = (double) (sp_capture_current_time () - self->began) / 1e9;
  return self->state;
}

static void
on_closed (Remote *self)
{
  get_state (self);
  note_end (self, sp_ssh_explain_loss (self->ssh), TRUE);
}

static void
connect_streams (Remote *self)
{
  struct termios modes;

  /* The terminal at the other end does the echoing and the editing. */
  if (self->terminal >= 0 && tcgetattr (self->terminal, &modes) == 0)
    {
      cfmakeraw (&modes);
      tcsetattr (self->terminal, TCSADRAIN, &modes);
    }

  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    {
      int fd = fcntl (sp_spawnable_get_stream (self->spawnable, stream), F_DUPFD_CLOEXEC, 3);

      if (stream != STDIN_FILENO)
        sp_relay_receive (self->relay, stream, fd);
      else
        sp_relay_send (self->relay, stream, fd >= 0 ? fd : open ("/dev/null", O_RDONLY | O_CLOEXEC),
                       FALSE);
    }
}

static void
on_connected (GObject *source, GAsyncResult *result, gpointer session)
{
  g_autoptr (GError) error = NULL;
  SpSsh *ssh = g_task_propagate_pointer (G_TASK (result), &error);
  Remote *self = session;

  /* If it was cancelled, the session may have been freed. */
  if (ssh == NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    note_end (self, g_steal_pointer (&error), TRUE);
  if (ssh == NULL)
    return;

  self->ssh = ssh;
  self->relay = sp_relay_new (ssh->link);
  self->tick = sp_timer_add (TICK_MS, on_tick, self);
  g_signal_connect_swapped (ssh->link, "closed", G_CALLBACK (on_closed), self);
  self->export_id = sp_remote_link_start (ssh->link, FALSE, on_call, self);

  read_size (self);
  tell (self, "Record",
        g_variant_new ("(@a{sv}b(qq))", self->options, self->terminal >= 0, self->size.ws_row,
                       self->size.ws_col));
  if (self->has_command)
    connect_streams (self);
}

static void
connect_in_thread (GTask *task, gpointer spawnable, gpointer host, GCancellable *cancellable)
{
  GError *error = NULL;
  SpSsh *ssh = sp_ssh_connect (host, sp_spawnable_get_terminal (spawnable), cancellable, &error);

  if (ssh != NULL)
    g_task_return_pointer (task, ssh, (GDestroyNotify) sp_ssh_free);
  else
    g_task_return_error (task, error);
}

gpointer
sp_remote_session_new (const char *host,
                       GVariant *options,
                       SpSpawnable *spawnable,
                       gboolean has_command,
                       SpCaptureWriter *writer,
                       const SpSessionCallbacks *callbacks,
                       GObject *user_data)
{
  Remote *self = g_new (Remote, 1);
  g_autoptr (GTask) task = NULL;

  *self = (Remote){
    callbacks,
    user_data,
    g_variant_ref (options),
    g_object_ref (spawnable),
    has_command,
    sp_capture_writer_ref (writer),
    sp_spawnable_get_terminal (spawnable),
    .connecting = g_cancellable_new (),
    .wakeup = sp_wakeup_add (report, self),
    .state.wait_status = -1,
  };

  task = g_task_new (spawnable, self->connecting, on_connected, self);
  g_task_set_task_data (task, g_strdup (host), g_free);
  g_task_run_in_thread (task, connect_in_thread);
  return self;
}

static void
remote_free (gpointer session)
{
  Remote *self = session;

  disconnect (self);
  sp_timer_clear (&self->wakeup);
  g_object_unref (self->connecting);
  g_clear_object (&self->spawnable);
  g_clear_pointer (&self->hottest, g_variant_unref);
  g_variant_unref (self->options);
  sp_capture_writer_unref (self->writer);
  g_clear_error (&self->error);
  g_free (self);
}

static void
add_pid (gpointer session, GPid pid)
{
  tell (session, "AddPid", g_variant_new ("(i)", pid));
}

static void
set_paused (gpointer session, gboolean paused)
{
  tell (session, "SetPaused", g_variant_new ("(b)", paused));
}

static gboolean
send_signal (gpointer session, int number)
{
  Remote *self = session;

  if (!self->has_command || self->began == 0 || self->is_done)
    return FALSE;

  tell (self, "SendSignal", g_variant_new ("(i)", number));
  return TRUE;
}

static void
note_interruption (gpointer session)
{
  tell (session, "NoteInterruption", NULL);
}

static GVariant *
list_hottest (gpointer session, guint n_functions)
{
  return sp_hottest_list_cut (((Remote *) session)->hottest, n_functions);
}

const SpSessionClass sp_remote_session_class = {
  remote_free,       stop,      fail,         add_pid, set_paused, send_signal,
  note_interruption, get_state, list_hottest,
};

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/remote/sp-remote-server.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <pty.h>
#include <sys/mman.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-regular-file-private.h"
#include "record/remote/sp-relay-private.h"
#include "record/sp-process-info-private.h"
#include "record/sp-timer-private.h"
#include "sources/remote/sp-remote-options-private.h"

#define N_HOTTEST 32

typedef struct
{
  GDBusConnection *link;
  SpRelay *relay;
  SpLocalProfiler *profiler; /* NULL until one is asked for */
  int terminal;              /* our end of the command's, or -1 */
  gboolean was_asked;
  gboolean is_abandoned;

  /* The capture waits in this file for its turn, so that a slow link does not hold up the sampler.
   */
  int spool;
} Server;

static void
tell (Server *self, const char *method, GVariant *parameters)
{
  sp_remote_link_call (self->link, method, parameters, NULL, NULL, NULL);
}

static void
on_notice (Server *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  tell (self, "Notice", g_variant_new ("(s)", valid));
}

static void
on_failed (Server *self, const GError *error)
{
  g_autofree char *valid = g_utf8_make_valid (error->message, -1);

  tell (self, "Failed",
        g_variant_new ("(bis)", error->domain == G_SPAWN_ERROR, error->code, valid));
}

static void
on_second (Server *self)
{
  g_autoptr (GVariant) hottest = sp_local_profiler_list_hottest (self->profiler, N_HOTTEST);

  if (sp_profiler_get_is_running (SP_PROFILER (self->profiler)))
    tell (self, "Progress",
          g_variant_new ("(t@a(sst))", sp_local_profiler_get_n_lost (self->profiler), hottest));
}

static void
on_running (Server *self)
{
  g_autoptr (SpCaptureReader) reader = NULL;

  if (!sp_profiler_get_is_running (SP_PROFILER (self->profiler)))
    return;

  reader = sp_capture_writer_create_reader (sp_profiler_get_writer (SP_PROFILER (self->profiler)));
  tell (self, "Running",
        g_variant_new ("(x)", reader != NULL ? sp_capture_reader_get_start_time (reader)
                                             : sp_capture_current_time ()));
  sp_relay_send (self->relay, SP_REMOTE_CAPTURE, g_steal_fd (&self->spool), TRUE);
}

static gboolean
open_terminal (Server *self, struct winsize size, GError **error)
{
  int theirs;

  if (openpty (&self->terminal, &theirs, NULL, NULL, &size) != 0)
    return sp_set_errno_error (error, errno, "cannot open a terminal");

  fcntl (self->terminal, F_SETFD, FD_CLOEXEC);
  sp_local_profiler_take_spawn_terminal (self->profiler, theirs);
  sp_relay_receive (self->relay, STDIN_FILENO, fcntl (self->terminal, F_DUPFD_CLOEXEC, 3));
  sp_relay_send (self->relay, STDOUT_FILENO, fcntl (self->terminal, F_DUPFD_CLOEXEC, 3), FALSE);
  return TRUE;
}

static gboolean
open_pipes (Server *self, GError **error)
{
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    {
      int ends[2];

      if (!g_unix_open_pipe (ends, FD_CLOEXEC, error))
        return FALSE;

      sp_local_profiler_take_spawn_fd (self->profiler, ends[stream != STDIN_FILENO], stream);
      if (stream == STDIN_FILENO)
        sp_relay_receive (self->relay, stream, ends[1]);
      else
        sp_relay_send (self->relay, stream, ends[0], FALSE);
    }

  return TRUE;
}

static gboolean
record (Server *self, GVariant *parameters, GError **error)
{
  g_autoptr (SpRecordOptions) options = NULL;
  g_autoptr (SpCaptureWriter) writer = NULL;
  g_autoptr (GVariant) encoded = NULL;
  struct winsize size = { 0 };
  gboolean wants_terminal;
  SpProfiler *profiler;

  self->was_asked = TRUE;
  g_variant_get (parameters, "(@a{sv}b(qq))", &encoded, &wants_terminal, &size.ws_row,
                 &size.ws_col);
  if ((options = sp_remote_options_decode (encoded, error)) == NULL ||
      (profiler = sp_record_options_create_profiler (options, error)) == NULL)
    return FALSE;

  self->profiler = SP_LOCAL_PROFILER (profiler);
  if ((self->spool = memfd_create ("capture", MFD_CLOEXEC)) < 0 ||
      (writer = sp_capture_writer_new_from_fd (self->spool)) == NULL)
    return sp_set_errno_error (error, errno, "cannot create a capture in memory");

  if (sp_profiler_get_spawn (profiler) &&
      !(wants_terminal ? open_terminal (self, size, error) : open_pipes (self, error)))
    return FALSE;

  g_object_connect (profiler, "swapped-signal::notice", on_notice, self, "swapped-signal::failed",
                    on_failed, self, "swapped-signal::notify::elapsed", on_second, self,
                    "swapped-signal::notify::is-running", on_running, self, NULL);
  sp_profiler_set_writer (profiler, writer);
  sp_profiler_start (profiler);
  return TRUE;
}

static GVariant *
list_processes (void)
{
  g_autoptr (GPtrArray) processes = sp_process_info_list ();
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(iussx)"));
  for (guint i = 0; i < processes->len; i++)
    g_variant_builder_add_value (&builder, sp_process_info_serialize (processes->pdata[i]));
  return g_variant_new ("(a(iussx))", &builder);
}

/* A terminal sends its keys' signals to a whole group. sshd has made us the leader of the
 * command's, and we ignore those.
 */
static void
send_signal (Server *self, int number)
{
  GPid command = sp_local_profiler_get_command_pid (self->profiler);
  GPid group = command != 0 ? getpgid (command) : -1;

  if ((number == SIGINT || number == SIGQUIT) && (group == command || group == getpid ()))
    kill (-group, number);
  else
    sp_local_profiler_send_signal (self->profiler, number);
}

static void
control (Server *self, const char *method, GVariant *parameters)
{
  g_autoptr (GVariant) first =
      g_variant_n_children (parameters) > 0 ? g_variant_get_child_value (parameters, 0) : NULL;
  g_autoptr (GError) error =
      g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, "the client failed");
  struct winsize size = { 0 };

  if (g_str_equal (method, "Stop"))
    sp_profiler_stop (SP_PROFILER (self->profiler));
  else if (g_str_equal (method, "Fail"))
    sp_local_profiler_fail (self->profiler, error);
  else if (g_str_equal (method, "AddPid"))
    sp_profiler_add_pid (SP_PROFILER (self->profiler), g_variant_get_int32 (first));
  else if (g_str_equal (method, "SetPaused"))
    sp_local_profiler_set_paused (self->profiler, g_variant_get_boolean (first));
  else if (g_str_equal (method, "SendSignal"))
    send_signal (self, g_variant_get_int32 (first));
  else if (g_str_equal (method, "NoteInterruption"))
    sp_local_profiler_note_interruption (self->profiler);
  else if (g_str_equal (method, "Resize"))
    {
      g_variant_get (first, "(qq)", &size.ws_row, &size.ws_col);
      ioctl (self->terminal, TIOCSWINSZ, &size);
    }
}

static void
on_call (const char *method, GVariant *parameters, GDBusMethodInvocation *invocation, gpointer data)
{
  Server *self = data;
  g_autoptr (GError) error = NULL;
  GVariant *reply = NULL;

  if (g_str_equal (method, "Write"))
    {
      sp_relay_handle_write (self->relay, invocation);
      return;
    }

  if (g_str_equal (method, "ListProcesses"))
    reply = list_processes ();
  else if (g_str_equal (method, "Record") && !self->was_asked && !record (self, parameters, &error))
    on_failed (self, error);
  else if (self->profiler != NULL)
    control (self, method, parameters);
  g_dbus_method_invocation_return_value (invocation, reply);
}

static void
abandon (Server *self)
{
  self->is_abandoned = TRUE;
  if (self->profiler != NULL)
    sp_profiler_stop (SP_PROFILER (self->profiler));
}

static gboolean
on_cancelled (GCancellable *cancellable, gpointer self)
{
  abandon (self);
  return G_SOURCE_REMOVE;
}

static gboolean
is_recording (Server *self)
{
  return self->profiler != NULL && !sp_profiler_get_is_mutable (SP_PROFILER (self->profiler));
}

static void
report_end (Server *self)
{
  int status = -1;

  if (self->profiler == NULL)
    {
      tell (self, "Stopped", g_variant_new ("(dbi)", 0.0, FALSE, status));
      return;
    }

  sp_local_profiler_get_wait_status (self->profiler, &status);
  tell (self, "Stopped",
        g_variant_new ("(dbi)", sp_profiler_get_elapsed (SP_PROFILER (self->profiler)),
                       sp_local_profiler_ran_out_of_time (self->profiler), status));
}

static void
run (Server *self, GCancellable *cancellable)
{
  GSource *watch = g_cancellable_source_new (cancellable);
  guint id = sp_remote_link_start (self->link, TRUE, on_call, self);

  g_source_set_callback (watch, G_SOURCE_FUNC (on_cancelled), self, NULL);
  g_source_attach (watch, NULL);
  g_signal_connect_swapped (self->link, "closed", G_CALLBACK (abandon), self);
  while (is_recording (self) ||
         (!self->is_abandoned && !(self->was_asked && sp_relay_drain (self->relay))))
    g_main_context_iteration (NULL, TRUE);

  /* The client hangs up once it has everything. */
  if (!self->is_abandoned)
    report_end (self);
  while (!self->is_abandoned)
    g_main_context_iteration (NULL, TRUE);

  g_signal_handlers_disconnect_by_data (self->link, self);
  g_dbus_connection_unregister_object (self->link, id);
  sp_timer_clear (&watch);
}

/**
 * sp_remote_serve:
 * @cancellable: (nullable): ends it, as if the client had gone away
 * @error: why it could not begin
 *
 * Serves one client on standard input and output, as the other end of a recording with a `host`. It
 * runs the default main context until it is done. If the client goes away, its recording and its
 * command are ended. The caller must ignore SIGINT and SIGQUIT, which a client may have sent to
 * the whole process group, after [func@LocalProfiler.remember_signals].
 *
 * Returns: whether it could begin
 */
gboolean
sp_remote_serve (GCancellable *cancellable, GError **error)
{
  static const char greeting[] = SP_REMOTE_GREETING SP_REMOTE_VERSION "\n";
  g_autoptr (GInputStream) input = NULL;
  g_autoptr (GOutputStream) output = NULL;
  Server self = { .terminal = -1, .spool = -1 };

  input = g_unix_input_stream_new (STDIN_FILENO, FALSE);
  output = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  if (!g_output_stream_write_all (output, greeting, strlen (greeting), NULL, NULL, error) ||
      !g_unix_set_fd_nonblocking (STDOUT_FILENO, TRUE, error) ||
      (self.link = sp_remote_link_new (input, output, error)) == NULL)
    return FALSE;

  self.relay = sp_relay_new (self.link);
  run (&self, cancellable);

  g_clear_object (&self.profiler);
  sp_relay_free (self.relay);
  g_object_unref (self.link);
  sp_clear_fd (&self.terminal);
  sp_clear_fd (&self.spool);
  return TRUE;
}

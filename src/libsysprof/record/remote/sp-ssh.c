/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/remote/sp-ssh-private.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/sp-regular-file-private.h"

#define MAX_BYTES_BEFORE_GREETING 65536
#define MAX_MESSAGE_SIZE 1000

#define EXIT_NOT_FOUND 127
#define EXIT_OF_SSH 255

#define HOW_TO_INSTALL                                                                         \
  "Install the package sysprof-sp there, or build it with -Dgtk=false, so that `ssh %s which " \
  "sysprof-cli` finds it"

static void
prepare_child (gpointer terminal)
{
  const struct sigaction ignore = { .sa_handler = SIG_IGN };
  sigset_t none;

  /* The terminal's keys must not end ssh before the end of the capture has come. */
  sigaction (SIGINT, &ignore, NULL);
  sigaction (SIGQUIT, &ignore, NULL);
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);

  if (GPOINTER_TO_INT (terminal) >= 0 && setsid () >= 0)
    ioctl (GPOINTER_TO_INT (terminal), TIOCSCTTY, 0);
}

static char *
read_messages (SpSsh *self)
{
  char text[MAX_MESSAGE_SIZE];
  gssize size = pread (self->messages, text, sizeof text,
                       MAX (lseek (self->messages, 0, SEEK_END) - MAX_MESSAGE_SIZE, 0));

  return g_strdelimit (g_strstrip (g_utf8_make_valid (text, MAX (size, 0))), "\r", ' ');
}

static void
explain_refusal (SpSsh *self, GError **error)
{
  g_autofree char *messages = read_messages (self);
  int status = g_subprocess_get_if_exited (self->process)
                   ? g_subprocess_get_exit_status (self->process)
                   : EXIT_OF_SSH;

  if (status == EXIT_OF_SSH)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE, "cannot log in to %s: %s",
                 self->host, messages[0] != 0 ? messages : "ssh has ended");
  else if (status == EXIT_NOT_FOUND)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 "sysprof-cli is not installed on %s. " HOW_TO_INSTALL, self->host, self->host);
  else
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
        "the sysprof-cli on %s is GNOME's, or too old to be used through ssh. " HOW_TO_INSTALL
        "%s%s",
        self->host, self->host, messages[0] != 0 ? ".\nIt said: " : "", messages);
}

/* Reads byte by byte, since what follows the line belongs to the link. */
static gboolean
await_greeting (SpSsh *self, GCancellable *cancellable, GError **error)
{
  GInputStream *input = g_subprocess_get_stdout_pipe (self->process);
  g_autoptr (GString) text = g_string_new (NULL);
  const char *greeting = NULL;
  char byte;

  while (greeting == NULL && text->len < MAX_BYTES_BEFORE_GREETING)
    {
      gssize size = g_input_stream_read (input, &byte, 1, cancellable, error);

      if (size == 0 && g_subprocess_wait (self->process, cancellable, error))
        explain_refusal (self, error);
      if (size <= 0)
        return FALSE;

      g_string_append_c (text, byte != 0 ? byte : ' ');
      greeting = byte == '\n' ? strstr (text->str, SP_REMOTE_GREETING) : NULL;
    }

  if (g_strcmp0 (greeting, SP_REMOTE_GREETING SP_REMOTE_VERSION "\n") == 0)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
               "%s does not answer as this version of Sysprof SP does. Install the same there",
               self->host);
  return FALSE;
}

static gboolean
spawn (SpSsh *self, int terminal, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_autoptr (GError) cause = NULL;

  if ((self->messages = memfd_create ("ssh-messages", MFD_CLOEXEC)) < 0)
    return sp_set_errno_error (error, errno, "cannot run ssh");

  g_subprocess_launcher_take_stderr_fd (launcher, fcntl (self->messages, F_DUPFD_CLOEXEC, 3));
  g_subprocess_launcher_set_child_setup (launcher, prepare_child, GINT_TO_POINTER (terminal), NULL);
  self->process =
      g_subprocess_launcher_spawn (launcher, &cause, "ssh", "-T", "-o", "RemoteCommand=none", "--",
                                   self->host, "exec sysprof-cli --serve", NULL);
  if (self->process == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot run ssh: %s",
                 cause->code == G_SPAWN_ERROR_NOENT ? "install the package openssh-client"
                                                    : cause->message);
  return self->process != NULL;
}

SpSsh *
sp_ssh_connect (const char *host, int terminal, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpSsh) self = g_new (SpSsh, 1);
  GOutputStream *output;

  *self = (SpSsh){ g_strdup (host), .messages = -1 };

  /* The user's configuration may put the name into a ProxyCommand, which a shell runs. */
  if (host[0] == '-' ||
      host[strspn (host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.@:/[]%+")] != 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   "“%s” is not a host. Give [USER@]HOST, or ssh://[USER@]HOST:PORT", host);
      return NULL;
    }

  if (!spawn (self, terminal, error) || !await_greeting (self, cancellable, error))
    return NULL;

  /* A write that blocked would hold up the one thread that serves all of GDBus. */
  output = g_subprocess_get_stdin_pipe (self->process);
  g_unix_set_fd_nonblocking (g_unix_output_stream_get_fd (G_UNIX_OUTPUT_STREAM (output)), TRUE,
                             NULL);
  self->link = sp_remote_link_new (g_subprocess_get_stdout_pipe (self->process), output, error);
  return self->link != NULL ? g_steal_pointer (&self) : NULL;
}

void
sp_ssh_free (SpSsh *self)
{
  if (self->process != NULL)
    g_subprocess_send_signal (self->process, SIGTERM);

  g_clear_object (&self->link);
  g_clear_object (&self->process);
  sp_clear_fd (&self->messages);
  g_free (self->host);
  g_free (self);
}

GError *
sp_ssh_explain_loss (SpSsh *self)
{
  g_autofree char *messages = read_messages (self);

  return g_error_new (G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, "the connection to %s was lost%s%s",
                      self->host, messages[0] != 0 ? ": " : "", messages);
}

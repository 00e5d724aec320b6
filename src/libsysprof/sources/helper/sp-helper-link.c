/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/helper/sp-helper-link-private.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/sp-own-files-private.h"
#include "base/sp-regular-file-private.h"

#define HELPER_NAME "sysprof-helper"

SpHelperLink *
sp_helper_link_new (void)
{
  SpHelperLink *self = g_rc_box_new0 (SpHelperLink);

  self->socket = -1;
  return self;
}

SpHelperLink *
sp_helper_link_ref (SpHelperLink *self)
{
  return g_rc_box_acquire (self);
}

void
sp_helper_link_unref (SpHelperLink *self)
{
  g_rc_box_release_full (self, (GDestroyNotify) sp_helper_link_close);
}

static void
unblock_signals (gpointer user_data)
{
  sigset_t none;

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
}

static char *
find_helper (void)
{
  g_autofree char *directory = sp_find_own_directory (HELPER_NAME, "../" HELPER_NAME);

  return directory != NULL ? g_build_filename (directory, HELPER_NAME, NULL) : NULL;
}

gboolean
sp_helper_is_installed (void)
{
  g_autofree char *path = find_helper ();
  g_autofree char *pkexec = g_find_program_in_path ("pkexec");

  return path != NULL && pkexec != NULL;
}

gboolean
sp_helper_link_open (SpHelperLink *self, GError **error)
{
  g_autofree char *path = find_helper ();
  g_autofree char *pkexec = g_find_program_in_path ("pkexec");
  g_autoptr (GSubprocessLauncher) launcher = NULL;
  int sockets[2];

  if (path == NULL || pkexec == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "%s is not installed",
                   pkexec == NULL ? "polkit's pkexec" : HELPER_NAME);
      return FALSE;
    }

  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
    return sp_set_errno_error (error, errno, "cannot start " HELPER_NAME);

  launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE |
                                        G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_subprocess_launcher_take_stdin_fd (launcher, sockets[1]);
  g_subprocess_launcher_set_child_setup (launcher, unblock_signals, NULL, NULL);
  /* pkexec refuses to run if this is not in /etc/shells. */
  g_subprocess_launcher_unsetenv (launcher, "SHELL");

  self->socket = sockets[0];
  self->pkexec = g_subprocess_launcher_spawn (launcher, error, pkexec, path, NULL);
  if (self->pkexec == NULL)
    sp_clear_fd (&self->socket);

  return self->pkexec != NULL;
}

void
sp_helper_link_close (SpHelperLink *self)
{
  if (self->pkexec != NULL && !self->is_authorized)
    g_subprocess_send_signal (self->pkexec, SIGTERM);

  /* Closing our descriptor is not enough: a command that is waiting to exec has a copy of it. */
  if (self->socket >= 0)
    shutdown (self->socket, SHUT_RDWR);

  g_clear_object (&self->pkexec);
  sp_clear_fd (&self->socket);
  self->is_authorized = FALSE;
}

char *
sp_helper_link_explain (SpHelperLink *self)
{
  char text[256] = "";
  const char *cause;

  g_pollable_input_stream_read_nonblocking (
      G_POLLABLE_INPUT_STREAM (g_subprocess_get_stderr_pipe (self->pkexec)), text, sizeof text - 1,
      NULL, NULL);
  text[strcspn (text, "\n")] = 0;

  if (strstr (text, "Not authorized") != NULL || strstr (text, "dismissed") != NULL)
    return g_strdup ("it was refused");
  if (strstr (text, "authentication agent") != NULL)
    return g_strdup ("there is no desktop or terminal to ask on");
  if (strstr (text, "authority") != NULL)
    return g_strdup ("polkit is not running");

  cause = g_strchomp (text);
  return *cause != 0 ? g_utf8_make_valid (cause, -1) : g_strdup (HELPER_NAME " did not start");
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <unistd.h>

#include "sp-cli-memory.h"
#include "sp-cli-signals.h"

static int exit_status;

/* This allocates nothing, and may run in a signal handler. */
G_NORETURN static void
refuse (void)
{
  static const char message[] =
      ": out of memory: the data do not fit in memory. Raise the limit (ulimit -v or -d) if "
      "there is one, or use a smaller profile\n";
  G_GNUC_UNUSED ssize_t n_written;

  n_written =
      write (STDERR_FILENO, program_invocation_short_name, strlen (program_invocation_short_name));
  n_written = write (STDERR_FILENO, message, sizeof message - 1);
  _exit (exit_status);
}

static void
on_glib_error (const char *domain, GLogLevelFlags level, const char *message, gpointer user_data)
{
  if (strstr (message, "failed to allocate") != NULL)
    refuse ();

  g_log_default_handler (domain, level, message, user_data);
}

/* GSlice aborts without logging, and so does GLib when it has no room even for its message. */
static void
on_abort (int number)
{
  if (errno == ENOMEM)
    refuse ();

  raise (number);
}

void
sp_cli_exit_when_out_of_memory (int status)
{
  exit_status = status;
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                     on_glib_error, NULL);

  /* A recorded command inherits a signal that is ignored, but not one that is handled. */
  if (!sp_cli_signal_is_ignored (SIGABRT))
    sigaction (SIGABRT, &(struct sigaction){ .sa_handler = on_abort, .sa_flags = SA_RESETHAND },
               NULL);
}

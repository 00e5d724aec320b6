/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <glib-unix.h>
#include <sysprof.h>

#include "output/sp-cli-message.h"
#include "record/sp-cli-serve.h"
#include "sp-cli-exit.h"

static gboolean
cancel (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_CONTINUE;
}

int
sp_cli_serve (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  sp_local_profiler_remember_signals ();
  signal (SIGINT, SIG_IGN);
  signal (SIGQUIT, SIG_IGN);
  g_unix_signal_add (SIGHUP, cancel, cancellable);
  g_unix_signal_add (SIGTERM, cancel, cancellable);

  if (sp_remote_serve (cancellable, &error))
    return SP_CLI_EXIT_OK;

  sp_cli_fail (error);
  return SP_CLI_EXIT_ERROR;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

enum
{
  SP_CLI_EXIT_OK = 0,
  SP_CLI_EXIT_ERROR = 1,
  SP_CLI_EXIT_USAGE = 2,
  SP_CLI_EXIT_REGRESSION = 3,

  /* Exit statuses of a recording, with the same meanings as in env(1) and timeout(1). */
  SP_CLI_EXIT_OWN_FAILURE = 125,
  SP_CLI_EXIT_CANNOT_RUN = 126,
  SP_CLI_EXIT_NOT_FOUND = 127,
};

/* Printed after the error when a recording fails while its command is still running. */
#define SP_CLI_COMMAND_RUNS_ON "The recording has ended, and the command runs on"

static inline int
sp_cli_exit_for_failed_recording (const GError *error)
{
  if (error->domain != G_SPAWN_ERROR)
    return SP_CLI_EXIT_OWN_FAILURE;
  return error->code == G_SPAWN_ERROR_NOENT ? SP_CLI_EXIT_NOT_FOUND : SP_CLI_EXIT_CANNOT_RUN;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* `sysprof-cli record`. Returns the exit status. After Ctrl+C or Ctrl+\ it may instead kill the
 * process with SIGINT or SIGQUIT.
 */
int sp_cli_record (int argc, char **argv);

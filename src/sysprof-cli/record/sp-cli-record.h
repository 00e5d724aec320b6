/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* `sysprof-cli record`. Returns the exit status, or dies by SIGINT or SIGQUIT after those keys. */
int sp_cli_record (int argc, char **argv);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* Turns what a user typed into arguments. A line that needs a shell (pipes, redirections,
 * variables, wildcards) is given to one.
 */
char **sp_command_line_parse (const char *line, GError **error);

/* The reverse, quoting only where it is needed. */
char *sp_command_line_join (const char *const *argv);

/* The file name of the program that @line starts with. */
char *sp_command_line_get_program (const char *line);

/* Parses KEY=VALUE words, quoted as in a shell. */
char **sp_command_line_parse_environment (const char *line, GError **error);

/* Splits @editor into words, then replaces %f and %l in each, so that a file's name is never read
 * as syntax. Without %f, @path is the last argument.
 */
char **
sp_command_line_for_editor (const char *editor, const char *path, guint line, GError **error);

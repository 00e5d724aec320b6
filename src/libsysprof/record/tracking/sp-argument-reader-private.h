/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Gets the arguments of an exec from /proc, which shows the present and not the time of the exec.
 *
 * It may be too early: the kernel reports an exec before it has laid out the arguments. It may be
 * too late: if the process has another name by now, it has either renamed itself or run yet another
 * program, and only later events tell which. All zeroes is a reader with nothing to do.
 */
typedef struct
{
  char *name; /* that the main thread has, as far as events have told */
  guint n_tries_left;

  /* Arguments that were read while the process had the name @doubted_name. */
  char **doubted;
  char *doubted_name;
  gint64 doubted_at;

  gint64 read_at; /* when the arguments that it returned were read, or 0 */
} SpArgumentReader;

void sp_argument_reader_start (SpArgumentReader *self, const char *name);
void sp_argument_reader_clear (SpArgumentReader *self);

/* Whether sp_argument_reader_read() is worth calling. */
static inline gboolean
sp_argument_reader_is_waiting (const SpArgumentReader *self)
{
  return self->n_tries_left > 0;
}

/* These two return the arguments once they are known, and otherwise NULL. */
char **sp_argument_reader_read (SpArgumentReader *self, gint32 pid);
char **sp_argument_reader_rename (SpArgumentReader *self, const char *name);

/* The arguments of the shell-quoted @command (nullable), if its program is one that the kernel
 * would call @name. Otherwise NULL.
 */
char **sp_arguments_from_command (const char *command, const char *name);

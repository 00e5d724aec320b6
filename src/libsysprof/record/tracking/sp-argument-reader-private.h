/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Reads the arguments of an exec from /proc, which shows the process as it is now and not as it was
 * at the exec.
 *
 * A read may come too early, because the kernel reports an exec before it has laid out the
 * arguments. It may also come too late. If the process has another name by now, it has either
 * renamed itself or run yet another program, and only later events tell which.
 *
 * A zero-filled reader has nothing to do.
 */
typedef struct
{
  char *name; /* the main thread's name, according to the events so far */
  guint n_tries_left;

  /* Arguments that were read at @unconfirmed_at, when the process was called @unconfirmed_name.
   * They are returned once events show that this program has that name.
   */
  char **unconfirmed;
  char *unconfirmed_name;
  gint64 unconfirmed_at;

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

/* Splits the shell-quoted @command (nullable) into arguments, if the kernel would give its program
 * the task name @name. Otherwise returns NULL.
 */
char **sp_arguments_from_command (const char *command, const char *name);

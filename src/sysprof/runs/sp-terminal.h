/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* The terminal of a recorded program. Threads drain its output, and skip what is too much to show,
 * so that a busy window never holds the program up.
 */
#define SP_TYPE_TERMINAL (sp_terminal_get_type ())
G_DECLARE_FINAL_TYPE (SpTerminal, sp_terminal, SP, TERMINAL, GObject)

#define SP_TERMINAL_ENVIRONMENT "TERM=xterm-256color"

SpTerminal *sp_terminal_new (void);

/* Returns the program's end of a new pseudoterminal, or -1. Typing goes to the newest. */
int sp_terminal_open (SpTerminal *self, GError **error);

/* Returns the end of a pipe for the program to write to, or -1. An exact copy of the output is
 * written to @copy_fd.
 */
int sp_terminal_open_pipe (SpTerminal *self, int copy_fd, GError **error);

/* The program has ended, so typing goes nowhere. */
void sp_terminal_close (SpTerminal *self);

gboolean sp_terminal_has_output (SpTerminal *self);
gboolean sp_terminal_had_input (SpTerminal *self);

/* Takes the terminal out of any earlier view. */
GtkWidget *sp_terminal_create_view (SpTerminal *self);

/* Lets a terminal in @window have keys such as Ctrl+W, which are otherwise the app's. */
void sp_terminal_share_keys (GtkWindow *window);

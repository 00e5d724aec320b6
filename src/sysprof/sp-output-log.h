/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

/* The last part of what a recorded program writes. Threads drain its pipes, so that a busy window
 * never holds the program up.
 */
#define SP_TYPE_OUTPUT_LOG (sp_output_log_get_type ())
G_DECLARE_FINAL_TYPE (SpOutputLog, sp_output_log, SP, OUTPUT_LOG, GObject)

SpOutputLog *sp_output_log_new (void);

/* Returns the end of a pipe for the program to write to, or -1. An exact copy of the output is
 * written to @copy_fd, unless that is -1.
 */
int sp_output_log_open (SpOutputLog *self, int copy_fd, GError **error);

/* Plain text, without terminal escapes. */
GtkTextBuffer *sp_output_log_get_buffer (SpOutputLog *self);

/* Shows the buffer and follows its end. */
GtkWidget *sp_output_log_create_view (SpOutputLog *self);

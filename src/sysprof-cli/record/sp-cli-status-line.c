/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "output/sp-cli-number.h"
#include "output/sp-cli-text.h"
#include "record/sp-cli-status-line.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_RIGHT "\033[K"

/* The column where the text begins, from 1, or 0 if there is none. */
static guint shown_at;

/* The status line is not drawn while we are a background job, or while a full-screen program uses
 * the terminal.
 */
static guint
get_usable_width (void)
{
  struct termios modes;

  if (!sp_cli_is_fancy (stderr) || tcgetattr (STDERR_FILENO, &modes) != 0 ||
      !(modes.c_lflag & ICANON) || tcgetpgrp (STDERR_FILENO) != getpgrp ())
    return 0;

  return MIN (sp_cli_get_width (stderr), 999);
}

static void
draw (guint column, const char *text)
{
  fprintf (stderr, SAVE_CURSOR "\033[%uG" ERASE_RIGHT "%s" RESTORE_CURSOR, column, text);
}

static gboolean
show (const char *text, gboolean beside_command)
{
  guint width = get_usable_width ();

  if (strlen (text) >= width)
    return FALSE;

  /* Erase the old text if the new one begins further right and would not cover it. */
  if (shown_at > 0 && beside_command && shown_at < width - strlen (text))
    draw (shown_at, "");

  shown_at = beside_command ? width - strlen (text) : 1;
  draw (shown_at, text);
  return TRUE;
}

gboolean
sp_cli_status_line_show_text (const char *text)
{
  return show (text, TRUE);
}

void
sp_cli_status_line_show (SpLocalProfiler *profiler, gboolean beside_command)
{
  guint seconds = sp_profiler_get_elapsed (SP_PROFILER (profiler));
  guint64 lost = sp_local_profiler_get_n_lost (profiler);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%s %u:%02u, %s samples",
                   sp_local_profiler_get_paused (profiler) ? "Paused" : "Recording", seconds / 60,
                   seconds % 60, sp_cli_count (sp_local_profiler_get_n_samples (profiler)).text);
  if (lost > 0)
    g_string_append_printf (text, ", %s lost", sp_cli_count (lost).text);
  if (!beside_command)
    g_string_append (text, ". Press Ctrl+C to stop.");

  show (text->str, beside_command);
}

void
sp_cli_status_line_hide (void)
{
  if (shown_at > 0 && get_usable_width () > 0)
    draw (shown_at, "");
  shown_at = 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "output/sp-cli-message.h"
#include "output/sp-cli-text.h"

#define PROGRESS_DELAY_US 300000
#define PROGRESS_INTERVAL_US 100000
#define BAR_WIDTH 20
#define ERASE_LINE "\r\033[K"

static gint64 next_progress;
static char *last_message;
static gboolean progress_is_shown;

void
sp_cli_clear_progress (void)
{
  if (progress_is_shown)
    fputs (ERASE_LINE, stderr);
  progress_is_shown = FALSE;
  next_progress = 0;
  g_clear_pointer (&last_message, g_free);
}

void
sp_cli_show_progress (double fraction, const char *message, gpointer unused)
{
  gint64 now = g_get_monotonic_time ();
  g_autoptr (GString) line = NULL;
  g_autofree char *text = NULL;

  if (next_progress == 0)
    next_progress = now + PROGRESS_DELAY_US;

  /* A new message is shown at once, without rate limiting, because there may be no further update
   * for a long time.
   */
  if ((now < next_progress && (last_message == NULL || g_str_equal (message, last_message))) ||
      !sp_cli_is_fancy (stderr))
    return;

  line = g_string_new (NULL);
  if (fraction >= 0)
    {
      for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append (line, i < fraction * BAR_WIDTH ? "█" : "░");
      g_string_append_printf (line, " %3.0f%% ", 100 * MIN (fraction, 1));
    }

  text = sp_cli_fit (message, sp_cli_get_width (stderr) - 1 - sp_cli_measure (line->str));
  fprintf (stderr, ERASE_LINE "%s%s", line->str, text);
  g_free (last_message);
  last_message = g_strdup (message);
  progress_is_shown = TRUE;
  next_progress = now + PROGRESS_INTERVAL_US;
}

void
sp_cli_show_progress_now (double fraction, const char *message)
{
  next_progress = 1;
  sp_cli_show_progress (fraction, message, NULL);
}

static void
print_notice (const char *format, va_list args)
{
  g_autofree char *text = g_strdup_vprintf (format, args);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  sp_cli_clear_progress ();
  fflush (stdout);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_autofree char *escaped = sp_cli_escape (lines[i]);

      /* Indented, so that a line break in a name cannot pass for a message of its own. */
      fprintf (stderr, "%s%s\n", i == 0 ? "sysprof-cli: " : "  ", escaped);
    }
}

void
sp_cli_notice (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_notice (format, args);
  va_end (args);
}

int
sp_cli_fail (const GError *error)
{
  sp_cli_notice ("%s", error->message);
  return SP_CLI_EXIT_ERROR;
}

int
sp_cli_misuse (const char *command, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_notice (format, args);
  va_end (args);

  fprintf (stderr, "Run `sysprof-cli %s%s--help` for usage.\n", command != NULL ? command : "",
           command != NULL ? " " : "");
  return SP_CLI_EXIT_USAGE;
}

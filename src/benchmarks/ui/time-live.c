/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* time-live HZ N_SAMPLES COMMAND
 *
 * Records COMMAND in the app, with its live view on screen, until it ends or, unless that is 0,
 * until it has N_SAMPLES, which are then taken with frame pointers only, to get there soon. Prints
 * the CPU time and the wall time of the longest turn of the main loop from the first live profile
 * on, in milliseconds.
 */

#include <stdio.h>

#include "app/sp-test-app.h"
#include "stalls.h"

static guint64
count_samples (SpWindow *window)
{
  const char *figures = strstr (sp_test_text (window), " · ");

  return figures != NULL ? g_ascii_strtoull (figures + strlen (" · "), NULL, 10) : 0;
}

int
main (int argc, char **argv)
{
  g_autoptr (SpTestWindow) window = NULL;
  guint64 limit;
  SpTab *tab;

  if (argc != 4)
    return 2;

  limit = g_ascii_strtoull (argv[2], NULL, 10);
  sp_test_app_init (&(int){ 1 }, &(char **){ (char *[]){ argv[0], NULL } });
  window = sp_test_window_new (NULL, 1440, 900);
  tab = sp_window_get_tab (window);
  g_settings_set_uint (sp_settings (), "frequency", g_ascii_strtoull (argv[1], NULL, 10));
  g_settings_set_boolean (sp_settings (), "frame-pointers", limit > 0);
  g_settings_set_string (sp_settings (), "command", argv[3]);
  sp_tab_record (tab, NULL);

  while (sp_tab_can_stop (tab) && sp_test_find (window, "SpFlameCanvas") == NULL)
    g_main_context_iteration (NULL, TRUE);

  turn_began = now ();
  g_main_context_set_poll_func (NULL, timed_poll);
  while (sp_tab_can_stop (tab) && (limit == 0 || count_samples (window) < limit))
    g_main_context_iteration (NULL, TRUE);

  printf ("%.0f %.0f\n", longest_turn.cpu, longest_turn.wall);
  sp_tab_stop (tab);
  while (sp_tab_is_recording (tab))
    g_main_context_iteration (NULL, TRUE);
  return 0;
}

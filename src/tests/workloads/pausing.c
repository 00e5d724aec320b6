/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* pausing WAY: computes and sleeps in wanted(), and in unwanted() while the recording is paused.
 * WAY is "library" to pause through the capture library, or "lines" to print a line before each
 * part and wait for one.
 */

#include <stdio.h>
#include <string.h>
#include <sysprof-capture.h>
#include <unistd.h>

#include "spin.h"

static FRAME void
wanted (void)
{
  SPIN (100);
  usleep (50000);
}

static FRAME void
unwanted (void)
{
  SPIN (200);
  usleep (400000);
}

static void
hand_over (const char *way, void (*function) (void))
{
  if (strcmp (way, "library") == 0)
    function ();
  else if (printf ("%d\n", getpid ()) > 0 && fflush (stdout) == 0)
    while (getchar () > '\n')
      continue;
}

int
main (int argc, char **argv)
{
  if (argc != 2)
    return 2;

  wanted ();
  hand_over (argv[1], sp_collector_pause);
  unwanted ();
  hand_over (argv[1], sp_collector_resume);
  wanted ();
  return 0;
}

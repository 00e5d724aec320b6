/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* mark-flood N: connects to the recorder with one mark and prints its pid. At the end of its input
 * it makes N more marks, as fast as it can.
 */

#include <stdio.h>
#include <stdlib.h>
#include <sysprof-capture.h>
#include <unistd.h>

int
main (int argc, char **argv)
{
  long count = argc > 1 ? strtol (argv[1], NULL, 10) : 0;

  sp_collector_mark (sp_capture_current_time (), 0, "flood", "ready", NULL);
  printf ("%d\n", getpid ());
  fflush (stdout);
  while (getchar () != EOF)
    ;

  for (long i = 0; i < count; i++)
    sp_collector_mark_printf (sp_capture_current_time (), i, "flood", i % 2 ? "odd" : "even",
                              "%100ld", i);

  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* two-parts PARSE DRAW [BYTES [SLEEP]]: spends PARSE ms of CPU time in `parse` and DRAW ms in
 * `draw`. Then `keep` leaks BYTES, and `rest` sleeps for SLEEP ms.
 */

#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static void *volatile kept;

static FRAME void
parse (long ms)
{
  SPIN (ms);
}

static FRAME void
draw (long ms)
{
  SPIN (ms);
}

static FRAME void
keep (long bytes)
{
  kept = malloc (bytes);
}

static FRAME void
rest (long ms)
{
  usleep (ms * 1000);
}

int
main (int argc, char **argv)
{
  void (*const steps[]) (long) = { parse, draw, keep, rest };

  for (int i = 1; i < argc && i <= 4; i++)
    steps[i - 1](strtol (argv[i], NULL, 10));
  return 0;
}

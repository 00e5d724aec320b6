/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The CPU seconds since the last call. */
static inline double
take_lap (void)
{
  static double last;
  struct timespec now;
  double before = last;

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &now);
  last = now.tv_sec + now.tv_nsec / 1e9;
  return last - before;
}

static inline gpointer
require (gpointer result, GError **error)
{
  if (result == NULL)
    {
      fprintf (stderr, "%s: %s\n", program_invocation_short_name, (*error)->message);
      exit (1);
    }

  return result;
}

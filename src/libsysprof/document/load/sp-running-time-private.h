/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Divides the time for which a thread ran among its samples. All times here are on a clock that
 * advances only while the thread runs.
 */

typedef struct
{
  gint64 time;
  gint64 weight; /* the CPU time that it stands for */
  guint32 stack;
  /* It stands for time between the other samples, and its own time tells only roughly where. So it
   * is with a system call that is sampled as it returns, and with time that has no stack.
   */
  gboolean fills_gaps;
} SpRunningSample;

typedef struct
{
  gint64 from;
  gint64 to;
  guint32 stack;
} SpRunningPiece;

/* Returns SpRunningPiece in order. Time that is in none was not sampled. @samples are in order too.
 * A sample may take up to @allowance more than its weight, if no other sample wants that time.
 */
GArray *sp_running_time_divide (const GArray *samples, gint64 allowance);

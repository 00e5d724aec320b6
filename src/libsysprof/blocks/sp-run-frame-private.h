/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "base/sp-run-ending.h"

/* The metadata frame that begins a run. The run has all rows up to the next such frame's time. */
typedef struct
{
  gint64 start;
  gint64 duration;
  SpRunEnding ending;
} SpRunFrame;

void sp_run_frame_write (SpRunFrame run, SpCaptureWriter *writer);

/* Returns FALSE if @frame is not the frame of a run. */
gboolean sp_run_frame_parse (const SpCaptureFrame *frame, SpRunFrame *run);

/* Keeps the part of @run between @from and @to. A run that loses a part counts as cut. */
void sp_run_frame_clip (SpRunFrame *run, gint64 from, gint64 to);

/* Orders by start, for g_array_sort(). */
int sp_run_frame_compare (gconstpointer a, gconstpointer b);

/* How a recording without such a frame ended, from the `target` of its settings (nullable), and
 * whether its totals have the CPU time.
 */
SpRunEnding sp_run_ending_from_target (const char *target, gboolean has_cpu_time);

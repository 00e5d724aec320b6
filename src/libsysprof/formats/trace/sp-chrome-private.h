/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/io/sp-printer-private.h"
#include "formats/trace/sp-tracks-private.h"

/* A Chrome trace being written. Each function below adds events, each with a comma before it. */
typedef struct
{
  SpCallgraph *callgraph;
  SpDocument *document;
  SpPrinter *out;
  SpTracks *tracks;

  /* The nanoseconds that a weight of 1 takes up. */
  double scale;
} SpChromeTrace;

/* The end time of a row. It extends to the next row, unless the gap shows that the thread was not
 * running in between.
 */
gint64 sp_chrome_trace_get_row_end (const SpChromeTrace *self, const SpTrack *track, guint index);

/* Returns @name, with a space appended if it is reserved. The Firefox Profiler gives events with
 * certain names a special meaning, whatever their type.
 */
const char *sp_chrome_get_event_name (const char *name);

/* The stacks as nested slices: the flame chart of Perfetto. */
void sp_chrome_trace_write_slices (const SpChromeTrace *self, const SpTrack *track);

/* The stacks as a CPU profile: the call tree of the Firefox Profiler. */
void sp_chrome_trace_write_samples (const SpChromeTrace *self, const SpTrack *track, guint id);

/* Marks, counters, logs and lost samples. */
void sp_chrome_trace_write_annotations (const SpChromeTrace *self);

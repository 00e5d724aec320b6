/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-store-private.h"
#include "formats/perf/sp-perf-header-private.h"
#include "process/sp-process-private.h"

/* When and where a perf.data file was recorded. That decides which of this machine's binaries and
 * kernel symbols may be used to read it.
 */
typedef struct
{
  SpBinaryStore *store;
  SpSymbolOptions *options;
  gboolean is_this_kernel;
  gboolean is_date_certain;
  gint64 start_usec; /* the first record's time, in microseconds since 1970 */
  gint64 end_usec;

  GMutex lock; /* any thread may open a binary */
} SpPerfOrigin;

/* The records run from @start to @end on their own clock. */
void sp_perf_origin_init (SpPerfOrigin *self,
                          const SpImport *import,
                          const SpPerfHeader *header,
                          gint64 start,
                          gint64 end);
void sp_perf_origin_clear (SpPerfOrigin *self);

/* An SpUnwinderOpenFunc, for an SpPerfOrigin. */
void
sp_perf_origin_open_binary (const SpProcess *process, const SpMapping *mapping, gpointer user_data);

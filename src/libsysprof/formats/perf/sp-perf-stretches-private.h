/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/load/sp-address-stacks-private.h"
#include "formats/perf/sp-perf-stream-private.h"
#include "unwind/sp-unwinder-private.h"

/* Reads and unwinds stretches of a file on several threads, and gives the results in order. Copying
 * the stacks out of the kernel's cache takes as long as unwinding them, so each thread reads for
 * itself.
 */

#define SP_PERF_STRETCH_SIZE (1 << 20)

typedef struct
{
  SpPerfRecord record; /* without what it points to */
  guint32 event;
  SpProcess *process;
  guint64 *addresses; /* has room for SP_MAX_STACK_DEPTH */
  guint n_addresses;
  gboolean truncated;
} SpPerfUnwound;

typedef struct
{
  int fd;
  gboolean swap;
  const GArray *bounds; /* guint64: the starts of some records, in order */
  SpUnwinderOpenFunc open_func;
  gpointer open_data;

  /* On any thread. It may decline a record, which then goes to @add_record. */
  gboolean (*unwind) (gpointer data,
                      SpUnwinder *unwinder,
                      const SpPerfRawRecord *raw,
                      SpPerfUnwound *sample);

  /* On one thread at a time, in the order of the file. Processes may be changed only for a sample
   * that was declined. There are at most SP_ADDRESS_STACKS_BATCH samples in a call.
   */
  void (*add_samples) (gpointer data, const SpPerfUnwound *const *samples, guint n_samples);
  void (*add_record) (gpointer data, const SpPerfRawRecord *raw, guint64 position);

  /* On the caller's thread, now and then. Returns whether to go on. */
  gboolean (*check) (gpointer data, guint64 position);
  gpointer data;
} SpPerfStretches;

/* Returns the bound up to which it has read. That is the last, unless the file breaks before. */
guint64 sp_perf_stretches_read (const SpPerfStretches *request);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/perf/sp-perf-header-private.h"
#include "process/sp-process-model-private.h"

/* Collects the records about processes, threads and mappings, so that they can be applied in order
 * of time. In the file they are ordered by the CPU's ring buffer that they came from.
 */
typedef struct
{
  GArray *records;
  GStringChunk *strings;

  /* Where the kernel was: its symbol @kernel_symbol (nullable) at @kernel_address. */
  const char *kernel_symbol;
  const char *kernel_build_id;
  guint64 kernel_address;
} SpPerfTasks;

void sp_perf_tasks_init (SpPerfTasks *self);
void sp_perf_tasks_clear (SpPerfTasks *self);

/* Ignores records of other kinds. Fails only past the limit on their number. */
gboolean sp_perf_tasks_add (SpPerfTasks *self, const SpPerfRecord *record, GError **error);

SpProcessModel *sp_perf_tasks_build_model (SpPerfTasks *self, const SpPerfHeader *header);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpPerfTasks, sp_perf_tasks_clear)

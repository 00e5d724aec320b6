/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-summary.h"

#include "document/load/sp-capture-loader-private.h"
#include "record/profiler/sp-local-profiler-private.h"

/**
 * sp_local_profiler_prepare_summary:
 * @self: a profiler that is not recording
 *
 * Has the next recording add up its calls and allocations as they come, for
 * [method@LocalProfiler.load_summary]. That takes memory for each stack and each live block.
 */
void
sp_local_profiler_prepare_summary (SpLocalProfiler *self)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));
  g_return_if_fail (sp_profiler_get_is_mutable (SP_PROFILER (self)));

  sp_local_profiler_begin_tally (self);
}

/**
 * sp_local_profiler_load_summary:
 * @self: a profiler whose recording has stopped
 * @options: (nullable): where to look for names that the capture lacks
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far it is
 * @progress_data: for @progress
 * @error: set on failure
 *
 * Loads the last recording for its totals, its quality and its [class@Verdict]. The first call
 * after [method@LocalProfiler.prepare_summary] does not read the calls and allocations, and takes
 * their sums instead. A query for a part of their time then fails.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_local_profiler_load_summary (SpLocalProfiler *self,
                                SpSymbolOptions *options,
                                GCancellable *cancellable,
                                SpProgressFunc progress,
                                gpointer progress_data,
                                GError **error)
{
  g_autoptr (SpTally) tally = NULL;

  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), NULL);
  g_return_val_if_fail (sp_profiler_get_is_mutable (SP_PROFILER (self)), NULL);
  g_return_val_if_fail (sp_profiler_get_writer (SP_PROFILER (self)) != NULL, NULL);
  g_return_val_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options), NULL);

  tally = sp_local_profiler_take_tally (self);
  return sp_capture_load_writer (sp_profiler_get_writer (SP_PROFILER (self)), tally, options,
                                 cancellable, progress, progress_data, error);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "perf-event/sp-perf-record-private.h"

/* Completes the chains of samples whose user's part is elsewhere: in a later record, or in the
 * calls that the CPU remembered (`--call-graph lbr`).
 */
typedef struct
{
  GArray *deferred; /* guint64: for each chain its length, and then its addresses */
  SpIdMap positions;
  GArray *chain; /* the last one that was completed */
} SpPerfChains;

static inline gboolean
sp_perf_layout_has_call_branches (const SpPerfLayout *self)
{
  return (self->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
         (self->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

void sp_perf_chains_init (SpPerfChains *self);
void sp_perf_chains_clear (SpPerfChains *self);
gboolean sp_perf_chains_add_deferred (SpPerfChains *self,
                                      const SpPerfLayout *layout,
                                      const SpPerfRecord *record,
                                      GError **error);

/* May point the sample at a chain that lasts until the next call. Returns FALSE if a part is lost.
 */
gboolean
sp_perf_chains_complete (SpPerfChains *self, const SpPerfLayout *layout, SpPerfRecord *record);

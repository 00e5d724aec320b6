/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-local-profiler.h"
#include "tally/sp-tally-private.h"

/* Has @host make the recordings, with @options in place of the profiler's sources and targets. */
void sp_local_profiler_set_host (SpLocalProfiler *self, const char *host, GVariant *options);

/* Gives the next recording a tally. */
void sp_local_profiler_begin_tally (SpLocalProfiler *self);
/* That of the last recording, or NULL. */
SpTally *sp_local_profiler_take_tally (SpLocalProfiler *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-local-profiler.h"

/* Has @host make the recordings, with @options in place of the profiler's sources and targets. */
void sp_local_profiler_set_host (SpLocalProfiler *self, const char *host, GVariant *options);

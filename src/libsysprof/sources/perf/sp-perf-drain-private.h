/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-backlog-private.h"
#include "sources/perf/sp-perf-events-private.h"
#include "sources/perf/sp-perf-execs-private.h"
#include "sources/waits/sp-wait-reader-private.h"

/* A thread that does nothing but copy records out of the rings, so that no slow file delays it. */
typedef struct _SpPerfDrain SpPerfDrain;

/* @reader (nullable) is told at once of each thread that blocks. */
SpPerfDrain *sp_perf_drain_new (SpPerfEvents *events, SpWaitReader *reader, GError **error);
void sp_perf_drain_free (SpPerfDrain *self);

/* Empties the rings once more, which gives the last batch. */
void sp_perf_drain_stop (SpPerfDrain *self);

/* Waits for the next batch. The previous one becomes invalid. A batch comes about every tenth of a
 * second.
 */
const SpPerfBatch *sp_perf_drain_take (SpPerfDrain *self);

/* The arguments of the execs in the batches. The drain owns it. */
SpPerfExecs *sp_perf_drain_get_execs (SpPerfDrain *self);

/* Has the batches of the next moments come sooner. Any thread may call it. */
void sp_perf_drain_hurry (SpPerfDrain *self);

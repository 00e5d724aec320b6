/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/jit/sp-jit-process-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

/* The half of SpNameRecorder that reads files. It works in rounds on a low-priority thread. Each
 * round names the addresses that were requested since the last one, several modules in parallel,
 * and writes one block. Any thread may call these functions, and all but the last three return at
 * once.
 */
typedef struct _SpNameWorker SpNameWorker;

/* A module, or the JIT code of a process. The worker owns it. */
typedef struct _SpNameUnit SpNameUnit;

typedef struct
{
  guint64 offset;
  guint32 location; /* the caller's id for it, counting from 0 over all units */
} SpNameRequest;

SpNameWorker *sp_name_worker_new (SpCaptureWriter *writer, gboolean inlines);

SpNameUnit *sp_name_worker_add_module (SpNameWorker *self, SpModule *module);
SpNameUnit *sp_name_worker_add_jit (SpNameWorker *self,
                                    SpModule *module,
                                    SpJitProcess *jit,
                                    const SpNameScope *scope);

/* Says that the process of the JIT @unit has ended. The unit must not be used again. */
void sp_name_worker_end_unit (SpNameWorker *self, SpNameUnit *unit);

void sp_name_worker_set_module_error (SpNameWorker *self, SpModule *module, const GError *error);

/* Queues @requests (SpNameRequest) for the next round. */
void sp_name_worker_request (SpNameWorker *self, SpNameUnit *unit, const GArray *requests);

/* Copies @counts, which holds the number of samples (guint64) whose innermost frame is each
 * location.
 */
void sp_name_worker_set_counts (SpNameWorker *self, const GArray *counts);

/* Starts a round, or another after the one that is running. */
void sp_name_worker_wake (SpNameWorker *self);

GVariant *sp_name_worker_list_hottest (SpNameWorker *self, guint n_functions);

/* Runs the last round on this thread, at its priority, and writes @bundle. */
void sp_name_worker_finish (SpNameWorker *self, SpBundleWriter *bundle);

void sp_name_worker_free (SpNameWorker *self);

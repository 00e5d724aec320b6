/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/polling/sp-targets-private.h"
#include "sources/sp-sampler-private.h"

/* What the samplers without perf_event share: a thread that looks at the targets in /proc at a
 * fixed interval. It finds processes, threads and mappings, and reads where blocked threads wait
 * without stopping them. How running threads are sampled is up to a method.
 */

typedef struct
{
  /* These two run on the poller's thread. @collect hands over what has been sampled since. */
  void (*collect) (gpointer data, SpTargetTree *tree);
  /* Ends the sampling, and hands over the rest. */
  void (*finish) (gpointer data, SpTargetTree *tree);

  /* Nullable. Runs on any thread. */
  void (*start) (gpointer data);
  void (*free) (gpointer data);
} SpPollerMethod;

/* Whether ptrace may be used on @pids, and on at least one process of a cgroup or the system. */
gboolean sp_poller_check_targets (SpRecording *recording, const GArray *pids, GError **error);

/* Takes @data, also on failure. The result is the state for the functions below, which are those of
 * an SpSampler. Of @tree, the caller sets @period, and @pool or @tracer.
 */
gpointer sp_poller_new (const SpSamplerConfig *config,
                        SpRecording *recording,
                        const GArray *pids,
                        SpTargetTree tree,
                        const SpPollerMethod *method,
                        gpointer data,
                        GError **error);
void sp_poller_add_pid (gpointer state, GPid pid);
void sp_poller_start (gpointer state);
void sp_poller_stop (gpointer state, GSource *done);
void sp_poller_free (gpointer state);

/* Writes `sp.recording.1` for the sampler @name, which takes a sample for each @period. */
void sp_poller_describe (const SpSamplerConfig *config,
                         SpRecording *recording,
                         const char *name,
                         gint64 period);

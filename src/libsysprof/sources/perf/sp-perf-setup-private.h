/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/sp-sampler-private.h"
#include "unwind/sp-perf-record-private.h"

/* What this kernel and our privileges allow of an SpSamplerConfig. */
typedef struct
{
  struct perf_event_attr sampler;
  /* Reports forks, exits, names and mappings, which must not drown in a flood of samples. */
  struct perf_event_attr side_band;
  /* Takes a stack at each context switch, in the layout of @sampler. Only with @has_switcher. */
  struct perf_event_attr switcher;
  SpPerfLayout sampler_layout;
  SpPerfLayout side_band_layout;
  guint frequency;
  gboolean is_clock;
  gboolean has_switcher;
  gboolean scheduler;
} SpPerfSetup;

/* Tries the events on the calling thread, and gives a notice for what it has to do without. */
gboolean sp_perf_setup_init (SpPerfSetup *self,
                             const SpSamplerConfig *config,
                             SpRecording *recording,
                             GError **error);

/* Why perf_event_open() is of no use to this process, as a phrase. NULL if it is. */
char *sp_perf_explain_denial (void);

/* Whether this process may sample the kernel, and so also the processes of others. */
gboolean sp_perf_is_privileged (void);

/* Writes `sp.recording.1`. */
void sp_perf_setup_describe (const SpPerfSetup *self,
                             const SpSamplerConfig *config,
                             SpRecording *recording);

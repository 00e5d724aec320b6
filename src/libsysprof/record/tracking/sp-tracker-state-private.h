/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* For the tracker's own files. */

#pragma once

#include "record/sp-recording-private.h"
#include "record/tracking/sp-module-opener-private.h"
#include "record/tracking/sp-tracker-private.h"

struct _SpTracker
{
  SpCaptureWriter *writer;
  const SpTargets *targets;
  SpProcessModel *model;
  SpNameRecorder *names;
  SpModuleOpener *opener;
  SpRuntimeGuide *runtimes;
  SpCpuAccount *account;
  SpTrackerListener *listener; /* nullable */
  GHashTable *states;          /* pid → PidState */
  GPtrArray *waiting_stacks;
  gint64 invalid_until;
  guint64 truncated_token;
  guint64 kernel_token;
};

/* Names the stacks that sp_tracker_name_stack() was given up to @time. */
void sp_tracker_name_stacks_until (SpTracker *self, gint64 time);

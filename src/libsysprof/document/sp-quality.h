/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SpQuality:
 * @samples: how many the default metric holds
 * @lost: samples that the kernel dropped
 * @throttled: samples that the kernel's rate limit prevented, an estimate
 * @truncated: samples whose stack does not reach the root of its thread
 * @unnamed: samples whose innermost function has no name
 * @cpu_time: nanoseconds of CPU time that the targets used, or -1 if not known
 * @unsampled_time: the part of @cpu_time that no sample stands for, or -1 if not known
 * @stop_median: nanoseconds for which the suspend sampler stopped a thread, or 0 if it did not
 * @stop_max: the longest such stop
 * @stackless: those of @samples that stand for CPU time that got no sample, as `[not sampled]` does
 *
 * How good the data of a document is. Later versions may add fields at the end.
 */
typedef struct
{
  guint64 samples;
  guint64 lost;
  guint64 throttled;
  guint64 truncated;
  guint64 unnamed;
  gint64 cpu_time;
  gint64 unsampled_time;
  gint64 stop_median;
  gint64 stop_max;
  guint64 stackless;
} SpQuality;

/**
 * SpFindingKind:
 * @SP_FINDING_KIND_LOST: the kernel dropped samples
 * @SP_FINDING_KIND_THROTTLED: the kernel limited the rate
 * @SP_FINDING_KIND_TRUNCATED: stacks do not reach their root
 * @SP_FINDING_KIND_UNSAMPLED: CPU time got no samples
 * @SP_FINDING_KIND_UNNAMED: a module lacks names
 * @SP_FINDING_KIND_FEW_SAMPLES: there are too few samples to trust the shares
 * @SP_FINDING_KIND_SHORT_WAITS: waits ended before their stacks could be read
 * @SP_FINDING_KIND_STOPS: sampling stopped the threads
 * @SP_FINDING_KIND_MISSED_HEAP_EVENTS: allocations or frees of a process are missing, so none of
 * its blocks counts as leaked
 * @SP_FINDING_KIND_NOT_SEARCHED: the metric `unreachable` leaves out some processes
 * @SP_FINDING_KIND_RESIDENT_GAP: much more memory was resident than the recorded heap explains
 */
typedef enum
{
  SP_FINDING_KIND_LOST,
  SP_FINDING_KIND_THROTTLED,
  SP_FINDING_KIND_TRUNCATED,
  SP_FINDING_KIND_UNSAMPLED,
  SP_FINDING_KIND_UNNAMED,
  SP_FINDING_KIND_FEW_SAMPLES,
  SP_FINDING_KIND_SHORT_WAITS,
  SP_FINDING_KIND_STOPS,
  SP_FINDING_KIND_MISSED_HEAP_EVENTS,
  SP_FINDING_KIND_NOT_SEARCHED,
  SP_FINDING_KIND_RESIDENT_GAP,
} SpFindingKind;

/**
 * SpRemedyKind:
 * @SP_REMEDY_KIND_OTHER: only its text, or the kind of the finding, tells it
 * @SP_REMEDY_KIND_DEBUG_SYMBOLS: download or install a package's debug symbols
 * @SP_REMEDY_KIND_REBUILD: build with debug info, or locate the debug file
 * @SP_REMEDY_KIND_LOCATE: locate the build that was recorded
 * @SP_REMEDY_KIND_PERF_MAP: have a runtime write a perf map
 * @SP_REMEDY_KIND_AUTHORIZE: record with privilege
 * @SP_REMEDY_KIND_UNWIND: follow more than frame pointers
 * @SP_REMEDY_KIND_STACK_SIZE: copy more of the stack
 *
 * What a finding's remedy comes down to, for a program that offers it in its own way.
 */
typedef enum
{
  SP_REMEDY_KIND_OTHER,
  SP_REMEDY_KIND_DEBUG_SYMBOLS,
  SP_REMEDY_KIND_REBUILD,
  SP_REMEDY_KIND_LOCATE,
  SP_REMEDY_KIND_PERF_MAP,
  SP_REMEDY_KIND_AUTHORIZE,
  SP_REMEDY_KIND_UNWIND,
  SP_REMEDY_KIND_STACK_SIZE,
} SpRemedyKind;

/**
 * SpFinding:
 * @kind: what is wrong
 * @module: the worst of the modules that lack names for one reason, or %SP_NO_ID
 * @share: how much of the profile it touches, from 0 to 1
 * @serious: whether it can mislead, so that even a short summary should show it
 * @summary: a sentence or two, with the share
 * @remedy: the flag or package that would help, in a sentence or two
 * @remedy_kind: what @remedy comes down to
 * @server: (nullable): the debuginfod server that @remedy suggests
 * @packages: (nullable): with @server, whose debug symbols @remedy suggests, such as "its package"
 * @variable: (nullable): the `KEY=VALUE` that @remedy suggests for the command's environment
 *
 * One line of the quality report. Later versions may add fields at the end.
 */
typedef struct
{
  SpFindingKind kind;
  guint32 module;
  double share;
  gboolean serious;
  const char *summary;
  const char *remedy;
  SpRemedyKind remedy_kind;
  const char *server;
  const char *packages;
  const char *variable;
} SpFinding;

G_END_DECLS

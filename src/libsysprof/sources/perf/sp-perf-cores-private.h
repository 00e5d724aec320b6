/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <sched.h>

#define SP_PERF_MAX_CORE_KINDS 8

/* A hybrid CPU has a PMU for each kind of core, and an event counts only on the cores of its PMU.
 */
typedef struct
{
  char name[32]; /* of the PMU: cpu_atom, armv8_cortex_a53 */
  guint32 pmu_type;
  cpu_set_t cpus;
  int first_cpu;

  /* The attributes of the event on these cores. */
  guint32 type;
  guint64 config;
} SpPerfCoreKind;

/* Lists the kinds that have a core online, with the hardware, cache or raw event of @attr addressed
 * to each. Returns their number, which is 0 for another event, or if all cores are alike.
 */
guint sp_perf_list_core_kinds (const struct perf_event_attr *attr,
                               SpPerfCoreKind kinds[SP_PERF_MAX_CORE_KINDS]);

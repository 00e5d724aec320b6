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

/* Fills @kinds with the kinds of core that have a CPU online, each with the type and config that
 * select the event of @attr on its PMU. Returns their number. That is 0 if all cores are alike, or
 * if the event is not a hardware, cache or raw one.
 */
guint sp_perf_list_core_kinds (const struct perf_event_attr *attr,
                               SpPerfCoreKind kinds[SP_PERF_MAX_CORE_KINDS]);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <linux/perf_event.h>

#include "sources/perf/sp-perf-event-name-private.h"

#define KILO G_GUINT64_CONSTANT (1000)
#define MEGA (1000 * KILO)
#define GIGA (1000 * MEGA)

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct
{
  const char *name;
  const char *alias;
  SpPerfEventKind kind;
} named_events[] = {
  { "cpu-clock", NULL, { SOFTWARE (CPU_CLOCK), GIGA, .is_clock = TRUE } },
  { "task-clock", NULL, { SOFTWARE (TASK_CLOCK), GIGA, .is_clock = TRUE } },
  { "page-faults", "faults", { SOFTWARE (PAGE_FAULTS), 60 * KILO } },
  { "minor-faults", NULL, { SOFTWARE (PAGE_FAULTS_MIN), 60 * KILO } },
  { "major-faults", NULL, { SOFTWARE (PAGE_FAULTS_MAJ), 1 } },
  { "context-switches", "cs", { SOFTWARE (CONTEXT_SWITCHES), 1, .kernel_only = TRUE } },
  { "cpu-migrations", "migrations", { SOFTWARE (CPU_MIGRATIONS), 1, .kernel_only = TRUE } },
  { "alignment-faults", NULL, { SOFTWARE (ALIGNMENT_FAULTS), 1 } },
  { "emulation-faults", NULL, { SOFTWARE (EMULATION_FAULTS), 1 } },
  { "cycles", "cpu-cycles", { HARDWARE (CPU_CYCLES), 3 * GIGA } },
  { "instructions", NULL, { HARDWARE (INSTRUCTIONS), 3 * GIGA } },
  { "cache-references", NULL, { HARDWARE (CACHE_REFERENCES), 100 * MEGA } },
  { "cache-misses", NULL, { HARDWARE (CACHE_MISSES), 10 * MEGA } },
  { "branches", "branch-instructions", { HARDWARE (BRANCH_INSTRUCTIONS), GIGA } },
  { "branch-misses", NULL, { HARDWARE (BRANCH_MISSES), 10 * MEGA } },
  { "bus-cycles", NULL, { HARDWARE (BUS_CYCLES), 100 * MEGA } },
  { "stalled-cycles-frontend",
    "idle-cycles-frontend",
    { HARDWARE (STALLED_CYCLES_FRONTEND), GIGA } },
  { "stalled-cycles-backend", "idle-cycles-backend", { HARDWARE (STALLED_CYCLES_BACKEND), GIGA } },
  { "ref-cycles", NULL, { HARDWARE (REF_CPU_CYCLES), 3 * GIGA } },
};

static gboolean
parse_named (const char *name, SpPerfEventKind *kind)
{
  for (guint i = 0; i < G_N_ELEMENTS (named_events); i++)
    if (g_str_equal (name, named_events[i].name) || g_strcmp0 (name, named_events[i].alias) == 0)
      {
        *kind = named_events[i].kind;
        return TRUE;
      }

  return FALSE;
}

static gboolean
parse_cache (const char *name, SpPerfEventKind *kind)
{
  /* @caches is in the order of enum perf_hw_cache_id. @outcomes follows enum perf_hw_cache_op_id,
   * with the access and then the miss for each operation.
   */
  static const char *const caches[] = { "L1-dcache-", "L1-icache-", "LLC-", "dTLB-",
                                        "iTLB-",      "branch-",    "node-" };
  static const char *const outcomes[] = { "loads",        "load-misses", "stores",
                                          "store-misses", "prefetches",  "prefetch-misses" };

  for (guint cache = 0; cache < G_N_ELEMENTS (caches); cache++)
    for (guint i = 0; g_str_has_prefix (name, caches[cache]) && i < G_N_ELEMENTS (outcomes); i++)
      if (g_str_equal (name + strlen (caches[cache]), outcomes[i]))
        {
          *kind = (SpPerfEventKind){ PERF_TYPE_HW_CACHE, cache | (i / 2) << 8 | (i % 2) << 16,
                                     i % 2 ? 10 * MEGA : GIGA };
          return TRUE;
        }

  return FALSE;
}

static gboolean
parse_raw (const char *name, SpPerfEventKind *kind)
{
  *kind = (SpPerfEventKind){ .type = PERF_TYPE_RAW, .per_second = 100 * MEGA };

  return name[0] == 'r' &&
         g_ascii_string_to_unsigned (name + 1, 16, 0, G_MAXUINT64, &kind->config, NULL);
}

gboolean
sp_perf_event_name_parse (const char *name, SpPerfEventKind *kind, GError **error)
{
  gboolean user = g_str_has_suffix (name, ":u");
  gboolean kernel = g_str_has_suffix (name, ":k");
  g_autofree char *base = g_strndup (name, strlen (name) - (user || kernel ? 2 : 0));

  if (!parse_named (base, kind) && !parse_cache (base, kind) && !parse_raw (base, kind))
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          "there is no event named “%s”. Try cpu-clock, page-faults, context-switches, cycles, "
          "instructions, cache-misses or branch-misses",
          name);
      return FALSE;
    }

  kind->user_only = user;
  kind->kernel_only |= kernel;
  if (kind->user_only && kind->kernel_only)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   "%s happen only in the kernel. Leave out “:u”", base);
      return FALSE;
    }

  return TRUE;
}

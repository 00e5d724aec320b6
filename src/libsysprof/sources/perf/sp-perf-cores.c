/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-cores-private.h"

#include "process/sp-procfs-private.h"

#define DEVICES "/sys/bus/event_source/devices"

static char *
read_attribute (const char *pmu, const char *name)
{
  g_autofree char *path = g_build_filename (DEVICES, pmu, name, NULL);
  char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? text : NULL;
}

/* Only a PMU inside the cores has a `cpus` file. Uncore PMUs have `cpumask` instead. */
static gboolean
read_kind (const char *pmu, SpPerfCoreKind *kind)
{
  g_autofree char *list = read_attribute (pmu, "cpus");
  g_autofree char *type = list != NULL ? read_attribute (pmu, "type") : NULL;
  g_autoptr (GArray) cpus = type != NULL ? sp_cpu_list_parse (list) : NULL;
  g_autoptr (GArray) online = cpus != NULL ? sp_procfs_list_online_cpus (NULL, NULL) : NULL;

  if (online == NULL)
    return FALSE;

  *kind = (SpPerfCoreKind){ .pmu_type = g_ascii_strtoull (type, NULL, 10), .first_cpu = -1 };
  g_strlcpy (kind->name, pmu, sizeof kind->name);
  for (guint i = 0; i < cpus->len; i++)
    CPU_SET (g_array_index (cpus, gint32, i), &kind->cpus);

  for (guint i = 0; i < online->len && kind->first_cpu < 0; i++)
    if (CPU_ISSET (g_array_index (online, gint32, i), &kind->cpus))
      kind->first_cpu = g_array_index (online, gint32, i);

  return kind->first_cpu >= 0;
}

guint
sp_perf_list_core_kinds (const struct perf_event_attr *attr,
                         SpPerfCoreKind kinds[SP_PERF_MAX_CORE_KINDS])
{
  g_autoptr (GDir) dir = attr->type != PERF_TYPE_SOFTWARE ? g_dir_open (DEVICES, 0, NULL) : NULL;
  const char *pmu;
  guint n = 0;

  while (dir != NULL && n < SP_PERF_MAX_CORE_KINDS && (pmu = g_dir_read_name (dir)) != NULL)
    {
      SpPerfCoreKind *kind = &kinds[n];

      if (!read_kind (pmu, kind))
        continue;

      /* A raw event names its PMU as its type, and a generic one in the upper half of config. */
      kind->type = attr->type == PERF_TYPE_RAW ? kind->pmu_type : attr->type;
      kind->config = attr->config;
      if (attr->type != PERF_TYPE_RAW)
        kind->config |= (guint64) kind->pmu_type << PERF_PMU_TYPE_SHIFT;
      n++;
    }

  return n > 1 ? n : 0;
}

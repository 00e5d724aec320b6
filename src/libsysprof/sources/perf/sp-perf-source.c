/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-source.h"

/**
 * SpPerfSource:
 *
 * A [class@SamplerSource] that always uses the sampler `perf`.
 */
struct _SpPerfSource
{
  SpSamplerSource parent_instance;
};

G_DEFINE_FINAL_TYPE (SpPerfSource, sp_perf_source, SP_TYPE_SAMPLER_SOURCE)

static void
sp_perf_source_class_init (SpPerfSourceClass *klass)
{
  SP_SAMPLER_SOURCE_CLASS (klass)->sampler = "perf";
}

static void
sp_perf_source_init (SpPerfSource *self)
{
}

/**
 * sp_perf_source_new:
 *
 * Returns: (transfer full): a source that samples CPU time at 999 Hz
 */
SpSource *
sp_perf_source_new (void)
{
  return g_object_new (SP_TYPE_PERF_SOURCE, NULL);
}

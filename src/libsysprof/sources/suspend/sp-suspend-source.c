/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/suspend/sp-suspend-source.h"

/**
 * SpSuspendSource:
 *
 * A [class@SamplerSource] that always uses the sampler `suspend`.
 */
struct _SpSuspendSource
{
  SpSamplerSource parent_instance;
};

G_DEFINE_FINAL_TYPE (SpSuspendSource, sp_suspend_source, SP_TYPE_SAMPLER_SOURCE)

static void
sp_suspend_source_class_init (SpSuspendSourceClass *klass)
{
  SP_SAMPLER_SOURCE_CLASS (klass)->sampler = "suspend";
}

static void
sp_suspend_source_init (SpSuspendSource *self)
{
}

/**
 * sp_suspend_source_new:
 *
 * Returns: (transfer full): a source that samples CPU time at 999 Hz
 */
SpSource *
sp_suspend_source_new (void)
{
  return g_object_new (SP_TYPE_SUSPEND_SOURCE, NULL);
}

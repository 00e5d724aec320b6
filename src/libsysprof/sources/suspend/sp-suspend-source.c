/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/suspend/sp-suspend-source.h"

#include "sources/suspend/sp-job-control-private.h"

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

/**
 * sp_suspend_source_handle_job_control:
 *
 * Installs handlers for SIGTSTP, SIGTTIN and SIGTTOU, where those have their default action. The
 * process still stops, but only after the sampler `suspend` has let go of its targets. Without
 * this, Ctrl+Z can leave a target's thread stopped until the process is continued.
 */
void
sp_suspend_source_handle_job_control (void)
{
  sp_job_control_install_handlers ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/sp-sampler-source.h"

G_BEGIN_DECLS

#define SP_TYPE_SUSPEND_SOURCE (sp_suspend_source_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpSuspendSource, sp_suspend_source, SP, SUSPEND_SOURCE, SpSamplerSource)

SP_EXPORT SpSource *sp_suspend_source_new (void);
SP_EXPORT void sp_suspend_source_handle_job_control (void);

G_END_DECLS

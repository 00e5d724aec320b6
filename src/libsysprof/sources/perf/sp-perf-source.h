/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/sp-sampler-source.h"

G_BEGIN_DECLS

#define SP_TYPE_PERF_SOURCE (sp_perf_source_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpPerfSource, sp_perf_source, SP, PERF_SOURCE, SpSamplerSource)

SP_EXPORT SpSource *sp_perf_source_new (void);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/sp-sampler-private.h"
#include "sources/sp-sampler-source.h"

/* Its properties. */
const SpSamplerConfig *sp_sampler_source_get_config (SpSamplerSource *self);

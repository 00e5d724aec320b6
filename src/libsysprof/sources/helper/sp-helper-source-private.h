/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/helper/sp-helper-link-private.h"
#include "sources/sp-sampler-source.h"

#define SP_TYPE_HELPER_SOURCE (sp_helper_source_get_type ())

G_DECLARE_FINAL_TYPE (SpHelperSource, sp_helper_source, SP, HELPER_SOURCE, GObject)

/* Has sysprof-helper do the work of an SpProcSource and of @wanted. If the user is not authorized,
 * it gives a notice and runs @fallback, a sampler that is ready once it is prepared.
 */
SpSource *sp_helper_source_new (SpHelperLink *link, SpSamplerSource *wanted, SpSource *fallback);

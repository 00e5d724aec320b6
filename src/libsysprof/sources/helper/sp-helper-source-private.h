/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/helper/sp-helper-link-private.h"
#include "sources/sp-sampler-source.h"

#define SP_TYPE_HELPER_SOURCE (sp_helper_source_get_type ())

G_DECLARE_FINAL_TYPE (SpHelperSource, sp_helper_source, SP, HELPER_SOURCE, GObject)

/* A source that has sysprof-helper do the work of an SpProcSource and of @sampler. If the user is
 * not authorized, it runs @sampler in this process, with the notice "No authorization to @purpose".
 * @purpose must be a static string.
 */
SpSource *sp_helper_source_new (SpHelperLink *link, SpSamplerSource *sampler, const char *purpose);

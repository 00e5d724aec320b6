/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-source.h"

G_BEGIN_DECLS

#define SP_TYPE_SAMPLER_SOURCE (sp_sampler_source_get_type ())

SP_EXPORT
G_DECLARE_DERIVABLE_TYPE (SpSamplerSource, sp_sampler_source, SP, SAMPLER_SOURCE, GObject)

/**
 * SpSamplerSourceClass:
 * @parent_class: the parent class
 * @sampler: the sampler that a subclass stands for, or %NULL to go by the property
 */
struct _SpSamplerSourceClass
{
  GObjectClass parent_class;
  const char *sampler;
};

SP_EXPORT SpSource *sp_sampler_source_new (void);

G_END_DECLS

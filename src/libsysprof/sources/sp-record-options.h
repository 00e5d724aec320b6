/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-local-profiler.h"

G_BEGIN_DECLS

#define SP_TYPE_RECORD_OPTIONS (sp_record_options_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpRecordOptions, sp_record_options, SP, RECORD_OPTIONS, GObject)

SP_EXPORT SpRecordOptions *sp_record_options_new (void);
SP_EXPORT void sp_record_options_add_pid (SpRecordOptions *self, GPid pid);
SP_EXPORT GOptionGroup *sp_record_options_create_option_group (SpRecordOptions *self);
SP_EXPORT gboolean sp_record_options_validate (SpRecordOptions *self, GError **error);
SP_EXPORT gboolean sp_record_options_can_authorize (SpRecordOptions *self);
SP_EXPORT SpProfiler *sp_record_options_create_profiler (SpRecordOptions *self, GError **error);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "record/sp-process-info.h"

G_BEGIN_DECLS

#define SP_TYPE_HOST (sp_host_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpHost, sp_host, SP, HOST, GObject)

SP_EXPORT SpHost *sp_host_new (const char *name);
SP_EXPORT GPtrArray *
sp_host_list_processes (SpHost *self, GCancellable *cancellable, GError **error);

G_END_DECLS

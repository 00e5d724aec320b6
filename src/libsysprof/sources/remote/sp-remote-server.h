/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "base/sp-macros.h"

G_BEGIN_DECLS

SP_EXPORT gboolean sp_remote_serve (GCancellable *cancellable, GError **error);

G_END_DECLS

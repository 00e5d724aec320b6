/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "binary/sp-symbol-options.h"
#include "document/sp-document.h"

G_BEGIN_DECLS

#define SP_TYPE_CAPTURE_FOLLOWER (sp_capture_follower_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpCaptureFollower, sp_capture_follower, SP, CAPTURE_FOLLOWER, GObject)

SP_EXPORT SpCaptureFollower *sp_capture_follower_new (SpCaptureWriter *writer, double seconds);
SP_EXPORT SpDocument *sp_capture_follower_load (SpCaptureFollower *self,
                                                SpSymbolOptions *options,
                                                GCancellable *cancellable,
                                                GError **error);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <sysprof-capture.h>

#include "base/sp-macros.h"

G_BEGIN_DECLS

SP_EXPORT gboolean sp_capture_keeps_secrets (SpCaptureReader *reader);
SP_EXPORT char *sp_capture_mask_frame_text (const SpCaptureFrame *frame);

G_END_DECLS

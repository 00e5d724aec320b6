/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-capture-secrets.h"

/* Whether the @value of `sp.recording.1` (nullable) says that it was recorded with its secrets. */
gboolean sp_recording_value_keeps_secrets (const char *value);

/* The @value of the metadata @id, with the command lines in it masked. */
char *sp_mask_metadata (const char *id, const char *value);

/* Like sp_capture_writer_add_frame(), with the frame's text masked. */
void sp_capture_writer_add_masked_frame (SpCaptureWriter *writer, const SpCaptureFrame *frame);

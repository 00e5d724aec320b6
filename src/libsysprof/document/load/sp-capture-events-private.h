/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "document/sp-document-builder-private.h"

/* Brings the frames of a capture that need neither processes nor names into a builder: marks,
 * counters, logs, D-Bus messages, embedded files and metadata.
 */
typedef struct _SpCaptureEvents SpCaptureEvents;

SpCaptureEvents *sp_capture_events_new (SpDocumentBuilder *builder, gint64 start_time);
void sp_capture_events_free (SpCaptureEvents *self);

/* Give it every frame in file order; samples may be left out. @offset is where the frame begins. */
void
sp_capture_events_add_frame (SpCaptureEvents *self, const SpCaptureFrame *frame, guint64 offset);

/* After the last frame. */
void sp_capture_events_finish (SpCaptureEvents *self, gint64 end_time);

/* Whether the capture has the recorder's start record but not its end record. */
gboolean sp_capture_events_lack_end (SpCaptureEvents *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCaptureEvents, sp_capture_events_free)

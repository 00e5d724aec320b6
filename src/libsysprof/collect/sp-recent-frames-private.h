/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <sysprof-capture.h>

/* The recent frames of a recording, and the older frames that are needed to interpret them. */
typedef struct _SpRecentFrames SpRecentFrames;

/* Only if the recording @is_local are the names of ended threads dropped. */
SpRecentFrames *sp_recent_frames_new (gboolean is_local);
void sp_recent_frames_free (SpRecentFrames *self);

/* @frame arrived at @now. */
void sp_recent_frames_add (SpRecentFrames *self, gint64 now, const SpCaptureFrame *frame);

/* Drops the frames that are not needed to read what happened from @horizon on. Returns the time
 * from which nothing is missing, which is later than @horizon if the memory limit was reached.
 */
gint64 sp_recent_frames_forget (SpRecentFrames *self, gint64 now, gint64 horizon);

void sp_recent_frames_write (SpRecentFrames *self, SpCaptureWriter *writer);

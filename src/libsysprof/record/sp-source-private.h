/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"
#include "record/sp-source.h"

/* The profiler hands each source the recording before any of its methods is called. */
void sp_source_set_recording (SpSource *self, SpRecording *recording);

/* NULL if the source is not part of a recording. */
SpRecording *sp_source_get_recording (SpSource *self);

/* For built-in sources. Without a recording, emits `failed` and returns NULL. */
SpRecording *sp_source_require_recording (SpSource *self);

/* For a source that has to look at the targets once more when the recording is to end, before the
 * command is asked to end and before any source is stopped. @func is called until it returns TRUE,
 * and the source emits `ready` when it will. NULL takes the request back.
 */
typedef gboolean (*SpLastLookFunc) (SpSource *self);
void sp_source_set_last_look (SpSource *self, SpLastLookFunc func);

/* Returns whether the source needs no more time for that. */
gboolean sp_source_take_last_look (SpSource *self);

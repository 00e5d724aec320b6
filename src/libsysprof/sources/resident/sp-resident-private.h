/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"

/* Records the metric `resident`: the memory that the targets had when they were largest together,
 * by the stack that first touched it.
 *
 * A thread reads which pages are resident, without stopping the targets. The sampler reports
 * through the tracker which stacks were seen to touch new pages. The two are matched whenever the
 * tracker is flushed, and the rows are written at the end. Call these from the recording's main
 * context.
 */
typedef struct _SpResident SpResident;

SpResident *sp_resident_new (SpRecording *recording);

/* Writes the rows. Call it once the sampler has written its last frame. */
void sp_resident_free (SpResident *self);

/* Follows @pid, and the descendants that it starts from now on. */
void sp_resident_add_target (SpResident *self, GPid pid);

void sp_resident_start (SpResident *self);
void sp_resident_stop (SpResident *self);

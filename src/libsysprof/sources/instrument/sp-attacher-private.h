/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"

/* Has running processes load the module that records allocations, one after the other on a thread
 * of its own. Each that cannot gets a notice.
 */
typedef struct _SpAttacher SpAttacher;

/* @address is the value of SP_RING_VARIABLE. @idle is a wakeup that is triggered whenever the last
 * process has been dealt with, and of which the attacher takes ownership.
 */
SpAttacher *
sp_attacher_new (SpRecording *recording, const char *address, GSource *idle, GError **error);

/* Waits for the process that is being attached, and drops the others. */
void sp_attacher_free (SpAttacher *self);

void sp_attacher_add (SpAttacher *self, GPid pid);
gboolean sp_attacher_is_idle (SpAttacher *self);
gboolean sp_attacher_has_attached (SpAttacher *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"
#include "record/sp-spawnable.h"

/* Finds the descendants of a command that outlive it, daemons included.
 *
 * By then the kernel has given them another parent. Making the recorder a subreaper would keep them
 * in sight, but would change what getppid() tells them.
 */
typedef struct _SpSurvivors SpSurvivors;

/* @command has been forked from @spawnable, which the sources have modified. */
SpSurvivors *sp_survivors_new (GPid command, SpSpawnable *spawnable);
void sp_survivors_free (SpSurvivors *self);

/* Adds a notice that names them, if there are any. @is_only_target says that whatever the tracker
 * of @recording knows is a descendant of the command.
 */
void sp_survivors_mention (SpSurvivors *self, SpRecording *recording, gboolean is_only_target);

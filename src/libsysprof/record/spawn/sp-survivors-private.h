/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"
#include "record/sp-spawnable.h"

/* Finds the descendants of a command that outlive it, daemons included. By then the kernel has
 * given them another parent. Making the recorder a subreaper would keep them as our descendants,
 * but would change what getppid() returns to them.
 */
typedef struct _SpSurvivors SpSurvivors;

/* @command has been forked from @spawnable, which the sources have modified. */
SpSurvivors *sp_survivors_new (GPid command, SpSpawnable *spawnable);
void sp_survivors_free (SpSurvivors *self);

/* Adds a notice that lists the surviving processes, if there are any. Set @is_only_target if the
 * command was the only target, so that every process which the tracker knows descends from it.
 */
void sp_survivors_mention (SpSurvivors *self, SpRecording *recording, gboolean is_only_target);

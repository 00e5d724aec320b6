/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "process/sp-process-model-private.h"

/* Rebuilds a process model from a capture. It also corrects GNOME Sysprof's captures, which record
 * no exec, write forks for threads, and give their first scan of /proc a late time.
 */
typedef struct _SpProcessReplay SpProcessReplay;

SpProcessReplay *sp_process_replay_new (void);
void sp_process_replay_free (SpProcessReplay *self);

/* Give it every frame, in file order, as SpCaptureReader returns them. It copies what it needs.
 * Pass samples too: they cost a few nanoseconds each, and show which ids are threads and which are
 * processes.
 */
void sp_process_replay_add_frame (SpProcessReplay *self, const SpCaptureFrame *frame);

/* Whether @frame is one that sp_process_replay_write() replaces. */
gboolean sp_process_replay_covers_frame (const SpCaptureFrame *frame);

/* Builds a new model from the events. This and the functions below are called after the last frame.
 */
SpProcessModel *sp_process_replay_build (SpProcessReplay *self);

/* Masks secrets in the command lines and names. */
void sp_process_replay_mask_secrets (SpProcessReplay *self);

/* Returns the id to write for the process or thread @id, or -1 to leave its events out. */
typedef gint32 (*SpPidMapFunc) (gint32 id, gpointer user_data);

/* Writes the events as docs/capture-format.md defines them, whichever tool recorded them, with
 * @time_shift added. @map_pid is nullable. In a capture that has `sp.recording.1`, and so is read
 * as ours, they give the same model. Returns FALSE if @writer failed.
 */
gboolean sp_process_replay_write (SpProcessReplay *self,
                                  SpCaptureWriter *writer,
                                  gint64 time_shift,
                                  SpPidMapFunc map_pid,
                                  gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpProcessReplay, sp_process_replay_free)

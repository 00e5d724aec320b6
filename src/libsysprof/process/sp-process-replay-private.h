/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "process/sp-process-model-private.h"

/* Rebuilds a process model from a capture. GNOME Sysprof's captures have no exec, write forks for
 * threads and date their first scan of /proc late; the replay makes up for that.
 */
typedef struct _SpProcessReplay SpProcessReplay;

SpProcessReplay *sp_process_replay_new (void);
void sp_process_replay_free (SpProcessReplay *self);

/* Give it every frame, in file order, as SpCaptureReader returns them. It copies what it needs.
 * Samples cost a few nanoseconds, and tell threads from processes.
 */
void sp_process_replay_add_frame (SpProcessReplay *self, const SpCaptureFrame *frame);

/* Whether @frame is one that sp_process_replay_write() replaces. */
gboolean sp_process_replay_covers_frame (const SpCaptureFrame *frame);

/* Once all frames are in: a new model of them. */
SpProcessModel *sp_process_replay_build (SpProcessReplay *self);

/* Once all frames are in: masks the command lines and names. */
void sp_process_replay_mask_secrets (SpProcessReplay *self);

/* Returns the id to write for the process or thread @id, or -1 to leave its events out. */
typedef gint32 (*SpPidMapFunc) (gint32 id, gpointer user_data);

/* Once all frames are in: writes their events as docs/capture-format.md defines them, whoever
 * recorded them, with @time_shift added. @map_pid is nullable. The result reads the same in a
 * capture that has `sp.recording.1`. Returns FALSE if @writer failed.
 */
gboolean sp_process_replay_write (SpProcessReplay *self,
                                  SpCaptureWriter *writer,
                                  gint64 time_shift,
                                  SpPidMapFunc map_pid,
                                  gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpProcessReplay, sp_process_replay_free)

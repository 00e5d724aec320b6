/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <sysprof-capture.h>

/* @frame has been validated. The function may modify it. */
typedef void (*SpFrameFunc) (SpCaptureFrame *frame, gpointer user_data);

/* Reads what a writer on this machine puts into the pipe @fd, until it is closed. Returns FALSE if
 * that is not a whole capture.
 */
gboolean sp_frame_pipe_read (int fd, SpFrameFunc func, gpointer user_data);

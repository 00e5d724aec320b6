/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "base/sp-macros.h"
#include "base/sp-progress.h"
#include "binary/sp-symbol-options.h"

G_BEGIN_DECLS

/**
 * sp_symbolize_capture:
 * @path: (type filename): a capture, which may be compressed
 * @options: (nullable): where to look for binaries and debug info
 * @stream: receives the new capture, and is left open
 * @notices: (out) (optional) (transfer full): sentences on damage, and on names still missing
 * @cancellable: (nullable): a #GCancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far the work is
 * @progress_data: data for @progress
 * @error: why there is no new capture
 *
 * Copies a capture, with the best names that it and this machine have between them. No name is
 * lost, and the copy needs no binary to be read. A profile in another format becomes a capture.
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_symbolize_capture (const char *path,
                                         SpSymbolOptions *options,
                                         GOutputStream *stream,
                                         char ***notices,
                                         GCancellable *cancellable,
                                         SpProgressFunc progress,
                                         gpointer progress_data,
                                         GError **error);

/**
 * sp_merge_captures:
 * @paths: (array zero-terminated=1) (element-type filename): profiles in any readable format
 * @options: (nullable): where to look for the names that a profile lacks
 * @stream: receives the new capture, and is left open
 * @notices: (out) (optional) (transfer full): sentences on damage, and on what had to change
 * @cancellable: (nullable): a #GCancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far the work is
 * @progress_data: data for @progress
 * @error: why there is no new capture
 *
 * Joins profiles into one capture. Processes, counters and names stay apart: a process or thread
 * id that an earlier profile has used is replaced by a free one. Profiles that were recorded at
 * the same time on one machine stay aligned. Others follow each other, and stay separate runs.
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_merge_captures (const char *const *paths,
                                      SpSymbolOptions *options,
                                      GOutputStream *stream,
                                      char ***notices,
                                      GCancellable *cancellable,
                                      SpProgressFunc progress,
                                      gpointer progress_data,
                                      GError **error);

G_END_DECLS

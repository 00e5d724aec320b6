/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "base/sp-progress.h"
#include "binary/sp-symbol-options.h"

typedef struct
{
  const char *name; /* of the binary, for messages */
  SpProgressFunc progress;
  gpointer progress_data;
  GCancellable *cancellable;
} SpDownload;

/* Whether @options allow downloads and they or DEBUGINFOD_URLS name a server. */
gboolean sp_debuginfod_is_enabled (SpSymbolOptions *options);

/* Where a download is kept. @kind is "executable" or "debuginfo". */
char *sp_debuginfod_get_cached_path (const char *build_id, const char *kind);

/* Downloads a file into that cache, unless it is there. G_IO_ERROR_NOT_FOUND means that no server
 * has it.
 */
gboolean sp_debuginfod_download (const SpDownload *download,
                                 SpSymbolOptions *options,
                                 const char *build_id,
                                 const char *kind,
                                 GError **error);

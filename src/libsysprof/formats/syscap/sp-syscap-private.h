/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "base/sp-capture-boxed.h"
#include "binary/sp-symbol-options.h"
#include "blocks/sp-metadata-ids-private.h"
#include "blocks/sp-run-frame-private.h"

/* Makes a capture in a temporary file. A writer has to seek back to update its header, which a
 * stream cannot do.
 */
SpCaptureWriter *sp_scratch_capture_new (GError **error);
SpCaptureReader *sp_scratch_capture_finish (SpCaptureWriter *writer, GError **error);

/* Writes all of @fd to @stream. */
gboolean sp_copy_capture (int fd, GOutputStream *stream, GCancellable *cancellable, GError **error);

/* The same with its secrets masked, unless it was recorded to keep them, and with
 * @sources (SpHotSource, nullable) added.
 */
gboolean sp_copy_capture_masked (int fd,
                                 const GArray *sources,
                                 GOutputStream *stream,
                                 GCancellable *cancellable,
                                 GError **error);

/* Makes a capture of the rows that pass @query. It has every metric, unless the query names a
 * metric other than the default.
 */
SpCaptureReader *sp_capture_from_document (SpDocument *document,
                                           const SpQuery *query,
                                           GCancellable *cancellable,
                                           GError **error);

/* The same for a whole document, with samples in `rows` blocks, which GNOME Sysprof does not see.
 */
SpCaptureReader *
sp_compact_capture_from_document (SpDocument *document, GCancellable *cancellable, GError **error);

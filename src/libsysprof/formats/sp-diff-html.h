/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "analysis/diff/sp-diff.h"

G_BEGIN_DECLS

/**
 * sp_diff_export_html:
 * @self: a comparison
 * @report: what to say of it, as plain text of the type `(sa(saas)as)`: the verdict; tables, each
 *   with a title and rows, of which the first has the headings; and closing paragraphs, with
 * commands in backticks. A floating reference is consumed
 * @stream: where to write, such as an #SpOutputFile; it is left open
 * @cancellable: (nullable): a #GCancellable
 * @error: why the export failed
 *
 * Writes one page with the report, a differential flame graph and the quality of each side.
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_diff_export_html (SpDiff *self,
                                        GVariant *report,
                                        GOutputStream *stream,
                                        GCancellable *cancellable,
                                        GError **error);

G_END_DECLS

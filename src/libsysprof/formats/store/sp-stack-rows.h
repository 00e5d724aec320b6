/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

G_BEGIN_DECLS

/**
 * SP_STACK_ROW_WINDOW:
 *
 * The metric of a row whose weight is the length of its profile, in nanoseconds.
 */
#define SP_STACK_ROW_WINDOW "[window]"

/**
 * SpStackRowFunc:
 * @line: one row, with its line break
 * @user_data: as it was given
 * @error: why it stops
 *
 * Returns: whether to go on
 */
typedef gboolean (*SpStackRowFunc) (const char *line, gpointer user_data, GError **error);

SP_EXPORT gboolean sp_document_foreach_stack_row (SpDocument *self,
                                                  SpStackRowFunc func,
                                                  gpointer user_data,
                                                  GError **error);
SP_EXPORT GBytes *sp_document_to_stack_rows (SpDocument *self, const char *prefix);
SP_EXPORT SpDocument *
sp_document_new_from_stack_rows (GInputStream *stream, GCancellable *cancellable, GError **error);
SP_EXPORT SpDocument *
sp_document_new_from_window_rows (GInputStream *stream, GCancellable *cancellable, GError **error);

G_END_DECLS

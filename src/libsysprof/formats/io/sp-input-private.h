/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "base/sp-progress.h"

/* The content of a file or pipe, read once from front to back, with compression undone.
 *
 * Compressed data that is cut short or corrupt just ends early, and sp_input_get_damage() says so.
 */
typedef struct _SpInput SpInput;

#define SP_INPUT_WINDOW (256 * 1024)

SpInput *sp_input_open (const char *path,
                        SpProgressFunc progress,
                        gpointer progress_data,
                        GCancellable *cancellable,
                        GError **error);
void sp_input_free (SpInput *self);

/* The file's name as UTF-8. */
const char *sp_input_get_name (const SpInput *self);

/* Returns the next SP_INPUT_WINDOW bytes without consuming them; fewer only at the end. */
const guint8 *sp_input_peek (SpInput *self, gsize *size, GError **error);

/* Consumes @size of the bytes that were last peeked at. */
void sp_input_skip (SpInput *self, gsize size);

/* The rest of the content, which must be under 1 GiB. A NUL follows it. */
GByteArray *sp_input_read_all (SpInput *self, GError **error);

/* In microseconds since 1970. For a pipe it is now. */
gint64 sp_input_get_modification_time (const SpInput *self);

/* Returns a new descriptor from which the whole content can be read with pread(): the file itself
 * if that will do, or else a temporary copy. It must be called before any of the input is consumed.
 */
int sp_input_open_seekable (SpInput *self, guint64 *size, GError **error);

/* Why the content ended early, or NULL. Known once the end has been peeked at. */
const char *sp_input_get_damage (const SpInput *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpInput, sp_input_free)

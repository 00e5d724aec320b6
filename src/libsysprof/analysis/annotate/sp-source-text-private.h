/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "binary/sp-symbol-options.h"
#include "document/sp-document.h"

/* A source file, as valid UTF-8 with `\n` line ends. */
typedef struct
{
  char *path; /* where it was found, or NULL if that was in the capture */
  char *text;
  GArray *line_starts; /* guint32 offsets, and one more for the end */
  gint64 modified;     /* in microseconds since 1970 */
} SpSourceText;

/* Looks for the file that the debug info calls @path: in the capture, and then in several places on
 * disk. On failure, the error is that for the most likely place.
 */
SpSourceText *sp_source_text_open (SpDocument *document,
                                   const char *path,
                                   SpSymbolOptions *options,
                                   GError **error);
void sp_source_text_free (SpSourceText *self);

/* The name under which a capture holds the source file @path. */
char *sp_source_get_embedded_name (const char *path);

guint sp_source_text_get_n_lines (const SpSourceText *self);

/* Copies line @number, counting from 1, into @strings. NULL if there is no such line. */
const char *sp_source_text_get_line (const SpSourceText *self, guint number, GStringChunk *strings);

/* In microseconds since 1970, or 0 if it is not known. A source file that was modified later may
 * not be the one that was compiled.
 */
gint64 sp_get_end_of_recording (SpDocument *document);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSourceText, sp_source_text_free)

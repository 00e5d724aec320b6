/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/io/sp-input-private.h"

/* Splits UTF-8 text into lines that end in LF, CRLF or CR, and drops byte-order marks. */

#define SP_MAX_LINE_LENGTH (64 * 1024 * 1024)

/* @line has a NUL at @length and may contain other NULs. The callback may modify it. It need not be
 * valid UTF-8. @number counts from 1.
 */
typedef gboolean (
    *SpLineFunc) (char *line, gsize length, guint64 number, gpointer user_data, GError **error);

/* Calls @func for each line until it fails. The last line of a damaged input is left out, since it
 * may be cut anywhere.
 */
gboolean sp_lines_read (SpInput *input, SpLineFunc func, gpointer user_data, GError **error);

/* The same for the first bytes of a file. The last line may be cut. */
gboolean sp_lines_read_head (const guint8 *head, gsize size, SpLineFunc func, gpointer user_data);

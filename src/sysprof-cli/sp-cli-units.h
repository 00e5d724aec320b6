/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Values as people type them. Errors are of G_OPTION_ERROR, and name the @option. */

/* 90, 0.5, 200ms, 15m, 12h, 14d or 2w. */
gboolean
sp_cli_parse_seconds (const char *option, const char *text, double *seconds, GError **error);

/* 4096, 512M or 1.5GiB, in powers of 1024. */
gboolean sp_cli_parse_size (const char *option, const char *text, guint64 *bytes, GError **error);

/* Parses a date into microseconds since 1970. Accepts ISO 8601 (local time unless it has a zone),
 * `today`, `yesterday`, `now`, a time ago such as 12h, or seconds since 1970.
 */
gboolean sp_cli_parse_date (const char *option, const char *text, gint64 *time, GError **error);

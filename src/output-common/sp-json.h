/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The values of JSON, for the exporters and for the reports of sysprof-cli. Both write as they go,
 * because json-glib would hold the whole output in memory, at many times its size.
 */

/* Appends @text in quotes. Bytes that are not UTF-8 become U+FFFD. Characters that could control a
 * terminal or reorder the text around them are escaped.
 */
void sp_json_append_string (GString *out, const char *text);

/* Appends @value to @n_digits significant digits, whatever the locale, or `null` if it is not
 * finite.
 */
void sp_json_append_double (GString *out, double value, guint n_digits);

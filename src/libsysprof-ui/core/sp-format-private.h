/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

/* These format numbers for display, in the user's locale. The caller frees the result. */

char *sp_ui_format_count (guint64 count);         /* 4,180 */
char *sp_ui_format_percent (double fraction);     /* 12.3%, <0.1% */
char *sp_ui_format_duration (gint64 nanoseconds); /* 4.20 s, 312 ms, 1.50 µs */
char *sp_ui_format_number (double value);         /* 0.25, 17, 1,204, 3.20 M */

/* A time since the start of the capture, with enough digits to tell apart times that are @step
 * nanoseconds apart.
 */
char *sp_ui_format_time (gint64 nanoseconds, gint64 step);

/* A weight in a table whose heading names the unit: 4,180, 312 ms or 1.2 MiB. */
char *sp_ui_format_weight (SpUnit unit, guint64 weight);

/* A weight in running text: 4,180 samples, 312 ms or 1.2 MiB. */
char *sp_ui_format_amount (SpUnit unit, guint64 weight);

/* What a column of weights is called: "Samples", "Time", "Size" or "Count". */
const char *sp_ui_unit_title (SpUnit unit);

/* The same two for the weights of @metric, in real units: samples count as the time that they stand
 * for, where that is known.
 */
char *sp_ui_format_cost (const SpDocumentMetric *metric, guint64 weight);
const char *sp_ui_cost_title (const SpDocumentMetric *metric);

/* A value of @counter, with its unit if that is known. */
char *sp_ui_format_level (const SpDocumentCounter *counter, double value);

/* What a metric is called: "CPU", "Critical Path"… */
char *sp_ui_format_metric (const char *name);

/* @text on one line, with no control characters, and cut in the middle to @max_chars. */
char *sp_ui_format_line (const char *text, guint max_chars);

/* The name of a function, with templates shortened and no control characters. */
char *sp_ui_format_function (SpDocument *document, guint function);

/* "inlined", "partly inlined" or NULL. */
const char *sp_ui_describe_inlining (SpDocument *document, guint function);

/* The file name of the function's module, or "". */
char *sp_ui_format_module (SpDocument *document, guint function);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The output of `record --last`. */
typedef struct _SpCliFlight SpCliFlight;

/* The first save goes to @output, which was opened as @path with @flags. Later ones open it anew.
 */
SpCliFlight *sp_cli_flight_new (SpOutputFile *output,
                                const char *path,
                                SpOutputFlags flags,
                                double seconds,
                                GError **error);
void sp_cli_flight_free (SpCliFlight *self);

SpCaptureWriter *sp_cli_flight_get_writer (SpCliFlight *self);

/* Saves what led up to now, as soon as the last samples are in. It gets a numbered name too, so
 * that the next one does not replace it.
 */
void sp_cli_flight_snapshot (SpCliFlight *self);

/* Once the recording has stopped: saves what led up to @end_time. */
gboolean sp_cli_flight_finish (SpCliFlight *self, gint64 end_time, GError **error);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The output of `record --last`. */
typedef struct _SpCliFlight SpCliFlight;

/* The first save goes to @output, which was opened as @path with @flags. Later saves open @path
 * again.
 */
SpCliFlight *sp_cli_flight_new (SpOutputFile *output,
                                const char *path,
                                SpOutputFlags flags,
                                double seconds,
                                GError **error);
void sp_cli_flight_free (SpCliFlight *self);

SpCaptureWriter *sp_cli_flight_get_writer (SpCliFlight *self);

/* Saves the last seconds before now, as soon as their samples have reached the writer. The file
 * also gets a numbered name, so that the next snapshot does not replace it.
 */
void sp_cli_flight_snapshot (SpCliFlight *self);

/* Saves the last seconds before @end_time. Call it after the recording has stopped. */
gboolean sp_cli_flight_finish (SpCliFlight *self, gint64 end_time, GError **error);

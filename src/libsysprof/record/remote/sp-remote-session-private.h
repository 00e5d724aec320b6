/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/profiler/sp-session-private.h"

/* A recording that another machine makes. Its frames are written to @writer as they come. */
extern const SpSessionClass sp_remote_session_class;

/* Of @spawnable only the standard streams are used, and its terminal also for ssh's questions. */
gpointer sp_remote_session_new (const char *host,
                                GVariant *options,
                                SpSpawnable *spawnable,
                                gboolean has_command,
                                SpCaptureWriter *writer,
                                const SpSessionCallbacks *callbacks,
                                GObject *user_data);

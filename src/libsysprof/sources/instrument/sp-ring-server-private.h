/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <collector/sp-ring-protocol-private.h>

#include "record/sp-recording-private.h"
#include "record/sp-spawnable.h"

/* A thread that accepts the rings of a spawned command and its descendants, and reads them. */
typedef struct _SpRingServer SpRingServer;

/* Tells @spawnable how to reach the server. The limits are those of traced calls, and may be 0. */
SpRingServer *sp_ring_server_new (SpRecording *recording,
                                  SpSpawnable *spawnable,
                                  guint max_depth,
                                  gint64 min_duration,
                                  GError **error);

/* Makes the thread read the rings once more and end. It then triggers the wakeup @done (nullable),
 * of which it takes ownership.
 */
void sp_ring_server_stop (SpRingServer *self, GSource *done);

/* Once it has stopped: whether any ring of @kind came. */
gboolean sp_ring_server_has_seen (SpRingServer *self, SpRingKind kind);

/* Stops, and waits for the last frame. */
void sp_ring_server_free (SpRingServer *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <collector/sp-ring-protocol-private.h>

#include "record/sp-recording-private.h"
#include "record/sp-spawnable.h"

/* A thread that accepts the rings of the targets and their descendants, and reads them. */
typedef struct _SpRingServer SpRingServer;

/* Tells @spawnable (nullable) how to reach the server. The limits are those of traced calls, and
 * may be 0. */
SpRingServer *sp_ring_server_new (SpRecording *recording,
                                  SpSpawnable *spawnable,
                                  guint max_depth,
                                  gint64 min_duration,
                                  GError **error);

/* The value of SP_RING_VARIABLE that leads to it. */
const char *sp_ring_server_get_address (SpRingServer *self);

/* Makes the thread search the running processes for leaks. It then triggers the wakeup @done, of
 * which it takes ownership. Call it once at most.
 */
void sp_ring_server_search (SpRingServer *self, GSource *done);

/* Makes the thread read the rings once more and end. It then triggers the wakeup @done (nullable),
 * of which it takes ownership.
 */
void sp_ring_server_stop (SpRingServer *self, GSource *done);

/* Once it has stopped: whether any ring of @kind came. */
gboolean sp_ring_server_has_seen (SpRingServer *self, SpRingKind kind);

/* Stops, and waits for the last frame. */
void sp_ring_server_free (SpRingServer *self);

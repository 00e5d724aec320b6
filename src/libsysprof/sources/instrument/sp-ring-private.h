/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <collector/sp-ring-protocol-private.h>

#include "sources/instrument/sp-stream-private.h"

/* The reading end of a shared-memory ring. The program can write anything to it at any time. So
 * bytes are copied out before they are parsed, and the only position that we take from it is the
 * tail, after checking it.
 */
typedef struct _SpRing SpRing;

/* More than the largest record. */
#define SP_RING_CHUNK_SIZE (128 * 1024)

/* Both take @stream, and return NULL on failure. */

/* Maps a ring that our client made. @fd stays the caller's. */
SpRing *sp_ring_open (int fd, SpStream *stream);
/* Makes a ring for GNOME Sysprof's client, and gives the descriptor to send to it. */
SpRing *sp_ring_create_foreign (SpStream *stream, int *fd);

/* Frees the ring, and adds a notice if any of its events were lost. */
void sp_ring_free (SpRing *self);

SpStream *sp_ring_get_stream (SpRing *self);

/* Passes what the ring holds now to its stream, using @chunk as the buffer. Returns the number of
 * bytes, or -1 if the ring has ended and should be freed.
 */
gssize sp_ring_drain (SpRing *self, guint8 *chunk);

/* A thread that has written SP_RECORD_EXIT is not told that it has been read, until this is called.
 */
void sp_ring_resume (SpRing *self);

/* Gives the stream's heap what a search has to know of this ring. */
void sp_ring_update_heap (SpRing *self);
guint64 sp_ring_get_birth (SpRing *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/remote/sp-remote-link-private.h"

/* Carries the streams of one recording over a link, in both directions. Each stream has one piece
 * on its way at a time, so a reader that is slow holds up its own writer and nothing else.
 */
typedef struct _SpRelay SpRelay;

SpRelay *sp_relay_new (GDBusConnection *link);
void sp_relay_free (SpRelay *self);

/* Takes @fd, and sends what can be read from it. If @is_spool, it is a file that is still being
 * written, and what was sent is removed from it.
 */
void sp_relay_send (SpRelay *self, guint stream, int fd, gboolean is_spool);

/* Takes @fd, and writes to it what arrives. */
void sp_relay_receive (SpRelay *self, guint stream, int fd);

/* Handles a call of Write. */
void sp_relay_handle_write (SpRelay *self, GDBusMethodInvocation *invocation);

/* Sends what is there to be read now, and no more. Returns whether that is done. */
gboolean sp_relay_drain (SpRelay *self);

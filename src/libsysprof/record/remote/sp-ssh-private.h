/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/remote/sp-remote-link-private.h"

/* The user's ssh, with `sysprof-cli --serve` at its other end. */
typedef struct
{
  char *host;
  GSubprocess *process;
  GDBusConnection *link; /* not started */
  int messages;          /* a file with what ssh has written to standard error */
} SpSsh;

/* Logs in, and blocks meanwhile. ssh asks its questions on @terminal or, if that is -1, wherever it
 * would by itself.
 */
SpSsh *sp_ssh_connect (const char *host, int terminal, GCancellable *cancellable, GError **error);

/* Ends ssh, and so all that it runs. */
void sp_ssh_free (SpSsh *self);

/* The error for a link that has closed too early. */
GError *sp_ssh_explain_loss (SpSsh *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSsh, sp_ssh_free)

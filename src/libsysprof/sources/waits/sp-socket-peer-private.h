/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The other end of a socket. */
typedef struct
{
  char name[112];      /* such as 127.0.0.1:6379 or /run/app.sock. Empty if it has none */
  guint64 inode;       /* 0 unless it is on this machine and has been accepted */
  gboolean is_awaited; /* the socket listens for connections */
} SpSocketPeer;

/* Asks the kernel's tables about the socket @inode of @pid, with the @protocol of its SpOpenFile.
 * The socket itself is not touched. It can take some milliseconds.
 */
SpSocketPeer sp_socket_find_peer (gint32 pid, const char *protocol, guint64 inode);

/* The same for a socket that is known to be of the Unix domain. */
SpSocketPeer sp_socket_find_unix_peer (guint64 inode);

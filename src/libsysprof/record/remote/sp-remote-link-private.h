/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* A recording on another machine has a client here, and `sysprof-cli --serve` there. They speak
 * peer-to-peer D-Bus through the standard streams of ssh, so no argument ever meets a shell.
 * sp-remote-link.c has the two interfaces.
 */

/* The server's first line. What a login script prints before it is skipped. */
#define SP_REMOTE_GREETING "Sysprof SP serves version "
#define SP_REMOTE_VERSION "1"

/* What Write carries. The first three are the command's standard streams. */
enum
{
  SP_REMOTE_CAPTURE = 3,
  SP_REMOTE_N_STREAMS,
};

/* Handles a call on the interface of this end, and takes @invocation. */
typedef void (*SpRemoteCallFunc) (const char *method,
                                  GVariant *parameters,
                                  GDBusMethodInvocation *invocation,
                                  gpointer user_data);

/* Does not handle messages yet. */
GDBusConnection *sp_remote_link_new (GInputStream *input, GOutputStream *output, GError **error);

/* Begins to handle messages, in the thread-default main context, and closes the link if the other
 * end does not answer for a minute. Returns the id of the exported object.
 */
guint sp_remote_link_start (GDBusConnection *link,
                            gboolean is_server,
                            SpRemoteCallFunc func,
                            gpointer user_data);

/* Calls @method at the other end, with no time limit. Without @callback, no reply is expected. */
void sp_remote_link_call (GDBusConnection *link,
                          const char *method,
                          GVariant *parameters,
                          GCancellable *cancellable,
                          GAsyncReadyCallback callback,
                          gpointer user_data);

#define SP_REMOTE_INTERFACE "app.sysprof.Remote"

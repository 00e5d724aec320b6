/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* A server that we post to. Use it on one thread at a time. */
typedef struct _SpCliHttp SpCliHttp;

/* @url may have a query, which goes with each request. It must have no password. */
SpCliHttp *sp_cli_http_new (const char *url, GError **error);
void sp_cli_http_free (SpCliHttp *self);

/* Takes the login from SERVICE_USER and SERVICE_PASSWORD in @credentials, and the header
 * X-Scope-OrgID from SERVICE_TENANT, where SERVICE stands for @service.
 */
gboolean
sp_cli_http_log_in (SpCliHttp *self, GHashTable *credentials, const char *service, GError **error);

/* Returns the URL without its query, which makes it safe to show in messages. */
const char *sp_cli_http_get_name (SpCliHttp *self);

typedef struct
{
  const char *path;              /* appended to the URL unless it is already there; nullable */
  const char *const *parameters; /* names and values in turn */
  GBytes *body;
  gboolean compresses;

  /* Called once the connection is made, before the body is sent. Nullable. */
  void (*on_reached) (gpointer user_data);
  gpointer user_data;

  guint status; /* set to the HTTP status, or 0 if there was no response */
} SpCliRequest;

/* Sends @request, and blocks until the server responds. Returns the body of a successful response.
 */
GInputStream *sp_cli_http_post (SpCliHttp *self,
                                SpCliRequest *request,
                                GCancellable *cancellable,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliHttp, sp_cli_http_free)

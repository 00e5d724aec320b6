/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* The control socket in a store's directory, on which the collector receives requests. A request
 * and its answer are one packet each.
 */
typedef struct _SpCliControl SpCliControl;

/* Handles a request. It must call sp_cli_control_answer(), now or later. */
typedef void (*SpCliControlFunc) (GSocket *client,
                                  const char *verb,
                                  const char *argument,
                                  gpointer user_data);

/* The caller must be the store's writer. */
SpCliControl *
sp_cli_control_new (const char *store, SpCliControlFunc func, gpointer user_data, GError **error);
void sp_cli_control_free (SpCliControl *self);

/* Takes ownership of @client. The client prints @text on standard output. @error is nullable. */
void sp_cli_control_answer (GSocket *client, const char *text, const GError *error);

/* The client's side: sends a request and returns the answer. Fails with G_IO_ERROR_NOT_CONNECTED if
 * no collector is running.
 */
char *
sp_cli_control_ask (const char *store, const char *verb, const char *argument, GError **error);

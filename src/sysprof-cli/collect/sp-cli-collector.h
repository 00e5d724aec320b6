/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "collect/sp-cli-control.h"
#include "fleet/sp-cli-fleet.h"

/* A running `collect run`. */
typedef struct
{
  SpScheduler *scheduler;
  GPtrArray *uploaders;
  GCancellable *leaving;
  guint n_requests; /* requests that have not been answered yet */
} SpCliCollector;

/* An SpCliControlFunc. */
void sp_cli_collector_handle_request (GSocket *client,
                                      const char *verb,
                                      const char *argument,
                                      gpointer collector);

/* Turns the raw captures into profiles, and wakes the uploaders. Takes ownership of @client
 * (nullable), and answers it when that is done.
 */
void sp_cli_collector_process (SpCliCollector *self, GSocket *client);

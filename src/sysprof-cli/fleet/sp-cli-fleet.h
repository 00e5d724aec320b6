/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

#include "fleet/sp-cli-http.h"

/* One profile on its way to a server. */
typedef struct
{
  SpStore *store;
  SpStoreEntry *entry;
  SpDocument *document;
  const char *host;
  GPtrArray *labels; /* KEY=VALUE */
  const char *url;

  /* Call this for each part that is given up. The others are still sent. */
  void (*set_aside) (gpointer data, const SpStoreEntry *entry, const GError *error);
  gpointer data;
} SpCliShipment;

typedef enum
{
  SP_CLI_DELIVERED,
  SP_CLI_RETRY,
  SP_CLI_GIVEN_UP,
} SpCliDelivery;

/* What the store remembers for each server. */
typedef enum
{
  SP_CLI_BOOKMARK_DONE,      /* the last profile that was dealt with */
  SP_CLI_BOOKMARK_BEGUN,     /* the last profile of which a part was sent */
  SP_CLI_BOOKMARK_N_PARTS,   /* how many of its parts */
  SP_CLI_BOOKMARK_SET_ASIDE, /* the last profile that was given up */
  SP_CLI_BOOKMARK_N_SET_ASIDE,
  SP_CLI_N_BOOKMARKS,
} SpCliBookmark;

guint64 sp_cli_bookmark_get (SpStore *store, const char *url, SpCliBookmark which);
gboolean sp_cli_bookmark_set (SpStore *store,
                              const char *url,
                              SpCliBookmark which,
                              guint64 value,
                              GError **error);

/* Sets @error unless it was delivered. */
typedef SpCliDelivery (*SpCliSendFunc) (SpCliHttp *server,
                                        const SpCliShipment *shipment,
                                        GCancellable *cancellable,
                                        GError **error);

SpCliDelivery sp_cli_clickhouse_send (SpCliHttp *server,
                                      const SpCliShipment *shipment,
                                      GCancellable *cancellable,
                                      GError **error);
SpCliDelivery sp_cli_pyroscope_send (SpCliHttp *server,
                                     const SpCliShipment *shipment,
                                     GCancellable *cancellable,
                                     GError **error);

/* Has the server add up the profiles that pass @filter. */
SpDocument *
sp_cli_clickhouse_fetch (SpCliHttp *server, const SpStoreFilter *filter, GError **error);

/* Fetches those that do not pass @except (nullable), each as a run. Of very many, it takes some. */
SpDocument *sp_cli_clickhouse_fetch_runs (SpCliHttp *server,
                                          const SpStoreFilter *filter,
                                          const SpStoreFilter *except,
                                          GError **error);

/* Returns the credentials from the environment, overridden by those in the file @path (nullable).
 */
GHashTable *sp_cli_read_credentials (const char *path, GError **error);

/* A thread that sends each profile of a store to one server, and backs off while that fails. */
typedef struct _SpCliUploader SpCliUploader;

/* Takes ownership of @server. The upload's progress is kept in the store, in bookmarks for @url.
 */
SpCliUploader *
sp_cli_uploader_new (SpStore *store, SpCliHttp *server, const char *url, SpCliSendFunc send);

/* Tries once more to send the waiting profiles, for a few seconds at most, and frees @self. */
void sp_cli_uploader_free (SpCliUploader *self);

/* Tells the uploader that the store has a new profile. */
void sp_cli_uploader_wake (SpCliUploader *self);

/* A line for `collect status`. */
char *sp_cli_uploader_describe (SpCliUploader *self, const GPtrArray *entries);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-settings-file.h"
#include "fleet/sp-cli-fleet.h"

static const char *const keys[] = { "CLICKHOUSE_USER",    "CLICKHOUSE_PASSWORD", "PYROSCOPE_USER",
                                    "PYROSCOPE_PASSWORD", "PYROSCOPE_TENANT",    NULL };

static gboolean
take_line (const char *key, const char *value, gpointer credentials, GError **error)
{
  /* The error does not quote the line, which may be a bare password. */
  if (value == NULL || !g_strv_contains (keys, key))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           "a line must begin with CLICKHOUSE_USER=, CLICKHOUSE_PASSWORD=, "
                           "PYROSCOPE_USER=, PYROSCOPE_PASSWORD= or PYROSCOPE_TENANT=");
      return FALSE;
    }

  g_hash_table_insert (credentials, g_strdup (key), g_strdup (value));
  return TRUE;
}

GHashTable *
sp_cli_read_credentials (const char *path, GError **error)
{
  g_autoptr (GHashTable) credentials =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (const char *const *key = keys; *key != NULL; key++)
    if (g_getenv (*key) != NULL)
      take_line (*key, g_getenv (*key), credentials, NULL);

  return path == NULL || sp_cli_read_settings (path, take_line, credentials, error)
             ? g_steal_pointer (&credentials)
             : NULL;
}

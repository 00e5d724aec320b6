/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"

#define TABLE "sysprof_samples"
#define KEY_COLUMNS "metric, unit, period, process, thread, stack"

/* The timeline of a report has about this many steps at most. */
#define MAX_STEPS 200

static const char create_table[] =
    "CREATE TABLE IF NOT EXISTS " TABLE " ("
    "time DateTime, profile String, host String, tag String, labels Array(String), "
    "metric String, unit String, period UInt64, process String, thread String, stack String, "
    "weight UInt64, line UInt64 MATERIALIZED sipHash64(" KEY_COLUMNS ")"
    ") ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(time) ORDER BY (time, profile, line)";

static GInputStream *
run_sql (SpCliHttp *server, const char *sql, GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) body = g_bytes_new (sql, strlen (sql));
  /* Have the server finish the query before it answers. Otherwise an error could come in the middle
   * of a response whose status already said success.
   */
  SpCliRequest request = { NULL, (const char *[]){ "wait_end_of_query", "1", NULL }, body };

  return sp_cli_http_post (server, &request, cancellable, error);
}

/* Escapes every byte that could be special in SQL or in a tab-separated line. */
static void
append_escaped (GString *out, const char *text)
{
  for (; *text != 0; text++)
    if (g_ascii_isalnum (*text) || strchr (" -./:=_", *text) != NULL)
      g_string_append_c (out, *text);
    else
      g_string_append_printf (out, "\\x%02X", (guchar) *text);
}

static void
append_literal (GString *out, const char *text)
{
  append_escaped (g_string_append_c (out, '\''), text);
  g_string_append_c (out, '\'');
}

/* Sending a profile again does no harm: reports count equal rows once. */
SpCliDelivery
sp_cli_clickhouse_send (SpCliHttp *server,
                        const SpCliShipment *shipment,
                        GCancellable *cancellable,
                        GError **error)
{
  const char *const parameters[] = {
    "query",
    "INSERT INTO " TABLE " (time, profile, host, tag, labels, " KEY_COLUMNS
    ", weight) FORMAT TabSeparated",
    /* Without this, a Distributed table reports success before it has forwarded the rows. */
    "insert_distributed_sync",
    "1",
    NULL,
  };
  g_autoptr (GString) prefix = g_string_new (NULL);
  g_autoptr (GInputStream) answer = NULL;
  g_autoptr (GBytes) rows = NULL;
  SpCliRequest request = { NULL, parameters, .compresses = TRUE };

  g_string_printf (prefix, "%010" G_GINT64_FORMAT "\t%s\t", shipment->entry->start / G_USEC_PER_SEC,
                   shipment->entry->id);
  append_escaped (prefix, shipment->host);
  append_escaped (g_string_append_c (prefix, '\t'), shipment->entry->tag ?: "");
  g_string_append (prefix, "\t[");
  for (guint i = 0; i < shipment->labels->len; i++)
    append_literal (g_string_append (prefix, i > 0 ? "," : ""), shipment->labels->pdata[i]);
  g_string_append (prefix, "]\t");

  request.body = rows = sp_document_to_stack_rows (shipment->document, prefix->str);
  if (g_bytes_get_size (rows) == 0 ||
      (answer = sp_cli_http_post (server, &request, cancellable, error)) != NULL)
    return SP_CLI_DELIVERED;

  /* The table is created only after the insert has found it missing, so a user whose table exists
   * needs no right to create tables.
   */
  if (request.status != 404)
    return SP_CLI_RETRY;

  g_clear_error (error);
  if ((answer = run_sql (server, create_table, cancellable, error)) == NULL)
    return SP_CLI_RETRY;

  g_clear_object (&answer);
  answer = sp_cli_http_post (server, &request, cancellable, error);
  return answer != NULL ? SP_CLI_DELIVERED : SP_CLI_RETRY;
}

/* Builds the WHERE condition for @period. The table stores times in whole seconds. */
static char *
build_condition (const SpCliPeriod *period)
{
  GString *sql = g_string_new (NULL);

  g_string_printf (
      sql, "time >= toDateTime(%" G_GINT64_FORMAT ") AND time < toDateTime(%" G_GINT64_FORMAT ")",
      CLAMP (period->since / G_USEC_PER_SEC, 86400, G_MAXINT32 * G_GINT64_CONSTANT (2)),
      CLAMP ((period->until - 1) / G_USEC_PER_SEC + 1, 86400, G_MAXINT32 * G_GINT64_CONSTANT (2)));
  if (period->tag != NULL)
    append_literal (g_string_append (sql, " AND tag = "), period->tag);

  for (const char *const *label = period->labels; label != NULL && *label != NULL; label++)
    {
      append_literal (g_string_append (sql, " AND (has(labels, "), *label);
      append_literal (g_string_append (sql, ") OR concat('host=', host) = "), *label);
      g_string_append_c (sql, ')');
    }

  return g_string_free (sql, FALSE);
}

SpDocument *
sp_cli_clickhouse_fetch (SpCliHttp *server, const SpCliPeriod *period, GError **error)
{
  g_autofree char *condition = build_condition (period);
  g_autofree char *span_sql =
      g_strdup_printf ("SELECT toUInt32(max(time)) - toUInt32(min(time)) FROM " TABLE
                       " WHERE %s FORMAT TabSeparated",
                       condition);
  g_autoptr (GInputStream) answer = run_sql (server, span_sql, NULL, error);
  g_autofree char *sql = NULL;
  char span[32] = "";
  SpDocument *document;
  gint64 step;

  if (answer == NULL || !g_input_stream_read_all (answer, span, sizeof span - 1, NULL, NULL, error))
    return NULL;

  step = CLAMP (g_ascii_strtoll (span, NULL, 10), 0, G_MAXUINT32) / MAX_STEPS + 1;
  sql = g_strdup_printf (
      "SELECT intDiv(toUInt32(time), %" G_GINT64_FORMAT ") * %" G_GINT64_FORMAT
      " AS step, " KEY_COLUMNS ", sum(weight) "
      "FROM (SELECT DISTINCT time, profile, " KEY_COLUMNS ", weight FROM " TABLE " WHERE %s) "
      "GROUP BY step, " KEY_COLUMNS " ORDER BY metric != 'cpu', metric FORMAT TabSeparated",
      step, step, condition);

  g_clear_object (&answer);
  if ((answer = run_sql (server, sql, NULL, error)) == NULL)
    return NULL;

  if ((document = sp_document_new_from_stack_rows (answer, NULL, error)) == NULL)
    g_prefix_error (error, "%s: ", sp_cli_http_get_name (server));
  return document;
}

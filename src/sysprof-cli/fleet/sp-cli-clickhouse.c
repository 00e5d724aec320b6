/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"

#define TABLE "sysprof_samples"
#define KEY_COLUMNS "metric, unit, period, process, thread, stack"

/* The timeline of a report has about this many steps at most. */
#define MAX_STEPS 200

/* A profile is sent in requests of about this many bytes, before compression. */
#define BATCH_SIZE (2 << 20)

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

typedef struct
{
  SpCliHttp *server;
  GCancellable *cancellable;
  const char *prefix; /* the columns that all rows share */
  GString *rows;
  guint status;
} Batch;

static gboolean
insert (Batch *self, GError **error)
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
  g_autoptr (GBytes) body = g_bytes_new_static (self->rows->str, self->rows->len);
  SpCliRequest request = { NULL, parameters, body, .compresses = TRUE };
  g_autoptr (GInputStream) answer =
      sp_cli_http_post (self->server, &request, self->cancellable, error);

  g_string_truncate (self->rows, 0);
  self->status = request.status;
  return answer != NULL;
}

static gboolean
add_row (const char *line, gpointer user_data, GError **error)
{
  Batch *self = user_data;

  g_string_append (self->rows, self->prefix);
  g_string_append (self->rows, line);
  return self->rows->len < BATCH_SIZE || insert (self, error);
}

/* Inserts no rows, which shows what is wrong with the login or the table whatever the profile is.
 * The table is created only if that finds it missing, so a user whose table exists needs no right
 * to create tables.
 */
static gboolean
prepare_table (Batch *self, GError **error)
{
  g_autoptr (GInputStream) answer = NULL;

  if (insert (self, error))
    return TRUE;
  if (self->status != 404)
    return FALSE;

  g_clear_error (error);
  answer = run_sql (self->server, create_table, self->cancellable, error);
  return answer != NULL;
}

/* Sending a profile again does no harm: reports count equal rows once. */
SpCliDelivery
sp_cli_clickhouse_send (SpCliHttp *server,
                        const SpCliShipment *shipment,
                        GCancellable *cancellable,
                        GError **error)
{
  g_autoptr (GString) prefix = g_string_new (NULL);
  g_autoptr (GString) rows = g_string_new (NULL);
  Batch batch = { server, cancellable, .rows = rows };

  if (!prepare_table (&batch, error))
    return SP_CLI_RETRY;

  g_string_printf (prefix, "%010" G_GINT64_FORMAT "\t%s\t", shipment->entry->start / G_USEC_PER_SEC,
                   shipment->entry->id);
  append_escaped (prefix, shipment->host);
  append_escaped (g_string_append_c (prefix, '\t'), shipment->entry->tag ?: "");
  g_string_append (prefix, "\t[");
  for (guint i = 0; i < shipment->labels->len; i++)
    append_literal (g_string_append (prefix, i > 0 ? "," : ""), shipment->labels->pdata[i]);
  g_string_append (prefix, "]\t");

  batch.prefix = prefix->str;
  if (sp_document_foreach_stack_row (shipment->document, add_row, &batch, error) &&
      (rows->len == 0 || insert (&batch, error)))
    return SP_CLI_DELIVERED;

  return batch.status == 400 || batch.status == 413 ? SP_CLI_GIVEN_UP : SP_CLI_RETRY;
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

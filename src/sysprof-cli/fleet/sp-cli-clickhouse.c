/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"
#include "output/sp-cli-message.h"

#define TABLE "sysprof_samples"
#define KEY_COLUMNS "metric, unit, period, process, thread, stack"

/* The timeline of a report has about this many steps at most. */
#define MAX_STEPS 200

/* A side of a comparison has about this many profiles at most. */
#define MAX_RUNS 2000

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
  /* This also stands for a profile without samples, which a comparison must count. */
  g_autofree char *length =
      g_strdup_printf (SP_STACK_ROW_WINDOW "\tnanoseconds\t0\t\t\t\t%" G_GINT64_FORMAT "\n",
                       sp_document_get_duration (shipment->document));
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
  if (add_row (length, &batch, error) &&
      sp_document_foreach_stack_row (shipment->document, add_row, &batch, error) &&
      (rows->len == 0 || insert (&batch, error)))
    return SP_CLI_DELIVERED;

  return batch.status == 400 || batch.status == 413 ? SP_CLI_GIVEN_UP : SP_CLI_RETRY;
}

/* Builds the WHERE condition for @filter. The table stores times in whole seconds. */
static char *
build_condition (const SpStoreFilter *filter)
{
  GString *sql = g_string_new (NULL);

  g_string_printf (
      sql, "time >= toDateTime(%" G_GINT64_FORMAT ") AND time < toDateTime(%" G_GINT64_FORMAT ")",
      CLAMP (filter->since / G_USEC_PER_SEC, 86400, G_MAXINT32 * G_GINT64_CONSTANT (2)),
      CLAMP ((filter->until - 1) / G_USEC_PER_SEC + 1, 86400, G_MAXINT32 * G_GINT64_CONSTANT (2)));
  if (filter->tag != NULL)
    append_literal (g_string_append (sql, " AND tag = "), filter->tag);

  for (const char *const *label = filter->labels; label != NULL && *label != NULL; label++)
    {
      append_literal (g_string_append (sql, " AND (has(labels, "), *label);
      append_literal (g_string_append (sql, ") OR concat('host=', host) = "), *label);
      g_string_append_c (sql, ')');
    }

  return g_string_free (sql, FALSE);
}

/* Gives a number from 0 to G_MAXUINT32, or -1 on failure. */
static gint64
ask_number (SpCliHttp *server, const char *expression, const char *condition, GError **error)
{
  g_autofree char *sql = g_strdup_printf ("SELECT %s FROM " TABLE " WHERE %s FORMAT TabSeparated",
                                          expression, condition);
  g_autoptr (GInputStream) answer = run_sql (server, sql, NULL, error);
  char text[32] = "";

  if (answer == NULL || !g_input_stream_read_all (answer, text, sizeof text - 1, NULL, NULL, error))
    return -1;
  return CLAMP (g_ascii_strtoll (text, NULL, 10), 0, G_MAXUINT32);
}

static SpDocument *
ask_rows (SpCliHttp *server,
          const char *sql,
          SpDocument *(*read_rows) (GInputStream *, GCancellable *, GError **),
          GError **error)
{
  g_autoptr (GInputStream) answer = run_sql (server, sql, NULL, error);
  SpDocument *document = answer != NULL ? read_rows (answer, NULL, error) : NULL;

  if (answer != NULL && document == NULL)
    g_prefix_error (error, "%s: ", sp_cli_http_get_name (server));
  return document;
}

SpDocument *
sp_cli_clickhouse_fetch (SpCliHttp *server, const SpStoreFilter *filter, GError **error)
{
  g_autofree char *condition = build_condition (filter);
  gint64 span = ask_number (server, "toUInt32(max(time)) - toUInt32(min(time))", condition, error);
  gint64 step = span / MAX_STEPS + 1;
  g_autofree char *sql = g_strdup_printf (
      "SELECT intDiv(toUInt32(time), %" G_GINT64_FORMAT ") * %" G_GINT64_FORMAT
      " AS step, " KEY_COLUMNS ", sum(weight) "
      "FROM (SELECT DISTINCT time, profile, " KEY_COLUMNS ", weight FROM " TABLE " WHERE %s) "
      "GROUP BY step, " KEY_COLUMNS " ORDER BY metric != 'cpu', metric FORMAT TabSeparated",
      step, step, condition);

  return span >= 0 ? ask_rows (server, sql, sp_document_new_from_stack_rows, error) : NULL;
}

SpDocument *
sp_cli_clickhouse_fetch_runs (SpCliHttp *server,
                              const SpStoreFilter *filter,
                              const SpStoreFilter *except,
                              GError **error)
{
  g_autofree char *taken = build_condition (filter);
  g_autofree char *left = except != NULL ? build_condition (except) : g_strdup ("0");
  g_autofree char *condition = g_strdup_printf ("%s AND NOT (%s)", taken, left);
  gint64 n_profiles = ask_number (server, "uniq(profile)", condition, error);
  guint stride = MAX (n_profiles - 1, 0) / MAX_RUNS + 1;
  g_autofree char *sql = g_strdup_printf (
      "SELECT DISTINCT profile, " KEY_COLUMNS ", weight FROM " TABLE
      " WHERE %s AND sipHash64(profile) %% %u = 0 ORDER BY profile, metric != '" SP_STACK_ROW_WINDOW
      "', metric != 'cpu', metric FORMAT TabSeparated",
      condition, stride);

  if (stride > 1)
    sp_cli_notice ("a side has about %" G_GINT64_FORMAT " windows, so one in %u is taken at random",
                   n_profiles, stride);
  return n_profiles >= 0 ? ask_rows (server, sql, sp_document_new_from_window_rows, error) : NULL;
}

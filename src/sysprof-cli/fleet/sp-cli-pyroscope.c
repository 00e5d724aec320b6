/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"

#define DEFAULT_SERVICE "sysprof"
#define SERVICE_LABEL "service_name="

/* By default the server takes 16,000 samples in a profile, and 2 MB at once. */
#define MAX_PART_SAMPLES 15000
#define MAX_PART_SIZE (1 << 20)

/* It takes nothing older than this either. */
#define MAX_AGE G_TIME_SPAN_HOUR

/* Pyroscope's label syntax has no escapes, so characters that would end a label are replaced. */
static void
append_word (GString *out, const char *text, gsize length, const char *allowed)
{
  for (gsize i = 0; i < length; i++)
    g_string_append_c (out, g_ascii_isalnum (text[i]) || strchr (allowed, text[i]) != NULL ? text[i]
                                                                                           : '_');
}

static void
append_label (GString *out, const char *key, gsize key_length, const char *value)
{
  append_word (g_string_append (out, out->str[out->len - 1] != '{' ? "," : ""), key, key_length,
               "");
  append_word (g_string_append_c (out, '='), value, strlen (value), "+-./:@");
}

/* SERVICE{KEY=VALUE,...} */
static char *
build_name (const SpCliShipment *shipment)
{
  g_autoptr (GString) service = g_string_new (NULL);
  GString *name = g_string_new ("{");

  append_label (name, "host", strlen ("host"), shipment->host);
  if (shipment->entry->tag != NULL)
    append_label (name, "tag", strlen ("tag"), shipment->entry->tag);

  for (guint i = 0; i < shipment->labels->len; i++)
    {
      const char *label = shipment->labels->pdata[i];
      const char *value = label + strcspn (label, "=") + (strchr (label, '=') != NULL);

      if (g_str_has_prefix (label, SERVICE_LABEL))
        append_word (service, value, strlen (value), "-.");
      else
        append_label (name, label, strcspn (label, "="), value);
    }

  g_string_prepend (name, service->len > 0 ? service->str : DEFAULT_SERVICE);
  return g_string_free (g_string_append_c (name, '}'), FALSE);
}

typedef struct
{
  const SpCliShipment *shipment;
  guint part;
  gboolean was_reached;
} Attempt;

/* Pyroscope adds up everything that it receives, so a part that is sent twice counts twice. It
 * is therefore marked as sent as soon as it could arrive, in case we are killed, and the mark is
 * undone only if the server says that it did not take the part.
 */
static void
on_reached (gpointer user_data)
{
  Attempt *attempt = user_data;
  const SpCliShipment *shipment = attempt->shipment;

  attempt->was_reached = TRUE;
  sp_cli_bookmark_set (shipment->store, shipment->url, SP_CLI_BOOKMARK_N_PARTS, attempt->part + 1,
                       NULL);
}

/* Status 422 stands both for a bad profile and for trouble inside the server. The text tells which.
 * A profile that is too old by now would be refused anyway, so it holds up no others.
 */
static gboolean
is_refused_for_good (const SpCliShipment *shipment, guint status, const char *message)
{
  if (status == 422)
    return strstr (message, "invalid_argument") != NULL ||
           strstr (message, "parsing IngestInput") != NULL ||
           g_get_real_time () - shipment->entry->start > MAX_AGE;

  return status == 400 || status == 413;
}

static SpCliDelivery
send_part (SpCliHttp *server,
           Attempt attempt,
           SpCliRequest request,
           GCancellable *cancellable,
           GError **error)
{
  const SpCliShipment *shipment = attempt.shipment;
  g_autoptr (GInputStream) answer = NULL;

  request.on_reached = on_reached;
  request.user_data = &attempt;
  if ((answer = sp_cli_http_post (server, &request, cancellable, error)) != NULL)
    return SP_CLI_DELIVERED;

  /* With no response, or one from a proxy that timed out, it may have arrived. */
  if ((attempt.was_reached && request.status == 0) || request.status == 504 ||
      is_refused_for_good (shipment, request.status, (*error)->message))
    return SP_CLI_GIVEN_UP;

  sp_cli_bookmark_set (shipment->store, shipment->url, SP_CLI_BOOKMARK_N_PARTS, attempt.part, NULL);
  return SP_CLI_RETRY;
}

/* Returns how many parts were sent before. */
static guint
begin_parts (const SpCliShipment *shipment)
{
  SpStore *store = shipment->store;

  if (sp_cli_bookmark_get (store, shipment->url, SP_CLI_BOOKMARK_BEGUN) == shipment->entry->serial)
    return (guint) sp_cli_bookmark_get (store, shipment->url, SP_CLI_BOOKMARK_N_PARTS);

  sp_cli_bookmark_set (store, shipment->url, SP_CLI_BOOKMARK_N_PARTS, 0, NULL);
  sp_cli_bookmark_set (store, shipment->url, SP_CLI_BOOKMARK_BEGUN, shipment->entry->serial, NULL);
  return 0;
}

SpCliDelivery
sp_cli_pyroscope_send (SpCliHttp *server,
                       const SpCliShipment *shipment,
                       GCancellable *cancellable,
                       GError **error)
{
  gint64 start = shipment->entry->start / G_USEC_PER_SEC;
  gint64 period = sp_document_get_metric (shipment->document, 0)->period;
  g_autofree char *name = build_name (shipment);
  g_autofree char *from = g_strdup_printf ("%" G_GINT64_FORMAT, start);
  g_autofree char *until = g_strdup_printf (
      "%" G_GINT64_FORMAT,
      start + MAX ((sp_document_get_duration (shipment->document) + 500000000) / 1000000000, 1));
  g_autofree char *rate =
      g_strdup_printf ("%" G_GINT64_FORMAT, period > 0 ? MAX (1000000000 / period, 1) : 100);
  g_autoptr (GPtrArray) parts =
      sp_document_to_pprof_parts (shipment->document, MAX_PART_SAMPLES, MAX_PART_SIZE, error);
  SpCliRequest request = {
    "/ingest",
    (const char *[]){ "name", name, "from", from, "until", until, "format", "pprof", "sampleRate",
                      rate, "spyName", "sysprof", NULL },
  };

  if (parts == NULL)
    return SP_CLI_RETRY;

  for (guint i = begin_parts (shipment); i < parts->len; i++)
    {
      request.body = parts->pdata[i];
      if (send_part (server, (Attempt){ shipment, i }, request, cancellable, error) == SP_CLI_RETRY)
        return SP_CLI_RETRY;

      if (*error != NULL)
        shipment->set_aside (shipment->data, shipment->entry, *error);
      g_clear_error (error);
    }

  return SP_CLI_DELIVERED;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fleet/sp-cli-fleet.h"

#define DEFAULT_SERVICE "sysprof"
#define SERVICE_LABEL "service_name="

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
  gboolean was_reached;
} Attempt;

/* Pyroscope adds up everything that it receives, so a profile that is sent twice counts twice. It
 * is therefore marked as sent as soon as it could arrive, in case we are killed, and the mark is
 * undone only if the server says that it did not take the profile.
 */
static void
on_reached (gpointer user_data)
{
  Attempt *attempt = user_data;
  const SpCliShipment *shipment = attempt->shipment;

  attempt->was_reached = TRUE;
  sp_store_set_bookmark (shipment->store, shipment->bookmark, shipment->entry->serial, NULL);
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
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();
  g_autoptr (GInputStream) answer = NULL;
  g_autoptr (GBytes) pprof = NULL;
  Attempt attempt = { shipment };
  SpCliRequest request = {
    "/ingest",
    (const char *[]){ "name", name, "from", from, "until", until, "format", "pprof", "sampleRate",
                      rate, "spyName", "sysprof", NULL },
    .on_reached = on_reached,
    .user_data = &attempt,
  };

  if (sp_document_get_metric (shipment->document, 0)->total == 0)
    return SP_CLI_DELIVERED;

  if (!sp_document_export (shipment->document, NULL, SP_EXPORT_FORMAT_PPROF, stream, cancellable,
                           error) ||
      !g_output_stream_close (stream, NULL, error))
    return SP_CLI_RETRY;

  request.body = pprof = g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
  if ((answer = sp_cli_http_post (server, &request, cancellable, error)) != NULL)
    return SP_CLI_DELIVERED;

  /* Do not retry if the profile may have arrived (no response, or a proxy timed out), or if the
   * server will never accept it (400, 413, 422).
   */
  if ((attempt.was_reached && request.status == 0) || request.status == 504 ||
      request.status == 400 || request.status == 413 || request.status == 422)
    return SP_CLI_GIVEN_UP;

  if (attempt.was_reached)
    sp_store_set_bookmark (shipment->store, shipment->bookmark, shipment->entry->serial - 1, NULL);
  return SP_CLI_RETRY;
}

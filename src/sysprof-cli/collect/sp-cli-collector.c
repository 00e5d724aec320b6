/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Handles the requests that other `collect` commands send to a running collector. */

#include "collect/sp-cli-collector.h"
#include "output/sp-cli-message.h"
#include "output/sp-cli-number.h"

typedef struct
{
  SpCliCollector *collector;
  GSocket *client; /* nullable */
  gboolean is_silent;
} Request;

static Request *
request_new (SpCliCollector *collector, GSocket *client)
{
  collector->n_requests++;
  return g_memdup2 (&(Request){ collector, client }, sizeof (Request));
}

static void
finish_request (Request *request, const char *text, const GError *error)
{
  if (request->client != NULL)
    sp_cli_control_answer (request->client, text, error);
  else if (error != NULL)
    sp_cli_fail (error);

  request->collector->n_requests--;
  g_free (request);
}

static void
on_processed (GObject *scheduler, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;
  int count = sp_scheduler_process_finish (SP_SCHEDULER (scheduler), result, &error);
  g_autofree char *text =
      g_strdup_printf ("Processed %d raw capture%s.\n", count, sp_cli_plural (count));

  for (guint i = 0; i < request->collector->uploaders->len; i++)
    sp_cli_uploader_wake (request->collector->uploaders->pdata[i]);
  finish_request (request, request->is_silent ? "" : text, error);
}

void
sp_cli_collector_process (SpCliCollector *self, GSocket *client)
{
  sp_scheduler_process (self->scheduler, NULL, on_processed, request_new (self, client));
}

static void
on_shot (GObject *scheduler, GAsyncResult *result, gpointer user_data)
{
  Request *request = user_data;
  g_autoptr (GError) error = NULL;

  /* Reply only after the recording has been processed, so that the client can report on it at once.
   */
  request->is_silent = TRUE;
  if (sp_scheduler_one_shot_finish (SP_SCHEDULER (scheduler), result, &error))
    sp_scheduler_process (SP_SCHEDULER (scheduler), NULL, on_processed, request);
  else
    finish_request (request, NULL, error);
}

static void
on_reset (GObject *scheduler, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  int count = sp_scheduler_reset_finish (SP_SCHEDULER (scheduler), result, &error);
  g_autofree char *text = g_strdup_printf ("Deleted %d profile%s.\n", count, sp_cli_plural (count));

  finish_request (user_data, text, error);
}

static void
append_date (GString *text, const char *title, const SpStoreEntry *entry)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (entry->start / G_USEC_PER_SEC);
  g_autofree char *formatted = date != NULL ? g_date_time_format (date, "%F %T") : NULL;

  g_string_append_printf (text, "%-10s%s\n", title, formatted ?: "?");
}

static char *
describe (SpCliCollector *self)
{
  g_autoptr (GPtrArray) entries = sp_store_list (sp_scheduler_get_store (self->scheduler));
  GString *text = g_string_new (NULL);
  guint n_raw = 0, n_tagged = 0;
  guint64 size = 0, max_size;
  double interval, window;

  for (guint i = 0; i < entries->len; i++)
    {
      const SpStoreEntry *entry = entries->pdata[i];

      n_raw += entry->is_raw;
      n_tagged += !entry->is_raw && entry->tag != NULL;
      size += entry->size;
    }

  g_object_get (self->scheduler, "interval", &interval, "window", &window, "max-size", &max_size,
                NULL);
  g_string_append_printf (text, "State:    %s\n",
                          sp_scheduler_get_is_scheduled (self->scheduler) ? "running" : "stopped");
  g_string_append_printf (text, "Schedule: %g s every %g s\n", window, interval);
  g_string_append_printf (text, "Sampler:  %s\n", sp_scheduler_get_sampler (self->scheduler));
  g_string_append_printf (text, "Profiles: %u, %u of them tagged\n", entries->len - n_raw,
                          n_tagged);
  g_string_append_printf (text, "Raw:      %u\n", n_raw);
  g_string_append_printf (text, "Size:     %s of %s\n",
                          sp_cli_weight ((gint64) size, SP_UNIT_BYTES).text,
                          sp_cli_weight ((gint64) max_size, SP_UNIT_BYTES).text);
  if (entries->len > 0)
    {
      append_date (text, "Oldest:", entries->pdata[0]);
      append_date (text, "Newest:", entries->pdata[entries->len - 1]);
    }

  for (guint i = 0; i < self->uploaders->len; i++)
    {
      g_autofree char *line = sp_cli_uploader_describe (self->uploaders->pdata[i], entries);

      g_string_append_printf (text, "Upload:   %s\n", line);
    }

  return g_string_free (text, FALSE);
}

void
sp_cli_collector_handle_request (GSocket *client,
                                 const char *verb,
                                 const char *argument,
                                 gpointer collector)
{
  SpCliCollector *self = collector;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  if (g_cancellable_is_cancelled (self->leaving))
    g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_CLOSED, "the collector is ending");
  else if (g_str_equal (verb, "status"))
    text = describe (self);
  else if (g_str_equal (verb, "start"))
    sp_scheduler_schedule_periodic (self->scheduler, &error);
  else if (g_str_equal (verb, "stop"))
    {
      /* Reply only after the window that is being recorded has ended. */
      if (sp_scheduler_terminate_periodic (self->scheduler, &error))
        {
          Request *waiting = request_new (self, g_steal_pointer (&client));

          waiting->is_silent = TRUE;
          sp_scheduler_process (self->scheduler, NULL, on_processed, waiting);
        }
    }
  else if (g_str_equal (verb, "once"))
    sp_scheduler_one_shot (self->scheduler, argument, self->leaving, on_shot,
                           request_new (self, g_steal_pointer (&client)));
  else if (g_str_equal (verb, "process"))
    sp_cli_collector_process (self, g_steal_pointer (&client));
  else if (g_str_equal (verb, "reset"))
    sp_scheduler_reset (self->scheduler, NULL, on_reset,
                        request_new (self, g_steal_pointer (&client)));
  else
    g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         "the collector does not know this order");

  if (client != NULL)
    sp_cli_control_answer (client, text ?: "", error);
}

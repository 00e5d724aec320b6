/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/helper/sp-helper-protocol-private.h"

#include <errno.h>

#include "base/sp-packet-private.h"
#include "base/sp-regular-file-private.h"
#include "sources/perf/sp-perf-event-name-private.h"
#include "sources/sp-sampler-source-private.h"

#define MAX_EVENT_NAME 64
/* A longer command is left out of the request, and the helper reads it from /proc. */
#define MAX_COMMAND (SP_HELPER_MAX_MESSAGE_SIZE / 2)

/* A packet is its type in eight bytes, and then its body as GVariant stores it. */
static const char *const body_types[] = {
  [SP_HELPER_RECORD] = "(sutuubbbdbbiayai)",
  [SP_HELPER_ADD_PID] = "i",
  [SP_HELPER_STOP] = "(xxx)",
  [SP_HELPER_HELLO] = "u",
  [SP_HELPER_FRAMES] = "()",
  [SP_HELPER_RUNNING] = "()",
  [SP_HELPER_HOTTEST] = "a(sst)",
  [SP_HELPER_FAILED] = "s",
  [SP_HELPER_STOPPED] = "()",
};

static gboolean
refuse (const char *cause, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "malformed message: %s", cause);
  return FALSE;
}

void
sp_helper_message_clear (SpHelperMessage *self)
{
  g_clear_pointer (&self->body, g_variant_unref);
  sp_clear_fd (&self->fd);
}

gboolean
sp_helper_send (int socket, SpHelperMessageType type, GVariant *body, int fd)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (body != NULL ? body : g_variant_new ("()"));
  gsize size = sizeof (guint64) + g_variant_get_size (owned);
  g_autofree guint64 *packet = g_malloc (size);

  packet[0] = type;
  g_variant_store (owned, packet + 1);
  return size <= SP_HELPER_MAX_MESSAGE_SIZE && sp_packet_send (socket, packet, size, fd);
}

gboolean
sp_helper_message_parse (SpHelperMessage *self, gconstpointer data, gsize size, GError **error)
{
  g_autoptr (GBytes) bytes = NULL;
  guint64 type = 0;

  if (size >= sizeof type)
    memcpy (&type, data, sizeof type);
  if (type == 0 || type >= G_N_ELEMENTS (body_types))
    return refuse ("its type is not known", error);

  bytes = g_bytes_new ((const guint8 *) data + sizeof type, size - sizeof type);
  self->type = type;
  self->body = g_variant_ref_sink (
      g_variant_new_from_bytes (G_VARIANT_TYPE (body_types[type]), bytes, FALSE));

  return g_variant_is_normal_form (self->body) || refuse ("its body does not fit its type", error);
}

gboolean
sp_helper_receive (int socket, SpHelperMessage *message, GError **error)
{
  g_autofree guint8 *packet = g_malloc (SP_HELPER_MAX_MESSAGE_SIZE);
  gssize size = sp_packet_receive (socket, packet, SP_HELPER_MAX_MESSAGE_SIZE, &message->fd);

  if (size < 0 && errno == EMSGSIZE)
    return refuse ("it is too long, or has several descriptors", error);
  if (size > 0)
    return sp_helper_message_parse (message, packet, size, error);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CLOSED, "the other side has gone");
  return FALSE;
}

void
sp_helper_request_clear (SpHelperRequest *self)
{
  g_clear_pointer (&self->config.event, g_free);
  g_clear_pointer (&self->command, g_free);
  g_clear_pointer (&self->pids, g_array_unref);
}

GVariant *
sp_helper_request_encode (const SpHelperRequest *self)
{
  const SpSamplerConfig *config = &self->config;
  const char *command = self->command ?: "";

  return g_variant_new ("(sutuubbbdbbi^ay@ai)", config->event, config->frequency, config->period,
                        config->stack_size, config->ring_size, config->frame_pointers,
                        config->scheduler, config->off_cpu, self->delay, self->whole_system,
                        self->keep_secrets, self->spawned,
                        strlen (command) <= MAX_COMMAND ? command : "",
                        g_variant_new_fixed_array (G_VARIANT_TYPE_INT32, self->pids->data,
                                                   self->pids->len, sizeof (gint32)));
}

gboolean
sp_helper_request_decode (SpHelperRequest *self, GVariant *body, GError **error)
{
  SpSamplerConfig *config = &self->config;
  g_autoptr (GVariant) list = NULL;
  SpPerfEventKind kind;
  const gint32 *pids;
  gsize n_pids;

  g_variant_get (body, "(sutuubbbdbbi^ay@ai)", &config->event, &config->frequency, &config->period,
                 &config->stack_size, &config->ring_size, &config->frame_pointers,
                 &config->scheduler, &config->off_cpu, &self->delay, &self->whole_system,
                 &self->keep_secrets, &self->spawned, &self->command, &list);

  pids = g_variant_get_fixed_array (list, &n_pids, sizeof *pids);
  self->pids = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (GPid)), pids, n_pids);
  for (gsize i = 0; i < n_pids; i++)
    if (pids[i] <= 0)
      return refuse ("a pid is not positive", error);

  if (self->spawned < 0 || config->frequency < 1 || config->frequency > SP_SAMPLER_MAX_FREQUENCY ||
      config->period > G_MAXINT64 || config->stack_size < SP_SAMPLER_MIN_STACK_SIZE ||
      config->stack_size > SP_SAMPLER_MAX_STACK_SIZE ||
      config->ring_size > SP_SAMPLER_MAX_RING_SIZE ||
      !(self->delay >= 0 && self->delay <= G_MAXINT))
    return refuse ("a number is out of range", error);

  if (strlen (config->event) > MAX_EVENT_NAME)
    return refuse ("the event's name is too long", error);

  return sp_perf_event_name_parse (config->event, &kind, error);
}

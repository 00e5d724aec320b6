/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sys/socket.h>

#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

/* Events are sent together, since each sending wakes a thread of the recorder. */
#define DELAY_NS (10 * SP_MS)
#define BATCH_SIZE (512 * 1024)

/* This much piles up only while the recorder is stopped. */
#define MAX_SIZE_FOR_SAMPLES (64 * 1024 * 1024)
#define MAX_SIZE (2 * MAX_SIZE_FOR_SAMPLES)

static void
give_up (SpTracer *self)
{
  sp_clear_fd (&self->socket);
  g_byte_array_set_size (self->outbox, 0);
  self->n_sent = 0;
}

void
sp_outbox_add (SpTracer *self, SpTracerEvent event, const void *data, gsize size)
{
  const SpTraceeProcess *process =
      g_hash_table_lookup (self->processes, GINT_TO_POINTER (event.pid));
  gboolean is_reply = event.type == SP_TRACER_ANSWER || event.type == SP_TRACER_OUTCOME;
  gint64 now = sp_capture_current_time ();

  if (self->outbox->len - self->n_sent > MAX_SIZE)
    give_up (self);
  if (self->socket < 0 || (process != NULL && process->is_guest && !is_reply))
    return;

  event.size = size;
  event.time = event.time != 0 ? event.time : now;
  g_byte_array_append (self->outbox, (const guint8 *) &event, sizeof event);
  g_byte_array_append (self->outbox, data, size);

  if (is_reply || event.type == SP_TRACER_COVER ||
      (event.type == SP_TRACER_SAMPLE && process != NULL && process->is_hurried) ||
      self->outbox->len - self->n_sent >= BATCH_SIZE)
    self->send_at = now;
  else if (self->send_at == 0)
    self->send_at = now + DELAY_NS;
}

gboolean
sp_outbox_is_full (SpTracer *self)
{
  return self->outbox->len - self->n_sent > MAX_SIZE_FOR_SAMPLES;
}

gboolean
sp_outbox_send (SpTracer *self)
{
  while (self->n_sent < self->outbox->len)
    {
      gssize n_sent = send (self->socket, self->outbox->data + self->n_sent,
                            self->outbox->len - self->n_sent, MSG_DONTWAIT | MSG_NOSIGNAL);

      if (n_sent >= 0)
        self->n_sent += n_sent;
      else if (errno != EAGAIN)
        give_up (self);
      else
        break;
    }

  /* Moving the rest to the front must cost no more than sending the front did. */
  if (self->n_sent > 0 && self->n_sent >= self->outbox->len / 2)
    {
      g_byte_array_remove_range (self->outbox, 0, self->n_sent);
      self->n_sent = 0;
    }

  self->send_at = self->outbox->len > 0 ? sp_capture_current_time () + SP_MS : 0;
  return self->outbox->len == 0;
}

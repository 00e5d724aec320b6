/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-stretches-private.h"

#include "base/sp-limits.h"
#include "base/sp-parallel-private.h"

/* The results of one round are added while the next is read. */
#define STRETCHES_PER_ROUND 32

typedef struct
{
  SpPerfUnwound sample;
  SpPerfRawRecord raw; /* of a record that was declined; its size is 0 otherwise */
  guint64 position;
  gsize offset; /* of its addresses or its bytes, in words */
} Item;

typedef struct
{
  GArray *items;
  GArray *words;
  guint n_added;
  gboolean is_broken;
} Stretch;

typedef struct
{
  const SpPerfStretches *request;
  GAsyncQueue *unwinders; /* those that no thread is using */
  Stretch stretches[2 * STRETCHES_PER_ROUND];
  guint n_read;  /* before this round */
  guint n_added; /* as a whole */
} Reader;

static Stretch *
get_stretch (Reader *self, guint index)
{
  return &self->stretches[index % G_N_ELEMENTS (self->stretches)];
}

static guint64
get_bound (const Reader *self, guint index)
{
  return g_array_index (self->request->bounds, guint64, index);
}

static void
read_stretch (Reader *self, guint index)
{
  const SpPerfStretches *request = self->request;
  g_autoptr (SpPerfStream) stream =
      sp_perf_stream_new (request->fd, get_bound (self, index), get_bound (self, index + 1),
                          request->swap, SP_PERF_READ_ALL);
  SpUnwinder *unwinder = g_async_queue_try_pop (self->unwinders)
                             ?: sp_unwinder_new (request->open_func, request->open_data);
  Stretch *stretch = get_stretch (self, index);
  gsize n_words = 0;
  SpPerfRawRecord raw;

  stretch->n_added = 0;
  g_array_set_size (stretch->items, 0);
  while (sp_perf_stream_next (stream, &raw))
    {
      Item item = { .position = sp_perf_stream_tell (stream), .offset = n_words };

      g_array_set_size (stretch->words,
                        MAX (stretch->words->len, n_words + SP_MAX_STACK_DEPTH + raw.size / 8 + 1));
      item.sample.addresses = &g_array_index (stretch->words, guint64, n_words);
      if (request->unwind (request->data, unwinder, &raw, &item.sample))
        n_words += item.sample.n_addresses;
      else
        {
          item.raw = raw;
          memcpy (item.sample.addresses, raw.data, raw.size);
          n_words += raw.size / 8 + 1;
        }
      g_array_append_val (stretch->items, item);
    }

  stretch->is_broken = sp_perf_stream_get_damage (stream) != NULL;
  g_async_queue_push (self->unwinders, unwinder);
}

static Item *
get_item (Stretch *stretch, guint index)
{
  Item *item = &g_array_index (stretch->items, Item, index);

  item->sample.addresses = &g_array_index (stretch->words, guint64, item->offset);
  item->raw.data = (const guint8 *) item->sample.addresses;
  return item;
}

/* Unless @is_alone, this stops at a sample that may change the processes, and returns FALSE. */
static gboolean
add_stretch (const SpPerfStretches *request, Stretch *stretch, gboolean is_alone)
{
  while (stretch->n_added < stretch->items->len)
    {
      const SpPerfUnwound *batch[SP_ADDRESS_STACKS_BATCH];
      const Item *item = get_item (stretch, stretch->n_added);
      guint n_samples = 0;

      while (n_samples < SP_ADDRESS_STACKS_BATCH &&
             stretch->n_added + n_samples < stretch->items->len &&
             (item = get_item (stretch, stretch->n_added + n_samples))->raw.size == 0)
        batch[n_samples++] = &item->sample;

      if (n_samples > 0)
        request->add_samples (request->data, batch, n_samples);
      else if (is_alone || item->raw.type != PERF_RECORD_SAMPLE)
        request->add_record (request->data, &item->raw, item->position);
      else
        return FALSE;
      stretch->n_added += MAX (n_samples, 1);
    }

  return TRUE;
}

static void
add_results (Reader *self, gboolean is_alone)
{
  while (self->n_added < self->n_read && !get_stretch (self, self->n_added)->is_broken &&
         add_stretch (self->request, get_stretch (self, self->n_added), is_alone))
    self->n_added++;
}

static void
run_task (guint task, gpointer data)
{
  Reader *self = data;

  if (task == 0)
    add_results (self, FALSE);
  else
    read_stretch (self, self->n_read + task - 1);
}

guint64
sp_perf_stretches_read (const SpPerfStretches *request)
{
  g_autoptr (GAsyncQueue) unwinders = g_async_queue_new_full ((GDestroyNotify) sp_unwinder_free);
  Reader self = { request, unwinders };
  guint n_stretches = request->bounds->len - 1;

  for (gsize i = 0; i < G_N_ELEMENTS (self.stretches); i++)
    self.stretches[i] =
        (Stretch){ g_array_sized_new (FALSE, FALSE, sizeof (Item), SP_PERF_STRETCH_SIZE / 4096),
                   g_array_new (FALSE, FALSE, sizeof (guint64)) };

  while (self.n_added < n_stretches &&
         request->check (request->data, get_bound (&self, self.n_added)))
    {
      guint n_new = MIN (n_stretches - self.n_read, STRETCHES_PER_ROUND);

      sp_parallel_for (1 + n_new, run_task, &self);
      add_results (&self, TRUE);
      if (self.n_added < self.n_read)
        break;
      self.n_read += n_new;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (self.stretches); i++)
    {
      g_array_unref (self.stretches[i].items);
      g_array_unref (self.stretches[i].words);
    }
  return get_bound (&self, self.n_added);
}

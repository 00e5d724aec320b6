/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-backlog-private.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sp-regular-file-private.h"
#include "base/sp-room-private.h"

#define CHUNK_SIZE ((gsize) 256 * 1024)
#define CHUNKS_PER_BATCH 2
#define MAX_SMALL_BATCHES 2

/* The lowest free chunk is always used next. This many stay in memory. Higher ones are needed only
 * in a burst, and go back to the kernel after use.
 */
#define WARM_CHUNKS 16
/* Beyond this the rings are left to fill, and the kernel counts what it drops. */
#define MAX_WAITING_CHUNKS 1024
/* Under a limit on memory, it leaves this much to the other threads and their stacks. */
#define SPARE_ROOM ((gsize) 384 << 20)

typedef struct
{
  gint64 time;
  guint32 ring;
  guint32 size; /* of the record that follows */
} Item;

typedef struct _Chunk Chunk;

struct _Chunk
{
  gint in_use;
  guint32 filled;
  Chunk *next;       /* in the same batch */
  Chunk *next_batch; /* This field and the next are used only in the first chunk of a batch. */
  SpPerfBatch batch;
};

struct _SpPerfBacklog
{
  guint8 *memory;
  Chunk *chunks;
  guint n_chunks;
  guint n_reserved; /* chunks that one pass over the rings may need */
  gint n_used;
  sem_t batches;

  /* Used only by the writer. The open batch has @n_open chunks, and always at least one. */
  Chunk *first;
  Chunk *last;
  guint n_open;

  /* Used only by the reader. */
  Chunk *taken;
  SpPerfBatch batch;
};

static guint8 *
get_bytes (const SpPerfBacklog *self, const Chunk *chunk)
{
  return self->memory + (chunk - self->chunks) * CHUNK_SIZE;
}

/* Takes the lowest free chunk. The caller must have checked that there is one. */
static Chunk *
claim_chunk (SpPerfBacklog *self)
{
  Chunk *chunk = self->chunks;

  while (g_atomic_int_get (&chunk->in_use))
    chunk++;

  *chunk = (Chunk){ .in_use = TRUE };
  g_atomic_int_inc (&self->n_used);
  return chunk;
}

static guint
count_free (SpPerfBacklog *self)
{
  return self->n_chunks - g_atomic_int_get (&self->n_used);
}

static void
open_batch (SpPerfBacklog *self)
{
  self->first = self->last = claim_chunk (self);
  self->n_open = 1;
}

SpPerfBacklog *
sp_perf_backlog_new (gsize ring_bytes, GError **error)
{
  /* The Item headers and the unused ends of chunks take no more space than the records themselves,
   * so twice the size of the rings is enough.
   */
  guint n_reserved = 2 * ring_bytes / CHUNK_SIZE + 2;
  guint n_waiting = MAX_WAITING_CHUNKS;
  SpPerfBacklog *self;
  void *memory;

  while (n_waiting > WARM_CHUNKS &&
         !sp_has_room ((n_reserved + n_waiting) * CHUNK_SIZE + SPARE_ROOM))
    n_waiting /= 2;

  memory = mmap (NULL, (n_reserved + n_waiting) * CHUNK_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    {
      sp_set_errno_error (error, errno, "cannot start the sampler");
      return NULL;
    }

  self = g_new0 (SpPerfBacklog, 1);
  self->memory = memory;
  self->n_reserved = n_reserved;
  self->n_chunks = n_reserved + n_waiting;
  self->chunks = g_new0 (Chunk, self->n_chunks);
  self->batch.entries = g_array_new (FALSE, FALSE, sizeof (SpPerfEntry));
  sem_init (&self->batches, 0, 0);
  madvise (memory, self->n_chunks * CHUNK_SIZE, MADV_NOHUGEPAGE);
  madvise (memory, self->n_chunks * CHUNK_SIZE, MADV_DONTFORK);

  /* The writer must not pay for these faults. Among many busy threads, each millisecond that it
   * works costs it dozens of waiting. Before Linux 5.14 this call fails.
   */
  madvise (memory, WARM_CHUNKS * CHUNK_SIZE, MADV_POPULATE_WRITE);
  open_batch (self);
  return self;
}

void
sp_perf_backlog_free (SpPerfBacklog *self)
{
  munmap (self->memory, self->n_chunks * CHUNK_SIZE);
  sem_destroy (&self->batches);
  g_array_unref (self->batch.entries);
  g_free (self->chunks);
  g_free (self);
}

gboolean
sp_perf_backlog_has_room (SpPerfBacklog *self)
{
  return count_free (self) > self->n_reserved;
}

gpointer
sp_perf_backlog_add (SpPerfBacklog *self, gint64 time, guint ring, gsize size)
{
  Item *item;

  if (self->last->filled + sizeof *item + size > CHUNK_SIZE)
    {
      /* Keep one chunk free for opening the next batch. */
      if (count_free (self) < 2)
        return NULL;

      self->last->next = claim_chunk (self);
      self->last = self->last->next;
      self->n_open++;
    }

  item = (Item *) (gpointer) (get_bytes (self, self->last) + self->last->filled);
  *item = (Item){ time, ring, size };
  self->last->filled += sizeof *item + size;
  return item + 1;
}

gboolean
sp_perf_backlog_offer (SpPerfBacklog *self, const SpPerfBatch *batch, gboolean due)
{
  Chunk *first = self->first;
  int n_waiting = 0;

  sem_getvalue (&self->batches, &n_waiting);
  if (!batch->is_last && self->n_open < CHUNKS_PER_BATCH &&
      (!due || n_waiting >= MAX_SMALL_BATCHES))
    return FALSE;

  first->batch = *batch;
  if (!batch->is_last)
    open_batch (self);
  first->next_batch = self->first;
  sem_post (&self->batches);
  return TRUE;
}

static void
release_batch (SpPerfBacklog *self, Chunk *chunk)
{
  while (chunk != NULL)
    {
      Chunk *next = chunk->next;

      if (chunk - self->chunks >= WARM_CHUNKS)
        madvise (get_bytes (self, chunk), CHUNK_SIZE, MADV_DONTNEED);
      g_atomic_int_set (&chunk->in_use, FALSE);
      g_atomic_int_add (&self->n_used, -1);
      chunk = next;
    }
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const SpPerfEntry *left = a, *right = b;

  return (left->time > right->time) - (left->time < right->time);
}

const SpPerfBatch *
sp_perf_backlog_take (SpPerfBacklog *self)
{
  Chunk *first = self->taken != NULL ? self->taken->next_batch : self->chunks;
  GArray *entries = self->batch.entries;

  release_batch (self, self->taken);
  TEMP_FAILURE_RETRY (sem_wait (&self->batches));

  self->taken = first;
  self->batch = first->batch;
  self->batch.entries = g_array_set_size (entries, 0);

  for (const Chunk *chunk = first; chunk != NULL; chunk = chunk->next)
    for (guint32 at = 0; at < chunk->filled;)
      {
        const Item *item = (gconstpointer) (get_bytes (self, chunk) + at);
        SpPerfEntry entry = { item->time, item->size > 0 ? (gconstpointer) (item + 1) : NULL,
                              item->ring };

        /* The kernel writes PERF_RECORD_LOST just before the next record, but some versions give it
         * a later time than that record. Keep it first.
         */
        if (entries->len > 0)
          {
            SpPerfEntry *before = &g_array_index (entries, SpPerfEntry, entries->len - 1);

            if (before->ring == entry.ring && before->record != NULL &&
                before->record->type == PERF_RECORD_LOST)
              before->time = MIN (before->time, entry.time);
          }

        g_array_append_val (entries, entry);
        at += sizeof *item + item->size;
      }

  /* The sort is stable, and the side-band rings were drained first. So at equal times, forks and
   * mappings come before samples.
   */
  g_array_sort (entries, compare_entries);
  return &self->batch;
}

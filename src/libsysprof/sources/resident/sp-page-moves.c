/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* realloc() moves a large block with mremap(). Its pages then vanish from one mapping and turn up
 * in another without a fault, and keep their owners.
 */

#include "sources/resident/sp-page-owners-state-private.h"

/* Less than this is within what the count of faults can be off by. */
#define MIN_MOVE (2 * KIB * KIB)

static gboolean
is_anonymous (const Chunk *chunk)
{
  return sp_chunk_get_kind (chunk->key) == SP_PAGES_ANONYMOUS;
}

static gint64
measure_new (const Chunk *chunk)
{
  return chunk->state == NEW && chunk->touch == NULL && is_anonymous (chunk)
             ? count_bytes (chunk->pages)
             : 0;
}

/* The position of the first chunk of a mapping that has about @bytes of new pages or more, or the
 * number of chunks.
 */
static guint
find_destination (const SpPageOwners *self, gint64 bytes)
{
  const Chunk *chunks = (const Chunk *) self->chunks->data;
  guint first = 0;
  gint64 found = 0;

  for (guint i = 0; i < self->chunks->len; i++)
    {
      if (chunks[i].mapping != chunks[first].mapping)
        {
          first = i;
          found = 0;
        }

      if ((found += measure_new (&chunks[i])) >= bytes - MIN_MOVE / 2)
        return first;
    }

  return self->chunks->len;
}

/* The faults since the last reading are of pages that have moved too. */
static void
move_faults (SpPageOwners *self, const Chunk *from, const Chunk *to, gint64 time)
{
  guint64 distance =
      (to->key / SP_N_PAGE_KINDS - from->key / SP_N_PAGE_KINDS) * count_bytes (G_MAXUINT64);

  for (guint i = 0; i < self->touches->len; i++)
    {
      SpTouch *touch = self->touches->pdata[i];
      const Chunk *home = sp_page_owners_find_home (self, touch->address + distance);

      if (touch->kind == SP_TOUCH_ADDRESS && touch->time <= time && home != NULL &&
          home->mapping == to->mapping && sp_page_owners_find_home (self, touch->address) == NULL)
        touch->address += distance;
    }
}

/* The chunk that is now where @old was, or NULL. */
static Chunk *
find_successor (const SpPageOwners *self, const Chunk *old)
{
  return (Chunk *) sp_page_owners_find_home (self, old->key / SP_N_PAGE_KINDS *
                                                       count_bytes (G_MAXUINT64));
}

/* Those of the chunks up to @end that have left for @mapping. That may have grown over their old
 * place since, and what it has there is then new.
 */
static GPtrArray *
list_moved (SpPageOwners *self, const Chunk *old, const Chunk *end, guint64 mapping)
{
  GPtrArray *moved = g_ptr_array_new ();

  for (; old < end; old++)
    {
      Chunk *successor = find_successor (self, old);

      if (!is_anonymous (old) ||
          (successor != NULL && (successor->mapping != mapping || old->mapping == mapping)))
        continue;

      g_ptr_array_add (moved, (gpointer) old);
      if (successor != NULL)
        {
          give (successor, NULL, SP_NO_STACK_NOT_SAMPLED);
          successor->state = NEW;
        }
    }

  return moved;
}

/* Returns the bytes that have found an owner in the mapping that begins with the chunk @to. */
static gint64
move_owners (SpPageOwners *self, const Chunk *old, const Chunk *end, Chunk *to, gint64 time)
{
  const Chunk *last = &g_array_index (self->chunks, Chunk, self->chunks->len - 1);
  guint64 mapping = to->mapping;
  g_autoptr (GPtrArray) moved = list_moved (self, old, end, mapping);
  gint64 bytes = 0;

  for (guint i = 0; i < moved->len && to <= last && to->mapping == mapping; to++)
    {
      const Chunk *from = moved->pdata[i];

      if (measure_new (to) == 0)
        continue;

      if (i++ == 0)
        move_faults (self, from, to, time);
      bytes += find_successor (self, from) == NULL ? count_bytes (to->pages) : 0;
      give (to, from->touch, from->label);
      to->state = from->state;
    }

  return bytes;
}

gint64
sp_page_owners_follow_moves (SpPageOwners *self, const GArray *before, const SpPageReading *reading)
{
  const Chunk *old = (const Chunk *) before->data;
  gint64 unexplained = self->last.faulted - reading->faulted_after_scan, moved = 0;

  for (guint i = 0; i < self->chunks->len; i++)
    unexplained += measure_new (&g_array_index (self->chunks, Chunk, i));

  for (guint first = 0, end; first < before->len && unexplained > moved; first = end)
    {
      gint64 gone = 0;
      guint to;

      for (end = first; end < before->len && old[end].mapping == old[first].mapping; end++)
        if (is_anonymous (&old[end]) && find_successor (self, &old[end]) == NULL)
          gone += count_bytes (old[end].pages);

      if (gone >= MIN_MOVE && unexplained - moved >= gone / 2 &&
          (to = find_destination (self, gone)) < self->chunks->len)
        moved += move_owners (self, old + first, old + end,
                              &g_array_index (self->chunks, Chunk, to), reading->time);
    }

  return moved;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-stack-cache-private.h"

#include <string.h>

#define N_SETS (1 << 15)
#define N_WAYS 2
#define LINE_WORDS 8
#define N_WORDS (1 << 20)

/* Stacks are written one after another into a ring, each a header followed by its addresses. */
typedef struct
{
  guint32 n_addresses;
  guint32 meaning;
  guint32 stack;
  guint32 padding;
} Header;

#define HEADER_WORDS (sizeof (Header) / sizeof (guint64))

typedef struct
{
  guint64 hash;
  guint64 position; /* in words written so far, which shows when it is overwritten */
} Slot;

struct _SpStackCache
{
  Slot slots[N_SETS][N_WAYS]; /* the newest first */
  guint64 ring[N_WORDS];
  guint64 position;
};

SpStackCache *
sp_stack_cache_new (void)
{
  SpStackCache *self = g_new0 (SpStackCache, 1);

  /* Start two laps into the ring, so that empty slots, whose position is 0, look overwritten. */
  self->position = 2 * N_WORDS;
  return self;
}

void
sp_stack_cache_free (SpStackCache *self)
{
  g_free (self);
}

static guint64
hash_key (const SpStackKey *key)
{
  const guint64 factor = G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  guint64 hash = (guint64) key->meaning << 32 | key->n_addresses;

  for (guint32 i = 0; i < key->n_addresses; i++)
    hash = (hash << 11 | hash >> 53) + key->addresses[i] * factor;

  hash = (hash ^ hash >> 32) * factor;
  return hash ^ hash >> 32;
}

/* The stack that has the hash of @key, or NULL. */
static inline const guint64 *
find_candidate (SpStackCache *self, const SpStackKey *key)
{
  const Slot *set = self->slots[key->hash % N_SETS];

  for (guint i = 0; i < N_WAYS; i++)
    if (set[i].hash == key->hash && self->position - set[i].position <= N_WORDS)
      return &self->ring[set[i].position % N_WORDS];

  return NULL;
}

void
sp_stack_cache_lookup (SpStackCache *self, SpStackKey *keys, guint n_keys)
{
  for (guint i = 0; i < n_keys; i++)
    {
      keys[i].hash = hash_key (&keys[i]);
      __builtin_prefetch (self->slots[keys[i].hash % N_SETS]);
    }

  for (guint i = 0; i < n_keys; i++)
    {
      const guint64 *words = find_candidate (self, &keys[i]);
      const guint64 *end = self->ring + N_WORDS;

      for (gsize j = 0;
           words != NULL && j < MIN (keys[i].n_addresses + LINE_WORDS, (gsize) (end - words));
           j += LINE_WORDS)
        __builtin_prefetch (words + j);
    }

  for (SpStackKey *key = keys; key < keys + n_keys; key++)
    {
      const guint64 *words = find_candidate (self, key);
      Header header;

      key->stack = SP_ID_NONE;
      if (words == NULL)
        continue;

      memcpy (&header, words, sizeof header);
      if (header.n_addresses == key->n_addresses && header.meaning == key->meaning &&
          memcmp (words + HEADER_WORDS, key->addresses, key->n_addresses * sizeof (guint64)) == 0)
        key->stack = header.stack;
    }
}

void
sp_stack_cache_insert (SpStackCache *self, const SpStackKey *key)
{
  Header header = { key->n_addresses, key->meaning, key->stack };
  Slot *set = self->slots[key->hash % N_SETS];
  gsize n_words = HEADER_WORDS + key->n_addresses;
  guint64 *words;

  if (key->n_addresses == 0 || n_words > N_WORDS)
    return;

  if (self->position % N_WORDS + n_words > N_WORDS)
    self->position += N_WORDS - self->position % N_WORDS;

  words = &self->ring[self->position % N_WORDS];
  memcpy (words, &header, sizeof header);
  memcpy (words + HEADER_WORDS, key->addresses, key->n_addresses * sizeof (guint64));

  memmove (set + 1, set, (N_WAYS - 1) * sizeof *set);
  set[0] = (Slot){ key->hash, self->position };
  self->position += n_words;
}

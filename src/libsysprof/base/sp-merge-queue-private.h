/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Merges tracks by time. It is a binary heap in a GArray, with an entry for each track, and the
 * track that has the earliest item is first.
 */
typedef struct
{
  gint64 time;
  guint32 order; /* decides among equal times */
  guint32 track;
} SpMergeEntry;

static inline gboolean
sp_merge_entry_precedes (const SpMergeEntry *self, const SpMergeEntry *other)
{
  return self->time != other->time ? self->time < other->time : self->order < other->order;
}

static inline SpMergeEntry *
sp_merge_queue_first (const GArray *self)
{
  return (SpMergeEntry *) self->data;
}

static inline void
sp_merge_queue_add (GArray *self, SpMergeEntry entry)
{
  guint at = self->len;
  SpMergeEntry *entries = (SpMergeEntry *) g_array_append_val (self, entry)->data;

  for (; at > 0 && sp_merge_entry_precedes (&entry, &entries[(at - 1) / 2]); at = (at - 1) / 2)
    entries[at] = entries[(at - 1) / 2];
  entries[at] = entry;
}

/* Puts @entry in the place of the first. */
static inline void
sp_merge_queue_replace_first (GArray *self, SpMergeEntry entry)
{
  SpMergeEntry *entries = (SpMergeEntry *) self->data;
  guint at = 0;

  for (guint child = 1; child < self->len; at = child, child = 2 * at + 1)
    {
      child +=
          child + 1 < self->len && sp_merge_entry_precedes (&entries[child + 1], &entries[child]);
      if (!sp_merge_entry_precedes (&entries[child], &entry))
        break;
      entries[at] = entries[child];
    }

  entries[at] = entry;
}

static inline void
sp_merge_queue_remove_first (GArray *self)
{
  SpMergeEntry last = g_array_index (self, SpMergeEntry, self->len - 1);

  if (g_array_set_size (self, self->len - 1)->len > 0)
    sp_merge_queue_replace_first (self, last);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The values of something over time. Each entry holds from its time until that of the next, and the
 * first also holds for all earlier times. A zero-filled history is empty.
 */
typedef struct
{
  gint64 time;
  gpointer value;
  guint32 serial;
} SpHistoryEntry;

typedef struct
{
  SpHistoryEntry *entries;
  guint32 n_entries;
  guint32 capacity;
} SpHistory;

/* @free_value is nullable, here and below. */
void sp_history_clear (SpHistory *self, GDestroyNotify free_value);

/* Inserts an entry in order of time, after any others of the same time. */
void sp_history_add (SpHistory *self, gint64 time, gpointer value, guint32 serial);

/* Drops the entries that were superseded at or before @time. */
void sp_history_forget (SpHistory *self, gint64 time, GDestroyNotify free_value);

/* The entry for @time. The history must not be empty. */
static inline SpHistoryEntry *
sp_history_at (const SpHistory *self, gint64 time)
{
  guint32 low = 0;
  guint32 high = self->n_entries - 1;

  if (G_LIKELY (time >= self->entries[high].time))
    return &self->entries[high];

  while (high - low > 1)
    {
      guint32 middle = low + (high - low) / 2;

      if (self->entries[middle].time <= time)
        low = middle;
      else
        high = middle;
    }

  return &self->entries[low];
}

static inline SpHistoryEntry *
sp_history_last (const SpHistory *self)
{
  return &self->entries[self->n_entries - 1];
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <collector/sp-ring-protocol-private.h>

#include "sources/instrument/sp-tick-clock-private.h"

#define TICK_MASK (G_MAXUINT64 >> SP_RECORD_TYPE_BITS)
#define MAX_SYNC_POINTS 65536
#define READINGS 3

/* Both clocks, read at the same moment. */
typedef struct
{
  guint64 ticks;
  gint64 time;
} SyncPoint;

static void
add_sync_point (SpTickClock *self)
{
  guint64 best = G_MAXUINT64;
  SyncPoint point = { 0 };

  /* The quickest reading is one that was not interrupted. */
  for (guint i = 0; i < READINGS; i++)
    {
      guint64 before = sp_ring_read_ticks ();
      gint64 time = sp_ring_read_nanoseconds ();
      guint64 took = sp_ring_read_ticks () - before;

      if (took < best)
        {
          best = took;
          point = (SyncPoint){ (self->uses_ticks ? before + took / 2 : (guint64) time) & TICK_MASK,
                               time };
        }
    }

  if (self->points->len == MAX_SYNC_POINTS)
    g_array_remove_range (self->points, 0, MAX_SYNC_POINTS / 2);
  if (self->points->len == 0 ||
      point.ticks > g_array_index (self->points, SyncPoint, self->points->len - 1).ticks)
    g_array_append_val (self->points, point);
}

void
sp_tick_clock_init (SpTickClock *self)
{
  g_autofree char *source = NULL;

  /* The kernel chooses the TSC as its clock source only if that runs at a steady rate and agrees
   * between CPUs. Then we can use it too.
   */
  g_file_get_contents ("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source,
                       NULL, NULL);
  *self = (SpTickClock){ g_strcmp0 (source, "tsc\n") == 0,
                         g_array_new (FALSE, FALSE, sizeof (SyncPoint)) };
  while (self->points->len < 2)
    add_sync_point (self);
}

void
sp_tick_clock_clear (SpTickClock *self)
{
  g_clear_pointer (&self->points, g_array_unref);
}

guint64
sp_tick_clock_seek (SpTickClock *self, guint64 ticks)
{
  guint low = 0, high;
  const SyncPoint *points;

  if (ticks >= g_array_index (self->points, SyncPoint, self->points->len - 1).ticks)
    add_sync_point (self);

  points = (const SyncPoint *) self->points->data;
  high = self->points->len - 1;
  ticks = CLAMP (ticks, points[low].ticks, points[high].ticks - 1);

  while (high - low > 1)
    {
      guint middle = (low + high) / 2;

      if (points[middle].ticks <= ticks)
        low = middle;
      else
        high = middle;
    }

  self->from_ticks = points[low].ticks;
  self->from_time = points[low].time;
  self->n_ticks = points[high].ticks - points[low].ticks;
  self->slope = (double) (points[high].time - points[low].time) / (double) self->n_ticks;
  return ticks;
}

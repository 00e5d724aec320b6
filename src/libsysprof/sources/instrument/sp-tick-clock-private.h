/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Converts the CPU counter ticks in ring records to capture time. It reads both clocks together now
 * and then, and interpolates linearly between those points. The same ticks always give the same
 * time, and later ticks never an earlier one, which keeps the events of different threads in order.
 */
typedef struct
{
  gboolean uses_ticks; /* otherwise they are nanoseconds already */
  GArray *points;

  /* The interval between two points that was used last. */
  guint64 from_ticks;
  guint64 n_ticks;
  gint64 from_time;
  double slope;
} SpTickClock;

void sp_tick_clock_init (SpTickClock *self);
void sp_tick_clock_clear (SpTickClock *self);

/* Selects the interval that contains @ticks. Returns @ticks, clamped to the range that the points
 * cover.
 */
guint64 sp_tick_clock_seek (SpTickClock *self, guint64 ticks);

static inline gint64
sp_tick_clock_convert (SpTickClock *self, guint64 ticks)
{
  if (G_UNLIKELY (ticks - self->from_ticks >= self->n_ticks))
    ticks = sp_tick_clock_seek (self, ticks);

  return self->from_time + (gint64) ((double) (gint64) (ticks - self->from_ticks) * self->slope);
}

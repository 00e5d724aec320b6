/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Turns the ticks of ring records into the time of captures. It reads both clocks side by side now
 * and then, and interpolates linearly. The same ticks always give the same time, and later
 * ticks never an earlier one, which keeps the events of different threads in order.
 */
typedef struct
{
  gboolean uses_ticks; /* otherwise they are nanoseconds already */
  GArray *points;

  /* The line that was used last. */
  guint64 from_ticks;
  guint64 n_ticks;
  gint64 from_time;
  double slope;
} SpTickClock;

void sp_tick_clock_init (SpTickClock *self);
void sp_tick_clock_clear (SpTickClock *self);

/* Picks the line for @ticks. Returns them, or the nearest that there is a line for. */
guint64 sp_tick_clock_seek (SpTickClock *self, guint64 ticks);

static inline gint64
sp_tick_clock_convert (SpTickClock *self, guint64 ticks)
{
  if (G_UNLIKELY (ticks - self->from_ticks >= self->n_ticks))
    ticks = sp_tick_clock_seek (self, ticks);

  return self->from_time + (gint64) ((double) (gint64) (ticks - self->from_ticks) * self->slope);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* The columns of a metric. All zeroes is an empty table. */
typedef struct
{
  gint64 *times;
  guint32 *threads;
  guint32 *stacks;
  gint64 *weights; /* NULL while every weight is 1 */
  guint8 *calls;   /* NULL while all are 0 */
  gsize n_rows;
  gsize capacity;
} SpRows;

void sp_rows_clear (SpRows *self);

/* These fail if there is no memory. */
gboolean sp_rows_grow (SpRows *self);
gboolean sp_rows_add_weights (SpRows *self);
gboolean sp_rows_add_calls (SpRows *self);

/* A stable sort by time, which is faster the more nearly sorted the rows are. Stops early if
 * cancelled.
 */
void sp_rows_sort (SpRows *self, GCancellable *cancellable);

/* How many of the ascending @times are below @time. */
static inline gsize
sp_times_count_before (const gint64 *times, gsize n_times, gint64 time)
{
  gsize low = 0;

  while (n_times > 0)
    {
      gsize half = n_times / 2;

      if (times[low + half] < time)
        {
          low += half + 1;
          n_times -= half + 1;
        }
      else
        n_times = half;
    }

  return low;
}

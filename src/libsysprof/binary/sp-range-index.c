/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/sp-range-index-private.h"

#define DIGIT_BITS 11
#define N_DIGITS (1 << DIGIT_BITS)

/* Below this, clearing the counters of a radix sort costs more than comparing. */
#define MIN_RADIX_SORT 512

void
sp_range_index_clear (SpRangeIndex *self)
{
  g_free (self->ranges);
  *self = (SpRangeIndex){ 0 };
}

void
sp_range_index_add (SpRangeIndex *self, guint64 start, guint64 end, guint64 value)
{
  if (end <= start)
    return;

  if (self->n_ranges == self->capacity)
    {
      self->capacity = MAX (16, self->capacity * 2);
      self->ranges = g_renew (SpRange, self->ranges, self->capacity);
    }

  self->ranges[self->n_ranges++] = (SpRange){ .start = start, .end = end, .value = value };
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const SpRange *left = a;
  const SpRange *right = b;

  if (left->start != right->start)
    return left->start < right->start ? -1 : 1;
  return left->reach < right->reach ? -1 : 1;
}

/* Sorts by start. @varying has the bits in which the starts differ, and digits outside those are
 * skipped. For the code of one binary that leaves two or three passes.
 */
static void
radix_sort (SpRangeIndex *self, guint64 varying)
{
  g_autofree SpRange *spare = g_new (SpRange, self->n_ranges);

  for (guint shift = __builtin_ctzll (varying); shift < 64 && varying >> shift != 0;
       shift += DIGIT_BITS)
    {
      gsize next[N_DIGITS + 1] = { 0 };
      SpRange *from = self->ranges;

      for (gsize i = 0; i < self->n_ranges; i++)
        next[(from[i].start >> shift) % N_DIGITS + 1]++;
      for (guint digit = 1; digit < N_DIGITS; digit++)
        next[digit] += next[digit - 1];
      for (gsize i = 0; i < self->n_ranges; i++)
        spare[next[(from[i].start >> shift) % N_DIGITS]++] = from[i];

      self->ranges = spare;
      spare = from;
    }

  self->capacity = self->n_ranges;
}

void
sp_range_index_sort (SpRangeIndex *self)
{
  gboolean sorted = TRUE;
  guint64 varying = 0;
  guint64 reach = 0;

  /* During the sort, @reach holds each range's original position. Comparing by that makes qsort()
   * stable.
   */
  for (gsize i = 0; i < self->n_ranges; i++)
    {
      self->ranges[i].reach = i;
      varying |= self->ranges[i].start ^ self->ranges[0].start;
      sorted &= i == 0 || self->ranges[i - 1].start <= self->ranges[i].start;
    }

  if (!sorted && self->n_ranges >= MIN_RADIX_SORT)
    radix_sort (self, varying);
  else if (!sorted)
    qsort (self->ranges, self->n_ranges, sizeof (SpRange), compare_starts);

  for (gsize i = 0; i < self->n_ranges; i++)
    self->ranges[i].reach = reach = MAX (reach, self->ranges[i].end);
}

gsize
sp_range_index_count_up_to (const SpRangeIndex *self, guint64 address)
{
  gsize low = 0;
  gsize high = self->n_ranges;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (self->ranges[middle].start <= address)
        low = middle + 1;
      else
        high = middle;
    }

  return low;
}

const SpRange *
sp_range_index_find (const SpRangeIndex *self, guint64 address)
{
  const SpRange *found = NULL;

  for (gsize i = sp_range_index_count_up_to (self, address); i > 0; i--)
    {
      const SpRange *range = &self->ranges[i - 1];

      if (range->reach <= address || (found != NULL && range->start != found->start))
        break;
      if (range->end > address)
        found = range;
    }

  return found;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-running-time-private.h"

#include "document/sp-document-private.h"

/* Samples that fill gaps come by the scheduler's tick, so only on average where the gaps are. They
 * may take time this far from their own.
 */
#define FILLER_REACH_NS (16 * 1000 * 1000)

typedef struct
{
  gint64 from;
  gint64 to;
  gint64 left; /* of its weight */
  guint32 stack;
} Filler;

typedef struct
{
  GArray *pieces;
  Filler *filler; /* the first that may have time left */
  Filler *end;
} Divider;

static int
compare_fillers (gconstpointer a, gconstpointer b)
{
  const Filler *left = a, *right = b;

  return (left->from > right->from) - (left->from < right->from);
}

static GArray *
list_fillers (const GArray *samples)
{
  GArray *fillers = g_array_new (FALSE, FALSE, sizeof (Filler));

  for (guint i = 0; i < samples->len; i++)
    {
      const SpRunningSample *sample = &g_array_index (samples, SpRunningSample, i);
      Filler filler = { sample->time - sample->weight - FILLER_REACH_NS,
                        sample->time + FILLER_REACH_NS, sample->weight, sample->stack };

      if (sample->fills_gaps)
        g_array_append_val (fillers, filler);
    }

  g_array_sort (fillers, compare_fillers);
  return fillers;
}

static void
add_piece (Divider *self, SpRunningPiece piece)
{
  if (piece.from < piece.to)
    g_array_append_val (self->pieces, piece);
}

/* Gives the time from @from to @to to the fillers. What they leave goes to @next, which is the
 * piece after the gap, as far back as that may reach.
 */
static void
fill_gap (Divider *self, gint64 from, gint64 to, SpRunningPiece *next)
{
  while (from < to && self->filler < self->end && self->filler->from < to)
    {
      Filler *filler = self->filler;
      gint64 start = MAX (from, filler->from);
      gint64 end = MIN (MIN (start + filler->left, filler->to), to);

      if (end <= start)
        {
          self->filler++;
          continue;
        }

      add_piece (self, (SpRunningPiece){ MAX (from, next->from), start, next->stack });
      add_piece (self, (SpRunningPiece){ start, end, filler->stack });
      filler->left -= end - start;
      from = end;
    }

  next->from = MAX (next->from, from);
}

/* Each sample earns a credit of its weight, and takes that much of the time since the sample before
 * it. Unused credit carries over, up to the same amount.
 */
GArray *
sp_running_time_divide (const GArray *samples, gint64 allowance)
{
  g_autoptr (GArray) fillers = list_fillers (samples);
  Divider self = { g_array_new (FALSE, FALSE, sizeof (SpRunningPiece)) };
  gint64 assigned = 0, credit = 0;

  if (fillers->len > 0)
    {
      self.filler = &g_array_index (fillers, Filler, 0);
      self.end = self.filler + fillers->len;
    }

  for (guint i = 0; i < samples->len; i++)
    {
      const SpRunningSample *sample = &g_array_index (samples, SpRunningSample, i);
      SpRunningPiece piece = { .to = sample->time, .stack = sample->stack };

      if (sample->fills_gaps)
        continue;

      credit = sp_clamp_time (credit + sample->weight);
      piece.from = MAX (assigned, piece.to - credit - allowance);
      fill_gap (&self, assigned, piece.to - credit, &piece);
      add_piece (&self, piece);
      credit = CLAMP (credit - (piece.to - piece.from), 0, sample->weight);
      assigned = piece.to;
    }

  fill_gap (&self, assigned, G_MAXINT64, &(SpRunningPiece){ .from = G_MAXINT64 });
  return self.pieces;
}

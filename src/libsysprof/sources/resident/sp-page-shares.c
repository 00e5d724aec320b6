/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Turns the owners of a process's pages into the rows of the metric. */

#include "sources/resident/sp-page-owners-state-private.h"

#define MAX_PAGES_PER_HUGE_FAULT 512
#define MIN_HUGE_FAULT_DISTANCE (32 * KIB * KIB)

static void
share_clear (gpointer data)
{
  g_clear_pointer (&((SpPageShare *) data)->touch, sp_touch_unref);
}

GArray *
sp_page_shares_new (void)
{
  GArray *shares = g_array_new (FALSE, FALSE, sizeof (SpPageShare));

  g_array_set_clear_func (shares, share_clear);
  return shares;
}

static void
add_share (const SpPageOwners *self, GArray *shares, SpTouch *touch, SpNoStack label, gint64 bytes)
{
  SpPageShare *last =
      shares->len > 0 ? &g_array_index (shares, SpPageShare, shares->len - 1) : NULL;

  if (touch != NULL && touch->is_recorders)
    {
      touch = NULL;
      label = SP_NO_STACK_RECORDER;
    }

  if (last != NULL && touch != NULL && last->touch == touch)
    last->bytes += bytes;
  else if (bytes > 0)
    g_array_append_vals (shares,
                         &(SpPageShare){ self->pid, touch != NULL ? touch->time : self->since,
                                         touch != NULL ? sp_touch_ref (touch) : NULL, label,
                                         bytes },
                         1);
}

/* Divides up to @limit of @bytes among @group, and returns the rest. */
static gint64
divide (const SpPageOwners *self, const Group *group, gint64 bytes, gint64 limit, GArray *shares)
{
  gint64 total = MIN (bytes, limit), weight = 0, given = 0;

  for (guint i = 0; i < group->touches->len; i++)
    {
      SpTouch *touch = group->touches->pdata[i];
      gint64 due =
          (gint64) ((double) (weight += touch->weight) / (double) group->weight * (double) total);

      due -= due % getpagesize ();
      add_share (self, shares, touch, SP_NO_STACK_NOT_SAMPLED, due - given);
      given = due;
    }

  return bytes - given;
}

/* A chunk is resident only once, so the latest faults in it stand for all that it holds. An earlier
 * one elsewhere in the code was of pages that are gone.
 */
static void
choose_lasting_faults (const SpPageOwners *self, gint64 time, Group *faults)
{
  g_autoptr (GHashTable) filled = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) latest = g_hash_table_new (NULL, NULL);
  gint64 chunk_size = count_bytes (G_MAXUINT64);

  for (guint i = self->touches->len; i-- > 0;)
    {
      SpTouch *touch = self->touches->pdata[i];
      gpointer chunk = GSIZE_TO_POINTER (touch->address / chunk_size);
      gint64 bytes = (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (filled, chunk));
      const SpTouch *later = g_hash_table_lookup (latest, chunk);

      if (touch->kind == SP_TOUCH_ADDRESS && touch->time <= time && bytes < chunk_size &&
          (later == NULL || get_toucher (later) == get_toucher (touch)))
        {
          g_hash_table_insert (latest, chunk, touch);
          g_hash_table_insert (filled, chunk, GSIZE_TO_POINTER (bytes + touch->weight));
          group_add (faults, touch);
        }
    }
}

/* Whether @sample seems to be of a mapping that has small pages. */
static gboolean
is_slow (const SpPageOwners *self, const SpTouch *sample, GHashTable *mappings)
{
  guint64 address = sample->address ?: sp_page_owners_guess_address (self, sample, mappings);
  const Chunk *home = sp_page_owners_find_home (self, address);

  return home != NULL && g_hash_table_contains (mappings, GSIZE_TO_POINTER (home->mapping)) &&
         sp_page_owners_find_huge_owner (self, home->mapping) == NULL;
}

static gboolean
lie_close (const GPtrArray *faults, guint a, guint b)
{
  return b < faults->len &&
         ABS ((gint64) (((SpTouch *) faults->pdata[a])->address -
                        ((SpTouch *) faults->pdata[b])->address)) < MIN_HUGE_FAULT_DISTANCE;
}

/* A lone sample of other code after a run of huge pages is mostly of what the program did next. */
static void
drop_straggler (Group *fast, const SpTouch *huge_owner, gint64 surge)
{
  GPtrArray *touches = fast->touches;
  const SpTouch *last = touches->len > 0 ? touches->pdata[touches->len - 1] : NULL;
  const SpTouch *previous = touches->len > 1 ? touches->pdata[touches->len - 2] : huge_owner;

  if (last == NULL || previous == NULL || get_toucher (last) == get_toucher (previous) ||
      surge < fast->weight / 1000 * FASTEST_SMALL_RATE)
    return;

  fast->weight -= last->weight;
  g_ptr_array_set_size (touches, (int) touches->len - 1);
}

/* Small pages come slowly, so their samples take little of a surge that others may have made. */
static gint64
divide_among_samples (const SpPageOwners *self, const Window *window, gint64 surge, GArray *shares)
{
  const GPtrArray *samples = window->samples.touches, *faults = window->faults.touches;
  g_autoptr (GPtrArray) slow_touches = g_ptr_array_new ();
  g_autoptr (GPtrArray) fast_touches = g_ptr_array_new ();
  g_autoptr (GHashTable) mappings = sp_page_owners_list_mappings (self, SP_MAPPINGS_OF_SMALL_PAGES);
  Group slow = { slow_touches }, fast = { fast_touches };
  SpTouch *huge_owner = sp_page_owners_find_huge_owner (self, 0);
  gint64 limit, fair_share;

  for (guint i = 0; i < samples->len; i++)
    group_add (is_slow (self, samples->pdata[i], mappings) ? &slow : &fast, samples->pdata[i]);

  drop_straggler (&fast, huge_owner, surge);
  fair_share =
      (gint64) ((double) surge * (double) slow.weight / (double) MAX (window->samples.weight, 1));
  limit = fast.weight / 1000 * FASTEST_HUGE_RATE;

  /* Sampled faults of huge pages lie far apart. */
  for (guint i = fast.weight == 0 ? faults->len : 0; i-- > 0;)
    if (!lie_close (faults, i, i - 1) && !lie_close (faults, i, i + 1) &&
        !is_slow (self, faults->pdata[i], mappings) && surge > MIN_HUGE_FAULT_DISTANCE)
      {
        group_add (&fast, faults->pdata[i]);
        limit = fast.weight * MAX_PAGES_PER_HUGE_FAULT * 2;
      }

  if (fast.weight == 0 && huge_owner != NULL)
    group_add (&fast, huge_owner);
  if (fast.weight == 0)
    return divide (self, &slow, surge, slow.weight / 1000 * FASTEST_SMALL_RATE, shares);

  surge = divide (self, &slow, surge, MIN (fair_share, slow.weight / 1000 * USUAL_RATE), shares);
  return divide (self, &fast, surge, huge_owner != NULL ? surge : limit, shares);
}

/* Returns what is left of @surge. */
static gint64
list_surge (const SpPageOwners *self, gint64 surge, gint64 time, GArray *shares)
{
  g_auto (Window) window = window_make ();

  if (surge == 0 || time == 0)
    return surge;

  choose_lasting_faults (self, time, &window.faults);
  surge = divide (self, &window.faults, surge, window.faults.weight, shares);
  sp_page_owners_choose_samples (self, time, surge, &window.samples);

  /* What the process did after its peak is among these, so a system call proves little. */
  for (guint i = window.samples.touches->len; i-- > 0;)
    {
      const SpTouch *touch = window.samples.touches->pdata[i];

      if (touch->kind == SP_TOUCH_KERNEL && !is_like_grower (self, touch))
        {
          window.samples.weight -= touch->weight;
          g_ptr_array_remove_index (window.samples.touches, i);
        }
    }

  if (window.samples.weight == 0 && self->grower != NULL)
    group_add (&window.samples, self->grower);
  return divide_among_samples (self, &window, surge, shares);
}

void
sp_page_owners_list (const SpPageOwners *self, gint64 surge, gint64 time, GArray *shares)
{
  gint64 labelled[SP_N_NO_STACKS] = { 0 };
  gint64 left = sp_page_owners_get_size (self), excess = MAX (self->counted - left, 0);

  /* A scan takes a while, so it may find more than the size that was read before it. */
  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);
      gint64 bytes = count_bytes (chunk->pages);
      gint64 cut = chunk->state == WAITING ? MIN (bytes, excess) : 0;

      excess -= cut;
      bytes = MIN (bytes - cut, left);
      left -= bytes;
      if (chunk->touch != NULL)
        add_share (self, shares, chunk->touch, chunk->label, bytes);
      else if (chunk->is_huge && chunk->state == WAITING)
        surge += bytes; /* their sample may be among those that no reading has come after */
      else
        labelled[chunk->label] += bytes;
    }

  labelled[self->was_running ? SP_NO_STACK_EARLIER : SP_NO_STACK_NOT_SAMPLED] += left;
  labelled[SP_NO_STACK_NOT_SAMPLED] += list_surge (self, surge, time, shares);
  for (guint label = 0; label < SP_N_NO_STACKS; label++)
    add_share (self, shares, NULL, label, labelled[label]);
}

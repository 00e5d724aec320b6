/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-page-owners-state-private.h"

/* The kernel's count of resident pages is kept per CPU, and can be off by a few batches. */
#define SIZE_TOLERANCE (512 * KIB)

/* Huge pages come this many times as fast as small ones. They are known by how much the process has
 * grown for each fault.
 */
#define HUGE_SPEEDUP 16
#define MIN_PAGES_PER_HUGE_FAULT 256

/* Faults of small pages are sampled closer together than this, and those of huge ones are not. */
#define MAX_FAULT_DISTANCE_NS (500 * 1000)
#define N_NEIGHBOURS 16

/* Less than this of files at a time is taken for code, which no sample would be fair to. */
#define MIN_FILE_DATA (8 * KIB * KIB)

static GArray *
chunks_new (guint n)
{
  GArray *chunks = g_array_sized_new (FALSE, FALSE, sizeof (Chunk), n);

  g_array_set_clear_func (chunks, chunk_clear);
  return chunks;
}

SpPageOwners *
sp_page_owners_new (gint32 pid, gint64 time, gboolean was_running, gboolean is_fork)
{
  SpPageOwners *self = g_new (SpPageOwners, 1);

  *self = (SpPageOwners){ pid, time, was_running, is_fork, .chunks = chunks_new (0) };
  self->touches = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_touch_unref);
  return self;
}

void
sp_page_owners_free (SpPageOwners *self)
{
  g_clear_pointer (&self->grower, sp_touch_unref);
  g_array_unref (self->chunks);
  g_ptr_array_unref (self->touches);
  g_free (self);
}

void
sp_page_owners_exec (SpPageOwners *self, gint64 time)
{
  self->since = time;
}

void
sp_page_owners_add_touch (SpPageOwners *self, SpTouch *touch)
{
  g_ptr_array_add (self->touches, sp_touch_ref (touch));
}

/* Drops all touches up to @time, and the samples in the kernel up to @kernel_time. */
static void
drop_touches (SpPageOwners *self, gint64 time, gint64 kernel_time)
{
  g_autoptr (GPtrArray) before = self->touches;

  self->touches = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_touch_unref);
  for (guint i = 0; i < before->len; i++)
    {
      SpTouch *touch = before->pdata[i];

      if (touch->time > (touch->kind == SP_TOUCH_KERNEL ? MAX (time, kernel_time) : time))
        sp_page_owners_add_touch (self, touch);
    }
}

void
sp_page_owners_forget (SpPageOwners *self, gint64 time)
{
  drop_touches (self, 0, time);
}

/* The touch at @part of the way through the group. @cursor begins as zeroes, and only goes on. */
static SpTouch *
group_pick (const Group *self, double part, gint64 cursor[2])
{
  SpTouch *const *touches = (SpTouch *const *) self->touches->pdata;

  while (cursor[0] + 1 < self->touches->len &&
         (double) (cursor[1] + touches[cursor[0]]->weight) <= part * (double) self->weight)
    cursor[1] += touches[cursor[0]++]->weight;

  return touches[cursor[0]];
}

/* Whether the touch at @position is a sample of CPU time up to @time whose pages may lack an owner.
 * Those of one that lies among sampled faults are known by their addresses.
 */
gboolean
sp_page_owners_needs_sample (const SpPageOwners *self, guint position, gint64 time)
{
  const SpTouch *sample = self->touches->pdata[position];

  if (sample->kind == SP_TOUCH_ADDRESS || sample->time > time)
    return FALSE;

  for (guint i = position - MIN (position, N_NEIGHBOURS);
       i < MIN (position + N_NEIGHBOURS, self->touches->len); i++)
    {
      const SpTouch *other = self->touches->pdata[i];

      if (other->kind == SP_TOUCH_ADDRESS && other->tid == sample->tid &&
          ABS (other->time - sample->time) < MAX_FAULT_DISTANCE_NS)
        return FALSE;
    }

  return TRUE;
}

/* A write to memory that was there before has not faulted, unless it copies from a file. */
static gboolean
is_after_fault (const SpPageOwners *self, const SpTouch *touch)
{
  const Chunk *home;

  if (touch->kind != SP_TOUCH_STORE)
    return touch->kind == SP_TOUCH_AFTER_FAULT;

  home = sp_page_owners_find_home (self, touch->address);
  return home == NULL || home->has_grown || self->has_read_files;
}

/* Chooses the samples of CPU time up to @time that may have touched new pages. A system call may
 * have filled a buffer, but calls count only if @bytes would take up a fair part of their time.
 */
void
sp_page_owners_choose_samples (const SpPageOwners *self, gint64 time, gint64 bytes, Group *samples)
{
  gint64 kernel_time = 0;

  for (guint i = 0; i < self->touches->len; i++)
    {
      const SpTouch *touch = self->touches->pdata[i];

      if (touch->kind == SP_TOUCH_KERNEL && sp_page_owners_needs_sample (self, i, time))
        kernel_time += touch->weight;
    }

  for (guint i = 0; i < self->touches->len; i++)
    {
      SpTouch *touch = self->touches->pdata[i];

      if (sp_page_owners_needs_sample (self, i, time) &&
          (is_after_fault (self, touch) ||
           (touch->kind == SP_TOUCH_KERNEL && bytes >= kernel_time / 1000 * SLOWEST_RATE)))
        group_add (samples, touch);
    }
}

static gint64
measure_chunks (const SpPageOwners *self, guint state)
{
  gint64 bytes = 0;

  for (const Chunk *chunk = (Chunk *) self->chunks->data;
       chunk < (Chunk *) self->chunks->data + self->chunks->len; chunk++)
    bytes += chunk->state == state ? count_bytes (chunk->pages) : 0;

  return bytes;
}

/* Gives up to @limit bytes of the chunks in @state to @group. */
static void
deal (SpPageOwners *self, guint state, const Group *group, gint64 limit)
{
  gint64 total = group->weight > 0 && limit > 0 ? measure_chunks (self, state) : 0;
  g_autoptr (GHashTable) visitors = total > 0 ? sp_page_owners_list_visitors (self, group) : NULL;
  gint64 dealt = 0, cursor[2] = { 0 };

  total = MIN (total, limit);
  for (guint i = 0; i < self->chunks->len && dealt < total; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);
      gint64 bytes = count_bytes (chunk->pages);
      SpTouch *touch;

      if (chunk->state != state || dealt + bytes / 2 > total)
        continue;

      touch = group_pick (group, ((double) dealt + (double) bytes / 2) / (double) total, cursor);
      if ((touch = sp_page_owners_choose_visitor (self, visitors, touch, chunk)) != NULL)
        give (chunk, touch, SP_NO_STACK_NOT_SAMPLED);
      dealt += bytes;
    }
}

/* Replaces the chunks with @found, and sets @added to the bytes of each kind that are new. A page
 * begins to count when it is the process's own, and still counts once a fork has shared it.
 */
static void
merge_chunks (SpPageOwners *self, const SpPageReading *reading, gint64 *added)
{
  const GArray *found = reading->chunks;
  /* The page of zeroes is not part of the size, so pages that fit into that are real ones. */
  gboolean owns_all = !self->is_fork && reading->found <= reading->resident + SIZE_TOLERANCE;
  g_autoptr (GArray) before = self->chunks;
  guint at = 0;

  self->chunks = chunks_new (found->len);
  self->counted = 0;

  for (guint i = 0; i < found->len; i++)
    {
      const SpChunk *now = &g_array_index (found, SpChunk, i);
      guint64 own = owns_all ? now->present : now->own;
      Chunk chunk = { now->key };

      while (at < before->len && g_array_index (before, Chunk, at).key < now->key)
        at++;
      if (at < before->len && g_array_index (before, Chunk, at).key == now->key)
        {
          chunk = g_array_index (before, Chunk, at);
          chunk.touch = chunk.touch != NULL ? sp_touch_ref (chunk.touch) : NULL;
        }

      added[sp_chunk_get_kind (now->key)] += count_bytes (own & ~chunk.pages);
      chunk.has_grown = (own & ~chunk.pages) != 0;
      if (chunk.has_grown && __builtin_popcountll (now->present) > 2 * chunk.n_pages_when_given)
        chunk.state = NEW;

      chunk.mapping = now->mapping;
      chunk.is_huge &= now->present == G_MAXUINT64;
      chunk.pages = (chunk.pages & now->present) | own;
      self->counted += count_bytes (chunk.pages);
      if (chunk.pages != 0)
        g_array_append_val (self->chunks, chunk);
      else
        chunk_clear (&chunk);
    }

  added[SP_PAGES_ANONYMOUS] -= sp_page_owners_follow_moves (self, before, reading);
}

/* The chunk in which the page of @touch is resident, or NULL. */
static Chunk *
find_chunk (SpPageOwners *self, const SpTouch *touch)
{
  guint64 page = touch->address / getpagesize ();

  for (SpPageKind kind = SP_PAGES_ANONYMOUS; kind <= SP_PAGES_FILE && self->chunks->len > 0; kind++)
    {
      Chunk *chunk = bsearch (&(guint64){ sp_chunk_make_key (page, kind) }, self->chunks->data,
                              self->chunks->len, sizeof (Chunk), sp_chunk_compare);

      if (chunk != NULL && chunk->pages >> page % SP_CHUNK_PAGES & 1)
        return chunk;
    }

  return NULL;
}

/* Gives each chunk to the last fault that was sampled in it, and adds those faults to @faults.
 * Returns the bytes that they stand for beyond those chunks, as when pages are touched at random.
 */
static gint64
claim_by_address (SpPageOwners *self, gint64 time, Group *faults)
{
  g_autoptr (GHashTable) claimed = g_hash_table_new (NULL, NULL);
  gint64 spare = 0;

  for (guint i = self->touches->len; i-- > 0;)
    {
      SpTouch *touch = self->touches->pdata[i];
      Chunk *chunk =
          touch->kind == SP_TOUCH_ADDRESS && touch->time <= time ? find_chunk (self, touch) : NULL;

      if (chunk == NULL)
        continue;

      /* An earlier fault elsewhere in the code may have been of pages that are gone again. */
      if (g_hash_table_add (claimed, chunk))
        {
          spare -= chunk->state != SETTLED ? count_bytes (chunk->pages) : 0;
          give (chunk, touch, SP_NO_STACK_NOT_SAMPLED);
        }
      else if (get_toucher (touch) != get_toucher (chunk->touch))
        continue;

      spare += touch->weight;
      group_add (faults, touch);
    }

  return spare;
}

/* A sampled fault stands for the pages up to the next one. An earlier fault of other code among
 * those was of a page that is gone, also if it is the last that was sampled in its chunk.
 */
static void
drop_outdated_claims (SpPageOwners *self)
{
  for (guint i = 1; i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);
      SpTouch *below = chunk[-1].touch;

      if (below != NULL && below->kind == SP_TOUCH_ADDRESS && chunk->touch != NULL &&
          chunk->touch->kind == SP_TOUCH_ADDRESS && chunk->touch->time < below->time &&
          chunk->touch->address - below->address <
              (guint64) MIN (below->weight, count_bytes (G_MAXUINT64)) &&
          get_toucher (chunk->touch) != get_toucher (below))
        give (chunk, below, SP_NO_STACK_NOT_SAMPLED);
    }
}

static void
label_new_chunks (SpPageOwners *self, SpPageKind kind, SpNoStack label)
{
  for (guint i = 0; i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (chunk->state == NEW && chunk->touch == NULL && sp_chunk_get_kind (chunk->key) == kind)
        give (chunk, NULL, label);
    }
}

static void
set_grower (SpPageOwners *self, SpTouch *touch)
{
  g_clear_pointer (&self->grower, sp_touch_unref);
  self->grower = touch != NULL ? sp_touch_ref (touch) : NULL;
  self->grower_credit = touch != NULL ? touch->weight / 1000 * FASTEST_RATE : 0;
}

/* A run of growth may have fewer samples than readings. The pages between two samples go to the
 * earlier one, since the later one may not come before another run has begun.
 */
static void
deal_to_grower (SpPageOwners *self, gint64 bytes, gint64 speedup)
{
  g_autoptr (GPtrArray) touches = g_ptr_array_new ();
  Group grower = { touches };

  if (self->grower == NULL)
    return;

  group_add (&grower, self->grower);
  deal (self, NEW, &grower, self->grower_credit * speedup);
  self->grower_credit -= bytes / speedup;
}

/* Older pages go to a system call only if it was already seen to come with new ones. */
static void
deal_waiting_chunks (SpPageOwners *self, const Group *samples, gint64 speedup)
{
  g_autoptr (GPtrArray) touches = g_ptr_array_new ();
  Group likely = { touches };

  for (guint i = 0; i < samples->touches->len; i++)
    {
      SpTouch *touch = samples->touches->pdata[i];

      if (touch->kind != SP_TOUCH_KERNEL || is_like_grower (self, touch))
        group_add (&likely, touch);
    }

  deal (self, WAITING, &likely, likely.weight / 1000 * USUAL_RATE * speedup);
}

static gint64
find_speedup (const SpPageOwners *self, const SpPageReading *reading)
{
  gint64 growth = reading->resident - self->last.resident;

  return growth / MIN_PAGES_PER_HUGE_FAULT > reading->faulted - self->last.faulted ? HUGE_SPEEDUP
                                                                                   : 1;
}

/* What still waits for an owner is then not of the touches to come. */
static void
note_pause (SpPageOwners *self, gint64 end)
{
  self->paused_at = end;
  set_grower (self, NULL);
  for (guint i = 0; i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      chunk->is_huge &= chunk->state == SETTLED;
    }
}

static void
find_owners (SpPageOwners *self, const SpPageReading *reading, const gint64 *added)
{
  gint64 all_added = added[SP_PAGES_ANONYMOUS] + added[SP_PAGES_FILE] + added[SP_PAGES_RECORDER];
  g_auto (Window) window = window_make ();
  gint64 spare = claim_by_address (self, reading->time, &window.faults), unowned;
  gint64 speedup = find_speedup (self, reading);
  gboolean calls_may_fill;

  /* If most of what was touched is gone again, a sample without an address is likely of that. */
  gboolean has_churned = self->last.time != 0 &&
                         reading->faulted - self->last.faulted > 2 * all_added + SIZE_TOLERANCE;

  drop_outdated_claims (self);
  self->has_read_files = added[SP_PAGES_FILE] >= MIN_FILE_DATA;
  if (!self->has_read_files)
    label_new_chunks (self, SP_PAGES_FILE, SP_NO_STACK_FILES);
  sp_page_owners_deal_huge_pages (self, reading->time, &window.faults);
  deal (self, NEW, &window.faults, spare);

  /* The calls of a process that shrinks are mostly those that give memory back. And sampled faults
   * always leave a few chunks over, which prove nothing about calls either.
   */
  unowned = measure_chunks (self, NEW);
  calls_may_fill = reading->resident > self->last.resident && unowned > window.faults.weight / 4;
  if (!has_churned && unowned > 0)
    sp_page_owners_choose_samples (self, reading->time, calls_may_fill ? unowned : 0,
                                   &window.samples);
  deal (self, NEW, &window.samples, window.samples.weight / 1000 * FASTEST_RATE * speedup);
  deal_waiting_chunks (self, &window.samples, speedup);

  /* Most faults were of huge pages, so each sampled one stands for far more than its weight. */
  if (speedup > 1)
    {
      deal (self, NEW, &window.faults, G_MAXINT64);
      deal (self, WAITING, &window.faults, window.faults.weight * MIN_PAGES_PER_HUGE_FAULT);
    }

  if (window.samples.touches->len > 0)
    set_grower (self, window.samples.touches->pdata[window.samples.touches->len - 1]);
  else if (has_churned || window.faults.touches->len > 0 || reading->resident < self->last.resident)
    set_grower (self, NULL);
  else
    deal_to_grower (self, unowned, speedup);

  for (guint i = 0; i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (chunk->state == NEW)
        {
          chunk->state = has_churned || chunk->touch != NULL ? SETTLED : WAITING;
          chunk->n_pages_when_given = __builtin_popcountll (chunk->pages);
        }
    }
}

gint64
sp_page_owners_find_surge (SpPageOwners *self, const SpPageReading *reading)
{
  if (reading->time == 0)
    return 0;

  if (self->last.time != 0 && reading->image != self->last.image)
    {
      self->last = (SpPageReading){ 0 };
      self->was_running = FALSE;
      self->counted = 0;
      g_array_set_size (self->chunks, 0);
    }

  if (reading->quiet_until - self->last.time > MIN_PAUSE_NS)
    note_pause (self, reading->quiet_until);

  self->is_fork &= reading->is_fork;
  drop_touches (self, reading->time >= self->since ? self->since : 0, reading->quiet_until);

  if ((self->last.time == 0 && (self->was_running || self->is_fork)) ||
      reading->high_water <= self->last.high_water ||
      (reading->chunks != NULL && reading->high_water < reading->resident + SIZE_TOLERANCE))
    return 0;

  return MAX (reading->high_water - self->last.resident, 0);
}

void
sp_page_owners_update (SpPageOwners *self, const SpPageReading *reading)
{
  gint64 added[SP_N_PAGE_KINDS] = { 0 };

  merge_chunks (self, reading, added);
  label_new_chunks (self, SP_PAGES_RECORDER, SP_NO_STACK_RECORDER);

  if (self->was_running && self->last.time == 0)
    {
      label_new_chunks (self, SP_PAGES_ANONYMOUS, SP_NO_STACK_EARLIER);
      label_new_chunks (self, SP_PAGES_FILE, SP_NO_STACK_EARLIER);
    }
  else
    {
      sp_page_owners_mark_huge_pages (self, reading->faulted_after_scan - self->last.faulted);
      find_owners (self, reading, added);
    }

  drop_touches (self, reading->time, 0);
  self->last = *reading;
  self->last.chunks = NULL;
  if (self->is_fork)
    self->last.resident = MAX (reading->resident, reading->found);
}

gint64
sp_page_owners_get_size (const SpPageOwners *self)
{
  return self->is_fork ? self->counted : self->last.resident;
}

gint64
sp_page_owners_get_whole_size (const SpPageOwners *self)
{
  return self->last.resident;
}

gint64
sp_page_owners_estimate_size (const SpPageOwners *self)
{
  gint64 size = self->last.resident;

  for (guint i = 0; i < self->touches->len; i++)
    {
      const SpTouch *touch = self->touches->pdata[i];

      size += touch->kind == SP_TOUCH_ADDRESS ? touch->weight
              : is_after_fault (self, touch)  ? touch->weight / 1000 * USUAL_RATE
                                              : 0;
    }

  return size;
}

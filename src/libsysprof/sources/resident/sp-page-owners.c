/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-page-owners-private.h"

#include <sysprof-capture.h>
#include <unistd.h>

#define KIB G_GINT64_CONSTANT (1024)

/* The kernel's count of resident pages is kept per CPU, and can be off by a few batches. */
#define SIZE_TOLERANCE (512 * KIB)

/* Bounds on the bytes that the kernel can give a process in a microsecond. They limit what a sample
 * of CPU time may be charged with. The usual rate limits what it takes of older pages, for which no
 * sample came in time.
 */
#define SLOWEST_RATE 200
#define USUAL_RATE (2 * KIB)
#define FASTEST_RATE (32 * KIB)

/* Huge pages come this many times as fast as small ones. They are known by how much the process has
 * grown for each fault.
 */
#define HUGE_SPEEDUP 16
#define MIN_PAGES_PER_HUGE_FAULT 256

/* Faults of small pages are sampled closer together than this, and those of huge ones are not. */
#define MAX_FAULT_DISTANCE_NS (500 * 1000)
#define N_NEIGHBOURS 16

/* A run of growth ends with a pause of this length. */
#define MIN_PAUSE_NS (25 * G_GINT64_CONSTANT (1000000))

/* Less than this of files at a time is taken for code, which no sample would be fair to. */
#define MIN_FILE_DATA (8 * KIB * KIB)

typedef struct
{
  guint64 key;
  guint64 pages;
  SpTouch *touch; /* a reference, or NULL for @label */
  SpNoStack label;
  guint8 n_pages_when_given;
  enum
  {
    SETTLED,
    NEW,    /* at this reading */
    WAITING /* for a touch, since an earlier reading */
  } state;
} Chunk;

struct _SpPageOwners
{
  gint32 pid;
  gint64 since;
  gboolean was_running;
  gboolean is_fork;
  SpPageReading last; /* without its chunks */
  GArray *chunks;
  gint64 counted; /* the bytes of the chunks */
  GPtrArray *touches;
  /* The last sample that was given new pages, if the process has been growing ever since. */
  SpTouch *grower;
  gint64 grower_credit; /* how many more bytes it may be given */
};

/* Touches that share some bytes in proportion to their weights. */
typedef struct
{
  GPtrArray *touches;
  gint64 weight;
} Group;

/* The touches between two readings. */
typedef struct
{
  Group faults;  /* SP_TOUCH_ADDRESS */
  Group samples; /* the others */
} Window;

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
chunk_clear (gpointer data)
{
  g_clear_pointer (&((Chunk *) data)->touch, sp_touch_unref);
}

static GArray *
chunks_new (guint n)
{
  GArray *chunks = g_array_sized_new (FALSE, FALSE, sizeof (Chunk), n);

  g_array_set_clear_func (chunks, chunk_clear);
  return chunks;
}

static gint64
count_bytes (guint64 pages)
{
  return (gint64) __builtin_popcountll (pages) * getpagesize ();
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

static void
group_add (Group *self, SpTouch *touch)
{
  g_ptr_array_add (self->touches, touch);
  self->weight += touch->weight;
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

static Window
window_make (void)
{
  return (Window){ { g_ptr_array_new () }, { g_ptr_array_new () } };
}

static void
window_clear (Window *self)
{
  g_ptr_array_unref (self->faults.touches);
  g_ptr_array_unref (self->samples.touches);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Window, window_clear)

/* Whether the touch at @position is a sample of CPU time up to @time whose pages may lack an owner.
 * Those of one that lies among sampled faults are known by their addresses.
 */
static gboolean
is_needed_sample (const SpPageOwners *self, guint position, gint64 time)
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

/* Chooses the samples of CPU time up to @time that may have touched new pages. A system call may
 * have filled a buffer, but calls count only if @bytes would take up a fair part of their time.
 */
static void
choose_samples (const SpPageOwners *self, gint64 time, gint64 bytes, Group *samples)
{
  gint64 kernel_time = 0;

  for (guint i = 0; i < self->touches->len; i++)
    {
      const SpTouch *touch = self->touches->pdata[i];

      if (touch->kind == SP_TOUCH_KERNEL && is_needed_sample (self, i, time))
        kernel_time += touch->weight;
    }

  for (guint i = 0; i < self->touches->len; i++)
    {
      SpTouch *touch = self->touches->pdata[i];

      if (is_needed_sample (self, i, time) &&
          (touch->kind == SP_TOUCH_AFTER_FAULT || bytes >= kernel_time / 1000 * SLOWEST_RATE))
        group_add (samples, touch);
    }
}

static void
give (Chunk *chunk, SpTouch *touch, SpNoStack label)
{
  chunk_clear (chunk);
  chunk->touch = touch != NULL ? sp_touch_ref (touch) : NULL;
  chunk->label = label;
  chunk->n_pages_when_given = __builtin_popcountll (chunk->pages);
  chunk->state = SETTLED;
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
  gint64 dealt = 0, cursor[2] = { 0 };

  total = MIN (total, limit);
  for (guint i = 0; i < self->chunks->len && dealt < total; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);
      gint64 bytes = count_bytes (chunk->pages);

      if (chunk->state != state || dealt + bytes / 2 > total)
        continue;

      give (chunk,
            group_pick (group, ((double) dealt + (double) bytes / 2) / (double) total, cursor),
            SP_NO_STACK_NOT_SAMPLED);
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
          g_array_index (before, Chunk, at).touch = NULL;
        }

      added[sp_chunk_get_kind (now->key)] += count_bytes (own & ~chunk.pages);
      if (own & ~chunk.pages && __builtin_popcountll (now->present) > 2 * chunk.n_pages_when_given)
        chunk.state = NEW;

      chunk.pages = (chunk.pages & now->present) | own;
      self->counted += count_bytes (chunk.pages);
      if (chunk.pages != 0)
        g_array_append_val (self->chunks, chunk);
      else
        chunk_clear (&chunk);
    }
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

static guint64
get_toucher (const SpTouch *touch)
{
  return touch->addresses[SP_CAPTURE_IS_CONTEXT (touch->addresses[0])];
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

static gboolean
is_like_grower (const SpPageOwners *self, const SpTouch *touch)
{
  return self->grower != NULL && get_toucher (touch) == get_toucher (self->grower);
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

      if (touch->kind == SP_TOUCH_AFTER_FAULT || is_like_grower (self, touch))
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

  if (added[SP_PAGES_FILE] < MIN_FILE_DATA)
    label_new_chunks (self, SP_PAGES_FILE, SP_NO_STACK_FILES);
  deal (self, NEW, &window.faults, spare);

  /* The calls of a process that shrinks are mostly those that give memory back. And sampled faults
   * always leave a few chunks over, which prove nothing about calls either.
   */
  unowned = measure_chunks (self, NEW);
  calls_may_fill = reading->resident > self->last.resident && unowned > window.faults.weight / 4;
  if (!has_churned && unowned > 0)
    choose_samples (self, reading->time, calls_may_fill ? unowned : 0, &window.samples);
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
    set_grower (self, NULL);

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
    find_owners (self, reading, added);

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

      size += touch->kind == SP_TOUCH_ADDRESS       ? touch->weight
              : touch->kind == SP_TOUCH_AFTER_FAULT ? touch->weight / 1000 * USUAL_RATE
                                                    : 0;
    }

  return size;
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

/* A chunk is resident only once, so the latest faults in it stand for all that it holds. */
static void
choose_lasting_faults (const SpPageOwners *self, gint64 time, Group *faults)
{
  g_autoptr (GHashTable) filled = g_hash_table_new (NULL, NULL);
  gint64 chunk_size = count_bytes (G_MAXUINT64);

  for (guint i = self->touches->len; i-- > 0;)
    {
      SpTouch *touch = self->touches->pdata[i];
      gpointer chunk = GSIZE_TO_POINTER (touch->address / chunk_size);
      gint64 bytes = (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (filled, chunk));

      if (touch->kind == SP_TOUCH_ADDRESS && touch->time <= time && bytes < chunk_size)
        {
          g_hash_table_insert (filled, chunk, GSIZE_TO_POINTER (bytes + touch->weight));
          group_add (faults, touch);
        }
    }
}

/* Returns what is left of @surge. */
static gint64
list_surge (const SpPageOwners *self, gint64 surge, gint64 time, GArray *shares)
{
  g_auto (Window) window = window_make ();

  choose_lasting_faults (self, time, &window.faults);
  surge = divide (self, &window.faults, surge, window.faults.weight, shares);
  choose_samples (self, time, surge, &window.samples);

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
  return divide (self, &window.samples, surge, window.samples.weight / 1000 * FASTEST_RATE, shares);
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
      else
        labelled[chunk->label] += bytes;
    }

  labelled[self->was_running ? SP_NO_STACK_EARLIER : SP_NO_STACK_NOT_SAMPLED] += left;
  labelled[SP_NO_STACK_NOT_SAMPLED] += list_surge (self, surge, time, shares);
  for (guint label = 0; label < SP_N_NO_STACKS; label++)
    add_share (self, shares, NULL, label, labelled[label]);
}

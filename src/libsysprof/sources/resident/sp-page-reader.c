/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-page-reader-private.h"

#include <sysprof-capture.h>
#include <unistd.h>

#include "process/sp-cpu-clock-private.h"
#include "process/sp-procfs-private.h"
#include "record/sp-time-slice-private.h"

#define INTERVAL_USEC 4000
/* The thread rests this many times as long as it has worked, for sizes and for scans. */
#define REST_AFTER_SIZES 40
#define REST_AFTER_SCANS 10
#define REST_BEFORE_PAUSE 2
/* A process is scanned again once it has changed by this much. A smaller change waits longer. */
#define MIN_CHANGE (256 * G_GINT64_CONSTANT (1024))
#define MIN_CHANGE_DIVISOR 128
#define REST_BEFORE_SMALL_CHANGE 100
/* Scans that lack pages are thrown away for this long, and then believed. */
#define MAX_DOUBT_NS (200 * G_GINT64_CONSTANT (1000000))

typedef struct
{
  gboolean awaits_exec;
  gint32 tid; /* a living thread */
  guint64 start_time;
  SpPageReading latest;
  SpPageReading scanned; /* without its chunks */
  gint64 scan_cost;
  gint64 unfound;       /* the resident bytes that its last scan did not find */
  gint64 doubted_since; /* or 0 */
} Target;

struct _SpPageReader
{
  GThread *thread;
  GAsyncQueue *added; /* Target */
  GAsyncQueue *stop;
  GAsyncQueue *rounds;

  /* The thread's own. */
  GPtrArray *targets;
  gint64 scanned_at;
  gint64 scan_cost; /* of that round */
};

typedef enum
{
  SIZE_READ,
  SIZE_NOT_YET,
  SIZE_ENDED,
} SizeResult;

static void
reading_clear (gpointer data)
{
  g_clear_pointer (&((SpPageReading *) data)->chunks, g_array_unref);
}

void
sp_page_round_free (SpPageRound *self)
{
  g_array_unref (self->readings);
  g_free (self);
}

/* The child of a vfork has its parent's memory, and not a copy. */
static gboolean
mirrors_parent (const SpProcStatus *status)
{
  SpProcStatus parent;

  return sp_procfs_read_status (NULL, status->parent_pid, &parent, NULL) &&
         parent.virtual_bytes == status->virtual_bytes &&
         ABS ((gint64) (parent.resident_bytes - status->resident_bytes)) < MIN_CHANGE;
}

static SizeResult
read_size (Target *target)
{
  SpPageReading *latest = &target->latest;
  gint64 time = sp_capture_current_time ();
  SpProcStatus status;
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, latest->pid, 0, &stat, NULL) ||
      (target->start_time != 0 && stat.start_time != target->start_time))
    return SIZE_ENDED;

  target->start_time = stat.start_time;
  if (!sp_procfs_read_status (NULL, target->tid, &status, NULL) || status.pid != latest->pid ||
      status.virtual_bytes == 0)
    return (target->tid = sp_procfs_find_living_thread (latest->pid)) == 0 || stat.kernel_thread
               ? SIZE_ENDED
               : SIZE_NOT_YET;

  if (stat.is_fork &&
      (target->awaits_exec || (target->scanned.time == 0 && mirrors_parent (&status))))
    return SIZE_NOT_YET;

  latest->time = time;
  latest->image = stat.image != 0 ? stat.image : latest->image;
  latest->is_fork = stat.is_fork;
  latest->resident = (gint64) (status.resident_bytes + status.huge_page_bytes);
  latest->high_water = (gint64) (status.peak_resident_bytes + status.huge_page_bytes);
  latest->faulted = (gint64) stat.n_faults * getpagesize ();
  return SIZE_READ;
}

static gboolean
needs_scan (Target *target, gboolean is_last)
{
  const SpPageReading *before = &target->scanned;
  SpPageReading *now = &target->latest;
  gint64 change = MAX (ABS (now->resident - before->resident),
                       MAX (now->faulted - before->faulted, now->high_water - before->high_water));

  if (change >= MAX (MIN_CHANGE, now->resident / MIN_CHANGE_DIVISOR) || before->time == 0)
    return TRUE;

  now->quiet_until = now->time;
  return change > 0 &&
         (is_last || now->time - before->time >= REST_BEFORE_SMALL_CHANGE * target->scan_cost);
}

/* Memory that is being given back leaves the list of mappings first, and the size only later. A
 * scan from that moment would show a large process whose pages are nobody's.
 */
static gboolean
lacks_pages (Target *target, const SpPageReading *reading, const GArray *chunks)
{
  gint64 unfound = reading->resident - reading->found;

  if (chunks->len > 0 && target->scanned.time != 0 && unfound > target->unfound + 4 * MIN_CHANGE)
    {
      target->doubted_since = target->doubted_since ?: reading->time;
      if (reading->time - target->doubted_since < MAX_DOUBT_NS)
        return TRUE;
    }

  target->unfound = MAX (unfound, 0);
  target->doubted_since = 0;
  return FALSE;
}

/* The size is read again afterwards, since the scan of a process that ends or execs meanwhile is
 * not whole.
 */
static void
scan (Target *target, GArray *readings)
{
  gint64 cpu_time = sp_read_own_cpu_time ();
  SpPageReading reading = target->latest;
  g_autoptr (GArray) chunks = sp_scan_pages (target->tid, reading.resident);

  for (guint i = 0; i < chunks->len; i++)
    reading.found +=
        (gint64) __builtin_popcountll (g_array_index (chunks, SpChunk, i).present) * getpagesize ();

  target->scan_cost = sp_read_own_cpu_time () - cpu_time;
  if (read_size (target) != SIZE_READ || target->latest.image != reading.image ||
      lacks_pages (target, &reading, chunks))
    return;

  /* A later size would have pages whose faults are later than the reading. */
  target->scanned = reading;
  reading.faulted_after_scan = target->latest.faulted;
  reading.chunks = g_steal_pointer (&chunks);
  g_array_append_val (readings, reading);
}

/* Returns FALSE if @target has ended. Adds the CPU time of a scan to @cost. */
static gboolean
visit (SpPageReader *self, Target *target, gboolean is_last, GArray *readings, gint64 *cost)
{
  gint64 before = target->latest.resident;
  SizeResult result = read_size (target);

  /* A scan in a pause keeps what came before it apart from what comes next. */
  gint64 rest = target->latest.resident == before ? REST_BEFORE_PAUSE : REST_AFTER_SCANS;

  if (result == SIZE_ENDED)
    g_array_append_val (readings, target->latest);
  else if (result == SIZE_READ && needs_scan (target, is_last) &&
           (is_last || target->latest.time >= self->scanned_at + rest * self->scan_cost))
    {
      scan (target, readings);
      *cost += target->scan_cost;
    }

  return result != SIZE_ENDED;
}

/* Returns the CPU time that the scans took. */
static gint64
take_round (SpPageReader *self, gboolean is_last)
{
  SpPageRound round = { .readings = g_array_new (FALSE, FALSE, sizeof (SpPageReading)) };
  gint64 cost = 0;
  guint n_targets;
  Target *target;

  g_array_set_clear_func (round.readings, reading_clear);
  while ((target = g_async_queue_try_pop (self->added)) != NULL)
    g_ptr_array_add (self->targets, target);

  n_targets = self->targets->len;
  for (guint i = self->targets->len; i-- > 0;)
    if (!visit (self, self->targets->pdata[i], is_last, round.readings, &cost))
      g_ptr_array_remove_index_fast (self->targets, i);

  /* A process that ended before another must not be reported in a later round. */
  for (guint i = self->targets->len < n_targets ? self->targets->len : 0; i-- > 0;)
    if (read_size (target = self->targets->pdata[i]) == SIZE_ENDED)
      {
        g_array_append_val (round.readings, target->latest);
        g_ptr_array_remove_index_fast (self->targets, i);
      }

  round.time = sp_capture_current_time ();
  if (cost > 0)
    {
      self->scanned_at = round.time;
      self->scan_cost = cost;
    }

  if (round.readings->len > 0)
    g_async_queue_push (self->rounds, g_memdup2 (&round, sizeof round));
  else
    g_array_unref (round.readings);
  return cost;
}

static gpointer
reader_thread (gpointer data)
{
  SpPageReader *self = data;
  gint64 work;

  sp_ask_for_short_slice ();
  do
    {
      work = -sp_read_own_cpu_time ();
      work -= take_round (self, FALSE);
      work += sp_read_own_cpu_time ();
    }
  while (g_async_queue_timeout_pop (self->stop,
                                    CLAMP (REST_AFTER_SIZES * work / 1000, INTERVAL_USEC,
                                           INTERVAL_USEC * (1 + self->targets->len))) == NULL);

  take_round (self, TRUE);
  return NULL;
}

SpPageReader *
sp_page_reader_new (void)
{
  SpPageReader *self = g_new0 (SpPageReader, 1);

  self->added = g_async_queue_new_full (g_free);
  self->stop = g_async_queue_new ();
  self->rounds = g_async_queue_new_full ((GDestroyNotify) sp_page_round_free);
  self->targets = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
sp_page_reader_free (SpPageReader *self)
{
  sp_page_reader_stop (self, TRUE);
  g_async_queue_unref (self->added);
  g_async_queue_unref (self->stop);
  g_async_queue_unref (self->rounds);
  g_ptr_array_unref (self->targets);
  g_free (self);
}

void
sp_page_reader_add (SpPageReader *self, gint32 pid, guint serial, gboolean awaits_exec)
{
  Target target = { awaits_exec, pid, .latest = { pid, serial } };

  g_async_queue_push (self->added, g_memdup2 (&target, sizeof target));
}

gboolean
sp_page_reader_start (SpPageReader *self, GError **error)
{
  return (self->thread = g_thread_try_new ("sp-pages", reader_thread, self, error)) != NULL;
}

void
sp_page_reader_stop (SpPageReader *self, gboolean wait)
{
  g_async_queue_push (self->stop, self);
  if (wait && self->thread != NULL)
    g_thread_join (g_steal_pointer (&self->thread));
}

SpPageRound *
sp_page_reader_pop (SpPageReader *self, gint64 time)
{
  SpPageRound *round = g_async_queue_try_pop (self->rounds);

  if (round != NULL && round->time > time)
    g_async_queue_push_front (self->rounds, g_steal_pointer (&round));
  return round;
}

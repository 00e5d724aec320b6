/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/tracking/sp-cpu-account-private.h"

#include <math.h>
#include <unistd.h>

#include "base/sp-waits-private.h"

/* Samples arrive late, so the clocks are read at one flush and compared with the samples at the
 * next. The shortfall of all targets together is what gets written. Each process has a share of it
 * that follows its own shortfall, so one that got a sample by luck makes up for one that did not.
 */

/* How far samples by the tick may exceed the CPU time. */
#define MAX_TICK_EXCESS 0.02

typedef struct
{
  gint64 all;
  gint64 in_kernel;
} Sampled;

typedef struct
{
  gint32 pid;
  gint64 began;
  gint64 exec_time;
  gint64 end_time; /* 0 while it runs */
  gboolean counts_children;
  gboolean shows_in_parent; /* its parent counts children */
  gboolean has_threads;

  /* Times are nanoseconds of CPU time. All but @base count from when it was first sampled. */
  SpCpuTimes base;
  SpCpuTimes read;
  gint64 children_growth; /* between the last two readings */
  gint64 reported;        /* the least that it has used, as the sampler says */
  gint64 ended_threads;
  gint64 estimate; /* @reported, with what it is known to have used since */

  Sampled sampled; /* up to the last reading */
  Sampled later;
  gint64 shortfall; /* scratch */
} Entry;

struct _SpCpuAccount
{
  SpCaptureWriter *writer;
  gint64 period;
  gboolean is_exact;
  gint64 start_time; /* 0 before the start */
  gboolean has_stopped;
  gboolean has_ticks;

  GPtrArray *entries;  /* in order of their start, so that a parent comes before its children */
  GHashTable *running; /* pid → the last Entry with it */

  gint64 settled_at;
  gint64 read_at;   /* 0 if no reading waits to be settled */
  gint64 tree_time; /* of the entries that were read then, with the children that they had reaped */
  gint64 base_time; /* the part of that which came before sampling */
  gint64 retired_time; /* of the entries that have been removed */
  gint64 total;
  gint64 estimate;

  gint64 sampled;
  gint64 later;
  guint64 tokens[2]; /* for `[not sampled]` and `[kernel]` */
};

SpCpuAccount *
sp_cpu_account_new (SpCaptureWriter *writer)
{
  SpCpuAccount *self = g_new0 (SpCpuAccount, 1);

  self->writer = writer;
  self->entries = g_ptr_array_new ();
  self->running = g_hash_table_new (NULL, NULL);
  return self;
}

void
sp_cpu_account_free (SpCpuAccount *self)
{
  g_ptr_array_set_free_func (self->entries, g_free);
  g_ptr_array_unref (self->entries);
  g_hash_table_unref (self->running);
  g_free (self);
}

void
sp_cpu_account_set_period (SpCpuAccount *self, gint64 period, gboolean is_exact)
{
  self->period = period;
  self->is_exact = is_exact;
}

static Entry *
find_entry (SpCpuAccount *self, gint32 pid)
{
  return g_hash_table_lookup (self->running, GINT_TO_POINTER (pid));
}

/* Returns FALSE if the process has been reaped. */
static gboolean
read_clocks (Entry *entry, SpCpuTimes *clocks)
{
  gint64 tick = 1000000000 / sysconf (_SC_CLK_TCK);
  SpProcStat stat;

  if (entry->end_time != 0 || !sp_procfs_read_stat (NULL, entry->pid, 0, &stat, NULL))
    return FALSE;

  *clocks = (SpCpuTimes){ sp_read_process_clock (entry->pid, SP_CLOCK_EXACT),
                          sp_read_process_system_time (entry->pid) };
  if (entry->counts_children)
    clocks->children = (gint64) (stat.children_user_time + stat.children_system_time) * tick;

  entry->has_threads |= stat.n_threads > 1;
  return TRUE;
}

/* For a process that began before it was sampled. */
static void
read_base (SpCpuAccount *self, Entry *entry)
{
  entry->began = MAX (entry->began, self->start_time);

  if (read_clocks (entry, &entry->base))
    self->base_time += entry->base.own + entry->base.children;
  else
    entry->base.own = G_MAXINT64 / 2;
}

static Entry *
add_entry (SpCpuAccount *self, gint64 time, gint32 pid, gboolean counts_children)
{
  Entry *entry = g_new (Entry, 1);

  sp_cpu_account_exit (self, time, pid);
  *entry = (Entry){ .pid = pid, .began = time, .counts_children = counts_children };
  g_ptr_array_add (self->entries, entry);
  g_hash_table_insert (self->running, GINT_TO_POINTER (pid), entry);
  return entry;
}

gint64
sp_cpu_account_get_period (const SpCpuAccount *self)
{
  return self->period;
}

void
sp_cpu_account_add_target (SpCpuAccount *self, gint32 pid, gboolean is_childless)
{
  Entry *entry = find_entry (self, pid);

  if (entry != NULL && entry->end_time == 0)
    return;

  entry = add_entry (self, sp_capture_current_time (), pid, is_childless);
  if (self->start_time != 0)
    read_base (self, entry);
}

void
sp_cpu_account_start (SpCpuAccount *self)
{
  self->start_time = self->settled_at = sp_capture_current_time ();

  for (guint i = 0; i < self->entries->len; i++)
    read_base (self, self->entries->pdata[i]);
}

static void
raise_estimate (SpCpuAccount *self, Entry *entry, gint64 estimate)
{
  self->estimate += MAX (estimate - entry->estimate, 0);
  entry->estimate = MAX (entry->estimate, estimate);
}

static void
set_reading (SpCpuAccount *self, Entry *entry, SpCpuTimes now)
{
  if (now.own < entry->base.own)
    return;

  entry->children_growth += now.children - entry->base.children - entry->read.children;
  entry->read = (SpCpuTimes){ now.own - entry->base.own, now.system - entry->base.system,
                              now.children - entry->base.children };
  self->tree_time += now.own + now.children;
}

/* A child that is reaped between its parent's reading and its own is missed, but never doubled. */
static void
read_entries (SpCpuAccount *self)
{
  self->read_at = sp_capture_current_time ();
  self->tree_time = 0;
  self->sampled += self->later;
  self->later = 0;

  for (guint i = 0; i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];
      SpCpuTimes now;

      entry->sampled.all += entry->later.all;
      entry->sampled.in_kernel += entry->later.in_kernel;
      entry->later = (Sampled){ 0 };

      if (read_clocks (entry, &now))
        set_reading (self, entry, now);
    }
}

void
sp_cpu_account_stop (SpCpuAccount *self)
{
  if (self->start_time != 0 && !self->has_stopped)
    read_entries (self);
  self->has_stopped = TRUE;
}

void
sp_cpu_account_note_process (SpCpuAccount *self, gint32 pid, gint64 cpu_time)
{
  Entry *entry = find_entry (self, pid);

  if (entry == NULL || self->start_time == 0)
    return;

  entry->reported = MAX (entry->reported, cpu_time - entry->base.own);
  raise_estimate (self, entry, entry->reported);
}

void
sp_cpu_account_note_thread (SpCpuAccount *self, gint32 pid, gint64 cpu_time)
{
  Entry *entry = find_entry (self, pid);

  if (entry != NULL)
    entry->ended_threads += cpu_time;
}

guint
sp_cpu_account_limit_ticks (SpCpuAccount *self, guint count)
{
  gint64 room = (gint64) ((double) self->estimate * (1 + MAX_TICK_EXCESS)) + sp_get_tick_length () -
                self->sampled - self->later;

  self->has_ticks = TRUE;
  return self->period > 0 ? CLAMP ((room + self->period / 2) / self->period, 0, count) : count;
}

void
sp_cpu_account_fork (SpCpuAccount *self, gint64 time, gint32 parent_pid, gint32 pid)
{
  Entry *parent = find_entry (self, parent_pid), *entry;

  if (parent == NULL || self->period == 0)
    return;

  if (pid == parent_pid)
    {
      parent->has_threads = TRUE;
      return;
    }

  entry = add_entry (self, time, pid, TRUE);
  entry->shows_in_parent = parent->counts_children;
  if (time < self->start_time)
    read_base (self, entry);
}

void
sp_cpu_account_exec (SpCpuAccount *self, gint64 time, gint32 pid, gboolean is_spawned)
{
  Entry *entry = find_entry (self, pid);

  if (entry == NULL)
    return;

  /* The capture knows the command only from its exec on. An earlier sample would have no name. */
  if (is_spawned)
    entry->began = MAX (entry->began, time);
  entry->exec_time = time;
}

void
sp_cpu_account_exit (SpCpuAccount *self, gint64 time, gint32 pid)
{
  Entry *entry = find_entry (self, pid);

  if (entry != NULL && entry->end_time == 0)
    entry->end_time = time;
}

void
sp_cpu_account_add_sample (SpCpuAccount *self, gint64 time, gint32 pid, gboolean in_kernel)
{
  Entry *entry = find_entry (self, pid);
  gboolean is_later = self->read_at == 0 || (time > self->read_at && !self->has_stopped);
  Sampled *sampled;

  if (entry == NULL)
    return;

  sampled = is_later ? &entry->later : &entry->sampled;
  sampled->all += self->period;
  sampled->in_kernel += in_kernel ? self->period : 0;
  *(is_later ? &self->later : &self->sampled) += self->period;

  if (self->is_exact && !in_kernel)
    raise_estimate (self, entry, entry->estimate + self->period);
}

static gboolean
has_ended (const SpCpuAccount *self, const Entry *entry)
{
  return entry->end_time != 0 && (entry->end_time <= self->read_at || self->has_stopped);
}

/* What it had used at the last reading. Unless it is to be @exact, what its threads have counted
 * will do. That includes time that the hypervisor took, and lacks the end of an exit.
 */
static gint64
get_used (const SpCpuAccount *self, const Entry *entry, gboolean exact)
{
  if (!has_ended (self, entry) && !(self->has_stopped && entry->read.own == 0))
    return entry->read.own;

  if (entry->reported > 0 || (exact && (entry->shows_in_parent || entry->read.own > 0)))
    return MAX (entry->read.own, entry->reported);

  return MAX (entry->read.own, entry->ended_threads);
}

/* Spreads @count samples evenly over the part of the process's life that is being settled. */
static void
write_samples (SpCpuAccount *self, Entry *entry, gint64 count)
{
  gint64 to = MAX (has_ended (self, entry) ? entry->end_time : self->read_at, entry->began);
  gint64 from = MAX (entry->began, MIN (self->settled_at, to - count * self->period));
  gint64 n_kernel = (entry->read.system - entry->sampled.in_kernel) / self->period;

  /* Between its fork and its exec a child does little, and is of no interest as a process. */
  if (entry->exec_time > from && entry->exec_time < to &&
      entry->exec_time - entry->began < 2 * sp_get_tick_length ())
    from = entry->exec_time;

  n_kernel = CLAMP (n_kernel, 0, count);
  for (gint64 i = 0; i < count; i++)
    {
      gboolean in_kernel = (i + 1) * n_kernel / count > i * n_kernel / count;

      if (self->tokens[in_kernel] == 0)
        self->tokens[in_kernel] = sp_capture_writer_add_jitmap (
            self->writer, in_kernel ? SP_LABEL_KERNEL : SP_LABEL_NOT_SAMPLED);

      sp_capture_writer_add_sample (
          self->writer,
          from + (gint64) ((double) (to - from) * ((double) i + 0.5) / (double) count), -1,
          entry->pid, entry->has_threads ? SP_UNKNOWN_TID : entry->pid, &self->tokens[in_kernel],
          1);
    }

  entry->sampled.all += count * self->period;
  entry->sampled.in_kernel += n_kernel * self->period;
  self->sampled += count * self->period;
  raise_estimate (self, entry, entry->sampled.all);
}

/* Sets each entry's shortfall, and returns their sum. Some time shows only in the clock of a
 * parent. That is the end of an exit, which goes to the processes that have ended, and children
 * that were never seen, which go to their parent.
 */
static gint64
find_shortfalls (SpCpuAccount *self, gint64 margin)
{
  gint64 own = self->retired_time, of_ended = 0, of_running = 0, unseen;
  Entry *parent = self->entries->pdata[0];

  for (guint i = 0; i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];

      own += get_used (self, entry, TRUE);
      entry->shortfall = MAX (get_used (self, entry, FALSE) - entry->sampled.all, 0);
      *(has_ended (self, entry) ? &of_ended : &of_running) += entry->shortfall;
      parent = entry->children_growth > parent->children_growth ? entry : parent;
    }

  self->total = MAX (self->total, MAX (own, self->tree_time - self->base_time));
  self->total =
      MIN (self->total, (self->read_at - self->start_time) * sysconf (_SC_NPROCESSORS_CONF));
  unseen = MAX (self->total - self->sampled - margin - of_ended - of_running, 0);

  for (guint i = 0; of_ended > 0 && i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];

      if (has_ended (self, entry))
        entry->shortfall +=
            (gint64) ((double) entry->shortfall * MIN ((double) unseen / (double) of_ended, 1));
    }

  parent->shortfall += MAX (unseen - of_ended, 0);
  return of_ended + of_running + unseen;
}

static void
remove_ended (SpCpuAccount *self)
{
  guint n_kept = 0;

  for (guint i = 0; i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];

      entry->children_growth = 0;

      /* The first stays, for time that nobody else accounts for. */
      if (i == 0 || !has_ended (self, entry))
        {
          self->entries->pdata[n_kept++] = entry;
          continue;
        }

      self->retired_time += get_used (self, entry, TRUE);
      if (find_entry (self, entry->pid) == entry)
        g_hash_table_remove (self->running, GINT_TO_POINTER (entry->pid));
      g_free (entry);
    }

  g_ptr_array_set_size (self->entries, (int) n_kept);
}

/* Writes the shortfall at the last reading, as far as it exceeds @margin. */
static void
settle (SpCpuAccount *self, gint64 margin)
{
  gint64 sum = find_shortfalls (self, margin);
  gint64 n_missing = (self->total - self->sampled - margin) / self->period, n_written = 0,
         passed = 0;

  /* The fractions of a sample add up from one process to the next. */
  for (guint i = 0; n_missing > 0 && sum > 0 && i < self->entries->len; i++)
    {
      Entry *entry = self->entries->pdata[i];
      gint64 n_due =
          llround ((double) n_missing * (double) (passed += entry->shortfall) / (double) sum);

      if (n_due > n_written)
        write_samples (self, entry, n_due - n_written);
      n_written = n_due;
    }

  remove_ended (self);
  self->settled_at = self->read_at;
  self->read_at = 0;
}

void
sp_cpu_account_flush (SpCpuAccount *self, gint64 time)
{
  if (self->period == 0 || self->start_time == 0 || self->entries->len == 0 || self->has_stopped ||
      time < self->read_at)
    return;

  /* Ticks fall short by about this much by chance, and may catch up. */
  if (self->read_at != 0)
    settle (self, self->has_ticks
                      ? (gint64) sqrt ((double) self->sampled * (double) sp_get_tick_length ())
                      : 0);

  read_entries (self);
}

gint64
sp_cpu_account_finish (SpCpuAccount *self,
                       gint32 command_pid,
                       SpCpuTimes command_time,
                       gint64 counted)
{
  Entry *command = find_entry (self, command_pid);

  if (self->period == 0 || self->start_time == 0 || self->entries->len == 0)
    return -1;

  sp_cpu_account_stop (self);
  if (command != NULL && command_time.own > 0)
    set_reading (self, command, command_time);

  /* The clock of an attached process is gone with it, and with it the time since its last reading.
   */
  for (guint i = 0; command == NULL && i < self->entries->len; i++)
    {
      const Entry *entry = self->entries->pdata[i];

      if (entry->end_time != 0 && entry->reported == 0 && !entry->shows_in_parent)
        self->total = MAX (self->total, counted);
    }

  settle (self, 0);
  return self->total;
}

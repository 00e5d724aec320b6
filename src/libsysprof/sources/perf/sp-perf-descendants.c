/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-descendants-private.h"

#include <sys/ioctl.h>

#include "base/sp-regular-file-private.h"
#include "record/spawn/sp-cgroup-private.h"

#define MS G_GINT64_CONSTANT (1000000)

/* The inherited side-band event is also a CPU clock with this period, whose samples say which
 * cgroup the task is in. So a task that neither forks nor maps can run outside the cgroup for this
 * long before we notice.
 */
#define WATCH_PERIOD (5 * MS)

#define FIRST_REPEAT (2 * MS)
#define LAST_REPEAT (512 * MS)

/* PID_MAX_LIMIT of the kernel. */
#define MAX_PIDS (1 << 22)

typedef struct
{
  guint64 scoped_id;
  guint64 inherited_id;

  /* The scoped event's latest record other than a sample. It is kept until the inherited event's
   * copy of it arrives; see is_copy().
   */
  guint32 type;
  guint16 misc;
  gint32 tid;
} Ring;

typedef struct
{
  SpPerfSet set;
  guint64 scoped_switches_id;
  guint64 inherited_switches_id;
} Cpu;

/* A cgroup below ours may be removed before it is looked for. A scoped sample shows where it was,
 * but is no proof: a task that is moving out has its new cgroup a moment before the scoped events
 * let go of it. So each counts only for the next few inherited samples.
 */
#define SAMPLE_CREDIT 3

typedef struct
{
  guint64 id;
  gboolean was_found_inside;
  guint credit;
} Cgroup;

struct _SpPerfDescendants
{
  const SpPerfEvents *events;
  char *cgroup;
  guint64 cgroup_id;
  Cpu *cpus;
  Ring *rings;

  GMutex lock; /* for the next three, and for turning the events on and off */
  gboolean sampling;
  gboolean wait_stacks;
  gboolean any_left;

  gint64 enabled_at;
  gint64 repeat;
  GHashTable *cgroups; /* Cgroup, by id */
  guint8 *pids;        /* a bit for each descendant, or NULL if they are not known */
  guint64 n_outside;
};

static guint64
get_id (int fd)
{
  guint64 id = 0;

  if (fd >= 0)
    ioctl (fd, PERF_EVENT_IOC_ID, &id);
  return id;
}

static gboolean
open_cpu (SpPerfDescendants *self, guint index, GPid pid, const SpPerfSet *scoped)
{
  const SpPerfEvents *events = self->events;
  SpPerfSetup setup = events->setup;
  Cpu *cpu = &self->cpus[index];

  setup.side_band.config = PERF_COUNT_SW_CPU_CLOCK;
  setup.side_band.sample_period = WATCH_PERIOD;
  setup.side_band.exclude_kernel = 0;

  if (!sp_perf_set_open (&cpu->set, events, &setup, index, pid, 0))
    return FALSE;

  cpu->scoped_switches_id = get_id (scoped->switches);
  cpu->inherited_switches_id = get_id (cpu->set.switches);
  for (guint kind = 0; kind < events->n_rings / events->n_cpus; kind++)
    self->rings[kind * events->n_cpus + index] =
        (Ring){ get_id (scoped->fds[kind]), get_id (cpu->set.fds[kind]) };

  return TRUE;
}

static void
add_descendant (SpPerfDescendants *self, gint32 pid)
{
  if (self->pids != NULL && pid > 0 && pid < MAX_PIDS)
    self->pids[pid / 8] |= 1 << pid % 8;
}

static gboolean
is_descendant (SpPerfDescendants *self, gint32 pid)
{
  return self->pids == NULL || (pid > 0 && pid < MAX_PIDS && self->pids[pid / 8] & 1 << pid % 8);
}

SpPerfDescendants *
sp_perf_descendants_new (const SpPerfEvents *events,
                         GPid pid,
                         const char *cgroup,
                         const SpPerfSet *scoped)
{
  SpPerfDescendants *self = g_new0 (SpPerfDescendants, 1);

  self->events = events;
  self->cgroup = g_strdup (cgroup);
  self->cgroup_id = sp_cgroup_get_id (cgroup);
  self->cpus = g_new0 (Cpu, events->n_cpus);
  self->rings = g_new0 (Ring, events->n_rings);
  self->cgroups = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->pids = g_malloc0 (MAX_PIDS / 8);
  g_mutex_init (&self->lock);
  add_descendant (self, pid);

  for (guint i = 0; i < events->n_cpus; i++)
    self->cpus[i] = (Cpu){ SP_PERF_SET_INIT };

  for (guint i = 0; i < events->n_cpus; i++)
    if (!open_cpu (self, i, pid, &scoped[i]))
      {
        sp_perf_descendants_free (self);
        return NULL;
      }

  return self;
}

void
sp_perf_descendants_free (SpPerfDescendants *self)
{
  for (guint i = 0; i < self->events->n_cpus; i++)
    sp_perf_set_clear (&self->cpus[i].set);

  g_mutex_clear (&self->lock);
  g_hash_table_unref (self->cgroups);
  g_free (self->pids);
  g_free (self->rings);
  g_free (self->cpus);
  g_free (self->cgroup);
  g_free (self);
}

/* Switches are reported from the start, because a task may block as soon as it has left. */
static void
apply_locked (SpPerfDescendants *self)
{
  for (guint i = 0; i < self->events->n_cpus; i++)
    sp_perf_set_enable (&self->cpus[i].set, self->any_left && self->sampling, self->sampling,
                        self->any_left && self->wait_stacks);
}

void
sp_perf_descendants_set_sampling (SpPerfDescendants *self, gboolean sampling, gboolean wait_stacks)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->sampling = sampling;
  self->wait_stacks = wait_stacks;
  apply_locked (self);
}

/* A task in a cgroup below ours triggers this too. That is harmless, and only adds overhead. */
void
sp_perf_descendants_watch (SpPerfDescendants *self, const SpPerfRecord *sample)
{
  if (sample->sample.cgroup == self->cgroup_id || !g_mutex_trylock (&self->lock))
    return;

  if (!self->any_left)
    {
      self->any_left = TRUE;
      apply_locked (self);
    }
  g_mutex_unlock (&self->lock);
}

/* Called for each record from outside the cgroup. A task that is created just as the events are
 * being enabled inherits them disabled. So they are enabled again, at growing intervals, for as
 * long as tasks are seen outside.
 */
static void
note_outside (SpPerfDescendants *self, gint64 time)
{
  if (time < self->enabled_at + self->repeat)
    return;

  g_mutex_lock (&self->lock);
  self->any_left = TRUE;
  apply_locked (self);
  g_mutex_unlock (&self->lock);
  self->enabled_at = sp_capture_current_time ();
  self->repeat = CLAMP (self->repeat * 4, FIRST_REPEAT, LAST_REPEAT);
}

static Cgroup *
find_cgroup (SpPerfDescendants *self, guint64 id)
{
  Cgroup *cgroup = g_hash_table_lookup (self->cgroups, &id);

  if (cgroup == NULL)
    {
      cgroup = g_new (Cgroup, 1);
      *cgroup = (Cgroup){ id, sp_cgroup_contains_id (self->cgroup, id) };
      g_hash_table_add (self->cgroups, cgroup);
    }

  return cgroup;
}

static gboolean
is_inside (SpPerfDescendants *self, SpPerfRingKind kind, guint64 id)
{
  Cgroup *cgroup = find_cgroup (self, id);

  if (cgroup->was_found_inside || cgroup->credit == 0)
    return cgroup->was_found_inside;

  cgroup->credit -= kind == SP_PERF_RING_SAMPLES;
  return TRUE;
}

static guint32
get_type (const SpPerfRecord *record)
{
  return record->type == PERF_RECORD_SWITCH_CPU_WIDE ? PERF_RECORD_SWITCH : record->type;
}

static gboolean
filter_scoped (SpPerfDescendants *self, guint index, const SpPerfRecord *record)
{
  Ring *ring = &self->rings[index];

  if (record->type == PERF_RECORD_SAMPLE)
    {
      if (index / self->events->n_cpus == SP_PERF_RING_SAMPLES)
        find_cgroup (self, record->sample.cgroup)->credit = SAMPLE_CREDIT;
    }
  else
    {
      ring->type = get_type (record);
      ring->misc = record->misc;
      ring->tid = record->tid;
    }

  /* Someone may have moved an unrelated process into the cgroup. */
  return is_descendant (self,
                        record->type == PERF_RECORD_FORK ? record->task.parent_pid : record->pid);
}

/* Whether an inherited @record repeats the scoped event's last one. The kernel writes a fork, name,
 * mapping or switch for per-CPU events first, and for per-task events right after, without leaving
 * the CPU. So an inherited record with no such predecessor is from outside the cgroup.
 */
static gboolean
is_copy (Ring *ring, const SpPerfRecord *record)
{
  gboolean same =
      ring->type == get_type (record) && ring->misc == record->misc && ring->tid == record->tid;

  ring->type = 0;
  return same;
}

static gboolean
filter_inherited (SpPerfDescendants *self, guint index, const SpPerfRecord *record)
{
  SpPerfRingKind kind = index / self->events->n_cpus;
  gboolean is_sample = record->type == PERF_RECORD_SAMPLE;

  /* For an exit the per-task record comes first, so is_copy() cannot match it. Handling an exit
   * twice does no harm.
   */
  if (record->type == PERF_RECORD_EXIT)
    return TRUE;

  if (is_sample ? is_inside (self, kind, record->sample.cgroup)
                : is_copy (&self->rings[index], record))
    return FALSE;

  note_outside (self, record->time);
  self->n_outside += is_sample && kind == SP_PERF_RING_SAMPLES;
  return !is_sample || kind != SP_PERF_RING_SIDE_BAND;
}

gboolean
sp_perf_descendants_filter (SpPerfDescendants *self, guint index, SpPerfRecord *record)
{
  Ring *ring = &self->rings[index];
  const Cpu *cpu = &self->cpus[index % self->events->n_cpus];
  gboolean used;

  /* These are about the ring or the CPU, and not about a task. */
  if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_THROTTLE ||
      record->type == PERF_RECORD_UNTHROTTLE)
    return TRUE;

  if (record->id == ring->scoped_id || record->id == cpu->scoped_switches_id)
    used = filter_scoped (self, index, record);
  else if (record->id == ring->inherited_id || record->id == cpu->inherited_switches_id)
    used = filter_inherited (self, index, record);
  else
    return TRUE;

  if (used && record->type == PERF_RECORD_FORK)
    add_descendant (self, record->pid);
  record->id = ring->scoped_id;
  return used;
}

void
sp_perf_descendants_accept_all (SpPerfDescendants *self)
{
  g_clear_pointer (&self->pids, g_free);
}

gint64
sp_perf_descendants_read_totals (SpPerfDescendants *self, guint64 *lost)
{
  const SpPerfSetup *setup = &self->events->setup;

  for (guint i = 0; i < self->events->n_cpus; i++)
    sp_perf_set_read_totals (&self->cpus[i].set, lost);

  return setup->is_clock ? self->n_outside * setup->sampler.sample_period : 0;
}

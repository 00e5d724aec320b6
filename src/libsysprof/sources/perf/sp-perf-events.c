/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/sp-id-map-private.h"
#include "base/sp-regular-file-private.h"
#include "record/spawn/sp-cgroup-private.h"
#include "sources/perf/sp-perf-descendants-private.h"

#define KIB ((gsize) 1024)
#define MIB (1024 * KIB)

/* A sample takes its full stack size in the ring, so 4 MiB last an eighth of a second at 1 kHz. */
#define DEFAULT_RING_SIZE (4 * MIB)
#define MAX_DEFAULT_RING_SIZE (32 * MIB)
#define MAX_DEFAULT_TOTAL_SIZE (512 * MIB)
/* Holds the largest sample. */
#define MIN_RING_SIZE (128 * KIB)
#define MIN_SIDE_BAND_SIZE (64 * KIB)
/* The rate of these stacks is bounded, whatever that of the samples is. */
#define MAX_WAIT_RING_SIZE (2 * MIB)

/* Attaching is repeated while new threads turn up, at most this often. If a program starts threads
 * faster than that, the rest inherit the events from threads that have them.
 */
#define MAX_ATTACH_ROUNDS 8

static gboolean
give_up (SpPerfSet *self)
{
  int code = errno;

  sp_perf_set_clear (self);
  errno = code;
  return FALSE;
}

gboolean
sp_perf_set_open (SpPerfSet *self,
                  const SpPerfEvents *events,
                  const SpPerfSetup *setup,
                  guint cpu_index,
                  int target,
                  gulong flags)
{
  static const SpPerfRingKind order[] = { SP_PERF_RING_SIDE_BAND,     SP_PERF_RING_SAMPLES,
                                          SP_PERF_RING_SWITCH_STACKS, SP_PERF_RING_WAKEUPS,
                                          SP_PERF_RING_FAULTS,        SP_PERF_RING_THREAD_TIMES };
  const struct perf_event_attr attrs[] = {
    [SP_PERF_RING_SAMPLES] = sp_perf_setup_get_sampler (setup, events->rings[cpu_index].cpu),
    [SP_PERF_RING_SIDE_BAND] = setup->side_band,
    [SP_PERF_RING_SWITCH_STACKS] = setup->switcher,
    [SP_PERF_RING_WAKEUPS] = setup->waker,
    [SP_PERF_RING_FAULTS] = setup->faulter,
    [SP_PERF_RING_THREAD_TIMES] = setup->thread_clock,
  };

  *self = SP_PERF_SET_INIT;
  self->cpu_index = cpu_index;
  for (guint i = 0; i < events->n_rings / events->n_cpus; i++)
    {
      const SpPerfRing *ring = &events->rings[order[i] * events->n_cpus + cpu_index];

      if (order[i] >= SP_PERF_RING_SWITCH_STACKS && !sp_perf_ring_is_open (ring))
        continue;

      /* A security module may deny tracepoints, and the recording is of use without wake-ups. */
      self->fds[order[i]] = sp_perf_ring_add_event (ring, &attrs[order[i]], target, flags);
      if (self->fds[order[i]] < 0 && order[i] != SP_PERF_RING_WAKEUPS)
        return give_up (self);
    }

  if (!setup->switches.context_switch)
    return TRUE;

  self->switches =
      sp_perf_ring_add_event (&events->rings[cpu_index], &setup->switches, target, flags);
  return self->switches >= 0 || give_up (self);
}

void
sp_perf_set_clear (SpPerfSet *self)
{
  for (guint i = 0; i < SP_PERF_N_RING_KINDS; i++)
    sp_clear_fd (&self->fds[i]);
  sp_clear_fd (&self->switches);
}

static void
enable (int fd, gboolean enabled)
{
  if (fd >= 0)
    ioctl (fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void
sp_perf_set_enable (const SpPerfSet *self,
                    gboolean samples,
                    gboolean switches,
                    gboolean wait_stacks)
{
  enable (self->switches, switches);
  enable (self->fds[SP_PERF_RING_WAKEUPS], wait_stacks);
  enable (self->fds[SP_PERF_RING_SWITCH_STACKS], wait_stacks);
  enable (self->fds[SP_PERF_RING_FAULTS], samples);
  enable (self->fds[SP_PERF_RING_THREAD_TIMES], samples);
  enable (self->fds[SP_PERF_RING_SAMPLES], samples);
}

gint64
sp_perf_set_read_totals (const SpPerfSet *self, guint64 *lost)
{
  struct
  {
    guint64 count;
    guint64 time_running;
    guint64 lost;
  } totals = { 0 };

  if (read (self->fds[SP_PERF_RING_SAMPLES], &totals, sizeof totals) <= 0)
    return 0;

  lost[self->cpu_index] += totals.lost;
  return totals.time_running;
}

static void
close_rings (SpPerfEvents *self)
{
  for (guint i = 0; i < self->n_rings; i++)
    sp_perf_ring_close (&self->rings[i]);
}

/* Returns 0 or an errno. */
static int
open_rings (SpPerfEvents *self, const GArray *cpus, gsize size)
{
  /* With two CPUs and the usual limits on locked memory, this just fits beside 4 MiB of samples. */
  gsize sizes[] = {
    [SP_PERF_RING_SAMPLES] = size,
    [SP_PERF_RING_SIDE_BAND] = MAX (size / 16, MIN_SIDE_BAND_SIZE),
    [SP_PERF_RING_SWITCH_STACKS] =
        self->setup.has_switcher ? CLAMP (size / 2, MIN_RING_SIZE, MAX_WAIT_RING_SIZE) : 0,
    [SP_PERF_RING_WAKEUPS] =
        self->setup.has_waker ? CLAMP (size / 4, MIN_RING_SIZE, MAX_WAIT_RING_SIZE) : 0,
    [SP_PERF_RING_FAULTS] = self->setup.has_faulter ? MIN (size, DEFAULT_RING_SIZE) : 0,
    [SP_PERF_RING_THREAD_TIMES] = self->setup.has_thread_clock ? MIN_SIDE_BAND_SIZE : 0,
  };

  /* For a command in a cgroup of its own, each record is written twice: by the cgroup's event and
   * by the inherited one.
   */
  if (self->setup.knows_cgroups)
    sizes[SP_PERF_RING_SIDE_BAND] *= 2;

  for (guint i = 0; i < self->n_rings; i++)
    if (sizes[i / self->n_cpus] > 0 &&
        !sp_perf_ring_open (&self->rings[i], g_array_index (cpus, gint32, i % self->n_cpus),
                            sizes[i / self->n_cpus]))
      {
        int code = errno;

        close_rings (self);
        return code;
      }

  return 0;
}

static gsize
choose_ring_size (const SpPerfSetup *setup, guint n_cpus)
{
  guint64 bytes_per_second = (guint64) setup->frequency * (setup->sampler.sample_stack_user + KIB);
  gsize size = DEFAULT_RING_SIZE;

  while (size < bytes_per_second / 8 && size < MAX_DEFAULT_RING_SIZE &&
         size * n_cpus < MAX_DEFAULT_TOTAL_SIZE)
    size *= 2;

  return size;
}

SpPerfEvents *
sp_perf_events_new (const SpPerfSetup *setup,
                    const GArray *cpus,
                    gsize ring_size,
                    SpRecording *recording,
                    GError **error)
{
  SpPerfEvents *self = g_new0 (SpPerfEvents, 1);
  gsize wanted = ring_size != 0 ? (gsize) 1 << g_bit_storage (MAX (ring_size, MIN_RING_SIZE) - 1)
                                : choose_ring_size (setup, cpus->len);
  gsize size = wanted;
  int code;

  self->setup = *setup;
  self->n_cpus = cpus->len;
  self->n_rings = cpus->len * SP_PERF_N_RING_KINDS;
  g_mutex_init (&self->lock);
  self->rings = g_new0 (SpPerfRing, self->n_rings);
  self->sets = g_array_new (FALSE, FALSE, sizeof (SpPerfSet));
  g_array_set_clear_func (self->sets, (GDestroyNotify) sp_perf_set_clear);

  while (((code = open_rings (self, cpus, size)) == EPERM || code == ENOMEM) &&
         size > MIN_RING_SIZE)
    size /= 2;

  if (code != 0)
    {
      if (code == EPERM)
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                             "cannot lock the memory for even the smallest sample buffers. Raise "
                             "`ulimit -l`, or end your other recordings");
      else
        sp_set_errno_error (error, code, "cannot create the sample buffers");
      sp_perf_events_free (self);
      return NULL;
    }

  /* The rings of faults take half of what an ordinary user may lock. */
  if (size < wanted && (ring_size != 0 || size < DEFAULT_RING_SIZE / (setup->has_faulter ? 2 : 1)))
    sp_recording_add_notice (recording,
                             "Using smaller rings of %zu KiB per CPU, so samples may be lost; "
                             "raise `ulimit -l` to avoid that",
                             size / KIB);

  return self;
}

void
sp_perf_events_free (SpPerfEvents *self)
{
  g_clear_pointer (&self->descendants, sp_perf_descendants_free);
  g_array_unref (self->sets);
  close_rings (self);
  if (self->own_cgroup != NULL)
    sp_cgroup_release (self->own_cgroup);
  g_free (self->own_cgroup);
  g_free (self->rings);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
keep_sets (SpPerfEvents *self, guint n_sets)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_array_set_size (self->sets, n_sets);
}

/* Opens a set on every CPU, because the kernel lets an inherited event use a ring only if it is
 * bound to one CPU. Returns 0 or an errno.
 */
static int
open_sets (SpPerfEvents *self, int target, gulong flags)
{
  guint n_before = self->sets->len;

  for (guint i = 0; i < self->n_cpus; i++)
    {
      SpPerfSet set;

      if (!sp_perf_set_open (&set, self, &self->setup, i, target, flags))
        {
          int code = errno;

          keep_sets (self, n_before);
          return code;
        }

      g_mutex_lock (&self->lock);
      g_array_append_val (self->sets, set);
      g_mutex_unlock (&self->lock);
    }

  return 0;
}

gboolean
sp_perf_events_add_system (SpPerfEvents *self, GError **error)
{
  int code = open_sets (self, -1, 0);

  self->unscoped = code == 0;
  self->any_per_cpu |= code == 0;
  return code == 0 || sp_set_errno_error (error, code, "cannot sample the whole system");
}

gboolean
sp_perf_events_add_cgroup (SpPerfEvents *self, const char *cgroup, GError **error)
{
  sp_autofd int fd = open (cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  int code = fd >= 0 ? open_sets (self, fd, PERF_FLAG_PID_CGROUP) : errno;

  if (fd >= 0 && code == ENOENT)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 "cannot sample %s: its hierarchy lacks the perf_event controller", cgroup);
  else if (code != 0)
    sp_set_errno_error (error, code, "cannot sample the cgroup %s", cgroup);

  self->any_per_cpu |= code == 0;
  return code == 0;
}

static gboolean
set_attach_error (GPid pid, int code, GError **error)
{
  SpProcStatus status;

  /* For a process that is exiting, the kernel may give the same error as for a privileged one. */
  if ((code == EACCES || code == EPERM) && sp_procfs_find_living_thread (pid) == 0)
    code = ESRCH;

  if (code == EACCES || code == EPERM)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "cannot attach to process %d: %s. Run with sudo", pid,
                 sp_procfs_read_status (NULL, pid, &status, NULL) && status.uid != getuid ()
                     ? "it belongs to another user"
                     : "it is privileged, or forbids being inspected");
  else if (code == EMFILE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_TOO_MANY_OPEN_FILES,
                 "cannot attach to process %d: each thread takes descriptors for each CPU, and "
                 "that is too many open files. Raise `ulimit -n`",
                 pid);
  else if (code == ESRCH)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 "cannot attach to process %d: it has ended", pid);
  else
    sp_set_errno_error (error, code, "cannot attach to process %d", pid);

  return FALSE;
}

gboolean
sp_perf_events_add_process (SpPerfEvents *self, GPid pid, GError **error)
{
  guint n_before = self->sets->len;
  g_auto (SpIdMap) seen = { 0 };
  gboolean found_new = TRUE;

  /* A thread that starts meanwhile may inherit events and get its own as well. Which it did cannot
   * be known here, so the converter drops the duplicates.
   */
  for (guint round = 0; found_new && round < MAX_ATTACH_ROUNDS; round++)
    {
      g_autoptr (GError) cause = NULL;
      g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, pid, &cause);

      if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_TOO_MANY_OPEN_FILES) && round == 0)
        return set_attach_error (pid, EMFILE, error);

      found_new = FALSE;
      for (guint i = 0; tids != NULL && i < tids->len; i++)
        {
          gint32 tid = g_array_index (tids, gint32, i);
          int code;

          if (sp_id_map_lookup (&seen, tid) != SP_ID_NONE)
            continue;

          sp_id_map_insert (&seen, tid, 0);
          found_new = TRUE;
          code = open_sets (self, tid, 0);
          if (code != 0 && code != ESRCH)
            {
              keep_sets (self, n_before);
              return set_attach_error (pid, code, error);
            }
        }
    }

  return self->sets->len > n_before || set_attach_error (pid, ESRCH, error);
}

gboolean
sp_perf_events_add_spawned (SpPerfEvents *self, GPid pid, GError **error)
{
  guint n_before = self->sets->len;
  gboolean any_per_cpu = self->any_per_cpu;
  g_autofree char *cgroup = self->setup.knows_cgroups ? sp_cgroup_confine (pid) : NULL;

  if (cgroup != NULL)
    {
      if (sp_perf_events_add_cgroup (self, cgroup, NULL))
        g_atomic_pointer_set (
            &self->descendants,
            sp_perf_descendants_new (self, pid, cgroup,
                                     &g_array_index (self->sets, SpPerfSet, n_before)));

      if (self->descendants != NULL)
        {
          self->own_cgroup = g_steal_pointer (&cgroup);
          return TRUE;
        }

      keep_sets (self, n_before);
      self->any_per_cpu = any_per_cpu;
      sp_cgroup_release (cgroup);
    }

  return sp_perf_events_add_process (self, pid, error);
}

static void
apply_locked (SpPerfEvents *self)
{
  SpPerfDescendants *descendants = g_atomic_pointer_get (&self->descendants);
  gboolean wait_stacks = self->sampling && !self->is_thinning;

  for (guint i = 0; i < self->sets->len; i++)
    sp_perf_set_enable (&g_array_index (self->sets, SpPerfSet, i), self->sampling, self->sampling,
                        wait_stacks);

  if (descendants != NULL)
    sp_perf_descendants_set_sampling (descendants, self->sampling, wait_stacks);
}

void
sp_perf_events_set_sampling (SpPerfEvents *self, gboolean sampling)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->sampling = sampling;
  apply_locked (self);
}

void
sp_perf_events_set_thinning (SpPerfEvents *self, gboolean is_thinning)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_thinning = is_thinning;
  apply_locked (self);
}

gboolean
sp_perf_events_set_program (SpPerfEvents *self, int fd)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gboolean any = FALSE;

  for (guint i = 0; i < self->sets->len; i++)
    {
      const int *fds = g_array_index (self->sets, SpPerfSet, i).fds;

      any |= ioctl (fds[SP_PERF_RING_SAMPLES], PERF_EVENT_IOC_SET_BPF, fd) == 0;
      if (fds[SP_PERF_RING_FAULTS] >= 0)
        ioctl (fds[SP_PERF_RING_FAULTS], PERF_EVENT_IOC_SET_BPF, fd);
    }

  return any;
}

gint64
sp_perf_events_read_totals (SpPerfEvents *self, guint64 *lost)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 cpu_time = 0;

  for (guint i = 0; i < self->sets->len; i++)
    cpu_time += sp_perf_set_read_totals (&g_array_index (self->sets, SpPerfSet, i), lost);

  if (self->descendants != NULL)
    cpu_time += sp_perf_descendants_read_totals (self->descendants, lost);

  /* An event for the whole system also runs while its CPU is idle, so its running time is not CPU
   * time.
   */
  return self->unscoped ? -1 : cpu_time;
}

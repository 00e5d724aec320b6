/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-resident-private.h"

#include "sources/resident/sp-resident-writer-private.h"

#define MIB (G_GINT64_CONSTANT (1) << 20)
/* A process that has grown is read sooner than this. */
#define MAX_READING_DELAY_NS G_GINT64_CONSTANT (5000000000)

struct _SpResident
{
  SpTrackerListener listener;
  SpRecording *recording;
  SpPageReader *reader;
  gint64 size_before_exec; /* of the command, which began as a copy of the recorder */

  /* The rest is used with the tracker locked. */
  GHashTable *processes; /* serial → SpPageOwners */
  GHashTable *serials;   /* pid → the serial of its latest process */
  guint n_serials;
  gint64 start_time; /* of the sampling, or 0 */
  gint64 size;       /* of all processes */
  gint64 peak_size;
  GArray *peak;
  /* Of the processes that have ended, the one that seems to have been largest by then. */
  SpPageOwners *largest;
  GArray *beside_largest; /* the shares of the others at that time */
  gint64 size_with_largest;
};

static SpPageOwners *
find_process (SpResident *self, gint32 pid)
{
  return g_hash_table_lookup (self->processes,
                              g_hash_table_lookup (self->serials, GINT_TO_POINTER (pid)));
}

static SpPageOwners *
get_process (SpResident *self, const SpPageReading *reading)
{
  return g_hash_table_lookup (self->processes, GUINT_TO_POINTER (reading->serial));
}

static void
add_process (SpResident *self, gint32 pid, SpPageOwners *process, gboolean awaits_exec)
{
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (++self->n_serials), process);
  g_hash_table_insert (self->serials, GINT_TO_POINTER (pid), GUINT_TO_POINTER (self->n_serials));
  sp_page_reader_add (self->reader, pid, self->n_serials, awaits_exec);
}

static void
on_fork (SpTrackerListener *listener, gint64 time, gint32 parent_pid, gint32 pid)
{
  SpResident *self = (SpResident *) listener;
  gboolean is_delayed = sp_recording_get_targets (self->recording)->delay > 0 &&
                        (self->start_time == 0 || time < self->start_time);

  if (find_process (self, parent_pid) != NULL)
    add_process (self, pid, sp_page_owners_new (pid, time, is_delayed, TRUE), FALSE);
}

static void
on_exec (SpTrackerListener *listener, gint64 time, gint32 pid)
{
  SpPageOwners *process = find_process ((SpResident *) listener, pid);

  if (process != NULL)
    sp_page_owners_exec (process, time);
}

static void
on_touch (SpTrackerListener *listener, gint32 pid, SpTouch *touch)
{
  SpPageOwners *process = find_process ((SpResident *) listener, pid);

  if (process != NULL)
    sp_page_owners_add_touch (process, touch);
}

/* @surging (nullable) was larger by @surge than its latest reading says, at some time before @time.
 * An equal peak replaces the earlier one, since more of its stacks may be known by now.
 */
static void
consider_peak (SpResident *self, const SpPageOwners *surging, gint64 surge, gint64 time)
{
  GHashTableIter iter;
  gpointer process;

  if (self->size + surge < self->peak_size)
    return;

  self->peak_size = self->size + surge;
  g_array_set_size (self->peak, 0);
  for (g_hash_table_iter_init (&iter, self->processes);
       g_hash_table_iter_next (&iter, NULL, &process);)
    sp_page_owners_list (process, process == surging ? surge : 0, time, self->peak);
}

static void
end_process (SpResident *self, const SpPageReading *reading, SpPageOwners *process)
{
  gpointer serial = GUINT_TO_POINTER (reading->serial);

  if (g_hash_table_lookup (self->serials, GINT_TO_POINTER (reading->pid)) == serial)
    g_hash_table_remove (self->serials, GINT_TO_POINTER (reading->pid));

  self->size -= sp_page_owners_get_size (process);
  g_hash_table_steal (self->processes, serial);
  if (process != self->largest)
    sp_page_owners_free (process);
}

/* Of the processes that end in @round, returns the one that seems larger than any before, or NULL.
 */
static SpPageOwners *
find_largest (SpResident *self, const SpPageRound *round)
{
  gint64 size = self->largest != NULL ? sp_page_owners_estimate_size (self->largest) : -1;
  SpPageOwners *largest = NULL;

  for (guint i = 0; i < round->readings->len; i++)
    {
      const SpPageReading *reading = &g_array_index (round->readings, SpPageReading, i);
      SpPageOwners *process = get_process (self, reading);

      if (reading->chunks == NULL && sp_page_owners_estimate_size (process) > size)
        size = sp_page_owners_estimate_size (largest = process);
    }

  return largest;
}

static void
set_largest (SpResident *self, SpPageOwners *largest)
{
  GHashTableIter iter;
  gpointer process;

  g_clear_pointer (&self->largest, sp_page_owners_free);
  self->largest = largest;
  self->size_with_largest = self->size;
  g_array_set_size (self->beside_largest, 0);

  for (g_hash_table_iter_init (&iter, self->processes);
       g_hash_table_iter_next (&iter, NULL, &process);)
    if (process != largest)
      sp_page_owners_list (process, 0, 0, self->beside_largest);
}

static void
add_surge (SpResident *self, const SpPageReading *reading)
{
  SpPageOwners *process = get_process (self, reading);
  gint64 surge;

  self->size -= sp_page_owners_get_size (process);
  surge = sp_page_owners_find_surge (process, reading);
  self->size += sp_page_owners_get_size (process);
  if (surge > 0)
    consider_peak (self, process, surge, reading->time);
}

static void
add_scan (SpResident *self, const SpPageReading *reading)
{
  SpPageOwners *process = get_process (self, reading);

  self->size -= sp_page_owners_get_size (process);
  sp_page_owners_update (process, reading);
  self->size += sp_page_owners_get_size (process);
}

/* The processes that ended in a round still count for the surges of the others. */
static void
add_round (SpResident *self, const SpPageRound *round)
{
  const SpPageReading *readings = (const SpPageReading *) round->readings->data;
  SpPageOwners *largest;

  for (guint i = 0; i < round->readings->len; i++)
    {
      add_surge (self, &readings[i]);
      if (readings[i].chunks != NULL)
        add_scan (self, &readings[i]);
    }

  if ((largest = find_largest (self, round)) != NULL)
    set_largest (self, largest);

  for (guint i = 0; i < round->readings->len; i++)
    if (readings[i].chunks == NULL)
      end_process (self, &readings[i], get_process (self, &readings[i]));

  consider_peak (self, NULL, 0, 0);
}

static void
forget_touches (gpointer serial, gpointer process, gpointer time)
{
  sp_page_owners_forget (process, *(gint64 *) time);
}

static void
on_flush (SpTrackerListener *listener, gint64 time)
{
  SpResident *self = (SpResident *) listener;
  SpPageRound *round;

  while ((round = sp_page_reader_pop (self->reader, time)) != NULL)
    {
      add_round (self, round);
      sp_page_round_free (round);
    }

  if (time != G_MAXINT64)
    g_hash_table_foreach (self->processes, forget_touches,
                          &(gint64){ time - MAX_READING_DELAY_NS });
}

/* A process often ends at its largest, after its last reading. The kernel then still tells the
 * largest size that the command or any of its reaped descendants had.
 */
static void
consider_last_moments (SpResident *self)
{
  gint64 high_water = sp_recording_get_targets (self->recording)->spawned_cpu_time.peak_resident;
  gint64 surge;

  if (self->largest == NULL || high_water < self->size_before_exec + MIB)
    return;

  surge = MAX (high_water - sp_page_owners_get_whole_size (self->largest), 0);
  if (surge == 0 || self->size_with_largest + surge < self->peak_size + MIB / 2)
    return;

  g_array_unref (self->peak);
  self->peak = g_array_ref (self->beside_largest);
  sp_page_owners_list (self->largest, surge, G_MAXINT64, self->peak);
}

SpResident *
sp_resident_new (SpRecording *recording)
{
  SpResident *self = g_new0 (SpResident, 1);

  self->listener = (SpTrackerListener){ on_fork, on_exec, on_touch, on_flush };
  self->recording = sp_recording_ref (recording);
  self->reader = sp_page_reader_new ();
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sp_page_owners_free);
  self->serials = g_hash_table_new (NULL, NULL);
  self->peak = sp_page_shares_new ();
  self->beside_largest = sp_page_shares_new ();

  sp_tracker_set_listener (sp_recording_lock_tracker (recording), &self->listener);
  sp_recording_unlock_tracker (recording);
  return self;
}

void
sp_resident_free (SpResident *self)
{
  sp_page_reader_stop (self->reader, TRUE);
  sp_tracker_set_listener (sp_recording_lock_tracker (self->recording), NULL);
  sp_recording_unlock_tracker (self->recording);

  on_flush (&self->listener, G_MAXINT64);
  consider_last_moments (self);
  sp_resident_write (sp_recording_get_writer (self->recording), self->peak);

  g_clear_pointer (&self->largest, sp_page_owners_free);
  g_array_unref (self->beside_largest);
  g_array_unref (self->peak);
  g_hash_table_unref (self->serials);
  g_hash_table_unref (self->processes);
  sp_page_reader_free (self->reader);
  sp_recording_unref (self->recording);
  g_free (self);
}

void
sp_resident_add_target (SpResident *self, GPid pid)
{
  const SpTargets *targets = sp_recording_get_targets (self->recording);
  gboolean is_spawned = pid == targets->spawned;
  SpProcStatus status;

  if (is_spawned && sp_procfs_read_status (NULL, pid, &status, NULL))
    self->size_before_exec = (gint64) status.peak_resident_bytes;

  sp_recording_lock_tracker (self->recording);
  if (find_process (self, pid) == NULL)
    add_process (self, pid,
                 sp_page_owners_new (pid, sp_capture_current_time (),
                                     !is_spawned || targets->delay > 0, FALSE),
                 is_spawned);
  sp_recording_unlock_tracker (self->recording);
}

void
sp_resident_start (SpResident *self)
{
  g_autoptr (GError) error = NULL;

  sp_recording_lock_tracker (self->recording);
  self->start_time = sp_capture_current_time ();
  sp_recording_unlock_tracker (self->recording);

  if (!sp_page_reader_start (self->reader, &error))
    sp_recording_add_notice (self->recording, "Resident memory is not recorded: %s",
                             error->message);
}

void
sp_resident_stop (SpResident *self)
{
  sp_page_reader_stop (self->reader, FALSE);
}

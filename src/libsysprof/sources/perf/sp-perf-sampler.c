/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <unistd.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "record/sp-timer-private.h"
#include "runtimes/sp-runtime-private.h"
#include "sources/perf/sp-perf-converter-private.h"

#define FIRST_REPEAT_MS 2
#define LAST_REPEAT_MS 512

typedef struct
{
  SpRecording *recording;
  SpPerfEvents *events;
  SpPerfDrain *drain;
  GThread *worker;
  gboolean sampling;
  gboolean stopped;
  GSource *repeat;
  guint repeat_ms;

  SpPerfTracer *tracer; /* nullable */
  SpBpfReader *bpf;     /* nullable */
  GArray *attached;     /* the pids that were running before the recording */
  gboolean told_of_kernel;

  SpWaitReader *reader; /* these two only for off-CPU time */
  SpWaitTracker *waits;
  gint64 start_time;
  _Atomic gint64 stop_time;

  /* The worker waits for this, so that the scan of /proc comes before any event. */
  GAsyncQueue *go;
  GSource *done;
} SpPerfSampler;

static void sampler_free (gpointer state);

static gpointer
worker_thread (gpointer data)
{
  SpPerfSampler *self = data;
  g_autofree guint64 *lost = g_new0 (guint64, self->events->n_cpus);
  SpPerfConverter *converter = sp_perf_converter_new (self->events, self->recording);
  gint64 time = 0;

  g_async_queue_pop (self->go);
  sp_perf_converter_follow_bpf (converter, self->bpf);
  sp_perf_converter_follow_execs (converter, sp_perf_drain_get_execs (self->drain));
  sp_perf_converter_follow_tracer (converter, self->tracer);
  if (self->waits != NULL && self->start_time != 0)
    sp_perf_converter_follow_waits (converter, self->waits, self->start_time);

  sp_recording_lock_tracker (self->recording);
  for (guint i = 0; self->start_time != 0 && i < self->attached->len; i++)
    sp_perf_converter_look_for_runtimes (converter, self->start_time,
                                         g_array_index (self->attached, GPid, i));
  sp_recording_unlock_tracker (self->recording);

  for (gboolean is_last = FALSE; !is_last;)
    {
      const SpPerfBatch *batch = sp_perf_drain_take (self->drain);

      if (self->stop_time != 0)
        sp_perf_converter_set_end (converter, self->stop_time);
      if (batch->is_last && self->tracer != NULL)
        sp_perf_tracer_finish (self->tracer);
      sp_perf_converter_add_batch (converter, batch);
      if (sp_perf_converter_is_in_a_hurry (converter))
        sp_perf_drain_hurry (self->drain);
      is_last = batch->is_last;
      time = batch->time;
    }

  sp_perf_converter_finish (converter, lost, sp_perf_events_read_totals (self->events, lost), time);
  sp_perf_converter_free (converter);
  g_clear_pointer (&self->bpf, sp_bpf_reader_free);

  /* Closing events can take the kernel a while, and the main thread should not wait. */
  g_clear_pointer (&self->events, sp_perf_events_free);
  if (self->done != NULL)
    sp_wakeup_trigger (self->done);
  return NULL;
}

/* Sets up CPU accounting and sampling of kernel time for @pid. Call it for each process that has
 * per-task events, rather than those of its cgroup or the system.
 */
static void
note_process (SpPerfSampler *self, GPid pid)
{
  const SpPerfSetup *setup = &self->events->setup;

  if (setup->counts_cpu_time)
    sp_recording_count_cpu_time (self->recording, pid);

  if (!setup->misses_kernel ||
      (self->tracer != NULL && sp_perf_tracer_add_process (self->tracer, pid)) ||
      self->told_of_kernel)
    return;

  self->told_of_kernel = TRUE;
  sp_recording_add_notice (self->recording, "%s. Record with --authorize to see into it",
                           setup->counts_cpu_time ? "Time in the kernel gets no stacks"
                                                  : "What happens in the kernel is not sampled");
}

/* The fallback when we may not sample the system or a cgroup: attaches to each of its processes
 * that belongs to this user.
 */
static gboolean
add_own_processes (SpPerfSampler *self, const SpTargets *targets, GError **error)
{
  g_autoptr (GArray) pids = sp_targets_list_processes (targets);
  guint n_attached = 0, n_failed = 0;

  for (guint i = 0; i < pids->len; i++)
    {
      GPid pid = g_array_index (pids, gint32, i);
      g_autoptr (GError) cause = NULL;

      if (pid == getpid ())
        continue;

      if (sp_perf_events_add_process (self->events, pid, &cause))
        {
          note_process (self, pid);
          n_attached++;
        }
      else if (cause->code != G_IO_ERROR_PERMISSION_DENIED && cause->code != G_IO_ERROR_NOT_FOUND)
        n_failed++;
    }

  if (n_attached == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                   "cannot sample %s: none of its processes is yours. Run with sudo",
                   targets->whole_system ? "the system" : targets->cgroup);
      return FALSE;
    }

  sp_recording_add_notice (self->recording,
                           "Recording only your own processes; the others need root");
  if (n_failed > 0)
    sp_recording_add_notice (
        self->recording,
        "%u of your processes are left out for lack of descriptors; raise `ulimit -n`", n_failed);
  return TRUE;
}

static gboolean
add_targets (SpPerfSampler *self, const GArray *pids, GError **error)
{
  const SpTargets *targets = sp_recording_get_targets (self->recording);
  g_autoptr (GError) cause = NULL;
  gboolean is_covered;

  if (targets->cgroup != NULL)
    sp_perf_events_add_cgroup (self->events, targets->cgroup, &cause);
  else if (targets->whole_system)
    sp_perf_events_add_system (self->events, &cause);

  is_covered = self->events->any_per_cpu;
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED))
    {
      if (!add_own_processes (self, targets, error))
        return FALSE;
    }
  else if (cause != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }

  for (guint i = 0; i < pids->len; i++)
    {
      GPid pid = g_array_index (pids, GPid, i);

      if (!(pid == targets->spawned ? sp_perf_events_add_spawned
                                    : sp_perf_events_add_process) (self->events, pid, error))
        return FALSE;
      if (pid != targets->spawned)
        g_array_append_val (self->attached, pid);
      if (!is_covered)
        note_process (self, pid);
    }

  return TRUE;
}

static gboolean
prepare_waits (SpPerfSampler *self, const SpSamplerConfig *config, GError **error)
{
  if ((self->reader =
           sp_wait_reader_new (sp_recording_get_thread_reader (self->recording), config->stack_size,
                               self->tracer != NULL && self->events->setup.misses_kernel,
                               self->events->setup.has_switcher, error)) == NULL)
    return FALSE;

  self->waits = sp_wait_tracker_new (self->recording, self->reader);
  return TRUE;
}

static gboolean
attach_program (int fd, gpointer events)
{
  return sp_perf_events_set_program (events, fd);
}

static gboolean
is_go_program (const char *path)
{
  g_autoptr (SpBinary) binary = sp_binary_new (path, NULL, NULL);

  return binary != NULL && sp_go_runtime.recognize (binary);
}

/* Whether @command names Python, a script for it, or a Go program. */
static gboolean
seems_to_need_bpf (const char *command)
{
  g_autofree char *program = NULL;
  g_auto (GStrv) argv = NULL;
  sp_autofd int fd = -1;
  char start[128] = "";

  if (command == NULL || !g_shell_parse_argv (command, NULL, &argv, NULL))
    return FALSE;

  if ((program = g_find_program_in_path (argv[0])) != NULL &&
      (fd = open (program, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0 &&
      read (fd, start, sizeof start - 1) > 0 && g_str_has_prefix (start, "#!") &&
      strstr (start, "python") != NULL)
    return TRUE;

  return strstr (command, "python") != NULL || (fd >= 0 && is_go_program (program));
}

/* A program cannot be given to the events that threads have already inherited, so it is only for
 * those of a cgroup or the system. Loading it at the first need would cost a short script most of
 * its frames, and loading it always would hold up every other command.
 */
static void
prepare_bpf (SpPerfSampler *self, const SpSamplerConfig *config)
{
  /* A task's event does not pass the program on to the children that it has already, so the tracer
   * does better where there is one. */
  if (config->frame_pointers || config->follows_only ||
      (!self->events->any_per_cpu && sp_broker == NULL))
    return;

  self->bpf = sp_bpf_reader_new (attach_program, self->events);
  if (seems_to_need_bpf (sp_recording_get_targets (self->recording)->command))
    sp_bpf_reader_load (self->bpf);
}

static gpointer
sampler_create (const SpSamplerConfig *config,
                SpRecording *recording,
                const GArray *pids,
                GError **error)
{
  g_autoptr (GArray) cpus = sp_procfs_list_online_cpus (NULL, error);
  const SpTargets *targets = sp_recording_get_targets (recording);
  SpPerfSampler *self;
  SpPerfSetup setup;

  if (cpus == NULL || !sp_perf_setup_init (&setup, config, recording, error))
    return NULL;

  self = g_new0 (SpPerfSampler, 1);
  self->recording = sp_recording_ref (recording);
  self->go = g_async_queue_new ();
  self->attached = g_array_new (FALSE, FALSE, sizeof (GPid));
  self->told_of_kernel = config->follows_only;

  if (setup.counts_cpu_time)
    {
      sp_cpu_account_set_period (sp_recording_lock_account (recording),
                                 (gint64) setup.sampler.sample_period, TRUE);
      sp_recording_unlock_tracker (recording);
    }

  /* Not for the system or a cgroup: a process can have only one tracer, so no debugger could attach
   * to any of the user's processes.
   */
  if (setup.counts_cpu_time && config->is_automatic && sp_broker == NULL &&
      (setup.misses_kernel || !config->frame_pointers) && !targets->whole_system &&
      targets->cgroup == NULL)
    self->tracer = sp_perf_tracer_new (config, (gint64) setup.sampler.sample_period,
                                       setup.misses_kernel, recording);

  /* Start the threads before adding targets, because attaching to all of a user's processes may use
   * up the file descriptors.
   */
  if ((self->events = sp_perf_events_new (&setup, cpus, config->ring_size, recording, error)) ==
          NULL ||
      (config->off_cpu && !config->follows_only && !prepare_waits (self, config, error)) ||
      (self->drain = sp_perf_drain_new (self->events, self->reader, error)) == NULL ||
      (self->worker = g_thread_try_new ("sp-perf-unwind", worker_thread, self, error)) == NULL ||
      !add_targets (self, pids, error))
    {
      sampler_free (self);
      return NULL;
    }

  prepare_bpf (self, config);
  if (config->follows_only)
    sp_recording_describe (recording, "sampler=none\n");
  else
    sp_perf_setup_describe (&setup, config, recording);
  return self;
}

static gboolean
on_repeat (gpointer data)
{
  SpPerfSampler *self = data;

  sp_perf_events_set_sampling (self->events, TRUE);
  sp_timer_clear (&self->repeat);
  if (self->repeat_ms < LAST_REPEAT_MS)
    self->repeat = sp_timer_add (self->repeat_ms *= 4, on_repeat, self);
  return G_SOURCE_REMOVE;
}

/* Enables the events now, and a few more times at growing intervals. A thread that is created just
 * as they are enabled inherits them disabled, and may pass them on like that to any number of
 * others. Enabling them again reaches all of those.
 */
static void
enable_events (SpPerfSampler *self)
{
  sp_perf_events_set_sampling (self->events, TRUE);
  sp_timer_clear (&self->repeat);
  self->repeat = sp_timer_add (self->repeat_ms = FIRST_REPEAT_MS, on_repeat, self);
}

static void
sampler_add_pid (gpointer state, GPid pid)
{
  SpPerfSampler *self = state;
  g_autoptr (GError) error = NULL;

  if (self->stopped)
    return;

  if (!sp_perf_events_add_process (self->events, pid, &error))
    {
      sp_recording_add_notice (self->recording, "%s", error->message);
      return;
    }

  note_process (self, pid);
  sp_tracker_scan (sp_recording_lock_tracker (self->recording), sp_capture_current_time (), pid);
  if (self->sampling)
    enable_events (self);
  if (self->sampling && self->waits != NULL)
    sp_wait_tracker_add_process (self->waits, sp_capture_current_time (), pid);
  sp_recording_unlock_tracker (self->recording);
}

static void
sampler_start (gpointer state)
{
  SpPerfSampler *self = state;

  self->sampling = TRUE;
  enable_events (self);
  if (self->tracer != NULL)
    sp_perf_tracer_start (self->tracer);
  self->start_time = sp_capture_current_time ();
  g_async_queue_push (self->go, self);
}

static void
sampler_stop (gpointer state, GSource *done)
{
  SpPerfSampler *self = state;

  self->stopped = TRUE;
  sp_timer_clear (&self->repeat);
  self->done = done;
  self->stop_time = sp_capture_current_time ();
  sp_perf_events_set_sampling (self->events, FALSE);
  sp_perf_drain_stop (self->drain);
  g_async_queue_push (self->go, self);
}

static void
sampler_free (gpointer state)
{
  SpPerfSampler *self = state;

  if (self->worker != NULL && !self->stopped)
    sampler_stop (self, NULL);
  if (self->worker != NULL)
    g_thread_join (self->worker);

  sp_timer_clear (&self->done);
  g_clear_pointer (&self->drain, sp_perf_drain_free);
  g_clear_pointer (&self->tracer, sp_perf_tracer_free);
  g_clear_pointer (&self->waits, sp_wait_tracker_free);
  g_clear_pointer (&self->reader, sp_wait_reader_free);
  g_clear_pointer (&self->events, sp_perf_events_free);
  g_async_queue_unref (self->go);
  g_array_unref (self->attached);
  sp_recording_unref (self->recording);
  g_free (self);
}

const SpSampler sp_perf_sampler = {
  "perf", sampler_create, sampler_add_pid, sampler_start, sampler_stop, sampler_free,
};

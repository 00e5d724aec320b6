/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/sp-regular-file-private.h"
#include "blocks/sp-run-frame-private.h"
#include "record/profiler/sp-session-private.h"
#include "record/sp-timer-private.h"
#include "record/spawn/sp-cgroup-private.h"
#include "record/spawn/sp-child-private.h"
#include "record/spawn/sp-process-tree-private.h"
#include "record/spawn/sp-survivors-private.h"

#define TICK_MS 200
/* The capture is flushed at least once a second, even if one tick comes late. */
#define TICKS_PER_FLUSH 4
#define SPARE_DESCRIPTORS 12

typedef enum
{
  PHASE_PREPARING,
  PHASE_DELAYED, /* the command runs, and the sources wait */
  PHASE_RECORDING,
  PHASE_ENDING_SOURCES,
  PHASE_FINISHING,
  PHASE_AWAITING_CHILD, /* the capture is complete, and the command may still run */
  PHASE_DONE,
} Phase;

typedef struct
{
  SpSession *session;
  SpSource *source;
  gboolean prepared;
  gboolean ready;
  gboolean finished;
  gboolean failed;
  gboolean stopped;
} Slot;

typedef struct
{
  GPid pid;
  guint64 start_time;
} Attached;

struct _SpSession
{
  SpRecording *recording;
  const SpSessionCallbacks *callbacks;
  GObject *user_data;

  Slot *slots;
  guint n_slots;
  GArray *attached;
  SpChild *child;
  SpSurvivors *survivors; /* NULL once the user has been told of them */
  gboolean child_runs;
  int wait_status;
  double delay;
  double duration;

  Phase phase;
  gboolean stop_wanted;  /* the command is to end, and then the recording */
  gboolean is_cut_short; /* the recording is to end now, and the command runs on */
  gboolean delay_is_over;
  gboolean ran_out_of_time;
  gboolean is_interrupted; /* the command was asked to end, or the user has paused */
  GError *error;
  gboolean error_reported;

  gint64 began; /* 0 until running; in the nanoseconds of the capture */
  gint64 ended;
  gint64 seconds_reported;
  guint n_ticks;
  gboolean lacks_descriptors;

  GSource *wakeup;
  GSource *tick;
  GSource *delay_timer;
  GSource *duration_timer;
  GCancellable *finishing;
};

/* Schedules advance(). Event handlers only set flags and call this. advance() acts on the flags
 * from the main context, so no source or signal handler is ever re-entered.
 */
static void
wake (SpSession *self)
{
  sp_wakeup_trigger (self->wakeup);
}

static void
stop (gpointer session)
{
  SpSession *self = session;

  self->stop_wanted = TRUE;
  wake (self);
}

static gboolean
is_ending (SpSession *self)
{
  return self->stop_wanted || self->is_cut_short;
}

static void
fail (gpointer session, const GError *error)
{
  SpSession *self = session;

  /* If the child was killed before it could exec, report that. @error is then only a consequence of
   * it.
   */
  if (self->error == NULL &&
      (self->child == NULL || sp_child_check_held (self->child, &self->error)))
    self->error = g_error_copy (error);
  self->is_cut_short = TRUE;
  wake (self);
}

static void
on_source_ready (Slot *slot)
{
  slot->ready = TRUE;
  wake (slot->session);
}

static void
on_source_finished (Slot *slot)
{
  slot->finished = TRUE;
  on_source_ready (slot);
}

static void
on_source_failed (Slot *slot, const GError *error)
{
  slot->failed = TRUE;
  fail (slot->session, error);
}

static void
on_child_exited (int wait_status, gpointer user_data)
{
  SpSession *self = user_data;

  self->child_runs = FALSE;
  self->wait_status = wait_status;
  self->is_interrupted |= is_ending (self) || WIFSIGNALED (wait_status);

  /* If the sources were stopped before the command ended, its total CPU time includes time that was
   * not recorded, so it is not used.
   */
  if (self->phase < PHASE_ENDING_SOURCES)
    sp_recording_get_targets (self->recording)->spawned_cpu_time =
        sp_child_get_cpu_time (self->child);
  stop (self);
}

static GSource *
add_timer (SpSession *self, double seconds, GSourceFunc func)
{
  return seconds > 0 ? sp_timer_add (MIN (seconds * 1000, G_MAXUINT), func, self) : NULL;
}

static gboolean
on_duration_over (gpointer user_data)
{
  SpSession *self = user_data;

  self->ran_out_of_time = !is_ending (self);
  stop (self);
  return G_SOURCE_REMOVE;
}

/* The command's time limit holds even if the recording has failed meanwhile. */
static gboolean
on_delay_over (gpointer user_data)
{
  SpSession *self = user_data;

  self->delay_is_over = TRUE;
  self->duration_timer = add_timer (self, self->duration, on_duration_over);
  wake (self);
  return G_SOURCE_REMOVE;
}

static gboolean
targets_are_gone (SpSession *self)
{
  const SpTargets *targets = sp_recording_get_targets (self->recording);

  if (targets->whole_system || targets->spawned != 0)
    return FALSE;

  for (guint i = 0; i < self->attached->len; i++)
    {
      Attached *attached = &g_array_index (self->attached, Attached, i);

      if (sp_pid_is_alive (attached->pid, &attached->start_time))
        return FALSE;
    }

  if (targets->cgroup != NULL)
    return !g_file_test (targets->cgroup, G_FILE_TEST_EXISTS);

  return self->attached->len > 0;
}

/* Warns once if few file descriptors are left. Otherwise binaries, ring buffers and kernel symbols
 * would each fail to open with a different symptom.
 */
static void
check_descriptors (SpSession *self)
{
  sp_autofd int lowest = open ("/", O_PATH | O_CLOEXEC);
  gboolean has_none = lowest < 0 && errno == EMFILE;
  struct rlimit limit;

  if (self->lacks_descriptors || getrlimit (RLIMIT_NOFILE, &limit) != 0)
    return;

  self->lacks_descriptors =
      has_none || (rlim_t) MAX (lowest, 0) + SPARE_DESCRIPTORS > limit.rlim_cur;
  if (self->lacks_descriptors)
    sp_recording_add_notice (self->recording,
                             "The recorder is near its limit on open files, so stacks, names and "
                             "events may be missing. Raise `ulimit -n`");
}

static gboolean
on_tick (gpointer user_data)
{
  SpSession *self = user_data;
  g_autoptr (GError) error = NULL;
  gboolean is_due = ++self->n_ticks % TICKS_PER_FLUSH == 0;

  if ((is_due || sp_capture_writer_get_error (sp_recording_get_writer (self->recording)) != 0) &&
      !sp_recording_flush (self->recording, &error))
    fail (self, error);
  if (targets_are_gone (self))
    stop (self);
  if (self->phase == PHASE_RECORDING)
    check_descriptors (self);

  wake (self);
  return G_SOURCE_CONTINUE;
}

static void
finish_in_thread (GTask *task, gpointer source_object, gpointer data, GCancellable *cancellable)
{
  sp_recording_finish (data);
  g_task_return_boolean (task, TRUE);
}

static void
on_finished (GObject *object, GAsyncResult *result, gpointer user_data)
{
  SpSession *self = user_data;
  g_autoptr (GError) error = NULL;

  /* If the task was cancelled, the session has been freed and must not be touched. */
  if (!g_task_propagate_boolean (G_TASK (result), NULL))
    return;

  if (!sp_recording_flush (self->recording, &error))
    fail (self, error);
  self->phase = PHASE_AWAITING_CHILD;
  wake (self);
}

static void
finish_recording (SpSession *self)
{
  g_autoptr (GTask) task = g_task_new (NULL, self->finishing, on_finished, self);

  sp_timer_clear (&self->tick);
  self->phase = PHASE_FINISHING;
  g_task_set_task_data (task, sp_recording_ref (self->recording),
                        (GDestroyNotify) sp_recording_unref);
  g_task_run_in_thread (task, finish_in_thread);
}

static gboolean
all_ready (SpSession *self)
{
  for (guint i = 0; i < self->n_slots; i++)
    if (!self->slots[i].ready)
      return FALSE;

  return TRUE;
}

static gboolean
all_done (SpSession *self)
{
  for (guint i = 0; i < self->n_slots; i++)
    if (self->slots[i].prepared && !self->slots[i].finished && !self->slots[i].failed)
      return FALSE;

  return TRUE;
}

static gboolean
all_have_looked (SpSession *self)
{
  gboolean have_looked = TRUE;

  for (guint i = 0; i < self->n_slots; i++)
    if (!self->slots[i].finished && !self->slots[i].failed)
      have_looked &= sp_source_take_last_look (self->slots[i].source);

  return have_looked;
}

static void
start_sources (SpSession *self)
{
  self->phase = PHASE_RECORDING;

  for (guint i = 0; i < self->n_slots && !is_ending (self); i++)
    if (!self->slots[i].finished)
      sp_source_start (self->slots[i].source);
}

static void
stop_sources (SpSession *self)
{
  for (guint i = 0; i < self->n_slots; i++)
    {
      Slot *slot = &self->slots[i];

      if (slot->prepared && !slot->finished && !slot->stopped)
        {
          slot->stopped = TRUE;
          sp_source_stop (slot->source);
        }
    }
}

static void
begin (SpSession *self)
{
  g_autoptr (GError) error = NULL;
  gint64 now;

  check_descriptors (self);
  self->phase = PHASE_DELAYED;
  self->delay_timer = add_timer (self, self->delay, on_delay_over);
  if (self->delay_timer == NULL)
    {
      on_delay_over (self);
      start_sources (self);
    }

  if (is_ending (self))
    return;

  /* On a busy machine the command may have done much by the time that its release returns. */
  now = sp_capture_current_time ();
  if (self->child != NULL && !sp_child_release (self->child, on_child_exited, self, &error))
    {
      fail (self, error);
      return;
    }

  self->child_runs = self->child != NULL;
  self->began = now;
  self->callbacks->running (self->user_data);
}

static void
mention_survivors (SpSession *self)
{
  const SpTargets *targets = sp_recording_get_targets (self->recording);

  if (self->survivors == NULL || self->child_runs || self->began == 0)
    return;

  sp_survivors_mention (self->survivors, self->recording,
                        !targets->whole_system && targets->cgroup == NULL &&
                            self->attached->len == 1);
  g_clear_pointer (&self->survivors, sp_survivors_free);
}

/* Notes how long the run took, without the time to set up and to finish, and whether the capture
 * holds all the work of a command and no other.
 */
static void
write_run (SpSession *self)
{
  const SpTargets *targets = sp_recording_get_targets (self->recording);
  gboolean is_whole = targets->spawned != 0 && !self->is_interrupted && !self->child_runs &&
                      self->delay <= 0 && !targets->whole_system && targets->cgroup == NULL &&
                      self->attached->len == 1;
  SpRunFrame run = { self->began, self->ended - self->began,
                     is_whole ? SP_RUN_ENDING_EXIT : SP_RUN_ENDING_CUT };

  if (self->began == 0)
    return;

  sp_run_frame_clip (&run, self->began + (gint64) MIN (self->delay * 1e9, (double) run.duration),
                     G_MAXINT64);
  sp_run_frame_write (run, sp_recording_get_writer (self->recording));
}

static void
step (SpSession *self)
{
  if (self->phase == PHASE_PREPARING && !is_ending (self) && all_ready (self))
    begin (self);

  if (self->phase == PHASE_DELAYED && !is_ending (self) && self->delay_is_over)
    start_sources (self);

  if (self->phase == PHASE_RECORDING && all_done (self))
    self->is_cut_short = TRUE;

  if (self->stop_wanted && !self->is_cut_short && self->began != 0 && !all_have_looked (self))
    return;

  if (self->stop_wanted && self->child_runs)
    sp_child_terminate (self->child);

  /* This also kills a command that is still waiting to exec, and so has run none of its own code.
   */
  if (is_ending (self) && !self->child_runs)
    g_clear_pointer (&self->child, sp_child_free);

  if (self->phase < PHASE_ENDING_SOURCES &&
      (self->is_cut_short || (self->stop_wanted && !self->child_runs)))
    {
      self->phase = PHASE_ENDING_SOURCES;
      self->ended = sp_capture_current_time ();
      write_run (self);
      stop_sources (self);
    }

  if (self->phase == PHASE_ENDING_SOURCES && all_done (self))
    {
      mention_survivors (self);
      finish_recording (self);
    }

  if (self->phase == PHASE_AWAITING_CHILD && !self->child_runs)
    {
      mention_survivors (self);
      self->phase = PHASE_DONE;
      wake (self);
    }
}

static double
get_elapsed (SpSession *self)
{
  gint64 end = self->ended != 0 ? self->ended : sp_capture_current_time ();

  return self->began != 0 ? (double) (end - self->began) / 1e9 : 0;
}

static void
report (SpSession *self)
{
  char *notice;

  /* Notices are held back until the recording has begun. If it never does, only the error matters.
   */
  while (self->began != 0 && (notice = sp_recording_take_notice (self->recording)) != NULL)
    {
      self->callbacks->notice (notice, self->user_data);
      g_free (notice);
    }

  if (self->seconds_reported < (gint64) get_elapsed (self))
    {
      self->seconds_reported = get_elapsed (self);
      self->callbacks->second (self->user_data);
    }

  if (self->error != NULL && !self->error_reported)
    {
      self->error_reported = TRUE;
      self->callbacks->failed (self->error, self->user_data);
    }
}

static gboolean
advance (gpointer user_data)
{
  SpSession *self = user_data;
  /* A signal handler may drop the last reference to the owner, which would free the session. */
  G_GNUC_UNUSED g_autoptr (GObject) owner = g_object_ref (self->user_data);
  gboolean done = self->phase == PHASE_DONE;

  step (self);
  report (self);
  if (done)
    self->callbacks->stopped (self->user_data);

  return G_SOURCE_CONTINUE;
}

/* @id may be that of any thread, since users often paste one. Its whole process is attached. */
static gboolean
attach (SpSession *self, GPid id, GError **error)
{
  SpProcStatus status;
  Attached attached = { .pid = sp_procfs_read_status (NULL, id, &status, NULL) ? status.pid : id };

  if (!sp_pid_is_alive (attached.pid, &attached.start_time))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   "cannot attach to process %d: there is no such process", id);
      return FALSE;
    }

  for (guint i = 0; i < self->attached->len; i++)
    {
      const Attached *other = &g_array_index (self->attached, Attached, i);

      if (other->pid == attached.pid && other->start_time == attached.start_time)
        return TRUE;
    }

  g_array_append_val (self->attached, attached);
  for (guint i = 0; i < self->n_slots; i++)
    if (!self->slots[i].finished)
      sp_source_add_pid (self->slots[i].source, attached.pid);

  return TRUE;
}

static void
add_pid (gpointer session, GPid pid)
{
  SpSession *self = session;
  g_autoptr (GError) error = NULL;

  if (!is_ending (self) && !sp_recording_get_targets (self->recording)->whole_system &&
      !attach (self, pid, &error))
    sp_recording_add_notice (self->recording, "%s", error->message);
}

static char *
quote_command (const char *const *argv)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; argv[i] != NULL; i++)
    {
      gsize plain = strspn (argv[i], G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_");
      g_autofree char *quoted =
          plain > 0 && argv[i][plain] == 0 ? g_strdup (argv[i]) : g_shell_quote (argv[i]);

      g_string_append_printf (text, "%s%s", i > 0 ? " " : "", quoted);
    }

  return g_string_free (text, FALSE);
}

static gboolean
spawn (SpSession *self, SpSpawnable *spawnable, SpTargets *targets, GError **error)
{
  targets->command = quote_command (sp_spawnable_get_argv (spawnable));

  for (guint i = 0; i < self->n_slots; i++)
    sp_source_modify_spawn (self->slots[i].source, spawnable);

  self->child = sp_child_new_held (spawnable, error);
  if (self->child == NULL)
    return FALSE;

  targets->spawned = sp_child_get_pid (self->child);
  self->survivors = sp_survivors_new (targets->spawned, spawnable);
  sp_tracker_await_exec (sp_recording_lock_tracker (self->recording), targets->spawned);
  sp_recording_unlock_tracker (self->recording);

  return targets->whole_system || attach (self, targets->spawned, error);
}

static gboolean
set_up_targets (SpSession *self, const SpSessionPlan *plan, GError **error)
{
  SpTargets *targets = sp_recording_get_targets (self->recording);

  targets->whole_system = plan->whole_system;
  targets->delay = plan->delay;
  if (plan->keep_secrets)
    sp_recording_keep_secrets (self->recording);

  /* In a container, tasks outside could be sampled but never named. */
  if (plan->whole_system && !sp_in_root_pid_namespace () &&
      (targets->cgroup = sp_cgroup_find_own (error)) == NULL)
    {
      g_prefix_error (error, "cannot record the whole system from inside a pid namespace: ");
      return FALSE;
    }

  if (!plan->whole_system && plan->cgroup != NULL &&
      (targets->cgroup = sp_cgroup_find (plan->cgroup, error)) == NULL)
    return FALSE;

  for (guint i = 0; !plan->whole_system && i < plan->pids->len; i++)
    if (!attach (self, g_array_index (plan->pids, GPid, i), error))
      return FALSE;

  return plan->spawnable == NULL || spawn (self, plan->spawnable, targets, error);
}

static void
prepare (SpSession *self, const SpSessionPlan *plan)
{
  g_autoptr (GError) error = NULL;

  self->n_slots = plan->sources->len;
  self->slots = g_new0 (Slot, self->n_slots);
  for (guint i = 0; i < self->n_slots; i++)
    {
      Slot *slot = &self->slots[i];

      *slot = (Slot){ self, g_object_ref (plan->sources->pdata[i]) };
      g_signal_connect_swapped (slot->source, "ready", G_CALLBACK (on_source_ready), slot);
      g_signal_connect_swapped (slot->source, "finished", G_CALLBACK (on_source_finished), slot);
      g_signal_connect_swapped (slot->source, "failed", G_CALLBACK (on_source_failed), slot);
      sp_source_set_recording (slot->source, self->recording);
      sp_source_set_writer (slot->source, sp_recording_get_writer (self->recording));
    }

  if (!set_up_targets (self, plan, &error))
    fail (self, error);

  for (guint i = 0; i < self->n_slots && !is_ending (self); i++)
    {
      Slot *slot = &self->slots[i];

      slot->prepared = TRUE;
      sp_source_prepare (slot->source);
      slot->ready = slot->ready || sp_source_get_is_ready (slot->source);
    }
}

SpSession *
sp_session_new (SpRecording *recording,
                const GError *error,
                const SpSessionPlan *plan,
                const SpSessionCallbacks *callbacks,
                GObject *user_data)
{
  SpSession *self = g_new0 (SpSession, 1);

  self->callbacks = callbacks;
  self->user_data = user_data;
  self->attached = g_array_new (FALSE, FALSE, sizeof (Attached));
  self->wait_status = -1;
  self->delay = plan->delay;
  self->duration = plan->duration;
  self->finishing = g_cancellable_new ();
  self->wakeup = sp_wakeup_add (advance, self);
  wake (self);

  if (recording == NULL)
    {
      self->phase = PHASE_DONE;
      fail (self, error);
      return self;
    }

  self->recording = sp_recording_ref (recording);
  self->tick = sp_timer_add (TICK_MS, on_tick, self);
  prepare (self, plan);
  return self;
}

static void
session_free (gpointer session)
{
  SpSession *self = session;

  for (guint i = 0; i < self->n_slots; i++)
    g_signal_handlers_disconnect_by_data (self->slots[i].source, &self->slots[i]);

  g_clear_pointer (&self->child, sp_child_free);
  stop_sources (self);

  for (guint i = 0; i < self->n_slots; i++)
    {
      sp_source_set_recording (self->slots[i].source, NULL);
      g_object_unref (self->slots[i].source);
    }

  g_cancellable_cancel (self->finishing);
  g_object_unref (self->finishing);
  sp_timer_clear (&self->wakeup);
  sp_timer_clear (&self->tick);
  sp_timer_clear (&self->delay_timer);
  sp_timer_clear (&self->duration_timer);
  g_clear_pointer (&self->survivors, sp_survivors_free);
  g_clear_pointer (&self->recording, sp_recording_unref);
  g_clear_error (&self->error);
  g_array_unref (self->attached);
  g_free (self->slots);
  g_free (self);
}

static void
set_paused (gpointer session, gboolean paused)
{
  SpSession *self = session;

  if (self->phase >= PHASE_ENDING_SOURCES)
    return;

  self->is_interrupted = TRUE;
  sp_recording_set_paused (self->recording, paused);
}

static void
note_interruption (gpointer session)
{
  ((SpSession *) session)->is_interrupted = TRUE;
}

static gboolean
send_signal (gpointer session, int number)
{
  SpSession *self = session;

  return self->child_runs && sp_child_send_signal (self->child, number);
}

static SpSessionState
get_state (gpointer session)
{
  SpSession *self = session;

  return (SpSessionState){
    .command_pid = self->child_runs ? sp_child_get_pid (self->child) : 0,
    .elapsed = get_elapsed (self),
    .ran_out_of_time = self->ran_out_of_time,
    .wait_status = self->wait_status,
    .n_lost = self->recording != NULL ? sp_recording_get_n_lost (self->recording) : 0,
  };
}

static GVariant *
list_hottest (gpointer session, guint n_functions)
{
  SpSession *self = session;

  return self->recording != NULL ? sp_recording_list_hottest (self->recording, n_functions) : NULL;
}

const SpSessionClass sp_session_class = {
  session_free,      stop,      fail,         add_pid, set_paused, send_signal,
  note_interruption, get_state, list_hottest,
};

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>

#include "base/sp-regular-file-private.h"
#include "record/profiler/sp-local-profiler-private.h"
#include "record/profiler/sp-session-private.h"
#include "record/remote/sp-remote-session-private.h"
#include "record/sp-local-profiler.h"
#include "record/spawn/sp-child-private.h"
#include "record/spawn/sp-spawnable-private.h"

/**
 * SpLocalProfiler:
 *
 * A [iface@Profiler] for this machine.
 *
 * Stopping ends a spawned command and its descendants with SIGTERM, and with SIGKILL if they are
 * still there two seconds later. Disposing of a running profiler kills them at once; its capture
 * is completed all the same. Attached processes always run on.
 *
 * A recording that ends for any other reason, such as a full disk, leaves the command to run to its
 * end. The sources stop and [signal@Profiler::failed] is emitted at once, and
 * [signal@Profiler::stopped] follows when the command has ended.
 */
struct _SpLocalProfiler
{
  GObject parent_instance;

  GPtrArray *sources;
  GArray *pids;
  SpCaptureWriter *writer;
  gboolean writer_used;
  SpSymbolOptions *symbol_options;
  gboolean whole_system;
  char *cgroup;
  double delay;
  double duration;
  gboolean keep_secrets;

  gboolean spawn;
  gboolean inherit_environ;
  char **argv;
  char **env;
  char *cwd;
  SpSpawnable *next_spawnable;
  gboolean wants_tally;
  SpTally *tally;

  /* For a recording on another machine. */
  char *host;
  GVariant *remote_options;

  gpointer session;
  const SpSessionClass *session_class;
  gboolean is_running;
  gboolean is_paused;
  SpSessionState last;
};

enum
{
  PROP_CGROUP = 1,
  PROP_DELAY,
  PROP_DURATION,
  PROP_KEEP_SECRETS,
  PROP_SYMBOL_OPTIONS,
  PROP_ELAPSED,
  PROP_IS_RUNNING,
  PROP_IS_MUTABLE,
  PROP_WHOLE_SYSTEM,
  PROP_SPAWN,
  PROP_SPAWN_ARGV,
  PROP_SPAWN_ENV,
  PROP_SPAWN_INHERIT_ENVIRON,
  PROP_SPAWN_CWD,
};

static guint notice_signal;

static void profiler_iface_init (SpProfilerInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpLocalProfiler,
                               sp_local_profiler,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_PROFILER, profiler_iface_init))

static void
on_running (gpointer user_data)
{
  SP_LOCAL_PROFILER (user_data)->is_running = TRUE;
  g_object_notify (user_data, "is-running");
}

static void
on_second (gpointer user_data)
{
  g_object_notify (user_data, "elapsed");
}

static void
on_notice (const char *text, gpointer user_data)
{
  g_signal_emit (user_data, notice_signal, 0, text);
}

static void
on_failed (const GError *error, gpointer user_data)
{
  sp_profiler_emit_failed (user_data, error);
}

static SpSessionState
get_state (SpLocalProfiler *self)
{
  return self->session != NULL ? self->session_class->get_state (self->session) : self->last;
}

static void
end_session (SpLocalProfiler *self)
{
  self->is_running = self->is_paused = FALSE;
  if (self->session != NULL)
    self->session_class->free (g_steal_pointer (&self->session));
}

static void
on_stopped (gpointer user_data)
{
  SpLocalProfiler *self = user_data;
  gboolean was_running = self->is_running;

  self->last = get_state (self);
  end_session (self);

  g_object_notify (user_data, "elapsed");
  if (was_running)
    g_object_notify (user_data, "is-running");
  g_object_notify (user_data, "is-mutable");
  sp_profiler_emit_stopped (user_data);
}

static SpSpawnable *
take_spawnable (SpLocalProfiler *self)
{
  SpSpawnable *spawnable =
      self->next_spawnable != NULL ? g_steal_pointer (&self->next_spawnable) : sp_spawnable_new ();
  g_auto (GStrv) inherited = self->inherit_environ ? g_get_environ () : NULL;

  sp_spawnable_set_argv (spawnable, (const char *const *) self->argv);
  sp_spawnable_set_cwd (spawnable, self->cwd != NULL && self->cwd[0] != 0 ? self->cwd : NULL);
  sp_spawnable_set_environ (spawnable, (const char *const *) inherited);

  for (guint i = 0; self->env != NULL && self->env[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (self->env[i], "=", 2);

      if (pair[0] != NULL)
        sp_spawnable_setenv (spawnable, pair[0], pair[1]);
    }

  return spawnable;
}

static void
sp_local_profiler_start (SpProfiler *profiler)
{
  static const SpSessionCallbacks callbacks = { on_running, on_second, on_notice, on_failed,
                                                on_stopped };
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);
  g_autoptr (SpSpawnable) spawnable = take_spawnable (self);
  g_autoptr (SpRecording) recording = NULL;
  g_autoptr (GError) error = NULL;
  const SpSessionPlan plan = {
    .sources = self->sources,
    .pids = self->pids,
    .whole_system = self->whole_system,
    .cgroup = self->cgroup,
    .spawnable = self->spawn ? spawnable : NULL,
    .delay = self->delay,
    .duration = self->duration,
    .keep_secrets = self->keep_secrets,
  };

  if (self->writer_used)
    g_clear_pointer (&self->writer, sp_capture_writer_unref);
  if (self->writer == NULL)
    self->writer = sp_capture_writer_new (NULL);
  self->writer_used = TRUE;

  self->last = (SpSessionState){ .wait_status = -1 };

  if (self->writer == NULL)
    sp_set_errno_error (&error, errno, "cannot create a capture in memory");
  else if (self->host == NULL)
    recording = sp_recording_new (self->writer, self->symbol_options);

  g_clear_pointer (&self->tally, sp_tally_unref);
  if (recording != NULL && self->wants_tally)
    sp_recording_set_tally (recording, self->tally = sp_tally_new ());
  self->wants_tally = FALSE;

  if (error == NULL && self->host != NULL)
    {
      self->session_class = &sp_remote_session_class;
      self->session =
          sp_remote_session_new (self->host, self->remote_options, spawnable, self->spawn,
                                 self->writer, &callbacks, G_OBJECT (self));
    }
  else
    {
      self->session_class = &sp_session_class;
      self->session = sp_session_new (recording, error, &plan, &callbacks, G_OBJECT (self));
    }
  g_object_notify (G_OBJECT (self), "is-mutable");
}

static void
sp_local_profiler_stop (SpProfiler *profiler)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  if (self->session != NULL)
    self->session_class->stop (self->session);
}

static void
sp_local_profiler_add_source (SpProfiler *profiler, SpSource *source)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  if (!g_ptr_array_find (self->sources, source, NULL))
    g_ptr_array_add (self->sources, g_object_ref (source));
}

static void
sp_local_profiler_remove_pid (SpProfiler *profiler, GPid pid)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  for (guint i = self->pids->len; i-- > 0;)
    if (g_array_index (self->pids, GPid, i) == pid)
      g_array_remove_index (self->pids, i);
}

static void
sp_local_profiler_add_pid (SpProfiler *profiler, GPid pid)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  sp_local_profiler_remove_pid (profiler, pid);
  g_array_append_val (self->pids, pid);
  if (self->session != NULL)
    self->session_class->add_pid (self->session, pid);
}

static const GPid *
sp_local_profiler_get_pids (SpProfiler *profiler, guint *n_pids)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  *n_pids = self->pids->len;
  return (const GPid *) self->pids->data;
}

static void
sp_local_profiler_set_writer (SpProfiler *profiler, SpCaptureWriter *writer)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (profiler);

  if (writer != NULL)
    sp_capture_writer_ref (writer);
  g_clear_pointer (&self->writer, sp_capture_writer_unref);
  self->writer = writer;
  self->writer_used = FALSE;
}

static SpCaptureWriter *
sp_local_profiler_get_writer (SpProfiler *profiler)
{
  return SP_LOCAL_PROFILER (profiler)->writer;
}

static void
profiler_iface_init (SpProfilerInterface *iface)
{
  iface->start = sp_local_profiler_start;
  iface->stop = sp_local_profiler_stop;
  iface->add_source = sp_local_profiler_add_source;
  iface->add_pid = sp_local_profiler_add_pid;
  iface->remove_pid = sp_local_profiler_remove_pid;
  iface->get_pids = sp_local_profiler_get_pids;
  iface->set_writer = sp_local_profiler_set_writer;
  iface->get_writer = sp_local_profiler_get_writer;
}

static void
sp_local_profiler_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (object);

  switch (id)
    {
    case PROP_CGROUP:
      g_value_set_string (value, self->cgroup);
      break;
    case PROP_DELAY:
      g_value_set_double (value, self->delay);
      break;
    case PROP_DURATION:
      g_value_set_double (value, self->duration);
      break;
    case PROP_KEEP_SECRETS:
      g_value_set_boolean (value, self->keep_secrets);
      break;
    case PROP_SYMBOL_OPTIONS:
      g_value_set_object (value, self->symbol_options);
      break;
    case PROP_ELAPSED:
      g_value_set_double (value, get_state (self).elapsed);
      break;
    case PROP_IS_RUNNING:
      g_value_set_boolean (value, self->is_running);
      break;
    case PROP_IS_MUTABLE:
      g_value_set_boolean (value, self->session == NULL);
      break;
    case PROP_WHOLE_SYSTEM:
      g_value_set_boolean (value, self->whole_system);
      break;
    case PROP_SPAWN:
      g_value_set_boolean (value, self->spawn);
      break;
    case PROP_SPAWN_ARGV:
      g_value_set_boxed (value, self->argv);
      break;
    case PROP_SPAWN_ENV:
      g_value_set_boxed (value, self->env);
      break;
    case PROP_SPAWN_INHERIT_ENVIRON:
      g_value_set_boolean (value, self->inherit_environ);
      break;
    case PROP_SPAWN_CWD:
      g_value_set_string (value, self->cwd);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_local_profiler_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (object);

  g_return_if_fail (self->session == NULL);

  switch (id)
    {
    case PROP_CGROUP:
      g_free (self->cgroup);
      self->cgroup = g_value_dup_string (value);
      break;
    case PROP_DELAY:
      self->delay = g_value_get_double (value);
      break;
    case PROP_DURATION:
      self->duration = g_value_get_double (value);
      break;
    case PROP_KEEP_SECRETS:
      self->keep_secrets = g_value_get_boolean (value);
      break;
    case PROP_SYMBOL_OPTIONS:
      g_set_object (&self->symbol_options, g_value_get_object (value));
      break;
    case PROP_WHOLE_SYSTEM:
      self->whole_system = g_value_get_boolean (value);
      break;
    case PROP_SPAWN:
      self->spawn = g_value_get_boolean (value);
      break;
    case PROP_SPAWN_ARGV:
      g_strfreev (self->argv);
      self->argv = g_value_dup_boxed (value);
      break;
    case PROP_SPAWN_ENV:
      g_strfreev (self->env);
      self->env = g_value_dup_boxed (value);
      break;
    case PROP_SPAWN_INHERIT_ENVIRON:
      self->inherit_environ = g_value_get_boolean (value);
      break;
    case PROP_SPAWN_CWD:
      g_free (self->cwd);
      self->cwd = g_value_dup_string (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_local_profiler_dispose (GObject *object)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (object);

  end_session (self);
  g_ptr_array_set_size (self->sources, 0);
  g_clear_object (&self->next_spawnable);
  g_clear_object (&self->symbol_options);

  G_OBJECT_CLASS (sp_local_profiler_parent_class)->dispose (object);
}

static void
sp_local_profiler_finalize (GObject *object)
{
  SpLocalProfiler *self = SP_LOCAL_PROFILER (object);

  g_clear_pointer (&self->writer, sp_capture_writer_unref);
  g_ptr_array_unref (self->sources);
  g_array_unref (self->pids);
  g_strfreev (self->argv);
  g_strfreev (self->env);
  g_free (self->cgroup);
  g_free (self->cwd);
  g_clear_pointer (&self->tally, sp_tally_unref);
  g_free (self->host);
  g_clear_pointer (&self->remote_options, g_variant_unref);

  G_OBJECT_CLASS (sp_local_profiler_parent_class)->finalize (object);
}

static void
sp_local_profiler_class_init (SpLocalProfilerClass *klass)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->dispose = sp_local_profiler_dispose;
  object_class->finalize = sp_local_profiler_finalize;
  object_class->get_property = sp_local_profiler_get_property;
  object_class->set_property = sp_local_profiler_set_property;

  /**
   * SpLocalProfiler:cgroup:
   *
   * A cgroup to record, with those below it: its directory, or its name as `/proc/PID/cgroup`
   * shows it. Ignored when the whole system is recorded.
   */
  g_object_class_install_property (object_class, PROP_CGROUP,
                                   g_param_spec_string ("cgroup", NULL, NULL, NULL, flags));

  /**
   * SpLocalProfiler:delay:
   *
   * Seconds to wait before the sources are started. A spawned command runs meanwhile.
   */
  g_object_class_install_property (
      object_class, PROP_DELAY,
      g_param_spec_double ("delay", NULL, NULL, 0, G_MAXDOUBLE, 0, flags));

  /**
   * SpLocalProfiler:duration:
   *
   * Seconds after the start of the sources at which to stop, or 0 for no limit.
   */
  g_object_class_install_property (
      object_class, PROP_DURATION,
      g_param_spec_double ("duration", NULL, NULL, 0, G_MAXDOUBLE, 0, flags));

  /**
   * SpLocalProfiler:keep-secrets:
   *
   * Whether to store command lines as they are. By default, the values of arguments that look like
   * credentials are masked.
   */
  g_object_class_install_property (object_class, PROP_KEEP_SECRETS,
                                   g_param_spec_boolean ("keep-secrets", NULL, NULL, FALSE, flags));

  /**
   * SpLocalProfiler:symbol-options:
   *
   * Where to look for the names that are stored in the capture.
   */
  g_object_class_install_property (
      object_class, PROP_SYMBOL_OPTIONS,
      g_param_spec_object ("symbol-options", NULL, NULL, SP_TYPE_SYMBOL_OPTIONS, flags));

  g_object_class_override_property (object_class, PROP_ELAPSED, "elapsed");
  g_object_class_override_property (object_class, PROP_IS_RUNNING, "is-running");
  g_object_class_override_property (object_class, PROP_IS_MUTABLE, "is-mutable");
  g_object_class_override_property (object_class, PROP_WHOLE_SYSTEM, "whole-system");
  g_object_class_override_property (object_class, PROP_SPAWN, "spawn");
  g_object_class_override_property (object_class, PROP_SPAWN_ARGV, "spawn-argv");
  g_object_class_override_property (object_class, PROP_SPAWN_ENV, "spawn-env");
  g_object_class_override_property (object_class, PROP_SPAWN_INHERIT_ENVIRON,
                                    "spawn-inherit-environ");
  g_object_class_override_property (object_class, PROP_SPAWN_CWD, "spawn-cwd");

  /**
   * SpLocalProfiler::notice:
   * @self: the profiler
   * @text: one line of plain text
   *
   * The recording goes on, but with less than was asked for: without kernel frames, for example.
   */
  notice_signal = g_signal_new ("notice", SP_TYPE_LOCAL_PROFILER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
sp_local_profiler_init (SpLocalProfiler *self)
{
  self->sources = g_ptr_array_new_with_free_func (g_object_unref);
  self->pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  self->whole_system = TRUE;
  self->inherit_environ = TRUE;
  self->last.wait_status = -1;
}

/**
 * sp_local_profiler_new:
 *
 * Returns: (transfer full): a profiler of the whole system, with no sources
 */
SpProfiler *
sp_local_profiler_new (void)
{
  return g_object_new (SP_TYPE_LOCAL_PROFILER, NULL);
}

/**
 * sp_local_profiler_take_spawn_fd:
 * @self: a profiler
 * @fd: a descriptor, which @self closes
 * @child_fd: its number in the command, such as 1 for standard output
 *
 * Passes a descriptor on to the command of the next recording only.
 */
void
sp_local_profiler_take_spawn_fd (SpLocalProfiler *self, int fd, int child_fd)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));
  g_return_if_fail (child_fd >= 0);

  if (self->next_spawnable == NULL)
    self->next_spawnable = sp_spawnable_new ();
  sp_spawnable_take_fd (self->next_spawnable, fd, child_fd);
}

/**
 * sp_local_profiler_take_spawn_terminal:
 * @self: a profiler
 * @fd: the program's end of a pseudoterminal, which @self closes
 *
 * Runs the command of the next recording as a shell would in that terminal: in the foreground, and
 * with its three standard streams on it.
 */
void
sp_local_profiler_take_spawn_terminal (SpLocalProfiler *self, int fd)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));
  g_return_if_fail (fd >= 0);

  if (self->next_spawnable == NULL)
    self->next_spawnable = sp_spawnable_new ();

  sp_spawnable_take_terminal (self->next_spawnable, fd);
}

/**
 * sp_local_profiler_remember_signals:
 *
 * Saves which signals this process ignores and blocks now, and makes every command that is spawned
 * later start with exactly those. A program that wraps a command calls this first in `main()`, so
 * that its own handling of signals does not show in the command.
 *
 * Without it a command starts with no signal blocked, and ignores those that this process ignores
 * at that time, except SIGPIPE.
 */
void
sp_local_profiler_remember_signals (void)
{
  sp_child_remember_signals ();
}

/**
 * sp_local_profiler_fail:
 * @self: a profiler
 * @error: the cause
 *
 * Ends the recording as if a source had failed. Unlike [method@Profiler.stop], this leaves a
 * command that has started to run to its end. Does nothing if no recording is under way.
 */
void
sp_local_profiler_fail (SpLocalProfiler *self, const GError *error)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));
  g_return_if_fail (error != NULL);

  if (self->session != NULL)
    self->session_class->fail (self->session, error);
}

/**
 * sp_local_profiler_get_command_pid:
 * @self: a profiler
 *
 * Returns: the process of the spawned command, or 0 if none is running
 */
GPid
sp_local_profiler_get_command_pid (SpLocalProfiler *self)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), 0);

  return get_state (self).command_pid;
}

/**
 * sp_local_profiler_send_signal:
 * @self: a profiler
 * @number: a signal, such as SIGUSR1
 *
 * Signals the spawned command, and not its descendants.
 *
 * Returns: %FALSE if no command is running, or @number is no signal
 */
gboolean
sp_local_profiler_send_signal (SpLocalProfiler *self, int number)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), FALSE);

  return self->session != NULL && self->session_class->send_signal (self->session, number);
}

/**
 * sp_local_profiler_ran_out_of_time:
 * @self: a profiler that has stopped
 *
 * Returns: whether its duration ended the recording, and with it any command
 */
gboolean
sp_local_profiler_ran_out_of_time (SpLocalProfiler *self)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), FALSE);

  return self->last.ran_out_of_time;
}

/**
 * sp_local_profiler_note_interruption:
 * @self: a profiler
 *
 * Says that the command was asked to end, as by Ctrl+C on its terminal. The capture then counts as
 * cut by time, even if the command exits in order.
 */
void
sp_local_profiler_note_interruption (SpLocalProfiler *self)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));

  if (self->session != NULL)
    self->session_class->note_interruption (self->session);
}

/**
 * sp_local_profiler_get_wait_status:
 * @self: a profiler that has stopped
 * @wait_status: (out): how the command ended, as waitpid() gives it
 *
 * Returns: whether the last recording ran a command
 */
gboolean
sp_local_profiler_get_wait_status (SpLocalProfiler *self, int *wait_status)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), FALSE);
  g_return_val_if_fail (wait_status != NULL, FALSE);

  *wait_status = self->last.wait_status;
  return self->last.wait_status != -1;
}

/**
 * sp_local_profiler_get_n_samples:
 * @self: a profiler
 *
 * Returns: the samples of the current or last recording. It grows about ten times a second
 */
guint64
sp_local_profiler_get_n_samples (SpLocalProfiler *self)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), 0);

  return self->writer != NULL ? sp_capture_writer_get_count (self->writer, SP_CAPTURE_FRAME_SAMPLE)
                              : 0;
}

/**
 * sp_local_profiler_get_n_lost:
 * @self: a profiler
 *
 * Returns: the samples that the current or last recording lost
 */
guint64
sp_local_profiler_get_n_lost (SpLocalProfiler *self)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), 0);

  return get_state (self).n_lost;
}

/**
 * sp_local_profiler_list_hottest:
 * @self: a profiler
 * @max_functions: how many to list at most
 *
 * Lists the functions with the most samples of their own so far, as of about a second ago. The
 * list is empty unless a recording is under way.
 *
 * Returns: (transfer full): an `a(sst)` of function, module and samples, hottest first
 */
GVariant *
sp_local_profiler_list_hottest (SpLocalProfiler *self, guint max_functions)
{
  GVariant *hottest = NULL;

  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), NULL);

  if (self->session != NULL)
    hottest = self->session_class->list_hottest (self->session, max_functions);
  return g_variant_ref_sink (hottest != NULL ? hottest : g_variant_new ("a(sst)", NULL));
}

/**
 * sp_local_profiler_set_paused:
 * @self: a profiler
 * @paused: whether to pause
 *
 * Pauses or resumes a recording that is running. The targets run on, and the profile leaves out
 * their samples and waits meanwhile. Marks, counters, traced calls and allocations go on.
 */
void
sp_local_profiler_set_paused (SpLocalProfiler *self, gboolean paused)
{
  g_return_if_fail (SP_IS_LOCAL_PROFILER (self));

  if (!self->is_running || self->is_paused == !!paused)
    return;

  self->is_paused = !!paused;
  self->session_class->set_paused (self->session, paused);
}

/**
 * sp_local_profiler_get_paused:
 * @self: a profiler
 *
 * Returns: whether [method@LocalProfiler.set_paused] has paused the recording
 */
gboolean
sp_local_profiler_get_paused (SpLocalProfiler *self)
{
  g_return_val_if_fail (SP_IS_LOCAL_PROFILER (self), FALSE);

  return self->is_paused;
}

void
sp_local_profiler_set_host (SpLocalProfiler *self, const char *host, GVariant *options)
{
  self->host = g_strdup (host);
  self->remote_options = g_variant_ref_sink (options);
}

void
sp_local_profiler_begin_tally (SpLocalProfiler *self)
{
  self->wants_tally = TRUE;
}

SpTally *
sp_local_profiler_take_tally (SpLocalProfiler *self)
{
  return self->tally != NULL && self->tally->lanes == NULL ? g_steal_pointer (&self->tally) : NULL;
}

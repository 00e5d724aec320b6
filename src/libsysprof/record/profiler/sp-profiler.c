/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/sp-profiler.h"

/**
 * SpProfiler:
 *
 * Records a capture from a set of [iface@Source]s.
 *
 * Each [method@Profiler.start] is answered by one [signal@Profiler::stopped], preceded by at most
 * one [signal@Profiler::failed]. Both come from the thread-default main context of the caller,
 * never from inside a method.
 */
G_DEFINE_INTERFACE (SpProfiler, sp_profiler, G_TYPE_OBJECT)

enum
{
  FAILED,
  STOPPED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static void
sp_profiler_default_init (SpProfilerInterface *iface)
{
  const GParamFlags read = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  const GParamFlags write = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;

  /**
   * SpProfiler:elapsed:
   *
   * Seconds that the current or last recording ran. Notifies every second.
   */
  g_object_interface_install_property (
      iface, g_param_spec_double ("elapsed", NULL, NULL, 0, G_MAXDOUBLE, 0, read));

  /**
   * SpProfiler:is-running:
   *
   * Whether the sources were started and the profiler has not stopped yet.
   */
  g_object_interface_install_property (
      iface, g_param_spec_boolean ("is-running", NULL, NULL, FALSE, read));

  /**
   * SpProfiler:is-mutable:
   *
   * Whether the profiler can be configured: false from start until stopped.
   */
  g_object_interface_install_property (iface,
                                       g_param_spec_boolean ("is-mutable", NULL, NULL, TRUE, read));

  /**
   * SpProfiler:whole-system:
   *
   * Whether to record every process. If so, the pids are ignored.
   */
  g_object_interface_install_property (
      iface, g_param_spec_boolean ("whole-system", NULL, NULL, TRUE, write));

  /**
   * SpProfiler:spawn:
   *
   * Whether to spawn a command. The recording ends when the command does.
   */
  g_object_interface_install_property (iface,
                                       g_param_spec_boolean ("spawn", NULL, NULL, FALSE, write));

  /**
   * SpProfiler:spawn-argv:
   *
   * The command: a program and its arguments.
   */
  g_object_interface_install_property (
      iface, g_param_spec_boxed ("spawn-argv", NULL, NULL, G_TYPE_STRV, write));

  /**
   * SpProfiler:spawn-env:
   *
   * Variables to set for the command, as `KEY=VALUE`.
   */
  g_object_interface_install_property (
      iface, g_param_spec_boxed ("spawn-env", NULL, NULL, G_TYPE_STRV, write));

  /**
   * SpProfiler:spawn-inherit-environ:
   *
   * Whether the command also gets the environment of this process.
   */
  g_object_interface_install_property (
      iface, g_param_spec_boolean ("spawn-inherit-environ", NULL, NULL, TRUE, write));

  /**
   * SpProfiler:spawn-cwd:
   *
   * The directory of the command, or %NULL for that of this process.
   */
  g_object_interface_install_property (iface,
                                       g_param_spec_string ("spawn-cwd", NULL, NULL, NULL, write));

  /**
   * SpProfiler::failed:
   * @self: the profiler
   * @error: the first error of the recording; in %G_SPAWN_ERROR if the command could not be run
   *
   * The recording ends because of an error. The capture keeps what was recorded until then.
   * A spawned command runs on, until it ends or [method@Profiler.stop] is called.
   */
  signals[FAILED] = g_signal_new ("failed", SP_TYPE_PROFILER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);

  /**
   * SpProfiler::stopped:
   *
   * The recording is over, the capture is complete, and a spawned command has ended.
   */
  signals[STOPPED] = g_signal_new ("stopped", SP_TYPE_PROFILER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
}

/**
 * sp_profiler_start:
 * @self: a profiler
 *
 * Prepares every source, waits until all are ready, and starts them. The recording ends by
 * itself when all sources have finished, when one fails, or when its targets are gone.
 */
void
sp_profiler_start (SpProfiler *self)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (sp_profiler_get_is_mutable (self));

  SP_PROFILER_GET_IFACE (self)->start (self);
}

/**
 * sp_profiler_stop:
 * @self: a profiler
 *
 * Ends a spawned command, stops the sources and completes the capture. Does nothing if no
 * recording is under way.
 */
void
sp_profiler_stop (SpProfiler *self)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  SP_PROFILER_GET_IFACE (self)->stop (self);
}

/**
 * sp_profiler_add_source:
 * @self: a profiler
 * @source: (transfer none): a source
 *
 * Adds a source for this and later recordings.
 */
void
sp_profiler_add_source (SpProfiler *self, SpSource *source)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (SP_IS_SOURCE (source));
  g_return_if_fail (sp_profiler_get_is_mutable (self));

  SP_PROFILER_GET_IFACE (self)->add_source (self, source);
}

/**
 * sp_profiler_add_pid:
 * @self: a profiler
 * @pid: a process
 *
 * Adds a target, with all its threads and the children that it starts from now on. Also works
 * while running.
 */
void
sp_profiler_add_pid (SpProfiler *self, GPid pid)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (pid > 0);

  SP_PROFILER_GET_IFACE (self)->add_pid (self, pid);
}

/**
 * sp_profiler_remove_pid:
 * @self: a profiler
 * @pid: a process
 *
 * Removes a target.
 */
void
sp_profiler_remove_pid (SpProfiler *self, GPid pid)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (sp_profiler_get_is_mutable (self));

  SP_PROFILER_GET_IFACE (self)->remove_pid (self, pid);
}

/**
 * sp_profiler_get_pids:
 * @self: a profiler
 * @n_pids: (out): the number of targets
 *
 * Returns: (array length=n_pids) (nullable): the targets that
 * were added
 */
const GPid *
sp_profiler_get_pids (SpProfiler *self, guint *n_pids)
{
  g_return_val_if_fail (SP_IS_PROFILER (self), NULL);
  g_return_val_if_fail (n_pids != NULL, NULL);

  return SP_PROFILER_GET_IFACE (self)->get_pids (self, n_pids);
}

/**
 * sp_profiler_set_writer:
 * @self: a profiler
 * @writer: (transfer none) (nullable): a writer
 *
 * Sets where the next recording goes. A recording that was given no writer goes to a new memfd.
 */
void
sp_profiler_set_writer (SpProfiler *self, SpCaptureWriter *writer)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (sp_profiler_get_is_mutable (self));

  SP_PROFILER_GET_IFACE (self)->set_writer (self, writer);
}

/**
 * sp_profiler_get_writer:
 * @self: a profiler
 *
 * Returns: (transfer none) (nullable): the writer that was set, or that of the current or last
 *   recording
 */
SpCaptureWriter *
sp_profiler_get_writer (SpProfiler *self)
{
  g_return_val_if_fail (SP_IS_PROFILER (self), NULL);

  return SP_PROFILER_GET_IFACE (self)->get_writer (self);
}

/**
 * sp_profiler_get_elapsed:
 * @self: a profiler
 *
 * Returns: [property@Profiler:elapsed]
 */
double
sp_profiler_get_elapsed (SpProfiler *self)
{
  double value;

  g_return_val_if_fail (SP_IS_PROFILER (self), 0);

  g_object_get (self, "elapsed", &value, NULL);
  return value;
}

/**
 * sp_profiler_get_is_running:
 * @self: a profiler
 *
 * Returns: [property@Profiler:is-running]
 */
gboolean
sp_profiler_get_is_running (SpProfiler *self)
{
  gboolean value;

  g_return_val_if_fail (SP_IS_PROFILER (self), FALSE);

  g_object_get (self, "is-running", &value, NULL);
  return value;
}

/**
 * sp_profiler_get_is_mutable:
 * @self: a profiler
 *
 * Returns: [property@Profiler:is-mutable]
 */
gboolean
sp_profiler_get_is_mutable (SpProfiler *self)
{
  gboolean value;

  g_return_val_if_fail (SP_IS_PROFILER (self), FALSE);

  g_object_get (self, "is-mutable", &value, NULL);
  return value;
}

/**
 * sp_profiler_get_whole_system:
 * @self: a profiler
 *
 * Returns: [property@Profiler:whole-system]
 */
gboolean
sp_profiler_get_whole_system (SpProfiler *self)
{
  gboolean value;

  g_return_val_if_fail (SP_IS_PROFILER (self), FALSE);

  g_object_get (self, "whole-system", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_whole_system:
 * @self: a profiler
 * @whole_system: the new value
 *
 * Sets [property@Profiler:whole-system].
 */
void
sp_profiler_set_whole_system (SpProfiler *self, gboolean whole_system)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "whole-system", whole_system != FALSE, NULL);
}

/**
 * sp_profiler_get_spawn:
 * @self: a profiler
 *
 * Returns: [property@Profiler:spawn]
 */
gboolean
sp_profiler_get_spawn (SpProfiler *self)
{
  gboolean value;

  g_return_val_if_fail (SP_IS_PROFILER (self), FALSE);

  g_object_get (self, "spawn", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_spawn:
 * @self: a profiler
 * @spawn: the new value
 *
 * Sets [property@Profiler:spawn].
 */
void
sp_profiler_set_spawn (SpProfiler *self, gboolean spawn)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "spawn", spawn != FALSE, NULL);
}

/**
 * sp_profiler_get_spawn_argv:
 * @self: a profiler
 *
 * Returns: (transfer full) (nullable): [property@Profiler:spawn-argv]
 */
char **
sp_profiler_get_spawn_argv (SpProfiler *self)
{
  char **value;

  g_return_val_if_fail (SP_IS_PROFILER (self), NULL);

  g_object_get (self, "spawn-argv", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_spawn_argv:
 * @self: a profiler
 * @argv: (array zero-terminated=1) (nullable): the new value
 *
 * Sets [property@Profiler:spawn-argv].
 */
void
sp_profiler_set_spawn_argv (SpProfiler *self, const char *const *argv)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "spawn-argv", argv, NULL);
}

/**
 * sp_profiler_get_spawn_env:
 * @self: a profiler
 *
 * Returns: (transfer full) (nullable): [property@Profiler:spawn-env]
 */
char **
sp_profiler_get_spawn_env (SpProfiler *self)
{
  char **value;

  g_return_val_if_fail (SP_IS_PROFILER (self), NULL);

  g_object_get (self, "spawn-env", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_spawn_env:
 * @self: a profiler
 * @env: (array zero-terminated=1) (nullable): the new value
 *
 * Sets [property@Profiler:spawn-env].
 */
void
sp_profiler_set_spawn_env (SpProfiler *self, const char *const *env)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "spawn-env", env, NULL);
}

/**
 * sp_profiler_get_spawn_inherit_environ:
 * @self: a profiler
 *
 * Returns: [property@Profiler:spawn-inherit-environ]
 */
gboolean
sp_profiler_get_spawn_inherit_environ (SpProfiler *self)
{
  gboolean value;

  g_return_val_if_fail (SP_IS_PROFILER (self), FALSE);

  g_object_get (self, "spawn-inherit-environ", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_spawn_inherit_environ:
 * @self: a profiler
 * @inherit: the new value
 *
 * Sets [property@Profiler:spawn-inherit-environ].
 */
void
sp_profiler_set_spawn_inherit_environ (SpProfiler *self, gboolean inherit)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "spawn-inherit-environ", inherit != FALSE, NULL);
}

/**
 * sp_profiler_get_spawn_cwd:
 * @self: a profiler
 *
 * Returns: (transfer full) (nullable): [property@Profiler:spawn-cwd]
 */
char *
sp_profiler_get_spawn_cwd (SpProfiler *self)
{
  char *value;

  g_return_val_if_fail (SP_IS_PROFILER (self), NULL);

  g_object_get (self, "spawn-cwd", &value, NULL);
  return value;
}

/**
 * sp_profiler_set_spawn_cwd:
 * @self: a profiler
 * @cwd: (nullable): the new value
 *
 * Sets [property@Profiler:spawn-cwd].
 */
void
sp_profiler_set_spawn_cwd (SpProfiler *self, const char *cwd)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_object_set (self, "spawn-cwd", cwd, NULL);
}

/**
 * sp_profiler_emit_failed:
 * @self: a profiler
 * @error: the cause
 *
 * Emits [signal@Profiler::failed]. For implementations.
 */
void
sp_profiler_emit_failed (SpProfiler *self, const GError *error)
{
  g_return_if_fail (SP_IS_PROFILER (self));
  g_return_if_fail (error != NULL);

  g_signal_emit (self, signals[FAILED], 0, error);
}

/**
 * sp_profiler_emit_stopped:
 * @self: a profiler
 *
 * Emits [signal@Profiler::stopped]. For implementations.
 */
void
sp_profiler_emit_stopped (SpProfiler *self)
{
  g_return_if_fail (SP_IS_PROFILER (self));

  g_signal_emit (self, signals[STOPPED], 0);
}

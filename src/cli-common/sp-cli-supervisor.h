/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* Runs a profiler in the foreground, and acts on signals so that the command and the calling shell
 * behave as they would with no recorder between them.
 */
typedef struct _SpCliSupervisor SpCliSupervisor;

/* Each callback may be NULL. */
typedef struct
{
  /* Shows @text until the command ends. Returns FALSE to have it printed as a line instead. */
  gboolean (*show_hint) (const char *text, gpointer user_data);
  /* Handles SIGUSR2. */
  void (*user_signal) (gpointer user_data);

  /* Handles SIGUSR1. */
  void (*toggle_pause) (gpointer user_data);
} SpCliSupervisorCallbacks;

/* Takes over the signals. Call it before any thread is started. */
SpCliSupervisor *sp_cli_supervisor_new (SpProfiler *profiler,
                                        SpCliSupervisorCallbacks callbacks,
                                        gpointer user_data,
                                        GError **error);
void sp_cli_supervisor_free (SpCliSupervisor *self);

/* Replaces the profiler, which has stopped, for another run. */
void sp_cli_supervisor_set_profiler (SpCliSupervisor *self, SpProfiler *profiler);

/* Starts the profiler, and returns when it has stopped. */
void sp_cli_supervisor_run (SpCliSupervisor *self);

/* Whether a signal or a key has asked to end a run. */
gboolean sp_cli_supervisor_was_interrupted (SpCliSupervisor *self);

/* Returns SIGINT or SIGQUIT if this process should now kill itself with that signal, or else 0. A
 * shell aborts a loop or a script only if its child was killed by the signal; an exit status of 130
 * is not enough.
 */
int sp_cli_supervisor_get_fatal_signal (SpCliSupervisor *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliSupervisor, sp_cli_supervisor_free)

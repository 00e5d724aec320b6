/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-source-private.h"

/* The life cycle of one recording: spawn, prepare, start, stop and finish. */
typedef struct _SpRun SpRun;

typedef struct
{
  GPtrArray *sources;
  GArray *pids;
  gboolean whole_system;
  const char *cgroup;     /* nullable */
  SpSpawnable *spawnable; /* nullable */
  double delay;
  double duration; /* 0 for no limit */
  gboolean keep_secrets;
} SpRunPlan;

/* All are called from the main context, never from inside an SpRun function. @stopped is last, and
 * is where the run is freed; the others must not free it.
 */
typedef struct
{
  void (*running) (gpointer user_data);
  void (*second) (gpointer user_data);
  void (*notice) (const char *text, gpointer user_data);
  void (*failed) (const GError *error, gpointer user_data);
  void (*stopped) (gpointer user_data);
} SpRunCallbacks;

/* Spawns and prepares. If @recording is NULL, the run just fails with @error. */
SpRun *sp_run_new (SpRecording *recording,
                   const GError *error,
                   const SpRunPlan *plan,
                   const SpRunCallbacks *callbacks,
                   GObject *user_data);

/* If it has not stopped: kills the command and stops the sources, without waiting for them. */
void sp_run_free (SpRun *self);

/* Ends the command, and then the recording. */
void sp_run_stop (SpRun *self);

/* Ends the recording at once. A command that runs is left to run, and @stopped waits for it. */
void sp_run_fail (SpRun *self, const GError *error);

/* The command's pid while it runs, or else 0. */
GPid sp_run_get_command_pid (SpRun *self);

void sp_run_add_pid (SpRun *self, GPid pid);
gboolean sp_run_send_signal (SpRun *self, int number);
double sp_run_get_elapsed (SpRun *self);

/* How the command ended, or -1. */
int sp_run_get_wait_status (SpRun *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-source-private.h"

/* The life cycle of one recording: spawn, prepare, start, stop and finish. */
typedef struct _SpSession SpSession;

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
} SpSessionPlan;

/* All are called from the main context, never from inside an SpSession function. @second is called
 * each time another second has elapsed. @stopped is called last and is where the owner frees the
 * session; the others must not free it.
 */
typedef struct
{
  void (*running) (gpointer user_data);
  void (*second) (gpointer user_data);
  void (*notice) (const char *text, gpointer user_data);
  void (*failed) (const GError *error, gpointer user_data);
  void (*stopped) (gpointer user_data);
} SpSessionCallbacks;

/* Spawns the command and prepares the sources. If @recording is NULL, the session only reports
 * @error and stops.
 */
SpSession *sp_session_new (SpRecording *recording,
                           const GError *error,
                           const SpSessionPlan *plan,
                           const SpSessionCallbacks *callbacks,
                           GObject *user_data);

/* If the session has not stopped, this kills the command and stops the sources without waiting for
 * them.
 */
void sp_session_free (SpSession *self);

/* Ends the command, and then the recording. */
void sp_session_stop (SpSession *self);

/* Ends the recording at once. A command that runs is left to run, and @stopped waits for it. */
void sp_session_fail (SpSession *self, const GError *error);

/* The command's pid while it runs, or else 0. */
GPid sp_session_get_command_pid (SpSession *self);

void sp_session_add_pid (SpSession *self, GPid pid);
gboolean sp_session_send_signal (SpSession *self, int number);
gboolean sp_session_ran_out_of_time (SpSession *self);
void sp_session_note_interruption (SpSession *self);
double sp_session_get_elapsed (SpSession *self);

/* The command's status as waitpid() gives it, or -1 if no command has ended. */
int sp_session_get_wait_status (SpSession *self);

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

typedef struct
{
  GPid command_pid; /* while a command runs on this machine, or else 0 */
  double elapsed;
  gboolean ran_out_of_time;
  int wait_status; /* as waitpid() gives it, or -1 if no command has ended */
  guint64 n_lost;
} SpSessionState;

/* What a profiler does with a session, on this machine or on another. */
typedef struct
{
  /* If the session has not stopped, this kills the command and stops the sources without waiting
   * for them.
   */
  void (*free) (gpointer session);

  /* Ends the command, and then the recording. */
  void (*stop) (gpointer session);

  /* Ends the recording at once. A command that runs is left to run, and @stopped waits for it. */
  void (*fail) (gpointer session, const GError *error);

  void (*add_pid) (gpointer session, GPid pid);
  void (*set_paused) (gpointer session, gboolean paused);
  gboolean (*send_signal) (gpointer session, int number);
  void (*note_interruption) (gpointer session);
  SpSessionState (*get_state) (gpointer session);

  /* May return NULL. */
  GVariant *(*list_hottest) (gpointer session, guint n_functions);
} SpSessionClass;

extern const SpSessionClass sp_session_class;

/* Spawns the command and prepares the sources. If @recording is NULL, the session only reports
 * @error and stops.
 */
SpSession *sp_session_new (SpRecording *recording,
                           const GError *error,
                           const SpSessionPlan *plan,
                           const SpSessionCallbacks *callbacks,
                           GObject *user_data);

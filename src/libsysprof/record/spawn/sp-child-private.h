/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-cpu-clock-private.h"
#include "record/sp-spawnable.h"

/* A spawned command, from fork until it is reaped. */
typedef struct _SpChild SpChild;

typedef void (*SpChildExitFunc) (int wait_status, gpointer user_data);

/* See sp_local_profiler_remember_signals(). */
void sp_child_remember_signals (void);

/* Forks. The child is then "held": it waits for sp_child_release() before it calls exec. */
SpChild *sp_child_new_held (SpSpawnable *spawnable, GError **error);

/* 0 once it is reaped. */
GPid sp_child_get_pid (SpChild *self);

/* Fails if the child was killed while it was held. */
gboolean sp_child_check_held (SpChild *self, GError **error);

/* Lets the child exec. If the command cannot be run, the error is in G_SPAWN_ERROR: NOENT if the
 * program was not found, and CHDIR if its directory cannot be entered.
 *
 * @on_exit runs in the thread-default main context, once the child is reaped and every process that
 * sp_child_terminate() signalled is gone.
 */
gboolean
sp_child_release (SpChild *self, SpChildExitFunc on_exit, gpointer user_data, GError **error);

/* Zero until it is reaped. */
SpCpuTimes sp_child_get_cpu_time (SpChild *self);

/* Signals only the child. FALSE if it has been reaped. */
gboolean sp_child_send_signal (SpChild *self, int number);

/* Sends SIGTERM to the child and its descendants, and SIGKILL to those that are left after a grace
 * period.
 */
void sp_child_terminate (SpChild *self);

/* Kills a child that is still there, with its descendants. */
void sp_child_free (SpChild *self);

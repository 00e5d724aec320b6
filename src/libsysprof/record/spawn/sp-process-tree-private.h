/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* A process and its descendants. Members stay members when their parent dies, and a pid that is
 * used again is told apart by its start time.
 */
typedef struct _SpProcessTree SpProcessTree;

SpProcessTree *sp_process_tree_new (GPid root);
void sp_process_tree_free (SpProcessTree *self);

/* Signals every member, including descendants that are new since the last call. */
void sp_process_tree_signal (SpProcessTree *self, int number);

/* Appends the pids (GPid) of all members to @pids, including descendants that are new since the
 * last call.
 */
void sp_process_tree_list (SpProcessTree *self, GArray *pids);

gboolean sp_process_tree_is_alive (SpProcessTree *self);

/* Whether the process @pid still has a running thread. If *@start_time is 0, it is set to the start
 * time of the process. Otherwise the process must have that start time, which guards against a
 * reused pid.
 */
gboolean sp_pid_is_alive (GPid pid, guint64 *start_time);

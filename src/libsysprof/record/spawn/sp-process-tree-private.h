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

/* Appends the members (GPid) to @pids, with the descendants that are new. */
void sp_process_tree_list (SpProcessTree *self, GArray *pids);

gboolean sp_process_tree_is_alive (SpProcessTree *self);

/* Whether the process @pid has a thread that has not ended. If @start_time is not 0, it must be
 * the one that started then; otherwise it is set.
 */
gboolean sp_pid_is_alive (GPid pid, guint64 *start_time);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* A cgroup is given here as the path of its directory, in the hierarchy that has the perf_event
 * controller.
 */

/* The cgroup of this process. */
char *sp_cgroup_find_own (GError **error);

/* The directory of the cgroup @name. @name is either that directory or a path as /proc/PID/cgroup
 * shows it.
 */
char *sp_cgroup_find (const char *name, GError **error);

/* Appends the pids (gint32) in @cgroup and below it. */
void sp_cgroup_list_processes (const char *cgroup, GArray *pids);

/* The id by which perf_event reports @cgroup, or 0. */
guint64 sp_cgroup_get_id (const char *cgroup);

/* Whether @cgroup, or one below it, has @id. */
gboolean sp_cgroup_contains_id (const char *cgroup, guint64 id);

/* Makes a cgroup below our own. Returns NULL where that is not allowed. */
char *sp_cgroup_create_child (void);

gboolean sp_cgroup_add_process (const char *cgroup, GPid pid);

/* Moves the processes that are left to the parent, and removes @cgroup. */
void sp_cgroup_remove (const char *cgroup);

/* Moves our child @pid into a new cgroup below its current one, and returns the new cgroup. Returns
 * NULL where that is not allowed.
 */
char *sp_cgroup_confine (GPid pid);

/* Undoes sp_cgroup_confine(), for every process that is in @cgroup by now. */
void sp_cgroup_release (const char *cgroup);

/* Whether pids here are those of the whole machine, and not of a container. */
gboolean sp_in_root_pid_namespace (void);

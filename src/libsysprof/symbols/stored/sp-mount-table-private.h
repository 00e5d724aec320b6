/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Turns the paths that recorded processes saw into paths of the host, with the mount tables and
 * overlays that GNOME Sysprof stores in a capture.
 */
typedef struct _SpMountTable SpMountTable;

SpMountTable *sp_mount_table_new (void);
void sp_mount_table_free (SpMountTable *self);

/* @text is the host's /proc/mounts, or /proc/PID/mountinfo. The first copy of each counts. */
void sp_mount_table_set_host (SpMountTable *self, const char *text);
void sp_mount_table_set_process (SpMountTable *self, gint32 pid, const char *text);

/* For @pid, the directory @destination shows the host's @source. Lower layers are tried first. */
void sp_mount_table_add_overlay (SpMountTable *self,
                                 gint32 pid,
                                 guint layer,
                                 const char *source,
                                 const char *destination);

gboolean sp_mount_table_is_empty (const SpMountTable *self);
gboolean sp_mount_table_has_process (const SpMountTable *self, gint32 pid);

/* Returns the host paths at which the file that @pid saw as @path may be, likeliest first. The list
 * is empty if the host could not see that file system. Returns NULL if the path is the same on the
 * host, or if nothing is known.
 */
char **sp_mount_table_translate (SpMountTable *self, gint32 pid, const char *path);

/* The host's directories that hold the debug files of @pid's container or Flatpak. */
char **sp_mount_table_list_debug_dirs (SpMountTable *self, gint32 pid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpMountTable, sp_mount_table_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include <sys/stat.h>

/* The bytes of a file, which stay readable after it is deleted or renamed. Any thread may read
 * them. A file that shrinks gives short reads, never a signal.
 */
typedef struct _SpContents SpContents;

/* Takes @fd, which @info describes. */
SpContents *sp_contents_new_take_fd (int fd, const struct stat *info);
SpContents *sp_contents_new_for_bytes (GBytes *bytes);
void sp_contents_free (SpContents *self);

guint64 sp_contents_get_size (const SpContents *self);

/* Whether all @size bytes could be read. */
gboolean sp_contents_read (const SpContents *self, guint64 offset, void *buffer, gsize size);

/* Whether the file is known to have been written to since it was opened. */
gboolean sp_contents_was_modified (const SpContents *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpContents, sp_contents_free)

/* pread() until @size bytes have come. */
gboolean sp_read_exactly (int fd, guint64 offset, void *buffer, gsize size);

/* A file's time as g_get_real_time() would give it. */
static inline gint64
sp_timespec_to_microseconds (struct timespec time)
{
  return CLAMP (time.tv_sec, 0, G_MAXINT64 / G_USEC_PER_SEC - 1) * G_USEC_PER_SEC +
         time.tv_nsec / 1000;
}

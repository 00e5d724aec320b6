/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/store/sp-store-private.h"

/* The one writer of a store. Use it on one thread at a time. */
typedef struct _SpStoreWriter SpStoreWriter;

typedef struct
{
  guint64 max_size; /* 0 for no limit, as for @max_age */
  double max_age;
  gboolean keeps_old; /* when full, refuse new files instead of dropping old ones */
} SpStoreLimits;

/* Makes the store if need be, and clears up after a writer that was killed. Gives G_IO_ERROR_BUSY
 * if it has a writer.
 */
SpStoreWriter *sp_store_writer_new (const char *path, GError **error);
void sp_store_writer_free (SpStoreWriter *self);

SpStore *sp_store_writer_get_store (SpStoreWriter *self);

/* Its SpStoreFile, by serial. */
const GPtrArray *sp_store_writer_get_files (SpStoreWriter *self);

/* The time on the store's steady clock, which cannot be set and never runs ahead of real time. */
gint64 sp_store_writer_get_steady_time (SpStoreWriter *self);

/* Deletes the files that are too old or over the quota. Returns the most bytes that a new file
 * could get, counting files that may be deleted for it.
 */
guint64 sp_store_writer_tidy (SpStoreWriter *self, const SpStoreLimits *limits);

/* Compresses the capture @fd into a file with the fields of @like and the next serial. It appears
 * whole or not at all. A raw capture needs room for its profile too, and is removed when that
 * profile is added. Gives G_IO_ERROR_NO_SPACE if there is no room.
 */
gboolean sp_store_writer_add (SpStoreWriter *self,
                              const SpStoreLimits *limits,
                              const SpStoreFile *like,
                              int fd,
                              GError **error);

gboolean sp_store_writer_remove (SpStoreWriter *self, const SpStoreFile *file, GError **error);

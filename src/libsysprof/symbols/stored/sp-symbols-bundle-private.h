/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "symbols/sp-location-private.h"

/* `__symbols__` is the embedded file in which GNOME Sysprof keeps names, by pid and address. */
#define SP_SYMBOLS_BUNDLE_PATH "__symbols__"

typedef struct _SpSymbolsBundle SpSymbolsBundle;

/* The name of an address that had several, since a bundle knows no time. If it were left out, GNOME
 * Sysprof would name it after just one of the files that were mapped there.
 */
#define SP_BUNDLE_AMBIGUOUS_NAME "(several functions)"

/* Sorted by pid and start. A record of zeroes ends them, and the strings follow. */
typedef struct
{
  guint64 start;
  guint64 end; /* inclusive up to GNOME Sysprof 3.48, exclusive since */
  guint32 pid;
  guint32 name; /* positions in the bundle, or 0 */
  guint32 tag;
  guint32 padding;
} SpBundleRecord;

G_STATIC_ASSERT (sizeof (SpBundleRecord) == 32);

/* Reads a bundle of either byte order and of any release. */
SpSymbolsBundle *sp_symbols_bundle_new (GBytes *bytes, GError **error);
void sp_symbols_bundle_free (SpSymbolsBundle *self);

/* The function at @address, as it stands in a stack, or NULL. The name lives as long as @self.
 * @start is set to the lowest address that is known to belong to it.
 */
const char *
sp_symbols_bundle_lookup (SpSymbolsBundle *self, gint32 pid, guint64 address, guint64 *start);

/* Collects what each pid's addresses meant, and writes a bundle of that. */
typedef struct _SpBundleWriter SpBundleWriter;

SpBundleWriter *sp_bundle_writer_new (void);
void sp_bundle_writer_free (SpBundleWriter *self);

/* @address, as it stands in a stack of @pid, meant @location, which is any id of the caller's, or
 * SP_ID_NONE for nothing that has a name.
 */
void sp_bundle_writer_add (SpBundleWriter *self, gint32 pid, guint64 address, guint32 location);

/* Gives a location's function, or NULL if it is unnamed, its module and the function's offset.
 * Returns FALSE if the location had several meanings.
 */
typedef gboolean (*SpBundleNameFunc) (guint32 location,
                                      const char **function,
                                      const SpModule **module,
                                      guint64 *function_offset,
                                      gpointer user_data);

/* An address that had more than one name gets none of them, since a bundle knows no time. */
void sp_bundle_writer_write (SpBundleWriter *self,
                             SpCaptureWriter *writer,
                             gint64 time,
                             SpBundleNameFunc get_name,
                             gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSymbolsBundle, sp_symbols_bundle_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpBundleWriter, sp_bundle_writer_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "symbols/sp-location-private.h"

/* `__symbols__` is the embedded file in which GNOME Sysprof keeps names, by pid and address. */
#define SP_SYMBOLS_BUNDLE_PATH "__symbols__"

typedef struct _SpSymbolsBundle SpSymbolsBundle;

/* The name that we store for an address that was in several functions over time, which a bundle
 * cannot express. If the address were left out, GNOME Sysprof would name it from just one of the
 * files that were mapped there.
 */
#define SP_BUNDLE_AMBIGUOUS_NAME "(several functions)"

/* The records are sorted by pid and start. A record of zeroes ends the list, and the strings follow
 * it.
 */
typedef struct
{
  guint64 start;
  guint64 end; /* inclusive up to GNOME Sysprof 3.48, exclusive since */
  guint32 pid;
  guint32 name; /* @name and @tag are byte offsets in the bundle, or 0 */
  guint32 tag;
  guint32 padding;
} SpBundleRecord;

G_STATIC_ASSERT (sizeof (SpBundleRecord) == 32);

/* Reads a bundle of either byte order and of any release. */
SpSymbolsBundle *sp_symbols_bundle_new (GBytes *bytes, GError **error);
void sp_symbols_bundle_free (SpSymbolsBundle *self);

/* The name of the function at @address, or NULL. Pass the address as it is in the stack, without
 * adjusting a return address. The name lives as long as @self. @start is set to the lowest address
 * that is known to be in the function.
 */
const char *
sp_symbols_bundle_lookup (SpSymbolsBundle *self, gint32 pid, guint64 address, guint64 *start);

/* Collects the location of each address of each pid, and writes them as a bundle. */
typedef struct _SpBundleWriter SpBundleWriter;

SpBundleWriter *sp_bundle_writer_new (void);
void sp_bundle_writer_free (SpBundleWriter *self);

/* Records that @address, as it appears in a stack of @pid, was at @location. That is any id that
 * the caller chooses, or SP_ID_NONE if the address has no name.
 */
void sp_bundle_writer_add (SpBundleWriter *self, gint32 pid, guint64 address, guint32 location);

/* Sets the function of @location (NULL if it is unnamed), its module, and the function's offset.
 * Returns FALSE if the location was in several functions over time.
 */
typedef gboolean (*SpBundleNameFunc) (guint32 location,
                                      const char **function,
                                      const SpModule **module,
                                      guint64 *function_offset,
                                      gpointer user_data);

/* An address that had more than one name over time is written as SP_BUNDLE_AMBIGUOUS_NAME. */
void sp_bundle_writer_write (SpBundleWriter *self,
                             SpCaptureWriter *writer,
                             gint64 time,
                             SpBundleNameFunc get_name,
                             gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSymbolsBundle, sp_symbols_bundle_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpBundleWriter, sp_bundle_writer_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "formats/syscap/sp-syscap-private.h"
#include "symbols/sp-symbolizer-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

/* Copies the frames of one capture into another, with fresh names. */
typedef struct
{
  char *name; /* the file's, as UTF-8 */
  SpCaptureReader *reader;
  char *damage;

  /* Found by sp_capture_copy_new(), which reads the whole capture once. */
  SpProcessReplay *replay;
  SpProcessModel *model;
  SpSymbolizer *symbolizer;
  gint64 wall_usec; /* 0 if not known */
  gint64 start_time;
  gint64 first_sample_time; /* or the start, if that is earlier */
  gint64 end_time;
  char *recording; /* the values of its metadata, or NULL */
  char *totals;
  GArray *runs;     /* SpRunFrame */
  SpIdMap counters; /* each defined id → its id in the copy, or 0 until it is first used */
  gboolean has_late_frames;
  gboolean has_other_blocks;

  /* Set by the caller. @used_ids is set for a merge, and holds the pids and tids that are taken. */
  SpCaptureWriter *writer;
  SpBundleWriter *bundle;
  guint32 first_location; /* added to its locations in the bundle */
  gint64 time_shift;
  SpIdMap *used_ids;
  gboolean keeps_secrets;

  SpIdMap ids;
  gboolean replaced_ids;
} SpCaptureCopy;

typedef struct
{
  SpSymbolOptions *options;
  SpProgressFunc progress;
  gpointer progress_data;
  GCancellable *cancellable;
} SpCopyContext;

/* Opens a profile in any format and reads it once. Another format is first converted to a capture,
 * and a notice of anything that this loses is added to @notices.
 */
SpCaptureCopy *sp_capture_copy_new (const char *path,
                                    const SpCopyContext *context,
                                    GPtrArray *notices,
                                    GError **error);
void sp_capture_copy_free (SpCaptureCopy *self);

/* Writes the frames that every GNOME Sysprof knows, and the names of all stacks. */
gboolean sp_capture_copy_write (SpCaptureCopy *self, const SpCopyContext *context, GError **error);

/* Writes the other frames, at which GNOME Sysprof 3.46 stops reading. */
gboolean
sp_capture_copy_write_late (SpCaptureCopy *self, const SpCopyContext *context, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCaptureCopy, sp_capture_copy_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

/* The rows of one thread, for formats that show threads side by side. A thread keeps its track
 * across exec, since viewers know a thread by its ids alone.
 */
typedef struct
{
  /* Where the document has no ids, or an earlier thread had the same, these are made up, above any
   * that the kernel gives.
   */
  int pid;
  int tid;
  gboolean has_ids;

  /* All the names that the process and the thread had. */
  const GString *process_name;
  GString *thread_name;

  gint64 weight;
  GArray *rows; /* SpWeightedStack */
} SpTrack;

typedef struct
{
  GPtrArray *tracks;         /* SpTrack, the heaviest first */
  GHashTable *process_names; /* pid → GString */
  /* Whether rows stand for time. If not, those of one stack are summed and have no order. */
  gboolean is_timeline;
} SpTracks;

/* Incomplete if @cancellable was cancelled. */
SpTracks *sp_tracks_new (SpCallgraph *callgraph, GCancellable *cancellable);
void sp_tracks_free (SpTracks *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpTracks, sp_tracks_free)

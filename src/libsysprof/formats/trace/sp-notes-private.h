/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/trace/sp-tracks-private.h"

/* A mark, a log message or a gap in the samples, which viewers all show beside the tracks. */
typedef struct
{
  gint64 time;
  gint64 duration;
  int pid; /* 0 or less if it has none */
  const char *category;
  const char *name;
  const char *detail;
} SpNote;

typedef void (*SpNoteFunc) (const SpNote *note, gpointer user_data);

/* Lists those in the time range and the processes of the query. */
void sp_foreach_note (SpCallgraph *callgraph,
                      const SpTracks *tracks,
                      SpNoteFunc func,
                      gpointer user_data);

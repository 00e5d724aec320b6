/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/resident/sp-page-scan-private.h"

/* A thread that watches the resident size of processes, and scans the pages of those that change.
 * It rests in proportion to its work, so larger processes are scanned less often.
 */
typedef struct _SpPageReader SpPageReader;

typedef struct
{
  gint32 pid;
  guint serial; /* as given to sp_page_reader_add() */
  gint64 time;
  gint64 quiet_until; /* it had hardly changed from its previous reading up to this time */
  guint64 image;      /* as in SpProcStat */
  gboolean is_fork;   /* it still runs its parent's program */
  gint64 resident;    /* in bytes, as are the next three */
  gint64 high_water;  /* the most that it has had since its exec */
  gint64 faulted;     /* a page for each fault since it began */
  gint64 found;       /* the present pages of @chunks */
  GArray *chunks;     /* SpChunk. NULL if it has ended, and the rest is what was last seen */

  gint64 faulted_after_scan;
} SpPageReading;

typedef struct
{
  gint64 time; /* when the last reading was done */
  GArray *readings;
} SpPageRound;

void sp_page_round_free (SpPageRound *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPageRound, sp_page_round_free)

SpPageReader *sp_page_reader_new (void);
void sp_page_reader_free (SpPageReader *self);

/* Any thread may call it. A process that @awaits_exec is not read before that. */
void sp_page_reader_add (SpPageReader *self, gint32 pid, guint serial, gboolean awaits_exec);

gboolean sp_page_reader_start (SpPageReader *self, GError **error);

/* Has the thread take a last round, and with @wait waits for that. */
void sp_page_reader_stop (SpPageReader *self, gboolean wait);

/* The oldest round if it was done by @time, or NULL. One thread at a time may call it. */
SpPageRound *sp_page_reader_pop (SpPageReader *self, gint64 time);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-range-index-private.h"
#include "record/sp-recording-private.h"
#include "sources/leaks/sp-allocation-table-private.h"

/* Keeps the live blocks of each process of a recording, searches the processes for those that are
 * unreachable, and writes the results. Use it on the thread that reads the rings.
 */
typedef struct _SpLeakFinder SpLeakFinder;

/* The heap of one run of one program. */
typedef struct
{
  SpAllocationTable table;
  gint32 pid;
  guint64 birth;           /* tells the programs of one pid apart */
  guint64 ring_inode;      /* of a ring that it has mapped */
  SpRangeIndex own_memory; /* the module's */
  guint n_users;
  gboolean has_missed; /* some of its events are lost */
  guint n_exits;
} SpLiveHeap;

typedef struct
{
  /* Reads all events that the process of @heap has published, and updates @has_missed and
   * @own_memory. */
  void (*catch_up) (SpLiveHeap *heap, gpointer user_data);
  gpointer user_data;
  guint *n_blocks; /* see sp_block_encoder_write() */
} SpLeakFinderHost;

SpLeakFinder *sp_leak_finder_new (SpRecording *recording, SpLeakFinderHost host);
/* Adds a notice if processes could not be searched. All heaps must have been released. */
void sp_leak_finder_free (SpLeakFinder *self);

SpLiveHeap *
sp_leak_finder_acquire_heap (SpLeakFinder *self, gint32 pid, guint64 birth, guint64 ring_inode);
void sp_leak_finder_release_heap (SpLeakFinder *self, SpLiveHeap *heap);

/* For the program that @pid runs now, or else for its next. */
void sp_leak_finder_note_missed (SpLeakFinder *self, gint32 pid);

/* One thread of the process waits in exit(). It has pushed its registers, and then
 * its thread pointer at @sp.
 */
void sp_leak_finder_search_exiting (SpLeakFinder *self, SpLiveHeap *heap, guint64 sp);
/* Searches each process that still runs. */
void sp_leak_finder_search_running (SpLeakFinder *self);

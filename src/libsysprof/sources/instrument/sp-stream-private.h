/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-allowance-private.h"
#include "blocks/sp-block-encoder-private.h"
#include "record/sp-recording-private.h"
#include "sources/instrument/sp-stack-answerer-private.h"
#include "sources/instrument/sp-tick-clock-private.h"
#include "sources/leaks/sp-leak-finder-private.h"

/* What the streams of a recording share. They all run on one thread. */
typedef struct
{
  SpRecording *recording;
  SpTickClock clock;

  guint max_depth; /* of traced calls; 0 for any */
  gint64 min_duration;
  GHashTable *forks;         /* token → the open functions at a fork */
  GHashTable *counters;      /* see sp_frame_stream_new() */
  GHashTable *mappings;      /* a key for the process and address of each that was recorded */
  SpLeakFinder *leaks;       /* nullable */
  SpStackAnswerer *answerer; /* NULL until a thread asks */
  SpTally *tally;            /* nullable */
  SpAllowance tid_searches;
  guint n_blocks;
} SpStreamContext;

/* Turns the content of one ring into frames. */
typedef struct SpStream
{
  /* Takes the whole records at the start of @data, which it may change, and returns their size.
   * Returns -1 if the content is malformed, or the ring has ended.
   */
  gssize (*consume) (struct SpStream *self, guint8 *data, gsize size);
  /* Writes what is buffered. */
  void (*flush) (struct SpStream *self);
  /* Flushes too. */
  void (*free) (struct SpStream *self);

  SpStreamContext *context;
  gint32 pid;
  gint32 inner_pid;    /* in its own pid namespace, or 0 until that is needed */
  gboolean ended;      /* the thread closed its ring, so the -1 from consume() is no error */
  gboolean is_behind;  /* the ring was over half full. The stream resets this when it flushes */
  gboolean has_missed; /* events were lost. This is set just before the stream is freed */

  SpRingHeader *header; /* of its ring, for answers. The program may write anything to it */
  SpLiveHeap *heap;     /* for allocations, if leaks are searched for */
  guint64 exit_sp;      /* from SP_RECORD_EXIT, until sp_ring_resume() */
} SpStream;

void sp_stream_context_init (SpStreamContext *self, SpRecording *recording);
void sp_stream_context_clear (SpStreamContext *self);

SpStream *sp_call_stream_new (SpStreamContext *context, gint32 pid);
SpStream *sp_heap_stream_new (SpStreamContext *context, gint32 pid);

/* Call it before the stream reads events. @birth is its ring's, and so is @ring_inode. */
void sp_heap_stream_begin (SpStream *stream, guint64 birth, guint64 ring_inode);

/* Records that frees of @pid may have gone unseen. */
void sp_heap_stream_note_missed (SpStreamContext *context, gint32 pid, gint64 time);

/* For our collector's frames, or with @foreign for those of GNOME Sysprof's. */
SpStream *sp_frame_stream_new (SpStreamContext *context, gint32 pid, gboolean foreign);

/* Copies the events of a whole capture that a program wrote to @fd. An empty file is no error. */
gboolean sp_frame_stream_import_file (SpRecording *recording, int fd, GError **error);

/* The id that samples have for the thread of SP_RECORD_THREAD. In a container that thread waits
 * until the record has been read.
 */
guint32 sp_stream_translate_tid (SpStream *self, guint32 inner_tid);

/* Adds the block that @encoder has open, if any, to the recording. Streams do so when the block is
 * full and when they are flushed, which is twice a second.
 */
void sp_stream_write_block (SpStream *self, SpBlockEncoder *encoder);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-waits-block-private.h"
#include "record/sp-recording-private.h"
#include "sources/waits/sp-thread-copy-private.h"

/* The poller's slow half: a thread that opens binaries, unwinds and writes frames. */
typedef struct _SpNoteWriter SpNoteWriter;

typedef enum
{
  SP_NOTE_SCAN,     /* @pid was there before we looked */
  SP_NOTE_FORK,     /* by @parent_pid */
  SP_NOTE_THREAD,   /* @tid is new */
  SP_NOTE_EXEC,     /* @arguments, after the short name, each ending in a NUL */
  SP_NOTE_MAP,      /* @map, which it owns the path of */
  SP_NOTE_NAME,     /* of @tid, which may be new */
  SP_NOTE_SAMPLE,   /* @copy, worth @count samples */
  SP_NOTE_LOST,     /* @count samples up to @end */
  SP_NOTE_STACK,    /* @copy is the stack of the wait that @tid is in. NULL if it has none */
  SP_NOTE_SPAN,     /* of @kind, up to @end */
  SP_NOTE_END,      /* of @tid */
  SP_NOTE_CPU_TIME, /* that the process has used since it began */
  SP_NOTE_EXIT,
  SP_NOTE_FLUSH,
} SpNoteType;

/* Something that the sampler saw. Those of a process come in the order that they are to be used. */
typedef struct
{
  SpNoteType type;
  gint32 pid;
  gint32 tid;
  gint64 time;
  gint64 end;
  SpThreadCopy *copy;
  gboolean in_kernel;
  gboolean is_by_tick; /* the sample was taken for a tick of the kernel */
  union
  {
    gint32 parent_pid;
    char name[64];
    SpProcMap map;
    GBytes *arguments;
    gint64 cpu_time;
    guint count;
    SpSpanKind kind;
  };
} SpNote;

void sp_note_clear (gpointer data);

SpNoteWriter *sp_note_writer_new (SpRecording *recording, gboolean frame_pointers, GError **error);

/* Waits until every note is written. */
void sp_note_writer_free (SpNoteWriter *self);

/* Takes what @note owns. It is used after the next sp_note_writer_submit(). */
void sp_note_writer_add (SpNoteWriter *self, const SpNote *note);
void sp_note_writer_submit (SpNoteWriter *self);

/* Whether it is so far behind that no more stacks should be copied. */
gboolean sp_note_writer_is_swamped (SpNoteWriter *self);

/* For a sampler that polls this: a thread whose wait was read without a stop and did not unwind to
 * its root, or 0. */
gint32 sp_note_writer_take_truncated (SpNoteWriter *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-waits-block-private.h"
#include "record/sp-recording-private.h"
#include "sources/waits/sp-observer-private.h"

/* The poller's slow half: a thread that opens binaries, unwinds and writes frames. */
typedef struct _SpEventWriter SpEventWriter;

typedef enum
{
  SP_POLLER_EVENT_SCAN,    /* @pid was there before we looked */
  SP_POLLER_EVENT_FORK,    /* by @parent_pid */
  SP_POLLER_EVENT_THREAD,  /* @tid is new */
  SP_POLLER_EVENT_EXEC,    /* @arguments, after the short name, each ending in a NUL */
  SP_POLLER_EVENT_MAP,     /* @map, which it owns the path of */
  SP_POLLER_EVENT_NAME,    /* of @tid, which may be new */
  SP_POLLER_EVENT_SAMPLE,  /* @copy, worth @count samples */
  SP_POLLER_EVENT_PREVIEW, /* @copy will come again, once its mappings are sure. See SpWriterHint */
  SP_POLLER_EVENT_LOST,    /* @count samples up to @end */
  SP_POLLER_EVENT_STACK,   /* @copy is the stack of the wait that @tid is in. NULL if it has none */
  SP_POLLER_EVENT_OBSERVATION, /* @observation, of the wait that @tid is in */
  SP_POLLER_EVENT_SPAN,        /* of @kind, up to @end */
  SP_POLLER_EVENT_END,         /* of @tid */
  SP_POLLER_EVENT_CPU_TIME,    /* that the process has used since it began */
  SP_POLLER_EVENT_EXIT,
  SP_POLLER_EVENT_FLUSH,
} SpPollerEventType;

/* Something that the sampler saw. Those of a process come in the order that they are to be used. */
typedef struct
{
  SpPollerEventType type;
  gint32 pid;
  gint32 tid;
  gint64 time;
  gint64 end;
  SpThreadCopy *copy;
  gboolean in_kernel;
  SpTouchKind touch;
  guint64 touch_address;
  gboolean is_by_tick; /* the sample was taken for a tick of the kernel */
  union
  {
    gint32 parent_pid;
    char name[64];
    SpProcMap map;
    GBytes *arguments;
    SpObservation *observation;
    gint64 cpu_time;
    guint count;
    SpSpanKind kind;
  };
} SpPollerEvent;

void sp_poller_event_clear (gpointer data);

SpEventWriter *
sp_event_writer_new (SpRecording *recording, gboolean frame_pointers, GError **error);

/* Waits until every event is written. */
void sp_event_writer_free (SpEventWriter *self);

/* Takes what @event owns. It is used after the next sp_event_writer_submit(). */
void sp_event_writer_add (SpEventWriter *self, const SpPollerEvent *event);
void sp_event_writer_submit (SpEventWriter *self);

/* Whether it is so far behind that no more stacks should be copied. */
gboolean sp_event_writer_is_overloaded (SpEventWriter *self);

/* For a sampler that polls this: a thread whose wait was read without a stop and did not unwind to
 * its root, or 0. */
gint32 sp_event_writer_take_truncated (SpEventWriter *self);

/* A runtime may move or drop its code, or end, while its stacks wait for a rescan. A preview
 * unwinds a stack at once and writes nothing, so that the names are known when the stack comes.
 */
typedef enum
{
  SP_WRITER_HINT_NONE,
  SP_WRITER_HINT_PREVIEW, /* the process has such a runtime */
  SP_WRITER_HINT_RESCAN,  /* a preview has met code in no known mapping */
} SpWriterHint;

/* The next hint, and the process that it is about. */
SpWriterHint sp_event_writer_take_hint (SpEventWriter *self, gint32 *pid);

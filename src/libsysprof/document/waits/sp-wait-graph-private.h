/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-private.h"
#include "document/sp-document-waits.h"

/* Who waited for whom. It is made of the rows of `wall` and `off-cpu` and the facts of `causes`
 * blocks, once stacks and threads have their names, in these steps:
 *
 *   sp-wait-tracks.c    sorts the rows by thread
 *   sp-wait-causes.c    gives each wait a stack, a cause and an object
 *   sp-wakers.c         finds the thread that ended it
 *   sp-latencies.c      tells how much of it was a wait for a CPU
 *   sp-holders.c        tells who held a lock when
 *   sp-critical-path.c  follows those from the main thread
 *   sp-blame.c          charges each wait to what the other thread did meanwhile
 *
 * sp-wait-graph.c runs them. Afterwards the graph never changes, apart from its cache of paths.
 */

#define SP_MS G_GINT64_CONSTANT (1000000)

#define SP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define SP_METRIC_BLOCKING "blocking"
#define SP_METRIC_CRITICAL_PATH "critical-path"

typedef struct
{
  guint32 row;  /* of `wall` */
  guint32 wait; /* or SP_NO_ID if the thread ran */
} SpStep;

/* A thread as the kernel sees it, under all its names and through all its execs. */
typedef struct
{
  SpStep *steps; /* in order of time. There may be gaps between them */
  guint32 n_steps;
  gint64 born;
  gint64 ended;
  guint32 thread;   /* the last of the document's threads that it has been */
  guint32 family;   /* the first of the document's processes that its process has been */
  guint32 namesake; /* another track with the same thread id, or SP_NO_ID */
  gboolean is_main;
} SpTrack;

/* What is known of a row of `off-cpu`. */
typedef struct
{
  guint32 fact;        /* the observation that tells its cause, or SP_NO_ID */
  guint32 object;      /* or SP_NO_ID */
  guint32 waker;       /* a track, or SP_NO_ID */
  guint32 waker_stack; /* if the kernel reported the wake-up, or else SP_NO_ID */
  guint32 latency;     /* from the wake-up to the end of the wait */
  guint cause : 8;
  guint is_borrowed : 1; /* @fact is about another wait that is like it */
  guint is_internal : 1; /* only another thread of its process can have ended it */
  guint awaits_end : 1;  /* it ended because @waker did */
  guint is_needed : 1;   /* the critical path or the waiter of a lock leads through it */
  guint is_idle : 1;
} SpWaitData;

/* A variable, a file or a peer. */
typedef struct
{
  const char *name;
  guint64 address; /* or 0 */
  guint32 process;
} SpWaitObject;

typedef enum
{
  SP_HOLDING_OBSERVED, /* the lock named @track as its owner at @time */
  SP_HOLDING_RELEASED, /* @track unlocked it then, and woke a waiter */
  SP_HOLDING_HANDED,   /* @track, which was woken to take it, got a CPU then */
} SpHoldingKind;

typedef struct
{
  guint32 object;
  guint32 track;
  gint64 time;
  SpHoldingKind kind;
} SpHolding;

/* The thread that a wait was waiting for at some time. */
typedef struct
{
  guint32 track; /* SP_NO_ID if there is none, or it is not known */
  gint64 since;  /* the answer is the same from this time on */
  /* The time that was asked about or, if the holder of a lock is only known for another moment of
   * the wait, that moment.
   */
  gint64 seen_at;
} SpAwaited;

typedef struct _SpWaitGraph
{
  SpDocument *document;
  SpRows wall; /* the columns of these two belong to their metrics */
  SpRows off_cpu;

  /* How long before the true moment a change of state may be dated. It is 0 where the kernel
   * reported each switch, and one interval where threads were looked at.
   */
  gint64 slack;

  GArray *tracks;
  guint32 *track_of;  /* by thread; SP_NO_ID for one without recorded waits */
  guint32 *family_of; /* by process */
  SpIdMap tids;       /* → the first of the tracks with that id */
  SpStep *steps;

  SpWaitData *waits;
  GArray *objects;
  GArray *holdings; /* by object, then by time */

  SpIdMap labelled; /* stack, frame → that stack with the frame on top */
  guint32 runnable_frame;
  guint32 unknown_stack;       /* for time in which a thread's state is not known */
  guint32 unknown_waker_stack; /* for `blocking` */
  guint32 not_sampled_stack;

  GMutex lock;
  GHashTable *paths; /* track → SpMetricData */
} SpWaitGraph;

static inline SpTrack *
sp_wait_graph_track_at (const SpWaitGraph *self, guint32 track)
{
  return &g_array_index (self->tracks, SpTrack, track);
}

static inline gint64
sp_rows_get_duration (const SpRows *self, gsize row)
{
  return self->weights != NULL ? self->weights[row] : 1;
}

static inline gint64
sp_rows_get_end (const SpRows *self, gsize row)
{
  return self->times[row] + sp_rows_get_duration (self, row);
}

static inline guint32
sp_wait_graph_track_of_wait (const SpWaitGraph *self, guint32 wait)
{
  return self->track_of[self->off_cpu.threads[wait]];
}

/* sp-wait-graph.c */

/* A step of sp_document_builder_finish(), for a builder with facts. Sets the document's graph, puts
 * the cause on the stack of each wait, and adds the two metrics.
 */
void sp_document_builder_explain_waits (SpDocumentBuilder *builder);
void sp_wait_graph_free (SpWaitGraph *self);

/* The stack of @step at @time. From its wake-up on, a wait is one for a CPU. */
guint32 sp_wait_graph_get_stack (const SpWaitGraph *self, const SpStep *step, gint64 time);

/* sp-wait-tracks.c */

/* Fails if there is no memory. */
gboolean sp_wait_graph_make_tracks (SpWaitGraph *self, const SpWaitFacts *facts);

/* The track that had @tid at @time, or nearest to it. SP_NO_ID if there is none. */
guint32 sp_wait_graph_find_track (const SpWaitGraph *self, gint32 tid, gint64 time);

/* The last step of @track that begins at or before @time, or NULL. @hints is NULL, or has a number
 * for each track, at first 0. With it, a search takes less time the nearer it is to the last.
 */
const SpStep *
sp_wait_graph_find_step (const SpWaitGraph *self, guint32 track, gint64 time, guint32 *hints);

/* The same, but NULL if that step is over by @time. */
const SpStep *
sp_wait_graph_get_step (const SpWaitGraph *self, guint32 track, gint64 time, guint32 *hints);

/* sp-wait-causes.c */

void sp_wait_graph_find_causes (SpWaitGraph *self, const GArray *facts);

/* sp-wait-names.c */

/* Tells the cause of a wait by the names in its stack, where @cause is not known or is that of any
 * futex. @cache has a byte for each function, at first 0.
 */
SpWaitCause
sp_stack_refine_cause (SpDocument *document, guint32 stack, SpWaitCause cause, guint8 *cache);

/* For a wait on a condition: what a runtime has parked the thread for, if @stack tells. */
SpWaitCause sp_stack_find_parking_cause (SpDocument *document, guint32 stack);

/* Whether a wake-up in a soft interrupt is the work of the thread that has @stack. */
gboolean sp_stack_sends_packet (SpDocument *document, guint32 stack);

/* sp-wakers.c */

void sp_wait_graph_find_wakers (SpWaitGraph *self, const GArray *facts);

/* sp-latencies.c */

/* For the waits whose wake-up was not reported. */
void sp_wait_graph_estimate_latencies (SpWaitGraph *self, const GArray *facts);

/* sp-holders.c */

void sp_wait_graph_sort_holdings (SpWaitGraph *self);

/* Whether @step is a wait for the same thing as @wait. It may be NULL. */
gboolean sp_wait_graph_waits_for_same (const SpWaitGraph *self, const SpStep *step, guint32 wait);

SpAwaited
sp_wait_graph_find_awaited (const SpWaitGraph *self, guint32 wait, gint64 time, guint32 *hints);

/* sp-critical-path.c */

/* Adds the path of @track between @from and @to to @metric, and with @marks_waits sets @is_needed
 * along it. Fails if there is no memory.
 */
gboolean sp_wait_graph_trace_path (SpWaitGraph *self,
                                   guint32 track,
                                   gint64 from,
                                   gint64 to,
                                   gboolean marks_waits,
                                   SpMetricData *metric);

/* `critical-path` as it is for other threads than the main ones. @tracks has a track, or SP_NO_ID,
 * for each of the document's runs. The result lives as long as the graph.
 */
const SpDocumentMetric *
sp_wait_graph_get_path (SpWaitGraph *self, const guint32 *tracks, GError **error);

/* sp-blame.c */

/* A part of a wait, and what the thread that it waited for did then. */
typedef struct
{
  gint64 time;
  gint64 duration;
  guint32 track; /* SP_NO_ID if it is not known */
  guint32 stack;
  guint32 wait; /* that the other thread was in, or SP_NO_ID */
} SpBlame;

#define SP_MAX_BLAMES 256

typedef struct
{
  const SpWaitGraph *graph;
  guint32 *hints;
  guint32 *last_stacks; /* by object: the last that was sampled while the lock was held, plus 1 */
  SpBlame blames[SP_MAX_BLAMES];
} SpBlamer;

SpBlamer *sp_blamer_new (const SpWaitGraph *graph);
void sp_blamer_free (SpBlamer *self);

/* Divides @wait into @blames, and returns their number. That is 0 unless a thread ended it. */
guint sp_blamer_divide (SpBlamer *self, guint32 wait);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpBlamer, sp_blamer_free)

static inline gboolean
sp_wait_graph_has_waker_stack (const SpWaitGraph *self, const SpWaitData *wait)
{
  return wait->waker_stack != SP_NO_ID && wait->waker_stack != self->unknown_stack;
}

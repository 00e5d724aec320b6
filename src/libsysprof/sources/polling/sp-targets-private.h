/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/polling/sp-event-writer-private.h"
#include "sources/suspend/sp-stop-pool-private.h"
#include "sources/timer/sp-tracer-link-private.h"

/* The poller's tree of targets. One thread uses all of it. */
typedef struct _SpTargetTree SpTargetTree;

/* What the scheduler says of a thread. */
typedef struct
{
  guint64 cpu_time;
  guint64 n_slices;
  guint64 queue_time; /* for which it has waited for a CPU */
} SpThreadClock;

typedef struct
{
  SpTargetTree *tree;
  gint32 pid;
  guint64 start_time;
  GPtrArray *threads; /* SpTargetThread */
  gboolean is_traced; /* the tracer reports its threads, children, execs and end */
  gboolean is_held;   /* our own child, before its exec */
  gboolean is_denied;

  /* No event tells of mappings, so what was seen of it waits in @held until they have been read
   * again.
   */
  GArray *held; /* SpPollerEvent */
  GArray *maps; /* the executable SpProcMap */
  guint64 image;
  gint64 rescanned_at;
  gint64 next_rescan;
  gint64 earliest_rescan; /* if a preview asks for one */
  gboolean is_previewed;
  gint64 found_at;
  gboolean has_run; /* since then */
} SpTargetProcess;

typedef struct
{
  SpTargetProcess *process;
  gint32 tid;
  int clock_fd;
  char name[16];
  gboolean has_run; /* since its name was read */

  SpThreadClock clock;
  gint64 seen_at;      /* 0 before the first look */
  gint64 credit;       /* CPU time that no sample stands for yet */
  gint64 unspent;      /* CPU time that no span has yet */
  gint64 queue_credit; /* its time in the run queue that no span stands for yet */
  guint n_turns;       /* ticks at which it ran, since its last sample */
  guint n_reserved;    /* those of them that the stop under way is for */
  gboolean is_stopping;
  gboolean is_often_stopped; /* by the tracer, for its signals or calls */
  gint64 system_time;        /* as of its last stop, or -1 */
  gint64 system_credit;      /* what of it no sample stands for yet */
  SpThreadClock resumed;     /* its clock after the last stop */

  /* The span that is open. */
  SpSpanKind kind;
  gint64 since;
  gint64 blocked_at;
  gint64 uncaught; /* its time in short waits since one last got a stack, or was tried for */
  SpSystemCall call;
  guint64 place;     /* stands for its registers */
  gint64 observe_at; /* when the holder of its lock is to be looked at again, or 0 */
  gboolean was_stopped_in_wait;
  gboolean is_returning; /* to its wait, from that stop */
} SpTargetThread;

struct _SpTargetTree
{
  SpRecording *recording;
  SpEventWriter *event_writer;
  SpStopPool *pool;     /* for the suspend sampler, or NULL */
  SpTracerLink *tracer; /* for the timer sampler, or NULL */
  gint64 period;        /* between looks */
  gsize stack_size;
  SpDescriptors *descriptors; /* NULL if waits are not recorded */

  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
  guint n_spare_fds;
  gboolean told_denial;

  /* What the event writer has been given, and should get to without delay. */
  gboolean has_previews;
  gboolean has_new_maps;
};

/* sp-target-process.c */

/* Adds a process whose parent is no target, and has it traced if there is a tracer. It is no
 * failure if it is known or gone.
 */
gboolean sp_target_tree_add_root (SpTargetTree *tree, gint64 now, gint32 pid, GError **error);

/* For a fork that the tracer has reported. The process may be gone already. */
SpTargetProcess *
sp_target_process_new_traced (SpTargetTree *tree, gint64 time, gint32 pid, gint32 parent_pid);

/* @parent_pid is that of a target, or 0. NULL if @pid is gone. */
SpTargetProcess *
sp_target_process_new (SpTargetTree *tree, gint64 now, gint32 pid, gint32 parent_pid);
void sp_target_process_free (SpTargetProcess *self);

/* Adds the threads that are new. */
void sp_target_process_list_threads (SpTargetProcess *self);

/* Reads the mappings and names again, and passes on what was held. */
void sp_target_process_rescan (SpTargetProcess *self, gint64 now);

/* These take what the tracer has seen at @time. @arguments, which is taken, begins with the short
 * name. @maps is taken too.
 */
void sp_target_process_exec (SpTargetProcess *self, gint64 time, guint64 image, GBytes *arguments);
void sp_target_process_set_maps (SpTargetProcess *self, gint64 time, GArray *maps);
void
sp_target_process_name_thread (SpTargetProcess *self, gint64 time, gint32 tid, const char *name);
void sp_target_process_end_thread (SpTargetProcess *self, gint64 time, gint32 tid);

/* Passes on what is held, for the last time. */
void sp_target_process_finish (SpTargetProcess *self, gint64 now, gboolean has_ended);

/* Takes what @event owns. */
void sp_target_process_hold (SpTargetProcess *self, SpPollerEvent event);

/* Call when a look or a stop was refused. Gives a notice if that will last. */
void sp_target_process_deny (SpTargetProcess *self);

/* sp-target-thread.c */

/* @birth is when it was created, or 0 if that is not known. */
void sp_target_thread_add (SpTargetProcess *process, gint32 tid, gint64 birth);
void sp_target_thread_free (SpTargetThread *self);

/* Accounts for the time since the last look, and has it stopped if it is due a sample. Returns
 * FALSE if it has ended.
 */
gboolean sp_target_thread_look (SpTargetThread *self, gint64 now);

/* How much of its time lacks the stack that sp_target_thread_catch_wait() could now give. */
gint64 sp_target_thread_get_uncaught (const SpTargetThread *self);

/* Tries for a millisecond or two to read one of its short waits, which then stands for those of
 * its last look.
 */
void sp_target_thread_catch_wait (SpTargetThread *self);

/* Takes the copy of @stop. */
void sp_target_thread_finish_stop (SpTargetThread *self, SpStop *stop);

/* Stops it for the sake of the stack of its wait, if it cannot notice that. */
void sp_target_thread_stop_in_wait (SpTargetThread *self);

/* Accounts for the time from the last look to its exit at @time, when it had used @cpu_time. */
void sp_target_thread_exit (SpTargetThread *self, gint64 time, gint64 cpu_time);

/* Passes on its open span, as far as it goes. */
void sp_target_thread_cut_span (SpTargetThread *self);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-tracer-private.h"

#include "base/sp-id-map-private.h"
#include "base/sp-limits.h"
#include "process/sp-cpu-clock-private.h"
#include "sources/suspend/sp-thread-stop-private.h"
#include "sources/timer/sp-tracer-link-private.h"

/* A process that is taken over has fewer samples, and none of the kernel's frames. So that waits
 * until more than one sample in CUT_SCORE is cut: each of those raises its score, and each other
 * lowers it by 1.
 */
#define CUT_SCORE 50
#define MAX_SCORE (2 * CUT_SCORE)
#define TAKEN_OVER G_MAXINT32

/* The time in which the tracer's samples of one thread stand in for perf_event's. Those arrive a
 * little later, so it begins where the converter is when it hears of them.
 */
typedef struct
{
  gint32 pid;
  gint64 since;
  gint64 until;
} Cover;

struct _SpPerfTracer
{
  SpRecording *recording;
  SpTracerRequest config;
  SpTracerLink *link; /* nullable */
  gboolean may_start_link;
  gint64 period;    /* perf_event's period, which each sample stands for */
  gint64 remainder; /* the time that has not made up a whole sample yet */

  SpIdMap scores;     /* by the id of a process */
  GHashTable *covers; /* by tid */
  GArray *stops;      /* SpTracerStop */
  guint n_stops_done;
  gboolean told_failure;
  gint64 time; /* up to which perf_event's samples have been written */

  SpCopyUnwinder unwinder;
  guint64 addresses[SP_MAX_STACK_DEPTH];
};

SpPerfTracer *
sp_perf_tracer_new (const SpSamplerConfig *config,
                    gint64 period,
                    gboolean samples_kernel,
                    SpRecording *recording)
{
  SpPerfTracer *self = g_new0 (SpPerfTracer, 1);

  self->recording = recording;
  self->period = period;
  self->config = (SpTracerRequest){
    .period = MAX (period, sp_get_tick_length ()),
    .stack_size = config->stack_size,
    .duty = samples_kernel ? SP_TRACER_DUTY_KERNEL : SP_TRACER_DUTY_ON_REQUEST,
  };
  self->may_start_link = !samples_kernel;
  self->link = samples_kernel ? sp_tracer_link_new (self->recording, &self->config, NULL) : NULL;
  self->covers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->stops = g_array_new (FALSE, FALSE, sizeof (SpTracerStop));
  sp_copy_unwinder_init (&self->unwinder, recording, config->frame_pointers);
  return self;
}

void
sp_perf_tracer_free (SpPerfTracer *self)
{
  g_clear_pointer (&self->link, sp_tracer_link_free);
  sp_copy_unwinder_clear (&self->unwinder);
  sp_id_map_clear (&self->scores);
  g_hash_table_unref (self->covers);
  g_array_unref (self->stops);
  g_free (self);
}

gboolean
sp_perf_tracer_add_process (SpPerfTracer *self, GPid pid)
{
  return self->link != NULL && sp_check_traceable (pid, NULL) &&
         sp_tracer_link_attach (self->link, pid,
                                pid == sp_recording_get_targets (self->recording)->spawned, NULL);
}

void
sp_perf_tracer_start (SpPerfTracer *self)
{
  if (self->link != NULL)
    sp_tracer_link_start (self->link);
}

void
sp_perf_tracer_finish (SpPerfTracer *self)
{
  self->may_start_link = FALSE;
  if (self->link != NULL)
    sp_tracer_link_finish (self->link);
}

static void
tell_failure (SpPerfTracer *self, gint32 pid, const char *cause)
{
  if (!self->told_failure)
    sp_recording_add_notice (
        self->recording,
        "Process %d has Python functions or deep stacks that cannot be read, because %s", pid,
        cause);
  self->told_failure = TRUE;
}

static guint32
get_score (const SpPerfTracer *self, const SpProcess *process)
{
  guint32 score = sp_id_map_lookup (&self->scores, sp_process_get_id (process));

  return score != SP_ID_NONE ? score : 0;
}

void
sp_perf_tracer_take_over (SpPerfTracer *self, const SpProcess *process)
{
  gint32 pid = sp_process_get_pid (process);

  if (get_score (self, process) == TAKEN_OVER)
    return;

  sp_id_map_insert (&self->scores, sp_process_get_id (process), TAKEN_OVER);
  if (self->may_start_link &&
      (self->link = sp_tracer_link_new (self->recording, &self->config, NULL)) != NULL)
    sp_tracer_link_start (self->link);
  self->may_start_link = FALSE;

  if (self->link != NULL && !sp_tracer_link_look_closely (self->link, pid) &&
      sp_procfs_find_living_thread (pid) != 0)
    tell_failure (self, pid, "it may not be traced. Start it under the recorder, or run with sudo");
}

void
sp_perf_tracer_count_sample (SpPerfTracer *self, const SpProcess *process, gboolean is_cut)
{
  guint32 score = get_score (self, process);

  if (score == TAKEN_OVER || (score == 0 && !is_cut))
    return;

  if (is_cut && score + CUT_SCORE > MAX_SCORE)
    sp_perf_tracer_take_over (self, process);
  else
    sp_id_map_insert (&self->scores, sp_process_get_id (process),
                      is_cut ? score + CUT_SCORE : score - 1);
}

gboolean
sp_perf_tracer_covers (const SpPerfTracer *self, gint64 time, gint32 tid)
{
  const Cover *cover = g_hash_table_lookup (self->covers, GINT_TO_POINTER (tid));

  return cover != NULL && time > cover->since && time < cover->until;
}

static void
begin_cover (SpPerfTracer *self, gint64 time, gint32 pid, gint32 tid)
{
  g_hash_table_insert (self->covers, GINT_TO_POINTER (tid),
                       g_memdup2 (&(Cover){ pid, time, G_MAXINT64 }, sizeof (Cover)));
}

/* For all processes if @pid is 0. */
static void
end_covers (SpPerfTracer *self, gint64 time, gint32 pid)
{
  GHashTableIter iter;
  Cover *cover;

  for (g_hash_table_iter_init (&iter, self->covers);
       g_hash_table_iter_next (&iter, NULL, (gpointer *) &cover);)
    if (pid == 0 || cover->pid == pid)
      cover->until = MIN (cover->until, time);
}

void
sp_perf_tracer_fork (SpPerfTracer *self, gint64 time, gint32 parent_tid, gint32 pid, gint32 tid)
{
  if (sp_perf_tracer_covers (self, time, parent_tid))
    begin_cover (self, time, pid, tid);
  else
    g_hash_table_remove (self->covers, GINT_TO_POINTER (tid));
}

void
sp_perf_tracer_exec (SpPerfTracer *self, gint64 time, gint32 pid)
{
  end_covers (self, time, pid);
}

static void
add_sample (SpPerfTracer *self, SpTracker *tracker, const SpTracerMessage *message)
{
  const SpTracerEvent *event = &message->event;
  gint64 time = self->remainder + event->count * self->config.period;
  gboolean lost, truncated;
  SpProcess *process = sp_tracker_begin_sample (tracker, event->time, event->pid, &lost);
  guint n, count = time / self->period;

  if (process == NULL ||
      !((event->is_close_look && sp_perf_tracer_covers (self, event->time, event->tid)) ||
        (event->in_kernel && self->config.duty == SP_TRACER_DUTY_KERNEL)))
    return;

  self->remainder = time % self->period;
  if (self->config.duty == SP_TRACER_DUTY_KERNEL)
    count = sp_cpu_account_limit_ticks (sp_tracker_get_account (tracker), count);
  n = sp_copy_unwinder_unwind (&self->unwinder, message->data, process, event->time, event->tid,
                               self->addresses + 1, SP_MAX_STACK_DEPTH - 2, &truncated);

  if (event->touch != SP_TOUCH_NONE)
    sp_tracker_add_touch (tracker, process,
                          &(SpTouch){ event->touch, event->tid, event->time,
                                      event->count * self->config.period, .truncated = truncated,
                                      .registers = ((SpThreadCopy *) message->data)->registers },
                          self->addresses + 1, n);

  while (count-- > 0)
    if (event->in_kernel)
      sp_tracker_add_kernel_sample (tracker, process, event->time, event->tid, self->addresses, n,
                                    truncated);
    else
      sp_tracker_add_sample (tracker, process, event->time, -1, event->tid, self->addresses + 1, n,
                             truncated);
}

/* It may be that of the thread's birth, or one that an exec has ended since the @event. */
static gboolean
has_cover_after (const SpPerfTracer *self, const SpTracerEvent *event)
{
  const Cover *cover = g_hash_table_lookup (self->covers, GINT_TO_POINTER (event->tid));

  return cover != NULL && cover->until > event->time;
}

static void
add_message (SpPerfTracer *self, SpTracker *tracker, const SpTracerMessage *message)
{
  const SpTracerEvent *event = &message->event;
  SpProcess *process;
  gboolean lost;

  if (event->cpu_time > 0 && self->config.duty == SP_TRACER_DUTY_KERNEL)
    sp_cpu_account_note_process (sp_tracker_get_account (tracker), event->pid, event->cpu_time);

  switch (event->type)
    {
    case SP_TRACER_SAMPLE:
      add_sample (self, tracker, message);
      /* The tracer tells of a cover only once, so its samples bring back one that was ended. */
      G_GNUC_FALLTHROUGH;
    case SP_TRACER_FORK:
    case SP_TRACER_COVER:
      if ((event->type == SP_TRACER_COVER || event->is_close_look) &&
          !has_cover_after (self, event))
        begin_cover (self, self->time, event->pid, event->tid);
      break;
    case SP_TRACER_LOST:
      sp_recording_add_lost (self->recording, -1, event->time, event->time, event->count);
      break;
    case SP_TRACER_THREAD_EXIT:
    case SP_TRACER_EXIT:
      g_hash_table_remove (self->covers, GINT_TO_POINTER (event->tid));
      break;
    case SP_TRACER_REFUSAL:
      process = sp_tracker_begin_sample (tracker, event->time, event->pid, &lost);
      if (process != NULL && get_score (self, process) == TAKEN_OVER)
        tell_failure (self, event->pid, message->data);
      G_GNUC_FALLTHROUGH;
    case SP_TRACER_DETACH:
      end_covers (self, event->time, event->pid);
      break;
    default:
      break;
    }
}

void
sp_perf_tracer_begin_batch (SpPerfTracer *self)
{
  g_array_remove_range (self->stops, 0, self->n_stops_done);
  self->n_stops_done = 0;
  if (self->link != NULL)
    sp_tracer_link_read_stops (self->link, self->stops);
}

static void
add_stops (SpPerfTracer *self, SpWaitTracker *waits, gint64 time)
{
  for (; self->n_stops_done < self->stops->len; self->n_stops_done++)
    {
      const SpTracerStop *stop = &g_array_index (self->stops, SpTracerStop, self->n_stops_done);

      if (stop->time > time)
        break;
      if (waits != NULL)
        sp_wait_tracker_hold (waits, stop->time, (gint32) stop->tid);
    }
}

void
sp_perf_tracer_advance (SpPerfTracer *self, SpTracker *tracker, SpWaitTracker *waits, gint64 time)
{
  SpTracerMessage *message;

  add_stops (self, waits, time);
  while (self->link != NULL && (message = sp_tracer_link_pop (self->link, time)) != NULL)
    {
      add_message (self, tracker, message);
      sp_tracer_message_free (message);
    }

  if (g_hash_table_size (self->covers) > 0 && sp_tracer_link_has_ended (self->link))
    end_covers (self, sp_capture_current_time (), 0);
  self->time = time;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-cpu-clock-private.h"
#include "sources/polling/sp-poller-private.h"

/* The sampler for where perf_event is denied. sysprof-tracer takes the samples and reports the
 * processes that it traces, and the poller adds their waits and the processes that it does not.
 */

#define LOOK_INTERVAL_NS (10 * 1000 * 1000)

/* For each sample, with those of a thread whose few calls are watched. */
#define MAX_USUAL_STOPS 8

typedef struct
{
  SpTracerLink *link; /* NULL if no samples are wanted */
  gboolean is_finishing;
  gboolean told_refusal;
} Timers;

static SpTargetProcess *
find_process (SpTargetTree *tree, gint32 pid)
{
  return g_hash_table_lookup (tree->processes, GINT_TO_POINTER (pid));
}

static GArray *
parse_maps (const SpTracerMessage *message)
{
  GArray *maps = sp_proc_map_array_new ();

  for (const char *at = message->data; at < (char *) message->data + message->event.size;)
    {
      SpProcMap map;

      memcpy (&map, at, sizeof map);
      map.path = g_strdup (at + sizeof map);
      at += sizeof map + strlen (map.path) + 1;
      g_array_append_val (maps, map);
    }

  return maps;
}

static void
add_fork (SpTargetTree *tree, SpTargetProcess *process, const SpTracerMessage *message)
{
  const SpTracerEvent *event = &message->event;

  if (process == NULL && event->tid == event->pid)
    process = sp_target_process_new_traced (tree, event->time, event->pid, event->parent_pid);
  else if (process != NULL && event->tid != event->pid)
    sp_target_process_hold (
        process, (SpPollerEvent){ SP_POLLER_EVENT_THREAD, .tid = event->tid, .time = event->time });

  if (process == NULL)
    return;

  sp_target_thread_add (process, event->tid, event->time);
  sp_target_process_name_thread (process, event->time, event->tid, message->data);
}

static void
note_stops (SpTargetTree *tree, const SpTracerEvent *sample)
{
  SpTargetThread *thread = g_hash_table_lookup (tree->threads, GINT_TO_POINTER (sample->tid));

  if (thread != NULL)
    thread->is_often_stopped = sample->n_stops > MAX_USUAL_STOPS * sample->count;
}

static void
add_event (Timers *self, SpTargetTree *tree, SpTracerMessage *message)
{
  const SpTracerEvent *event = &message->event;
  SpTargetProcess *process = find_process (tree, event->pid);

  if (event->type == SP_TRACER_FORK)
    add_fork (tree, process, message);
  else if (event->type == SP_TRACER_LOST)
    sp_recording_add_lost (tree->recording, -1, event->time, event->time, event->count);
  else if (event->type == SP_TRACER_REFUSAL && !self->told_refusal)
    {
      self->told_refusal = TRUE;
      sp_recording_add_notice (tree->recording,
                               "Process %d gets no samples, because %s. Record with --authorize to "
                               "sample it",
                               event->pid, (char *) message->data);
    }

  if (process == NULL)
    return;

  if (event->cpu_time > 0)
    sp_target_process_hold (
        process, (SpPollerEvent){ SP_POLLER_EVENT_CPU_TIME, .cpu_time = event->cpu_time });

  switch (event->type)
    {
    case SP_TRACER_EXEC:
      sp_target_process_exec (process, event->time, event->image,
                              g_bytes_new_take (g_steal_pointer (&message->data), event->size));
      break;
    case SP_TRACER_MAPS:
      sp_target_process_set_maps (process, event->time, parse_maps (message));
      break;
    case SP_TRACER_NAME_CHANGE:
      sp_target_process_name_thread (process, event->time, event->tid, message->data);
      break;
    case SP_TRACER_SAMPLE:
      note_stops (tree, event);
      sp_target_process_hold (
          process, (SpPollerEvent){ SP_POLLER_EVENT_SAMPLE, .tid = event->tid, .time = event->time,
                                    .copy = g_steal_pointer (&message->data), .count = event->count,
                                    .in_kernel = event->in_kernel, .touch = event->touch,
                                    .touch_address = event->touch_address, .is_by_tick = TRUE });
      break;
    case SP_TRACER_THREAD_EXIT:
      sp_target_process_end_thread (process, event->time, event->tid);
      break;
    case SP_TRACER_EXIT:
      if (process->threads->len == 1)
        sp_target_thread_exit (process->threads->pdata[0], event->time, event->cpu_time);
      sp_target_process_finish (process, event->time, TRUE);
      g_hash_table_remove (tree->processes, GINT_TO_POINTER (event->pid));
      break;
    case SP_TRACER_DETACH:
      process->is_traced = FALSE;
      break;
    default:
      break;
    }
}

static void
forget_tracing (gpointer pid, gpointer process, gpointer user_data)
{
  ((SpTargetProcess *) process)->is_traced = FALSE;
}

static void
collect (gpointer data, SpTargetTree *tree)
{
  Timers *self = data;
  SpTracerMessage *message;

  if (tree->tracer == NULL)
    return;

  while ((message = sp_tracer_link_pop (self->link, G_MAXINT64)) != NULL)
    {
      add_event (self, tree, message);
      sp_tracer_message_free (message);
    }

  if (!self->is_finishing && sp_tracer_link_has_ended (self->link))
    {
      tree->tracer = NULL;
      g_hash_table_foreach (tree->processes, forget_tracing, NULL);
      sp_recording_add_notice (tree->recording, SP_TRACER_NAME " has ended, so the rest of the CPU "
                                                               "time is not sampled");
    }
}

static void
finish (gpointer data, SpTargetTree *tree)
{
  Timers *self = data;

  self->is_finishing = TRUE;
  if (self->link != NULL)
    sp_tracer_link_finish (self->link);
  collect (self, tree);
}

static void
start (gpointer data)
{
  sp_tracer_link_start (((Timers *) data)->link);
}

static void
timers_free (gpointer data)
{
  g_clear_pointer (&((Timers *) data)->link, sp_tracer_link_free);
  g_free (data);
}

static gpointer
create (const SpSamplerConfig *config, SpRecording *recording, const GArray *pids, GError **error)
{
  static const SpPollerMethod method = { collect, finish, start, timers_free };
  gint64 tick = sp_get_tick_length (), period = MAX (1000000000 / config->frequency, tick);
  Timers *self = g_new0 (Timers, 1);
  gpointer poller;

  if (!sp_poller_check_targets (recording, pids, error) ||
      (!config->follows_only &&
       (self->link = sp_tracer_link_new (
            recording,
            &(SpTracerRequest){ .period = period,
                                .stack_size = config->stack_size,
                                .wants_touches = config->resident,
                                .wants_last_maps =
                                    sp_recording_get_targets (recording)->is_instrumented },
            error)) == NULL))
    {
      timers_free (self);
      return NULL;
    }

  poller = sp_poller_new (config, recording, pids,
                          (SpTargetTree){ .period = LOOK_INTERVAL_NS, .tracer = self->link },
                          &method, self, error);
  if (poller != NULL)
    sp_poller_describe (config, recording, "timer", period);
  return poller;
}

const SpSampler sp_timer_sampler = {
  "timer", create, sp_poller_add_pid, sp_poller_start, sp_poller_stop, sp_poller_free,
};

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-event-writer-private.h"

#include "base/sp-limits.h"
#include "sources/waits/sp-wait-writer-private.h"

#define MAX_QUEUED_COPIES 8192
#define MAX_TRUNCATED 4096

typedef struct
{
  GBytes *stack;
  gint64 mapped_at; /* when the last of its code was */
} Wait;

struct _SpEventWriter
{
  SpRecording *recording;
  GThread *thread;
  GArray *open;           /* SpPollerEvent */
  GAsyncQueue *batches;   /* such arrays. An empty one is the last */
  GAsyncQueue *truncated; /* tids */
  GAsyncQueue *hints;     /* pid × 4 + SpWriterHint */
  gint n_copies;

  /* The thread's own. */
  SpTracker *tracker;
  SpWaitWriter *waits;
  SpCopyUnwinder unwinder;
  GHashTable *stacks; /* tid → Wait */
  guint64 addresses[SP_MAX_STACK_DEPTH];
};

void
sp_poller_event_clear (gpointer data)
{
  SpPollerEvent *event = data;

  g_free (event->copy);
  if (event->type == SP_POLLER_EVENT_MAP)
    g_free (event->map.path);
  else if (event->type == SP_POLLER_EVENT_EXEC)
    g_bytes_unref (event->arguments);
  else if (event->type == SP_POLLER_EVENT_OBSERVATION)
    g_free (event->observation);
}

static GArray *
batch_new (void)
{
  GArray *batch = g_array_new (FALSE, FALSE, sizeof (SpPollerEvent));

  g_array_set_clear_func (batch, sp_poller_event_clear);
  return batch;
}

static void
wait_free (gpointer data)
{
  g_bytes_unref (((Wait *) data)->stack);
  g_free (data);
}

static Wait *
wait_new (const SpProcess *process,
          gint64 time,
          const guint64 *addresses,
          guint n,
          gboolean truncated)
{
  Wait *wait = g_new0 (Wait, 1);

  wait->stack = sp_wait_stack_new (process, time, addresses, n, truncated);
  for (guint i = 0; i < n; i++)
    {
      const SpMapping *mapping = sp_process_lookup (process, time, addresses[i]);

      if (mapping != NULL)
        wait->mapped_at = MAX (wait->mapped_at, mapping->time);
    }

  return wait;
}

static void
write_stack (SpEventWriter *self, const SpPollerEvent *event)
{
  gboolean lost, truncated;
  SpProcess *process = sp_tracker_begin_sample (self->tracker, event->time, event->pid, &lost);
  guint n;

  if (process == NULL)
    return;

  n = sp_copy_unwinder_unwind (&self->unwinder, event->copy, process, event->time, event->tid,
                               self->addresses + 1, SP_MAX_STACK_DEPTH - 2, &truncated);

  if (event->type == SP_POLLER_EVENT_SAMPLE)
    {
      SpCpuAccount *account = sp_tracker_get_account (self->tracker);

      if (event->touch != SP_TOUCH_NONE)
        sp_tracker_add_touch (self->tracker, process,
                              &(SpTouch){ event->touch, event->tid, event->time,
                                          event->count * sp_cpu_account_get_period (account),
                                          event->touch_address, .truncated = truncated,
                                          .registers = event->copy->registers },
                              self->addresses + 1, n);

      for (guint i = event->is_by_tick ? sp_cpu_account_limit_ticks (account, event->count)
                                       : event->count;
           i > 0; i--)
        if (event->in_kernel)
          sp_tracker_add_kernel_sample (self->tracker, process, event->time, event->tid,
                                        self->addresses, n, truncated);
        else
          sp_tracker_add_sample (self->tracker, process, event->time, -1, event->tid,
                                 self->addresses + 1, n, truncated);
      return;
    }

  g_hash_table_insert (self->stacks, GINT_TO_POINTER (event->tid),
                       wait_new (process, event->time, self->addresses + 1, n, truncated));
  if (truncated && g_async_queue_length (self->truncated) < MAX_TRUNCATED)
    g_async_queue_push (self->truncated, GINT_TO_POINTER (event->tid));
}

/* A wait is taken to have begun at the look before it was seen. If its code was mapped later than
 * that, the thread was still running, and the stack would get no names at the earlier time.
 */
static void
write_span (SpEventWriter *self, const SpPollerEvent *event)
{
  const Wait *wait = (event->kind & SP_SPAN_STATE_MASK) == SP_SPAN_BLOCKED
                         ? g_hash_table_lookup (self->stacks, GINT_TO_POINTER (event->tid))
                         : NULL;
  gint64 start = wait != NULL ? CLAMP (wait->mapped_at, event->time, event->end) : event->time;

  sp_wait_writer_add (self->waits, event->pid, event->tid, SP_SPAN_RUNNING, event->time, start,
                      NULL);
  sp_wait_writer_add (self->waits, event->pid, event->tid, event->kind, start, event->end,
                      wait != NULL ? wait->stack : NULL);
}

static void
write_observation (SpEventWriter *self, const SpPollerEvent *event)
{
  gboolean lost;
  SpProcess *process = sp_tracker_begin_sample (self->tracker, event->time, event->pid, &lost);

  if (process != NULL)
    sp_wait_writer_add_observation (self->waits, process, event->tid, event->time,
                                    event->observation);
}

/* A change is dated as early as it may have been, which can be before the tracker's own scan. */
static gint64
date_change (SpEventWriter *self, const SpPollerEvent *event)
{
  gint64 known_since = sp_tracker_scan (self->tracker, event->time, event->pid);

  return known_since < SP_TIME_LATEST ? MAX (event->time, known_since) : event->time;
}

static void
write_exec (SpEventWriter *self, const SpPollerEvent *event)
{
  gsize size;
  const char *name = g_bytes_get_data (event->arguments, &size);
  gsize name_size = strlen (name) + 1;

  sp_wait_writer_end_process (self->waits, event->pid);
  sp_tracker_exec_with_arguments (self->tracker, date_change (self, event), event->pid, name,
                                  name + name_size, size - name_size);
}

static void
give_hint (SpEventWriter *self, gint32 pid, SpWriterHint hint)
{
  g_async_queue_push (self->hints, GINT_TO_POINTER (pid * 4 + hint));
}

static void
write_map (SpEventWriter *self, const SpPollerEvent *event)
{
  gint64 time = date_change (self, event);
  const SpProcess *process;

  sp_tracker_map (self->tracker, time, event->pid, &event->map, NULL);
  if ((process = sp_tracker_lookup (self->tracker, time, event->pid)) != NULL &&
      sp_runtime_guide_names_from_memory (sp_tracker_get_runtimes (self->tracker), process, time))
    give_hint (self, event->pid, SP_WRITER_HINT_PREVIEW);
}

static void
preview (SpEventWriter *self, const SpPollerEvent *event)
{
  const SpProcess *process = sp_tracker_lookup (self->tracker, event->time, event->pid);
  gboolean lacks_mapping;
  guint n;

  if (process == NULL)
    return;

  n = sp_copy_unwinder_unwind (&self->unwinder, event->copy, process, event->time, 0,
                               self->addresses, SP_MAX_STACK_DEPTH - 2, &lacks_mapping);
  for (guint i = 1; i < n && !lacks_mapping; i++)
    lacks_mapping = !SP_CAPTURE_IS_CONTEXT (self->addresses[i]) &&
                    sp_process_lookup (process, event->time, self->addresses[i]) == NULL;

  if (lacks_mapping)
    give_hint (self, event->pid, SP_WRITER_HINT_RESCAN);
}

static void
write_event (SpEventWriter *self, const SpPollerEvent *event)
{
  gpointer tid = GINT_TO_POINTER (event->tid);

  switch (event->type)
    {
    case SP_POLLER_EVENT_SCAN:
      sp_tracker_scan (self->tracker, event->time, event->pid);
      break;
    case SP_POLLER_EVENT_FORK:
      sp_tracker_fork (self->tracker, event->time, event->parent_pid, event->parent_pid, event->pid,
                       event->pid);
      break;
    case SP_POLLER_EVENT_EXEC:
      write_exec (self, event);
      break;
    case SP_POLLER_EVENT_THREAD:
      sp_tracker_fork (self->tracker, event->time, event->pid, event->pid, event->pid, event->tid);
      break;
    case SP_POLLER_EVENT_CPU_TIME:
      sp_cpu_account_note_process (sp_tracker_get_account (self->tracker), event->pid,
                                   event->cpu_time);
      break;
    case SP_POLLER_EVENT_MAP:
      write_map (self, event);
      break;
    case SP_POLLER_EVENT_NAME:
      sp_tracker_rename (self->tracker, date_change (self, event), event->pid, event->tid,
                         event->name);
      break;
    case SP_POLLER_EVENT_SAMPLE:
      write_stack (self, event);
      break;
    case SP_POLLER_EVENT_PREVIEW:
      preview (self, event);
      break;
    case SP_POLLER_EVENT_LOST:
      sp_recording_add_lost (self->recording, -1, event->time, event->end, event->count);
      break;
    case SP_POLLER_EVENT_STACK:
      g_hash_table_remove (self->stacks, tid);
      if (event->copy != NULL)
        write_stack (self, event);
      break;
    case SP_POLLER_EVENT_OBSERVATION:
      write_observation (self, event);
      break;
    case SP_POLLER_EVENT_SPAN:
      write_span (self, event);
      break;
    case SP_POLLER_EVENT_END:
      g_hash_table_remove (self->stacks, tid);
      if (event->tid != event->pid)
        sp_tracker_end_thread (self->tracker, event->time, event->pid, event->tid);
      break;
    case SP_POLLER_EVENT_EXIT:
      sp_wait_writer_end_process (self->waits, event->pid);
      sp_tracker_exit (self->tracker, event->time, event->pid);
      break;
    default:
      sp_wait_writer_flush (self->waits);
      sp_tracker_flush (self->tracker, event->time);
      sp_recording_flush (self->recording, NULL);
      break;
    }

  if (event->copy != NULL)
    g_atomic_int_add (&self->n_copies, -1);
}

static gpointer
writer_thread (gpointer data)
{
  SpEventWriter *self = data;

  for (gboolean is_last = FALSE; !is_last;)
    {
      g_autoptr (GArray) batch = g_async_queue_pop (self->batches);

      sp_recording_lock_tracker (self->recording);
      for (guint i = 0; i < batch->len; i++)
        write_event (self, &g_array_index (batch, SpPollerEvent, i));
      if ((is_last = batch->len == 0))
        sp_wait_writer_flush (self->waits);
      sp_recording_unlock_tracker (self->recording);
    }

  return NULL;
}

SpEventWriter *
sp_event_writer_new (SpRecording *recording, gboolean frame_pointers, GError **error)
{
  SpEventWriter *self = g_new0 (SpEventWriter, 1);

  self->recording = recording;
  self->open = batch_new ();
  self->batches = g_async_queue_new ();
  self->truncated = g_async_queue_new ();
  self->hints = g_async_queue_new ();
  self->tracker = sp_recording_lock_tracker (recording);
  sp_recording_unlock_tracker (recording);
  self->waits = sp_wait_writer_new (sp_recording_get_writer (recording), self->tracker);
  self->stacks = g_hash_table_new_full (NULL, NULL, NULL, wait_free);
  sp_copy_unwinder_init (&self->unwinder, recording, frame_pointers);

  if ((self->thread = g_thread_try_new ("sp-unwind", writer_thread, self, error)) == NULL)
    g_clear_pointer (&self, sp_event_writer_free);
  return self;
}

void
sp_event_writer_free (SpEventWriter *self)
{
  if (self->thread != NULL)
    {
      sp_event_writer_submit (self);
      g_async_queue_push (self->batches, batch_new ());
      g_thread_join (self->thread);
    }

  sp_copy_unwinder_clear (&self->unwinder);
  g_hash_table_unref (self->stacks);
  sp_wait_writer_free (self->waits);
  g_async_queue_unref (self->hints);
  g_async_queue_unref (self->truncated);
  g_async_queue_unref (self->batches);
  g_array_unref (self->open);
  g_free (self);
}

void
sp_event_writer_add (SpEventWriter *self, const SpPollerEvent *event)
{
  if (event->copy != NULL)
    g_atomic_int_inc (&self->n_copies);
  g_array_append_vals (self->open, event, 1);
}

void
sp_event_writer_submit (SpEventWriter *self)
{
  if (self->open->len == 0)
    return;

  g_async_queue_push (self->batches, self->open);
  self->open = batch_new ();
}

gboolean
sp_event_writer_is_overloaded (SpEventWriter *self)
{
  return g_atomic_int_get (&self->n_copies) > MAX_QUEUED_COPIES;
}

gint32
sp_event_writer_take_truncated (SpEventWriter *self)
{
  return GPOINTER_TO_INT (g_async_queue_try_pop (self->truncated));
}

SpWriterHint
sp_event_writer_take_hint (SpEventWriter *self, gint32 *pid)
{
  int item = GPOINTER_TO_INT (g_async_queue_try_pop (self->hints));

  *pid = item / 4;
  return item % 4;
}

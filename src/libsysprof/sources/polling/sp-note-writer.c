/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-note-writer-private.h"

#include "base/sp-limits.h"
#include "sources/waits/sp-wait-writer-private.h"

#define MAX_QUEUED_COPIES 8192
#define MAX_TRUNCATED 4096

struct _SpNoteWriter
{
  SpRecording *recording;
  GThread *thread;
  GArray *open;           /* SpNote */
  GAsyncQueue *batches;   /* such arrays. An empty one is the last */
  GAsyncQueue *truncated; /* tids */
  gint n_copies;

  /* The thread's own. */
  SpTracker *tracker;
  SpWaitWriter *waits;
  SpCopyUnwinder unwinder;
  GHashTable *stacks; /* tid → that of its wait */
  guint64 addresses[SP_MAX_STACK_DEPTH];
};

void
sp_note_clear (gpointer data)
{
  SpNote *note = data;

  g_free (note->copy);
  if (note->type == SP_NOTE_MAP)
    g_free (note->map.path);
  else if (note->type == SP_NOTE_EXEC)
    g_bytes_unref (note->arguments);
}

static GArray *
batch_new (void)
{
  GArray *batch = g_array_new (FALSE, FALSE, sizeof (SpNote));

  g_array_set_clear_func (batch, sp_note_clear);
  return batch;
}

static void
write_stack (SpNoteWriter *self, const SpNote *note)
{
  gboolean lost, truncated;
  SpProcess *process = sp_tracker_begin_sample (self->tracker, note->time, note->pid, &lost);
  guint n;

  if (process == NULL)
    return;

  n = sp_copy_unwinder_unwind (&self->unwinder, note->copy, process, note->time,
                               self->addresses + 1, SP_MAX_STACK_DEPTH - 2, &truncated);

  if (note->type == SP_NOTE_SAMPLE)
    {
      SpCpuAccount *account = sp_tracker_get_account (self->tracker);

      for (guint i = note->is_by_tick ? sp_cpu_account_limit_ticks (account, note->count)
                                      : note->count;
           i > 0; i--)
        if (note->in_kernel)
          sp_tracker_add_kernel_sample (self->tracker, process, note->time, note->tid,
                                        self->addresses, n, truncated);
        else
          sp_tracker_add_sample (self->tracker, process, note->time, -1, note->tid,
                                 self->addresses + 1, n, truncated);
      return;
    }

  g_hash_table_insert (self->stacks, GINT_TO_POINTER (note->tid),
                       sp_wait_stack_new (process, note->time, self->addresses + 1, n, truncated));
  if (truncated && g_async_queue_length (self->truncated) < MAX_TRUNCATED)
    g_async_queue_push (self->truncated, GINT_TO_POINTER (note->tid));
}

/* A change is dated as early as it may have been, which can be before the tracker's own scan. */
static gint64
date_change (SpNoteWriter *self, const SpNote *note)
{
  gint64 known_since = sp_tracker_scan (self->tracker, note->time, note->pid);

  return known_since < SP_TIME_LATEST ? MAX (note->time, known_since) : note->time;
}

static void
write_exec (SpNoteWriter *self, const SpNote *note)
{
  gsize size;
  const char *name = g_bytes_get_data (note->arguments, &size);
  gsize name_size = strlen (name) + 1;

  sp_wait_writer_end_process (self->waits, note->pid);
  sp_tracker_exec_with_arguments (self->tracker, date_change (self, note), note->pid, name,
                                  name + name_size, size - name_size);
}

static void
write_note (SpNoteWriter *self, const SpNote *note)
{
  gpointer tid = GINT_TO_POINTER (note->tid);

  switch (note->type)
    {
    case SP_NOTE_SCAN:
      sp_tracker_scan (self->tracker, note->time, note->pid);
      break;
    case SP_NOTE_FORK:
      sp_tracker_fork (self->tracker, note->time, note->parent_pid, note->parent_pid, note->pid,
                       note->pid);
      break;
    case SP_NOTE_EXEC:
      write_exec (self, note);
      break;
    case SP_NOTE_THREAD:
      sp_tracker_fork (self->tracker, note->time, note->pid, note->pid, note->pid, note->tid);
      break;
    case SP_NOTE_CPU_TIME:
      sp_cpu_account_note_process (sp_tracker_get_account (self->tracker), note->pid,
                                   note->cpu_time);
      break;
    case SP_NOTE_MAP:
      sp_tracker_map (self->tracker, date_change (self, note), note->pid, &note->map, NULL);
      break;
    case SP_NOTE_NAME:
      sp_tracker_rename (self->tracker, date_change (self, note), note->pid, note->tid, note->name);
      break;
    case SP_NOTE_SAMPLE:
      write_stack (self, note);
      break;
    case SP_NOTE_LOST:
      sp_recording_add_lost (self->recording, -1, note->time, note->end, note->count);
      break;
    case SP_NOTE_STACK:
      g_hash_table_remove (self->stacks, tid);
      if (note->copy != NULL)
        write_stack (self, note);
      break;
    case SP_NOTE_SPAN:
      sp_wait_writer_add (self->waits, note->pid, note->tid, note->kind, note->time, note->end,
                          (note->kind & SP_SPAN_STATE_MASK) == SP_SPAN_BLOCKED
                              ? g_hash_table_lookup (self->stacks, tid)
                              : NULL);
      break;
    case SP_NOTE_END:
      g_hash_table_remove (self->stacks, tid);
      if (note->tid != note->pid)
        sp_tracker_end_thread (self->tracker, note->time, note->pid, note->tid);
      break;
    case SP_NOTE_EXIT:
      sp_wait_writer_end_process (self->waits, note->pid);
      sp_tracker_exit (self->tracker, note->time, note->pid);
      break;
    default:
      sp_wait_writer_flush (self->waits);
      sp_tracker_flush (self->tracker, note->time);
      sp_recording_flush (self->recording, NULL);
      break;
    }

  if (note->copy != NULL)
    g_atomic_int_add (&self->n_copies, -1);
}

static gpointer
writer_thread (gpointer data)
{
  SpNoteWriter *self = data;

  for (gboolean is_last = FALSE; !is_last;)
    {
      g_autoptr (GArray) batch = g_async_queue_pop (self->batches);

      sp_recording_lock_tracker (self->recording);
      for (guint i = 0; i < batch->len; i++)
        write_note (self, &g_array_index (batch, SpNote, i));
      if ((is_last = batch->len == 0))
        sp_wait_writer_flush (self->waits);
      sp_recording_unlock_tracker (self->recording);
    }

  return NULL;
}

SpNoteWriter *
sp_note_writer_new (SpRecording *recording, gboolean frame_pointers, GError **error)
{
  SpNoteWriter *self = g_new0 (SpNoteWriter, 1);

  self->recording = recording;
  self->open = batch_new ();
  self->batches = g_async_queue_new ();
  self->truncated = g_async_queue_new ();
  self->tracker = sp_recording_lock_tracker (recording);
  sp_recording_unlock_tracker (recording);
  self->waits = sp_wait_writer_new (sp_recording_get_writer (recording), self->tracker);
  self->stacks = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_bytes_unref);
  sp_copy_unwinder_init (&self->unwinder, frame_pointers);

  if ((self->thread = g_thread_try_new ("sp-unwind", writer_thread, self, error)) == NULL)
    g_clear_pointer (&self, sp_note_writer_free);
  return self;
}

void
sp_note_writer_free (SpNoteWriter *self)
{
  if (self->thread != NULL)
    {
      sp_note_writer_submit (self);
      g_async_queue_push (self->batches, batch_new ());
      g_thread_join (self->thread);
    }

  sp_copy_unwinder_clear (&self->unwinder);
  g_hash_table_unref (self->stacks);
  sp_wait_writer_free (self->waits);
  g_async_queue_unref (self->truncated);
  g_async_queue_unref (self->batches);
  g_array_unref (self->open);
  g_free (self);
}

void
sp_note_writer_add (SpNoteWriter *self, const SpNote *note)
{
  if (note->copy != NULL)
    g_atomic_int_inc (&self->n_copies);
  g_array_append_vals (self->open, note, 1);
}

void
sp_note_writer_submit (SpNoteWriter *self)
{
  if (self->open->len == 0)
    return;

  g_async_queue_push (self->batches, self->open);
  self->open = batch_new ();
}

gboolean
sp_note_writer_is_swamped (SpNoteWriter *self)
{
  return g_atomic_int_get (&self->n_copies) > MAX_QUEUED_COPIES;
}

gint32
sp_note_writer_take_truncated (SpNoteWriter *self)
{
  return GPOINTER_TO_INT (g_async_queue_try_pop (self->truncated));
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/instrument/sp-stack-answerer-private.h"

#include "process/sp-procfs-private.h"
#include "sources/waits/sp-thread-copy-private.h"

/* The thread reader adds the rest of a deeper stack. */
#define STACK_SIZE (32 * 1024)

#define WORDS_PER_PAGE (4096 / 8)

#define FORGET_AFTER_NS (10 * G_GINT64_CONSTANT (1000000000))

typedef struct
{
  guint64 birth;
  guint64 libraries;
  gint64 asked_at;
} Asker;

/* The tracker learns of mappings many milliseconds late, and the thread cannot wait for that. So
 * this has a model of its own, read from /proc. Its modules are the tracker's.
 */
struct _SpStackAnswerer
{
  SpRecording *recording;
  SpProcessModel *model;
  SpRuntimeGuide *guide;
  SpCopyUnwinder unwinder;
  SpThreadReader *reader;
  GHashTable *askers; /* by pid */
  gint64 now;
  gint64 next_sweep;

  GArray *words; /* the addresses that sp_target_memory_guard() is given */
  SpStackAnswer answer;
};

SpStackAnswerer *
sp_stack_answerer_new (SpRecording *recording)
{
  SpStackAnswerer *self = g_new0 (SpStackAnswerer, 1);

  self->recording = recording;
  self->model = sp_process_model_new ();
  self->askers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->words = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->reader = sp_thread_reader_new ();
  sp_thread_reader_set_guards (self->reader, self->words);

  sp_copy_unwinder_init (&self->unwinder, recording, FALSE);
  self->guide =
      sp_runtime_guide_new_beside (sp_tracker_get_runtimes (self->unwinder.tracker), self->words);
  sp_unwinder_set_guide (self->unwinder.unwinder, sp_runtime_guide_get_guide (self->guide));
  return self;
}

void
sp_stack_answerer_free (SpStackAnswerer *self)
{
  sp_copy_unwinder_clear (&self->unwinder);
  sp_runtime_guide_free (self->guide);
  sp_thread_reader_unref (self->reader);
  sp_process_model_free (self->model);
  g_hash_table_unref (self->askers);
  g_array_unref (self->words);
  g_free (self);
}

static gboolean
end_if_unused (gpointer pid, gpointer asker, gpointer data)
{
  SpStackAnswerer *self = data;

  if (((Asker *) asker)->asked_at > self->now - FORGET_AFTER_NS)
    return FALSE;

  sp_process_model_exit (self->model, self->now - 1, GPOINTER_TO_INT (pid));
  return TRUE;
}

/* Returns whether it found new code. */
static gboolean
scan (SpStackAnswerer *self, gint32 pid, gint32 tid)
{
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, tid, NULL);
  const SpProcess *process = sp_process_model_lookup (self->model, self->now, pid);
  SpTracker *tracker = sp_recording_lock_tracker (self->recording);
  guint32 version = sp_process_get_version (process, self->now);

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    {
      const SpProcMap *map = &g_array_index (maps, SpProcMap, i);
      const SpMapping *known = sp_process_lookup (process, self->now, map->start);

      if (map->executable &&
          (known == NULL || known->end != map->end || known->module->inode != map->inode))
        sp_process_model_map (self->model, self->now, pid, map->start, map->end, map->offset,
                              sp_tracker_open_module (tracker, pid, map));
    }

  sp_recording_unlock_tracker (self->recording);
  return sp_process_get_version (process, self->now) != version;
}

static void
update_asker (SpStackAnswerer *self, gint32 pid, gint32 tid, const SpStackQuestion *question)
{
  Asker *asker;

  if (self->now >= self->next_sweep)
    {
      g_hash_table_foreach_remove (self->askers, end_if_unused, self);
      sp_runtime_guide_forget (self->guide, self->now - FORGET_AFTER_NS);
      sp_process_model_forget (self->model, self->now);
      self->next_sweep = self->now + FORGET_AFTER_NS;
    }

  asker = g_hash_table_lookup (self->askers, GINT_TO_POINTER (pid));
  if (asker == NULL || asker->birth != question->birth)
    {
      g_hash_table_insert (self->askers, GINT_TO_POINTER (pid), asker = g_new0 (Asker, 1));
      asker->birth = question->birth;
      asker->libraries = ~question->libraries;
      sp_process_model_exec (self->model, self->now, pid, "");
    }

  if (asker->libraries != question->libraries && scan (self, pid, tid))
    sp_thread_reader_forget (self->reader, pid);

  asker->libraries = question->libraries;
  asker->asked_at = self->now;
}

/* Words that lie close together and come one after the other share a guard. All of its words are
 * read, whatever the first holds, so they must be on one page. */
static void
pack_guards (SpStackAnswerer *self)
{
  SpStackAnswer *answer = &self->answer;
  guint64 first = 0, last = 0, mask = 0;

  answer->n_guards = 0;
  for (guint i = 0; i < self->words->len && answer->n_guards <= SP_RING_MAX_GUARDS; i++)
    {
      guint64 word = g_array_index (self->words, guint64, i) / 8;

      if (mask == 0 || word / WORDS_PER_PAGE != first / WORDS_PER_PAGE ||
          MAX (last, word) - MIN (first, word) >= SP_GUARD_WORDS)
        {
          answer->n_guards++;
          first = last = word;
          mask = 0;
        }

      mask = mask << (first - MIN (first, word)) | 1u << (word - MIN (first, word));
      first = MIN (first, word);
      last = MAX (last, word);
      if (answer->n_guards <= SP_RING_MAX_GUARDS)
        answer->guards[answer->n_guards - 1] = first << SP_GUARD_WORDS | mask;
    }
}

static void
unwind (SpStackAnswerer *self, const SpThreadCopy *copy, gint32 pid)
{
  const SpProcess *process = sp_process_model_lookup (self->model, self->now, pid);
  SpStackAnswer *answer = &self->answer;
  guint64 addresses[1 + SP_RING_MAX_STACK_DEPTH];

  sp_recording_lock_tracker (self->recording);
  answer->n_addresses =
      sp_copy_unwinder_unwind (&self->unwinder, copy, process, self->now, 0, addresses,
                               G_N_ELEMENTS (addresses), &answer->truncated) -
      1;
  sp_recording_unlock_tracker (self->recording);
  memcpy (answer->addresses, addresses + 1, answer->n_addresses * sizeof *addresses);
}

const SpStackAnswer *
sp_stack_answerer_read (SpStackAnswerer *self,
                        gint32 pid,
                        gint32 tid,
                        guint64 pc,
                        const SpStackQuestion *question)
{
  g_autofree SpThreadCopy *copy = sp_thread_copy_new (STACK_SIZE);
  guint n_read_words;

  self->now = sp_capture_current_time ();
  update_asker (self, pid, tid, question);

  copy->is_waiting = TRUE;
  copy->thread_pointer = question->thread_pointer;
  sp_thread_copy_set_frame (copy, pc, question->sp, question->fp);
  sp_thread_copy_read_stack (copy, pid, tid, STACK_SIZE);
  if (copy->size == 0)
    return NULL;

  g_array_set_size (self->words, 0);
  copy = sp_thread_copy_finish (copy, self->reader, pid, tid);
  n_read_words = self->words->len;

  /* A runtime maps code without the loader's knowledge. */
  unwind (self, copy, pid);
  if (self->answer.truncated && self->answer.n_addresses + 1 < SP_RING_MAX_STACK_DEPTH &&
      scan (self, pid, tid))
    {
      g_array_set_size (self->words, n_read_words);
      unwind (self, copy, pid);
    }

  pack_guards (self);

  /* An interpreter's frames are found from its state for the thread, to which no guard leads. */
  if (n_read_words > 0)
    self->answer.guards[0] |= SP_GUARD_MAY_BE_FREED;

  return self->answer.n_addresses > 0 ? &self->answer : NULL;
}

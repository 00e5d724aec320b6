/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-leak-finder-private.h"

#include "blocks/sp-memory-block-private.h"
#include "sources/leaks/sp-search-private.h"
#include "sources/timer/sp-tracer-link-private.h"

/* An exiting thread waits no further than this below the stack pointer that it has reported. */
#define MAX_WAIT_DEPTH 2048

/* A process may ask before its exit handlers, and after them. */
#define MAX_EXITS 2

struct _SpLeakFinder
{
  SpRecording *recording;
  SpLeakFinderHost host;
  SpTracerLink *tracer; /* NULL until a process has to be held still */

  GHashTable *heaps;  /* the latest of each pid */
  GHashTable *missed; /* pids that have no heap yet */

  gboolean has_seen_blocks;
  guint n_searched;
  guint n_failed;
  char *first_failure;
};

SpLeakFinder *
sp_leak_finder_new (SpRecording *recording, SpLeakFinderHost host)
{
  SpLeakFinder *self = g_new (SpLeakFinder, 1);

  *self = (SpLeakFinder){ recording, host, .heaps = g_hash_table_new (NULL, NULL),
                          .missed = g_hash_table_new (NULL, NULL) };
  return self;
}

void
sp_leak_finder_free (SpLeakFinder *self)
{
  if (self->n_failed == 1)
    sp_recording_add_notice (self->recording, "Unreachable memory is not known for %s",
                             self->first_failure);
  else if (self->n_failed > 1)
    sp_recording_add_notice (self->recording,
                             "Unreachable memory is not known for %u processes, such as %s",
                             self->n_failed, self->first_failure);
  else if (self->n_searched == 0 && self->has_seen_blocks)
    sp_recording_add_notice (self->recording,
                             "Unreachable memory is not known, because the program did not end by "
                             "exit(). To search it while it runs, end the recording with -d");

  g_clear_pointer (&self->tracer, sp_tracer_link_free);
  g_hash_table_unref (self->heaps);
  g_hash_table_unref (self->missed);
  g_free (self->first_failure);
  g_free (self);
}

SpLiveHeap *
sp_leak_finder_acquire_heap (SpLeakFinder *self, gint32 pid, guint64 birth, guint64 ring_inode)
{
  SpLiveHeap *heap = g_hash_table_lookup (self->heaps, GINT_TO_POINTER (pid));

  if (heap == NULL || heap->birth != birth)
    {
      heap = g_new (SpLiveHeap, 1);
      *heap = (SpLiveHeap){ .pid = pid, .birth = birth, .ring_inode = ring_inode };
      heap->has_missed = g_hash_table_remove (self->missed, GINT_TO_POINTER (pid));
      g_hash_table_insert (self->heaps, GINT_TO_POINTER (pid), heap);
    }

  heap->n_users++;
  return heap;
}

void
sp_leak_finder_release_heap (SpLeakFinder *self, SpLiveHeap *heap)
{
  if (--heap->n_users > 0)
    return;

  if (g_hash_table_lookup (self->heaps, GINT_TO_POINTER (heap->pid)) == heap)
    g_hash_table_remove (self->heaps, GINT_TO_POINTER (heap->pid));

  self->has_seen_blocks |= heap->table.n_live > 0;
  sp_allocation_table_clear (&heap->table);
  sp_range_index_clear (&heap->own_memory);
  g_free (heap);
}

void
sp_leak_finder_note_missed (SpLeakFinder *self, gint32 pid)
{
  SpLiveHeap *heap = g_hash_table_lookup (self->heaps, GINT_TO_POINTER (pid));

  if (heap != NULL)
    heap->has_missed = TRUE;
  else
    g_hash_table_add (self->missed, GINT_TO_POINTER (pid));
}

static void
write_result (SpLeakFinder *self, gint32 pid, gint64 time, const SpAllocationList *live)
{
  SpCaptureWriter *writer = sp_recording_get_writer (self->recording);
  g_auto (SpBlockEncoder) encoder = { 0 };

  sp_memory_encoder_begin (&encoder, time, 0);
  sp_memory_encoder_put (&encoder, time, &(SpMemoryEvent){ SP_MEMORY_SEARCHED });

  for (const SpAllocation *block = live->blocks; block < live->blocks + live->n_blocks; block++)
    {
      if (block->is_reached)
        continue;

      if (sp_block_encoder_is_full (&encoder))
        {
          sp_block_encoder_write (&encoder, writer, pid, self->host.n_blocks);
          sp_memory_encoder_begin (&encoder, time, 0);
        }

      sp_memory_encoder_put (&encoder, time,
                             &(SpMemoryEvent){ SP_MEMORY_UNREACHABLE, block->start });
    }

  sp_block_encoder_write (&encoder, writer, pid, self->host.n_blocks);
  self->n_searched++;
}

static gboolean
fail (GError **error, const char *cause)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, cause);
  return FALSE;
}

/* What lies below the stack pointer of the exiting thread, or is in its registers now, is ours. */
static void
add_held_threads (GArray *threads, GBytes *held, guint64 exit_sp)
{
  gsize size;
  const guint64 *word = g_bytes_get_data (held, &size), *end = word + size / 8;

  while (word < end)
    {
      const SpHeldThread *thread = (const SpHeldThread *) word;
      SpSearchThread item = { thread->sp, thread->thread_pointer, (const guint64 *) (thread + 1),
                              thread->n_words, .is_anywhere = TRUE };

      word = item.registers + item.n_registers;
      if (exit_sp - thread->sp <= MAX_WAIT_DEPTH)
        item = (SpSearchThread){ exit_sp, thread->thread_pointer };
      g_array_append_val (threads, item);
    }
}

static gboolean
has_ring (const SpAddressSpace *space, const SpLiveHeap *heap)
{
  const GArray *regions = sp_address_space_get_regions (space);

  for (guint i = 0; i < regions->len; i++)
    if (g_array_index (regions, SpRegion, i).inode == heap->ring_inode)
      return TRUE;

  return FALSE;
}

/* The process stands still. @held is NULL if its only thread is exiting. */
static gboolean
search_still (SpLiveHeap *heap, GBytes *held, guint64 exit_sp, SpSearch *search, GError **error)
{
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (SpSearchThread));
  g_autoptr (SpAddressSpace) space = NULL;

  if (heap->has_missed)
    return fail (error, "some of its allocations were missed");
  if (heap->table.n_live == 0 && !heap->table.has_failed)
    return TRUE;
  if ((space = sp_address_space_new (heap->pid, error)) == NULL)
    return FALSE;
  if (!has_ring (space, heap))
    return fail (error, "it has begun to run another program");

  if (held != NULL)
    add_held_threads (threads, held, exit_sp);
  else
    g_array_append_vals (
        threads, &(SpSearchThread){ exit_sp, sp_address_space_read_word (space, exit_sp) }, 1);

  *search = (SpSearch){ heap->pid,
                        space,
                        &heap->table,
                        &heap->own_memory,
                        (SpSearchThread *) (gpointer) threads->data,
                        threads->len };
  return sp_search_run (search, error);
}

static GBytes *
hold (SpLeakFinder *self, SpLiveHeap *heap, GError **error)
{
  if (self->tracer == NULL &&
      (self->tracer = sp_tracer_link_new_for_errands (self->recording, error)) == NULL)
    return NULL;

  return sp_tracer_link_hold (self->tracer, heap->pid, error);
}

/* @exit_sp is 0 for a process that runs on. */
static gboolean
search_heap (SpLeakFinder *self, SpLiveHeap *heap, guint64 exit_sp, GError **error)
{
  g_auto (SpSearch) search = { 0 };
  g_autoptr (GBytes) held = NULL;
  gboolean is_searched;
  SpProcStat stat;
  gint64 time;

  if (!sp_procfs_read_stat (NULL, heap->pid, 0, &stat, NULL))
    return fail (error, "it has ended");
  if ((exit_sp == 0 || stat.n_threads > 1) && !heap->has_missed &&
      (held = hold (self, heap, error)) == NULL)
    return FALSE;

  self->host.catch_up (heap, self->host.user_data);
  is_searched = search_still (heap, held, exit_sp, &search, error);
  time = sp_capture_current_time ();

  if (held != NULL && !sp_tracer_link_release (self->tracer) && is_searched)
    return fail (error, "it could not be kept still for long enough");

  if (is_searched)
    write_result (self, heap->pid, time, &search.live);
  return is_searched;
}

static void
note_failure (SpLeakFinder *self, const SpLiveHeap *heap, const GError *error)
{
  if (self->n_failed++ == 0)
    self->first_failure = g_strdup_printf ("process %d, because %s", heap->pid, error->message);
}

void
sp_leak_finder_search_exiting (SpLeakFinder *self, SpLiveHeap *heap, guint64 sp)
{
  g_autoptr (GError) error = NULL;

  if (heap->n_exits++ < MAX_EXITS && !search_heap (self, heap, sp, &error))
    note_failure (self, heap, error);
}

/* After an exec, the heap is no longer that of the process. One that may not be read is taken to
 * run, so that its search fails and says why.
 */
static gboolean
is_running (const SpLiveHeap *heap)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, heap->pid, &error);

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    if (g_array_index (maps, SpProcMap, i).inode == heap->ring_inode)
      return TRUE;

  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED) &&
         sp_procfs_find_living_thread (heap->pid) != 0;
}

void
sp_leak_finder_search_running (SpLeakFinder *self)
{
  g_autoptr (GList) heaps = g_hash_table_get_values (self->heaps);

  /* Catching up may end any ring. */
  for (GList *item = heaps; item != NULL; item = item->next)
    ((SpLiveHeap *) item->data)->n_users++;

  for (GList *item = heaps; item != NULL; item = item->next)
    {
      g_autoptr (GError) error = NULL;
      SpLiveHeap *heap = item->data;

      if (heap->n_exits == 0 && is_running (heap) && !search_heap (self, heap, 0, &error) &&
          is_running (heap))
        note_failure (self, heap, error);
      sp_leak_finder_release_heap (self, heap);
    }
}

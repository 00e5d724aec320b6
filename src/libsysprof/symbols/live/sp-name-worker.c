/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/resource.h>
#include <unistd.h>

#include "base/sp-parallel-private.h"
#include "runtimes/sp-frame-table-private.h"
#include "symbols/kernel/sp-kernel-symbols-private.h"
#include "symbols/live/sp-name-worker-private.h"
#include "symbols/stored/sp-names-block-private.h"

#define NICENESS 10

/* Rounds without a new address after which a binary's DWARF is freed. */
#define IDLE_ROUNDS 30

struct _SpNameUnit
{
  SpModule *module;
  SpJitProcess *jit;
  SpNameScope scope;

  /* Under the mutex. */
  GArray *queued;
  gboolean ended;

  /* Used only by the thread that runs the round. A JIT's requests are kept between rounds, since
   * new code may replace the old at the same address.
   */
  GArray *requests;
  guint n_old_requests;
  gboolean last_round;
  gboolean interrupted;
  guint n_idle_rounds;
  SpNameSet *set;
  SpIdMap named; /* a JIT's addresses that have an entry */
};

/* What is kept of a location once its names are written. */
typedef struct
{
  const SpModule *module;
  const char *outermost;
  const char *innermost;
  guint64 function_offset;
  gboolean resolved;
  gboolean timed;
  gboolean ambiguous;
} Summary;

struct _SpNameWorker
{
  SpCaptureWriter *writer;
  gboolean inlines;
  SpKernelSymbols *kernel;
  /* Cancels the background round when the recording finishes. At its low priority it could take
   * long on a busy machine.
   */
  GCancellable *interrupt;

  GMutex mutex;
  GCond cond;
  GThread *thread;
  gboolean woken;
  gboolean stopping;
  GPtrArray *units;
  GHashTable *errors; /* by module */
  GArray *summaries;
  GArray *counts;
  GStringChunk *jit_names;
};

typedef struct
{
  SpNameWorker *worker;
  GPtrArray *modules;
  GPtrArray *jits;
} Round;

static void
unit_free (SpNameUnit *unit)
{
  g_clear_pointer (&unit->jit, sp_jit_process_unref);
  g_array_unref (unit->queued);
  g_array_unref (unit->requests);
  sp_id_map_clear (&unit->named);
  g_free (unit);
}

SpNameWorker *
sp_name_worker_new (SpCaptureWriter *writer, gboolean inlines)
{
  SpNameWorker *self = g_new0 (SpNameWorker, 1);

  self->writer = sp_capture_writer_ref (writer);
  self->inlines = inlines;
  self->kernel = sp_kernel_symbols_new ();
  self->interrupt = g_cancellable_new ();
  g_mutex_init (&self->mutex);
  g_cond_init (&self->cond);
  self->units = g_ptr_array_new_with_free_func ((GDestroyNotify) unit_free);
  self->errors = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_error_free);
  self->summaries = g_array_new (FALSE, TRUE, sizeof (Summary));
  self->counts = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->jit_names = g_string_chunk_new (4096);
  return self;
}

static void
stop_thread (SpNameWorker *self)
{
  g_cancellable_cancel (self->interrupt);

  g_mutex_lock (&self->mutex);
  self->stopping = TRUE;
  g_cond_signal (&self->cond);
  g_mutex_unlock (&self->mutex);

  g_clear_pointer (&self->thread, g_thread_join);
}

void
sp_name_worker_free (SpNameWorker *self)
{
  stop_thread (self);

  sp_capture_writer_unref (self->writer);
  sp_kernel_symbols_free (self->kernel);
  g_object_unref (self->interrupt);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->cond);
  g_ptr_array_unref (self->units);
  g_hash_table_unref (self->errors);
  g_array_unref (self->summaries);
  g_array_unref (self->counts);
  g_string_chunk_free (self->jit_names);
  g_free (self);
}

SpNameUnit *
sp_name_worker_add_jit (SpNameWorker *self,
                        SpModule *module,
                        SpJitProcess *jit,
                        const SpNameScope *scope)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  SpNameUnit *unit = g_new0 (SpNameUnit, 1);

  unit->module = module;
  unit->queued = g_array_new (FALSE, FALSE, sizeof (SpNameRequest));
  unit->requests = g_array_new (FALSE, FALSE, sizeof (SpNameRequest));
  if (jit != NULL)
    {
      unit->jit = sp_jit_process_ref (jit);
      unit->scope = *scope;
    }

  g_ptr_array_add (self->units, unit);
  return unit;
}

SpNameUnit *
sp_name_worker_add_module (SpNameWorker *self, SpModule *module)
{
  return sp_name_worker_add_jit (self, module, NULL, NULL);
}

void
sp_name_worker_end_unit (SpNameWorker *self, SpNameUnit *unit)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  unit->ended = TRUE;
}

void
sp_name_worker_set_module_error (SpNameWorker *self, SpModule *module, const GError *error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_hash_table_insert (self->errors, module, g_error_copy (error));
}

void
sp_name_worker_request (SpNameWorker *self, SpNameUnit *unit, const GArray *requests)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_array_append_vals (unit->queued, requests->data, requests->len);

  for (guint i = 0; i < requests->len; i++)
    {
      const SpNameRequest *request = &g_array_index (requests, SpNameRequest, i);

      if (request->location >= self->summaries->len)
        g_array_set_size (self->summaries, request->location + 1);
      g_array_index (self->summaries, Summary, request->location) = (Summary){
        .module = unit->module,
        .function_offset = request->offset,
      };
    }
}

void
sp_name_worker_set_counts (SpNameWorker *self, const GArray *counts)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_array_set_size (self->counts, 0);
  g_array_append_vals (self->counts, counts->data, counts->len);
}

static void
name_from_table (SpNameSet *set, SpFrameTable *table, const guint64 *offsets, guint n_offsets)
{
  set->status = SP_MODULE_STATUS_DEBUG_INFO;

  for (guint i = 0; i < n_offsets; i++)
    {
      SpLocation location = { .offset = offsets[i], .function_offset = offsets[i] };

      location.frames = sp_frame_table_lookup (table, offsets[i], &location.n_frames);
      sp_name_set_add (set, SP_NAME_ALWAYS, &location);
    }
}

static void
name_module (SpNameWorker *self, SpNameUnit *unit)
{
  SpBinary *binary = sp_module_get_binary (unit->module);
  guint n_offsets = unit->requests->len;
  g_autofree guint64 *offsets = g_new (guint64, n_offsets);

  for (guint i = 0; i < n_offsets; i++)
    offsets[i] = g_array_index (unit->requests, SpNameRequest, i).offset;

  if (unit->module->kind == SP_MODULE_KERNEL)
    {
      sp_kernel_symbols_resolve (self->kernel, offsets, n_offsets, unit->set);

      /* Store that these addresses have no name. Otherwise the loader would look them up in a later
       * kallsyms, which might give a wrong one.
       */
      for (guint i = 0; unit->set->status == SP_MODULE_STATUS_SYMBOLS && i < n_offsets; i++)
        if (sp_name_set_lookup (unit->set, offsets[i]) == NULL)
          sp_name_set_add_symbol (unit->set, offsets[i], NULL, offsets[i], 0);
    }
  else if (unit->module->frame_table != NULL)
    {
      name_from_table (unit->set, unit->module->frame_table, offsets, n_offsets);
    }
  else if (binary != NULL)
    {
      unit->interrupted =
          !sp_name_set_add_binary (unit->set, binary, self->inlines, offsets, n_offsets,
                                   unit->last_round ? NULL : self->interrupt);
    }
  else
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
      const GError *error = g_hash_table_lookup (self->errors, unit->module);

      unit->set->status = SP_MODULE_STATUS_MISSING;
      if (error != NULL)
        sp_name_set_fail (unit->set, error);
    }
}

static void
name_jit (SpNameUnit *unit)
{
  gboolean gained = sp_jit_process_read (unit->jit, unit->last_round);

  g_array_append_val (unit->set->scopes, unit->scope);

  for (guint i = 0; i < unit->requests->len; i++)
    {
      guint64 address = g_array_index (unit->requests, SpNameRequest, i).offset;
      guint n_entries = unit->set->entries->len;

      if (gained || i >= unit->n_old_requests)
        sp_jit_process_resolve (unit->jit, address, unit->scope.time, i < unit->n_old_requests,
                                unit->set);

      if (unit->set->entries->len > n_entries)
        sp_id_map_insert (&unit->named, address, TRUE);
      else if (unit->last_round && sp_id_map_lookup (&unit->named, address) == SP_ID_NONE)
        sp_jit_process_resolve_inherited (unit->jit, address, unit->set);
    }

  sp_jit_process_mark_seen (unit->jit);
  if (unit->last_round)
    sp_jit_process_report (unit->jit, unit->set);
}

/* All JIT processes are named in a single task, because a child also reads its parent's
 * SpJitProcess.
 */
static void
run_task (guint index, gpointer data)
{
  Round *round = data;

  if (index < round->modules->len)
    name_module (round->worker, round->modules->pdata[index]);
  else
    for (guint i = 0; i < round->jits->len; i++)
      name_jit (round->jits->pdata[i]);
}

static void
summarize_entry (SpNameWorker *self, SpNameUnit *unit, const SpNameEntry *entry, Summary *summary)
{
  SpLocation location;
  const char *outermost;

  sp_name_set_fill (unit->set, entry, &location);
  summary->resolved = TRUE;
  summary->function_offset = location.function_offset;
  if (location.n_frames == 0)
    return;

  outermost = location.frames[location.n_frames - 1].function;
  if (unit->jit == NULL)
    {
      summary->outermost = outermost;
      summary->innermost = location.frames[0].function;
    }
  else if (entry->since != SP_NAME_ALWAYS || !summary->timed)
    {
      outermost = g_string_chunk_insert_const (self->jit_names, outermost);
      summary->ambiguous |= summary->timed && summary->outermost != outermost;
      summary->timed = entry->since != SP_NAME_ALWAYS;
      summary->outermost = summary->innermost = outermost;
    }
}

static void
summarize (SpNameWorker *self, SpNameUnit *unit)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (guint i = 0; i < unit->requests->len; i++)
    {
      const SpNameRequest *request = &g_array_index (unit->requests, SpNameRequest, i);
      Summary *summary = &g_array_index (self->summaries, Summary, request->location);

      for (const SpNameEntry *entry = sp_name_set_lookup (unit->set, request->offset);
           entry != NULL; entry = sp_name_set_get_entry (unit->set, entry->previous))
        summarize_entry (self, unit, entry, summary);
    }
}

static int
compare_work (gconstpointer a, gconstpointer b)
{
  const SpNameUnit *left = *(SpNameUnit *const *) a, *right = *(SpNameUnit *const *) b;

  return (left->requests->len < right->requests->len) -
         (left->requests->len > right->requests->len);
}

static void
choose_units (SpNameWorker *self, gboolean last, Round *round, GPtrArray *idle)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  for (guint i = 0; i < self->units->len; i++)
    {
      SpNameUnit *unit = self->units->pdata[i];
      SpBinary *binary = sp_module_get_binary (unit->module);

      if (unit->jit == NULL && unit->queued->len == 0 && !unit->interrupted)
        {
          if (++unit->n_idle_rounds == IDLE_ROUNDS && binary != NULL && !last)
            g_ptr_array_add (idle, binary);
        }
      else if (unit->jit != NULL || binary != NULL || unit->module->kind == SP_MODULE_KERNEL ||
               unit->module->frame_table != NULL || last)
        {
          unit->n_idle_rounds = 0;
          unit->last_round = last || unit->ended;
          unit->n_old_requests = unit->requests->len;
          g_array_append_vals (unit->requests, unit->queued->data, unit->queued->len);
          g_array_set_size (unit->queued, 0);
          g_ptr_array_add (unit->jit != NULL ? round->jits : round->modules, unit);
        }
    }
}

static void
run_round (SpNameWorker *self, gboolean last)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_name_set_free);
  g_autoptr (GPtrArray) units = g_ptr_array_new ();
  g_autoptr (GPtrArray) modules = g_ptr_array_new ();
  g_autoptr (GPtrArray) jits = g_ptr_array_new ();
  g_autoptr (GPtrArray) idle = g_ptr_array_new ();
  Round round = { self, modules, jits };

  choose_units (self, last, &round, idle);
  g_ptr_array_sort (modules, compare_work);
  g_ptr_array_extend (units, modules, NULL, NULL);
  g_ptr_array_extend (units, jits, NULL, NULL);

  for (guint i = 0; i < units->len; i++)
    {
      SpNameUnit *unit = units->pdata[i];

      unit->set = sp_name_set_new (unit->module);
      g_ptr_array_add (sets, unit->set);
    }

  sp_parallel_for (modules->len + (jits->len > 0), run_task, &round);

  sp_names_block_write (self->writer, sp_capture_current_time (), sets);
  sp_capture_writer_flush (self->writer);

  for (guint i = 0; i < units->len; i++)
    {
      SpNameUnit *unit = units->pdata[i];

      summarize (self, unit);
      if (unit->jit == NULL && !unit->interrupted)
        {
          g_array_set_size (unit->requests, 0);
        }
      else if (unit->last_round && !last)
        {
          g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

          g_ptr_array_remove (self->units, unit);
        }
    }

  for (guint i = 0; i < idle->len; i++)
    sp_binary_trim (idle->pdata[i]);
}

static gpointer
run_thread (gpointer data)
{
  SpNameWorker *self = data;

  /* On Linux this affects only the calling thread. */
  setpriority (PRIO_PROCESS, 0, getpriority (PRIO_PROCESS, 0) + NICENESS);

  g_mutex_lock (&self->mutex);
  while (!self->stopping)
    {
      if (self->woken)
        {
          self->woken = FALSE;
          g_mutex_unlock (&self->mutex);
          run_round (self, FALSE);
          g_mutex_lock (&self->mutex);
        }
      else
        {
          g_cond_wait (&self->cond, &self->mutex);
        }
    }
  g_mutex_unlock (&self->mutex);

  return NULL;
}

void
sp_name_worker_wake (SpNameWorker *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  /* If no thread can be had, the last round does everything. */
  if (self->thread == NULL && !self->stopping)
    self->thread = g_thread_try_new ("sp-names", run_thread, self, NULL);

  self->woken = TRUE;
  g_cond_signal (&self->cond);
}

static gboolean
get_bundle_name (guint32 location,
                 const char **function,
                 const SpModule **module,
                 guint64 *function_offset,
                 gpointer user_data)
{
  const Summary *summary =
      &g_array_index (((SpNameWorker *) user_data)->summaries, Summary, location);

  *function = summary->outermost;
  *module = summary->module;
  *function_offset = summary->function_offset;
  return !summary->ambiguous;
}

void
sp_name_worker_finish (SpNameWorker *self, SpBundleWriter *bundle)
{
  stop_thread (self);
  run_round (self, TRUE);
  sp_bundle_writer_write (bundle, self->writer, sp_capture_current_time (), get_bundle_name, self);
}

typedef struct
{
  Summary function;
  guint64 count;
} Hot;

static int
compare_functions (gconstpointer a, gconstpointer b)
{
  const Summary *left = a, *right = b;

  if (left->module != right->module)
    return left->module->id < right->module->id ? -1 : 1;

  if (left->innermost != NULL || right->innermost != NULL)
    return left->innermost == right->innermost ? 0 : g_strcmp0 (left->innermost, right->innermost);

  return (left->function_offset > right->function_offset) -
         (left->function_offset < right->function_offset);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  const Hot *left = a, *right = b;

  return (left->count < right->count) - (left->count > right->count);
}

GVariant *
sp_name_worker_list_hottest (SpNameWorker *self, guint n_functions)
{
  g_autoptr (GArray) hot = g_array_new (FALSE, FALSE, sizeof (Hot));
  GVariantBuilder builder;
  guint n_merged = 0;
  Hot *items;

  g_mutex_lock (&self->mutex);
  for (guint i = 0; i < MIN (self->counts->len, self->summaries->len); i++)
    {
      Hot item = { g_array_index (self->summaries, Summary, i),
                   g_array_index (self->counts, guint64, i) };

      if (item.count > 0 && item.function.resolved)
        g_array_append_val (hot, item);
    }
  g_mutex_unlock (&self->mutex);

  g_array_sort (hot, compare_functions);
  items = (Hot *) hot->data;
  for (guint i = 0; i < hot->len; i++)
    if (n_merged > 0 && compare_functions (&items[n_merged - 1], &items[i]) == 0)
      items[n_merged - 1].count += items[i].count;
    else
      items[n_merged++] = items[i];

  g_array_set_size (hot, n_merged);
  g_array_sort (hot, compare_counts);

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(sst)"));
  for (guint i = 0; i < MIN (n_merged, n_functions); i++)
    {
      const Hot *item = &g_array_index (hot, Hot, i);
      g_autofree char *module = g_filename_display_basename (item->function.module->path);
      g_autofree char *unnamed =
          g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", module, item->function.function_offset);

      g_variant_builder_add (&builder, "(sst)",
                             item->function.innermost != NULL ? item->function.innermost : unnamed,
                             module, item->count);
    }

  return g_variant_builder_end (&builder);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "symbols/jit/sp-jitdump-private.h"
#include "symbols/live/sp-name-recorder-private.h"
#include "symbols/live/sp-name-worker-private.h"
#include "symbols/sp-stack-iter-private.h"

/* A short recording would end before its first regular flush, and leave all naming until then. So
 * the first stack causes a flush, and more follow at intervals that double from this one.
 */
#define FIRST_PAUSE_NS 50000000
#define LAST_PAUSE_NS 800000000

/* The code of one module, or the JIT code of one process. */
typedef struct
{
  SpNameUnit *unit;
  SpJitProcess *jit;
  SpIdMap locations; /* by offset */
  GArray *offsets;   /* SpNameRequest, since the last flush */
} Code;

struct _SpNameRecorder
{
  SpProcessModel *model;
  SpNameWorker *worker;
  SpBundleWriter *bundle;

  SpAddressSlot *cache;
  GHashTable *by_module;
  GHashTable *by_process; /* by id */
  /* The ids of JIT processes that ended since the last flush [0], and in the interval before that
   * [1]. They are kept that long because the kernel still samples a task for a moment after its
   * exit.
   */
  GPtrArray *ended[2];
  GPtrArray *unflushed;
  GArray *self_counts; /* guint64 by location */

  gint64 next_early_flush;
  gint64 pause;
};

static void
code_free (Code *code)
{
  g_clear_pointer (&code->jit, sp_jit_process_unref);
  sp_id_map_clear (&code->locations);
  g_array_unref (code->offsets);
  g_free (code);
}

SpNameRecorder *
sp_name_recorder_new (SpCaptureWriter *writer, SpProcessModel *model, SpSymbolOptions *options)
{
  SpNameRecorder *self = g_new0 (SpNameRecorder, 1);

  self->model = model;
  self->worker =
      sp_name_worker_new (writer, options == NULL || sp_symbol_options_get_inlines (options));
  self->bundle = sp_bundle_writer_new ();
  self->cache = g_new0 (SpAddressSlot, SP_ADDRESS_CACHE_SIZE);
  self->by_module = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) code_free);
  self->by_process = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) code_free);
  self->ended[0] = g_ptr_array_new ();
  self->ended[1] = g_ptr_array_new ();
  self->unflushed = g_ptr_array_new ();
  self->self_counts = g_array_new (FALSE, TRUE, sizeof (guint64));
  self->next_early_flush = G_MININT64;
  self->pause = FIRST_PAUSE_NS;
  return self;
}

void
sp_name_recorder_free (SpNameRecorder *self)
{
  sp_name_worker_free (self->worker);
  sp_bundle_writer_free (self->bundle);
  g_free (self->cache);
  g_hash_table_unref (self->by_module);
  g_hash_table_unref (self->by_process);
  g_ptr_array_unref (self->ended[0]);
  g_ptr_array_unref (self->ended[1]);
  g_ptr_array_unref (self->unflushed);
  g_array_unref (self->self_counts);
  g_free (self);
}

static Code *
code_new (SpJitProcess *jit)
{
  Code *code = g_new0 (Code, 1);

  code->jit = jit;
  code->offsets = g_array_new (FALSE, FALSE, sizeof (SpNameRequest));
  return code;
}

static Code *
ensure_module (SpNameRecorder *self, SpModule *module)
{
  Code *code = g_hash_table_lookup (self->by_module, module);

  if (code == NULL)
    {
      code = code_new (NULL);
      code->unit = sp_name_worker_add_module (self->worker, module);
      g_hash_table_insert (self->by_module, module, code);
    }

  return code;
}

static gpointer
process_key (const SpProcess *process)
{
  return GUINT_TO_POINTER (sp_process_get_id (process));
}

static Code *
ensure_jit (SpNameRecorder *self, SpProcess *process)
{
  Code *code = g_hash_table_lookup (self->by_process, process_key (process));
  gint64 start = sp_process_get_start_time (process);
  SpJitLifetime lifetime = { 0 };
  SpProcess *parent = NULL;
  Code *parent_code;

  if (code != NULL)
    return code;

  lifetime.seen = g_get_real_time ();
  if (start != SP_TIME_EARLIEST)
    {
      lifetime.seen -= (sp_capture_current_time () - start) / 1000;
      lifetime.started = lifetime.seen;
      if (!sp_process_began_with_exec (process))
        parent = sp_process_model_lookup (self->model, start, sp_process_get_parent_pid (process));
    }

  code = code_new (sp_jit_process_new (sp_process_get_pid (process), &lifetime));
  if (parent != NULL &&
      (parent_code = g_hash_table_lookup (self->by_process, process_key (parent))) != NULL)
    sp_jit_process_set_parent (code->jit, parent_code->jit, start);

  g_hash_table_insert (self->by_process, process_key (process), code);
  return code;
}

void
sp_name_recorder_add_mapping (SpNameRecorder *self, SpProcess *process, SpModule *module)
{
  if (sp_jitdump_matches_path (module->path))
    sp_jit_process_add_jitdump (ensure_jit (self, process)->jit, module->path);
  else if (module->kind == SP_MODULE_ANONYMOUS)
    ensure_jit (self, process);
}

void
sp_name_recorder_set_module_error (SpNameRecorder *self, SpModule *module, const GError *error)
{
  sp_name_worker_set_module_error (self->worker, module, error);
}

/* Returns SP_ID_NONE for an address that is in no mapping. */
static guint32
add_address (SpNameRecorder *self, SpProcess *process, gint64 time, const SpStackIter *iter)
{
  SpNameRequest request = { .offset = sp_stack_iter_get_code_address (iter) };
  gint32 pid = sp_process_get_pid (process);
  SpModule *module;
  Code *code;

  if (iter->flags & SP_ADDRESS_KERNEL)
    {
      module = sp_process_model_get_kernel (self->model);
    }
  else
    {
      const SpMapping *mapping = sp_process_lookup (process, time, request.offset);

      if (mapping == NULL)
        {
          /* Record that the address has no name now. It may have had one before an exec, or get one
           * later, and the bundle must then treat it as ambiguous.
           */
          sp_bundle_writer_add (self->bundle, pid, iter->address, SP_ID_NONE);
          return SP_ID_NONE;
        }

      module = mapping->module;
      if (module->kind == SP_MODULE_ANONYMOUS &&
          sp_process_get_end_time (process) != SP_TIME_LATEST &&
          !g_hash_table_contains (self->by_process, process_key (process)))
        return SP_ID_NONE;

      request.offset = sp_mapping_get_offset (mapping, request.offset);
    }

  code = module->kind == SP_MODULE_ANONYMOUS ? ensure_jit (self, process)
                                             : ensure_module (self, module);
  if (code->unit == NULL)
    code->unit =
        sp_name_worker_add_jit (self->worker, module, code->jit, &(SpNameScope){ pid, time });

  request.location = sp_id_map_lookup (&code->locations, request.offset);
  if (request.location == SP_ID_NONE)
    {
      request.location = self->self_counts->len;
      g_array_set_size (self->self_counts, request.location + 1);
      sp_id_map_insert (&code->locations, request.offset, request.location);
      if (code->offsets->len == 0)
        g_ptr_array_add (self->unflushed, code);
      g_array_append_val (code->offsets, request);
    }

  sp_bundle_writer_add (self->bundle, pid, iter->address, request.location);
  return request.location;
}

void
sp_name_recorder_add_stack (SpNameRecorder *self,
                            SpProcess *process,
                            gint64 time,
                            const guint64 *addresses,
                            guint n_addresses)
{
  SpStackIter iter = sp_stack_iter_make (addresses, n_addresses);
  guint32 epoch = sp_process_get_epoch (process, time);
  gboolean leaf = TRUE;

  for (; sp_stack_iter_next (&iter); leaf = FALSE)
    {
      guint32 tag = sp_stack_iter_get_tag (&iter, epoch);
      SpAddressSlot *slot = sp_address_cache_probe (self->cache, iter.address, tag);

      if (G_UNLIKELY (slot->address != iter.address || slot->tag != tag))
        {
          guint32 location;

          if ((iter.flags & SP_ADDRESS_FOREIGN) || SP_CAPTURE_IS_JITMAP (iter.address) ||
              (location = add_address (self, process, time, &iter)) == SP_ID_NONE)
            continue;

          *slot = (SpAddressSlot){ iter.address, tag, location };
        }

      if (leaf)
        g_array_index (self->self_counts, guint64, slot->value)++;
    }

  if (G_UNLIKELY (time >= self->next_early_flush))
    {
      self->next_early_flush = self->pause < LAST_PAUSE_NS ? time + self->pause : G_MAXINT64;
      self->pause *= 2;
      sp_name_recorder_flush (self);
    }
}

void
sp_name_recorder_end_process (SpNameRecorder *self, SpProcess *process)
{
  if (g_hash_table_contains (self->by_process, process_key (process)))
    g_ptr_array_add (self->ended[0], process_key (process));
}

static void
hand_over (SpNameRecorder *self)
{
  for (guint i = 0; i < self->unflushed->len; i++)
    {
      Code *code = self->unflushed->pdata[i];

      sp_name_worker_request (self->worker, code->unit, code->offsets);
      g_array_set_size (code->offsets, 0);
    }

  g_ptr_array_set_size (self->unflushed, 0);
  sp_name_worker_set_counts (self->worker, self->self_counts);
}

void
sp_name_recorder_flush (SpNameRecorder *self)
{
  GPtrArray *gone = self->ended[1];

  hand_over (self);

  for (guint i = 0; i < gone->len; i++)
    {
      Code *code = g_hash_table_lookup (self->by_process, gone->pdata[i]);

      if (code != NULL && code->unit != NULL)
        sp_name_worker_end_unit (self->worker, code->unit);
      g_hash_table_remove (self->by_process, gone->pdata[i]);
    }

  g_ptr_array_set_size (gone, 0);
  self->ended[1] = self->ended[0];
  self->ended[0] = gone;
  sp_name_worker_wake (self->worker);
}

void
sp_name_recorder_finish (SpNameRecorder *self)
{
  hand_over (self);
  sp_name_worker_finish (self->worker, self->bundle);
}

GVariant *
sp_name_recorder_list_hottest (SpNameRecorder *self, guint n_functions)
{
  return sp_name_worker_list_hottest (self->worker, n_functions);
}

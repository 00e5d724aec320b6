/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-address-stacks-private.h"

#include "base/sp-huge-pages-private.h"
#include "base/sp-limits.h"
#include "base/sp-waits-private.h"
#include "document/load/sp-location-frames-private.h"
#include "document/load/sp-stack-cache-private.h"
#include "document/load/sp-thread-table-private.h"
#include "document/sp-document-private.h"

/* The special items of a stack of locations. Any other item is a location id plus N_SPECIAL_ITEMS.
 */
enum
{
  ITEM_TRUNCATED,
  ITEM_NO_STACK,
  ITEM_FIRST_LABEL,
  N_SPECIAL_ITEMS = ITEM_FIRST_LABEL + SP_N_STACK_LABELS,
};

G_STATIC_ASSERT ((int) ITEM_TRUNCATED == (int) SP_FRAME_TRUNCATED &&
                 (int) ITEM_NO_STACK == (int) SP_FRAME_NO_STACK);

/* Marks an item that stands for only the outermost function of its location. */
#define ITEM_NO_INLINES (1U << 31)

#define CANCEL_CHECK_STACKS 65536

struct _SpAddressStacks
{
  SpDocumentBuilder *builder;
  SpSymbolizer *symbolizer;
  SpProcessModel *model;

  SpThreadTable threads;

  SpStackTable stacks;
  SpStackCache *cache;
  GArray *items; /* scratch space */
};

SpAddressStacks *
sp_address_stacks_new (SpDocumentBuilder *builder, SpSymbolizer *symbolizer, SpProcessModel *model)
{
  SpAddressStacks *self = g_new0 (SpAddressStacks, 1);

  self->builder = builder;
  self->symbolizer = symbolizer;
  self->model = model;
  self->cache = sp_stack_cache_new ();
  sp_thread_table_init (&self->threads);
  self->items = g_array_new (FALSE, FALSE, sizeof (guint32));
  return self;
}

void
sp_address_stacks_free (SpAddressStacks *self)
{
  sp_thread_table_clear (&self->threads);
  g_array_unref (self->items);
  sp_stack_cache_free (self->cache);
  sp_stack_table_clear (&self->stacks);
  g_free (self);
}

guint32
sp_address_stacks_add_thread (SpAddressStacks *self, SpProcess *process, gint32 tid, gint64 time)
{
  return sp_thread_table_add (&self->threads, process, tid, time);
}

/* Fills @items, which has room for one more than the addresses, innermost first. */
static guint
list_items (SpAddressStacks *self,
            const SpAddressStack *stack,
            guint32 *items,
            gboolean *depends_on_time)
{
  guint n_items =
      sp_symbolizer_locate (self->symbolizer, stack->process, stack->time, stack->addresses,
                            stack->n_addresses, items, depends_on_time);

  if (!sp_document_builder_check_depth (self->builder, n_items))
    n_items = 0;

  for (guint i = 0; i < n_items; i++)
    items[i] += N_SPECIAL_ITEMS;

  if (stack->truncated || n_items == 0)
    items[n_items++] = stack->truncated ? ITEM_TRUNCATED : ITEM_NO_STACK;

  return n_items;
}

void
sp_address_stacks_add_batch (SpAddressStacks *self, SpAddressStack *batch, guint n_stacks)
{
  SpStackKey keys[SP_ADDRESS_STACKS_BATCH];
  SpStackWalk walks[SP_ADDRESS_STACKS_BATCH];
  gboolean depends_on_time[SP_ADDRESS_STACKS_BATCH];
  guint misses[SP_ADDRESS_STACKS_BATCH];
  guint n_misses = 0;
  guint room = 0;
  guint32 *items;

  if (n_stacks == 0)
    return;

  for (guint i = 0; i < n_stacks; i++)
    {
      guint32 version = sp_process_get_version (batch[i].process, batch[i].time);

      keys[i] = (SpStackKey){ batch[i].addresses, batch[i].n_addresses,
                              version << 1 | !!batch[i].truncated };
      room += batch[i].n_addresses + 1;
    }

  if (room > self->items->len)
    g_array_set_size (self->items, room);
  items = (guint32 *) self->items->data;

  sp_stack_cache_lookup (self->cache, keys, n_stacks);
  for (guint i = 0; i < n_stacks; i++)
    if ((batch[i].id = keys[i].stack) == SP_ID_NONE)
      {
        guint n_items = list_items (self, &batch[i], items, &depends_on_time[i]);

        walks[n_misses] = (SpStackWalk){ items, n_items, SP_ID_NONE };
        misses[n_misses++] = i;
        items += n_items;
      }

  if (n_misses > 0)
    sp_stack_table_walk (&self->stacks, walks, n_misses);

  for (guint miss = 0; miss < n_misses; miss++)
    {
      guint i = misses[miss];

      batch[i].id = keys[i].stack = walks[miss].stack;
      if (!depends_on_time[i])
        sp_stack_cache_insert (self->cache, &keys[i]);
    }
}

guint32
sp_address_stacks_add_stack (SpAddressStacks *self,
                             SpProcess *process,
                             gint64 time,
                             const guint64 *addresses,
                             guint n_addresses,
                             gboolean truncated)
{
  SpAddressStack stack = { process, time, addresses, n_addresses, truncated };

  sp_address_stacks_add_batch (self, &stack, 1);
  return stack.id;
}

guint32
sp_address_stacks_add_function (SpAddressStacks *self,
                                SpProcess *process,
                                gint64 time,
                                guint64 address)
{
  guint32 location;

  if (sp_symbolizer_locate (self->symbolizer, process, time, &address, 1, &location, NULL) == 0)
    return ITEM_NO_STACK;

  return (location + N_SPECIAL_ITEMS) | ITEM_NO_INLINES;
}

SpStackTable *
sp_address_stacks_get_table (SpAddressStacks *self)
{
  return &self->stacks;
}

guint32
sp_address_stacks_add_label (SpAddressStacks *self, guint32 caller, SpStackLabel label)
{
  return sp_stack_table_push (&self->stacks, caller, ITEM_FIRST_LABEL + label);
}

gboolean
sp_address_stacks_ends_in_label (SpAddressStacks *self, guint32 stack)
{
  const SpStack *leaf = stack < self->stacks.n_stacks ? &self->stacks.stacks[stack] : NULL;
  const SpLocation *location;

  if (leaf == NULL || leaf->item < N_SPECIAL_ITEMS)
    return FALSE;

  location = sp_symbolizer_get_location (self->symbolizer,
                                         (leaf->item & ~ITEM_NO_INLINES) - N_SPECIAL_ITEMS);
  return location->kind == SP_LOCATION_TOKEN &&
         (g_str_equal (location->frames->function, SP_LABEL_KERNEL) ||
          g_str_equal (location->frames->function, SP_LABEL_NOT_SAMPLED));
}

static guint32
add_label_frame (SpAddressStacks *self, SpStackLabel label)
{
  static const char *const names[] = { SP_LABEL_RUNNABLE, SP_LABEL_SHORT_WAITS,
                                       SP_LABEL_NOT_SAMPLED };
  guint32 function =
      sp_document_builder_add_function (self->builder, SP_MODULE_NONE, names[label], NULL);

  return sp_document_builder_add_frame (self->builder, function, NULL, 0, 0, FALSE);
}

/* The process that @process replaced by exec, or else the one that forked it. */
static SpProcess *
find_parent (SpAddressStacks *self, SpProcess *process)
{
  gint64 start = sp_process_get_start_time (process);
  SpProcess *parent = NULL;

  if (sp_process_began_with_exec (process) && start > SP_TIME_EARLIEST)
    parent = sp_process_model_lookup (self->model, start - 1, sp_process_get_pid (process));

  if (parent == NULL && sp_process_get_parent_pid (process) >= 0)
    parent = sp_process_model_lookup (self->model, start, sp_process_get_parent_pid (process));

  return parent != NULL && sp_process_get_id (parent) < sp_process_get_id (process) ? parent : NULL;
}

static void
add_processes (SpAddressStacks *self)
{
  const GPtrArray *processes = sp_process_model_get_processes (self->model);
  g_autofree guint32 *ids = g_new (guint32, processes->len);
  g_autofree guint8 *passing = g_new0 (guint8, processes->len);

  /* Between fork and exec a child is a copy of its parent, and of no interest without samples. */
  for (guint i = 0; i < processes->len; i++)
    {
      SpProcess *process = processes->pdata[i];
      SpProcess *parent = find_parent (self, process);

      if (parent != NULL && sp_process_get_pid (parent) == sp_process_get_pid (process) &&
          !sp_process_began_with_exec (parent))
        passing[sp_process_get_id (parent)] = TRUE;
    }

  for (guint i = 0; i < self->threads.tids->len; i++)
    passing[sp_process_get_id (g_array_index (self->threads.tids, SpThreadTableTid, i).process)] =
        FALSE;

  for (guint i = 0; i < processes->len; i++)
    {
      SpProcess *process = processes->pdata[i];
      SpProcess *parent = find_parent (self, process);
      const char *name = sp_process_get_name (process);

      ids[i] = parent != NULL ? ids[sp_process_get_id (parent)] : SP_NO_ID;
      if (!passing[i])
        ids[i] = sp_document_builder_add_process (self->builder, sp_process_get_pid (process), name,
                                                  sp_process_get_command_line (process), ids[i],
                                                  sp_process_get_start_time (process),
                                                  sp_process_get_end_time (process));
    }

  sp_thread_table_finish (&self->threads, self->builder, ids);
}

/* Adds a stack of frames to the document for each stack of locations, and returns their ids. Frames
 * carry the offsets of their locations, so different locations almost always give different frames,
 * and little has to be interned again.
 */
static guint32 *
expand_stacks (SpAddressStacks *self, const SpLocationFrames *table, GCancellable *cancellable)
{
  SpStackTable *expanded = &self->builder->document->stacks;
  const SpStack *stacks = self->stacks.stacks;
  guint32 *ids = sp_new_huge (guint32, self->stacks.n_stacks);
  g_autofree guint16 *depths = sp_new_huge (guint16, self->stacks.n_stacks);
  gboolean too_deep = FALSE;

  for (guint32 i = 0; i < self->stacks.n_stacks; i++)
    {
      guint32 stack = stacks[i].caller != SP_ID_NONE ? ids[stacks[i].caller] : SP_ID_NONE;
      guint depth = stacks[i].caller != SP_ID_NONE ? depths[stacks[i].caller] : 0;
      const guint32 *frames = &stacks[i].item;
      guint n_frames = 1;
      guint32 label;

      if (i % CANCEL_CHECK_STACKS == 0 && g_cancellable_is_cancelled (cancellable))
        break;

      if (stacks[i].item >= N_SPECIAL_ITEMS)
        frames = sp_location_frames_get (
            table, (stacks[i].item & ~ITEM_NO_INLINES) - N_SPECIAL_ITEMS, &n_frames);
      else if (stacks[i].item >= ITEM_FIRST_LABEL)
        {
          label = add_label_frame (self, stacks[i].item - ITEM_FIRST_LABEL);
          frames = &label;
        }

      if (stacks[i].item & ITEM_NO_INLINES)
        n_frames = 1;

      if (n_frames > 1 && depth + n_frames > SP_MAX_STACK_DEPTH)
        {
          n_frames = 1;
          too_deep = TRUE;
        }

      for (guint j = 0; j < n_frames; j++)
        stack = sp_stack_table_append_unindexed (expanded, stack, frames[j]);

      ids[i] = stack;
      depths[i] = depth + n_frames;
    }

  if (too_deep)
    sp_document_builder_add_notice (self->builder,
                                    "Inlined functions are left out beyond a depth of %d frames.",
                                    SP_MAX_STACK_DEPTH);

  return ids;
}

/* Gives the rows of the heap's metrics, or else of all others, the stacks in @ids. */
static void
assign_rows (SpDocument *document, gboolean of_heap, const guint32 *ids)
{
  for (guint i = 0; i < document->metrics->len; i++)
    {
      SpMetricData *metric = &g_array_index (document->metrics, SpMetricData, i);
      gsize n_rows = sp_metric_is_of_heap (&metric->item) == of_heap ? metric->rows.n_rows : 0;

      for (gsize row = 0; row < n_rows; row++)
        metric->rows.stacks[row] = ids[metric->rows.stacks[row]];
    }
}

static void
assign_stacks (SpDocumentBuilder *builder, const guint32 *ids, guint32 n_ids)
{
  assign_rows (builder->document, FALSE, ids);
  if (builder->document->calls != NULL)
    sp_pages_assign_stacks (builder->document->calls, ids, n_ids);

  for (guint i = 0; builder->wait_facts != NULL && i < builder->wait_facts->facts->len; i++)
    {
      SpWaitFact *fact = &g_array_index (builder->wait_facts->facts, SpWaitFact, i);

      if (fact->stack != SP_NO_ID)
        fact->stack = ids[fact->stack];
    }
}

/* Changes @ids, so that the stacks end at the program's own call. */
static void
assign_heap_stacks (SpDocument *document, guint32 *ids, guint32 n_ids)
{
  g_autofree guint32 *trimmed = NULL;

  for (guint i = 0; i < document->metrics->len; i++)
    if (sp_metric_is_of_heap (sp_document_get_metric (document, i)))
      {
        trimmed = sp_document_trim_allocators (document);
        break;
      }

  for (guint32 i = 0; trimmed != NULL && i < n_ids; i++)
    ids[i] = trimmed[ids[i]];

  assign_rows (document, TRUE, ids);
  if (document->heap != NULL)
    sp_heap_assign_stacks (document->heap, ids, n_ids);
}

gboolean
sp_address_stacks_finish (SpAddressStacks *self,
                          GCancellable *cancellable,
                          SpProgressFunc progress,
                          gpointer progress_data,
                          GError **error)
{
  SpDocument *document = self->builder->document;
  g_auto (SpLocationFrames) table = { 0 };
  g_autofree guint32 *ids = NULL;
  guint32 n_ids;

  document->stacks.overflowed |= self->stacks.overflowed;
  if (document->calls == NULL)
    sp_stack_table_seal (&self->stacks);
  g_clear_pointer (&self->cache, sp_stack_cache_free);

  if (!sp_document_builder_check (self->builder, error) ||
      !sp_symbolizer_resolve (self->symbolizer, progress, progress_data, cancellable, error))
    return FALSE;

  if (progress != NULL)
    progress (-1, "Building stacks", progress_data);

  add_processes (self);
  sp_location_frames_init (&table, self->builder, self->symbolizer);
  ids = expand_stacks (self, &table, cancellable);
  n_ids = self->stacks.n_stacks;
  if (document->calls != NULL)
    {
      document->calls->own_calls = self->stacks;
      document->calls->calls = &document->calls->own_calls;
      self->stacks = (SpStackTable){ 0 };
    }
  sp_stack_table_clear (&self->stacks);

  if (g_cancellable_set_error_if_cancelled (cancellable, error) ||
      !sp_document_builder_check (self->builder, error))
    return FALSE;

  assign_stacks (self->builder, ids, n_ids);
  assign_heap_stacks (document, ids, n_ids);
  sp_document_builder_add_page_sums (self->builder);

  for (const char *const *notice = sp_symbolizer_get_notices (self->symbolizer); *notice != NULL;
       notice++)
    sp_document_builder_add_notice (self->builder, "%s", *notice);

  return sp_document_builder_check (self->builder, error);
}

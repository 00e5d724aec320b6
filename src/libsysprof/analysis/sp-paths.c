/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-paths-private.h"

#include "analysis/sp-own-code.h"
#include "base/sp-huge-pages-private.h"
#include "document/sp-document-private.h"

/* The longest cycle of calls that is seen as recursion. */
#define MAX_CYCLE 64
#define LOOK_AHEAD 32
#define CANCEL_CHECK_STACKS 65536

/* The cache that is attached to a document. It holds the untransformed paths, and those of the last
 * query that transformed them.
 */
typedef struct
{
  GMutex mutex;
  SpPaths *paths;
} Slot;

typedef struct
{
  Slot plain;
  Slot shaped;
} Cache;

static void
paths_clear (gpointer data)
{
  SpPaths *self = data;

  g_free (self->paths);
  g_free (self->of_stack);
  g_free (self->frame_functions);
  g_free (self->outermost_functions);
}

void
sp_paths_unref (SpPaths *self)
{
  g_atomic_rc_box_release_full (self, paths_clear);
}

/* The length of the shortest sequence that occurs twice in a row at the start of @functions
 * (innermost first), or 0 if there is none.
 */
static guint
find_cycle (const guint32 *functions, guint n_functions)
{
  for (guint length = 1; 2 * length <= n_functions; length++)
    if (functions[length] == functions[0] &&
        memcmp (functions, functions + length, length * sizeof *functions) == 0)
      return length;

  return 0;
}

static guint32
push_collapsing (SpStackTable *table, guint32 caller, guint32 function)
{
  guint32 functions[2 * MAX_CYCLE] = { function };
  guint n_functions = 1;
  guint32 path = sp_stack_table_lookup (table, caller, function);
  guint length;

  if (path != SP_ID_NONE)
    return path;

  for (path = caller; path != SP_ID_NONE && n_functions < G_N_ELEMENTS (functions);
       path = table->stacks[path].caller)
    functions[n_functions++] = table->stacks[path].item;

  if (!(length = find_cycle (functions, n_functions)))
    return sp_stack_table_append (table, caller, function);

  for (path = caller; length > 1; length--)
    path = table->stacks[path].caller;

  return path;
}

void
sp_paths_read_frames (const SpPaths *self, SpDocument *document, guint32 stack, GArray *frames)
{
  const SpStack *stacks = document->stacks.stacks;
  guint n_frames = 0;
  guint n_kept = 0;
  guint32 *ids;

  for (guint32 i = stack; i != SP_ID_NONE; i = stacks[i].caller)
    n_frames += sp_paths_function_of (self, &stacks[i]) != SP_NO_ID;

  g_array_set_size (frames, MAX (n_frames, 1));
  ids = (guint32 *) frames->data;
  ids[0] = self->empty_frame;

  for (guint32 i = stack, at = n_frames; at > 0; i = stacks[i].caller)
    if (sp_paths_function_of (self, &stacks[i]) != SP_NO_ID)
      ids[--at] = stacks[i].item;

  if (!self->collapse_recursion || n_frames == 0)
    return;

  for (guint i = 0; i < n_frames; i++)
    {
      guint32 functions[2 * MAX_CYCLE];
      guint n_functions = MIN (n_kept + 1, G_N_ELEMENTS (functions));
      guint length;

      ids[n_kept++] = ids[i];
      for (guint j = 0; j < n_functions; j++)
        functions[j] = sp_document_function_of (document, ids[n_kept - 1 - j]);

      /* Keep the inner repetition of the cycle, since it has the line that was running. */
      length = find_cycle (functions, n_functions);
      n_kept -= length;
      memmove (ids + n_kept - length, ids + n_kept, length * sizeof *ids);
    }

  g_array_set_size (frames, n_kept);
}

static void
number_depth_first (SpPaths *self, const SpStackTable *table, guint32 n_stacks)
{
  const SpStack *old = table->stacks;
  g_autofree guint32 *new_ids = sp_new0_huge (guint32, table->n_stacks);
  guint32 next_root = 0;

  self->n_paths = table->n_stacks;
  self->paths = sp_new_huge (SpPath, self->n_paths);

  /* Until the next loop stores the new ids, new_ids holds the number of each path's descendants. */
  for (guint32 i = self->n_paths; i-- > 0;)
    if (old[i].caller != SP_ID_NONE)
      new_ids[old[i].caller] += new_ids[i] + 1;

  /* A path's end is the next free id for its callees, and advances as each callee gets its range of
   * ids.
   */
  for (guint32 i = 0; i < self->n_paths; i++)
    {
      guint32 caller = old[i].caller != SP_ID_NONE ? new_ids[old[i].caller] : SP_NO_ID;
      guint32 *next = caller != SP_NO_ID ? &self->paths[caller].end : &next_root;
      guint32 id = *next;

      *next += new_ids[i] + 1;
      new_ids[i] = id;
      self->paths[id] = (SpPath){ caller, old[i].item, id + 1 };
    }

  for (guint32 i = 0; i < n_stacks; i++)
    self->of_stack[i] = new_ids[self->of_stack[i]];
}

/* Prefetches what the loop will need shortly: first the path of a stack's caller, and once that has
 * arrived, the table entry for the stack's own path.
 */
static inline __attribute__ ((always_inline)) void
look_ahead (SpPaths *self, const SpStackTable *table, const SpStack *stacks, guint32 stack)
{
  const SpStack *near = &stacks[stack + LOOK_AHEAD];
  const SpStack *far = near + LOOK_AHEAD;

  if (far->caller < stack)
    __builtin_prefetch (&self->of_stack[far->caller]);
  if (near->caller < stack)
    sp_stack_table_prefetch (table, self->of_stack[near->caller],
                             self->frame_functions[near->item]);
}

static gboolean
build (SpPaths *self, SpDocument *document, GCancellable *cancellable, GError **error)
{
  const SpStack *stacks = document->stacks.stacks;
  guint32 n_stacks = document->stacks.n_stacks;
  g_auto (SpStackTable) table = { 0 };
  guint32 hidden = sp_stack_table_push (&table, SP_ID_NONE, self->empty_frame);

  self->of_stack = sp_new_huge (guint32, n_stacks);

  for (guint32 i = 0; i < n_stacks; i++)
    {
      guint32 path = stacks[i].caller != SP_ID_NONE ? self->of_stack[stacks[i].caller] : SP_ID_NONE;
      guint32 function = sp_paths_function_of (self, &stacks[i]);

      if (i % CANCEL_CHECK_STACKS == 0 && g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      if (n_stacks - i > 2 * LOOK_AHEAD)
        look_ahead (self, &table, stacks, i);

      if (function != SP_NO_ID)
        path = self->collapse_recursion ? push_collapsing (&table, path, function)
                                        : sp_stack_table_push (&table, path, function);

      self->of_stack[i] = path;
    }

  if (table.overflowed)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   "the profile's stacks do not fit in memory");
      return FALSE;
    }

  for (guint32 i = 0; i < n_stacks; i++)
    if (self->of_stack[i] == SP_ID_NONE)
      self->of_stack[i] = hidden;

  sp_stack_table_seal (&table);
  number_depth_first (self, &table, n_stacks);
  return TRUE;
}

static void
cache_free (gpointer data)
{
  Cache *cache = data;

  g_clear_pointer (&cache->plain.paths, sp_paths_unref);
  g_clear_pointer (&cache->shaped.paths, sp_paths_unref);
  g_mutex_clear (&cache->plain.mutex);
  g_mutex_clear (&cache->shaped.mutex);
  g_free (cache);
}

static Cache *
get_cache (SpDocument *document)
{
  GQuark key = g_quark_from_static_string ("sp-paths");
  Cache *cache = g_new0 (Cache, 1);

  g_mutex_init (&cache->plain.mutex);
  g_mutex_init (&cache->shaped.mutex);

  if (!g_object_replace_qdata (G_OBJECT (document), key, NULL, cache, cache_free, NULL))
    cache_free (cache);

  return g_object_get_qdata (G_OBJECT (document), key);
}

/* Decides which frames are left out. Returns whether any is. */
static gboolean
choose_frames (SpPaths *self, SpDocument *document, const SpQuery *query, const guint8 *hidden)
{
  gboolean any_left_out = FALSE;

  self->frame_functions = g_new (guint32, document->frames->len);
  self->outermost_functions = g_new (guint32, document->frames->len);

  for (guint i = 0; i < document->frames->len; i++)
    {
      const SpDocumentFrame *frame = &g_array_index (document->frames, SpDocumentFrame, i);
      gboolean left_out = hidden[frame->function] || (frame->inlined && !query->inlines);
      gboolean is_other =
          query->own_code_only && !sp_document_is_own_function (document, frame->function);

      /* Under a label that begins a stack, such as `[truncated]`, the user's code may well have
       * run, so that time must not become `[other code]`.
       */
      gboolean is_label =
          is_other && sp_function_is_label (sp_document_function_at (document, frame->function));

      self->frame_functions[i] = left_out || is_other ? SP_NO_ID : frame->function;
      self->outermost_functions[i] =
          is_label && !left_out ? frame->function : self->frame_functions[i];
      any_left_out |= left_out || is_other;
    }

  return any_left_out;
}

static gboolean
have_same_shape (const SpPaths *self, const SpPaths *other, guint n_frames)
{
  gsize size = n_frames * sizeof (guint32);

  return self->collapse_recursion == other->collapse_recursion &&
         self->empty_frame == other->empty_frame &&
         memcmp (self->frame_functions, other->frame_functions, size) == 0 &&
         memcmp (self->outermost_functions, other->outermost_functions, size) == 0;
}

SpPaths *
sp_paths_get (SpDocument *document, const SpQuery *query, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpPaths) self = g_atomic_rc_box_new0 (SpPaths);
  g_autofree guint8 *hidden = g_malloc0 (document->functions->len);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = NULL;
  gboolean shaped;
  Slot *slot;

  for (guint i = 0; i < query->filters->len; i++)
    {
      const SpFilter *filter = sp_query_filter_at (query, i);

      if (filter->kind == SP_FILTER_KIND_HIDE &&
          !sp_filter_match_functions (filter, document, hidden, error))
        return NULL;
    }

  self->collapse_recursion = query->collapse_recursion;
  self->empty_frame = query->own_code_only && !sp_query_has_filter (query, SP_FILTER_KIND_HIDE)
                          ? SP_FRAME_OTHER_CODE
                          : SP_FRAME_HIDDEN;
  shaped = choose_frames (self, document, query, hidden) || query->collapse_recursion;

  /* Hold the lock while building, since another query that waits for it usually wants the same
   * paths.
   */
  slot = shaped ? &get_cache (document)->shaped : &get_cache (document)->plain;
  locker = g_mutex_locker_new (&slot->mutex);

  if (slot->paths == NULL || !have_same_shape (slot->paths, self, document->frames->len))
    {
      g_clear_pointer (&slot->paths, sp_paths_unref);
      if (!build (self, document, cancellable, error))
        return NULL;

      slot->paths = g_steal_pointer (&self);
    }

  return g_atomic_rc_box_acquire (slot->paths);
}

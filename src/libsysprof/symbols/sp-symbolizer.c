/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "symbols/sp-symbolizer-state-private.h"

#define TRUNCATED_NAME "[truncated]"

static void
clear_history (gpointer data)
{
  g_array_unref (((SpCodeHistory *) data)->versions);
}

static void
free_id_map (gpointer map)
{
  sp_id_map_clear (map);
  g_free (map);
}

SpSymbolizer *
sp_symbolizer_new (SpSymbolOptions *options, SpBinaryStore *store)
{
  SpSymbolizer *self = g_new0 (SpSymbolizer, 1);
  const char *const *debug_dirs;

  self->options = options != NULL ? sp_symbol_options_copy (options) : sp_symbol_options_new ();
  self->store = store != NULL ? g_object_ref (store) : sp_binary_store_new (self->options);
  sp_embedded_names_init (&self->embedded);

  debug_dirs = sp_symbol_options_get_debug_dirs (self->options);
  self->improve = (debug_dirs != NULL && debug_dirs[0] != NULL) ||
                  sp_symbol_options_get_sysroot (self->options) != NULL ||
                  sp_binary_store_can_fetch (self->store);

  self->stored_sets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->sources = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_name_source_free);
  self->sources_by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->cache = g_new0 (SpAddressSlot, SP_ADDRESS_CACHE_SIZE);
  self->locations = g_array_new (FALSE, FALSE, sizeof (SpLocation));
  self->refs = g_array_new (FALSE, FALSE, sizeof (SpNameRef));
  self->histories = g_array_new (FALSE, FALSE, sizeof (SpCodeHistory));
  g_array_set_clear_func (self->histories, clear_history);
  self->token_frames = g_ptr_array_new_with_free_func (g_free);
  self->unmapped = SP_ID_NONE;
  self->bundle_uses = g_hash_table_new_full (NULL, NULL, NULL, free_id_map);
  self->notices = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  return self;
}

void
sp_symbolizer_free (SpSymbolizer *self)
{
  g_object_unref (self->options);
  g_object_unref (self->store);
  sp_embedded_names_clear (&self->embedded);
  g_free (self->kernel_build_id);
  g_free (self->kernel_symbol);
  g_clear_pointer (&self->kernel, sp_kernel_symbols_free);
  g_hash_table_unref (self->stored_sets);
  g_ptr_array_unref (self->sources);
  g_hash_table_unref (self->sources_by_key);
  sp_id_map_clear (&self->sources_by_use);
  g_free (self->cache);
  g_array_unref (self->locations);
  g_array_unref (self->refs);
  g_array_unref (self->histories);
  sp_id_map_clear (&self->tokens);
  g_ptr_array_unref (self->token_frames);
  g_hash_table_unref (self->bundle_uses);
  sp_id_map_clear (&self->statuses);
  g_ptr_array_unref (self->notices);
  g_free (self);
}

void
sp_symbolizer_add_frame (SpSymbolizer *self, const SpCaptureFrame *frame)
{
  sp_embedded_names_add_frame (&self->embedded, frame);
}

void
sp_symbolizer_set_clock (SpSymbolizer *self, gint64 wall_usec, gint64 start_time, gint64 end_time)
{
  self->wall_usec = CLAMP (wall_usec, 0, G_MAXINT64 / 2);
  self->start_time = start_time;
  self->end_time = MAX (start_time, end_time);
}

void
sp_symbolizer_set_kernel (SpSymbolizer *self,
                          const char *build_id,
                          const char *symbol,
                          guint64 address)
{
  g_free (self->kernel_build_id);
  g_free (self->kernel_symbol);
  self->kernel_build_id = g_strdup (build_id);
  self->kernel_symbol = address != 0 ? g_strdup (symbol) : NULL;
  self->kernel_address = address;
}

void
sp_symbolizer_set_improve (SpSymbolizer *self, gboolean improve)
{
  self->improve |= improve;
}

static guint32
add_location (SpSymbolizer *self,
              SpLocationKind kind,
              SpNameSource *source,
              guint64 offset,
              SpNameRef ref)
{
  SpLocation location = { .kind = kind, .offset = offset, .function_offset = offset };
  guint32 id = self->locations->len;

  if (source != NULL)
    {
      location.module = source->module;
      g_array_append_val (source->locations, id);
    }

  g_array_append_val (self->locations, location);
  g_array_append_val (self->refs, ref);
  return id;
}

static guint32
locate_unmapped (SpSymbolizer *self)
{
  if (self->unmapped == SP_ID_NONE)
    self->unmapped = add_location (self, SP_LOCATION_UNMAPPED, NULL, 0, (SpNameRef){ SP_ID_NONE });

  return self->unmapped;
}

static guint32
locate_token (SpSymbolizer *self, guint64 token, const char *name)
{
  guint32 id = sp_id_map_lookup (&self->tokens, token);

  if (id == SP_ID_NONE)
    {
      SpInlineFrame *frame = g_new0 (SpInlineFrame, 1);
      SpLocationKind kind =
          g_str_equal (name, TRUNCATED_NAME) ? SP_LOCATION_TRUNCATED : SP_LOCATION_TOKEN;

      id = add_location (self, kind, NULL, 0, (SpNameRef){ SP_ID_NONE });
      frame->function = name;
      g_array_index (self->locations, SpLocation, id).frames = frame;
      g_array_index (self->locations, SpLocation, id).n_frames = 1;
      g_ptr_array_add (self->token_frames, frame);
      sp_id_map_insert (&self->tokens, token, id);
    }

  return id;
}

static int
compare_versions (gconstpointer a, gconstpointer b)
{
  const SpCodeVersion *left = a, *right = b;

  if (left->since != right->since)
    return left->since < right->since ? -1 : 1;

  /* Adding 1 wraps SP_ID_NONE to 0, so the version without a name sorts first. */
  return ((guint32) (left->entry + 1) > (guint32) (right->entry + 1)) ? 1 : -1;
}

static guint32
add_history (SpSymbolizer *self, SpNameSource *source, guint64 offset, gboolean stored)
{
  const SpNameSet *set = stored ? source->stored : source->found;
  SpCodeHistory history = { source, offset, stored,
                            g_array_new (FALSE, FALSE, sizeof (SpCodeVersion)) };
  SpCodeVersion version = { G_MININT64, SP_ID_NONE, SP_ID_NONE };

  g_array_append_val (history.versions, version);
  for (version.entry = sp_id_map_lookup (&set->latest, offset); version.entry != SP_ID_NONE;
       version.entry = sp_name_set_get_entry (set, version.entry)->previous)
    {
      version.since = sp_name_set_get_entry (set, version.entry)->since;
      if (version.since == SP_NAME_ALWAYS)
        version.since = G_MININT64;
      g_array_append_val (history.versions, version);
    }

  g_array_sort (history.versions, compare_versions);
  g_array_append_val (self->histories, history);
  return (self->histories->len - 1) | SP_HISTORY_BIT;
}

static guint32
locate_version (SpSymbolizer *self, guint32 index, gint64 time)
{
  SpCodeHistory *history = &g_array_index (self->histories, SpCodeHistory, index & ~SP_HISTORY_BIT);
  SpCodeVersion *versions = (SpCodeVersion *) history->versions->data;
  guint low = 0, high = history->versions->len;

  while (high - low > 1)
    {
      guint middle = low + (high - low) / 2;

      if (versions[middle].since <= time)
        low = middle;
      else
        high = middle;
    }

  if (versions[low].location == SP_ID_NONE)
    versions[low].location = add_location (self, SP_LOCATION_CODE, history->source, history->offset,
                                           (SpNameRef){ versions[low].entry, history->stored });

  return versions[low].location;
}

static gboolean
is_timed (const SpNameSet *set, guint32 index)
{
  for (; index != SP_ID_NONE; index = sp_name_set_get_entry (set, index)->previous)
    if (sp_name_set_get_entry (set, index)->since != SP_NAME_ALWAYS)
      return TRUE;

  return FALSE;
}

/* Returns a location, or a history. */
static guint32
add_offset (SpSymbolizer *self, SpNameSource *source, guint64 offset)
{
  SpNameRef ref = { SP_ID_NONE, TRUE };
  const SpNameEntry *stored = sp_name_set_lookup (source->stored, offset);

  if (stored != NULL)
    ref.entry = sp_id_map_lookup (&source->stored->latest, offset);

  if (source->jit != NULL && (stored == NULL || stored->name.n_frames == 0))
    {
      sp_jit_process_resolve (source->jit, offset, G_MININT64, FALSE, source->found);
      ref = (SpNameRef){ sp_id_map_lookup (&source->found->latest, offset), FALSE };
    }

  if (source->module == NULL)
    return add_location (self, SP_LOCATION_UNMAPPED, source, offset, ref);

  if (source->module->kind == SP_MODULE_ANONYMOUS &&
      is_timed (ref.stored ? source->stored : source->found, ref.entry))
    return add_history (self, source, offset, ref.stored);

  return add_location (self, SP_LOCATION_CODE, source, offset, ref);
}

/* One file can be two modules, if only some of its map frames have the inode. */
static gboolean
is_same_code (const SpLocation *a, const SpLocation *b)
{
  return a->offset == b->offset && g_str_equal (a->module->path, b->module->path);
}

/* A bundle has only one name for each pid and address. If that address was in two different pieces
 * of code, as after an exec, we cannot tell which the name belongs to. Both are then marked as
 * disputed, and neither gets it.
 */
static void
take_bundled_name (SpSymbolizer *self,
                   SpNameSource *source,
                   gint32 pid,
                   const SpStackIter *iter,
                   guint32 id)
{
  SpSymbolsBundle *bundle = sp_embedded_names_get_bundle (&self->embedded);
  const SpLocation *location = sp_symbolizer_get_location (self, id);
  guint64 code_address = sp_stack_iter_get_code_address (iter);
  const SpNameEntry *known;
  const char *name;
  guint64 start;
  SpIdMap *uses;
  guint32 other;

  if (bundle == NULL ||
      (name = sp_symbols_bundle_lookup (bundle, pid, iter->address, &start)) == NULL)
    return;

  if ((uses = g_hash_table_lookup (self->bundle_uses, GINT_TO_POINTER (pid))) == NULL)
    g_hash_table_insert (self->bundle_uses, GINT_TO_POINTER (pid), uses = g_new0 (SpIdMap, 1));

  other = sp_id_map_lookup (uses, code_address);
  if (other == SP_ID_NONE)
    {
      sp_id_map_insert (uses, code_address, id);
    }
  else if (location->module != NULL && sp_symbolizer_get_location (self, other)->module != NULL &&
           !is_same_code (location, sp_symbolizer_get_location (self, other)))
    {
      g_array_index (self->refs, SpNameRef, other).disputed = TRUE;
      g_array_index (self->refs, SpNameRef, id).disputed = TRUE;
    }

  if (source->bundled == NULL)
    source->bundled = sp_name_set_new (source->module);

  known = sp_name_set_lookup (source->bundled, location->offset);
  if (known == NULL)
    sp_name_set_add_symbol (
        source->bundled, location->offset, name,
        location->offset - MIN (location->offset, code_address - MIN (start, code_address)), 0);
}

static gboolean
is_bundled (SpSymbolizer *self, gint32 pid, guint64 address)
{
  SpSymbolsBundle *bundle = sp_embedded_names_get_bundle (&self->embedded);
  guint64 start;

  return bundle != NULL && sp_symbols_bundle_lookup (bundle, pid, address, &start) != NULL;
}

static guint32
locate_address (SpSymbolizer *self, SpProcess *process, gint64 time, const SpStackIter *iter)
{
  const char *token_name = sp_embedded_names_get_token (&self->embedded, iter->address);
  guint64 offset = sp_stack_iter_get_code_address (iter);
  gint32 pid = sp_process_get_pid (process);
  const SpMapping *mapping = NULL;
  SpModule *module = NULL;
  SpNameSource *source;
  guint32 id;

  if (iter->flags & SP_ADDRESS_KERNEL)
    module = sp_process_model_get_kernel (self->model);
  else if (!(iter->flags & SP_ADDRESS_FOREIGN) &&
           (mapping = sp_process_lookup (process, time, offset)) != NULL)
    module = mapping->module;

  /* A jitmap token from a 32-bit writer can equal a real address. If it lies in a mapping, take it
   * as an address.
   */
  if (token_name != NULL && (module == NULL || SP_CAPTURE_IS_JITMAP (iter->address)))
    return locate_token (self, iter->address, token_name);

  if ((iter->flags & SP_ADDRESS_FOREIGN) || SP_CAPTURE_IS_JITMAP (iter->address))
    return locate_unmapped (self);

  if (mapping != NULL)
    offset = sp_mapping_get_offset (mapping, offset);

  source = sp_symbolizer_ensure_source (self, process, time, module);
  id = sp_id_map_lookup (&source->by_offset, offset);
  if (id == SP_ID_NONE)
    {
      if (module == NULL && sp_name_set_lookup (source->stored, offset) == NULL &&
          !is_bundled (self, pid, iter->address))
        return locate_unmapped (self);

      id = add_offset (self, source, offset);
      sp_id_map_insert (&source->by_offset, offset, id);
    }

  if (!(id & SP_HISTORY_BIT) && g_array_index (self->refs, SpNameRef, id).entry == SP_ID_NONE)
    take_bundled_name (self, source, pid, iter, id);

  return id;
}

guint
sp_symbolizer_locate (SpSymbolizer *self,
                      SpProcess *process,
                      gint64 time,
                      const guint64 *addresses,
                      guint n_addresses,
                      guint32 *locations,
                      gboolean *depends_on_time)
{
  SpStackIter iter = sp_stack_iter_make (addresses, n_addresses);
  guint32 version = sp_process_get_version (process, time);
  gboolean timed = FALSE;
  guint n_locations = 0;

  while (sp_stack_iter_next (&iter))
    {
      guint32 tag = sp_stack_iter_get_tag (&iter, version);
      SpAddressSlot *slot = sp_address_cache_probe (self->cache, iter.address, tag);

      if (G_UNLIKELY (slot->address != iter.address || slot->tag != tag))
        *slot = (SpAddressSlot){ iter.address, tag, locate_address (self, process, time, &iter) };

      if (G_UNLIKELY (slot->value & SP_HISTORY_BIT))
        {
          locations[n_locations++] = locate_version (self, slot->value, time);
          timed = TRUE;
        }
      else
        {
          locations[n_locations++] = slot->value;
        }
    }

  if (depends_on_time != NULL)
    *depends_on_time = timed;

  return n_locations;
}

guint32
sp_symbolizer_get_n_locations (const SpSymbolizer *self)
{
  return self->locations->len;
}

const SpLocation *
sp_symbolizer_get_location (const SpSymbolizer *self, guint32 id)
{
  return &g_array_index (self->locations, SpLocation, id);
}

SpModuleStatus
sp_symbolizer_get_module_status (const SpSymbolizer *self, const SpModule *module)
{
  guint32 status = sp_id_map_lookup (&self->statuses, module->id);

  return status != SP_ID_NONE ? status : SP_MODULE_STATUS_UNKNOWN;
}

const char *const *
sp_symbolizer_get_notices (SpSymbolizer *self)
{
  return (const char *const *) self->notices->pdata;
}

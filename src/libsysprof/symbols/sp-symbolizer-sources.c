/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "symbols/jit/sp-jitdump-private.h"
#include "symbols/sp-symbolizer-state-private.h"

/* How far a capture's clocks may disagree with ours and still be from this boot. Its wall clock is
 * exact only to the second, and the two clocks drift apart. Two boots differ by more than this.
 */
#define SAME_BOOT_USEC (3 * G_USEC_PER_SEC)

#define MAX_ANCESTORS 64

gint64
sp_symbolizer_to_wall (const SpSymbolizer *self, gint64 time)
{
  return self->wall_usec > 0 ? self->wall_usec + (time / 1000 - self->start_time / 1000) : 0;
}

gboolean
sp_symbolizer_is_this_boot (const SpSymbolizer *self)
{
  gint64 now = sp_capture_current_time ();

  return self->wall_usec > 0 && self->start_time <= now &&
         ABS (sp_symbolizer_to_wall (self, now) - g_get_real_time ()) < SAME_BOOT_USEC;
}

static char *
dup_scoped_key (const SpProcess *process, const char *module_key)
{
  return g_strdup_printf ("%u;%s", sp_process_get_id (process), module_key);
}

static gboolean
has_build_ids (const SpProcessModel *model)
{
  const GPtrArray *modules = sp_process_model_get_modules (model);

  for (guint i = 0; i < modules->len; i++)
    if (((SpModule *) modules->pdata[i])->build_id != NULL)
      return TRUE;

  return FALSE;
}

/* GNOME Sysprof's merge drops the build IDs from map frames. So also index @set by path and inode
 * alone, unless two sets share those.
 */
static void
add_set_without_build_id (SpSymbolizer *self, SpNameSet *set)
{
  SpModule bare = *set->module;
  const SpNameSet *other = NULL;
  char *key;

  bare.build_id = NULL;
  key = sp_names_block_dup_module_key (&bare);
  if (g_hash_table_lookup_extended (self->stored_sets, key, NULL, (gpointer *) &other))
    set = NULL;

  g_hash_table_insert (self->stored_sets, key, set);
}

void
sp_symbolizer_start (SpSymbolizer *self, SpProcessModel *model)
{
  const GPtrArray *sets = sp_name_table_get_sets (self->embedded.table);
  gboolean lost_build_ids = !has_build_ids (model);

  self->model = model;

  for (guint i = 0; i < sets->len; i++)
    {
      SpNameSet *set = sets->pdata[i];
      g_autofree char *key = sp_names_block_dup_module_key (set->module);

      for (guint j = 0; j < set->scopes->len; j++)
        {
          const SpNameScope *scope = &g_array_index (set->scopes, SpNameScope, j);
          SpProcess *process = sp_process_model_ensure (model, scope->time, scope->pid);

          g_hash_table_insert (self->stored_sets, dup_scoped_key (process, key), set);
          self->has_scoped_sets = TRUE;
        }

      if (set->scopes->len > 0)
        continue;

      if (lost_build_ids && set->module != NULL && set->module->build_id != NULL)
        add_set_without_build_id (self, set);
      g_hash_table_insert (self->stored_sets, g_steal_pointer (&key), set);
    }
}

void
sp_name_source_free (SpNameSource *source)
{
  g_array_unref (source->processes);
  g_strfreev (source->host_paths);
  g_strfreev (source->debug_dirs);
  g_clear_pointer (&source->jit, sp_jit_process_unref);
  g_clear_object (&source->binary);
  sp_id_map_clear (&source->by_offset);
  g_array_unref (source->locations);
  g_clear_pointer (&source->bundled, sp_name_set_free);
  sp_name_set_free (source->found);
  g_free (source);
}

/* A capture has mount tables only for the processes that existed at its start. Returns the pid of
 * the nearest such ancestor, or of @process itself, or -1.
 */
static gint32
find_pid_with_mounts (SpSymbolizer *self, const SpProcess *process)
{
  gint64 time = sp_process_get_start_time (process);

  for (guint i = 0; process != NULL && i < MAX_ANCESTORS; i++)
    {
      if (sp_mount_table_has_process (self->embedded.mounts, sp_process_get_pid (process)))
        return sp_process_get_pid (process);

      process = sp_process_model_lookup (self->model, time, sp_process_get_parent_pid (process));
    }

  return -1;
}

static void
open_jit (SpSymbolizer *self, SpNameSource *source, SpProcess *process, gint64 time)
{
  gint64 start = sp_process_get_start_time (process);
  gint64 end = MIN (sp_process_get_end_time (process), self->end_time);
  SpJitLifetime lifetime = {
    .started = start != SP_TIME_EARLIEST ? sp_symbolizer_to_wall (self, start) : 0,
    .seen = sp_symbolizer_to_wall (self, time),
    .ended = sp_symbolizer_to_wall (self, MAX (end, time)),
  };
  g_autoptr (GArray) mappings = sp_process_list_mappings (process, time);
  g_autoptr (GArray) last_mappings = sp_process_list_mappings (process, SP_TIME_LATEST);

  source->jit = sp_jit_process_new (sp_process_get_pid (process), &lifetime);

  g_array_append_vals (mappings, last_mappings->data, last_mappings->len);
  for (guint i = 0; i < mappings->len; i++)
    {
      const char *path = g_array_index (mappings, SpMapping, i).module->path;

      if (sp_jitdump_matches_path (path))
        sp_jit_process_add_jitdump (source->jit, path);
    }

  sp_jit_process_read (source->jit, TRUE);
  sp_jit_process_report (source->jit, source->found);
}

static guint32
find_source (SpSymbolizer *self, SpProcess *process, gint64 time, SpModule *module)
{
  g_autofree char *module_key = sp_names_block_dup_module_key (module);
  g_autofree char *scoped_key = dup_scoped_key (process, module_key);
  const SpNameSet *scoped =
      self->has_scoped_sets ? g_hash_table_lookup (self->stored_sets, scoped_key) : NULL;
  gboolean private = module == NULL || module->kind == SP_MODULE_ANONYMOUS;
  g_autoptr (GString) key = g_string_new (NULL);
  g_auto (GStrv) host_paths = NULL;
  SpNameSource *source;
  gint32 mounts_pid = -1;
  gpointer index;

  if (!private && module->kind == SP_MODULE_FILE &&
      !sp_mount_table_is_empty (self->embedded.mounts))
    {
      mounts_pid = find_pid_with_mounts (self, process);
      host_paths = sp_mount_table_translate (self->embedded.mounts, mounts_pid, module->path);
    }

  g_string_printf (key, "%p %d %s", (gpointer) scoped, host_paths != NULL,
                   private ? scoped_key : module_key);
  for (guint i = 0; host_paths != NULL && host_paths[i] != NULL; i++)
    g_string_append_printf (key, "\n%s", host_paths[i]);

  if (g_hash_table_lookup_extended (self->sources_by_key, key->str, NULL, &index))
    return GPOINTER_TO_UINT (index);

  source = g_new0 (SpNameSource, 1);
  source->module = module;
  source->shared = !private && scoped == NULL && host_paths == NULL;
  source->processes = g_array_new (FALSE, FALSE, sizeof (SpNameScope));
  source->locations = g_array_new (FALSE, FALSE, sizeof (guint32));
  source->stored =
      scoped != NULL || private ? scoped : g_hash_table_lookup (self->stored_sets, module_key);
  source->found = sp_name_set_new (module);

  if (host_paths != NULL)
    {
      source->host_paths = g_steal_pointer (&host_paths);
      source->debug_dirs = sp_mount_table_list_debug_dirs (self->embedded.mounts, mounts_pid);
    }

  /* The recorder stores a JIT's status only once it has read the JIT's files to the end. Without a
   * status, they may hold more names.
   */
  if (module != NULL && private && sp_symbolizer_is_this_boot (self) &&
      (scoped == NULL || scoped->status == SP_MODULE_STATUS_UNKNOWN || self->improve))
    open_jit (self, source, process, time);

  g_hash_table_insert (self->sources_by_key, g_strdup (key->str),
                       GUINT_TO_POINTER (self->sources->len));
  g_ptr_array_add (self->sources, source);
  return self->sources->len - 1;
}

SpNameSource *
sp_symbolizer_ensure_source (SpSymbolizer *self, SpProcess *process, gint64 time, SpModule *module)
{
  guint64 use =
      (guint64) sp_process_get_id (process) << 32 | (module != NULL ? module->id : SP_ID_NONE);
  guint32 index = sp_id_map_lookup (&self->sources_by_use, use);

  if (index == SP_ID_NONE)
    {
      SpNameScope scope = { sp_process_get_pid (process), time };

      index = find_source (self, process, time, module);
      sp_id_map_insert (&self->sources_by_use, use, index);
      g_array_append_val (((SpNameSource *) self->sources->pdata[index])->processes, scope);
    }

  return self->sources->pdata[index];
}

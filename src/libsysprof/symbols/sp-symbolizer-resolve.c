/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-parallel-private.h"
#include "symbols/sp-symbolizer-state-private.h"

/* A capture's wall clock is cut to the second. */
#define WALL_SLACK_USEC G_USEC_PER_SEC

typedef struct
{
  SpNameSource *source;
  GArray *offsets;
  SpBinary *binary;
} Task;

typedef struct
{
  SpSymbolizer *symbolizer;
  GArray *tasks;
  guint n_done; /* atomic */
  GThread *caller;
  SpProgressFunc progress;
  gpointer progress_data;
  GCancellable *cancellable;
} Work;

static void
clear_task (gpointer data)
{
  g_array_unref (((Task *) data)->offsets);
  g_clear_object (&((Task *) data)->binary);
}

static inline guint32
get_id (const SpNameSource *source, guint index)
{
  return g_array_index (source->locations, guint32, index);
}

static inline SpNameRef *
get_ref (SpSymbolizer *self, guint32 id)
{
  return &g_array_index (self->refs, SpNameRef, id);
}

static const SpNameEntry *
get_bundled (SpSymbolizer *self, const SpNameSource *source, guint32 id)
{
  if (get_ref (self, id)->disputed)
    return NULL;

  return sp_name_set_lookup (source->bundled, sp_symbolizer_get_location (self, id)->offset);
}

/* Whether this machine may know more than the capture about every address of @source. */
static gboolean
wants_everything (SpSymbolizer *self, const SpNameSource *source)
{
  const SpNameSet *stored = source->stored;

  if (stored != NULL)
    return self->improve && source->module->kind != SP_MODULE_KERNEL &&
           (stored->status != SP_MODULE_STATUS_DEBUG_INFO || stored->notices->len > 0);

  if (self->improve || source->module->build_id != NULL)
    return TRUE;

  /* If GNOME Sysprof's bundle lacks any name, look up all addresses in the local file. That allows
   * checking the file against the bundle, and gives all names the same style.
   */
  for (guint i = 0; i < source->locations->len; i++)
    if (get_bundled (self, source, get_id (source, i)) == NULL)
      return TRUE;

  return FALSE;
}

static GArray *
list_wanted_offsets (SpSymbolizer *self, const SpNameSource *source)
{
  GArray *offsets = g_array_new (FALSE, FALSE, sizeof (guint64));
  const SpNameSet *stored = source->stored;
  gboolean everything;

  if (source->module == NULL || source->module->kind == SP_MODULE_ANONYMOUS ||
      sp_module_is_of_runtime (source->module))
    return offsets;

  everything = wants_everything (self, source);

  /* If the recorder could not read the file, only a build ID can prove that a file found now is the
   * same one.
   */
  if (!everything && (stored == NULL || (stored->status < SP_MODULE_STATUS_STRIPPED &&
                                         source->module->build_id == NULL)))
    return offsets;

  /* Kernel names that apply to only some processes come from a merged capture. Its clock cannot
   * tell us whether that kernel is the one running now.
   */
  if (source->module->kind == SP_MODULE_KERNEL && !source->shared)
    return offsets;

  for (guint i = 0; i < source->locations->len; i++)
    if (everything || get_ref (self, get_id (source, i))->entry == SP_ID_NONE)
      g_array_append_val (offsets, sp_symbolizer_get_location (self, get_id (source, i))->offset);

  return offsets;
}

static SpKernelSymbols *
open_kernel (SpSymbolizer *self)
{
  g_autoptr (GBytes) text = sp_embedded_names_take_kallsyms (&self->embedded);
  g_autoptr (SpKernelSymbols) kernel = NULL;
  g_autofree char *build_id = NULL;
  gboolean same_build;

  if (text != NULL)
    return sp_kernel_symbols_new_for_text (text);

  build_id = self->kernel_build_id != NULL ? sp_kernel_dup_build_id () : NULL;
  same_build = build_id != NULL && g_str_has_prefix (self->kernel_build_id, build_id);
  if (build_id != NULL && !same_build)
    return NULL;

  kernel = sp_kernel_symbols_new ();
  if (sp_symbolizer_is_this_boot (self) ||
      (same_build && self->kernel_symbol != NULL &&
       sp_kernel_symbols_relocate (kernel, self->kernel_symbol, self->kernel_address)))
    return g_steal_pointer (&kernel);

  return NULL;
}

static SpBinary *
find_binary (SpSymbolizer *self, const SpNameSource *source, const Work *fetch, GError **error)
{
  SpBinary *opened = sp_module_get_binary (source->module);
  gint64 end = sp_symbolizer_to_wall (self, self->end_time);
  SpBinaryRequest request = {
    .path = source->module->path,
    .build_id = source->module->build_id,
    .inode = source->module->inode,
    .not_after = end != 0 ? end + WALL_SLACK_USEC : 0,
    .host_paths = (const char *const *) source->host_paths,
    .debug_dirs = (const char *const *) source->debug_dirs,
  };

  if (opened != NULL && fetch == NULL)
    return g_object_ref (opened);

  if (source->module->kind == SP_MODULE_VDSO && request.build_id == NULL &&
      sp_symbolizer_is_this_boot (self))
    return sp_binary_new_for_vdso (self->options, error);

  /* The process saw another file system. The host's file at the same path may be a different one,
   * and without a build ID we could not detect that.
   */
  if (source->host_paths != NULL && request.build_id == NULL)
    {
      guint n_paths = g_strv_length (source->host_paths);

      if (n_paths > 0)
        request.path = source->host_paths[n_paths - 1];
      else if (request.inode == 0 && sp_symbol_options_get_sysroot (self->options) == NULL)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, "%s is out of the host's reach",
                       request.path);
          return NULL;
        }
    }

  if (fetch != NULL)
    return sp_binary_store_fetch (self->store, &request, fetch->progress, fetch->progress_data,
                                  fetch->cancellable, error);

  return sp_binary_store_find (self->store, &request, error);
}

static gboolean
names_agree (const char *a, const char *b)
{
  g_autofree char *short_a = g_strndup (a, strcspn (a, "(<.@"));
  g_autofree char *short_b = g_strndup (b, strcspn (b, "(<.@"));

  /* Of two aliases, such as malloc and __libc_malloc, one usually contains the other. */
  return strstr (a, short_b) != NULL || strstr (b, short_a) != NULL || g_str_has_prefix (a, "_Z") ||
         g_str_has_prefix (a, "_R");
}

/* Whether the names @found in a local file mostly disagree with the @recorded ones. For a file
 * without a build ID, that shows it is not the one that ran.
 */
static gboolean
contradicts (const SpNameSet *found, const SpNameSet *recorded)
{
  guint n_compared = 0, n_agreed = 0;

  for (guint i = 0; recorded != NULL && i < found->entries->len; i++)
    {
      const SpNameEntry *entry = sp_name_set_get_entry (found, i);
      const SpNameEntry *other = sp_name_set_lookup (recorded, entry->offset);
      SpLocation now, then;

      if (other == NULL || other->name.n_frames == 0)
        continue;

      sp_name_set_fill (found, entry, &now);
      sp_name_set_fill (recorded, other, &then);
      if (now.n_frames == 0)
        continue;

      n_compared++;
      n_agreed += names_agree (then.frames[then.n_frames - 1].function,
                               now.frames[now.n_frames - 1].function);
    }

  return n_agreed * 2 < n_compared;
}

static gboolean
has_disputes (SpSymbolizer *self, const SpNameSource *source)
{
  for (guint i = 0; i < source->locations->len; i++)
    if (get_ref (self, get_id (source, i))->disputed)
      return TRUE;

  return FALSE;
}

static void
name_file (SpSymbolizer *self, Task *task, GCancellable *cancellable)
{
  SpNameSource *source = task->source;
  const SpModule *module = source->module;
  g_autoptr (GError) error = NULL;

  if (task->binary == NULL && (task->binary = find_binary (self, source, NULL, &error)) == NULL)
    {
      sp_name_set_fail (source->found, error);
      return;
    }

  sp_name_set_add_binary (source->found, task->binary,
                          sp_symbol_options_get_inlines (self->options),
                          (const guint64 *) task->offsets->data, task->offsets->len, cancellable);
  if (module->build_id != NULL)
    return;

  if (contradicts (source->found, source->stored) ||
      (contradicts (source->found, source->bundled) && !has_disputes (self, source)))
    {
      sp_name_set_free (source->found);
      source->found = sp_name_set_new (module);
      error = g_error_new (G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
                           "%s has other functions than the file that was recorded",
                           sp_binary_get_path (task->binary));
      sp_name_set_fail (source->found, error);
    }
  else if (module->inode == 0 && source->bundled == NULL && source->stored == NULL &&
           !sp_symbolizer_is_this_boot (self))
    {
      sp_name_set_add_notice (
          source->found,
          "The recording has neither names nor build IDs for some files, so their names come from "
          "this machine. They are right only if it has the very files that ran.");
    }
}

static void
run_task (guint index, gpointer data)
{
  Work *work = data;
  SpSymbolizer *self = work->symbolizer;
  Task *task = &g_array_index (work->tasks, Task, index);

  if (g_cancellable_is_cancelled (work->cancellable))
    return;

  if (work->progress != NULL && g_thread_self () == work->caller)
    {
      g_autofree char *name = g_filename_display_basename (task->source->module->path);
      g_autofree char *message = g_strdup_printf ("Reading the symbols of %s", name);

      work->progress ((double) g_atomic_int_get (&work->n_done) / work->tasks->len, message,
                      work->progress_data);
    }

  if (task->source->module->kind != SP_MODULE_KERNEL)
    name_file (self, task, work->cancellable);
  else if ((self->kernel = open_kernel (self)) != NULL)
    sp_kernel_symbols_resolve (self->kernel, (const guint64 *) task->offsets->data,
                               task->offsets->len, task->source->found);
  else
    task->source->found->status = SP_MODULE_STATUS_MISMATCH;

  g_atomic_int_inc (&work->n_done);
}

/* Gives the location @id the best of its available names, and returns the set that it came from, or
 * NULL.
 */
static const SpNameSet *
choose_name (SpSymbolizer *self, const SpNameSource *source, guint32 id)
{
  SpLocation *location = &g_array_index (self->locations, SpLocation, id);
  const SpNameRef *ref = get_ref (self, id);
  const SpNameSet *set = ref->stored ? source->stored : source->found;
  const SpNameEntry *best = sp_name_set_get_entry (set, ref->entry);
  const SpNameEntry *other;

  if (source->module != NULL && source->module->kind != SP_MODULE_ANONYMOUS &&
      (other = sp_name_set_lookup (source->found, location->offset)) != NULL &&
      (best == NULL || other->name.n_frames > best->name.n_frames ||
       (other->name.n_frames == best->name.n_frames && source->found->status >= set->status)))
    {
      set = source->found;
      best = other;
    }

  if ((best == NULL || best->name.n_frames == 0) &&
      (other = get_bundled (self, source, id)) != NULL)
    {
      set = source->bundled;
      best = other;
    }

  if (best != NULL)
    sp_name_set_fill (set, best, location);

  return best != NULL ? set : NULL;
}

static void
finish_source (SpSymbolizer *self, SpNameSource *source)
{
  SpNameSet *found = source->found;
  const SpNameSet *stored = source->stored;
  guint n_unnamed = 0, n_bundled = 0;

  for (guint i = 0; i < source->locations->len; i++)
    {
      const SpNameSet *set = choose_name (self, source, get_id (source, i));

      n_bundled += set != NULL && set == source->bundled;
      n_unnamed += sp_symbolizer_get_location (self, get_id (source, i))->n_frames == 0;
    }

  /* A failure to read the file on this machine is not reported if every address has a name anyway.
   */
  if (found->status < SP_MODULE_STATUS_STRIPPED && n_unnamed == 0 && !self->improve &&
      source->jit == NULL)
    g_ptr_array_set_size (found->notices, 0);

  if (stored != NULL &&
      (found->status < SP_MODULE_STATUS_STRIPPED || found->status < stored->status))
    {
      if (!self->improve && stored->status != SP_MODULE_STATUS_UNKNOWN)
        g_ptr_array_set_size (found->notices, 0);
      if (stored->status != SP_MODULE_STATUS_UNKNOWN)
        found->status = stored->status;
      for (guint i = 0; i < stored->notices->len; i++)
        sp_name_set_add_notice (found, "%s", (const char *) stored->notices->pdata[i]);
    }

  if (found->status < SP_MODULE_STATUS_SYMBOLS && n_unnamed == 0 &&
      (n_bundled > 0 || found->status < SP_MODULE_STATUS_STRIPPED))
    found->status = SP_MODULE_STATUS_SYMBOLS;
  else if (found->status == SP_MODULE_STATUS_UNKNOWN)
    found->status = SP_MODULE_STATUS_MISSING;

  if (source->module != NULL)
    sp_id_map_insert (&self->statuses, source->module->id,
                      MIN (found->status, sp_id_map_lookup (&self->statuses, source->module->id)));
}

static void
collect_notices (SpSymbolizer *self, const SpNameSet *set, GHashTable *seen)
{
  for (guint i = 0; i < set->notices->len; i++)
    if (g_hash_table_add (seen, set->notices->pdata[i]))
      g_ptr_array_add (self->notices, g_strdup (set->notices->pdata[i]));
}

static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  const Task *left = a, *right = b;

  return (left->offsets->len < right->offsets->len) - (left->offsets->len > right->offsets->len);
}

gboolean
sp_symbolizer_resolve (SpSymbolizer *self,
                       SpProgressFunc progress,
                       gpointer progress_data,
                       GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (Task));
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  Work work = { self, tasks, 0, g_thread_self (), progress, progress_data, cancellable };

  g_array_set_clear_func (tasks, clear_task);
  for (guint i = 0; i < self->sources->len; i++)
    {
      Task task = { self->sources->pdata[i], list_wanted_offsets (self, self->sources->pdata[i]) };

      if (task.offsets->len > 0)
        g_array_append_val (tasks, task);
      else
        clear_task (&task);
    }
  g_array_sort (tasks, compare_tasks);

  for (guint i = 0; i < tasks->len && sp_binary_store_can_fetch (self->store); i++)
    {
      Task *task = &g_array_index (tasks, Task, i);

      if (task->source->module->kind == SP_MODULE_FILE && !g_cancellable_is_cancelled (cancellable))
        task->binary = find_binary (self, task->source, &work, NULL);
    }

  sp_parallel_for (tasks->len, run_task, &work);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;

  /* Keep the binaries, because they own the strings of the names. */
  for (guint i = 0; i < tasks->len; i++)
    g_array_index (tasks, Task, i).source->binary =
        g_steal_pointer (&g_array_index (tasks, Task, i).binary);

  collect_notices (self, self->embedded.report, seen);
  for (guint i = 0; i < self->sources->len; i++)
    {
      SpNameSource *source = self->sources->pdata[i];

      finish_source (self, source);
      collect_notices (self, source->found, seen);
    }

  return TRUE;
}

static gint64
get_since (SpSymbolizer *self, const SpNameSource *source, guint32 id, gint64 time_shift)
{
  const SpNameRef *ref = get_ref (self, id);
  const SpNameEntry *entry =
      sp_name_set_get_entry (ref->stored ? source->stored : source->found, ref->entry);

  return entry != NULL && entry->since != SP_NAME_ALWAYS
             ? (gint64) ((guint64) entry->since + time_shift)
             : SP_NAME_ALWAYS;
}

void
sp_symbolizer_write (SpSymbolizer *self,
                     SpCaptureWriter *writer,
                     gint64 time_shift,
                     SpPidMapFunc map_pid,
                     gpointer map_pid_data,
                     gboolean isolate)
{
  g_autoptr (GPtrArray) sets = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_name_set_free);

  for (guint i = 0; i < self->sources->len; i++)
    {
      const SpNameSource *source = self->sources->pdata[i];
      SpNameSet *set;

      if (source->locations->len == 0)
        continue;

      g_ptr_array_add (sets, set = sp_name_set_new (source->module));
      set->status = source->found->status;
      g_ptr_array_extend (set->notices, source->found->notices,
                          (GCopyFunc) (void (*) (void)) g_strdup, NULL);

      for (guint j = 0; (isolate || !source->shared) && j < source->processes->len; j++)
        {
          SpNameScope scope = g_array_index (source->processes, SpNameScope, j);

          scope.time = (guint64) scope.time + time_shift;
          if (map_pid != NULL)
            scope.pid = map_pid (scope.pid, map_pid_data);
          g_array_append_val (set->scopes, scope);
        }

      for (guint j = 0; j < source->locations->len; j++)
        {
          const SpLocation *location = sp_symbolizer_get_location (self, get_id (source, j));

          if (location->n_frames > 0 || set->status >= SP_MODULE_STATUS_STRIPPED)
            sp_name_set_add (set, get_since (self, source, get_id (source, j), time_shift),
                             location);
        }
    }

  sp_names_block_write (writer, (guint64) self->end_time + time_shift, sets);
}

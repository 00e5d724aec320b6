/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "history/sp-run-history.h"
#include "runs/sp-choices.h"
#include "sp-settings.h"

#define PREFIX "run-"

struct _SpRunHistory
{
  GObject parent_instance;

  /* By folder. Tabs and lists share one object for each run, so that all see its changes. */
  GHashTable *entries;
};

G_DEFINE_FINAL_TYPE (SpRunHistory, sp_run_history, G_TYPE_OBJECT)

static guint changed_signal;

SpRunHistory *
sp_run_history (void)
{
  static SpRunHistory *self;

  return self = self ?: g_object_new (SP_TYPE_RUN_HISTORY, NULL);
}

static void
emit_changed (void)
{
  g_signal_emit (sp_run_history (), changed_signal, 0);
}

static char *
dup_root (void)
{
  return g_build_filename (g_get_user_state_dir (), GETTEXT_PACKAGE, "history", NULL);
}

SpHistoryEntry *
sp_run_history_find (const char *folder)
{
  return g_hash_table_lookup (sp_run_history ()->entries, folder);
}

static SpHistoryEntry *
load_entry (const char *folder)
{
  SpHistoryEntry *entry = sp_run_history_find (folder);

  if (entry != NULL)
    {
      sp_history_entry_reload (entry);
      return entry;
    }

  entry = sp_history_entry_new (folder);
  g_hash_table_insert (sp_run_history ()->entries, entry->folder, entry);
  g_signal_connect (entry, "changed", emit_changed, NULL);
  return entry;
}

static int
compare_dates (gconstpointer a, gconstpointer b)
{
  const SpHistoryEntry *left = *(SpHistoryEntry *const *) a, *right = *(SpHistoryEntry *const *) b;

  return (left->date < right->date) - (left->date > right->date);
}

GPtrArray *
sp_run_history_list (void)
{
  GPtrArray *list = g_ptr_array_new_with_free_func (g_object_unref);
  g_autofree char *root = dup_root ();
  g_autoptr (GDir) dir = g_dir_open (root, 0, NULL);

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *folder = g_build_filename (root, name, NULL);
      GStatBuf info;

      if (g_str_has_prefix (name, PREFIX) && g_lstat (folder, &info) == 0 && S_ISDIR (info.st_mode))
        g_ptr_array_add (list, g_object_ref (load_entry (folder)));
    }

  g_ptr_array_sort (list, compare_dates);
  return list;
}

SpHistoryEntry *
sp_run_history_add (const SpRecipe *recipe, GError **error)
{
  g_autofree char *root = dup_root ();
  g_autofree char *folder = g_build_filename (root, PREFIX "XXXXXX", NULL);
  g_autoptr (SpHistoryEntry) entry = NULL;

  if (g_mkdir_with_parents (root, 0700) != 0 || g_mkdtemp (folder) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", root, g_strerror (errno));
      return NULL;
    }

  entry = g_object_ref (load_entry (folder));
  sp_history_entry_hold (entry);
  g_free (entry->title);
  g_free (entry->description);
  g_variant_unref (entry->choices);
  entry->date = g_get_real_time ();
  entry->title = sp_mask_secrets (recipe->name);
  entry->description = sp_mask_secrets (recipe->description);
  entry->choices = sp_choices_mask (recipe->choices);
  if (sp_history_entry_save (entry, error))
    return g_steal_pointer (&entry);

  sp_history_entry_release (entry);
  sp_run_history_remove (entry);
  return NULL;
}

static void
drop (SpHistoryEntry *entry)
{
  sp_history_entry_delete_files (entry);
  g_hash_table_remove (sp_run_history ()->entries, entry->folder);
}

void
sp_run_history_remove (SpHistoryEntry *entry)
{
  drop (entry);
  emit_changed ();
}

guint64
sp_run_history_get_quota (void)
{
  return (guint64) g_settings_get_uint (sp_settings (), "history-size") * 1000 * 1000;
}

void
sp_run_history_trim (void)
{
  g_autoptr (GPtrArray) entries = sp_run_history_list ();
  guint64 size = 0;
  guint n_runs = 0;

  for (guint i = 0; i < entries->len; i++)
    {
      SpHistoryEntry *entry = entries->pdata[i];
      guint64 own;

      if (entry->is_pinned || entry->name[0] != 0)
        continue;

      /* A run that is larger than the whole quota takes no smaller ones with it. */
      own = sp_history_entry_measure (entry);
      size += own <= sp_run_history_get_quota () ? own : 0;
      if (++n_runs > 1 &&
          (n_runs > SP_RUN_HISTORY_MAX_RUNS || MAX (size, own) > sp_run_history_get_quota ()) &&
          !sp_history_entry_is_in_use (entry))
        drop (entry);
    }

  emit_changed ();
}

static void
sp_run_history_class_init (SpRunHistoryClass *klass)
{
  changed_signal = g_signal_new ("changed", SP_TYPE_RUN_HISTORY, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
sp_run_history_init (SpRunHistory *self)
{
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_object_unref);
}

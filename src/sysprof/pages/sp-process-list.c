/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <unistd.h>

#include "pages/sp-process-list.h"

G_DEFINE_FINAL_TYPE (SpProcessItem, sp_process_item, G_TYPE_OBJECT)

static guint changed_signal;

static void
sp_process_item_finalize (GObject *object)
{
  g_object_unref (SP_PROCESS_ITEM (object)->info);
  G_OBJECT_CLASS (sp_process_item_parent_class)->finalize (object);
}

static void
sp_process_item_class_init (SpProcessItemClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_process_item_finalize;
  changed_signal = g_signal_new ("changed", SP_TYPE_PROCESS_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
sp_process_item_init (SpProcessItem *self)
{
}

void
sp_process_item_set_picked (SpProcessItem *self, gboolean picked)
{
  self->picked = picked && !self->ended;
  g_signal_emit (self, changed_signal, 0);
}

static int
compare_items (gconstpointer a_pointer, gconstpointer b_pointer)
{
  const SpProcessItem *a = *(SpProcessItem *const *) a_pointer;
  const SpProcessItem *b = *(SpProcessItem *const *) b_pointer;
  gint64 a_time = sp_process_info_get_cpu_time (a->info);
  gint64 b_time = sp_process_info_get_cpu_time (b->info);

  if (a->cpus != b->cpus)
    return a->cpus > b->cpus ? -1 : 1;
  if (a_time != b_time)
    return a_time > b_time ? -1 : 1;
  return sp_process_info_get_pid (a->info) - sp_process_info_get_pid (b->info);
}

/* Updates the item from its process in @by_pid, and removes that entry. If the process has less CPU
 * time than before, its pid has been reused.
 */
static void
update_item (SpProcessItem *self, GHashTable *by_pid, double seconds)
{
  gpointer pid = GINT_TO_POINTER (sp_process_info_get_pid (self->info));
  SpProcessInfo *info = self->ended ? NULL : g_hash_table_lookup (by_pid, pid);
  gint64 used =
      info != NULL ? sp_process_info_get_cpu_time (info) - sp_process_info_get_cpu_time (self->info)
                   : -1;

  self->ended = used < 0;
  self->cpus = self->ended ? 0 : used / 1e9 / seconds;
  if (!self->ended)
    {
      g_set_object (&self->info, info);
      g_hash_table_remove (by_pid, pid);
    }
  sp_process_item_set_picked (self, self->picked);
}

void
sp_process_list_update (GListStore *store, GPtrArray *infos, double seconds, gboolean keep_order)
{
  g_autoptr (GHashTable) by_pid = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_object_unref);
  guint n_before = g_list_model_get_n_items (G_LIST_MODEL (store));
  GHashTableIter iter;
  gpointer info;

  for (guint i = 0; i < infos->len; i++)
    g_hash_table_insert (by_pid, GINT_TO_POINTER (sp_process_info_get_pid (infos->pdata[i])),
                         infos->pdata[i]);
  g_hash_table_remove (by_pid, GINT_TO_POINTER (getpid ()));

  for (guint i = 0; i < n_before; i++)
    {
      g_autoptr (SpProcessItem) item = g_list_model_get_item (G_LIST_MODEL (store), i);

      update_item (item, by_pid, seconds);
      if (!keep_order && !item->ended)
        g_ptr_array_add (items, g_steal_pointer (&item));
    }

  g_hash_table_iter_init (&iter, by_pid);
  while (g_hash_table_iter_next (&iter, NULL, &info))
    {
      SpProcessItem *item = g_object_new (SP_TYPE_PROCESS_ITEM, NULL);

      item->info = g_object_ref (info);
      g_ptr_array_add (items, item);
    }

  g_ptr_array_sort (items, compare_items);
  g_list_store_splice (store, keep_order ? n_before : 0, keep_order ? 0 : n_before, items->pdata,
                       items->len);
}

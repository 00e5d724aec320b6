/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* A running process, and whether the user has picked it. Signal: "changed" (). */
#define SP_TYPE_PROCESS_ITEM (sp_process_item_get_type ())
G_DECLARE_FINAL_TYPE (SpProcessItem, sp_process_item, SP, PROCESS_ITEM, GObject)

struct _SpProcessItem
{
  GObject parent_instance;

  SpProcessInfo *info;
  double cpus; /* the CPUs that it kept busy since the previous listing */
  gboolean picked;
  gboolean ended;
};

void sp_process_item_set_picked (SpProcessItem *self, gboolean picked);

/* Brings @store (of SpProcessItem) up to date with @infos (of SpProcessInfo), listed @seconds after
 * the ones before. The busiest come first. With @keep_order no item is moved or removed, so that
 * the list does not shift under the pointer.
 */
void
sp_process_list_update (GListStore *store, GPtrArray *infos, double seconds, gboolean keep_order);

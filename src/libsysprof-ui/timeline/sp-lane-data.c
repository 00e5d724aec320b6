/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "timeline/sp-lane-data-private.h"

SpLaneData *
sp_lane_data_new (SpDocument *document, const SpQuery *query, guint function, const SpLaneData *old)
{
  SpLaneData *self = g_new0 (SpLaneData, 1);

  self->document = g_object_ref (document);
  self->function = function;
  self->query = sp_query_copy (query);
  sp_query_set_time_range (self->query, G_MININT64, G_MAXINT64);
  sp_query_set_collapse_recursion (self->query, FALSE);
  sp_query_set_own_code_only (self->query, FALSE);
  sp_query_remove_filters (self->query, SP_FILTER_KIND_HIDE);

  if (old != NULL && old->document == document)
    {
      g_set_object (&self->wall, old->wall);
      g_set_object (&self->off_cpu, old->off_cpu);
      g_set_object (&self->runnable, old->runnable);
    }

  if (old != NULL && old->document == document &&
      g_strcmp0 (sp_query_get_metric (old->query), sp_query_get_metric (query)) == 0)
    {
      g_set_object (&self->all, old->all);
      if (sp_query_equal (old->query, self->query))
        g_set_object (&self->passing, old->passing);
    }

  return self;
}

void
sp_lane_data_free (gpointer data)
{
  g_autofree SpLaneData *self = data;

  g_clear_object (&self->document);
  g_clear_pointer (&self->query, sp_query_free);
  g_clear_object (&self->all);
  g_clear_object (&self->passing);
  g_clear_object (&self->lit);
  g_clear_object (&self->wall);
  g_clear_object (&self->off_cpu);
  g_clear_object (&self->runnable);
  g_clear_pointer (&self->list, sp_lane_list_free);
}

gboolean
sp_lane_data_equal (const SpLaneData *self, const SpLaneData *other)
{
  return self->document == other->document && self->function == other->function &&
         sp_query_equal (self->query, other->query);
}

static void
complete_states (SpLaneData *self, GCancellable *cancellable)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpLanes) wall = NULL, off_cpu = NULL;

  sp_query_set_metric (query, "wall");
  wall = sp_lanes_new (self->document, query, cancellable, NULL);
  sp_query_set_metric (query, "off-cpu");
  off_cpu = sp_lanes_new (self->document, query, cancellable, NULL);
  if (wall == NULL || off_cpu == NULL || !sp_lanes_get_metric (wall)->has_spans)
    return;

  sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "^\\[runnable\\]$", NULL);
  if ((self->runnable = sp_lanes_new (self->document, query, cancellable, NULL)) == NULL)
    return;

  self->wall = g_steal_pointer (&wall);
  self->off_cpu = g_steal_pointer (&off_cpu);
}

void
sp_lane_data_complete (gpointer data, GCancellable *cancellable)
{
  SpLaneData *self = data;
  g_autoptr (SpQuery) whole = sp_query_new ();
  g_autoptr (SpQuery) lit = sp_query_copy (self->query);

  if (self->all == NULL)
    {
      sp_query_set_metric (whole, sp_query_get_metric (self->query));
      self->all = sp_lanes_new (self->document, whole, cancellable, NULL);
      if (self->all == NULL)
        return;
      self->list = sp_lane_list_new (self->document, self->all);
    }

  if (self->wall == NULL)
    complete_states (self, cancellable);

  if (self->passing == NULL && sp_query_get_n_filters (self->query) > 0)
    self->passing = sp_lanes_new (self->document, self->query, cancellable, NULL);

  if (self->function != SP_NO_ID)
    {
      sp_query_add_function (lit, SP_FILTER_KIND_FOCUS, self->document, self->function);
      self->lit = sp_lanes_new (self->document, lit, cancellable, NULL);
    }
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "timeline/sp-lane-data-private.h"

static SpQuery *
path_query_new (const SpQuery *query)
{
  SpQuery *path = sp_query_copy (query);

  sp_query_set_metric (path, "critical-path");
  for (SpFilterKind kind = SP_FILTER_KIND_MARK; kind <= SP_FILTER_KIND_HIDE; kind++)
    sp_query_remove_filters (path, kind);

  return path;
}

static gboolean
have_same_path (const SpQuery *query, const SpQuery *other)
{
  g_autoptr (SpQuery) path = path_query_new (query);
  g_autoptr (SpQuery) other_path = path_query_new (other);

  return sp_query_equal (path, other_path);
}

SpLaneData *
sp_lane_data_new (SpDocument *document,
                  const SpQuery *query,
                  guint function,
                  gboolean groups_by_name,
                  const SpLaneData *old)
{
  SpLaneData *self = g_new0 (SpLaneData, 1);

  self->document = g_object_ref (document);
  self->function = function;
  self->groups_by_name = groups_by_name;
  self->query = sp_query_copy (query);
  sp_query_set_time_range (self->query, G_MININT64, G_MAXINT64);
  sp_query_set_collapse_recursion (self->query, FALSE);
  sp_query_set_own_code_only (self->query, FALSE);
  sp_query_remove_filters (self->query, SP_FILTER_KIND_HIDE);

  if (old != NULL && old->document == document)
    {
      self->states = old->states != NULL ? sp_state_index_ref (old->states) : NULL;
      if (have_same_path (old->query, self->query))
        g_set_object (&self->path, old->path);
    }

  if (old != NULL && old->document == document && old->groups_by_name == groups_by_name &&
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
  g_clear_object (&self->path);
  g_clear_pointer (&self->states, sp_state_index_unref);
  g_clear_pointer (&self->list, sp_lane_list_free);
}

gboolean
sp_lane_data_equal (const SpLaneData *self, const SpLaneData *other)
{
  return self->document == other->document && self->function == other->function &&
         self->groups_by_name == other->groups_by_name &&
         sp_query_equal (self->query, other->query);
}

gboolean
sp_lane_data_shows_states (const SpLaneData *self)
{
  return self->states != NULL && sp_metric_is_of_waits (sp_lanes_get_metric (self->all)->name);
}

SpLanes *
sp_lane_data_get_whole (const SpLaneData *self)
{
  return self->path != NULL && sp_metric_is_path (sp_lanes_get_metric (self->all)->name)
             ? self->path
             : self->all;
}

static void
complete_list (SpLaneData *self, const SpQuery *whole, GCancellable *cancellable)
{
  g_autoptr (SpQuery) query = sp_query_copy_without_idle (whole, self->document);
  g_autoptr (SpLanes) busy =
      query != NULL ? sp_lanes_new (self->document, query, cancellable, NULL) : NULL;

  self->list = sp_lane_list_new (self->document, busy != NULL ? busy : self->all, self->states,
                                 self->groups_by_name);
}

void
sp_lane_data_complete (gpointer data, GCancellable *cancellable)
{
  SpLaneData *self = data;
  g_autoptr (SpQuery) whole = sp_query_new ();
  g_autoptr (SpQuery) lit = sp_query_copy (self->query);
  g_autoptr (SpQuery) path = path_query_new (self->query);

  if (self->states == NULL)
    self->states = sp_state_index_new (self->document, cancellable);

  if (self->all == NULL)
    {
      sp_query_set_metric (whole, sp_query_get_metric (self->query));
      self->all = sp_lanes_new (self->document, whole, cancellable, NULL);
      if (self->all == NULL)
        return;
      complete_list (self, whole, cancellable);
    }

  if (self->path == NULL && self->states != NULL)
    self->path = sp_query_equal (path, whole)
                     ? g_object_ref (self->all)
                     : sp_lanes_new (self->document, path, cancellable, NULL);

  if (self->passing == NULL && sp_query_get_n_filters (self->query) > 0)
    self->passing = sp_lanes_new (self->document, self->query, cancellable, NULL);

  if (self->function != SP_NO_ID)
    {
      sp_query_add_function (lit, SP_FILTER_KIND_FOCUS, self->document, self->function);
      self->lit = sp_lanes_new (self->document, lit, cancellable, NULL);
    }
}

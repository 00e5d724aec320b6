/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What one lane shows, is called, and filters by. */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "timeline/sp-lane-list-private.h"

#define MAX_NAME_CHARS 80

char *
sp_lane_dup_shared_name (SpDocument *document, SpLaneType type, guint32 id)
{
  const char *name = type == SP_LANE_THREAD ? sp_document_get_thread (document, id)->name
                                            : sp_document_get_process (document, id)->name;
  gsize length = strlen (name);

  while (type == SP_LANE_THREAD && length > 1 &&
         strchr ("0123456789-_#:/. ", name[length - 1]) != NULL)
    length--;
  return g_strndup (name, length);
}

gboolean
sp_lane_has_rows (const SpLane *lane, SpLaneKind *kind)
{
  *kind = lane->type == SP_LANE_THREAD    ? SP_LANE_KIND_THREAD
          : lane->type == SP_LANE_PROCESS ? SP_LANE_KIND_PROCESS
                                          : SP_LANE_KIND_ALL;

  return lane->type <= SP_LANE_THREAD;
}

void
sp_lane_fill (const SpLane *lane,
              SpLanes *lanes,
              gint64 from,
              gint64 to,
              gint64 *weights,
              guint n_buckets)
{
  g_autofree gint64 *part = NULL;
  SpLaneKind kind;

  if (sp_lane_has_rows (lane, &kind))
    {
      sp_lanes_fill (lanes, kind, lane->id, from, to, weights, n_buckets);
      return;
    }

  part = g_new (gint64, n_buckets);
  memset (weights, 0, n_buckets * sizeof *weights);
  for (const SpLane *inner = lane + 1; inner <= lane + lane->n_inside; inner += 1 + inner->n_inside)
    {
      sp_lane_fill (inner, lanes, from, to, part, n_buckets);
      for (guint i = 0; i < n_buckets; i++)
        weights[i] += part[i];
    }
}

gpointer
sp_lane_get_key (const SpLane *lane)
{
  /* Namesakes have the id of their first member, which may be a process or a thread. */
  gsize type = lane->type == SP_LANE_NAMESAKES ? SP_LANE_MORE + lane[1].type : lane->type;

  return GSIZE_TO_POINTER ((gsize) lane->id * 16 + type);
}

gboolean
sp_lane_has_marks (const SpLane *lane)
{
  return lane->type == SP_LANE_MARK_GROUP || lane->type == SP_LANE_MARK_SERIES;
}

gboolean
sp_lane_has_values (const SpLane *lane)
{
  return lane->type == SP_LANE_COUNTER_GROUP || lane->type == SP_LANE_COUNTER;
}

static char *
format_more (const SpLane *lane)
{
  g_autofree char *count = sp_ui_format_count (lane->n_children);

  if (lane->id == SP_LANE_COUNTER)
    return g_strdup_printf (
        g_dngettext (GETTEXT_PACKAGE, "%s more counter", "%s more counters", lane->n_children),
        count);
  if (lane->id == SP_LANE_THREAD)
    return g_strdup_printf (
        g_dngettext (GETTEXT_PACKAGE, "%s more thread", "%s more threads", lane->n_children),
        count);

  return g_strdup_printf (
      g_dngettext (GETTEXT_PACKAGE, "%s more process", "%s more processes", lane->n_children),
      count);
}

char *
sp_lane_format (const SpLane *lane, SpDocument *document, char **detail)
{
  const char *name = _("All processes"), *other = NULL;
  g_autofree char *shared = NULL, *count = NULL;
  int number = 0;

  *detail = NULL;

  switch (lane->type)
    {
    case SP_LANE_PROCESS:
      name = sp_document_get_process (document, lane->id)->title;
      number = sp_document_get_process (document, lane->id)->pid;
      break;
    case SP_LANE_THREAD:
      name = sp_document_get_thread (document, lane->id)->name;
      number = sp_document_get_thread (document, lane->id)->tid;
      break;
    case SP_LANE_MARK_GROUP:
      name = sp_document_get_mark_series (document, lane->id)->group;
      other = _("marks");
      break;
    case SP_LANE_MARK_SERIES:
      name = sp_document_get_mark_series (document, lane->id)->name;
      other = lane->depth == 0 ? sp_document_get_mark_series (document, lane->id)->group : NULL;
      break;
    case SP_LANE_COUNTER_GROUP:
      name = sp_document_get_counter (document, lane->id)->category;
      other = sp_document_get_counter (document, lane->id)->name;
      break;
    case SP_LANE_COUNTER:
      name = sp_document_get_counter (document, lane->id)->name;
      break;
    case SP_LANE_NAMESAKES:
      name = shared = sp_lane_dup_shared_name (document, lane[1].type, lane->id);
      other = count = g_strdup_printf ("× %u", lane->n_children);
      break;

    case SP_LANE_MORE:
      return format_more (lane);
    default:
      break;
    }

  if (number > 0)
    *detail = g_strdup_printf ("%d", number);
  else if (other != NULL)
    *detail = sp_ui_format_line (other, MAX_NAME_CHARS);

  return sp_ui_format_line (name, MAX_NAME_CHARS);
}

static char *
get_mark_pattern (const SpLane *lane, SpDocument *document)
{
  const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, lane->id);
  g_autofree char *name = g_strconcat (
      series->group, "/", lane->type == SP_LANE_MARK_SERIES ? series->name : NULL, NULL);
  g_autofree char *escaped = g_regex_escape_string (name, -1);

  return g_strconcat ("^", escaped, lane->type == SP_LANE_MARK_SERIES ? "$" : NULL, NULL);
}

static SpFilterKind
get_filter_kind (const SpLane *lane)
{
  return sp_lane_has_marks (lane)       ? SP_FILTER_KIND_MARK
         : lane->type == SP_LANE_THREAD ? SP_FILTER_KIND_THREAD
                                        : SP_FILTER_KIND_PROCESS;
}

static int
find_filter (const SpLane *lane, SpDocument *document, const SpQuery *query)
{
  g_autofree char *pattern = sp_lane_has_marks (lane) ? get_mark_pattern (lane, document) : NULL;

  if (pattern == NULL && lane->type != SP_LANE_PROCESS && lane->type != SP_LANE_THREAD)
    return -1;

  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    if (sp_query_get_filter_kind (query, i) == get_filter_kind (lane) &&
        (pattern != NULL ? g_str_equal (pattern, sp_query_get_filter_text (query, i))
                         : sp_query_get_filter_number (query, i) == lane->id))
      return i;

  return -1;
}

gboolean
sp_lane_is_chosen (const SpLane *lane, SpDocument *document, const SpQuery *query)
{
  return find_filter (lane, document, query) >= 0;
}

void
sp_lane_toggle_filter (const SpLane *lane, SpDocument *document, SpQuery *query, gboolean extend)
{
  SpFilterKind kind = get_filter_kind (lane);
  int position = find_filter (lane, document, query);
  g_autofree char *pattern = NULL;

  if (sp_lane_has_values (lane) || lane->type == SP_LANE_MORE || lane->type == SP_LANE_NAMESAKES)
    return;

  if (position >= 0)
    {
      sp_query_remove_filter (query, position);
      return;
    }

  if (!extend)
    sp_query_remove_filters (query, kind);

  if (kind == SP_FILTER_KIND_MARK)
    {
      pattern = get_mark_pattern (lane, document);
      sp_query_add_pattern (query, kind, pattern, NULL);
      return;
    }

  /* A row must pass both the process and the thread filters. Remove those of the other kind, since
   * a process together with a thread of another process would match nothing.
   */
  sp_query_remove_filters (query, kind == SP_FILTER_KIND_THREAD ? SP_FILTER_KIND_PROCESS
                                                                : SP_FILTER_KIND_THREAD);
  if (lane->type != SP_LANE_TOTAL)
    sp_query_add_number (query, kind, lane->id);
}

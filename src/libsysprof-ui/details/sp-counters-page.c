/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-details-private.h"
#include "details/sp-time-chart-private.h"

/* A counter's statistics within the time range. Each value holds until the next one, and is
 * weighted by that duration in the mean.
 */
typedef struct
{
  gboolean known;
  double minimum, mean, maximum, last;
} Levels;

struct _SpCountersPage
{
  SpListPage parent_instance;

  SpTimeChart *chart;
  guint charted;
};

G_DEFINE_FINAL_TYPE (SpCountersPage, sp_counters_page, SP_TYPE_LIST_PAGE)

static const SpDocumentCounter *
get_counter (const SpListing *listing, guint row)
{
  return sp_document_get_counter (listing->document, row);
}

static Levels
measure (const SpListing *listing, guint row, gint64 from, gint64 to)
{
  const SpDocumentCounter *counter = get_counter (listing, row);
  Levels levels = { 0 };
  double covered = 0;

  levels.known = sp_document_get_counter_range (listing->document, row, from, to, &levels.minimum,
                                                &levels.maximum);
  for (gsize i = 0; i < counter->n_values && counter->times[i] < to; i++)
    {
      double held = (double) (i + 1 < counter->n_values ? MIN (counter->times[i + 1], to) : to) -
                    MAX (counter->times[i], from);

      levels.last = counter->values[i];
      if (held > 0)
        {
          covered += held;
          levels.mean += (levels.last - levels.mean) * (held / covered);
        }
    }
  return levels;
}

static int
compare_names (gconstpointer listing, guint a, guint b)
{
  int order = strcmp (get_counter (listing, a)->category, get_counter (listing, b)->category);

  return order != 0 ? order : SP_COMPARE (a, b);
}

static int
compare_names_reversed (gconstpointer listing, guint a, guint b)
{
  return -compare_names (listing, a, b);
}

static void
list_counters (SpListing *listing, GCancellable *cancellable)
{
  gint64 from, to;

  sp_listing_get_span (listing, &from, &to);
  listing->items = g_array_new (FALSE, FALSE, sizeof (Levels));
  for (guint i = 0; i < sp_document_get_n_counters (listing->document) &&
                    !g_cancellable_is_cancelled (cancellable);
       i++)
    {
      const SpDocumentCounter *counter = get_counter (listing, i);
      Levels levels = measure (listing, i, from, to);

      g_array_append_val (listing->items, levels);
      if (counter->n_values > 0 && (sp_matches_has_text (listing->matches, counter->name) ||
                                    sp_matches_has_text (listing->matches, counter->category)))
        g_array_append_val (listing->rows, i);
    }
  sp_listing_sort (listing, compare_names_reversed);
}

static void
name_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDocumentCounter *counter = get_counter (sp_list_page_get_listing (self), row);

  sp_cell_set_line (cell, counter->name);
  cell->detail = sp_ui_format_line (counter->category, 64);
  cell->color = sp_palette_series (row);
  if (counter->description[0] != '\0')
    cell->tooltip = sp_ui_format_line (counter->description, 200);
}

#define DEFINE_LEVEL_COLUMN(field)                                                 \
  SP_DEFINE_ITEM_COMPARE (compare_##field, Levels, field)                          \
  static void field##_cell (gpointer self, guint row, SpCell *cell)                \
  {                                                                                \
    const SpListing *listing = sp_list_page_get_listing (self);                    \
    const Levels *levels = sp_listing_item (listing, Levels, row);                 \
                                                                                   \
    if (levels->known)                                                             \
      cell->text = sp_ui_format_level (get_counter (listing, row), levels->field); \
  }

DEFINE_LEVEL_COLUMN (minimum)
DEFINE_LEVEL_COLUMN (mean)
DEFINE_LEVEL_COLUMN (maximum)
DEFINE_LEVEL_COLUMN (last)

static const SpColumn columns[] = {
  { N_ ("Counter"), SP_COLUMN_TEXT, 0, name_cell, compare_names },
  { N_ ("Minimum"), SP_COLUMN_NUMBER, 10, minimum_cell, compare_minimum },
  { N_ ("Mean"), SP_COLUMN_NUMBER, 10, mean_cell, compare_mean },
  { N_ ("Maximum"), SP_COLUMN_NUMBER, 10, maximum_cell, compare_maximum },
  { N_ ("Last"), SP_COLUMN_NUMBER, 10, last_cell, compare_last },
};

static gboolean
chart_get (gpointer owner, gint64 from, gint64 to, SpChartPoint *point)
{
  double minimum;

  return sp_document_get_counter_range (sp_list_page_get_listing (owner)->document,
                                        SP_COUNTERS_PAGE (owner)->charted, from, to, &minimum,
                                        &point->value);
}

static char *
chart_format (gpointer owner, double value)
{
  return sp_ui_format_level (
      get_counter (sp_list_page_get_listing (owner), SP_COUNTERS_PAGE (owner)->charted), value);
}

static void
show_details (SpListPage *page, guint row)
{
  SpCountersPage *self = SP_COUNTERS_PAGE (page);
  const SpListing *listing = sp_list_page_get_listing (self);
  const Levels *levels = sp_listing_item (listing, Levels, row);
  SpChartSource source = { .minimum = levels->minimum,
                           .maximum = levels->maximum,
                           .color = row,
                           .get = chart_get,
                           .format = chart_format };

  if (levels->known && levels->minimum < levels->maximum)
    {
      source.guides[0].label = _("Mean");
      source.guides[0].value = levels->mean;
    }
  self->charted = row;
  sp_listing_get_span (listing, &source.from, &source.to);
  sp_time_chart_set_source (self->chart, &source, get_counter (listing, row)->name);
}

static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));

  for (guint i = 0; i < sp_document_get_n_counters (document); i++)
    if (sp_document_get_counter (document, i)->n_values > 0)
      return TRUE;
  return FALSE;
}

static void
sp_counters_page_constructed (GObject *object)
{
  SpCountersPage *self = SP_COUNTERS_PAGE (object);

  G_OBJECT_CLASS (sp_counters_page_parent_class)->constructed (object);

  self->chart = SP_TIME_CHART (sp_time_chart_new (self));
  sp_list_page_set_details (SP_LIST_PAGE (self), GTK_WIDGET (self->chart));
  sp_table_set_natural_order (sp_list_page_get_table (SP_LIST_PAGE (self)), 0, GTK_SORT_ASCENDING);
}

static void
sp_counters_page_class_init (SpCountersPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_counters_page_constructed;
  page_class->name = "counters";
  page_class->title = N_ ("Counters");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No counter matches the search");
  list_class->list = list_counters;
  list_class->show_details = show_details;
  list_class->is_index = TRUE;
}

static void
sp_counters_page_init (SpCountersPage *self)
{
}

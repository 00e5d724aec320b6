/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"
#include "details/sp-time-chart-private.h"
#include "sp-compat-private.h"

/* To draw the chart quickly, marks are grouped in runs of this many, and the longest of each run is
 * kept.
 */
#define RUN_LENGTH 256

struct _SpMarksPage
{
  SpListPage parent_instance;

  SpTimeChart *chart;
  SpTable *marks;
  GtkWidget *bar;

  /* Picking a mark narrows the query to the mark's time range, pick_from to pick_to. This page goes
   * on showing the range from before the pick, outer_from to outer_to.
   */
  gboolean has_pick;
  gint64 pick_from, pick_to;
  gint64 outer_from, outer_to;
};

G_DEFINE_FINAL_TYPE (SpMarksPage, sp_marks_page, SP_TYPE_LIST_PAGE)

static const SpDocumentMarkSeries *
get_series (const SpListing *listing, guint row)
{
  return sp_document_get_mark_series (listing->document, row);
}

static const SpDocumentMark *
get_mark (const SpListing *listing, guint row)
{
  return sp_document_get_mark (listing->document, row);
}

/* An instant is treated as lasting a nanosecond, so that a time range can contain it. */
static gint64
get_end (const SpDocumentMark *mark)
{
  gint64 end;

  return __builtin_add_overflow (mark->time, MAX (mark->duration, 1), &end) ? G_MAXINT64 : end;
}

#define DEFINE_DURATION_COLUMN(field)                                                       \
  SP_DEFINE_ITEM_COMPARE (compare_##field, SpMarkStatistics, field)                         \
  static void field##_cell (gpointer self, guint row, SpCell *cell)                         \
  {                                                                                         \
    const SpMarkStatistics *statistics =                                                    \
        sp_listing_item (sp_list_page_get_listing (self), SpMarkStatistics, row);           \
                                                                                            \
    cell->dimmed = statistics->maximum == 0;                                                \
    cell->text = cell->dimmed ? g_strdup ("–") : sp_ui_format_duration (statistics->field); \
  }

DEFINE_DURATION_COLUMN (total)
DEFINE_DURATION_COLUMN (median)
DEFINE_DURATION_COLUMN (p99)
DEFINE_DURATION_COLUMN (maximum)
SP_DEFINE_ITEM_COMPARE (compare_count, SpMarkStatistics, count)

static void
name_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDocumentMarkSeries *series = get_series (sp_list_page_get_listing (self), row);

  sp_cell_set_line (cell, series->name);
  cell->detail = sp_ui_format_line (series->group, 64);
  cell->color = sp_palette_series (row);
}

static void
count_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_count (
      sp_listing_item (sp_list_page_get_listing (self), SpMarkStatistics, row)->count);
}

static const SpColumn columns[] = {
  { N_ ("Mark"), SP_COLUMN_TEXT, 0, name_cell, sp_compare_rows },
  { N_ ("Count"), SP_COLUMN_NUMBER, 8, count_cell, compare_count },
  { N_ ("Total"), SP_COLUMN_NUMBER, 8, total_cell, compare_total },
  { N_ ("Median"), SP_COLUMN_NUMBER, 8, median_cell, compare_median },
  { N_ ("99th Pct."), SP_COLUMN_NUMBER, 9, p99_cell, compare_p99 },
  { N_ ("Maximum"), SP_COLUMN_NUMBER, 10, maximum_cell, compare_maximum },
};

/* The series of GTK's frames sorts first, since most users are looking for the slowest frame. A
 * series with a mark that is longer than the whole capture sorts last, since that is often a
 * mistake of clock or unit.
 */
static int
rank_series (const SpListing *listing, guint row)
{
  if (sp_listing_item (listing, SpMarkStatistics, row)->maximum >
      sp_document_get_duration (listing->document))
    return -1;
  return g_ascii_strcasecmp (get_series (listing, row)->name, "frameclock cycle") == 0;
}

static int
compare_prominence (gconstpointer listing, guint a, guint b)
{
  int order = rank_series (listing, a) - rank_series (listing, b);

  return order != 0 ? order : compare_total (listing, a, b);
}

static void
list_series (SpListing *listing, GCancellable *cancellable)
{
  guint n_series = sp_document_get_n_mark_series (listing->document);

  listing->items =
      g_array_set_size (g_array_new (FALSE, TRUE, sizeof (SpMarkStatistics)), n_series);
  for (guint i = 0; i < n_series && !g_cancellable_is_cancelled (cancellable); i++)
    {
      SpMarkStatistics *statistics = sp_listing_item (listing, SpMarkStatistics, i);

      if (sp_matches_has_text (listing->matches, get_series (listing, i)->name) ||
          sp_matches_has_text (listing->matches, get_series (listing, i)->group))
        sp_mark_statistics_compute (listing->document, i, listing->from, listing->to, statistics);
      if (statistics->count > 0)
        g_array_append_val (listing->rows, i);
    }
  sp_listing_sort (listing, compare_prominence);
}

static int
compare_durations (gconstpointer listing, guint a, guint b)
{
  return SP_COMPARE (get_mark (listing, a)->duration, get_mark (listing, b)->duration);
}

/* The items are the longest mark of each run in the series. */
static void
list_marks (SpListing *listing, GCancellable *cancellable)
{
  const SpDocumentMarkSeries *series = get_series (listing, listing->subject);

  listing->items = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint i = 0; i < series->n_marks; i++)
    {
      guint id = series->marks[i];
      const SpDocumentMark *mark = get_mark (listing, id);

      if (i % RUN_LENGTH == 0)
        g_array_append_val (listing->items, id);
      else if (compare_durations (listing, id, *sp_listing_item (listing, guint, i / RUN_LENGTH)) >
               0)
        *sp_listing_item (listing, guint, i / RUN_LENGTH) = id;

      if (mark->time < listing->to && get_end (mark) > listing->from)
        g_array_append_val (listing->rows, id);
    }
  sp_listing_sort (listing, compare_durations);
}

/* The position of the first mark that starts at @time or later. */
static guint
find_start (const SpListing *listing, const SpDocumentMarkSeries *series, gint64 time)
{
  guint low = 0, high = series->n_marks;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (get_mark (listing, series->marks[middle])->time < time)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static gboolean
chart_get (gpointer self, gint64 from, gint64 to, SpChartPoint *point)
{
  const SpListing *listing = sp_list_page_get_details (self);
  const SpDocumentMarkSeries *series = get_series (listing, listing->subject);
  guint end = find_start (listing, series, to);

  point->value = -1;
  for (guint i = find_start (listing, series, from); i < end;)
    {
      gboolean whole_run = i % RUN_LENGTH == 0 && end - i >= RUN_LENGTH;
      guint id = whole_run ? *sp_listing_item (listing, guint, i / RUN_LENGTH) : series->marks[i];

      if (get_mark (listing, id)->duration > point->value)
        *point =
            (SpChartPoint){ get_mark (listing, id)->duration, id, get_mark (listing, id)->time };
      i += whole_run ? RUN_LENGTH : 1;
    }
  return point->value >= 0;
}

static char *
chart_format (gpointer self, double value)
{
  return value < 1 ? g_strdup ("0") : sp_ui_format_duration (MIN (value, 9e18));
}

static const char *
chart_describe (gpointer self, guint mark)
{
  return get_mark (sp_list_page_get_details (self), mark)->message;
}

static void
duration_cell (gpointer self, guint row, SpCell *cell)
{
  gint64 duration = get_mark (sp_list_page_get_details (self), row)->duration;

  cell->text = duration > 0 ? sp_ui_format_duration (duration) : g_strdup ("–");
}

static void
start_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_time (cell, get_mark (sp_list_page_get_details (self), row)->time);
}

static void
message_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, chart_describe (self, row));
}

static const SpColumn mark_columns[] = {
  { N_ ("Duration"), SP_COLUMN_NUMBER, 10, duration_cell, compare_durations },
  { N_ ("Start"), SP_COLUMN_NUMBER, 8, start_cell, sp_compare_rows },
  { N_ ("Message"), SP_COLUMN_DIM, 0, message_cell },
};

static void
show_marks (SpListPage *page, SpListing *listing)
{
  SpMarksPage *self = SP_MARKS_PAGE (page);
  const SpMarkStatistics *statistics =
      sp_listing_item (sp_list_page_get_listing (self), SpMarkStatistics, listing->subject);
  const char *median_label = statistics->maximum > 0 ? _("Median") : NULL;
  const char *p99_label = _("99th pct.");
  SpChartSource source = {
    .maximum = statistics->maximum,
    .color = listing->subject,
    .n_bars = MAX (statistics->count, 1),
    .guides = { { median_label, statistics->median }, { p99_label, statistics->p99 } },
    .get = chart_get,
    .format = chart_format,
    .describe = chart_describe,
  };
  guint selected = sp_table_get_selected (self->marks);

  sp_listing_get_span (listing, &source.from, &source.to);
  sp_time_chart_set_source (self->chart, &source, _("Duration of each mark over time"));
  sp_table_set_rows (self->marks, g_array_ref (listing->rows), listing);

  if (!self->has_pick || selected >= sp_document_get_n_marks (listing->document) ||
      get_mark (listing, selected)->series != listing->subject)
    {
      sp_table_select (self->marks, SP_NO_ROW);
      sp_table_scroll_to_top (self->marks);
      sp_time_chart_set_pick (self->chart, 0, -1);
    }
}

static void
show_details (SpListPage *page, guint row)
{
  sp_list_page_list_details (page, row, list_marks, show_marks);
}

static void
prepare (SpListPage *page, SpListing *listing)
{
  SpMarksPage *self = SP_MARKS_PAGE (page);
  gint64 from, to;

  /* Read the range from the query, because the callgraph may still be that of an earlier pick. */
  sp_query_get_time_range (sp_view_state_get_query (sp_page_get_state (SP_PAGE (self))), &from,
                           &to);
  self->has_pick = self->has_pick && sp_list_page_is_current (page) && from == self->pick_from &&
                   to == self->pick_to;
  listing->from = self->has_pick ? self->outer_from : from;
  listing->to = self->has_pick ? self->outer_to : to;
}

/* The listing of individual marks, or NULL if it was made from another document. */
static SpListing *
get_current_marks (SpMarksPage *self)
{
  SpListing *listing = sp_list_page_get_details (self);

  return listing != NULL && listing->document ==
                                sp_view_state_get_document (sp_page_get_state (SP_PAGE (self)))
             ? listing
             : NULL;
}

static gboolean
pick (SpMarksPage *self, guint id)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  SpListing *listing = get_current_marks (self);
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (state));
  gboolean had_pick = self->has_pick;
  const SpDocumentMark *mark;

  if (listing == NULL)
    return FALSE;

  mark = get_mark (listing, id);
  sp_time_chart_set_pick (self->chart, mark->time, mark->duration);
  if (mark->duration == 0)
    return FALSE;

  self->has_pick = TRUE;
  self->outer_from = listing->from;
  self->outer_to = listing->to;
  self->pick_from = mark->time;
  self->pick_to = get_end (mark);

  /* Picking one mark after another makes only one step in the history. */
  sp_query_set_time_range (query, self->pick_from, self->pick_to);
  if (had_pick)
    sp_view_state_amend_query (state, query);
  else
    sp_view_state_set_query (state, query);
  return TRUE;
}

static void
pick_in_chart (SpMarksPage *self, guint id)
{
  sp_table_select (self->marks, id);
  pick (self, id);
}

static void
profile_mark (SpMarksPage *self, guint id)
{
  if (pick (self, id))
    sp_view_state_show_page (sp_page_get_state (SP_PAGE (self)), "flame-graph");
  else
    sp_view_state_notice (sp_page_get_state (SP_PAGE (self)),
                          _("This mark is an instant, so it has no samples"));
}

static void
profile_longest (SpMarksPage *self)
{
  SpListing *listing = get_current_marks (self);

  if (listing == NULL || listing->rows->len == 0)
    return;
  sp_table_select (self->marks, g_array_index (listing->rows, guint, 0));
  profile_mark (self, g_array_index (listing->rows, guint, 0));
}

static void
profile_series (SpMarksPage *self)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  SpListPage *page = SP_LIST_PAGE (self);
  guint row = sp_table_get_selected (sp_list_page_get_table (page));
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (state));
  const SpListing *listing = sp_list_page_get_listing (self);
  g_autofree char *name = NULL;
  g_autofree char *escaped = NULL;
  g_autofree char *pattern = NULL;

  if (row == SP_NO_ROW || !sp_list_page_is_current (page))
    return;

  name = g_strconcat (get_series (listing, row)->group, "/", get_series (listing, row)->name, NULL);
  escaped = g_regex_escape_string (name, -1);
  pattern = g_strconcat ("^", escaped, "$", NULL);
  sp_query_set_time_range (query, listing->from, listing->to);
  sp_query_remove_filters (query, SP_FILTER_KIND_MARK);
  sp_query_add_pattern (query, SP_FILTER_KIND_MARK, pattern, NULL);
  sp_view_state_set_query (state, query);
  sp_view_state_show_page (state, "flame-graph");
}

static gboolean
has_data (SpPage *page)
{
  gtk_widget_set_visible (SP_MARKS_PAGE (page)->bar, sp_page_has_stacks (page));
  return sp_document_get_n_marks (sp_view_state_get_document (sp_page_get_state (page))) > 0;
}

static void
sp_marks_page_constructed (GObject *object)
{
  SpMarksPage *self = SP_MARKS_PAGE (object);
  SpListPage *page = SP_LIST_PAGE (object);

  G_OBJECT_CLASS (sp_marks_page_parent_class)->constructed (object);

  self->chart = SP_TIME_CHART (sp_time_chart_new (self));
  self->marks = SP_TABLE (sp_table_new (sp_page_get_state (SP_PAGE (self)),
                                        _("Marks of the selected name"), mark_columns,
                                           G_N_ELEMENTS (mark_columns), self));
  gtk_widget_set_size_request (GTK_WIDGET (self->chart), 300, 90);
  sp_table_set_natural_order (self->marks, 0, GTK_SORT_DESCENDING);

  sp_list_page_set_details (
      page, sp_compat_name (g_object_new (GTK_TYPE_PANED, "start-child", self->chart, "end-child",
                                          self->marks, "shrink-start-child", FALSE,
                                          "shrink-end-child", FALSE, NULL),
                            _("Divider")));

  g_signal_connect_swapped (self->chart, "picked", G_CALLBACK (pick_in_chart), self);
  g_signal_connect_swapped (self->marks, "row-selected", G_CALLBACK (pick), self);
  g_signal_connect_swapped (self->marks, "row-activated", G_CALLBACK (profile_mark), self);
  g_signal_connect_swapped (sp_list_page_get_table (page), "row-activated",
                            G_CALLBACK (profile_series), self);

  self->bar = sp_page_bar_new ();
  gtk_box_append (GTK_BOX (self->bar),
                  sp_label_new (_("Select a mark to profile just that span"), "hint", FALSE));
  sp_page_bar_add_button (self->bar,
                          _("Profile the Longest"),
                             _("Show the samples taken during the longest mark of this name"),
                                G_CALLBACK (profile_longest), self);
  sp_page_bar_add_button (self->bar, _("Profile All"),
                                        _("Show the samples taken during any mark of this name"),
                                           G_CALLBACK (profile_series), self);
  sp_list_page_append_bar (page, self->bar);
}

static void
sp_marks_page_class_init (SpMarksPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_marks_page_constructed;
  page_class->name = "marks";
  page_class->title = N_ ("Marks");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No mark matches the filters");
  list_class->list = list_series;
  list_class->show_details = show_details;
  list_class->is_index = TRUE;
  list_class->prepare = prepare;
}

static void
sp_marks_page_init (SpMarksPage *self)
{
}

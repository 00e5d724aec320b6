/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

typedef struct
{
  gint64 weight;
  gint64 busy; /* apart from idle time */
  guint n_threads;
} Usage;

struct _SpProcessesPage
{
  SpListPage parent_instance;

  SpTable *threads;
};

G_DEFINE_FINAL_TYPE (SpProcessesPage, sp_processes_page, SP_TYPE_LIST_PAGE)

SP_DEFINE_ITEM_COMPARE (compare_weights, Usage, busy)
SP_DEFINE_ITEM_COMPARE (compare_thread_counts, Usage, n_threads)

static const SpDocumentProcess *
get_process (const SpListing *listing, guint row)
{
  return sp_document_get_process (listing->document, row);
}

static const SpDocumentThread *
get_thread (const SpListing *listing, guint row)
{
  return sp_document_get_thread (listing->document, row);
}

static void
weigh (SpListing *listing, SpCostKind kind, guint n_items)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (listing->callgraph, kind, &n_costs);

  listing->items = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Usage)), n_items);
  for (guint i = 0; i < n_costs; i++)
    *sp_listing_item (listing, Usage, costs[i].id) =
        (Usage){ costs[i].total,
                 sp_callgraph_get_busy_cost (listing->callgraph, kind, costs[i].id) };
}

static void
list_processes (SpListing *listing, GCancellable *cancellable)
{
  guint n_processes = sp_document_get_n_processes (listing->document);

  weigh (listing, SP_COST_KIND_PROCESS, n_processes);
  for (guint i = 0; i < sp_document_get_n_threads (listing->document); i++)
    sp_listing_item (listing, Usage, get_thread (listing, i)->process)->n_threads +=
        get_thread (listing, i)->whole == i;

  for (guint i = 0; i < n_processes && !g_cancellable_is_cancelled (cancellable); i++)
    {
      const SpDocumentProcess *process = get_process (listing, i);
      gboolean lived = sp_listing_item (listing, Usage, i)->weight > 0 ||
                       (process->start < listing->to && process->end >= listing->from);
      g_autofree char *text =
          g_strdup_printf ("%s %d %s", process->name, process->pid,
                           process->command_line != NULL ? process->command_line : "");

      if (lived && sp_matches_has_text (listing->matches, text))
        g_array_append_val (listing->rows, i);
    }
  sp_listing_sort (listing, compare_weights);
}

static void
list_threads (SpListing *listing, GCancellable *cancellable)
{
  weigh (listing, SP_COST_KIND_THREAD, sp_document_get_n_threads (listing->document));
  for (guint i = 0; i < listing->items->len; i++)
    if (get_thread (listing, i)->process == listing->subject &&
        get_thread (listing, i)->n_names == 1)
      g_array_append_val (listing->rows, i);
  sp_listing_sort (listing, compare_weights);
}

static void
set_id (SpCell *cell, int id)
{
  if (id > 0)
    cell->text = g_strdup_printf ("%d", id);
}

static void
set_share (SpCell *cell, const SpListing *listing, guint row)
{
  sp_cell_set_share (cell, sp_listing_item (listing, Usage, row)->weight,
                     sp_callgraph_get_total (listing->callgraph));
  cell->color = sp_palette_activity (1);
}

static void
set_weight (SpCell *cell, const SpListing *listing, guint row)
{
  const Usage *usage = sp_listing_item (listing, Usage, row);

  cell->text = sp_ui_format_cost (sp_callgraph_get_metric (listing->callgraph), usage->weight);
  cell->tooltip = sp_format_idle_share (usage->weight - usage->busy, usage->weight);
  cell->dimmed = usage->busy == 0;
}

static void
name_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDocumentProcess *process = get_process (sp_list_page_get_listing (self), row);

  sp_cell_set_line (cell, process->name);
  if (process->command_line != NULL && !g_str_equal (process->command_line, process->name))
    {
      cell->detail = sp_ui_format_line (process->command_line, 1000);
      cell->tooltip = g_strdup (cell->detail);
    }
}

static void
pid_cell (gpointer self, guint row, SpCell *cell)
{
  set_id (cell, get_process (sp_list_page_get_listing (self), row)->pid);
}

static void
threads_cell (gpointer self, guint row, SpCell *cell)
{
  guint n_threads = sp_listing_item (sp_list_page_get_listing (self), Usage, row)->n_threads;

  if (n_threads > 0)
    cell->text = sp_ui_format_count (n_threads);
}

static void
start_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);

  if (sp_document_has_times (listing->document))
    sp_cell_set_time (cell, get_process (listing, row)->start);
}

static void
lifetime_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);

  if (sp_document_has_times (listing->document))
    cell->text =
        sp_ui_format_duration (get_process (listing, row)->end - get_process (listing, row)->start);
}

static void
share_cell (gpointer self, guint row, SpCell *cell)
{
  set_share (cell, sp_list_page_get_listing (self), row);
}

static void
weight_cell (gpointer self, guint row, SpCell *cell)
{
  set_weight (cell, sp_list_page_get_listing (self), row);
}

static void
thread_name_cell (gpointer self, guint row, SpCell *cell)
{
  const Usage *usage = sp_listing_item (sp_list_page_get_details (self), Usage, row);

  cell->detail = sp_format_idle_share (usage->weight - usage->busy, usage->weight);
  sp_cell_set_line (cell, get_thread (sp_list_page_get_details (self), row)->name);
}

static void
tid_cell (gpointer self, guint row, SpCell *cell)
{
  set_id (cell, get_thread (sp_list_page_get_details (self), row)->tid);
}

static void
thread_share_cell (gpointer self, guint row, SpCell *cell)
{
  set_share (cell, sp_list_page_get_details (self), row);
}

static void
thread_weight_cell (gpointer self, guint row, SpCell *cell)
{
  set_weight (cell, sp_list_page_get_details (self), row);
}

static int
compare_names (gconstpointer listing, guint a, guint b)
{
  return g_ascii_strcasecmp (get_process (listing, a)->name, get_process (listing, b)->name);
}

static int
compare_pids (gconstpointer listing, guint a, guint b)
{
  return SP_COMPARE (get_process (listing, a)->pid, get_process (listing, b)->pid);
}

static int
compare_starts (gconstpointer listing, guint a, guint b)
{
  return SP_COMPARE (get_process (listing, a)->start, get_process (listing, b)->start);
}

static int
compare_lifetimes (gconstpointer listing, guint a, guint b)
{
  return SP_COMPARE (get_process (listing, a)->end - get_process (listing, a)->start,
                     get_process (listing, b)->end - get_process (listing, b)->start);
}

static int
compare_thread_names (gconstpointer listing, guint a, guint b)
{
  return g_ascii_strcasecmp (get_thread (listing, a)->name, get_thread (listing, b)->name);
}

enum
{
  SHARE_COLUMN,
  WEIGHT_COLUMN
};

static const SpColumn columns[] = {
  [SHARE_COLUMN] = { N_ ("Share"), SP_COLUMN_SHARE, 12, share_cell, compare_weights },
  [WEIGHT_COLUMN] = { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell, compare_weights },
  { N_ ("Process"), SP_COLUMN_TEXT, 0, name_cell, compare_names },
  { N_ ("Threads"), SP_COLUMN_NUMBER, 8, threads_cell, compare_thread_counts, 900 },
  { N_ ("Started"), SP_COLUMN_NUMBER, 9, start_cell, compare_starts, 900 },
  { N_ ("Lifetime"), SP_COLUMN_NUMBER, 9, lifetime_cell, compare_lifetimes },
  { N_ ("ID"), SP_COLUMN_NUMBER, 8, pid_cell, compare_pids },
};

static const SpColumn thread_columns[] = {
  [SHARE_COLUMN] = { N_ ("Share"), SP_COLUMN_SHARE, 12, thread_share_cell, compare_weights },
  [WEIGHT_COLUMN] = { N_ ("Samples"), SP_COLUMN_NUMBER, 9, thread_weight_cell, compare_weights },
  { N_ ("Thread"), SP_COLUMN_TEXT, 0, thread_name_cell, compare_thread_names },
  { N_ ("ID"), SP_COLUMN_NUMBER, 8, tid_cell },
};

static void
show_threads (SpListPage *page, SpListing *listing)
{
  SpTable *threads = SP_PROCESSES_PAGE (page)->threads;
  const char *unit = sp_ui_cost_title (sp_callgraph_get_metric (listing->callgraph));

  sp_table_set_column_title (sp_list_page_get_table (page), WEIGHT_COLUMN, unit);
  sp_table_set_column_title (threads, WEIGHT_COLUMN, unit);
  sp_table_set_rows (threads, g_array_ref (listing->rows), listing);
}

static void
show_details (SpListPage *page, guint row)
{
  sp_list_page_list_details (page, row, list_threads, show_threads);
}

static void
on_process_activated (SpListPage *page, guint row)
{
  if (sp_list_page_is_current (page))
    sp_page_show_only (SP_PAGE (page), SP_FILTER_KIND_PROCESS, row);
}

static void
on_thread_activated (SpListPage *page, guint row)
{
  if (sp_list_page_get_details (page)->document ==
      sp_view_state_get_document (sp_page_get_state (SP_PAGE (page))))
    sp_page_show_only (SP_PAGE (page), SP_FILTER_KIND_THREAD, row);
}

static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));
  guint n_processes = sp_document_get_n_processes (document);

  return n_processes > 1 || (n_processes == 1 && sp_document_get_process (document, 0)->pid > 0);
}

static void
sp_processes_page_constructed (GObject *object)
{
  SpProcessesPage *self = SP_PROCESSES_PAGE (object);
  SpListPage *page = SP_LIST_PAGE (object);
  GtkWidget *bar = sp_page_bar_new ();

  G_OBJECT_CLASS (sp_processes_page_parent_class)->constructed (object);

  self->threads =
      SP_TABLE (sp_table_new (sp_page_get_state (SP_PAGE (self)),
                              _("Threads"), thread_columns, G_N_ELEMENTS (thread_columns), self));
  sp_table_set_placeholder (self->threads, _("No thread of this process was sampled"));
  sp_table_set_natural_order (self->threads, SHARE_COLUMN, GTK_SORT_DESCENDING);
  sp_table_set_natural_order (sp_list_page_get_table (page), SHARE_COLUMN, GTK_SORT_DESCENDING);
  sp_list_page_set_details (page, GTK_WIDGET (self->threads));
  g_signal_connect_swapped (sp_list_page_get_table (page), "row-activated",
                            G_CALLBACK (on_process_activated), self);
  g_signal_connect_swapped (self->threads, "row-activated", G_CALLBACK (on_thread_activated), self);

  gtk_box_append (GTK_BOX (bar),
                  sp_label_new (_("Double-click a process or a thread to see only its samples"),
                                   "hint", FALSE));
  sp_list_page_append_bar (page, bar);
}

static void
sp_processes_page_class_init (SpProcessesPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_processes_page_constructed;
  page_class->name = "processes";
  page_class->title = N_ ("Processes");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No process matches the filters");
  list_class->list = list_processes;
  list_class->show_details = show_details;
  list_class->is_index = TRUE;
}

static void
sp_processes_page_init (SpProcessesPage *self)
{
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"
#include "details/sp-summary-private.h"

/* Two cards go side by side if each gets this much. */
#define MIN_CARD_WIDTH 470

typedef struct
{
  SpSummaryPage *page;
  SpSummaryTable id;
  GtkWidget *section;
  GtkLabel *title, *note;
  SpTable *table;
} Card;

struct _SpSummaryPage
{
  SpPage parent_instance;

  GtkWidget *scroller, *grid, *nothing, *quality_section, *subject_box;
  AdwBin *verdict, *warnings, *figures, *quality;
  Card cards[SP_N_SUMMARY_TABLES];

  SpWorker worker;
  SpSummary summary;
};

G_DEFINE_FINAL_TYPE (SpSummaryPage, sp_summary_page, SP_TYPE_PAGE)

static const SpSummaryRow *
get_row (const Card *card, guint row)
{
  return &card->page->summary.rows[card->id][row];
}

static SpDocument *
get_document (const Card *card)
{
  return card->page->summary.listing->document;
}

static gboolean
is_current (const Card *card)
{
  return card->page->summary.listing != NULL &&
         get_document (card) ==
             sp_view_state_get_document (sp_page_get_state (SP_PAGE (card->page)));
}

static guint
get_function (gpointer card, guint row)
{
  return is_current (card) ? get_row (card, row)->id : SP_NO_ID;
}

static gint64
get_weight (const Card *card, guint row)
{
  return card->id == SP_SUMMARY_HOT_PATH ? get_row (card, row)->total : get_row (card, row)->self;
}

static void
share_cell (gpointer owner, guint row, SpCell *cell)
{
  const Card *card = owner;
  const SpSummaryRow *item = get_row (card, row);
  SpCallgraph *callgraph = card->page->summary.listing->callgraph;
  gint64 weight = get_weight (card, row);

  sp_cell_set_share (cell, weight, sp_callgraph_get_total (callgraph));
  cell->tooltip = sp_ui_format_amount (sp_callgraph_get_metric (callgraph)->unit, weight);
  if (card->id == SP_SUMMARY_MODULES)
    cell->color = sp_palette_kind (sp_document_get_module (get_document (card), item->id)->kind);
  else if (card->id == SP_SUMMARY_TASKS)
    cell->color = sp_palette_activity (1);
  else
    cell->color = sp_palette_kind (sp_document_get_function (get_document (card), item->id)->kind);
}

static void
total_cell (gpointer owner, guint row, SpCell *cell)
{
  const Card *card = owner;

  cell->text =
      sp_ui_format_percent ((double) get_row (card, row)->total /
                            sp_callgraph_get_total (card->page->summary.listing->callgraph));
}

/* Says why a row stands below lighter ones. */
static void
add_idle_share (SpCell *cell, const SpSummaryRow *item)
{
  g_autofree char *idle = sp_format_idle_share (item->idle, item->self);
  g_autofree char *detail = idle != NULL ? cell->detail : NULL;

  if (idle != NULL)
    cell->detail = detail != NULL && detail[0] != '\0' ? g_strjoin (" · ", detail, idle, NULL)
                                                       : g_strdup (idle);
}

static void
function_cell (gpointer card, guint row, SpCell *cell)
{
  const char *name = sp_document_get_function (get_document (card), get_row (card, row)->id)->name;
  g_autofree char *short_name = sp_shorten_name (name, SP_SHORTENING_PARAMETERS);

  sp_cell_set_function (cell, get_document (card), get_row (card, row)->id);
  g_free (cell->text);
  sp_cell_set_line (cell, short_name);
  if (cell->tooltip == NULL && !g_str_equal (name, short_name))
    cell->tooltip = sp_ui_format_line (name, 600);
  cell->color.alpha = 0;
  add_idle_share (cell, get_row (card, row));
}

static void
depth_cell (gpointer card, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_count (get_row (card, row)->count);
  cell->dimmed = TRUE;
}

static void
module_cell (gpointer card, guint row, SpCell *cell)
{
  const SpDocumentModule *module =
      sp_document_get_module (get_document (card), get_row (card, row)->id);

  sp_cell_set_line (cell, module->name[0] != '\0' ? module->name : _("Unknown"));
  if (module->path[0] != '\0')
    cell->tooltip = sp_ui_format_line (module->path, 400);
}

static void
task_cell (gpointer owner, guint row, SpCell *cell)
{
  const Card *card = owner;
  const SpSummaryRow *item = get_row (card, row);
  int id;

  if (card->page->summary.tasks_are_threads)
    {
      sp_cell_set_line (cell, sp_document_get_thread (get_document (card), item->id)->name);
      id = sp_document_get_thread (get_document (card), item->id)->tid;
    }
  else
    {
      sp_cell_set_line (cell, sp_document_get_process (get_document (card), item->id)->name);
      id = sp_document_get_process (get_document (card), item->id)->pid;
    }

  if (item->count > 1)
    cell->detail =
        g_strdup_printf (ngettext ("%'u process", "%'u processes", item->count), item->count);
  else if (id > 0)
    cell->detail = g_strdup_printf ("%d", id);
  add_idle_share (cell, item);
}

static void
weight_cell (gpointer owner, guint row, SpCell *cell)
{
  const Card *card = owner;

  cell->text = sp_ui_format_cost (sp_callgraph_get_metric (card->page->summary.listing->callgraph),
                                  get_weight (card, row));
}

enum
{
  WEIGHT_COLUMN = 1,
  NAME_COLUMN,
  LAST_COLUMN,
  N_COLUMNS
};

static const SpColumn columns[SP_N_SUMMARY_TABLES][N_COLUMNS] = {
  [SP_SUMMARY_FUNCTIONS] = { { N_ ("Self"), SP_COLUMN_SHARE, 12, share_cell },
                             { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell },
                             { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
                             { N_ ("Total"), SP_COLUMN_NUMBER, 7, total_cell } },
  [SP_SUMMARY_HOT_PATH] = { { N_ ("Total"), SP_COLUMN_SHARE, 12, share_cell },
                            { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell },
                            { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
                            { N_ ("Step"), SP_COLUMN_NUMBER, 7, depth_cell } },
  [SP_SUMMARY_TASKS] = { { N_ ("Share"), SP_COLUMN_SHARE, 12, share_cell },
                         { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell },
                         { N_ ("Process"), SP_COLUMN_TEXT, 0, task_cell } },
  [SP_SUMMARY_MODULES] = { { N_ ("Self"), SP_COLUMN_SHARE, 12, share_cell },
                           { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell },
                           { N_ ("Binary"), SP_COLUMN_TEXT, 0, module_cell },
                           { N_ ("Total"), SP_COLUMN_NUMBER, 7, total_cell } },
};

static const char *const titles[] = {
  [SP_SUMMARY_FUNCTIONS] = N_ ("Hottest Functions"),
  [SP_SUMMARY_HOT_PATH] = N_ ("Hot Path"),
  [SP_SUMMARY_TASKS] = N_ ("Processes"),
  [SP_SUMMARY_MODULES] = N_ ("Binaries"),
};

static void
on_task_activated (Card *card, guint row)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (card->page));

  if (!is_current (card))
    return;
  if (get_row (card, row)->count > 1)
    sp_view_state_show_page (state, "processes");
  else
    sp_page_show_only (SP_PAGE (card->page),
                       card->page->summary.tasks_are_threads ? SP_FILTER_KIND_THREAD
                                                             : SP_FILTER_KIND_PROCESS,
                       get_row (card, row)->id);
}

static void
on_module_activated (Card *card, guint row)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (card->page));
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (state));

  if (!is_current (card))
    return;
  sp_query_add_module (query, SP_FILTER_KIND_FOCUS, get_document (card), get_row (card, row)->id);
  sp_view_state_set_query (state, query);
}

static void
select_function (SpSummaryPage *self)
{
  guint function = sp_view_state_get_function (sp_page_get_state (SP_PAGE (self)));

  for (SpSummaryTable id = SP_SUMMARY_FUNCTIONS; id <= SP_SUMMARY_HOT_PATH; id++)
    {
      Card *card = &self->cards[id];
      guint row = sp_table_get_selected (card->table);

      if (row < self->summary.n_rows[id] && get_function (card, row) == function)
        continue;
      for (row = 0; row < self->summary.n_rows[id] && get_function (card, row) != function;)
        row++;
      sp_table_select (card->table,
                       row < self->summary.n_rows[id] && function != SP_NO_ID ? row : SP_NO_ROW);
    }
}

static void
fill_card (Card *card)
{
  const SpSummary *summary = &card->page->summary;
  guint n_rows = summary->n_rows[card->id], n_in_all = summary->n_in_all[card->id];
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autofree char *note = NULL;

  for (guint row = 0; row < n_rows; row++)
    g_array_append_val (rows, row);
  sp_table_select (card->table, SP_NO_ROW);
  sp_table_set_rows (card->table, rows, NULL);
  gtk_widget_set_size_request (GTK_WIDGET (card->table), MIN_CARD_WIDTH,
                               sp_table_measure_rows (card->table, MAX (n_rows, 1)));

  if (card->id == SP_SUMMARY_HOT_PATH)
    note = n_in_all > n_rows
        ? g_strdup_printf (_("The heaviest chain of calls: %u of its %'u steps"), n_rows, n_in_all)
        : g_strdup (_("The heaviest chain of calls, with recursion folded"));
  else if (n_in_all > n_rows)
    note = g_strdup_printf (_("%u of %'u"), n_rows, n_in_all);
  gtk_label_set_label (card->note, note != NULL ? note : "");
}

static void
fill_bin (AdwBin *bin, GtkWidget *child, GtkWidget *frame)
{
  adw_bin_set_child (bin, child);
  gtk_widget_set_visible (frame, gtk_widget_get_visible (child));
}

static void
show_document (SpSummaryPage *self, SpDocument *document)
{
  fill_bin (self->verdict, sp_summary_create_verdict (sp_page_get_state (SP_PAGE (self))),
            GTK_WIDGET (self->verdict));
  fill_bin (self->warnings, sp_summary_create_warnings (document), GTK_WIDGET (self->warnings));
  fill_bin (self->quality, sp_summary_create_quality (document), self->quality_section);
}

static const char *
get_subject (SpSummaryPage *self)
{
  return sp_verdict_get_subject (sp_view_state_get_verdict (sp_page_get_state (SP_PAGE (self))));
}

/* Whether the tables are of CPU time, though the verdict is that the program mostly waited. */
static gboolean
misses_subject (SpSummaryPage *self)
{
  return sp_metric_is_of_waits (get_subject (self)) &&
         g_str_equal (sp_callgraph_get_metric (self->summary.listing->callgraph)->name, "cpu");
}

static void
explain_nothing (SpSummaryPage *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->summary.listing->callgraph);
  const char *title = _("No Samples");
  const char *text = _("Samples are taken only while a program uses the CPU. This one waited, or ended too soon.");

  if (metric->n_rows > 0)
    {
      title = _("No Samples Match");
      text = _("Remove a filter, or select more of the timeline.");
    }
  else if (sp_metric_is_path (metric->name))
    {
      title = _("No Critical Path");
      text = _("Click the name of a thread in the timeline to see what it depended on.");
    }
  else if (sp_metric_is_of_waits (metric->name))
    {
      title = _("No Such Waits");
      text = g_str_equal (metric->name, "blocking") ? _("No thread waited for another.")
                                                    : _("No thread waited.");
    }

  sp_status_page_set_text (self->nothing, title, text);
}

static void
summarized (gpointer owner, gpointer data)
{
  SpSummaryPage *self = owner;
  SpSummary before = self->summary;
  const SpSummary *summary = &self->summary;
  Card *tasks = &self->cards[SP_SUMMARY_TASKS];
  gboolean has_weight;

  /* The verdict comes from the state, which must still have this document. */
  if (((SpSummary *) data)->listing->document !=
      sp_view_state_get_document (sp_page_get_state (owner)))
    return;

  self->summary = *(SpSummary *) data;
  *(SpSummary *) data = before;
  has_weight = sp_callgraph_get_total (summary->listing->callgraph) > 0;

  if (before.listing == NULL || before.listing->document != summary->listing->document)
    show_document (self, summary->listing->document);
  gtk_widget_set_visible (self->subject_box, misses_subject (self));
  adw_bin_set_child (self->figures, sp_summary_create_figures (summary));
  for (guint i = 0; i < SP_N_SUMMARY_TABLES; i++)
    fill_card (&self->cards[i]);
  select_function (self);

  gtk_label_set_label (tasks->title, summary->tasks_are_threads ? _("Threads") : _("Processes"));
  sp_table_set_column_title (tasks->table, NAME_COLUMN,
                             summary->tasks_are_threads ? _("Thread") : _("Process"));
  for (guint i = 0; i < SP_N_SUMMARY_TABLES; i++)
    sp_table_set_column_title (
        self->cards[i].table, WEIGHT_COLUMN,
        sp_ui_cost_title (sp_callgraph_get_metric (summary->listing->callgraph)));
  gtk_widget_set_visible (gtk_widget_get_parent (self->cards[SP_SUMMARY_MODULES].section),
                          summary->n_rows[SP_SUMMARY_MODULES] > 1 ||
                              summary->rows[SP_SUMMARY_MODULES][0].id != 0);

  gtk_widget_set_visible (GTK_WIDGET (self->figures), sp_page_has_stacks (SP_PAGE (self)));
  gtk_widget_set_visible (self->grid, has_weight);
  gtk_widget_set_visible (self->nothing, !has_weight);
  explain_nothing (self);
  gtk_widget_set_visible (self->scroller, TRUE);
}

static void
summary_free (gpointer data)
{
  g_autofree SpSummary *summary = data;

  g_clear_object (&summary->listing);
}

static void
sp_summary_page_update (SpPage *page, SpChange changes)
{
  SpSummaryPage *self = SP_SUMMARY_PAGE (page);

  if (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH))
    {
      SpSummary *summary = g_new0 (SpSummary, 1);

      summary->listing = sp_listing_new (sp_page_get_state (page));
      sp_worker_start (&self->worker, sp_page_get_state (page), (SpWorkFunc) sp_summary_compute,
                       summarized, self, summary, summary_free);
    }
  else if (changes & SP_CHANGE_FUNCTION)
    select_function (self);
}

static GtkWidget *
section_new (const char *title, GtkWidget *content, GtkLabel **title_label, GtkLabel **note_label)
{
  GtkWidget *section = gtk_box_new (GTK_ORIENTATION_VERTICAL, 7);
  GtkWidget *line = g_object_new (GTK_TYPE_BOX, "spacing", 9, "margin-start", 2, NULL);

  *title_label = g_object_new (GTK_TYPE_LABEL, "label", title, "valign", GTK_ALIGN_END,
                               "css-classes", (const char *[]){ "heading", NULL }, NULL);
  *note_label = GTK_LABEL (sp_label_new ("", "caption dim-label numeric", FALSE));
  g_object_set (*note_label, "valign", GTK_ALIGN_END, "margin-bottom", 1, NULL);
  gtk_box_append (GTK_BOX (line), GTK_WIDGET (*title_label));
  gtk_box_append (GTK_BOX (line), GTK_WIDGET (*note_label));
  gtk_box_append (GTK_BOX (section), line);
  gtk_box_append (GTK_BOX (section), content);
  return section;
}

static void
add_card (SpSummaryPage *self, SpSummaryTable id)
{
  Card *card = &self->cards[id];
  GtkWidget *table = sp_table_new (sp_page_get_state (SP_PAGE (self)),
                                   _(titles[id]), columns[id],
                                      id == SP_SUMMARY_TASKS ? LAST_COLUMN : N_COLUMNS, card);

  *card = (Card){ self, id, .table = SP_TABLE (table) };
  card->section =
      section_new (_(titles[id]),
                      g_object_new (ADW_TYPE_BIN, "child", table, "overflow", GTK_OVERFLOW_HIDDEN,
                                    "css-classes", (const char *[]){ "card", NULL }, NULL),
                      &card->title, &card->note);
  gtk_flow_box_append (
      GTK_FLOW_BOX (self->grid),
      g_object_new (GTK_TYPE_FLOW_BOX_CHILD, "child", card->section, "focusable", FALSE, NULL));

  if (id == SP_SUMMARY_TASKS || id == SP_SUMMARY_MODULES)
    g_signal_connect_swapped (table, "row-activated",
                              id == SP_SUMMARY_TASKS ? G_CALLBACK (on_task_activated)
                                                     : G_CALLBACK (on_module_activated),
                              card);
  else
    sp_table_set_function_func (card->table, get_function);
  sp_table_set_placeholder (card->table, _("Nothing matches the search"));
}

static void
show_subject (SpSummaryPage *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "profile.metric", "s", get_subject (self));
}

static void
sp_summary_page_constructed (GObject *object)
{
  SpSummaryPage *self = SP_SUMMARY_PAGE (object);
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 15, "valign",
                    GTK_ALIGN_START, "css-classes", (const char *[]){ "summary", NULL }, NULL);
  GtkLabel *title, *note;

  G_OBJECT_CLASS (sp_summary_page_parent_class)->constructed (object);

  self->verdict = ADW_BIN (adw_bin_new ());
  self->warnings = ADW_BIN (adw_bin_new ());
  self->figures = ADW_BIN (adw_bin_new ());
  self->quality = ADW_BIN (adw_bin_new ());
  self->quality_section = section_new (_("Quality"), GTK_WIDGET (self->quality), &title, &note);
  gtk_label_set_label (note, _("Of the whole recording"));
  self->nothing = g_object_new (ADW_TYPE_STATUS_PAGE, "icon-name", "system-search-symbolic",
                                "css-classes", (const char *[]){ "compact", NULL }, NULL);

  self->subject_box = g_object_new (GTK_TYPE_BOX, "spacing", 9, "css-classes",
                                    (const char *[]){ "page-notice", NULL }, NULL);
  gtk_box_append (
      GTK_BOX (self->subject_box),
      sp_label_new (_("These tables count only CPU time, and the program mostly waited."), "",
                       FALSE));
  sp_page_bar_add_button (self->subject_box, _("Count the Waits"),
                                                _("Measure what the verdict is about"),
                                                   G_CALLBACK (show_subject), self);

  self->grid = g_object_new (GTK_TYPE_FLOW_BOX, "max-children-per-line", 2, "selection-mode",
                             GTK_SELECTION_NONE, "column-spacing", 18, "row-spacing", 15, "vexpand",
                             FALSE, NULL);
  for (SpSummaryTable id = 0; id < SP_N_SUMMARY_TABLES; id++)
    add_card (self, id);

  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->verdict));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->warnings));
  gtk_box_append (GTK_BOX (box), sp_summary_create_offer ());
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->figures));
  gtk_box_append (GTK_BOX (box), self->subject_box);
  gtk_box_append (GTK_BOX (box), self->nothing);
  gtk_box_append (GTK_BOX (box), self->grid);
  gtk_box_append (GTK_BOX (box), self->quality_section);
  self->scroller = g_object_new (
      GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "visible", FALSE, "child",
      g_object_new (GTK_TYPE_VIEWPORT, "scroll-to-focus", TRUE, "child",
                    g_object_new (ADW_TYPE_CLAMP, "maximum-size", 1600, "tightening-threshold",
                                  1600, "child", box, NULL),
                    NULL),
      NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "summary-page");
  adw_bin_set_child (ADW_BIN (self), self->scroller);
}

static gboolean
has_data (SpPage *page)
{
  return TRUE;
}

static void
sp_summary_page_dispose (GObject *object)
{
  sp_worker_cancel (&SP_SUMMARY_PAGE (object)->worker);
  G_OBJECT_CLASS (sp_summary_page_parent_class)->dispose (object);
  sp_worker_discard (g_steal_pointer (&SP_SUMMARY_PAGE (object)->summary.listing), g_object_unref);
}

static void
sp_summary_page_class_init (SpSummaryPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_summary_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_summary_page_dispose;
  page_class->name = "summary";
  page_class->title = N_ ("Summary");
  page_class->has_data = has_data;
  page_class->update = sp_summary_page_update;
}

static void
sp_summary_page_init (SpSummaryPage *self)
{
}

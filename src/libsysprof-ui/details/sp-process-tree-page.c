/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

#define MAX_BUTTON_CHARS 24

/* The listing's items are its SpCommand, and a row is an index of those. Its rows are all that the
 * search and the switch leave, and the table gets the ones that are not in a closed branch.
 */
struct _SpProcessTreePage
{
  SpListPage parent_instance;

  GtkWidget *text;
  GtkWidget *only_chain;
  GtkWidget *longest;
  GHashTable *closed; /* the processes whose branch the user has closed */
};

G_DEFINE_FINAL_TYPE (SpProcessTreePage, sp_process_tree_page, SP_TYPE_LIST_PAGE)

static const SpCommand *
get_command (const SpListing *listing, guint row)
{
  return sp_listing_item (listing, SpCommand, row);
}

static const SpDocumentProcess *
get_process (const SpListing *listing, guint row)
{
  return sp_document_get_process (listing->document, get_command (listing, row)->process);
}

static void
prepare (SpListPage *page, SpListing *listing)
{
  SpProcessTreePage *self = SP_PROCESS_TREE_PAGE (page);

  if (!sp_list_page_is_current (page))
    g_hash_table_remove_all (self->closed);
  listing->subject = gtk_check_button_get_active (GTK_CHECK_BUTTON (self->only_chain));
}

static void
list_commands (SpListing *listing, GCancellable *cancellable)
{
  gboolean only_chain = listing->subject;
  g_autofree guint8 *kept = NULL;

  listing->items = sp_callgraph_list_commands (listing->callgraph);
  kept = g_malloc0 (listing->items->len + 1);

  for (guint i = listing->items->len; i-- > 0 && !g_cancellable_is_cancelled (cancellable);)
    {
      const SpCommand *command = get_command (listing, i);
      const SpDocumentProcess *process = get_process (listing, i);

      kept[i] |= (command->is_on_chain || !only_chain) &&
                 (sp_matches_has_text (listing->matches, process->title) ||
                  sp_matches_has_text (listing->matches, process->arguments));
      if (command->parent != SP_NO_ID)
        kept[command->parent] |= kept[i];
    }

  for (guint i = 0; i < listing->items->len; i++)
    if (kept[i])
      g_array_append_val (listing->rows, i);
}

static gboolean
is_closed (SpProcessTreePage *self, const SpCommand *command)
{
  return g_hash_table_contains (self->closed, GUINT_TO_POINTER (command->process));
}

static GArray *
list_open_rows (SpListPage *page, SpListing *listing)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));
  guint next = 0;

  for (guint i = 0; i < listing->rows->len; i++)
    {
      guint row = g_array_index (listing->rows, guint, i);

      if (row < next)
        continue;

      g_array_append_val (rows, row);
      if (is_closed (SP_PROCESS_TREE_PAGE (page), get_command (listing, row)))
        next = row + 1 + get_command (listing, row)->n_descendants;
    }

  return rows;
}

/* The listed command with the most time on the chain, or SP_NO_ROW. */
static guint
find_longest_step (const SpListing *listing)
{
  guint longest = SP_NO_ROW;
  gint64 time = 0;

  for (guint i = 0; i < listing->rows->len; i++)
    {
      guint row = g_array_index (listing->rows, guint, i);

      if (get_command (listing, row)->chain_time > time)
        time = get_command (listing, longest = row)->chain_time;
    }

  return longest;
}

/* The table of a large build is long, so the bar names its answer. */
static GArray *
show_listing (SpListPage *page, SpListing *listing)
{
  GtkWidget *button = SP_PROCESS_TREE_PAGE (page)->longest;
  guint row = find_longest_step (listing);

  gtk_widget_set_visible (button, row != SP_NO_ROW);
  if (row != SP_NO_ROW)
    {
      g_autofree char *title =
          sp_ui_format_line (get_process (listing, row)->title, MAX_BUTTON_CHARS);
      g_autofree char *time = sp_ui_format_duration (get_command (listing, row)->chain_time);
      /* Translators: a command, and its time on the chain */
      g_autofree char *label = g_strdup_printf (_("Longest: %s (%s)"), title, time);

      gtk_button_set_label (GTK_BUTTON (button), label);
    }

  return list_open_rows (page, listing);
}

static GdkRGBA
get_color (int is_on_chain)
{
  return is_on_chain ? sp_palette_warning (1) : sp_palette_activity (0.45);
}

static void
command_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);
  const SpCommand *command = get_command (listing, row);
  const SpDocumentProcess *process = get_process (listing, row);

  sp_cell_set_line (cell, process->title);
  cell->detail =
      command->is_fork ? g_strdup (_("forked")) : sp_ui_format_line (process->arguments, 1000);
  cell->bold = command->is_on_chain;
  cell->depth = command->depth;
  cell->branch = command->n_descendants == 0 ? SP_BRANCH_LEAF
                 : is_closed (self, command) ? SP_BRANCH_CLOSED
                                             : SP_BRANCH_OPEN;
}

static void
span_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);
  const SpCommand *command = get_command (listing, row);
  gint64 from, to, start;

  sp_listing_get_span (listing, &from, &to);
  start = CLAMP (command->start, from, to);
  cell->offset = (double) (start - from) / (double) (to - from);
  cell->fraction = (double) (CLAMP (command->end, from, to) - start) / (double) (to - from);
  cell->color = get_color (command->is_on_chain);
}

static void
start_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_time (cell, get_command (sp_list_page_get_listing (self), row)->start);
}

static void
end_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_time (cell, get_command (sp_list_page_get_listing (self), row)->end);
}

static void
chain_cell (gpointer self, guint row, SpCell *cell)
{
  const SpCommand *command = get_command (sp_list_page_get_listing (self), row);

  if (command->is_on_chain)
    cell->text = sp_ui_format_duration (command->chain_time);
}

static void
set_weight (SpCell *cell, const SpListing *listing, gint64 weight)
{
  cell->text = sp_ui_format_cost (sp_callgraph_get_metric (listing->callgraph), weight);
  cell->dimmed = weight == 0;
}

static void
total_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);

  set_weight (cell, listing, get_command (listing, row)->total);
}

static void
self_cell (gpointer self, guint row, SpCell *cell)
{
  const SpListing *listing = sp_list_page_get_listing (self);

  set_weight (cell, listing, get_command (listing, row)->self);
}

static const SpColumn columns[] = {
  { N_ ("Command"), SP_COLUMN_TEXT, 0, command_cell },
  { N_ ("When It Ran"), SP_COLUMN_SPAN, 26, span_cell, NULL, 640 },
  { N_ ("Start"), SP_COLUMN_NUMBER, 9, start_cell, NULL, 900 },
  { N_ ("End"), SP_COLUMN_NUMBER, 9, end_cell, NULL, 900 },
  { N_ ("On Chain"), SP_COLUMN_NUMBER, 9, chain_cell },
  { N_ ("Total"), SP_COLUMN_NUMBER, 9, total_cell },
  { N_ ("Self"), SP_COLUMN_NUMBER, 9, self_cell, NULL, 1000 },
};

static void
show_details (SpListPage *page, guint row)
{
  const SpListing *listing = sp_list_page_get_listing (page);
  const SpDocumentProcess *process = get_process (listing, row);
  const SpCommand *command = get_command (listing, row);
  g_autofree char *start = sp_ui_format_time (command->start, 1000000);
  g_autofree char *end = sp_ui_format_time (command->end, 1000000);
  g_autofree char *life = sp_ui_format_duration (command->end - command->start);
  /* Translators: a process id, two times, a duration and a command line */
  g_autofree char *text =
      g_strdup_printf (_("Process %d ran from %s to %s (%s):\n%s"), process->pid, start, end, life,
                          process->command_line != NULL ? process->command_line : process->name);

  sp_text_pane_set_text (SP_PROCESS_TREE_PAGE (page)->text, text, -1);
}

static void
on_row_toggled (SpProcessTreePage *self, guint row, gboolean open, gboolean recursive)
{
  SpListPage *page = SP_LIST_PAGE (self);
  SpListing *listing = sp_list_page_get_listing (self);
  guint last = row + (recursive ? get_command (listing, row)->n_descendants : 0);

  for (guint i = row; i <= last; i++)
    if (open)
      g_hash_table_remove (self->closed, GUINT_TO_POINTER (get_command (listing, i)->process));
    else
      g_hash_table_add (self->closed, GUINT_TO_POINTER (get_command (listing, i)->process));

  sp_table_set_rows (sp_list_page_get_table (page), list_open_rows (page, listing), listing);
}

static void
on_row_activated (SpListPage *page, guint row)
{
  if (sp_list_page_is_current (page))
    sp_page_show_only (SP_PAGE (page), SP_FILTER_KIND_PROCESS,
                       get_command (sp_list_page_get_listing (page), row)->process);
}

static void
on_longest_clicked (SpProcessTreePage *self)
{
  SpListPage *page = SP_LIST_PAGE (self);
  SpListing *listing = sp_list_page_get_listing (self);
  guint longest = find_longest_step (listing);

  for (guint32 row = longest; row != SP_NO_ID; row = get_command (listing, row)->parent)
    g_hash_table_remove (self->closed, GUINT_TO_POINTER (get_command (listing, row)->process));

  sp_table_set_rows (sp_list_page_get_table (page), list_open_rows (page, listing), listing);
  sp_table_select (sp_list_page_get_table (page), longest);
  g_signal_emit_by_name (sp_list_page_get_table (page), "row-selected", longest);
  gtk_widget_grab_focus (GTK_WIDGET (sp_list_page_get_table (page)));
}

static void
on_only_chain_toggled (SpPage *page)
{
  SP_PAGE_GET_CLASS (page)->update (page, SP_CHANGE_SEARCH);
}

/* Whether any process started another. */
static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));

  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, i);

      if (process->parent != SP_NO_ID &&
          sp_document_get_process (document, process->parent)->pid != process->pid)
        return TRUE;
    }

  return FALSE;
}

static void
sp_process_tree_page_constructed (GObject *object)
{
  SpProcessTreePage *self = SP_PROCESS_TREE_PAGE (object);
  SpListPage *page = SP_LIST_PAGE (object);
  GtkWidget *bar = sp_page_bar_new ();
  GtkWidget *legend = sp_legend_item_new (get_color, TRUE, _("The chain that decided the length"));

  G_OBJECT_CLASS (sp_process_tree_page_parent_class)->constructed (object);

  self->text = sp_text_pane_new (_("The whole command"));
  sp_list_page_set_details (page, self->text);
  g_signal_connect_swapped (sp_list_page_get_table (page), "row-toggled",
                            G_CALLBACK (on_row_toggled), self);
  g_signal_connect_swapped (sp_list_page_get_table (page), "row-activated",
                            G_CALLBACK (on_row_activated), self);

  self->only_chain = gtk_check_button_new_with_label (_("Only the Chain"));
  gtk_widget_set_name (self->only_chain, "only-chain");
  g_signal_connect_swapped (self->only_chain, "toggled", G_CALLBACK (on_only_chain_toggled), self);

  gtk_widget_set_hexpand (legend, TRUE);
  gtk_widget_set_margin_start (legend, 6);
  gtk_box_append (GTK_BOX (bar), legend);
  self->longest = sp_page_bar_add_button (bar, "",
                                          _("Select the command with the most time on the chain"),
                                             G_CALLBACK (on_longest_clicked), self);
  gtk_widget_set_visible (self->longest, FALSE);
  gtk_box_append (GTK_BOX (bar), self->only_chain);
  sp_list_page_append_bar (page, bar);
}

static void
sp_process_tree_page_finalize (GObject *object)
{
  g_hash_table_unref (SP_PROCESS_TREE_PAGE (object)->closed);
  G_OBJECT_CLASS (sp_process_tree_page_parent_class)->finalize (object);
}

static void
sp_process_tree_page_class_init (SpProcessTreePageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_process_tree_page_constructed;
  G_OBJECT_CLASS (klass)->finalize = sp_process_tree_page_finalize;
  page_class->name = "process-tree";
  page_class->title = N_ ("Process Tree");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No command matches the filters");
  list_class->prepare = prepare;
  list_class->list = list_commands;
  list_class->show_listing = show_listing;
  list_class->show_details = show_details;
}

static void
sp_process_tree_page_init (SpProcessTreePage *self)
{
  self->closed = g_hash_table_new (NULL, NULL);
}

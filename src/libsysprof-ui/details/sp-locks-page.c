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

/* The holders or the waiters of the selected lock. A row is a position among them. */
typedef struct
{
  SpLocksPage *page;
  gboolean holds;
  SpTable *table;
} Parties;

/* The listing's items are copies of its SpLock, and a row is an index of those. */
struct _SpLocksPage
{
  SpListPage parent_instance;

  Parties holders, waiters;

  /* The selected lock, and the listing that it lives in. */
  SpListing *listing;
  const SpLock *lock;
};

G_DEFINE_FINAL_TYPE (SpLocksPage, sp_locks_page, SP_TYPE_LIST_PAGE)

SP_DEFINE_ITEM_COMPARE (compare_times, SpLock, time)
SP_DEFINE_ITEM_COMPARE (compare_waits, SpLock, n_waits)
SP_DEFINE_ITEM_COMPARE (compare_threads, SpLock, n_threads)

static const SpLock *
get_lock (gpointer self, guint row)
{
  return sp_listing_item (sp_list_page_get_listing (self), SpLock, row);
}

/* A lock has two kinds of stacks, so the filters on functions do not apply. */
static SpQuery *
copy_without_functions (const SpQuery *query)
{
  SpQuery *copy = sp_query_copy (query);

  sp_query_remove_filters (copy, SP_FILTER_KIND_FOCUS);
  sp_query_remove_filters (copy, SP_FILTER_KIND_IGNORE);
  return copy;
}

static gboolean
has_match (const SpListing *listing, const SpLockParty *parties, guint n_parties)
{
  for (guint i = 0; i < n_parties; i++)
    if (sp_matches_has_text (listing->matches, parties[i].name))
      return TRUE;

  return FALSE;
}

static void
list_locks (SpListing *listing, GCancellable *cancellable)
{
  g_autoptr (SpQuery) query = copy_without_functions (sp_callgraph_get_query (listing->callgraph));
  SpLocks *locks = sp_locks_new (listing->document, query, NULL);

  listing->items = g_array_new (FALSE, FALSE, sizeof (SpLock));
  if (locks == NULL)
    return;

  g_object_set_data_full (G_OBJECT (listing), "locks", locks, g_object_unref);
  for (guint i = 0; i < sp_locks_get_n_locks (locks); i++)
    {
      const SpLock *lock = sp_locks_get_lock (locks, i);

      g_array_append_vals (listing->items, lock, 1);
      if (sp_matches_has_text (listing->matches, lock->name) ||
          has_match (listing, lock->holders, lock->n_holders) ||
          has_match (listing, lock->waiters, lock->n_waiters))
        g_array_append_val (listing->rows, i);
    }
}

static void
time_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_duration (get_lock (self, row)->time);
  cell->fraction = (double) get_lock (self, row)->time / (double) get_lock (self, 0)->time;
  cell->color = sp_palette_state (SP_WAIT_CAUSE_LOCK);
}

static void
name_cell (gpointer self, guint row, SpCell *cell)
{
  const SpLock *lock = get_lock (self, row);

  sp_cell_set_line (cell, lock->name);
  cell->detail = sp_ui_format_line (
      sp_document_get_process (sp_list_page_get_listing (self)->document, lock->process)->name, 80);
}

static void
holder_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_lock (self, row)->holders[0].name);
}

static void
waits_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_count (get_lock (self, row)->n_waits);
}

static void
threads_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_count (get_lock (self, row)->n_threads);
}

static void
longest_cell (gpointer self, guint row, SpCell *cell)
{
  SpWait wait;

  sp_document_read_wait (sp_list_page_get_listing (self)->document,
                         get_lock (self, row)->longest_wait, &wait);
  cell->text = sp_ui_format_duration (wait.duration);
}

static int
compare_names (gconstpointer listing, guint a, guint b)
{
  return g_ascii_strcasecmp (sp_listing_item (listing, SpLock, a)->name,
                             sp_listing_item (listing, SpLock, b)->name);
}

static const SpColumn columns[] = {
  { N_ ("Waiting Time"), SP_COLUMN_SHARE, 18, time_cell, compare_times },
  { N_ ("Lock"), SP_COLUMN_TEXT, 0, name_cell, compare_names },
  { N_ ("Mostly Held By"), SP_COLUMN_TEXT, 36, holder_cell, NULL, 900 },
  { N_ ("Waits"), SP_COLUMN_NUMBER, 9, waits_cell, compare_waits },
  { N_ ("Threads"), SP_COLUMN_NUMBER, 8, threads_cell, compare_threads },
  { N_ ("Longest"), SP_COLUMN_NUMBER, 9, longest_cell },
};

static const SpLockParty *
get_party (const Parties *parties, guint row)
{
  return parties->holds ? &parties->page->lock->holders[row] : &parties->page->lock->waiters[row];
}

static void
party_share_cell (gpointer owner, guint row, SpCell *cell)
{
  const Parties *parties = owner;

  sp_cell_set_share (cell, get_party (parties, row)->time, parties->page->lock->time);
  cell->color = parties->holds ? sp_palette_kind (SP_CODE_KIND_PROGRAM)
                               : sp_palette_state (SP_WAIT_CAUSE_LOCK);
}

static void
party_name_cell (gpointer parties, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_party (parties, row)->name);
}

static void
party_time_cell (gpointer parties, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_duration (get_party (parties, row)->time);
}

static const SpColumn holder_columns[] = {
  { N_ ("Share"), SP_COLUMN_SHARE, 12, party_share_cell },
  { N_ ("Held By"), SP_COLUMN_TEXT, 0, party_name_cell },
  { N_ ("Caused"), SP_COLUMN_NUMBER, 9, party_time_cell, NULL, 440 },
};

static const SpColumn waiter_columns[] = {
  { N_ ("Share"), SP_COLUMN_SHARE, 12, party_share_cell },
  { N_ ("Waited In"), SP_COLUMN_TEXT, 0, party_name_cell },
  { N_ ("Waited"), SP_COLUMN_NUMBER, 9, party_time_cell, NULL, 440 },
};

static void
show_parties (Parties *parties, guint n_rows)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint row = 0; row < n_rows; row++)
    g_array_append_val (rows, row);
  sp_table_select (parties->table, SP_NO_ROW);
  sp_table_set_rows (parties->table, rows, NULL);
}

static void
show_details (SpListPage *page, guint row)
{
  SpLocksPage *self = SP_LOCKS_PAGE (page);

  show_parties (&self->holders, 0);
  show_parties (&self->waiters, 0);
  sp_worker_discard (self->listing, g_object_unref);
  self->listing = g_object_ref (sp_list_page_get_listing (self));
  self->lock = get_lock (self, row);
  show_parties (&self->holders, self->lock->n_holders);
  show_parties (&self->waiters, self->lock->n_waiters);
}

static gboolean
is_current (SpLocksPage *self)
{
  return self->listing != NULL &&
         self->listing->document == sp_view_state_get_document (sp_page_get_state (SP_PAGE (self)));
}

static void
on_party_selected (Parties *parties, guint row)
{
  if (row != SP_NO_ROW && is_current (parties->page))
    sp_view_state_set_function (sp_page_get_state (SP_PAGE (parties->page)),
                                get_party (parties, row)->function);
}

/* The stacks of holders are those of `blocking`, and the stacks of waiters end in the lock's name.
 */
static void
on_party_activated (Parties *parties, guint row)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (parties->page));
  SpDocument *document = sp_view_state_get_document (state);
  g_autoptr (SpQuery) query = copy_without_functions (sp_view_state_get_query (state));
  const SpLockParty *party = get_party (parties, row);

  if (!is_current (parties->page))
    return;

  sp_query_set_metric (query, parties->holds ? "blocking" : "off-cpu");
  if (!parties->holds || party->function == SP_NO_ID)
    sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document,
                           sp_stack_get_function (document, party->stack));
  if (party->function != SP_NO_ID)
    sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document, party->function);

  sp_view_state_set_query (state, query);
  sp_view_state_set_function (state, party->function);
  sp_view_state_show_page (state, "flame-graph");
}

static void
show_longest (SpLocksPage *self)
{
  if (is_current (self))
    sp_view_state_set_wait (sp_page_get_state (SP_PAGE (self)), (gssize) self->lock->longest_wait);
}

static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));
  guint n_functions =
      sp_document_get_n_waits (document) > 0 ? sp_document_get_n_functions (document) : 0;

  /* The frames of causes are the last that a document gets. */
  for (guint i = n_functions; i-- > 0;)
    if (sp_document_get_function (document, i)->kind == SP_CODE_KIND_WAITING &&
        sp_thread_state_of_wait (document, i) == SP_WAIT_CAUSE_LOCK)
      return TRUE;

  return FALSE;
}

static GtkWidget *
create_parties (SpLocksPage *self, Parties *parties, gboolean holds)
{
  GtkWidget *table = sp_table_new (sp_page_get_state (SP_PAGE (self)),
                                   holds ? _("Holders")
                                         : _("Waiters"), holds ? holder_columns : waiter_columns,
                                              G_N_ELEMENTS (holder_columns), parties);

  *parties = (Parties){ self, holds, SP_TABLE (table) };
  gtk_widget_set_name (table, holds ? "holders" : "waiters");
  g_signal_connect_swapped (table, "row-selected", G_CALLBACK (on_party_selected), parties);
  g_signal_connect_swapped (table, "row-activated", G_CALLBACK (on_party_activated), parties);
  return table;
}

static void
sp_locks_page_constructed (GObject *object)
{
  SpLocksPage *self = SP_LOCKS_PAGE (object);
  SpListPage *page = SP_LIST_PAGE (object);
  GtkWidget *bar = sp_page_bar_new (), *details, *button;

  G_OBJECT_CLASS (sp_locks_page_parent_class)->constructed (object);

  details = sp_halves_new (create_parties (self, &self->holders, TRUE),
                           create_parties (self, &self->waiters, FALSE));
  sp_list_page_set_details (page, details);
  gtk_widget_set_name (GTK_WIDGET (sp_list_page_get_table (page)), "locks");
  sp_table_set_natural_order (sp_list_page_get_table (page), 0, GTK_SORT_DESCENDING);
  g_signal_connect_swapped (sp_list_page_get_table (page), "row-activated",
                            G_CALLBACK (show_longest), self);

  gtk_box_append (
      GTK_BOX (bar),
      sp_label_new (_("Double-click a holder or a waiter to see its stacks"), "hint", FALSE));
  button =
      sp_page_bar_add_button (bar, _("Show the Longest Wait"), _("Select it in the timeline"),
                                                                   G_CALLBACK (show_longest), self);
  g_object_bind_property (details, "visible", button, "sensitive", G_BINDING_SYNC_CREATE);
  sp_list_page_append_bar (page, bar);
}

static void
sp_locks_page_finalize (GObject *object)
{
  sp_worker_discard (SP_LOCKS_PAGE (object)->listing, g_object_unref);
  G_OBJECT_CLASS (sp_locks_page_parent_class)->finalize (object);
}

static void
sp_locks_page_class_init (SpLocksPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_locks_page_constructed;
  G_OBJECT_CLASS (klass)->finalize = sp_locks_page_finalize;
  page_class->name = "locks";
  page_class->title = N_ ("Locks");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No wait for a lock matches the filters");
  list_class->list = list_locks;
  list_class->show_details = show_details;
  list_class->is_index = TRUE;
}

static void
sp_locks_page_init (SpLocksPage *self)
{
}

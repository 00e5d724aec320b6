/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-worker-private.h"
#include "details/sp-list-page-private.h"
#include "sp-compat-private.h"

/* A page may be filled before it has been allocated a size. Its height is then estimated as that of
 * the window minus this.
 */
#define HEIGHT_AROUND_PAGE 320

typedef struct
{
  GtkWidget *box;
  GtkPaned *paned;
  SpTable *table;

  SpListing *listing;
  SpListing *details;
  SpWorker lister;
  SpWorker details_lister;
} SpListPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (SpListPage, sp_list_page, SP_TYPE_PAGE)

typedef struct
{
  SpListing *listing;
  SpListFunc list;
  void (*done) (SpListPage *self, SpListing *listing);
} Job;

static SpListPagePrivate *
get_private (gpointer self)
{
  return sp_list_page_get_instance_private (self);
}

SpListing *
sp_list_page_get_listing (gpointer self)
{
  return get_private (self)->listing;
}

SpListing *
sp_list_page_get_details (gpointer self)
{
  return get_private (self)->details;
}

SpTable *
sp_list_page_get_table (SpListPage *self)
{
  return get_private (self)->table;
}

GtkPaned *
sp_list_page_get_paned (SpListPage *self)
{
  return get_private (self)->paned;
}

void
sp_list_page_set_details (SpListPage *self, GtkWidget *details)
{
  gtk_widget_set_visible (details, FALSE);
  gtk_paned_set_end_child (get_private (self)->paned, details);
}

void
sp_list_page_append_bar (SpListPage *self, GtkWidget *bar)
{
  gtk_box_append (GTK_BOX (get_private (self)->box), bar);
}

gboolean
sp_list_page_is_current (SpListPage *self)
{
  SpListing *listing = get_private (self)->listing;

  return listing != NULL &&
         listing->document == sp_view_state_get_document (sp_page_get_state (SP_PAGE (self)));
}

static void
job_free (gpointer data)
{
  g_autofree Job *job = data;

  g_object_unref (job->listing);
}

static void
run_job (gpointer data, GCancellable *cancellable)
{
  Job *job = data;

  job->list (job->listing, cancellable);
}

static void
keep (SpListing **slot, SpListing *listing)
{
  sp_worker_discard (*slot, g_object_unref);
  *slot = g_object_ref (listing);
}

static void
show_selection (SpListPage *self)
{
  SpListPagePrivate *priv = get_private (self);
  guint row = sp_table_get_selected (priv->table);

  sp_worker_cancel (&priv->details_lister);
  gtk_widget_set_visible (gtk_paned_get_end_child (priv->paned), row != SP_NO_ROW);
  if (row != SP_NO_ROW)
    SP_LIST_PAGE_GET_CLASS (self)->show_details (self, row);
}

static gboolean
has_row (GArray *rows, guint row)
{
  for (guint i = 0; row != SP_NO_ROW && i < rows->len; i++)
    if (g_array_index (rows, guint, i) == row)
      return TRUE;
  return FALSE;
}

static void
listed (gpointer owner, gpointer data)
{
  SpListPagePrivate *priv = get_private (owner);
  SpListing *listing = ((Job *) data)->listing;
  gboolean same_document = priv->listing != NULL && priv->listing->document == listing->document;
  SpListPageClass *klass = SP_LIST_PAGE_GET_CLASS (owner);
  gboolean is_index = klass->is_index;
  GArray *rows = klass->show_listing != NULL ? klass->show_listing (owner, listing)
                                             : g_array_ref (listing->rows);
  gboolean keeps_row = same_document && has_row (rows, sp_table_get_selected (priv->table));

  keep (&priv->listing, listing);
  sp_table_set_rows (priv->table, rows, listing);
  if (!keeps_row)
    {
      sp_table_select (priv->table, is_index && listing->rows->len > 0
                                        ? g_array_index (listing->rows, guint, 0)
                                        : SP_NO_ROW);
      sp_table_scroll_to_top (priv->table);
    }

  if (is_index && !same_document && gtk_widget_get_root (owner) != NULL &&
      gtk_orientable_get_orientation (GTK_ORIENTABLE (priv->paned)) == GTK_ORIENTATION_VERTICAL)
    {
      int room =
          (gtk_widget_get_height (GTK_WIDGET (gtk_widget_get_root (owner))) - HEIGHT_AROUND_PAGE) /
          2;
      guint n_rows = 1;

      while (n_rows < listing->rows->len && sp_table_measure_rows (priv->table, n_rows + 1) <= room)
        n_rows++;
      gtk_paned_set_position (priv->paned, sp_table_measure_rows (priv->table, n_rows));
    }
  show_selection (owner);
}

static void
details_listed (gpointer owner, gpointer data)
{
  Job *job = data;

  keep (&get_private (owner)->details, job->listing);
  job->done (owner, job->listing);
}

void
sp_list_page_list_details (SpListPage *self,
                           guint row,
                           SpListFunc list,
                           void (*done) (SpListPage *self, SpListing *details))
{
  SpListPagePrivate *priv = get_private (self);
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  Job job = { NULL, list, done };

  if (!sp_list_page_is_current (self))
    return;

  job.listing = sp_listing_new (state);
  job.listing->from = priv->listing->from;
  job.listing->to = priv->listing->to;
  job.listing->subject = row;
  sp_worker_start (&priv->details_lister, state, run_job, details_listed, self,
                   g_memdup2 (&job, sizeof job), job_free);
}

static void
sp_list_page_update (SpPage *page, SpChange changes)
{
  SpListPage *self = SP_LIST_PAGE (page);
  SpListPageClass *klass = SP_LIST_PAGE_GET_CLASS (self);
  Job job = { NULL, klass->list };

  if (!(changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH)))
    return;

  job.listing = sp_listing_new (sp_page_get_state (page));
  if (klass->prepare != NULL)
    klass->prepare (self, job.listing);
  sp_worker_start (&get_private (self)->lister, sp_page_get_state (page), run_job, listed, self,
                   g_memdup2 (&job, sizeof job), job_free);
}

static void
sp_list_page_constructed (GObject *object)
{
  SpListPagePrivate *priv = get_private (object);
  SpListPageClass *klass = SP_LIST_PAGE_GET_CLASS (object);

  G_OBJECT_CLASS (sp_list_page_parent_class)->constructed (object);

  priv->table = SP_TABLE (
      sp_table_new (sp_page_get_state (SP_PAGE (object)),
                    _(SP_PAGE_CLASS (klass)->title), klass->columns, klass->n_columns, object));
  sp_table_set_placeholder (priv->table, _(klass->placeholder));
  g_signal_connect_swapped (priv->table, "row-selected", G_CALLBACK (show_selection), object);

  priv->paned = sp_compat_name (
      g_object_new (GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                    priv->table, "resize-start-child", !klass->is_index, "resize-end-child",
                    klass->is_index, "shrink-start-child", FALSE, "shrink-end-child", FALSE,
                    "vexpand", TRUE, NULL),
      _("Divider"));
  priv->box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append (GTK_BOX (priv->box), GTK_WIDGET (priv->paned));
  adw_bin_set_child (ADW_BIN (object), priv->box);
}

static void
sp_list_page_dispose (GObject *object)
{
  sp_worker_cancel (&get_private (object)->lister);
  sp_worker_cancel (&get_private (object)->details_lister);
  G_OBJECT_CLASS (sp_list_page_parent_class)->dispose (object);
}

static void
sp_list_page_finalize (GObject *object)
{
  sp_worker_discard (get_private (object)->listing, g_object_unref);
  sp_worker_discard (get_private (object)->details, g_object_unref);
  G_OBJECT_CLASS (sp_list_page_parent_class)->finalize (object);
}

static void
sp_list_page_class_init (SpListPageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = sp_list_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_list_page_dispose;
  G_OBJECT_CLASS (klass)->finalize = sp_list_page_finalize;
  SP_PAGE_CLASS (klass)->update = sp_list_page_update;
}

static void
sp_list_page_init (SpListPage *self)
{
}

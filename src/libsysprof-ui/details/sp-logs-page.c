/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-palette-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

struct _SpLogsPage
{
  SpListPage parent_instance;

  GtkWidget *text;
};

G_DEFINE_FINAL_TYPE (SpLogsPage, sp_logs_page, SP_TYPE_LIST_PAGE)

static const SpDocumentLog *
get_log (const SpListing *listing, guint row)
{
  return sp_document_get_log (listing->document, row);
}

static const char *
severity_title (GLogLevelFlags severity)
{
  if (severity & G_LOG_LEVEL_ERROR)
    return _("Error");
  if (severity & G_LOG_LEVEL_CRITICAL)
    return _("Critical");
  if (severity & G_LOG_LEVEL_WARNING)
    return _("Warning");
  if (severity & G_LOG_LEVEL_INFO)
    return _("Info");
  if (severity & G_LOG_LEVEL_DEBUG)
    return _("Debug");
  return _("Message");
}

static void
time_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_time (cell, get_log (sp_list_page_get_listing (self), row)->time);
}

static void
severity_cell (gpointer self, guint row, SpCell *cell)
{
  GLogLevelFlags severity = get_log (sp_list_page_get_listing (self), row)->severity;

  cell->text = g_strdup (severity_title (severity));
  if (severity & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
    cell->color = sp_palette_warning (1);
  else if (severity & G_LOG_LEVEL_WARNING)
    cell->color = (GdkRGBA){ 0.9F, 0.65F, 0.04F, 1 };
  else
    cell->color = sp_palette_ink (0.2);
}

static void
domain_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_log (sp_list_page_get_listing (self), row)->domain);
}

static void
message_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, get_log (sp_list_page_get_listing (self), row)->message);
}

static int
compare_severities (gconstpointer listing, guint a, guint b)
{
  return SP_COMPARE (get_log (listing, a)->severity, get_log (listing, b)->severity);
}

static int
compare_domains (gconstpointer listing, guint a, guint b)
{
  return strcmp (get_log (listing, a)->domain, get_log (listing, b)->domain);
}

static const SpColumn columns[] = {
  { N_ ("Time"), SP_COLUMN_NUMBER, 9, time_cell, sp_compare_rows },
  { N_ ("Severity"), SP_COLUMN_TEXT, 11, severity_cell, compare_severities },
  { N_ ("Domain"), SP_COLUMN_DIM, 14, domain_cell, compare_domains },
  { N_ ("Message"), SP_COLUMN_TEXT, 0, message_cell },
};

static void
list_logs (SpListing *listing, GCancellable *cancellable)
{
  for (guint i = 0;
       i < sp_document_get_n_logs (listing->document) && !g_cancellable_is_cancelled (cancellable);
       i++)
    {
      const SpDocumentLog *log = get_log (listing, i);

      if (sp_listing_admits (listing, log->time, log->pid) &&
          (sp_matches_has_text (listing->matches, log->message) ||
           sp_matches_has_text (listing->matches, log->domain) ||
           sp_matches_has_text (listing->matches, severity_title (log->severity))))
        g_array_append_val (listing->rows, i);
    }
}

static void
show_details (SpListPage *page, guint row)
{
  sp_text_pane_set_text (SP_LOGS_PAGE (page)->text,
                         get_log (sp_list_page_get_listing (page), row)->message, -1);
}

/* The recorder's own log messages do not count, because the Summary page shows them. */
static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));

  for (guint i = 0; i < sp_document_get_n_logs (document); i++)
    if (!g_str_equal (sp_document_get_log (document, i)->domain, "Sampler"))
      return TRUE;
  return FALSE;
}

static void
sp_logs_page_constructed (GObject *object)
{
  SpListPage *page = SP_LIST_PAGE (object);

  G_OBJECT_CLASS (sp_logs_page_parent_class)->constructed (object);

  SP_LOGS_PAGE (page)->text = sp_text_pane_new (_("The whole message"));
  sp_list_page_set_details (page, SP_LOGS_PAGE (page)->text);
  sp_table_set_natural_order (sp_list_page_get_table (page), 0, GTK_SORT_ASCENDING);
}

static void
sp_logs_page_class_init (SpLogsPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_logs_page_constructed;
  page_class->name = "logs";
  page_class->title = N_ ("Logs");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("No message matches the filters");
  list_class->list = list_logs;
  list_class->show_details = show_details;
}

static void
sp_logs_page_init (SpLogsPage *self)
{
}

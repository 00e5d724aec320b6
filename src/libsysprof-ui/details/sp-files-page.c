/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"

/* The rows of the index: these two, and then the embedded files. */
enum
{
  METADATA_ROW,
  BINARIES_ROW,
  FIRST_FILE_ROW
};

#define SNIFFED_BYTES 4096

/* A line of the table on the right. */
typedef struct
{
  char *key;
  char *value;
  char *note;
} InfoRow;

struct _SpFilesPage
{
  SpListPage parent_instance;

  GtkStack *stack;
  SpTable *info_rows;
  GtkWidget *text;
  GtkWidget *file_box;
  GtkLabel *path;
};

G_DEFINE_FINAL_TYPE (SpFilesPage, sp_files_page, SP_TYPE_LIST_PAGE)

static void
name_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDocumentFile *file;

  if (row < FIRST_FILE_ROW)
    {
      cell->text = g_strdup (row == METADATA_ROW ? _("Metadata") : _("Binaries"));
      cell->bold = TRUE;
      return;
    }

  file = sp_document_get_file (sp_list_page_get_listing (self)->document, row - FIRST_FILE_ROW);
  sp_cell_set_line (cell, file->path);
  cell->detail = g_format_size (file->size);
}

static const SpColumn columns[] = { { N_ ("Contents"), SP_COLUMN_TEXT, 0, name_cell } };

static void
list_contents (SpListing *listing, GCancellable *cancellable)
{
  for (guint row = 0; row < FIRST_FILE_ROW + sp_document_get_n_files (listing->document); row++)
    if (row < FIRST_FILE_ROW ||
        sp_matches_has_text (listing->matches,
                             sp_document_get_file (listing->document, row - FIRST_FILE_ROW)->path))
      g_array_append_val (listing->rows, row);
}

static void
info_row_clear (gpointer data)
{
  InfoRow *self = data;

  g_free (self->key);
  g_free (self->value);
  g_free (self->note);
}

static void
add_info_row (SpListing *listing, const char *key, const char *value, const char *note)
{
  InfoRow info_row = { g_strdup (key), g_strdup (value), g_strdup (note) };

  if (sp_matches_has_text (listing->matches, key) || sp_matches_has_text (listing->matches, value))
    g_array_append_val (listing->rows, listing->items->len);
  g_array_append_val (listing->items, info_row);
}

static void
list_metadata (SpListing *listing)
{
  SpDocument *document = listing->document;
  GDateTime *date = sp_document_get_date (document);
  g_autoptr (GDateTime) local = date != NULL ? g_date_time_to_local (date) : NULL;
  g_autofree char *when = local != NULL ? g_date_time_format (local, "%c") : NULL;
  g_autofree char *duration = sp_ui_format_duration (sp_document_get_duration (document));

  add_info_row (listing, _("Format"), sp_document_get_format (document), NULL);
  if (when != NULL)
    add_info_row (listing, _("Recorded"), when, NULL);
  if (sp_document_has_times (document))
    add_info_row (listing, _("Duration"), duration, NULL);
  for (guint i = 0; i < sp_document_get_n_metadata (document); i++)
    add_info_row (listing, sp_document_get_metadata (document, i)->key,
                  sp_document_get_metadata (document, i)->value, NULL);
}

static void
list_binaries (SpListing *listing)
{
  for (guint i = 1; i < sp_document_get_n_modules (listing->document); i++)
    {
      const SpDocumentModule *module = sp_document_get_module (listing->document, i);

      add_info_row (listing, module->name, module->path,
                    module->problem != NULL ? module->problem : module->build_id);
    }
}

/* Adds a single item, whose key is the file's path and whose value is its text. */
static void
read_file (SpListing *listing)
{
  guint id = listing->subject - FIRST_FILE_ROW;
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = sp_document_read_file (listing->document, id, &error);
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;
  g_autofree char *amount = g_format_size (size);
  InfoRow info_row = { g_strdup (sp_document_get_file (listing->document, id)->path) };

  if (bytes == NULL)
    info_row.value = g_strdup (error->message);
  else if (size > 0 && memchr (data, '\0', MIN (size, SNIFFED_BYTES)) != NULL)
    info_row.value = g_strdup_printf (_("%s of binary data"), amount);
  else
    info_row.value = g_strndup (size > 0 ? data : "", MIN (size, SP_TEXT_PANE_MAX_BYTES + 1));
  g_array_append_val (listing->items, info_row);
}

static void
list_info_rows (SpListing *listing, GCancellable *cancellable)
{
  listing->items = g_array_new (FALSE, FALSE, sizeof (InfoRow));
  g_array_set_clear_func (listing->items, info_row_clear);

  if (listing->subject == METADATA_ROW)
    list_metadata (listing);
  else if (listing->subject == BINARIES_ROW)
    list_binaries (listing);
  else
    read_file (listing);
}

static void
key_cell (gpointer self, guint row, SpCell *cell)
{
  sp_cell_set_line (cell, sp_listing_item (sp_list_page_get_details (self), InfoRow, row)->key);
}

static void
value_cell (gpointer self, guint row, SpCell *cell)
{
  const InfoRow *info_row = sp_listing_item (sp_list_page_get_details (self), InfoRow, row);

  cell->text = sp_ui_format_line (info_row->value, 2000);
  if (info_row->note != NULL)
    {
      cell->detail = sp_ui_format_line (info_row->note, 400);
      cell->tooltip = g_strjoin ("\n", cell->text, cell->detail, NULL);
    }
}

static const SpColumn info_columns[] = {
  { N_ ("Name"), SP_COLUMN_DIM, 20, key_cell },
  { N_ ("Value"), SP_COLUMN_TEXT, 0, value_cell },
};

static void
show_info_rows (SpListPage *page, SpListing *listing)
{
  SpFilesPage *self = SP_FILES_PAGE (page);
  gboolean is_file = listing->subject >= FIRST_FILE_ROW;

  sp_table_set_rows (self->info_rows, g_array_ref (listing->rows), listing);
  sp_table_set_column_title (
      self->info_rows, 1, listing->subject == BINARIES_ROW ? _("Path and Build ID") : _("Value"));
  if (is_file)
    {
      g_autofree char *path = sp_ui_format_line (sp_listing_item (listing, InfoRow, 0)->key, 400);

      gtk_label_set_label (self->path, path);
      sp_text_pane_set_text (self->text, sp_listing_item (listing, InfoRow, 0)->value, -1);
    }
  gtk_stack_set_visible_child (self->stack,
                               is_file ? self->file_box : GTK_WIDGET (self->info_rows));
}

static void
show_details (SpListPage *page, guint row)
{
  sp_list_page_list_details (page, row, list_info_rows, show_info_rows);
}

static gboolean
write_file (gpointer document, guint id, GOutputStream *stream, GError **error)
{
  g_autoptr (GBytes) bytes = sp_document_read_file (document, id, error);

  return bytes != NULL && (g_bytes_get_size (bytes) == 0 ||
                           g_output_stream_write_all (stream, g_bytes_get_data (bytes, NULL),
                                                      g_bytes_get_size (bytes), NULL, NULL, error));
}

static void
save_file (SpFilesPage *self)
{
  SpListing *listing = sp_list_page_get_details (self);
  g_autofree char *name = g_path_get_basename (gtk_label_get_label (self->path));

  sp_page_save_file (SP_PAGE (self), name, write_file, listing->document,
                     listing->subject - FIRST_FILE_ROW);
}

static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));

  return sp_document_get_n_files (document) > 0 || sp_document_get_n_metadata (document) > 0;
}

static void
sp_files_page_constructed (GObject *object)
{
  SpFilesPage *self = SP_FILES_PAGE (object);
  SpListPage *page = SP_LIST_PAGE (object);
  GtkWidget *bar = sp_page_bar_new ();

  G_OBJECT_CLASS (sp_files_page_parent_class)->constructed (object);

  self->info_rows =
      SP_TABLE (sp_table_new (sp_page_get_state (SP_PAGE (self)),
                              _("Metadata"), info_columns, G_N_ELEMENTS (info_columns), self));
  sp_table_set_placeholder (self->info_rows, _("Nothing to show"));

  self->path = GTK_LABEL (sp_label_new ("", "hint", FALSE));
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->path));
  sp_page_bar_add_button (bar, _("Save As…"), _("Save a copy of this file"),
                                                  G_CALLBACK (save_file), self);
  self->text = sp_text_pane_new (_("Content of the file"));
  self->file_box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append (GTK_BOX (self->file_box), self->text);
  gtk_box_append (GTK_BOX (self->file_box), bar);

  self->stack = GTK_STACK (gtk_stack_new ());
  gtk_stack_add_child (self->stack, GTK_WIDGET (self->info_rows));
  gtk_stack_add_child (self->stack, self->file_box);
  sp_list_page_set_details (page, GTK_WIDGET (self->stack));
  g_object_set (sp_list_page_get_paned (page), "orientation", GTK_ORIENTATION_HORIZONTAL,
                "position", 280, NULL);
}

static void
sp_files_page_class_init (SpFilesPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);
  SpListPageClass *list_class = SP_LIST_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_files_page_constructed;
  page_class->name = "files";
  page_class->title = N_ ("Metadata");
  page_class->has_data = has_data;
  list_class->columns = columns;
  list_class->n_columns = G_N_ELEMENTS (columns);
  list_class->placeholder = N_ ("Nothing to show");
  list_class->list = list_contents;
  list_class->show_details = show_details;
  list_class->is_index = TRUE;
}

static void
sp_files_page_init (SpFilesPage *self)
{
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "details/sp-parts-private.h"
#include "sp-compat-private.h"

#define MAX_LINE_BYTES 2000

/* The least width of a wrapping label. Without one, GTK measures a long text at the width of one
 * letter, which takes many milliseconds.
 */
#define MIN_WRAPPED_CHARS 50

GtkWidget *
sp_label_new (const char *text, const char *classes, gboolean wraps)
{
  g_auto (GStrv) names = g_strsplit (classes, " ", -1);

  return g_object_new (GTK_TYPE_LABEL, "label", text, "css-classes", names, "xalign", 0.0,
                       "hexpand", TRUE, "width-chars", wraps ? MIN_WRAPPED_CHARS : -1,
                       "max-width-chars", wraps ? -1 : 1, "wrap", wraps, "wrap-mode",
                       PANGO_WRAP_WORD_CHAR, "ellipsize",
                       wraps ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END, NULL);
}

GtkWidget *
sp_page_bar_new (void)
{
  return g_object_new (GTK_TYPE_BOX, "spacing", 6, "css-classes",
                       (const char *[]){ "page-bar", "horizontal", NULL }, NULL);
}

GtkWidget *
sp_page_bar_add_button (GtkWidget *bar,
                        const char *label,
                        const char *tooltip,
                        GCallback callback,
                        gpointer data)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "label", label, "tooltip-text", tooltip,
                                    "has-frame", FALSE, "valign", GTK_ALIGN_CENTER, NULL);

  g_signal_connect_swapped (button, "clicked", callback, data);
  gtk_box_append (GTK_BOX (bar), button);
  return button;
}

typedef struct
{
  GdkRGBA (*color) (int key);
  int key;
} Swatch;

static void
draw_swatch (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data)
{
  const Swatch *swatch = data;
  GdkRGBA color = swatch->color (swatch->key);

  gdk_cairo_set_source_rgba (cr, &color);
  cairo_arc (cr, width / 2.0, height / 2.0, width / 2.0, 0, 2 * G_PI);
  cairo_fill (cr);
}

GtkWidget *
sp_legend_item_new (GdkRGBA (*color) (int key), int key, const char *text)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 5);
  GtkWidget *dot =
      g_object_new (GTK_TYPE_DRAWING_AREA, "content-width", 9, "content-height", 9, "valign",
                    GTK_ALIGN_CENTER, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (dot), draw_swatch,
                                  g_memdup2 (&(Swatch){ color, key }, sizeof (Swatch)), g_free);
  gtk_box_append (GTK_BOX (box), dot);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_END,
                                "css-classes", (const char *[]){ "caption", "numeric", NULL },
                                NULL));
  return box;
}

GtkWidget *
sp_figure_new (const char *title, const char *value)
{
  GtkWidget *figure = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  gtk_box_append (GTK_BOX (figure),
                  g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "css-classes",
                                (const char *[]){ "caption-heading", "dim-label", NULL }, NULL));
  gtk_box_append (GTK_BOX (figure),
                  g_object_new (GTK_TYPE_LABEL, "label", value, "xalign", 0.0, "css-classes",
                                (const char *[]){ "figure", "numeric", NULL }, NULL));
  return figure;
}

GtkWidget *
sp_halves_new (GtkWidget *start, GtkWidget *end)
{
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, "vexpand", TRUE, NULL);

  gtk_widget_add_css_class (box, "halves");
  gtk_box_append (GTK_BOX (box), start);
  gtk_box_append (GTK_BOX (box), end);
  return box;
}

GtkWidget *
sp_text_pane_new (const char *name)
{
  GtkWidget *view =
      g_object_new (GTK_TYPE_TEXT_VIEW, "editable", FALSE, "cursor-visible", FALSE, "monospace",
                    TRUE, "wrap-mode", GTK_WRAP_WORD_CHAR, "left-margin", 12, "right-margin", 12,
                    "top-margin", 9, "bottom-margin", 9, NULL);

  gtk_widget_add_css_class (view, "text-pane");
  gtk_accessible_update_property (GTK_ACCESSIBLE (view), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", view, "hscrollbar-policy",
                       GTK_POLICY_NEVER, "min-content-height", 110, "hexpand", TRUE, "vexpand",
                       TRUE, NULL);
}

void
sp_text_pane_set_text (GtkWidget *pane, const char *text, gssize length)
{
  GtkTextView *view = GTK_TEXT_VIEW (gtk_scrolled_window_get_child (GTK_SCROLLED_WINDOW (pane)));
  gsize size = length < 0 ? strlen (text) : (gsize) length;
  g_autofree char *valid =
      g_utf8_make_valid (size > 0 ? text : "", MIN (size, SP_TEXT_PANE_MAX_BYTES));
  g_autoptr (GString) shown = g_string_new (NULL);
  gsize column = 0;

  /* Break very long lines, because the text view lays out a whole line however little of it is on
   * screen.
   */
  for (const char *c = valid; *c != '\0'; c++)
    {
      column = *c == '\n' ? 0 : column + 1;
      if (column > MAX_LINE_BYTES && (*c & 0xc0) != 0x80)
        {
          g_string_append_c (shown, '\n');
          column = 0;
        }
      g_string_append_c (shown, *c);
    }
  if (size > SP_TEXT_PANE_MAX_BYTES)
    g_string_append_printf (shown, "\n\n%s", _("[The rest is too long to show]"));

  gtk_text_buffer_set_text (gtk_text_view_get_buffer (view), shown->str, shown->len);
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (pane)), 0);
}

void
sp_status_page_set_text (GtkWidget *page, const char *title, const char *description)
{
  g_autofree char *valid = g_utf8_make_valid (description, -1);
  g_autofree char *markup = g_markup_escape_text (valid, -1);

  g_object_set (page, "title", title, "description", markup, NULL);
}

void
sp_page_show_only (SpPage *page, SpFilterKind kind, guint id)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (sp_page_get_state (page)));

  sp_query_remove_filters (query, SP_FILTER_KIND_PROCESS);
  sp_query_remove_filters (query, SP_FILTER_KIND_THREAD);
  sp_query_add_number (query, kind, id);
  sp_view_state_set_query (sp_page_get_state (page), query);
}

typedef struct
{
  SpWriteFunc func;
  GObject *object;
  guint id;
  char *path;
} Saving;

static void
saving_free (gpointer data)
{
  g_autofree Saving *self = data;

  g_object_unref (self->object);
  g_free (self->path);
}

static void
write_in_thread (GTask *task, gpointer state, gpointer data, GCancellable *cancellable)
{
  const Saving *self = data;
  GError *error = NULL;
  g_autoptr (SpOutputFile) file =
      sp_output_file_new (self->path, SP_OUTPUT_FLAGS_OVERWRITE, &error);

  if (file != NULL && self->func (self->object, self->id, G_OUTPUT_STREAM (file), &error) &&
      sp_output_file_commit (file, NULL, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
on_written (GObject *state, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *name = g_filename_display_basename (((Saving *) data)->path);
  g_autofree char *text =
      g_task_propagate_boolean (G_TASK (result), &error) ? g_strdup_printf (_("Saved %s"), name)
                                                         : g_utf8_make_valid (error->message, -1);

  sp_view_state_notice (SP_VIEW_STATE (state), text);
  sp_view_state_release (SP_VIEW_STATE (state));
  saving_free (data);
}

static void
on_file_chosen (GtkWidget *page, GListModel *files, gpointer data)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (page));
  g_autoptr (GFile) file = files != NULL ? g_list_model_get_item (files, 0) : NULL;
  g_autoptr (GTask) task = NULL;
  Saving *self = data;

  if (file == NULL || (self->path = g_file_get_path (file)) == NULL)
    {
      if (file != NULL)
        sp_view_state_notice (state, _("Files can be saved only to a local or mounted folder"));
      saving_free (self);
      return;
    }

  sp_view_state_hold (state);
  task = g_task_new (state, NULL, on_written, self);
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, write_in_thread);
}

void
sp_page_save_file (SpPage *page, const char *name, SpWriteFunc func, gpointer object, guint id)
{
  Saving saving = { func, g_object_ref (object), id };

  sp_compat_choose (GTK_WIDGET (page),
                    &(SpChooseRequest){ SP_CHOOSE_NEW_FILE, _("Save As"), name }, on_file_chosen,
                                        g_memdup2 (&saving, sizeof saving));
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "details/sp-cost-gutter-private.h"

#define NO_LINE G_MAXUINT
#define TICK_WIDTH 7

/* The text view inside an SpCodeView. It tints lines by their cost, and marks the costly ones
 * beside its scrollbar.
 */
G_DECLARE_FINAL_TYPE (SpCodeText, sp_code_text, SP, CODE_TEXT, GtkSourceView)

struct _SpCodeText
{
  GtkSourceView parent_instance;

  SpCode *code;
  guint cursor;
  guint32 link;
  guint scroll_source;
};

struct _SpCodeView
{
  AdwBin parent_instance;

  GtkWidget *heading, *total_title, *self_title;
  SpCodeText *text;
  SpCostGutter *gutter;
  GtkTextBuffer *buffer;
  gboolean moving; /* the code, and not the user, is moving the cursor */
};

G_DEFINE_FINAL_TYPE (SpCodeText, sp_code_text, GTK_SOURCE_TYPE_VIEW)
G_DEFINE_FINAL_TYPE (SpCodeView, sp_code_view, ADW_TYPE_BIN)

static guint moved_signal;

static const SpCodeRow *
get_row (SpCodeText *self, guint line)
{
  return self->code != NULL && line < self->code->rows->len
             ? &g_array_index (self->code->rows, SpCodeRow, line)
             : NULL;
}

static void
sp_code_text_snapshot_layer (GtkTextView *view, GtkTextViewLayer layer, GtkSnapshot *snapshot)
{
  SpCodeText *self = SP_CODE_TEXT (view);
  const SpCodeRow *row;
  GdkRectangle area;
  GtkTextIter iter;
  int y = 0, height;

  GTK_TEXT_VIEW_CLASS (sp_code_text_parent_class)->snapshot_layer (view, layer, snapshot);
  if (layer != GTK_TEXT_VIEW_LAYER_BELOW_TEXT)
    return;

  gtk_text_view_get_visible_rect (view, &area);
  gtk_text_view_get_line_at_y (view, &iter, area.y, NULL);
  for (guint line = gtk_text_iter_get_line (&iter);
       (row = get_row (self, line)) != NULL && y < area.y + area.height; line++)
    {
      GdkRGBA heat = sp_palette_kind (SP_CODE_KIND_PROGRAM);

      gtk_text_iter_set_line (&iter, line);
      gtk_text_view_get_line_yrange (view, &iter, &y, &height);
      heat.alpha = row->total > 0 ? 0.03 + 0.17 * row->total / self->code->hottest : 0;
      if (line == self->cursor || (row->link == self->link && row->link != SP_NO_ID))
        {
          sp_draw_box (snapshot, sp_palette_accent (line == self->cursor ? 0.18 : 0.09), area.x, y,
                       area.width, height);
          sp_draw_box (snapshot, sp_palette_accent (1), area.x, y, 2, height);
        }
      else if (heat.alpha > 0)
        sp_draw_box (snapshot, heat, area.x, y, area.width, height);
    }
}

static void
sp_code_text_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpCodeText *self = SP_CODE_TEXT (widget);
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self));
  const SpCodeRow *row;

  GTK_WIDGET_CLASS (sp_code_text_parent_class)->snapshot (widget, snapshot);
  if (gtk_adjustment_get_upper (scroll) <= gtk_adjustment_get_page_size (scroll))
    return;

  for (guint line = 0; (row = get_row (self, line)) != NULL; line++)
    if (row->total > self->code->hottest / 50)
      {
        GdkRGBA color = sp_palette_kind (SP_CODE_KIND_PROGRAM);

        color.alpha = 0.3 + 0.7 * row->total / self->code->hottest;
        sp_draw_box (snapshot, color, gtk_widget_get_width (widget) - TICK_WIDTH,
                     (int) ((gtk_widget_get_height (widget) - 3.0) * line / self->code->rows->len),
                     TICK_WIDTH, 3);
      }
}

/* GtkTextView measures lines gradually after the text is set, and cannot scroll to a line before
 * that. So keep scrolling to the cursor until the last line has been measured.
 */
static gboolean
follow_cursor (gpointer widget)
{
  SpCodeText *self = SP_CODE_TEXT (widget);
  GtkTextView *view = GTK_TEXT_VIEW (widget);
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (widget));
  GtkTextIter iter;
  gboolean is_measured;
  int y, height;

  gtk_text_buffer_get_iter_at_line (gtk_text_view_get_buffer (view), &iter, self->cursor);
  gtk_text_view_get_line_yrange (view, &iter, &y, &height);
  gtk_adjustment_set_value (scroll, y - gtk_adjustment_get_page_size (scroll) * 0.4);

  gtk_text_iter_forward_to_end (&iter);
  gtk_text_view_get_line_yrange (view, &iter, &y, &height);
  is_measured =
      height > 0 && y >= gtk_text_iter_get_line (&iter) * sp_text_get_line_height (widget);
  if (gtk_widget_get_mapped (widget) && (!is_measured || gtk_widget_get_height (widget) == 0 ||
                                         gtk_adjustment_get_upper (scroll) < y + height))
    return G_SOURCE_CONTINUE;

  self->scroll_source = 0;
  return G_SOURCE_REMOVE;
}

static void
scroll_to_cursor (SpCodeText *self)
{
  if (self->scroll_source == 0)
    self->scroll_source =
        g_timeout_add_full (GTK_TEXT_VIEW_PRIORITY_VALIDATE + 1, 5, follow_cursor, self, NULL);
}

static void
sp_code_text_dispose (GObject *object)
{
  g_clear_handle_id (&SP_CODE_TEXT (object)->scroll_source, g_source_remove);
  g_clear_pointer (&SP_CODE_TEXT (object)->code, sp_code_unref);
  G_OBJECT_CLASS (sp_code_text_parent_class)->dispose (object);
}

static void
sp_code_text_class_init (SpCodeTextClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sp_code_text_dispose;

  GTK_WIDGET_CLASS (klass)->snapshot = sp_code_text_snapshot;
  GTK_TEXT_VIEW_CLASS (klass)->snapshot_layer = sp_code_text_snapshot_layer;
}

static void
sp_code_text_init (SpCodeText *self)
{
  self->link = SP_NO_ID;
  g_signal_connect (self, "map", G_CALLBACK (scroll_to_cursor), NULL);
}

const SpCodeRow *
sp_code_view_get_row (SpCodeView *self)
{
  return get_row (self->text, self->text->cursor);
}

/* A screen reader cannot see the drawn gutter, so tell it the cost of the line at the cursor. */
static void
describe_row (SpCodeView *self)
{
  const SpCodeRow *row = sp_code_view_get_row (self);
  g_autofree char *total =
      row != NULL ? sp_ui_format_amount (self->text->code->unit, row->total) : NULL;

  gtk_accessible_update_property (GTK_ACCESSIBLE (self->text), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  total != NULL ? total : "", -1);
}

static void
on_cursor_moved (SpCodeView *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (self->buffer, &iter, gtk_text_buffer_get_insert (self->buffer));
  if ((guint) gtk_text_iter_get_line (&iter) == self->text->cursor)
    return;

  self->text->cursor = gtk_text_iter_get_line (&iter);
  describe_row (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->text));
  if (!self->moving)
    g_signal_emit (self, moved_signal, 0);
}

static void
go_to_line (SpCodeView *self, guint line, gboolean centre)
{
  GtkTextView *view = GTK_TEXT_VIEW (self->text);
  GdkRectangle area, place;
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_line (self->buffer, &iter, line != NO_LINE ? line : 0);
  gtk_text_buffer_place_cursor (self->buffer, &iter);
  on_cursor_moved (self);

  gtk_text_view_get_visible_rect (view, &area);
  gtk_text_view_get_iter_location (view, &iter, &place);
  if (centre || place.y < area.y || place.y + place.height > area.y + area.height)
    scroll_to_cursor (self->text);
}

/* Finds the hottest line that comes after line @after in order of falling cost. Unless @link is
 * SP_NO_ID, only the lines with that link are considered.
 */
static guint
find_hottest (SpCodeText *text, guint32 link, guint after)
{
  const SpCodeRow *limit = get_row (text, after), *row;
  guint best = NO_LINE;

  for (guint line = 0; (row = get_row (text, line)) != NULL; line++)
    {
      gboolean is_after = limit == NULL || row->total < limit->total ||
                          (row->total == limit->total && line > after);

      if (is_after && (link == SP_NO_ID ? row->total > 0 : row->link == link) &&
          (best == NO_LINE || row->total > get_row (text, best)->total))
        best = line;
    }
  return best;
}

void
sp_code_view_go_to_next_hot (SpCodeView *self)
{
  guint line = find_hottest (self->text, SP_NO_ID, self->text->cursor);

  go_to_line (self, line != NO_LINE ? line : find_hottest (self->text, SP_NO_ID, NO_LINE), FALSE);
}

void
sp_code_view_show_link (SpCodeView *self, guint32 link)
{
  const SpCodeRow *row = sp_code_view_get_row (self);
  guint line = link != SP_NO_ID ? find_hottest (self->text, link, NO_LINE) : NO_LINE;

  self->text->link = link;
  gtk_widget_queue_draw (GTK_WIDGET (self->text));
  if (line == NO_LINE || (row != NULL && row->link == link))
    return;

  self->moving = TRUE;
  go_to_line (self, line, FALSE);
  self->moving = FALSE;
}

static GtkSourceLanguage *
find_language (const SpCode *code, const char *path)
{
  static GtkSourceLanguageManager *languages;
  GtkSourceLanguage *language;

  if (languages == NULL)
    {
      languages = gtk_source_language_manager_new ();
      gtk_source_language_manager_append_search_path (languages,
                                                      "resource:///app/sysprof/ui/languages");
    }

  if (code->is_assembly)
    return gtk_source_language_manager_get_language (languages, "sp-disassembly");

  /* The headers of the C++ library have no suffix. */
  language = gtk_source_language_manager_guess_language (languages, path, NULL);
  return language == NULL && strstr (path, "/c++/") != NULL
             ? gtk_source_language_manager_get_language (languages, "cpp")
             : language;
}

void
sp_code_view_set_code (SpCodeView *self, SpCode *code, const char *path)
{
  SpCode *before = self->text->code;
  int width = sp_cost_gutter_set_code (self->gutter, code);

  self->text->code = sp_code_ref (code);
  gtk_widget_set_size_request (self->total_title, width, -1);
  gtk_widget_set_size_request (self->self_title, width, -1);

  self->moving = TRUE;
  if (before == NULL || !g_string_equal (before->text, code->text))
    {
      gtk_text_buffer_set_text (self->buffer, "", 0);
      gtk_source_buffer_set_language (GTK_SOURCE_BUFFER (self->buffer), find_language (code, path));
      gtk_text_buffer_set_text (self->buffer, code->text->str, code->text->len);
    }
  if (before == NULL || !g_string_equal (before->text, code->text) ||
      sp_code_view_get_row (self) == NULL || sp_code_view_get_row (self)->total == 0)
    go_to_line (self, find_hottest (self->text, SP_NO_ID, NO_LINE), TRUE);
  self->moving = FALSE;

  g_clear_pointer (&before, sp_code_unref);
  describe_row (self);
  gtk_widget_queue_draw (GTK_WIDGET (self->text));
}

void
sp_code_view_append (SpCodeView *self, GtkWidget *widget)
{
  gtk_box_append (GTK_BOX (self->heading), widget);
}

static gboolean
on_query_tooltip (SpCodeView *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  GtkTextView *view = GTK_TEXT_VIEW (self->text);
  g_autofree char *total = NULL;
  g_autofree char *own = NULL;
  g_autofree char *text = NULL;
  const SpCodeRow *row;
  GtkTextIter iter;

  gtk_text_view_window_to_buffer_coords (view, GTK_TEXT_WINDOW_LEFT, x, y, NULL, &y);
  gtk_text_view_get_line_at_y (view, &iter, y, NULL);
  if ((row = get_row (self->text, gtk_text_iter_get_line (&iter))) == NULL || row->total == 0)
    return FALSE;

  total = sp_ui_format_amount (self->text->code->unit, row->total);
  own = sp_ui_format_amount (self->text->code->unit, row->self);
  text = g_strdup_printf (_("Total: %s\nSelf: %s"), total, own);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static void
follow_style (SpCodeView *self)
{
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());

  gtk_source_buffer_set_style_scheme (
      GTK_SOURCE_BUFFER (self->buffer),
      gtk_source_style_scheme_manager_get_scheme (gtk_source_style_scheme_manager_get_default (),
                                                  dark ? "Adwaita-dark" : "Adwaita"));
}

static GtkWidget *
add_title (SpCodeView *self, const char *text, const char *tooltip)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", text, "tooltip-text", tooltip, "xalign", 1.0,
                    "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1, "css-classes",
                    (const char *[]){ "caption-heading", "dim-label", NULL }, NULL);

  sp_code_view_append (self, label);
  return label;
}

GtkWidget *
sp_code_view_new (const char *label)
{
  SpCodeView *self = g_object_new (SP_TYPE_CODE_VIEW, NULL);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  self->text =
      g_object_new (sp_code_text_get_type (), "editable", FALSE, "cursor-visible", TRUE,
                    "accepts-tab", FALSE, "monospace", TRUE, "left-margin", 9, "bottom-margin", 9,
                    "pixels-above-lines", 1, "pixels-below-lines", 1, NULL);
  gtk_widget_set_direction (GTK_WIDGET (self->text), GTK_TEXT_DIR_LTR);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->text), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
  self->buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->text));
  g_object_set (self->buffer, "enable-undo", FALSE, "highlight-matching-brackets", FALSE, NULL);
  g_signal_connect_object (self->buffer, "notify::cursor-position", G_CALLBACK (on_cursor_moved),
                           self, G_CONNECT_SWAPPED);

  self->gutter = g_object_new (SP_TYPE_COST_GUTTER, "has-tooltip", TRUE, NULL);
  g_signal_connect_swapped (self->gutter, "query-tooltip", G_CALLBACK (on_query_tooltip), self);
  gtk_source_gutter_insert (
      gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self->text), GTK_TEXT_WINDOW_LEFT),
      GTK_SOURCE_GUTTER_RENDERER (self->gutter), 0);

  self->heading =
      g_object_new (GTK_TYPE_BOX, "css-classes", (const char *[]){ "code-heading", NULL }, NULL);
  self->total_title = add_title (
      self, _("Total"),
               _("Share of the function’s cost that is on this line or in what it calls"));
  self->self_title =
      add_title (self, _("Self"), _("Share of the function’s cost that is on this line itself"));
  gtk_widget_set_margin_end (self->self_title, 15);

  gtk_box_append (GTK_BOX (box), self->heading);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->text, "min-content-width",
                                280, "hexpand", TRUE, "vexpand", TRUE, NULL));
  adw_bin_set_child (ADW_BIN (self), box);

  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (follow_style), self, G_CONNECT_SWAPPED);
  follow_style (self);
  return GTK_WIDGET (self);
}

/* A GtkSourceView's own parts hold references to it, so unparenting it is not enough to free it. */
static void
sp_code_view_dispose (GObject *object)
{
  SpCodeView *self = SP_CODE_VIEW (object);
  g_autoptr (GObject) text = NULL;

  if (g_set_object (&text, G_OBJECT (g_steal_pointer (&self->text))))
    {
      g_signal_handlers_disconnect_by_data (self->buffer, self);
      gtk_source_gutter_remove (
          gtk_source_view_get_gutter (GTK_SOURCE_VIEW (text), GTK_TEXT_WINDOW_LEFT),
          GTK_SOURCE_GUTTER_RENDERER (self->gutter));
    }
  G_OBJECT_CLASS (sp_code_view_parent_class)->dispose (object);
  if (text != NULL)
    g_object_run_dispose (text);
}

static void
sp_code_view_class_init (SpCodeViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sp_code_view_dispose;
  gtk_source_init ();
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "codeview");
  moved_signal = g_signal_new ("moved", SP_TYPE_CODE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 0);
}

static void
sp_code_view_init (SpCodeView *self)
{
}

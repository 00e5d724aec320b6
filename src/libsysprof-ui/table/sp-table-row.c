/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "table/sp-table-row-private.h"

#define EXPANDER_WIDTH 18
#define DOT_SIZE 8
#define GAP 7
#define BAR_HEIGHT 6
#define SHARE_DIGITS 6 /* room for "99.9%" and a sign */
#define MAX_CELL_CHARS 400
#define MAX_TOOLTIP_CHARS 1000

typedef struct
{
  SpCell cell;
  PangoLayout *text;
  PangoLayout *detail;
  int text_width;
  int detail_width;
  gboolean cut;
} Slot;

struct _SpTableRow
{
  GtkWidget parent_instance;

  const SpTableLayout *layout;
  Slot slots[SP_MAX_COLUMNS];
};

G_DEFINE_FINAL_TYPE (SpTableRow, sp_table_row, GTK_TYPE_WIDGET)

void
sp_cell_clear (SpCell *cell)
{
  g_free (cell->text);
  g_free (cell->detail);
  g_free (cell->tooltip);
  *cell = (SpCell){ 0 };
}

void
sp_cell_set_function (SpCell *cell, SpDocument *document, guint function)
{
  const SpDocumentFunction *item = sp_document_get_function (document, function);
  g_autofree char *module = sp_ui_format_module (document, function);
  const char *inlining = sp_ui_describe_inlining (document, function);

  cell->text = sp_ui_format_function (document, function);
  if (inlining != NULL)
    cell->detail = g_strjoin (" · ", inlining, module, NULL);
  else if (!item->unnamed)
    cell->detail = g_steal_pointer (&module);
  cell->color = sp_palette_kind (item->kind);
  if (!g_str_equal (cell->text, item->name))
    cell->tooltip = sp_ui_format_line (item->name, MAX_TOOLTIP_CHARS);
}

void
sp_cell_set_share (SpCell *cell, guint64 part, guint64 whole)
{
  cell->fraction = whole > 0 ? (double) part / whole : 0;
  cell->text = sp_ui_format_percent (cell->fraction);
  cell->dimmed = part == 0;
}

char *
sp_table_layout_describe (const SpTableLayout *layout, gpointer owner, guint row)
{
  GString *line = g_string_new (NULL);

  for (guint i = 0; i < layout->n_columns; i++)
    {
      g_auto (SpCell) cell = { 0 };

      if (layout->is_off[i])
        continue;

      layout->columns[i].cell (owner, row, &cell);
      g_string_append_printf (line, "%s%*s%s", i > 0 ? "\t" : "", (int) cell.depth, "",
                              cell.text != NULL ? cell.text : "");
    }

  return g_string_free (line, FALSE);
}

SpTableRow *
sp_table_row_new (const SpTableLayout *layout)
{
  SpTableRow *self = g_object_new (SP_TYPE_TABLE_ROW, "has-tooltip", TRUE, NULL);

  self->layout = layout;

  return self;
}

static void
drop_text (SpTableRow *self)
{
  for (guint i = 0; i < SP_MAX_COLUMNS; i++)
    {
      g_clear_object (&self->slots[i].text);
      g_clear_object (&self->slots[i].detail);
    }
}

void
sp_table_row_bind (SpTableRow *self, gpointer owner, guint row)
{
  g_autoptr (GString) label = g_string_new (NULL);
  const SpCell *branch;

  drop_text (self);

  for (guint i = 0; i < self->layout->n_columns; i++)
    {
      SpCell *cell = &self->slots[i].cell;

      sp_cell_clear (cell);
      if (!self->layout->is_off[i])
        self->layout->columns[i].cell (owner, row, cell);
      if (cell->text != NULL)
        g_string_append_printf (label, "%s%s", label->len > 0 ? ", " : "", cell->text);
    }

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, label->str,
                                  -1);

  branch = sp_table_row_get_branch (self, NULL);
  if (branch != NULL)
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LEVEL,
                                    branch->depth + 1, -1);
  if (branch != NULL && branch->branch != SP_BRANCH_LEAF)
    gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_EXPANDED,
                                 branch->branch == SP_BRANCH_OPEN, -1);
  else
    gtk_accessible_reset_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_EXPANDED);

  gtk_widget_queue_draw (GTK_WIDGET (self));
}

const SpCell *
sp_table_row_get_branch (SpTableRow *self, guint *column)
{
  for (guint i = 0; i < self->layout->n_columns; i++)
    if (self->slots[i].cell.branch != SP_BRANCH_NONE)
      {
        if (column != NULL)
          *column = i;
        return &self->slots[i].cell;
      }

  return NULL;
}

static double
get_expander_x (SpTableRow *self, guint column)
{
  const SpTableLayout *layout = self->layout;
  guint depth = self->slots[column].cell.depth;

  return layout->x[column] + 2 +
         round ((depth - MIN (depth, layout->first_level)) * layout->indent);
}

gboolean
sp_table_row_is_on_expander (SpTableRow *self, double x)
{
  guint column;
  const SpCell *cell = sp_table_row_get_branch (self, &column);

  return cell != NULL && cell->branch != SP_BRANCH_LEAF &&
         fabs (x - get_expander_x (self, column) - EXPANDER_WIDTH / 2.0) <=
             EXPANDER_WIDTH / 2.0 + 3;
}

static PangoLayout *
make_text (SpTableRow *self, const char *text, SpTextStyle style, int *width)
{
  g_autofree char *line = sp_ui_format_line (text != NULL ? text : "", MAX_CELL_CHARS);
  PangoLayout *layout = sp_text_new (GTK_WIDGET (self), line, style);

  *width = sp_text_get_width (layout);

  return layout;
}

static void
ensure_text (SpTableRow *self, Slot *slot, SpColumnStyle style)
{
  SpTextStyle figures = style == SP_COLUMN_NUMBER || style == SP_COLUMN_SHARE ? SP_TEXT_TABULAR : 0;

  if (slot->text != NULL)
    return;

  slot->text = make_text (self, slot->cell.text, figures | (slot->cell.bold ? SP_TEXT_BOLD : 0),
                          &slot->text_width);
  if (slot->cell.detail != NULL && slot->cell.detail[0] != '\0')
    slot->detail =
        make_text (self, slot->cell.detail, figures | SP_TEXT_SMALL, &slot->detail_width);
}

static void
draw_bar (GtkSnapshot *snapshot, const SpCell *cell, double x, double width, int height)
{
  GdkRGBA color = cell->color.alpha > 0 ? cell->color : sp_palette_accent (0.85);
  double fraction = MIN (fabs (cell->fraction), 1);
  int y = (height - BAR_HEIGHT) / 2;

  if (cell->dimmed)
    color.alpha *= 0.4f;

  sp_draw_rounded (snapshot, sp_palette_ink (0.08), x, y, width, BAR_HEIGHT, 3);
  if (fraction > 0)
    sp_draw_rounded (snapshot, color, x + MIN (round (width * cell->offset), width - 2), y,
                     MAX (round (width * fraction), 2), BAR_HEIGHT, 3);
}

/* The text comes first, and the detail gets what room is left. */
static void
draw_words (GtkSnapshot *snapshot, Slot *slot, GdkRGBA ink, double x, double end, int height)
{
  slot->cut = sp_text_fit (slot->text, end - x);
  sp_draw_text (snapshot, slot->text, ink, x, 0, height);
  x += slot->text_width + GAP + 2;

  if (slot->detail == NULL || end - x < MIN (slot->detail_width, 48))
    return;

  sp_text_fit (slot->detail, end - x);
  sp_draw_text_beside (snapshot, slot->detail, slot->text,
                       sp_palette_ink (slot->cell.dimmed ? 0.42 : 0.6), x, 0, height);
}

static void
draw_cell (SpTableRow *self, GtkSnapshot *snapshot, guint column)
{
  const SpTableLayout *layout = self->layout;
  SpColumnStyle style = layout->columns[column].style;
  Slot *slot = &self->slots[column];
  const SpCell *cell = &slot->cell;
  GdkRGBA ink = sp_palette_ink (cell->dimmed ? 0.5 : style == SP_COLUMN_DIM ? 0.64 : 1);
  int height = gtk_widget_get_height (GTK_WIDGET (self));
  double x = layout->x[column] + SP_CELL_PADDING;
  double end = layout->x[column] + layout->width[column] - SP_CELL_PADDING;

  if (style == SP_COLUMN_SPAN)
    {
      draw_bar (snapshot, cell, x, end - x, height);
      return;
    }

  ensure_text (self, slot, style);

  if (style == SP_COLUMN_SHARE)
    {
      double digits = MAX (ceil (SHARE_DIGITS * layout->digit_width), slot->text_width);

      draw_bar (snapshot, cell, x, end - x - digits - 4, height);
    }

  if (style == SP_COLUMN_SHARE || style == SP_COLUMN_NUMBER)
    {
      int width =
          slot->text_width +
          (slot->detail != NULL && style == SP_COLUMN_NUMBER ? slot->detail_width + GAP + 2 : 0);

      /* A number may use the padding rather than lose digits. */
      draw_words (snapshot, slot, ink, MAX (end - width, layout->x[column]), end, height);
      return;
    }

  if (cell->branch != SP_BRANCH_NONE)
    {
      x = get_expander_x (self, column);
      if (cell->branch != SP_BRANCH_LEAF)
        sp_draw_expander (snapshot, sp_palette_ink (0.6), x + EXPANDER_WIDTH / 2.0, height / 2.0,
                          cell->branch == SP_BRANCH_OPEN);
      x += EXPANDER_WIDTH + 2;
    }

  if (cell->color.alpha > 0)
    {
      GdkRGBA color = cell->color;

      color.alpha *= cell->dimmed ? 0.4f : 1;
      sp_draw_rounded (snapshot, color, x, floor ((height - DOT_SIZE) / 2.0), DOT_SIZE, DOT_SIZE,
                       DOT_SIZE);
      x += DOT_SIZE + GAP;
    }

  draw_words (snapshot, slot, ink, x, end, height);
}

static void
sp_table_row_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpTableRow *self = SP_TABLE_ROW (widget);

  for (guint i = 0; i < self->layout->n_columns; i++)
    if (self->layout->width[i] > 0)
      draw_cell (self, snapshot, i);
}

static gboolean
sp_table_row_query_tooltip (GtkWidget *widget, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  SpTableRow *self = SP_TABLE_ROW (widget);

  for (guint i = 0; i < self->layout->n_columns; i++)
    {
      const Slot *slot = &self->slots[i];
      GdkRectangle area = { self->layout->x[i], 0, self->layout->width[i],
                            gtk_widget_get_height (widget) };
      g_autofree char *text = NULL;

      if (!gdk_rectangle_contains_point (&area, x, y) ||
          (slot->cell.tooltip == NULL && !slot->cut) || slot->cell.text == NULL)
        continue;

      text = g_strdup (slot->cell.tooltip != NULL ? slot->cell.tooltip : slot->cell.text);
      if (g_utf8_strlen (text, -1) > MAX_TOOLTIP_CHARS)
        *g_utf8_offset_to_pointer (text, MAX_TOOLTIP_CHARS) = '\0';
      gtk_tooltip_set_text (tooltip, text);
      gtk_tooltip_set_tip_area (tooltip, &area);
      return TRUE;
    }

  return FALSE;
}

static void
sp_table_row_finalize (GObject *object)
{
  SpTableRow *self = SP_TABLE_ROW (object);

  drop_text (self);
  for (guint i = 0; i < SP_MAX_COLUMNS; i++)
    sp_cell_clear (&self->slots[i].cell);

  G_OBJECT_CLASS (sp_table_row_parent_class)->finalize (object);
}

static void
sp_table_row_class_init (SpTableRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sp_table_row_finalize;
  widget_class->snapshot = sp_table_row_snapshot;
  widget_class->query_tooltip = sp_table_row_query_tooltip;

  gtk_widget_class_set_css_name (widget_class, "tablerow");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_ROW);
}

static void
sp_table_row_init (SpTableRow *self)
{
}

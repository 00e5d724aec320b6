/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-function-menu-private.h"
#include "core/sp-worker-private.h"
#include "sp-compat-private.h"
#include "table/sp-table-body-private.h"
#include "table/sp-table-heading-private.h"

#define SIDE 6 /* left of the first column and right of the last */
#define MIN_FLEXIBLE_WIDTH 80
#define NO_COLUMN G_MAXUINT

typedef struct
{
  guint column;
  GtkSortType direction;
} Order;

struct _SpTable
{
  GtkWidget parent_instance;

  SpViewState *state;
  gpointer owner;
  SpTableLayout layout;

  GtkWidget *headings[SP_MAX_COLUMNS];
  GtkWidget *scroller;
  GtkWidget *placeholder;
  SpTableBody *body;

  GArray *rows; /* as they were given */
  GObject *sort_data;
  Order natural;
  Order order;
  SpWorker sorter;

  guint (*function_func) (gpointer owner, guint row);
  char *(*stack_func) (gpointer owner, guint row);
  gboolean links;
  guint clicked_function;
};

enum
{
  ROW_SELECTED,
  ROW_ACTIVATED,
  ROW_TOGGLED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

G_DEFINE_FINAL_TYPE (SpTable, sp_table, GTK_TYPE_WIDGET)

typedef struct
{
  GArray *rows;
  GObject *sort_data;
  SpRowCompareFunc compare;
  GtkSortType direction;
  GCancellable *cancellable;
} Sort;

static void
sort_free (gpointer data)
{
  g_autofree Sort *sort = data;

  g_array_unref (sort->rows);
  g_clear_object (&sort->sort_data);
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const Sort *sort = data;
  gboolean ascending = sort->direction == GTK_SORT_ASCENDING;

  if (g_cancellable_is_cancelled (sort->cancellable))
    return 0;

  return sort->compare (sort->sort_data, *(const guint *) (ascending ? a : b),
                        *(const guint *) (ascending ? b : a));
}

static void
run_sort (gpointer data, GCancellable *cancellable)
{
  Sort *sort = data;
  g_autoptr (GArray) given = sort->rows;

  sort->rows = g_array_copy (given);
  sort->cancellable = cancellable;
  g_array_sort_with_data (sort->rows, compare_rows, sort);
}

static void
sort_done (gpointer owner, gpointer data)
{
  sp_table_body_set_rows (SP_TABLE (owner)->body, ((Sort *) data)->rows, FALSE);
}

static void
show_rows (SpTable *self)
{
  gboolean is_natural = self->order.column == self->natural.column &&
                        self->order.direction == self->natural.direction;
  gboolean sorts = !is_natural && self->rows->len > 1;
  Sort *sort;

  sp_worker_cancel (&self->sorter);
  sp_table_body_set_rows (self->body, self->rows, sorts);
  gtk_widget_set_visible (self->placeholder, self->rows->len == 0);

  if (!sorts)
    return;

  sort = g_new (Sort, 1);
  *sort = (Sort){ g_array_ref (self->rows), NULL, self->layout.columns[self->order.column].compare,
                  self->order.direction };
  g_set_object (&sort->sort_data, self->sort_data);
  sp_worker_start (&self->sorter, self->state, run_sort, sort_done, self, sort, sort_free);
}

static void
set_order (SpTable *self, Order order)
{
  self->order = order;
  for (guint i = 0; i < self->layout.n_columns; i++)
    sp_table_heading_set_order (self->headings[i], i == order.column, order.direction);
}

static void
heading_clicked (SpTable *self, GtkWidget *heading)
{
  Order order = { 0, GTK_SORT_ASCENDING };
  SpColumnStyle style;

  while (self->headings[order.column] != heading)
    order.column++;
  style = self->layout.columns[order.column].style;

  if (order.column == self->order.column)
    order.direction =
        self->order.direction == GTK_SORT_ASCENDING ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING;
  else if (order.column == self->natural.column)
    order = self->natural;
  else if (style == SP_COLUMN_NUMBER || style == SP_COLUMN_SHARE)
    order.direction = GTK_SORT_DESCENDING;

  set_order (self, order);
  show_rows (self);
  sp_canvas_set_scroll (SP_CANVAS (self->body), 0);
}

static guint
get_function (SpTable *self, guint row)
{
  return self->function_func != NULL ? self->function_func (self->owner, row) : SP_NO_ID;
}

static void
row_moved (SpTable *self, guint row, gboolean by_pointer)
{
  self->clicked_function = get_function (self, row);
  g_signal_emit (self, signals[ROW_SELECTED], 0, row);
  if (self->function_func != NULL && (by_pointer || !self->links))
    sp_view_state_set_function (self->state, self->clicked_function);
}

static void
row_activated (SpTable *self, guint row, gboolean by_pointer)
{
  guint function = by_pointer ? self->clicked_function : get_function (self, row);

  if (!self->links && sp_table_get_selected (self) == row)
    g_signal_emit (self, signals[ROW_ACTIVATED], 0, row);

  if (self->links && !by_pointer)
    sp_view_state_set_function (self->state, function);
  else
    sp_view_state_filter_function (self->state, SP_FILTER_KIND_FOCUS, function);
}

static void
row_toggled (SpTable *self, guint row, gboolean open, gboolean recursive)
{
  g_signal_emit (self, signals[ROW_TOGGLED], 0, row, open, recursive);
}

static void
row_menu (SpTable *self, guint row, double x, double y)
{
  g_autofree char *stack = NULL;

  if (get_function (self, row) == SP_NO_ID)
    return;

  if (self->stack_func != NULL)
    stack = self->stack_func (self->owner, row);
  sp_function_menu_popup (self->state, get_function (self, row), stack, GTK_WIDGET (self->body), x,
                          y);
}

static void
row_copy (SpTable *self, guint row)
{
  SpDocument *document = sp_view_state_get_document (self->state);
  guint function = get_function (self, row);
  g_autofree char *text = NULL;

  if (document != NULL && function < sp_document_get_n_functions (document))
    text = g_strdup (sp_document_get_function (document, function)->name);
  else
    text = sp_table_layout_describe (&self->layout, self->owner, row);

  sp_view_state_copy (self->state, text);
}

GtkWidget *
sp_table_new (SpViewState *state,
              const char *label,
              const SpColumn *columns,
              guint n_columns,
              gpointer owner)
{
  static const SpTableInput input = { row_moved, row_activated, row_toggled, row_menu, row_copy };
  SpTable *self = g_object_new (SP_TYPE_TABLE, "hexpand", TRUE, "vexpand", TRUE, NULL);

  g_assert (n_columns <= SP_MAX_COLUMNS);

  self->state = g_object_ref (state);
  self->owner = owner;
  self->layout.columns = columns;
  self->layout.n_columns = n_columns;

  for (guint i = 0; i < n_columns; i++)
    {
      self->headings[i] = sp_table_heading_new (&columns[i]);
      gtk_widget_set_parent (self->headings[i], GTK_WIDGET (self));
      g_signal_connect_swapped (self->headings[i], "clicked", G_CALLBACK (heading_clicked), self);
    }

  self->body = sp_table_body_new (self, &input, &self->layout, owner);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->body), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
  self->scroller = sp_canvas_wrap (SP_CANVAS (self->body));
  gtk_widget_set_parent (self->scroller, GTK_WIDGET (self));

  self->placeholder = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "justify", GTK_JUSTIFY_CENTER,
                                    "can-target", FALSE, "visible", FALSE, NULL);
  gtk_widget_add_css_class (self->placeholder, "dim-label");
  gtk_widget_set_parent (self->placeholder, GTK_WIDGET (self));

  return GTK_WIDGET (self);
}

void
sp_table_set_rows (SpTable *self, GArray *rows, gpointer sort_data)
{
  g_array_unref (self->rows);
  self->rows = rows;
  sp_worker_discard (self->sort_data, g_object_unref);
  self->sort_data = sort_data != NULL ? g_object_ref (sort_data) : NULL;
  show_rows (self);
}

void
sp_table_set_natural_order (SpTable *self, guint column, GtkSortType direction)
{
  self->natural = (Order){ column, direction };
  set_order (self, self->natural);
}

void
sp_table_set_column_title (SpTable *self, guint column, const char *title)
{
  sp_table_heading_set_title (self->headings[column], title);
}

void
sp_table_set_column_visible (SpTable *self, guint column, gboolean visible)
{
  self->layout.is_off[column] = !visible;
  if (!visible && self->order.column == column)
    set_order (self, self->natural);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

void
sp_table_set_placeholder (SpTable *self, const char *text)
{
  gtk_label_set_text (GTK_LABEL (self->placeholder), text);
}

void
sp_table_set_function_func (SpTable *self, guint (*func) (gpointer owner, guint row))
{
  self->function_func = func;
}

void
sp_table_set_stack_func (SpTable *self, char *(*func) (gpointer owner, guint row))
{
  self->stack_func = func;
}

void
sp_table_set_links (SpTable *self, gboolean links)
{
  self->links = links;
}

void
sp_table_select (SpTable *self, guint row)
{
  sp_table_body_select (self->body, row);
}

guint
sp_table_get_selected (SpTable *self)
{
  return sp_table_body_get_selected (self->body);
}

void
sp_table_scroll_to_top (SpTable *self)
{
  sp_canvas_set_scroll (SP_CANVAS (self->body), 0);
}

char *
sp_table_to_text (SpTable *self, guint max_rows)
{
  GArray *rows = sp_table_body_get_rows (self->body);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < MIN (rows->len, max_rows); i++)
    {
      g_autofree char *line =
          sp_table_layout_describe (&self->layout, self->owner, g_array_index (rows, guint, i));

      g_string_append_printf (text, "%s\n", line);
    }

  return g_string_free (text, FALSE);
}

/* Lays the columns out for a table of @width, and returns the least width that they need. */
static int
place_columns (SpTable *self, SpTableLayout *layout, int width)
{
  int fixed = 2 * SIDE, n_flexible = 0, x = SIDE;

  layout->digit_width = sp_text_get_digit_width (GTK_WIDGET (self));

  for (guint i = 0; i < layout->n_columns; i++)
    {
      const SpColumn *column = &layout->columns[i];

      layout->width[i] = 0;
      if (width < column->hide_below || layout->is_off[i])
        continue;

      if (column->width > 0)
        layout->width[i] = ceil (column->width * layout->digit_width) + 2 * SP_CELL_PADDING;
      fixed += layout->width[i];
      n_flexible += column->width == 0;
    }

  for (guint i = 0; i < layout->n_columns; i++)
    {
      if (layout->columns[i].width == 0 && width >= layout->columns[i].hide_below &&
          !layout->is_off[i])
        layout->width[i] = MAX (width - fixed, 0) / MAX (n_flexible, 1);
      layout->x[i] = x;
      x += layout->width[i];
    }

  return fixed + n_flexible * MIN_FLEXIBLE_WIDTH;
}

static int
measure_child (GtkWidget *child, GtkOrientation orientation, int for_size)
{
  int minimum;

  gtk_widget_measure (child, orientation, for_size, &minimum, NULL, NULL, NULL);

  return minimum;
}

static int
measure_headings (SpTable *self)
{
  int height = 0;

  for (guint i = 0; i < self->layout.n_columns; i++)
    height = MAX (height, measure_child (self->headings[i], GTK_ORIENTATION_VERTICAL, -1));

  return height;
}

int
sp_table_measure_rows (SpTable *self, guint n_rows)
{
  /* The line below the headings takes a pixel. */
  return measure_headings (self) + 1 + sp_table_body_measure_rows (self->body, n_rows);
}

static void
sp_table_measure (GtkWidget *widget,
                  GtkOrientation orientation,
                  int for_size,
                  int *minimum,
                  int *natural,
                  int *minimum_baseline,
                  int *natural_baseline)
{
  SpTable *self = SP_TABLE (widget);
  SpTableLayout layout = self->layout;

  *minimum = measure_child (self->scroller, orientation, -1);
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = MAX (*minimum, place_columns (self, &layout, 0));
  else
    *minimum += measure_headings (self);
  *natural = *minimum;
}

static void
sp_table_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpTable *self = SP_TABLE (widget);
  int top = measure_headings (self);
  GtkAllocation area = { 0, top, width, height - top };

  place_columns (self, &self->layout, width);

  for (guint i = 0; i < self->layout.n_columns; i++)
    {
      GtkWidget *heading = self->headings[i];

      gtk_widget_set_child_visible (heading,
                                    self->layout.width[i] >=
                                        measure_child (heading, GTK_ORIENTATION_HORIZONTAL, -1));
      if (gtk_widget_get_child_visible (heading))
        gtk_widget_size_allocate (
            heading, &(GtkAllocation){ self->layout.x[i], 0, self->layout.width[i], top }, -1);
    }

  gtk_widget_size_allocate (self->scroller, &area, -1);

  if (gtk_widget_get_visible (self->placeholder))
    {
      area.width = MAX (width, measure_child (self->placeholder, GTK_ORIENTATION_HORIZONTAL, -1));
      area.height = MAX (area.height,
                         measure_child (self->placeholder, GTK_ORIENTATION_VERTICAL, area.width));
      gtk_widget_size_allocate (self->placeholder, &area, -1);
    }
}

static gboolean
sp_table_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (SP_TABLE (widget)->body));
}

static void
sp_table_dispose (GObject *object)
{
  SpTable *self = SP_TABLE (object);

  sp_worker_cancel (&self->sorter);
  sp_widget_remove_children (GTK_WIDGET (self));

  G_OBJECT_CLASS (sp_table_parent_class)->dispose (object);
}

static void
sp_table_finalize (GObject *object)
{
  SpTable *self = SP_TABLE (object);

  sp_worker_discard (self->sort_data, g_object_unref);
  g_array_unref (self->rows);
  g_object_unref (self->state);

  G_OBJECT_CLASS (sp_table_parent_class)->finalize (object);
}

static void
sp_table_class_init (SpTableClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  GType type = G_TYPE_FROM_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_table_dispose;
  G_OBJECT_CLASS (klass)->finalize = sp_table_finalize;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_table_grab_focus;
  widget_class->measure = sp_table_measure;
  widget_class->size_allocate = sp_table_size_allocate;

  signals[ROW_SELECTED] = g_signal_new ("row-selected", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_ACTIVATED] = g_signal_new ("row-activated", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                         NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[ROW_TOGGLED] = g_signal_new ("row-toggled", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                       G_TYPE_NONE, 3, G_TYPE_UINT, G_TYPE_BOOLEAN, G_TYPE_BOOLEAN);

  gtk_widget_class_set_css_name (widget_class, "table");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
}

static void
sp_table_init (SpTable *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  self->natural = self->order = (Order){ NO_COLUMN, GTK_SORT_ASCENDING };
  self->clicked_function = SP_NO_ID;
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-input-private.h"
#include "core/sp-palette-private.h"
#include "table/sp-table-body-private.h"

#define ROW_PADDING 7
#define EDGE 4 /* above the first row and below the last */
#define INDENT 14.0
#define NO_POSITION G_MAXUINT

typedef struct
{
  SpTableRow *widget;
  guint position; /* the position in the table that this row widget shows */
} Slot;

struct _SpTableBody
{
  SpCanvas parent_instance;

  SpTable *table;
  const SpTableInput *input;
  SpTableLayout *layout;
  gpointer owner;

  GArray *rows;
  guint selected_row;
  guint selected_position;
  gboolean wants_reveal;
  gboolean frozen;

  GArray *pool; /* of Slot; position p uses slot p % length */
  int row_height;
  guint stamp;
  gboolean pressed_row;
};

G_DEFINE_FINAL_TYPE (SpTableBody, sp_table_body, SP_TYPE_CANVAS)

SpTableBody *
sp_table_body_new (SpTable *table, const SpTableInput *input, SpTableLayout *layout, gpointer owner)
{
  SpTableBody *self = g_object_new (SP_TYPE_TABLE_BODY, NULL);

  self->table = table;
  self->input = input;
  self->layout = layout;
  self->owner = owner;

  return self;
}

static guint
row_at (SpTableBody *self, guint position)
{
  return g_array_index (self->rows, guint, position);
}

/* Queue a resize and not only an allocation. Allocating can add rows or move the scrollbar, and
 * unless all ancestors are allocated in the same pass, GTK leaves some of them unallocated.
 */
static void
queue_update (SpTableBody *self)
{
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
unbind_all (SpTableBody *self)
{
  for (guint i = 0; i < self->pool->len; i++)
    g_array_index (self->pool, Slot, i).position = NO_POSITION;
  queue_update (self);
}

static void
find_selection (SpTableBody *self)
{
  self->selected_position = NO_POSITION;
  for (guint i = 0; i < self->rows->len && self->selected_row != SP_NO_ROW; i++)
    if (row_at (self, i) == self->selected_row)
      {
        self->selected_position = i;
        break;
      }
}

void
sp_table_body_set_rows (SpTableBody *self, GArray *rows, gboolean frozen)
{
  g_array_ref (rows);
  g_array_unref (self->rows);
  self->rows = rows;
  self->frozen = frozen;
  find_selection (self);
  if (!frozen)
    unbind_all (self);
}

GArray *
sp_table_body_get_rows (SpTableBody *self)
{
  return self->rows;
}

void
sp_table_body_select (SpTableBody *self, guint row)
{
  self->selected_row = row;
  self->wants_reveal = TRUE;
  find_selection (self);
  queue_update (self);
}

guint
sp_table_body_get_selected (SpTableBody *self)
{
  return self->selected_position != NO_POSITION ? self->selected_row : SP_NO_ROW;
}

static int
measure_row (SpTableBody *self)
{
  return sp_text_get_line_height (GTK_WIDGET (self)) + ROW_PADDING;
}

int
sp_table_body_measure_rows (SpTableBody *self, guint n_rows)
{
  return n_rows * measure_row (self) + 2 * EDGE;
}

static double
get_top (SpTableBody *self, guint position)
{
  return EDGE + (double) position * self->row_height;
}

static guint
position_at (SpTableBody *self, double y)
{
  double position = floor ((y + sp_canvas_get_scroll (SP_CANVAS (self)) - EDGE) / self->row_height);

  return position >= 0 && position < self->rows->len && !self->frozen ? (guint) position
                                                                      : NO_POSITION;
}

static SpTableRow *
bind_position (SpTableBody *self, guint position)
{
  Slot *slot = &g_array_index (self->pool, Slot, position % MAX (self->pool->len, 1));

  if (slot->position != position)
    {
      slot->position = position;
      sp_table_row_bind (slot->widget, self->owner, row_at (self, position));
      gtk_accessible_update_relation (GTK_ACCESSIBLE (slot->widget),
                                      GTK_ACCESSIBLE_RELATION_ROW_INDEX, position + 1, -1);
    }

  return slot->widget;
}

/* Shifts the tree to the left, and then reduces the indent per level, until the deepest visible row
 * has half of the column left for its name.
 */
static void
fit_indent (SpTableBody *self, guint first, guint end)
{
  SpTableLayout *layout = self->layout;
  guint shallowest = G_MAXUINT, deepest = 0, column = 0, levels;
  double room;

  for (guint i = first; i < end; i++)
    {
      const SpCell *cell = sp_table_row_get_branch (bind_position (self, i), &column);

      if (cell == NULL)
        return;
      shallowest = MIN (shallowest, cell->depth);
      deepest = MAX (deepest, cell->depth);
    }

  room = layout->width[column] * 0.5;
  levels = room / INDENT;
  layout->first_level = MAX (layout->first_level, deepest - MIN (deepest, levels));
  layout->first_level = MIN (layout->first_level, shallowest);
  layout->indent = MIN (INDENT, room / MAX (deepest - layout->first_level, 1));
}

static void
mark_selected (SpTableBody *self, GtkWidget *widget, gboolean selected)
{
  if (selected)
    {
      gtk_widget_set_state_flags (widget, GTK_STATE_FLAG_SELECTED, FALSE);
      gtk_accessible_update_relation (GTK_ACCESSIBLE (self),
                                      GTK_ACCESSIBLE_RELATION_ACTIVE_DESCENDANT, widget, -1);
    }
  else
    {
      gtk_widget_unset_state_flags (widget, GTK_STATE_FLAG_SELECTED);
    }

  gtk_accessible_update_state (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_STATE_SELECTED, selected,
                               -1);
}

static void
grow_pool (SpTableBody *self, guint length)
{
  while (self->pool->len < length)
    {
      Slot slot = { sp_table_row_new (self->layout), NO_POSITION };

      gtk_widget_set_parent (GTK_WIDGET (slot.widget), GTK_WIDGET (self));
      g_array_append_val (self->pool, slot);
    }
}

static void
reveal_selection (SpTableBody *self, int height)
{
  double top = get_top (self, self->selected_position);
  double scroll = sp_canvas_get_scroll (SP_CANVAS (self));

  /* Centre a row that is far away, so that its surroundings are visible. For a nearby row, scroll
   * only as far as needed.
   */
  if (top < scroll - 2 * self->row_height || top > scroll + height + self->row_height)
    sp_canvas_set_scroll (SP_CANVAS (self), top - (height - self->row_height) / 2.0);
  else
    sp_canvas_reveal (SP_CANVAS (self), top - EDGE, self->row_height + 2 * EDGE);
}

static void
sp_table_body_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpTableBody *self = SP_TABLE_BODY (widget);
  guint first, end,
      stamp = sp_palette_get_stamp () +
              31 * pango_context_get_serial (gtk_widget_get_pango_context (widget));
  double scroll;

  if (self->frozen)
    return;

  self->row_height = measure_row (self);
  sp_canvas_set_content_height (SP_CANVAS (self), get_top (self, self->rows->len) + EDGE);
  if (self->wants_reveal && self->selected_position != NO_POSITION)
    reveal_selection (self, height);
  self->wants_reveal = FALSE;

  scroll = sp_canvas_get_scroll (SP_CANVAS (self));
  first = MIN (MAX (scroll - EDGE, 0) / self->row_height, self->rows->len);
  end = MIN (first + height / self->row_height + 2, self->rows->len);
  grow_pool (self, MIN (height / self->row_height + 2U, self->rows->len));

  for (guint i = 0; i < self->pool->len && stamp != self->stamp; i++)
    g_array_index (self->pool, Slot, i).position = NO_POSITION;
  self->stamp = stamp;

  if (first < end)
    fit_indent (self, first, end);

  if (self->selected_position < first || self->selected_position >= end)
    gtk_accessible_reset_relation (GTK_ACCESSIBLE (self),
                                   GTK_ACCESSIBLE_RELATION_ACTIVE_DESCENDANT);

  for (guint position = first; position < first + self->pool->len; position++)
    {
      GtkWidget *row =
          GTK_WIDGET (g_array_index (self->pool, Slot, position % self->pool->len).widget);

      gtk_widget_set_child_visible (row, position < end);
      if (position >= end)
        continue;

      bind_position (self, position);
      mark_selected (self, row, position == self->selected_position);
      gtk_widget_measure (row, GTK_ORIENTATION_VERTICAL, -1, NULL, NULL, NULL, NULL);
      gtk_widget_size_allocate (
          row, &(GtkAllocation){ 0, get_top (self, position) - scroll, width, self->row_height },
          -1);
      gtk_widget_queue_draw (row);
    }
}

static void
sp_table_body_scrolled (SpCanvas *canvas)
{
  gtk_widget_queue_allocate (GTK_WIDGET (canvas));
}

static void
move_to (SpTableBody *self, guint position, gboolean by_pointer)
{
  guint row = row_at (self, position);

  self->selected_row = row;
  self->selected_position = position;
  self->wants_reveal = !by_pointer;
  queue_update (self);
  self->input->moved (self->table, row, by_pointer);
}

static void
pressed (SpTableBody *self, int n_press, double x, double y, GtkGesture *gesture)
{
  GdkEvent *event = gtk_event_controller_get_current_event (GTK_EVENT_CONTROLLER (gesture));
  guint position = position_at (self, y);
  SpTableRow *widget;
  guint row;

  gtk_widget_grab_focus (GTK_WIDGET (self));

  /* Activate the row of the first click, which may have changed what is under the pointer. */
  if (n_press == 2 && self->pressed_row && !gdk_event_triggers_context_menu (event))
    {
      self->input->activated (self->table, self->selected_row, TRUE);
      return;
    }

  self->pressed_row = FALSE;
  if (position == NO_POSITION || self->pool->len == 0)
    return;

  row = row_at (self, position);
  widget = bind_position (self, position);

  if (gdk_event_triggers_context_menu (event))
    {
      move_to (self, position, FALSE);
      self->input->menu (self->table, row, x, y);
    }
  else if (sp_table_row_is_on_expander (widget, x))
    {
      self->input->toggled (self->table, row,
                            sp_table_row_get_branch (widget, NULL)->branch == SP_BRANCH_CLOSED,
                            (gdk_event_get_modifier_state (event) & GDK_SHIFT_MASK) != 0);
    }
  else
    {
      self->pressed_row = TRUE;
      move_to (self, position, TRUE);
    }
}

/* Whether the table is a tree, and if so the branch and depth at @position. */
static gboolean
read_branch (SpTableBody *self, guint position, SpBranch *branch, guint *depth)
{
  for (guint i = self->layout->n_columns; i-- > 0;)
    {
      g_auto (SpCell) cell = { 0 };

      self->layout->columns[i].cell (self->owner, row_at (self, position), &cell);
      *branch = cell.branch;
      *depth = cell.depth;
      if (cell.branch != SP_BRANCH_NONE)
        return TRUE;
    }

  return FALSE;
}

static gboolean
walk_tree (SpTableBody *self, gboolean inwards, gboolean recursive)
{
  guint position = self->selected_position;
  SpBranch branch;
  guint depth;

  if (!read_branch (self, position, &branch, &depth))
    return FALSE;

  if (branch == (inwards ? SP_BRANCH_CLOSED : SP_BRANCH_OPEN) ||
      (recursive && branch != SP_BRANCH_LEAF))
    self->input->toggled (self->table, self->selected_row, inwards, recursive);
  else if (inwards && branch == SP_BRANCH_OPEN)
    move_to (self, MIN (position + 1, self->rows->len - 1), FALSE);
  else if (!inwards && depth > 0)
    {
      guint other = depth;

      while (other >= depth && position > 0)
        read_branch (self, --position, &branch, &other);
      move_to (self, position, FALSE);
    }

  return TRUE;
}

static gboolean
act_on_selection (SpTableBody *self, guint key, GdkModifierType modifiers)
{
  if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && modifiers == GDK_SHIFT_MASK))
    {
      double y =
          get_top (self, self->selected_position + 1) - sp_canvas_get_scroll (SP_CANVAS (self));

      self->input->menu (self->table, self->selected_row,
                         gtk_widget_get_width (GTK_WIDGET (self)) / 3.0,
                         CLAMP (y, 0, gtk_widget_get_height (GTK_WIDGET (self))));
      return TRUE;
    }

  if (key == GDK_KEY_c && modifiers == GDK_CONTROL_MASK)
    {
      self->input->copy (self->table, self->selected_row);
      return TRUE;
    }

  if ((modifiers & ~GDK_SHIFT_MASK) != 0)
    return FALSE;

  switch (key)
    {
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
      self->input->activated (self->table, self->selected_row, FALSE);
      return TRUE;
    case GDK_KEY_Left:
    case GDK_KEY_Right:
      return walk_tree (self, key == GDK_KEY_Right, modifiers == GDK_SHIFT_MASK);
    case GDK_KEY_asterisk:
    case GDK_KEY_KP_Multiply:
      return walk_tree (self, TRUE, TRUE);
    default:
      return FALSE;
    }
}

static gboolean
key_pressed (SpTableBody *self, guint key, guint code, GdkModifierType modifiers)
{
  gboolean has_selection = self->selected_position != NO_POSITION;
  gint64 page = MAX (gtk_widget_get_height (GTK_WIDGET (self)) / self->row_height - 1, 1);
  gint64 position = has_selection ? (gint64) self->selected_position : -1;

  modifiers &= gtk_accelerator_get_default_mod_mask ();
  if (self->rows->len == 0 || self->frozen)
    return FALSE;
  if (has_selection && act_on_selection (self, key, modifiers))
    return TRUE;
  if (modifiers != 0)
    return FALSE;

  switch (key)
    {
    case GDK_KEY_Up:
      position--;
      break;
    case GDK_KEY_Down:
      position++;
      break;
    case GDK_KEY_Page_Up:
      position -= page;
      break;
    case GDK_KEY_Page_Down:
      position += page;
      break;
    case GDK_KEY_Home:
      position = 0;
      break;
    case GDK_KEY_End:
      position = self->rows->len;
      break;
    default:
      return FALSE;
    }

  move_to (self, CLAMP (position, 0, (gint64) self->rows->len - 1), FALSE);

  return TRUE;
}

static void
sp_table_body_dispose (GObject *object)
{
  SpTableBody *self = SP_TABLE_BODY (object);

  gtk_accessible_reset_relation (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_RELATION_ACTIVE_DESCENDANT);
  for (guint i = 0; i < self->pool->len; i++)
    gtk_widget_unparent (GTK_WIDGET (g_array_index (self->pool, Slot, i).widget));
  g_array_set_size (self->pool, 0);

  G_OBJECT_CLASS (sp_table_body_parent_class)->dispose (object);
}

static void
sp_table_body_finalize (GObject *object)
{
  SpTableBody *self = SP_TABLE_BODY (object);

  g_array_unref (self->pool);
  g_array_unref (self->rows);

  G_OBJECT_CLASS (sp_table_body_parent_class)->finalize (object);
}

static void
sp_table_body_class_init (SpTableBodyClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_table_body_dispose;
  G_OBJECT_CLASS (klass)->finalize = sp_table_body_finalize;
  widget_class->size_allocate = sp_table_body_size_allocate;
  SP_CANVAS_CLASS (klass)->scrolled = sp_table_body_scrolled;

  gtk_widget_class_set_css_name (widget_class, "tablebody");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);
}

static void
sp_table_body_init (SpTableBody *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  self->pool = g_array_new (FALSE, FALSE, sizeof (Slot));
  self->selected_row = SP_NO_ROW;
  self->selected_position = NO_POSITION;
  self->row_height = 1;

  sp_input_attach (GTK_WIDGET (self), sp_input_any_click_new (), self, "pressed", pressed, NULL);
  sp_input_attach (GTK_WIDGET (self), gtk_event_controller_key_new (), self, "key-pressed",
                   key_pressed, NULL);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <adwaita.h>
#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-function-menu-private.h"
#include "core/sp-input-private.h"
#include "core/sp-popup-layer-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-flame-canvas-private.h"
#include "graphs/sp-flame-painter-private.h"
#include "graphs/sp-tree-paths-private.h"

#define MARGIN 8
#define ZOOM_MS 220
#define TRUNK_CONTEXT 3

typedef struct
{
  double from;
  double span;
} Window;

struct _SpFlameCanvas
{
  SpCanvas parent_instance;

  SpViewState *state;
  SpFlamePicture picture;
  SpFlamePainter *painter;
  SpFlameLayout layout;
  int row_height;
  gboolean is_unplaced; /* the initial scroll position has not been set yet */

  Window window; /* the weights in view */
  Window source;
  Window target;
  AdwAnimation *animation;

  const SpCallNode *hovered;
};

static guint zoomed_signal;

G_DEFINE_FINAL_TYPE (SpFlameCanvas, sp_flame_canvas, SP_TYPE_CANVAS)

static const SpCallNode *
get_root (SpFlameCanvas *self)
{
  return sp_call_tree_get_root (self->picture.tree);
}

/* Whether the picture is of the current document. If not, its function ids must not be given to the
 * state.
 */
static gboolean
is_current (SpFlameCanvas *self)
{
  return self->picture.tree != NULL &&
         sp_tree_get_document (self->picture.tree) == sp_view_state_get_document (self->state);
}

static double
get_graph_width (SpFlameCanvas *self)
{
  return MAX (gtk_widget_get_width (GTK_WIDGET (self)) - 2 * MARGIN + 1, 1);
}

static void
unhover (SpFlameCanvas *self)
{
  if (self->hovered != NULL)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  self->hovered = NULL;
  sp_popup_hide_card (GTK_WIDGET (self));
}

static void
relayout (SpFlameCanvas *self)
{
  if (self->picture.tree == NULL)
    return;

  sp_flame_layout_update (&self->layout, self->picture.tree, self->window.from,
                          self->window.from + self->window.span, get_graph_width (self));
  sp_canvas_set_content_height (
      SP_CANVAS (self),
      (double) sp_flame_layout_get_n_levels (&self->layout) * self->row_height + 2 * MARGIN);
}

/* The span changes by the same factor in each step, so that a deep zoom has an even pace. */
static void
animate (double progress, gpointer data)
{
  SpFlameCanvas *self = data;
  Window source = self->source, target = self->target;

  self->window = target;
  if (progress < 1)
    {
      self->window.span = source.span * pow (target.span / source.span, progress);
      if (fabs (target.span - source.span) > source.span * 1e-6)
        progress = (self->window.span - source.span) / (target.span - source.span);
      self->window.from = source.from + (target.from - source.from) * progress;
    }

  relayout (self);
}

static void
show_window (SpFlameCanvas *self, Window window, gboolean animated)
{
  double total = get_root (self)->total;

  window.span = CLAMP (window.span, 1, MAX (total, 1));
  window.from = CLAMP (window.from, 0, MAX (total - window.span, 0));

  if (adw_animation_get_state (self->animation) == ADW_ANIMATION_PLAYING)
    adw_animation_pause (self->animation);
  self->source = self->window;
  self->target = window;
  unhover (self);

  if (animated)
    adw_animation_play (self->animation);
  else
    animate (1, self);

  g_signal_emit (self, zoomed_signal, 0);
}

static void
zoom_to (SpFlameCanvas *self, const SpCallNode *node, gboolean animated)
{
  self->picture.zoomed = node;
  show_window (self, (Window){ node->start, node->total }, animated);
}

static void
zoom_by (gpointer owner, double factor, double x)
{
  SpFlameCanvas *self = owner;
  double anchor = CLAMP ((x - MARGIN) / get_graph_width (self), 0, 1);
  double span = MAX (self->target.span / factor, 1);

  if (self->picture.tree == NULL)
    return;

  self->picture.zoomed = get_root (self);
  show_window (self, (Window){ self->target.from + (self->target.span - span) * anchor, span },
               FALSE);
}

static void
pan_by (gpointer owner, double dx)
{
  SpFlameCanvas *self = owner;

  if (self->picture.tree != NULL)
    show_window (self,
                 (Window){ self->target.from + dx * self->target.span / get_graph_width (self),
                           self->target.span },
                 FALSE);
}

static void
set_cursor (SpFlameCanvas *self, const SpCallNode *node)
{
  g_autofree char *name = sp_tree_format_node (self->picture.tree, node);
  g_autofree char *percent =
      sp_ui_format_percent ((double) node->total / MAX (get_root (self)->total, 1));
  g_autofree char *description = g_strdup_printf ("%s, %s", name, percent);

  self->picture.cursor = node;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (is_current (self))
    sp_view_state_set_function (self->state, node->function);
}

static void
focus_on (SpFlameCanvas *self, const SpCallNode *node)
{
  if (is_current (self))
    sp_view_state_filter_function (self->state, SP_FILTER_KIND_FOCUS, node->function);
}

static void
show_menu (SpFlameCanvas *self, const SpCallNode *node, double x, double y)
{
  g_autofree char *stack = sp_tree_format_stack (self->picture.tree, node, self->picture.inverted);

  set_cursor (self, node);
  if (is_current (self))
    sp_function_menu_popup (self->state, node->function, stack, GTK_WIDGET (self), x, y);
}

/* Once the top levels have scrolled out of view, a strip at the top names them. Returns its height,
 * or 0 while there is no strip.
 */
static int
get_trail_height (SpFlameCanvas *self)
{
  return sp_canvas_get_scroll (SP_CANVAS (self)) > self->row_height + MARGIN
             ? self->row_height + MARGIN / 2
             : 0;
}

/* Most stacks begin with the same calls. If these would push the rest out of view, scroll to a
 * little above the level at which the graph branches.
 */
static void
skip_trunk (SpFlameCanvas *self)
{
  double trunk = sp_flame_layout_count_trunk (&self->layout, get_graph_width (self));
  gboolean is_long = trunk * self->row_height > gtk_widget_get_height (GTK_WIDGET (self)) / 3.0 &&
                     trunk > TRUNK_CONTEXT + 3;

  sp_canvas_set_scroll (SP_CANVAS (self),
                        is_long ? (trunk - TRUNK_CONTEXT - 1) * self->row_height + MARGIN / 2.0 - 1
                                : 0);
}

static const SpFlameBox *
pick (SpFlameCanvas *self, double x, double y)
{
  if (y < get_trail_height (self))
    return NULL;

  y += sp_canvas_get_scroll (SP_CANVAS (self)) - MARGIN;

  return y >= 0 ? sp_flame_layout_pick (&self->layout, y / self->row_height, x - MARGIN) : NULL;
}

static graphene_rect_t
get_bounds (SpFlameCanvas *self, const SpFlameBox *box)
{
  return GRAPHENE_RECT_INIT (MARGIN + box->x,
                             MARGIN + (double) box->node->depth * self->row_height -
                                 sp_canvas_get_scroll (SP_CANVAS (self)),
                             box->width, self->row_height);
}

static void
show_card (SpFlameCanvas *self, const SpFlameBox *box, double x, double y)
{
  g_autofree char *card = sp_flame_painter_describe (self->painter, box, self->picture.inverted);

  sp_popup_show_card (GTK_WIDGET (self), x, y, card);
}

static void
moved (SpFlameCanvas *self, double x, double y)
{
  const SpFlameBox *box = pick (self, x, y);

  if (box == NULL)
    {
      unhover (self);
      return;
    }

  if (self->hovered != box->node)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  self->hovered = box->node;
  show_card (self, box, x, y);
}

static void
pressed (SpFlameCanvas *self, int n_press, double x, double y, GtkEventController *gesture)
{
  const SpFlameBox *box = pick (self, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self));

  if (box != NULL && !box->is_rest &&
      gdk_event_triggers_context_menu (gtk_event_controller_get_current_event (gesture)))
    show_menu (self, box->node, x, y);
}

/* A second click does nothing: the first began a zoom, so another box may be under the pointer. */
static void
released (SpFlameCanvas *self, int n_press, double x, double y, GtkGestureSingle *gesture)
{
  const SpFlameBox *box = pick (self, x, y);

  if (n_press != 1 || gtk_gesture_single_get_current_button (gesture) > GDK_BUTTON_PRIMARY)
    return;

  if (y < get_trail_height (self))
    {
      sp_canvas_set_scroll (SP_CANVAS (self), 0);
    }
  else if (box == NULL)
    {
      self->picture.cursor = NULL;
      sp_view_state_set_function (self->state, SP_NO_ID);
      gtk_widget_queue_draw (GTK_WIDGET (self));
    }
  else if (box->is_rest)
    {
      self->picture.zoomed = box->node->parent;
      show_window (
          self,
          (Window){ box->node->start, MIN (box->width * self->window.span / get_graph_width (self),
                                           box->node->total * 30.0) },
          TRUE);
    }
  else
    {
      const SpCallNode *node = box->node;

      set_cursor (self, node);
      zoom_to (self, node, TRUE);
    }
}

/* Puts the cursor on @node, and zooms or scrolls if that is needed to see it. */
static void
go_to (SpFlameCanvas *self, const SpCallNode *node)
{
  const SpFlameBox *box;
  graphene_rect_t bounds;

  if (sp_flame_layout_find (&self->layout, node) == NULL || node->total > self->target.span)
    zoom_to (self, node, FALSE);

  set_cursor (self, node);
  sp_canvas_reveal (SP_CANVAS (self), (node->depth - 1.0) * self->row_height,
                    2 * (self->row_height + MARGIN));

  if ((box = sp_flame_layout_find (&self->layout, node)) != NULL)
    {
      bounds = get_bounds (self, box);
      show_card (self, box, bounds.origin.x + MIN (bounds.size.width / 2, 120),
                 bounds.origin.y + self->row_height / 2.0);
    }
}

static const SpCallNode *
get_first_in_view (SpFlameCanvas *self)
{
  guint level =
      (sp_canvas_get_scroll (SP_CANVAS (self)) + get_trail_height (self)) / self->row_height;
  const SpFlameBox *box =
      sp_flame_layout_get_widest (&self->layout, MAX (level, self->picture.zoomed->depth));

  return box != NULL ? box->node : self->picture.zoomed;
}

static gboolean
walk (SpFlameCanvas *self, guint key)
{
  const SpCallNode *node = self->picture.cursor;
  const SpFlameBox *box = sp_flame_layout_find (&self->layout, node);

  if (key != GDK_KEY_Up && key != GDK_KEY_Down && key != GDK_KEY_Left && key != GDK_KEY_Right &&
      key != GDK_KEY_Home)
    return FALSE;

  if (key == GDK_KEY_Home)
    node = get_root (self);
  else if (node == NULL)
    node = get_first_in_view (self);
  else if (key == GDK_KEY_Up && node->parent != NULL)
    node = node->parent;
  else if (key == GDK_KEY_Down && node->self < node->total)
    node = sp_call_tree_get_child (self->picture.tree, node, 0);
  else if ((key == GDK_KEY_Left || key == GDK_KEY_Right) && box != NULL &&
           (box = sp_flame_layout_step (&self->layout, box, key == GDK_KEY_Left ? -1 : 1)) != NULL)
    node = box->node;

  go_to (self, node);

  return TRUE;
}

static gboolean
act_on_cursor (SpFlameCanvas *self, guint key, GdkModifierType modifiers)
{
  const SpCallNode *node = self->picture.cursor;
  const SpFlameBox *box = sp_flame_layout_find (&self->layout, node);
  graphene_rect_t bounds = box != NULL ? get_bounds (self, box) : GRAPHENE_RECT_INIT (0, 0, 0, 0);

  if (modifiers == 0 && key == GDK_KEY_space)
    zoom_to (self, node, TRUE);
  else if (modifiers == 0 && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter))
    focus_on (self, node);
  else if (key == GDK_KEY_Menu || (modifiers == GDK_SHIFT_MASK && key == GDK_KEY_F10))
    show_menu (self, node, bounds.origin.x, bounds.origin.y + bounds.size.height);
  else if (modifiers == GDK_CONTROL_MASK && key == GDK_KEY_c)
    sp_view_state_copy (self->state, sp_call_tree_get_name (self->picture.tree, node));
  else if (modifiers == (GDK_CONTROL_MASK | GDK_SHIFT_MASK) && key == GDK_KEY_C)
    {
      g_autofree char *stack =
          sp_tree_format_stack (self->picture.tree, node, self->picture.inverted);

      sp_view_state_copy (self->state, stack);
    }
  else
    return FALSE;

  return TRUE;
}

static gboolean
key_pressed (SpFlameCanvas *self, guint key, guint code, GdkModifierType modifiers)
{
  const SpFlameBox *box = sp_flame_layout_find (&self->layout, self->picture.cursor);

  modifiers &= gtk_accelerator_get_default_mod_mask ();
  if (self->picture.tree == NULL || get_root (self)->total == 0)
    return FALSE;
  if (self->picture.cursor != NULL && act_on_cursor (self, key, modifiers))
    return TRUE;

  if ((modifiers & ~GDK_SHIFT_MASK) == 0 && sp_zoom_factor_for_key (key) != 0)
    zoom_by (self, sp_zoom_factor_for_key (key),
             MARGIN + (box != NULL ? box->x + box->width / 2 : get_graph_width (self) / 2));
  else if (key == GDK_KEY_Escape && sp_flame_canvas_is_zoomed (self))
    sp_flame_canvas_reset_zoom (self);
  else
    return modifiers == 0 && walk (self, key);

  return TRUE;
}

/* Scrolls to the widest box that the search finds, unless it is in view. */
static void
reveal_match (SpFlameCanvas *self)
{
  const SpMatches *matches = sp_view_state_get_matches (self->state);
  int height = gtk_widget_get_height (GTK_WIDGET (self));
  const SpFlameBox *widest = NULL;
  double y;

  for (guint i = 0; matches != NULL && i < self->layout.boxes->len; i++)
    {
      const SpFlameBox *box = &g_array_index (self->layout.boxes, SpFlameBox, i);

      if (!box->is_rest && sp_matches_has_function (matches, box->node->function) &&
          (widest == NULL || box->width > widest->width))
        widest = box;
    }

  y = widest != NULL ? get_bounds (self, widest).origin.y : height / 2.0;
  if (y < get_trail_height (self) || y + self->row_height > height)
    sp_canvas_set_scroll (SP_CANVAS (self),
                          sp_canvas_get_scroll (SP_CANVAS (self)) + y - height / 3.0);
}

static void
state_changed (SpFlameCanvas *self, SpChange changes)
{
  if ((changes & SP_CHANGE_SEARCH) && is_current (self))
    reveal_match (self);
  if (self->picture.cursor != NULL &&
      self->picture.cursor->function != sp_view_state_get_function (self->state))
    self->picture.cursor = NULL;
  if (changes & (SP_CHANGE_FUNCTION | SP_CHANGE_SEARCH))
    gtk_widget_queue_draw (GTK_WIDGET (self));
}

SpFlameCanvas *
sp_flame_canvas_new (SpViewState *state)
{
  SpFlameCanvas *self = g_object_new (SP_TYPE_FLAME_CANVAS, NULL);

  self->state = g_object_ref (state);
  g_signal_connect_object (state, "changed", G_CALLBACK (state_changed), self, G_CONNECT_SWAPPED);

  return self;
}

static void
drop_picture (SpFlameCanvas *self)
{
  g_clear_pointer (&self->painter, sp_flame_painter_free);
  sp_flame_layout_clear (&self->layout);
  sp_worker_discard (self->picture.tree, g_object_unref);
  sp_worker_discard (self->picture.diff, g_object_unref);
  self->picture = (SpFlamePicture){ 0 };
  self->hovered = NULL;
}

void
sp_flame_canvas_set_picture (SpFlameCanvas *self, const SpFlamePicture *picture)
{
  gboolean same_shape =
      self->picture.tree != NULL && self->picture.inverted == picture->inverted &&
      sp_tree_get_document (self->picture.tree) == sp_tree_get_document (picture->tree) &&
      get_root (self)->function == sp_call_tree_get_root (picture->tree)->function;

  drop_picture (self);
  self->picture = *picture;
  g_object_ref (picture->tree);
  if (picture->diff != NULL)
    g_object_ref (picture->diff);
  self->painter = sp_flame_painter_new (GTK_WIDGET (self), picture->tree, picture->diff);

  zoom_to (self, picture->zoomed, FALSE);
  state_changed (self, SP_CHANGE_FUNCTION);
  self->is_unplaced |= !same_shape;
  if (self->is_unplaced)
    gtk_widget_queue_resize (GTK_WIDGET (self));
}

const SpFlamePicture *
sp_flame_canvas_get_picture (SpFlameCanvas *self)
{
  return &self->picture;
}

gboolean
sp_flame_canvas_is_zoomed (SpFlameCanvas *self)
{
  return self->picture.tree != NULL && self->target.span < get_root (self)->total;
}

void
sp_flame_canvas_zoom (SpFlameCanvas *self, double factor, double x)
{
  zoom_by (self, factor, x);
}

void
sp_flame_canvas_reset_zoom (SpFlameCanvas *self)
{
  if (self->picture.tree != NULL)
    zoom_to (self, get_root (self), TRUE);
}

gboolean
sp_flame_canvas_locate (SpFlameCanvas *self, const char *name, graphene_rect_t *bounds)
{
  const SpFlameBox *widest = NULL;

  for (guint i = 0; self->layout.boxes != NULL && i < self->layout.boxes->len; i++)
    {
      const SpFlameBox *box = &g_array_index (self->layout.boxes, SpFlameBox, i);

      if (!box->is_rest && (widest == NULL || box->width > widest->width) &&
          g_str_equal (name, sp_call_tree_get_name (self->picture.tree, box->node)))
        widest = box;
    }

  if (widest != NULL)
    *bounds = get_bounds (self, widest);

  return widest != NULL;
}

static void
sp_flame_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpFlameCanvas *self = SP_FLAME_CANVAS (widget);
  double scroll = sp_canvas_get_scroll (SP_CANVAS (self));
  guint first = MAX (scroll - MARGIN, 0) / self->row_height;
  const SpFlameBox *above;
  SpFlameLook look = {
    .matches = is_current (self) ? sp_view_state_get_matches (self->state) : NULL,
    .function = is_current (self) ? sp_view_state_get_function (self->state) : SP_NO_ID,
    .cursor = self->picture.cursor,
    .hovered = self->hovered,
    .visible_weight = self->window.span,
    .row_height = self->row_height,
  };

  if (self->painter == NULL)
    return;

  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (MARGIN, MARGIN - scroll));
  sp_flame_painter_draw (self->painter, snapshot, &self->layout, first,
                         first + gtk_widget_get_height (widget) / self->row_height + 2, &look);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (-MARGIN, scroll - MARGIN));

  if (get_trail_height (self) > 0 &&
      (above = sp_flame_layout_get_widest (
           &self->layout, (scroll - MARGIN + get_trail_height (self)) / self->row_height - 0.5)) !=
          NULL)
    sp_flame_painter_draw_trail (self->painter, snapshot, above->node,
                                 gtk_widget_get_width (widget), get_trail_height (self));
}

static void
sp_flame_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpFlameCanvas *self = SP_FLAME_CANVAS (widget);

  self->row_height = sp_text_get_line_height (widget) + 1;
  relayout (self);
  GTK_WIDGET_CLASS (sp_flame_canvas_parent_class)->size_allocate (widget, width, height, baseline);

  if (self->is_unplaced)
    skip_trunk (self);
  if (self->is_unplaced && is_current (self))
    reveal_match (self);
  self->is_unplaced = FALSE;
}

static void
sp_flame_canvas_scrolled (SpCanvas *canvas)
{
  unhover (SP_FLAME_CANVAS (canvas));
}

static void
sp_flame_canvas_dispose (GObject *object)
{
  SpFlameCanvas *self = SP_FLAME_CANVAS (object);

  drop_picture (self);
  g_clear_object (&self->animation);
  g_clear_object (&self->state);

  G_OBJECT_CLASS (sp_flame_canvas_parent_class)->dispose (object);
}

static void
sp_flame_canvas_class_init (SpFlameCanvasClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_flame_canvas_dispose;
  widget_class->size_allocate = sp_flame_canvas_size_allocate;
  widget_class->snapshot = sp_flame_canvas_snapshot;

  SP_CANVAS_CLASS (klass)->scrolled = sp_flame_canvas_scrolled;

  zoomed_signal = g_signal_new ("zoomed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_css_name (widget_class, "flamecanvas");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE);
}

static void
sp_flame_canvas_init (SpFlameCanvas *self)
{
  static const SpZoomInput zoom_input = { zoom_by, pan_by };
  GtkWidget *widget = GTK_WIDGET (self);

  self->row_height = 1;
  self->window = self->target = (Window){ 0, 1 };
  self->animation = adw_timed_animation_new (
      widget, 0, 1, ZOOM_MS, adw_callback_animation_target_new (animate, self, NULL));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("Flame graph"), -1);

  sp_zoom_input_attach (widget, &zoom_input, self);
  sp_hover_input_attach (widget, G_CALLBACK (moved), G_CALLBACK (unhover));
  sp_input_attach (widget, gtk_event_controller_key_new (), self, "key-pressed", key_pressed, NULL);
  sp_input_attach (widget, sp_input_any_click_new (), self, "pressed", pressed, "released",
                   released, NULL);
  sp_drag_input_attach (SP_CANVAS (self), &zoom_input);
}

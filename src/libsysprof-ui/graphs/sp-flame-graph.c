/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "core/sp-canvas-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-flame-canvas-private.h"
#include "graphs/sp-flame-graph-private.h"
#include "graphs/sp-flame-layout-private.h"
#include "graphs/sp-tree-paths-private.h"
#include "sp-compat-private.h"

struct _SpFlameGraph
{
  GtkWidget parent_instance;

  SpViewState *state;
  SpWorker builder;

  GtkWidget *overlay;
  SpFlameCanvas *canvas;
  GtkWidget *placeholder;
  GtkWidget *reset_button;
  SpStatusBar *bar;
};

G_DEFINE_FINAL_TYPE (SpFlameGraph, sp_flame_graph, GTK_TYPE_WIDGET)

typedef struct
{
  SpCallgraph *callgraph;
  GArray *zoomed_path;
  GArray *cursor_path;
  int width;
  SpFlamePicture picture;
} Build;

static void
build_free (gpointer data)
{
  g_autofree Build *build = data;

  g_object_unref (build->callgraph);
  g_clear_pointer (&build->zoomed_path, g_array_unref);
  g_clear_pointer (&build->cursor_path, g_array_unref);
  g_clear_object (&build->picture.tree);
  g_clear_object (&build->picture.diff);
}

static void
run_build (gpointer data, GCancellable *cancellable)
{
  Build *build = data;
  SpFlamePicture *picture = &build->picture;
  SpFlameLayout layout = { 0 };

  picture->tree = sp_tree_build (build->callgraph, picture->inverted, cancellable);
  if (picture->tree == NULL)
    return;

  picture->zoomed = sp_tree_follow_path (picture->tree, build->zoomed_path);
  if (build->cursor_path != NULL)
    picture->cursor = sp_tree_follow_path (picture->tree, build->cursor_path);

  /* The tree creates its nodes on demand. Lay it out once on this thread, so that the nodes of the
   * first frame already exist.
   */
  sp_flame_layout_update (&layout, picture->tree, picture->zoomed->start,
                          picture->zoomed->start + picture->zoomed->total, build->width);
  sp_flame_layout_clear (&layout);
}

static void
build_done (gpointer owner, gpointer data)
{
  SpFlameGraph *self = owner;
  Build *build = data;

  if (build->picture.tree == NULL)
    return;

  sp_flame_canvas_set_picture (self->canvas, &build->picture);
  gtk_widget_set_visible (self->placeholder, sp_callgraph_get_total (build->callgraph) == 0);
}

static void
start_build (SpFlameGraph *self, SpCallgraph *callgraph, gboolean inverted, SpDiff *diff)
{
  const SpFlamePicture *old = sp_flame_canvas_get_picture (self->canvas);
  Build *build = g_new0 (Build, 1);

  build->callgraph = g_object_ref (callgraph);
  build->width = MAX (gtk_widget_get_width (GTK_WIDGET (self)), 1000);
  build->picture.inverted = inverted;
  g_set_object (&build->picture.diff, diff);

  /* The zoom and the cursor stay on their call paths while the query changes. */
  if (old->tree != NULL && old->inverted == inverted &&
      sp_tree_get_document (old->tree) == sp_callgraph_get_document (callgraph))
    {
      if (sp_flame_canvas_is_zoomed (self->canvas))
        build->zoomed_path = sp_tree_get_path (old->tree, old->zoomed);
      if (old->cursor != NULL)
        build->cursor_path = sp_tree_get_path (old->tree, old->cursor);
    }

  sp_worker_start (&self->builder, self->state, run_build, build_done, self, build, build_free);
}

void
sp_flame_graph_set_callgraph (SpFlameGraph *self, SpCallgraph *callgraph, gboolean inverted)
{
  start_build (self, callgraph, inverted, NULL);
}

void
sp_flame_graph_set_diff (SpFlameGraph *self, SpDiff *diff)
{
  sp_status_bar_explain_changes (self->bar);
  start_build (self, sp_diff_get_callgraph (diff, SP_DIFF_SIDE_AFTER), FALSE, diff);
}

void
sp_flame_graph_add_control (SpFlameGraph *self, GtkWidget *control)
{
  gtk_widget_insert_before (control, GTK_WIDGET (self->bar), self->reset_button);
}

static void
zoomed (SpFlameGraph *self)
{
  gtk_widget_set_visible (self->reset_button, sp_flame_canvas_is_zoomed (self->canvas));
}

GtkWidget *
sp_flame_graph_new (SpViewState *state)
{
  SpFlameGraph *self = g_object_new (SP_TYPE_FLAME_GRAPH, "hexpand", TRUE, NULL);

  self->state = g_object_ref (state);
  self->canvas = sp_flame_canvas_new (state);
  g_signal_connect_swapped (self->canvas, "zoomed", G_CALLBACK (zoomed), self);

  self->placeholder = g_object_new (GTK_TYPE_LABEL, "label",
                                    _("Nothing passes the filters"), "visible", FALSE, NULL);
  gtk_widget_add_css_class (self->placeholder, "dim-label");

  self->overlay =
      g_object_new (GTK_TYPE_OVERLAY, "child", sp_canvas_wrap (SP_CANVAS (self->canvas)), NULL);
  gtk_overlay_add_overlay (GTK_OVERLAY (self->overlay), self->placeholder);
  gtk_widget_set_parent (self->overlay, GTK_WIDGET (self));

  self->reset_button = g_object_new (GTK_TYPE_BUTTON, "label",
                                     _("Reset Zoom"), "has-frame", FALSE, "focus-on-click", FALSE,
                                        "visible", FALSE, NULL);
  g_signal_connect_swapped (self->reset_button, "clicked", G_CALLBACK (sp_flame_canvas_reset_zoom),
                            self->canvas);

  self->bar = sp_status_bar_new (state);
  sp_status_bar_add_control (self->bar, self->reset_button);
  gtk_widget_set_parent (GTK_WIDGET (self->bar), GTK_WIDGET (self));

  return GTK_WIDGET (self);
}

static gboolean
sp_flame_graph_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (SP_FLAME_GRAPH (widget)->canvas));
}

static void
sp_flame_graph_dispose (GObject *object)
{
  SpFlameGraph *self = SP_FLAME_GRAPH (object);

  sp_worker_cancel (&self->builder);
  if (self->canvas != NULL)
    sp_canvas_destroy (SP_CANVAS (g_steal_pointer (&self->canvas)));
  sp_widget_remove_children (GTK_WIDGET (self));
  g_clear_object (&self->state);

  G_OBJECT_CLASS (sp_flame_graph_parent_class)->dispose (object);
}

static void
sp_flame_graph_class_init (SpFlameGraphClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_flame_graph_dispose;
  widget_class->focus = sp_compat_focus_children;
  widget_class->grab_focus = sp_flame_graph_grab_focus;
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BOX_LAYOUT);
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
}

static void
sp_flame_graph_init (SpFlameGraph *self)
{
  gtk_orientable_set_orientation (
      GTK_ORIENTABLE (gtk_widget_get_layout_manager (GTK_WIDGET (self))), GTK_ORIENTATION_VERTICAL);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "graphs/sp-flame-graph-private.h"
#include "graphs/sp-graph-pages-private.h"

struct _SpFlamePage
{
  SpPage parent_instance;

  SpFlameGraph *graph;
  GtkToggleButton *inverted;
};

G_DEFINE_FINAL_TYPE (SpFlamePage, sp_flame_page, SP_TYPE_PAGE)

static void
rebuild (SpFlamePage *self)
{
  SpCallgraph *callgraph = sp_view_state_get_callgraph (sp_page_get_state (SP_PAGE (self)));

  if (callgraph != NULL)
    sp_flame_graph_set_callgraph (self->graph, callgraph,
                                  gtk_toggle_button_get_active (self->inverted));
}

static void
sp_flame_page_update (SpPage *page, SpChange changes)
{
  if (changes & SP_CHANGE_CALLGRAPH)
    rebuild (SP_FLAME_PAGE (page));
}

static void
sp_flame_page_constructed (GObject *object)
{
  SpFlamePage *self = SP_FLAME_PAGE (object);

  G_OBJECT_CLASS (sp_flame_page_parent_class)->constructed (object);

  self->graph = SP_FLAME_GRAPH (sp_flame_graph_new (sp_page_get_state (SP_PAGE (self))));
  sp_flame_graph_add_control (
      self->graph, sp_direction_switch_new (_("Top-Down"), _("Bottom-Up"), &self->inverted));
  g_signal_connect_swapped (self->inverted, "toggled", G_CALLBACK (rebuild), self);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->graph));
}

static void
sp_flame_page_class_init (SpFlamePageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_flame_page_constructed;
  page_class->name = "flame-graph";
  page_class->title = N_ ("Flame Graph");
  page_class->update = sp_flame_page_update;
}

static void
sp_flame_page_init (SpFlamePage *self)
{
}

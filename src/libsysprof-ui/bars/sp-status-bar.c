/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "core/sp-draw-private.h"
#include "core/sp-palette-private.h"

#define SWATCH 10
#define SWATCH_GAP 5
#define ITEM_GAP 14
#define N_KINDS (SP_CODE_KIND_WAITING + 1)

#define SP_TYPE_LEGEND (sp_legend_get_type ())
G_DECLARE_FINAL_TYPE (SpLegend, sp_legend, SP, LEGEND, GtkWidget)

struct _SpLegend
{
  GtkWidget parent_instance;

  guint kinds; /* a bit for each SpCodeKind in the legend */
  gboolean explains_changes;
};

struct _SpStatusBar
{
  GtkBox parent_instance;

  SpLegend *legend;
};

G_DEFINE_FINAL_TYPE (SpLegend, sp_legend, GTK_TYPE_WIDGET)
G_DEFINE_FINAL_TYPE (SpStatusBar, sp_status_bar, GTK_TYPE_BOX)

typedef struct
{
  const char *title;
  GdkRGBA color;
} Item;

static guint
list_items (SpLegend *self, Item items[N_KINDS])
{
  guint n_items = 0;

  if (self->explains_changes)
    {
      items[0] = (Item){ _("Costs more"), sp_palette_change_fill (0.8) };
      items[1] = (Item){ _("Costs less"), sp_palette_change_fill (-0.8) };
      items[2] = (Item){ _("No clear change"), sp_palette_change_fill (0) };
      return 3;
    }

  /* Start at 1 and wrap around, so that kind 0, "Other", comes last. */
  for (guint i = 1; i <= N_KINDS; i++)
    if (self->kinds & (1U << i % N_KINDS))
      items[n_items++] =
          (Item){ sp_palette_kind_title (i % N_KINDS), sp_palette_kind (i % N_KINDS) };

  return n_items;
}

static void
sp_legend_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  Item items[N_KINDS];
  int x = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);

  for (guint i = list_items (SP_LEGEND (widget), items); i-- > 0;)
    {
      g_autoptr (PangoLayout) text = sp_text_new (widget, items[i].title, SP_TEXT_SMALL);

      x -= sp_text_get_width (text) + SWATCH_GAP + SWATCH;
      if (x < 0)
        break;

      sp_draw_rounded (snapshot, items[i].color, x, (height - SWATCH) >> 1, SWATCH, SWATCH, 3);
      sp_draw_text (snapshot, text, sp_palette_ink (0.7), x + SWATCH + SWATCH_GAP, 0, height);
      x -= ITEM_GAP;
    }
}

static void
legend_changed (SpLegend *self)
{
  g_autoptr (GString) label = g_string_new (_("Legend:"));
  Item items[N_KINDS];

  for (guint i = 0, n_items = list_items (self, items); i < n_items; i++)
    g_string_append_printf (label, "%s %s", i > 0 ? "," : "", items[i].title);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, label->str,
                                  -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
state_changed (SpLegend *self, SpChange changes, SpViewState *state)
{
  SpDocument *document = sp_view_state_get_document (state);
  const SpCost *costs;
  guint n_costs;

  if (!(changes & SP_CHANGE_CALLGRAPH) || document == NULL)
    return;

  self->kinds = 0;
  costs =
      sp_callgraph_get_costs (sp_view_state_get_callgraph (state), SP_COST_KIND_FUNCTION, &n_costs);
  for (guint i = 0; i < n_costs; i++)
    self->kinds |= 1U << sp_document_get_function (document, costs[i].id)->kind;
  legend_changed (self);
}

static void
sp_legend_class_init (SpLegendClass *klass)
{
  GTK_WIDGET_CLASS (klass)->snapshot = sp_legend_snapshot;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sp_legend_init (SpLegend *self)
{
  gtk_widget_set_hexpand (GTK_WIDGET (self), TRUE);
}

SpStatusBar *
sp_status_bar_new (SpViewState *state)
{
  SpStatusBar *self = g_object_new (SP_TYPE_STATUS_BAR, "spacing", 8, NULL);

  g_signal_connect_object (state, "changed", G_CALLBACK (state_changed), self->legend,
                           G_CONNECT_SWAPPED);
  state_changed (self->legend, SP_CHANGE_ALL, state);

  return self;
}

void
sp_status_bar_add_control (SpStatusBar *self, GtkWidget *control)
{
  gtk_widget_insert_before (control, GTK_WIDGET (self), GTK_WIDGET (self->legend));
}

void
sp_status_bar_explain_changes (SpStatusBar *self)
{
  self->legend->explains_changes = TRUE;
  legend_changed (self->legend);
}

GtkWidget *
sp_direction_switch_new (const char *first_label,
                         const char *second_label,
                         GtkToggleButton **second)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *first =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", first_label, "active", TRUE, "focus-on-click",
                    FALSE, "tooltip-text", _("Begin with the outermost callers"), NULL);

  *second =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", second_label, "group", first, "focus-on-click",
                    FALSE, "tooltip-text", _("Begin with the functions that were running"), NULL);
  gtk_box_append (GTK_BOX (box), first);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (*second));
  gtk_widget_add_css_class (box, "segmented");

  return box;
}

static void
sp_status_bar_class_init (SpStatusBarClass *klass)
{
}

static void
sp_status_bar_init (SpStatusBar *self)
{
  self->legend = g_object_new (SP_TYPE_LEGEND, NULL);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->legend));
  gtk_widget_add_css_class (GTK_WIDGET (self), "page-bar");
}

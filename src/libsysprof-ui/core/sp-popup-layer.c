/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-canvas-private.h"
#include "core/sp-popup-layer-private.h"

#define POINTER_GAP 16
#define MARGIN 6
#define MAX_CARD_WIDTH 560

struct _SpPopupLayer
{
  GtkWidget parent_instance;

  GtkWidget *card;
  gpointer card_owner; /* compared, never dereferenced */
  graphene_point_t pointer;

  GtkWidget *menu;
  GtkWidget *menu_owner; /* weak */
};

G_DEFINE_FINAL_TYPE (SpPopupLayer, sp_popup_layer, GTK_TYPE_WIDGET)

static SpPopupLayer *
find_layer (GtkWidget *widget, double x, double y, graphene_point_t *point)
{
  GtkWidget *layer = gtk_widget_get_ancestor (widget, SP_TYPE_POPUP_LAYER);

  if (layer == NULL ||
      !gtk_widget_compute_point (widget, layer, &GRAPHENE_POINT_INIT (x, y), point))
    return NULL;

  return SP_POPUP_LAYER (layer);
}

void
sp_popup_show_card (GtkWidget *widget, double x, double y, const char *markup)
{
  graphene_point_t point;
  SpPopupLayer *self = find_layer (widget, x, y, &point);

  if (self == NULL || (self->menu != NULL && gtk_widget_get_visible (self->menu)))
    return;

  self->pointer = point;
  self->card_owner = widget;
  gtk_label_set_label (GTK_LABEL (self->card), markup);
  gtk_widget_set_child_visible (self->card, TRUE);
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

void
sp_popup_hide_card (GtkWidget *widget)
{
  SpPopupLayer *self = SP_POPUP_LAYER (gtk_widget_get_ancestor (widget, SP_TYPE_POPUP_LAYER));

  if (self != NULL && self->card != NULL && self->card_owner == widget)
    gtk_widget_set_child_visible (self->card, FALSE);
}

static void
menu_closed (SpPopupLayer *self)
{
  if (self->menu_owner != NULL && gtk_widget_get_mapped (self->menu_owner))
    gtk_widget_grab_focus (self->menu_owner);
}

void
sp_popup_show_menu (GtkWidget *widget, double x, double y, GMenuModel *menu, GActionGroup *actions)
{
  graphene_point_t point;
  SpPopupLayer *self = find_layer (widget, x, y, &point);

  if (self == NULL)
    return;

  /* The previous menu is destroyed only now, because a menu activates its item after it has closed.
   */
  g_clear_pointer (&self->menu, gtk_widget_unparent);
  gtk_widget_set_child_visible (self->card, FALSE);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "menu", actions);
  g_set_weak_pointer (&self->menu_owner, widget);

  self->menu = gtk_popover_menu_new_from_model (menu);
  gtk_widget_set_parent (self->menu, GTK_WIDGET (self));
  gtk_widget_set_halign (self->menu, GTK_ALIGN_START);
  gtk_popover_set_has_arrow (GTK_POPOVER (self->menu), FALSE);
  gtk_popover_set_pointing_to (GTK_POPOVER (self->menu), &(GdkRectangle){ point.x, point.y, 1, 1 });
  g_signal_connect_swapped (self->menu, "closed", G_CALLBACK (menu_closed), self);
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

/* The first child is the card, which is drawn last. */
static GtkWidget *
get_content (SpPopupLayer *self)
{
  return gtk_widget_get_next_sibling (self->card);
}

/* Places the card after the pointer if there is room, or else before it. */
static int
place (double pointer, int size, int room)
{
  if (pointer + POINTER_GAP + size + MARGIN <= room)
    return pointer + POINTER_GAP;

  return MAX (pointer - POINTER_GAP / 2.0 - size, MARGIN);
}

static void
sp_popup_layer_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpPopupLayer *self = SP_POPUP_LAYER (widget);
  GtkAllocation card;
  int minimum;

  gtk_widget_allocate (get_content (self), width, height, baseline, NULL);

  if (self->menu != NULL)
    gtk_popover_present (GTK_POPOVER (self->menu));

  if (!gtk_widget_get_child_visible (self->card))
    return;

  gtk_widget_measure (self->card, GTK_ORIENTATION_HORIZONTAL, -1, &minimum, &card.width, NULL,
                      NULL);
  card.width = MAX (minimum, MIN (card.width, MIN (MAX_CARD_WIDTH, width - 2 * MARGIN)));
  gtk_widget_measure (self->card, GTK_ORIENTATION_VERTICAL, card.width, NULL, &card.height, NULL,
                      NULL);
  card.x = place (self->pointer.x, card.width, width);
  card.y = place (self->pointer.y, card.height, height);
  gtk_widget_size_allocate (self->card, &card, -1);
}

static void
sp_popup_layer_measure (GtkWidget *widget,
                        GtkOrientation orientation,
                        int for_size,
                        int *minimum,
                        int *natural,
                        int *minimum_baseline,
                        int *natural_baseline)
{
  gtk_widget_measure (get_content (SP_POPUP_LAYER (widget)), orientation, for_size, minimum,
                      natural, minimum_baseline, natural_baseline);
}

static void
sp_popup_layer_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpPopupLayer *self = SP_POPUP_LAYER (widget);

  gtk_widget_snapshot_child (widget, get_content (self), snapshot);
  gtk_widget_snapshot_child (widget, self->card, snapshot);
}

static void
sp_popup_layer_dispose (GObject *object)
{
  SpPopupLayer *self = SP_POPUP_LAYER (object);

  g_clear_weak_pointer (&self->menu_owner);

  self->card = self->menu = NULL;
  sp_widget_remove_children (GTK_WIDGET (self));

  G_OBJECT_CLASS (sp_popup_layer_parent_class)->dispose (object);
}

static void
sp_popup_layer_class_init (SpPopupLayerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_popup_layer_dispose;
  widget_class->measure = sp_popup_layer_measure;
  widget_class->size_allocate = sp_popup_layer_size_allocate;
  widget_class->snapshot = sp_popup_layer_snapshot;
}

static void
sp_popup_layer_init (SpPopupLayer *self)
{
  self->card = g_object_new (GTK_TYPE_LABEL, "accessible-role", GTK_ACCESSIBLE_ROLE_TOOLTIP, "name",
                             "hover-card", "can-target", FALSE, "use-markup", TRUE, "wrap", TRUE,
                             "wrap-mode", PANGO_WRAP_WORD_CHAR, "xalign", 0.f, NULL);
  gtk_widget_add_css_class (self->card, "hover-card");
  gtk_widget_set_parent (self->card, GTK_WIDGET (self));
  gtk_widget_set_child_visible (self->card, FALSE);
}

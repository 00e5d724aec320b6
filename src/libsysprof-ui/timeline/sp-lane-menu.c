/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The controls with which the user arranges the lanes. */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-popup-layer-private.h"
#include "sp-compat-private.h"
#include "timeline/sp-timeline-parts-private.h"

static void
toggle_member (GHashTable *set, GVariant *key)
{
  gpointer member = GSIZE_TO_POINTER (g_variant_get_uint64 (key));

  if (!g_hash_table_remove (set, member))
    g_hash_table_add (set, member);
}

static void
pin (GSimpleAction *action, GVariant *key, gpointer self)
{
  toggle_member (SP_TIMELINE (self)->arrangement.pinned, key);
  sp_timeline_rearrange (self);
  sp_canvas_set_scroll (self, 0);
}

static void
hide (GSimpleAction *action, GVariant *key, gpointer self)
{
  toggle_member (SP_TIMELINE (self)->arrangement.hidden, key);
  sp_timeline_rearrange (self);
}

static void
show_all (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  g_hash_table_remove_all (SP_TIMELINE (self)->arrangement.hidden);
  sp_timeline_rearrange (self);
}

static void
add_item (GMenu *menu, const char *label, const char *action, const SpLane *lane)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target (item, action, "t",
                                     (guint64) GPOINTER_TO_SIZE (sp_lane_get_key (lane)));
  g_menu_append_item (menu, item);
}

void
sp_timeline_show_menu (SpTimeline *self, guint position, double x, double y)
{
  static const GActionEntry entries[] = { { "pin", pin, "t" },
                                          { "hide", hide, "t" },
                                          { "show-all", show_all } };
  const SpLane *lane =
      position != SP_NO_LANE ? sp_lane_list_get (self->data->list, position) : NULL;
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GMenu) menu = g_menu_new ();

  if (lane != NULL && lane->type != SP_LANE_MORE)
    {
      gboolean is_hidden = g_hash_table_contains (self->arrangement.hidden, sp_lane_get_key (lane));

      add_item (menu, lane->is_pinned ? _("Un_pin") : _("_Pin to the Top"), "menu.pin", lane);
      if (!lane->is_pinned)
        add_item (menu, is_hidden ? _("Stop _Hiding") : _("_Hide"), "menu.hide", lane);
    }
  if (g_hash_table_size (self->arrangement.hidden) > 0)
    g_menu_append (menu, _("_Show Hidden Lanes"), "menu.show-all");

  g_action_map_add_action_entries (G_ACTION_MAP (actions), entries, G_N_ELEMENTS (entries), self);
  if (g_menu_model_get_n_items (G_MENU_MODEL (menu)) > 0)
    sp_popup_show_menu (GTK_WIDGET (self), x, y, G_MENU_MODEL (menu), G_ACTION_GROUP (actions));
}

static void
on_search (GtkEditable *entry, SpTimeline *self)
{
  const char *text = gtk_editable_get_text (entry);
  GtkWidget *button = gtk_widget_get_ancestor (GTK_WIDGET (entry), GTK_TYPE_MENU_BUTTON);

  g_free (self->arrangement.search);
  self->arrangement.search = text[0] != '\0' ? g_utf8_casefold (text, -1) : NULL;
  (text[0] != '\0' ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (button, "accent");
  sp_timeline_rearrange (self);
}

static void
on_search_stopped (GtkEditable *entry, GtkPopover *popover)
{
  gtk_editable_set_text (entry, "");
  gtk_popover_popdown (popover);
}

static void
on_grouping (GtkCheckButton *button, SpTimeline *self)
{
  self->groups_by_name = gtk_check_button_get_active (button);
  sp_timeline_rearrange (self);
}

GtkWidget *
sp_timeline_create_lane_button (SpTimeline *self)
{
  const char *tooltip = _("Search or Group the Lanes");
  const char *name = _("Search the lanes");
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  GtkWidget *entry = g_object_new (GTK_TYPE_SEARCH_ENTRY, "placeholder-text", name, NULL);
  GtkWidget *grouping = gtk_check_button_new_with_mnemonic (_("_Group by Name"));
  GtkWidget *popover =
      g_object_new (GTK_TYPE_POPOVER, "child", box, "position", GTK_POS_RIGHT, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (entry), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_box_append (GTK_BOX (box), entry);
  gtk_box_append (GTK_BOX (box), grouping);
  g_signal_connect_object (entry, "search-changed", G_CALLBACK (on_search), self, 0);
  g_signal_connect (entry, "stop-search", G_CALLBACK (on_search_stopped), popover);
  g_signal_connect_swapped (entry, "activate", G_CALLBACK (gtk_popover_popdown), popover);
  g_signal_connect_object (grouping, "toggled", G_CALLBACK (on_grouping), self, 0);

  return sp_compat_name (g_object_new (GTK_TYPE_MENU_BUTTON, "icon-name", "edit-find-symbolic",
                                       "tooltip-text", tooltip, "has-frame", FALSE, "popover",
                                       popover, "valign", GTK_ALIGN_CENTER, "name", "lanes", NULL),
                         tooltip);
}

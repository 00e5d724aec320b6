/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "table/sp-table-heading-private.h"

GtkWidget *
sp_table_heading_new (const SpColumn *column)
{
  gboolean is_number = column->style == SP_COLUMN_NUMBER || column->style == SP_COLUMN_SHARE;
  gboolean sorts = column->compare != NULL;
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "spacing", 2, "halign",
                                 is_number ? GTK_ALIGN_END : GTK_ALIGN_START, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  GtkWidget *arrow = g_object_new (GTK_TYPE_IMAGE, "visible", FALSE, "pixel-size", 12,
                                   "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  GtkWidget *heading = g_object_new (
      GTK_TYPE_BUTTON, "accessible-role",
      sorts ? GTK_ACCESSIBLE_ROLE_BUTTON : GTK_ACCESSIBLE_ROLE_COLUMN_HEADER, "child", box,
      "has-frame", FALSE, "can-target", sorts, "focusable", sorts, "focus-on-click", FALSE, NULL);

  /* The title lines up with the cells, and the sort arrow goes on the other side of it. */
  gtk_widget_set_direction (heading, GTK_TEXT_DIR_LTR);
  gtk_widget_set_direction (box, GTK_TEXT_DIR_LTR);
  gtk_box_append (GTK_BOX (box), is_number ? arrow : label);
  gtk_box_append (GTK_BOX (box), is_number ? label : arrow);

  g_object_set_data (G_OBJECT (heading), "label", label);
  g_object_set_data (G_OBJECT (heading), "arrow", arrow);
  sp_table_heading_set_title (
      heading, column->title != NULL && column->title[0] != '\0' ? _(column->title) : "");

  return heading;
}

void
sp_table_heading_set_title (GtkWidget *heading, const char *title)
{
  gtk_label_set_text (g_object_get_data (G_OBJECT (heading), "label"), title);
  gtk_accessible_update_property (GTK_ACCESSIBLE (heading), GTK_ACCESSIBLE_PROPERTY_LABEL, title,
                                  -1);
}

void
sp_table_heading_set_order (GtkWidget *heading, gboolean sorted, GtkSortType direction)
{
  GtkWidget *arrow = g_object_get_data (G_OBJECT (heading), "arrow");
  gboolean ascending = direction == GTK_SORT_ASCENDING;
  GtkAccessibleSort sort =
      ascending ? GTK_ACCESSIBLE_SORT_ASCENDING : GTK_ACCESSIBLE_SORT_DESCENDING;

  gtk_widget_set_visible (arrow, sorted);
  gtk_image_set_from_icon_name (GTK_IMAGE (arrow),
                                ascending ? "pan-up-symbolic" : "pan-down-symbolic");
  gtk_accessible_update_property (GTK_ACCESSIBLE (heading), GTK_ACCESSIBLE_PROPERTY_SORT,
                                  sorted ? sort : GTK_ACCESSIBLE_SORT_NONE, -1);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "pages/sp-sidebar-row.h"
#include "sp-compat-private.h"

GtkWidget *
sp_sidebar_row_new (const char *title, GtkWidget *details, GtkWidget *button)
{
  GtkGrid *grid = g_object_new (GTK_TYPE_GRID, "row-spacing", 2, NULL);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", grid, NULL);
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                    PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 1, "single-line-mode", TRUE, NULL);

  g_object_set (details, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1,
                "css-classes", (const char *[]){ "caption", "dim-label", NULL }, NULL);
  gtk_widget_set_valign (button, GTK_ALIGN_CENTER);
  gtk_widget_add_css_class (button, "circular");
  gtk_widget_add_css_class (button, "row-button");
  sp_compat_name (row, title);
  gtk_accessible_update_relation (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_RELATION_DESCRIBED_BY,
                                  details, NULL, -1);

  gtk_grid_attach (grid, label, 0, 0, 1, 1);
  gtk_grid_attach (grid, details, 0, 1, 1, 1);
  gtk_grid_attach (grid, button, 1, 0, 1, 2);
  return row;
}

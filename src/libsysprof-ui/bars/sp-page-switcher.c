/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-page-switcher-private.h"
#include "core/sp-canvas-private.h"
#include "sp-compat-private.h"
#include "sp-pages-private.h"

struct _SpPageSwitcher
{
  GtkWidget parent_instance;

  GtkWidget *more; /* the last child; the others are tabs */
  GtkWidget *current;
};

G_DEFINE_FINAL_TYPE (SpPageSwitcher, sp_page_switcher, GTK_TYPE_WIDGET)

#define FOR_EACH_TAB(self)                                                                   \
  for (GtkWidget *tab = gtk_widget_get_first_child (GTK_WIDGET (self)); tab != (self)->more; \
       tab = gtk_widget_get_next_sibling (tab))

static const char *
get_page_name (GtkWidget *tab)
{
  return g_variant_get_string (gtk_actionable_get_action_target_value (GTK_ACTIONABLE (tab)), NULL);
}

void
sp_page_switcher_add (SpPageSwitcher *self, GtkWidget *page, const char *name, const char *title)
{
  GtkWidget *tab =
      g_object_new (GTK_TYPE_BUTTON, "accessible-role", GTK_ACCESSIBLE_ROLE_TAB, "label", title,
                    "has-frame", FALSE, "focus-on-click", FALSE, "action-target",
                    g_variant_new_string (name), "action-name", "profile.page", NULL);

  for (guint i = 0; sp_numbered_pages[i] != NULL; i++)
    if (g_str_equal (name, sp_numbered_pages[i]))
      {
        g_autofree char *keys = gtk_accelerator_get_label (GDK_KEY_1 + i, GDK_ALT_MASK);

        sp_compat_set_first_tooltip (tab, keys);
      }

  g_object_bind_property (page, "visible", tab, "visible", G_BINDING_SYNC_CREATE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (page), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
  gtk_widget_insert_before (tab, GTK_WIDGET (self), self->more);
}

void
sp_page_switcher_set_current (SpPageSwitcher *self, const char *name)
{
  self->current = NULL;

  FOR_EACH_TAB (self)
  {
    gboolean is_current = g_strcmp0 (name, get_page_name (tab)) == 0;

    gtk_accessible_update_state (GTK_ACCESSIBLE (tab), GTK_ACCESSIBLE_STATE_SELECTED, is_current,
                                 -1);
    gtk_widget_remove_css_class (tab, "current");
    if (is_current)
      gtk_widget_add_css_class (self->current = tab, "current");
  }

  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
fill_menu (GtkMenuButton *button, gpointer data)
{
  SpPageSwitcher *self = data;
  g_autoptr (GMenu) menu = g_menu_new ();

  FOR_EACH_TAB (self)
  {
    g_autofree char *action = g_strconcat ("profile.page::", get_page_name (tab), NULL);

    if (gtk_widget_get_visible (tab) && !gtk_widget_get_child_visible (tab))
      g_menu_append (menu, gtk_button_get_label (GTK_BUTTON (tab)), action);
  }

  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static int
get_size (GtkWidget *child, GtkOrientation orientation)
{
  int natural;

  gtk_widget_measure (child, orientation, -1, NULL, &natural, NULL, NULL);

  return natural;
}

static int
get_width (GtkWidget *child)
{
  return get_size (child, GTK_ORIENTATION_HORIZONTAL);
}

static void
sp_page_switcher_measure (GtkWidget *widget,
                          GtkOrientation orientation,
                          int for_size,
                          int *minimum,
                          int *natural,
                          int *minimum_baseline,
                          int *natural_baseline)
{
  SpPageSwitcher *self = SP_PAGE_SWITCHER (widget);
  int largest = 0, sum = 0, more = get_size (self->more, orientation);

  FOR_EACH_TAB (self)
  {
    largest = MAX (largest, get_size (tab, orientation));
    sum += get_size (tab, orientation);
  }

  *minimum = orientation == GTK_ORIENTATION_HORIZONTAL ? largest + more : MAX (largest, more);
  *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? MAX (sum, *minimum) : *minimum;
}

/* Allocates @child at @x, and returns the x of the next child. */
static int
place (GtkWidget *child, int x, int width, int height)
{
  GtkAllocation area = { x, 0, get_width (child), height };

  if (gtk_widget_get_direction (child) == GTK_TEXT_DIR_RTL)
    area.x = width - x - area.width;
  gtk_widget_size_allocate (child, &area, -1);

  return x + area.width;
}

static void
sp_page_switcher_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpPageSwitcher *self = SP_PAGE_SWITCHER (widget);
  int room = width, x = 0;
  gboolean overflows;

  FOR_EACH_TAB (self)
  room -= get_width (tab);

  overflows = room < 0;
  room = width - (overflows ? get_width (self->more) : 0) -
         (self->current != NULL ? get_width (self->current) : 0);

  FOR_EACH_TAB (self)
  {
    if (tab != self->current)
      room -= get_width (tab);

    gtk_widget_set_child_visible (tab, room >= 0 || tab == self->current);
    if (gtk_widget_get_visible (tab) && gtk_widget_get_child_visible (tab))
      x = place (tab, x, width, height);
  }

  gtk_widget_set_child_visible (self->more, overflows);
  if (overflows)
    place (self->more, x, width, height);
}

static void
sp_page_switcher_dispose (GObject *object)
{

  sp_widget_remove_children (GTK_WIDGET (object));

  G_OBJECT_CLASS (sp_page_switcher_parent_class)->dispose (object);
}

static void
sp_page_switcher_class_init (SpPageSwitcherClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_page_switcher_dispose;
  widget_class->focus = sp_compat_focus_children;
  widget_class->measure = sp_page_switcher_measure;
  widget_class->size_allocate = sp_page_switcher_size_allocate;

  gtk_widget_class_set_css_name (widget_class, "pageswitcher");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TAB_LIST);
}

static void
sp_page_switcher_init (SpPageSwitcher *self)
{
  self->more = sp_compat_name (g_object_new (
      GTK_TYPE_MENU_BUTTON, "label", _("More"), "has-frame", FALSE, NULL), _("More Views"));
  gtk_menu_button_set_create_popup_func (GTK_MENU_BUTTON (self->more), fill_menu, self, NULL);
  gtk_widget_set_parent (self->more, GTK_WIDGET (self));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("Views"), -1);
}

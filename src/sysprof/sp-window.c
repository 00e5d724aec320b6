/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-saving.h"
#include "sp-settings.h"
#include "sp-window-actions.h"

/* In pixels. */
#define HEADER_BUTTONS_WIDTH 540
#define TAB_WIDTH 140

struct _SpWindow
{
  AdwApplicationWindow parent_instance;

  AdwTabView *tabs;
  AdwWindowTitle *title;
  AdwTabBar *tab_bar;
  AdwBin *tab_row;
  GtkBox *heading;
  GtkWidget *again_button, *save_button, *runs_button, *drop_hint;
  GMenu *runs_menu;

  /* Set while closing: the window closes once the user has agreed to close each of its tabs. */
  gboolean closing;
  gboolean asking;
};

G_DEFINE_FINAL_TYPE (SpWindow, sp_window, ADW_TYPE_APPLICATION_WINDOW)

SpWindow *
sp_window_new (GtkApplication *application)
{
  return g_object_new (SP_TYPE_WINDOW, "application", application, NULL);
}

SpTab *
sp_window_get_tab (SpWindow *self)
{
  AdwTabPage *page = adw_tab_view_get_selected_page (self->tabs);

  return page != NULL ? SP_TAB (adw_tab_page_get_child (page)) : NULL;
}

int
sp_window_get_n_tabs (SpWindow *self)
{
  return adw_tab_view_get_n_pages (self->tabs);
}

SpTab *
sp_window_get_nth_tab (SpWindow *self, int position)
{
  return SP_TAB (adw_tab_page_get_child (adw_tab_view_get_nth_page (self->tabs, position)));
}

static void
select_tab (SpWindow *self, SpTab *tab)
{
  adw_tab_view_set_selected_page (self->tabs, adw_tab_view_get_page (self->tabs, GTK_WIDGET (tab)));
}

static SpTab *
append_tab (SpWindow *self)
{
  return SP_TAB (
      adw_tab_page_get_child (adw_tab_view_append (self->tabs, GTK_WIDGET (sp_tab_new ()))));
}

SpTab *
sp_window_add_tab (SpWindow *self)
{
  SpTab *tab = append_tab (self);

  select_tab (self, tab);
  gtk_widget_grab_focus (GTK_WIDGET (tab));
  return tab;
}

static void
open_run (SpWindow *self, SpRun *run)
{
  SpTab *tab = sp_window_get_tab (self);

  if (tab == NULL || !sp_tab_is_blank (tab))
    tab = append_tab (self);
  sp_tab_open (tab, run);
  select_tab (self, tab);
}

void
sp_window_open (SpWindow *self, GFile *file, SpSymbolOptions *symbols)
{
  g_autoptr (SpRun) run = sp_run_new_for_file (file, symbols);

  open_run (self, run);
}

void
sp_window_open_entry (SpWindow *self, SpHistoryEntry *entry)
{
  g_autoptr (SpRun) run = sp_run_new_for_entry (entry);

  open_run (self, run);
}

void
sp_window_open_all (SpWindow *self, GListModel *files)
{
  for (guint i = 0; i < g_list_model_get_n_items (files); i++)
    {
      g_autoptr (GFile) file = g_list_model_get_item (files, i);

      sp_window_open (self, file, NULL);
    }
}

void
sp_window_close_tab (SpWindow *self)
{
  if (sp_window_get_n_tabs (self) == 1 && sp_tab_is_blank (sp_window_get_tab (self)))
    gtk_window_close (GTK_WINDOW (self));
  else
    adw_tab_view_close_page (self->tabs, adw_tab_view_get_selected_page (self->tabs));
}

static void
update_runs_menu (SpWindow *self, SpTab *tab)
{
  GPtrArray *runs = sp_tab_get_runs (tab);
  SpRun *shown = sp_tab_get_run (tab);

  gtk_widget_set_visible (self->runs_button, shown != NULL && runs->len > 1);
  g_menu_remove_all (self->runs_menu);
  for (guint i = runs->len; i > 0 && runs->len > 1; i--)
    {
      SpRun *run = runs->pdata[i - 1];
      g_autofree char *name = sp_run_has_own_name (run)
                                  ? sp_run_dup_name (run)
                                  : g_strdup_printf (_("Run %u"), run->number);
      g_autofree char *plain = sp_menu_label_new (name);
      g_autofree char *summary = sp_run_dup_summary (run);
      g_autofree char *label = g_strjoin (summary[0] != '\0' ? " · " : "", plain, summary, NULL);
      g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

      g_menu_item_set_action_and_target (item, "win.show-run", "u", run->number);
      g_menu_append_item (self->runs_menu, item);
      if (run == shown)
        {
          g_autofree char *number = g_strdup_printf (_("Run %u"), run->number);

          gtk_menu_button_set_label (GTK_MENU_BUTTON (self->runs_button), number);
        }
    }
}

static void
update_header (SpWindow *self)
{
  SpTab *tab = sp_window_get_tab (self);
  SpRun *run = sp_tab_get_run (tab);
  g_autofree char *title =
      sp_tab_is_blank (tab) ? g_strdup (g_get_application_name ()) : sp_tab_dup_title (tab);
  g_autofree char *summary = run != NULL ? sp_run_dup_summary (run) : NULL;

  gtk_window_set_title (GTK_WINDOW (self), title);
  adw_window_title_set_title (self->title, title);
  adw_window_title_set_subtitle (self->title, summary != NULL ? summary : "");
  gtk_widget_set_visible (self->again_button, sp_tab_can_edit (tab) && !sp_tab_is_editing (tab));
  gtk_widget_set_visible (self->save_button,
                          run != NULL && run->file == NULL && !sp_tab_is_editing (tab));
  update_runs_menu (self, tab);
  sp_window_actions_update (self);
}

static void
on_tab_changed (SpWindow *self, SpTab *tab)
{
  AdwTabPage *page = adw_tab_view_get_page (self->tabs, GTK_WIDGET (tab));
  SpRun *run = sp_tab_get_run (tab);
  g_autofree char *title = sp_tab_dup_title (tab);
  g_autofree char *location =
      run == NULL ? g_strdup (title)
      : run->file != NULL
          ? g_file_get_parse_name (run->file)
          : g_strdup (run->recipe != NULL ? run->recipe->description : run->entry->description);
  g_autofree char *tooltip = g_markup_escape_text (location, -1);
  g_autoptr (GIcon) icon =
      sp_tab_can_stop (tab) ? g_themed_icon_new ("media-record-symbolic") : NULL;

  g_object_set (page, "title", title, "tooltip", tooltip, "icon", icon, "loading",
                sp_tab_is_loading (tab), NULL);
  if (tab == sp_window_get_tab (self))
    update_header (self);
}

static void
on_tab_selected (SpWindow *self)
{
  if (sp_window_get_tab (self) == NULL || gtk_widget_in_destruction (GTK_WIDGET (self)))
    return;

  sp_dismiss_toast (GTK_WIDGET (self->tabs));
  update_header (self);
}

static void
on_page_attached (SpWindow *self, AdwTabPage *page)
{
  g_signal_connect_swapped (adw_tab_page_get_child (page), "changed", G_CALLBACK (on_tab_changed),
                            self);
  on_tab_changed (self, SP_TAB (adw_tab_page_get_child (page)));
}

static void
on_page_detached (SpWindow *self, AdwTabPage *page)
{
  g_signal_handlers_disconnect_by_data (adw_tab_page_get_child (page), self);
}

static AdwTabView *
on_create_window (SpWindow *self)
{
  SpWindow *other = sp_window_new (gtk_window_get_application (GTK_WINDOW (self)));

  gtk_window_present (GTK_WINDOW (other));
  return other->tabs;
}

/* A window is left empty when its last tab is dragged to another window. */
static void
close_if_empty (SpWindow *self)
{
  if (sp_window_get_n_tabs (self) == 0 && !adw_tab_view_get_is_transferring_page (self->tabs) &&
      gtk_widget_get_mapped (GTK_WIDGET (self)))
    gtk_window_close (GTK_WINDOW (self));
}

static void
finish_closing_tab (SpTab *tab, gboolean may_close)
{
  SpWindow *self = SP_WINDOW (gtk_widget_get_root (GTK_WIDGET (tab)));

  if (may_close)
    {
      sp_tab_abandon (tab);
      if (sp_window_get_n_tabs (self) == 1)
        append_tab (self);
    }
  adw_tab_view_close_page_finish (self->tabs, adw_tab_view_get_page (self->tabs, GTK_WIDGET (tab)),
                                  may_close);
  gtk_widget_grab_focus (GTK_WIDGET (sp_window_get_tab (self)));

  self->asking = FALSE;
  self->closing = self->closing && may_close;
  if (self->closing)
    gtk_window_close (GTK_WINDOW (self));
}

static gboolean
on_close_page (SpWindow *self, AdwTabPage *page)
{
  SpTab *tab = SP_TAB (adw_tab_page_get_child (page));

  if (sp_needs_confirmation (tab))
    {
      self->asking = TRUE;
      select_tab (self, tab);
      sp_confirm_closing (tab, finish_closing_tab);
    }
  else
    finish_closing_tab (tab, TRUE);
  return GDK_EVENT_STOP;
}

static gboolean
sp_window_close_request (GtkWindow *window)
{
  SpWindow *self = SP_WINDOW (window);
  int width, height;

  if (self->asking)
    return GDK_EVENT_STOP;

  for (int i = 0; i < sp_window_get_n_tabs (self); i++)
    if (sp_needs_confirmation (sp_window_get_nth_tab (self, i)))
      {
        self->closing = TRUE;
        adw_tab_view_close_page (self->tabs, adw_tab_view_get_nth_page (self->tabs, i));
        return GDK_EVENT_STOP;
      }

  gtk_window_get_default_size (window, &width, &height);
  g_settings_set_int (sp_settings (), "window-width", CLAMP (width, 1, G_MAXINT16));
  g_settings_set_int (sp_settings (), "window-height", CLAMP (height, 1, G_MAXINT16));
  g_settings_set_boolean (sp_settings (), "window-maximized", gtk_window_is_maximized (window));
  return GTK_WINDOW_CLASS (sp_window_parent_class)->close_request (window);
}

static gboolean
on_drop (SpWindow *self, const GValue *value)
{
  for (GSList *l = g_value_get_boxed (value); l != NULL; l = l->next)
    sp_window_open (self, l->data, NULL);
  return TRUE;
}

static void
on_drop_changed (SpWindow *self, GParamSpec *pspec, GtkDropTarget *target)
{
  gtk_widget_set_visible (self->drop_hint, gtk_drop_target_get_current_drop (target) != NULL);
}

/* Limit the saved size to the screen here, because there may be no window manager to do it. */
static void
restore_size (SpWindow *self)
{
  g_autoptr (GdkMonitor) monitor =
      g_list_model_get_item (gdk_display_get_monitors (gdk_display_get_default ()), 0);
  GdkRectangle screen = { 0, 0, G_MAXINT, G_MAXINT };

  if (monitor != NULL &&
      g_list_model_get_n_items (gdk_display_get_monitors (gdk_display_get_default ())) == 1)
    gdk_monitor_get_geometry (monitor, &screen);
  gtk_window_set_default_size (
      GTK_WINDOW (self), MIN (screen.width, g_settings_get_int (sp_settings (), "window-width")),
      MIN (screen.height, g_settings_get_int (sp_settings (), "window-height")));
  if (g_settings_get_boolean (sp_settings (), "window-maximized"))
    gtk_window_maximize (GTK_WINDOW (self));
}

static void
sp_window_dispose (GObject *object)
{
  SpWindow *self = SP_WINDOW (object);

  if (self->tabs != NULL)
    {
      for (int i = 0; i < sp_window_get_n_tabs (self); i++)
        {
          g_signal_handlers_disconnect_by_data (sp_window_get_nth_tab (self, i), self);
          sp_tab_abandon (sp_window_get_nth_tab (self, i));
        }
      g_signal_handlers_disconnect_by_data (self->tabs, self);
      g_signal_handlers_disconnect_by_data (self->tab_bar, self);
      self->tabs = NULL;
    }
  G_OBJECT_CLASS (sp_window_parent_class)->dispose (object);
}

/* Tabs that fit in the header bar take the title's place, which leaves their row to the profile. */
static void
place_tabs (SpWindow *self)
{
  g_autoptr (GtkWidget) bar = g_object_ref (GTK_WIDGET (self->tab_bar));
  gboolean has_tabs = adw_tab_bar_get_tabs_revealed (self->tab_bar);
  int needed = HEADER_BUTTONS_WIDTH + TAB_WIDTH * MAX (sp_window_get_n_tabs (self), 2);
  int width;
  gboolean is_wide;

  g_object_get (self, "default-width", &width, NULL);
  if (gtk_window_is_maximized (GTK_WINDOW (self)) && gtk_widget_get_realized (GTK_WIDGET (self)))
    width = gdk_surface_get_width (gtk_native_get_surface (GTK_NATIVE (self)));
  is_wide = width >= needed;

  if (is_wide && adw_bin_get_child (self->tab_row) != NULL)
    {
      adw_bin_set_child (self->tab_row, NULL);
      gtk_box_append (self->heading, bar);
    }
  else if (!is_wide && adw_bin_get_child (self->tab_row) == NULL)
    {
      gtk_box_remove (self->heading, bar);
      adw_bin_set_child (self->tab_row, bar);
    }

  adw_tab_bar_set_expand_tabs (self->tab_bar, !is_wide);
  gtk_widget_set_visible (bar, has_tabs);
  gtk_widget_set_visible (GTK_WIDGET (self->title), !(is_wide && has_tabs));
  gtk_widget_set_hexpand (GTK_WIDGET (self->heading), is_wide && has_tabs);
}

static void
sp_window_class_init (SpWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_window_dispose;
  GTK_WINDOW_CLASS (klass)->close_request = sp_window_close_request;

  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-window.ui");
  gtk_widget_class_bind_template_child (widget_class, SpWindow, tabs);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, title);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, tab_bar);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, tab_row);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, heading);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, again_button);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, save_button);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, runs_button);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, drop_hint);
  gtk_widget_class_bind_template_child (widget_class, SpWindow, runs_menu);
  gtk_widget_class_bind_template_callback (widget_class, on_close_page);
  gtk_widget_class_bind_template_callback (widget_class, on_create_window);
  gtk_widget_class_bind_template_callback (widget_class, on_page_attached);
  gtk_widget_class_bind_template_callback (widget_class, on_page_detached);
  gtk_widget_class_bind_template_callback (widget_class, on_tab_selected);
}

static void
sp_window_init (SpWindow *self)
{
  GtkDropTarget *drop = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);

  sp_window_actions_add (self);
  gtk_widget_init_template (GTK_WIDGET (self));
  restore_size (self);
  g_object_connect (self, "signal::notify::default-width", place_tabs, NULL,
                    "signal::notify::maximized", place_tabs, NULL, NULL);
  g_signal_connect_swapped (self->tab_bar, "notify::tabs-revealed", G_CALLBACK (place_tabs), self);
  g_signal_connect_swapped (self->tabs, "notify::n-pages", G_CALLBACK (place_tabs), self);
  place_tabs (self);
  sp_terminal_share_keys (GTK_WINDOW (self));

  /* Free these keys, which the profile view and its lists use. */
  adw_tab_view_remove_shortcuts (
      self->tabs, ADW_TAB_VIEW_SHORTCUT_ALT_DIGITS | ADW_TAB_VIEW_SHORTCUT_ALT_ZERO |
                      ADW_TAB_VIEW_SHORTCUT_CONTROL_HOME | ADW_TAB_VIEW_SHORTCUT_CONTROL_END |
                      ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_HOME |
                      ADW_TAB_VIEW_SHORTCUT_CONTROL_SHIFT_END);
  g_signal_connect_swapped (self->tabs, "notify::is-transferring-page", G_CALLBACK (close_if_empty),
                            self);

  g_signal_connect_swapped (drop, "drop", G_CALLBACK (on_drop), self);
  g_signal_connect_swapped (drop, "notify::current-drop", G_CALLBACK (on_drop_changed), self);
  gtk_widget_add_controller (GTK_WIDGET (self->tabs), GTK_EVENT_CONTROLLER (drop));
}

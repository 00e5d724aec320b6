/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-format-private.h"
#include "core/sp-input-private.h"
#include "sp-pages-private.h"
#include "sp-profile-view-private.h"

#define ZOOM_STEP 2.0
#define BUTTON_BACK 8
#define BUTTON_FORWARD 9

static SpQuery *
copy_query (SpProfileView *self)
{
  return sp_query_copy (sp_view_state_get_query (self->state));
}

/* The query with nothing but its metric. */
static SpQuery *
copy_bare_query (SpProfileView *self)
{
  SpQuery *query = sp_query_new ();

  sp_query_set_metric (query, sp_query_get_metric (sp_view_state_get_query (self->state)));

  return query;
}

static void
search (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_filter_bar_begin_search (SP_PROFILE_VIEW (data)->filter_bar);
}

static void
back (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_view_state_go (SP_PROFILE_VIEW (data)->state, -1);
}

static void
forward (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_view_state_go (SP_PROFILE_VIEW (data)->state, 1);
}

static void
clear_filters (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autoptr (SpQuery) query = copy_bare_query (data);

  sp_view_state_set_query (SP_PROFILE_VIEW (data)->state, query);
}

static void
deselect (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  SpViewState *state = SP_PROFILE_VIEW (data)->state;

  if (sp_view_state_get_wait (state) >= 0)
    sp_view_state_set_wait (state, -1);
  else
    sp_view_state_set_function (state, SP_NO_ID);
}

static void
zoom_in (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_timeline_zoom (SP_PROFILE_VIEW (data)->timeline, ZOOM_STEP);
}

static void
zoom_out (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_timeline_zoom (SP_PROFILE_VIEW (data)->timeline, 1 / ZOOM_STEP);
}

static void
zoom_to_selection (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_timeline_zoom_to_selection (SP_PROFILE_VIEW (data)->timeline);
}

static void
zoom_reset (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  sp_timeline_reset_zoom (SP_PROFILE_VIEW (data)->timeline);
}

static void
focus_page (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  gtk_widget_grab_focus (data);
}

static void
show_page (GSimpleAction *action, GVariant *name, gpointer data)
{
  SpProfileView *self = data;
  GtkWidget *page = gtk_stack_get_child_by_name (self->stack, g_variant_get_string (name, NULL));

  if (page != NULL && gtk_widget_get_visible (page))
    sp_view_state_show_page (self->state, g_variant_get_string (name, NULL));
}

static void
set_metric (GSimpleAction *action, GVariant *value, gpointer data)
{
  g_autoptr (SpQuery) query = copy_query (data);

  sp_query_set_metric (query, g_variant_get_string (value, NULL));
  sp_view_state_set_query (SP_PROFILE_VIEW (data)->state, query);
}

static void
set_inlines (GSimpleAction *action, GVariant *value, gpointer data)
{
  g_autoptr (SpQuery) query = copy_query (data);

  sp_query_set_inlines (query, g_variant_get_boolean (value));
  sp_view_state_set_query (SP_PROFILE_VIEW (data)->state, query);
}

static void
set_collapse_recursion (GSimpleAction *action, GVariant *value, gpointer data)
{
  g_autoptr (SpQuery) query = copy_query (data);

  sp_query_set_collapse_recursion (query, g_variant_get_boolean (value));
  sp_view_state_set_query (SP_PROFILE_VIEW (data)->state, query);
}

static void
set_mine (GSimpleAction *action, GVariant *value, gpointer data)
{
  g_autoptr (SpQuery) query = copy_query (data);

  sp_query_set_own_code_only (query, g_variant_get_boolean (value));
  sp_view_state_set_query (SP_PROFILE_VIEW (data)->state, query);
}

static void
set_show_timeline (GSimpleAction *action, GVariant *value, gpointer data)
{
  g_object_set (data, "show-timeline", g_variant_get_boolean (value), NULL);
}

static void
set_show_path (GSimpleAction *action, GVariant *value, gpointer data)
{
  sp_timeline_set_shows_path (SP_PROFILE_VIEW (data)->timeline, g_variant_get_boolean (value));
}

static void
side_button_pressed (SpProfileView *self,
                     int n_press,
                     double x,
                     double y,
                     GtkGestureSingle *gesture)
{
  sp_view_state_go (self->state,
                    gtk_gesture_single_get_current_button (gesture) == BUTTON_BACK ? -1 : 1);
}

static void
add_shortcut (GtkShortcutController *controller,
              const char *keys,
              const char *action,
              GVariant *arguments)
{
  GtkShortcut *shortcut =
      gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys), gtk_named_action_new (action));

  gtk_shortcut_set_arguments (shortcut, arguments);
  gtk_shortcut_controller_add_shortcut (controller, shortcut);
}

void
sp_profile_actions_install (SpProfileView *self)
{
  static const GActionEntry entries[] = {
    { "search", search },
    { "back", back },
    { "forward", forward },
    { "clear-filters", clear_filters },
    { "deselect", deselect },
    { "zoom-in", zoom_in },
    { "zoom-out", zoom_out },
    { "zoom-to-selection", zoom_to_selection },
    { "zoom-reset", zoom_reset },
    { "focus-page", focus_page },
    { "page", show_page, "s" },
    { "metric", NULL, "s", "''", set_metric },
    { "mine", NULL, NULL, "false", set_mine },
    { "inlines", NULL, NULL, "true", set_inlines },
    { "collapse-recursion", NULL, NULL, "false", set_collapse_recursion },
    { "show-timeline", NULL, NULL, "true", set_show_timeline },
    { "show-critical-path", NULL, NULL, "false", set_show_path },
  };
  static const char *const shortcuts[][2] = {
    { "<Control>f", "profile.search" },
    { "slash", "profile.search" },
    { "<Alt>Left|<Control>z", "profile.back" },
    { "<Alt>Right|<Control><Shift>z", "profile.forward" },
    { "<Alt>Home", "profile.clear-filters" },
    { "Escape", "profile.deselect" },
    { "<Control>plus|<Control>equal", "profile.zoom-in" },
    { "<Control>minus", "profile.zoom-out" },
    { "<Control>0", "profile.zoom-reset" },
    { "<Control>m", "profile.mine" },
    { "<Control>k", "profile.show-critical-path" },
    { "F9", "profile.show-timeline" },
  };
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *keys = gtk_shortcut_controller_new ();

  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
  gtk_widget_insert_action_group (widget, "profile", G_ACTION_GROUP (self->actions));

  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    add_shortcut (GTK_SHORTCUT_CONTROLLER (keys), shortcuts[i][0], shortcuts[i][1], NULL);
  for (guint i = 0; sp_numbered_pages[i] != NULL; i++)
    {
      g_autofree char *trigger = g_strdup_printf ("<Alt>%u", i + 1);

      add_shortcut (GTK_SHORTCUT_CONTROLLER (keys), trigger, "profile.page",
                    g_variant_new_string (sp_numbered_pages[i]));
    }
  gtk_widget_add_controller (widget, keys);

  for (guint button = BUTTON_BACK; button <= BUTTON_FORWARD; button++)
    sp_input_attach (widget,
                     g_object_new (GTK_TYPE_GESTURE_CLICK, "button", button, "propagation-phase",
                                   GTK_PHASE_CAPTURE, NULL),
                     self, "pressed", side_button_pressed, NULL);
}

static GSimpleAction *
get_action (SpProfileView *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), name));
}

static void
list_metrics (SpProfileView *self, SpDocument *document)
{
  g_autoptr (GMenu) menu = g_menu_new ();

  for (guint i = 0; i < sp_document_get_n_metrics (document); i++)
    {
      const char *name = sp_document_get_metric (document, i)->name;
      g_autofree char *title = sp_ui_format_metric (name);
      g_autoptr (GString) label = g_string_new (title);
      g_autoptr (GMenuItem) item = NULL;

      g_string_replace (label, "_", "__", 0);
      item = g_menu_item_new (label->str, NULL);
      g_menu_item_set_action_and_target (item, "profile.metric", "s", name);
      g_menu_append_item (menu, item);
    }

  gtk_menu_button_set_menu_model (self->metric_button, G_MENU_MODEL (menu));
  gtk_widget_set_visible (GTK_WIDGET (self->metric_button),
                          sp_document_get_n_metrics (document) > 1);
}

void
sp_profile_actions_update (SpProfileView *self, SpChange changes)
{
  const SpQuery *query = sp_view_state_get_query (self->state);
  SpCallgraph *callgraph = sp_view_state_get_callgraph (self->state);
  g_autoptr (SpQuery) bare = copy_bare_query (self);

  g_simple_action_set_enabled (get_action (self, "back"), sp_view_state_can_go (self->state, -1));
  g_simple_action_set_enabled (get_action (self, "forward"), sp_view_state_can_go (self->state, 1));
  g_simple_action_set_enabled (get_action (self, "clear-filters"), !sp_query_equal (query, bare));
  g_simple_action_set_enabled (get_action (self, "deselect"),
                               sp_view_state_get_function (self->state) != SP_NO_ID ||
                                   sp_view_state_get_wait (self->state) >= 0);
  g_simple_action_set_enabled (get_action (self, "show-critical-path"),
                               sp_timeline_has_path (self->timeline));
  g_simple_action_set_enabled (get_action (self, "zoom-out"),
                               sp_timeline_is_zoomed (self->timeline));
  g_simple_action_set_enabled (get_action (self, "zoom-reset"),
                               sp_timeline_is_zoomed (self->timeline));
  g_simple_action_set_enabled (get_action (self, "zoom-to-selection"),
                               sp_query_get_time_range (query, NULL, NULL));

  g_simple_action_set_state (get_action (self, "mine"),
                             g_variant_new_boolean (sp_query_get_own_code_only (query)));
  g_simple_action_set_state (get_action (self, "inlines"),
                             g_variant_new_boolean (sp_query_get_inlines (query)));
  g_simple_action_set_state (get_action (self, "collapse-recursion"),
                             g_variant_new_boolean (sp_query_get_collapse_recursion (query)));
  g_simple_action_set_state (get_action (self, "show-timeline"),
                             g_variant_new_boolean (self->show_timeline));
  g_simple_action_set_state (get_action (self, "show-critical-path"),
                             g_variant_new_boolean (sp_timeline_get_shows_path (self->timeline)));

  if (callgraph != NULL && (changes & SP_CHANGE_DOCUMENT))
    list_metrics (self, sp_callgraph_get_document (callgraph));

  if (callgraph != NULL && (changes & SP_CHANGE_CALLGRAPH))
    {
      const char *metric = sp_callgraph_get_metric (callgraph)->name;
      g_autofree char *title = sp_ui_format_metric (metric);

      g_simple_action_set_state (get_action (self, "metric"), g_variant_new_string (metric));
      if (g_strcmp0 (title, gtk_menu_button_get_label (self->metric_button)) != 0)
        gtk_menu_button_set_label (self->metric_button, title);
    }
}

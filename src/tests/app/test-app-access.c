/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The window without a pointer, for screen readers, and on a small screen. */

#include "sp-test-app.h"

#define NARROW 600

static GtkWidget *
get_focus (SpWindow *window)
{
  return gtk_root_get_focus (GTK_ROOT (window));
}

static void
test_tab_reaches_everything (void)
{
  static const char *const parts[] = { "SpTimeline", "SpPageSwitcher", "GtkSearchEntry",
                                       "AdwHeaderBar" };
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", NARROW, 700);
  GtkWidget *graph;

  g_assert_cmpint (gtk_widget_get_width (GTK_WIDGET (window)), <=, NARROW);
  sp_test_press (window, "alt+2");
  g_assert_cmpstr (G_OBJECT_TYPE_NAME (graph = get_focus (window)), ==, "SpFlameCanvas");

  for (guint back = 0; back <= 1; back++)
    {
      guint reached = 0, n_steps = 0;

      do
        {
          sp_test_press (window, back ? "shift+Tab" : "Tab");
          for (guint i = 0; get_focus (window) != NULL && i < G_N_ELEMENTS (parts); i++)
            reached |=
                (gtk_widget_get_ancestor (get_focus (window), g_type_from_name (parts[i])) != NULL)
                << i;
          g_assert_cmpuint (++n_steps, <, 50);
        }
      while (get_focus (window) != graph);
      g_assert_cmphex (reached, ==, (1 << G_N_ELEMENTS (parts)) - 1);
    }
}

static void
test_keys_lead_from_a_search_to_its_source (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1000, 700);
  SpProfileView *view = sp_test_wait_for_tab (window);

  sp_test_press (window, "alt+3");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "call-tree");
  g_assert_cmpstr (G_OBJECT_TYPE_NAME (get_focus (window)), ==, "SpTableBody");

  sp_test_press (window, "alt+4 ctrl+f");
  sp_test_type (window, "paint");
  sp_wait_for_text (window, "matched");
  sp_test_press (window, "Return alt+5");
  sp_wait_for_text (sp_test_show_page (window, "source"), "paint");

  sp_test_press (window, "alt+4 ctrl+m ctrl+z");
  g_assert_false (sp_query_get_own_code_only (sp_profile_view_get_query (view)));
}

static gboolean
has_own_name (GtkWidget *widget)
{
  return gtk_test_accessible_has_property (GTK_ACCESSIBLE (widget),
                                           GTK_ACCESSIBLE_PROPERTY_LABEL) ||
         gtk_test_accessible_has_relation (GTK_ACCESSIBLE (widget),
                                           GTK_ACCESSIBLE_RELATION_LABELLED_BY);
}

/* Buttons and rows are also named by the text in them. */
static gboolean
has_name (GtkWidget *widget)
{
  gboolean holds_text = GTK_IS_BUTTON (widget) || GTK_IS_CHECK_BUTTON (widget) ||
                        GTK_IS_LIST_BOX_ROW (widget) || GTK_IS_LABEL (widget) ||
                        GTK_IS_LIST_VIEW (gtk_widget_get_parent (widget));

  return has_own_name (widget) || (holds_text && *sp_test_text (widget) != 0);
}

/* GTK's own controls have parts that take the focus in their place. */
static GtkWidget *
find_control (GtkWidget *widget)
{
  GtkWidget *parent = gtk_widget_get_parent (widget);

  if (GTK_IS_EDITABLE (parent) || GTK_IS_MENU_BUTTON (parent) || ADW_IS_SPLIT_BUTTON (parent))
    return has_name (widget) ? widget : find_control (parent);

  return gtk_widget_get_ancestor (widget, GTK_TYPE_DROP_DOWN) ?: gtk_widget_get_ancestor (widget, ADW_TYPE_COMBO_ROW) ?: widget;
}

/* These only hold what has a name. */
static gboolean
is_container (GtkWidget *widget)
{
  return GTK_IS_SCROLLED_WINDOW (widget) || GTK_IS_PANED (widget) || GTK_IS_LIST_BOX (widget) ||
         g_str_equal (G_OBJECT_TYPE_NAME (widget), "AdwGizmo");
}

static void
list_unnamed (GtkWidget *widget, GString *list)
{
  if (!gtk_widget_get_mapped (widget))
    return;

  if ((gtk_widget_get_focusable (widget) || GTK_IS_BUTTON (widget)) && !is_container (widget) &&
      !has_name (find_control (widget)))
    {
      for (GtkWidget *at = widget; at != NULL; at = gtk_widget_get_parent (at))
        g_string_append_printf (list, "%s ", G_OBJECT_TYPE_NAME (at));
      g_string_append_c (list, '\n');
    }

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    list_unnamed (child, list);
}

static void
assert_all_named (gpointer window)
{
  g_autoptr (GString) unnamed = g_string_new (NULL);

  sp_test_settle (window);
  list_unnamed (window, unnamed);
  g_assert_cmpstr (unnamed->str, ==, "");
}

static void
visit_pages (SpWindow *window, const char *names)
{
  g_auto (GStrv) pages = g_strsplit (names, " ", -1);

  for (guint i = 0; pages[i] != NULL; i++)
    {
      sp_test_show_page (window, pages[i]);
      assert_all_named (window);
      g_assert_cmpint (gtk_widget_get_width (GTK_WIDGET (window)), <=, NARROW);
    }
}

static void
test_pages_have_names (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", NARROW, 900);

  visit_pages (window, "summary flame-graph flame-chart call-tree functions source compare marks "
                       "counters logs processes dbus files");
  sp_profile_view_set_baseline (sp_test_wait_for_tab (window),
                                sp_tab_get_run (sp_window_get_tab (window))->document, "itself");
  visit_pages (window, "compare");

  sp_test_sh ("gcc -O2 -g -pthread -o catalog \"$WORKLOADS/catalog.c\" && sysprof-cli record -q "
              "--memprof -o catalog.syscap -- sh -c './catalog 2; true'");
  sp_test_window_open (window, "catalog.syscap");
  visit_pages (window, "summary source memory locks process-tree");
}

static void
test_recording_has_names (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1300, 900);
  static const char *const targets[] = { "Running Processes", "Whole System", "Launch a Program" };

  for (guint i = 0; i < G_N_ELEMENTS (targets); i++)
    {
      sp_test_click (sp_test_find_text (window, targets[i]));
      assert_all_named (window);
    }

  for (guint i = 0; sp_test_find_nth (window, "AdwExpanderRow", i) != NULL; i++)
    adw_expander_row_set_expanded (sp_test_find_nth (window, "AdwExpanderRow", i), TRUE);
  assert_all_named (window);

  sp_test_start_command (window, "sh -c 'while :; do :; done'");
  sp_wait_until (sp_test_find (window, "SpFlameCanvas") != NULL);
  assert_all_named (window);
  sp_tab_stop (sp_window_get_tab (window));
  sp_test_wait_for_tab (window);

  sp_test_press (window, "ctrl+t");
  assert_all_named (window);
  sp_test_press (window, "ctrl+comma");
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  assert_all_named (sp_test_find_dialog (window));
}

int
main (int argc, char **argv)
{
  g_setenv ("GTK_A11Y", "test", TRUE);
  sp_test_app_init (&argc, &argv);
  sp_test_write_full_capture ("full.syscap");

  g_test_add_func ("/app/access/tab-reaches-everything", test_tab_reaches_everything);
  g_test_add_func ("/app/access/keys-lead-from-a-search-to-its-source",
                   test_keys_lead_from_a_search_to_its_source);
  g_test_add_func ("/app/access/pages-have-names", test_pages_have_names);
  g_test_add_func ("/app/access/recording-has-names", test_recording_has_names);
  return g_test_run ();
}

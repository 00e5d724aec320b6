/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "sp-test-view.h"
#include "table/sp-table-private.h"

#define PROFILE                        \
  "app;main;parse;libc.so`malloc 20\n" \
  "app;main;parse;lex 40\n"            \
  "app;main;draw;libc.so`malloc 5\n"   \
  "app;main;draw 24\n"                 \
  "app;main;draw;blend;clamp 1\n"      \
  "app;main;walk;walk;walk 10\n"

static void
assert_rows (SpProfileView *view, const char *table, guint n_rows, const char *expected)
{
  g_autofree char *text = NULL;

  sp_test_settle (view);
  text = sp_table_to_text (sp_test_find_named (view, table), n_rows);
  g_assert_cmpstr (text, ==, expected);
}

static void
point_at_row (SpProfileView *view, const char *name, guint position, const char *then)
{
  SpTable *table;

  sp_test_settle (view);
  table = sp_test_find_named (view, name);
  sp_test_point (table, gtk_widget_get_width (GTK_WIDGET (table)) * 0.7,
                 sp_table_measure_rows (table, position + 1) - 14, then);
}

static void
test_tree_opens_along_the_hot_path (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "call-tree");

  assert_rows (view, "call-tree", 99,
               "100%\t100 ms\t\tmain\n"
               "60.0%\t60.0 ms\t\t parse\n"
               "40.0%\t40.0 ms\t40.0%\t  lex\n"
               "20.0%\t20.0 ms\t20.0%\t  malloc\n"
               "30.0%\t30.0 ms\t24.0%\t draw\n"
               "10.0%\t10.0 ms\t\t walk\n");

  g_assert_null (gtk_test_accessible_check_property (
      sp_test_find (view, "SpTableRow"), GTK_ACCESSIBLE_PROPERTY_LABEL, "100%, 100 ms, main"));
  gtk_test_accessible_assert_state (sp_test_find (view, "SpTableRow"),
                                    GTK_ACCESSIBLE_STATE_EXPANDED, TRUE);

  sp_test_click (sp_test_find_text (view, "Bottom-Up"));
  assert_rows (view, "call-tree", 5,
               "40.0%\t40.0 ms\t40.0%\tlex\n"
               "40.0%\t40.0 ms\t\t parse\n"
               "40.0%\t40.0 ms\t\t  main\n"
               "25.0%\t25.0 ms\t25.0%\tmalloc\n"
               "24.0%\t24.0 ms\t24.0%\tdraw\n");

  sp_test_view_close (view);
}

static void
test_tree_keeps_what_the_user_opened (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "call-tree");

  sp_test_press (view, "Down Down Down Left Left Down asterisk");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "draw");

  sp_view_state_set_time_range (view->state, MS, 5 * MS);
  assert_rows (view, "call-tree", 99,
               "100%\t70.0 ms\t\tmain\n"
               "57.1%\t40.0 ms\t\t parse\n"
               "42.9%\t30.0 ms\t34.3%\t draw\n"
               "7.1%\t5.00 ms\t7.1%\t  malloc\n"
               "1.4%\t1.00 ms\t\t  blend\n"
               "1.4%\t1.00 ms\t1.4%\t   clamp\n");

  sp_test_press (view, "Down Return");
  assert_rows (view, "call-tree", 99, "100%\t5.00 ms\t100%\tmalloc\n");

  sp_test_view_close (view);
}

static void
test_tree_reveals_what_is_sought (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "call-tree");

  sp_test_press (view, "slash");
  sp_test_type (view, "clamp");
  sp_assert_contains (sp_test_view_read (view, "call-tree"), "1.0%\t   clamp\n");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "clamp");

  sp_test_view_close (view);
}

static void
test_functions_sort (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "functions");

  assert_rows (view, "functions", 4,
               "40.0%\t40.0 ms\t40.0%\tlex\tprogram\n"
               "25.0%\t25.0 ms\t25.0%\tmalloc\tlibc.so\n"
               "24.0%\t24.0 ms\t30.0%\tdraw\tprogram\n"
               "10.0%\t10.0 ms\t10.0%\twalk\tprogram\n");

  sp_test_click (sp_test_find_text (view, "Total"));
  assert_rows (view, "functions", 2, "0%\t0\t100%\tmain\tprogram\n0%\t0\t60.0%\tparse\tprogram\n");
  sp_test_click (sp_test_find_text (view, "Function"));
  assert_rows (view, "functions", 1, "0%\t0\t1.0%\tblend\tprogram\n");

  sp_test_press (view, "ctrl+f");
  sp_test_type (view, "ma");
  assert_rows (view, "functions", 99,
               "0%\t0\t100%\tmain\tprogram\n25.0%\t25.0 ms\t25.0%\tmalloc\tlibc.so\n");
  sp_test_type (view, "zz");
  sp_assert_contains (sp_test_view_read (view, "functions"), "No function matches the search");

  sp_test_view_close (view);
}

static void
test_callers_lead_on (void)
{
  SpProfileView *view = sp_test_view_open (sp_test_document_new (PROFILE), "functions");

  point_at_row (view, "functions", 1, "click 1");
  assert_shows (view, "subject-detail", "25.0% self · 25.0% total · libc.so\n");
  assert_rows (view, "callers", 99, "20.0%\t20.0 ms\tparse\n5.0%\t5.00 ms\tdraw\n");
  assert_rows (view, "callees", 99, "");

  point_at_row (view, "callers", 1, "click 1");
  assert_shows (view, "subject", "draw\n");
  assert_rows (view, "callees", 99, "5.0%\t5.00 ms\tmalloc\n1.0%\t1.00 ms\tblend\n");

  /* The first click replaces the list, and the second must still mean the same function. */
  point_at_row (view, "callees", 1, "click --repeat 2 --delay 1 1");
  assert_shows (view, "chips", "Focus\nblend\n");

  sp_test_view_close (view);
}

static void
test_only_rows_in_view_have_widgets (void)
{
  g_autoptr (GString) folded = g_string_new (NULL);
  SpProfileView *view;

  for (guint i = 0; i < 50000; i++)
    g_string_append_printf (folded, "app;f%u %u\n", i, 50000 - i);
  view = sp_test_view_open (sp_test_document_new (folded->str), "functions");

  sp_test_press (view, "End");
  g_assert_cmpstr (sp_test_view_get_function (view), ==, "f49999");
  g_assert_null (sp_test_find_nth (view, "SpTableRow", 40));

  point_at_row (view, "functions", 3, "click 1");
  g_assert_true (g_str_has_prefix (sp_test_view_get_function (view), "f499"));

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/call-tree/hot-path", test_tree_opens_along_the_hot_path);
  g_test_add_func ("/call-tree/choices", test_tree_keeps_what_the_user_opened);
  g_test_add_func ("/call-tree/search", test_tree_reveals_what_is_sought);
  g_test_add_func ("/functions/sort", test_functions_sort);
  g_test_add_func ("/functions/callers", test_callers_lead_on);
  g_test_add_func ("/functions/many", test_only_rows_in_view_have_widgets);

  return g_test_run ();
}

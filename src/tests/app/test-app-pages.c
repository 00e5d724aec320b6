/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the pages of details show, in the real window. */

#include "details/sp-code-view-private.h"
#include "sp-test-app.h"
#include "table/sp-table-private.h"

#define MS G_GINT64_CONSTANT (1000000)

static const char *
table_text (GtkWidget *page, guint position)
{
  sp_test_settle (page);
  return sp_test_text (sp_test_find_nth (page, "SpTable", position));
}

static void
click_row (GtkWidget *page, guint table, guint row, const char *how)
{
  GtkWidget *widget = sp_test_find_nth (page, "SpTable", table);

  sp_test_settle (page);
  sp_test_point (widget, 120, sp_table_measure_rows (SP_TABLE (widget), row + 1) - 12, how);
  sp_test_settle (widget);
}

static void
select_time (SpWindow *window, gint64 from_ms, gint64 to_ms)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_time_range (query, from_ms * MS, to_ms * MS);
  sp_profile_view_set_query (sp_test_wait_for_tab (window), query);
  sp_test_settle (window);
}

static void
test_summary (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1300, 950);
  GtkWidget *page = sp_test_show_page (window, "summary");

  sp_assert_contains (
      table_text (page, 0),
      "69.2%\t830\tpoll_input\t69.2%\n29.5%\t354\tpaint\t29.5%\n1.3%\t16\t" SP_TEST_SLOW_FUNCTION
      "\t1.3%\n");
  sp_assert_contains (table_text (page, 1), "100%\t1200\tmain\t1\n69.2%\t830\tpoll_input\t2\n");
  sp_assert_contains (table_text (page, 2), "69.2%\t830\tinput\n30.8%\t370\tviewer\n");

  click_row (page, 2, 1, "click --repeat 2 --delay 1 1");
  sp_assert_contains (table_text (page, 1), "100%\t370\tdraw_frame\t2\n95.7%\t354\tpaint\t3\n");

  select_time (window, 5000, 6000);
  sp_assert_contains (sp_test_text (page), "No Samples Match");
}

/* A long path keeps the calls where the cost divides, and its end. */
static void
test_long_hot_path (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("path=$(seq -f f%%g -s ';' 40); printf '%%s\\n' \"$path 60\" "
              "\"${path%%%%;f8*};aside 30\" \"f1;f2 10\" > deep.folded");
  window = sp_test_window_new ("deep.folded", 1300, 950);
  sp_assert_contains (table_text (sp_test_show_page (window, "summary"), 1),
                      "100%\t100\tf2\t2\n90.0%\t90\tf7\t7\n60.0%\t60\tf35\t35\n");
  sp_assert_contains (sp_test_text (window), "60.0%\t60\tf40\t40\n");
  sp_assert_contains (sp_test_text (window), "8 of its 40");
  sp_assert_lacks (sp_test_text (window), "Lost samples");
}

static void
test_quality (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("gcc -O2 -s -o stripped $WORKLOADS/shares.c && sysprof-cli record -o stripped.syscap "
              "-- ./stripped 300");
  window = sp_test_window_new ("stripped.syscap", 1300, 950);
  for (guint i = 0;
       i < sp_document_get_n_findings (sp_tab_get_run (sp_window_get_tab (window))->document); i++)
    {
      const SpFinding *finding =
          sp_document_get_finding (sp_tab_get_run (sp_window_get_tab (window))->document, i);

      sp_assert_contains (sp_test_text (window), finding->summary);
      sp_assert_lacks (strstr (sp_test_text (window), finding->summary) + 1, finding->summary);
      sp_assert_contains (sp_test_text (window), strstr (finding->remedy, " --") != NULL
                                                     ? "Locate Debug Files…"
                                                     : finding->remedy);
    }

  /* What can mislead is said above the tables. */
  sp_assert_contains (strstr (sp_test_text (window), "lacks names") ?: "", "Hottest Functions");

  /* With no source, the machine code shows. */
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "source")), "Disassembly\n");
}

static void
test_marks (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1300, 900);
  SpProfileView *view = sp_test_wait_for_tab (window);
  GtkWidget *page = sp_test_show_page (window, "marks");
  GtkWidget *chart = sp_test_find (page, "SpTimeChart");
  gint64 from, to;

  sp_assert_contains (table_text (page, 0),
                      "frame\t60\t370 ms\t6.00 ms\t16.0 ms\t16.0 ms\nkey press\t3\t–");

  /* The longest comes first. Picking it narrows the query, but not this page. */
  click_row (page, 1, 0, "click 1");
  g_assert_true (sp_query_get_time_range (sp_profile_view_get_query (view), &from, &to));
  g_assert_cmpint (from, ==, 600 * MS);
  g_assert_cmpint (to, ==, 616 * MS);
  sp_assert_contains (table_text (page, 0), "frame\t60\t");
  sp_assert_contains (table_text (sp_test_show_page (window, "summary"), 0),
                      "100%\t16\t" SP_TEST_SLOW_FUNCTION);

  sp_test_show_page (window, "marks");
  sp_test_point (chart, gtk_widget_get_width (chart) * 0.75, 60, "click 1");
  g_assert_true (sp_query_get_time_range (sp_profile_view_get_query (view), &from, &to));
  g_assert_cmpint (from, >, 800 * MS);
  g_assert_cmpint (from % (20 * MS), ==, 0);
  g_assert_cmpint (to - from, ==, 6 * MS);

  sp_test_click (sp_test_find_text (page, "Profile All"));
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");
  sp_assert_contains (table_text (sp_test_show_page (window, "summary"), 0), "95.7%\t354\tpaint\t");

  select_time (window, 0, 100);
  sp_assert_contains (table_text (sp_test_show_page (window, "marks"), 0), "frame\t5\t30.0 ms\t");
}

static void
test_order_of_marks (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("order.syscap");
  g_autoptr (SpTestWindow) window = NULL;

  sp_capture_writer_add_mark (writer, 1, 0, 1, 9500 * MS, "gtk", "mapped window", "");
  sp_capture_writer_add_mark (writer, 9100 * MS, 0, 1, 400 * MS, "gtk", "init", "");
  sp_capture_writer_add_mark (writer, 9600 * MS, 0, 1, 5 * MS, "gtk", "frameclock cycle", "");
  sp_capture_writer_add_sample (writer, 9200 * MS, 0, 1, 1, &(guint64){ 4096 }, 1);
  sp_capture_writer_set_time_range (writer, 9000 * MS, 10000 * MS);
  g_assert_true (sp_capture_writer_flush (writer));

  window = sp_test_window_new ("order.syscap", 800, 600);
  g_assert_true (g_regex_match_simple ("^frameclock cycle.*\ninit.*\nmapped window",
                                       table_text (sp_test_show_page (window, "marks"), 0), 0, 0));
}

static void
test_counters (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 800, 600);
  GtkWidget *page = sp_test_show_page (window, "counters");

  sp_assert_contains (table_text (page, 0), "fps\t20\t50\t60\t20\n");
  select_time (window, 800, 1000);
  sp_assert_contains (table_text (page, 0), "fps\t20\t40\t60\t20\n");
  select_time (window, 100, 200);
  sp_assert_contains (table_text (page, 0), "fps\t60\t60\t60\t60\n");
}

static void
test_logs (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1000, 800);
  GtkWidget *page = sp_test_show_page (window, "logs");

  sp_assert_contains (table_text (page, 0), "\tInfo\tViewer\tStarted\n");
  click_row (page, 0, 1, "click 1");
  g_assert_cmpstr (sp_test_text (sp_test_find (page, "GtkTextView")), ==,
                   "No icon <i>folder</i>\nLooked in 3 themes\n");

  select_time (window, 0, 200);
  sp_assert_lacks (sp_test_text (page), "No icon");
  sp_test_press (window, "alt+Home ctrl+f");
  sp_test_type (window, "icon");
  sp_wait_until (strstr (table_text (page, 0), "Started") == NULL);
  sp_assert_contains (table_text (page, 0), "\tWarning\tGtk\tNo icon");
}

static void
test_bus (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1300, 800);
  GtkWidget *page = sp_test_show_page (window, "dbus");

  sp_assert_contains (table_text (page, 0),
                      "\tsession\tCall\tLookup\t:1.7\torg.example.Icons\t12.0 ms\n");
  sp_assert_contains (table_text (page, 0), "\tsession\tReply\tLookup\t\t:1.7\t12.0 ms\n");
  click_row (page, 0, 0, "click 1");
  sp_assert_contains (sp_test_text (page), "('folder', 48)");
  click_row (page, 0, 2, "click 1");
  sp_assert_contains (sp_test_text (page), "The message is malformed.");
}

static void
test_processes (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1300, 800);
  GtkWidget *page = sp_test_show_page (window, "processes");

  sp_assert_contains (table_text (page, 0), "100%\t1200\tviewer\t2\t");
  sp_assert_contains (table_text (page, 1), "69.2%\t830\tinput\t4243\n30.8%\t370\tviewer\t4242\n");
  click_row (page, 1, 0, "click --repeat 2 --delay 1 1");
  sp_assert_contains (table_text (sp_test_show_page (window, "summary"), 0),
                      "100%\t830\tpoll_input\t");
}

static void
test_metadata_and_files (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 1000, 800);
  GtkWidget *page = sp_test_show_page (window, "files");

  sp_assert_contains (table_text (page, 1), "scene\tgallery\n");
  click_row (page, 0, 2, "click 1");
  sp_assert_contains (sp_test_text (page), "theme=dark\n");
  sp_test_click (sp_test_find_text (page, "Save As…"));
  sp_test_choose_file (window, "copy.conf");
  sp_wait_for_text (window, "Saved copy.conf");
  sp_test_sh ("echo theme=dark | cmp - copy.conf");
}

static void
test_compare (void)
{
  g_autoptr (SpTestWindow) window = NULL;
  GtkWidget *page;

  sp_test_sh (
      "printf 'main;%%s\\n' 'grew 2000' 'shrank 5000' 'same 2990' 'gone 10' > before.folded;"
      "printf 'main;%%s\\n' 'grew 3000' 'shrank 3990' 'same 3010' > after.folded");
  window = sp_test_window_new ("after.folded", 1300, 900);
  page = sp_test_show_page (window, "compare");
  sp_test_click (sp_test_find_text (page, "Choose a Baseline…"));
  sp_test_choose_file (window, "before.folded");

  sp_wait_for_text (page, "1 function costs more. 1 function costs less.");
  sp_assert_contains (sp_test_text (page), "Baseline: before.folded");
  sp_assert_contains (
      table_text (page, 0),
      "−10.1\t50.0%\t39.9%\t−10.1\tshrank\n+10.0\t20.0%\t30.0%\t+10.0\tgrew\n+0.2\t");

  sp_test_click (sp_test_find_text (page, "Export…"));
  sp_test_choose_file (window, "diff.svg");
  sp_wait_for_text (window, "Saved diff.svg");
  sp_test_sh ("grep -q shrank diff.svg");

  /* Another open profile can be the baseline too. */
  sp_test_sh ("cp after.folded twin.folded");
  sp_test_window_open (window, "twin.folded");
  sp_test_wait_for_tab (window);
  sp_test_press (window, "ctrl+d");
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_test_click (sp_test_find_text (sp_test_find_dialog (window), "after.folded"));
  sp_wait_for_text (window, "changed beyond noise");
  sp_assert_contains (sp_test_text (window), "compared with itself");
}

static void
record_two_parts (const char *name, const char *program, int draw_ms)
{
  sp_test_sh ("sysprof-cli record -q -o %s -- ./%s 100 %d", name, program, draw_ms);
}

static void
tick_run (SpWindow *window, guint position)
{
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_test_click (sp_test_find_nth (sp_test_find_dialog (window), "GtkCheckButton", position));
}

static void
test_compare_runs (void)
{
  g_autoptr (SpTestWindow) window = NULL;
  g_autofree char *verdict = NULL;
  GtkWidget *page;

  sp_test_sh ("gcc -O2 -g -o old \"$WORKLOADS/two-parts.c\" &&"
              "gcc -O2 -g -Dparse=scan -o new \"$WORKLOADS/two-parts.c\"");
  record_two_parts ("old1", "old", 40);
  record_two_parts ("old2", "old", 40);
  record_two_parts ("new1", "new", 200);
  record_two_parts ("new2", "new", 200);

  window = sp_test_window_new ("old1", 1300, 900);
  sp_test_window_open (window, "old2");
  sp_test_wait_for_tab (window);
  sp_test_window_open (window, "new1");
  sp_test_wait_for_tab (window);

  sp_test_press (window, "ctrl+d");
  tick_run (window, 0);
  tick_run (window, 1);
  sp_test_click (sp_test_find_text (sp_test_find_dialog (window), "Use the Ticked Runs"));
  sp_wait_for_text (window, "Runs: 2 before, 1 after.");
  page = sp_test_show_page (window, "compare");
  sp_assert_contains (sp_test_text (page), "Baseline: old1 and 1 more");
  sp_assert_contains (sp_test_text (page), "The variation between runs is unknown");

  sp_test_click (sp_test_find_text (page, "Add Runs…"));
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_test_click (sp_test_find_text (sp_test_find_dialog (window), "From Files…"));
  sp_test_choose_file (window, "new2");
  sp_wait_for_text (page, "Runs: 2 before, 2 after.");

  /* The verdict is that of the command line, apart from the typography. */
  verdict = sp_test_output ("sysprof-cli diff old? --vs new? | head -n 1 | sed 's/-/−/g'");
  sp_assert_contains (sp_test_text (page), verdict);
  sp_assert_lacks (sp_test_text (page), "costs less");
  g_assert_true (g_regex_match_simple ("^\\+\\d+ ms\t.*\tdraw", table_text (page, 0), 0, 0));
}

static gboolean
shows_cursor (GtkTextView *view)
{
  GdkRectangle area, cursor;

  gtk_text_view_get_visible_rect (view, &area);
  gtk_text_view_get_cursor_locations (view, NULL, &cursor, NULL);
  return area.y > 0 && cursor.y > area.y && cursor.y < area.y + area.height;
}

static void
test_source (void)
{
  g_autofree char *line = NULL;
  g_autofree char *opened = NULL;
  g_autofree char *expected = NULL;
  g_autofree char *directory = g_get_current_dir ();
  g_autoptr (SpTestWindow) window = NULL;
  const SpCodeRow *source, *instruction;
  GtkWidget *page;
  gpointer text;

  sp_test_sh ("mkdir built && cp $WORKLOADS/shares.c $WORKLOADS/spin.h built && cd built && gcc "
              "-O2 -g -o ../shares shares.c && cd .. &&"
              "sysprof-cli record -o shares.syscap -- ./shares 200 && mv built 'moved $x'");
  line = sp_test_output ("grep -n 'ms \\* 0.6' $WORKLOADS/shares.c | cut -d: -f1");
  window = sp_test_window_new ("shares.syscap", 1300, 600);
  page = sp_test_show_page (window, "source");
  sp_assert_lacks (sp_test_text (page), "SPIN");

  sp_test_click (sp_test_find_text (page, "Locate…"));
  sp_test_choose_file (window, "moved $x/shares.c");
  sp_wait_for_text (page, "SPIN (ms * 0.6);");

  /* Both panes open on the hot line. */
  sp_wait_until (shows_cursor (sp_test_find (page, "GtkTextView")));
  source = sp_code_view_get_row (sp_test_find_nth (page, "SpCodeView", 0));
  instruction = sp_code_view_get_row (sp_test_find_nth (page, "SpCodeView", 1));
  g_assert_cmpuint (source->number, ==, g_ascii_strtoull (line, NULL, 10));
  g_assert_cmpint (source->self, >, 60);
  g_assert_cmpuint (instruction->link, ==, source->link);
  g_assert_cmpint (instruction->self, >, 0);

  g_settings_set_string (sp_settings (), "editor",
                         "sh -c 'echo \"$0\" > tmp && mv tmp opened' %f:%l");
  sp_test_click (sp_test_find_text (page, "Open in Editor"));
  sp_wait_until (g_file_get_contents ("opened", &opened, NULL, NULL));
  expected = g_strdup_printf ("%s/moved $x/shares.c:%s", directory, line);
  g_assert_cmpstr (opened, ==, expected);

  text = sp_test_find (page, "GtkTextView");
  g_object_add_weak_pointer (text, &text);
  g_clear_pointer (&window, sp_test_window_free);
  sp_wait_until (text == NULL);
}

/* Every page fits the smallest window, and survives a change to a document with less in it. */
static void
test_every_page (void)
{
  static const char *const pages[] = { "summary", "flame-graph", "call-tree", "functions",
                                       "source",  "compare",     "marks",     "counters",
                                       "logs",    "processes",   "dbus",      "files" };
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 600, 600);
  SpProfileView *view = sp_test_wait_for_tab (window);
  SpDocument *full = sp_tab_get_run (sp_window_get_tab (window))->document;
  g_autoptr (SpDocument) small = NULL;

  sp_test_sh ("echo 'p;only 1' > small.folded");
  small = sp_document_new_from_file ("small.folded", NULL, NULL, NULL, NULL, NULL);
  sp_profile_view_set_baseline (view, full, "itself");

  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    {
      sp_profile_view_set_document (view, full);
      sp_test_show_page (window, pages[i]);
      g_assert_cmpint (gtk_widget_get_width (GTK_WIDGET (window)), <=, 600);
      g_assert_cmpint (gtk_widget_get_height (GTK_WIDGET (window)), <=, 600);

      sp_profile_view_set_document (view, small);
      sp_test_settle (window);
      if (!g_str_equal (pages[i], "compare"))
        sp_assert_lacks (sp_test_text (view), "poll_input");
    }
  sp_assert_lacks (sp_test_text (view), "Marks");
}

static void
test_several_tabs (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1280, 800);
  graphene_rect_t bounds;

  sp_test_sh ("gcc -O2 -g -pthread -o catalog \"$WORKLOADS/catalog.c\"");
  for (guint i = 0; i < 6; i++)
    {
      if (i > 0)
        sp_window_add_tab (window);
      sp_test_start_command (window, "./catalog 1");
      sp_test_wait_for_tab (window);
    }

  sp_test_press (window, "ctrl+w");
  sp_test_wait_for_tab (window);

  /* The timeline has more lanes than fit, and still leaves most of the height to the page. */
  g_assert_true (gtk_widget_compute_bounds (sp_test_show_page (window, "flame-graph"),
                                            GTK_WIDGET (window), &bounds));
  g_assert_cmpfloat (bounds.origin.y, <, 0.36 * gtk_widget_get_height (GTK_WIDGET (window)));
  g_assert_cmpint (gtk_widget_get_width (sp_test_find (window, "AdwTabBar")), >, 600);

  for (guint i = 0; i < 4; i++)
    {
      sp_test_press (window, "ctrl+w");
      sp_test_wait_for_tab (window);
      g_assert_null (sp_test_find_dialog (window));
      sp_assert_contains (sp_test_text (window), "elapsed");
    }

  /* The window itself closes with six tabs. */
  for (guint i = 0; i < 5; i++)
    {
      sp_window_add_tab (window);
      sp_test_start_command (window, "true");
      sp_test_wait_for_tab (window);
    }
  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  gtk_window_close (GTK_WINDOW (window));
  sp_wait_until (window == NULL);
}

int
main (int argc, char **argv)
{
  sp_test_app_init (&argc, &argv);
  sp_test_write_full_capture ("full.syscap");

  g_test_add_func ("/app/pages/summary", test_summary);
  g_test_add_func ("/app/pages/long-hot-path", test_long_hot_path);
  g_test_add_func ("/app/pages/quality", test_quality);
  g_test_add_func ("/app/pages/marks", test_marks);
  g_test_add_func ("/app/pages/order-of-marks", test_order_of_marks);
  g_test_add_func ("/app/pages/counters", test_counters);
  g_test_add_func ("/app/pages/logs", test_logs);
  g_test_add_func ("/app/pages/bus", test_bus);
  g_test_add_func ("/app/pages/processes", test_processes);
  g_test_add_func ("/app/pages/metadata-and-files", test_metadata_and_files);
  g_test_add_func ("/app/pages/compare", test_compare);
  g_test_add_func ("/app/pages/compare-runs", test_compare_runs);
  g_test_add_func ("/app/pages/source", test_source);
  g_test_add_func ("/app/pages/every-page", test_every_page);
  g_test_add_func ("/app/pages/several-tabs", test_several_tabs);
  return g_test_run ();
}

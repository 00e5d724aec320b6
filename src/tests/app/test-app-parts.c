/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The parts of the app that work without a window. */

#include <fcntl.h>
#include <glib/gstdio.h>

#include "pages/sp-process-list.h"
#include "sp-command-line.h"
#include "sp-test-app.h"

static void
assert_words (char **given, const char *expected)
{
  g_auto (GStrv) words = given;
  g_autofree char *joined = g_strjoinv ("|", words);

  g_assert_cmpstr (joined, ==, expected);
}

static void
test_command_lines (void)
{
  const char *const awkward[] = { "A=b", "two words", "it's", "$HOME", "*", "", "--x=1", NULL };
  g_autofree char *line = sp_command_line_join (awkward);
  g_autofree char *program = sp_command_line_get_program ("LANG=C /usr/bin/sort -u < in");

  assert_words (sp_command_line_parse ("xz -9 'a > b' \\* \"c;d\"", NULL), "xz|-9|a > b|*|c;d");
  assert_words (sp_command_line_parse ("xz -c a > b", NULL), "/bin/sh|-c|xz -c a > b");
  assert_words (sp_command_line_parse ("xz \"$FILE\"", NULL), "/bin/sh|-c|xz \"$FILE\"");
  assert_words (sp_command_line_parse ("LANG=C sort", NULL), "/bin/sh|-c|LANG=C sort");
  assert_words (sp_command_line_parse_environment ("A=1 B='x y'", NULL), "A=1|B=x y");
  assert_words (sp_command_line_parse_environment ("  ", NULL), "");
  g_assert_cmpstr (program, ==, "sort");

  g_assert_true (g_str_has_suffix (line, " --x=1"));
  assert_words (sp_command_line_parse ("'A=b' 'two words' 'it'\\''s' '$HOME' '*' '' --x=1", NULL),
                "A=b|two words|it's|$HOME|*||--x=1");
  assert_words (sp_command_line_parse (line, NULL), "A=b|two words|it's|$HOME|*||--x=1");
}

static void
test_editor_gets_the_name_as_text (void)
{
  g_autofree char *directory = g_get_current_dir ();
  g_autofree char *expected = g_strdup_printf ("vi|+1|%s/-c evil", directory);

  assert_words (sp_command_line_for_editor ("code -g %f:%l", "/a b/$(x)%l;'.c", 7, NULL),
                "code|-g|/a b/$(x)%l;'.c:7");
  assert_words (sp_command_line_for_editor ("vi +%l", "-c evil", 0, NULL), expected);
  g_assert_null (sp_command_line_for_editor ("%f", "/bin/sh", 1, NULL));
}

static char *
log_text (SpOutputLog *log)
{
  static char *text;

  g_free (text);
  g_object_get (sp_output_log_get_buffer (log), "text", &text, NULL);
  return text;
}

static void
put (int fd, const char *bytes)
{
  g_assert_cmpint (write (fd, bytes, strlen (bytes)), ==, strlen (bytes));
}

static void
test_output_is_plain_text (void)
{
  g_autoptr (SpOutputLog) log = sp_output_log_new ();
  int fd = sp_output_log_open (log, -1, NULL);

  /* A character and an escape are each cut in two by the pauses. */
  put (fd, "\033]0;title\a10%\r100%\r\ncaf\xc3");
  sp_wait_until (g_str_equal (log_text (log), "100%\ncaf"));
  put (fd, "\xa9 \xff\033[3");
  sp_wait_until (g_str_equal (log_text (log), "100%\ncafé \uFFFD"));
  put (fd, "1mred\n");
  sp_wait_until (g_str_equal (log_text (log), "100%\ncafé \uFFFDred\n"));
  close (fd);
}

/* The main loop does not run during the flood, and still the writer is never held up. */
static void
test_output_flood (void)
{
  g_autoptr (SpOutputLog) log = sp_output_log_new ();
  g_autofree char *flood = sp_test_output ("seq 300000 | tee expected");
  int copy = g_open ("copy", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  int fd = sp_output_log_open (log, copy, NULL);

  put (fd, flood);
  close (fd);
  sp_wait_until (g_str_has_suffix (log_text (log), "\n299999\n300000\n") &&
                 G_OBJECT (log)->ref_count == 1);
  g_assert_cmpuint (strlen (log_text (log)), <, 50000);
  sp_test_sh ("cmp expected copy");
  close (copy);
}

static void
test_output_view_follows_the_end (void)
{
  g_autoptr (SpOutputLog) log = sp_output_log_new ();
  int fd = sp_output_log_open (log, -1, NULL);
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", 400, "default-height", 300, NULL);
  GtkAdjustment *scroll;

  put (fd, "first\nsecond\n");
  sp_wait_until (*log_text (log) != 0);
  gtk_window_set_child (GTK_WINDOW (window), sp_output_log_create_view (log));
  scroll = gtk_scrolled_window_get_vadjustment (
      GTK_SCROLLED_WINDOW (gtk_window_get_child (GTK_WINDOW (window))));
  gtk_window_present (GTK_WINDOW (window));
  sp_test_settle (window);
  g_assert_cmpfloat (gtk_adjustment_get_value (scroll), ==, 0);

  for (guint i = 0; i < 200; i++)
    put (fd, "more\n");
  sp_wait_until (gtk_adjustment_get_upper (scroll) > 2000 &&
                 gtk_adjustment_get_value (scroll) + gtk_adjustment_get_page_size (scroll) ==
                     gtk_adjustment_get_upper (scroll));

  close (fd);
  gtk_window_destroy (GTK_WINDOW (window));
}

static void
update_list (GListStore *store, GSubprocess **children, gboolean keep_order)
{
  g_autoptr (GPtrArray) all = sp_process_info_list ();
  g_autoptr (GPtrArray) ours = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++)
    for (guint j = 0; j < 2; j++)
      if (g_subprocess_get_identifier (children[j]) != NULL &&
          sp_process_info_get_pid (all->pdata[i]) ==
              g_ascii_strtoll (g_subprocess_get_identifier (children[j]), NULL, 10))
        g_ptr_array_add (ours, all->pdata[i]);
  sp_process_list_update (store, ours, 1, keep_order);
}

static SpProcessItem *
first_item (GListStore *store)
{
  g_autoptr (SpProcessItem) item = g_list_model_get_item (G_LIST_MODEL (store), 0);

  return item;
}

static void
test_busiest_process_first (void)
{
  g_autoptr (GListStore) store = g_list_store_new (SP_TYPE_PROCESS_ITEM);
  g_autoptr (GSubprocess) idle = g_subprocess_new (0, NULL, "sleep", "100", NULL);
  g_autoptr (GSubprocess) busy = g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL,
                                                   "prlimit", "--cpu=30", "yes", NULL);
  GSubprocess *children[] = { idle, busy };

  sp_wait_until ((update_list (store, children, FALSE),
                  first_item (store)->cpus > 0 &&
                      g_str_equal (sp_process_info_get_name (first_item (store)->info), "yes")));
  sp_process_item_set_picked (first_item (store), TRUE);

  /* One that ends is unpicked, and keeps its place while the list is in use. */
  g_subprocess_force_exit (busy);
  g_subprocess_wait (busy, NULL, NULL);
  update_list (store, children, TRUE);
  g_assert_true (first_item (store)->ended);
  g_assert_false (first_item (store)->picked);
  update_list (store, children, FALSE);
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (store)), ==, 1);
  g_subprocess_force_exit (idle);
}

int
main (int argc, char **argv)
{
  sp_test_ui_init (&argc, &argv);

  g_test_add_func ("/app/parts/command-lines", test_command_lines);
  g_test_add_func ("/app/parts/editor-gets-the-name-as-text", test_editor_gets_the_name_as_text);
  g_test_add_func ("/app/parts/output-is-plain-text", test_output_is_plain_text);
  g_test_add_func ("/app/parts/output-flood", test_output_flood);
  g_test_add_func ("/app/parts/busiest-process-first", test_busiest_process_first);
  g_test_add_func ("/app/parts/output-view-follows-the-end", test_output_view_follows_the_end);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The parts of the app that work without a window. */

#include <fcntl.h>
#include <glib/gstdio.h>

#include "pages/sp-process-list.h"
#include "runs/sp-command-line.h"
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

/* The main loop does not run during the flood, and still the writer is never held up. */
static void
test_output_flood (void)
{
  g_autoptr (SpTerminal) terminal = sp_terminal_new ();
  g_autofree char *flood = sp_test_output ("seq 300000 | tee expected");
  int copy = g_open ("copy", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  int fd = sp_terminal_open_pipe (terminal, copy, NULL);
  GtkWindow *window = g_object_new (GTK_TYPE_WINDOW, "default-width", 400, "default-height", 300,
                                    "child", sp_terminal_create_view (terminal), NULL);

  g_assert_cmpint (write (fd, flood, strlen (flood)), ==, strlen (flood));
  close (fd);
  gtk_window_present (window);
  sp_wait_for_text (window, "\n299999\n300000\n");
  sp_wait_until (G_OBJECT (terminal)->ref_count == 1);
  sp_test_sh ("cmp expected copy");
  close (copy);
  gtk_window_destroy (window);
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

static void
note_thread (gpointer result, GObject *icon)
{
  g_atomic_pointer_set ((GThread **) result, g_thread_self ());
}

static gpointer
drop_icon (gpointer icon)
{
  g_object_unref (icon);
  return NULL;
}

/* An icon of this size is not among those that GTK keeps for later. */
static void
test_icons_end_on_the_main_thread (void)
{
  GtkIconPaintable *icon =
      gtk_icon_theme_lookup_icon (gtk_icon_theme_get_for_display (gdk_display_get_default ()),
                                  "folder", NULL, 300, 1, GTK_TEXT_DIR_LTR, 0);
  GThread *ended_on = NULL;

  g_object_weak_ref (G_OBJECT (icon), note_thread, &ended_on);
  g_thread_join (g_thread_new ("preloader", drop_icon, icon));
  sp_wait_until (ended_on != NULL);
  g_assert_true (ended_on == g_thread_self ());
}

int
main (int argc, char **argv)
{
  sp_test_ui_init (&argc, &argv);

  g_test_add_func ("/app/parts/command-lines", test_command_lines);
  g_test_add_func ("/app/parts/editor-gets-the-name-as-text", test_editor_gets_the_name_as_text);
  g_test_add_func ("/app/parts/output-flood", test_output_flood);
  g_test_add_func ("/app/parts/busiest-process-first", test_busiest_process_first);
  g_test_add_func ("/app/parts/icons-end-on-the-main-thread", test_icons_end_on_the_main_thread);
  return g_test_run ();
}

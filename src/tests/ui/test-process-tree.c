/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "document/sp-document-builder-private.h"
#include "sp-test-view.h"
#include "table/sp-table-private.h"

#define MAKE "make\t\t0.000 s\t1.000 s\t100 ms\t1.70 s\t100 ms\n"
#define EARLY " cc1 early.c\t\t0.010 s\t0.500 s\t\t200 ms\t200 ms\n"
#define DRIVER " gcc late.c\t\t0.050 s\t0.950 s\t100 ms\t1.40 s\t400 ms\n"
#define LATE "  cc1 late.c\t\t0.100 s\t0.900 s\t800 ms\t1.00 s\t1.00 s\n"

static SpDocument *
build_new (void)
{
  static const struct
  {
    const char *name, *command;
    guint32 parent;
    int start, end, samples;
  } processes[] = {
    { "make", "make -j2", SP_NO_ID, 0, 1000, 1 },
    { "cc1", "cc1 -quiet early.c", 0, 10, 500, 2 },
    { "gcc", "gcc -c late.c", 0, 50, 950, 4 },
    { "cc1", "/usr/lib/cc1 -DTAG=<b> late.c", 2, 100, 900, 10 },
  };
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");

  sp_document_builder_set_span (builder, 0, 1000 * MS);
  sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, 100 * MS);
  for (int i = 0; i < (int) G_N_ELEMENTS (processes); i++)
    {
      sp_document_builder_add_process (builder, 10 + i, processes[i].name, processes[i].command,
                                       processes[i].parent, processes[i].start * MS,
                                       processes[i].end * MS);
      sp_document_builder_add_row (builder, 0, processes[i].start * MS,
                                   sp_document_builder_add_thread (builder, i, 10 + i, NULL),
                                   sp_document_builder_add_stack (builder, NULL, 0),
                                   processes[i].samples);
    }

  return sp_document_builder_finish (builder, NULL, NULL);
}

static void
assert_rows (SpProfileView *view, const char *expected)
{
  g_autofree char *text = NULL;

  sp_test_settle (view);
  text = sp_table_to_text (sp_test_find (view, "SpTable"), 10);
  g_assert_cmpstr (text, ==, expected);
}

static void
test_commands_and_chain (void)
{
  SpProfileView *view = sp_test_view_open (build_new (), "process-tree");

  assert_rows (view, MAKE EARLY DRIVER LATE);
  sp_test_click (sp_test_find_named (view, "only-chain"));
  assert_rows (view, MAKE DRIVER LATE);
  sp_test_click (sp_test_find_named (view, "only-chain"));

  sp_view_state_set_search (view->state, "-quiet");
  assert_rows (view, MAKE EARLY);

  sp_test_view_close (view);
}

static void
test_keys (void)
{
  SpProfileView *view = sp_test_view_open (build_new (), "process-tree");

  gtk_widget_grab_focus (GTK_WIDGET (view));
  sp_test_press (view, "End");
  sp_test_settle (view);
  sp_assert_contains (
      sp_test_text (view),
      "Process 13 ran from 0.100 s to 0.900 s (800 ms):\n/usr/lib/cc1 -DTAG=<b> late.c");

  /* A branch stays closed when the list is made again. */
  sp_test_press (view, "Up Left");
  assert_rows (view, MAKE EARLY DRIVER);
  sp_view_state_set_search (view->state, "late");
  assert_rows (view, MAKE DRIVER);
  sp_test_press (view, "Right");
  assert_rows (view, MAKE DRIVER LATE);

  sp_test_press (view, "Home Left");
  assert_rows (view, MAKE);
  sp_test_click (sp_test_find_text (view, "Longest: cc1 late.c (800 ms)"));
  assert_rows (view, MAKE DRIVER LATE);
  sp_assert_contains (sp_test_text (view), "Process 13 ran");

  sp_test_press (view, "Return");
  assert_shows (view, "amount", "10 samples · 58.8% of all\n");

  sp_test_view_close (view);
}

static void
test_offered_only_for_a_tree (void)
{
  SpProfileView *view =
      sp_test_view_open (sp_test_document_new ("a/1;main 1\nb/2;main 1\n"), "processes");

  g_assert_false (
      gtk_widget_get_visible (gtk_stack_get_child_by_name (view->stack, "process-tree")));
  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);

  g_test_add_func ("/process-tree/commands-and-chain", test_commands_and_chain);
  g_test_add_func ("/process-tree/keys", test_keys);
  g_test_add_func ("/process-tree/offered-only-for-a-tree", test_offered_only_for_a_tree);

  return g_test_run ();
}

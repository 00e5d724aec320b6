/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "document/sp-document-builder-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define MS 1000000

static void
add_pattern (SpQuery *query, SpFilterKind kind, const char *pattern)
{
  g_autoptr (GError) error = NULL;

  sp_query_add_pattern (query, kind, pattern, &error);
  g_assert_no_error (error);
}

static void
test_time_range_is_half_open (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("p;a 1@0\np;b 1@1\np;c 1@2\np;d 1@3\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_time_range (query, 1 * MS, 3 * MS);
  sp_assert_folded (document, query, "p;b 1\np;c 1\n");
  sp_query_set_time_range (query, 3 * MS, G_MAXINT64);
  sp_assert_folded (document, query, "p;d 1\n");
  sp_query_set_time_range (query, 3 * MS, 1 * MS);
  sp_assert_folded (document, query, "");
}

static void
test_threads_and_processes (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("sh/10;a 1\n"
                                                          "xz/10;b 2\n"
                                                          "xz/10/11/worker-1;c 4\n"
                                                          "gcc/20/21/worker-2;d 8\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_add_number (query, SP_FILTER_KIND_PID, 10);
  sp_assert_folded (document, query, "sh;a 1\nxz;b 2\nxz;c 4\n");
  add_pattern (query, SP_FILTER_KIND_THREAD_NAME, "^worker");
  sp_assert_folded (document, query, "xz;c 4\n");
  sp_query_add_number (query, SP_FILTER_KIND_PID, 20);
  sp_assert_folded (document, query, "gcc;d 8\nxz;c 4\n");
  sp_query_add_number (query, SP_FILTER_KIND_TID, 21);
  sp_assert_folded (document, query, "gcc;d 8\n");

  while (sp_query_get_n_filters (query) > 0)
    sp_query_remove_filter (query, 0);

  sp_query_add_number (query, SP_FILTER_KIND_PROCESS, 1);
  sp_assert_folded (document, query, "xz;b 2\nxz;c 4\n");
  sp_query_add_number (query, SP_FILTER_KIND_THREAD, 1);
  sp_assert_folded (document, query, "xz;b 2\n");
}

static void
test_overlapping_marks_count_once (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("mark gtk frame 1 5\n"
                            "mark gtk frame 2 1\n"
                            "mark gtk frame 5 2\n"
                            "mark app frame 9 1\n"
                            "mark app load 0 1\n"
                            "p;a 1@0\np;b 1@2\np;c 1@5\np;d 1@7\np;e 1@9\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  add_pattern (query, SP_FILTER_KIND_MARK, "^frame$");
  sp_assert_folded (document, query, "p;b 1\np;c 1\np;e 1\n");
  sp_query_set_time_range (query, 3 * MS, G_MAXINT64);
  sp_assert_folded (document, query, "p;c 1\np;e 1\n");

  sp_query_set_time_range (query, G_MININT64, G_MAXINT64);
  sp_query_remove_filters (query, SP_FILTER_KIND_MARK);
  add_pattern (query, SP_FILTER_KIND_MARK, "no such mark");
  sp_assert_folded (document, query, "");
  add_pattern (query, SP_FILTER_KIND_MARK, "^app/");
  sp_assert_folded (document, query, "p;a 1\np;e 1\n");
}

static void
test_focus_ignore_hide (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("p;main;parse;malloc 1\n"
                                                          "p;main;parse;lex;read 2\n"
                                                          "p;main;draw;malloc 4\n"
                                                          "p;main 8\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  add_pattern (query, SP_FILTER_KIND_FOCUS, "parse");
  sp_assert_folded (document, query, "p;main;parse;lex;read 2\np;main;parse;malloc 1\n");
  add_pattern (query, SP_FILTER_KIND_FOCUS, "alloc");
  sp_assert_folded (document, query, "p;main;parse;malloc 1\n");
  add_pattern (query, SP_FILTER_KIND_HIDE, "alloc");
  sp_assert_folded (document, query, "p;main;parse 1\n");

  sp_query_remove_filters (query, SP_FILTER_KIND_FOCUS);
  add_pattern (query, SP_FILTER_KIND_IGNORE, "draw");
  add_pattern (query, SP_FILTER_KIND_HIDE, "^(lex|main)$");
  sp_assert_folded (document, query, "p;[hidden] 8\np;parse 1\np;parse;read 2\n");
}

static void
test_inlines (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;main;min_[i] 1\np;main;sort_[i];min 2\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_inlines (query, FALSE);
  sp_assert_folded (document, query, "p;main 1\np;main;min 2\n");
  sp_assert_folded (document, NULL, "p;main;min 1\np;main;sort;min 2\n");
}

static void
test_collapse_recursion (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("p;main;walk;walk;walk;leaf 1\n"
                                                          "p;main;walk;leaf 2\n"
                                                          "p;main;ping;pong;ping;pong;ping;pong 4\n"
                                                          "p;main;ping;pong;ping;pong;ping 8\n");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_collapse_recursion (query, TRUE);
  sp_assert_folded (document, query,
                    "p;main;ping;pong 4\np;main;ping;pong;ping 8\np;main;walk;leaf 3\n");
}

static void
test_own_code_only (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;libc.so.6`start;main;libc.so.6`qsort;compare;libc.so.6`strcmp 1\n"
                            "p;libc.so.6`start;main;std::sort<int>()_[i] 2\n"
                            "p;libc.so.6`start;main;save;libc.so.6`write;ksys_write_[k] 4\n"
                            "p;libc.so.6`start;main;save;libc.so.6`write;[kernel] 8\n"
                            "p;libc.so.6`clone;libc.so.6`helper;[kernel] 16\n"
                            "p;[kernel] 32\n"
                            "p;[not sampled] 64\n"
                            "p;[truncated];libc.so.6`memcpy 128\n"
                            "p;[truncated];libc.so.6`qsort;compare 256\n");
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpQuery) copy = NULL;

  sp_query_set_own_code_only (query, TRUE);
  copy = sp_query_copy (query);
  g_assert_false (sp_query_equal (copy, NULL));
  sp_assert_folded (document, copy,
                    "p;[kernel] 32\np;[not sampled] 64\np;[other code] 16\np;[truncated] 128\n"
                    "p;[truncated];compare 256\np;main 2\np;main;compare 1\np;main;save 12\n");

  /* A filter still sees the functions that are charged to others. */
  add_pattern (query, SP_FILTER_KIND_FOCUS, "^write$");
  sp_assert_folded (document, query, "p;main;save 12\n");
  add_pattern (query, SP_FILTER_KIND_HIDE, "main|save");
  sp_assert_folded (document, query, "p;[hidden] 12\n");
}

static void
test_patterns_match_shown_names (void)
{
  static const struct
  {
    const char *pattern;
    gint64 weight;
  } cases[] = {
    { "^app::Table::find$", 3 },
    { "^Table::find$", 3 },
    { "Table<int, long>::find", 1 },
    { "app::Table<…>::find(int const&) const", 1 },
    { "app::Table<…>::find(…)", 3 },
    { "^parse$", 4 },
    { "parse(char**)", 4 },
    { "^Row::fmt$", 8 },
    { "main.(*DB).Get", 16 },
    { "[kernel]", 32 },
    { "app::List::operator[]", 64 },
    { "(parse|fmt)", 12 },
    { "^(?!app::)", 60 },
  };
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;app::Table<int, long>::find(int const&) const 1\n"
                            "p;app::Table<char, long>::find(char const&) const 2\n"
                            "p;parse(char**) 4\n"
                            "p;<app::Row as core::fmt::Display>::fmt 8\n"
                            "p;main.(*DB).Get 16\n"
                            "p;[kernel] 32\n"
                            "p;app::List::operator[](long) 64\n");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpQuery) query = sp_query_new ();
      g_autoptr (SpCallgraph) callgraph = NULL;

      g_test_message ("%s", cases[i].pattern);
      add_pattern (query, SP_FILTER_KIND_FOCUS, cases[i].pattern);
      callgraph = sp_callgraph_new (document, query, NULL, NULL);
      g_assert_cmpint (sp_callgraph_get_total (callgraph), ==, cases[i].weight);
    }
}

static guint32
find_function (SpDocument *document, const char *module, const char *name)
{
  for (guint i = 0;; i++)
    {
      const SpDocumentFunction *function = sp_document_get_function (document, i);

      if (g_str_equal (function->name, name) &&
          g_str_equal (sp_document_get_module (document, function->module)->path, module))
        return i;
    }
}

static void
test_exact_function_and_module (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;a.so`f(int) 1\np;b.so`f(int) 2\np;/x/c.so`g 4\np;/y/c.so`g 8\n");
  g_autoptr (SpDocument) rebuilt = sp_test_document_new ("p;other 1\np;/new/b.so`f(int) 16\n");
  g_autoptr (SpQuery) query = sp_query_new ();
  guint32 g = find_function (document, "/y/c.so", "g");

  sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document,
                         find_function (document, "b.so", "f(int)"));
  g_assert_cmpstr (sp_query_get_filter_text (query, 0), ==, "f(int)");
  sp_assert_folded (document, query, "p;f(int) 2\n");
  sp_assert_folded (rebuilt, query, "p;f(int) 16\n");

  sp_query_remove_filter (query, 0);
  sp_query_add_function (query, SP_FILTER_KIND_FOCUS, document, g);
  sp_assert_folded (document, query, "p;g 8\n");

  sp_query_remove_filter (query, 0);
  sp_query_add_module (query, SP_FILTER_KIND_IGNORE, document,
                       sp_document_get_function (document, g)->module);
  sp_assert_folded (document, query, "p;f(int) 3\np;g 4\n");
}

static void
test_is_a_value (void)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpQuery) other = sp_query_new ();
  g_autoptr (SpQuery) copy = NULL;

  g_assert_true (sp_query_equal (query, NULL));

  add_pattern (query, SP_FILTER_KIND_FOCUS, "a");
  add_pattern (query, SP_FILTER_KIND_FOCUS, "a");
  sp_query_add_number (query, SP_FILTER_KIND_PID, 7);
  g_assert_cmpuint (sp_query_get_n_filters (query), ==, 2);
  g_assert_cmpint (sp_query_get_filter_kind (query, 1), ==, SP_FILTER_KIND_PID);
  g_assert_cmpint (sp_query_get_filter_number (query, 1), ==, 7);

  sp_query_add_number (other, SP_FILTER_KIND_PID, 7);
  g_assert_false (sp_query_equal (other, query));
  add_pattern (other, SP_FILTER_KIND_FOCUS, "a");
  g_assert_true (sp_query_equal (other, query));

  copy = sp_query_copy (query);
  sp_query_set_metric (query, "wall");
  g_assert_true (sp_query_equal (copy, other));
  g_assert_false (sp_query_equal (copy, query));
}

static void
assert_refused (SpDocument *document, const SpQuery *query, const char *cause)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (sp_callgraph_new (document, query, NULL, &error));
  sp_assert_contains (error->message, cause);
}

static void
test_errors (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p;aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa! 1\n");
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("folded");
  g_autoptr (SpDocument) timeless = NULL;
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (GError) error = NULL;

  g_assert_false (sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "f(int", &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
  sp_assert_contains (error->message, "f(int");

  sp_query_set_metric (query, "wall");
  assert_refused (document, query, "no metric \"wall\". It has: cpu");
  sp_query_set_metric (query, NULL);

  sp_document_builder_set_timeless (builder, 0);
  timeless = sp_document_builder_finish (builder, NULL, NULL);
  sp_query_set_time_range (query, 0, MS);
  assert_refused (timeless, query, "a folded profile has no times");

  add_pattern (query, SP_FILTER_KIND_FOCUS, "^(a+)+$");
  assert_refused (document, query, "backtracking");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/query/time-range-is-half-open", test_time_range_is_half_open);
  g_test_add_func ("/query/threads-and-processes", test_threads_and_processes);
  g_test_add_func ("/query/overlapping-marks-count-once", test_overlapping_marks_count_once);
  g_test_add_func ("/query/focus-ignore-hide", test_focus_ignore_hide);
  g_test_add_func ("/query/inlines", test_inlines);
  g_test_add_func ("/query/collapse-recursion", test_collapse_recursion);
  g_test_add_func ("/query/own-code-only", test_own_code_only);
  g_test_add_func ("/query/patterns-match-shown-names", test_patterns_match_shown_names);
  g_test_add_func ("/query/exact-function-and-module", test_exact_function_and_module);
  g_test_add_func ("/query/is-a-value", test_is_a_value);
  g_test_add_func ("/query/errors", test_errors);

  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/diff/sp-diff.h"
#include "base/sp-limits.h"
#include "sp-test-formats.h"

#define PLAIN "app;main;café 3\napp;main;operator new(unsigned long) 7\n"

static void
test_writes_the_contract (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("b;main;read;sys_read_[k] 2\n"
                                                          "a/1;main;inner_[i] 1\n"
                                                          "a/2;main;inner_[i] 4\n"
                                                          "a/2;[truncated];deep 8\n"
                                                          "a/2;main;one`helper 16\n"
                                                          "a/2;main;two`helper 32\n"
                                                          "a/2;main 64\n");

  sp_assert_exports (document, "a;[truncated];deep 8\n"
                               "a;main 64\n"
                               "a;main;helper 48\n"
                               "a;main;inner 5\n"
                               "b;main;read;sys_read_[k] 2\n");
}

static void
test_names_cannot_break_a_line (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_with_names ((const char *[]){ "#a;b", "c\r\nd\033\xc2\x9b", " ", NULL });

  sp_assert_exports (document, "_a:b;#a:b 1\n_a:b;? 1\n_a:b;c  d?? 1\n");
}

static void
test_reads_text_as_it_is_saved (void)
{
  static const char *const variants[] = {
    "\xef\xbb\xbf" PLAIN,
    "app;main;café 3\r\napp;main;operator new(unsigned long) 7\r\n",
    "app;main;café 3\rapp;main;operator new(unsigned long) 7\r",
    "app;main;café\t3\napp;main;operator new(unsigned long) \t 7",
    "\n \n  app;main;café 3  \n\n\tapp; main ;operator new(unsigned long); 7\t\n\n",
    "app;main;café\u00a03\napp;main;operator new(unsigned long) 7\n",
    "\n\t\t" PLAIN,
    "# made on day 3\n" PLAIN "#app;main;old 9\n",
    "app;main;café 1\napp;main;operator new(unsigned long) 0.7e1\n\xef\xbb\xbf"
    "app;main;café 2.0\napp;idle 0\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (variants); i++)
    {
      g_autoptr (SpDocument) document = sp_test_open_text (variants[i]);

      sp_assert_exports (document, PLAIN);
      g_assert_null (sp_document_get_damage (document));
      g_assert_null (sp_document_get_notices (document)[0]);
      g_assert_cmpint (sp_document_get_metric (document, 0)->unit, ==, SP_UNIT_SAMPLES);
    }
}

/* Long enough, and in every alignment, for a read to end inside a character and inside a CRLF. */
static void
test_reads_across_buffers (void)
{
  for (guint shift = 0; shift < 10; shift++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (SpDocument) document = NULL;

      g_string_printf (text, "\xef\xbb\xbf%*s", shift, "");
      for (guint i = 0; i < 40000; i++)
        g_string_append (text, "p;𝄞 1\r\n");
      g_string_append (text, "oops");

      document = sp_test_open_text (text->str);
      sp_assert_exports (document, "p;𝄞 40000\n");
      sp_assert_contains (sp_document_get_damage (document), "line 40001 ");
    }
}

static void
test_text_is_utf8 (void)
{
  g_autoptr (SpDocument) latin = sp_test_open_text ("main;caf\xe9 3\nmain;naïve 1\n");

  sp_assert_exports (latin, "main;caf\ufffd 3\nmain;naïve 1\n");

  sp_test_save ("plain", PLAIN, -1);
  sp_test_sh ("iconv -f UTF-8 -t UTF-16 plain > wide");
  sp_test_assert_refused ("wide", G_IO_ERROR_NOT_SUPPORTED, "folded text in UTF-8");
}

static void
test_every_field_is_a_function (void)
{
  static const char *const cases[][2] = {
    { "run;emit 40\nrun;parse 60\n", "run" },
    { "run 2\nrun;step 98\n", "run" },
    { "xz;_start;main 100\n", "xz" },
    { "main;parse 100\n", "main" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpDocument) document = sp_test_open_text (cases[i][0]);
      g_autoptr (SpCallgraph) callgraph = sp_callgraph_new (document, NULL, NULL, NULL);
      guint n_costs;
      const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);
      gint64 total = 0;

      for (guint cost = 0; cost < n_costs; cost++)
        if (g_str_equal (sp_document_get_function (document, costs[cost].id)->name, cases[i][1]))
          total = costs[cost].total;

      g_assert_cmpint (total, ==, 100);
      g_assert_cmpstr (sp_document_get_process (document, 0)->name, ==, "[no process]");
      sp_assert_exports (document, cases[i][0]);
    }
}

/* One more line, in which the root has a sample of its own, does not change how the rest is read.
 */
static void
test_similar_files_do_not_differ (void)
{
  g_autoptr (SpDocument) first = sp_test_open_text ("run;parse 600\nrun;emit 400\n");
  g_autoptr (SpDocument) second = sp_test_open_text ("run;parse 600\nrun;emit 400\nrun 1\n");
  g_autoptr (SpCallgraph) before = sp_callgraph_new (first, NULL, NULL, NULL);
  g_autoptr (SpCallgraph) after = sp_callgraph_new (second, NULL, NULL, NULL);
  g_autoptr (SpDiff) diff = sp_diff_new (before, after, SP_NORMALIZATION_TOTAL, NULL, NULL);

  g_assert_cmpuint (sp_diff_get_n_entries (diff), ==, 3);
  for (guint i = 0; i < 3; i++)
    g_assert_false (sp_diff_get_entry (diff, i)->total.significant);
}

static void
test_reads_annotations (void)
{
  g_autoptr (SpDocument) document =
      sp_test_open_text ("java;[truncated];run_[j];get_[i] 3\njava;[truncated];sys_[k] 1\n");
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autofree char *outer = NULL;

  sp_assert_exports (document, "java;[truncated];run;get 3\njava;[truncated];sys_[k] 1\n");
  g_assert_cmpuint (sp_document_get_quality (document)->truncated, ==, 4);

  sp_query_set_inlines (query, FALSE);
  outer = sp_test_fold (document, query);
  g_assert_cmpstr (outer, ==, "java;[truncated];run 3\njava;[truncated];sys_[k] 1\n");
}

static void
test_keeps_fractions_and_large_weights (void)
{
  g_autoptr (SpDocument) fractions = sp_test_open_text ("p;a 2\np;b 0.25\np;b 0.5\np;c 1.1\n");
  g_autoptr (SpDocument) large = sp_test_open_text ("p;a 9007199254740993\n");

  sp_assert_exports (fractions, "p;a 200\np;b 75\np;c 110\n");
  sp_assert_contains (sp_document_get_notices (fractions)[0], "multiplied by 100");
  g_assert_cmpint (sp_document_get_metric (fractions, 0)->unit, ==, SP_UNIT_COUNT);
  sp_assert_exports (large, "p;a 9007199254740993\n");
}

static void
test_says_what_it_left_out_or_assumed (void)
{
  g_autoptr (SpDocument) cut = sp_test_open_text ("My profile\n" PLAIN "app;ma");
  g_autoptr (SpDocument) columns = sp_test_open_text ("p;a 1 2\np;b 3 4\n");
  g_autoptr (SpDocument) numbered = sp_test_open_text ("p;a 1\np;worker 3 4\n");

  sp_assert_exports (cut, PLAIN);
  sp_assert_contains (sp_document_get_damage (cut), "line 1 and 1 more have no weight");
  sp_assert_contains (sp_document_get_notices (columns)[0], "two numbers");
  sp_assert_exports (numbered, "p;a 1\np;worker 3 4\n");
  g_assert_null (sp_document_get_notices (numbered)[0]);
}

static void
test_refuses_a_doubtful_weight (void)
{
  static const char *const weights[] = { "1,234", "1\u00a0234",          "1.234.567", "-5",
                                         "1'000", "9223372036854775808", "1e99" };

  for (gsize i = 0; i < G_N_ELEMENTS (weights); i++)
    {
      g_autofree char *text = g_strdup_printf (PLAIN "app;f %s\n", weights[i]);
      g_autofree char *cause = g_strdup_printf ("line 3: “%s” is not a weight", weights[i]);

      sp_test_save ("doubtful", text, -1);
      sp_test_assert_refused ("doubtful", G_IO_ERROR_INVALID_DATA, cause);
    }
}

static void
save_stack (const char *path, guint depth, guint name_length)
{
  g_autoptr (GString) text = g_string_new ("_start");
  g_autofree char *name = g_strnfill (name_length, 'f');

  for (guint i = 1; i < depth; i++)
    g_string_append_printf (text, ";%s", name);
  g_string_append (text, " 1\n");
  sp_test_save (path, text->str, text->len);
}

static void
test_limits (void)
{
  g_autoptr (SpDocument) deepest = NULL;
  g_autoptr (SpDocument) longest = NULL;

  save_stack ("deepest", SP_MAX_STACK_DEPTH, 100);
  deepest = sp_test_open ("deepest");
  sp_test_export (deepest, NULL, SP_EXPORT_FORMAT_FOLDED, "again");
  sp_test_sh ("cmp deepest again");

  save_stack ("longest", 2, SP_MAX_NAME_LENGTH);
  longest = sp_test_open ("longest");
  g_assert_cmpint (sp_document_get_metric (longest, 0)->total, ==, 1);

  save_stack ("deep", SP_MAX_STACK_DEPTH + 1, 1);
  sp_test_assert_refused ("deep", G_IO_ERROR_MESSAGE_TOO_LARGE, "line 1");
  save_stack ("long", 2, SP_MAX_NAME_LENGTH + 1);
  sp_test_assert_refused ("long", G_IO_ERROR_MESSAGE_TOO_LARGE, "line 1");

  sp_test_save ("heavy", "p;a 9223372036854775807\np;a 1\n", -1);
  sp_test_assert_refused ("heavy", G_IO_ERROR_MESSAGE_TOO_LARGE, "add up");

  sp_test_sh ("(printf 'p;a 1\\np;b 1\\n'; head -c 70M /dev/zero) | zstd -1 > endless");
  sp_test_assert_refused ("endless", G_IO_ERROR_MESSAGE_TOO_LARGE, "line 3 is longer");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/folded/writes-the-contract", test_writes_the_contract);
  g_test_add_func ("/folded/names-cannot-break-a-line", test_names_cannot_break_a_line);
  g_test_add_func ("/folded/reads-text-as-it-is-saved", test_reads_text_as_it_is_saved);
  g_test_add_func ("/folded/reads-across-buffers", test_reads_across_buffers);
  g_test_add_func ("/folded/text-is-utf8", test_text_is_utf8);
  g_test_add_func ("/folded/every-field-is-a-function", test_every_field_is_a_function);
  g_test_add_func ("/folded/similar-files-do-not-differ", test_similar_files_do_not_differ);
  g_test_add_func ("/folded/reads-annotations", test_reads_annotations);
  g_test_add_func ("/folded/keeps-fractions-and-large-weights",
                   test_keeps_fractions_and_large_weights);
  g_test_add_func ("/folded/says-what-it-left-out-or-assumed",
                   test_says_what_it_left_out_or_assumed);
  g_test_add_func ("/folded/refuses-a-doubtful-weight", test_refuses_a_doubtful_weight);
  g_test_add_func ("/folded/limits", test_limits);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The HTML page, in a real browser. */

#include "document/sp-document-private.h"
#include "sp-test-browser.h"
#include "sp-test-formats.h"

#define ONE(selector) "document.querySelector('" selector "')"
#define ALL(selector) "[...document.querySelectorAll('" selector "')]"
#define TEXTS(selector) ALL (selector) ".map(item => item.textContent.trim())"
#define FUNCTIONS                                      \
  ALL ("#list tr")                                     \
  ".slice(1).map(row => `${row.cells[4].textContent} " \
  "${row.cells[1].textContent}/${row.cells[3].textContent}`)"

#define N_MANY 1000000

static SpTestBrowser *browser;

static void
open_page (void)
{
  sp_test_browser_open (browser, "page.html");
  assert_page (UNTIL ("document.body.classList.contains('ready')"), "true");
}

static void
show (SpDocument *document, const SpQuery *query)
{
  sp_test_export (document, query, SP_EXPORT_FORMAT_HTML, "page.html");
  g_object_unref (document);
  open_page ();
}

static void
test_selects_time_threads_and_functions (void)
{
  show (sp_test_document_new ("app/1/1/ui;main;parse;parse;lex 30@100\n"
                              "app/1/1/ui;main;draw 20@900\n"
                              "app/1/2/io;main;lex 50@999\n"),
        NULL);
  assert_page (FUNCTIONS, "lex 80.0%/80.0%,draw 20.0%/20.0%,main /100.0%,parse /30.0%");
  assert_page (TEXTS (".lane button"), "All threads,ui · app (1),io · app (2)");
  assert_page ("performance.getEntriesByType('resource').length", "0");

  sp_test_browser_drag (browser, ONE (".chart"), 0.5, 0.01);
  assert_page (FUNCTIONS, "lex 100.0%/100.0%,main /100.0%,parse /100.0%");
  assert_page (NAMES (""), "all,app,main,parse,parse,lex");

  sp_test_browser_point (browser, ONE ("#all"), TRUE);
  sp_test_browser_point (browser, ALL (".lane button") "[1]", TRUE);
  assert_page (FUNCTIONS, "lex 60.0%/60.0%,draw 40.0%/40.0%,main /100.0%,parse /60.0%");

  sp_test_browser_type (browser, "/pars");
  assert_page (FUNCTIONS, "parse /60.0%");
  assert_page (DETAILS, "Matched: 30 samples, 60.00%");
  sp_test_browser_press (browser, "Escape");

  sp_test_browser_point (browser, FRAME ("draw"), TRUE);
  assert_page (WIDTH ("draw") " == " WIDTH ("all"), "true");
}

static void
test_spans_are_cut_by_the_selection (void)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_metric (query, "trace");
  show (sp_test_document_new ("call app;early 500@0\ncall app;late 500@500\n"), query);
  assert_page (ONE ("#selection") ".textContent", "1.00 s");

  sp_test_browser_drag (browser, ONE (".chart"), 0.2, 0.6);
  assert_page (FUNCTIONS ".map(text => text.replace(/[\\d.]+/g, Math.round))",
               "early 75%/75%,late 25%/25%");
}

static void
test_names_stay_text (void)
{
  show (sp_test_document_with_names (sp_test_awkward_names), NULL);
  assert_page ("[window.ran, " ALL ("script, img") ".length]", ",2");
  assert_page ("document.title", sp_test_awkward_names[0]);
  assert_page (ALL (".name") ".some(cell => cell.title == document.title)", "true");
  assert_page (ONE ("#verdict") ".textContent.includes('<script>')", "true");

  sp_test_sh ("sysprof-cli export --format html -o page.html "
              "\"$SOURCE_ROOT/src/tests/formats/files/trace.json\"");
  open_page ();
  show (sp_test_document_new (""), NULL);
  assert_page (ONE (".headline") ".textContent", "cpu · 0 samples");
}

static void
record (const char *name, const char *arguments)
{
  sp_test_sh ("mkdir -p src && cp \"$WORKLOADS/two-parts.c\" \"$WORKLOADS/spin.h\" src &&"
              "sed -i 's|SPIN (ms);|& /* </script><img src=x> */|' src/two-parts.c &&"
              "cc -O1 -g -o two src/two-parts.c && sysprof-cli record -qf -o %s -- ./two %s",
              name, arguments);
}

static void
test_verdict_leads_to_the_source (void)
{
  record ("one", "100 0 0 1200");
  sp_test_sh (
      "sysprof-cli export one --format html -o page.html &&"
      "! \"$SOURCE_ROOT/src/tests/formats/unpack\" page.html | grep -a 'ms [*] 1000' &&"
      "sysprof-cli export one --with-source -o page.html 2>&1 | grep 'included .*/two-parts.c'");
  open_page ();

  assert_page (ONE ("#metric") ".value", "critical-path");
  assert_page (ONE (".quality") ".textContent.includes('Truncated')", "true");
  assert_page (ONE ("#verdict a") ".textContent.startsWith('sleeping in rest (two-parts.c:')",
               "true");
  assert_page (ALL ("img") ".length", "0");
  sp_test_browser_point (browser, ONE ("#verdict a"), TRUE);
  assert_page (ONE (".hottest") ".lastChild.textContent", "  usleep (ms * 1000);");
}

static void
test_source_travels_in_a_capture (void)
{
  record ("one", "200");
  sp_test_sh (
      "export='sysprof-cli export --with-source' && $export one -o with.syscap &&"
      "sysprof-cli export one -o without.syscap && ! grep -a 'SPIN (ms)' without.syscap &&"
      "touch -d tomorrow src/two-parts.c && $export one -o page.html 2>&1 | grep 'changed after' &&"
      "rm -r src two && $export with.syscap --time 0.. -o again.syscap && $export again.syscap -o "
      "last.syscap &&"
      "test $(grep -ac '^parse (long' last.syscap) = 1 &&"
      "sysprof-cli annotate last.syscap parse | grep '%% .*SPIN (ms)' &&"
      "sysprof-cli report last.syscap --view lines | grep 'SPIN (ms)' &&"
      "$export one -o flame.svg 2>&1 | grep 'needs the format html or syscap'");
}

static void
test_only_source_is_included (void)
{
  sp_test_sh ("echo hunter2 > key && printf 'events: Ir\\nfl=%%s/key\\nfn=f\\n1 5\\n' \"$PWD\" > "
              "callgrind.out &&"
              "sysprof-cli report callgrind.out --view lines | grep hunter2 &&"
              "sysprof-cli export callgrind.out --with-source -o out.syscap 2>&1 | grep 'not look "
              "like source' &&"
              "! grep -a hunter2 out.syscap");
}

static void
test_comparison (void)
{
  sp_test_sh ("printf 'main;<img/src=x>`|a 1000\\nmain;draw 3000\\n' > old && sed s/1000/3000/ old "
              "> '<img>' &&"
              "sysprof-cli diff old '<img>' --normalize none --html page.html");
  open_page ();

  assert_page (ONE (".headline") ".textContent.includes('+50%')", "true");
  assert_page (
      ALL (".rose") ".some(cell => cell.parentNode.textContent.includes('<img/src=x>`|a'))",
      "true");
  assert_page (NAMES (".filter(frame => frame.classList.contains('self-rose'))"), "<img/src=x>`|a");
  assert_page (ALL ("img") ".length", "0");

  sp_test_browser_point (browser, ONE ("#side"), TRUE);
  assert_page ("Math.round(100 * " WIDTH ("draw") " / " WIDTH ("all") ")", "75");
}

/* Each sample keeps the start of the stack before it, and about half of the stacks are new. */
static void
test_a_million_samples (void)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint32 metric = sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, 1000000);
  guint32 process =
      sp_document_builder_add_process (builder, 1, "app", NULL, SP_NO_ID, 0, G_MAXINT64);
  guint32 frames[5000], threads[16], stack[30] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    {
      g_autofree char *name = g_strdup_printf ("space::Class%u::method(int)", i);

      frames[i] = sp_document_builder_add_frame (
          builder, sp_document_builder_add_function (builder, 0, name, NULL), NULL, 0, 0, FALSE);
    }
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = sp_document_builder_add_thread (builder, process, (int) i + 1, "worker");

  for (gint64 i = 0; i < N_MANY; i++)
    {
      for (int depth = i % 1000 == 0 ? 5 : g_rand_int_range (random, 27, 30); depth < 30; depth++)
        stack[depth] = frames[(stack[depth - 1] * 7 + g_rand_int_range (random, 0, 8)) %
                              G_N_ELEMENTS (frames)];
      sp_document_builder_add_row (
          builder, metric, i * 62500, threads[g_rand_int_range (random, 0, 16)],
          sp_document_builder_add_stack (builder, stack, G_N_ELEMENTS (stack)), 1);
    }

  show (sp_document_builder_finish (builder, NULL, NULL), NULL);
  sp_test_sh ("size=$(wc -c < page.html) && echo \"# $size bytes\" >&2 && test $size -lt 10000000");
  assert_page (ONE (".frame title") ".textContent", "all (1,000,000 samples, 100.00%)");
}

int
main (int argc, char **argv)
{
  int status;

  sp_test_init (&argc, &argv);
  g_test_add_func ("/page/selects-time-threads-and-functions",
                   test_selects_time_threads_and_functions);
  g_test_add_func ("/page/spans-are-cut-by-the-selection", test_spans_are_cut_by_the_selection);
  g_test_add_func ("/page/names-stay-text", test_names_stay_text);
  g_test_add_func ("/page/verdict-leads-to-the-source", test_verdict_leads_to_the_source);
  g_test_add_func ("/page/source-travels-in-a-capture", test_source_travels_in_a_capture);
  g_test_add_func ("/page/only-source-is-included", test_only_source_is_included);
  g_test_add_func ("/page/comparison", test_comparison);
  g_test_add_func ("/page/a-million-samples", test_a_million_samples);

  browser = sp_test_browser_new ();
  status = g_test_run ();
  sp_test_browser_free (browser);
  return status;
}

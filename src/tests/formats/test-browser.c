/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-diff-svg.h"
#include "sp-test-browser.h"
#include "sp-test-formats.h"

#define PROFILE                                         \
  "app;main;parse;lex 3000\n"                           \
  "app;main;parse;parse;lex 1000\n"                     \
  "app;main;render;libc.so.6`memcpy 4999\n"             \
  "app;main;render;vector<int>::operator[](int) 1000\n" \
  "app;main;render;rare;lex 1\n"

static SpTestBrowser *browser;

static void
show (SpDocument *document)
{
  sp_test_export (document, NULL, SP_EXPORT_FORMAT_SVG, "flame.svg");
  sp_test_browser_open (browser, "flame.svg");
  g_object_unref (document);
}

static void
test_draws_in_proportion (void)
{
  show (sp_test_document_new (PROFILE));

  assert_page (NAMES (""),
               "all,app,main,parse,lex,parse,lex,render,memcpy,vector<int>::operator[](int)");
  assert_page ("[" WIDTH ("all") "," WIDTH ("parse") "," WIDTH ("render") "]", "976,390,586");
  assert_page ("[...document.querySelectorAll('.legend')].map(item => item.textContent)",
               "Program,Library,Process");
  assert_page ("performance.getEntriesByType('resource').length", "0");

  sp_test_browser_point (browser, FRAME ("memcpy"), FALSE);
  assert_page (
      DETAILS,
      "memcpy  ·  libc.so.6  ·  total 4,999 samples, 49.99%  ·  self 4,999 samples, 49.99%");

  sp_test_browser_resize (browser, 524, 700);
  assert_page (UNTIL (WIDTH ("all") " == 500"), "true");
  assert_page (FRAMES ".every(frame => frame.getBBox().width <= "
                      "frame.querySelector('rect').getBBox().width + 0.01)",
               "true");
  sp_test_browser_resize (browser, 1000, 700);
}

static void
test_zooms (void)
{
  show (sp_test_document_new (PROFILE));

  sp_test_browser_point (browser, FRAME ("parse"), TRUE);
  assert_page (NAMES ("") ".sort()", "all,app,lex,lex,main,parse,parse");
  assert_page ("[" WIDTH ("main") "," WIDTH ("parse") "," WIDTH ("lex") "]", "976,976,732");

  assert_page ("(history.back(), " UNTIL (WIDTH ("parse") " == 390") ")", "true");

  sp_test_browser_point (browser, FRAME ("render"), TRUE);
  assert_page (WIDTH ("render"), "976");
  sp_test_browser_point (browser, "document.getElementById('reset')", TRUE);
  assert_page (WIDTH ("render"), "586");
}

static void
test_zoom_reveals_what_was_too_narrow (void)
{
  show (sp_test_document_new ("app;big 99000\napp;small;most 995\napp;small;tiny 5\n"));

  assert_page (NAMES (""), "all,app,big,small,most");
  sp_test_browser_point (browser, FRAME ("small"), TRUE);
  assert_page (WIDTH ("tiny"), "5");
}

static void
test_works_from_the_keyboard (void)
{
  static const char *const keys[] = { "ArrowDown", "ArrowDown", "ArrowDown",
                                      "ArrowDown", "ArrowLeft", "Enter" };

  show (sp_test_document_new (PROFILE));

  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    sp_test_browser_press (browser, keys[i]);
  assert_page (WIDTH ("parse"), "976");

  sp_test_browser_press (browser, "Escape");
  assert_page (WIDTH ("parse"), "390");
}

static void
test_searches (void)
{
  static const char *const cases[][3] = {
    { "parse", "Matched: 4,000 samples, 40.00%", "parse,parse" },
    { "^lex$", "Matched: 4,001 samples, 40.01%", "lex,lex" },
    { "operator[](", "Matched: 1,000 samples, 10.00%", "vector<int>::operator[](int)" },
    { "Parse", "No match", "" },

  };

  show (sp_test_document_new (PROFILE));

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      sp_test_browser_press (browser, "/");
      sp_test_browser_type (browser, cases[i][0]);
      assert_page (NAMES (".filter(frame => frame.matches('.match'))"), cases[i][2]);
      assert_page (
          "(document.getElementById('frames').dispatchEvent(new Event('mouseleave')), " DETAILS ")",
          cases[i][1]);
      sp_test_browser_press (browser, "Escape");
      assert_page ("document.querySelectorAll('.match').length", "0");
    }

  sp_test_browser_open (browser, "flame.svg#search=mem&zoom=nonsense");
  assert_page (NAMES (".filter(frame => frame.matches('.match'))"), "memcpy");
}

static void
test_looks_past_templates (void)
{
  show (
      sp_test_document_new ("app;std::vector<int, std::allocator<int> >::push_back(int const&) 8\n"
                            "app;malloc 92\n"));

  assert_page (FRAMES ".at(-1).querySelector('text').textContent", "push_back");
  sp_test_browser_press (browser, "/");
  sp_test_browser_type (browser, "alloc");
  assert_page (NAMES (".filter(frame => frame.matches('.match'))"), "malloc");
}

static void
test_is_the_same_picture_without_scripts (void)
{
  const char *picture =
      FRAMES ".map(frame => [frame.className.baseVal, frame.textContent, "
             "frame.getBBox().x.toFixed(0), frame.getBBox().y, frame.getBBox().width.toFixed(0)])";
  g_autofree char *drawn = NULL;

  sp_test_browser_resize (browser, 1200, 700);
  show (sp_test_document_new (PROFILE));
  drawn = sp_test_browser_evaluate (browser, picture);

  sp_test_browser_allow_scripts (browser, FALSE);
  sp_test_browser_open (browser, "flame.svg");
  sp_test_browser_allow_scripts (browser, TRUE);
  assert_page ("document.getElementById('search')", "null");
  assert_page (picture, drawn);
  sp_test_browser_resize (browser, 1000, 700);
}

static void
test_names_stay_text (void)
{
  show (sp_test_document_with_names (sp_test_awkward_names));

  sp_test_browser_point (browser, FRAME ("Profile"), FALSE);
  assert_page ("[window.ran, document.querySelectorAll('script, img, parsererror').length]", ",1");
  assert_page ("document.title", sp_test_awkward_names[0]);
  assert_page (
      NAMES ("") ".slice(2).join('|')",
      "</text><script>window.ran=1</script>|Profile|]]><img src=\"x\" onerror='window.ran=1'/>|"
      "a&amp;b\\\"{s}%s|bad�|line�break�and�[31mescape�|関数_�");
}

static void
test_empty_and_very_deep (void)
{
  g_autoptr (GString) deep = g_string_new ("app");

  show (sp_test_document_new (""));
  assert_page ("document.getElementById('subtitle').textContent", "cpu · 0 samples");
  sp_test_browser_press (browser, "ArrowDown");

  for (guint i = 0; i < 2000; i++)
    g_string_append (deep, ";walk");
  show (sp_test_document_new (g_string_append (deep, " 1\n")->str));
  assert_page (FRAMES ".length", "2002");
  assert_page ("(scrollTo(0, 5000), scrollY)", "5000");
  assert_page (UNTIL ("document.getElementById('header').getBoundingClientRect().y == 0"), "true");
}

static SpCallgraph *
callgraph_new (const char *folded)
{
  g_autoptr (SpDocument) document = sp_test_document_new (folded);

  return sp_callgraph_new (document, NULL, NULL, NULL);
}

static void
test_comparison_colours_real_changes (void)
{
  g_autoptr (SpCallgraph) before =
      callgraph_new ("old;main;load;slower 2000\nold;main;steady 6000\nold;main;gone 2000\n");
  g_autoptr (SpCallgraph) after =
      callgraph_new ("new;main;load;slower.constprop.0 7900\nnew;main;steady 12100\n");
  g_autoptr (SpDiff) diff = sp_diff_new (before, after, SP_NORMALIZATION_TOTAL, NULL, NULL);
  g_autoptr (SpOutputFile) file = sp_output_file_new ("diff.svg", SP_OUTPUT_FLAGS_NONE, NULL);
  const char *frames =
      FRAMES ".slice(1).map(frame => `${frame.classList[1]} ${" TOOLTIP "}`).join('\\n')";

  g_assert_true (sp_diff_export_svg (diff, G_OUTPUT_STREAM (file), NULL, NULL));
  g_assert_true (sp_output_file_commit (file, NULL, NULL));
  sp_test_browser_open (browser, "diff.svg");

  assert_page (frames, "unchanged main (100.00% → 100.00%, +0.00 points)\n"
                       "total-rose load (20.00% → 39.50%, +19.50 points)\n"
                       "self-rose slower (20.00% → 39.50%, +19.50 points)\n"
                       "unchanged steady (60.00% → 60.50%, +0.50 points)");

  sp_test_browser_point (browser, "document.getElementById('side')", TRUE);
  assert_page ("[" WIDTH ("gone") "," FRAME ("gone") ".parentNode.classList[1]]", "195,self-fell");
}

/* Gives the page a file as its Browse button does, and waits for the table of functions. */
static void
assert_speedscope_shows (SpExportFormat format, const char *expected)
{
  g_autoptr (SpDocument) document = sp_test_document_new (PROFILE);
  g_autofree char *page =
      sp_test_output ("printf %%s " SP_TEST_SPEEDSCOPE "/index.html#view=sandwich");
  g_autofree char *drop = NULL;
  g_autofree char *encoded = NULL;
  g_autofree char *shown = NULL;

  sp_test_export (document, NULL, format, "profile");
  encoded = sp_test_output ("base64 -w0 profile");
  sp_test_browser_open (browser, page);

  drop = g_strdup_printf (
      UNTIL ("document.querySelector('input[type=file]')") ".then(() => {"
                                                           "  const input = "
                                                           "document.querySelector('input[type="
                                                           "file]'), transfer = new DataTransfer();"
                                                           "  transfer.items.add(new "
                                                           "File([atob('%s')], 'profile.json'));"
                                                           "  input.files = transfer.files;"
                                                           "  input.dispatchEvent(new "
                                                           "Event('change', { bubbles: true }));"
                                                           "})",
      encoded);
  g_free (sp_test_browser_evaluate (browser, drop));
  assert_page (UNTIL ("document.body.innerText.includes('memcpy')"), "true");
  shown = sp_test_browser_evaluate (browser, "document.body.innerText.replace(/\\s+/g, ' ')");
  sp_assert_contains (shown, expected);
}

static void
test_speedscope_opens_our_files (void)
{
  assert_speedscope_shows (SP_EXPORT_FORMAT_SPEEDSCOPE, "4,999 (50%) 4,999 (50%) memcpy");
  assert_speedscope_shows (SP_EXPORT_FORMAT_CHROME, "memcpy");
}

int
main (int argc, char **argv)
{
  int status;

  sp_test_init (&argc, &argv);
  g_test_add_func ("/browser/draws-in-proportion", test_draws_in_proportion);
  g_test_add_func ("/browser/zooms", test_zooms);
  g_test_add_func ("/browser/zoom-reveals-what-was-too-narrow",
                   test_zoom_reveals_what_was_too_narrow);
  g_test_add_func ("/browser/works-from-the-keyboard", test_works_from_the_keyboard);
  g_test_add_func ("/browser/searches", test_searches);
  g_test_add_func ("/browser/looks-past-templates", test_looks_past_templates);
  g_test_add_func ("/browser/is-the-same-picture-without-scripts",
                   test_is_the_same_picture_without_scripts);
  g_test_add_func ("/browser/names-stay-text", test_names_stay_text);
  g_test_add_func ("/browser/empty-and-very-deep", test_empty_and_very_deep);
  g_test_add_func ("/browser/comparison-colours-real-changes",
                   test_comparison_colours_real_changes);
  g_test_add_func ("/browser/speedscope-opens-our-files", test_speedscope_opens_our_files);

  browser = sp_test_browser_new ();
  status = g_test_run ();
  sp_test_browser_free (browser);
  return status;
}

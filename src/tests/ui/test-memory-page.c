/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-palette-private.h"
#include "memory/curves.h"
#include "sp-test-view.h"

static guint
table (guint ms)
{
  return 1024;
}

static guint
spike (guint ms)
{
  return ms >= 100 && ms < 300 ? 3072 : ms == 999;
}

static SpProfileView *
open_page (const char *page)
{
  return sp_test_view_open (
      curves_load ((const Curve[]){ { "load<b>", table }, { "decode", spike }, { 0 } }), page);
}

/* GLib keeps a size and its unit together. */
static char *
read_plain (SpProfileView *view, const char *name)
{
  GString *text = g_string_new (sp_test_view_read (view, name));

  g_string_replace (text, "\u00a0", " ", 0);
  return g_string_free (text, FALSE);
}

static void
assert_has (SpProfileView *view, const char *name, const char *expected)
{
  g_autofree char *text = read_plain (view, name);

  sp_assert_contains (text, expected);
}

static gboolean
has_layer_at (SpProfileView *view, double x, double y, guint layer)
{
  GtkWidget *chart = sp_test_find (view, "SpTimeChart");
  GdkRGBA color = sp_palette_mix (sp_palette_series (layer), sp_palette_paper (1), 0.2);
  GdkRGBA seen = sp_test_read_pixel (chart, x * gtk_widget_get_width (chart),
                                     y * gtk_widget_get_height (chart));

  return ABS (seen.red - color.red) + ABS (seen.green - color.green) +
             ABS (seen.blue - color.blue) <
         0.03;
}

static void
test_shows_heap (void)
{
  SpProfileView *view = open_page ("memory");

  assert_has (view, "figures",
              "Peak Heap\n4.0 MiB\nNot Freed\n1.0 MiB\nAllocated\n4.0 MiB\nBlocks\n4097\n");
  assert_has (view, "memory", "\t3.0 MiB\t1.0 KiB\t3.0 MiB\t3073\t");
  assert_has (view, "sizes", "≤ 1.0 KiB\t4097\t4.0 MiB");
  assert_shows (view, "layers", "decode\nload\n");

  g_assert_true (has_layer_at (view, 0.3, 0.5, 0));
  g_assert_true (has_layer_at (view, 0.3, 0.15, 1));
  g_assert_true (has_layer_at (view, 0.8, 0.78, 1));
  g_assert_false (has_layer_at (view, 0.8, 0.15, 1));
  sp_test_view_close (view);
}

static void
test_follows_range (void)
{
  SpProfileView *view = open_page ("memory");

  sp_view_state_set_time_range (view->state, 500 * MS, 900 * MS);
  assert_has (view, "figures", "Peak Heap\n1.0 MiB\n");
  assert_shows (view, "layers", "load\n");
  sp_test_view_close (view);
}

static void
test_hidden_function_charges_its_caller (void)
{
  SpProfileView *view = open_page ("memory");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "decode", NULL);
  sp_profile_view_set_query (view, query);
  assert_shows (view, "layers", "main\nload\n");
  sp_test_view_close (view);
}

static void
test_figure_leads_to_stacks (void)
{
  SpProfileView *view = open_page ("memory");

  sp_test_click (sp_test_find_named (view, "leaked"));
  sp_test_settle (view);
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");
  g_assert_cmpstr (sp_query_get_metric (sp_profile_view_get_query (view)), ==, "leaked");
  sp_test_view_close (view);
}

static void
test_summary_passes_over_wrappers (void)
{
  SpProfileView *view = open_page ("summary");
  const char *functions = sp_test_text (sp_test_find (view, "SpTable"));

  sp_assert_contains (functions, "\tdecode\t75.0%");
  sp_assert_lacks (functions, "xmalloc");
  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/memory-page/shows-heap", test_shows_heap);
  g_test_add_func ("/memory-page/follows-range", test_follows_range);
  g_test_add_func ("/memory-page/hidden-function", test_hidden_function_charges_its_caller);
  g_test_add_func ("/memory-page/figure-leads-to-stacks", test_figure_leads_to_stacks);
  g_test_add_func ("/memory-page/summary", test_summary_passes_over_wrappers);
  return g_test_run ();
}

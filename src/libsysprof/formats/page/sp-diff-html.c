/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/sp-diff-html.h"

#include "formats/page/sp-web-page-private.h"

static void
print_table (SpPrinter *out, const char *title, GVariantIter *rows)
{
  g_autofree const char **cells = NULL;
  const char *tag = "th";

  sp_print (out, "<section><h2>{x}</h2>\n<table class=\"changes\">\n", title);
  while (g_variant_iter_loop (rows, "^a&s", &cells))
    {
      sp_print (out, "<tr>");
      for (guint i = 0; cells[i] != NULL; i++)
        sp_print (out, "<{s}>{x}", tag, cells[i]);
      sp_print (out, "\n");
      tag = "td";
    }
  sp_print (out, "</table></section>\n");
}

static void
print_paragraph (SpPrinter *out, const char *text)
{
  g_auto (GStrv) parts = g_strsplit (text, "`", -1);

  sp_print (out, "<p>");
  for (guint i = 0; parts[i] != NULL; i++)
    sp_print (out, i % 2 == 1 ? "<code>{x}</code>" : "{x}", parts[i]);
  sp_print (out, "</p>\n");
}

static void
add_weights (SpWebPage *page)
{
  const SpFlame *flame = page->flame;

  sp_print (&page->json, ",\"unit\":{j},\"scales\":[{g},{g}]", sp_unit_to_string (flame->unit),
            flame->scales[0], flame->scales[1]);
  for (guint i = 0; i < flame->tree->nodes->len; i++)
    sp_block_buffer_put (&page->numbers, flame->node_colors[i]);
  for (guint side = 0; side < SP_NAME_TREE_SIDES; side++)
    for (guint i = 0; i < flame->tree->nodes->len; i++)
      sp_block_buffer_put (&page->numbers, sp_name_tree_get_node (flame->tree, i)->self[side]);
}

static SpDocument *
get_document (SpDiff *self, SpDiffSide side)
{
  return sp_callgraph_get_document (sp_diff_get_callgraph (self, side));
}

gboolean
sp_diff_export_html (SpDiff *self,
                     GVariant *report,
                     GOutputStream *stream,
                     GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (report);
  g_autoptr (GVariantIter) tables = NULL;
  g_autofree const char **notes = NULL;
  g_auto (SpPrinter) out = { 0 };
  g_auto (SpFlame) flame = { 0 };
  const char *verdict, *title;
  GVariantIter *rows;
  SpWebPage page;

  g_return_val_if_fail (SP_IS_DIFF (self), FALSE);
  g_return_val_if_fail (g_variant_is_of_type (report, G_VARIANT_TYPE ("(sa(saas)as)")), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  g_variant_get (owned, "(&sa(saas)^a&s)", &verdict, &tables, &notes);
  out = sp_printer_make (stream, cancellable);
  flame = sp_flame_make_for_diff (self, cancellable);
  page = sp_web_page_begin (&flame, &out);

  sp_print (&out, "<p class=\"headline\">{x}</p>\n", verdict);
  sp_web_page_print_warnings (&page, get_document (self, SP_DIFF_SIDE_BEFORE), "Before: ");
  sp_web_page_print_warnings (&page, get_document (self, SP_DIFF_SIDE_AFTER), "After: ");
  while (g_variant_iter_loop (tables, "(&saas)", &title, &rows))
    print_table (&out, title, rows);

  sp_print (
      &out,
      "<div id=\"bar\" class=\"drawn\"><button id=\"side\"></button><span id=\"selection\">{x}"
      "</span><input id=\"search\" type=\"search\" placeholder=\"Search\" "
      "aria-label=\"Search functions\"></div>\n",
      flame.subtitle);
  sp_web_page_print_flame (&page);

  sp_print (&out, "<section><h2>What this rests on</h2>\n");
  for (guint i = 0; notes[i] != NULL; i++)
    print_paragraph (&out, notes[i]);
  sp_print (&out, "</section>\n");
  sp_web_page_print_quality (&page, get_document (self, SP_DIFF_SIDE_BEFORE),
                             "Quality of the first profile before");
  sp_web_page_print_quality (&page, get_document (self, SP_DIFF_SIDE_AFTER),
                             "Quality of the first profile after");

  add_weights (&page);
  return sp_web_page_finish (&page, error);
}

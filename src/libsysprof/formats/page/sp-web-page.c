/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "formats/page/sp-web-page-private.h"

#include "analysis/sp-short-name.h"
#include "sp-gzip-stream.h"

#define COMPRESSION_LEVEL 6

static void
add_labels (SpWebPage *self)
{
  const SpNameTree *tree = self->flame->tree;
  g_autofree guint8 *colors = g_malloc0 (tree->labels->len);

  for (guint i = 0; i < tree->nodes->len; i++)
    colors[sp_name_tree_get_node (tree, i)->label] = self->flame->node_colors[i];

  sp_print (&self->json, ",\"labels\":[");
  for (guint i = 0; i < tree->labels->len; i++)
    {
      const SpNameLabel *label = sp_name_tree_get_label (tree, i);
      g_autofree char *short_name = sp_shorten_name (label->name, SP_SHORTENING_BARE);

      sp_print (&self->json, "{s}[{j},{j},{j},{u}]", i > 0 ? "," : "", label->name,
                g_str_equal (short_name, label->name) ? "" : short_name, label->module, colors[i]);
    }
  sp_print (&self->json, "]");
}

/* Each column comes whole, which compresses best. A depth is stored as the number of steps back up
 * from the node before, which is mostly 0.
 */
static void
add_tree (SpWebPage *self)
{
  const SpFlame *flame = self->flame;
  const SpNameNode *nodes = sp_name_tree_get_node (flame->tree, 0);
  guint n_nodes = flame->tree->nodes->len;

  sp_print (&self->json, "{\"nodeCount\":{u},\"styles\":[", n_nodes);
  for (guint i = 0; i < flame->n_colors; i++)
    sp_print (&self->json, "{s}{j}", i > 0 ? "," : "", flame->colors[i].style);
  sp_print (&self->json, "]");
  add_labels (self);

  for (guint i = 0; i < n_nodes; i++)
    sp_block_buffer_put (&self->numbers, i > 0 ? nodes[i - 1].depth + 1 - nodes[i].depth : 0);
  for (guint i = 0; i < n_nodes; i++)
    sp_block_buffer_put (&self->numbers, nodes[i].label);
}

SpWebPage
sp_web_page_begin (const SpFlame *flame, SpPrinter *out)
{
  SpWebPage self = { out, flame,
                     sp_printer_make (g_memory_output_stream_new_resizable (), out->cancellable) };

  sp_print (out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"Sysprof SP " PACKAGE_VERSION "\">\n"
            "<title>{x}</title>\n<style>\n",
            flame->title);
  sp_print_web_file (out, "flame/flame.css");
  sp_print_web_file (out, "page/page.css");
  sp_print (out, "</style>\n<body>\n<h1>{x}</h1>\n", flame->title);

  add_tree (&self);
  return self;
}

void
sp_web_page_print_warnings (SpWebPage *self, SpDocument *document, const char *side)
{
  const char *lead = side != NULL ? side : "";

  if (sp_document_get_damage (document) != NULL)
    sp_print (self->out, "<p class=\"warning\">{x}The file is damaged: {x}</p>\n", lead,
              sp_document_get_damage (document));

  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    if (sp_document_get_finding (document, i)->serious)
      sp_print (self->out, "<p class=\"warning\">{x}{x}</p>\n", lead,
                sp_document_get_finding (document, i)->summary);
}

void
sp_web_page_print_flame (SpWebPage *self)
{
  const SpFlame *flame = self->flame;
  gboolean used[G_MAXUINT8 + 1] = { FALSE };

  for (guint i = 0; i < flame->tree->nodes->len; i++)
    used[flame->node_colors[i]] = TRUE;

  sp_print (self->out, "<section class=\"drawn\">\n<div class=\"heading\"><h2>Flame graph</h2>\n");
  for (guint i = 0; i < flame->n_colors; i++)
    if (flame->colors[i].meaning != NULL && (used[i] || flame->is_comparison))
      sp_print (self->out,
                "<span class=\"key\"><svg class=\"{s}\" width=\"12\" height=\"12\">"
                "<rect width=\"12\" height=\"12\" rx=\"2\"/></svg>{x}</span>\n",
                flame->colors[i].style, flame->colors[i].meaning);

  sp_print (
      self->out,
      "<button id=\"reset\">Reset zoom</button></div>\n<p id=\"details\" role=\"status\"></p>\n"
      "<div id=\"graph\" tabindex=\"0\" role=\"application\" aria-label=\"Flame graph\">"
      "<svg width=\"100%\"><g id=\"frames\"/></svg></div>\n</section>\n");
}

static void
print_figure (SpWebPage *self, const char *name, guint64 count)
{
  g_autofree char *text = sp_format_weight (SP_UNIT_COUNT, (gint64) MIN (count, G_MAXINT64));

  sp_print (self->out, "<div><dt>{s}</dt><dd>{x}</dd></div>", name, text);
}

void
sp_web_page_print_quality (SpWebPage *self, SpDocument *document, const char *heading)
{
  const SpQuality *quality = sp_document_get_quality (document);
  const char *const *notices = sp_document_get_notices (document);

  sp_print (self->out, "<section class=\"quality\">\n<h2>{x}</h2>\n", heading);
  if (quality->samples > 0)
    {
      sp_print (self->out, "<dl>");
      print_figure (self, "Samples", quality->samples);
      print_figure (self, "Lost", quality->lost);
      print_figure (self, "Throttled", quality->throttled);
      print_figure (self, "Truncated", quality->truncated);
      print_figure (self, "Unnamed", quality->unnamed);
      print_figure (self, "Without a stack", quality->stackless);
      sp_print (self->out, "</dl>\n");
    }

  for (guint i = 0; i < sp_document_get_n_findings (document); i++)
    sp_print (self->out, "<p>{x} <span class=\"dim\">{x}</span></p>\n",
              sp_document_get_finding (document, i)->summary,
              sp_document_get_finding (document, i)->remedy ?: "");
  for (guint i = 0; notices[i] != NULL; i++)
    sp_print (self->out, "<p>{x}</p>\n", notices[i]);

  if (sp_document_get_n_findings (document) == 0 && sp_document_get_damage (document) == NULL)
    sp_print (self->out, "<p>No problems were found in the data.</p>\n");
  sp_print (self->out, "</section>\n");
}

static char *
pack_data (SpWebPage *self, GError **error)
{
  GMemoryOutputStream *json = G_MEMORY_OUTPUT_STREAM (self->json.stream);
  g_autoptr (GOutputStream) packed = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) gzip = sp_gzip_stream_new (packed, COMPRESSION_LEVEL);
  GCancellable *cancellable = self->out->cancellable;

  sp_printer_write (&self->json, "}", sizeof "}");
  if (!sp_printer_finish (&self->json, error) ||
      !g_output_stream_write_all (gzip, g_memory_output_stream_get_data (json),
                                  g_memory_output_stream_get_data_size (json), NULL, cancellable,
                                  error) ||
      !g_output_stream_write_all (gzip, self->numbers.data, self->numbers.size, NULL, cancellable,
                                  error) ||
      !g_output_stream_close (gzip, cancellable, error))
    return NULL;

  return g_base64_encode (g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (packed)),
                          g_memory_output_stream_get_data_size (G_MEMORY_OUTPUT_STREAM (packed)));
}

gboolean
sp_web_page_finish (SpWebPage *self, GError **error)
{
  static const char *const scripts[] = { "flame/flame.js",    "page/data.js",   "page/timeline.js",
                                         "page/functions.js", "page/source.js", "page/page.js" };
  g_autoptr (GOutputStream) json = self->json.stream;
  g_autofree char *data = pack_data (self, error);

  sp_printer_clear (&self->json);
  sp_block_buffer_clear (&self->numbers);
  if (data == NULL)
    return FALSE;

  sp_print (
      self->out,
      "<p id=\"waiting\" class=\"dim\">The graphs appear when this page's script has run.</p>\n"
      "<script id=\"data\" type=\"text/plain\">{s}</script>\n<script type=\"module\">\n",
      data);
  for (gsize i = 0; i < G_N_ELEMENTS (scripts); i++)
    sp_print_web_file (self->out, scripts[i]);
  sp_print (self->out, "</script>\n</html>\n");
  return sp_printer_finish (self->out, error);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The page of one profile. */

#include "analysis/annotate/sp-hot-sources-private.h"
#include "analysis/annotate/sp-line-costs.h"
#include "analysis/verdict/sp-verdict.h"
#include "document/pages/sp-pages-private.h"
#include "formats/page/sp-page-rows-private.h"
#include "formats/page/sp-web-page-private.h"
#include "formats/sp-format-private.h"

static void
print_verdict (SpWebPage *page, SpVerdict *verdict)
{
  sp_print (
      page->out,
      "<p class=\"headline\">{x}</p>\n<h2>{x}</h2>\n<table id=\"verdict\" data-metric=\"{x}\">\n",
      sp_verdict_get_headline (verdict), sp_verdict_get_heading (verdict),
      sp_verdict_get_metric (verdict));

  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    {
      const SpVerdictLine *line = sp_verdict_get_line (verdict, i);
      guint label =
          line->function != SP_NO_ID ? page->flame->tree->function_labels[line->function] : 0;

      sp_print (page->out, "<tr><td class=\"number\">{x}<td class=\"number\">{i}%<td>",
                line->amount, (int) (100 * line->share + 0.5));
      sp_print (page->out, label != 0 ? "<a href=\"#functions\" data-label=\"{u}\">" : "", label);
      sp_print (page->out, label != 0 ? "{x}</a>\n" : "{x}\n", line->text);
    }

  sp_print (page->out, "</table>\n");
  if (sp_verdict_get_remark (verdict) != NULL)
    sp_print (page->out, "<p>Also: {x}</p>\n", sp_verdict_get_remark (verdict));
}

static void
add_threads (SpWebPage *page, SpDocument *document, const SpPageRows *rows)
{
  sp_print (&page->json, ",\"start\":{l},\"step\":{l},\"stepCount\":{u},\"threads\":[", rows->start,
            rows->step, rows->n_steps);
  for (guint i = 0; i < rows->threads->len; i++)
    {
      const SpDocumentThread *thread =
          sp_document_get_thread (document, g_array_index (rows->threads, guint32, i));
      const SpDocumentProcess *process = sp_document_get_process (document, thread->process);

      sp_print (&page->json, "{s}[{j},{j},{i}]", i > 0 ? "," : "", process->title,
                g_str_equal (thread->name, process->name) ? "" : thread->name, thread->tid);
    }
  sp_print (&page->json, "]");
}

static void
add_lines (SpWebPage *page, SpCallgraph *callgraph, const GArray *sources)
{
  g_autoptr (GArray) lines = sp_callgraph_list_lines (callgraph, NULL, 0);
  guint n_written = 0;

  for (guint i = 0; i < lines->len; i++)
    for (guint source = 0; source < sources->len; source++)
      {
        const SpLineCost *line = &g_array_index (lines, SpLineCost, i);

        if (line->file == g_array_index (sources, SpHotSource, source).path)
          sp_print (&page->json, "{s}[{u},{u},{u},{l},{l}]", n_written++ > 0 ? "," : "", source,
                    line->line, page->flame->tree->function_labels[line->function], line->self,
                    line->total);
      }
}

static void
add_metrics (SpWebPage *page, GPtrArray *callgraphs, const GArray *sources)
{
  sp_print (&page->json, ",\"metrics\":[");
  for (guint i = 0; i < callgraphs->len; i++)
    {
      const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraphs->pdata[i]);

      sp_print (&page->json,
                "{s}{\"name\":{j},\"unit\":{j},\"period\":{l},\"hasTimes\":{i},\"lines\":[",
                i > 0 ? "," : "", metric->name, sp_unit_to_string (metric->unit), metric->period,
                sp_page_rows_have_times (callgraphs->pdata[i]));
      if (sources != NULL)
        add_lines (page, callgraphs->pdata[i], sources);
      sp_print (&page->json, "]}");
    }

  sp_print (&page->json, "],\"sources\":[");
  for (guint i = 0; sources != NULL && i < sources->len; i++)
    sp_print (&page->json, "{s}[{j},{j}]", i > 0 ? "," : "",
              g_array_index (sources, SpHotSource, i).path,
              g_array_index (sources, SpHotSource, i).text->text);
  sp_print (&page->json, "]");
}

static void
print_views (SpWebPage *page)
{
  sp_print (page->out,
            "<div id=\"bar\" class=\"drawn\"><select id=\"metric\" aria-label=\"Metric\"></select>"
            "<span id=\"selection\" role=\"status\"></span><button id=\"all\">Show all</button>"
            "<input id=\"search\" type=\"search\" placeholder=\"Search\" aria-label=\"Search "
            "functions\"></div>\n"
            "<section class=\"drawn\"><div class=\"heading\"><h2>Threads</h2><span id=\"how\" "
            "class=\"key\"></span></div><div id=\"timeline\"></div></section>\n");
  sp_web_page_print_flame (page);
  sp_print (page->out,
            "<section class=\"drawn\" id=\"functions\"><h2>Functions</h2><div class=\"panes\">"
            "<div id=\"list\"></div><div id=\"source\" hidden></div></div></section>\n");
}

/* The verdict is about the whole recording, and would name what a filter is meant to leave out. */
static gboolean
has_verdict (const SpQuery *query)
{
  return sp_query_get_metric (query) == NULL && sp_query_get_n_filters (query) == 0 &&
         !sp_query_get_time_range (query, NULL, NULL);
}

/* It is the sum of `cpu` and `off-cpu`, and would make the page half as large again. */
static void
drop_wall_time (GPtrArray *callgraphs, SpVerdict *verdict)
{
  if (verdict != NULL && (g_strcmp0 (sp_verdict_get_metric (verdict), "wall") == 0 ||
                          g_strcmp0 (sp_verdict_get_subject (verdict), "wall") == 0))
    return;

  for (guint i = 1; i < callgraphs->len; i++)
    if (g_str_equal (sp_callgraph_get_metric (callgraphs->pdata[i])->name, "wall"))
      g_ptr_array_remove_index (callgraphs, i);
}

gboolean
sp_export_html (const SpExport *export, GError **error)
{
  SpDocument *document = export->document;
  g_autoptr (GPtrArray) callgraphs =
      sp_export_run_queries (document, export->query, sp_query_get_metric (export->query) == NULL,
                             export->cancellable, error);
  g_auto (SpPrinter) out = sp_printer_make (export->stream, export->cancellable);
  g_autoptr (SpVerdict) verdict = NULL;
  g_auto (SpPageRows) rows = { 0 };
  g_auto (SpFlame) flame = { 0 };
  SpNameTree *tree;
  SpWebPage page;

  if (callgraphs == NULL)
    return FALSE;

  if (has_verdict (export->query))
    verdict = sp_verdict_new (document);
  drop_wall_time (callgraphs, verdict);

  rows = sp_page_rows_make (callgraphs, &tree, export->cancellable);
  flame = sp_flame_make (callgraphs->pdata[0], tree);
  page = sp_web_page_begin (&flame, &out);

  if (verdict != NULL && sp_verdict_get_n_lines (verdict) > 0)
    {
      print_verdict (&page, verdict);
      sp_print (&page.json, ",\"subject\":{j}", sp_verdict_get_subject (verdict));
    }
  else
    sp_print (&out, "<p class=\"headline\">{x}</p>\n", flame.subtitle);

  sp_web_page_print_warnings (&page, document, NULL);
  print_views (&page);
  sp_web_page_print_quality (&page, document, "Quality");

  add_threads (&page, document, &rows);
  add_metrics (&page, callgraphs, export->sources);
  sp_page_rows_encode (&rows, tree, &page.numbers);
  return sp_web_page_finish (&page, error) && sp_document_check_pages (document, error);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "core/sp-waiting-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-chart-canvas-private.h"
#include "graphs/sp-graph-pages-private.h"

typedef struct
{
  SpDocument *document;
  SpQuery *query; /* has a metric that suits a chart, and no time range */
  SpCallChart *chart;
  SpCallgraph *callgraph;
} Build;

struct _SpChartPage
{
  SpPage parent_instance;

  SpChartCanvas *canvas;
  SpWorker builder;
  Build *wanted; /* the latest request; its chart is set when it is ready */
};

G_DEFINE_FINAL_TYPE (SpChartPage, sp_chart_page, SP_TYPE_PAGE)

/* The chosen metric if it has spans, or else the one that tells most of what threads did, or NULL.
 */
static const SpDocumentMetric *
find_metric (SpViewState *state)
{
  SpDocument *document = sp_view_state_get_document (state);
  const SpDocumentMetric *chosen = sp_callgraph_get_metric (sp_view_state_get_callgraph (state));
  const SpDocumentMetric *preferred[] = { chosen->has_spans ? chosen : NULL,
                                          sp_document_lookup_metric (document, "trace", NULL),
                                          sp_document_lookup_metric (document, "wall", NULL),
                                          chosen };

  for (guint i = 0; i < G_N_ELEMENTS (preferred) + sp_document_get_n_metrics (document); i++)
    {
      const SpDocumentMetric *metric =
          i < G_N_ELEMENTS (preferred)
              ? preferred[i]
              : sp_document_get_metric (document, i - G_N_ELEMENTS (preferred));

      if (metric != NULL && metric->n_rows > 0 && sp_call_chart_suits (document, metric))
        return metric;
    }

  return NULL;
}

static Build *
build_new (SpDocument *document, const SpQuery *query, SpCallChart *chart)
{
  Build *build = g_new (Build, 1);

  *build = (Build){ g_object_ref (document), sp_query_copy (query),
                    chart != NULL ? g_object_ref (chart) : NULL };

  return build;
}

static void
build_free (gpointer data)
{
  g_autofree Build *build = data;

  g_object_unref (build->document);
  sp_query_free (build->query);
  g_clear_object (&build->chart);
  g_clear_object (&build->callgraph);
}

static void
run_build (gpointer data, GCancellable *cancellable)
{
  Build *build = data;

  build->callgraph = sp_callgraph_new (build->document, build->query, cancellable, NULL);
  if (build->chart == NULL && build->callgraph != NULL)
    build->chart = sp_call_chart_new_for_callgraph (build->callgraph, cancellable, NULL);
}

static void
build_done (gpointer owner, gpointer data)
{
  SpChartPage *self = owner;
  Build *build = data;

  if (build->chart == NULL || build->callgraph == NULL)
    return;

  g_set_object (&self->wanted->chart, build->chart);
  sp_chart_canvas_set_chart (self->canvas, build->chart, build->callgraph);
}

static gboolean
sp_chart_page_has_data (SpPage *page)
{
  return find_metric (sp_page_get_state (page)) != NULL;
}

static void
sp_chart_page_update (SpPage *page, SpChange changes)
{
  SpChartPage *self = SP_CHART_PAGE (page);
  SpViewState *state = sp_page_get_state (page);
  SpDocument *document = sp_view_state_get_document (state);
  g_autoptr (SpQuery) query =
      sp_query_copy (sp_callgraph_get_query (sp_view_state_get_callgraph (state)));
  const SpDocumentMetric *metric = find_metric (state);
  Build *old = self->wanted;
  SpCallChart *chart = NULL;

  if (metric == NULL)
    return;

  sp_query_set_metric (query, metric->name);
  sp_query_set_time_range (query, G_MININT64, G_MAXINT64);

  if (old != NULL && old->document == document && sp_query_equal (old->query, query))
    return;

  /* Each thread has a critical path of its own. */
  if (old != NULL && old->document == document && !sp_metric_is_path (metric->name) &&
      g_str_equal (sp_query_get_metric (old->query), metric->name))
    chart = old->chart;

  self->wanted = build_new (document, query, chart);
  sp_worker_start (&self->builder, state, run_build, build_done, self,
                   build_new (document, query, chart), build_free);
  sp_worker_discard (old, build_free);
}

/* Switch the query to the chart's metric, so that the timeline and the amounts around the chart
 * measure what it shows.
 */
static void
sp_chart_page_map (GtkWidget *widget)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (widget));
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (state));
  SpCallgraph *callgraph = sp_view_state_get_callgraph (state);
  const SpDocumentMetric *metric = callgraph != NULL ? find_metric (state) : NULL;

  GTK_WIDGET_CLASS (sp_chart_page_parent_class)->map (widget);

  if (metric != NULL && metric != sp_callgraph_get_metric (callgraph))
    {
      sp_query_set_metric (query, metric->name);
      sp_view_state_set_query (state, query);
    }
}

static void
sp_chart_page_constructed (GObject *object)
{
  SpChartPage *self = SP_CHART_PAGE (object);
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *hint = g_object_new (GTK_TYPE_LABEL, "label",
                                  _("Ctrl+scroll to zoom, drag to pan"), "ellipsize",
                                     PANGO_ELLIPSIZE_END, "margin-start", 6, NULL);
  SpStatusBar *bar = sp_status_bar_new (state);

  G_OBJECT_CLASS (sp_chart_page_parent_class)->constructed (object);

  gtk_widget_set_css_classes (hint, (const char *[]){ "caption", "dim-label", NULL });
  sp_status_bar_add_control (bar, hint);
  self->canvas = sp_chart_canvas_new (state);
  gtk_box_append (GTK_BOX (box), sp_canvas_wrap (SP_CANVAS (self->canvas)));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (bar));
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_chart_page_dispose (GObject *object)
{
  SpChartPage *self = SP_CHART_PAGE (object);

  sp_worker_cancel (&self->builder);
  sp_worker_discard (g_steal_pointer (&self->wanted), build_free);
  if (self->canvas != NULL)
    sp_canvas_destroy (SP_CANVAS (g_steal_pointer (&self->canvas)));

  G_OBJECT_CLASS (sp_chart_page_parent_class)->dispose (object);
}

static void
sp_chart_page_class_init (SpChartPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_chart_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_chart_page_dispose;
  GTK_WIDGET_CLASS (klass)->map = sp_chart_page_map;
  page_class->name = "flame-chart";
  page_class->title = N_ ("Flame Chart");
  page_class->has_data = sp_chart_page_has_data;
  page_class->update = sp_chart_page_update;
}

static void
sp_chart_page_init (SpChartPage *self)
{
}

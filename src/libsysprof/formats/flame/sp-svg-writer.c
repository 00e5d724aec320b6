/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/flame/sp-flame-private.h"
#include "formats/sp-format-private.h"

#define COLOR_PROCESS (SP_CODE_KIND_WAITING + 1)
#define COLOR_ROOT (SP_CODE_KIND_WAITING + 2)

static const SpFlameColor colors[] = {
  [SP_CODE_KIND_OTHER] = { "other", "Other" },
  [SP_CODE_KIND_PROGRAM] = { "program", "Program" },
  [SP_CODE_KIND_LIBRARY] = { "library", "Library" },
  [SP_CODE_KIND_KERNEL] = { "kernel", "Kernel" },
  [SP_CODE_KIND_JIT] = { "jit", "JIT" },
  [SP_CODE_KIND_WAITING] = { "waiting", "Waiting" },
  [COLOR_PROCESS] = { "process", "Process" },
  [COLOR_ROOT] = { "process", NULL },
};

static guint8
choose_color (const SpNameTree *tree, const SpNameNode *node)
{
  const SpNameLabel *label = sp_name_tree_get_label (tree, node->label);

  if (node->depth == 0)
    return COLOR_ROOT;

  return label->is_process ? COLOR_PROCESS : label->kind;
}

/* The SVG file is viewed without Sysprof, so it must itself say what is missing from the profile.
 */
static char *
describe (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);
  const SpQuality *quality = sp_document_get_quality (document);
  g_autofree char *total = sp_format_weight (metric->unit, sp_callgraph_get_total (callgraph));
  g_autofree char *whole = sp_format_weight (metric->unit, metric->total);
  g_autofree char *lost = sp_format_weight (SP_UNIT_SAMPLES, quality->lost);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s · %s", metric->name, total);
  if (sp_callgraph_get_total (callgraph) != metric->total)
    g_string_append_printf (text, ", selected from %s", whole);
  if (quality->lost > 0)
    g_string_append_printf (text, " · %s lost while recording", lost);
  if (sp_document_get_damage (document) != NULL)
    g_string_append (text, " · from a damaged file");

  return g_string_free (text, FALSE);
}

SpFlame
sp_flame_make (SpCallgraph *callgraph, SpNameTree *tree)
{
  SpFlame flame = {
    .tree = tree,
    .title = g_strdup (sp_export_get_title (callgraph)),
    .subtitle = describe (callgraph),
    .unit = sp_callgraph_get_metric (callgraph)->unit,
    .scales = { 1.0 / MAX (1, sp_callgraph_get_total (callgraph)) },
    .colors = colors,
    .n_colors = G_N_ELEMENTS (colors),
    .node_colors = g_malloc (tree->nodes->len),
  };

  for (guint i = 0; i < tree->nodes->len; i++)
    flame.node_colors[i] = choose_color (tree, sp_name_tree_get_node (tree, i));

  return flame;
}

void
sp_write_svg (SpCallgraph *callgraph, SpPrinter *out)
{
  g_auto (SpFlame) flame =
      sp_flame_make (callgraph, sp_name_tree_new (callgraph, NULL, out->cancellable));

  sp_flame_write (&flame, out);
}

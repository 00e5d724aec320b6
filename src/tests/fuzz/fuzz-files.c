/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>
#include <zstd.h>

#include "blocks/sp-block-copy-private.h"
#include "blocks/sp-waits-block-private.h"
#include "fuzz.h"

/* Whole files, through the loader and on into the views and exporters. */

static SpSymbolOptions *
get_options (void)
{
  static SpSymbolOptions *options;

  if (options == NULL)
    {
      options = sp_symbol_options_new ();
      sp_symbol_options_set_debuginfod (options, FALSE);
      sp_symbol_options_set_inlines (options, FALSE);
    }
  return options;
}

/* The heap is never larger within a range than its peak there. */
static void
use_heap (SpDocument *document, const SpQuery *peak)
{
  g_autoptr (SpQuery) query = sp_query_copy (peak);
  g_autoptr (SpHeapHistory) history = NULL;
  g_autoptr (SpCallgraph) graph = NULL;

  sp_query_set_time_range (query, sp_document_get_duration (document) / 3, G_MAXINT64);
  graph = sp_callgraph_new (document, query, NULL, NULL);
  history = sp_heap_history_new (document, query, 2, NULL, NULL);
  g_assert_true (sp_document_get_n_runs (document) > 1 ||
                 sp_callgraph_get_metric (graph) ==
                     sp_document_lookup_metric (document, "peak", NULL) ||
                 sp_heap_history_get_totals (history, NULL)[1] <= sp_callgraph_get_total (graph));
}

static void
use_metric (SpDocument *document, const SpDocumentMetric *metric, gsize choice)
{
  g_autoptr (GOutputStream) output = g_memory_output_stream_new_resizable ();
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallgraph) graph = NULL;
  g_autoptr (SpCallTree) tree = NULL;
  g_autoptr (SpCallChart) chart = NULL;
  g_autoptr (SpLanes) lanes = NULL;
  g_autoptr (GArray) commands = NULL;
  g_autoptr (GArray) lines = NULL;
  const SpCost *costs;
  gint64 sum = 0;
  guint n_costs;

  sp_query_set_metric (query, metric->name);
  sp_query_set_collapse_recursion (query, choice % 2);
  sp_query_set_own_code_only (query, choice % 5 == 0);
  if ((graph = sp_callgraph_new (document, query, NULL, NULL)) == NULL)
    return;

  /* Two metrics may have one name. */
  metric = sp_callgraph_get_metric (graph);
  costs = sp_callgraph_get_costs (graph, SP_COST_KIND_FUNCTION, &n_costs);
  for (guint i = 0; i < n_costs; i++)
    {
      g_assert_true (
          g_utf8_validate (sp_document_get_function (document, costs[i].id)->name, -1, NULL));
      sum += costs[i].self;
    }
  g_assert_cmpint (sum, ==, sp_callgraph_get_total (graph));

  tree = sp_call_tree_new (graph, 0, SP_NO_ID, NULL, NULL);
  lanes = sp_lanes_new (document, query, NULL, NULL);
  chart = sp_call_chart_new (document, metric->name, NULL, NULL);
  commands = sp_callgraph_list_commands (graph);
  lines = sp_callgraph_list_lines (graph, NULL, 0);
  g_assert_true (sum == 0 || (commands->len > 0 && lines->len > 0));
  g_assert_true (tree == NULL || sp_call_tree_get_root (tree)->total == sum);
  g_assert_true (lanes == NULL || sp_lanes_get_metric (lanes) == metric);
  g_assert_true (chart == NULL || sp_call_chart_suits (document, metric) || metric->n_rows == 0);

  if (g_str_equal (metric->name, "peak") && sp_document_has_heap_history (document))
    use_heap (document, query);

  /* A capture has a frame for each sample, and a weight may stand for millions. */
  choice %= SP_EXPORT_FORMAT_FIREFOX + 1;
  if (choice != SP_EXPORT_FORMAT_SYSCAP || sum < 10000)
    sp_document_export (document, query, choice, output, NULL, NULL);
}

static void
use (SpDocument *document, const GError *error, gsize choice)
{
  g_autoptr (SpVerdict) verdict = NULL;
  SpWait wait;

  g_assert_true ((document == NULL) != (error == NULL));
  if (document == NULL)
    return;

  verdict = sp_verdict_new (document);
  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    g_assert_true (g_utf8_validate (sp_verdict_get_line (verdict, i)->text, -1, NULL));
  for (gsize i = 0; i < sp_document_get_n_waits (document); i++)
    sp_document_read_wait (document, i, &wait);

  use_metric (document,
              sp_document_get_metric (document, choice / 8 % sp_document_get_n_metrics (document)),
              choice);
}

void
fuzz_file (const guint8 *data, gsize size)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fuzz_fill (data, size));
  g_autoptr (GError) error = NULL;
  g_autoptr (SpDocument) document =
      sp_document_new_from_file (path, get_options (), NULL, NULL, NULL, &error);

  use (document, error, size + (size > 0 ? data[size / 2] : 0));
}

static void
check_stack (gint64 time, const guint64 *addresses, guint n_addresses, gpointer user_data)
{
  g_assert_nonnull (addresses);
  g_assert_cmpuint (n_addresses, <=, SP_MAX_STACK_DEPTH);
}

static gint32
keep_tid (gint32 tid, gpointer user_data)
{
  g_assert_cmpint (tid, >, 0);
  return tid;
}

/* What a merge does with a block. Only a thread id with needless bytes can change its size. */
static void
copy_block (const char *path, SpCursor bytes)
{
  static const SpBlockCopyFuncs funcs = { check_stack, keep_tid };
  g_auto (SpBlockBuffer) copy = { 0 };
  SpBlockKind kind;

  if (sp_block_kind_from_path (path, &kind))
    sp_block_copy (kind, 2000, bytes, &funcs, NULL, &copy);
  g_assert_cmpuint (copy.size, <=, sp_cursor_left (&bytes));
}

/* Gives the threads 10 to 12 waits for facts to be about: they take turns at running. */
static void
add_waits (SpCaptureWriter *writer)
{
  g_auto (SpBlockEncoder) encoder = { 0 };

  sp_block_encoder_begin (&encoder, SP_BLOCK_WAITS, 2000, 0);
  for (guint i = 0; i < 12; i++)
    {
      guint64 tid = sp_block_encode_tid (10, 10 + i % 3);

      sp_waits_encoder_put (&encoder, tid, 2000 + 10 * i, 10, SP_SPAN_RUNNING, NULL);
      sp_waits_encoder_put (&encoder, tid, 2010 + 10 * i, 20, SP_SPAN_BLOCKED,
                            &(SpBlockStack){ 0, i == 0, FALSE, 1, (guint64[]){ 0x401000 } });
    }
  sp_block_encoder_write (&encoder, writer, 10, &(guint){ 1 });
}

/* The first byte picks one of our extensions, and the rest is its content. */
void
fuzz_block (const guint8 *data, gsize size)
{
  static const char *const kinds[] = { "names", "calls",       "heap",   "marks", "waits",
                                       "rows",  "__symbols__", "causes", "memory" };
  static const guint64 stack[] = { 0x401000, 0x401100 };
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GError) error = NULL;
  const char *kind;

  if (size == 0)
    return;

  kind = kinds[data[0] % G_N_ELEMENTS (kinds)];
  sp_capture_writer_set_time_range (writer, 1000, 2000000000);
  if (g_str_equal (kind, "waits") || g_str_equal (kind, "causes"))
    sp_capture_writer_add_metadata (writer, 1000, -1, -1, "sp.recording.1",
                                    size % 2 ? "target=command\nwaits=timed\n"
                                             : "target=pids\nwaits=sampled\n");
  sp_capture_writer_add_process (writer, 1000, -1, 10, "program");
  sp_capture_writer_add_map (writer, 1000, -1, 10, 0x400000, 0x500000, 0, 0, "/program", NULL);
  sp_capture_writer_add_sample (writer, 2000, 0, 10, 10, stack, G_N_ELEMENTS (stack));
  if (g_str_equal (kind, "causes"))
    add_waits (writer);

  if (g_str_equal (kind, "names"))
    {
      g_autofree guint8 *packed = g_malloc (ZSTD_compressBound (size));

      sp_capture_writer_add_block (
          writer, 2000, kind, 1, packed,
          ZSTD_compress (packed, ZSTD_compressBound (size), data + 1, size - 1, 1));
    }
  else
    {
      g_autofree char *path = kind[0] == '_'
                                  ? g_strdup (kind)
                                  : g_strconcat (SP_CAPTURE_BLOCK_PREFIX, kind, "/1/0", NULL);

      sp_capture_writer_add_file (writer, 2000, -1, 10, path, data + 1, size - 1);
      copy_block (path, sp_cursor_make (data + 1, size - 1));
    }

  document = sp_document_new_from_writer (writer, get_options (), NULL, NULL, NULL, &error);
  use (document, error, size + data[0]);
}

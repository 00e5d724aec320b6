/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>
#include <unistd.h>

#include "formats/sp-test-formats.h"

#define N_SEEDS 24
#define MS G_GINT64_CONSTANT (1000000)

static char *
random_text (GRand *rand, guint max_length)
{
  char *text = g_malloc0 (max_length + 1);

  for (guint i = g_rand_int_range (rand, 0, max_length); i > 0; i--)
    text[i - 1] = g_rand_int_range (rand, ' ', '~');
  return text;
}

/* Writes the frame that @seed stands for, or with @frame asserts that it is that frame. */
static void
write_or_check (guint32 seed, SpCaptureWriter *writer, const SpCaptureFrame *frame)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  g_autofree char *text = random_text (rand, 300);
  g_autofree char *name = random_text (rand, 23);
  gint64 time = g_rand_int (rand);
  int cpu = g_rand_int_range (rand, -1, 512), pid = g_rand_int_range (rand, -1, G_MAXINT32);
  guint n_numbers = g_rand_int_range (rand, 0, 200), kind = g_rand_int_range (rand, 0, 5);
  guint64 numbers[200];

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    numbers[i] = (guint64) g_rand_int (rand) << 31 ^ g_rand_int (rand);

  if (frame == NULL)
    {
      g_assert_true (
          kind == 0   ? sp_capture_writer_add_sample (writer, time, cpu, pid, 7, numbers, n_numbers)
          : kind == 1 ? sp_capture_writer_add_map (writer, time, cpu, pid, numbers[0], numbers[1],
                                                   numbers[2], numbers[3], text, NULL)
          : kind == 2 ? sp_capture_writer_add_process (writer, time, cpu, pid, text)
          : kind == 3
              ? sp_capture_writer_add_mark (writer, time, cpu, pid, numbers[0], name, name, text)
              : sp_capture_writer_add_log (writer, time, cpu, pid, 16, name, text));
      return;
    }

  g_assert_true (frame->time == time && frame->cpu == cpu && frame->pid == pid);
  if (kind == 0)
    {
      const SpCaptureSample *sample = (const void *) frame;

      g_assert_cmpmem (sample->addresses, sample->n_addresses * 8, numbers, n_numbers * 8);
    }
  else if (kind == 1)
    {
      const SpCaptureMap *map = (const void *) frame;

      g_assert_cmpmem (&map->start, 32, numbers, 32);
      g_assert_cmpstr (map->path, ==, text);
    }
  else if (kind == 2)
    g_assert_cmpstr (((const SpCaptureProcess *) frame)->cmdline, ==, text);
  else if (kind == 3)
    {
      const SpCaptureMark *mark = (const void *) frame;

      g_assert_cmpint (mark->duration, ==, numbers[0]);
      g_assert_true (g_str_equal (mark->group, name) && g_str_equal (mark->name, name));
      g_assert_cmpstr (mark->message, ==, text);
    }
  else
    g_assert_cmpstr (((const SpCaptureLog *) frame)->message, ==, text);
}

static void
test_write_then_read (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpCaptureReader) reader = NULL;
  const SpCaptureFrame *frame;
  guint32 seed;

  for (seed = 0; seed < 5000; seed++)
    write_or_check (seed, writer, NULL);

  reader = sp_capture_writer_create_reader (writer);
  for (seed = 0; (frame = sp_capture_reader_next (reader)) != NULL; seed++)
    write_or_check (seed, NULL, frame);
  g_assert_cmpuint (seed, ==, 5000);
  g_assert_null (sp_capture_reader_get_damage (reader, NULL));
}

static SpDocument *
random_document (guint32 seed)
{
  g_autofree char *folded = sp_test_random_folded (seed, 20 + 20 * seed, seed % 2);

  return sp_test_document_new (folded);
}

static gint64
get_total (SpDocument *document, const SpQuery *query)
{
  g_autoptr (SpCallgraph) graph = sp_callgraph_new (document, query, NULL, NULL);

  for (SpCostKind kind = SP_COST_KIND_FUNCTION; kind <= SP_COST_KIND_THREAD; kind++)
    {
      guint n_costs;
      const SpCost *costs = sp_callgraph_get_costs (graph, kind, &n_costs);
      gint64 sum = 0;

      for (guint i = 0; i < n_costs; i++)
        {
          g_assert_cmpint (costs[i].self, <=, costs[i].total);
          g_assert_cmpint (costs[i].total, <=, sp_callgraph_get_total (graph));
          sum += costs[i].self;
        }
      g_assert_cmpint (sum, ==, sp_callgraph_get_total (graph));
    }

  return sp_callgraph_get_total (graph);
}

static void
test_self_weights_add_up (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (SpDocument) document = random_document (seed);
      g_autoptr (SpQuery) query = sp_query_new ();

      sp_query_set_inlines (query, seed & 2);
      sp_query_set_collapse_recursion (query, seed & 4);
      if (seed & 8)
        sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "[a-d]", NULL);
      g_assert_cmpint (get_total (document, query), ==,
                       sp_document_get_metric (document, 0)->total);
    }
}

static void
assert_halves_add_up (SpDocument *document, guint32 seed)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  for (guint id = 0; id < sp_document_get_n_metrics (document); id++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (document, id);
      g_autoptr (SpQuery) query = sp_query_new ();
      gint64 cut = g_rand_double (rand) * sp_document_get_duration (document), before, after;

      /* The very time of a row is the likeliest to go wrong. */
      if (seed % 3 == 0 && metric->n_rows > 0)
        cut = metric->times[g_rand_int_range (rand, 0, metric->n_rows)];

      sp_query_set_metric (query, metric->name);
      sp_query_set_time_range (query, G_MININT64, cut);
      before = get_total (document, query);
      sp_query_set_time_range (query, cut, G_MAXINT64);
      after = get_total (document, query);

      /* Each half has a peak of its own. */
      g_assert_cmpint (g_str_equal (metric->name, "peak") ? MAX (before, after) : before + after,
                       ==, metric->total);
    }
}

static void
test_halves_add_up (void)
{
  g_autoptr (SpDocument) recorded = sp_test_open ("recorded");

  g_assert_cmpuint (sp_document_get_n_metrics (recorded), >=, 11);
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (SpDocument) document = random_document (seed);

      assert_halves_add_up (document, seed);
      assert_halves_add_up (recorded, seed);
    }
}

static void
test_export_then_import (void)
{
  static const SpExportFormat formats[] = { SP_EXPORT_FORMAT_FOLDED, SP_EXPORT_FORMAT_PPROF,
                                            SP_EXPORT_FORMAT_SYSCAP };

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
      {
        g_autoptr (SpDocument) document = random_document (seed);
        g_autoptr (SpQuery) query = sp_query_new ();
        g_autoptr (SpDocument) copy = NULL;
        g_autofree char *expected = NULL;

        if (seed % 3 == 0)
          sp_query_set_time_range (query, 0, (10 + 10 * seed) * MS);
        expected = sp_test_document_fold (document, query);
        sp_test_export (document, query, formats[i], "copy");
        copy = sp_test_open ("copy");
        g_assert_cmpint (get_total (copy, NULL), ==, get_total (document, query));

        /* Folded text has no processes, so their names come back as the outermost functions. */
        if (formats[i] == SP_EXPORT_FORMAT_FOLDED)
          {
            g_autofree char *text = sp_test_fold (document, query);

            sp_assert_exports (copy, text);
          }
        else
          sp_assert_folded (copy, NULL, expected);
      }
}

/* What is read of a shorter file is never more than what is read of a longer one. */
static void
test_cut_at_any_byte (void)
{
  g_autoptr (SpSymbolOptions) options = sp_symbol_options_new ();
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree char *size_text = sp_test_output ("cp recorded cut && stat -c %%s cut");
  gint64 size = g_ascii_strtoll (size_text, NULL, 10), last_rows = G_MAXINT64;
  const int stride = size / 150;

  sp_symbol_options_set_inlines (options, FALSE);
  for (; size >= 0; size -= g_rand_int_range (rand, 1, size > 400 ? stride : 20))
    {
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GError) error = NULL;

      g_assert_no_errno (truncate ("cut", size));
      document = sp_document_new_from_file ("cut", options, NULL, NULL, NULL, &error);
      if (size < SP_CAPTURE_HEADER_SIZE)
        {
          g_assert_null (document);
          sp_assert_contains (error->message, "cut");
          continue;
        }

      g_assert_no_error (error);
      g_assert_true (size % 8 == 0 || sp_document_get_damage (document) != NULL);
      g_assert_cmpint (sp_document_get_quality (document)->samples, <=, last_rows);
      last_rows = sp_document_get_quality (document)->samples;
      assert_halves_add_up (document, size);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cc -O2 -g -finstrument-functions -o shares \"$WORKLOADS/shares.c\" &&"
              "sysprof-cli record -o recorded --off-cpu --memprof --trace-functions -- sh -c "
              "'./shares 60; sleep 0.02'");

  g_test_add_func ("/properties/write-then-read", test_write_then_read);
  g_test_add_func ("/properties/self-weights-add-up", test_self_weights_add_up);
  g_test_add_func ("/properties/halves-add-up", test_halves_add_up);
  g_test_add_func ("/properties/export-then-import", test_export_then_import);
  g_test_add_func ("/properties/cut-at-any-byte", test_cut_at_any_byte);
  return g_test_run ();
}

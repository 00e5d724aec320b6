/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "blocks/sp-memory-block-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

/* The words of blocks. Functions are the tokens of `a`, `b` and `c`. */
#define A (SP_CAPTURE_JITMAP_BASE + 1)
#define B (SP_CAPTURE_JITMAP_BASE + 2)
#define C (SP_CAPTURE_JITMAP_BASE + 3)
#define ENTER(delay) (2 * (delay) + 1)
#define LEAVE(delay) (2 * (delay))
#define MOVE(step) ((step) >= 0 ? 2 * (step) : -2 * (step) -1)
#define ALLOCATE(delay, step, size) ENTER (delay), MOVE (step), size
#define FREE(delay, step) LEAVE (delay), MOVE (step)
#define FACT(delay, kind, address, size) LEAVE (delay), SP_MEMORY_##kind, address, size

#define add_block(writer, kind, time, pid, ...)                   \
  add_words (writer, kind, time, pid, (guint64[]){ __VA_ARGS__ }, \
             sizeof ((guint64[]){ __VA_ARGS__ }) / sizeof (guint64))

/* A capture from 0 to 1000 of the process `p` with pid 10. */
static SpCaptureWriter *
new_writer (void)
{
  SpCaptureWriter *writer = sp_capture_writer_new (NULL);

  sp_capture_writer_set_time_range (writer, 0, 1000);
  sp_capture_writer_add_metadata (writer, 0, -1, -1, "sp.recording.1", "sampler=perf\n");
  sp_capture_writer_add_metadata (writer, 1000, -1, -1, "sp.totals.1", "");
  sp_capture_writer_add_process (writer, 0, -1, 10, "p");
  g_assert_cmphex (sp_capture_writer_add_jitmap (writer, "a"), ==, A);
  g_assert_cmphex (sp_capture_writer_add_jitmap (writer, "b"), ==, B);
  g_assert_cmphex (sp_capture_writer_add_jitmap (writer, "c"), ==, C);
  return writer;
}

/* Every block gets the same path, as after a merge. */
static void
add_words (SpCaptureWriter *writer,
           const char *kind,
           gint64 time,
           int pid,
           const guint64 *words,
           gsize n_words)
{
  g_autofree char *path = g_strdup_printf (SP_CAPTURE_BLOCK_PREFIX "%s/1/1", kind);
  g_autoptr (GString) bytes = g_string_new (NULL);

  for (gsize i = 0; i < n_words; i++)
    {
      guint64 word = words[i];

      for (; word >= 0x80; word >>= 7)
        g_string_append_c (bytes, (char) (word | 0x80));
      g_string_append_c (bytes, (char) word);
    }

  g_assert_true (sp_capture_writer_add_file (writer, time, -1, pid, path, bytes->str, bytes->len));
}

static SpDocument *
load (SpCaptureWriter *writer)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (sp_document_get_metric (document, 0)->name, ==, "cpu");
  return document;
}

static void
assert_metric (SpDocument *document, const char *metric, const char *expected)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_metric (query, metric);
  sp_assert_folded (document, query, expected);
}

static gint64
count_calls (SpDocument *document, const char *name)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCallgraph) graph = NULL;
  g_autoptr (GArray) found = NULL;

  sp_query_set_metric (query, "trace");
  graph = sp_callgraph_new (document, query, NULL, NULL);
  found = sp_callgraph_find_functions (graph, name);
  g_assert_cmpuint (found->len, ==, 1);
  return sp_callgraph_lookup_cost (graph, SP_COST_KIND_FUNCTION, g_array_index (found, guint32, 0))
      ->calls;
}

static void
test_calls_across_blocks (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  add_block (writer, "calls", 99, 10, 0, 0, ENTER (1), 0, A, ENTER (1), 1, B, LEAVE (2), ENTER (4),
             1);
  add_block (writer, "calls", 50, 10, 11, 0, ENTER (5), 0, C, LEAVE (64));
  add_block (writer, "calls", 107, 10, 0, 2, 0, A, 1, B, LEAVE (8), LEAVE (16));
  add_block (writer, "calls", 499, 10, 0, 0, ENTER (1), 0, A, LEAVE (32));
  document = load (writer);

  assert_metric (document, "trace", "p;a 53\np;a;b 10\np;c 64\n");
  g_assert_cmpint (count_calls (document, "a"), ==, 2);
  g_assert_cmpint (count_calls (document, "b"), ==, 2);
  g_assert_cmpuint (sp_document_get_n_threads (document), ==, 2);
  g_assert_null (sp_document_get_damage (document));
  g_assert_cmpuint (sp_document_get_n_findings (document), ==, 0);
}

static void
test_open_calls_end_with_their_process (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  sp_capture_writer_add_fork (writer, 200, -1, 10, 20);
  sp_capture_writer_add_exit (writer, 300, -1, 20);
  add_block (writer, "calls", 100, 10, 0, 0, ENTER (0), 0, A);
  add_block (writer, "calls", 200, 20, 0, 1, 0, B, ENTER (10), 1, C);
  document = load (writer);

  assert_metric (document, "trace", "p;a 900\np;b 10\np;b;c 90\n");
  g_assert_cmpint (count_calls (document, "b"), ==, 0);
  g_assert_cmpint (count_calls (document, "c"), ==, 1);
}

static void
test_calls_beyond_the_depth_limit (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (GArray) words = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (SpDocument) document = NULL;

  g_array_append_vals (words, (guint64[]){ 0, 0, ENTER (1), 0, A }, 5);
  for (guint i = 0; i < 9000; i++)
    g_array_append_vals (words, (guint64[]){ ENTER (1), 0 }, 2);
  for (guint i = 0; i < 9000; i++)
    g_array_append_vals (words, (guint64[]){ LEAVE (1) }, 1);
  g_array_append_vals (words, (guint64[]){ ENTER (1), 1, B, LEAVE (1), LEAVE (1) }, 5);

  add_words (writer, "calls", 0, 10, (guint64 *) words->data, words->len);
  document = load (writer);

  g_assert_cmpint (count_calls (document, "a"), ==, SP_MAX_STACK_DEPTH);
  g_assert_cmpint (count_calls (document, "b"), ==, 1);
  g_assert_cmpint (sp_document_get_metric (document, 1)->total, ==, 18003);
  sp_assert_contains (sp_document_get_notices (document)[0], "deeper than 8000");
}

static void
test_malformed_blocks_keep_the_rest (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  add_block (writer, "calls", 0, 10, 1, 0, ENTER (0), 0, A, LEAVE (1), LEAVE (1));
  add_block (writer, "calls", 0, 10, 2, 0, ENTER (1), 0, A, ENTER (2), 5);
  add_block (writer, "calls", 0, 10, 3, G_MAXUINT64, 0, A);
  add_block (writer, "calls", 0, 10, 4, 1, 0, C, G_MAXUINT64 - 1);
  add_block (writer, "calls", 0, 10, 5, 0, ENTER (0), 0, B, LEAVE (8));
  add_block (writer, "calls", 4, 10, 5, 0, ENTER (0), 0, B, LEAVE (8));
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (1, 16, 7), 0, 2, A, ALLOCATE (1, 16, 9), 3);
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (1, 64, G_MAXUINT64), 0, 2, A);
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (1, 64, 1), 0, G_MAXUINT64, A);
  sp_capture_writer_add_block (writer, 0, "heap", 2, "x", 1);
  document = load (writer);

  assert_metric (document, "trace", "p;a 2\np;b 8\n");
  assert_metric (document, "allocated", "p;a 7\n");
  sp_assert_contains (sp_document_get_damage (document), "calls block at byte");
  sp_assert_contains (sp_document_get_notices (document)[0], "heap blocks of a later version");
}

static void
test_heap_across_threads (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  /* One thread frees what another allocated, and the pointer is used again. */
  add_block (writer, "heap", 0, 10, 11, FREE (30, 0x1000), FREE (1, 0x5000),
             ALLOCATE (9, -0x5000, 8), 0, 3, C);
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (10, 0x1000, 100), 0, 4, B, A,
             ALLOCATE (10, 0x1000, 20), 1, 2, A, ALLOCATE (30, 0x1000, 0), 1);
  document = load (writer);

  assert_metric (document, "allocated", "p;[truncated];c 8\np;a 20\np;a;b 100\n");
  assert_metric (document, "allocations", "p;[truncated];c 1\np;a 2\np;a;b 1\n");
  assert_metric (document, "leaked", "p;[truncated];c 8\np;a 20\n");
  assert_metric (document, "peak", "p;a 20\np;a;b 100\n");
}

static void
test_heap_ends_with_its_process (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  const SpDocumentCounter *counter;

  add_block (writer, "heap", 10, 10, 0, ALLOCATE (0, 16, 100), 0, 2, A);
  sp_capture_writer_add_metadata (writer, 20, -1, 10, "sp.exec.1", "q");
  add_block (writer, "heap", 30, 10, 0, ALLOCATE (0, 16, 70), 0, 2, B);
  sp_capture_writer_add_fork (writer, 40, -1, 10, 20);
  add_block (writer, "heap", 50, 20, 0, FREE (0, 16), ALLOCATE (1, 0, 40), 0, 2, C);
  sp_capture_writer_add_exit (writer, 60, -1, 20);
  document = load (writer);

  assert_metric (document, "leaked", "q;b 70\nq;c 40\n");
  assert_metric (document, "peak", "q;b 70\nq;c 40\n");

  counter = sp_document_get_counter (document, 0);
  g_assert_cmpstr (counter->name, ==, "Heap");
  g_assert_cmpmem (counter->values, counter->n_values * sizeof (double),
                   ((double[]){ 100, 0, 70, 70, 110, 70 }), 6 * sizeof (double));
}

static void
test_allocation_frames (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  const SpDocumentCounter *counter;

  /* The frees come first in the file, and one allocation stands out. */
  for (int i = 0; i < 20000; i++)
    sp_capture_writer_add_allocation (writer, 2 * i + 1, -1, 10, 10, 0x1000, 0, NULL, 0);
  for (int i = 0; i <= 20000; i++)
    sp_capture_writer_add_allocation (writer, 2 * i, -1, 10, 10, 0x1000, i == 12345 ? 999 : 3,
                                      (guint64[]){ i == 12345 ? B : A }, 1);
  document = load (writer);

  assert_metric (document, "allocated", "p;a 60000\np;b 999\n");
  assert_metric (document, "leaked", "p;a 3\n");
  assert_metric (document, "peak", "p;b 999\n");

  counter = sp_document_get_counter (document, 0);
  g_assert_cmpfloat (counter->maximum, ==, 999);
  g_assert_cmpuint (counter->n_values, <=, 4000);
}

static void
test_temporary_blocks (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  /* The first is freed at once, the second after the third, and the third by another thread. */
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (1, 16, 5), 0, 2, A, FREE (1, 0),
             ALLOCATE (1, 0, 5), 1, 2, B, ALLOCATE (1, 16, 5), 2, 2, C, FREE (1, -16));
  add_block (writer, "heap", 0, 10, 11, ALLOCATE (6, 64, 5), 0, 2, B, FREE (1, -32));
  document = load (writer);

  assert_metric (document, "temporary", "p;a 1\np;c 1\n");
  g_assert_true (sp_document_lookup_metric (document, "temporary", NULL)->is_exact);
  g_assert_null (sp_document_lookup_metric (document, "unreachable", NULL));
}

static void
test_peak_within_a_range_or_marks (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpQuery) query = sp_query_new ();

  add_block (writer, "heap", 0, 10, 0, ALLOCATE (10, 16, 1), 0, 2, A, ALLOCATE (10, 16, 900), 1, 2,
             B, FREE (10, 0), ALLOCATE (10, 0, 40), 2, 2, C, FREE (10, 0));
  sp_capture_writer_add_mark (writer, 12, -1, 10, 2, "g", "frame", "");
  sp_capture_writer_add_mark (writer, 42, -1, 10, 2, "g", "frame", "");
  document = load (writer);

  sp_query_set_metric (query, "peak");
  sp_query_set_time_range (query, 30, 100);
  sp_assert_folded (document, query, "p;a 1\np;c 40\n");
  sp_query_set_time_range (query, 25, 26);
  sp_assert_folded (document, query, "p;a 1\np;b 900\n");
  sp_query_set_time_range (query, 0, 1000);
  sp_query_add_pattern (query, SP_FILTER_KIND_MARK, "frame", NULL);
  sp_assert_folded (document, query, "p;a 1\np;c 40\n");
}

static void
test_mappings_shrink_and_split (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  /* A hole in the middle, a mapping over one end, and a range that was never mapped. */
  add_block (writer, "memory", 0, 10, 0, FACT (1, MAP, 1000, 1000), 0, 2, A,
             FACT (1, UNMAP, 1400, 100), FACT (1, MAP, 1900, 300), 1, 2, B,
             FACT (1, UNMAP, 5000, 100), FACT (1, MAP, 3000, 8), 2, 2, C, FACT (1, UNMAP, 3000, 4),
             FACT (1, UNMAP, 2150, 2000), FACT (9, SEARCHED, 0, 0), FACT (0, UNREACHABLE, 1500, 0));
  /* An allocator's block may have the address of a mapping. */
  add_block (writer, "heap", 10, 10, 0, ALLOCATE (0, 1000, 2), 0, 2, C, FREE (1, 0));
  document = load (writer);

  assert_metric (document, "allocated", "p;a 1000\np;b 300\np;c 10\n");
  assert_metric (document, "allocations", "p;a 1\np;b 1\np;c 2\n");
  assert_metric (document, "temporary", "p;c 2\n");
  assert_metric (document, "leaked", "p;a 800\np;b 250\n");
  assert_metric (document, "peak", "p;a 800\np;b 300\np;c 8\n");
  assert_metric (document, "unreachable", "p;a 400\n");
}

static void
test_unreachable_blocks (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  /* The second is freed after the search, and its pointer is used again. */
  add_block (writer, "heap", 0, 10, 0, ALLOCATE (1, 16, 1), 0, 2, A, ALLOCATE (1, 16, 20), 0,
             ALLOCATE (1, 16, 300), 1, 2, B, FREE (50, -16), ALLOCATE (1, 0, 4000), 1);
  add_block (writer, "memory", 40, 10, 0, FACT (0, SEARCHED, 0, 0), FACT (0, UNREACHABLE, 16, 0),
             FACT (0, UNREACHABLE, 32, 0), FACT (0, UNREACHABLE, 999, 0));
  sp_capture_writer_add_fork (writer, 100, -1, 10, 20);
  add_block (writer, "heap", 100, 20, 0, ALLOCATE (1, 16, 2048), 0, 2, C);
  document = load (writer);

  assert_metric (document, "leaked", "p;a 1\np;b 4300\np;c 2048\n");
  assert_metric (document, "unreachable", "p;a 1\n");
  g_assert_cmpuint (sp_document_get_n_findings (document), ==, 1);
  g_assert_cmpint (sp_document_get_finding (document, 0)->kind, ==, SP_FINDING_KIND_NOT_SEARCHED);
  sp_assert_contains (sp_document_get_finding (document, 0)->summary, "2.00 KiB");
}

static void
test_missed_frees_are_no_leaks (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  const SpFinding *finding;

  for (int pid = 20; pid <= 30; pid += 10)
    sp_capture_writer_add_fork (writer, 0, -1, 10, pid);
  add_block (writer, "heap", 1, 10, 0, ALLOCATE (1, 16, 1024), 0, 2, A);
  add_block (writer, "memory", 5, 10, 0, FACT (0, SEARCHED, 0, 0), FACT (0, UNREACHABLE, 16, 0),
             FACT (1, MISSED, 0, 0));
  /* One process gets a live pointer again and again, and the other only once. */
  add_block (writer, "heap", 1, 20, 0, ALLOCATE (1, 16, 1), 0, 2, B, ALLOCATE (1, 0, 1), 0,
             ALLOCATE (1, 0, 1), 0, ALLOCATE (1, 0, 2048), 0);
  add_block (writer, "heap", 1, 30, 0, ALLOCATE (1, 16, 1), 0, 2, C, ALLOCATE (1, 0, 7), 0);
  add_block (writer, "memory", 5, 30, 0, FACT (0, SEARCHED, 0, 0));
  document = load (writer);

  assert_metric (document, "leaked", "p;c 7\n");
  assert_metric (document, "unreachable", "");
  finding = sp_document_get_finding (document, 0);
  g_assert_cmpint (finding->kind, ==, SP_FINDING_KIND_MISSED_HEAP_EVENTS);
  g_assert_true (finding->serious);
  sp_assert_contains (finding->summary, "2 processes");
  sp_assert_contains (finding->summary, "3.00 KiB");
}

static void
test_allocators_are_not_blamed (void)
{
  static const char *const allocators[] = {
    "operator new(unsigned long)",
    "operator new[](unsigned long, std::align_val_t)",
    "__rust_alloc",
    "__rdl_realloc",
    "__rustc[5d3f]::__rust_alloc_zeroed",
  };
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  guint64 member = sp_capture_writer_add_jitmap (writer, "Pool::operator new(unsigned long)");

  for (gsize i = 0; i < G_N_ELEMENTS (allocators); i++)
    {
      guint64 allocator = sp_capture_writer_add_jitmap (writer, allocators[i]);

      add_block (writer, "heap", i, 10, 0, ALLOCATE (0, 16 + 16 * (int) i, 1), 0, 6, C, allocator,
                 A);
      if (i == 0)
        sp_capture_writer_add_sample (writer, 1, -1, 10, 10, (guint64[]){ allocator, A }, 2);
    }
  add_block (writer, "heap", 9, 10, 0, ALLOCATE (0, 8, 20), 0, 4, member, B);
  document = load (writer);

  assert_metric (document, "leaked", "p;a 5\np;b;Pool::operator new(unsigned long) 20\n");
  assert_metric (document, "cpu", "p;a;operator new(unsigned long) 1\n");
}

static void
test_random_blocks (void)
{
  static const guint64 alphabet[] = {
    0, 0, 0, 1, 1, 1, 2, 3, 3, 4, 5, 300, A, B, G_MAXINT64 / 8, G_MAXUINT64
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint round = 0; round < 300; round++)
    {
      g_autoptr (SpCaptureWriter) writer = new_writer ();
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GError) error = NULL;
      const SpDocumentMetric *trace;
      gint64 *ends;

      for (guint i = 0; i < 40; i++)
        {
          guint64 words[16];

          for (gsize j = 0; j < G_N_ELEMENTS (words); j++)
            words[j] = alphabet[g_rand_int_range (rand, 0, G_N_ELEMENTS (alphabet))];
          add_words (writer,
                     i % 2 == 0   ? "calls"
                     : i % 4 == 1 ? "heap"
                                  : "memory",
                     i / 4, 10, words, g_rand_int_range (rand, 0, G_N_ELEMENTS (words)));
        }

      if (!(document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, &error)))
        {
          sp_assert_contains (error->message, "weights add up");
          continue;
        }

      /* Whatever is kept, the spans of a thread do not overlap. */
      trace = sp_document_lookup_metric (document, "trace", NULL);
      ends = g_new0 (gint64, sp_document_get_n_threads (document));
      for (gsize row = 0; row < trace->n_rows; row++)
        {
          g_assert_cmpint (trace->times[row], >=, ends[trace->threads[row]]);
          ends[trace->threads[row]] =
              trace->times[row] + (trace->weights != NULL ? trace->weights[row] : 1);
          g_assert_cmpint (ends[trace->threads[row]], <=, sp_document_get_duration (document));
        }
      g_free (ends);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/capture-blocks/calls-across-blocks", test_calls_across_blocks);
  g_test_add_func ("/capture-blocks/open-calls-end-with-their-process",
                   test_open_calls_end_with_their_process);
  g_test_add_func ("/capture-blocks/calls-beyond-the-depth-limit",
                   test_calls_beyond_the_depth_limit);
  g_test_add_func ("/capture-blocks/malformed-blocks-keep-the-rest",
                   test_malformed_blocks_keep_the_rest);
  g_test_add_func ("/capture-blocks/heap-across-threads", test_heap_across_threads);
  g_test_add_func ("/capture-blocks/heap-ends-with-its-process", test_heap_ends_with_its_process);
  g_test_add_func ("/capture-blocks/allocation-frames", test_allocation_frames);
  g_test_add_func ("/capture-blocks/temporary-blocks", test_temporary_blocks);
  g_test_add_func ("/capture-blocks/peak-within-a-range-or-marks",
                   test_peak_within_a_range_or_marks);
  g_test_add_func ("/capture-blocks/mappings-shrink-and-split", test_mappings_shrink_and_split);
  g_test_add_func ("/capture-blocks/unreachable-blocks", test_unreachable_blocks);
  g_test_add_func ("/capture-blocks/missed-frees-are-no-leaks", test_missed_frees_are_no_leaks);
  g_test_add_func ("/capture-blocks/allocators-are-not-blamed", test_allocators_are_not_blamed);
  g_test_add_func ("/capture-blocks/random-blocks", test_random_blocks);

  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>
#include <unistd.h>

#include "blocks/sp-calls-block-private.h"
#include "blocks/sp-heap-block-private.h"
#include "document/heap/sp-heap-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

/* One random recording is loaded twice: from its pages, and with a row for each event, which a
 * `rows` block brings about. Both must give the same answers. What needs the order of all threads'
 * allocations is compared with a plain list of the blocks.
 */

#define START 5000
#define N_THREADS 3
#define N_FUNCTIONS 4
#define MAX_DEPTH 5
#define N_STEPS 560000
#define N_POINTERS 150
#define PID 10

typedef struct
{
  gint64 born; /* in the document's time */
  gint64 died;
  gint64 size;
  guint function;
  guint thread;
  gboolean is_temporary;
} Block;

typedef struct
{
  SpCallsEncoder calls;
  guint64 open[MAX_DEPTH];
  guint depth;
  SpHeapEncoder heap;
  guint stack_indexes[N_FUNCTIONS]; /* counting from 1 */
  guint latest;                     /* the same */
} Thread;

static struct
{
  SpDocument *paged;
  SpDocument *held;
  GArray *blocks;
  gint64 duration;
} made;

typedef struct
{
  SpCaptureWriter *writer;
  GRand *rand;
  guint serial;
  gint64 time;
  Thread threads[N_THREADS];
  guint live[N_POINTERS]; /* blocks, counting from 1 */
} Recorder;

static guint
pick (GRand *rand, guint n)
{
  return g_rand_int_range (rand, 0, (gint32) n);
}

static guint64
open_function (Recorder *self, Thread *thread)
{
  return thread->open[thread->depth++] =
             SP_CAPTURE_JITMAP_BASE + 1 + pick (self->rand, N_FUNCTIONS);
}

static void
add_call_event (Recorder *self, guint id)
{
  Thread *thread = &self->threads[id];
  SpBlockEncoder *block = &thread->calls.block;
  /* Outer calls are long, so that they last through many pages. */
  gboolean enters = thread->depth == 0 || (thread->depth < MAX_DEPTH &&
                                           pick (self->rand, thread->depth < 3 ? 3000 : 2) > 0);

  if (pick (self->rand, 20000) == 0)
    sp_block_encoder_write (block, self->writer, PID, &self->serial);

  if (!sp_block_encoder_is_open (block))
    {
      sp_calls_encoder_begin (&thread->calls, thread->depth > 0 ? block->time : self->time - 1,
                              id > 0 ? PID + id : 0, thread->depth);
      for (guint i = 0; i < thread->depth; i++)
        sp_calls_encoder_put_function (&thread->calls, thread->open[i]);
    }

  sp_calls_encoder_put_event (&thread->calls, self->time, enters);
  if (enters)
    sp_calls_encoder_put_function (&thread->calls, open_function (self, thread));
  else
    thread->depth--;

  /* As a coroutine does, go back into other calls. */
  while (!enters && thread->depth < MAX_DEPTH && pick (self->rand, 3) == 0)
    {
      sp_calls_encoder_put_resumption (&thread->calls);
      sp_calls_encoder_put_function (&thread->calls, open_function (self, thread));
    }
}

static void
add_heap_event (Recorder *self, guint id)
{
  Thread *thread = &self->threads[id];
  guint pointer = pick (self->rand, pick (self->rand, 2) ? 3 : N_POINTERS);
  Block block = { self->time - START, G_MAXINT64, pick (self->rand, 1 << pick (self->rand, 12)) + 1,
                  pick (self->rand, N_FUNCTIONS), id };
  guint *index = &thread->stack_indexes[block.function];
  guint64 address = SP_CAPTURE_JITMAP_BASE + 1 + block.function;
  SpBlockStack stack = { .n_addresses = 1, .addresses = &address };

  if (pick (self->rand, 20000) == 0)
    sp_block_encoder_write (&thread->heap.block, self->writer, PID, &self->serial);

  if (!sp_block_encoder_is_open (&thread->heap.block))
    {
      sp_heap_encoder_begin (&thread->heap, self->time, id > 0 ? PID + id : 0);
      memset (thread->stack_indexes, 0, sizeof thread->stack_indexes);
    }

  if (self->live[pointer] > 0)
    {
      Block *old = &g_array_index (made.blocks, Block, self->live[pointer] - 1);

      old->died = block.born;
      old->is_temporary = self->threads[old->thread].latest == self->live[pointer];
      self->live[pointer] = 0;
      sp_heap_encoder_put_free (&thread->heap, self->time, 0x1000 + 16 * pointer);
      return;
    }

  if ((stack.is_new = *index == 0))
    *index = thread->heap.block.n_stacks + 1;
  stack.index = *index - 1;
  thread->latest = self->live[pointer] = g_array_append_val (made.blocks, block)->len;
  sp_heap_encoder_put_allocation (&thread->heap, self->time, 0x1000 + 16 * pointer, block.size,
                                  &stack);
}

static void
add_rare_events (Recorder *self, guint step)
{
  if (step % 150001 == 77)
    {
      g_autofree char *value = g_strdup_printf ("%d name-%u", PID + 1, step % 3);

      sp_capture_writer_add_metadata (self->writer, self->time, -1, PID, "sp.thread.1", value);
    }

  if (step == 300000)
    {
      sp_capture_writer_add_metadata (self->writer, self->time, -1, PID, "sp.thread-exit.1", "12");
      sp_capture_writer_add_metadata (self->writer, self->time, -1, PID, "sp.thread.1", "12 again");
    }

  if (step % 9000 == 0)
    sp_capture_writer_add_mark (self->writer, self->time, -1, PID, pick (self->rand, 40000), "g",
                                "frame", "");
}

static SpCaptureWriter *
record (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  Recorder self = { sp_capture_writer_new (NULL), rand, .time = START };

  sp_capture_writer_add_process (self.writer, START, -1, PID, "p");
  sp_capture_writer_add_metadata (self.writer, START, -1, PID, "sp.thread.1", "12 first");
  for (const char *name = "a\0b\0c\0d\0"; *name != '\0'; name += 2)
    sp_capture_writer_add_jitmap (self.writer, name);

  for (guint step = 0, thread = 0; step < N_STEPS; step++)
    {
      self.time += 2 + pick (rand, pick (rand, 50000) == 0 ? 100000 : 10);
      thread = pick (rand, 4) == 0 ? pick (rand, N_THREADS) : thread;
      add_rare_events (&self, step);
      add_call_event (&self, thread);
      add_heap_event (&self, thread);
    }

  for (Thread *thread = self.threads; thread < self.threads + N_THREADS; thread++)
    {
      sp_block_encoder_write (&thread->calls.block, self.writer, PID, &self.serial);
      sp_block_encoder_write (&thread->heap.block, self.writer, PID, &self.serial);
      sp_calls_encoder_clear (&thread->calls);
      sp_block_encoder_clear (&thread->heap.block);
    }

  made.duration = self.time + 100 - START;
  sp_capture_writer_set_time_range (self.writer, START, START + made.duration);
  return self.writer;
}

static SpDocument *
load (SpCaptureWriter *writer)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, &error);

  g_assert_no_error (error);
  g_assert_null (sp_document_get_damage (document));
  return document;
}

static const char *const metrics[] = { "trace", "allocated", "allocations", "temporary" };

static SpTimeWindow
pick_range (GRand *rand)
{
  gint64 from = pick (rand, made.duration);

  return (SpTimeWindow){ from, from + 1 + pick (rand, made.duration >> pick (rand, 16)) };
}

static SpQuery *
pick_query (GRand *rand, const char *metric, gboolean limits_time)
{
  SpQuery *query = sp_query_new ();
  SpTimeWindow range = pick_range (rand);

  sp_query_set_metric (query, metric);
  if (limits_time && pick (rand, 4) > 0)
    sp_query_set_time_range (query, range.from, range.to);
  if (limits_time && pick (rand, 3) == 0)
    sp_query_add_pattern (query, SP_FILTER_KIND_MARK, "frame", NULL);
  if (pick (rand, 4) == 0)
    sp_query_add_pattern (query, SP_FILTER_KIND_THREAD_NAME, "name-2|again", NULL);
  if (pick (rand, 3) == 0)
    sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "b", NULL);
  if (pick (rand, 4) == 0)
    sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "c", NULL);
  return query;
}

typedef struct
{
  SpDocument *document;
  gint64 time;
  guint64 hash;
} Digest;

static gboolean
digest_row (const SpWeightedStack *row, gpointer data)
{
  Digest *self = data;
  const SpDocumentThread *thread = sp_document_get_thread (self->document, row->thread);
  guint64 hash = g_str_hash (thread->name) + thread->tid;

  if (self->time >= 0)
    {
      g_assert_cmpint (row->time, >=, self->time);
      hash ^= (self->time = row->time) << 20;
    }

  hash = (hash * 31 + row->stack) * 0x9e3779b97f4a7c15;
  self->hash += (hash ^ hash >> 29) * (2 * row->weight + 1) + hash * row->calls;
  return TRUE;
}

/* A number that stands for the rows, whatever the order of those with equal times. */
static guint64
digest (SpCallgraph *graph, SpGrouping grouping)
{
  Digest self = { sp_callgraph_get_document (graph), grouping == SP_GROUPING_ROW ? 0 : -1 };

  g_assert_true (sp_callgraph_foreach_stack (graph, grouping, digest_row, &self));
  return self.hash;
}

static void
test_columns_are_few_and_add_up (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      const SpDocumentMetric *paged = sp_document_lookup_metric (made.paged, metrics[i], NULL);
      const SpDocumentMetric *held = sp_document_lookup_metric (made.held, metrics[i], NULL);

      g_assert_true (paged->is_summed);
      g_assert_false (held->is_summed);
      g_assert_cmpint (paged->total, ==, held->total);
      g_assert_cmpuint (paged->n_events, ==, held->n_rows);
      g_assert_cmpuint (paged->n_calls, ==, held->n_calls);
      g_assert_cmpuint (paged->n_rows, <, held->n_rows / 30);
    }

  g_assert_cmpuint (sp_document_get_n_threads (made.paged), ==,
                    sp_document_get_n_threads (made.held));
}

static void
test_queries_agree (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);

  for (guint round = 0; round < 60; round++)
    {
      g_autoptr (SpQuery) query = pick_query (rand, metrics[round % G_N_ELEMENTS (metrics)], TRUE);
      g_autoptr (SpCallgraph) paged = sp_callgraph_new (made.paged, query, NULL, NULL);
      g_autoptr (SpCallgraph) held = sp_callgraph_new (made.held, query, NULL, NULL);
      guint n_paged, n_held;
      const SpCost *costs = sp_callgraph_get_costs (paged, SP_COST_KIND_FUNCTION, &n_paged);
      const SpCost *expected = sp_callgraph_get_costs (held, SP_COST_KIND_FUNCTION, &n_held);

      g_assert_cmpuint (n_paged, ==, n_held);
      for (guint i = 0; i < n_held; i++)
        {
          g_assert_cmpint (costs[i].self, ==, expected[i].self);
          g_assert_cmpint (costs[i].total, ==, expected[i].total);
          g_assert_cmpint (costs[i].calls, ==, expected[i].calls);
        }

      g_assert_cmpuint (sp_callgraph_get_n_rows (paged), ==, sp_callgraph_get_n_rows (held));
      g_assert_cmphex (digest (paged, SP_GROUPING_THREAD), ==, digest (held, SP_GROUPING_THREAD));
      g_assert_cmphex (digest (paged, SP_GROUPING_ROW), ==, digest (held, SP_GROUPING_ROW));
    }
}

/* The thread of @document that is the same as @thread of the paged one. */
static guint32
match_thread (SpDocument *document, guint32 thread)
{
  const SpDocumentThread *wanted = sp_document_get_thread (made.paged, thread);

  for (guint32 id = 0;; id++)
    if (sp_document_get_thread (document, id)->tid == wanted->tid &&
        sp_document_get_thread (document, id)->generation == wanted->generation)
      return id;
}

static void
test_lanes_agree (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);

  for (guint round = 0; round < 12; round++)
    {
      g_autoptr (SpQuery) query = pick_query (rand, metrics[round % G_N_ELEMENTS (metrics)], FALSE);
      g_autoptr (SpLanes) paged = sp_lanes_new (made.paged, query, NULL, NULL);
      g_autoptr (SpLanes) held = sp_lanes_new (made.held, query, NULL, NULL);

      for (guint i = 0; i < 30; i++)
        {
          SpLaneKind kind = pick (rand, 3);
          guint32 id =
              kind == SP_LANE_KIND_THREAD ? pick (rand, sp_document_get_n_threads (made.paged)) : 0;
          guint32 same = kind == SP_LANE_KIND_THREAD ? match_thread (made.held, id) : 0;
          SpTimeWindow range = pick_range (rand);
          gint64 weights[100], expected[100], sum = 0, sums[101] = { 0 };
          /* No page is spread in a short span. */
          guint slack = range.to - range.from < 300000 ? 0 : 3;
          SpWeightedStack event, nearest;

          g_assert_cmpint (sp_lanes_get_total (paged, kind, id), ==,
                           sp_lanes_get_total (held, kind, same));

          sp_lanes_fill (paged, kind, id, range.from, range.to, weights, 100);
          sp_lanes_fill (held, kind, same, range.from, range.to, expected, 100);
          for (guint j = 0; j < 100; j++)
            sums[j + 1] = sums[j] + expected[j];
          for (guint j = 1; j <= 100; j++)
            {
              sum += weights[j - 1];
              g_assert_cmpint (sum, >=, sums[j - MIN (j, slack)]);
              g_assert_cmpint (sum, <=, sums[MIN (j + slack, 100)]);
            }
          g_assert_cmpint (sum, ==, sums[100]);

          if (!sp_lanes_get_metric (held)->has_spans &&
              sp_lanes_find_event (held, kind, same, range.from, &nearest))
            {
              g_assert_true (sp_lanes_find_event (paged, kind, id, range.from, &event));
              g_assert_cmpint (ABS (event.time - range.from), ==, ABS (nearest.time - range.from));
            }
        }
    }
}

static void
test_charts_agree (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (4);
  g_autoptr (SpCallChart) paged = sp_call_chart_new (made.paged, "trace", NULL, NULL);
  g_autoptr (SpCallChart) held = sp_call_chart_new (made.held, "trace", NULL, NULL);
  guint n_calls = 0;

  for (guint round = 0; round < 300; round++)
    {
      guint32 thread = pick (rand, sp_document_get_n_threads (made.paged));
      guint32 same = match_thread (made.held, thread);
      SpTimeWindow range = pick_range (rand);
      guint n_pixels = 1 + pick (rand, 200), depth = pick (rand, 2 * MAX_DEPTH);
      g_autoptr (GArray) calls =
          sp_call_chart_list_calls (paged, thread, range.from, range.to, n_pixels, depth);
      g_autoptr (GArray) expected =
          sp_call_chart_list_calls (held, same, range.from, range.to, n_pixels, depth);

      g_assert_cmpuint (sp_call_chart_get_depth (paged, thread), ==,
                        sp_call_chart_get_depth (held, same));
      g_assert_cmpuint (calls->len, ==, expected->len);
      for (guint i = 0; i < calls->len; i++, n_calls++)
        {
          const SpCall *call = &g_array_index (calls, SpCall, i);

          g_assert_cmpint (call->start, ==, g_array_index (expected, SpCall, i).start);
          g_assert_cmpint (call->end, ==, g_array_index (expected, SpCall, i).end);
          g_assert_cmpuint (call->stack, ==, g_array_index (expected, SpCall, i).stack);
        }
    }

  g_assert_cmpuint (n_calls, >, 5000);
}

/* Sets @bytes to what each function held at @time, and returns the sum. */
static gint64
weigh_live (gint64 time, gint64 *bytes)
{
  gint64 total = 0;

  memset (bytes, 0, N_FUNCTIONS * sizeof *bytes);
  for (const Block *block = (Block *) made.blocks->data;
       block < (Block *) made.blocks->data + made.blocks->len && block->born <= time; block++)
    if (block->died > time)
      {
        bytes[block->function] += block->size;
        total += block->size;
      }

  return total;
}

static void
assert_weights (const char *metric, const SpTimeWindow *range, const gint64 *weights)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (GString) expected = g_string_new (NULL);

  sp_query_set_metric (query, metric);
  if (range != NULL)
    sp_query_set_time_range (query, range->from, range->to);
  for (guint i = 0; i < N_FUNCTIONS; i++)
    if (weights[i] > 0)
      g_string_append_printf (expected, "p;%c %" G_GINT64_FORMAT "\n", 'a' + i, weights[i]);

  sp_assert_folded (made.paged, query, expected->str);
}

static void
test_temporary_and_leaked (void)
{
  gint64 weights[N_FUNCTIONS] = { 0 };

  for (guint i = 0; i < made.blocks->len; i++)
    weights[g_array_index (made.blocks, Block, i).function] +=
        g_array_index (made.blocks, Block, i).is_temporary;
  g_assert_cmpint (weights[0], >, 1000);
  assert_weights ("temporary", NULL, weights);

  weigh_live (made.duration, weights);
  assert_weights ("leaked", NULL, weights);
}

static void
test_peak_of_a_range (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (5);
  g_autofree gint32 *sizes = g_new0 (gint32, made.duration); /* by time */

  for (guint i = 0; i < made.blocks->len; i++)
    {
      const Block *block = &g_array_index (made.blocks, Block, i);

      sizes[block->born] += (gint32) block->size;
      if (block->died < made.duration)
        sizes[block->died] -= (gint32) block->size;
    }
  for (gint64 time = 1; time < made.duration; time++)
    sizes[time] += sizes[time - 1];

  for (guint round = 0; round < 40; round++)
    {
      SpTimeWindow range = round > 1 ? pick_range (rand) : (SpTimeWindow){ round, made.duration };
      gint64 weights[N_FUNCTIONS], highest = range.from;

      for (gint64 time = range.from; time < MIN (range.to, made.duration); time++)
        highest = sizes[time] > sizes[highest] ? time : highest;

      weigh_live (highest, weights);
      assert_weights ("peak", &range, weights);
    }
}

static void
assert_sizes (SpHeapHistory *history, SpTimeWindow range)
{
  SpHeapSizes expected[64] = { 0 };
  guint n_classes, n_expected = 0;
  const SpHeapSizes *sizes = sp_heap_history_get_sizes (history, &n_classes);

  for (guint i = 0; i < made.blocks->len; i++)
    {
      const Block *block = &g_array_index (made.blocks, Block, i);
      guint class = 0;

      if (block->born < range.from || block->born >= range.to)
        continue;

      while (block->size > 1 << class)
        class ++;
      expected[class].count++;
      expected[class].bytes += block->size;
      n_expected = MAX (n_expected, class + 1);
    }

  g_assert_cmpmem (sizes, n_classes * sizeof *sizes, expected, n_expected * sizeof *sizes);
}

static void
test_history (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (6);

  for (guint round = 0; round < 12; round++)
    {
      SpTimeWindow range = pick_range (rand);
      g_autoptr (SpQuery) query = sp_query_new ();
      g_autoptr (SpHeapHistory) history = NULL;
      gint64 bytes[N_FUNCTIONS][5] = { 0 }, expected[N_FUNCTIONS];
      const gint64 *times;

      sp_query_set_time_range (query, range.from, range.to);
      history = sp_heap_history_new (made.paged, query, 5, NULL, NULL);
      times = sp_heap_history_get_times (history, NULL);
      g_assert_cmpint (times[0], ==, range.from);
      g_assert_cmpint (times[4], ==, MIN (range.to, made.duration) - 1);

      for (guint i = 0; i < sp_heap_history_get_n_stacks (history); i++)
        {
          guint32 frame = sp_document_get_stack_frame (
              made.paged, sp_heap_history_get_stack (history, i)->stack);
          guint32 function = sp_document_get_frame (made.paged, frame)->function;

          sp_heap_history_add_bytes (
              history, i, bytes[*sp_document_get_function (made.paged, function)->name - 'a'], 5);
        }

      for (guint i = 0; i < 5; i++)
        {
          g_assert_cmpint (sp_heap_history_get_totals (history, NULL)[i], ==,
                           weigh_live (times[i], expected));
          for (guint function = 0; function < N_FUNCTIONS; function++)
            g_assert_cmpint (bytes[function][i], ==, expected[function]);
        }

      assert_sizes (history, range);
    }
}

/* The file is first overwritten, and then cut short. */
static void
test_changed_file_is_an_error (gconstpointer writer)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_writer_create_reader ((SpCaptureWriter *) writer);
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (GError) error = NULL;
  g_autofree guint8 *ones = g_malloc (sp_capture_reader_get_size (reader));

  memset (ones, 1, sp_capture_reader_get_size (reader));
  g_assert_cmpint (
      pwrite (sp_capture_reader_get_fd (reader), ones, sp_capture_reader_get_size (reader), 0), >,
      0);

  sp_query_set_metric (query, "trace");
  g_assert_false (
      sp_document_export (made.paged, query, SP_EXPORT_FORMAT_SPEEDSCOPE, stream, NULL, &error));
  sp_assert_contains (error->message, "has changed since it was opened");
  g_clear_error (&error);

  g_assert_no_errno (ftruncate (sp_capture_reader_get_fd (reader), 0));
  g_assert_null (sp_heap_history_new (made.held, NULL, 2, NULL, &error));
  sp_assert_contains (error->message, "has changed since it was opened");
}

int
main (int argc, char **argv)
{
  g_autoptr (SpCaptureWriter) writer = NULL;
  int status;

  sp_test_init (&argc, &argv);

  made.blocks = g_array_new (FALSE, FALSE, sizeof (Block));
  writer = record ();
  made.paged = load (writer);
  sp_capture_writer_add_block (writer, PID, "rows", 1, "\0cpu\0\0\0\0", 8);
  made.held = load (writer);

  g_test_add_func ("/pages/columns-are-few-and-add-up", test_columns_are_few_and_add_up);
  g_test_add_func ("/pages/queries-agree", test_queries_agree);
  g_test_add_func ("/pages/lanes-agree", test_lanes_agree);
  g_test_add_func ("/pages/charts-agree", test_charts_agree);
  g_test_add_func ("/pages/temporary-and-leaked", test_temporary_and_leaked);
  g_test_add_func ("/pages/peak-of-a-range", test_peak_of_a_range);
  g_test_add_func ("/pages/history", test_history);
  g_test_add_data_func ("/pages/changed-file-is-an-error", writer, test_changed_file_is_an_error);

  status = g_test_run ();
  g_object_unref (made.paged);
  g_object_unref (made.held);
  g_array_unref (made.blocks);
  return status;
}

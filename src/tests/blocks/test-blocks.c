/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <inttypes.h>

#include "base/sp-capture-boxed.h"
#include "blocks/sp-block-copy-private.h"
#include "blocks/sp-calls-block-private.h"
#include "blocks/sp-causes-block-private.h"
#include "blocks/sp-heap-block-private.h"
#include "blocks/sp-marks-block-private.h"
#include "blocks/sp-memory-block-private.h"
#include "blocks/sp-names-framing-private.h"
#include "blocks/sp-rows-block-private.h"
#include "blocks/sp-waits-block-private.h"
#include "support/sp-test.h"

/* The properties are checked on text. A make_*() function encodes random events and describes them,
 * one to a line, and a read_*() function describes in the same way what an iterator returns.
 */

#define N_SEEDS 200
#define TID_SHIFT 1000

typedef struct
{
  GRand *rand;
  SpBlockBuffer bytes;
  gint64 start;
  GString *events;
  GString *stacks;  /* what a copy should be told of */
  gint32 tid_shift; /* added to every thread id but the main thread's */
  guint64 addresses[6];
} Example;

/* Small and large numbers are equally likely, and so is each length of varint. */
static guint64
random_number (Example *self, guint max_bits)
{
  guint bits = g_rand_int_range (self->rand, 0, (gint32) max_bits + 1);
  guint64 number = (guint64) g_rand_int (self->rand) << 32;

  number |= g_rand_int (self->rand);
  return bits > 0 ? number >> (64 - bits) : 0;
}

static gint32
random_tid (Example *self)
{
  gint32 tid = (gint32) random_number (self, 22);

  return tid != 0 ? tid + self->tid_shift : 0;
}

static void
print_addresses (gint64 time, const guint64 *addresses, guint n_addresses, gpointer out)
{
  g_string_append_printf (out, " %" PRId64 ":", time);
  for (guint i = 0; i < n_addresses; i++)
    g_string_append_printf (out, "%" PRIx64 ",", addresses[i]);
}

static void
print_stack (GString *out, const SpBlockStack *stack)
{
  g_string_append_printf (out, " #%u", stack->index);
  if (stack->is_new)
    print_addresses (stack->truncated, stack->addresses, stack->n_addresses, out);
}

static SpBlockStack
random_stack (Example *self, const SpBlockEncoder *encoder, gint64 time)
{
  SpBlockStack stack = { g_rand_int_range (self->rand, 0, (gint32) encoder->n_stacks + 1) };

  stack.is_new = stack.index == encoder->n_stacks;
  if (stack.is_new)
    {
      stack.truncated = g_rand_boolean (self->rand);
      stack.n_addresses = g_rand_int_range (self->rand, 0, G_N_ELEMENTS (self->addresses) + 1);
      stack.addresses = self->addresses;
      for (guint i = 0; i < stack.n_addresses; i++)
        self->addresses[i] = random_number (self, 64);
      print_addresses (time, stack.addresses, stack.n_addresses, self->stacks);
    }

  print_stack (self->events, &stack);
  return stack;
}

static void
make_function (Example *self, SpCallsEncoder *encoder)
{
  guint64 address = random_number (self, g_rand_boolean (self->rand) ? 2 : 64);

  g_string_append_printf (self->events, " %" PRIx64, address);
  if (sp_calls_encoder_put_function (encoder, address))
    print_addresses (encoder->block.time, &address, 1, self->stacks);
}

static void
make_calls (Example *self, guint n_events)
{
  SpCallsEncoder encoder = { 0 };
  gint32 tid = random_tid (self);
  guint depth = random_number (self, 3);
  gint64 time = self->start;

  sp_calls_encoder_begin (&encoder, time, tid, depth);
  for (guint i = 0; i < depth; i++)
    make_function (self, &encoder);

  for (guint i = 0; i < n_events; i++)
    {
      gboolean enters = depth == 0 || g_rand_boolean (self->rand);
      gint64 delay = (gint64) random_number (self, 50);

      sp_calls_encoder_put_event (&encoder, time + delay, enters);
      time += MAX (delay, 1);
      depth = enters ? depth + 1 : depth - 1;
      g_string_append_printf (self->events, "\n%d %" PRId64 " %u", tid, time, depth);
      if (enters)
        make_function (self, &encoder);
    }

  self->bytes = encoder.block.bytes;
  sp_id_map_clear (&encoder.functions);
}

static void
print_function (GString *out, GArray *addresses, const SpCallsFunction *function)
{
  if (function->is_new)
    g_array_append_val (addresses, function->address);

  g_assert_cmpuint (function->index, <, addresses->len);
  g_string_append_printf (out, " %" PRIx64, g_array_index (addresses, guint64, function->index));
}

static gboolean
read_calls (gint64 start, SpCursor bytes, GString *out)
{
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  SpCallsEvent event = { 0 };
  SpCallsIter iter;

  sp_calls_iter_init (&iter, start, bytes);
  while (sp_calls_iter_next_open (&iter, &event.function))
    print_function (out, addresses, &event.function);

  while (sp_calls_iter_next (&iter, &event))
    {
      g_string_append_printf (out, "\n%d %" PRId64 " %" PRIu64, iter.block.tid, iter.block.time,
                              iter.depth);
      if (event.enters)
        print_function (out, addresses, &event.function);
    }

  return !sp_block_iter_failed (&iter.block);
}

static void
make_heap (Example *self, guint n_events)
{
  SpHeapEncoder encoder = { 0 };
  gint32 tid = random_tid (self);
  gint64 time = self->start;

  sp_heap_encoder_begin (&encoder, time, tid);
  for (guint i = 0; i < n_events; i++)
    {
      guint64 pointer = random_number (self, 64);
      guint64 size = random_number (self, 63);
      SpBlockStack stack;

      time += (gint64) random_number (self, 50);
      g_string_append_printf (self->events, "\n%d %" PRId64 " %" PRIx64, tid, time, pointer);
      if (g_rand_boolean (self->rand))
        {
          sp_heap_encoder_put_free (&encoder, time, pointer);
          continue;
        }

      g_string_append_printf (self->events, " %" PRIu64, size);
      stack = random_stack (self, &encoder.block, time);
      sp_heap_encoder_put_allocation (&encoder, time, pointer, size, &stack);
    }

  self->bytes = encoder.block.bytes;
}

static gboolean
read_heap (gint64 start, SpCursor bytes, GString *out)
{
  g_auto (SpHeapIter) iter;

  for (sp_heap_iter_init (&iter, start, bytes); sp_heap_iter_next (&iter);)
    {
      g_string_append_printf (out, "\n%d %" PRId64 " %" PRIx64, iter.block.tid, iter.block.time,
                              iter.pointer);
      if (iter.allocates)
        {
          g_string_append_printf (out, " %" PRId64, iter.size);
          print_stack (out, &iter.stack);
        }
    }

  return !sp_block_iter_failed (&iter.block);
}

static void
print_memory_event (GString *out, gint32 tid, gint64 time, const SpMemoryEvent *event)
{
  g_string_append_printf (out, "\n%d %" PRId64 " %d %" PRIx64 " %" PRId64, tid, time, event->kind,
                          event->address, event->size);
}

static void
make_memory (Example *self, guint n_events)
{
  SpBlockEncoder encoder = { 0 };
  gint32 tid = random_tid (self);
  gint64 time = self->start;

  sp_memory_encoder_begin (&encoder, time, tid);
  for (guint i = 0; i < n_events; i++)
    {
      SpMemoryEvent event = { g_rand_int_range (self->rand, 0, SP_N_MEMORY_EVENTS) };

      event.address = random_number (self, 63);
      event.size = (gint64) random_number (self, 63);
      time += (gint64) random_number (self, 50);
      print_memory_event (self->events, tid, time, &event);
      if (event.kind == SP_MEMORY_MAP)
        event.stack = random_stack (self, &encoder, time);
      sp_memory_encoder_put (&encoder, time, &event);
    }

  self->bytes = encoder.bytes;
}

static gboolean
read_memory (gint64 start, SpCursor bytes, GString *out)
{
  g_auto (SpBlockIter) iter;
  SpMemoryEvent event;

  for (sp_block_iter_init (&iter, start, bytes); sp_memory_iter_next (&iter, &event);)
    {
      print_memory_event (out, iter.tid, iter.time, &event);
      if (event.kind == SP_MEMORY_MAP)
        print_stack (out, &event.stack);
    }

  return !sp_block_iter_failed (&iter);
}

static void
put_mark (SpMarksEncoder *encoder,
          gint64 time,
          gint64 duration,
          const char *group,
          const char *name,
          const char *message)
{
  gsize size = (sizeof (SpCaptureMark) + strlen (message) + 8) / 8 * 8;
  g_autofree SpCaptureMark *mark = g_malloc0 (size);

  mark->frame.size = size;
  mark->frame.time = time;
  mark->duration = duration;
  g_strlcpy (mark->group, group, sizeof mark->group);
  g_strlcpy (mark->name, name, sizeof mark->name);
  memcpy (mark->message, message, strlen (message));
  sp_marks_encoder_put (encoder, mark);
}

/* There are more series than a block numbers, and messages too long for the encoder to keep. */
static void
make_marks (Example *self, guint n_events)
{
  static const gsize lengths[] = { 0, 1, 8, 127, 128, 300 };
  SpMarksEncoder encoder = { 0 };

  sp_marks_encoder_begin (&encoder, self->start);
  for (guint i = 0; i < n_events; i++)
    {
      g_autofree char *group = g_strnfill (g_rand_int_range (self->rand, 0, 4), 'g');
      g_autofree char *name = g_strnfill (g_rand_int_range (self->rand, 0, 8), 'n');
      g_autofree char *message =
          g_strnfill (lengths[g_rand_int_range (self->rand, 0, G_N_ELEMENTS (lengths))], 'm');
      gint64 time = (gint64) random_number (self, 64);
      gint64 duration = (gint64) random_number (self, 64);

      put_mark (&encoder, time, duration, group, name, message);
      g_string_append_printf (self->events, "\n%" PRId64 " %" PRId64 " %s %s %s", time, duration,
                              group, name, message);
    }

  self->bytes = encoder.block.bytes;
}

static gboolean
read_marks (gint64 start, SpCursor bytes, GString *out)
{
  SpMarksIter iter;

  for (sp_marks_iter_init (&iter, start, bytes); sp_marks_iter_next (&iter);)
    g_string_append_printf (out, "\n%" PRId64 " %" PRId64 " %s %s %s", iter.time, iter.duration,
                            iter.series.group, iter.series.name, iter.message);

  return !sp_block_iter_failed (&iter.block);
}

static void
print_metric (GString *out, const SpRowsMetric *metric)
{
  g_string_append_printf (out, "%s %d %d %" PRId64, metric->name, metric->unit, metric->has_spans,
                          metric->period);
}

static void
make_rows (Example *self, guint n_events)
{
  SpRowsMetric metric = { "cost", g_rand_int_range (self->rand, 0, SP_ROWS_UNIT_COUNT + 1) };
  SpBlockEncoder encoder = { 0 };
  gint32 tid = random_tid (self);
  gint64 time = self->start;

  metric.has_spans = metric.unit == SP_ROWS_UNIT_NANOSECONDS && g_rand_boolean (self->rand);
  metric.period = (gint64) random_number (self, 63);
  print_metric (self->events, &metric);
  sp_rows_encoder_begin (&encoder, time, tid, &metric);

  for (guint i = 0; i < n_events; i++)
    {
      gint64 weight = (gint64) random_number (self, metric.has_spans ? 50 : 63);
      gboolean begins_call = g_rand_boolean (self->rand);
      SpBlockStack stack;

      time += (gint64) random_number (self, 50);
      g_string_append_printf (self->events, "\n%d %" PRId64 " %d %" PRId64, tid, time, begins_call,
                              weight);
      stack = random_stack (self, &encoder, time);
      sp_rows_encoder_put (&encoder, time, begins_call, weight, &stack);
    }

  self->bytes = encoder.bytes;
}

static gboolean
read_rows (gint64 start, SpCursor bytes, GString *out)
{
  g_auto (SpRowsIter) iter;

  sp_rows_iter_init (&iter, start, bytes);
  if (!sp_block_iter_failed (&iter.block))
    print_metric (out, &iter.metric);

  while (sp_rows_iter_next (&iter))
    {
      g_string_append_printf (out, "\n%d %" PRId64 " %d %" PRId64, iter.block.tid, iter.block.time,
                              iter.begins_call, iter.weight);
      print_stack (out, &iter.stack);
    }

  return !sp_block_iter_failed (&iter.block);
}

static void
make_waits (Example *self, guint n_events)
{
  SpBlockEncoder encoder = { 0 };

  sp_block_encoder_begin (&encoder, SP_BLOCK_WAITS, self->start, 0);
  for (guint i = 0; i < n_events; i++)
    {
      gint32 tid = random_tid (self);
      gint64 start = (gint64) random_number (self, 60) - 1000;
      gint64 duration = (gint64) random_number (self, 60);
      SpSpanKind kind = g_rand_int_range (self->rand, 0, SP_SPAN_ALL_BITS + 1);
      SpBlockStack stack;

      g_string_append_printf (self->events, "\n%d %" PRId64 " %" PRId64 " %d", tid, start, duration,
                              kind);
      if (kind & SP_SPAN_HAS_STACK)
        stack = random_stack (self, &encoder, start);
      sp_waits_encoder_put (&encoder, tid, start, duration, kind & ~SP_SPAN_HAS_STACK,
                            kind & SP_SPAN_HAS_STACK ? &stack : NULL);
    }

  self->bytes = encoder.bytes;
}

static gboolean
read_waits (gint64 start, SpCursor bytes, GString *out)
{
  g_auto (SpWaitsIter) iter;

  for (sp_waits_iter_init (&iter, start, bytes); sp_waits_iter_next (&iter);)
    {
      g_string_append_printf (out, "\n%d %" PRId64 " %" PRId64 " %d", iter.block.tid,
                              iter.block.time, iter.duration, iter.kind);
      if (iter.kind & SP_SPAN_HAS_STACK)
        print_stack (out, &iter.stack);
    }

  return !sp_block_iter_failed (&iter.block);
}

static void
print_observation (GString *out, const SpObservation *observation)
{
  g_string_append_printf (out, " %d %d %" PRIx64 " '%s'", observation->cause,
                          observation->is_internal, observation->address, observation->name);
  for (guint i = 0; i < observation->n_counterparts; i++)
    g_string_append_printf (out, " %d", observation->counterparts[i]);
}

/* A counterpart has its own id even if it is a main thread. */
static gint32
random_counterpart (Example *self)
{
  return 1 + (gint32) random_number (self, 21) + self->tid_shift;
}

static void
make_causes (Example *self, guint n_events)
{
  SpBlockEncoder encoder = { 0 };

  sp_block_encoder_begin (&encoder, SP_BLOCK_CAUSES, self->start, 0);
  for (guint i = 0; i < n_events; i++)
    {
      gint32 tid = random_tid (self);
      gint64 time = (gint64) random_number (self, 60) - 1000;
      SpFactKind kind = g_rand_int_range (self->rand, 0, SP_FACT_QUEUE_TIME + 1);
      SpObservation seen = { .name = "", .n_counterparts = sp_fact_is_wakeup (kind) };
      gint64 queue_time = kind == SP_FACT_QUEUE_TIME ? (gint64) random_number (self, 60) : 0;
      SpBlockStack stack;

      if (kind == SP_FACT_OBSERVATION)
        {
          seen.cause = g_rand_int_range (self->rand, 0, SP_N_WAIT_CAUSES);
          seen.is_internal = g_rand_boolean (self->rand);
          seen.address = random_number (self, 64);
          seen.name = &"name"[g_rand_int_range (self->rand, 0, 5)];
          seen.n_counterparts = g_rand_int_range (self->rand, 0, SP_MAX_COUNTERPARTS + 1);
        }
      for (guint j = 0; j < seen.n_counterparts; j++)
        seen.counterparts[j] = random_counterpart (self);

      g_string_append_printf (self->events, "\n%d %" PRId64 " %d %" PRId64, tid, time, kind,
                              queue_time);
      print_observation (self->events, &seen);
      if (kind == SP_FACT_OBSERVATION)
        sp_causes_encoder_put_observation (&encoder, tid, time, &seen);
      else if (kind == SP_FACT_QUEUE_TIME)
        sp_causes_encoder_put_queue_time (&encoder, tid, time, queue_time);
      else
        {
          stack = random_stack (self, &encoder, time);
          sp_causes_encoder_put_wakeup (&encoder, tid, time, kind, seen.counterparts[0], &stack);
        }
    }

  self->bytes = encoder.bytes;
}

static gboolean
read_causes (gint64 start, SpCursor bytes, GString *out)
{
  g_auto (SpCausesIter) iter;

  for (sp_causes_iter_init (&iter, start, bytes); sp_causes_iter_next (&iter);)
    {
      g_string_append_printf (out, "\n%d %" PRId64 " %d %" PRId64, iter.block.tid, iter.block.time,
                              iter.kind, iter.queue_time);
      print_observation (out, &iter.observation);
      if (sp_fact_is_wakeup (iter.kind))
        print_stack (out, &iter.stack);
    }

  return !sp_block_iter_failed (&iter.block);
}

static const struct
{
  void (*make) (Example *self, guint n_events);
  gboolean (*read) (gint64 start, SpCursor bytes, GString *out);
} kinds[] = {
  [SP_BLOCK_CALLS] = { make_calls, read_calls },
  [SP_BLOCK_HEAP] = { make_heap, read_heap },
  [SP_BLOCK_MARKS] = { make_marks, read_marks },
  [SP_BLOCK_ROWS] = { make_rows, read_rows },
  [SP_BLOCK_WAITS] = { make_waits, read_waits },
  [SP_BLOCK_CAUSES] = { make_causes, read_causes },
  [SP_BLOCK_MEMORY] = { make_memory, read_memory },
};
G_STATIC_ASSERT (G_N_ELEMENTS (kinds) == SP_N_BLOCK_KINDS);

static Example
example_make (SpBlockKind kind, guint32 seed, gint32 tid_shift)
{
  Example self = { g_rand_new_with_seed (seed), .tid_shift = tid_shift };

  self.start = (gint64) random_number (&self, 60) - 1000;
  self.events = g_string_new (NULL);
  self.stacks = g_string_new (NULL);
  kinds[kind].make (&self, seed % 60);
  return self;
}

static void
example_clear (Example *self)
{
  g_rand_free (self->rand);
  sp_block_buffer_clear (&self->bytes);
  g_string_free (self->events, TRUE);
  g_string_free (self->stacks, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Example, example_clear)

static SpCursor
get_cursor (const SpBlockBuffer *bytes)
{
  return sp_cursor_make (bytes->data, bytes->size);
}

static gint32
shift_tid (gint32 tid, gpointer user_data)
{
  return tid + TID_SHIFT;
}

static gint32
keep_tid (gint32 tid, gpointer user_data)
{
  return tid;
}

static void
test_round_trip (gconstpointer data)
{
  SpBlockKind kind = GPOINTER_TO_UINT (data);

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Example) example = example_make (kind, seed, 0);
      g_autoptr (GString) read = g_string_new (NULL);

      g_assert_true (kinds[kind].read (example.start, get_cursor (&example.bytes), read));
      g_assert_cmpstr (read->str, ==, example.events->str);
    }
}

static void
test_copy_changes_only_threads (gconstpointer data)
{
  static const SpBlockCopyFuncs funcs = { print_addresses, shift_tid };
  SpBlockKind kind = GPOINTER_TO_UINT (data);

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_auto (Example) example = example_make (kind, seed, 0);
      g_auto (Example) shifted = example_make (kind, seed, TID_SHIFT);
      g_autoptr (GString) stacks = g_string_new (NULL);
      g_auto (SpBlockBuffer) copy = { 0 };

      sp_block_copy (kind, example.start, get_cursor (&example.bytes), &funcs, stacks, &copy);
      g_assert_cmpmem (copy.data, copy.size, shifted.bytes.data, shifted.bytes.size);
      g_assert_cmpstr (stacks->str, ==, example.stacks->str);
    }
}

/* A cut between two events is no fault, so only the text is checked. */
static void
test_cut_block_gives_its_first_events (gconstpointer data)
{
  SpBlockKind kind = GPOINTER_TO_UINT (data);

  for (guint32 seed = 0; seed < 20; seed++)
    {
      g_auto (Example) example = example_make (kind, seed, 0);

      for (gsize size = 0; size < example.bytes.size; size++)
        {
          g_autofree guint8 *cut = g_memdup2 (example.bytes.data, size);
          g_autoptr (GString) read = g_string_new (NULL);

          kinds[kind].read (example.start, sp_cursor_make (cut, size), read);
          g_assert_true (g_str_has_prefix (example.events->str, read->str));
          g_assert_true (read->len < example.events->len || read->len == 0);
        }
    }
}

static void
test_damaged_block_reads_the_same_when_copied (gconstpointer data)
{
  static const SpBlockCopyFuncs funcs = { print_addresses, keep_tid };
  SpBlockKind kind = GPOINTER_TO_UINT (data);
  guint n_malformed = 0;

  for (guint32 seed = 0; seed < 5 * N_SEEDS; seed++)
    {
      g_auto (Example) example = example_make (kind, seed, 0);
      g_autoptr (GString) before = g_string_new (NULL);
      g_autoptr (GString) after = g_string_new (NULL);
      g_auto (SpBlockBuffer) copy = { 0 };
      gboolean is_whole;

      for (guint i = 0; i < 3; i++)
        {
          gint32 position = g_rand_int_range (example.rand, 0, (gint32) example.bytes.size);

          example.bytes.data[position] = g_rand_int (example.rand);
        }

      is_whole = kinds[kind].read (example.start, get_cursor (&example.bytes), before);
      sp_block_copy (kind, example.start, get_cursor (&example.bytes), &funcs, example.stacks,
                     &copy);
      g_assert_cmpint (kinds[kind].read (example.start, get_cursor (&copy), after), ==, is_whole);
      g_assert_cmpstr (after->str, ==, before->str);
      n_malformed += !is_whole;
    }

  g_assert_cmpuint (n_malformed, >, N_SEEDS);
}

#define assert_bytes(encoder, text) \
  g_assert_cmpmem ((encoder)->bytes.data, (encoder)->bytes.size, text, sizeof (text) - 1)

/* These bytes follow from docs/capture-format.md. A round trip would not notice if an encoder and
 * its iterator both changed.
 */
static void
test_bytes_are_as_documented (void)
{
  const SpBlockStack first = { 0, TRUE, TRUE, 2, (guint64[]){ 0x80, 5 } };
  const SpBlockStack again = { 0 };
  SpCallsEncoder calls = { 0 };
  SpHeapEncoder heap = { 0 };
  SpMarksEncoder marks = { 0 };
  g_auto (SpBlockEncoder) memory = { 0 };
  g_auto (SpBlockEncoder) rows = { 0 };
  g_auto (SpBlockEncoder) waits = { 0 };
  g_auto (SpBlockEncoder) causes = { 0 };

  sp_calls_encoder_begin (&calls, 100, 7, 1);
  sp_calls_encoder_put_function (&calls, 300);
  sp_calls_encoder_put_event (&calls, 102, TRUE);
  sp_calls_encoder_put_function (&calls, 300);
  sp_calls_encoder_put_event (&calls, 102, FALSE);
  assert_bytes (&calls.block, "\7\1\0\xac\2\5\0\2");

  sp_heap_encoder_begin (&heap, 100, 0);
  sp_heap_encoder_put_allocation (&heap, 101, 16, 9, &first);
  sp_heap_encoder_put_allocation (&heap, 101, 32, 0, &again);
  sp_heap_encoder_put_free (&heap, 104, 16);
  assert_bytes (&heap.block, "\0\3\x20\x09\0\5\x80\1\5\1\x20\0\0\6\x1f");

  sp_memory_encoder_begin (&memory, 100, 7);
  sp_memory_encoder_put (&memory, 101, &(SpMemoryEvent){ SP_MEMORY_MAP, 16, 9, first });
  sp_memory_encoder_put (&memory, 104, &(SpMemoryEvent){ SP_MEMORY_UNREACHABLE, 16 });
  assert_bytes (&memory, "\7\2\0\x10\x09\0\5\x80\1\5\6\4\x10\0");

  sp_marks_encoder_begin (&marks, 100);
  put_mark (&marks, 102, 3, "g", "n", "m");
  put_mark (&marks, 101, 0, "g", "n", "m");
  assert_bytes (&marks.block, "\0\4\3\0g\0n\0m\0\1\0\3");

  sp_rows_encoder_begin (&rows, 100, 7,
                         &(SpRowsMetric){ "wall", SP_ROWS_UNIT_NANOSECONDS, TRUE, 1 });
  sp_rows_encoder_put (&rows, 102, TRUE, 4, &first);
  assert_bytes (&rows, "\7wall\0\1\1\1\5\4\0\5\x80\1\5");

  sp_block_encoder_begin (&waits, SP_BLOCK_WAITS, 100, 0);
  sp_waits_encoder_put (&waits, 7, 98, 4, SP_SPAN_BLOCKED | SP_SPAN_CONTINUES, &first);
  sp_waits_encoder_put (&waits, 0, 99, 1, SP_SPAN_RUNNABLE, NULL);
  assert_bytes (&waits, "\0\7\3\4\x0e\0\5\x80\1\5\0\2\1\1");

  sp_block_encoder_begin (&causes, SP_BLOCK_CAUSES, 100, 0);
  sp_causes_encoder_put_observation (
      &causes, 7, 98, &(SpObservation){ SP_WAIT_CAUSE_LOCK, TRUE, 0x40, "m", 1, { 9 } });
  sp_causes_encoder_put_wakeup (&causes, 0, 99, SP_FACT_WAKEUP, 7, &first);
  assert_bytes (&causes, "\0\7\3\0\5\x40m\0\1\x09\0\2\1\7\0\5\x80\1\5");

  sp_calls_encoder_clear (&calls);
  sp_block_encoder_clear (&heap.block);
  sp_block_encoder_clear (&marks.block);
}

static gboolean
numbers_are_valid (SpBlockKind kind,
                   gint64 start,
                   const guint64 *numbers,
                   gsize size,
                   guint n_zeroes)
{
  g_autoptr (GString) read = g_string_new (NULL);
  g_auto (SpBlockBuffer) bytes = { 0 };

  for (gsize i = 0; i < size / sizeof *numbers + n_zeroes; i++)
    sp_block_buffer_put (&bytes, i < size / sizeof *numbers ? numbers[i] : 0);

  return kinds[kind].read (start, get_cursor (&bytes), read);
}

/* Whether a block of these numbers, followed by @n_zeroes zeroes, is read to its end. */
#define is_valid(kind, start, n_zeroes, ...)                             \
  numbers_are_valid (SP_BLOCK_##kind, start, (guint64[]){ __VA_ARGS__ }, \
                     sizeof ((guint64[]){ __VA_ARGS__ }), n_zeroes)

/* Each value is tried at its limit, and then one beyond it. */
static void
test_limits (void)
{
  const gint64 late = SP_BLOCK_MAX_TIME - 2;

  for (guint64 over = 0; over <= 1; over++)
    {
      guint64 tid = SP_BLOCK_MAX_TID + over;
      guint64 depth = SP_BLOCK_MAX_ADDRESSES + over;

      g_assert_cmpint (is_valid (CALLS, 0, 0, tid, 0), ==, !over);
      g_assert_cmpint (is_valid (HEAP, 0, 0, tid), ==, !over);
      g_assert_cmpint (is_valid (ROWS, 0, 0, tid, 'x', 0, 0, 0, 0), ==, !over);
      g_assert_cmpint (is_valid (WAITS, 0, 0, 0, tid, 0, 0, 0), ==, !over);

      g_assert_cmpint (is_valid (HEAP, 0, depth, 0, 1, 0, 0, 0, 2 * depth), ==, !over);
      g_assert_cmpint (is_valid (ROWS, 0, depth, 0, 'x', 0, 0, 0, 0, 0, 1, 0, 2 * depth), ==,
                       !over);
      g_assert_cmpint (is_valid (WAITS, 0, depth, 0, 0, 0, 1, 4, 0, 2 * depth), ==, !over);

      g_assert_cmpint (is_valid (CALLS, late, 0, 0, 1, 0, 5, 2 + 2 * over), ==, !over);
      g_assert_cmpint (is_valid (HEAP, late, 0, 0, 2 + 2 * over, 0), ==, !over);
      g_assert_cmpint (is_valid (ROWS, late, 0, 0, 'x', 0, 1, 1, 0, 0, 2 + over, 0, 0), ==, !over);
      g_assert_cmpint (is_valid (WAITS, late, 0, 0, 0, 0, 2 + over, 0), ==, !over);
      g_assert_cmpint (is_valid (HEAP, -SP_BLOCK_MAX_TIME - (gint64) over, 0, 0), ==, !over);

      g_assert_cmpint (is_valid (HEAP, 0, 0, 0, 1, 0, G_MAXINT64 + over, 0, 0), ==, !over);
      g_assert_cmpint (is_valid (HEAP, 0, 0, 0, 1, 0, 0, over, 0), ==, !over);
      g_assert_cmpint (is_valid (ROWS, 0, 0, 0, 'x', 0, SP_ROWS_UNIT_COUNT + over, 0, 0), ==,
                       !over);
      g_assert_cmpint (is_valid (ROWS, 0, 0, 0, 'x', 0, SP_ROWS_UNIT_BYTES, over, 0), ==, !over);
      g_assert_cmpint (is_valid (WAITS, 0, 0, 0, 0, 0, 0, 16 * over), ==, !over);
      g_assert_cmpint (is_valid (CAUSES, 0, 3, 0, 0, 0, 0, 2 * SP_N_WAIT_CAUSES - 1 + over), ==,
                       !over);
      g_assert_cmpint (is_valid (CAUSES, 0, SP_MAX_COUNTERPARTS + over, 0, 0, 0, 0, 0, 0, 0,
                                 SP_MAX_COUNTERPARTS + over),
                       ==, !over);
      g_assert_cmpint (is_valid (MEMORY, 0, 2, 0, 0, SP_N_MEMORY_EVENTS - 1 + over), ==, !over);
      g_assert_cmpint (is_valid (MEMORY, 0, 0, 0, 0, SP_MEMORY_UNMAP, G_MAXUINT64, over), ==,
                       !over);
      g_assert_cmpint (is_valid (MARKS, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3 + 2 * over), ==, !over);
    }
}

static void
test_written_block_is_found_by_its_path (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpCaptureReader) reader = NULL;
  g_auto (SpBlockEncoder) encoder = { 0 };
  const SpCaptureFrame *frame;
  guint serial = 0, n_found = 0;
  SpBlockKind kind;

  for (kind = 0; kind < SP_N_BLOCK_KINDS; kind++)
    {
      sp_block_encoder_begin (&encoder, kind, 100, 7);
      g_assert_true (sp_block_encoder_write (&encoder, writer, 10, &serial));
      /* Now no block is open, and this writes nothing. */
      g_assert_true (sp_block_encoder_write (&encoder, writer, 10, &serial));
    }

  reader = sp_capture_writer_create_reader (writer);
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    if (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK)
      {
        const SpCaptureFileChunk *chunk = (const SpCaptureFileChunk *) frame;

        g_assert_true (sp_block_kind_from_path (chunk->path, &kind));
        g_assert_cmpuint (kind, ==, n_found++);
        g_assert_true (kind != SP_BLOCK_HEAP || g_str_equal (chunk->path, "sysprof-sp/heap/1/2"));
        g_assert_cmpmem (chunk->data, chunk->n_bytes, "\7", 1);
        g_assert_cmpint (frame->time, ==, 100);
        g_assert_cmpint (frame->pid, ==, 10);
      }

  g_assert_cmpuint (n_found, ==, SP_N_BLOCK_KINDS);
  g_assert_false (sp_block_kind_from_path ("sysprof-sp/heap/2/1", &kind));
  g_assert_false (sp_block_kind_from_path ("sysprof-sp/names/1/1", &kind));
  g_assert_false (sp_block_kind_from_path ("/proc/mounts", &kind));
}

static void
test_names_framing (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpCaptureReader) reader = NULL;
  g_auto (SpBlockBuffer) content = { 0 };
  g_autoptr (GBytes) read = NULL;
  const SpCaptureFileChunk *chunk;

  sp_block_buffer_put_text (&content, "main", 4);
  sp_names_framing_write (writer, 0, &content);

  reader = sp_capture_writer_create_reader (writer);
  chunk = (const SpCaptureFileChunk *) sp_capture_reader_next (reader);
  g_assert_cmpstr (chunk->path, ==, "sysprof-sp/names/1/1");
  g_assert_cmpuint (sp_names_framing_get_content_size (chunk->data, chunk->n_bytes), ==, 5);

  read = sp_names_framing_read (chunk->data, chunk->n_bytes);
  g_assert_cmpmem (g_bytes_get_data (read, NULL), g_bytes_get_size (read), "main", 5);
  for (gsize size = 0; size < chunk->n_bytes; size++)
    g_assert_null (sp_names_framing_read (chunk->data, size));
}

static void
add_for_each_kind (const char *name, GTestDataFunc func)
{
  for (guint kind = 0; kind < SP_N_BLOCK_KINDS; kind++)
    {
      g_autofree char *path = g_strdup_printf ("/blocks/%s/%s", sp_block_kinds[kind].name, name);

      g_test_add_data_func (path, GUINT_TO_POINTER (kind), func);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  add_for_each_kind ("round-trip", test_round_trip);
  add_for_each_kind ("copy", test_copy_changes_only_threads);
  add_for_each_kind ("cut", test_cut_block_gives_its_first_events);
  add_for_each_kind ("damaged", test_damaged_block_reads_the_same_when_copied);
  g_test_add_func ("/blocks/bytes-are-as-documented", test_bytes_are_as_documented);
  g_test_add_func ("/blocks/limits", test_limits);
  g_test_add_func ("/blocks/paths", test_written_block_is_found_by_its_path);
  g_test_add_func ("/blocks/names-framing", test_names_framing);

  return g_test_run ();
}

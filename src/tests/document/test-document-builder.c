/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>
#include <sysprof.h>

#include "document/sp-document-builder-private.h"
#include "support/sp-test.h"

/* A builder with thread 0 and metric 0. */
static SpDocumentBuilder *
new_builder (void)
{
  SpDocumentBuilder *builder = sp_document_builder_new ("syscap");

  sp_document_builder_add_thread (
      builder,
      sp_document_builder_add_process (builder, 7, NULL, NULL, SP_NO_ID, G_MININT64, G_MAXINT64), 7,
      NULL);
  sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, 0);
  sp_document_builder_add_stack (builder, NULL, 0);
  return builder;
}

static SpDocument *
finish (SpDocumentBuilder *builder)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_builder_finish (builder, NULL, &error);

  g_assert_no_error (error);
  sp_document_builder_free (builder);
  return document;
}

static void
assert_refused (SpDocumentBuilder *builder, GIOErrorEnum code, const char *cause)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (sp_document_builder_finish (builder, NULL, &error));
  g_assert_error (error, G_IO_ERROR, (int) code);
  sp_assert_contains (error->message, cause);
  sp_document_builder_free (builder);
}

static void
test_what_is_one_function (void)
{
  g_autoptr (SpDocumentBuilder) builder = new_builder ();
  guint32 a = sp_document_builder_add_module (builder, "/lib/a.so", "01", SP_CODE_KIND_LIBRARY);
  guint32 rebuilt =
      sp_document_builder_add_module (builder, "/lib/a.so", "02", SP_CODE_KIND_LIBRARY);
  guint32 init = sp_document_builder_add_function (builder, a, "init", NULL);
  guint32 member = sp_document_builder_add_function (builder, a, "List::add()", "list.h");
  guint32 other_init;

  g_assert_cmpuint (
      sp_document_builder_add_module (builder, "/lib/a.so", "01", SP_CODE_KIND_LIBRARY), ==, a);
  g_assert_cmpuint (sp_document_builder_add_function (builder, rebuilt, "init", NULL), !=, init);
  g_assert_cmpuint (sp_document_builder_add_function (builder, a, "init", "src/x.h"), ==, init);
  g_assert_cmpuint (sp_document_builder_add_function (builder, a, "init", "lib/../src/x.h"), ==,
                    init);

  other_init = sp_document_builder_add_function (builder, a, "init", "src/y.c");
  g_assert_cmpuint (other_init, !=, init);
  g_assert_cmpuint (sp_document_builder_add_function (builder, a, "init", "src/y.c"), ==,
                    other_init);
  g_assert_cmpuint (sp_document_builder_add_function (builder, a, "List::add()", "list.cc"), ==,
                    member);
  g_assert_cmpuint (sp_document_builder_add_function (builder, a, "[truncated]", NULL), ==,
                    SP_FRAME_TRUNCATED);
}

static void
test_frames_and_stacks_are_interned (void)
{
  SpDocumentBuilder *builder = new_builder ();
  guint32 function = sp_document_builder_add_function (builder, SP_MODULE_NONE, "f", NULL);
  g_autoptr (GArray) first_ids = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (SpDocument) document = NULL;

  for (guint round = 0; round < 2; round++)
    for (guint i = 0; i < 4096; i++)
      {
        guint32 frames[] = {
          sp_document_builder_add_frame (builder, function, NULL, 0, (guint64) (i % 2) << 63,
                                         FALSE),
          sp_document_builder_add_frame (builder, function, "f.c", i / 4, 0, i & 2),
        };
        guint32 stack = sp_document_builder_add_stack (builder, frames, 2);

        if (round == 0)
          g_array_append_val (first_ids, stack);
        g_assert_cmpuint (stack, ==, g_array_index (first_ids, guint32, i));
      }

  document = finish (builder);
  g_assert_cmpuint (sp_document_get_n_frames (document), ==, SP_N_SPECIAL_FRAMES + 2 + 2048);
  g_assert_cmpuint (sp_document_get_n_stacks (document), ==, 1 + 2 + 4096);
}

static void
test_names_become_valid (void)
{
  SpDocumentBuilder *builder = new_builder ();
  guint32 module =
      sp_document_builder_add_module (builder, "/bin/caf\xe9", NULL, SP_CODE_KIND_PROGRAM);
  guint32 unnamed = sp_document_builder_add_unnamed_function (builder, module, 0x1f0);
  guint32 empty = sp_document_builder_add_function (builder, module, "", NULL);
  g_autoptr (SpDocument) document = finish (builder);

  g_assert_cmpstr (sp_document_get_function (document, unnamed)->name, ==, "caf\uFFFD+0x1f0");
  g_assert_true (sp_document_get_function (document, unnamed)->unnamed);
  g_assert_cmpstr (sp_document_get_function (document, empty)->name, ==, "[unknown]");
  g_assert_cmpstr (sp_document_get_thread (document, 0)->name, ==, "[pid 7]");
}

static void
test_rows_are_sorted_stably (void)
{
  static const int disorders[] = { 1, 30, 3000, 100000 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gsize round = 0; round < G_N_ELEMENTS (disorders); round++)
    {
      SpDocumentBuilder *builder = new_builder ();
      g_autofree gint64 *times = g_new (gint64, 20000);
      g_autoptr (SpDocument) document = NULL;
      const SpDocumentMetric *metric;

      /* The weight tells which row it was. */
      for (int i = 0; i < 20000; i++)
        sp_document_builder_add_row (
            builder, 0, times[i] = 5000 + i / 3 + g_rand_int_range (rand, 0, disorders[round]), 0,
            0, i + 1);

      document = finish (builder);
      metric = sp_document_get_metric (document, 0);
      g_assert_cmpuint (metric->n_rows, ==, 20000);
      g_assert_cmpint (metric->times[0], ==, 0);
      g_assert_cmpint (metric->times[19999], ==, sp_document_get_duration (document) - 1);

      for (gsize i = 0; i < metric->n_rows; i++)
        {
          g_assert_cmpint (metric->times[i] + sp_document_get_clock_start (document), ==,
                           times[metric->weights[i] - 1]);
          g_assert_true (i == 0 || metric->times[i - 1] < metric->times[i] ||
                         (metric->times[i - 1] == metric->times[i] &&
                          metric->weights[i - 1] < metric->weights[i]));
        }
    }
}

static void
test_extreme_times (void)
{
  SpDocumentBuilder *builder = new_builder ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpLanes) lanes = NULL;

  sp_document_builder_add_row (builder, 0, G_MAXINT64, 0, 0, 1);
  sp_document_builder_add_row (builder, 0, G_MININT64, 0, 0, 1);
  sp_document_builder_add_mark (builder, G_MAXINT64, G_MAXINT64, -1, -1, "g", "n", NULL);
  document = finish (builder);
  lanes = sp_lanes_new (document, NULL, NULL, NULL);

  g_assert_cmpint (sp_document_get_duration (document), >,
                   sp_document_get_metric (document, 0)->times[1]);
  g_assert_cmpint (sp_lanes_find_row (lanes, SP_LANE_KIND_ALL, 0, 1000), ==, 0);
  g_assert_cmpuint (sp_document_find_mark (document, 0, 0), ==, 0);
}

static void
test_limits (void)
{
  g_autofree char *name = g_strnfill (SP_MAX_NAME_LENGTH + 1, 'x');
  g_autofree guint32 *frames = g_new0 (guint32, SP_MAX_STACK_DEPTH + 1);
  SpDocumentBuilder *builder = new_builder ();

  sp_document_builder_add_function (builder, SP_MODULE_NONE, name + 1, NULL);
  sp_document_builder_add_stack (builder, frames, SP_MAX_STACK_DEPTH);
  g_assert_true (sp_document_builder_check (builder, NULL));
  sp_document_builder_add_function (builder, SP_MODULE_NONE, name, NULL);
  assert_refused (builder, G_IO_ERROR_MESSAGE_TOO_LARGE, "name of 65537 bytes");

  sp_document_builder_add_stack (builder = new_builder (), frames, SP_MAX_STACK_DEPTH + 1);
  assert_refused (builder, G_IO_ERROR_MESSAGE_TOO_LARGE, "stack of 8001 frames");

  sp_document_builder_add_row (builder = new_builder (), 0, 0, 0, 0, G_MAXINT64);
  sp_document_builder_add_row (builder, 0, 0, 0, 0, 1);
  assert_refused (builder, G_IO_ERROR_MESSAGE_TOO_LARGE, "add up to more than");

  sp_document_builder_add_row (builder = new_builder (), 0, 0, 0, 0, -1);
  assert_refused (builder, G_IO_ERROR_INVALID_DATA, "negative weight");

  builder = new_builder ();
  for (guint i = 0; i < 300; i++)
    sp_document_builder_add_metric (builder, "cpu", SP_UNIT_COUNT, 0);
  assert_refused (builder, G_IO_ERROR_MESSAGE_TOO_LARGE, "more than 256 metrics");
}

static void
test_long_mark_is_found (void)
{
  SpDocumentBuilder *builder = new_builder ();
  g_autoptr (SpDocument) document = NULL;

  sp_document_builder_add_mark (builder, 50, 5, -1, -1, "z", "a", "late");
  sp_document_builder_add_mark (builder, 10, 5, -1, -1, "z", "a", NULL);
  sp_document_builder_add_mark (builder, 0, 30, -1, -1, "z", "a", NULL);
  sp_document_builder_add_mark (builder, 20, 0, -1, -1, "b", "c", NULL);
  document = finish (builder);

  g_assert_cmpstr (sp_document_get_mark_series (document, 0)->group, ==, "b");
  g_assert_cmpuint (sp_document_get_mark (document, 2)->series, ==, 0);
  g_assert_cmpuint (sp_document_find_mark (document, 1, 25), ==, 0);
  g_assert_cmpuint (sp_document_find_mark (document, 1, 31), ==, 2);
  g_assert_cmpuint (sp_document_find_mark (document, 1, 56), ==, 3);
  g_assert_cmpstr (
      sp_document_get_mark (document, sp_document_get_mark_series (document, 1)->marks[2])->message,
      ==, "late");
  g_assert_cmpint (sp_document_get_duration (document), ==, 55);
}

static void
test_counter_ranges (void)
{
  SpDocumentBuilder *builder = new_builder ();
  guint32 counter = sp_document_builder_add_counter (builder, "c", "n", NULL, FALSE);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (SpDocument) document = NULL;
  double values[1003];
  double minimum;
  double maximum;

  sp_document_builder_add_counter_value (builder, counter, 5, NAN);
  for (int i = G_N_ELEMENTS (values); i-- > 0;)
    sp_document_builder_add_counter_value (builder, counter, i * 10,
                                           values[i] = g_rand_double_range (rand, -1, 1));

  document = finish (builder);
  g_assert_cmpuint (sp_document_get_counter (document, counter)->n_values, ==,
                    G_N_ELEMENTS (values));
  g_assert_false (sp_document_get_counter_range (document, counter, -10, 0, &minimum, &maximum));

  for (guint round = 0; round < 2000; round++)
    {
      int from = g_rand_int_range (rand, 0, 10000);
      int to = g_rand_int_range (rand, from + 1, 10030);
      double low = INFINITY;
      double high = -INFINITY;

      for (int i = from / 10; i * 10 < to; i++)
        {
          low = MIN (low, values[i]);
          high = MAX (high, values[i]);
        }

      g_assert_true (
          sp_document_get_counter_range (document, counter, from, to, &minimum, &maximum));
      g_assert_cmpfloat (minimum, ==, low);
      g_assert_cmpfloat (maximum, ==, high);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/document-builder/what-is-one-function", test_what_is_one_function);
  g_test_add_func ("/document-builder/frames-and-stacks-are-interned",
                   test_frames_and_stacks_are_interned);
  g_test_add_func ("/document-builder/names-become-valid", test_names_become_valid);
  g_test_add_func ("/document-builder/rows-are-sorted-stably", test_rows_are_sorted_stably);
  g_test_add_func ("/document-builder/extreme-times", test_extreme_times);
  g_test_add_func ("/document-builder/limits", test_limits);
  g_test_add_func ("/document-builder/long-mark-is-found", test_long_mark_is_found);
  g_test_add_func ("/document-builder/counter-ranges", test_counter_ranges);

  return g_test_run ();
}

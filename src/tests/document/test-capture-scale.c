/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <sys/mman.h>
#include <sysprof.h>

#include "base/sp-regular-file-private.h"
#include "document/load/sp-capture-loader-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define N_SAMPLES 10000000
#define N_PROCESSES 2000
#define N_FUNCTIONS 20000
#define FUNCTION_SIZE 16

typedef struct
{
  GCancellable *cancellable;
  double cancel_at;
  double last_fraction;
} Canceller;

static void
on_progress (double fraction, const char *message, gpointer user_data)
{
  Canceller *canceller = user_data;

  canceller->last_fraction = fraction;
  if (fraction >= canceller->cancel_at)
    g_cancellable_cancel (canceller->cancellable);
}

static SpDocument *
load (const char *path, Canceller *canceller, GError **error)
{
  sp_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);

  return sp_capture_load (fd, NULL, NULL, canceller != NULL ? canceller->cancellable : NULL,
                          canceller != NULL ? on_progress : NULL, canceller, error);
}

/* Returns the offset of the first function. The others follow it. */
static guint64
build_library (void)
{
  g_autofree char *symbol = NULL;

  sp_test_sh ("seq 0 %d | sed 's/.*/.type f&,\"function\"; f&: .skip %d; .size f&,%d/' > big.s && "
              "gcc -shared -nostdlib -o big.so big.s",
              N_FUNCTIONS - 1, FUNCTION_SIZE, FUNCTION_SIZE);
  symbol = sp_test_output ("nm big.so | grep ' f0$'");
  return g_ascii_strtoull (symbol, NULL, 16);
}

static inline guint64
get_base (guint process)
{
  return (guint64) (process + 1) << 24;
}

/* Each process has the library at an address of its own. Two CPUs are drained in turn. */
static void
write_samples (const char *path)
{
  guint64 first = build_library ();
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (path);
  g_autofree char *library = g_canonicalize_filename ("big.so", NULL);
  gint64 start = sp_capture_current_time ();

  sp_capture_writer_set_time_range (writer, start, start + N_SAMPLES);

  for (guint i = 0; i < N_PROCESSES; i++)
    {
      sp_capture_writer_add_process (writer, start, -1, i + 1, "big");
      sp_capture_writer_add_map (writer, start, -1, i + 1, get_base (i), get_base (i + 1), 0, 0,
                                 library, NULL);
    }

  for (guint i = 0; i < N_SAMPLES; i++)
    {
      guint cpu = i % 1000 / 500;
      guint row = i / 1000 * 1000 + i % 500 * 2 + cpu;
      guint process = row / (N_SAMPLES / N_PROCESSES);
      guint64 base = get_base (process) + first;
      guint64 addresses[] = { base + (guint64) (row % 100 * 200 + 1) * FUNCTION_SIZE, base + 1 };

      sp_capture_writer_add_sample (writer, start + row, cpu, process + 1, process + 1, addresses,
                                    2);
    }

  g_assert_true (sp_capture_writer_flush (writer));
}

static void
assert_costs (SpCallgraph *graph, SpCostKind kind, guint n_equal, gint64 self)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (graph, kind, &n_costs);

  g_assert_cmpuint (n_costs, >=, n_equal);
  for (guint i = 0; i < n_costs; i++)
    g_assert_cmpint (costs[i].self, ==, i < n_equal ? self : 0);
}

static void
test_ten_million_samples (void)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallgraph) whole = NULL;
  g_autoptr (SpCallgraph) part = NULL;
  g_autoptr (GError) error = NULL;
  const SpDocumentMetric *metric;
  gsize n_in_place = 0;

  write_samples ("many");

  for (int percent = 5; percent <= 30; percent += 25)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      Canceller canceller = { cancellable, percent / 100.0 };

      g_assert_null (load ("many", &canceller, &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
      g_assert_cmpfloat (canceller.last_fraction, <, canceller.cancel_at + 0.01);
      g_clear_error (&error);
    }

  document = load ("many", NULL, &error);
  g_assert_no_error (error);
  g_assert_no_errno (unlink ("many"));

  metric = sp_document_get_metric (document, 0);
  for (gsize i = 0; i < metric->n_rows; i++)
    n_in_place += metric->times[i] == (gint64) i;
  g_assert_cmpuint (n_in_place, ==, N_SAMPLES);

  /* Nothing but rows and threads grows with the number of processes. */
  g_assert_cmpuint (sp_document_get_n_stacks (document), ==, 101);
  g_assert_cmpuint (sp_document_get_quality (document)->unnamed, ==, 0);

  whole = sp_callgraph_new (document, NULL, NULL, NULL);
  assert_costs (whole, SP_COST_KIND_FUNCTION, 100, N_SAMPLES / 100);
  assert_costs (whole, SP_COST_KIND_PROCESS, N_PROCESSES, N_SAMPLES / N_PROCESSES);

  sp_query_set_time_range (query, 1234567, 8234567);
  part = sp_callgraph_new (document, query, NULL, NULL);
  assert_costs (part, SP_COST_KIND_FUNCTION, 100, 70000);

  sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "^f19801$", NULL);
  sp_assert_folded (document, query, "big;f0;f19801 70000\n");
}

/* The file is mostly holes: the bodies of frames of a type that no reader knows. It is in
 * memory, where reading a hole does not fill the page cache.
 */
static void
test_over_four_gib (void)
{
  sp_autofd int fd = memfd_create ("huge", MFD_CLOEXEC);
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new_from_fd (fd);
  const SpCaptureFrame filler = { .size = SP_CAPTURE_MAX_FRAME_SIZE, .type = 200 };
  guint64 token = sp_capture_writer_add_jitmap (writer, "far");
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GBytes) file = NULL;
  char tail[4096];
  gssize tail_size;
  gint64 offset;

  sp_capture_writer_add_process (writer, 1, -1, 1, "p");
  offset = sp_capture_writer_get_size (writer);
  sp_capture_writer_add_sample (writer, 2, 0, 1, 1, &token, 1);
  sp_capture_writer_add_file (writer, 3, -1, -1, "/note", "text", 4);
  g_clear_pointer (&writer, sp_capture_writer_unref);

  tail_size = pread (fd, tail, sizeof tail, offset);
  for (; offset <= G_MAXUINT32; offset += filler.size)
    g_assert_cmpint (pwrite (fd, &filler, sizeof filler, offset), ==, sizeof filler);
  g_assert_cmpint (pwrite (fd, tail, tail_size, offset), ==, tail_size);

  document = sp_capture_load (fd, NULL, NULL, NULL, NULL, NULL, NULL);
  g_assert_null (sp_document_get_damage (document));
  sp_assert_folded (document, NULL, "p;far 1\n");

  file = sp_document_read_file (document, 0, NULL);
  g_assert_cmpmem (g_bytes_get_data (file, NULL), g_bytes_get_size (file), "text", 4);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/capture-scale/ten-million-samples", test_ten_million_samples);
  g_test_add_func ("/capture-scale/over-four-gib", test_over_four_gib);

  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <stdio.h>
#include <sys/stat.h>

#include "sp-test-formats.h"

#define PROFILE "app;main;a 3\napp;main;b 7\n"

/* Enough lines for several blocks of compressed data. */
#define MAKE_LARGE "seq 100000 | sed 's/.*/app;main;f& 1000/' > large"

static void
test_content_decides (void)
{
  static const char *const commands[] = {
    "cat plain",
    "gzip < plain",
    "zstd < plain",
    "gzip < plain | zstd",
    "head -1 plain | gzip; tail -1 plain | gzip; head -c 512 /dev/zero",
    "head -1 plain | zstd; tail -1 plain | zstd",
    "printf '\\120\\052\\115\\030\\001\\000\\000\\000x'; zstd < plain",
  };

  sp_test_save ("plain", PROFILE, -1);

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autoptr (SpDocument) document = NULL;

      sp_test_sh ("(%s) > misnamed.syscap", commands[i]);
      document = sp_test_open ("misnamed.syscap");
      sp_assert_exports (document, PROFILE);
      g_assert_cmpstr (sp_document_get_format (document), ==, "folded");
      g_assert_null (sp_document_get_damage (document));
    }
}

static void
test_cut_compressed_file_gives_whole_lines (void)
{
  static const char *const tools[] = { "gzip", "zstd" };

  sp_test_sh (MAKE_LARGE);

  for (gsize i = 0; i < G_N_ELEMENTS (tools); i++)
    {
      g_autoptr (SpDocument) whole = NULL;
      g_autoptr (SpDocument) cut = NULL;
      const SpDocumentMetric *metric;

      sp_test_sh ("%s -1 < large > whole && head -c 20000 whole > cut && head -c 12 whole > stub",
                  tools[i]);
      whole = sp_test_open ("whole");
      g_assert_cmpint (sp_document_get_metric (whole, 0)->total, ==, 100000000);

      cut = sp_test_open ("cut");
      metric = sp_document_get_metric (cut, 0);
      g_assert_cmpuint (metric->n_rows, >, 0);
      g_assert_cmpint (metric->total, ==, 1000 * metric->n_rows);
      sp_assert_contains (sp_document_get_damage (cut), "data is cut short at byte 20000");
      sp_assert_contains (sp_document_get_damage (cut), tools[i]);

      sp_test_assert_refused ("stub", G_IO_ERROR_INVALID_DATA, "cut short at byte 12");
    }
}

static void
test_wrong_checksum_is_damage (void)
{
  sp_test_sh (MAKE_LARGE " && (gzip -1 < large | head -c -8; printf 12345678) > 0 && "
                         "(zstd -1 < large | head -c -4; printf 1234) > 1");

  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (SpDocument) document = sp_test_open (i == 0 ? "0" : "1");

      sp_assert_contains (sp_document_get_damage (document), "may be wrong");
    }
}

static void
test_refuses_other_files (void)
{
  static const struct
  {
    const char *command;
    const char *cause;
  } cases[] = {
    { "true", "it is empty" },
    { "gzip < /dev/null", "it is empty" },
    { "cat /bin/true", "it is a program" },
    { "echo 'a;b 1' | xz", "compressed with xz" },
    { "echo '{\"name\": []}'", "it is JSON of an unknown kind" },
    { "echo Nettrace", "dotnet-trace convert" },
    { "cat \"$SOURCE_ROOT/COPYING\"", "not a profile" },
    { "cat \"$WORKLOADS/spin.h\"", "not a profile" },
    { "printf 'Chapter 1\\nIt was late.\\n'", "not a profile" },
    { "printf '\\n\\n\\n'", "not a profile" },
    { "head -c 1M /dev/zero", "not a profile" },
    { "echo 'a;b 1' | gzip | gzip | gzip", "not a profile" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      sp_test_sh ("%s > other", cases[i].command);
      sp_test_assert_refused ("other", G_IO_ERROR_NOT_SUPPORTED, cases[i].cause);
      sp_test_assert_refused ("other", G_IO_ERROR_NOT_SUPPORTED,
                              "syscap, perf.data, perf script, pprof");
    }

  sp_test_sh ("mkdir folder");
  sp_test_assert_refused ("folder", G_IO_ERROR_NOT_SUPPORTED, "is a directory");
  sp_test_assert_refused ("/dev/zero", G_IO_ERROR_NOT_REGULAR_FILE, "not a regular file");
  sp_test_assert_refused ("missing", G_IO_ERROR_NOT_FOUND, "No such file");
}

static void
test_limits_hold_against_compression (void)
{
  /* 64 GiB, in a few megabytes. */
  sp_test_sh (
      "head -c 64M /dev/zero | zstd -1 > zeroes && cat $(yes zeroes | head -1024) > many && "
      "(printf '\\136\\227\\312\\375' | zstd; cat many) > capture && "
      "(printf '\\012\\002\\010\\001' | zstd; cat many) > pprof");

  sp_test_assert_refused ("many", G_IO_ERROR_NOT_SUPPORTED, "not a profile");
  sp_test_assert_refused ("capture", G_IO_ERROR_MESSAGE_TOO_LARGE, "inflates to over 1 GiB");
  sp_test_assert_refused ("pprof", G_IO_ERROR_MESSAGE_TOO_LARGE, "1 GiB");

  sp_test_sh ("echo 'a;b 1' | zstd --long=28 > wide");
  sp_test_assert_refused ("wide", G_IO_ERROR_MESSAGE_TOO_LARGE, "window");
}

typedef struct
{
  gboolean done;
  SpDocument *document;
  GError *error;
} Outcome;

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Outcome *outcome = user_data;

  outcome->document = sp_document_new_from_file_finish (result, &outcome->error);
  outcome->done = TRUE;
}

static void
wait_for (const Outcome *outcome)
{
  while (!outcome->done)
    g_main_context_iteration (NULL, TRUE);
}

static void
test_waits_for_a_named_pipe (void)
{
  Outcome outcome = { 0 };

  g_assert_no_errno (mkfifo ("pipe", 0600));
  sp_document_new_from_file_async ("pipe", NULL, NULL, NULL, NULL, NULL, on_loaded, &outcome);
  sp_test_sh ("printf '%s' | zstd > pipe", PROFILE);
  wait_for (&outcome);

  g_assert_no_error (outcome.error);
  sp_assert_exports (outcome.document, PROFILE);
  g_object_unref (outcome.document);
}

static void
test_cancels_while_a_pipe_is_silent (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Outcome outcome = { 0 };
  FILE *writer;

  g_assert_no_errno (mkfifo ("silent", 0600));
  sp_document_new_from_file_async ("silent", NULL, cancellable, NULL, NULL, NULL, on_loaded,
                                   &outcome);
  writer = fopen ("silent", "w");
  g_cancellable_cancel (cancellable);
  wait_for (&outcome);

  g_assert_error (outcome.error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_error_free (outcome.error);
  fclose (writer);
}

static void
cancel_halfway (double fraction, const char *message, gpointer cancellable)
{
  g_assert_cmpfloat (fraction, <, 0.9);

  if (fraction > 0.5)
    g_cancellable_cancel (cancellable);
}

static void
test_reports_progress_and_stops (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  sp_test_sh (MAKE_LARGE);
  g_assert_null (
      sp_document_new_from_file ("large", NULL, cancellable, cancel_halfway, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/import/content-decides", test_content_decides);
  g_test_add_func ("/import/cut-compressed-file-gives-whole-lines",
                   test_cut_compressed_file_gives_whole_lines);
  g_test_add_func ("/import/wrong-checksum-is-damage", test_wrong_checksum_is_damage);
  g_test_add_func ("/import/refuses-other-files", test_refuses_other_files);
  g_test_add_func ("/import/limits-hold-against-compression", test_limits_hold_against_compression);
  g_test_add_func ("/import/waits-for-a-named-pipe", test_waits_for_a_named_pipe);
  g_test_add_func ("/import/cancels-while-a-pipe-is-silent", test_cancels_while_a_pipe_is_silent);
  g_test_add_func ("/import/reports-progress-and-stops", test_reports_progress_and_stops);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof-capture.h>

#include "sp-test-formats.h"

#define N_SAMPLES 30000
#define FOLDED "app;main;late 10000\napp;main;work 20000\n"

/* 30 s of samples, the last third of them in `late`. */
static void
write_capture (void)
{
  SpCaptureWriter *writer = sp_capture_writer_new ("app.syscap");
  gint64 start = sp_capture_current_time ();
  guint64 root = sp_capture_writer_add_jitmap (writer, "main");
  guint64 work[] = { sp_capture_writer_add_jitmap (writer, "work"), root };
  guint64 late[] = { sp_capture_writer_add_jitmap (writer, "late"), root };

  sp_capture_writer_add_process (writer, start, -1, 100, "/bin/app --flag");
  for (gint64 i = 0; i < N_SAMPLES; i++)
    sp_capture_writer_add_sample (writer, start + i * 1000000, 0, 100, 100,
                                  i < N_SAMPLES / 3 * 2 ? work : late, 2);

  g_assert_true (sp_capture_writer_flush (writer));
  sp_capture_writer_unref (writer);
}

static void
assert_fails (int status, const char *message, const char *command)
{
  g_autoptr (SpTestResult) result = sp_test_run ("%s", command);

  sp_assert_contains (result->err, message);
  g_assert_cmpint (result->status, ==, status);
  g_assert_cmpstr (result->out, ==, "");
}

static void
test_readable_formats_come_back (void)
{
  static const char *const suffixes[] = { "folded", "pb.gz", "syscap" };

  for (gsize i = 0; i < G_N_ELEMENTS (suffixes); i++)
    {
      sp_assert_prints (
          FOLDED,
          "f=copy.%s; sysprof-cli export app.syscap -o $f && sysprof-cli export $f --format folded",
          suffixes[i]);
      sp_assert_prints (
          FOLDED,
          "f=copy.%s; sysprof-cli export app.syscap -o $f.zst && zstd -dc $f.zst | cmp - $f && "
          "cat $f.zst | sysprof-cli export - --format folded",
          suffixes[i]);
    }
}

static void
test_every_format_follows_the_query (void)
{
  for (SpExportFormat format = 0; sp_export_format_get_name (format) != NULL; format++)
    sp_test_sh ("sysprof-cli export app.syscap --focus late --format %s > packed && "
                "\"$SOURCE_ROOT/src/tests/formats/unpack\" packed > out && "
                "grep -qaw late out && ! grep -qaw work out",
                sp_export_format_get_name (format));
}

static void
test_compressed_and_piped_captures (void)
{
  sp_assert_prints (FOLDED, "cat app.syscap | sysprof-cli export - --format folded");
  sp_assert_prints (FOLDED,
                    "gzip < app.syscap > zipped && sysprof-cli export zipped --format folded");
  sp_assert_prints (
      FOLDED,
      "mkdir scratch && TMPDIR=scratch sysprof-cli export zipped --format folded && rmdir scratch");
  sp_assert_prints (FOLDED, "TMPDIR=nowhere sysprof-cli export zipped --format folded");

  /* The pipes belong to root, so /dev/stdin and /dev/stdout cannot be opened anew. */
  sp_assert_prints (
      FOLDED, "cat zipped | %s sysprof-cli export /dev/stdin --format folded -o /dev/stdout | cat",
      sp_test_unprivileged ());
}

static void
test_cut_compressed_capture (void)
{
  g_autoptr (JsonObject) info = NULL;
  g_autoptr (SpTestResult) report = NULL;

  sp_test_sh ("zstd < app.syscap > whole && head -c $(($(wc -c < whole) / 2)) whole > cut");
  info = sp_test_json ("sysprof-cli info cut --json");
  g_assert_true (json_object_get_boolean_member (info, "damaged"));
  g_assert_cmpint (json_object_get_int_member (info, "samples"), >, N_SAMPLES / 4);
  g_assert_cmpint (json_object_get_int_member (info, "samples"), <, N_SAMPLES);

  report = sp_test_run ("sysprof-cli report cut");
  g_assert_cmpint (report->status, ==, 0);
  sp_assert_contains (report->err, "zstd data is cut short");
}

static void
test_failures_harm_nothing (void)
{
  g_autofree char *unprivileged =
      g_strdup_printf ("%s sh -c 'printf old > mine && chmod 400 mine && sysprof-cli export plain "
                       "--format svg -o mine'",
                       sp_test_unprivileged ());

  sp_test_sh (
      "printf old > old.svg && echo hello > junk && echo 'a;b 1' > plain && chmod 644 plain");

  assert_fails (1, "syscap, perf.data, perf script, pprof", "sysprof-cli export junk -o old.svg");
  assert_fails (1, "cpu", "sysprof-cli export app.syscap --metric nonsense -o old.svg");
  assert_fails (2, "folded, svg, pprof, speedscope, chrome, syscap",
                "sysprof-cli export app.syscap --format png -o old.svg");
  assert_fails (1, "No space left", "sysprof-cli export app.syscap --format pprof > /dev/full");
  assert_fails (1, "No space left", "sysprof-cli export app.syscap --format folded > /dev/full");
  assert_fails (1, "cannot write mine: Permission denied", unprivileged);
  sp_assert_prints ("oldold", "cat old.svg mine");
}

static void
test_recording_reaches_go (void)
{
  g_autofree char *ours = NULL;

  sp_test_sh ("gcc -O2 -g -o shares \"$WORKLOADS/shares.c\" && sysprof-cli record -o "
              "real.syscap.zst -- ./shares 200 && "
              "zstd -t real.syscap.zst && sysprof-cli export real.syscap.zst -o real.pb.gz && "
              "sysprof-cli export real.syscap.zst -o real.svg && xmllint --noout real.svg");

  ours = sp_test_output ("sysprof-cli report real.syscap.zst --json | "
                         "jq -r '.functions[] | select(.name | test(\"^(sixty|first)$\")) | "
                         "\"\\(.self) \\(.total) \\(.name)\"'");
  sp_assert_contains (ours, "sixty");
  sp_assert_prints (ours, "HOME=$PWD go tool pprof -sample_index=samples -top real.pb.gz | "
                          "awk '$6 == \"sixty\" || $6 == \"first\" { print $1, $4, $6 }'");
  sp_test_sh ("HOME=$PWD go tool pprof -list sixty real.pb.gz | grep -E 'ms .*SPIN'");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/export-command/readable-formats-come-back", test_readable_formats_come_back);
  g_test_add_func ("/export-command/every-format-follows-the-query",
                   test_every_format_follows_the_query);
  g_test_add_func ("/export-command/compressed-and-piped-captures",
                   test_compressed_and_piped_captures);
  g_test_add_func ("/export-command/cut-compressed-capture", test_cut_compressed_capture);
  g_test_add_func ("/export-command/failures-harm-nothing", test_failures_harm_nothing);
  g_test_add_func ("/export-command/recording-reaches-go", test_recording_reaches_go);

  write_capture ();
  return g_test_run ();
}

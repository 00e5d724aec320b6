/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Files that were recorded with credentials in them. */

#include <sysprof.h>

#include "support/sp-test.h"

#define COMMAND "./app --password=hunter2 db://me:hunter2@db"
#define MASKED "./app --password=*** db://***@db"

static void
write_capture (const char *path, const char *id, const char *value)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (path);

  sp_capture_writer_set_time_range (writer, 1000, 9000);
  sp_capture_writer_add_process (writer, 1000, -1, 10, COMMAND);
  sp_capture_writer_add_sample (writer, 2000, 0, 10, 10, &(guint64){ 0x1000 }, 1);
  sp_capture_writer_add_metadata (writer, 1000, -1, -1, id, value);
  if (g_str_equal (id, "sp.recording.1"))
    sp_capture_writer_add_metadata (writer, 1000, -1, 10, "sp.thread.1", "10 TOKEN=hunter2");
}

/* These write the file "out", and all of them hold the command line. */
static const char *const rewrites[] = {
  "export c --format syscap -o out",
  "export c --format syscap --pid 10 -o out",
  "symbolize c -o out",
  "merge c c -o out",
  "dump c > out",
  "info c > out",
  "info c --json > out",
  "report c --view processes > out",
};

static void
assert_all_masked (void)
{
  static const char *const formats[] = { "folded", "svg", "speedscope", "chrome", "pprof" };

  for (gsize i = 0; i < G_N_ELEMENTS (rewrites); i++)
    sp_test_sh ("rm -f out && sysprof-cli %s && ! grep -a hunter2 out && grep -aF '%s' out",
                rewrites[i], MASKED);

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    sp_test_sh ("sysprof-cli export c --format %s -f -o out && ! zgrep -a hunter2 out", formats[i]);
}

static void
test_ours (void)
{
  write_capture ("c", "sp.recording.1",
                 "sampler=perf\ncommand=" COMMAND " --key 'a\\\\b hunter2'\n");
  assert_all_masked ();

  sp_test_sh ("sysprof-cli export c --format syscap -f -o out && "
              "test \"$(sysprof-cli dump c)\" = \"$(sysprof-cli dump out)\"");
}

static void
test_gnome_sysprof (void)
{
  write_capture ("c", "local-profiler",
                 "[profiler]\nspawn-env=HOME=/home/me;API_TOKEN=hunter2;\n"
                 "spawn-argv=./app;--password;a hunter2;\n");
  assert_all_masked ();

  write_capture ("c", "spawnable.environ", "'HOME=/home/me' 'API_TOKEN=a hunter2'");
  assert_all_masked ();
}

static void
test_kept_on_purpose (void)
{
  write_capture ("c", "sp.recording.1", "sampler=perf\nsecrets=kept\ncommand=" COMMAND "\n");
  write_capture ("older", "sp.recording.1", "sampler=perf\ncommand=" COMMAND "\n");

  for (gsize i = 0; i < G_N_ELEMENTS (rewrites); i++)
    {
      sp_test_sh ("rm -f out && sysprof-cli %s && grep -aF '%s' out", rewrites[i], COMMAND);
      if (g_str_has_suffix (rewrites[i], "-o out"))
        sp_test_sh ("sysprof-cli report out --view processes | grep -F '%s'", COMMAND);
    }

  sp_test_sh ("sysprof-cli merge c older -f -o out && ! grep -a hunter2 out");
}

static void
test_perf_data (void)
{
  g_autofree char *info = NULL;

  sp_test_sh ("perf record -q -e cpu-clock:u -o perf.data -- sh -c "
              "'i=0; while [ $((i += 1)) -lt 20000 ]; do :; done' --password 'a hunter2' && "
              "sysprof-cli export perf.data --format syscap -f -o out && ! grep -a hunter2 out");
  info = sp_test_output ("sysprof-cli info perf.data");
  sp_assert_contains (info, "--password ***\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/older-secrets/ours", test_ours);
  g_test_add_func ("/older-secrets/gnome-sysprof", test_gnome_sysprof);
  g_test_add_func ("/older-secrets/kept-on-purpose", test_kept_on_purpose);
  g_test_add_func ("/older-secrets/perf-data", test_perf_data);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "output/sp-cli-summary.h"
#include "support/sp-test.h"

static void
test_numbers (void)
{
  g_assert_cmpstr (sp_cli_count (999).text, ==, "999");
  g_assert_cmpstr (sp_cli_count (-123456).text, ==, "-123,456");
  g_assert_cmpstr (sp_cli_count (G_MAXINT64).text, ==, "9,223,372,036,854,775,807");
  g_assert_cmpstr (sp_cli_duration (12).text, ==, "12 ns");
  g_assert_cmpstr (sp_cli_duration (999600).text, ==, "1.00 ms");
  g_assert_cmpstr (sp_cli_duration (9996000).text, ==, "10.0 ms");
  g_assert_cmpstr (sp_cli_duration (7200e9).text, ==, "7200 s");
  g_assert_cmpstr (sp_cli_weight (1536, SP_UNIT_BYTES).text, ==, "1.50 KiB");
  g_assert_cmpstr (sp_cli_percent (0, 0).text, ==, "0.0%");
  g_assert_cmpstr (sp_cli_percent (1, 100000).text, ==, "<0.1%");
  g_assert_cmpstr (sp_cli_percent (99999, 100000).text, ==, "99.9%");
}

static void
assert_text (char *text, const char *expected)
{
  g_assert_cmpstr (text, ==, expected);
  g_free (text);
}

static void
test_escaping_and_fitting (void)
{
  assert_text (sp_cli_escape ("a\n\r\177\377\303é\302\233"), "a\\n\\x0d\\x7f\\xff\\xc3é\\u009b");
  assert_text (sp_cli_fit ("abcdefgh", 8), "abcdefgh");
  assert_text (sp_cli_fit ("abcdefgh", 6), "abc…gh");
  assert_text (sp_cli_fit ("abcdefgh", 0), "…");
  assert_text (sp_cli_fit ("一二三四五", 6), "一…五");
  assert_text (sp_cli_fit_line ("abcdefgh", 6), "abcde…");
}

/* What slow work shows on @fd, which is read back from @source. */
static char *
show_slow_work (int fd, int source)
{
  int saved = dup (STDERR_FILENO);
  GString *text = g_string_new (NULL);
  char byte = 0;

  dup2 (fd, STDERR_FILENO);
  sp_cli_show_progress (0.1, "Starting", NULL);
  g_usleep (400000);
  sp_cli_show_progress (0.5, "Reading \033[2J", NULL);
  sp_cli_notice ("done");
  dup2 (saved, STDERR_FILENO);
  close (saved);

  while (byte != '\n' && read (source, &byte, 1) == 1)
    g_string_append_c (text, byte);
  close (fd);
  close (source);
  return g_string_free (text, FALSE);
}

static void
test_progress (void)
{
  int terminal = posix_openpt (O_RDWR | O_NOCTTY);
  int fds[2];

  g_assert_no_errno (unlockpt (terminal));
  assert_text (show_slow_work (open (ptsname (terminal), O_WRONLY | O_NOCTTY), terminal),
               "\r\033[K██████████░░░░░░░░░░  50% Reading \\x1b[2J\r\033[Ksysprof-cli: done\r\n");

  g_assert_no_errno (pipe (fds));
  assert_text (show_slow_work (fds[1], fds[0]), "sysprof-cli: done\n");
}

static void
test_summary (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  uint64_t work = sp_capture_writer_add_jitmap (writer, "work");
  gint64 now = sp_capture_current_time ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpVerdict) verdict = NULL;
  g_autofree char *text = NULL;
  size_t size;
  FILE *stream = open_memstream (&text, &size);

  sp_capture_writer_add_sample (writer, now, 0, 10, 10, &work, 1);
  sp_capture_writer_add_allocation (writer, now, 0, 10, 10, 0x1000, 2048, &work, 1);
  document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, NULL);
  sp_cli_print_summary (stream, document, verdict = sp_verdict_new (document));
  fclose (stream);

  sp_assert_contains (text, "2.00 KiB allocated in 1 block: ");
  sp_assert_contains (text, "  2.00 KiB 100%  work\n");
  sp_assert_contains (text, " 2.00 KiB  --metric leaked\n");
  sp_assert_contains (text, "\nQuality: ");
}

int
main (int argc, char **argv)
{
  g_setenv ("TERM", "xterm", TRUE);
  g_unsetenv ("NO_COLOR");
  g_unsetenv ("COLUMNS");
  sp_test_init (&argc, &argv);
  g_test_add_func ("/cli/output/numbers", test_numbers);
  g_test_add_func ("/cli/output/escaping-and-fitting", test_escaping_and_fitting);
  g_test_add_func ("/cli/output/progress", test_progress);
  g_test_add_func ("/cli/output/summary", test_summary);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>
#include <unistd.h>

#include "support/sp-test-recording.h"

/* A full disk is in the suites `record` and `collect`. */

static void
test_few_descriptors (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  gboolean has_worked = FALSE;

  for (guint limit = 5; prefix != NULL && limit < 64; limit += 1 + limit / 16)
    {
      g_autoptr (SpTestResult) result = sp_test_run (
          "rm -f c; %s prlimit --nofile=%u sysprof-cli record -o c --memprof -- ./shares 30",
          prefix, limit);

      g_test_message ("%u descriptors: status %d: %s", limit, result->status, result->err);
      if (result->status == 0)
        {
          g_autofree char *folded = fold ();

          g_assert_true (weigh (folded, "main;first;sixty") > 5 ||
                         strstr (result->err, "open files") != NULL);
          has_worked = TRUE;
          continue;
        }

      g_assert_cmpint (result->status, ==, 125);
      sp_assert_contains (result->err, "open files");
    }

  g_assert_true (has_worked || prefix == NULL);
}

static void
test_little_memory (gconstpointer user)
{
  static const char *const limits[] = { "as", "data" };
  const char *prefix = prefix_for (user);

  for (guint mib = 128; prefix != NULL && mib <= 1024; mib *= 2)
    for (guint i = 0; i < G_N_ELEMENTS (limits); i++)
      {
        g_autoptr (SpTestResult) result =
            sp_test_run ("rm -f c; %s timeout 60 prlimit --%s=%u sysprof-cli record -o c --memprof "
                         "-- ./shares 30",
                         prefix, limits[i], mib << 20);

        g_assert_cmpint (result->status, ==, mib < 256 ? 125 : 0);
        sp_assert_contains (result->err, mib < 256 ? "limit on memory is 128 MiB" : "Recorded ");
      }
}

static void
test_target_is_killed (void)
{
  static const char *const flags[] = { "", "--off-cpu", "--memprof", "--trace-functions",
                                       "--sampler suspend" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < 30; i++)
    {
      /* From before its exec, when it still has its leader beside it, until well into its work. */
      double delay = i < 10 ? 0 : g_rand_double_range (rand, 0, i < 25 ? 0.02 : 0.2);
      g_autoptr (SpTestResult) result =
          sp_test_run ("rm -f c; sysprof-cli record -o c %s -- ./traced 30000 & "
                       "while child=$(cat /proc/$!/task/*/children 2>/dev/null); set -- $child;"
                       "  test $# -lt 2 && ! grep -qs traced /proc/$1/comm; do :; done;"
                       "sleep %.4f; kill -KILL $child 2>/dev/null; wait $!",
                       flags[i % G_N_ELEMENTS (flags)], delay);

      g_test_message ("status %d: %s", result->status, result->err);
      if (result->status != 128 + SIGKILL)
        {
          g_assert_cmpint (result->status, ==, 125);
          sp_assert_contains (result->err, "killed before it could start");
        }
      if (result->status == 128 + SIGKILL || g_file_test ("c", G_FILE_TEST_EXISTS))
        sp_test_sh ("sysprof-cli info c --json | jq -e '.damaged == false'");
    }
}

static void
test_recorder_is_suspended (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  result =
      sp_test_run ("rm -f c; %s sysprof-cli record -o c --ring-size 512K -- sh -c "
                   "'./shares 200; kill -STOP $PPID; ./shares 600; kill -CONT $PPID; ./shares 200'",
                   prefix);
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "were lost");
  g_assert_cmpint (count ("lost"), >, 400);
  assert_samples_for (count ("samples") - count ("stackless") + count ("lost"), 1000);

  folded = fold ();
  g_assert_cmpfloat (weigh (folded, "main;first;sixty"), >, 150);
}

/* Context switches share the ring, and are dropped by the ten thousand here. */
static void
test_only_samples_count_as_lost (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record (prefix, "--ring-size 512K -- sh -c 'kill -STOP $PPID; for i in 1 2 3; do "
                           "./waits brief 1; done; ./shares 300; kill -CONT $PPID; "
                           "./shares 100 & ./shares 100; wait'");
  g_assert_cmpint (count ("lost"), >, 200);
  g_assert_cmpfloat (count ("lost"), <, weigh (folded, ""));
}

static void
cut_short (double fraction, const char *message, gpointer calls_left)
{
  if ((*(int *) calls_left)-- == 0)
    g_assert_no_errno (truncate ("open", 3000));
}

static void
test_capture_shrinks (void)
{
  g_free (record ("", "-F 10000 --memprof -- ./shares 300"));

  for (int moment = 0; moment < 8; moment++)
    {
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GError) error = NULL;
      int calls_left = moment;

      sp_test_sh ("cp c open");
      document = sp_document_new_from_file ("open", NULL, NULL, cut_short, &calls_left, &error);
      g_assert_no_error (error);
      g_assert_true (sp_document_get_damage (document) != NULL ||
                     sp_document_get_quality (document)->samples == (guint64) count ("samples"));

      /* What was loaded stays whole, and what is read later fails cleanly. */
      g_assert_no_errno (truncate ("open", 0));
      for (guint i = 0; i < sp_document_get_n_files (document); i++)
        {
          g_autoptr (GBytes) bytes = sp_document_read_file (document, i, &error);

          g_assert_true ((bytes == NULL) != (error == NULL));
          g_clear_error (&error);
        }

      if (sp_document_export_to_file (document, NULL, SP_EXPORT_FORMAT_SYSCAP, "saved",
                                      SP_OUTPUT_FLAGS_OVERWRITE, NULL, &error))
        sp_test_sh ("sysprof-cli info saved --json | jq -e '.samples == %" G_GUINT64_FORMAT "'",
                    sp_document_get_quality (document)->samples);
      else
        sp_assert_contains (error->message, "changed");
    }
}

/* The program is too large to be copied when it is opened, and its file is reused as it ends. */
static void
test_binary_is_overwritten (void)
{
  static const char *const ways[] = { ": > victim", "cat other > victim",
                                      "truncate -s 5000 victim" };

  sp_test_sh ("cc -O2 -g -static -o large \"$WORKLOADS/shares.c\" && cc -O1 -g -static "
              "-Dsixty=wrong -Dthirty=wrong2 -o other \"$WORKLOADS/shares.c\"");
  for (guint i = 0; i < 3 * G_N_ELEMENTS (ways); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("cp large victim; sysprof-cli record -f -o c -F 5000 -- sh -c './victim %u; "
                       "%s; sleep 0.1'",
                       5 + i / 3 * 150, ways[i % 3]);
      g_autofree char *folded = fold ();
      g_autofree char *info = sp_test_output ("sysprof-cli info c 2>&1");

      g_assert_cmpint (result->status, ==, 0);
      g_assert_cmpfloat (weigh (folded, "^victim;"), >, 10);
      sp_assert_lacks (folded, "wrong");
      if (weigh (folded, "sixty") == 0)
        sp_assert_contains (info, "victim lacks names");
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cc -O2 -g -o shares \"$WORKLOADS/shares.c\" && cc -O2 -g -finstrument-functions -o "
              "traced \"$WORKLOADS/shares.c\"");

  add_for_both_users ("/faults/few-descriptors", test_few_descriptors);
  /* A sanitizer reserves far more. */
  if (!SP_TEST_SANITIZED)
    add_for_both_users ("/faults/little-memory", test_little_memory);
  add_for_both_users ("/faults/recorder-is-suspended", test_recorder_is_suspended);
  add_for_both_users ("/faults/only-samples-count-as-lost", test_only_samples_count_as_lost);
  g_test_add_func ("/faults/target-is-killed", test_target_is_killed);
  g_test_add_func ("/faults/capture-shrinks", test_capture_shrinks);
  g_test_add_func ("/faults/binary-is-overwritten", test_binary_is_overwritten);
  return g_test_run ();
}

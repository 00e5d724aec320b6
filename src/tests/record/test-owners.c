/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Records real programs whose names and arguments are hard to get right. */

#include "support/sp-test-recording.h"

static char *
fold_thread (const char *file, const char *name)
{
  return sp_test_output ("sysprof-cli export %s --format folded --thread '%s'", file, name);
}

static void
assert_jobs_have_their_names (const char *file)
{
  g_autofree char *first = fold_thread (file, "job-resize");
  g_autofree char *second = fold_thread (file, "encode");

  assert_samples_for (weigh (first, "^renames;.*;resize"), 200);
  assert_samples_for (weigh (second, "^renames;.*;encode"), 200);
  g_assert_cmpfloat (weigh (first, ";encode") + weigh (second, ";resize"), <=, 2);
}

static void
test_renamed_thread (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  if (prefix == NULL)
    return;

  g_free (record (prefix, "-- ./renames pool"));
  assert_jobs_have_their_names ("c");
  g_assert_cmpint (count ("threads"), <=, 2);

  sp_test_sh ("sysprof-cli export c --format pprof -f -o c.pb.gz");
  assert_jobs_have_their_names ("c.pb.gz");

  g_free (record (prefix, "-- ./renames main"));
  assert_jobs_have_their_names ("c");
  g_assert_cmpint (count ("threads"), ==, 1);
}

static void
test_reused_thread_id (void)
{
  g_autoptr (JsonObject) report = NULL;
  JsonArray *threads;

  if (!sp_test_require_root ())
    return;

  sp_test_sh ("unshare --pid --fork --mount-proc sysprof-cli record -f -o c -- ./renames reuse");
  report = sp_test_json ("sysprof-cli report c --view threads --thread worker --json");
  threads = json_object_get_array_member (report, "threads");

  g_assert_cmpuint (json_array_get_length (threads), ==, 2);
  g_assert_cmpint (json_object_get_int_member (json_array_get_object_element (threads, 0), "tid"),
                   ==,
                   json_object_get_int_member (json_array_get_object_element (threads, 1), "tid"));
}

static void
test_long_names_are_whole (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  sp_test_sh (
      "cp renames a-program-with-a-long-name && printf '%%s\\n' '#!/bin/sh' "
      "'./a-program-with-a-long-name pool; i=0; while [ $((i += 1)) -lt 50000 ]; do :; done' "
      "> a-script-with-a-long-name.sh && chmod +x *.sh");
  folded = record (prefix, "-- sh -c './a-script-with-a-long-name.sh; true'");

  assert_samples_for (weigh (folded, "^a-program-with-a-long-name;"), 400);
  g_assert_cmpfloat (weigh (folded, "^a-script-with-a-long-name.sh;"), >, 0);
}

static void
test_arguments_are_known (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < 10; i++)
    {
      g_autofree char *frames = NULL;

      g_free (record (prefix, "--off-cpu -- sh -c 'sleep 0.2 0; true'"));
      frames = sp_test_output ("sysprof-cli dump c | grep ' process '");
      sp_assert_contains (frames, "command=\"sh -c sleep 0.2 0; true\"");
      sp_assert_contains (frames, "command=\"sleep 0.2 0\"");
    }
}

static void
test_secrets_are_not_stored (gconstpointer user)
{
  static const char command[] =
      "-- sh -c './renames pool --token \"$1\" db://me:hunter2@db; true' --password 'x hunter2'";
  const char *prefix = prefix_for (user);
  g_autofree char *keeping = g_strconcat ("--keep-secrets ", command, NULL);
  g_autofree char *shown = NULL, *kept = NULL;

  if (prefix == NULL)
    return;

  g_free (record (prefix, command));
  sp_test_sh ("! grep -a hunter2 c");
  shown = sp_test_output ("sysprof-cli info c");
  sp_assert_contains (shown, "./renames pool --token *** db://***@db");

  g_free (record (prefix, keeping));
  kept = sp_test_output ("sysprof-cli info c");
  sp_assert_contains (kept, "./renames pool --token x hunter2 db://me:hunter2@db");
  sp_assert_contains (kept, "--password 'x hunter2'");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -g -pthread -D_GNU_SOURCE \"$WORKLOADS/renames.c\" -o renames");

  add_for_both_users ("/owners/renamed-thread", test_renamed_thread);
  g_test_add_func ("/owners/reused-thread-id", test_reused_thread_id);
  add_for_both_users ("/owners/long-names-are-whole", test_long_names_are_whole);
  add_for_both_users ("/owners/arguments-are-known", test_arguments_are_known);
  add_for_both_users ("/owners/secrets-are-not-stored", test_secrets_are_not_stored);
  return g_test_run ();
}

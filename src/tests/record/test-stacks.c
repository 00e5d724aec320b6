/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

#define TRUNCATED "^[^;]*;\\[truncated\\]"

static void
test_shares (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;
  double total;

  if (prefix == NULL)
    return;

  folded = record (prefix, "-- ./shares 1000");
  total = weigh (folded, "");
  assert_samples_for (total, 1000);
  sp_assert_share (weigh (folded, "^shares;_start;.*;main;first;sixty"), total, 0.6);
  sp_assert_share (weigh (folded, "^shares;_start;.*;main;second;thirty"), total, 0.3);
  sp_assert_share (weigh (folded, "^shares;_start;.*;main;second;ten"), total, 0.1);
}

static void
test_real_programs (gconstpointer user)
{
  static const struct
  {
    const char *command;
    const char *under_root;
  } programs[] = {
    { "xz -T2 --block-size=300K -kc sample >/dev/null",
      "^xz;.*;lzma_code|^xz;[^;]*clone3?;start_thread;" },
    { "/usr/bin/python3 -c 'import json, re\nfor i in range(12000): re.sub(\"1+\", \"2\", "
      "json.dumps(json.loads(str([[i] * 50]))))'",
      ";Py_BytesMain;.*;<module>" },
    { "g++ -O1 -c sample.cc -o /dev/null", "^cc1plus sample.cc;.*;main;toplev::main" },
  };
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *arguments = g_strconcat ("-- ", programs[i].command, NULL);
      g_autofree char *folded = record (prefix, arguments);
      double total = weigh (folded, "");

      g_assert_cmpfloat (total, >, 100);
      g_assert_cmpfloat (weigh (folded, TRUNCATED) / total, <=, 0.02);
      g_assert_cmpfloat (weigh (folded, programs[i].under_root) / total, >, 0.8);
    }
}

static void
test_kernel_frames_need_privilege (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record (prefix, "-- dd if=/dev/urandom of=/dev/null bs=64k count=1000");
  if (user != NULL)
    g_assert_cmpfloat (weigh (folded, "^dd;.*read;.*vfs_read_\\[k\\];") / weigh (folded, ""), >,
                       0.8);
  else
    g_assert_cmpfloat (weigh (folded, "_\\[k\\]"), ==, 0);
}

static void
test_kernel_names_are_cached_for_a_boot (void)
{
  static const struct
  {
    const char *change;
    const char *name;
  } steps[] = {
    { "true", "vfs_read" },
    { "sed -i 's/ vfs_read$/ vfs_kept/' home/sysprof-sp/kallsyms", "vfs_kept" },
    { "chmod go+w home/sysprof-sp/kallsyms", "vfs_read" },
    { "sed -i 's/ vfs_read$/ vfs_kept/; $s/./x/' home/sysprof-sp/kallsyms", "vfs_read" },
  };

  for (guint i = 0; sp_test_require_root () && i < G_N_ELEMENTS (steps); i++)
    {
      g_autofree char *prefix = g_strdup_printf (
          "mkdir -p home; %s; HOME=$PWD/home XDG_CACHE_HOME=$PWD/home", steps[i].change);
      g_autofree char *folded =
          record (prefix, "-- dd if=/dev/urandom of=/dev/null bs=64k count=300");

      sp_assert_contains (folded, steps[i].name);
      sp_test_sh ("test $(stat -c %%a home/sysprof-sp/kallsyms) = 600");
    }
}

static void
test_frame_pointers (void)
{
  g_autofree char *with = record ("", "--unwind fp -- ./shapes-fp deep 3");
  g_autofree char *without = record ("", "--unwind fp -- ./shapes deep 3");

  assert_samples_for (weigh (with, ";main;descend;descend;descend;leaf"), 150);
  assert_samples_for (weigh (without, TRUNCATED ".*;leaf"), 150);
}

/* What perf_event gives by itself. The suite `runtimes` has the default, which reads on. */
static void
test_deep_recursion (void)
{
  static const struct
  {
    const char *arguments;
    const char *expected;
  } cases[] = {
    { "-- ./shapes deep 20", "^shapes;_start;.*;main;(descend;){20}leaf" },
    { "-- ./shapes deep 100", TRUNCATED ";(descend;){30,32}leaf" },
    { "--stack-size 64K -- ./shapes deep 55", "^shapes;_start;.*;main;(descend;){55}leaf" },
    { "-- ./shapes deep 2000", TRUNCATED ";(descend;){30,32}leaf" },
    { "-- ./shapes-fp deep 100", ";main;(descend;){100}leaf" },
    { "-- ./shapes-fp deep 2000", TRUNCATED ";(descend;){100,127}leaf" },
    { "-- ./shapes huge", TRUNCATED ";huge_frame;leaf" },
    { "-- ./shapes-fp huge", ";main;huge_frame;leaf" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *arguments = g_strconcat ("--sampler perf ", cases[i].arguments, NULL);
      g_autofree char *folded = record (sp_test_unprivileged (), arguments);

      g_test_message ("%s", cases[i].arguments);
      assert_samples_for (weigh (folded, cases[i].expected), 150);
      g_assert_cmpfloat (weigh (folded, TRUNCATED), ==, count ("truncated"));
    }
}

static void
test_recursion_counts_once (void)
{
  g_autoptr (JsonObject) report = NULL;
  JsonArray *functions;
  guint n_checked = 0;

  g_free (record ("", "-- ./shapes recursion"));
  report = sp_test_json ("sysprof-cli report c --json");
  functions = json_object_get_array_member (report, "functions");

  for (guint i = 0; i < json_array_get_length (functions); i++)
    {
      JsonObject *function = json_array_get_object_element (functions, i);

      if (g_strv_contains ((const char *[]){ "direct", "ping", "pong", NULL },
                           json_object_get_string_member (function, "name")))
        {
          sp_assert_share (json_object_get_int_member (function, "total"),
                           json_object_get_int_member (report, "total"), 0.1);
          n_checked++;
        }
    }

  g_assert_cmpuint (n_checked, ==, 3);
}

static void
test_signal_handler (void)
{
  g_autofree char *folded = record ("", "-- ./shapes signal");

  assert_samples_for (weigh (folded, "^shapes;_start;.*;main;interrupted;.*raise;.*;handler;leaf"),
                      150);
}

static void
test_named_threads (void)
{
  g_autofree char *folded = record (sp_test_unprivileged (), "-- ./shapes threads 200");
  g_autofree char *threads = sp_test_output (
      "sysprof-cli report c --view threads --limit 0 | grep -o 'worker-[0-9]*' | sort -u | wc -l");

  assert_samples_for (weigh (folded, "^shapes;[^;]*clone3?;start_thread;named_thread;leaf"),
                      200 * 20);
  g_assert_cmpstr (threads, ==, "200\n");
}

static void
test_short_processes (void)
{
  g_autofree char *ms = NULL;
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  ms = sp_test_output ("sysprof-cli record -qf -o c -- ./shapes true 2000");
  folded = fold ();
  g_test_message ("%.0f samples in %s ms", weigh (folded, ""), g_strchomp (ms));
  assert_samples_for (weigh (folded, "^(true|shapes);"), g_ascii_strtod (ms, NULL));
  g_assert_cmpfloat (weigh (folded, "^true;") / weigh (folded, ""), >, 0.3);
}

static void
test_other_events_count_events (void)
{
  g_autofree char *folded =
      record (sp_test_unprivileged (), "--event page-faults --period 50 -- ./shapes faults");

  g_assert_cmpfloat_with_epsilon (weigh (folded, ";main;fault_fast"), 15000 / 50.0, 4);
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";main;fault_slowly"), 5000 / 50.0, 4);

  sp_test_sh ("sysprof-cli record -f -o rare --event major-faults -- true 2>&1 | grep -e --period");
}

static void
test_frequency (void)
{
  g_autofree char *folded = record ("", "-F 200 --event task-clock -- ./shares 400");

  assert_samples_for (weigh (folded, "") * 5, 400);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -fomit-frame-pointer -o shares \"$WORKLOADS/shares.c\" &&"
              "gcc -O2 -fomit-frame-pointer -o shapes \"$WORKLOADS/shapes.c\" &&"
              "gcc -O2 -fno-omit-frame-pointer -o shapes-fp \"$WORKLOADS/shapes.c\" &&"
              "head -c 2000000 /usr/bin/python3 > sample &&"
              "printf '#include <map>\\n#include <string>\\n#include <iostream>\\n"
              "int f (std::map<std::string, int> m) { std::cout << m[\"a\"]; return m.size (); }' "
              "> sample.cc");

  add_for_both_users ("/stacks/shares", test_shares);
  add_for_both_users ("/stacks/real-programs", test_real_programs);
  add_for_both_users ("/stacks/kernel-frames-need-privilege", test_kernel_frames_need_privilege);
  g_test_add_func ("/stacks/kernel-names-are-cached-for-a-boot",
                   test_kernel_names_are_cached_for_a_boot);
  g_test_add_func ("/stacks/frame-pointers", test_frame_pointers);
  g_test_add_func ("/stacks/deep-recursion", test_deep_recursion);
  g_test_add_func ("/stacks/recursion-counts-once", test_recursion_counts_once);
  g_test_add_func ("/stacks/signal-handler", test_signal_handler);
  g_test_add_func ("/stacks/named-threads", test_named_threads);
  g_test_add_func ("/stacks/short-processes", test_short_processes);
  g_test_add_func ("/stacks/other-events-count-events", test_other_events_count_events);
  g_test_add_func ("/stacks/frequency", test_frequency);
  return g_test_run ();
}

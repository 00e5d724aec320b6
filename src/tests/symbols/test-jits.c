/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Names for generated code, from a JIT of our own and from real ones. */

#include "support/sp-test-recording.h"

#define THROUGH(name) "^tiny-jit;_start;.*;main;enter_jit;" name ";native_leaf"
#define UNNAMED THROUGH ("\\[jit\\]\\+0x[0-9a-f]+")

/* JITs leave their maps in /tmp, where they would mislead a later process with the same pid. */
static void
remove_maps (void)
{
  g_autoptr (JsonObject) info = sp_test_json ("sysprof-cli info c --json");
  JsonArray *processes = json_object_get_array_member (info, "processes");

  for (guint i = 0; i < json_array_get_length (processes); i++)
    sp_test_sh (
        "rm -f /tmp/perf-%d.map 2> /dev/null || true",
        (int) json_object_get_int_member (json_array_get_object_element (processes, i), "pid"));
  sp_test_sh ("rm -f jit-*.dump");
}

/* Records, and reads the capture once the JIT's files are gone. */
static char *
record_jit (const char *prefix, const char *arguments)
{
  g_free (record (prefix, arguments));
  remove_maps ();
  return fold ();
}

static void
assert_one_notice (const char *text)
{
  g_autofree char *notices = sp_test_output (
      "sysprof-cli export c --format folded 2>&1 > /dev/null | grep -c '%s' || true", text);

  g_assert_cmpstr (notices, ==, "1\n");
}

static void
test_perf_map_later_entry_wins (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;
  g_autofree char *peer = NULL;
  g_autofree char *info = NULL;

  if (prefix == NULL)
    return;

  folded = record_jit (prefix, "-- ./tiny-jit map first spin 250 map second spin 50");
  assert_samples_for (weigh (folded, THROUGH ("second")), 300);
  sp_assert_lacks (folded, "first");
  info = sp_test_output ("sysprof-cli info c 2>&1");
  sp_assert_contains (info, "has several functions at one address");

  peer = sp_test_output ("$BUILD_ROOT/src/tests/capture/peer-sysprof callgraph c");
  assert_samples_for (weigh (peer, ";enter_jit;second;native_leaf"), 300);
}

static void
test_jitdump_splits_by_time (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;
  g_autofree char *merged = NULL;

  if (prefix == NULL)
    return;

  folded = record_jit (prefix, "-- ./tiny-jit spin 60 dump first spin 100 dump second spin 200 "
                               "dump first spin 50 dump unused");
  assert_samples_for (weigh (folded, UNNAMED), 60);
  assert_samples_for (weigh (folded, THROUGH ("first")), 150);
  assert_samples_for (weigh (folded, THROUGH ("second")), 200);

  merged = sp_test_output (
      "sysprof-cli symbolize c -o named && sysprof-cli export named --format folded");
  g_assert_cmpstr (merged, ==, folded);
}

static void
test_forked_child (void)
{
  g_autofree char *folded =
      record_jit ("", "-- ./tiny-jit map parent spin 100 fork spin 100 fork map child spin 100");

  assert_samples_for (weigh (folded, THROUGH ("parent")), 200);
  assert_samples_for (weigh (folded, THROUGH ("child")), 100);
}

static void
test_no_map (void)
{
  g_autofree char *folded = record_jit ("", "-- ./tiny-jit spin 100");
  g_autofree char *info = sp_test_output ("sysprof-cli info c");

  assert_samples_for (weigh (folded, UNNAMED), 100);
  sp_assert_contains (info, "write a perf map");
}

static void
test_map_of_another_user (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  folded = record_jit (
      "", "-- ./tiny-jit sh 'touch /tmp/perf-$PPID.map; chown nobody /tmp/perf-$PPID.map; "
          "echo 0 ffffffffffff forged | setpriv --reuid=nobody tee /tmp/perf-$PPID.map > "
          "/dev/null' spin 100");
  assert_samples_for (weigh (folded, UNNAMED), 100);
  assert_one_notice ("belongs to user");
}

static void
test_root_reads_the_map_of_its_target (void)
{
  g_autofree char *arguments =
      g_strdup_printf ("-- %s ./tiny-jit map own spin 400", sp_test_unprivileged ());
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  folded = record_jit ("", arguments);
  assert_samples_for (weigh (folded, THROUGH ("own")), 400);
}

static void
test_map_that_is_not_the_jits (void)
{
  static const char *const cases[][2] = {
    { "echo 0 ffffffffffff stale > $map; touch -d \"1 hour ago\" $map", "another process" },
    { "mkfifo $map", "not a regular file" },
    { "echo 0 ffffffffffff linked > linked; ln -s \"$PWD/linked\" $map", "not a regular file" },
    { "head -c 600000 /dev/zero > $map", "line 1 of the perf map" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *arguments = g_strdup_printf (
          "-- ./tiny-jit sh 'map=/tmp/perf-$PPID.map; rm -f $map; %s' spin 60", cases[i][0]);
      g_autofree char *folded = record_jit ("", arguments);

      assert_samples_for (weigh (folded, UNNAMED), 60);
      assert_one_notice (cases[i][1]);
    }
}

static void
test_damaged_jitdump (void)
{
  g_autofree char *folded = record_jit (
      "", "-- ./tiny-jit dump whole sh 'head -c 64 /dev/zero >> jit-$PPID.dump' spin 100");

  assert_samples_for (weigh (folded, THROUGH ("whole")), 100);
  assert_one_notice ("is damaged at byte");
}

static void
test_container (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  /* The map is written last, into a /tmp that then goes away, under a pid that is not ours. */
  folded = record (
      "", "-- unshare -mpf sh -ec 'mount -t tmpfs none /tmp; exec ./tiny-jit spin 500 map inside'");
  assert_samples_for (weigh (folded, THROUGH ("inside")), 500);
}

static void
test_attached (void)
{
  g_autoptr (Job) target =
      job_start ("exec ./tiny-jit dump before sh 'sleep 0.1' wait spin 100 wait");
  g_autoptr (Job) recorder = recorder_start ("", "-p %d", job_ask (target, NULL));
  g_autofree char *folded = NULL;

  job_ask (target, "");
  sp_test_result_free (job_finish (target));
  sp_test_result_free (job_finish (recorder));
  remove_maps ();

  folded = fold ();
  assert_samples_for (weigh (folded, THROUGH ("before")), 100);
}

/* As with `jcmd PID Compiler.perfmap`. */
static void
test_map_written_after_the_recording (void)
{
  g_autoptr (Job) target = job_start ("exec ./tiny-jit wait spin 100 wait map afterwards wait");
  g_autoptr (Job) recorder = recorder_start ("", "-p %d", job_ask (target, NULL));
  g_autofree char *folded = NULL;

  job_ask (target, "");
  g_subprocess_send_signal (recorder->process, SIGINT);
  sp_test_result_free (job_finish (recorder));
  job_ask (target, "");

  sp_test_sh ("sysprof-cli symbolize c -o named && mv named c");
  remove_maps ();
  folded = fold ();
  assert_samples_for (weigh (folded, THROUGH ("afterwards")), 100);
}

static void
test_perf_data (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("rm -f c; perf record -q -N -k mono -e cpu-clock -F 999 --call-graph dwarf -o c "
              "./tiny-jit dump first spin 100 dump second spin 200");
  folded = fold ();
  remove_maps ();
  assert_samples_for (weigh (folded, THROUGH ("first")), 100);
  assert_samples_for (weigh (folded, THROUGH ("second")), 200);
}

/* Node.js and Java need no flags, but those that they used to need must do no harm. */
static void
test_node (gconstpointer flag)
{
  g_autofree char *arguments =
      g_strdup_printf ("-- node %s --no-turbo-inlining --interpreted-frames-native-stack hot.js",
                       (const char *) flag);
  g_autofree char *folded = NULL;
  double total;

  sp_test_sh ("cp $WORKLOADS/hot.js .");
  folded = record_jit (sp_test_unprivileged (), arguments);
  total = weigh (folded, "");

  g_assert_cmpfloat (weigh (folded, "^node;_start;.*node::Start.*;hotCaller;hotLeaf"), >,
                     0.2 * total);
  g_assert_cmpfloat (
      weigh (folded, "^node;_start;.*node::Start.*;hotHash;.*node::crypto::Hash::HashUpdate"), >,
      0.1 * total);
  g_assert_cmpfloat (weigh (folded, "\\[jit\\]\\+0x"), <, 0.02 * total);
  g_assert_cmpfloat (count ("truncated"), <, 0.05 * total);
}

static void
test_java (void)
{
  g_autofree char *folded = NULL;
  double total;

  sp_test_sh ("javac -d . $WORKLOADS/Hot.java");
  folded = record_jit (sp_test_unprivileged (),
                       "-- java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
                       "-XX:+DumpPerfMapAtExit -XX:-UsePerfData "
                       "-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Hot::hot*' Hot");
  total = weigh (folded, "");

  g_assert_cmpfloat (
      weigh (folded,
             "^java;[^;]*clone[^;]*;.*JavaCalls::call_helper.*Hot.hotCaller[^;]*;[^;]*Hot.hotLeaf"),
      >, 0.4 * total);
  g_assert_cmpfloat (
      weigh (folded, "JavaCalls::call_helper.*;java\\.[^;]*;.*(InterpreterRuntime::|JVM_)"), >, 0);
  g_assert_cmpfloat (weigh (folded, "\\[jit\\]\\+0x"), <, 0.02 * total);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -fno-omit-frame-pointer -o tiny-jit $WORKLOADS/tiny-jit.c");

  add_for_both_users ("/jits/perf-map", test_perf_map_later_entry_wins);
  add_for_both_users ("/jits/jitdump", test_jitdump_splits_by_time);
  g_test_add_func ("/jits/forked-child", test_forked_child);
  g_test_add_func ("/jits/no-map", test_no_map);
  g_test_add_func ("/jits/map-of-another-user", test_map_of_another_user);
  g_test_add_func ("/jits/map-of-the-target", test_root_reads_the_map_of_its_target);
  g_test_add_func ("/jits/not-its-map", test_map_that_is_not_the_jits);
  g_test_add_func ("/jits/damaged-jitdump", test_damaged_jitdump);
  g_test_add_func ("/jits/container", test_container);
  g_test_add_func ("/jits/attached", test_attached);
  g_test_add_func ("/jits/map-written-later", test_map_written_after_the_recording);
  g_test_add_func ("/jits/perf-data", test_perf_data);
  g_test_add_data_func ("/jits/node/jitdump", "--perf-prof", test_node);
  g_test_add_data_func ("/jits/node/perf-map", "--perf-basic-prof", test_node);
  g_test_add_func ("/jits/java", test_java);
  return g_test_run ();
}

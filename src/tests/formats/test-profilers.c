/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The files of other profilers, made with those and compared with their own reports. */

#include "sp-test-formats.h"
#include "support/sp-test-recording.h"

#define FILES "\"$SOURCE_ROOT/src/tests/formats/files\""
#define FOLD "sysprof-cli export --format folded "

static void
assert_weight (const char *arguments, const char *pattern, const char *peer, double tolerance)
{
  g_autofree char *folded = sp_test_output (FOLD "%s", arguments),
                  *theirs = sp_test_output ("%s", peer);

  g_assert_cmpfloat (g_ascii_strtod (theirs, NULL), >, 0);
  g_assert_cmpfloat_with_epsilon (weigh (folded, pattern), g_ascii_strtod (theirs, NULL),
                                  tolerance + 0.5);
}

/* Returns a file of the project's. */
static SpDocument *
open_sample (const char *name)
{
  sp_test_sh ("cp " FILES "/%s sample", name);
  return sp_test_open ("sample");
}

static void
test_perf_script (void)
{
  static const char *const fields[] = { "", "-F comm,pid,tid,cpu,time,event,ip,sym,dso",
                                        "-F +srcline --header", "-G" };

  sp_test_sh (
      "cp shares 'odd 12 name' && perf record -q -N --no-bpf-event --sample-cpu -e cpu-clock:u "
      "-e page-faults/period=3/u -g -o perf.data -- './odd 12 name' 100");

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      sp_test_sh ("perf script %s > script 2> /dev/null", fields[i]);
      assert_weight ("script", "^odd 12 name;", "grep -v '^#' script | grep -c cpu-clock", 0);
      assert_weight ("script", ";sixty$",
                     "perf script -G -F event,ip,sym | grep -c 'cpu-clock.* sixty$'", 0);
    }

  assert_weight ("script --metric page-faults/period=3/u", "",
                 "echo $((3 * $(grep -c page-faults script)))", 0);
  sp_test_sh ("perf script -F +srcline | sed 's/$/\\r/' | sysprof-cli report - --view lines | grep "
              "shares.c:");
}

static void
test_node (void)
{
  sp_test_sh (
      "cp \"$WORKLOADS/graph.js\" . && node --cpu-prof --cpu-prof-name=cpu graph.js work 300 &&"
      "node --heap-prof --heap-prof-name=heap --heap-prof-interval=1024 graph.js garbage 50");

  assert_weight (
      "cpu", ";work;.*alphaLeaf$",
      "jq '[.nodes[] | select (.callFrame.functionName == \"alphaLeaf\").id] as $ids | . as $p |"
      "[range (.samples | length) | select ([$p.samples[.]] | inside ($ids)) |"
      " $p.timeDeltas[. + 1] // ($p.endTime - $p.startTime - ($p.timeDeltas | add))] | add * 1000' "
      "cpu",
      1e6);
  assert_weight ("heap", "", "jq '[.. | .selfSize? // 0] | add' heap", 0);
  sp_test_sh ("sysprof-cli report cpu --view lines | grep -m 1 graph.js: | grep -w 12");
}

/* Our exports have the two layouts that Chrome itself writes, and both of speedscope's. */
static void
test_our_own_exports (void)
{
  static const char *const formats[] = { "chrome", "speedscope" };
  g_autoptr (SpDocument) timed = NULL, plain = NULL;

  sp_test_sh ("cc -O1 -g -finstrument-functions -o traced \"$WORKLOADS/shares.c\" &&"
              "sysprof-cli record -q -o calls --trace-functions -- ./traced 20 &&"
              "sysprof-cli record -q -o plain -- ./shares 200 &&"
              "sysprof-cli export plain -o plain.speedscope.json && sysprof-cli export plain -o "
              "plain.trace.json");

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      sp_test_sh ("sysprof-cli export calls --metric trace --format %s -o out", formats[i]);
      assert_weight (
          "out --metric trace", "main;first;sixty",
          FOLD "calls --metric trace | awk '/;main;first;sixty/ { n += $NF } END { print n }'",
          1e4);
    }

  assert_weight ("plain.speedscope.json", "main;first;sixty",
                 FOLD "plain | awk '/;main;first;sixty/ { n += $NF } END { print n }'", 0);

  /* In a CPU profile a sample lasts until the next, so only their number is the same. */
  timed = sp_test_open ("plain.trace.json");
  plain = sp_test_open ("plain");
  g_assert_cmpuint (sp_document_get_metric (timed, 0)->n_rows, ==,
                    sp_document_get_metric (plain, 0)->total);
}

static void
test_trace_events (void)
{
  g_autoptr (SpDocument) document = open_sample ("trace.json");

  sp_assert_exports (document, "app;outer 7000\napp;outer;inner 3000\n");
  g_assert_null (sp_document_get_damage (document));
  g_assert_cmpuint (sp_document_get_n_marks (document), ==, 3);
  g_assert_cmpint (sp_document_get_mark (document, 1)->duration, ==, 19000);
  g_assert_cmpfloat (sp_document_get_counter (document, 0)->values[0], ==, 4);
}

static void
test_firefox (void)
{
  g_autoptr (SpDocument) processed = open_sample ("firefox.json"), raw = open_sample ("gecko.json");

  sp_assert_exports (processed, "app;main;app+0x1f40 1\napp;main;parse 6\n");
  g_assert_cmpint (sp_document_get_metric (processed, 0)->times[2], ==, 6000000);
  g_assert_cmpint (sp_document_get_mark (processed, 0)->duration, ==, 4000000);
  sp_assert_exports (raw, "tab;main 1\ntab;main;draw 2\n");
  sp_test_sh ("sysprof-cli report sample --view lines | grep a.js:6");
}

static void
test_callgrind (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes "
              "--callgrind-out-file=out ./shares 20");
  assert_weight ("out", "", "awk '/^totals:/ { print $2 }' out", 0);
  assert_weight ("out", ";sixty$",
                 "callgrind_annotate --auto=no --threshold=100 out | tr -d , | awk '/:sixty/ { n "
                 "+= $1 } END { print n }'",
                 0);

  folded = sp_test_output (FOLD "out");
  g_assert_cmpfloat (weigh (folded, ";.*;"), ==, 0);
}

static void
test_flight_recorder (void)
{
  g_autoptr (SpDocument) cut = NULL;

  sp_test_sh ("javac -d . \"$WORKLOADS/Graph.java\" && gcc -O2 -shared -fPIC -o libgraph.so "
              "\"$WORKLOADS/graph-jni.c\" &&"
              "java -XX:StartFlightRecording=filename=one.jfr,settings=profile Graph work 500 &&"
              "jfr print --events jdk.ExecutionSample --stack-depth 1 one.jfr > printed && cat "
              "one.jfr one.jfr > two.jfr &&"
              "head -c -100 two.jfr > cut.jfr");
  assert_weight ("one.jfr", "", "grep -c ^jdk.ExecutionSample printed", 0);
  assert_weight ("one.jfr --thread main", ";Graph.alphaLeaf$", "grep -c Graph.alphaLeaf printed",
                 0);
  assert_weight ("two.jfr", "", "echo $((2 * $(grep -c ^jdk.ExecutionSample printed)))", 0);

  cut = sp_test_open ("cut.jfr");
  sp_assert_contains (sp_document_get_damage (cut), "cut short");
  g_assert_cmpint (sp_document_get_metric (cut, 0)->total, >, 0);
}

static void
test_gperftools (void)
{
  g_autofree char *cpu = NULL, *heap = NULL, *stale = NULL;

  sp_test_sh (
      "echo 'void *volatile kept; void keep (void) { kept = malloc (70000); } int main (void) { "
      "keep (); }' |"
      "cc -w -g -x c -o keeper - && HEAPPROFILE=heap LD_PRELOAD=libtcmalloc.so.4 ./keeper &&"
      "CPUPROFILE=cpu LD_PRELOAD=libprofiler.so.0 ./shares 400 2> log");
  assert_weight ("cpu", "", "grep -oP 'bytes = \\K\\d+' log", 0);

  cpu = sp_test_output (FOLD "cpu");
  g_assert_cmpfloat (weigh (cpu, "^shares;.*;main;first;sixty"), >, 0.4 * weigh (cpu, ""));
  heap = sp_test_output (FOLD "heap.0001.heap");
  g_assert_cmpfloat (weigh (heap, ";main;keep$"), ==, 70000);

  stale = sp_test_output ("touch -d '1 hour ago' cpu && " FOLD "cpu");
  g_assert_cmpfloat (weigh (stale, "sixty"), ==, 0);
}

static void
test_bad_json (void)
{
  g_autoptr (SpDocument) cut = NULL;

  sp_test_sh ("head -c 300 " FILES "/trace.json > cut && head -c 20 " FILES
              "/firefox.json > stub &&"
              "(printf '{\"a\":'; yes [ | head -100000) > deep && echo '{\"startTime\": 0, "
              "\"samples\": [1],"
              "\"nodes\": [{\"id\": 1, \"parent\": 1}]}' > circle");
  cut = sp_test_open ("cut");
  sp_assert_contains (sp_document_get_damage (cut), "cut short at byte 300");
  sp_test_assert_refused ("stub", G_IO_ERROR_INVALID_DATA, "cut short");
  sp_test_assert_refused ("deep", G_IO_ERROR_MESSAGE_TOO_LARGE, "nested");
  sp_test_assert_refused ("circle", G_IO_ERROR_MESSAGE_TOO_LARGE, "8000");
}

static void
test_samples_beside_a_trace (void)
{
  g_autoptr (SpDocument) document =
      sp_test_open_text ("{\"traceEvents\":[],\"stackFrames\":{\"2\":{\"name\":\"lex\",\"parent\":"
                         "\"1\"},\"1\":{\"name\":\"main\"}},"
                         "\"samples\":[{\"tid\":1,\"ts\":1,\"name\":\"cycles\",\"sf\":2,\"weight\":"
                         "30},{\"tid\":1,\"ts\":2,\"name\":\"cycles\",\"sf\":\"1\"}]}");

  g_assert_cmpstr (sp_document_get_metric (document, 0)->name, ==, "cycles");
  sp_assert_exports (document, "main 1\nmain;lex 30\n");
}

/* As samply writes them, whose addresses count from the first segment. */
static void
test_firefox_frames_without_names (void)
{
  sp_test_sh (
      "cc -O1 -g -no-pie -o fixed \"$WORKLOADS/two-parts.c\" &&"
      "jq --arg path \"$PWD/fixed\" --arg id $(readelf -n fixed | awk '/Build ID/ { print $3 }') "
      "--argjson at $(( 0x$(nm fixed | awk '/ parse$/ { print $1 }') - 0x400000 )) "
      "'.libs[0] += { $path, codeId: $id } | .threads[0].frameTable.address = [-1, -1, $at]' " FILES
      "/firefox.json > bare.json &&" FOLD
      "bare.json --hide '^spin' | grep -x 'app;main;parse 7' && rm fixed && sysprof-cli info "
      "bare.json | grep 'fixed lacks names'");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cc -O1 -g -fno-omit-frame-pointer -o shares \"$WORKLOADS/shares.c\"");

  g_test_add_func ("/profilers/perf-script", test_perf_script);
  g_test_add_func ("/profilers/node", test_node);
  g_test_add_func ("/profilers/our-own-exports", test_our_own_exports);
  g_test_add_func ("/profilers/trace-events", test_trace_events);
  g_test_add_func ("/profilers/firefox", test_firefox);
  g_test_add_func ("/profilers/callgrind", test_callgrind);
  g_test_add_func ("/profilers/flight-recorder", test_flight_recorder);
  g_test_add_func ("/profilers/gperftools", test_gperftools);
  g_test_add_func ("/profilers/bad-json", test_bad_json);
  g_test_add_func ("/profilers/samples-beside-a-trace", test_samples_beside_a_trace);
  g_test_add_func ("/profilers/firefox-frames-without-names", test_firefox_frames_without_names);
  return g_test_run ();
}

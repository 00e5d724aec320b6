/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* Python, Node.js and Java, with no flags. All three run the same call graph:
 *
 *   work → alpha → native code → alphaLeaf   three parts of the time
 *   work → beta → betaLeaf                   one part
 *
 * $SP_TEST_PYTHON, $SP_TEST_NODE and $SP_TEST_JAVA name other builds than those on the PATH. The
 * tests below /any-version are the ones that scripts/runtimes runs for each.
 */

#define WHOLE "^(?!.*\\[truncated\\]).*"

typedef struct
{
  const char *name;
  const char *command;
  const char *file;
  const char *qualifier;  /* of a function's name, as a pattern */
  const char *alpha_path; /* from work to alphaLeaf */
  const char *leaf_lines;
  const char *sampling; /* the options that take 10,000 samples, each from a moment of its own */

  /* Runs `work` under the language's own profiler, and prints its two hottest functions. */
  const char *peer;
} Language;

static const Language python = {
  "python",
  "${SP_TEST_PYTHON:-/usr/bin/python3} graph.py",
  "graph.py",
  "",
  "alpha;.*qsort",
  "2[89]",
  "--sampler suspend -F 5000",
  "/usr/bin/python3 -m cProfile -s tottime graph.py work 300 | grep -m 2 -oP "
  "'graph.py:\\d+\\(\\K\\w+'",
};

static const Language node = {
  "node",
  "${SP_TEST_NODE:-node} graph.js",
  "graph.js",
  "",
  /* V8's tier Maglev keeps no table of what it has inlined. */
  "(alpha;)?Builtins_TypedArray",
  "12",
  "-F 5000",
  "node --cpu-prof --cpu-prof-name=profile.json graph.js work 500 && node -p '"
  "const hits = {};"
  "for (const { callFrame: { functionName: f }, hitCount } of require(\"./profile.json\").nodes)"
  "  hits[f] = (hits[f] || 0) + hitCount;"
  "Object.keys(hits).sort((a, b) => hits[b] - hits[a]).slice(0, 2).join(\"\\n\")'",
};

static const Language java = {
  "java",
  "${SP_TEST_JAVA:-java} -XX:-UsePerfData Graph",
  "Graph.java",
  "Graph\\.",
  "Graph.alpha;Graph.callBack;Java_Graph_callBack",
  "10",
  "-F 5000",
  "java -XX:StartFlightRecording=filename=profile.jfr,settings=profile Graph work 1000 > /dev/null "
  "&& "
  "jfr print --events jdk.ExecutionSample --stack-depth 1 profile.jfr | grep -oP 'Graph\\.\\K\\w+' "
  "| "
  "sort | uniq -c | sort -rn | grep -m 2 -oP '\\w+$'",
};

/* The language of the test that runs. Its path begins with that name. */
static const Language *
get_language (void)
{
  return g_str_has_prefix (g_test_get_path (), "/python/") ? &python
         : g_str_has_prefix (g_test_get_path (), "/node/") ? &node
                                                           : &java;
}

static char *
record_mode (const char *prefix, const char *options, const char *mode)
{
  g_autofree char *arguments =
      g_strdup_printf ("%s -- %s %s", options, get_language ()->command, mode);
  char *folded = record (prefix, arguments);

  g_test_message ("%.20000s", folded);
  return folded;
}

/* Starts the program, and attaches for @seconds once it has printed its pid. */
static char *
record_running (const char *prefix, const char *seconds, const char *mode)
{
  g_autoptr (Job) target = job_start ("exec %s %s %s", prefix, get_language ()->command, mode);
  g_autofree char *arguments = g_strdup_printf ("-d %s -p %d", seconds, job_ask (target, NULL));
  char *folded = record (prefix, arguments);

  g_test_message ("%.20000s", folded);
  return folded;
}

/* As weigh(), with each % in @pattern standing for the qualifier of a function. */
static double
weigh_calls (const char *folded, const char *pattern)
{
  g_autoptr (GString) full = g_string_new (pattern);

  g_string_replace (full, "%", get_language ()->qualifier, 0);
  return weigh (folded, full->str);
}

static void
assert_graph (const char *folded)
{
  g_autofree char *alpha_path =
      g_strdup_printf (WHOLE ";%%work;%s.*;%%alphaLeaf(;|$)", get_language ()->alpha_path);
  double alpha = weigh_calls (folded, alpha_path);
  double beta = weigh_calls (folded, WHOLE ";%work;%beta;%betaLeaf(;|$)");

  g_assert_cmpfloat (alpha + beta, >=, 0.99 * weigh (folded, "Leaf"));
  g_assert_cmpfloat (alpha + beta, >=, 0.6 * weigh (folded, ""));
  g_assert_cmpfloat_with_epsilon (alpha / (alpha + beta), 0.75, 0.12);

  /* Some functions of the kernel also begin with "work". */
  g_assert_cmpfloat (weigh_calls (folded, ";%alpha;(.*;)?%(alpha(;|$)|beta|work(;|$))|"
                                          ";%beta;(.*;)?%(beta(;|$)|alpha|work(;|$))|"
                                          "Leaf;(.*;)?%(alpha|beta|work(;|$))|"
                                          ";%work;%(alphaLeaf|betaLeaf|work(;|$))"),
                     ==, 0);
}

static void
assert_matches (const char *text, const char *format, ...)
{
  g_autofree char *pattern = NULL;
  va_list args;

  va_start (args, format);
  pattern = g_strdup_vprintf (format, args);
  va_end (args);

  if (!g_regex_match_simple (pattern, text, G_REGEX_MULTILINE, 0))
    g_error ("Nothing matches %s in:\n%s", pattern, text);
}

static void
test_default (gconstpointer user)
{
  const Language *language = get_language ();
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_mode (prefix, "", "work 1000") : NULL;
  g_autofree char *report = NULL;
  g_autofree char *mine = NULL;

  if (folded == NULL)
    return;

  assert_graph (folded);
  report = sp_test_output ("sysprof-cli report c");
  assert_matches (report, "time went\n.*running in %salphaLeaf \\(%s:\\d+\\)", language->qualifier,
                  language->file);

  mine = sp_test_output ("sysprof-cli export c --format folded --mine");
  g_assert_cmpfloat (weigh_calls (mine, ";%work;%alpha;(.*callBack;)?%alphaLeaf$"), >=,
                     0.98 * weigh (folded, "alphaLeaf"));
}

static void
test_wait (gconstpointer user)
{
  const Language *language = get_language ();
  const char *prefix = prefix_for (user);
  g_autofree char *report = NULL;

  if (prefix == NULL)
    return;

  g_free (record_mode (prefix, "", "rest 500"));
  report = sp_test_output ("sysprof-cli report c");
  assert_matches (report, "time went\n.* in %srest \\(%s:\\d+\\)", language->qualifier,
                  language->file);
}

static void
test_attached (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_running (prefix, "1", "forever 200");
  assert_graph (folded);
}

/* Its threads have other ids than the recorder sees, and its /tmp goes away with it. */
static void
test_container (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  folded = record_mode ("", "-- unshare --pid --fork --mount-proc", "work 700");
  assert_graph (folded);

  g_free (
      record_mode (sp_test_unprivileged (), "-- unshare --map-root-user --pid --fork", "rest 500"));
  sp_test_sh ("sysprof-cli report c | grep -A 1 'time went' | grep -E ' in (Graph.)?rest '");
}

static void
test_many_samples (void)
{
  const Language *language = get_language ();
  g_autofree char *folded = record_mode (sp_test_unprivileged (), language->sampling, "work 2500");
  g_autofree char *lines = sp_test_output ("sysprof-cli report c --view lines");

  g_assert_cmpfloat (weigh (folded, ""), >=, 10000);
  assert_graph (folded);
  g_assert_cmpfloat (count ("truncated"), <=, 0.01 * weigh (folded, ""));
  assert_matches (lines, "\\A(.*\n){1,4}.*%s:%s\\b", language->file, language->leaf_lines);
}

static void
test_agrees_with_its_own_profiler (void)
{
  g_autofree char *theirs = sp_test_output ("%s", get_language ()->peer);
  g_autofree char *ours = NULL;

  g_free (record_mode (sp_test_unprivileged (), "", "work 700"));
  ours = sp_test_output ("sysprof-cli report c --view functions --mine | grep -m 2 -oP '\\w+Leaf'");
  g_assert_cmpstr (ours, ==, "alphaLeaf\nbetaLeaf\n");
  g_assert_cmpstr (ours, ==, theirs);
}

static void
test_collector_and_compiler (void)
{
  g_autofree char *folded = record_mode (sp_test_unprivileged (), "", "garbage 500");

  g_assert_cmpfloat (weigh (folded, ";\\[garbage collection\\];"), >=, 0.1 * weigh (folded, ""));
  g_assert_cmpfloat (weigh (folded, ";\\[compilation\\];"), >, 0);
}

static void
test_java_causes (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *waits = NULL;
  g_autofree char *report = NULL;

  if (prefix == NULL)
    return;

  g_free (record_mode (prefix, "", "contend 400"));
  waits = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu");
  g_test_message ("%s", waits);
  g_assert_cmpfloat (weigh (waits, ";Graph.contend;.*monitor.*;\\[lock\\]$"), >=, 300e6);
  g_assert_cmpfloat (weigh (waits, ";Graph.contend;.*ReentrantLock.*;\\[lock\\]$"), >=, 300e6);
  g_assert_cmpfloat (weigh (waits, ";Graph.contend;.*;\\[join\\]$"), >=, 300e6);

  report = sp_test_output ("sysprof-cli report c");
  assert_matches (report, "time went\n.*alphaLeaf");
  sp_assert_lacks (report, "were waiting for a condition");

  g_free (record_mode (prefix, "", "rest 300"));
  sp_test_sh ("sysprof-cli report c | grep 'sleeping in Graph.rest'");
}

/* Names are read from the heap, which is gone soon after the last sample. */
static void
test_short_script (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  double n_samples = 0, n_unnamed = 0;

  for (guint i = 0; prefix != NULL && i < 10; i++)
    {
      g_autofree char *folded = record_mode (prefix, "", "work 60");

      n_samples += weigh (folded, "");
      n_unnamed += weigh (folded, "\\[(unknown|truncated)\\]");
    }

  g_assert_cmpfloat (n_unnamed, <=, 0.15 * n_samples);
}

static void
test_source (void)
{
  g_autofree char *text = NULL;

  g_free (record_mode (sp_test_unprivileged (), "", "work 400"));
  text = sp_test_output ("sysprof-cli annotate c alphaLeaf");
  assert_matches (text, "\\d%%.*(total \\+= i|i < 60000)");
}

static void
assert_python_shapes (const char *folded)
{
  double fifth = weigh (folded, ";work") / 5;

  g_assert_cmpfloat (weigh (folded, ";shapes;consume;(.*;)?produce;work"), >=, 0.7 * fifth);
  g_assert_cmpfloat (weigh (folded, ";shapes;.*run_forever;.*;outer;(.*;)?inner;work"), >=,
                     0.7 * fifth);
  g_assert_cmpfloat (weigh (folded, ";shapes;größe;work"), >=, 0.7 * fifth);
  g_assert_cmpfloat (
      weigh (folded,
             WHOLE ";shapes;(?&call){801}(?(DEFINE)(?<call>descend;(?:(?!descend)[^;]*;)*+))"),
      >=, 0.7 * fifth);
  g_assert_cmpfloat (weigh (folded, ";shapes;.*_launch;.*run;work"), >=, 0.7 * fifth);
}

static void
test_python_shapes (void)
{
  g_autofree char *folded = record_mode (without_perf_event (), "", "shapes 200");

  assert_python_shapes (folded);
}

/* With this sampler, nothing is traced. */
static void
test_python_in_the_kernel (void)
{
  g_autofree char *many = NULL;
  g_autofree char *shapes = NULL;
  g_autofree char *threads = NULL;

  if (!sp_test_require_root ())
    return;

  many = record_mode ("", "--sampler perf -F 5000", "work 2200");
  g_assert_cmpfloat (weigh (many, ""), >=, 10000);
  assert_graph (many);
  g_assert_cmpfloat (count ("truncated"), <=, 0.01 * weigh (many, ""));
  sp_test_sh ("sysprof-cli report c --view lines | head -5 | grep -P 'graph.py:%s\\b'",
              python.leaf_lines);

  shapes = record_mode ("", "--sampler perf -F 4000", "shapes 150");
  assert_python_shapes (shapes);
  g_assert_cmpfloat (weigh (shapes, ";<module>;.*_find_and_load;.*;<module>;.*_\\[k\\]$"), >, 0);

  g_free (record_mode ("", "--sampler perf", "threads 200"));
  threads = sp_test_output ("sysprof-cli report c --view threads");
  sp_assert_contains (threads, "the hog");
}

/* Each of these ends within about 20 ms. The loop shows only in a sample without Python's frames.
 */
static void
test_python_short_scripts (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record (prefix, "-- sh -c 'for i in $(seq 50); do "
                           "/usr/bin/python3 -c \"for i in range(200000): pass\"; done'");
  g_test_message ("%.20000s", folded);
  g_assert_cmpfloat (weigh (folded, ";<module>"), >=, 0.4 * weigh (folded, ""));
  g_assert_cmpfloat (weigh (folded, "_PyEval_EvalFrameDefault|\\[not sampled\\]"), <=,
                     0.07 * weigh (folded, ""));
}

/* Samples come to the recorder in batches of a tenth of a second. */
static void
test_python_woken_briefly (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_running (prefix, "1.5", "doze 80");
  g_assert_cmpfloat (weigh (folded, ";doze;work"), >, 0.75 * weigh (folded, ""));
}

/* It does nothing before Python 3.12. */
static void
test_python_with_perf_map (void)
{
  g_autofree char *folded = NULL;

  g_setenv ("PYTHONPERFSUPPORT", "1", TRUE);
  folded = record_mode (without_perf_event (), "", "work 500");
  g_unsetenv ("PYTHONPERFSUPPORT");
  sp_test_sh ("sysprof-cli info c --json | jq '.processes[].pid' | sed 's|.*|/tmp/perf-&.map|' | "
              "xargs rm -f");
  assert_graph (folded);
}

static void
test_python_without_bpf (void)
{
  g_autofree char *folded =
      sp_test_require_root () ? record_mode ("./deny bpf", "", "work 700") : NULL;

  if (folded != NULL)
    assert_graph (folded);
}

/* Each thread is read once at the start, which must not use up the time for later waits. */
static void
test_python_crowd (void)
{
  g_autofree char *waits = NULL;

  g_free (record_running (sp_test_unprivileged (), "2", "crowd"));
  waits = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu");
  g_test_message ("%s", waits);
  g_assert_cmpfloat (weigh (waits, ";crowd;nap;"), >=, 0.5e9);
}

/* The lock is held for less than the time between two samples. */
static void
test_python_wakers (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *blocking = NULL;

  if (prefix == NULL)
    return;

  g_free (record_mode (prefix, "", "locks 600"));
  blocking = sp_test_output ("sysprof-cli export c --format folded --metric blocking");
  g_test_message ("%s", blocking);
  g_assert_cmpfloat (weigh (blocking, ";guard"), >, 0);
  g_assert_cmpfloat (weigh (blocking, "_PyEval_EvalFrameDefault"), <=, 0.1 * weigh (blocking, ""));
}

static void
test_python_threads (void)
{
  g_autofree char *has_gil =
      sp_test_output ("${SP_TEST_PYTHON:-/usr/bin/python3} -c 'import sys; print(getattr(sys, "
                      "\"_is_gil_enabled\", lambda: True)())'");
  g_autofree char *threads = NULL;
  g_autofree char *blocking = NULL;
  g_autofree char *waits = NULL;

  g_free (record_mode (sp_test_unprivileged (), "", "threads 600"));
  threads = sp_test_output ("sysprof-cli report c --view threads");
  sp_assert_contains (threads, "the hog");

  waits = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu");
  blocking = sp_test_output ("sysprof-cli export c --format folded --metric blocking");
  if (g_str_equal (has_gil, "False\n"))
    g_assert_cmpfloat (weigh (waits, "GIL"), ==, 0);
  else
    {
      g_assert_cmpfloat (weigh (waits, ";starve;.*\\[lock the GIL\\]$"), >=, 50e6);
      g_assert_cmpfloat (weigh (blocking, ";hog;work"), >=, 50e6);
    }
}

/* The main thread gives the GIL away thousands of times a second. Its stat() never waits, but one
 * of our stops can look as if it did.
 */
static void
test_python_convoy (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *waits = NULL;
  g_autofree char *queued = NULL;

  if (prefix == NULL)
    return;

  g_free (record_mode (prefix, "", "convoy 1000 > queued"));
  queued = sp_test_output ("cat queued");
  waits = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu");
  g_test_message ("%s", waits);
  g_assert_cmpfloat (weigh (waits, "\\[runnable\\]$"), <=, g_ascii_strtod (queued, NULL) + 300e6);
  g_assert_cmpfloat (weigh (waits, ";starve;.*\\[lock the GIL\\]$"), >=, 250e6);
  g_assert_cmpfloat (weigh (waits, ";starve;.*\\[file /\\]$"), ==, 0);
}

/* To perf_event, each stop for a sample is a wait. Python may read the disk as it starts. */
static void
test_python_never_waits (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *waits = NULL;

  if (prefix == NULL)
    return;

  g_free (record_mode (prefix, "", "work 300"));
  waits = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu --time 0.08..");
  g_test_message ("%s", waits);
  g_assert_cmpfloat (weigh (waits, "(;work;.*(?<!\\[runnable\\])|\\[short waits\\])$"), <, 1e6);
}

/* Its main thread only accepts connections, and each gets a thread that lives for a moment. */
static void
test_python_server (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *report = NULL;

  if (prefix == NULL)
    return;

  g_free (record_running (prefix, "1.5", "serve"));
  report = sp_test_output ("sysprof-cli report c");
  assert_matches (report, "time went\n.*running in betaLeaf");
  sp_test_sh (
      "! sysprof-cli export c --format folded --metric off-cpu | grep ';serve;.*\\[socket\\]'");
}

static void
test_unknown_python (void)
{
  g_autoptr (SpTestResult) result = NULL;

  sp_test_sh (
      "echo 'const unsigned long Py_Version = 0x036300f0; void PyEval_EvalFrameEx (void) {}' | "
      "gcc -O2 -rdynamic -o future -xc - \"$WORKLOADS/shares.c\"");
  result =
      sp_test_run ("rm -f c; %s sysprof-cli record -o c -- ./future 200", sp_test_unprivileged ());
  sp_assert_contains (result->err, "The functions of Python 3.99 cannot be read");
  sp_assert_contains (result->err, "python -X perf");
}

static const char *
path_for (const Language *language, const char *rest)
{
  static char path[128];

  g_snprintf (path, sizeof path, "/%s/%s", language->name, rest);
  return path;
}

int
main (int argc, char **argv)
{
  const Language *languages[] = { &python, &node, &java };

  sp_test_init (&argc, &argv);
  sp_test_sh ("cp \"$WORKLOADS\"/graph.py \"$WORKLOADS\"/graph.js \"$WORKLOADS\"/Graph.java . && "
              "gcc -O2 -D_GNU_SOURCE -o deny \"$WORKLOADS/deny.c\"");
  if (g_getenv ("SP_TEST_PYTHON") == NULL && g_getenv ("SP_TEST_NODE") == NULL)
    sp_test_sh (
        "javac Graph.java && gcc -O2 -shared -fPIC -o libgraph.so \"$WORKLOADS/graph-jni.c\"");

  for (guint i = 0; i < G_N_ELEMENTS (languages); i++)
    {
      const Language *language = languages[i];

      add_for_each_default (path_for (language, "default"), test_default);
      add_for_each_default (path_for (language, "wait"), test_wait);
      add_for_each_default (path_for (language, "attached"), test_attached);
      g_test_add_func (path_for (language, "container"), test_container);
      g_test_add_func (path_for (language, "source"), test_source);
      g_test_add_func (path_for (language, "agrees-with-its-own-profiler"),
                       test_agrees_with_its_own_profiler);
      g_test_add_func (path_for (language, "any-version/many-samples"), test_many_samples);
      if (language != &python)
        g_test_add_func (path_for (language, "any-version/collector-and-compiler"),
                         test_collector_and_compiler);
    }

  add_for_each_default ("/java/any-version/causes", test_java_causes);
  add_for_each_default ("/node/short-script", test_short_script);
  g_test_add_func ("/python/any-version/shapes", test_python_shapes);
  g_test_add_func ("/python/any-version/threads", test_python_threads);
  g_test_add_func ("/python/any-version/in-the-kernel", test_python_in_the_kernel);
  g_test_add_func ("/python/any-version/with-perf-map", test_python_with_perf_map);
  add_for_each_default ("/python/short-scripts", test_python_short_scripts);
  add_for_each_default ("/python/woken-briefly", test_python_woken_briefly);
  g_test_add_func ("/python/without-bpf", test_python_without_bpf);
  g_test_add_func ("/python/crowd", test_python_crowd);
  add_for_each_default ("/python/convoy", test_python_convoy);
  add_for_both_users ("/python/never-waits", test_python_never_waits);
  add_for_each_default ("/python/server", test_python_server);
  add_for_both_users ("/python/wakers", test_python_wakers);
  g_test_add_func ("/python/unknown-version", test_unknown_python);
  return g_test_run ();
}

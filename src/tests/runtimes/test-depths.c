/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* Native stacks that the top of one stack does not explain. */

/* 3,001 calls. Spelled out, the pattern would be too large. */
#define DESCENT "[descn;]{24008}"

/* With perf_event, the first samples come before the recorder knows that it has to look closer. */
static void
assert_mostly (const char *folded, const char *pattern)
{
  g_test_message ("%.2000s", folded);
  g_assert_cmpfloat (weigh (folded, pattern), >=, 0.9 * weigh (folded, ""));
}

static void
check_mode (gconstpointer user, const char *arguments, const char *pattern)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record (prefix, arguments) : NULL;

  if (folded != NULL)
    assert_mostly (folded, pattern);
}

static void
test_deep (gconstpointer user)
{
  check_mode (user, "-- ./depths deep", "^depths;_start;.*;main;wide;" DESCENT "work");
}

static void
test_deep_thread (gconstpointer user)
{
  check_mode (user, "-- ./depths thread", "^depths;[^[]*;wide;" DESCENT "work");
}

static void
test_end_of_the_stack (gconstpointer user)
{
  check_mode (user, "-- ./depths brink", "^depths;_start;.*;main;brink;work");
}

static void
test_signal_stack (gconstpointer user)
{
  check_mode (user, "-- ./depths signal", "^depths;_start;.*;main;interrupt;.*;handler;work");
}

/* With this sampler nothing is traced, as for a cgroup or the whole system. Large stacks are
 * sampled less often and count more, which the total must not show.
 */
static void
test_in_the_kernel (void)
{
  static const char *const cases[][2] = {
    { "deep", "^depths;_start;.*;main;wide;" DESCENT "work" },
    { "thread", "^depths;[^[]*;wide;" DESCENT "work" },
    { "signal", "^depths;_start;.*;main;interrupt;.*;handler;work" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases) && sp_test_require_root (); i++)
    {
      g_autofree char *arguments =
          g_strdup_printf ("--sampler perf -- sh -c './depths signal; ./depths %s'", cases[i][0]);
      g_autofree char *folded = record ("", arguments);

      g_test_message ("%.2000s", folded);
      g_assert_cmpfloat (weigh (folded, cases[i][1]), >=,
                         0.9 * weigh (folded, i < 2 ? "^depths;(?!.*handler).*work" : "work"));
      g_assert_cmpfloat (weigh (folded, "\\[not sampled\\]"), <=, 0.15 * weigh (folded, ""));
    }
}

/* Only stacks that are really deep are sampled less often, so the others come one at a time. */
static void
test_small_stack_in_a_large_mapping (void)
{
  g_autofree char *folded = sp_test_require_root () ? record ("", "-- ./depths pooled") : NULL;
  g_autofree char *n_moments = NULL;

  if (folded == NULL)
    return;

  n_moments = sp_test_output ("sysprof-cli dump c | awk '$2 == \"sample\" && !seen[$1]++' | wc -l");
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";work"), 500, 50);
  g_assert_cmpint (g_ascii_strtoll (n_moments, NULL, 10), >, 450);
}

static void
test_copied_code (gconstpointer user)
{
  check_mode (user, "-- ./depths copied", "^depths;_start;.*;main;copied");
}

static void
test_32_bit (gconstpointer user)
{
  check_mode (user, "-- ./depths-32 plain", "^depths-32;_start;.*;main;(descend;){3}work");
}

static void
check_wait (gconstpointer user, const char *arguments, const char *pattern, double least)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  g_free (record (prefix, arguments));
  folded = sp_test_output ("sysprof-cli export c --format folded --metric off-cpu");
  g_test_message ("%.2000s", folded);
  g_assert_cmpfloat (weigh (folded, pattern), >=, least);
}

static void
test_deep_wait (gconstpointer user)
{
  check_wait (user, "-- ./depths waiting", "^depths;[^[]*;wide;" DESCENT "rest;", 270e6);
}

/* Without perf_event, a new thread goes unnoticed while the many mappings are being read. */
static void
test_deep_wait_in_a_new_mapping (gconstpointer user)
{
  check_wait (user, "-- ./depths waiting crowded", "^depths;[^[]*;wide;" DESCENT "rest;", 150e6);
}

#define IN_C "^cgo;runtime.goexit.*;main.main;main.(much|little);.*runtime.cgocall;.*churn"
#define IN_THE_VDSO "^cgo;runtime.goexit.*;main.main;main.watchClock"
#define IN_A_CALLBACK                                                 \
  "^cgo;(runtime.goexit.*;main.main;[^[]*|[^[]*;start_thread;begin);" \
  "walk;[^[]*;main.visit;[^[]*;walk;[^[]*;main.visit;(main.count|main.little;.*churn)"

static void
test_cgo (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record (prefix, "-- ./cgo") : NULL;

  if (folded == NULL)
    return;

  assert_mostly (folded, IN_C);
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";main.little;.*churn") / weigh (folded, "churn"),
                                  0.25, 0.05);
}

static void
test_cgo_callbacks (gconstpointer user)
{
  check_mode (user, "-- ./cgo back", IN_A_CALLBACK);
}

/* Each run is too short for the recorder to react to its samples. */
static void
test_cgo_from_the_start (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded =
      prefix != NULL ? record (prefix, "-- sh -c 'for i in 1 2 3 4 5 6 7 8; do ./cgo brief; done'")
                     : NULL;

  if (folded != NULL)
    g_assert_cmpfloat (weigh (folded, IN_C), >, 0.8 * weigh (folded, "churn"));
}

/* With this sampler nothing is traced, as for a cgroup or the whole system. */
static void
test_go_in_the_kernel (void)
{
  check_mode (GUINT_TO_POINTER (TRUE), "--sampler perf -- ./cgo", IN_C);
  check_mode (GUINT_TO_POINTER (TRUE), "--sampler perf -- ./cgo back", IN_A_CALLBACK);
  check_mode (GUINT_TO_POINTER (TRUE), "--sampler perf -- ./cgo clock", IN_THE_VDSO);
}

static void
test_cgo_wait (gconstpointer user)
{
  check_wait (user, "-- ./cgo rest", "^cgo;runtime.goexit.*;main.rest;.*runtime.cgocall;.*doze",
              270e6);
}

static void
test_go_in_the_vdso (gconstpointer user)
{
  check_mode (user, "-- ./cgo clock", IN_THE_VDSO);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -D_GNU_SOURCE -o deny \"$WORKLOADS/deny.c\" && "
              "gcc -O2 -pthread -Wl,-z,now -o depths \"$WORKLOADS/depths.c\" && "
              "gcc -O2 -m32 -pthread -o depths-32 \"$WORKLOADS/depths.c\" && "
              "cp \"$WORKLOADS/cgo.go\" \"$WORKLOADS/spin.h\" . && GOCACHE=$BUILD_ROOT/go-cache "
              "${SP_TEST_GO:-go} build cgo.go");

  add_for_each_default ("/depths/deep", test_deep);
  add_for_each_default ("/depths/deep-thread", test_deep_thread);
  add_for_each_default ("/depths/deep-wait", test_deep_wait);
  add_for_each_default ("/depths/deep-wait-in-a-new-mapping", test_deep_wait_in_a_new_mapping);
  add_for_both_users ("/depths/end-of-the-stack", test_end_of_the_stack);
  add_for_each_default ("/depths/signal-stack", test_signal_stack);
  g_test_add_func ("/depths/in-the-kernel", test_in_the_kernel);
  g_test_add_func ("/depths/small-stack-in-a-large-mapping", test_small_stack_in_a_large_mapping);
  add_for_each_default ("/depths/copied-code", test_copied_code);
  add_for_each_default ("/depths/32-bit", test_32_bit);
  add_for_each_default ("/depths/go/cgo", test_cgo);
  add_for_each_default ("/depths/go/cgo-callbacks", test_cgo_callbacks);
  add_for_each_default ("/depths/go/cgo-from-the-start", test_cgo_from_the_start);
  g_test_add_func ("/depths/go/in-the-kernel", test_go_in_the_kernel);
  add_for_each_default ("/depths/go/vdso", test_go_in_the_vdso);
  add_for_each_default ("/depths/go/cgo-wait", test_cgo_wait);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

static void
record_allocations (const char *prefix, const char *arguments)
{
  sp_test_sh ("rm -f c; %s sysprof-cli record -q -o c --memprof %s", prefix, arguments);
}

static double
weigh_metric (const char *metric, const char *pattern)
{
  g_autofree char *folded =
      sp_test_output ("sysprof-cli export c --format folded --metric %s", metric);

  return weigh (folded, pattern);
}

static void
test_counts_are_exact (void)
{
  record_allocations (sp_test_unprivileged (), "-- ./allocs churn 3000000");

  g_assert_cmpfloat (weigh_metric ("allocations", "^allocs;_start;.*;main;(descend;){12}churn$"),
                     ==, 3000000);
  g_assert_cmpfloat (weigh_metric ("allocated", ";churn$"), ==, 3000000 * 48);
}

static void
test_leaks_match_to_the_byte (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  if (prefix == NULL)
    return;

  record_allocations (prefix, "-- ./allocs leaks | grep -x done");
  g_assert_cmpfloat (weigh_metric ("leaked", ";main;leak_each_way"), ==, 1023);
  g_assert_cmpfloat (weigh_metric ("leaked", "operator new"), ==, 0);
  g_assert_cmpfloat (weigh_metric ("allocations", ";main;leak_each_way"), ==, 11);
  g_assert_cmpfloat (weigh_metric ("leaked", ";main;grow_and_leak$"), ==, 1000);
  g_assert_cmpfloat (weigh_metric ("allocated", ";main;grow_and_leak$"), ==, 1100);

  /* Not the buffer of stdout, nor the C++ library's reserve. */
  g_assert_cmpfloat (weigh_metric ("leaked", ""), ==, 2023);
  g_assert_cmpfloat (weigh_metric ("peak", ";main;"), ==, 5002023);
  sp_test_sh ("sysprof-cli info c | grep -q peak");
}

static void
test_freed_by_another_thread (void)
{
  record_allocations ("", "-- ./allocs threads 100000");

  g_assert_cmpfloat (weigh_metric ("allocations", ";start_thread;produce$"), ==, 100000);
  g_assert_cmpfloat (weigh_metric ("leaked", "produce"), ==, 0);
}

static void
test_fork_and_exec (void)
{
  record_allocations ("", "-- sh -c 'exec ./allocs fork'");

  g_assert_cmpfloat (weigh_metric ("leaked", ";main;leak_in_child$"), ==, 777);
  g_assert_cmpfloat (weigh_metric ("leaked", ""), ==, 777);
}

static void
test_other_preloads_are_kept (void)
{
  g_autofree char *output = NULL;

  sp_test_sh ("echo 'extern void *__libc_valloc (unsigned long); extern int puts (const char *);"
              "void *valloc (unsigned long n) { void *p = __libc_valloc (n); puts (\"mine\"); "
              "return p; }' | gcc -x c -shared -fPIC -o mine.so -");
  output = sp_test_output (
      "sysprof-cli record -qf -o c --memprof -e LD_PRELOAD=./mine.so -- ./allocs leaks");

  g_assert_cmpstr (output, ==, "mine\ndone\n");
  g_assert_cmpfloat (weigh_metric ("leaked", ";main;leak_each_way"), ==, 1023);
}

static void
test_files_are_left_alone (void)
{
  sp_test_sh ("echo precious > data; cp data before");
  record_allocations ("", "-- ./allocs reuse data");

  sp_test_sh ("cmp data before");
  g_assert_cmpfloat (weigh_metric ("leaked", ";main;reuse_descriptors(;allocate_far_down){4}$"), ==,
                     33);
}

static void
test_plug_ins_at_one_address (void)
{
  /* They differ only in the name and the frame size of their function. */
  sp_test_sh ("for n in 200 400; do echo \"void *malloc (); void *take$n (void) { volatile char "
              "room[$n]; void *p = malloc (${n}ul); room[0] = 0; return p; }\" | "
              "gcc -O1 -w -x c -shared -fPIC -o $n.so -; done");
  record_allocations ("", "-- ./allocs plug-ins");

  g_assert_cmpfloat (weigh_metric ("leaked", ";main;call_plug_in;take200$"), ==, 2 * 200);
  g_assert_cmpfloat (weigh_metric ("leaked", ";main;call_plug_in;take400$"), ==, 2 * 400);
}

static void
test_real_programs (void)
{
  g_autofree char *output =
      sp_test_output ("sysprof-cli record -qf -o c --memprof --trace-functions -- sh -c '"
                      "/usr/bin/python3 -c \"import json; print (len (json.dumps (list (range "
                      "(100000)))))\" && ./traced throw'");

  g_assert_cmpstr (output, ==, "688890\ncaught 42\nafter\n");
  g_assert_cmpfloat (weigh_metric ("allocated", "^python3;_start;.*Py_BytesMain"), >, 688890);
  g_assert_cmpfloat (
      weigh_metric ("allocations", ";main;outer;middle;inner;__cxa_allocate_exception$"), ==, 1);
  g_assert_cmpfloat (weigh_metric ("trace", "^traced;main;after$"), >, 0);
}

static void
test_static_program_gets_a_notice (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("echo 'int main (void) { return 0; }' | gcc -x c -static -o alone - && "
                   "sysprof-cli record -f -o c --memprof -- ./alone");

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "./alone is linked statically");
}

static void
test_setuid_program_gets_a_notice (void)
{
  g_autoptr (SpTestResult) result = NULL;

  if (!sp_test_require_root ())
    return;

  result = sp_test_run ("install -o nobody -m 4755 /bin/true theirs && sysprof-cli record -f -o c "
                        "--memprof -- ./theirs");
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "./theirs is setuid");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("g++ -O2 -g -w -fno-builtin -o allocs \"$WORKLOADS/allocs.cc\" && g++ -O2 "
              "-g -finstrument-functions -o traced \"$WORKLOADS/traced.cc\"");

  g_test_add_func ("/memprof/counts-are-exact", test_counts_are_exact);
  add_for_both_users ("/memprof/leaks-match-to-the-byte", test_leaks_match_to_the_byte);
  g_test_add_func ("/memprof/freed-by-another-thread", test_freed_by_another_thread);
  g_test_add_func ("/memprof/fork-and-exec", test_fork_and_exec);
  g_test_add_func ("/memprof/other-preloads-are-kept", test_other_preloads_are_kept);
  g_test_add_func ("/memprof/files-are-left-alone", test_files_are_left_alone);
  g_test_add_func ("/memprof/plug-ins-at-one-address", test_plug_ins_at_one_address);
  g_test_add_func ("/memprof/real-programs", test_real_programs);
  g_test_add_func ("/memprof/static-program-gets-a-notice", test_static_program_gets_a_notice);
  g_test_add_func ("/memprof/setuid-program-gets-a-notice", test_setuid_program_gets_a_notice);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Files that the real perf has recorded, compared with what it says of them itself. */

#include "support/sp-test-recording.h"

#define PERF_RECORD "perf record -q --no-bpf-event --no-buildid-cache"

/* Few and small enough for the rings of an ordinary user on a busy machine. */
#define DWARF "-e cpu-clock -F 1000 --call-graph dwarf,4096"

static void
build_shares (void)
{
  sp_test_sh ("gcc -O2 -o shares $WORKLOADS/shares.c && gcc -O2 -fno-omit-frame-pointer -o "
              "shares-fp $WORKLOADS/shares.c");
}

static gint64
get_weight (JsonObject *report, const char *name, const char *column)
{
  JsonArray *functions = json_object_get_array_member (report, "functions");
  gint64 weight = 0;

  for (guint i = 0; i < json_array_get_length (functions); i++)
    {
      JsonObject *function = json_array_get_object_element (functions, i);

      if (g_str_equal (json_object_get_string_member (function, "name"), name))
        weight += json_object_get_int_member (function, column);
    }

  return weight;
}

static void
assert_shares (const char *folded)
{
  double total = weigh (folded, ";(first|second)");

  g_assert_cmpfloat (total, >, 100);
  sp_assert_share (weigh (folded, ";main;first;sixty"), total, 0.6);
  sp_assert_share (weigh (folded, ";main;second;thirty"), total, 0.3);
  sp_assert_share (weigh (folded, ";main;second;ten"), total, 0.1);
}

static gint64
count_in (const char *file, const char *awk_program, const char *name)
{
  g_autofree char *sum =
      sp_test_output ("awk -v name=%s '%s END { print n + 0 }' %s", name, awk_program, file);

  return g_ascii_strtoll (sum, NULL, 10);
}

/* The program's own functions have one name each, so there is nothing to explain away. */
static void
assert_counts_agree (void)
{
  static const char *const names[] = { "main", "first", "second", "sixty", "thirty", "ten" };
  g_autoptr (JsonObject) report = sp_test_json ("sysprof-cli report c --no-inline --json");

  sp_test_sh ("perf report -i c --stdio --no-inline --no-children -g none -n -s symbol -q >table "
              "&& perf script -i c --no-inline -F ip,sym >stacks");
  g_assert_cmpint (json_object_get_int_member (report, "total"), ==,
                   count_in ("table", "{ n += $2 }", "all"));

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      gint64 total = count_in ("stacks", "$2 == name { n++ }", names[i]);

      g_assert_cmpint (get_weight (report, names[i], "self"), ==,
                       count_in ("table", "$4 == name { n += $2 }", names[i]));

      /* perf loses some of the stacks that are taken in the vDSO. */
      g_assert_cmpint (get_weight (report, names[i], "total"), >=, total);
      g_assert_cmpint (get_weight (report, names[i], "total"), <=,
                       total + get_weight (report, "read_clock", "total") + 2);
    }
}

static const struct
{
  const char *name;
  const char *arguments;
} ways[] = {
  { "dwarf", DWARF " -o c ./shares 150" },
  { "frame-pointers", "-e cpu-clock -g -o c ./shares-fp 150" },
  { "compressed", DWARF " -z -o c ./shares 150" },
  { "piped", DWARF " -o - ./shares 150 >c" },
  { "piped-and-compressed", DWARF " -z -o - ./shares 150 >c" },
  { "build-ids-in-mappings", DWARF " --buildid-mmap -k monotonic -o c ./shares 150" },
  { "no-times", DWARF " --per-thread -o c ./shares 150" },
  { "more-fields",
    DWARF " -d -W --sample-cpu --sample-identifier -I -s --switch-events -o c ./shares 150" },
  { "forks-and-execs", DWARF " -o c sh -c './shares 50 & ./shares-fp 50; wait; exec ./shares 50'" },
};

static void
test_way (gconstpointer index)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("rm -f c; " PERF_RECORD " %s", ways[GPOINTER_TO_UINT (index)].arguments);
  folded = fold ();

  assert_shares (folded);
  assert_counts_agree ();
  g_assert_cmpfloat (weigh (folded, "^shares[^;]*;\\[truncated\\].*;main"), ==, 0);
}

static void
test_without_privilege (void)
{
  g_autofree char *folded = NULL;

  /* Newer kernels refuse an ordinary user who asks for the kernel's part of the chain. */
  sp_test_sh ("rm -f c; %s " PERF_RECORD " " DWARF " --user-callchains -o c ./shares 200",
              sp_test_unprivileged ());
  folded = sp_test_output ("%s sysprof-cli export c --format folded", sp_test_unprivileged ());
  assert_shares (folded);
}

#ifdef __x86_64__
static void
test_32_bit_copies_are_walked_by_frame_pointer (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh (
      "gcc -m32 -O2 -fno-omit-frame-pointer -o shares-32 $WORKLOADS/shares.c && " PERF_RECORD
      " " DWARF " -o c ./shares-32 200");
  folded = fold ();
  assert_shares (folded);
  g_assert_cmpfloat (weigh (folded, "\\[truncated\\].*;main"), ==, 0);
}
#endif

static void
test_straight_from_a_pipe (void)
{
  g_autofree char *folded = sp_test_output (
      PERF_RECORD " " DWARF " -o - ./shares 200 | sysprof-cli export - --format folded");

  assert_shares (folded);
}

static void
test_kernel_frames (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  sp_test_sh (PERF_RECORD " " DWARF " -o c dd if=/dev/zero of=/dev/null bs=1M count=3000");
  folded = fold ();
  g_assert_cmpfloat (weigh (folded, "^dd;.*;__libc_start_main;.*read;.*;vfs_read_\\[k\\]"), >,
                     0.5 * count ("samples"));
}

static gint64
sum_periods (const char *event)
{
  g_autofree char *sum = sp_test_output ("perf script -i c -F period,event -G | awk '$2 ~ /^%s/ { "
                                         "sum += $1 } END { printf \"%%.0f\", sum }'",
                                         event);

  return g_ascii_strtoll (sum, NULL, 10);
}

static gint64
get_total (const char *metric_pattern)
{
  g_autoptr (JsonObject) report = sp_test_json (
      "sysprof-cli report c --json --metric \"$(perf evlist -i c | grep '^%s')\"", metric_pattern);

  return json_object_get_int_member (report, "total");
}

static void
test_several_events (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh (PERF_RECORD " -e page-faults/period=2/,cpu-clock,task-clock -F 1000 --call-graph "
                          "dwarf,1024 -o c ./shares 200");
  folded = fold ();
  assert_shares (folded);

  g_assert_cmpint (get_total ("page-faults"), >, 20);
  g_assert_cmpint (get_total ("page-faults"), ==, sum_periods ("page-faults"));
  g_assert_cmpint (get_total ("task-clock"), ==, sum_periods ("task-clock"));
}

static void
test_counts_of_a_group (void)
{
  sp_test_sh (PERF_RECORD " -e '{cpu-clock,page-faults}:S' -g -o c sh -c 'exec python3 -c "
                          "\"[bytearray(1 << 20) for i in range(50)]\"'");

  g_assert_cmpint (get_total ("page-faults"), >, 100);
  g_assert_cmpint (get_total ("page-faults"), ==, sum_periods ("page-faults"));
}

static void
test_no_stacks (void)
{
  g_autoptr (SpTestResult) result = NULL;

  sp_test_sh (PERF_RECORD " -e cpu-clock -o c ./shares 50");
  result = sp_test_run ("sysprof-cli export c --format folded");

  g_assert_cmpfloat (weigh (result->out, "^shares;sixty"), >, 50);
  sp_assert_lacks (result->out, "[truncated]");
  sp_assert_contains (result->err, "--call-graph dwarf");
}

static void
test_rebuilt_program (void)
{
  g_autofree char *cached = NULL;
  g_autofree char *uncached = NULL;

  sp_test_sh ("cp shares program && HOME=$PWD perf record -q --no-bpf-event " DWARF
              " -o c ./program 200 && rm program && gcc -O1 -o program $WORKLOADS/shares.c");

  cached = sp_test_output ("HOME=$PWD sysprof-cli export c --format folded");
  assert_shares (cached);

  uncached = sp_test_output ("HOME=/nonexistent sysprof-cli export c --format folded");
  sp_assert_lacks (uncached, "sixty");
  g_assert_cmpfloat (weigh (uncached, "^program;\\[truncated\\];program\\+0x"), >, 100);
}

static void
assert_damaged (const char *cause)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli export c --format folded");
  g_autoptr (JsonObject) info = sp_test_json ("sysprof-cli info c --json");

  g_assert_cmpint (result->status, ==, 0);
  g_assert_cmpfloat (weigh (result->out, ";_start;.*;main;first;sixty"), >, 20);
  sp_assert_contains (result->err, "damaged at byte");
  sp_assert_contains (result->err, cause);
  g_assert_true (json_object_get_boolean_member (info, "damaged"));
}

static void
test_cut_files (void)
{
  sp_test_sh (PERF_RECORD " " DWARF " -o whole ./shares 200 && head -c 500001 whole >c");
  assert_damaged ("cut short");

  sp_test_sh ("head -c -2000 whole >c");
  assert_damaged ("build IDs and event names");

  sp_test_sh (PERF_RECORD
              " " DWARF
              " -z -m 32 -o whole ./shares 200 && head -c $(($(wc -c <whole) * 2 / 3)) whole >c");
  assert_damaged ("");
}

static void
test_perf_was_killed (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f c; " PERF_RECORD " " DWARF
      " -o c sh -c './shares 200; until [ $(wc -c <c) -gt 400000 ]; do :; done; kill -9 $PPID'");

  g_assert_cmpint (result->status, ==, 128 + 9);
  assert_damaged ("perf was stopped");
}

static void
test_directory (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  sp_test_sh (PERF_RECORD
              " --threads -z -e cpu-clock -g -o parts ./shares-fp 100 && cp parts/data alone");
  result = sp_test_run ("sysprof-cli info alone");
  g_assert_cmpint (result->status, ==, 1);
  sp_assert_contains (result->err, "Open that directory");

  sp_test_sh (
      "sysprof-cli merge parts -o c && test $(sysprof-cli info parts --json | jq .samples) = "
      "$(perf script -i parts -F pid | wc -l)");
  folded = fold ();
  assert_shares (folded);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  build_shares ();

  for (guint i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *path = g_strconcat ("/perf-tool/", ways[i].name, NULL);

      g_test_add_data_func (path, GUINT_TO_POINTER (i), test_way);
    }

  g_test_add_func ("/perf-tool/without-privilege", test_without_privilege);
#ifdef __x86_64__
  g_test_add_func ("/perf-tool/32-bit", test_32_bit_copies_are_walked_by_frame_pointer);
#endif
  g_test_add_func ("/perf-tool/straight-from-a-pipe", test_straight_from_a_pipe);
  g_test_add_func ("/perf-tool/kernel-frames", test_kernel_frames);
  g_test_add_func ("/perf-tool/several-events", test_several_events);
  g_test_add_func ("/perf-tool/group", test_counts_of_a_group);
  g_test_add_func ("/perf-tool/no-stacks", test_no_stacks);
  g_test_add_func ("/perf-tool/rebuilt-program", test_rebuilt_program);
  g_test_add_func ("/perf-tool/cut", test_cut_files);
  g_test_add_func ("/perf-tool/killed", test_perf_was_killed);
  g_test_add_func ("/perf-tool/directory", test_directory);
  return g_test_run ();
}

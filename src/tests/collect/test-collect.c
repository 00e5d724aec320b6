/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "collect/collector.h"

#define QUICK "--interval 0.06 --window 0.05"

static guint
count_entries (void)
{
  g_autoptr (GPtrArray) entries = list_store ();

  return entries->len;
}

static void
assert_fails (int status, const char *message, const char *command)
{
  g_autoptr (SpTestResult) result = sp_test_run ("%s", command);

  sp_assert_contains (result->err, message);
  g_assert_cmpint (result->status, ==, status);
}

static void
test_command_and_its_children (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;
  double total;

  collector_reset ();
  result =
      sp_test_run ("%s sysprof-cli collect run --store s --interval 0.2 --window 0.1 -e STATUS=5 --"
                   "  sh -c './shares 1500; exit $STATUS'",
                   sp_test_unprivileged ());
  g_assert_cmpint (result->status, ==, 5);

  folded = report ("--store s");
  total = weigh (folded, "");
  g_assert_cmpfloat (total, >, 300);
  g_assert_cmpfloat (total, <, 1200);
  g_assert_cmpfloat (weigh (folded, "^shares;_start;.*;main;first;sixty"), >, 0.4 * total);
  sp_test_sh ("sysprof-cli info c --json | jq -e '[.processes[] | select (.name == \"shares\")] | "
              "length == 1' &&"
              "sysprof-cli annotate c sixty | grep SPIN");
}

/* The shell starts its child while the first window is being set up. */
static void
test_first_window (void)
{
  collector_reset ();
  for (guint i = 0; i < 10; i++)
    {
      g_autofree char *folded = NULL;

      sp_test_sh ("rm -rf s; %s sysprof-cli collect run --store s -- "
                  "sh -c 'sleep 0.00%u; ./shares 300; true'",
                  sp_test_unprivileged (), i);
      folded = report ("--store s");
      g_assert_cmpfloat (weigh (folded, "^shares;"), >, 0);
      g_assert_cmpfloat (weigh (folded, "^shares;"), <, 330);
    }
}

static void
test_windows_keep_no_beat (void)
{
  g_autoptr (Job) collector = NULL;
  g_autoptr (GPtrArray) entries = NULL;
  guint quarters = 0;

  collector_reset ();
  collector = collector_start ("", "--interval 0.2 --window 0.01 -p %d", getpid ());
  await_profiles (24);
  collector_stop (collector);

  entries = list_store ();
  for (guint i = 0; i < entries->len; i++)
    quarters |= 1U << ((SpStoreEntry *) entries->pdata[i])->start / 50000 % 4;
  g_assert_cmpint (__builtin_popcount (quarters), >=, 3);
}

static void
test_orders (void)
{
  g_autoptr (Job) work = NULL, collector = NULL;
  g_autofree char *status = NULL, *all = NULL, *tagged = NULL;
  guint n_entries;

  collector_reset ();
  work = start_work ("shares");
  collector = collector_start (sp_test_unprivileged (), QUICK " --label tier=web -p %d", work->pid);
  assert_fails (1, "another collector", "sysprof-cli collect run --store s -p $$");
  assert_fails (1, "already scheduled", "sysprof-cli collect start --store s");
  await_profiles (2);

  sp_test_sh ("sysprof-cli collect stop --store s");
  n_entries = count_entries ();
  assert_fails (1, "no periodic collection", "sysprof-cli collect stop --store s");
  sp_test_sh (
      "sysprof-cli collect once 'night ü' --store s && sysprof-cli collect process --store s");
  g_assert_cmpuint (count_entries (), ==, n_entries + 1);

  status = sp_test_output ("sysprof-cli collect status --store s");
  sp_assert_contains (status, "State:    stopped");
  sp_assert_contains (status, "Sampler:  perf");
  sp_assert_contains (status, "1 of them tagged");

  tagged = report ("--store s --tag 'night ü' --label tier=web --label host=$(uname -n)");
  all = report ("--store s --since 1h --until now");
  g_assert_cmpfloat (weigh (tagged, "sixty"), >, 0);
  g_assert_cmpfloat (weigh (tagged, ""), <, weigh (all, ""));
  sp_test_sh ("sysprof-cli diff c s");
  assert_fails (1, "no such profile",
                "sysprof-cli collect report --store s -o c --until yesterday");
  assert_fails (1, "no such profile", "sysprof-cli collect report --store s -o c --label tier=db");
  assert_fails (2, "--since takes", "sysprof-cli collect report --store s -o c --since 01/02/2031");

  sp_test_sh ("sysprof-cli collect reset --store s");
  g_assert_cmpuint (count_entries (), ==, 0);
  sp_test_sh ("sysprof-cli collect start --store s");
  await_profiles (1);

  collector_stop (collector);
  assert_fails (1, "no collector is running", "sysprof-cli collect status --store s");
  sp_test_sh ("sysprof-cli collect reset --store s");
  g_assert_cmpuint (count_entries (), ==, 0);
}

static void
test_only_the_owner_gives_orders (void)
{
  g_autoptr (Job) collector = NULL;
  g_autofree char *command = NULL;

  if (!sp_test_require_root ())
    return;

  collector_reset ();
  collector = collector_start ("", "--paused -p %d", getpid ());
  command = g_strdup_printf ("%s sysprof-cli collect start --store s", sp_test_unprivileged ());
  sp_test_sh ("[ $(stat -c %%a s) = 700 ] && chmod 755 s");
  assert_fails (1, "only the owner", command);
  sp_test_sh ("chmod 666 s/sysprof-store.socket");
  assert_fails (1, "no answer", command);
  sp_test_sh ("sysprof-cli collect status --store s | grep stopped");
  collector_stop (collector);
}

/* The collector is stopped for each measurement, which therefore sees one moment. */
static void
test_quota_is_held (gconstpointer policy)
{
  g_autoptr (Job) work = NULL, collector = NULL;
  gboolean skips = g_str_equal (policy, "skip");
  g_autofree char *tagged = NULL;

  collector_reset ();
  sp_test_sh ("mkdir -m 777 s && echo mine > s/notes.syscap.zst");
  work = start_work ("shares");
  collector = collector_start (sp_test_unprivileged (),
                               "--interval 0.02 --max-size 48K --when-full %s -p %d",
                               (const char *) policy, work->pid);
  sp_test_sh ("sysprof-cli collect once kept --store s && ls s/*.zst | head -1 > first");

  sp_test_sh (
      "n=0; until [ $n -ge 100 ] && %s; do n=$((n + 1));"
      "  kill -STOP %d; size=$(du -sk --exclude notes.syscap.zst s | cut -f1); kill -CONT %d;"
      "  [ $size -le 48 ] || exit 1; sleep 0.00$((n %% 10)); done",
      skips ? "grep -q 'storage exhausted' log" : "ls s | grep -q '^00000000[4-9]'", collector->pid,
      collector->pid);
  collector_stop (collector);

  tagged = report ("--store s --tag kept");
  g_assert_cmpstr (tagged, !=, "");
  sp_test_sh (
      "sysprof-cli collect status --store s 2>&1; %s [ -e $(cat first) ] || grep kept first",
      skips ? "" : "!");
  sp_test_sh ("sysprof-cli collect reset --store s && grep mine s/notes.syscap.zst");
}

static void
test_kills_leave_a_usable_store (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (8);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (Job) work = NULL;
  g_autofree char *folded = NULL;
  gint64 total = 0, cycle;

  collector_reset ();
  work = start_work ("shares");

  /* The kills are spread over the time that two windows take here, from the very start. */
  cycle = g_get_monotonic_time ();
  sp_test_sh ("sysprof-cli collect run --store s --window 0.01 -d 0.01 -p %d", work->pid);
  cycle = MIN (g_get_monotonic_time () - cycle, 400000) * 2;

  /* A machine that has become busier gets more rounds, and longer ones. */
  for (guint i = 0; i < 100 || (i < 200 && g_hash_table_size (seen) <= 10); i++)
    {
      g_autoptr (Job) collector =
          job_start ("exec sysprof-cli collect run --store s --interval 0.01 -p %d", work->pid);
      g_autoptr (SpStore) store = sp_store_new ("s", NULL);
      g_autoptr (GPtrArray) entries = NULL;
      g_autoptr (SpTestResult) result = NULL;
      guint n_profiles = 0;

      g_usleep (g_rand_int_range (random, 0, (gint32) cycle * (i < 100 ? 1 : 4)));
      kill (collector->pid, SIGKILL);
      result = job_finish (collector);
      g_assert_cmpint (result->status, ==, 128 + SIGKILL);

      entries = sp_store_list (store);
      for (guint j = 0; j < entries->len; j++)
        {
          SpStoreEntry *entry = entries->pdata[j];
          g_autoptr (SpDocument) profile = NULL;

          n_profiles += !entry->is_raw;
          if (entry->is_raw || !g_hash_table_add (seen, g_strdup (entry->id)))
            continue;

          profile = sp_store_load (store, entry, NULL, NULL);
          g_assert_null (sp_document_get_damage (profile));
          total += sp_document_get_metric (profile, 0)->total;
        }

      /* None is lost, and none is there twice. */
      g_assert_cmpuint (n_profiles, ==, g_hash_table_size (seen));
    }

  g_assert_cmpuint (g_hash_table_size (seen), >, 10);
  folded = report ("--store s");
  g_assert_cmpfloat (weigh (folded, ""), ==, total);
  sp_test_sh ("sysprof-cli collect process --store s && ! ls s | grep -E 'trace|partial'");
}

static void
test_full_disk (void)
{
  g_autoptr (Job) work = NULL;

  if (!sp_test_require_root ())
    return;

  collector_reset ();
  work = start_work ("shares");
  sp_test_sh ("mkdir s && unshare -m sh -ec '"
              "  count () { ls s | grep -c zst || true; }; await () { until eval \"$1\"; do sleep "
              "0.01; done; };"
              "  mount -t tmpfs -o size=512K none s;"
              "  sysprof-cli collect run --store s " QUICK
              " -p %d 2> log & trap \"kill $!; wait\" EXIT;"
              "  await \"[ \\$(count) -ge 2 ]\"; before=$(count);"
              "  await \"cat /dev/zero >> s/filler 2> /dev/null; grep -q exhausted log\";"
              "  [ $(count) -ge $before ]; sysprof-cli collect report --store s -o c;"
              "  before=$(count); rm s/filler; await \"[ \\$(count) -gt $before ]\"'",
              work->pid);
}

static void
test_clock_steps (void)
{
  g_autoptr (Job) work = NULL, collector = NULL;
  g_autoptr (GPtrArray) entries = NULL;
  g_autofree char *folded = NULL;
  const SpStoreEntry *first;

  collector_reset ();
  sp_test_sh ("gcc -O2 -shared -fPIC -o step.so \"$WORKLOADS/clock-step.c\"");
  work = start_work ("shares");
  collector = collector_start ("env LD_PRELOAD=./step.so ASAN_OPTIONS=verify_asan_link_order=0",
                               QUICK " -p %d", work->pid);

  await_profiles (1);
  sp_test_sh ("echo 400 > step");
  await_profiles (3);
  sp_test_sh ("echo -400 > step");
  await_profiles (3);
  collector_stop (collector);

  entries = list_store ();
  first = entries->pdata[0];
  g_assert_cmpuint (first->serial, <=, 2);
  g_assert_cmpint (((SpStoreEntry *) entries->pdata[entries->len - 1])->start, <,
                   first->start - 399 * G_TIME_SPAN_DAY);
  folded = report ("--store s");
  g_assert_cmpfloat (weigh (folded, "sixty"), >, 0);
}

static void
test_old_profiles_go (void)
{
  g_autoptr (Job) work = NULL, collector = NULL;

  collector_reset ();
  work = start_work ("shares");
  collector = collector_start ("", QUICK " --max-age 0.5 -p %d", work->pid);
  wait_for ("ls s | grep -q zst && ! ls s | grep -q '^000000000[12]'");
  collector_stop (collector);
}

static void
test_binary_filter (void)
{
  g_autoptr (Job) wanted = NULL, other = NULL;
  g_autofree char *folded = NULL;

  collector_reset ();
  wanted = start_work ("wanted");
  other = start_work ("other");
  sp_test_sh (
      "sysprof-cli collect run --store s --window 0.3 -d 0.4 --binary-filter '/wanted$' -p %d,%d",
      wanted->pid, other->pid);

  folded = report ("--store s");
  g_assert_cmpfloat (weigh (folded, "^wanted;_start;.*sixty"), >, 0);
  g_assert_cmpfloat (weigh (folded, "^other"), ==, 0);
  sp_test_sh ("! zstdcat s/*.zst | grep -a other");
}

static void
test_waits_without_perf (void)
{
  g_autofree char *waits = NULL;

  collector_reset ();
  sp_test_sh ("gcc -O2 -o deny \"$WORKLOADS/deny.c\" && gcc -O2 -o waits \"$WORKLOADS/waits.c\" &&"
              "%s ./deny perf_event_open sysprof-cli collect run --store s --interval 0.2 --window "
              "0.1 --off-cpu -- ./waits mix 2> log &&"
              "sysprof-cli info s --json | jq -e '.sampler == \"timer\"'",
              sp_test_unprivileged ());
  waits = sp_test_output ("sysprof-cli export s --format folded --metric off-cpu");
  g_assert_cmpfloat (weigh (waits, "listen_for_events"), >, 200e6);
}

static void
test_configuration (void)
{
  static const char *const bad[][2] = {
    { "# comment\\n\\ninterval = soon", "conf, line 3: --interval takes a positive time" },
    { "window = 1\\nwindoe = 2", "conf, line 2: there is no setting “windoe”" },
    { "max-size = 1,5G", "conf, line 1: --max-size takes" },
    { "binary-filter = (", "conf, line 1: --binary-filter" },
    { "all = perhaps", "conf, line 1: all takes true or false" },
    { "label", "conf, line 1: Missing argument" },
    { "window 5", "conf, line 1: there is no setting" },
    { "upload = http://me:secret@localhost", "conf, line 1: credentials in a URL" },
  };
  g_autoptr (Job) collector = NULL;
  g_autofree char *status = NULL;

  collector_reset ();
  for (guint i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      sp_test_sh ("printf '%s' > conf", bad[i][0]);
      assert_fails (2, bad[i][1], "sysprof-cli collect run --store s --config conf");
    }
  g_assert_false (g_file_test ("s", G_FILE_TEST_EXISTS));

  sp_test_sh ("printf '\\357\\273\\277[collect]\\r\\n interval=2m \\r\\nwindow = 9\\r\\nmax_size = "
              "\"1.5 MiB\" # small\\r\\nlabel = tier=web  # why\\r\\nlabel = \"note=a #b\" ; \\r\\n"
              "paused = yes\\r\\nall = no\\r\\npid = %d' > conf",
              getpid ());
  collector = collector_start ("", "--window 0.5 --config conf");
  status = sp_test_output ("sysprof-cli collect status --store s");
  sp_assert_contains (status, "stopped\nSchedule: 0.5 s every 120 s");
  sp_assert_contains (status, "of 1.5");
  sp_test_sh ("sysprof-cli collect once now --store s && sysprof-cli collect report --store s -o c "
              "--label tier=web --label 'note=a #b'");
  collector_stop (collector);
}

static void
test_systemd_units (void)
{
  sp_test_sh ("cp \"$BUILD_ROOT\"/data/systemd/*.service . && mkdir -p run &&"
              "systemd-analyze verify --man=no ./sysprof-collect.service 2>&1 | tee out &&"
              "XDG_RUNTIME_DIR=$PWD/run systemd-analyze verify --man=no --user "
              "./sysprof-collect-user.service 2>&1 | tee -a out &&"
              "! grep sysprof-collect out &&"
              "systemd-analyze security --offline=true --threshold=40 ./sysprof-collect.service > "
              "/dev/null");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/collect/command-and-its-children", test_command_and_its_children);
  g_test_add_func ("/collect/first-window", test_first_window);
  g_test_add_func ("/collect/windows-keep-no-beat", test_windows_keep_no_beat);
  g_test_add_func ("/collect/orders", test_orders);
  g_test_add_func ("/collect/only-the-owner-gives-orders", test_only_the_owner_gives_orders);
  g_test_add_data_func ("/collect/quota-is-held/drop", "drop", test_quota_is_held);
  g_test_add_data_func ("/collect/quota-is-held/skip", "skip", test_quota_is_held);
  g_test_add_func ("/collect/kills-leave-a-usable-store", test_kills_leave_a_usable_store);
  g_test_add_func ("/collect/full-disk", test_full_disk);
  g_test_add_func ("/collect/clock-steps", test_clock_steps);
  g_test_add_func ("/collect/old-profiles-go", test_old_profiles_go);
  g_test_add_func ("/collect/binary-filter", test_binary_filter);
  g_test_add_func ("/collect/waits-without-perf", test_waits_without_perf);
  g_test_add_func ("/collect/configuration", test_configuration);
  g_test_add_func ("/collect/systemd-units", test_systemd_units);
  return g_test_run ();
}

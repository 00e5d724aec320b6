/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Uploads to real ClickHouse servers, and to a stand-in for Pyroscope. */

#include "collect/collector.h"

#define QUICK "--interval 0.06 --window 0.05"
#define HERE "\"$SOURCE_ROOT/src/tests/fleet\""

/* It would end a literal, a column or a row, if it were not escaped. */
#define ODD_LABEL "--label \"$(printf 'odd=it\\047s\\t\\134,]ü')\""

static guint
find_free_port (void)
{
  g_autoptr (GSocket) socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr (GSocketAddress) any = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;

  g_assert_true (g_socket_bind (socket, any, FALSE, NULL));
  bound = g_socket_get_local_address (socket, NULL);
  return g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
}

static Job *
start_clickhouse (const char *name, guint http, guint tcp, guint other_tcp)
{
  Job *job = job_start ("exec " HERE "/clickhouse %s %u %u %u", name, http, tcp, other_tcp);

  wait_for ("curl -sf --noproxy '*' http://127.0.0.1:%u/ping", http);
  return job;
}

static Job *
start_pyroscope (guint port, const char *mode)
{
  Job *server;

  sp_test_sh ("rm -rf ingested && mkdir ingested && echo %s > mode", mode);
  server = job_start ("exec python3 " HERE "/pyroscope.py %u", port);
  job_ask (server, NULL);
  return server;
}

static char *
query (guint port, const char *sql)
{
  return g_strchomp (sp_test_output (
      "curl -sS --fail-with-body --noproxy '*' http://127.0.0.1:%u/ --data-binary \"%s\"", port,
      sql));
}

static void
await_upload (void)
{
  sp_test_sh ("sysprof-cli collect stop --store s");
  wait_for ("sysprof-cli collect status --store s | grep -q '^Upload: *0 waiting'");
}

static void
assert_same_as_local (guint port, const char *options)
{
  g_autofree char *here = g_strconcat ("--store s ", options, NULL);
  g_autofree char *there = g_strdup_printf ("--from http://127.0.0.1:%u %s", port, options);
  g_autofree char *local = report (here), *remote = report (there);

  g_assert_cmpfloat (weigh (local, "sixty"), >, 0);
  g_assert_cmpstr (remote, ==, local);
}

static void
test_totals_across_an_outage (void)
{
  guint http = find_free_port (), tcp = find_free_port ();
  g_autoptr (Job) work = NULL, collector = NULL, server = NULL, again = NULL;
  g_autoptr (SpTestResult) none = NULL;
  g_autofree char *local_waits = NULL, *remote_waits = NULL;

  collector_reset ();
  work = start_work ("shares");
  sp_test_sh ("printf 'CLICKHOUSE_USER=fleet\\nCLICKHOUSE_PASSWORD=open:sesame\\n' > credentials");

  /* It is down at first, comes up, is killed, and comes back. */
  collector =
      collector_start ("",
                       QUICK " --off-cpu --label tier=web " ODD_LABEL
                             " --credentials credentials --upload http://127.0.0.1:%u -p %d",
                       http, work->pid);
  wait_for ("grep -q 'Profiles wait in the store' log");
  server = start_clickhouse ("one", http, tcp, tcp);
  wait_for ("grep -q 'caught up' log");
  g_clear_pointer (&server, job_free);
  sp_test_sh ("sysprof-cli collect once \"it's\" --store s");
  await_profiles (2);
  server = start_clickhouse ("one", http, tcp, tcp);
  await_upload ();
  collector_stop (collector);

  assert_same_as_local (http, "--tag \"it's\"");
  assert_same_as_local (http, "--label tier=web --label host=$(uname -n) --since 1h " ODD_LABEL);

  /* As if every answer had been lost. */
  g_free (query (http, "SYSTEM STOP MERGES"));
  sp_test_sh ("rm s/*bookmark*");
  again = collector_start ("", "--paused --upload http://127.0.0.1:%u -p %d", http, work->pid);
  wait_for ("sysprof-cli collect status --store s | grep -q '^Upload: *0 waiting'");
  collector_stop (again);
  assert_same_as_local (http, "");

  local_waits = sp_test_output ("sysprof-cli export s --format folded --metric wall");
  remote_waits = sp_test_output ("sysprof-cli export c --format folded --metric wall");
  g_assert_cmpstr (remote_waits, ==, local_waits);
  sp_test_sh ("sysprof-cli annotate c sixty | grep SPIN && sysprof-cli diff s c && sysprof-cli "
              "report c --view tree &&"
              "for format in svg pprof speedscope chrome; do sysprof-cli export c --format $format "
              "-o out || exit; done &&"
              "! grep -ra sesame log s");

  none = sp_test_run (
      "sysprof-cli collect report -o c --from http://127.0.0.1:%u --label \"x=') OR 1 --\"", http);
  sp_assert_contains (none->err, "no such profiles");
}

static void
test_wrong_password (void)
{
  guint http = find_free_port (), tcp = find_free_port ();
  g_autoptr (Job) server = start_clickhouse ("locked", http, tcp, tcp);
  g_autoptr (SpTestResult) result =
      sp_test_run ("CLICKHOUSE_USER=fleet CLICKHOUSE_PASSWORD=barley sysprof-cli collect report -o "
                   "c --from http://127.0.0.1:%u",
                   http);

  g_assert_cmpint (result->status, ==, 1);
  sp_assert_contains (result->err, "refused the user name or password");
  sp_assert_lacks (result->err, "barley");
}

static void
test_distributed_table (void)
{
  guint http[] = { find_free_port (), find_free_port () },
        tcp[] = { find_free_port (), find_free_port () };
  g_autoptr (Job) first = start_clickhouse ("first", http[0], tcp[0], tcp[1]);
  g_autoptr (Job) second = start_clickhouse ("second", http[1], tcp[1], tcp[0]);
  g_autoptr (Job) work = NULL, collector = NULL;

  collector_reset ();
  work = start_work ("shares");

  /* The manual's statements, each on both servers. */
  sp_test_sh ("sed -n '/^```sql/,/^```$/p' \"$SOURCE_ROOT/docs/fleet.md\" | grep -v '```' | tr "
              "'\\n;' ' \\n' | grep CREATE |"
              "sed 's/my_cluster/pair/' | while read -r sql; do for port in %u %u; do"
              "  curl -sS --fail-with-body --noproxy '*' http://127.0.0.1:$port/ --data-binary "
              "\"$sql\" || exit; done; done",
              http[0], http[1]);

  collector = collector_start ("", QUICK " --upload http://127.0.0.1:%u -p %d", http[0], work->pid);
  for (guint i = 0; i < 2; i++)
    wait_for ("curl -s --noproxy '*' http://127.0.0.1:%u/ -d 'SELECT count() FROM sysprof_shard' | "
              "grep -q '^[1-9]'",
              http[i]);

  /* One shard is away for a while. */
  g_clear_pointer (&second, job_free);
  wait_for ("grep -q 'Profiles wait in the store' log");
  second = start_clickhouse ("second", http[1], tcp[1], tcp[0]);
  await_upload ();
  collector_stop (collector);

  assert_same_as_local (http[0], "");
  assert_same_as_local (http[1], "");
}

static void
test_pyroscope (void)
{
  guint port = find_free_port ();
  g_autoptr (Job) work = NULL, collector = NULL, server = NULL;
  g_autofree char *local = NULL, *remote = NULL;

  collector_reset ();
  work = start_work ("shares");
  collector = collector_start (
      "env PYROSCOPE_USER=me PYROSCOPE_PASSWORD=sesame PYROSCOPE_TENANT=team",
      QUICK " --label service_name=shop --label 'a.b=c,d' --pyroscope http://127.0.0.1:%u -p %d",
      port, work->pid);
  wait_for ("grep -q 'cannot reach' log");

  server = start_pyroscope (port, "503");
  g_assert_nonnull (server);
  wait_for ("grep -q 'status 503' log");
  sp_test_sh ("echo outage > mode");
  wait_for ("grep -q 'Unavailable.*Profiles wait' log");
  sp_test_sh ("echo silent > mode");
  wait_for ("grep -q 'is not sent again' log");
  sp_test_sh ("echo fine > mode");
  await_upload ();
  collector_stop (collector);

  local = report ("--store s");
  remote = sp_test_output ("sysprof-cli merge -o merged ingested/*.gz 2> /dev/null && sysprof-cli "
                           "export merged --format folded");
  g_assert_cmpfloat (weigh (remote, ""), ==, weigh (local, ""));
  g_assert_cmpfloat (weigh (remote, ";main;first;sixty"), ==, weigh (local, ";main;first;sixty"));
  sp_test_sh ("jq -e --arg host $(uname -n) '.name == \"shop{host=\\($host),a_b=c_d}\" and "
              ".sampleRate == \"983\" and"
              "  .Authorization == \"Basic bWU6c2VzYW1l\" and .[\"X-Scope-OrgID\"] == \"team\"' "
              "ingested/0.json &&"
              "! grep -E 'sesame|bWU6c2VzYW1l' log");
}

/* Makes a store whose one profile has 52,000 long stacks that differ, in 100 processes. */
static void
make_large_store (void)
{
  collector_reset ();
  sp_test_sh (
      "sysprof-cli collect run --store s --paused -d 0.01 -p $$ && python3 -c '\n"
      "import random\n"
      "names = [f\"namespace_{i}::Class<std::vector<int>>::method_{i}\" for i in range(300)]\n"
      "for i in range(100):\n"
      "  with open(f\"part{i}.folded\", \"w\") as out:\n"
      "    for _ in range(520): print(\";\".join(names[:50] + random.sample(names, 12)), 1, "
      "file=out)"
      "' && sysprof-cli merge -o s/0000000001-$(date +%%s)000000-1-0123456789abcdef.syscap.zst "
      "part*.folded && rm part*.folded");
}

static Job *
start_upload (const char *prefix, const char *flag, guint port)
{
  return collector_start (prefix, "--paused %s http://127.0.0.1:%u -p %d", flag, port, getpid ());
}

static void
await_status (const char *pattern)
{
  wait_for ("sysprof-cli collect status --store s | grep -q '^Upload: *%s'", pattern);
}

static void
test_large_profile_for_clickhouse (void)
{
  guint http = find_free_port (), tcp = find_free_port ();
  g_autoptr (Job) server = start_clickhouse ("large", http, tcp, tcp);
  g_autoptr (Job) stranger = NULL, collector = NULL;
  g_autofree char *total = NULL;

  make_large_store ();
  stranger =
      start_upload ("env CLICKHOUSE_USER=fleet CLICKHOUSE_PASSWORD=barley", "--upload", http);
  await_status ("1 waiting.*refused the user name or password");
  collector_stop (stranger);
  sp_test_sh ("rm log");

  collector = start_upload ("", "--upload", http);
  await_status ("0 waiting");
#ifndef __SANITIZE_ADDRESS__
  sp_test_sh ("awk '/VmHWM/ { print; exit $2 > 64 * 1024 }' /proc/%d/status", collector->pid);
#endif
  collector_stop (collector);

  sp_test_sh ("! grep 'Profiles wait' log");
  total = query (http, "SELECT sum(weight) FROM sysprof_samples FINAL WHERE metric = 'cpu'");
  g_assert_cmpstr (total, ==, "52000");
}

static void
test_large_profile_for_pyroscope (void)
{
  guint port = find_free_port ();
  g_autoptr (Job) server = start_pyroscope (port, "busy");
  g_autoptr (Job) collector = NULL, again = NULL;
  g_autofree char *remote = NULL;

  make_large_store ();
  collector = start_upload ("", "--pyroscope", port);
  wait_for ("grep -q 'status 429' log");
  collector_stop (collector);

  sp_test_sh ("echo fine > mode");
  again = start_upload ("", "--pyroscope", port);
  await_status ("0 waiting for [^;]*$");
  collector_stop (again);

  remote = sp_test_output ("for part in ingested/*.gz; do sysprof-cli export $part --format folded "
                           "--hide method; done");
  g_assert_cmpfloat (weigh (remote, ""), ==, 52000);
}

static void
test_refused_profile_is_set_aside (void)
{
  guint port = find_free_port ();
  g_autoptr (Job) server = start_pyroscope (port, "bad");
  g_autoptr (Job) work = NULL, collector = NULL, again = NULL;

  collector_reset ();
  work = start_work ("shares");
  collector = collector_start ("", "--paused --window 0.2 --pyroscope http://127.0.0.1:%u -p %d",
                               port, work->pid);
  sp_test_sh ("sysprof-cli collect once first --store s");
  await_status ("0 waiting.*; 1 set aside, last [0-9a-f]*: .*function id is 0");
  sp_test_sh ("echo fine > mode && sysprof-cli collect once second --store s");
  wait_for ("grep -q tag=second ingested/0.json");
  collector_stop (collector);

  again = start_upload ("", "--pyroscope", port);
  await_status ("0 waiting.*; 1 set aside");
  collector_stop (again);
}

static void
test_refused_part_is_counted (void)
{
  guint port = find_free_port ();
  g_autoptr (Job) server = start_pyroscope (port, "picky");
  g_autoptr (Job) collector = NULL;

  make_large_store ();
  collector = start_upload ("", "--pyroscope", port);
  await_status ("0 waiting.*; 1 set aside, last 0123456789abcdef");
  collector_stop (collector);
  sp_test_sh ("grep 'status 429' log && test -e ingested/1.json");
}

static JsonObject *
compare (const char *source, const char *sides)
{
  return sp_test_json ("sysprof-cli collect report %s %s --json | jq '{ before: .before.runs, "
                       "after: .after.runs, gone: "
                       "(.functions[] | select(.name == \"parse\").self.after), new: (.functions[] "
                       "| select(.name == \"draw\").self.before) }'",
                       source, sides);
}

static void
test_compares_windows (void)
{
  guint http = find_free_port (), tcp = find_free_port ();
  g_autoptr (Job) server = start_clickhouse ("versions", http, tcp, tcp);
  g_autofree char *remote = g_strdup_printf ("--from http://127.0.0.1:%u", http);
  const char *const sources[] = { "--store s", remote };
  const char *const choices[] = { "--since 1h --label version=1 --vs --label version=2",
                                  "--vs --label version=2",
                                  "--label tier=web --vs --since @$(cat between)" };
  g_autoptr (GPtrArray) windows = NULL;

  /* The second version also sleeps, and windows without a sample are runs too. */
  collector_reset ();
  sp_test_sh ("cc -O2 -o two \"$WORKLOADS/two-parts.c\" && run='sysprof-cli collect run --store s "
              "--interval 0.11 --window 0.1 --label tier=web --upload http://127.0.0.1:%u' &&"
              "$run --label version=1 -- ./two 1000 0 && sleep 1 && date +%%s > between &&"
              "$run --label version=2 -- ./two 0 1000 0 300",
              http);
  windows = list_store ();

  for (guint i = 0; i < G_N_ELEMENTS (sources) * G_N_ELEMENTS (choices); i++)
    {
      g_autoptr (JsonObject) result = compare (sources[i % 2], choices[i / 2]);

      g_assert_cmpint (json_object_get_int_member (result, "before"), >, 1);
      g_assert_cmpint (json_object_get_int_member (result, "before") +
                           json_object_get_int_member (result, "after"),
                       ==, windows->len);
      g_assert_cmpint (json_object_get_int_member (result, "gone"), ==, 0);
      g_assert_cmpint (json_object_get_int_member (result, "new"), ==, 0);
    }

  sp_test_sh ("report='sysprof-cli collect report --vs --label version=2' && $report --store s | "
              "head -1 > here &&"
              "$report %s | head -1 | cmp - here && grep 'CPU time per second' here &&"
              "$report --store s --label version=3 2>&1 | grep 'windows with version=2 and "
              "version=3: .*no such'",
              remote);
}

static void
test_events_stay_apart (void)
{
  guint http = find_free_port (), tcp = find_free_port (), port = find_free_port ();
  g_autoptr (Job) server = start_clickhouse ("events", http, tcp, tcp);
  g_autoptr (Job) other = start_pyroscope (port, "fine");
  g_autofree char *remote = g_strdup_printf ("--from http://127.0.0.1:%u", http);
  const char *const sources[] = { "--store s", remote };

  collector_reset ();
  sp_test_sh (
      "cc -O2 -g -D_GNU_SOURCE -o toucher \"$WORKLOADS/toucher.c\" &&"
      "run='sysprof-cli collect run --store s --window 60 --upload http://127.0.0.1:%u "
      "--pyroscope http://127.0.0.1:%u' && $run -- ./shares 300 && for period in 10 100; do "
      "$run --event page-faults --period $period -- sh -c 'sleep 0.5; ./toucher spike'; done"
      "&& sysprof-cli info ingested/1.pb.gz | grep page_faults",
      http, port);

  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    {
      g_autofree char *cpu = report (sources[i]);
      g_autofree char *faults =
          sp_test_output ("sysprof-cli export c --format folded --metric page-faults");

      g_assert_cmpfloat (weigh (cpu, "^shares"), >, 0);
      g_assert_cmpfloat (weigh (cpu, "^toucher"), ==, 0);
      g_assert_cmpfloat_with_epsilon (weigh (faults, ";scratch") * 4096 / (256 << 20), 1, 0.1);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/fleet/totals-across-an-outage", test_totals_across_an_outage);
  g_test_add_func ("/fleet/wrong-password", test_wrong_password);
  g_test_add_func ("/fleet/distributed-table", test_distributed_table);
  g_test_add_func ("/fleet/pyroscope", test_pyroscope);
  g_test_add_func ("/fleet/large-profile-for-clickhouse", test_large_profile_for_clickhouse);
  g_test_add_func ("/fleet/large-profile-for-pyroscope", test_large_profile_for_pyroscope);
  g_test_add_func ("/fleet/refused-profile-is-set-aside", test_refused_profile_is_set_aside);
  g_test_add_func ("/fleet/refused-part-is-counted", test_refused_part_is_counted);
  g_test_add_func ("/fleet/compares-windows", test_compares_windows);
  g_test_add_func ("/fleet/events-stay-apart", test_events_stay_apart);
  return g_test_run ();
}

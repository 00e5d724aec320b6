/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli-fixture.h"

static void
test_help (void)
{
  static const char *const commands[] = { "record",  "info",   "report", "annotate",  "diff",
                                          "compare", "export", "merge",  "symbolize", "dump" };
  g_autofree char *help = sp_test_output ("sysprof-cli --help");
  g_autofree char *version = sp_test_output ("sysprof-cli --version");
  g_autoptr (GRegex) option = g_regex_new ("(?<= )--[a-z-]+", 0, 0, NULL);
  g_autofree char *manual = sp_test_output ("cat \"$SOURCE_ROOT/docs/cli.md\"");

  g_assert_true (g_str_has_prefix (version, "sysprof-cli "));

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *text = sp_test_output ("sysprof-cli help %s", commands[i]);
      g_autofree char *usage = g_strconcat ("  sysprof-cli ", commands[i], " ", NULL);
      g_autoptr (GMatchInfo) match = NULL;

      sp_assert_contains (help, commands[i]);
      sp_assert_contains (text, usage);

      /* The options of `record` have a page of their own. */
      for (g_regex_match (option, text, 0, &match); i > 0 && g_match_info_matches (match);
           g_match_info_next (match, NULL))
        {
          g_autofree char *name = g_match_info_fetch (match, 0);

          sp_assert_contains (manual, name);
        }
    }
}

static void
test_wrong_usage (void)
{
  static const char *const cases[][2] = {
    { "frobnicate", "no command “frobnicate”" },
    { "reprot app.syscap", "no command “reprot”" },
    { "help frobnicate", "no command “frobnicate”" },
    { "report", "report needs FILE" },
    { "report app.syscap app.folded", "“app.folded” is one argument too many" },
    { "report app.syscap --frob", "--frob" },
    { "report app.syscap --view pie", "“pie” is not one of functions, lines" },
    { "report app.syscap --limit -1", "--limit" },
    { "report app.syscap --min-percent nan", "--min-percent" },
    { "report app.syscap --pid 1,x", "--pid" },
    { "report app.syscap --tid ''", "--tid" },
    { "report app.syscap --time 5", "not a range" },
    { "report app.syscap --time 1..2h", "not a range" },
    { "report app.syscap --time 0..1e99", "not a range" },
    { "report app.syscap --time 2..1", "must end after it begins" },
    { "report app.syscap --focus '('", "--focus" },
    { "report app.syscap --view threads --root main", "--root goes with" },
    { "report app.syscap --view tree --callers main", "use --root" },
    { "report app.syscap --sysroot nowhere", "“nowhere” is not a directory" },
    { "annotate app.syscap", "needs FILE FUNCTION" },
    { "annotate app.syscap main --source-map old", "OLD=NEW" },
    { "diff app.syscap", "needs BEFORE AFTER" },
    { "diff app.syscap app.syscap --fail-above -1", "--fail-above" },
    { "export app.syscap", "needs --format" },
    { "export app.syscap --format gif", "speedscope" },
    { "merge app.syscap", "needs -o OUT" },
    { "symbolize -o out.syscap", "needs FILE" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    fixture_assert_fails (cases[i][0], 2, cases[i][1]);
}

static void
test_errors_harm_no_file (void)
{
  static const char *const commands[] = {
    "info %s",
    "report %s",
    "dump %s",
    "annotate %s main",
    "diff app.syscap %s --svg kept",
    "export %s --format svg -o kept",
    "merge -o kept app.syscap %s",
    "symbolize %s -o kept",
  };

  sp_test_sh ("echo precious > kept; printf '\\1\\2\\377\\0' > junk; cp app.syscap copy.syscap; ln "
              "-s app.syscap link");
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *missing = g_strdup_printf (commands[i], "missing");
      g_autofree char *junk = g_strdup_printf (commands[i], "junk");

      fixture_assert_fails (missing, 1, "missing: No such file");
      fixture_assert_fails (junk, 1, "perf.data");
    }

  fixture_assert_fails ("export app.syscap --format folded -o link", 1, "the profile being read");
  fixture_assert_fails ("diff app.folded app.syscap --svg app.syscap", 1, "the profile being read");
  fixture_assert_fails ("export app.syscap --format folded -o no/where", 1, "no/where");
  fixture_assert_fails ("export app.syscap --metric leaked --format folded -o kept", 1, "cpu");
  fixture_assert_fails ("report app.folded --time 1..2", 1, "time");
  fixture_assert_fails ("report app.folded > /dev/full", 1, "No space left");
  fixture_assert_fails ("dump app.syscap > /dev/full", 1, "No space left");
  sp_test_sh ("test \"$(cat kept)\" = precious && cmp app.syscap copy.syscap");
}

static void
test_damage_is_a_notice (void)
{
  static const char *const commands[] = { "info", "report", "dump", "export --format folded" };
  g_autoptr (JsonObject) info =
      sp_test_json ("head -c 20001 app.syscap > cut.syscap; sysprof-cli info cut.syscap --json");

  g_assert_true (json_object_get_boolean_member (info, "damaged"));
  g_assert_cmpint (json_object_get_int_member (info, "samples"), ==, 395);
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli %s cut.syscap", commands[i]);

      g_assert_cmpint (result->status, ==, 0);
      g_assert_cmpstr (result->out, !=, "");
      sp_assert_contains (result->err, "cut.syscap is damaged");
      sp_assert_contains (result->err, "ends inside a frame");
    }
}

static void
test_closed_pipe_is_quiet (void)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli dump app.syscap | head -n 1");

  g_assert_true (g_str_has_prefix (result->out, "# capture start=5000000000 end=6000000000 "));
  g_assert_cmpstr (result->err, ==, "");
}

static void
test_dump_any_format (void)
{
  g_autofree char *plain = sp_test_output ("sysprof-cli dump app.syscap");

  sp_assert_contains (plain, "\n0.700000000 mark cpu=0 pid=10 duration=100000000 group=\"ui\" "
                             "name=\"frame\" message=\"\"\n");
  sp_test_sh ("gzip -k app.syscap");
  fixture_assert_output ("dump app.syscap.gz", plain);
  fixture_assert_output ("dump - < app.syscap.gz", plain);
  fixture_assert_output ("dump app.folded | grep -c ' sample '", "1000\n");
}

static void
test_export (void)
{
  fixture_assert_output ("export app.syscap --format folded --pid 20", "helper;main;idle 100\n");
  sp_test_sh ("sysprof-cli export app.syscap -o whole.syscap && cmp app.syscap whole.syscap");
  sp_test_sh ("sysprof-cli export app.syscap --mark frame -o part.syscap.zst");
  fixture_assert_output ("export part.syscap.zst --format folded", "app;main;draw;draw 150\n");
}

static void
test_merge_and_symbolize_in_place (void)
{
  sp_test_sh ("cp app.syscap all.syscap && sysprof-cli merge -o all.syscap all.syscap app.syscap "
              "&& sysprof-cli symbolize all.syscap -o all.syscap");
  fixture_assert_list ("report all.syscap --json --view processes", "processes", "name total",
                       "app 900\napp 900\nhelper 100\nhelper 100\n");
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  g_test_add_func ("/cli/commands/help", test_help);
  g_test_add_func ("/cli/commands/wrong-usage", test_wrong_usage);
  g_test_add_func ("/cli/commands/errors-harm-no-file", test_errors_harm_no_file);
  g_test_add_func ("/cli/commands/damage-is-a-notice", test_damage_is_a_notice);
  g_test_add_func ("/cli/commands/closed-pipe-is-quiet", test_closed_pipe_is_quiet);
  g_test_add_func ("/cli/commands/dump-any-format", test_dump_any_format);
  g_test_add_func ("/cli/commands/export", test_export);
  g_test_add_func ("/cli/commands/merge-and-symbolize-in-place", test_merge_and_symbolize_in_place);
  return g_test_run ();
}

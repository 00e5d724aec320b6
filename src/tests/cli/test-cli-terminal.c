/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "cli-fixture.h"

#define LONG_NAME                                                                                 \
  "app::detail::Table<std::pair<int, long>, std::allocator<int> >::insert_or_assign(int const&, " \
  "long&&)"

static int
measure_widest_line (const char *text)
{
  int widest = 0, width = 0;

  for (; *text != 0; text = g_utf8_next_char (text))
    {
      width = *text == '\n' ? 0 : width + (g_unichar_iswide (g_utf8_get_char (text)) ? 2 : 1);
      widest = MAX (widest, width);
    }

  return widest;
}

static void
test_tables_fit (void)
{
  static const int widths[] = { 60, 61, 80, 132 };
  g_autoptr (GString) folded = g_string_new (NULL);
  g_autoptr (GString) stack = g_string_new ("app");

  for (int depth = 0; depth < 80; depth++)
    {
      g_string_append_printf (stack, ";step%d", depth);
      g_string_append_printf (folded, "%s;%s 10\n", stack->str,
                              depth % 2 ? LONG_NAME
                                        : "関数の名前がとても長い場合でも表は端末の幅に収まらなけれ"
                                          "ばなりませんので途中を省略します");
    }
  fixture_write ("wide.folded", folded->str);

  for (guint i = 0; i < G_N_ELEMENTS (widths); i++)
    {
      g_autofree char *text = fixture_run_on_terminal (
          widths[i], "export NO_COLOR=1; exec 2>/dev/null; for view in functions tree bottom-up "
                     "threads; do sysprof-cli report wide.folded --view $view; done; "
                     "sysprof-cli diff app.folded wide.folded; sysprof-cli info app.syscap");

      sp_assert_contains (text, "step78");
      g_assert_cmpint (measure_widest_line (text), <=, widths[i]);
    }
}

static void
test_names_shorten_by_steps (void)
{
  static const struct
  {
    const char *command;
    const char *name;
  } cases[] = {
    { "sysprof-cli report cxx.folded",
      "  app::detail::Table<…>::insert_or_assign(int const&, long&&)\n" },
    { "COLUMNS=70 sysprof-cli report cxx.folded",
      "  app::detail::Table<…>::insert_or_assign(…)\n" },
    { "COLUMNS=50 sysprof-cli report cxx.folded", "  Table::insert_or_assign\n" },
    { "COLUMNS=50 sysprof-cli report cxx.folded --full-names", "  " LONG_NAME "\n" },
    { "COLUMNS=50 sysprof-cli report cxx.folded --json", "\"" LONG_NAME "\"" },
    { "LC_ALL=C sysprof-cli report cxx.folded --callers "
      "'app::detail::Table<…>::insert_or_assign(…)'",
      "  main\n" },
    { "sysprof-cli report cxx.folded --callers Table::insert_or_assign", "  main\n" },
  };

  fixture_write ("cxx.folded", "app;main;" LONG_NAME " 1000\n");
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = sp_test_output ("%s", cases[i].command);

      sp_assert_contains (text, cases[i].name);
    }
}

static void
test_colour_only_on_a_terminal (void)
{
  g_autofree char *shown = fixture_run_on_terminal (80, "sysprof-cli report app.folded");
  g_autofree char *no_color =
      fixture_run_on_terminal (80, "NO_COLOR=1 sysprof-cli report app.folded");
  g_autofree char *piped = fixture_run_on_terminal (80, "sysprof-cli report app.folded | cat");

  sp_assert_contains (shown, "\033[1mFunction\033[0m");
  sp_assert_contains (piped, "60.0%  scan\n");
  sp_assert_lacks (piped, "\033");
  g_assert_cmpstr (no_color, ==, piped);
}

static void
test_names_stay_text (void)
{
  static const char *const commands[] = {
    "report evil.syscap",
    "report evil.syscap --view tree",
    "report evil.syscap --view threads",
    "report evil.syscap --json",
    "report evil.syscap --callers EVIL",
    "info evil.syscap",
    "info evil.syscap --json",
    "dump evil.syscap",
    "diff app.folded evil.syscap",
    "export evil.syscap --format folded",
    "report \"$(printf 'evil\\033[2J')\"",
  };

  /* A title change, a C1 control sequence, and a right-to-left override. */
  fixture_write ("evil.folded", "evil\033]0;x\007;evil\302\2332J\033[2J\342\200\256 1000\n");
  sp_test_sh ("sysprof-cli export evil.folded -o plain.syscap");

  /* The same for the process, with a name of equal length. */
  sp_test_sh ("LC_ALL=C sed 's/.no process./evil\033]0;xyz\007/g' plain.syscap > evil.syscap");

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *command = g_strconcat ("NO_COLOR=1 sysprof-cli ", commands[i], NULL);
      g_autofree char *text = fixture_run_on_terminal (200, command);

      sp_assert_contains (text, "evil");
      sp_assert_lacks (text, "\033");
      sp_assert_lacks (text, "\007");
      sp_assert_lacks (text, "\302\233");
      sp_assert_lacks (text, "\342\200\256");
    }
}

static void
test_json_keeps_names_exact (void)
{
  fixture_write ("odd.folded", "say \"é\\😀\"\342\200\256 5\n");
  fixture_assert_list ("report odd.folded --json --focus é", "functions", "name",
                       "say \"é\\😀\"\342\200\256\n");
}

static void
test_no_binary_on_a_terminal (void)
{
  g_autofree char *text =
      fixture_run_on_terminal (80, "sysprof-cli export app.folded --format pprof; echo status $?");

  g_assert_cmpstr (
      text, ==,
      "sysprof-cli: this output is not for a terminal. Name a file, or redirect it\nstatus 1\n");
}

static void
test_numbers_ignore_the_locale (void)
{
  const char *commands = "sysprof-cli diff app.folded app.syscap --json --fail-above 99.5; "
                         "sysprof-cli report app.syscap --time 0.5..";
  g_autofree char *plain = sp_test_output ("export LC_ALL=C; %s", commands);
  g_autofree char *german = NULL, *check = NULL;

  sp_test_sh ("localedef -i de_DE -f ISO-8859-1 ./de_DE");
  check = sp_test_output ("LOCPATH=$PWD LC_ALL=de_DE env printf %%.1f 1");
  g_assert_cmpstr (check, ==, "1,0");

  german = sp_test_output ("export LOCPATH=$PWD LC_ALL=de_DE; %s", commands);
  g_assert_cmpstr (german, ==, plain);
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  g_test_add_func ("/cli/terminal/tables-fit", test_tables_fit);
  g_test_add_func ("/cli/terminal/names-shorten-by-steps", test_names_shorten_by_steps);
  g_test_add_func ("/cli/terminal/colour-only-on-a-terminal", test_colour_only_on_a_terminal);
  g_test_add_func ("/cli/terminal/names-stay-text", test_names_stay_text);
  g_test_add_func ("/cli/terminal/json-keeps-names-exact", test_json_keeps_names_exact);
  g_test_add_func ("/cli/terminal/no-binary-on-a-terminal", test_no_binary_on_a_terminal);
  g_test_add_func ("/cli/terminal/numbers-ignore-the-locale", test_numbers_ignore_the_locale);
  return g_test_run ();
}

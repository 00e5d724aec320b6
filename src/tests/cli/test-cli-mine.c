/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `--mine`, `--view lines` and closures in `annotate`, on real programs. */

#include "cli-fixture.h"
#include "support/sp-test-recording.h"

static JsonObject *
get_item (JsonObject *object, const char *key, guint index)
{
  return json_array_get_object_element (json_object_get_array_member (object, key), index);
}

/* The sum of @field over those of @object's `lines` whose text holds @mark, or over all if that is
 * NULL.
 */
static gint64
sum_lines (JsonObject *object, const char *field, const char *mark)
{
  gint64 sum = 0;

  for (guint i = 0; i < json_array_get_length (json_object_get_array_member (object, "lines")); i++)
    {
      JsonObject *line = get_item (object, "lines", i);
      const char *text = json_object_get_string_member (line, "text");

      if (mark == NULL || (text != NULL && strstr (text, mark) != NULL))
        sum += json_object_get_int_member (line, field);
    }

  return sum;
}

/* Returns the folded stacks of `--mine` after checking them against those without it. */
static char *
fold_own_code (const char *arguments)
{
  g_autofree char *all = sp_test_output ("sysprof-cli export %s --format folded", arguments);
  char *own = sp_test_output ("sysprof-cli export %s --format folded --mine", arguments);

  g_assert_cmpfloat (weigh (own, "."), >, 0);
  g_assert_cmpfloat (weigh (own, "."), ==, weigh (all, "."));
  g_assert_cmpfloat (
      weigh (own, ";(std::|__gnu_cxx|core::|_|malloc|operator new)|_\\[k\\]|main;.*\\[kernel"), ==,
      0);
  return own;
}

static void
test_libraries_are_charged_to_their_callers (gconstpointer user)
{
  g_autofree char *all = NULL, *cpu = NULL, *waits = NULL;
  g_autoptr (JsonObject) lines = NULL;
  const char *prefix = prefix_for (user);

  if (prefix == NULL)
    return;

  all = record (prefix, "--off-cpu -- ./gcc");
  cpu = fold_own_code ("c");
  waits = fold_own_code ("c --metric off-cpu");
  lines = sp_test_json ("sysprof-cli report c --metric off-cpu --view lines --json");

  g_assert_cmpfloat (weigh (all, "app::fill<.*;"), >, 0);
  g_assert_cmpfloat (weigh (cpu, ";main;[^;]*app::fill<[^;]*$"), ==, weigh (all, "app::fill<"));
  g_assert_cmpfloat (weigh (waits, ";main;app::nap\\(\\)$"), >, 1e8);
  g_assert_cmpint (sum_lines (lines, "self", "/* waits */"), >, 100000000);
}

static void
test_memory (void)
{
  g_autofree char *own = NULL;
  g_autoptr (JsonObject) lines = NULL;

  sp_test_sh ("sysprof-cli record -q --memprof -o heap -- ./gcc");
  own = fold_own_code ("heap --metric allocations");
  lines = sp_test_json ("sysprof-cli report heap --metric allocations --view lines --json");

  /* Each entry of the table has a node and a string. */
  g_assert_cmpfloat (weigh (own, "app::fill<[^;]*$"), ==, 2 * 50000);
  g_assert_cmpint (sum_lines (lines, "self", "/* fills */"), ==, 2 * 50000);
}

static void
test_closure_has_its_own_line (gconstpointer program)
{
  g_autoptr (JsonObject) result =
      sp_test_json ("sysprof-cli annotate %s.syscap score --asm --json", (const char *) program);
  g_autoptr (JsonObject) report =
      sp_test_json ("sysprof-cli report %s.syscap --view lines --focus '^\\w+::score$' --json",
                    (const char *) program);
  JsonObject *match = get_item (result, "matches", 0);
  JsonArray *instructions = json_object_get_array_member (match, "instructions");
  gint64 total = json_object_get_int_member (match, "total");
  gint64 hot_line = json_object_get_int_member (get_item (report, "lines", 0), "line");
  gint64 in_instructions = 0;

  g_assert_cmpint (total, >, 0);
  g_assert_cmpint (sum_lines (match, "total", NULL), <=, total);
  g_assert_cmpint (sum_lines (match, "self", " hot"), >, total / 2);

  g_assert_cmpint (sum_lines (report, "self", NULL), ==, total);

  /* Its self cost can be less, because Rust gives no line to a few instructions of the closure. */
  g_assert_cmpint (sum_lines (report, "total", " hot"), ==, sum_lines (match, "total", " hot"));

  for (guint i = 0; i < json_array_get_length (instructions); i++)
    {
      JsonObject *instruction = json_array_get_object_element (instructions, i);

      if (json_object_get_int_member_with_default (instruction, "line", 0) == hot_line)
        in_instructions += json_object_get_int_member (instruction, "total");
    }
  g_assert_cmpint (in_instructions, ==, sum_lines (match, "total", " hot"));
}

static void
test_lines_as_text (void)
{
  g_autofree char *here =
      sp_test_output ("sysprof-cli report gcc.syscap --view lines --focus score -n 1");
  g_autofree char *gone =
      sp_test_output ("mv src moved && sysprof-cli report gcc.syscap --view lines");
  g_autofree char *mapped = sp_test_output (
      "sysprof-cli report gcc.syscap --view lines --source-map \"$PWD/src=$PWD/moved\"");
  g_autofree char *edited =
      sp_test_output ("cp -r moved src && touch -d tomorrow src/* && "
                      "sysprof-cli report gcc.syscap --view lines && rm -r src && mv moved src");
  g_autoptr (SpTestResult) folded = sp_test_run ("sysprof-cli report app.folded --view lines -n 1");

  g_assert_true (
      g_regex_match_simple ("%  closures.cc:\\d+  app::score  x = \\(x \\* 31", here, 0, 0));
  sp_assert_contains (gone, "  closures.cc:");
  sp_assert_lacks (gone, "Source");
  sp_assert_contains (mapped, "/* hot */");
  sp_assert_lacks (edited, "/* hot */");
  sp_assert_contains (folded->out, "60.0%      600  60.0%  scan\n");
  sp_assert_contains (folded->err, "build with -g");
}

static void
test_no_own_code (void)
{
  g_autoptr (SpTestResult) result = NULL;

  fixture_write ("library.folded", "std::sort<int>();std::swap<int>() 9\nwork 1\n");
  result = sp_test_run ("sysprof-cli report library.folded --view lines");

  sp_assert_contains (result->out, "90.0%  [other code]\n");
  sp_assert_contains (result->err, "90.0% of the cost has none of your code");
  sp_assert_lacks (result->err, "build with -g");
  fixture_assert_fails ("report library.folded --mine --callers std::swap", 1, "Leave out --mine");
}

int
main (int argc, char **argv)
{
  static const char *const programs[] = { "gcc", "clang", "rust", "rust-v0" };

  fixture_init (&argc, &argv);
  sp_test_sh (
      "mkdir src && cp \"$WORKLOADS\"/closures.* src && cc -o deny \"$WORKLOADS/deny.c\" && "
      "g++ -O2 -g -o gcc \"$PWD/src/closures.cc\" && clang++ -O2 -g -o clang "
      "\"$PWD/src/closures.cc\" && "
      "rustc -O -g -C prefer-dynamic -C rpath -o rust src/closures.rs && "
      "rustc -O -g -C prefer-dynamic -C rpath -C symbol-mangling-version=v0 -o rust-v0 "
      "src/closures.rs");

  for (gsize i = 0; i < G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *path =
          g_strconcat ("/cli/mine/closure-has-its-own-line/", programs[i], NULL);

      sp_test_sh ("sysprof-cli record -q -o %s.syscap -- ./%s", programs[i], programs[i]);
      g_test_add_data_func (path, programs[i], test_closure_has_its_own_line);
    }

  add_for_each_default ("/cli/mine/libraries-are-charged-to-their-callers",
                        test_libraries_are_charged_to_their_callers);
  g_test_add_func ("/cli/mine/memory", test_memory);
  g_test_add_func ("/cli/mine/lines-as-text", test_lines_as_text);
  g_test_add_func ("/cli/mine/no-own-code", test_no_own_code);
  return g_test_run ();
}

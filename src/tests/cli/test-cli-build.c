/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The process tree and the exports of a real parallel build. */

#include "cli-fixture.h"
#include "support/sp-test-recording.h"

/* `early.c` is compiled while the header is made, and `late.c` needs the header. The header's rule
 * outlasts `early.c` however slow the machine is.
 */
static const char makefile[] = "app: early.o late.o\n"
                               "\tcc -shared -o $@ $^\n"
                               "late.o: late.h\n"
                               "late.h:\n"
                               "\tuntil test -e done; do sleep 0.1; done; ./nap 0.3; touch $@\n"
                               "early.o: early.c\n"
                               "\tcc -O2 -c $< && touch done\n"
                               "late.o: late.c\n"
                               "\tcc -O2 -MD -c $<\n";

static JsonObject *
find_command (JsonObject *report, const char *name, const char *part)
{
  JsonArray *list = json_object_get_array_member (report, "process_tree");

  for (guint i = 0; i < json_array_get_length (list); i++)
    {
      JsonObject *command = json_array_get_object_element (list, i);
      const char *source = json_object_get_string_member (command, "source");

      if (g_str_equal (json_object_get_string_member (command, "name"), name) &&
          strstr (source != NULL ? source : json_object_get_string_member (command, "command"),
                  part))
        return command;
    }

  g_error ("no %s has %s", name, part);
}

#define GET(object, key) json_object_get_int_member (object, key)

static void
assert_exports_tell_compilers_apart (void)
{
  static const char *const formats[] = { "folded", "svg", "speedscope", "chrome" };
  g_autofree char *pprof =
      sp_test_output ("sysprof-cli export c --format pprof | gzip -d | strings");

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *text = sp_test_output ("sysprof-cli export c --format %s", formats[i]);

      sp_assert_contains (text, "cc1 early.c");
      sp_assert_contains (text, "cc1 late.c");
    }

  sp_assert_contains (pprof, "early.c");
  sp_assert_contains (pprof, "late.c");
}

static void
test_chain (gconstpointer user)
{
  g_autoptr (JsonObject) report = NULL;
  g_autofree char *text = NULL;
  const char *prefix = prefix_for (user);
  JsonObject *make, *early, *late, *nap;

  if (prefix == NULL)
    return;

  sp_test_sh ("rm -f app done late.[hd] *.o");
  g_free (record (prefix, "-- make -sj2"));
  report = sp_test_json ("sysprof-cli report c --view process-tree --json");
  text = sp_test_output ("sysprof-cli report c --view process-tree --limit 0");
  make = find_command (report, "make", "-sj2");
  early = find_command (report, "cc1", "early.c");
  late = find_command (report, "cc1", "late.c");
  nap = find_command (report, "nap", "");

  g_assert_cmpint (GET (make, "depth"), ==, 0);
  g_assert_cmpint (GET (make, "total"), ==, GET (report, "total"));
  g_assert_cmpint (GET (make, "end_ns") - GET (make, "start_ns"), ==, GET (report, "chain_ns"));

  g_assert_false (json_object_get_boolean_member (early, "on_chain"));
  g_assert_cmpint (GET (early, "self"), >, 0);
  g_assert_cmpint (GET (early, "end_ns"), <, GET (nap, "start_ns"));
  g_assert_cmpint (GET (nap, "chain_ns"), >=, 300000000);
  g_assert_cmpint (GET (nap, "end_ns"), <, GET (late, "start_ns"));
  g_assert_cmpint (GET (late, "depth"), ==, 2);
  g_assert_cmpint (GET (late, "chain_ns"), ==, GET (late, "end_ns") - GET (late, "start_ns"));

  g_assert_true (g_regex_match_simple ("(?s)decided the length.*  nap.*  cc1 late.c: -quiet.*\n\n",
                                       text, 0, 0));
  g_assert_true (g_regex_match_simple ("\\*  │ ├ cc1 late.c: ", text, 0, 0));
  g_assert_true (g_regex_match_simple ("\\d     [│├└↳ ]+cc1 early.c: ", text, 0, 0));
  assert_exports_tell_compilers_apart ();
}

static void
test_limits (void)
{
  g_autofree char *brief = NULL, *shallow = NULL;

  g_free (record ("", "-- sh -c 'sleep 0.1; for i in 1 2 3; do /bin/true; done; :'"));
  brief = sp_test_output ("sysprof-cli report c --view process-tree --limit 1");
  shallow = sp_test_output ("sysprof-cli report c --view process-tree --depth 1");

  sp_assert_contains (brief, "done; :\n… and 4 more; --limit 0 shows all\n");
  sp_assert_contains (shallow, "done; :\n… and 4 more; --limit 0 --depth 0 shows all\n");
  fixture_assert_fails ("report app.folded --view process-tree", 1,
                        "does not tell when commands ran");
}

/* No one of these is long, but together they are most of the run. */
static void
test_many_short_commands (void)
{
  g_autofree char *text = NULL;

  g_free (record ("", "-- sh -c 'for i in $(seq 40); do sleep 0.02; done'"));
  text = sp_test_output ("sysprof-cli report c --view process-tree");

  g_assert_true (g_regex_match_simple ("s  +\\d\\d shorter runs of sleep\n", text, 0, 0));
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  g_unsetenv ("MAKEFLAGS");
  fixture_write ("Makefile", makefile);
  fixture_write ("generate.sh", "for i in $(seq 60); do\n"
                                "  echo \"int $1$i (int *a, int n) {\"\n"
                                "  echo \"  int s = 0; while (n--) s += a[n] % $i; return s; }\"\n"
                                "done > $1.c\n");
  sp_test_sh ("cc -o deny \"$WORKLOADS/deny.c\" && cp /bin/sleep nap && "
              "sh generate.sh early && sh generate.sh late && chmod a+r Makefile *.c");

  add_for_each_default ("/cli/build/chain", test_chain);
  g_test_add_func ("/cli/build/limits", test_limits);
  g_test_add_func ("/cli/build/many-short-commands", test_many_short_commands);
  return g_test_run ();
}

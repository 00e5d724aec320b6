/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>
#include <sysprof.h>

#include "support/sp-test.h"

/* What a release wrote opens whole today, and what was written for it still builds and runs.
 * release/ is the release that $RELEASE names, and today/ is this build, installed.
 */

#define OLD "release/usr/bin/sysprof-cli"
#define SCHEMA_ID "app.sysprof.Profiler"

/* The arguments that list what a file holds beside its stacks. */
#define CONTENTS                                                                          \
  "info %s --json | jq -S '{marks, counters, logs, threads, duration_ns, samples, lost, " \
  "truncated, unnamed}'"

/* Both versions find the same stacks and weights in each metric, and the same events. */
static void
assert_reads_the_same (const char *path, const char *expected_metrics)
{
  g_autofree char *names = sp_test_output (OLD " info %s --json | jq -r '.metrics[]'", path);
  g_auto (GStrv) metrics = g_strsplit (g_strchomp (names), "\n", -1);
  g_auto (GStrv) expected = g_strsplit (expected_metrics, " ", -1);
  g_autofree char *old = sp_test_output (OLD " " CONTENTS, path);
  g_autofree char *today = sp_test_output ("sysprof-cli " CONTENTS, path);
  g_autoptr (SpDocument) document = sp_document_new_from_file (path, NULL, NULL, NULL, NULL, NULL);

  g_assert_null (sp_document_get_damage (document));
  sp_assert_lacks (old, "null");
  g_assert_cmpstr (today, ==, old);

  for (guint i = 0; expected[i] != NULL; i++)
    {
      g_assert_true (g_strv_contains ((const char **) metrics, expected[i]));
      g_assert_cmpint (sp_document_lookup_metric (document, expected[i], NULL)->total, >, 0);
    }

  for (guint i = 0; metrics[i] != NULL; i++)
    if (sp_document_lookup_metric (document, metrics[i], NULL)->total > 0)
      sp_test_sh ("set -- export %s --metric %s --format folded && " OLD " \"$@\" > old.folded && "
                  "sysprof-cli \"$@\" | diff old.folded - >&2",
                  path, metrics[i]);
}

static void
assert_has_block (const char *path, const char *kind)
{
  sp_test_sh ("grep -q sysprof-sp/%s/1/ %s", kind, path);
}

static void
test_samples (gconstpointer sampler)
{
  g_autofree char *lines = NULL;

  /* Without the program, its names and lines can only come from the capture. */
  sp_test_sh ("cp shares gone && " OLD
              " record -qf -o samples --sampler %s -- ./gone 300 && rm gone",
              (const char *) sampler);
  assert_has_block ("samples", "names");
  assert_reads_the_same ("samples", "cpu");

  lines = sp_test_output ("sysprof-cli annotate samples sixty");
  sp_assert_contains (lines, "SPIN (ms * 0.6)");
}

static void
test_waits (void)
{
  sp_test_sh (OLD " record -q -o waits --off-cpu -- sh -c './shares 100; sleep 0.2'");
  assert_has_block ("waits", "waits");
  assert_reads_the_same ("waits", "cpu off-cpu wall");
}

static void
test_calls (void)
{
  sp_test_sh ("cc -O2 -g -finstrument-functions -o traced \"$WORKLOADS/shares.c\" && " OLD
              " record -q -o calls --trace-functions -- ./traced 20");
  assert_has_block ("calls", "calls");
  assert_reads_the_same ("calls", "trace");
}

static void
test_heap_and_rows (void)
{
  g_autoptr (SpDocument) rows = NULL;

  sp_test_sh (OLD " record -q -o heap --memprof -- sort \"$WORKLOADS/shares.c\" > /dev/null && " OLD
                  " export heap --metric leaked --format syscap -o rows");
  assert_has_block ("heap", "heap");
  assert_reads_the_same ("heap", "allocated allocations leaked peak");
  assert_has_block ("rows", "rows");
  assert_reads_the_same ("rows", "leaked");

  rows = sp_document_new_from_file ("rows", NULL, NULL, NULL, NULL, NULL);
  g_assert_true (sp_document_lookup_metric (rows, "leaked", NULL)->is_exact);
}

/* Marks go into blocks only while a program is far ahead of the recorder. So the recorder is
 * stopped until the program has filled its ring and waits for room.
 */
static void
test_marks (void)
{
  sp_test_sh ("cc -o flood \"$SOURCE_ROOT/src/tests/releases/mark-flood.c\" "
              "$(PKG_CONFIG_PATH=release/usr/lib/pkgconfig pkg-config --cflags --libs "
              "sysprof-sp-capture-1)");
  sp_test_sh (
      "mkfifo go ready && { " OLD " record -q -o marks -- ./flood 30000 < go > ready & } && "
      "exec 3> go && read -r program < ready && kill -STOP $! && "
      "while grep -L '^State:.T' /proc/$!/task/*/status | grep -q .; do :; done && "
      "exec 3>&- && until grep -q futex /proc/$program/wchan; do kill -0 $program || break; done; "
      "kill -CONT $! && wait $!");
  assert_has_block ("marks", "marks");
  assert_reads_the_same ("marks", "");
  sp_test_sh ("sysprof-cli info marks --json | jq -e '.marks == 30001'");
  sp_test_sh ("set -- report marks --view marks && " OLD
              " \"$@\" > old && sysprof-cli \"$@\" | diff old - >&2");
}

static void
test_store_and_configuration (void)
{
  g_autofree char *before = NULL;

  g_assert_true (
      g_file_set_contents ("collect.conf",
                           "# Every option of the collector that takes a value\n"
                           "store = store\ninterval = 0.3\nwindow = 0.2\nmax-size = 64M\n"
                           "when-full = skip\nmax-age = 14d\nbinary-filter = shares\n"
                           "label = tier=test\nfrequency = 499\n",
                           -1, NULL));
  sp_test_sh (OLD " collect run --config collect.conf -- ./shares 1000");
  assert_reads_the_same ("store", "cpu");

  sp_test_sh (OLD " collect report --store store --label tier=test -o old.syscap && "
                  "sysprof-cli collect report --store store --label tier=test -o today.syscap && "
                  "sysprof-cli export old.syscap --format folded > old && grep -q sixty old && "
                  "sysprof-cli export today.syscap --format folded | diff old - >&2");

  /* Today's collector goes on with that store and that file, and keeps what is there. */
  before = sp_test_output ("sha256sum store/*.syscap.zst | tee sums | wc -l");
  sp_test_sh ("sysprof-cli collect run --config collect.conf -- ./shares 500 && sha256sum -c sums");
  sp_test_sh ("test $(ls store/*.syscap.zst | wc -l) -gt %s", before);
}

static GSettings *
open_settings (const char *source_dir, GSettingsSchema **schema)
{
  g_autoptr (GSettingsBackend) backend = g_keyfile_settings_backend_new ("settings", "/", NULL);
  g_autoptr (GSettingsSchemaSource) source = NULL;
  g_autofree char *dir = g_strchomp (sp_test_output ("mktemp -d -p ."));

  sp_test_sh ("glib-compile-schemas --strict --targetdir %s \"%s/data\"", dir, source_dir);
  source = g_settings_schema_source_new_from_directory (dir, NULL, FALSE, NULL);
  *schema = g_settings_schema_source_lookup (source, SCHEMA_ID, FALSE);
  return g_settings_new_full (*schema, backend, NULL);
}

/* Each choice of a key, the ends of its range, or else values of its type. */
static GVariant *
list_values (GSettingsSchemaKey *key)
{
  const GVariantType *type = g_settings_schema_key_get_value_type (key);
  g_autoptr (GVariant) range = g_settings_schema_key_get_range (key);
  g_autoptr (GVariant) values = NULL;
  const char *kind;

  g_variant_get (range, "(&sv)", &kind, &values);
  if (!g_str_equal (kind, "type"))
    return g_steal_pointer (&values);

  return g_variant_ref_sink (g_variant_new_parsed (
      g_variant_type_equal (type, G_VARIANT_TYPE_BOOLEAN)  ? "[true, false]"
      : g_variant_type_equal (type, G_VARIANT_TYPE_STRING) ? "['', 'café']"
                                                           : "[['/a', '/b c']]"));
}

static void
test_settings (void)
{
  g_autoptr (GSettingsSchema) old_schema = NULL;
  g_autoptr (GSettingsSchema) schema = NULL;
  g_autoptr (GSettings) old = open_settings ("release/source", &old_schema);
  g_auto (GStrv) names = g_settings_schema_list_keys (old_schema);

  g_object_unref (open_settings ("$SOURCE_ROOT", &schema));
  g_assert_cmpuint (g_strv_length (names), >, 30);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autoptr (GSettingsSchemaKey) key = g_settings_schema_get_key (old_schema, names[i]);
      g_autoptr (GVariant) values = list_values (key);

      for (gsize n = 0; n < g_variant_n_children (values); n++)
        {
          g_autoptr (GVariant) value = g_variant_get_child_value (values, n);
          g_autoptr (GSettingsBackend) backend = NULL;
          g_autoptr (GSettings) today = NULL;
          g_autoptr (GVariant) found = NULL;

          g_assert_true (g_settings_set_value (old, names[i], value));
          backend = g_keyfile_settings_backend_new ("settings", "/", NULL);
          today = g_settings_new_full (schema, backend, NULL);
          found = g_settings_get_user_value (today, names[i]);
          g_assert_cmpvariant (found, value);
        }
    }
}

/* Runs @script where the libraries that are found are those of this build. */
static char *
run_with_todays_libraries (const char *script)
{
  if (!g_file_test ("today", G_FILE_TEST_EXISTS))
    sp_test_sh ("meson install -C \"$BUILD_ROOT\" --no-rebuild --destdir \"$PWD/root\" && "
                "ln -s \"$(dirname \"$(find root -name libsysprof-sp-1.so)\")\" today");

  return sp_test_output ("set -e; lib=$(realpath today); unset G_DEBUG\n"
                         "export PKG_CONFIG_PATH=$lib/pkgconfig LD_LIBRARY_PATH=$lib "
                         "GI_TYPELIB_PATH=$lib/girepository-1.0\n%s",
                         script);
}

static void
test_examples (void)
{
  g_autofree char *output = run_with_todays_libraries (
      "meson setup examples release/source/examples -Dwerror=true >&2\n"
      "ninja -C examples >&2\n"
      "sysprof-cli record -qf -o example --counters none -- examples/marks\n"
      "sysprof-cli info example --json | jq -e '.marks == 10 and .counters == 1'\n"
      "examples/load-source load.syscap ./shares 300\n"
      "sysprof-cli dump load.syscap | grep 'Load average'\n"
      "release/source/examples/hottest.py python.syscap ./shares 300\n"
      "examples/ide ./shares 100 >&2 & trap 'kill $!' EXIT\n"
      "timeout 60 xdotool search --sync --onlyvisible --name '^Profile$'");

  sp_assert_contains (output, "78498 primes");
  sp_assert_contains (output, "%  sixty\n");
}

/* The release's own tool uses most of the API, and was compiled with the release's headers. */
static void
test_binaries (void)
{
  g_autofree char *output =
      run_with_todays_libraries ("ldd " OLD " | grep -q \"$lib/libsysprof-sp-1\"\n"
                                 "LD_BIND_NOW=1 " OLD " record -qf -o mixed -- ./shares 300\n" OLD
                                 " report mixed --view tree");

  sp_assert_contains (output, " sixty\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("release=$(\"$SOURCE_ROOT/scripts/build-release\" \"$RELEASE\") && ln -s "
              "\"$release\" release");
  sp_test_sh ("cc -O2 -g -o shares \"$WORKLOADS/shares.c\"");

  /* Meson puts this build's libraries there, and the release must use its own. */
  g_unsetenv ("LD_LIBRARY_PATH");
  sp_test_sh ("ldd " OLD " | grep -q 'release.*/libsysprof-sp-1'");

  g_test_add_data_func ("/releases/samples", "auto", test_samples);
  g_test_add_data_func ("/releases/samples-by-suspending", "suspend", test_samples);
  g_test_add_func ("/releases/waits", test_waits);
  g_test_add_func ("/releases/calls", test_calls);
  g_test_add_func ("/releases/heap-and-rows", test_heap_and_rows);
  g_test_add_func ("/releases/marks", test_marks);
  g_test_add_func ("/releases/store-and-configuration", test_store_and_configuration);
  g_test_add_func ("/releases/settings", test_settings);
  g_test_add_func ("/releases/examples", test_examples);
  g_test_add_func ("/releases/binaries", test_binaries);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "sources/resident/sp-page-scan-private.h"
#include "support/sp-test-recording.h"

/* The metric resident adds up to the peak resident size, and gives it to the code that touched it.
 */

#define MIB (1024.0 * 1024)

static char *
fold_resident (void)
{
  char *folded = sp_test_output ("sysprof-cli export c --format folded --metric resident");

  g_test_message ("%s", folded);
  return folded;
}

/* The last number that ./toucher printed. */
static void
assert_total (const char *folded, char *out)
{
  const char *last_line = strrchr (g_strchomp (out), '\n') ?: out;

  g_assert_cmpfloat_with_epsilon (weigh (folded, "^toucher;") / MIB,
                                  g_ascii_strtod (last_line, NULL) / 1024, 2);
}

static char *
record_toucher (const char *prefix, const char *mode)
{
  g_autofree char *out =
      sp_test_output ("rm -f c; %s sysprof-cli record -q -o c --memprof -- %s", prefix, mode);
  char *folded = fold_resident ();

  assert_total (folded, out);
  return folded;
}

/* Samples of faults tell each 256 KiB. A sample of the timer stands for about 4 MiB. */
static void
assert_has (const char *folded, const char *pattern, double mebibytes)
{
  g_assert_cmpfloat_with_epsilon (weigh (folded, pattern) / MIB, mebibytes, 24);
}

static void
test_phases (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher phases") : NULL;

  if (folded == NULL)
    return;

  assert_has (folded, ";main;table$", 96);
  assert_has (folded, ";main;cache$", 192);
  assert_has (folded, ";main;scratch$", 0);
}

static void
test_churn (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher churn") : NULL;

  if (folded == NULL)
    return;

  g_assert_cmpfloat (weigh (folded, ";main;cache$") / MIB, >, 48);
  g_assert_cmpfloat (weigh (folded, ";main;scratch$") / MIB, <, 12);
}

static void
test_calls_between_faults (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher calls") : NULL;

  if (folded == NULL)
    return;

  assert_has (folded, ";main;table$", 128);
  g_assert_cmpfloat (weigh (folded, ";main;fidget") / MIB, <, 2);
  g_assert_cmpfloat (weigh (folded, "sp_ring_client|;set_up$"), ==, 0);
}

static void
test_huge_pages (gconstpointer user)
{
  static const char *const commands[] = { "./toucher huge", "./toucher mixed",
                                          "./toucher huge-last" };
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *folded = record_toucher (prefix, commands[i]);

      g_assert_cmpfloat (weigh (folded, ";main;huge$") / MIB, >, 384 * 0.75);
      g_assert_cmpfloat (weigh (folded, ";main;(table|cache)$") / MIB, <, (i == 1 ? 128 : 64) + 48);
    }
}

static void
test_moved_pages (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher move") : NULL;

  if (folded == NULL)
    return;

  assert_has (folded, ";main;table$", 192);
  assert_has (folded, ";main;append$", 96);
}

static void
test_growing_block (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher grow") : NULL;

  if (folded == NULL)
    return;

  assert_has (folded, ";main;begin_list$", 128);
  assert_has (folded, ";main;end_list$", 256);
}

static void
test_system_call (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = prefix != NULL ? record_toucher (prefix, "./toucher read") : NULL;

  if (folded != NULL)
    assert_has (folded, ";main;load;.*read", 128);
}

static void
test_early_peak (void)
{
  g_autofree char *folded = record_toucher ("", "sh -c './toucher spike; true'");

  assert_has (folded, "^toucher;.*;main;scratch$", 128);
  assert_has (folded, ";main;table$", 0);
}

static void
test_fork (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("sysprof-cli record -q -f -o c --memprof -- ./toucher fork");
  folded = fold_resident ();
  g_assert_cmpfloat_with_epsilon (weigh (folded, "") / MIB, 192, 4);
  assert_has (folded, ";main;table$", 96);
  assert_has (folded, ";main;cache$", 96);
}

static void
test_language (const char *prefix,
               const char *command,
               const char *module,
               double mebibytes,
               double margin)
{
  g_autofree char *table = g_strdup_printf (";%stable", module);
  g_autofree char *cache = g_strdup_printf (";%scache", module);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  sp_test_sh ("rm -f c; %s sysprof-cli record -q -o c --memprof -- %s", prefix, command);
  folded = fold_resident ();
  g_assert_cmpfloat_with_epsilon (weigh (folded, table) / MIB, mebibytes, margin);
  g_assert_cmpfloat_with_epsilon (weigh (folded, cache) / MIB, 2 * mebibytes, margin);
}

/* Go touches 11 MiB between two ticks, so it needs more memory for as many samples. */
static void
test_go (gconstpointer user)
{
  test_language (prefix_for (user), "./go", "main\\.", 256, 48);
}

static void
test_python (gconstpointer user)
{
  test_language (prefix_for (user), "/usr/bin/python3 toucher.py", "", 64, 24);
}

static SpPageKind
scan_for_kind (const volatile char *address)
{
  g_autoptr (GArray) chunks = sp_scan_pages (getpid (), 0);
  guint64 page = (guintptr) address / getpagesize ();

  for (guint i = 0; i < chunks->len; i++)
    {
      const SpChunk *chunk = &g_array_index (chunks, SpChunk, i);

      if (chunk->key == sp_chunk_make_key (page, sp_chunk_get_kind (chunk->key)) &&
          chunk->present >> page % SP_CHUNK_PAGES & 1)
        return sp_chunk_get_kind (chunk->key);
    }

  return SP_N_PAGE_KINDS;
}

static void
test_variables_of_our_module (void)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("BUILD_ROOT"), "src/preload/libsysprof-sp-memprof.so", NULL);
  void *module = dlopen (path, RTLD_NOW);
  struct dl_find_object found;
  struct link_map *map;
  volatile char *last, own = 1;

  g_assert_nonnull (module);
  g_assert_cmpint (dlinfo (module, RTLD_DI_LINKMAP, &map), ==, 0);
  g_assert_cmpint (_dl_find_object (map->l_ld, &found), ==, 0);
  last = (char *) found.dlfo_map_end - 1;
  *last = *last;

  g_assert_cmpint (scan_for_kind (last), ==, SP_PAGES_RECORDER);
  g_assert_cmpint (scan_for_kind (&own), ==, SP_PAGES_ANONYMOUS);
}

static void
test_only_on_request (void)
{
  g_autofree char *info =
      sp_test_output ("sysprof-cli record -q -f -o c -- ./toucher spike && sysprof-cli info c");

  sp_assert_lacks (info, "resident");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -D_GNU_SOURCE -o deny \"$WORKLOADS/deny.c\" &&"
              "gcc -O2 -D_GNU_SOURCE -static -o toucher \"$WORKLOADS/toucher.c\" &&"
              "cp \"$WORKLOADS/toucher.py\" . &&"
              "GOCACHE=$PWD/cache go build -o go \"$WORKLOADS/toucher.go\"");

  add_for_each_default ("/resident/phases", test_phases);
  add_for_both_users ("/resident/calls-between-faults", test_calls_between_faults);
  add_for_both_users ("/resident/churn", test_churn);
  add_for_each_default ("/resident/huge-pages", test_huge_pages);
  add_for_each_default ("/resident/moved-pages", test_moved_pages);
  add_for_both_users ("/resident/growing-block", test_growing_block);
  add_for_each_default ("/resident/system-call", test_system_call);
  add_for_each_default ("/resident/go", test_go);
  add_for_each_default ("/resident/python", test_python);
  g_test_add_func ("/resident/early-peak", test_early_peak);
  g_test_add_func ("/resident/fork", test_fork);
  g_test_add_func ("/resident/only-on-request", test_only_on_request);
  g_test_add_func ("/resident/variables-of-our-module", test_variables_of_our_module);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <pthread.h>

#include "binary/sp-demangle-private.h"
#include "support/sp-test.h"

/* Symbols that take much of libiberty's stack give the same result on any stack of ours. */

static void
add_symbol (GPtrArray *symbols,
            const char *head,
            const char *opening,
            const char *middle,
            const char *closing,
            guint count)
{
  GString *symbol = g_string_new (head);

  for (guint i = 0; i < count; i++)
    g_string_append (symbol, opening);
  g_string_append (symbol, middle);
  for (guint i = 0; i < count; i++)
    g_string_append (symbol, closing);

  g_ptr_array_add (symbols, g_string_free (symbol, FALSE));
}

static GPtrArray *
make_symbols (void)
{
  static const guint counts[] = { 100, 180, 250, 500, 1000, 1600, 2700, 4000, 8100, 60000 };
  GPtrArray *symbols = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < G_N_ELEMENTS (counts); i++)
    {
      add_symbol (symbols, "_Z1f", "P", "i", "", counts[i]);
      add_symbol (symbols, "_Z1f", "1aI", "i", "E", counts[i]);
      add_symbol (symbols, "_Z1f", "PF", "i", "vE", counts[i]);
      add_symbol (symbols, "_Z1f", "A_", "i", "", counts[i]);
      add_symbol (symbols, "_Z1fI", "J", "iEv", "E", counts[i]);
      add_symbol (symbols, "_Z", "Z", "1fv", "E1a", counts[i]);
      add_symbol (symbols, "_Z1fIiEDT", "ng", "Li1EEv", "", counts[i]);
      add_symbol (symbols, "_ZN", "1a", "Ev", "", counts[i]);
      add_symbol (symbols, "_Z1fIiEv", "1aIRT_E", "", "", counts[i]);
      add_symbol (symbols, "_Z1fIiEv", "RT_IiE", "", "", counts[i] * 2 / 3);
      add_symbol (symbols, "_R", "Nv", "C1a", "1b", counts[i]);
      add_symbol (symbols, "_RINvC1a1b", "R", "uE", "", counts[i]);
      add_symbol (symbols, "_RINvC1a1b", "T", "uE", "E", counts[i]);
      add_symbol (symbols, "_RINvC1a1b", "FE", "uE", "", counts[i]);
    }

  /* A back reference to the path that holds it. */
  g_ptr_array_add (symbols, g_strdup ("_RNvB_1a"));
  return symbols;
}

static void *
demangle_all (void *unused)
{
  g_autoptr (GPtrArray) symbols = make_symbols ();
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < symbols->len; i++)
    {
      g_autofree char *name = sp_demangle (symbols->pdata[i]);

      g_string_append_printf (names, "%s\n", name != NULL ? name : "-");
    }

  return g_string_free (names, FALSE);
}

static char *
demangle_on_stack (gsize size)
{
  pthread_attr_t attributes;
  pthread_t thread;
  void *names;

  pthread_attr_init (&attributes);
  g_assert_cmpint (pthread_attr_setstacksize (&attributes, size), ==, 0);
  g_assert_cmpint (pthread_create (&thread, &attributes, demangle_all, NULL), ==, 0);
  pthread_join (thread, &names);
  pthread_attr_destroy (&attributes);
  return names;
}

static void
test_threads (void)
{
  g_autofree char *expected = demangle_all (NULL);

  sp_assert_contains (expected, "f(a<a<a<");
  sp_assert_contains (expected, "a::b::b::b::");

  for (gsize kib = 256; kib <= 4096; kib += kib / 8)
    {
      g_autofree char *names = demangle_on_stack (kib * 1024);

      g_assert_true (g_str_equal (names, expected));
    }
}

static void
test_recording_under_ulimit (void)
{
  g_autoptr (GPtrArray) symbols = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *folded = NULL;

  add_symbol (symbols, "_Z4spin", "8argument", "", "", 900);
  add_symbol (symbols, "_Z4deep", "P", "i", "", 8000);
  sp_test_sh ("cc -O2 -g -Dsixty=%s -Dthirty=%s -o long \"$WORKLOADS/shares.c\"",
              (char *) symbols->pdata[0], (char *) symbols->pdata[1]);

  folded = sp_test_output ("ulimit -s 1024; sysprof-cli record -o c -- ./long 200 && "
                           "sysprof-cli symbolize c -o c && sysprof-cli export c --format folded");
  sp_assert_contains (folded, ";spin(argument, argument, ");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/demangle-stack/threads", test_threads);
  g_test_add_func ("/demangle-stack/recording-under-ulimit", test_recording_under_ulimit);
  return g_test_run ();
}

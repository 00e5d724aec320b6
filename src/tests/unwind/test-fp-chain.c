/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test.h"
#include "unwind/sp-architecture-private.h"

#define STACK 0x7000
#define PC 100

/* Walks a stack of @words, and returns the addresses as text. */
static char *
walk (gsize word_size, guint first_record, const guint *words, guint n_words, guint max_chain)
{
  const SpArchitecture *x86 = &sp_architecture_x86_64;
  g_autofree guint8 *stack = g_malloc0 (n_words * word_size);
  GString *text = g_string_new (NULL);
  SpRegisters registers = { 0 };
  guint64 chain[8];
  guint n;

  for (guint i = 0; i < n_words; i++)
    memcpy (stack + i * word_size, &words[i], sizeof *words);

  registers.values[x86->perf_pc] = PC;
  registers.values[x86->perf_numbers[x86->sp]] = STACK;
  registers.values[x86->perf_numbers[x86->fp]] = first_record;

  n = sp_architecture_walk_frame_pointers (word_size == 4 ? &sp_architecture_i386 : x86, &registers,
                                           stack, n_words * word_size, chain, max_chain);
  for (guint i = 0; i < n; i++)
    g_string_append_printf (text, "%s%u", i > 0 ? " " : "", (guint) chain[i]);

  return g_string_free (text, FALSE);
}

static void
test_ends_where_the_chain_does (void)
{
  for (guint word = 4; word <= 8; word += 4)
    {
      const guint second = STACK + 2 * word;
      const struct
      {
        guint first_record;
        guint words[4];
        guint n_words;
        guint max_chain;
        const char *expected;
      } cases[] = {
        { STACK, { second, 200, 0, 300 }, 4, 8, "100 200 300" },
        { STACK, { second, 200, second, 300 }, 4, 8, "100 200 300" }, /* a loop */
        { STACK, { second, 200, 0, 300 }, 3, 8, "100 200" }, /* the copy ends in a record */
        { STACK, { second, 200, 0, 300 }, 4, 2, "100 200" },
        { STACK - word, { second, 200, 0, 300 }, 4, 8, "100" },
        { STACK, { second }, 1, 8, "100" },
      };

      for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
        {
          g_autofree char *found = walk (word, cases[i].first_record, cases[i].words,
                                         cases[i].n_words, cases[i].max_chain);

          g_assert_cmpstr (found, ==, cases[i].expected);
        }
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/fp-chain/ends-where-the-chain-does", test_ends_where_the_chain_does);
  return g_test_run ();
}

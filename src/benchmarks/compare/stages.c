/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* stages FILE TURNS N N N N N: passes the start of FILE through five stages of ordinary library
 * work, each as often as its N says. The stages take TURNS turns at that, and it prints the CPU
 * seconds of each.
 */

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>

#define STAGE static __attribute__ ((noinline)) void
#define SIZE 16384

static char text[SIZE + 1], packed[2 * SIZE];
static volatile size_t sink;

STAGE
deflate_text (void)
{
  uLongf size = sizeof packed;

  compress2 ((Bytef *) packed, &size, (const Bytef *) text, SIZE, 6);
  sink = size;
}

STAGE
pack_text (void) { sink = ZSTD_compress (packed, sizeof packed, text, SIZE, 7); }

static int
compare_suffixes (const void *a, const void *b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

STAGE
sort_suffixes (void)
{
  static const char *suffixes[SIZE / 4];

  for (size_t i = 0; i < SIZE / 4; i++)
    suffixes[i] = text + i;
  qsort (suffixes, SIZE / 4, sizeof *suffixes, compare_suffixes);
  sink = suffixes[0] - text;
}

STAGE
match_words (void)
{
  regex_t pattern;
  regmatch_t match;

  regcomp (&pattern, "[a-z]+(ing|ed|ion) ", REG_EXTENDED);
  for (const char *at = text + SIZE / 2; regexec (&pattern, at, 1, &match, 0) == 0;)
    at += match.rm_eo;
  regfree (&pattern);
}

STAGE
format_numbers (void)
{
  for (size_t i = 0; i < SIZE / 16; i++)
    {
      snprintf (packed, sizeof packed, "%.12g", text[i] / 7.0);
      sink = (size_t) strtod (packed, NULL);
    }
}

int
main (int argc, char **argv)
{
  void (*const stages[]) (void) = { deflate_text, pack_text, sort_suffixes, match_words,
                                    format_numbers };
  clock_t times[5] = { 0 };
  long n_turns;
  FILE *file = argc == 8 ? fopen (argv[1], "re") : NULL;

  if (file == NULL || fread (text, 1, SIZE, file) != SIZE)
    return 1;
  fclose (file);

  n_turns = strtol (argv[2], NULL, 10);
  for (long turn = 0; turn < n_turns; turn++)
    for (int i = 0; i < 5; i++)
      {
        long count = strtol (argv[3 + i], NULL, 10);

        times[i] -= clock ();
        for (long n = count * turn / n_turns; n < count * (turn + 1) / n_turns; n++)
          stages[i]();
        times[i] += clock ();
      }

  for (int i = 0; i < 5; i++)
    printf ("%f\n", (double) times[i] / CLOCKS_PER_SEC);
  return 0;
}

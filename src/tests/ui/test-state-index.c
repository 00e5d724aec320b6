/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "support/sp-test.h"
#include "timeline/sp-state-index-private.h"
#include "waits/scenario.h"

#define MS G_GINT64_CONSTANT (1000000)
#define N_THREADS 3
#define LENGTH_MS 4000
#define GAP (-1)

/* Fills @states with random stretches, a number for each millisecond, and returns their document.
 */
static SpDocument *
make_document (GRand *random, int states[N_THREADS][LENGTH_MS])
{
  static const struct
  {
    int state;
    const char *words;
  } kinds[] = {
    { SP_THREAD_STATE_RUNNING, "run work" },
    { SP_WAIT_CAUSE_SLEEP, "wait nap sleep" },
    { SP_WAIT_CAUSE_FILE, "wait load file /data" },
    { SP_WAIT_CAUSE_CPU, "wait work;[runnable]" },
    { GAP },
  };
  g_autoptr (GString) text = g_string_new ("process 10 p 0 " G_STRINGIFY (LENGTH_MS) "\n");

  for (int thread = 0; thread < N_THREADS; thread++)
    for (int from = 0, to; from < LENGTH_MS; from = to)
      {
        int kind = g_rand_int_range (random, 0, from > 0 ? 5 : 1);

        to = from + g_rand_int_range (random, 1, 3 + thread * thread * 20);
        to = MIN (to, LENGTH_MS);
        for (int ms = from; ms < to; ms++)
          states[thread][ms] = kinds[kind].state;
        if (kinds[kind].state != GAP)
          g_string_append_printf (text, "%d %d %d %s\n", 10 + thread, from, to, kinds[kind].words);
      }

  return scenario_load (text->str);
}

static void
test_parts_add_up_as_their_milliseconds_do (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (16);
  static int states[N_THREADS][LENGTH_MS];
  g_autoptr (SpDocument) document = make_document (random, states);
  SpStateIndex *index = sp_state_index_new (document, NULL);

  for (int round = 0; round < 300; round++)
    {
      SpLaneKind kind = g_rand_int_range (random, SP_LANE_KIND_ALL, SP_LANE_KIND_THREAD + 1);
      int id = kind == SP_LANE_KIND_THREAD ? g_rand_int_range (random, 0, N_THREADS) : 0;
      int from = g_rand_int_range (random, -100, LENGTH_MS),
          n_parts = g_rand_int_range (random, 1, 20);
      int step = g_rand_int_range (random, 1, 1 << g_rand_int_range (random, 1, 12));
      g_autofree SpStateTimes *parts =
          sp_state_index_read (index, kind, id, from * MS, (from + n_parts * step) * MS, n_parts);
      g_autofree SpStateTimes *expected = g_new0 (SpStateTimes, n_parts);

      for (int thread = 0; thread < N_THREADS; thread++)
        for (int ms = MAX (from, 0); ms < MIN (from + n_parts * step, LENGTH_MS); ms++)
          if (states[thread][ms] != GAP && (kind != SP_LANE_KIND_THREAD || thread == id))
            expected[(ms - from) / step].of[states[thread][ms]] += MS;

      g_assert_cmpmem (parts, n_parts * sizeof *parts, expected, n_parts * sizeof *parts);
    }

  sp_state_index_unref (index);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/state-index/parts", test_parts_add_up_as_their_milliseconds_do);

  return g_test_run ();
}

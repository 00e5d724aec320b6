/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-period-private.h"

/* If the sampling period equals the period of a loop in the program, or a multiple of it, every
 * sample hits the same place in the loop. Making it longer by this fraction moves that place
 * through the whole loop in 62 samples. The divisor is 100 over the golden ratio, which is far from
 * all simple fractions.
 *
 * Making the period shorter would not work. The clock stands still while its task is preempted, and
 * a task that loses just that fraction of its time would be in step again.
 */
#define DETUNING (1 / 61.8034)

static gboolean
has_odd_divisor (guint64 number)
{
  for (guint64 divisor = 3; divisor * divisor <= number; divisor += 2)
    if (number % divisor == 0)
      return TRUE;

  return FALSE;
}

/* The next odd prime, or 1. */
static guint64
round_up_to_prime (guint64 number)
{
  for (number |= 1; has_odd_divisor (number);)
    number += 2;

  return number;
}

guint64
sp_perf_choose_clock_period (guint frequency)
{
  return round_up_to_prime ((guint64) (1e9 / frequency * (1 + DETUNING)));
}

guint64
sp_perf_choose_event_period (guint frequency, guint64 per_second)
{
  return round_up_to_prime (per_second / frequency);
}

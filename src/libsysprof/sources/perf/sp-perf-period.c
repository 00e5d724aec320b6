/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-period-private.h"

/* A clock with the period of a loop, or a multiple, always finds the loop at the same place. With
 * this much less, that place moves through the whole loop in 62 samples. The divisor is 100 over
 * the golden ratio, which is far from all simple fractions.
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
sp_perf_choose_clock_period (guint frequency, guint max_rate)
{
  double period = 1e9 / frequency;
  gboolean may_be_shorter = period * (1 - DETUNING) >= 1e9 / max_rate;

  return round_up_to_prime ((guint64) (period * (may_be_shorter ? 1 - DETUNING : 1 + DETUNING)));
}

guint64
sp_perf_choose_event_period (guint frequency, guint64 per_second)
{
  return round_up_to_prime (per_second / frequency);
}

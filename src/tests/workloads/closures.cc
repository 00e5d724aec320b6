/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Nearly all of the time of `score` is in a lambda. `fill` spends its time in the C and C++
 * libraries, and `nap` in the kernel.
 */

#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <unistd.h>
#include <vector>

namespace app
{

__attribute__ ((noinline)) long
score (const std::vector<long> &values)
{
  return std::accumulate (values.begin (), values.end (), 0L, [] (long sum, long x) {
    for (int step = 0; step < 200; step++)
      x = (x * 31 + step) % 1000000007; /* hot */
    return sum + x;
  });
}

template <typename T>
__attribute__ ((noinline)) size_t
fill (const std::vector<T> &values)
{
  std::map<T, std::string> table;

  for (T value : values)
    table[value % 50000].assign (100 + value % 1000, 'x'); /* fills */
  return table.size ();
}

__attribute__ ((noinline)) int
nap ()
{
  return usleep (200000) + 1; /* waits */
}

}

int
main (int argc, char **)
{
  std::vector<long> values (250000 + argc);

  std::iota (values.begin (), values.end (), 0);
  printf ("%ld %zu %d\n", app::score (values), app::fill (values), app::nap ());
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Counts the visitors in a made-up log of a web server. It is slow on purpose, and
 * docs/getting-started.md uses the profiler to find out why.
 */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define N_REQUESTS 20000000
#define N_ADDRESSES 20000
#define N_BUCKETS 256

typedef struct Visitor
{
  struct Visitor *next;
  uint32_t address;
  int n_requests;
} Visitor;

static Visitor *buckets[N_BUCKETS];
static int n_visitors;

static Visitor *
find_visitor (uint32_t address)
{
  Visitor *visitor = buckets[address % N_BUCKETS];

  while (visitor != NULL && visitor->address != address)
    visitor = visitor->next;

  return visitor;
}

static Visitor *
add_visitor (uint32_t address)
{
  Visitor *visitor = malloc (sizeof *visitor);

  if (visitor == NULL)
    abort ();

  *visitor = (Visitor){ buckets[address % N_BUCKETS], address, 0 };
  buckets[address % N_BUCKETS] = visitor;
  n_visitors++;
  return visitor;
}

/* Returns how many requests have now come from @address. */
static int
count_request (uint32_t address)
{
  Visitor *visitor = find_visitor (address);

  if (visitor == NULL)
    visitor = add_visitor (address);

  return ++visitor->n_requests;
}

/* Stands in for reading a line of the log: it hashes 40 bytes into an address. */
static uint32_t
read_request (uint32_t number)
{
  uint32_t hash = 2166136261u;

  for (int i = 0; i < 40; i++)
    hash = (hash ^ ((number >> (i % 4 * 8)) & 0xff)) * 16777619u;

  return 0x0a000000 + hash % N_ADDRESSES;
}

int
main (void)
{
  int most = 0;

  for (uint32_t i = 0; i < N_REQUESTS; i++)
    {
      int n_requests = count_request (read_request (i));

      if (n_requests > most)
        most = n_requests;
    }

  printf ("%d requests from %d visitors, at most %d from one\n", N_REQUESTS, n_visitors, most);
  return 0;
}

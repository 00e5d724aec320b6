/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* sessions REQUESTS [renew]
 *
 * A service with a large table that it builds once, a cache of bounded size, scratch buffers, a log
 * that only grows, and a leak. With 0 requests it runs until it is ended. With `renew`, it has
 * neither the log nor the leak, and its cache takes a long time to replace each entry.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__ ((noipa))
#define TABLE_SIZE (24 << 20)
#define MAX_CACHED 20000

typedef struct Entry
{
  struct Entry *next;
  char text[1016];
} Entry;

static void *volatile table;
static void *volatile cache[MAX_CACHED];
static Entry *volatile history;

FRAME static void *
xmalloc (size_t size)
{
  void *block = malloc (size);

  if (block == NULL)
    abort ();
  return memset (block, 1, size);
}

FRAME static void
load_dictionary (void)
{
  table = xmalloc (TABLE_SIZE);
}

FRAME static void
cache_page (long slot)
{
  free (cache[slot]);
  cache[slot] = xmalloc (6000);
}

FRAME static void
format_reply (void)
{
  for (size_t i = 0; i < 20; i++)
    free (xmalloc (24 + 12 * i));
}

FRAME static void
log_request (void)
{
  Entry *entry = xmalloc (sizeof *entry);

  entry->next = history;
  history = entry;
}

FRAME static void
open_session (void)
{
  *(volatile char *) xmalloc (4096) = 0;
}

/* A request is due each millisecond, however long the earlier ones took. */
static void
await_request (struct timespec *due)
{
  due->tv_nsec += 1000000;
  due->tv_sec += due->tv_nsec / 1000000000;
  due->tv_nsec %= 1000000000;
  clock_nanosleep (CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

int
main (int argc, char **argv)
{
  long n_requests = argc > 1 ? strtol (argv[1], NULL, 10) : 0;
  long n_cached = argc > 2 ? MAX_CACHED : 300;
  struct timespec due;

  load_dictionary ();
  for (long i = 0; argc > 2 && i < n_cached; i++)
    cache_page (i);
  puts ("ready");
  fflush (stdout);

  clock_gettime (CLOCK_MONOTONIC, &due);
  for (long i = 0; n_requests == 0 || i < n_requests; i++)
    {
      await_request (&due);
      cache_page (i % n_cached);
      format_reply ();
      if (argc > 2)
        continue;

      log_request ();
      open_session ();
    }

  return 0;
}

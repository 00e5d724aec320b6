/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* catalog [ROUNDS]: a pool of threads answers queries from a cache. The planted cause of its
 * slowness is that flush_cache() sleeps while it holds the cache's lock. Two more threads never get
 * any work.
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

#define N_WORKERS 3
#define N_SPARES 2

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int n_rounds;

static FRAME void
cache_get (void)
{
  pthread_mutex_lock (&cache_lock);
  pthread_mutex_unlock (&cache_lock);
}

static FRAME void
format_reply (void)
{
  SPIN (3);
}

static FRAME void
flush_cache (void)
{
  pthread_mutex_lock (&cache_lock);
  usleep (120000);
  pthread_mutex_unlock (&cache_lock);
}

static FRAME void
load_index (void)
{
  SPIN (12 * n_rounds);
}

static void *
run_worker (void *unused)
{
  for (int i = 0; i < 4 * n_rounds; i++)
    {
      cache_get ();
      format_reply ();
    }
  return NULL;
}

static void *
run_flusher (void *unused)
{
  for (;;)
    {
      flush_cache ();
      usleep (20000);
    }
}

static void *
run_spare (void *unused)
{
  pthread_mutex_lock (&queue_lock);
  for (;;)
    pthread_cond_wait (&has_work, &queue_lock);
}

static pthread_t
start (void *(*run) (void *), const char *role, int number)
{
  pthread_t thread;
  char name[16];

  if (pthread_create (&thread, NULL, run, NULL) != 0)
    abort ();

  snprintf (name, sizeof name, number > 0 ? "%s-%d" : "%s", role, number);
  pthread_setname_np (thread, name);
  return thread;
}

int
main (int argc, char **argv)
{
  pthread_t workers[N_WORKERS];

  n_rounds = argc > 1 ? (int) strtol (argv[1], NULL, 10) : 12;
  for (int i = 0; i < N_SPARES; i++)
    start (run_spare, "spare", i + 1);
  load_index ();

  start (run_flusher, "flusher", 0);
  for (int i = 0; i < N_WORKERS; i++)
    workers[i] = start (run_worker, "worker", i + 1);
  for (int i = 0; i < N_WORKERS; i++)
    pthread_join (workers[i], NULL);
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* waits MODE: waits in known ways. Exits with 3 if a call fails with EINTR, or returns early.
 *
 *   mix      sleeps 0.3 s in main;first;nap and waits 0.9 s in main;second;listen_for_events
 *   lock     a thread waits 0.6 s for a lock in contend;take_lock, in 30 turns
 *   brief    sleeps 3000 times for next to nothing
 *   few      the same, 150 times
 *   half     spins 0.3 s in work and sleeps 0.3 s in nap, in 30 turns
 *   crowd    three threads spin 0.2 s each, and print for how many nanoseconds they had a CPU
 *   alloca   sleeps in main;grow;nap, under a frame of no fixed size that holds stale records
 *   pointer  the same, but grow is called through a pointer
 *   last     sleeps 0.3 s in main;nap, and at once exits with much memory to give back
 *   forever  prints its pid, and waits in main;second;listen_for_events until it is killed
 */

#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define N_TURNS 30

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static FRAME void
nap (long microseconds)
{
  if (nanosleep (&(struct timespec){ 0, microseconds * 1000 }, NULL) != 0)
    _exit (3);
}

static FRAME void
listen_for_events (int ms)
{
  struct epoll_event event;

  if (epoll_wait (epoll_create1 (0), &event, 1, ms) != 0)
    _exit (3);
}

static FRAME void
first (void)
{
  nap (300000);
}

static FRAME void
second (int ms)
{
  listen_for_events (ms);
}

static FRAME void
take_lock (void)
{
  pthread_mutex_lock (&lock);
  pthread_mutex_unlock (&lock);
}

static FRAME void *
contend (void *unused)
{
  for (int i = 0; i < N_TURNS; i++)
    {
      pthread_barrier_wait (&barrier);
      take_lock ();
      pthread_barrier_wait (&barrier);
    }

  return NULL;
}

static FRAME void
hold_lock (void)
{
  pthread_t thread;

  pthread_barrier_init (&barrier, NULL, 2);
  pthread_create (&thread, NULL, contend, NULL);
  for (int i = 0; i < N_TURNS; i++)
    {
      pthread_mutex_lock (&lock);
      pthread_barrier_wait (&barrier);
      nap (20000);
      pthread_mutex_unlock (&lock);
      pthread_barrier_wait (&barrier);
    }
  pthread_join (thread, NULL);
}

static FRAME void *
work (void *ms)
{
  SPIN (*(int *) ms);
  return NULL;
}

/* The time in which this thread has waited for a CPU, and the clock at that moment. What the clock
 * has beyond that is more than the CPU time while a hypervisor runs something else.
 */
static long long
read_queue_time (long long *now_ns)
{
  FILE *file = fopen ("/proc/thread-self/schedstat", "r");
  struct timespec now;
  char line[128];

  if (file == NULL || fgets (line, sizeof line, file) == NULL)
    abort ();
  clock_gettime (CLOCK_MONOTONIC, &now);
  fclose (file);
  *now_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
  return strtoll (strchr (line, ' '), NULL, 10);
}

static FRAME void *
timed_work (void *ms)
{
  long long start, end, queued = -read_queue_time (&start);

  work (ms);
  queued += read_queue_time (&end);
  printf ("running %lld\nqueued %lld\n", end - start - queued, queued);
  return NULL;
}

static FRAME void
crowd (void)
{
  pthread_t threads[3];
  int ms = 200;

  for (int i = 0; i < 3; i++)
    pthread_create (&threads[i], NULL, timed_work, &ms);
  for (int i = 0; i < 3; i++)
    pthread_join (threads[i], NULL);
}

static FRAME void
leave_records (int depth)
{
  if (depth > 0)
    leave_records (depth - 1);
}

static FRAME void
grow (size_t size)
{
  char *room = alloca (size);

  __asm__ volatile("" : : "r"(room) : "memory");
  nap (200000);
}

static void (*volatile grow_pointer) (size_t) = grow;

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";

  if (strcmp (mode, "mix") == 0)
    {
      first ();
      second (900);
    }
  else if (strcmp (mode, "lock") == 0)
    hold_lock ();
  else if (strcmp (mode, "crowd") == 0)
    crowd ();
  else if (strcmp (mode, "forever") == 0)
    {
      printf ("%d\n", getpid ());
      fflush (stdout);
      second (-1);
    }

  for (int i = 0; strcmp (mode, "brief") == 0 && i < 3000; i++)
    nap (argc > 2 ? atoi (argv[2]) : 20);

  if (strcmp (mode, "last") == 0)
    {
      (void) mmap (NULL, 1 << 28, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
      nap (300000);
      _exit (0);
    }

  for (int i = 0; strcmp (mode, "few") == 0 && i < 150; i++)
    nap (20);

  for (int i = 0; strcmp (mode, "half") == 0 && i < N_TURNS; i++)
    {
      work (&(int){ 10 });
      nap (10000);
    }

  leave_records (50);
  if (strcmp (mode, "alloca") == 0)
    grow (1000 * (size_t) argc);
  if (strcmp (mode, "pointer") == 0)
    grow_pointer (1000 * (size_t) argc);
  return 0;
}

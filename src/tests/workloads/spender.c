/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* spender WAY AMOUNT: spends CPU time in a way that is hard to sample. At the end it prints the
 * milliseconds that it and its children used, and the number of timers that it has.
 */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define N_CROWD 64

/* The larger the reads, the less of load() runs outside the kernel. */
#ifndef READ_MIB
#define READ_MIB 1
#endif

static char buffer[READ_MIB << 20];
static long amount;

FRAME static void
compute (double ms)
{
  SPIN (ms);
}

FRAME static void
load (int fd, double ms)
{
  FOR_CPU_MS (ms)
    if (read (fd, buffer, sizeof buffer) < 0)
      abort ();
}

FRAME static void
touch (double ms)
{
  const size_t size = 16 << 20;

  FOR_CPU_MS (ms)
    {
      volatile char *pages = mmap (NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

      madvise ((void *) pages, size, MADV_NOHUGEPAGE);
      for (size_t i = 0; i < size; i += 4096)
        pages[i] = 1;
      munmap ((void *) pages, size);
    }
}

/* Four fifths of AMOUNT milliseconds go to system calls. */
static void
spend_in_calls (void)
{
  int fd = open ("/dev/zero", O_RDONLY);

  for (long ms = 0; ms < amount; ms += 50)
    {
      load (fd, 40);
      compute (10);
    }
}

/* Reads @size bytes that the kernel must compute, and then computes a little itself. */
static void
spend_in_turns (size_t size)
{
  int fd = open ("/dev/urandom", O_RDONLY);
  char *bytes = malloc (size);

  FOR_CPU_MS (amount)
    {
      if (read (fd, bytes, size) < 0)
        abort ();
      for (size_t i = 0; i < MIN (size, 1 << 20) * 2; i++)
        __asm__ volatile("");
    }

  free (bytes);
}

/* Half goes to page faults, and to freeing the pages. */
static void
spend_in_faults (void)
{
  touch ((double) amount / 2);
  compute ((double) amount / 2);
}

FRAME static void
compute_without_calls (double ms)
{
  FOR_CPU_MS (ms)
    for (int i = 0; i < 50000000; i++)
      __asm__ volatile("");
}

FRAME static void
make_calls (double ms)
{
  FOR_CPU_MS (ms)
    getppid ();
}

/* Long stretches with almost no system calls take turns with equally long ones full of them. */
static void
spend_in_phases (void)
{
  for (int i = 0; i < 2; i++)
    {
      long long start = thread_cpu_ns ();

      compute_without_calls ((double) amount / 4);
      make_calls ((double) (thread_cpu_ns () - start) / 1e6);
    }
}

static void
spend_in_forks (void)
{
  for (long i = 0; i < amount; i++)
    if (fork () == 0)
      _exit (0);
    else
      wait (NULL);
}

static void *
run_briefly (void *unused)
{
  compute (0.4);
  return NULL;
}

/* AMOUNT threads that are each far shorter than a period, and then as much again in one stretch. */
FRAME static void
spend_in_threads (void)
{
  struct timespec used;

  for (long i = 0; i < amount; i++)
    {
      pthread_t thread;

      pthread_create (&thread, NULL, run_briefly, NULL);
      pthread_join (thread, NULL);
    }

  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &used);
  SPIN ((double) used.tv_sec * 1e3 + (double) used.tv_nsec / 1e6);
}

static void *
do_nothing (void *unused)
{
  return NULL;
}

static void *
start_threads (void *unused)
{
  for (long i = 0; i < amount; i++)
    {
      pthread_t thread;

      pthread_create (&thread, NULL, do_nothing, NULL);
      pthread_join (thread, NULL);
    }

  return NULL;
}

/* Threads end on all CPUs at once, AMOUNT for each of four starters. Then a second is computed. */
static void
spend_after_churn (void)
{
  pthread_t starters[4];

  for (int i = 0; i < 4; i++)
    pthread_create (&starters[i], NULL, start_threads, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join (starters[i], NULL);
  compute (1000);
}

FRAME static void *
heavy (void *unused)
{
  SPIN (3.0 * (double) amount / (2 * N_CROWD));
  return NULL;
}

FRAME static void *
light (void *unused)
{
  SPIN ((double) amount / (2 * N_CROWD));
  return NULL;
}

/* Far more busy threads than CPUs, all with every signal blocked. Three quarters go to heavy(). */
static void
spend_in_crowd (void)
{
  pthread_t threads[N_CROWD];
  sigset_t all;

  sigfillset (&all);
  pthread_sigmask (SIG_BLOCK, &all, NULL);
  for (int i = 0; i < N_CROWD; i++)
    pthread_create (&threads[i], NULL, i % 2 ? heavy : light, NULL);
  for (int i = 0; i < N_CROWD; i++)
    pthread_join (threads[i], NULL);
}

static double
used_ms (int who)
{
  struct rusage usage;

  getrusage (who, &usage);
  return (double) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
         (double) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

static int
count_timers (void)
{
  FILE *list = fopen ("/proc/self/timers", "r");
  int count = 0;

  while (list != NULL && fgets (buffer, sizeof buffer, list) != NULL)
    count += strncmp (buffer, "ID:", 3) == 0;
  return count;
}

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 2;

  amount = strtol (argv[2], NULL, 10);
  if (strcmp (argv[1], "calls") == 0)
    spend_in_calls ();
  else if (strcmp (argv[1], "short-turns") == 0)
    spend_in_turns (100 << 10);
  else if (strcmp (argv[1], "long-turns") == 0)
    spend_in_turns (64 << 20);
  else if (strcmp (argv[1], "faults") == 0)
    spend_in_faults ();
  else if (strcmp (argv[1], "phases") == 0)
    spend_in_phases ();
  else if (strcmp (argv[1], "forks") == 0)
    spend_in_forks ();
  else if (strcmp (argv[1], "threads") == 0)
    spend_in_threads ();
  else if (strcmp (argv[1], "churn") == 0)
    spend_after_churn ();
  else if (strcmp (argv[1], "crowd") == 0)
    spend_in_crowd ();
  else
    return 2;

  printf ("%.1f %d\n", used_ms (RUSAGE_SELF) + used_ms (RUSAGE_CHILDREN), count_timers ());
  return 0;
}

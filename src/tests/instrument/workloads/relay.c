/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Threads take turns at a shared table, and so free each other's blocks and parts of each other's
 * mappings. The steps follow from the seed in the argument.
 */

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define N_THREADS 3
#define N_TURNS 100
#define N_STEPS 200
#define N_BLOCKS 512

static void *volatile blocks[N_BLOCKS];
static sem_t turns[N_THREADS];
static unsigned seed;

static __attribute__ ((noinline)) void
renew (int slot)
{
  free (blocks[slot]);
  blocks[slot] = malloc (rand_r (&seed) % 5000);
}

static __attribute__ ((noinline)) void
resize (int slot)
{
  blocks[slot] = realloc (blocks[slot], 1 + rand_r (&seed) % 9000);
}

static __attribute__ ((noinline)) void
map_with_a_hole (void)
{
  size_t page = getpagesize ();
  char *start = mmap (NULL, 8 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  munmap (start + page, (rand_r (&seed) % 7 + 1) * page);
}

static void *
take_turns (void *data)
{
  long number = (long) data;

  for (int turn = 0; turn < N_TURNS; turn++)
    {
      sem_wait (&turns[number]);
      for (int step = 0; step < N_STEPS; step++)
        (step % 3 ? renew : resize) (rand_r (&seed) % (1 + rand_r (&seed) % N_BLOCKS));
      if (turn % 50 == 0)
        map_with_a_hole ();
      blocks[rand_r (&seed) % N_BLOCKS] = NULL;
      sem_post (&turns[(number + 1) % N_THREADS]);
    }

  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t threads[N_THREADS];

  seed = atoi (argv[1]);
  for (long i = 0; i < N_THREADS; i++)
    sem_init (&turns[i], 0, 0);
  for (long i = 0; i < N_THREADS; i++)
    pthread_create (&threads[i], NULL, take_turns, (void *) i);

  sem_post (&turns[0]);
  for (long i = 0; i < N_THREADS; i++)
    pthread_join (threads[i], NULL);
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* depths MODE [crowded]: burns half a second in work(), on a stack that a copy of its top does not
 * explain.
 */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

static FRAME void
work (void)
{
  SPIN (500);
}

static FRAME void
rest (void)
{
  usleep (300000);
}

static FRAME void
descend (int depth, void (*leaf) (void))
{
  volatile char pad[64];

  pad[0] = 0;
  if (depth > 0)
    descend (depth - 1 + pad[0], leaf);
  else
    leaf ();
}

/* Calls work() so near the end of the stack's lowest page that nothing more fits on it. */
static FRAME void
brink (void)
{
  volatile char *pad = __builtin_alloca (
      300000 + ((unsigned long) __builtin_frame_address (0) - 300000 - 256) % 4096);

  pad[0] = 0;
  work ();
}

/* Most of its frame is never touched. */
static FRAME void *
wide (void *leaf)
{
  volatile char pad[2000000];

  pad[0] = 0;
  descend (3000 + pad[0], leaf);
  return NULL;
}

static FRAME void
handler (int number)
{
  /* These look like the description of a stack that the handler lies on. */
  volatile unsigned long decoy[64] = { [8] = (unsigned long) &number - 4096, [10] = 65536 };

  work ();
  (void) decoy[0];
}

static FRAME void
interrupt (void)
{
  static char stack[65536];

  sigaltstack (&(stack_t){ stack, 0, sizeof stack }, NULL);
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
  raise (SIGUSR1);
}

static FRAME void
warm_up (void)
{
  SPIN (100);
}

/* After a deep stack, works on a small one at the bottom of a large mapping. */
static FRAME void
pooled (void)
{
  static ucontext_t caller, coroutine;
  char *pool = memset (malloc (8000000), 1, 8000000);

  wide (warm_up);
  getcontext (&coroutine);
  coroutine.uc_stack = (stack_t){ pool, 0, 65536 };
  coroutine.uc_link = &caller;
  makecontext (&coroutine, work, 0);
  swapcontext (&caller, &coroutine);
  free (pool);
}

/* The linker's names for the bounds of the section. */
extern char hot_start[] __asm__("__start_hot"), hot_end[] __asm__("__stop_hot");

static __attribute__ ((section ("hot"), aligned (4096))) FRAME void
copied (void)
{
  SPIN (500);
}

/* As programs do that move their code onto huge pages. */
static void
copy_code (void)
{
  size_t size = (hot_end - hot_start + 4095) & ~4095UL;
  char *copy = memcpy (malloc (size), hot_start, size);

  if (mmap (hot_start, size, PROT_READ | PROT_WRITE | PROT_EXEC,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    abort ();
  memcpy (hot_start, copy, size);
  free (copy);
}

/* Makes the list of mappings slow to read, and waits long enough for the recorder to read it. */
static void
add_mappings (void)
{
  char *pages = mmap (NULL, 20000 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  for (int i = 0; i < 20000; i += 2)
    mprotect (pages + i * 4096, 4096, PROT_READ);
  usleep (100000);
}

FRAME int
main (int argc, char **argv)
{
  pthread_t thread;

  if (argc > 2)
    add_mappings ();

  if (strcmp (argv[1], "deep") == 0)
    wide (work);
  else if (strcmp (argv[1], "thread") == 0 || strcmp (argv[1], "waiting") == 0)
    {
      pthread_create (&thread, NULL, wide, argv[1][0] == 't' ? work : rest);
      pthread_join (thread, NULL);
    }
  else if (strcmp (argv[1], "forever") == 0)
    for (;;)
      wide (work);
  else if (strcmp (argv[1], "signals") == 0)
    for (;;)
      interrupt ();
  else if (strcmp (argv[1], "brink") == 0)
    brink ();
  else if (strcmp (argv[1], "signal") == 0)
    interrupt ();
  else if (strcmp (argv[1], "pooled") == 0)
    pooled ();
  else if (strcmp (argv[1], "copied") == 0)
    {
      copy_code ();
      copied ();
    }
  else
    descend (2, work);

  return 0;
}

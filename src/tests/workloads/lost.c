/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* lost exit|wait|pause: loses some blocks, and keeps others in every way that a search for pointers
 * could overlook. The name of the function that allocates a block says which it is. It then exits
 * with other threads alive, or waits for the end of its input or for a signal, after printing its
 * pid. With `wait` it first prints that too, and waits for a line.
 */

#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FRAME __attribute__ ((noipa, optimize ("no-optimize-sibling-calls")))
#define NEW(size) calloc (1, size)

typedef void *volatile Pointer;

static Pointer table, interior, old_block, scratch;
static __thread Pointer in_tls;
static sem_t is_ready;
static int pipe_ends[2];

/* Overwrites the copies of pointers that earlier calls have left on the stack. */
FRAME static void
scrub (void)
{
  char room[16384];

  explicit_bzero (room, sizeof room);
}

FRAME static void
lost_block (void)
{
  scratch = NEW (1000);
  scratch = NEW (300000);
  scratch = NULL;
}

FRAME static void
lost_list (void)
{
  for (int i = 0; i < 100; i++)
    {
      Pointer *node = NEW (24);

      *node = scratch;
      scratch = (void *) node;
    }

  scratch = NULL;
}

FRAME static void
lost_cycle (void)
{
  Pointer *first = NEW (64), *second = NEW (64);

  *first = (void *) second;
  *second = (void *) first;
}

/* The only pointers stay behind in freed memory, of each size that is freed in its own way. */
FRAME static void
lost_with_holder (void)
{
  static const size_t sizes[] = { 80, 720, 5200, 40000 };
  Pointer *holders[4];

  for (int i = 0; i < 4; i++)
    {
      holders[i] = NEW (sizes[i]);
      holders[i][7] = NEW (200);
    }

  for (int i = 0; i < 4; i++)
    free ((void *) holders[i]);
}

FRAME static void *
lost_in_ended_thread (void *unused)
{
  Pointer block = NEW (3000);

  return block == NULL ? unused : NULL;
}

FRAME static void
kept_table (void)
{
  Pointer *rows = table = NEW (500000);

  for (int i = 0; i < 10; i++)
    rows[5000 * i] = NEW (100);
}

FRAME static void
kept_by_interior (void)
{
  char *block = NEW (24);

  interior = block + 16;
}

FRAME static void
kept_in_tls (void)
{
  in_tls = NEW (111);
}

FRAME static void
kept_in_old_block (void)
{
  ((Pointer *) old_block)[3] = NEW (222);
}

/* Valgrind does not see the pointers of these four. */
FRAME static void
hidden_in_mapping (void)
{
  Pointer *page = (void *) syscall (SYS_mmap, NULL, getpagesize (), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  *page = NEW (333);
  mprotect ((void *) page, getpagesize (), PROT_READ);
}

FRAME static void
hidden_by_epoll (void)
{
  epoll_ctl (epoll_create1 (0), EPOLL_CTL_ADD, pipe_ends[0],
             &(struct epoll_event){ EPOLLIN, { NEW (444) } });
}

FRAME static void
hidden_by_tag (void)
{
  static volatile uintptr_t tagged;

  tagged = tagged | (uintptr_t) NEW (555) | UINT64_C (0xfff9) << 48;
}

FRAME static void
hidden_in_slack (void)
{
  static Pointer block;

  block = NEW (1);
  ((Pointer *) block)[malloc_usable_size (block) / sizeof block - 1] = NEW (666);
}

FRAME static uintptr_t
kept_in_register (void)
{
  return ~(uintptr_t) NEW (777);
}

/* Reads a pipe for ever. The pointer is in no argument of the call, and nowhere in memory. */
FRAME static void *
block_with_register (void *unused)
{
  uintptr_t inverted = kept_in_register ();

  kept_in_tls ();
  scrub ();
  sem_post (&is_ready);
#ifdef __x86_64__
  __asm__ volatile("mov %0, %%r14; not %%r14; 1: xor %%eax, %%eax; syscall; jmp 1b"
                   :
                   : "r"(inverted), "D"(pipe_ends[0]), "S"(&scratch), "d"(1)
                   : "rax", "rcx", "r11", "r14");
#else
  __asm__ volatile("mvn x24, %0; 1: mov x0, %1; mov x1, %2; mov x2, #1; mov x8, #63; svc #0; b 1b"
                   :
                   : "r"(inverted), "r"((long) pipe_ends[0]), "r"(&scratch)
                   : "x0", "x1", "x2", "x8", "x24");
#endif
  return unused;
}

FRAME static void *
kept_on_stack (void *unused)
{
  Pointer block = NEW (888);

  sem_post (&is_ready);
  while (read (pipe_ends[0], &(char){ 0 }, 1) != 0)
    continue;
  return block;
}

static void
announce_and_read (void)
{
  dprintf (STDOUT_FILENO, "%d\n", getpid ());
  for (char c = 0; c != '\n' && read (STDIN_FILENO, &c, 1) == 1;)
    continue;
}

int
main (int argc, char **argv)
{
  pthread_t thread;

  old_block = NEW (96);
  if (argc != 2 || pipe (pipe_ends) != 0 || sem_init (&is_ready, 0, 0) != 0)
    return 2;
  if (strcmp (argv[1], "wait") == 0)
    announce_and_read ();

  pthread_create (&thread, NULL, block_with_register, NULL);
  pthread_create (&thread, NULL, kept_on_stack, NULL);
  sem_wait (&is_ready);
  sem_wait (&is_ready);

  kept_table ();
  kept_by_interior ();
  kept_in_tls ();
  kept_in_old_block ();
  hidden_in_mapping ();
  hidden_by_epoll ();
  hidden_by_tag ();
  hidden_in_slack ();
  lost_block ();
  lost_list ();
  lost_cycle ();
  lost_with_holder ();
  pthread_create (&thread, NULL, lost_in_ended_thread, NULL);
  pthread_join (thread, NULL);
  scrub ();

  if (strcmp (argv[1], "exit") != 0)
    announce_and_read ();
  while (strcmp (argv[1], "pause") == 0)
    pause ();
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* host MODE: a process to load a module into. It prints its pid, and then waits or works in the way
 * that MODE names, until SIGUSR1. Each SIGUSR2 makes it leak 1000 bytes in leak_on_request(), and
 * print its pid again. It exits with 0 if it has noticed nothing.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__ ((noipa, optimize ("no-optimize-sibling-calls")))
#define CHECK(condition) \
  if (!(condition))      \
  exit ((fprintf (stderr, "failed: %s\n", #condition), 1))

static volatile sig_atomic_t has_signal, is_over, n_requests;
static void *volatile scratch;

static void
on_signal (int number)
{
  has_signal = 1;
  is_over |= number == SIGUSR1;
  n_requests += number == SIGUSR2;
}

FRAME static void
leak_on_request (void)
{
  scratch = malloc (1000);
  scratch = NULL;
}

/* Spins until a signal, with a pattern in every register that it can spare. */
FRAME static void
spin_with_registers (void)
{
  static uint64_t before[16 * 4], after[16 * 4 + 8];
  int n_vectors = 16 * 4;

  for (int i = 0; i < n_vectors; i++)
    before[i] = UINT64_C (0x0123456789abcdef) * (i + 1);

#ifdef __x86_64__
  __asm__ volatile(
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vmovdqu 32*\\n(%0), %%ymm\\n\n .endr\n"
      ".irp n, 8,9,10,11,12,13,14,15\n mov 8*(\\n-8)(%0), %%r\\n\n .endr\n"
      "1: cmpl $0, (%2); je 1b\n"
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vmovdqu %%ymm\\n, 32*\\n(%1)\n .endr\n"
      ".irp n, 8,9,10,11,12,13,14,15\n mov %%r\\n, 512+8*(\\n-8)(%1)\n .endr\n"
      :
      : "S"(before), "D"(after), "a"(&has_signal)
      : "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "memory");
#else
  __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n ldr "
                   "q\\n, [%0, #16*\\n]\n .endr\n"
                   ".irp n, 10,11,12,13,14,15,16,17\n ldr x\\n, [%0, #8*(\\n-10)]\n .endr\n"
                   "1: ldr w9, [%2]; cbz w9, 1b\n"
                   ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n str "
                   "q\\n, [%1, #16*\\n]\n .endr\n"
                   ".irp n, 10,11,12,13,14,15,16,17\n str x\\n, [%1, #512+8*(\\n-10)]\n .endr\n"
                   :
                   : "r"(before), "r"(after), "r"(&has_signal)
                   : "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "memory");
  memcpy (after + 16, before + 16, 16 * sizeof *before);
#endif

  CHECK (memcmp (before, after, sizeof before) == 0);
  CHECK (memcmp (before, after + n_vectors, 8 * sizeof *before) == 0);
}

static int
visit_object (struct dl_phdr_info *info, size_t size, void *data)
{
  for (volatile int i = 0; i < 300; i++)
    continue;
  return 0;
}

/* Is nearly always inside the allocator or the dynamic linker. */
FRAME static void
churn (void)
{
  static void *blocks[64];

  for (unsigned i = 0; !has_signal; i++)
    {
      free (blocks[i % 64]);
      blocks[i % 64] = malloc (1 + i * 2654435761U % 5000);
      if (i % 64 == 0)
        dl_iterate_phdr (visit_object, NULL);
      if (i % 4096 == 0)
        dlclose (dlopen ("libm.so.6", RTLD_NOW));
      for (volatile int j = 0; j < 10; j++)
        continue;
    }
}

/* Waits for a signal, and checks that nothing else ends the call. */
static void
block (const char *mode, const sigset_t *handled)
{
  sigset_t open;
  int poller = epoll_create1 (0);

  sigprocmask (SIG_BLOCK, handled, &open);
  if (!has_signal && strcmp (mode, "epoll") == 0)
    epoll_pwait (poller, &(struct epoll_event){ 0 }, 1, -1, &open);
  else if (!has_signal)
    sigsuspend (&open);

  CHECK (has_signal);
  sigprocmask (SIG_SETMASK, &open, NULL);
  close (poller);
}

static void
run (const char *mode, const sigset_t *handled)
{
  if (strcmp (mode, "registers") == 0)
    {
      errno = 4242;
      spin_with_registers ();
      CHECK (*(volatile int *) &errno == 4242);
    }
  else if (strcmp (mode, "churn") == 0)
    churn ();
  else if (strcmp (mode, "sleep") == 0)
    while (!has_signal)
      {
        CHECK (nanosleep (&(struct timespec){ 0, 50000000 }, NULL) == 0 || has_signal);
      }
  else
    block (mode, handled);
}

int
main (int argc, char **argv)
{
  static char alternate[65536];
  sigset_t handled, mask;
  stack_t stack;

  sigemptyset (&mask);
  sigaddset (&mask, SIGWINCH);
  sigprocmask (SIG_SETMASK, &mask, NULL);
  sigaltstack (&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL);

  sigemptyset (&handled);
  sigaddset (&handled, SIGUSR1);
  sigaddset (&handled, SIGUSR2);
  sigaction (SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
  sigaction (SIGUSR2, &(struct sigaction){ .sa_handler = on_signal }, NULL);

  for (int n_served = 0; argc == 2 && !is_over;)
    {
      has_signal = 0;
      for (; n_served < n_requests; n_served++)
        leak_on_request ();
      dprintf (STDOUT_FILENO, "%d\n", getpid ());
      run (argv[1], &handled);
    }

  sigprocmask (SIG_SETMASK, NULL, &mask);
  sigaltstack (NULL, &stack);
  CHECK (sigismember (&mask, SIGWINCH) && !sigismember (&mask, SIGTERM));
  CHECK (stack.ss_sp == alternate && stack.ss_flags == 0);
  return argc != 2;
}

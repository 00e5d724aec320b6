/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* addressee MILLISECONDS: a child sends signals to this process, whose main thread computes while
 * another one waits. Prints how many went to the wrong thread, or did not name their sender.
 */

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t n_taken, n_wrong;
static int answers[2];
static sem_t created;
static pid_t child;

static void
on_signal (int number, siginfo_t *info, void *context)
{
  n_taken++;
  n_wrong += gettid () != getpid () || info->si_code != SI_USER || info->si_pid != child;
  if (write (answers[1], "", 1) != 1)
    _exit (1);
}

/* A thread that is still starting takes any pending signal, and its creator blocks them meanwhile.
 * So the first is asked for only after both are done.
 */
static void *
rest (void *unused)
{
  sem_wait (&created);
  if (write (answers[1], "", 1) != 1)
    _exit (1);
  for (;;)
    pause ();
}

int
main (int argc, char **argv)
{
  long end = argc > 1 ? strtol (argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;
  pid_t parent = getpid ();
  pthread_t thread;
  char byte;

  sigaction (SIGINT,
             &(struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_NODEFER },
             NULL);
  if (pipe (answers) != 0)
    return 1;

  if ((child = fork ()) == 0)
    {
      close (answers[1]);
      while (read (answers[0], &byte, 1) == 1 && usleep (200) == 0 && kill (parent, SIGINT) == 0)
        continue;
      return 0;
    }

  sem_init (&created, 0, 0);
  pthread_create (&thread, NULL, rest, NULL);
  sem_post (&created);
  while (clock () < end)
    for (int i = 0; i < 100000; i++)
      __asm__ volatile("");

  printf ("%d\n", n_taken > 0 ? n_wrong : -1);
  return 0;
}

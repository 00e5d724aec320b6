/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* wanderer AWAY MS SCRIPT: spins, moves to the cgroup whose cgroup.procs is AWAY, and spins there
 * too, as do a thread and a child. It sleeps and runs SCRIPT there, comes back, and spins again.
 * Each of these takes MS. $HOME_PROCS is the cgroup.procs to come back to.
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static long amount;

#define SPINNER(name)                    \
  static FRAME void *name (void *unused) \
  {                                      \
    SPIN (amount);                       \
    return NULL;                         \
  }

SPINNER (at_home)
SPINNER (away)
SPINNER (away_thread)
SPINNER (away_child)
SPINNER (back)

static FRAME void
away_sleep (void)
{
  usleep (amount * 1000);
}

static void
move_to (const char *path)
{
  int fd = open (path, O_WRONLY | O_CLOEXEC);

  if (fd < 0 || write (fd, "0", 1) != 1)
    exit (1);
  close (fd);
}

int
main (int argc, char **argv)
{
  const char *home = getenv ("HOME_PROCS");
  pthread_t thread;

  if (argc != 4 || home == NULL)
    return 2;

  amount = strtol (argv[2], NULL, 10);
  at_home (NULL);
  move_to (argv[1]);
  away (NULL);
  pthread_create (&thread, NULL, away_thread, NULL);
  pthread_join (thread, NULL);
  if (fork () == 0)
    away_child (NULL), _exit (0);
  wait (NULL);
  away_sleep ();
  if (fork () == 0)
    execl ("/bin/sh", "sh", "-c", argv[3], NULL), _exit (1);
  wait (NULL);
  move_to (home);
  back (NULL);
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Two processes pass a byte to and fro through pipes, and do nothing else. */

#include <sys/wait.h>
#include <unistd.h>

#define N_ROUNDS 100000

int
main (void)
{
  int there[2], back[2];
  char byte = 0;
  pid_t child;

  if (pipe (there) != 0 || pipe (back) != 0 || (child = fork ()) < 0)
    return 1;

  for (int i = 0; i < N_ROUNDS; i++)
    if (child > 0 ? write (there[1], &byte, 1) != 1 || read (back[0], &byte, 1) != 1
                  : read (there[0], &byte, 1) != 1 || write (back[1], &byte, 1) != 1)
      return 1;

  wait (NULL);
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <unistd.h>

/* Says "at the gate", and ends when a byte is written to the named pipe "gate". */
int
main (void)
{
  int gate = open ("gate", O_RDWR);
  char byte;

  return gate < 0 || write (STDOUT_FILENO, "at the gate\n", 12) != 12 || read (gate, &byte, 1) != 1;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands in for pkexec in a guest without polkit. Made set-user-ID, it runs its arguments as root.
 */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int
main (int argc, char **argv)
{
  char uid[16];

  snprintf (uid, sizeof uid, "%u", getuid ());
  if (argc > 1 && setenv ("PKEXEC_UID", uid, 1) == 0 && setuid (0) == 0)
    execv (argv[1], argv + 1);

  perror ("grant");
  return 127;
}

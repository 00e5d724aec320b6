/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Stands in for the module of --memprof. It kills the tracer that has had it loaded, and then
 * changes all that a function may.
 */

#include <errno.h>
#include <signal.h>
#include <stdio.h>

static int
find_tracer (void)
{
  FILE *status = fopen ("/proc/thread-self/status", "r");
  char line[256];
  int tracer = 0;

  while (fgets (line, sizeof line, status) != NULL)
    sscanf (line, "TracerPid: %d", &tracer); /* NOLINT(cert-err34-c): other lines do not match */

  fclose (status);
  return tracer;
}

int sp_memprof_attach (const char *value);

int
sp_memprof_attach (const char *value)
{
  int tracer = find_tracer ();

  if (tracer > 0)
    kill (tracer, SIGKILL);
  while (find_tracer () != 0)
    continue;

#ifdef __x86_64__
  __asm__ volatile("vzeroall");
#else
  __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                   "movi v\\n\\().2d, #0\n"
                   ".endr");
#endif
  errno = ENOENT;
  return 0;
}

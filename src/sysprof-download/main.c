/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* sysprof-download KIND BUILD_ID CACHED_PATH
 *
 * Downloads one file from the servers in DEBUGINFOD_URLS into libdebuginfod's cache. That library
 * takes its servers only from the environment, which a program with threads cannot change, so it
 * gets a process of its own. This prints lines of "DONE TOTAL" bytes, and exits with 0 or an errno.
 * Closing its output cancels it.
 */

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cancelled;

/* Called about once a second even while a server is silent. Non-zero ends the download. */
static int
report_progress (debuginfod_client *client, long done, long total)
{
  cancelled = cancelled || printf ("%ld %ld\n", done, total) < 0 || fflush (stdout) != 0;
  return cancelled;
}

/* libdebuginfod treats a cancelled download as a file that no server has. It leaves an empty file
 * in its cache, which makes later attempts fail.
 */
static void
forget_miss (const char *path)
{
  struct stat info;

  if (stat (path, &info) == 0 && info.st_size == 0)
    unlink (path);
}

int
main (int argc, char **argv)
{
  debuginfod_client *client;
  int result;

  if (argc != 4)
    return EINVAL;

  /* Ctrl+C also reaches the parent, which then closes our output. */
  signal (SIGINT, SIG_IGN);
  signal (SIGPIPE, SIG_IGN);
  if ((client = debuginfod_begin ()) == NULL)
    return ENOMEM;

  debuginfod_set_progressfn (client, report_progress);
  result = (strcmp (argv[1], "executable") == 0
                ? debuginfod_find_executable
                : debuginfod_find_debuginfo) (client, (const unsigned char *) argv[2], 0, NULL);
  debuginfod_end (client);

  if (result < 0 && cancelled)
    forget_miss (argv[3]);

  return result < 0 ? -result : 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* renames pool|main|reuse: works under thread names that change. `reuse` gives one thread id to two
 * threads in turn, and needs a pid namespace of its own.
 */

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

static pid_t last_tid;

static FRAME void
resize (void)
{
  SPIN (200);
}

static FRAME void
encode (void)
{
  SPIN (200);
}

static void
take_name (const char *name)
{
  pthread_setname_np (pthread_self (), name);
}

static void *
run_jobs (void *unused)
{
  take_name ("job-resize");
  resize ();
  take_name ("job) \377\n(encode");
  encode ();
  take_name ("idle");
  return NULL;
}

static void *
run_worker (void *is_second)
{
  take_name ("worker");
  last_tid = gettid ();
  (is_second != NULL ? encode : resize) ();
  return NULL;
}

static void
run_thread (void *(*function) (void *), void *argument)
{
  pthread_t thread;

  pthread_create (&thread, NULL, function, argument);
  pthread_join (thread, NULL);
}

static int
reuse_id (void)
{
  char task[64];
  pid_t first;
  FILE *file;

  run_thread (run_worker, NULL);
  first = last_tid;

  /* The kernel frees the id a moment after it wakes the thread that joins. */
  snprintf (task, sizeof task, "/proc/self/task/%d", first);
  while (access (task, F_OK) == 0)
    sched_yield ();
  SPIN (20);

  if ((file = fopen ("/proc/sys/kernel/ns_last_pid", "w")) == NULL)
    return 1;
  fprintf (file, "%d", first - 1);
  fclose (file);

  run_thread (run_worker, &first);
  return last_tid != first;
}

int
main (int argc, char **argv)
{
  if (strcmp (argv[1], "reuse") == 0)
    return reuse_id ();

  if (strcmp (argv[1], "main") == 0)
    run_jobs (NULL);
  else
    run_thread (run_jobs, NULL);

  return 0;
}

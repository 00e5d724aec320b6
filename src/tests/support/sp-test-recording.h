/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "support/sp-test.h"

/* Recordings go to the file "c", as root or as a user without privilege. */

/* Adds a test twice. Its argument is for prefix_for(). */
void add_for_both_users (const char *path, GTestDataFunc test);

/* The command prefix for that user, or NULL if the test is skipped. */
const char *prefix_for (gconstpointer user);

/* Adds a test for each way in which the default sampler works: as root, as a user with perf_event,
 * and as one without, which needs workloads/deny.c built as ./deny. Its argument is for
 * prefix_for() too.
 */
void add_for_each_default (const char *path, GTestDataFunc test);

/* The command prefix for a user who may not use perf_event, as on Debian's kernel. */
const char *without_perf_event (void);

/* Records, which must succeed, and returns the folded stacks. */
char *record (const char *prefix, const char *arguments);
char *fold (void);

/* The weight of the folded stacks that match the regular expression @pattern. */
double weigh (const char *folded, const char *pattern);

/* A count of `info --json`. */
gint64 count (const char *name);

/* Asserts that @samples at the default rate stand for @ms of CPU time. */
#define assert_samples_for(samples, ms)          \
  G_STMT_START                                   \
  {                                              \
    g_assert_cmpfloat (samples, >=, 0.8 * (ms)); \
    g_assert_cmpfloat (samples, <=, 1.3 * (ms)); \
  }                                              \
  G_STMT_END

/* A command that runs beside the test, with pipes to its standard streams. */
typedef struct
{
  GSubprocess *process;
  GDataInputStream *out;
  GPid pid;
} Job;

Job *job_start (const char *format, ...) G_GNUC_PRINTF (1, 2);
void job_free (Job *self);

/* Reads the next answer of workloads/puppet.c, after giving it @line if that is not NULL. */
GPid job_ask (Job *self, const char *line);

/* Stops it, and waits until each of its threads has stopped. SIGCONT lets it go on. */
void job_suspend (Job *self);

/* Closes its input, and waits for it to end. */
SpTestResult *job_finish (Job *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Job, job_free)

/* Starts `sysprof-cli record` and waits until it samples, which is when its file appears. */
Job *recorder_start (const char *prefix, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Waits until the shell command @condition succeeds. */
void wait_for (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Starts support/serve-ssh, and puts its ssh first on the PATH. The other end has the programs of
 * the current directory on its own PATH. The server ends with the test.
 */
void start_sshd (void);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "record/sp-cli-process.h"
#include "sp-cli-signals.h"

#define MIN_DESCRIPTORS 16
#define MIN_MEMORY_MIB 256

/* Fills the numbers of closed standard streams with placeholders. Otherwise a file that we open
 * could get such a number, and our messages would be written into it. The command still finds those
 * streams closed, and writing to them still fails.
 */
static void
reserve_standard_streams (void)
{
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0)
      open ("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* GLib aborts, or waits for ever, if it cannot start a thread of its own. */
static gboolean
check_memory (int resource, char flag)
{
  struct rlimit limit;

  if (getrlimit (resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return TRUE;

  /* Each further arena of malloc() would reserve 64 MiB. */
  mallopt (M_ARENA_MAX, 1);
  if (limit.rlim_cur >> 20 >= MIN_MEMORY_MIB)
    return TRUE;

  sp_cli_notice (
      "the limit on memory is %u MiB, and recording needs at least %d. Raise it with `ulimit -%c`",
      (guint) (limit.rlim_cur >> 20), MIN_MEMORY_MIB, flag);
  return FALSE;
}

gboolean
sp_cli_check_limits (void)
{
  struct rlimit limit;

  reserve_standard_streams ();

  /* GLib aborts if it cannot open the few descriptors that it needs itself. */
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < MIN_DESCRIPTORS)
    {
      sp_cli_notice ("the limit on open files is %u, and recording needs at least %d. Raise it "
                     "with `ulimit -n`",
                     (guint) limit.rlim_cur, MIN_DESCRIPTORS);
      return FALSE;
    }

  return check_memory (RLIMIT_AS, 'v') && check_memory (RLIMIT_DATA, 'd');
}

int
sp_cli_take_over_signals (int extra)
{
  int fd = -1;

  if (sp_cli_check_limits () && (fd = sp_cli_signals_watch ((const int[]){ extra, 0 })) < 0)
    sp_cli_notice ("cannot watch for signals: %s", g_strerror (errno));
  return fd;
}

void
sp_cli_raise_descriptor_limit (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "record/sp-cli-process.h"
#include "sp-cli-signals.h"

#define MIN_DESCRIPTORS 16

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

gboolean
sp_cli_check_descriptors (void)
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

  return TRUE;
}

int
sp_cli_take_over_signals (int extra)
{
  int fd = -1;

  if (sp_cli_check_descriptors () && (fd = sp_cli_signals_watch ((const int[]){ extra, 0 })) < 0)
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

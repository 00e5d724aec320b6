/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-helper-sandbox.h"

#include <errno.h>
#include <grp.h>
#include <linux/landlock.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sp-helper-filter.h"

/* A Landlock ruleset with no rules denies every access that it handles. Kernels before 5.13 have no
 * Landlock.
 */
static bool
forbid_writing_and_running (void)
{
  const struct landlock_ruleset_attr attr = {
    .handled_access_fs = ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1) &
                         ~(LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR),
  };
  int rules = (int) syscall (SYS_landlock_create_ruleset, &attr, sizeof attr.handled_access_fs, 0);

  if (rules < 0)
    return errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM;

  return syscall (SYS_landlock_restrict_self, rules, 0) == 0 && close (rules) == 0;
}

bool
sp_helper_enter_sandbox (const SpHelperCaller *caller)
{
  /* Change the user first, because that resets the two prctl() settings that follow. */
  return setgroups (caller->n_groups, caller->groups) == 0 &&
         setresgid (caller->gid, caller->gid, caller->gid) == 0 &&
         setresuid (caller->uid, caller->uid, caller->uid) == 0 &&
         prctl (PR_SET_DUMPABLE, 0) == 0 && prctl (PR_SET_PDEATHSIG, SIGKILL) == 0 &&
         prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && forbid_writing_and_running () &&
         sp_helper_filter_system_calls ();
}

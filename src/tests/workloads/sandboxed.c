/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Installs a seccomp filter that kills it for a timer or for a call with no number. Then it spins
 * for 200 ms in its main thread, and as long in a new one.
 */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "spin.h"

#define KILL_FOR(number)                              \
  BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), \
      BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void *
spin (void *unused)
{
  SPIN (200);
  return NULL;
}

int
main (void)
{
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    KILL_FOR (SYS_timer_create),
    KILL_FOR (SYS_timer_delete),
    KILL_FOR (SYS_timer_settime),
    KILL_FOR (-1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  pthread_t thread;

  if (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
             &(struct sock_fprog){ sizeof filter / sizeof *filter, filter }) != 0)
    return 1;

  spin (NULL);
  pthread_create (&thread, NULL, spin, NULL);
  pthread_join (thread, NULL);
  return puts ("done") < 0;
}

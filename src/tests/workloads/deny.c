/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* deny CALL[,CALL...] COMMAND...: runs COMMAND under a seccomp filter that fails those of
 * bpf, perf_event_open, ptrace, process_vm_readv and pidfd_open with EPERM, as a container's may.
 */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int
deny (const char *list, const char *name, unsigned number)
{
  struct sock_filter filter[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };

  return strstr (list, name) == NULL ||
         prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter }) == 0;
}

int
main (int argc, char **argv)
{
  if (argc > 2 && prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      deny (argv[1], "perf_event_open", SYS_perf_event_open) && deny (argv[1], "bpf", SYS_bpf) &&
      deny (argv[1], "ptrace", SYS_ptrace) &&
      deny (argv[1], "process_vm_readv", SYS_process_vm_readv) &&
      deny (argv[1], "pidfd_open", SYS_pidfd_open))
    execvp (argv[2], argv + 2);

  perror ("deny");
  return 1;
}

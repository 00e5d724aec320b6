/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-helper-filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define N_ITEMS(array) (sizeof (array) / sizeof *(array))

#define ALL_BITS (~(scmp_datum_t) 0)
#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY))

/* System calls are listed by name and not by number, because no architecture has them all. */
/* clang-format off */
static const char *const harmless_calls[] = {
  /* Memory */
  "brk", "madvise", "mmap", "mmap2", "mprotect", "mremap", "munmap",

  /* Threads, and their own signals */
  "exit", "exit_group", "futex", "futex_time64", "restart_syscall", "rseq", "rt_sigaction",
  "rt_sigprocmask", "rt_sigreturn", "sched_yield", "set_robust_list", "sigaltstack", "sigreturn",

  /* Time, which includes the CPU clocks of the targets */
  "clock_getres", "clock_getres_time64", "clock_gettime", "clock_gettime64", "clock_nanosleep",
  "clock_nanosleep_time64", "gettimeofday", "nanosleep", "time",

  /* Questions about itself and the system */
  "getcpu", "getcwd", "getegid", "getegid32", "geteuid", "geteuid32", "getgid", "getgid32",
  "getpid", "getppid", "getpriority", "getrandom", "getresgid", "getresgid32", "getresuid",
  "getresuid32", "getrlimit", "getrusage", "gettid", "getuid", "getuid32", "sched_getaffinity",
  "sched_getparam", "sched_getscheduler", "sysinfo", "ugetrlimit", "uname",

  /* Looking at files and at memory */
  "access", "faccessat", "faccessat2", "fstat", "fstat64", "fstatat64", "fstatfs", "fstatfs64",
  "getdents64", "getxattr", "lstat", "lstat64", "newfstatat", "process_vm_readv", "readlink",
  "readlinkat", "stat", "stat64", "statfs", "statfs64", "statx",

  /* Descriptors. The only writable ones that the process has are pipes, memfds and its two sockets.
   */
  "_llseek", "close", "dup", "dup2", "dup3", "epoll_create1", "epoll_ctl", "eventfd2", "fadvise64",
  "ftruncate", "ftruncate64",
  "lseek", "memfd_create", "pipe", "pipe2", "poll", "ppoll", "ppoll_time64", "pread64", "preadv",
  "pwrite64", "pwritev", "read", "readv", "recvmsg", "sendmsg", "write", "writev",
};
/* clang-format on */

/* A system call that is allowed only if (argument & @mask) == @value. */
typedef struct
{
  const char *name;
  unsigned argument;
  scmp_datum_t mask;
  scmp_datum_t value;
} Condition;

static int
allow (scmp_filter_ctx filter, const char *name, unsigned n, const struct scmp_arg_cmp *tests)
{
  int number = seccomp_syscall_resolve_name (name);

  return number >= 0 ? seccomp_rule_add_array (filter, SCMP_ACT_ALLOW, number, n, tests) : 0;
}

static int
allow_conditional_calls (scmp_filter_ctx filter)
{
  const Condition conditions[] = {
    { "open", 1, WRITING_FLAGS, 0 },
    { "openat", 2, WRITING_FLAGS, 0 },

    /* Allow new threads, but not new processes. clone3() is not allowed, because a filter cannot
     * read its flags.
     */
    { "clone", 0, CLONE_THREAD, CLONE_THREAD },

    /* The signal 0 only asks whether a process exists. */
    { "kill", 1, ALL_BITS, 0 },
    { "tgkill", 0, ALL_BITS, getpid () },

    { "prctl", 0, ALL_BITS, PR_GET_NAME },
    { "prctl", 0, ALL_BITS, PR_SET_NAME },
    { "prlimit64", 0, ALL_BITS, 0 },
    { "sched_setattr", 0, ALL_BITS, 0 },
    { "sched_setscheduler", 0, ALL_BITS, 0 },

    { "ioctl", 1, ALL_BITS, PERF_EVENT_IOC_DISABLE },
    { "ioctl", 1, ALL_BITS, PERF_EVENT_IOC_ENABLE },
    { "ioctl", 1, ALL_BITS, PERF_EVENT_IOC_ID },
    { "ioctl", 1, ALL_BITS, PERF_EVENT_IOC_SET_OUTPUT },
    /* For the program and the ring that the parent hands over. */
    { "ioctl", 1, ALL_BITS, PERF_EVENT_IOC_SET_BPF },
    { "bpf", 0, ALL_BITS, BPF_OBJ_GET_INFO_BY_FD },
  };
  int code = 0;

  for (size_t i = 0; code == 0 && i < N_ITEMS (conditions); i++)
    code = allow (filter, conditions[i].name, 1,
                  &SCMP_CMP (conditions[i].argument, SCMP_CMP_MASKED_EQ, conditions[i].mask,
                             conditions[i].value));

  return code != 0 ? code
                   : allow (filter, "setpriority", 2,
                            (const struct scmp_arg_cmp[]){ SCMP_A0 (SCMP_CMP_EQ, PRIO_PROCESS),
                                                           SCMP_A1 (SCMP_CMP_EQ, 0) });
}

/* Allows only harmless fcntl() commands. F_SETOWN and O_ASYNC would make the kernel send signals,
 * and file locks could block other processes.
 */
static int
allow_fcntl (scmp_filter_ctx filter, const char *name)
{
  static const int commands[] = { F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD,      F_GETFL,
                                  F_SETFD, F_GET_SEALS,     F_GETPIPE_SZ, F_SETPIPE_SZ };
  int code = allow (filter, name, 2,
                    (const struct scmp_arg_cmp[]){ SCMP_A1 (SCMP_CMP_EQ, F_SETFL),
                                                   SCMP_A2 (SCMP_CMP_MASKED_EQ, O_ASYNC, 0) });

  for (size_t i = 0; code == 0 && i < N_ITEMS (commands); i++)
    code = allow (filter, name, 1, &SCMP_A1 (SCMP_CMP_EQ, commands[i]));

  return code;
}

bool
sp_helper_filter_system_calls (void)
{
  /* Denied calls fail with ENOSYS, so that a C library that tries a newer call falls back on the
   * older one.
   */
  scmp_filter_ctx filter = seccomp_init (SCMP_ACT_ERRNO (ENOSYS));
  int code = filter != NULL
                 ? seccomp_attr_set (filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS)
                 : -ENOMEM;

  for (size_t i = 0; code == 0 && i < N_ITEMS (harmless_calls); i++)
    code = allow (filter, harmless_calls[i], 0, NULL);

  code = code ?: allow_conditional_calls (filter);
  code = code ?: allow_fcntl (filter, "fcntl");
  code = code ?: allow_fcntl (filter, "fcntl64");
  code = code ?: seccomp_load (filter);

  seccomp_release (filter);
  errno = -code;
  return code == 0;
}

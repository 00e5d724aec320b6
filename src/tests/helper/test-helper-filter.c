/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the seccomp filter of the helper's child lets through. Each call is aimed at the test's own
 * process or files, and would do no harm.
 */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "sp-helper-filter.h"
#include "support/sp-test.h"

#define assert_denied(call)                  \
  G_STMT_START                               \
  {                                          \
    errno = 0;                               \
    g_assert_cmpint ((long) (call), ==, -1); \
    g_assert_cmpint (errno, ==, ENOSYS);     \
  }                                          \
  G_STMT_END

static void
check_under_filter (gconstpointer function)
{
  void (*check) (pid_t other) = function;
  pid_t parent = getpid (), child = fork ();
  int status;

  if (child == 0)
    {
      g_assert_true (sp_helper_filter_system_calls ());
      check (parent);
      _exit (0);
    }

  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_cmpint (status, ==, 0);
}

static void
check_sockets (pid_t other)
{
  int pair[2];

  assert_denied (socket (AF_UNIX, SOCK_STREAM, 0));
  assert_denied (socket (AF_INET, SOCK_DGRAM, 0));
  assert_denied (socketpair (AF_UNIX, SOCK_DGRAM, 0, pair));
  assert_denied (syscall (SYS_io_uring_setup, 1, (guint64[16]){ 0 }));
}

static void
check_other_processes (pid_t other)
{
  static char byte;
  const struct iovec place = { &byte, 1 };
  int ends[2];

  assert_denied (kill (other, SIGURG));
  assert_denied (tgkill (other, other, SIGURG));
  assert_denied (syscall (SYS_tkill, other, SIGURG));
  assert_denied (sigqueue (other, SIGURG, (union sigval){ 0 }));
  assert_denied (syscall (SYS_pidfd_open, other, 0));
  assert_denied (ptrace (PTRACE_SEIZE, other, 0, 0));
  assert_denied (process_vm_writev (other, &place, 1, &place, 1, 0));
  assert_denied (prlimit (other, RLIMIT_CORE, &(struct rlimit){ 0 }, NULL));
  assert_denied (setpriority (PRIO_PROCESS, other, getpriority (PRIO_PROCESS, other)));

  g_assert_no_errno (pipe (ends));
  assert_denied (fcntl (ends[0], F_SETOWN, other));
  assert_denied (fcntl (ends[0], F_SETFL, O_ASYNC));
  assert_denied (ioctl (ends[0], FIOASYNC, &(int){ 1 }));
}

static void
check_files (pid_t other)
{
  assert_denied (open ("file", O_WRONLY | O_CLOEXEC));
  assert_denied (open ("file", O_RDWR | O_CLOEXEC));
  assert_denied (open ("file", O_RDONLY | O_TRUNC | O_CLOEXEC));
  assert_denied (open ("new", O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  assert_denied (truncate ("file", 0));
  assert_denied (chmod ("file", 0666));
  assert_denied (rename ("file", "new"));
  assert_denied (unlink ("file"));
  assert_denied (mkdir ("new", 0700));
}

static void
check_programs (pid_t other)
{
  assert_denied (fork ());
  assert_denied (execl ("/bin/false", "false", NULL));
  assert_denied (unshare (CLONE_FILES));
  assert_denied (syscall (SYS_perf_event_open, NULL, 0, -1, -1, 0));
}

static gpointer
check_in_thread (gpointer other)
{
  check_sockets (0);
  return other;
}

static void
check_what_is_needed (pid_t other)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/stat", other);
  g_autofree char *text = NULL;
  g_autoptr (GDir) dir = g_dir_open ("/proc/self/task", 0, NULL);
  struct timespec time;
  clockid_t clock;

  g_assert_nonnull (g_dir_read_name (dir));
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  g_assert_cmpint (clock_getcpuclockid (other, &clock), ==, 0);
  g_assert_no_errno (clock_gettime (clock, &time));
  g_assert_no_errno (kill (other, 0));
  g_assert_no_errno (raise (SIGURG));
  g_assert_no_errno (setpriority (PRIO_PROCESS, 0, 19));
  g_assert_true (g_thread_join (g_thread_new ("check", check_in_thread, &clock)) == &clock);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("echo text > file");
  g_test_add_data_func ("/helper-filter/no-sockets", check_sockets, check_under_filter);
  g_test_add_data_func ("/helper-filter/no-other-processes", check_other_processes,
                        check_under_filter);
  g_test_add_data_func ("/helper-filter/no-writing", check_files, check_under_filter);
  g_test_add_data_func ("/helper-filter/no-programs", check_programs, check_under_filter);
  g_test_add_data_func ("/helper-filter/what-is-needed", check_what_is_needed, check_under_filter);
  return g_test_run ();
}

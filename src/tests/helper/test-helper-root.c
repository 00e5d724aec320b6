/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the helper's root part opens, and what it refuses. */

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "base/sp-regular-file-private.h"
#include "record/spawn/sp-cgroup-private.h"
#include "sources/perf/sp-perf-wakeups-private.h"
#include "sp-helper-broker.h"
#include "support/sp-test.h"

/* 0 if it gives a descriptor, which must not be one to write a file with. */
static int
ask (SpBrokerRequest request)
{
  sp_autofd int fd = sp_helper_root_answer (&(SpHelperRoot){ 0 }, &request, -1);

  if (fd < 0)
    return errno;

  if (request.type != SP_BROKER_OPEN_EVENT)
    g_assert_cmpint (fcntl (fd, F_GETFL) & O_ACCMODE, ==, O_RDONLY);
  return 0;
}

static void
test_proc_files (void)
{
  g_assert_cmpint (ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, getpid (), .name = "maps" }), ==,
                   0);
  g_assert_cmpint (
      ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, getpid (), getpid (), .name = "syscall" }), ==,
      0);
  g_assert_cmpint (ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, .name = "kallsyms" }), ==, 0);

  g_assert_cmpint (ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, getpid (), .name = "environ" }), ==,
                   EACCES);
  g_assert_cmpint (
      ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, getpid (), .name = "maps/../fd/0" }), ==,
      EACCES);
  g_assert_cmpint (ask ((SpBrokerRequest){ SP_BROKER_OPEN_PROC, .name = "cmdline" }), ==, EACCES);
  g_assert_cmpint (ask ((SpBrokerRequest){ 99 }), ==, EINVAL);
}

static int
ask_for_mapping (const char *path, int protection)
{
  sp_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);
  void *address = mmap (NULL, 4096, protection, MAP_PRIVATE, fd, 0);
  int code;

  g_assert_true (address != MAP_FAILED);
  code = ask ((SpBrokerRequest){ SP_BROKER_OPEN_MAPPED, getpid (), .address = (guintptr) address });
  munmap (address, 4096);
  return code;
}

static void
test_mapped_files (void)
{
  if (!sp_test_require_root ())
    return;

  sp_test_sh ("cp /bin/true program && seq 5000 > text");
  g_assert_cmpint (ask_for_mapping ("program", PROT_READ | PROT_EXEC), ==, 0);
  g_assert_cmpint (ask_for_mapping ("program", PROT_READ), ==, ENOENT);
  g_assert_cmpint (ask_for_mapping ("text", PROT_READ | PROT_EXEC), ==, ENOEXEC);
}

static int
ask_for_event (guint32 type, guint64 sample_type)
{
  return ask ((SpBrokerRequest){
      SP_BROKER_OPEN_EVENT, getpid (), .cpu = -1,
      .attr = { .type = type, .sample_type = sample_type, .disabled = 1, .exclude_kernel = 1 } });
}

static void
test_events (void)
{
  g_assert_cmpint (ask_for_event (PERF_TYPE_SOFTWARE, PERF_SAMPLE_TID), ==, 0);
  g_assert_cmpint (ask_for_event (PERF_TYPE_SOFTWARE, PERF_SAMPLE_REGS_INTR), ==, EACCES);
  g_assert_cmpint (ask_for_event (PERF_TYPE_TRACEPOINT, PERF_SAMPLE_TID), ==, EACCES);
  g_assert_cmpint (ask_for_event (PERF_TYPE_BREAKPOINT, PERF_SAMPLE_TID), ==, EACCES);
}

static void
test_only_one_tracepoint (void)
{
  SpBrokerRequest request = {
    SP_BROKER_OPEN_EVENT, getpid (), .cpu = -1,
    .attr = { .type = PERF_TYPE_TRACEPOINT, .sample_type = PERF_SAMPLE_RAW, .disabled = 1 }
  };
  SpWakingFormat format;

  if (!sp_test_require_root ())
    return;

  g_assert_true (sp_waking_format_read (&format));
  g_assert_cmpint (ask ((SpBrokerRequest){ SP_BROKER_OPEN_WAKING_FORMAT }), ==, 0);
  request.attr.config = format.id;
  g_assert_cmpint (ask (request), ==, 0);
  request.attr.config = format.id - 1;
  g_assert_cmpint (ask (request), ==, EACCES);
  g_assert_cmpint (ask_for_event (PERF_TYPE_SOFTWARE, PERF_SAMPLE_RAW), ==, EACCES);
}

/* No PMU has these types, so the kernel answers ENOENT to those that get through. */
static void
test_kinds_of_core (void)
{
  if (!sp_test_require_root ())
    return;

  if (!g_test_subprocess ())
    {
      g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
      g_test_trap_assert_passed ();
      return;
    }

  sp_test_sh ("mkdir pmus; cd pmus; mkdir cpu_atom kprobe; echo 1 > cpu_atom/cpus;"
              "echo 1000 > cpu_atom/type; echo 1001 > kprobe/type");
  g_assert_no_errno (unshare (CLONE_NEWNS));
  g_assert_no_errno (mount ("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
  g_assert_no_errno (mount ("pmus", "/sys/bus/event_source/devices", "none", MS_BIND, NULL));

  g_assert_cmpint (ask_for_event (1000, PERF_SAMPLE_TID), ==, ENOENT);
  g_assert_cmpint (ask_for_event (1001, PERF_SAMPLE_TID), ==, EACCES);
}

static int
ask_to_confine (SpHelperRoot *root, pid_t pid)
{
  sp_autofd int fd = sp_helper_root_answer (root, &(SpBrokerRequest){ SP_BROKER_CONFINE, pid }, -1);

  return fd >= 0 ? 0 : errno;
}

static void
test_only_the_callers_child_is_confined (void)
{
  SpHelperRoot root = { getpid (), getuid () };
  g_autofree char *given = NULL;
  pid_t child;

  if (!sp_test_require_root ())
    return;

  if ((child = fork ()) == 0)
    _exit (pause ());

  /* Its cgroup is one that was given to a user. */
  given = sp_cgroup_create_child ();
  g_assert_true (sp_cgroup_add_process (given, child));
  g_assert_no_errno (chown (given, 65534, 65534));

  g_assert_cmpint (ask_to_confine (&root, getpid ()), ==, EACCES);
  g_assert_cmpint (ask_to_confine (&root, 0), ==, EACCES);
  g_assert_cmpint (ask_to_confine (&(SpHelperRoot){ 0, getuid () }, child), ==, EACCES);
  g_assert_cmpint (ask_to_confine (&(SpHelperRoot){ getpid (), 65534 }, child), ==, EACCES);

  g_assert_cmpint (ask_to_confine (&root, child), ==, 0);
  g_assert_cmpint (ask_to_confine (&root, child), ==, EBUSY);
  sp_test_sh ("cd %s/sysprof-sp-* && grep -qx %d cgroup.procs && "
              "[ $(stat -c %%u . cgroup.procs | uniq) = 65534 ]",
              given, child);

  sp_helper_root_release (&root);
  sp_test_sh ("cd %s && grep -qx %d cgroup.procs && ! ls -d sysprof-sp-*", given, child);

  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
  sp_cgroup_remove (given);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/helper-root/proc-files", test_proc_files);
  g_test_add_func ("/helper-root/mapped-files", test_mapped_files);
  g_test_add_func ("/helper-root/events", test_events);
  g_test_add_func ("/helper-root/only-one-tracepoint", test_only_one_tracepoint);
  g_test_add_func ("/helper-root/kinds-of-core", test_kinds_of_core);
  g_test_add_func ("/helper-root/only-the-callers-child-is-confined",
                   test_only_the_callers_child_is_confined);
  return g_test_run ();
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/sp-regular-file-private.h"
#include "process/sp-procfs-private.h"
#include "record/sp-timer-private.h"
#include "record/spawn/sp-child-private.h"
#include "record/spawn/sp-leader-private.h"
#include "record/spawn/sp-process-tree-private.h"
#include "record/spawn/sp-spawnable-private.h"

#define GRACE_USEC (2 * G_USEC_PER_SEC)
/* How long to wait after SIGKILL. A killed process takes a moment to go, but one that is stuck in
 * the kernel may never do so.
 */
#define KILL_USEC (G_USEC_PER_SEC / 2)
#define GRACE_POLL_MS 20
#define EXIT_POLL_MS 5

struct _SpChild
{
  GPid pid;    /* 0 once reaped */
  GPid leader; /* 0 once reaped */
  gboolean has_terminal;
  int channel;
  gboolean released;
  char *program;
  char *cwd;

  int pidfd;
  GSource *watch;
  SpChildExitFunc on_exit;
  gpointer user_data;
  int wait_status;
  SpCpuTimes cpu_time;

  SpProcessTree *terminating;
  GSource *grace_timer;
  gint64 grace_end;
};

typedef enum
{
  STEP_DESCRIPTORS,
  STEP_CHDIR,
  STEP_EXEC,
} Step;

typedef struct
{
  Step step;
  int code;
} Failure;

typedef struct
{
  int channel;
  SpSpawnable *spawnable;
} Launch;

static struct
{
  gboolean is_set;
  sigset_t ignored;
  sigset_t blocked;
} remembered;

void
sp_child_remember_signals (void)
{
  struct sigaction action;

  remembered.is_set = TRUE;
  pthread_sigmask (SIG_SETMASK, NULL, &remembered.blocked);
  sigemptyset (&remembered.ignored);
  for (int number = 1; number < NSIG; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      sigaddset (&remembered.ignored, number);
}

/* From here to exec, only async-signal-safe calls: other threads may have held locks at fork. */

static gboolean
place_descriptors (SpFdMapping *fds, guint n_fds, int *channel)
{
  int above = 3;

  /* One mapping's target may be another's source, so all move out of the way first. */
  for (guint i = 0; i < n_fds; i++)
    above = MAX (above, fds[i].child_fd + 1);

  if (*channel < above)
    {
      int moved = fcntl (*channel, F_DUPFD_CLOEXEC, above);

      if (moved < 0)
        return FALSE;
      *channel = moved;
    }

  for (guint i = 0; i < n_fds; i++)
    if (fcntl (fds[i].fd, F_SETFD, FD_CLOEXEC) != 0 ||
        (fds[i].fd = fcntl (fds[i].fd, F_DUPFD_CLOEXEC, above)) < 0)
      return FALSE;

  for (guint i = 0; i < n_fds; i++)
    if (dup2 (fds[i].fd, fds[i].child_fd) < 0)
      return FALSE;

  return TRUE;
}

static gboolean
inherits_ignored (int number)
{
  struct sigaction action;

  if (remembered.is_set)
    return sigismember (&remembered.ignored, number) == 1;

  /* Ignored signals stay so, as under `nohup`, except SIGPIPE, which GIO ignores for itself. */
  return number != SIGPIPE && sigaction (number, NULL, &action) == 0 &&
         action.sa_handler == SIG_IGN;
}

static void
reset_signals (void)
{
  sigset_t none;

  for (int number = 1; number < NSIG; number++)
    sigaction (number,
               &(struct sigaction){ .sa_handler = inherits_ignored (number) ? SIG_IGN : SIG_DFL },
               NULL);

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, remembered.is_set ? &remembered.blocked : &none, NULL);
}

static int
run_child (void *data)
{
  const Launch *launch = data;
  char **argv = (char **) sp_spawnable_get_argv (launch->spawnable);
  const char *cwd = sp_spawnable_get_cwd (launch->spawnable);
  guint n_fds;
  SpFdMapping *fds = (SpFdMapping *) sp_spawnable_get_fds (launch->spawnable, &n_fds);
  int channel = launch->channel;
  GPid pid = getpid ();
  Failure failure;
  char go;

  /* Under Yama only an ancestor may ptrace a process, but the sampler's tracer is a sibling of this
   * one. So allow the recorder and its descendants to attach until we are released.
   */
  prctl (PR_SET_PTRACER, getppid ());
  if (send (channel, &pid, sizeof pid, MSG_NOSIGNAL) != sizeof pid ||
      TEMP_FAILURE_RETRY (read (channel, &go, 1)) != 1)
    _exit (125);
  prctl (PR_SET_PTRACER, 0);
  sp_leader_give_foreground (sp_spawnable_get_terminal (launch->spawnable));

  reset_signals ();

  if (!place_descriptors (fds, n_fds, &channel))
    failure.step = STEP_DESCRIPTORS;
  else if (cwd != NULL && chdir (cwd) != 0)
    failure.step = STEP_CHDIR;
  else
    {
      /* execvpe() would search our PATH instead of the command's. */
      environ = (char **) sp_spawnable_get_environ (launch->spawnable);
      execvp (argv[0], argv);
      failure.step = STEP_EXEC;
    }

  failure.code = errno;
  send (channel, &failure, sizeof failure, MSG_NOSIGNAL);
  _exit (127);
}

static gboolean
set_killed_error (const char *program, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s was killed before it could start",
               program);
  return FALSE;
}

SpChild *
sp_child_new_held (SpSpawnable *spawnable, GError **error)
{
  char **argv = (char **) sp_spawnable_get_argv (spawnable);
  SpChild *self;
  int channel[2];
  GPid leader, pid = 0;
  int code;

  if (argv[0] == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "there is no command to run");
      return NULL;
    }

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
    {
      sp_set_errno_error (error, errno, "cannot start %s", argv[0]);
      return NULL;
    }

  leader = sp_leader_start (run_child, &(Launch){ channel[1], spawnable },
                            sp_spawnable_get_terminal (spawnable), channel[0]);
  code = errno;
  close (channel[1]);

  /* The child tells its pid once it has allowed tracing. */
  if (leader < 0 || TEMP_FAILURE_RETRY (recv (channel[0], &pid, sizeof pid, MSG_WAITALL)) <= 0)
    {
      close (channel[0]);
      if (leader < 0 || (code = sp_leader_end (leader)) != 0)
        sp_set_errno_error (error, code, "cannot start %s", argv[0]);
      else
        set_killed_error (argv[0], error);
      return NULL;
    }

  self = g_new0 (SpChild, 1);
  self->pid = pid;
  self->leader = leader;
  self->has_terminal = sp_spawnable_get_terminal (spawnable) >= 0;
  self->channel = channel[0];
  self->pidfd = -1;
  self->program = g_strdup (argv[0]);
  self->cwd = g_strdup (sp_spawnable_get_cwd (spawnable));
  return self;
}

GPid
sp_child_get_pid (SpChild *self)
{
  return self->pid;
}

SpCpuTimes
sp_child_get_cpu_time (SpChild *self)
{
  return self->cpu_time;
}

static gint64
sum_usage (const struct rusage *usage)
{
  struct timeval sum;

  timeradd (&usage->ru_utime, &usage->ru_stime, &sum);
  return sum.tv_sec * G_GINT64_CONSTANT (1000000000) + sum.tv_usec * 1000;
}

static void
set_failure_error (SpChild *self, const Failure *failure, GError **error)
{
  const char *cause = g_strerror (failure->code);

  if (failure->step == STEP_DESCRIPTORS)
    sp_set_errno_error (error, failure->code, "cannot pass descriptors to %s", self->program);
  else if (failure->step == STEP_CHDIR)
    g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_CHDIR, "cannot run %s in %s: %s",
                 self->program, self->cwd, cause);
  else if (failure->code != ENOENT)
    g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "cannot run %s: %s", self->program,
                 cause);
  else
    {
      if (strchr (self->program, '/') == NULL)
        cause = "command not found";
      else if (self->cwd == NULL && access (self->program, F_OK) == 0)
        cause = "its interpreter was not found";
      g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT, "cannot run %s: %s", self->program,
                   cause);
    }
}

static void
report_exit_if_done (SpChild *self)
{
  if (self->pid == 0 && self->grace_timer == NULL)
    self->on_exit (self->wait_status, self->user_data);
}

/* Reaps the child if it has ended, and returns whether it is gone.
 *
 * A plain wait would also consume the ptrace stops that the suspend sampler waits for, so this
 * first looks with WNOWAIT. GLib's child watch does not do that, and may install a signal handler.
 */
static gboolean
reap (SpChild *self, int options)
{
  siginfo_t info = { 0 };

  if (TEMP_FAILURE_RETRY (waitid (P_PID, self->pid, &info, WEXITED | WNOWAIT | options)) != 0)
    self->wait_status = -1;
  else if (info.si_pid == 0 || info.si_code == CLD_TRAPPED)
    return FALSE;
  else
    {
      struct rusage usage = { 0 };

      self->cpu_time.own = sp_read_process_clock (self->pid, SP_CLOCK_EXACT);
      self->cpu_time.system = sp_read_process_system_time (self->pid);
      wait4 (self->pid, &self->wait_status, 0, &usage);
      self->cpu_time.children = MAX (sum_usage (&usage) - self->cpu_time.own, 0);
      self->cpu_time.peak_resident = (gint64) usage.ru_maxrss * 1024;
    }

  self->pid = 0;
  return TRUE;
}

static gboolean
on_poll (gpointer user_data)
{
  if (!reap (user_data, WNOHANG))
    return G_SOURCE_CONTINUE;

  report_exit_if_done (user_data);
  return G_SOURCE_REMOVE;
}

static gboolean
on_pidfd_ready (int fd, GIOCondition condition, gpointer user_data)
{
  return on_poll (user_data);
}

static void
watch_child (SpChild *self)
{
  if ((self->pidfd = (int) syscall (SYS_pidfd_open, self->pid, 0)) < 0)
    {
      self->watch = sp_timer_add (EXIT_POLL_MS, on_poll, self);
      return;
    }

  self->watch = g_unix_fd_source_new (self->pidfd, G_IO_IN);
  g_source_set_callback (self->watch, G_SOURCE_FUNC (on_pidfd_ready), self, NULL);
  g_source_attach (self->watch, g_main_context_get_thread_default ());
}

gboolean
sp_child_check_held (SpChild *self, GError **error)
{
  SpProcStat stat;

  return self->released || !sp_procfs_read_stat (NULL, self->pid, 0, &stat, NULL) ||
         !stat.exiting || set_killed_error (self->program, error);
}

static void
end_leader (SpChild *self)
{
  if (self->leader != 0)
    sp_leader_end (self->leader);
  self->leader = 0;
}

gboolean
sp_child_release (SpChild *self, SpChildExitFunc on_exit, gpointer user_data, GError **error)
{
  Failure failure;

  if (send (self->channel, "", 1, MSG_NOSIGNAL) != 1)
    return set_killed_error (self->program, error);

  self->released = TRUE;

  /* A successful exec closes the other end. */
  if (TEMP_FAILURE_RETRY (recv (self->channel, &failure, sizeof failure, MSG_WAITALL)) ==
      sizeof failure)
    {
      set_failure_error (self, &failure, error);
      return FALSE;
    }

  if (!self->has_terminal)
    end_leader (self);

  sp_clear_fd (&self->channel);
  self->on_exit = on_exit;
  self->user_data = user_data;
  watch_child (self);
  return TRUE;
}

static gboolean
check_terminating (gpointer user_data)
{
  SpChild *self = user_data;

  if (sp_process_tree_is_alive (self->terminating))
    {
      gint64 now = g_get_monotonic_time ();

      if (now >= self->grace_end)
        sp_process_tree_signal (self->terminating, SIGKILL);
      if (now < self->grace_end + KILL_USEC)
        return G_SOURCE_CONTINUE;
    }

  sp_timer_clear (&self->grace_timer);
  report_exit_if_done (self);
  return G_SOURCE_REMOVE;
}

gboolean
sp_child_send_signal (SpChild *self, int number)
{
  return self->pid != 0 && kill (self->pid, number) == 0;
}

void
sp_child_terminate (SpChild *self)
{
  if (self->pid == 0 || self->terminating != NULL)
    return;

  self->terminating = sp_process_tree_new (self->pid);
  sp_process_tree_signal (self->terminating, SIGTERM);
  self->grace_end = g_get_monotonic_time () + GRACE_USEC;
  self->grace_timer = sp_timer_add (GRACE_POLL_MS, check_terminating, self);
}

void
sp_child_free (SpChild *self)
{
  gboolean was_released = self->watch != NULL;

  sp_timer_clear (&self->watch);
  sp_timer_clear (&self->grace_timer);

  if (self->pid != 0)
    reap (self, WNOHANG);

  if (self->pid != 0 && was_released && self->terminating == NULL)
    self->terminating = sp_process_tree_new (self->pid);
  if (self->terminating != NULL)
    sp_process_tree_signal (self->terminating, SIGKILL);
  if (self->pid != 0 && kill (self->pid, SIGKILL) == 0)
    while (!reap (self, 0))
      continue;

  end_leader (self);
  g_clear_pointer (&self->terminating, sp_process_tree_free);
  sp_clear_fd (&self->channel);
  sp_clear_fd (&self->pidfd);
  g_free (self->program);
  g_free (self->cwd);
  g_free (self);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* pkexec starts this program as root, with the caller's socket as standard input. The root process
 * never reads from that socket. An unprivileged child does, and asks the root process for the
 * descriptors that it needs.
 */

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sp-packet-private.h"
#include "sp-helper-broker.h"
#include "sp-helper-sandbox.h"
#include "sp-helper-session.h"

#define CALLER STDIN_FILENO

/* The child needs high limits: it maps the perf ring buffers, and holds a descriptor for each
 * thread and CPU.
 */
static void
raise_limit (int resource)
{
  struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

  if (setrlimit (resource, &limit) != 0 && getrlimit (resource, &limit) == 0)
    setrlimit (resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static bool
answer (SpHelperRoot *root, int socket)
{
  SpBrokerRequest request;
  int cgroup, fd, code;
  bool sent;

  if (sp_packet_receive (socket, &request, sizeof request, &cgroup) != sizeof request)
    return false;

  fd = sp_helper_root_answer (root, &request, cgroup);
  code = fd >= 0 ? 0 : errno;
  sent = sp_packet_send (socket, &code, sizeof code, fd);

  if (fd >= 0)
    close (fd);
  if (cgroup >= 0)
    close (cgroup);
  return sent;
}

int
main (int argc, char **argv)
{
  int type = 0, sockets[2], status = 0;
  SpHelperCaller caller;
  SpHelperRoot root;
  struct pollfd fds[2];
  pid_t child;

  getsockopt (CALLER, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
  if (argc != 1 || type != SOCK_SEQPACKET || geteuid () != 0)
    {
      fputs ("sysprof-helper: only the profiler starts this, through pkexec\n", stderr);
      return 2;
    }

  /* The helper exits when the socket closes. It must not be ended by signals from the caller's
   * terminal, or by the exit of the thread that started it.
   */
  setsid ();
  prctl (PR_SET_PDEATHSIG, 0);
  signal (SIGINT, SIG_IGN);
  signal (SIGPIPE, SIG_IGN);
  umask (022);
  raise_limit (RLIMIT_MEMLOCK);
  raise_limit (RLIMIT_NOFILE);

  sp_helper_caller_init (&caller, CALLER);
  root = (SpHelperRoot){ caller.pid, caller.uid };

  /* HOME is set so that GLib does not look the user up in the password database. */
  if (clearenv () != 0 || setenv ("HOME", "/nonexistent", 1) != 0 || chdir ("/") != 0 ||
      socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 || (child = fork ()) < 0)
    {
      perror ("sysprof-helper: cannot start");
      return 1;
    }

  close (sockets[child == 0 ? 0 : 1]);
  if (child == 0)
    {
      if (!sp_helper_enter_sandbox (&caller))
        {
          perror ("sysprof-helper: cannot give up its privilege");
          _exit (1);
        }

      sp_helper_use_broker (sockets[1]);
      _exit (sp_helper_serve (CALLER));
    }

  fds[0] = (struct pollfd){ sockets[0], POLLIN };
  fds[1] = (struct pollfd){ CALLER, POLLRDHUP };
  while (TEMP_FAILURE_RETRY (poll (fds, 2, -1)) > 0 && fds[1].revents == 0 &&
         answer (&root, sockets[0]))
    continue;

  kill (child, SIGKILL);
  waitpid (child, &status, 0);
  sp_helper_root_release (&root);
  return WIFEXITED (status) ? WEXITSTATUS (status) : 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* fragile SCENE MS [quiet|noisy|crowded]: does things that a stop or a signal would disturb, for
 * that many milliseconds. It prints every distinct outcome once, so an undisturbed run always
 * prints the same. "noisy" sends it signals that it ignores, and "crowded" adds a busy thread to
 * that.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define SIZE (1 << 20)
#define MAX_OUTCOMES 256

static unsigned char pattern[SIZE], buffer[SIZE];
static char outcomes[MAX_OUTCOMES][64];
static int n_outcomes;
static long long end;

static long long
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void
note (const char *what, long result)
{
  char text[sizeof *outcomes];

  snprintf (text, sizeof *outcomes, "%s %ld errno %d", what, result, result < 0 ? errno : 0);
  for (int i = 0; i < n_outcomes; i++)
    if (strcmp (outcomes[i], text) == 0)
      return;

  /* A signal handler may call this in the middle of another call. */
  if (n_outcomes < MAX_OUTCOMES - 1)
    memcpy (outcomes[__atomic_fetch_add (&n_outcomes, 1, __ATOMIC_RELAXED)], text, sizeof text);
}

static void
read_devices (void)
{
  int random = open ("/dev/urandom", O_RDONLY), zero = open ("/dev/zero", O_RDONLY);
  struct iovec parts[] = { { buffer, 1000 }, { buffer + 1000, SIZE - 1000 } };

  do
    {
      note ("read", read (random, buffer, SIZE));
      note ("readv", readv (random, parts, 2));
      note ("getrandom", getrandom (buffer, SIZE, 0));
      note ("pread", pread (zero, buffer, SIZE, 0));
    }
  while (now_ns () < end);
}

/* Forks a reader of @ends[0] that checks every byte, and exits with 0 if all were right. */
static pid_t
fork_reader (const int ends[2])
{
  pid_t pid = fork ();
  ssize_t n_read;
  size_t at = 0;

  if (pid != 0)
    {
      close (ends[0]);
      return pid;
    }

  close (ends[1]);
  while ((n_read = read (ends[0], buffer, SIZE - at < 20000 ? SIZE - at : 20000)) > 0)
    {
      if (memcmp (buffer, pattern + at, n_read) != 0)
        _exit (1);
      at = (at + n_read) % SIZE;
    }
  _exit (at != 0);
}

static void
finish_reader (pid_t pid, int fd)
{
  int status = -1;

  close (fd);
  waitpid (pid, &status, 0);
  note ("reader", status);
}

static struct iovec pattern_parts[] = { { pattern, 70000 },
                                        { pattern + 70000, 0 },
                                        { pattern + 70000, SIZE - 70000 } };

static void
write_pipe (void)
{
  int ends[2];
  pid_t reader = pipe (ends) == 0 ? fork_reader (ends) : -1;

  do
    {
      note ("write", write (ends[1], pattern, SIZE));
      note ("writev", writev (ends[1], pattern_parts, 3));
    }
  while (now_ns () < end);

  finish_reader (reader, ends[1]);
}

static void
write_socket (void)
{
  int ends[2], file = memfd_create ("pattern", 0);
  pid_t reader = socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork_reader (ends) : -1;

  note ("fill", write (file, pattern, SIZE));
  do
    {
      struct mmsghdr messages[] = { { { .msg_iov = pattern_parts, .msg_iovlen = 3 } },
                                    { { .msg_iov = pattern_parts, .msg_iovlen = 3 } } };

      note ("sendmmsg", sendmmsg (ends[1], messages, 2, 0));
      note ("lengths", messages[0].msg_len + messages[1].msg_len);
      note ("send", send (ends[1], pattern, SIZE, 0));
      note ("sendmsg",
            sendmsg (ends[1], &(struct msghdr){ .msg_iov = pattern_parts, .msg_iovlen = 3 }, 0));
      note ("sendfile", sendfile (ends[1], file, &(off_t){ 0 }, SIZE));
    }
  while (now_ns () < end);

  finish_reader (reader, ends[1]);
}

/* A splice moves what its pipe holds, here 64 KiB, into a socket that takes less at once. */
static void
splice_to_socket (void)
{
  int ends[2], through[2];
  pid_t reader = socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork_reader (ends) : -1;

  setsockopt (ends[1], SOL_SOCKET, SO_SNDBUF, &(int){ 4096 }, sizeof (int));
  note ("pipe", pipe (through));
  do
    for (size_t at = 0; at < SIZE; at += 65536)
      {
        note ("fill", write (through[1], pattern + at, 65536));
        note ("splice", splice (through[0], NULL, ends[1], NULL, SIZE, 0));
      }
  while (now_ns () < end);

  finish_reader (reader, ends[1]);
}

static void
exchange_datagrams (void)
{
  struct mmsghdr messages[64];
  struct iovec parts[64];
  int ends[2];
  pid_t echo = socketpair (AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork () : -1;

  /* The child takes 64 messages one by one, and then sends them back one by one. */
  close (ends[echo == 0]);
  while (echo == 0)
    for (size_t i = 0; i < 128; i++)
      if ((i < 64 ? read (ends[0], buffer + i * 16384, 16384)
                  : write (ends[0], buffer + (i - 64) * 16384, 16384)) != 16384)
        _exit (0);

  do
    for (int is_back = 0; is_back < 2; is_back++)
      {
        for (size_t i = 0; i < 64; i++)
          {
            parts[i] = (struct iovec){ (is_back ? buffer : pattern) + i * 16384, 16384 };
            messages[i].msg_hdr = (struct msghdr){ .msg_iov = &parts[i], .msg_iovlen = 1 };
          }

        if (is_back)
          note ("recvmmsg", recvmmsg (ends[1], messages, 64, 0, NULL));
        else
          note ("sendmmsg", sendmmsg (ends[1], messages, 64, 0));
      }
  while (now_ns () < end);

  note ("bytes differ", memcmp (buffer, pattern, SIZE) != 0);
  finish_reader (echo, ends[1]);
}

/* Nothing completes, so each wait must end by its timeout. A kernel may refuse either interface. */
static void
wait_for_completions (void)
{
  struct timespec timeout = { 0, 12000000 };
  struct __kernel_timespec ring_timeout = { 0, 12000000 };
  struct io_uring_getevents_arg extension = { .ts = (size_t) &ring_timeout };
  long ring = syscall (SYS_io_uring_setup, 4, &(struct io_uring_params){ 0 });
  aio_context_t context = 0;
  struct io_event event;

  note ("io_setup", syscall (SYS_io_setup, 4, &context));
  do
    {
      long long start = now_ns ();

      note ("io_getevents", syscall (SYS_io_getevents, context, 1, 1, &event, &timeout));
      note ("io_uring_enter",
            syscall (SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                     &extension, sizeof extension));
      note ("early", now_ns () - start < 24000000);
      SPIN (5);
    }
  while (now_ns () < end);
}

/* The kernel sends SIGCHLD, which this program ignores, while it waits for something else. */
static void
outlast_children (void)
{
  int poller = epoll_create1 (0);
  struct epoll_event event;

  do
    {
      pid_t child = fork ();

      if (child == 0)
        _exit (usleep (2000));

      note ("epoll_wait", epoll_wait (poller, &event, 1, 6));
      note ("reaped", waitpid (child, NULL, 0) == child);
    }
  while (now_ns () < end);
}

/* A read of @ends[1] waits for @least bytes, or until they pause for so many @tenths of a second.
 */
static void
open_terminal (int ends[2], int least, int tenths)
{
  struct termios modes;

  ends[0] = posix_openpt (O_RDWR | O_NOCTTY);
  unlockpt (ends[0]);
  ends[1] = open (ptsname (ends[0]), O_RDWR | O_NOCTTY);
  tcgetattr (ends[1], &modes);
  cfmakeraw (&modes);
  modes.c_cc[VMIN] = least;
  modes.c_cc[VTIME] = tenths;
  tcsetattr (ends[1], TCSANOW, &modes);
}

static void
write_terminal (void)
{
  int ends[2];
  pid_t reader;

  open_terminal (ends, 1, 0);
  reader = fork_reader (ends);

  do
    note ("write", write (ends[1], pattern, SIZE));
  while (now_ns () < end);

  finish_reader (reader, ends[1]);
}

static void
receive_all (void)
{
  struct iovec parts[] = { { buffer, 5000 }, { buffer + 5000, SIZE - 5000 } };
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) == 0 && fork () == 0)
    {
      close (ends[0]);
      while (send (ends[1], pattern, SIZE, MSG_NOSIGNAL) == SIZE)
        continue;
      _exit (0);
    }

  do
    {
      note ("recv", recv (ends[0], buffer, SIZE, MSG_WAITALL));
      note ("bytes differ", memcmp (buffer, pattern, SIZE) != 0);
      note ("recvmsg",
            recvmsg (ends[0], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_WAITALL));
      note ("bytes differ", memcmp (buffer, pattern, SIZE) != 0);
    }
  while (now_ns () < end);
}

/* Forks a child that answers each byte from @ends[1] with eight, slowly and one by one. */
static void
fork_dripper (const int ends[2])
{
  if (fork () != 0)
    return;

  close (ends[1]);
  while (read (ends[0], buffer, 1) == 1)
    for (int i = 0; i < 8; i++)
      if (usleep (500) != 0 || write (ends[0], pattern + i, 1) != 1)
        _exit (1);
  _exit (0);
}

/* These reads have room for more, but wait for eight bytes. */
static void
read_at_least (void)
{
  struct iovec parts[] = { { buffer, 3 }, { buffer + 3, 100 } };
  int terminal[2], patient[2], hasty[2], sockets[2];

  open_terminal (hasty, 20, 1);
  note ("burst", write (hasty[0], pattern, 8));
  note ("burst read", read (hasty[1], buffer, 100));

  open_terminal (terminal, 8, 0);
  fork_dripper (terminal);
  open_terminal (patient, 8, 100);
  fork_dripper (patient);
  socketpair (AF_UNIX, SOCK_STREAM, 0, sockets);
  setsockopt (sockets[1], SOL_SOCKET, SO_RCVLOWAT, &(int){ 8 }, sizeof (int));
  fork_dripper (sockets);

  do
    for (int way = 0; way < 5; way++)
      {
        int fd = way < 2 ? terminal[1] : way < 4 ? sockets[1] : patient[1];

        memset (buffer, 0, 8);
        note ("ask", write (fd, "?", 1));
        note ("got", way == 1   ? readv (fd, parts, 2)
                     : way == 3 ? recv (fd, buffer, 100, 0)
                                : read (fd, buffer, 100));
        note ("bytes differ", memcmp (buffer, pattern, 8) != 0);
      }
  while (now_ns () < end);
}

/* None of these calls restarts by itself. Each must end by its timeout, and not before it. */
static void
wait_with_timeouts (void)
{
  const struct timespec timeout = { 0, 12000000 };
  int poller = epoll_create1 (0), semaphore = semget (IPC_PRIVATE, 1, 0600), ends[2];
  struct epoll_event event;
  sigset_t set;

  sigemptyset (&set);
  sigaddset (&set, SIGUSR1);
  socketpair (AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt (ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 12000 },
              sizeof (struct timeval));

  do
    {
      long long start = now_ns ();

      note ("epoll_wait", epoll_wait (poller, &event, 1, 12));
      note ("early", now_ns () - start < 12000000);
      note ("sigtimedwait", sigtimedwait (&set, NULL, &timeout));
      note ("semtimedop", semtimedop (semaphore, &(struct sembuf){ 0, -1, 0 }, 1, &timeout));
      note ("recv", recv (ends[0], buffer, 1, 0));
      note ("nanosleep", nanosleep (&timeout, NULL));
      SPIN (5);
    }
  while (now_ns () < end);

  semctl (semaphore, 0, IPC_RMID);
}

static void
note_signal (int number)
{
  note ("handled", number);
}

/* No signal may reach a program that handles them all, or one that waits for them all. */
static void
watch_signals (void)
{
  struct signalfd_siginfo info;
  sigset_t all, pending;
  int fd;

  sigfillset (&all);
  fd = signalfd (-1, &all, SFD_NONBLOCK);
  for (int number = 1; number < NSIG; number++)
    sigaction (number, &(struct sigaction){ .sa_handler = note_signal }, NULL);

  do
    {
      SPIN (10);
      sigprocmask (SIG_BLOCK, &all, NULL);
      SPIN (10);
      sigpending (&pending);
      for (int number = 1; number < NSIG; number++)
        note ("pending", sigismember (&pending, number) == 1 ? number : 0);
      note ("signalfd", read (fd, &info, sizeof info));
      sigprocmask (SIG_UNBLOCK, &all, NULL);
    }
  while (now_ns () < end);
}

/* A signal with a handler must still interrupt, whatever else arrives. */
static void
be_interrupted (void)
{
  struct itimerval again = { { 0, 8000 }, { 0, 8000 } };
  int poller = epoll_create1 (0), ends[2];
  struct epoll_event event;

  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = note_signal }, NULL);
  setitimer (ITIMER_REAL, &again, NULL);

  do
    {
      note ("epoll_wait", epoll_wait (poller, &event, 1, -1));
      note ("pipe", pipe (ends));
      note ("write is cut", write (ends[1], pattern, SIZE) < SIZE);
      close (ends[0]);
      close (ends[1]);
    }
  while (now_ns () < end);

  setitimer (ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

FRAME static void
spin_on_small_stack (void)
{
  while (now_ns () < end)
    for (int i = 0; i < 300000; i++)
      __asm__ volatile("");
}

/* There is no room for a signal frame. The bytes below the stack show if anything was pushed. */
static void
use_small_stack (void)
{
  ucontext_t outer, inner;

  memcpy (buffer, pattern, SIZE);
  getcontext (&inner);
  inner.uc_stack = (stack_t){ .ss_sp = buffer + SIZE / 2, .ss_size = 448 };
  inner.uc_link = &outer;
  makecontext (&inner, spin_on_small_stack, 0);
  swapcontext (&outer, &inner);
  note ("bytes differ", memcmp (buffer, pattern, SIZE / 2) != 0);
}

static void *
keep_busy (void *unused)
{
  for (;;)
    __asm__ volatile("");
  return NULL;
}

/* A child that sends signals without effect. */
static void
start_noise (void)
{
  const int numbers[] = { SIGWINCH, SIGURG, SIGCHLD, SIGHUP, SIGCONT };
  pid_t parent = getpid ();

  signal (SIGHUP, SIG_IGN);
  if (fork () != 0)
    return;

  prctl (PR_SET_PDEATHSIG, SIGKILL);
  for (unsigned i = 0; getppid () == parent; i++)
    {
      usleep (1500);
      kill (parent, numbers[i % 5]);
    }
  _exit (0);
}

static int
compare_outcomes (const void *a, const void *b)
{
  return strcmp (a, b);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (void);
  } scenes[] = {
    { "devices", read_devices },         { "pipe", write_pipe },
    { "socket", write_socket },          { "terminal", write_terminal },
    { "receive", receive_all },          { "timeouts", wait_with_timeouts },
    { "signals", watch_signals },        { "interrupted", be_interrupted },
    { "small-stack", use_small_stack },  { "splice", splice_to_socket },
    { "datagrams", exchange_datagrams }, { "completions", wait_for_completions },
    { "children", outlast_children },    { "least", read_at_least },
  };
  pthread_t thread;
  sigset_t alarm;

  if (argc < 3)
    return 2;

  for (unsigned i = 0; i < SIZE; i++)
    pattern[i] = (i * 2654435761u) >> 24;

  if (argc > 3 && strcmp (argv[3], "quiet") != 0)
    start_noise ();

  sigemptyset (&alarm);
  sigaddset (&alarm, SIGALRM);
  sigprocmask (SIG_BLOCK, &alarm, NULL);
  if (argc > 3 && strcmp (argv[3], "crowded") == 0)
    pthread_create (&thread, NULL, keep_busy, NULL);
  sigprocmask (SIG_UNBLOCK, &alarm, NULL);

  end = now_ns () + strtol (argv[2], NULL, 10) * 1000000;
  for (unsigned i = 0; i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp (argv[1], scenes[i].name) == 0)
      scenes[i].run ();

  qsort (outcomes, n_outcomes, sizeof *outcomes, compare_outcomes);
  for (int i = 0; i < n_outcomes; i++)
    puts (outcomes[i]);
  return n_outcomes == 0;
}

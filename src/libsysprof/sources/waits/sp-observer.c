/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-observer-private.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/sp-procfs-private.h"

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

/* The start of glibc's pthread_mutex_t, which is also a std::mutex. */
typedef struct
{
  gint32 lock; /* 2 while a thread waits */
  guint32 count;
  gint32 owner;
  guint32 n_users;
} GlibcMutex;

/* The start of glibc's pthread_rwlock_t, which is also a std::shared_mutex. */
typedef struct
{
  guint32 readers; /* and flags */
  guint32 writers;
  guint32 futexes[2];
  guint64 padding;
  gint32 writer;
} GlibcRwlock;

#define RWLOCK_IS_WRITE_LOCKED 2

typedef struct
{
  SpDescriptors *descriptors;
  SpThreadReader *reader;
  gint32 pid;
  gint32 tid;
  const guint64 *arguments;
  SpObservation result;
  char path[PATH_MAX];
} Observer;

static gboolean
read_memory (Observer *self, guint64 address, void *data, gsize size)
{
  return sp_thread_read_memory (self->pid, self->tid, address, data, size) == size;
}

/* Takes @tid as the counterpart, unless it is 0 or the thread itself. */
static gboolean
blame_thread (Observer *self, SpWaitCause cause, gint32 tid)
{
  if (tid == 0 || tid == self->tid)
    return FALSE;

  self->result.cause = cause;
  self->result.counterparts[self->result.n_counterparts++] = tid;
  return TRUE;
}

/* The same for an id from the process's memory, which is one of its own pid namespace. */
static gboolean
blame_inner_thread (Observer *self, SpWaitCause cause, gint32 inner_tid)
{
  static _Thread_local gint32 guesses[64];
  gint32 *guess = &guesses[((guint) self->pid * 31 + inner_tid) % G_N_ELEMENTS (guesses)];

  *guess = sp_procfs_find_outer_tid (self->pid, inner_tid, *guess);
  return blame_thread (self, cause, *guess);
}

static gboolean
observe_mutex (Observer *self, guint64 address, guint32 expected)
{
  GlibcMutex mutex;

  /* A robust mutex has its owner in the futex itself. */
  return read_memory (self, address, &mutex, sizeof mutex) && mutex.n_users > 0 &&
         (expected == 2 || expected == (FUTEX_WAITERS | (guint32) mutex.owner)) &&
         blame_inner_thread (self, SP_WAIT_CAUSE_LOCK, mutex.owner);
}

static gboolean
observe_rwlock (Observer *self, guint64 address)
{
  GlibcRwlock lock;

  return read_memory (self, (address & ~(guint64) 7) - offsetof (GlibcRwlock, futexes), &lock,
                      sizeof lock) &&
         lock.padding == 0 && (lock.readers & RWLOCK_IS_WRITE_LOCKED) &&
         blame_inner_thread (self, SP_WAIT_CAUSE_LOCK, lock.writer);
}

static gboolean
observe_runtime_lock (Observer *self, guint64 address)
{
  gint32 holder = 0;
  const char *name =
      sp_thread_reader_find_lock (self->reader, self->pid, self->tid, address, &holder);

  if (name == NULL)
    return FALSE;

  self->result = (SpObservation){ SP_WAIT_CAUSE_LOCK, .is_internal = TRUE, .name = name };
  blame_thread (self, SP_WAIT_CAUSE_LOCK, holder);
  return TRUE;
}

/* A futex that is not recognized here counts as a condition. The loader knows more kinds of lock by
 * the names in the stack.
 */
static void
observe_futex (Observer *self)
{
  guint64 address = self->arguments[0];
  int operation = (int) self->arguments[1] & FUTEX_CMD_MASK;
  gboolean is_private = (self->arguments[1] & FUTEX_PRIVATE_FLAG) != 0;
  guint32 word = self->arguments[2];

  self->result.cause = SP_WAIT_CAUSE_CONDITION;
  self->result.address = address;
  self->result.is_internal = is_private && self->arguments[3] == 0;

  if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2)
    {
      self->result.cause = SP_WAIT_CAUSE_LOCK;
      if (read_memory (self, address, &word, sizeof word))
        blame_inner_thread (self, SP_WAIT_CAUSE_LOCK, (gint32) (word & FUTEX_TID_MASK));
    }
  /* A join waits for the kernel to clear the thread's id. */
  else if (!is_private && blame_inner_thread (self, SP_WAIT_CAUSE_JOIN, (gint32) word))
    self->result.address = 0;
  else if (!observe_runtime_lock (self, address) && !observe_mutex (self, address, word))
    observe_rwlock (self, address);
}

static void
observe_descriptor (Observer *self, guint64 fd)
{
  sp_descriptors_describe (self->descriptors, self->pid, (int) fd, &self->result);
}

static void
observe_path (Observer *self, guint64 address)
{
  self->path[sp_thread_read_memory (self->pid, self->tid, address, self->path,
                                    sizeof self->path - 1)] = 0;
  self->result.cause = SP_WAIT_CAUSE_FILE;
  self->result.name = self->path;
}

/* A wait for one descriptor is a read with a timeout, and a wait for none is a sleep. */
static void
observe_poll (Observer *self)
{
  guint32 n_items = self->arguments[1];
  struct pollfd item;

  if (n_items == 1 && read_memory (self, self->arguments[0], &item, sizeof item))
    observe_descriptor (self, item.fd);
  else
    self->result.cause = n_items == 0 ? SP_WAIT_CAUSE_SLEEP : SP_WAIT_CAUSE_EVENTS;
}

static void
observe_select (Observer *self)
{
  guint n_fds = MIN ((guint32) self->arguments[0], FD_SETSIZE), n_set = 0, last = 0;
  fd_set sets[2] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (sets); i++)
    if (self->arguments[1 + i] != 0)
      read_memory (self, self->arguments[1 + i], &sets[i], (n_fds + 7) / 8);

  for (guint fd = 0; fd < n_fds; fd++)
    if (FD_ISSET (fd, &sets[0]) || FD_ISSET (fd, &sets[1]))
      {
        n_set++;
        last = fd;
      }

  /* Without a timeout, only a signal can end a wait for none. */
  if (n_set == 1)
    observe_descriptor (self, last);
  else
    self->result.cause =
        n_set == 0 && self->arguments[4] != 0 ? SP_WAIT_CAUSE_SLEEP : SP_WAIT_CAUSE_EVENTS;
}

static void
observe_file_lock (Observer *self)
{
  observe_descriptor (self, self->arguments[0]);
  self->result.cause = SP_WAIT_CAUSE_LOCK;
  self->result.n_counterparts = 0;
}

static void
observe_call (Observer *self, long number)
{
  switch (number)
    {
    case SYS_futex:
      observe_futex (self);
      break;

    case SYS_connect:
    case SYS_copy_file_range:
    case SYS_fallocate:
    case SYS_fdatasync:
    case SYS_fsync:
    case SYS_ftruncate:
    case SYS_getdents64:
    case SYS_ioctl:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmmsg:
    case SYS_recvmsg:
    case SYS_sendmmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_sync_file_range:
    case SYS_syncfs:
    case SYS_write:
    case SYS_writev:
      observe_descriptor (self, self->arguments[0]);
      break;

    case SYS_flock:
      observe_file_lock (self);
      break;
    case SYS_fcntl:
      if (self->arguments[1] == F_SETLKW || self->arguments[1] == F_OFD_SETLKW)
        observe_file_lock (self);
      break;

#ifdef __x86_64__
    case SYS_access:
    case SYS_chmod:
    case SYS_creat:
    case SYS_link:
    case SYS_lstat:
    case SYS_mkdir:
    case SYS_open:
    case SYS_readlink:
    case SYS_rename:
    case SYS_rmdir:
    case SYS_stat:
    case SYS_unlink:
#endif
    case SYS_chdir:
    case SYS_statfs:
    case SYS_truncate:
      observe_path (self, self->arguments[0]);
      break;

    case SYS_faccessat:
    case SYS_fchmodat:
    case SYS_linkat:
    case SYS_mkdirat:
    case SYS_openat:
    case SYS_readlinkat:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_statx:
    case SYS_unlinkat:
#ifdef SYS_newfstatat
    case SYS_newfstatat:
#endif
      observe_path (self, self->arguments[1]);
      break;
    case SYS_msync:
    case SYS_sync:
      self->result.cause = SP_WAIT_CAUSE_FILE;
      break;

#ifdef __x86_64__
    case SYS_poll:
#endif
    case SYS_ppoll:
      observe_poll (self);
      break;
#ifdef __x86_64__
    case SYS_select:
#endif
    case SYS_pselect6:
      observe_select (self);
      break;

#ifdef __x86_64__
    case SYS_epoll_wait:
    case SYS_pause:
#endif
    case SYS_accept:
    case SYS_accept4:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      self->result.cause = SP_WAIT_CAUSE_EVENTS;
      break;

    case SYS_clock_nanosleep:
    case SYS_nanosleep:
      self->result.cause = SP_WAIT_CAUSE_SLEEP;
      break;
    case SYS_semtimedop:
      self->result.cause = SP_WAIT_CAUSE_CONDITION;
      break;
    case SYS_wait4:
    case SYS_waitid:
      self->result.cause = SP_WAIT_CAUSE_CHILD;
      break;
    default:
      break;
    }
}

SpObservation *
sp_observe_wait (SpDescriptors *descriptors,
                 SpThreadReader *reader,
                 gint32 pid,
                 gint32 tid,
                 const SpSystemCall *call)
{
  Observer self = { descriptors, reader, pid, tid, call->arguments, { .name = "" } };
  SpObservation *result;
  gsize name_size;

  if (call->is_faulting)
    self.result.cause = SP_WAIT_CAUSE_PAGE_FAULT;
  observe_call (&self, call->number);

  name_size = strlen (self.result.name) + 1;
  result = g_malloc (sizeof *result + name_size);
  *result = self.result;
  result->name = memcpy (result + 1, self.result.name, name_size);
  return result;
}

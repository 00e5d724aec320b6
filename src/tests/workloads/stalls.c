/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* stalls KIND: the main thread waits 0.3 s in victim(), for another thread or process that sleeps
 * in culprit() meanwhile. Three more threads wait for work that never comes, and the process ends
 * 30 ms later. KIND is a name from the table at the end.
 */

#include <arpa/inet.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <pty.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

typedef struct
{
  const char *name;
  void (*prepare) (void); /* before the other is started. May be NULL, like all but @wait */
  void (*take) (void);    /* by the other, before the main thread goes on */
  void (*give) (void);    /* by the other, after its sleep */
  void (*wait) (void);
  gboolean forks;
} Kind;

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t table_ready = PTHREAD_COND_INITIALIZER;
static sem_t table_slots;
static GMutex glib_mutex;
static GRWLock glib_rwlock;
static GCond glib_ready;
static gboolean is_ready;
static pthread_t thread;
static char *page;
static int ends[2], taken[2];

#define STEP(name, code) \
  static void name (void) { code; }

STEP (lock_mutex, pthread_mutex_lock (&table_mutex))
STEP (unlock_mutex, pthread_mutex_unlock (&table_mutex))
STEP (lock_to_read, pthread_rwlock_rdlock (&table_rwlock))
STEP (lock_to_write, pthread_rwlock_wrlock (&table_rwlock))
STEP (unlock_rwlock, pthread_rwlock_unlock (&table_rwlock))
STEP (await_ready, lock_mutex (); while (!is_ready) pthread_cond_wait (&table_ready, &table_mutex))
STEP (tell_ready, lock_mutex (); is_ready = TRUE; unlock_mutex ();
      pthread_cond_signal (&table_ready))
STEP (take_slot, sem_wait (&table_slots))
STEP (give_slot, sem_post (&table_slots))
STEP (make_slots, sem_init (&table_slots, 0, 0))
STEP (lock_glib, g_mutex_lock (&glib_mutex))
STEP (unlock_glib, g_mutex_unlock (&glib_mutex))
STEP (read_glib, g_rw_lock_reader_lock (&glib_rwlock))
STEP (write_glib, g_rw_lock_writer_lock (&glib_rwlock))
STEP (unlock_glib_rwlock, g_rw_lock_writer_unlock (&glib_rwlock))
STEP (await_glib, lock_glib (); while (!is_ready) g_cond_wait (&glib_ready, &glib_mutex))
STEP (tell_glib, lock_glib (); is_ready = TRUE; unlock_glib (); g_cond_signal (&glib_ready))
STEP (join, pthread_join (thread, NULL))
STEP (reap, wait (NULL))
STEP (make_pipe, g_assert (pipe (ends) == 0))
STEP (drop_end, close (ends[0]))
STEP (put_byte, g_assert (write (ends[1], "", 1) == 1))
STEP (get_byte, close (ends[1]); g_assert (read (ends[0], &(char){ 0 }, 1) == 1))
STEP (touch_page, g_assert (*page == 0))
STEP (make_terminal, openpty (&ends[1], &ends[0], NULL, NULL, NULL))
STEP (put_line, g_assert (write (ends[1], "\n", 1) == 1))
STEP (get_line, g_assert (read (ends[0], &(char){ 0 }, 1) == 1))
STEP (lock_file, flock (open ("lockfile", O_RDONLY | O_CREAT, 0666), LOCK_EX))
STEP (make_fifo, mkfifo ("fifo", 0666))
STEP (open_to_write, open ("fifo", O_WRONLY))

/* The C library still makes x86-64's older calls for unlink(), rename() and the like. */
#ifdef SYS_open
STEP (open_to_read, syscall (SYS_open, "fifo", O_RDONLY))
#else
STEP (open_to_read, open ("fifo", O_RDONLY))
#endif

static void
connect_ends (void *address, socklen_t size)
{
  int family = ((struct sockaddr *) address)->sa_family, server = socket (family, SOCK_STREAM, 0);

  ends[0] = socket (family, SOCK_STREAM, 0);
  g_assert (bind (server, address, size) == 0 && listen (server, 1) == 0 &&
            getsockname (server, address, &size) == 0 && connect (ends[0], address, size) == 0);
  ends[1] = accept (server, NULL, NULL);
}

static void
make_unix (void)
{
  unlink ("server");
  connect_ends (&(struct sockaddr_un){ AF_UNIX, "server" }, sizeof (struct sockaddr_un));
}

static void
make_tcp (void)
{
  connect_ends (&(struct sockaddr_in){ AF_INET, 0, { htonl (INADDR_LOOPBACK) } },
                sizeof (struct sockaddr_in));
}

static void
make_page (void)
{
  page = mmap (NULL, getpagesize (), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ends[0] = (int) syscall (SYS_userfaultfd, UFFD_USER_MODE_ONLY);
  g_assert (ioctl (ends[0], UFFDIO_API, &(struct uffdio_api){ UFFD_API }) == 0 &&
            ioctl (ends[0], UFFDIO_REGISTER,
                   &(struct uffdio_register){ { (guintptr) page, getpagesize () },
                                              UFFDIO_REGISTER_MODE_MISSING }) == 0);
}

static const Kind kinds[] = {
  { "mutex", NULL, lock_mutex, unlock_mutex, lock_mutex },
  { "rwlock", NULL, lock_to_write, unlock_rwlock, lock_to_read },
  { "rwlock-writer", NULL, lock_to_read, unlock_rwlock, lock_to_write },
  { "condition", NULL, NULL, tell_ready, await_ready },
  { "semaphore", make_slots, NULL, give_slot, take_slot },
  { "glib-mutex", NULL, lock_glib, unlock_glib, lock_glib },
  { "glib-rwlock", NULL, write_glib, unlock_glib_rwlock, read_glib },
  { "glib-condition", NULL, NULL, tell_glib, await_glib },
  { "join", NULL, NULL, NULL, join },
  { "child", NULL, NULL, NULL, reap, TRUE },
  { "pipe", make_pipe, drop_end, put_byte, get_byte, TRUE },
  { "unix", make_unix, drop_end, put_byte, get_byte, TRUE },
  { "tcp", make_tcp, drop_end, put_byte, get_byte, TRUE },
  { "page", make_page, NULL, drop_end, touch_page },
  { "terminal", make_terminal, NULL, put_line, get_line },
  { "open", make_fifo, NULL, open_to_write, open_to_read },
  { "flock", NULL, lock_file, NULL, lock_file, TRUE },
};

static void
call (void (*step) (void))
{
  if (step != NULL)
    step ();
}

static FRAME void
culprit (void)
{
  usleep (300000);
}

static FRAME void
victim (const Kind *kind)
{
  kind->wait ();
}

static FRAME void *
other (void *data)
{
  const Kind *kind = data;

  call (kind->take);
  g_assert (write (taken[1], "", 1) == 1);
  culprit ();
  call (kind->give);
  return NULL;
}

static FRAME void *
await_work (void *queue)
{
  return g_async_queue_pop (queue);
}

int
main (int argc, char **argv)
{
  const Kind *kind = kinds;
  GAsyncQueue *queue = g_async_queue_new ();

  while (!g_str_equal (kind->name, argv[1]))
    kind++;

  g_assert (pipe (taken) == 0);
  call (kind->prepare);
  if (kind->forks && fork () == 0)
    _exit (other ((void *) kind) != NULL);

  for (int i = 0; i < 3; i++)
    pthread_create (&thread, NULL, await_work, queue);
  if (!kind->forks)
    pthread_create (&thread, NULL, other, (void *) kind);

  g_assert (read (taken[0], &(char){ 0 }, 1) == 1);
  victim (kind);
  wait (NULL);
  usleep (30000);
  return 0;
}

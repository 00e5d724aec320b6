/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/sp-regular-file-private.h"
#include "record/sp-timer-private.h"
#include "sources/instrument/sp-ring-private.h"
#include "sources/instrument/sp-ring-server-private.h"

#define FOREIGN_REQUEST "CreatRing"
#define FOREIGN_POLL_MS 5
#define OWN_POLL_MS 50
#define FLUSH_USEC (500 * 1000)
/* After this much from one ring there is probably more, so the next round follows at once. */
#define BUSY_BYTES SP_RING_CHUNK_SIZE
/* After this much, its thread may soon be waiting, and may have no way to wake us. */
#define ACTIVE_BYTES (16 * 1024)
#define ACTIVE_POLL_MS 1
#define MAX_MESSAGES_PER_ROUND 1024

enum
{
  FD_OWN,
  FD_OWN_PATH,
  FD_FOREIGN,
  FD_SEARCH,
  FD_STOP,
  N_FDS,
};

struct _SpRingServer
{
  SpStreamContext context;
  int fds[N_FDS];
  char *path; /* of FD_OWN_PATH, or NULL */
  guint64 secret;
  char *address;
  GThread *thread;
  GSource *done;
  GSource *searched;

  /* Oldest first, so that a parent's fork record is read before the child's record that refers to
   * it.
   */
  GPtrArray *rings;
  gboolean has_foreign;
  guint kinds_seen;
  guint n_refused;
  guint n_problems[SP_RING_N_PROBLEMS];
  gint32 problem_pids[SP_RING_N_PROBLEMS]; /* the first of each */
  guint64 chunk[SP_RING_CHUNK_SIZE / 8];
};

/* Receives up to @size bytes, with their sender and any descriptor. */
static gssize
receive (int socket_fd, gpointer data, gsize size, gint32 *pid, int *fd)
{
  union
  {
    struct cmsghdr header;
    char bytes[CMSG_SPACE (sizeof (struct ucred)) + CMSG_SPACE (sizeof (int))];
  } control;
  struct iovec vector = { data, size };
  struct msghdr message = {
    .msg_iov = &vector, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
  };
  gssize received = recvmsg (socket_fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

  for (struct cmsghdr *part = received >= 0 ? CMSG_FIRSTHDR (&message) : NULL; part != NULL;
       part = CMSG_NXTHDR (&message, part))
    {
      if (part->cmsg_type == SCM_CREDENTIALS)
        memcpy (pid, CMSG_DATA (part) + offsetof (struct ucred, pid), sizeof *pid);

      /* The buffer's padding has room for a second descriptor. Keep only the last, and close any
       * other.
       */
      for (gsize at = 0;
           part->cmsg_type == SCM_RIGHTS && CMSG_LEN (at + sizeof *fd) <= part->cmsg_len;
           at += sizeof *fd)
        {
          sp_clear_fd (fd);
          memcpy (fd, CMSG_DATA (part) + at, sizeof *fd);
        }
    }

  return received;
}

static gboolean
add_ring (SpRingServer *self, SpRing *ring)
{
  if (ring != NULL)
    g_ptr_array_add (self->rings, ring);
  else
    self->n_refused++;
  return ring != NULL;
}

static void
note_problem (SpRingServer *self, SpRingProblem problem, gint32 pid)
{
  if (self->n_problems[problem]++ == 0)
    self->problem_pids[problem] = pid;
  if (problem == SP_RING_PROBLEM_ALLOCATOR)
    sp_heap_stream_note_missed (&self->context, pid, sp_capture_current_time ());
}

static void
tell_of_problems (SpRingServer *self)
{
  SpRecording *recording = self->context.recording;

  if (self->n_refused > 0)
    sp_recording_add_notice (
        recording, "The events of %u threads are lost, as their rings could not be mapped",
        self->n_refused);
  if (self->n_problems[SP_RING_PROBLEM_ALLOCATOR] > 0)
    sp_recording_add_notice (recording,
                             "Some functions of the allocator in process %d could not be followed, "
                             "so its allocations are incomplete",
                             self->problem_pids[SP_RING_PROBLEM_ALLOCATOR]);
  if (self->n_problems[SP_RING_PROBLEM_PROGRAM] > 0)
    sp_recording_add_notice (
        recording,
        "Calls and allocations are missing for programs that are static, setuid, 32-bit, built for "
        "musl or in another root directory. %u were run, the first as process %d",
        self->n_problems[SP_RING_PROBLEM_PROGRAM], self->problem_pids[SP_RING_PROBLEM_PROGRAM]);
}

static void
add_heap_ring (SpRingServer *self, int fd, gint32 pid)
{
  SpRing *ring = sp_ring_open (fd, sp_heap_stream_new (&self->context, pid));
  struct stat info = { 0 };

  fstat (fd, &info);
  if (!add_ring (self, ring))
    sp_heap_stream_note_missed (&self->context, pid, sp_capture_current_time ());
  else
    sp_heap_stream_begin (sp_ring_get_stream (ring), sp_ring_get_birth (ring), info.st_ino);
}

/* Returns FALSE if nothing was waiting. */
static gboolean
accept_own (SpRingServer *self, int socket_fd)
{
  SpRingMessage message;
  sp_autofd int fd = -1;
  gint32 pid = 0;
  gssize size = receive (socket_fd, &message, sizeof message, &pid, &fd);

  /* Any process can send to an abstract socket, so the message must hold our secret. */
  if (size != sizeof message || message.secret != self->secret || pid <= 0)
    return size >= 0;

  if (message.problem != SP_RING_PROBLEM_NONE && message.problem < SP_RING_N_PROBLEMS)
    note_problem (self, message.problem, pid);
  if (fd < 0)
    return TRUE;

  if (message.kind == SP_RING_FRAMES)
    add_ring (self, sp_ring_open (fd, sp_frame_stream_new (&self->context, pid, FALSE)));
  else if (message.kind == SP_RING_CALLS)
    add_ring (self, sp_ring_open (fd, sp_call_stream_new (&self->context, pid)));
  else if (message.kind == SP_RING_HEAP)
    add_heap_ring (self, fd, pid);
  else
    return TRUE;

  self->kinds_seen |= 1 << message.kind;
  return TRUE;
}

static gboolean
send_ring (int socket_fd, int fd)
{
  union
  {
    struct cmsghdr header;
    char bytes[CMSG_SPACE (sizeof fd)];
  } control = { .bytes = { 0 } };
  struct iovec vector = { (char[]){ 0 }, 1 };
  struct msghdr message = {
    .msg_iov = &vector, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
  };

  control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN (sizeof fd),
                                     .cmsg_level = SOL_SOCKET,
                                     .cmsg_type = SCM_RIGHTS };
  memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);
  return sendmsg (socket_fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

/* Returns FALSE if nothing was waiting. */
static gboolean
accept_foreign (SpRingServer *self)
{
  char request[sizeof FOREIGN_REQUEST];
  sp_autofd int fd = -1;
  gint32 pid = 0;
  gssize size = receive (self->fds[FD_FOREIGN], request, sizeof request, &pid, &fd);

  if (size < 0)
    return FALSE;

  sp_clear_fd (&fd);
  if (size == sizeof request && memcmp (request, FOREIGN_REQUEST, size) == 0)
    add_ring (self, sp_ring_create_foreign (sp_frame_stream_new (&self->context, pid, TRUE), &fd));

  /* GNOME Sysprof's client waits for its answer for ever, unless the socket closes. */
  if (fd < 0 || !send_ring (self->fds[FD_FOREIGN], fd))
    {
      sp_clear_fd (&self->fds[FD_FOREIGN]);
      return FALSE;
    }

  self->has_foreign = TRUE;
  return TRUE;
}

/* Returns the most bytes that one ring had. With @tidy it also flushes, and drops rings of dead
 * processes.
 */
static gssize
drain_rings (SpRingServer *self, gboolean tidy)
{
  gssize most = 0;
  guint n_kept = 0;

  for (guint i = 0; i < self->rings->len; i++)
    {
      SpRing *ring = self->rings->pdata[i];
      SpStream *stream = sp_ring_get_stream (ring);
      gboolean gone = tidy && stream->pid > 0 && kill (stream->pid, 0) != 0 && errno == ESRCH;
      gssize size = sp_ring_drain (ring, (guint8 *) self->chunk);

      most = MAX (most, size);
      if (size < 0 || (gone && size == 0))
        {
          sp_ring_free (ring);
          continue;
        }

      if (tidy)
        stream->flush (stream);
      self->rings->pdata[n_kept++] = ring;
    }

  g_ptr_array_set_size (self->rings, n_kept);
  return most;
}

static void
accept_waiting (SpRingServer *self, int socket_fd)
{
  for (guint i = 0; i < MAX_MESSAGES_PER_ROUND && accept_own (self, socket_fd);)
    i++;
}

/* It may add rings, but removes none. */
static void
catch_up (SpLiveHeap *heap, gpointer user_data)
{
  SpRingServer *self = user_data;

  accept_waiting (self, self->fds[FD_OWN]);
  accept_waiting (self, self->fds[FD_OWN_PATH]);

  for (guint i = 0; i < self->rings->len; i++)
    {
      SpRing *ring = self->rings->pdata[i];
      SpStream *stream = sp_ring_get_stream (ring);

      if (stream->heap != heap)
        continue;

      sp_ring_drain (ring, (guint8 *) self->chunk);
      stream->flush (stream);
      sp_ring_update_heap (ring);
    }
}

/* A block is allocated before it is freed. So if its free was before @drained_from, when the last
 * round began, both have been read.
 */
static void
serve_heaps (SpRingServer *self, gint64 drained_from)
{
  for (guint i = 0; i < self->rings->len; i++)
    {
      SpRing *ring = self->rings->pdata[i];
      SpStream *stream = sp_ring_get_stream (ring);

      if (stream->heap != NULL)
        stream->heap->table.settled_until = drained_from;

      if (stream->exit_sp != 0)
        {
          sp_leak_finder_search_exiting (self->context.leaks, stream->heap, stream->exit_sp);
          sp_ring_resume (ring);
        }
    }
}

static gpointer
server_thread (gpointer data)
{
  SpRingServer *self = data;
  gint64 tidied_at = g_get_monotonic_time ();
  gssize most = 0;

  for (gboolean stopping = FALSE; !stopping;)
    {
      struct pollfd fds[N_FDS];
      int pause = most >= BUSY_BYTES      ? 0
                  : most >= ACTIVE_BYTES  ? ACTIVE_POLL_MS
                  : self->rings->len == 0 ? -1
                  : self->has_foreign     ? FOREIGN_POLL_MS
                                          : OWN_POLL_MS;
      gint64 began = sp_capture_current_time ();
      gboolean tidy;

      for (guint i = 0; i < N_FDS; i++)
        fds[i] = (struct pollfd){ self->fds[i], POLLIN };
      stopping = poll (fds, N_FDS, pause) > 0 && fds[FD_STOP].revents != 0;

      for (guint own = FD_OWN; own <= FD_OWN_PATH; own++)
        if (fds[own].revents != 0 || stopping)
          accept_waiting (self, self->fds[own]);
      for (guint i = 0;
           i < MAX_MESSAGES_PER_ROUND && fds[FD_FOREIGN].revents != 0 && accept_foreign (self);)
        i++;

      tidy = g_get_monotonic_time () - tidied_at >= FLUSH_USEC;
      if (tidy)
        tidied_at = g_get_monotonic_time ();
      most = drain_rings (self, tidy);
      serve_heaps (self, began);
      if (self->context.tally != NULL)
        sp_recording_advance_tally (self->context.recording, began);

      if (fds[FD_SEARCH].revents != 0 &&
          eventfd_read (self->fds[FD_SEARCH], &(eventfd_t){ 0 }) == 0)
        {
          sp_leak_finder_search_running (self->context.leaks);
          sp_wakeup_trigger (g_atomic_pointer_get (&self->searched));
        }
    }

  /* Programs that outlive the recording now stop writing. */
  sp_clear_fd (&self->fds[FD_OWN]);
  sp_clear_fd (&self->fds[FD_OWN_PATH]);
  sp_clear_fd (&self->fds[FD_FOREIGN]);
  for (guint i = 0; i < self->rings->len; i++)
    sp_ring_free (self->rings->pdata[i]);

  g_clear_pointer (&self->context.leaks, sp_leak_finder_free);
  g_clear_pointer (&self->context.answerer, sp_stack_answerer_free);
  if (self->context.tally != NULL)
    sp_recording_release_tally (self->context.recording);
  tell_of_problems (self);
  if (g_atomic_pointer_get (&self->done) != NULL)
    sp_wakeup_trigger (self->done);
  return NULL;
}

static gboolean
want_credentials (int fd)
{
  return setsockopt (fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof (int)) == 0;
}

/* Without this socket, only processes in other network namespaces go unrecorded. As with the
 * abstract one, anybody may send to it, and the secret decides.
 */
static void
listen_on_path (SpRingServer *self, const char *name)
{
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  sp_autofd int fd = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

  g_snprintf (address.sun_path, sizeof address.sun_path, SP_RING_DIRECTORY "%s", name);
  if (fd < 0 || !want_credentials (fd) ||
      bind (fd, (struct sockaddr *) &address, sizeof address) != 0)
    return;

  self->path = g_strdup (address.sun_path);
  self->fds[FD_OWN_PATH] = g_steal_fd (&fd);
  chmod (self->path, 0666);
}

/* Returns FALSE with errno set. */
static gboolean
listen_for_own (SpRingServer *self, SpSpawnable *spawnable)
{
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  guint64 random[2];
  int length;

  if (getrandom (random, sizeof random, 0) != sizeof random ||
      (self->fds[FD_OWN] = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) < 0)
    return FALSE;

  length = g_snprintf (address.sun_path + 1, sizeof address.sun_path - 1,
                       "sysprof-sp-%016" G_GINT64_MODIFIER "x", random[0]);
  if (bind (self->fds[FD_OWN], (struct sockaddr *) &address,
            offsetof (struct sockaddr_un, sun_path) + 1 + length) != 0)
    return FALSE;

  if (spawnable == NULL ||
      strstr (sp_spawnable_getenv (spawnable, "LD_PRELOAD") ?: "", "libsysprof-sp-") != NULL)
    listen_on_path (self, address.sun_path + 1);

  self->secret = random[1];
  self->address = g_strdup_printf ("%s:%016" G_GINT64_MODIFIER "x:%c", address.sun_path + 1,
                                   self->secret, self->context.clock.uses_ticks ? 't' : 'n');
  if (spawnable != NULL)
    sp_spawnable_setenv (spawnable, SP_RING_VARIABLE, self->address);
  return want_credentials (self->fds[FD_OWN]);
}

static gboolean
listen_for_foreign (SpRingServer *self, SpSpawnable *spawnable)
{
  g_autofree char *number = NULL;
  int pair[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
    return FALSE;

  self->fds[FD_FOREIGN] = pair[0];
  number = g_strdup_printf ("%d", sp_spawnable_take_fd (spawnable, pair[1], -1));
  sp_spawnable_setenv (spawnable, "SYSPROF_CONTROL_FD", number);
  return want_credentials (pair[0]);
}

SpRingServer *
sp_ring_server_new (SpRecording *recording,
                    SpSpawnable *spawnable,
                    guint max_depth,
                    gint64 min_duration,
                    GError **error)
{
  SpRingServer *self = g_new0 (SpRingServer, 1);

  sp_stream_context_init (&self->context, recording);
  self->context.tally = sp_recording_claim_tally (recording);
  self->context.max_depth = max_depth;
  self->context.min_duration = min_duration;
  self->context.leaks =
      sp_leak_finder_new (recording, (SpLeakFinderHost){ catch_up, self, &self->context.n_blocks });
  self->rings = g_ptr_array_new ();
  self->fds[FD_OWN] = self->fds[FD_OWN_PATH] = self->fds[FD_FOREIGN] = -1;
  self->fds[FD_STOP] = eventfd (0, EFD_CLOEXEC);
  self->fds[FD_SEARCH] = eventfd (0, EFD_CLOEXEC);

  if (self->fds[FD_STOP] < 0 || self->fds[FD_SEARCH] < 0 || !listen_for_own (self, spawnable) ||
      (spawnable != NULL && !listen_for_foreign (self, spawnable)))
    sp_set_errno_error (error, errno, "cannot listen for the program's own events");
  else
    self->thread = g_thread_try_new ("sp-rings", server_thread, self, error);

  if (self->thread == NULL)
    g_clear_pointer (&self, sp_ring_server_free);
  return self;
}

const char *
sp_ring_server_get_address (SpRingServer *self)
{
  return self->address;
}

void
sp_ring_server_search (SpRingServer *self, GSource *done)
{
  g_atomic_pointer_set (&self->searched, done);
  eventfd_write (self->fds[FD_SEARCH], 1);
}

void
sp_ring_server_stop (SpRingServer *self, GSource *done)
{
  if (done != NULL)
    g_atomic_pointer_set (&self->done, done);
  eventfd_write (self->fds[FD_STOP], 1);
}

gboolean
sp_ring_server_has_seen (SpRingServer *self, SpRingKind kind)
{
  return (self->kinds_seen >> kind) & 1;
}

void
sp_ring_server_free (SpRingServer *self)
{
  if (self->thread != NULL)
    {
      sp_ring_server_stop (self, NULL);
      g_thread_join (self->thread);
    }

  for (guint i = 0; i < N_FDS; i++)
    sp_clear_fd (&self->fds[i]);
  if (self->path != NULL)
    unlink (self->path);
  g_free (self->path);
  g_free (self->address);
  sp_timer_clear (&self->done);
  sp_timer_clear (&self->searched);
  g_clear_pointer (&self->context.leaks, sp_leak_finder_free);
  g_ptr_array_unref (self->rings);
  sp_stream_context_clear (&self->context);
  g_free (self);
}

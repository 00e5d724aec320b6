/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/timer/sp-tracer-link-private.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/sp-own-files-private.h"
#include "base/sp-regular-file-private.h"

/* Only a tracer that somebody has stopped takes this long. */
#define PATIENCE_USEC (20 * G_USEC_PER_SEC)

/* Beyond this the events wait in the tracer, which drops samples if they pile up there too. */
#define MAX_QUEUED_SIZE (64 * 1024 * 1024)
#define READ_BUFFER_SIZE (256 * 1024)

/* Shared with the thread, which outlives its owner if the tracer cannot leave a target yet. */
struct _SpTracerLink
{
  int socket;
  int stops;
  GPid pid;

  /* These three are guarded by the lock of @shared. */
  SpRecording *recording; /* only compared */
  guint n_owners;
  gboolean has_sampler;

  GMutex request_lock; /* held from a request to its answer */
  GMutex errand_lock;  /* held from a request to its outcome, and during a hold */

  GMutex lock;
  GCond changed;
  GQueue messages;
  gsize queued_size;
  SpTracerMessage *answer;
  SpTracerMessage *outcome;
  guint n_waiters;
  gboolean has_ended;
};

/* The links that have owners. */
static GSList *shared;
G_LOCK_DEFINE_STATIC (shared);

void
sp_tracer_message_free (SpTracerMessage *self)
{
  g_free (self->data);
  g_free (self);
}

static void
clear_link (gpointer data)
{
  SpTracerLink *self = data;

  sp_clear_fd (&self->socket);
  sp_clear_fd (&self->stops);
  g_queue_clear_full (&self->messages, (GDestroyNotify) sp_tracer_message_free);
  g_clear_pointer (&self->answer, sp_tracer_message_free);
  g_clear_pointer (&self->outcome, sp_tracer_message_free);
  g_mutex_clear (&self->request_lock);
  g_mutex_clear (&self->errand_lock);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
}

static SpTracerMessage *
read_message (FILE *stream)
{
  g_autoptr (SpTracerMessage) message = g_new0 (SpTracerMessage, 1);

  if (fread (&message->event, sizeof message->event, 1, stream) != 1)
    return NULL;

  message->data = g_malloc ((gsize) message->event.size + 1);
  ((char *) message->data)[message->event.size] = 0;
  return fread (message->data, 1, message->event.size, stream) == message->event.size
             ? g_steal_pointer (&message)
             : NULL;
}

static gssize
read_socket (gpointer data, char *buffer, gsize size)
{
  return TEMP_FAILURE_RETRY (read (((SpTracerLink *) data)->socket, buffer, size));
}

static gpointer
reader_thread (gpointer data)
{
  SpTracerLink *self = data;
  g_autofree char *buffer = g_malloc (READ_BUFFER_SIZE);
  FILE *stream = fopencookie (self, "r", (cookie_io_functions_t){ .read = read_socket });
  SpTracerMessage *message;

  setvbuf (stream, buffer, _IOFBF, READ_BUFFER_SIZE);

  while ((message = read_message (stream)) != NULL)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

      if (message->event.type == SP_TRACER_ANSWER || message->event.type == SP_TRACER_OUTCOME)
        {
          SpTracerMessage **reply =
              message->event.type == SP_TRACER_ANSWER ? &self->answer : &self->outcome;

          g_clear_pointer (reply, sp_tracer_message_free);
          *reply = message;
          g_cond_broadcast (&self->changed);
          continue;
        }

      g_queue_push_tail (&self->messages, message);
      self->queued_size += message->event.size;
      while (self->queued_size > MAX_QUEUED_SIZE && self->n_waiters == 0)
        g_cond_wait (&self->changed, &self->lock);
    }

  fclose (stream);
  g_mutex_lock (&self->lock);
  self->has_ended = TRUE;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  TEMP_FAILURE_RETRY (waitpid (self->pid, NULL, 0));
  g_atomic_rc_box_release_full (self, clear_link);
  return NULL;
}

/* Takes @reply once it is there. Returns NULL if the tracer ends before. */
static SpTracerMessage *
wait_for_reply (SpTracerLink *self, SpTracerMessage **reply)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 deadline = g_get_monotonic_time () + PATIENCE_USEC;

  self->n_waiters++;
  g_cond_broadcast (&self->changed);
  while (*reply == NULL && !self->has_ended &&
         g_cond_wait_until (&self->changed, &self->lock, deadline))
    continue;
  self->n_waiters--;
  return g_steal_pointer (reply);
}

static void
send_request (SpTracerLink *self, const SpTracerRequest *request)
{
  TEMP_FAILURE_RETRY (send (self->socket, request, sizeof *request, MSG_NOSIGNAL));
}

/* Returns NULL, or why the request failed. */
static char *
ask (SpTracerLink *self, const SpTracerRequest *request)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->request_lock);
  g_autoptr (SpTracerMessage) answer = NULL;

  send_request (self, request);
  if ((answer = wait_for_reply (self, &self->answer)) == NULL)
    return g_strdup (SP_TRACER_NAME " has ended");
  return answer->event.size > 0 ? g_steal_pointer (&answer->data) : NULL;
}

/* Its own session keeps the terminal's signals from it. It holds none of our files open, since it
 * may outlive us. Returns 0 or an errno.
 */
static int
spawn_tracer (SpTracerLink *self, char *path)
{
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  int sockets[2], stops[2], code;

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return errno;

  self->socket = sockets[0];
  if (pipe2 (stops, O_CLOEXEC | O_NONBLOCK) != 0)
    {
      code = errno;
      close (sockets[1]);
      return code;
    }

  self->stops = stops[0];
  setsockopt (sockets[1], SOL_SOCKET, SO_SNDBUF, &(int){ 4 * READ_BUFFER_SIZE }, sizeof (int));
  posix_spawn_file_actions_init (&actions);
  posix_spawn_file_actions_adddup2 (&actions, sockets[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen (&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2 (&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_adddup2 (&actions, stops[1], SP_TRACER_STOPS_FD);
  posix_spawn_file_actions_addclosefrom_np (&actions, SP_TRACER_STOPS_FD + 1);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setflags (&attributes, POSIX_SPAWN_SETSID);

  code = posix_spawn (&self->pid, path, &actions, &attributes, (char *[]){ path, NULL }, environ);

  posix_spawnattr_destroy (&attributes);
  posix_spawn_file_actions_destroy (&actions);
  close (sockets[1]);
  close (stops[1]);
  return code;
}

static SpTracerLink *
start_tracer (char **failure)
{
  g_autofree char *directory = sp_find_own_directory (SP_TRACER_NAME, "../" SP_TRACER_NAME);
  g_autofree char *path = g_build_filename (directory ?: "/", SP_TRACER_NAME, NULL);
  SpTracerLink *self = g_atomic_rc_box_new0 (SpTracerLink);
  GThread *thread;
  int code;

  self->socket = self->stops = -1;
  g_mutex_init (&self->request_lock);
  g_mutex_init (&self->errand_lock);
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);

  if (directory == NULL)
    *failure = g_strdup (SP_TRACER_NAME " is not installed");
  else if ((code = spawn_tracer (self, path)) != 0)
    *failure = g_strdup_printf ("%s: %s", path, g_strerror (code));
  else if ((thread = g_thread_try_new ("sp-tracer-read", reader_thread,
                                       g_atomic_rc_box_acquire (self), NULL)) == NULL)
    {
      *failure = g_strdup ("there are too many threads");
      g_atomic_rc_box_release (self);
      kill (self->pid, SIGKILL);
      waitpid (self->pid, NULL, 0);
    }
  else
    {
      g_thread_unref (thread);
      return self;
    }

  g_atomic_rc_box_release_full (self, clear_link);
  return NULL;
}

/* A tracer serves one sampler at most. */
static SpTracerLink *
share_tracer (SpRecording *recording, gboolean is_for_sampler, char **failure)
{
  SpTracerLink *self = NULL;

  G_LOCK (shared);

  for (GSList *item = shared; item != NULL; item = item->next)
    {
      SpTracerLink *link = item->data;

      if (link->recording == recording && !(is_for_sampler && link->has_sampler))
        self = link;
    }

  if (self == NULL && (self = start_tracer (failure)) != NULL)
    shared = g_slist_prepend (shared, self);

  if (self != NULL)
    {
      self->recording = recording;
      self->has_sampler |= is_for_sampler;
      self->n_owners++;
    }

  G_UNLOCK (shared);
  return self;
}

SpTracerLink *
sp_tracer_link_new (SpRecording *recording, const SpTracerRequest *config, GError **error)
{
  g_autofree char *failure = NULL;
  SpTracerLink *self = share_tracer (recording, TRUE, &failure);

  if (self != NULL && (failure = ask (self, config)) == NULL)
    return self;

  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
      "cannot start: %s.\nRecord with --authorize, or with --sampler suspend, which can cut "
      "a program's system calls short",
      failure);
  g_clear_pointer (&self, sp_tracer_link_free);
  return NULL;
}

SpTracerLink *
sp_tracer_link_new_for_errands (SpRecording *recording, GError **error)
{
  g_autofree char *failure = NULL;
  SpTracerLink *self = share_tracer (recording, FALSE, &failure);

  if (self == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, failure);
  return self;
}

void
sp_tracer_link_free (SpTracerLink *self)
{
  gboolean is_last;

  G_LOCK (shared);
  if ((is_last = --self->n_owners == 0))
    shared = g_slist_remove (shared, self);
  G_UNLOCK (shared);

  if (!is_last)
    return;

  /* A command that is held before its exec may have a copy of the descriptor. */
  shutdown (self->socket, SHUT_RDWR);

  /* From now on the thread never waits for room. */
  g_mutex_lock (&self->lock);
  self->n_waiters++;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  g_atomic_rc_box_release_full (self, clear_link);
}

/* Returns the data of the outcome. Call it with the errand lock held. */
static GBytes *
run_errand (SpTracerLink *self, const SpTracerRequest *request, const void *data, GError **error)
{
  struct iovec parts[] = { { (void *) request, sizeof *request },
                           { (void *) data, request->size } };
  g_autoptr (SpTracerMessage) outcome = NULL;

  if (TEMP_FAILURE_RETRY (sendmsg (
          self->socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL)) > 0)
    outcome = wait_for_reply (self, &self->outcome);

  if (outcome != NULL && outcome->event.count > 0)
    return g_bytes_new_take (g_steal_pointer (&outcome->data), outcome->event.size);

  /* A late outcome would be taken for that of the next errand. */
  if (outcome == NULL)
    shutdown (self->socket, SHUT_WR);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                       outcome != NULL ? outcome->data : SP_TRACER_NAME " has ended");
  return NULL;
}

gboolean
sp_tracer_link_load (SpTracerLink *self,
                     GPid pid,
                     const char *path,
                     const char *argument,
                     GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->errand_lock);
  g_autoptr (GString) data = g_string_append (g_string_append_c (g_string_new (path), 0), argument);
  g_autoptr (GBytes) outcome = run_errand (
      self, &(SpTracerRequest){ SP_TRACER_LOAD, pid, .size = data->len + 1 }, data->str, error);

  return outcome != NULL;
}

GBytes *
sp_tracer_link_hold (SpTracerLink *self, GPid pid, GError **error)
{
  GBytes *threads;

  g_mutex_lock (&self->errand_lock);
  threads = run_errand (self, &(SpTracerRequest){ SP_TRACER_HOLD, pid }, NULL, error);
  if (threads == NULL)
    g_mutex_unlock (&self->errand_lock);
  return threads;
}

gboolean
sp_tracer_link_release (SpTracerLink *self)
{
  g_autoptr (GBytes) outcome =
      run_errand (self, &(SpTracerRequest){ SP_TRACER_RELEASE }, NULL, NULL);

  g_mutex_unlock (&self->errand_lock);
  return outcome != NULL;
}

gboolean
sp_tracer_link_attach (SpTracerLink *self, GPid pid, gboolean awaits_exec, GError **error)
{
  g_autofree char *failure =
      ask (self, &(SpTracerRequest){ awaits_exec ? SP_TRACER_AWAIT : SP_TRACER_ATTACH, pid });

  if (failure != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot trace process %d: %s", pid, failure);
  return failure == NULL;
}

gboolean
sp_tracer_link_look_closely (SpTracerLink *self, GPid pid)
{
  g_autofree char *failure = ask (self, &(SpTracerRequest){ SP_TRACER_LOOK_CLOSELY, pid });

  return failure == NULL;
}

void
sp_tracer_link_start (SpTracerLink *self)
{
  send_request (self, &(SpTracerRequest){ SP_TRACER_START });
}

void
sp_tracer_link_hurry (SpTracerLink *self, GPid pid)
{
  send_request (self, &(SpTracerRequest){ SP_TRACER_HURRY, pid });
}

void
sp_tracer_link_finish (SpTracerLink *self)
{
  SpTracerMessage *never = NULL;

  shutdown (self->socket, SHUT_WR);
  wait_for_reply (self, &never);
}

SpTracerMessage *
sp_tracer_link_pop (SpTracerLink *self, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  SpTracerMessage *message = g_queue_peek_head (&self->messages);

  if (message == NULL || message->event.time > time)
    return NULL;

  if (self->queued_size > MAX_QUEUED_SIZE)
    g_cond_broadcast (&self->changed);
  self->queued_size -= message->event.size;
  return g_queue_pop_head (&self->messages);
}

/* Each was written whole, so they are read whole. */
void
sp_tracer_link_read_stops (SpTracerLink *self, GArray *stops)
{
  SpTracerStop some[256];
  gssize size = sizeof some;

  while (size == sizeof some && (size = read (self->stops, some, sizeof some)) > 0)
    g_array_append_vals (stops, some, size / sizeof *some);
}

gboolean
sp_tracer_link_has_ended (SpTracerLink *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->has_ended && self->messages.length == 0;
}

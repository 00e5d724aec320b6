/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include "base/sp-regular-file-private.h"
#include "record/sp-time-slice-private.h"
#include "sp-errand.h"

/* The tracer's main loop. See sp-tracer.h. Standard input is the socket to the recorder. */

/* The recorder does not wait longer than this for a target that cannot be left yet. */
#define MAX_FAREWELL_NS (300 * SP_MS)

/* So that deadlines and requests have their turn in a flood of stops. */
#define MAX_STOPS_IN_A_ROW 64

/* Since these versions a CPU timer is handled on the way back to user code, and not in the tick. */
#ifdef __x86_64__
#define FIRST_KERNEL "5.10"
#else
#define FIRST_KERNEL "5.16"
#endif

/* Returns NULL, or why no process can be sampled here. */
static char *
check_system (void)
{
  struct utsname system = { 0 };
  timer_t timer;

  if (uname (&system) != 0 || strverscmp (system.release, FIRST_KERNEL) < 0)
    return g_strdup ("it needs Linux " FIRST_KERNEL " or later");
  if (access ("/proc/self/timers", R_OK) != 0)
    return g_strdup ("this kernel has no /proc/PID/timers");
  if (!sp_inject_init ())
    return g_strdup ("this kernel's vDSO has no room");

  /* Targets with the seccomp filters that this process has are going to make these calls. */
  if (timer_create (CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){ .sigev_notify = SIGEV_NONE },
                    &timer) != 0 ||
      timer_settime (timer, 0, &(struct itimerspec){ 0 }, NULL) != 0 || timer_delete (timer) != 0)
    return g_strdup_printf ("CPU timers are denied here (%s)", g_strerror (errno));

  return NULL;
}

static void
handle_request (SpTracer *self, const SpTracerRequest *request)
{
  g_autofree char *failure = NULL;
  SpTraceeProcess *process;

  if (request->type == SP_TRACER_START)
    {
      self->is_sampling = TRUE;
      return;
    }

  if (request->type == SP_TRACER_HURRY)
    {
      if ((process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (request->pid))) != NULL)
        process->is_hurried = TRUE;
      return;
    }

  if (request->type >= SP_TRACER_LOAD)
    {
      char data[SP_TRACER_MAX_REQUEST_DATA + 2] = "";

      if (request->size > 0)
        recv (self->socket, data, MIN (request->size, SP_TRACER_MAX_REQUEST_DATA), MSG_WAITALL);
      sp_errand_handle_request (self, request, data);
      return;
    }

  if (request->type == SP_TRACER_CONFIGURE)
    {
      self->config = *request;
      failure = check_system ();
    }
  else
    failure = sp_tracer_attach (self, request->pid, request->type == SP_TRACER_AWAIT);

  if (request->type == SP_TRACER_LOOK_CLOSELY &&
      (process = g_hash_table_lookup (self->processes, GINT_TO_POINTER (request->pid))) != NULL)
    process->gets_close_look = TRUE;

  sp_outbox_add (self, (SpTracerEvent){ SP_TRACER_ANSWER, .pid = request->pid }, failure,
                 failure != NULL ? strlen (failure) : 0);
}

/* The recorder sends each request whole. */
static void
read_requests (SpTracer *self)
{
  SpTracerRequest request;
  gssize size = -1;

  while (!self->is_leaving &&
         (size = recv (self->socket, &request, sizeof request, MSG_DONTWAIT)) == sizeof request)
    handle_request (self, &request);

  if (size >= 0 || errno != EAGAIN)
    sp_tracer_leave (self);
}

/* When a watched thread is to be stopped, or 0. */
static gint64
get_deadline (const SpThread *thread)
{
  if (thread->is_interrupted || thread->is_listening || thread->is_held ||
      thread->injection.is_active)
    return 0;

  /* The rest of a transfer keeps the tracer from leaving, and may have no end but its deadline. */
  if (thread->process->tracer->is_leaving &&
      !(thread->repair.state == SP_REPAIR_RUNNING && thread->repair.n_done > 0))
    return 0;

  if (thread->repair.state != SP_REPAIR_NONE)
    return thread->repair.state == SP_REPAIR_RUNNING ? thread->repair.deadline : 0;

  return thread->off_tick.deadline;
}

/* Does what is due, and returns when more will be. */
static gint64
meet_deadlines (SpTracer *self)
{
  gint64 next = sp_errand_advance (self), now = sp_capture_current_time ();
  GHashTableIter iter;
  gpointer thread;

  for (g_hash_table_iter_init (&iter, self->watched);
       g_hash_table_iter_next (&iter, &thread, NULL);)
    {
      gint64 deadline = get_deadline (thread);

      if (deadline > now)
        next = MIN (next, deadline);
      else if (deadline != 0)
        sp_thread_interrupt (thread);
    }

  if (g_hash_table_size (self->busy) > 0 && now >= self->next_search)
    sp_tracer_search_for_stops (self, now);
  if (g_hash_table_size (self->busy) > 0)
    next = MIN (next, self->next_search);

  if (self->send_at != 0 && (now >= self->send_at || self->is_leaving))
    sp_outbox_send (self);

  return self->send_at != 0 ? MIN (next, self->send_at) : next;
}

/* Returns the signal, or -1 at the @deadline. */
static int
wait_for_signal (const sigset_t *signals, gint64 deadline)
{
  gint64 left = MAX (deadline - sp_capture_current_time (), 0);
  struct timespec timeout = { left / 1000000000, left % 1000000000 };

  return sigtimedwait (signals, NULL, deadline != G_MAXINT64 ? &timeout : NULL);
}

static void
run (SpTracer *self, const sigset_t *signals)
{
  gint64 farewell_end = G_MAXINT64;
  int number = SIGIO;

  for (;;)
    {
      guint n_stops = 0;
      gint64 deadline;

      if (number == SIGIO)
        read_requests (self);
      if (number == SIGTERM || number == SIGHUP || number == SIGINT || self->socket < 0)
        sp_tracer_leave (self);

      while (n_stops < MAX_STOPS_IN_A_ROW && sp_tracer_handle_stop (self))
        n_stops++;
      deadline = meet_deadlines (self);

      if (self->is_leaving && farewell_end == G_MAXINT64)
        farewell_end = sp_capture_current_time () + MAX_FAREWELL_NS;

      /* Exiting lets all threads go, and needs no stop of theirs. */
      if (self->send_at == 0 && n_stops < MAX_STOPS_IN_A_ROW && sp_tracer_has_left (self))
        return;

      if (self->send_at == 0 && sp_capture_current_time () >= farewell_end)
        sp_clear_fd (&self->socket);
      if (self->is_leaving)
        deadline = MIN (deadline, MAX (self->next_search, sp_capture_current_time () + SP_MS));

      number = wait_for_signal (signals, n_stops < MAX_STOPS_IN_A_ROW ? deadline : 0);
    }
}

static void
set_up_process (sigset_t *signals)
{
  struct rlimit files;

  /* An ignored SIGCHLD is not sent at all. */
  signal (SIGCHLD, SIG_DFL);
  sigfillset (signals);
  sigprocmask (SIG_BLOCK, signals, NULL);

  /* It keeps a descriptor for each thread that it watches. */
  if (getrlimit (RLIMIT_NOFILE, &files) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

  sp_ask_for_short_slice ();
  prctl (PR_SET_TIMERSLACK, 1);
  elf_version (EV_CURRENT);
}

int
main (int argc, char **argv)
{
  /* Static, so that it is still reachable at exit. */
  static SpTracer self = { .socket = STDIN_FILENO };
  SpProcStatus status;
  sigset_t signals;

  set_up_process (&signals);

  if (getsockopt (self.socket, SOL_SOCKET, SO_TYPE, &(int){ 0 }, &(socklen_t){ sizeof (int) }) !=
          0 ||
      fcntl (self.socket, F_SETOWN, getpid ()) != 0 || fcntl (self.socket, F_SETFL, O_ASYNC) != 0)
    {
      fputs (SP_TRACER_NAME " is a part of Sysprof SP, and is not run by hand.\n", stderr);
      return 2;
    }

  if (sp_procfs_read_status (NULL, getpid (), &status, NULL))
    self.n_own_filters = status.n_seccomp_filters;

  self.processes = g_hash_table_new (NULL, NULL);
  self.threads = g_hash_table_new (NULL, NULL);
  self.watched = g_hash_table_new (NULL, NULL);
  self.busy = g_hash_table_new (NULL, NULL);
  self.verdicts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self.reader = sp_thread_reader_new ();
  self.outbox = g_byte_array_new ();

  run (&self, &signals);
  return 0;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>

#include "sp-cli-signals.h"
#include "sp-cli-supervisor.h"

/* Most commands exit within this time after Ctrl+C, so the hint is shown only after it. */
#define HINT_DELAY_MS 500
#define HINT "Press Ctrl+C again to end the command"
#define STOP_POLL_MS 200

struct _SpCliSupervisor
{
  SpProfiler *profiler;
  SpCliSupervisorCallbacks callbacks;
  gpointer user_data;
  int signal_fd;
  int terminal; /* the controlling terminal, or -1 */

  gboolean is_interrupted; /* the next Ctrl+C ends the command */
  gboolean was_asked_to_end;
  guint hint_timer;
  int fatal_signal;
};

static GPid
get_command (SpCliSupervisor *self)
{
  return sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (self->profiler));
}

static gboolean
is_in_foreground (SpCliSupervisor *self)
{
  return self->terminal >= 0 && tcgetpgrp (self->terminal) == getpgrp ();
}

static void
on_hint_due (gpointer user_data)
{
  SpCliSupervisor *self = user_data;
  struct termios modes;

  self->hint_timer = 0;
  if (!sp_local_profiler_send_signal (SP_LOCAL_PROFILER (self->profiler), 0) ||
      !is_in_foreground (self))
    return;

  /* A program that has the terminal in raw mode, such as a REPL or a pager, treats Ctrl+C as input.
   * It is not shutting down, and a hint would disturb its screen.
   */
  if (tcgetattr (self->terminal, &modes) == 0 && (modes.c_lflag & ICANON) == 0)
    self->is_interrupted = FALSE;
  else if (self->callbacks.show_hint == NULL || !self->callbacks.show_hint (HINT, self->user_data))
    dprintf (self->terminal, "\n%s\n", HINT);
}

static void
end_recording (SpCliSupervisor *self, int fatal_signal)
{
  if (!sp_cli_signal_is_ignored (fatal_signal))
    self->fatal_signal = fatal_signal;
  g_clear_handle_id (&self->hint_timer, g_source_remove);
  sp_profiler_stop (self->profiler);
}

/* Ctrl+C or Ctrl+\, which the terminal sends to our whole process group. */
static void
on_key (SpCliSupervisor *self, int number)
{
  GPid command = get_command (self);

  /* A shell script starts its background jobs with these signals ignored. Respect that. */
  if (sp_profiler_get_spawn (self->profiler) && sp_cli_signal_is_ignored (number))
    return;

  self->was_asked_to_end = TRUE;

  /* A command on another machine has no pid here, and the terminal cannot reach it. */
  if (command == 0 && !sp_local_profiler_send_signal (SP_LOCAL_PROFILER (self->profiler), number))
    {
      end_recording (self, number);
      return;
    }

  sp_local_profiler_note_interruption (SP_LOCAL_PROFILER (self->profiler));

  /* A program such as `timeout` moves to a process group of its own, which the terminal does not
   * signal. Run directly from a shell, it would have led the foreground group and received the
   * signal, so forward it.
   */
  if (command != 0 && getpgid (command) == command)
    kill (-command, number);

  if (number != SIGINT)
    return;

  if (self->is_interrupted)
    end_recording (self, number);
  else
    self->hint_timer = g_timeout_add_once (HINT_DELAY_MS, on_hint_due, self);
  self->is_interrupted = TRUE;
}

static gboolean
is_key (const struct signalfd_siginfo *info)
{
  return info->ssi_code == SI_KERNEL && (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT);
}

static gboolean
on_signal (int fd, GIOCondition condition, gpointer user_data)
{
  SpCliSupervisor *self = user_data;
  struct signalfd_siginfo info;

  if (read (fd, &info, sizeof info) != sizeof info)
    return G_SOURCE_CONTINUE;

  if (is_key (&info))
    on_key (self, (int) info.ssi_signo);
  else if (info.ssi_signo == SIGUSR1)
    self->callbacks.toggle_pause (self->user_data);
  else if (info.ssi_signo == SIGUSR2)
    self->callbacks.user_signal (self->user_data);
  else if (info.ssi_signo == SIGQUIT && get_command (self) != 0)
    /* Forward it: language runtimes print their stacks on SIGQUIT. */
    kill (get_command (self), SIGQUIT);
  else
    {
      self->was_asked_to_end = TRUE;
      sp_profiler_stop (self->profiler);
    }

  return G_SOURCE_CONTINUE;
}

/* Stops this process when the command has stopped. A program that reads Ctrl+Z as input suspends
 * only itself, but the shell waits for us, and takes the terminal back only if we stop too. `fg`
 * then continues the whole group.
 */
static gboolean
follow_suspension (gpointer user_data)
{
  SpCliSupervisor *self = user_data;
  GPid command = get_command (self);
  siginfo_t info = { 0 };

  if (command != 0 && waitid (P_PID, command, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
      info.si_code == CLD_STOPPED && info.si_status == SIGTSTP && is_in_foreground (self) &&
      getpgid (command) == getpgrp ())
    raise (SIGTSTP);

  return G_SOURCE_CONTINUE;
}

SpCliSupervisor *
sp_cli_supervisor_new (SpProfiler *profiler,
                       SpCliSupervisorCallbacks callbacks,
                       gpointer user_data,
                       GError **error)
{
  int signals[4] = { SIGQUIT }, n_signals = 1, fd;
  SpCliSupervisor *self;

  if (callbacks.toggle_pause != NULL)
    signals[n_signals++] = SIGUSR1;
  if (callbacks.user_signal != NULL)
    signals[n_signals] = SIGUSR2;

  fd = sp_cli_signals_watch (signals);
  if (fd < 0)
    {
      int code = errno;

      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "cannot watch for signals: %s",
                   g_strerror (code));
      return NULL;
    }

  self = g_new0 (SpCliSupervisor, 1);
  self->profiler = g_object_ref (profiler);
  self->callbacks = callbacks;
  self->user_data = user_data;
  self->signal_fd = fd;
  self->terminal = open ("/dev/tty", O_WRONLY | O_CLOEXEC | O_NOCTTY);
  return self;
}

void
sp_cli_supervisor_free (SpCliSupervisor *self)
{
  if (self->terminal >= 0)
    close (self->terminal);
  close (self->signal_fd);
  g_object_unref (self->profiler);
  g_free (self);
}

void
sp_cli_supervisor_set_profiler (SpCliSupervisor *self, SpProfiler *profiler)
{
  g_set_object (&self->profiler, profiler);
}

gboolean
sp_cli_supervisor_was_interrupted (SpCliSupervisor *self)
{
  return self->was_asked_to_end;
}

void
sp_cli_supervisor_run (SpCliSupervisor *self)
{
  /* High priority, so that Ctrl+C is handled before the command's exit that it causes. Otherwise it
   * would look as if the key was pressed after the command had ended.
   */
  guint watch =
      g_unix_fd_add_full (G_PRIORITY_HIGH, self->signal_fd, G_IO_IN, on_signal, self, NULL);
  guint stop_timer =
      self->terminal >= 0 ? g_timeout_add (STOP_POLL_MS, follow_suspension, self) : 0;

  sp_profiler_start (self->profiler);
  while (!sp_profiler_get_is_mutable (self->profiler))
    g_main_context_iteration (NULL, TRUE);

  g_source_remove (watch);
  g_clear_handle_id (&stop_timer, g_source_remove);
  g_clear_handle_id (&self->hint_timer, g_source_remove);
}

int
sp_cli_supervisor_get_fatal_signal (SpCliSupervisor *self)
{
  struct signalfd_siginfo info;
  int status;

  /* A key may have been pressed while the capture was being saved. */
  while (read (self->signal_fd, &info, sizeof info) == sizeof info)
    if (is_key (&info))
      on_key (self, (int) info.ssi_signo);

  if (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (self->profiler), &status) &&
      WIFSIGNALED (status) && (WTERMSIG (status) == SIGINT || WTERMSIG (status) == SIGQUIT))
    return WTERMSIG (status);

  return self->fatal_signal;
}

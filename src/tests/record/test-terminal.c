/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/wait.h>

#include "support/sp-test-recording.h"

/* Keys that are pressed in a real terminal, under an interactive bash. */

#define CTRL_C "\003"
#define CTRL_Z "\032"
#define CTRL_BACKSLASH "\034"
#define PROMPT "ready$ "
#define HINT "Press Ctrl+C again"
#define TIMEOUT_MS 60000

typedef struct
{
  int fd;
  GPid shell;
  GString *screen;
  gsize seen; /* how much of @screen earlier expectations have passed */
} Terminal;

/* Fails in one line, with the end of the screen and what the terminal's processes are doing. */
static void
give_up (Terminal *self, const char *awaited)
{
  g_autoptr (SpTestResult) processes =
      sp_test_run ("ps -o comm=,stat=,wchan= -s %d | xargs", self->shell);
  g_autofree char *screen =
      g_strescape (self->screen->str + self->screen->len - MIN (self->screen->len, 600), NULL);

  g_error ("no \"%s\" came from %s after: %s", awaited, g_strchomp (processes->out), screen);
}

/* Waits until @text appears, and returns what came since the last call. */
static char *
read_until (Terminal *self, const char *text)
{
  gint64 deadline = g_get_monotonic_time () / 1000 + TIMEOUT_MS;
  gsize from = self->seen;
  const char *found;

  while ((found = strstr (self->screen->str + from, text)) == NULL)
    {
      int left = (int) (deadline - g_get_monotonic_time () / 1000);
      char buffer[4096];
      gssize size;

      if (left <= 0 || poll (&(struct pollfd){ self->fd, POLLIN }, 1, left) <= 0)
        give_up (self, text);

      size = read (self->fd, buffer, sizeof buffer);
      if (size > 0)
        g_string_append_len (self->screen, buffer, size);
      else if (errno != EAGAIN)
        give_up (self, text);
    }

  self->seen = found + strlen (text) - self->screen->str;
  return g_strndup (self->screen->str + from, self->seen - from);
}

static void
expect (Terminal *self, const char *text)
{
  g_free (read_until (self, text));
}

static void
press (Terminal *self, const char *keys)
{
  g_assert_cmpint (write (self->fd, keys, strlen (keys)), ==, (gssize) strlen (keys));
}

/* Waits for the prompt, and checks how the last command ended. */
static void
expect_status (Terminal *self, int status)
{
  g_autofree char *answer = NULL;

  expect (self, PROMPT);
  press (self, "echo \"status\"=$?\n");
  expect (self, "status=");
  answer = read_until (self, PROMPT);
  g_assert_cmpint (g_ascii_strtoll (answer, NULL, 10), ==, status);
}

/* @data is the recorder's command line up to its `--`, which becomes the script ./record. */
static void
set_up (Terminal *self, gconstpointer data)
{
  g_auto (GStrv) environment = g_get_environ ();
  g_autofree char *script = g_strdup_printf ("#!/bin/sh\nexec %s \"$@\"\n", (const char *) data);
  char *argv[] = { "bash", "--norc", "--noediting", "-i", NULL };

  environment = g_environ_setenv (environment, "PS1", PROMPT, TRUE);
  environment = g_environ_setenv (environment, "TERM", "xterm", TRUE);
  environment = g_environ_setenv (environment, "HISTFILE", "/dev/null", TRUE);
  environment = g_environ_setenv (environment, "HOME", ".", TRUE);
  environment = g_environ_unsetenv (environment, "NO_COLOR");
  g_assert_true (g_file_set_contents ("record", script, -1, NULL));
  sp_test_sh ("chmod +x record; rm -f c gate; mkfifo -m 666 gate");

  self->screen = g_string_new (NULL);
  self->shell = forkpty (&self->fd, NULL, NULL, &(struct winsize){ 24, 100 });
  g_assert_cmpint (self->shell, >=, 0);
  if (self->shell == 0)
    {
      /* The tests may themselves run as a background job. */
      for (int number = 1; number < NSIG; number++)
        signal (number, SIG_DFL);
      execvpe (argv[0], argv, environment);
      _exit (127);
    }

  /* A later child that inherited the terminal would keep it from hanging up. */
  g_assert_no_errno (fcntl (self->fd, F_SETFD, FD_CLOEXEC));
  g_assert_no_errno (fcntl (self->fd, F_SETFL, O_NONBLOCK));

  expect (self, PROMPT);
  press (self, "ulimit -c 0\n");
  expect (self, PROMPT);
}

static void
tear_down (Terminal *self, gconstpointer data)
{
  if (self->fd >= 0)
    close (self->fd);

  /* Each test has seen its commands end, and how the shell takes a hangup is not our matter. */
  kill (self->shell, SIGKILL);
  waitpid (self->shell, NULL, 0);
  g_string_free (self->screen, TRUE);
}

#define IS_SAVED "sysprof-cli dump c | grep -q sp.totals.1"

/* The clean-up outlasts the two seconds after which a command that we end is killed. */
static void
test_command_gets_its_time (Terminal *self, gconstpointer data)
{
  g_autofree char *folded = NULL;

  press (self, "./record -- sh -c 'trap \"sleep 3.5; ./shares 200; exit 7\" INT; ./wait'\n");
  expect (self, "at the gate");
  press (self, CTRL_C);
  expect (self, HINT);
  expect_status (self, 7);

  folded = fold ();
  g_assert_cmpfloat (weigh (folded, "^shares;.*;main;"), >, 100);
}

static void
test_second_interrupt_ends_it (Terminal *self, gconstpointer data)
{
  press (self, "for i in 1 2; do ./record -- sh -c 'trap \"\" INT TERM; ./wait'; done\n");
  expect (self, "at the gate");
  press (self, CTRL_C);
  expect (self, HINT);
  press (self, CTRL_C);
  expect_status (self, 128 + SIGINT);
  sp_test_sh (IS_SAVED);
}

static void
test_loops_stop (Terminal *self, gconstpointer data)
{
  static const char *const loops[] = {
    "for i in 1 2; do ./record -- ./wait; done\n",
    "bash -c 'for i in 1 2; do ./record -- ./wait; done'\n",
    /* This leaves our process group as `timeout` does. That program itself would not do: it exits
     * instead of dying by a signal that arrives before its fork has returned.
     */
    "for i in 1 2; do ./record -- perl -e 'setpgrp; exec \"./wait\"'; done\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (loops); i++)
    {
      press (self, loops[i]);
      expect (self, "at the gate");
      press (self, CTRL_C);
      expect_status (self, 128 + SIGINT);
      sp_test_sh (IS_SAVED " && rm c");
    }
}

static void
test_loop_goes_on_if_the_command_handles_it (Terminal *self, gconstpointer data)
{
  press (self, "bash -c 'for i in 1 2; do ./record -- sh -c \"trap exit INT; ./wait\"; done; "
               "exit 5'\n");
  for (guint i = 0; i < 2; i++)
    {
      expect (self, "at the gate");
      press (self, CTRL_C);
    }
  expect_status (self, 5);
}

static void
test_loop_without_a_command_stops (Terminal *self, gconstpointer data)
{
  g_autoptr (Job) target = job_start ("exec ./shares 600000");
  g_autofree char *line = g_strdup_printf (
      "bash -c 'for i in 1 2; do sysprof-cli record -f -o c -p %d; done'\n", target->pid);

  press (self, line);
  expect (self, "Press Ctrl+C to stop");
  press (self, CTRL_C);
  expect (self, "Recorded");
  expect_status (self, 128 + SIGINT);
  sp_test_sh (IS_SAVED);
}

static void
test_repl_goes_on (Terminal *self, gconstpointer data)
{
  press (self, "./record -- python3 -q\n");
  for (guint i = 0; i < 2; i++)
    {
      /* The alarm rings at the prompt, well after a hint would have been shown. */
      expect (self, ">>> ");
      press (self, "import threading, time; threading.Timer(2, print, ['r' + 'ang']).start(); "
                   "print('bu' + 'sy'); time.sleep(600)\n");
      expect (self, "busy");
      press (self, CTRL_C);
      expect (self, "KeyboardInterrupt");
      expect (self, "rang\r\n");
      press (self, "\n");
    }

  expect (self, ">>> ");
  press (self, "exit(6 * 7)\n");
  expect_status (self, 42);
  sp_assert_lacks (self->screen->str, HINT);
}

static void
test_quit (Terminal *self, gconstpointer data)
{
  press (self, "./record -- sh -c 'trap : QUIT; ./wait; ./wait; exec ./wait'\n");
  for (guint i = 0; i < 3; i++)
    {
      expect (self, "at the gate");
      press (self, CTRL_BACKSLASH);
    }
  expect_status (self, 128 + SIGQUIT);
  sp_test_sh (IS_SAVED);
}

static void
test_suspend_and_resume (Terminal *self, gconstpointer data)
{
  press (self, "./record -- sh -c './wait; kill -TSTP $$; exit 9'\n");
  expect (self, "at the gate");
  press (self, CTRL_Z);
  expect_status (self, 128 + SIGTSTP);
  press (self, "fg\n");
  sp_test_sh ("echo > gate");

  /* Now the command suspends only itself. */
  expect_status (self, 128 + SIGTSTP);
  press (self, "fg\n");
  expect_status (self, 9);
  sp_test_sh (IS_SAVED);
}

static void
test_background_job_is_spared (Terminal *self, gconstpointer data)
{
  press (self, "bash -c './record -- ./wait & trap \"echo tr\\apped\" INT; "
               "until wait $!; do test $? = 130 || exit 1; done'\n");
  expect (self, "at the gate");
  for (guint i = 0; i < 2; i++)
    {
      press (self, CTRL_C);
      expect (self, "trapped");
    }
  sp_test_sh ("echo > gate");
  expect_status (self, 0);
}

static void
test_hangup_saves_the_capture (Terminal *self, gconstpointer data)
{
  press (self, "./record -- ./wait\n");
  expect (self, "at the gate");
  close (self->fd);
  self->fd = -1;
  wait_for (IS_SAVED);
}

static void
test_capture_is_not_for_a_terminal (Terminal *self, gconstpointer data)
{
  static const char *const lines[] = {
    "sysprof-cli record -o - -- touch ran\n",
    "sysprof-cli record --last 1 -o /dev/tty -- touch ran\n",
    "sysprof-cli -f - -- touch ran\n",
    "sysprof-agent --capture - -- touch ran\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      press (self, lines[i]);
      expect (self, "not for a terminal");
      expect_status (self, 125);
    }
  sp_test_sh ("! test -e ran");
}

typedef void (*TerminalTest) (Terminal *self, gconstpointer data);

static void
add (const char *name, const char *variant, const char *recorder, TerminalTest test)
{
  g_autofree char *path = g_strconcat ("/terminal/", name, "/", variant, NULL);

  g_test_add (path, Terminal, recorder, set_up, test, tear_down);
}

int
main (int argc, char **argv)
{
  g_autofree char *cli = NULL;
  const char *agent = "sysprof-agent --capture c --perf";

  sp_test_init (&argc, &argv);
  cli = g_strconcat (sp_test_unprivileged (), " sysprof-cli record -f -o c", NULL);

  /* ./wait says so when it can be signalled, and ends when the gate is written to. */
  sp_test_sh ("cc -O2 -o shares \"$WORKLOADS/shares.c\" && cc -O2 -o wait \"$WORKLOADS/gate.c\"");

#define ADD(name) add (#name, "cli", cli, test_##name)
#define ADD_BOTH(name) (ADD (name), add (#name, "agent", agent, test_##name))
  ADD_BOTH (command_gets_its_time);
  ADD_BOTH (second_interrupt_ends_it);
  ADD_BOTH (loops_stop);
  ADD (loop_goes_on_if_the_command_handles_it);
  ADD (loop_without_a_command_stops);
  ADD (repl_goes_on);
  ADD_BOTH (quit);
  ADD (suspend_and_resume);
  ADD (background_job_is_spared);
  ADD (hangup_saves_the_capture);
  ADD (capture_is_not_for_a_terminal);
  return g_test_run ();
}

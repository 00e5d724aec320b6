/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#include "sp-live-run.h"

struct _SpLiveRun
{
  GObject parent_instance;

  SpRun *run;
  SpProfiler *profiler;
  gboolean stopping;
  gboolean interrupted;

  /* Of the repeats that are over. */
  guint n_done;
  double seconds_done;
  guint64 samples_done;
};

G_DEFINE_FINAL_TYPE (SpLiveRun, sp_live_run, G_TYPE_OBJECT)

static guint notice_signal, waiting_signal, stopping_signal, finished_signal;

static gboolean create_profiler (SpLiveRun *self, GError **error);

static void
begin_stopping (SpLiveRun *self)
{
  self->stopping = TRUE;
  g_signal_emit (self, stopping_signal, 0);
}

static void
on_notice (SpLiveRun *self, const char *text)
{
  g_signal_emit (self, notice_signal, 0, text);
}

static void
on_failed (SpLiveRun *self, const GError *error)
{
  g_autofree char *text = NULL;

  self->run->failure = g_error_copy (error);
  if (sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (self->profiler)) == 0)
    return;

  /* Translators: the cause of a failure, such as a full disk */
  text =
      g_strdup_printf (_("The recording has ended, and the command runs on (%s)"), error->message);
  on_notice (self, text);
  g_signal_emit (self, waiting_signal, 0);
}

static double
get_time_limit (SpRun *run)
{
  double duration;

  g_object_get (run->recipe->options, "duration", &duration, NULL);
  return duration;
}

static gboolean
start_next_repeat (SpLiveRun *self)
{
  double seconds = sp_live_run_get_elapsed (self);
  guint64 samples = sp_live_run_get_n_samples (self);

  if (!create_profiler (self, &self->run->failure))
    return FALSE;

  self->n_done++;
  self->seconds_done = seconds;
  self->samples_done = samples;
  sp_profiler_start (self->profiler);
  return TRUE;
}

static void
on_stopped (SpLiveRun *self)
{
  SpCaptureWriter *writer = sp_profiler_get_writer (self->profiler);
  gboolean is_whole;
  int status;

  /* The exit status is of no interest if we or Ctrl+C ended the command. */
  if (!self->stopping && !self->interrupted &&
      !sp_local_profiler_ran_out_of_time (SP_LOCAL_PROFILER (self->profiler)) &&
      sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (self->profiler), &status))
    self->run->wait_status = status;

  /* A repeat that is not whole would spoil a comparison, so it is kept only if it is the first. */
  is_whole = writer != NULL && !self->stopping && !self->interrupted &&
             self->run->failure == NULL && self->run->wait_status == 0;
  if (writer != NULL && self->n_done == 0)
    self->run->writer = sp_capture_writer_ref (writer);
  else if (is_whole)
    g_ptr_array_add (self->run->repeats, sp_capture_writer_ref (writer));

  if (is_whole && self->n_done + 1 < self->run->n_repeats && start_next_repeat (self))
    return;

  begin_stopping (self);
  g_signal_emit (self, finished_signal, 0);
}

/* Sends the command's output to the output log. If the command shares the app's streams and one is
 * a terminal, it writes to that directly, so that prompts and colours work.
 */
static gboolean
connect_streams (SpLiveRun *self, SpLocalProfiler *profiler, GError **error)
{
  gboolean shared = self->run->recipe->shares_streams;
  int fd;

  if (!shared && (fd = open ("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0)
    sp_local_profiler_take_spawn_fd (profiler, fd, STDIN_FILENO);

  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
    {
      if (shared && isatty (stream))
        continue;
      if (self->run->output == NULL)
        self->run->output = sp_output_log_new ();
      if ((fd = sp_output_log_open (self->run->output, shared ? stream : -1, error)) < 0)
        return FALSE;
      sp_local_profiler_take_spawn_fd (profiler, fd, stream);
    }
  return TRUE;
}

/* Replaces the profiler, if there is one, with one that has not started. */
static gboolean
create_profiler (SpLiveRun *self, GError **error)
{
  const SpRecipe *recipe = self->run->recipe;
  g_autoptr (SpProfiler) profiler = sp_record_options_create_profiler (recipe->options, error);

  if (profiler == NULL ||
      (recipe->launches && !connect_streams (self, SP_LOCAL_PROFILER (profiler), error)))
    return FALSE;

  if (self->profiler != NULL)
    g_signal_handlers_disconnect_by_data (self->profiler, self);
  g_set_object (&self->profiler, profiler);
  g_signal_connect_swapped (profiler, "notice", G_CALLBACK (on_notice), self);
  g_signal_connect_swapped (profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (profiler, "stopped", G_CALLBACK (on_stopped), self);
  return TRUE;
}

SpLiveRun *
sp_live_run_new (SpRun *run, GError **error)
{
  g_autoptr (SpLiveRun) self = g_object_new (SP_TYPE_LIVE_RUN, NULL);

  if (run->n_repeats > 1 && !run->recipe->launches && get_time_limit (run) <= 0)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          _("Repeating needs a program to launch, or a time limit to end each run."));
      return NULL;
    }

  self->run = g_object_ref (run);
  return create_profiler (self, error) ? g_steal_pointer (&self) : NULL;
}

SpRun *
sp_live_run_get_run (SpLiveRun *self)
{
  return self->run;
}

SpLocalProfiler *
sp_live_run_get_profiler (SpLiveRun *self)
{
  return SP_LOCAL_PROFILER (self->profiler);
}

guint
sp_live_run_get_repeat (SpLiveRun *self)
{
  return self->n_done + 1;
}

double
sp_live_run_get_elapsed (SpLiveRun *self)
{
  return self->seconds_done + sp_profiler_get_elapsed (self->profiler);
}

guint64
sp_live_run_get_n_samples (SpLiveRun *self)
{
  return self->samples_done + sp_local_profiler_get_n_samples (SP_LOCAL_PROFILER (self->profiler));
}

static void
do_nothing (int number)
{
}

void
sp_live_run_start (SpLiveRun *self)
{
  struct sigaction action;

  /* Reaching the file size limit must fail the recording, and not kill the app, whose pipes the
   * command writes to. A handler is used because the command would inherit SIG_IGN.
   */
  if (sigaction (SIGXFSZ, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
    signal (SIGXFSZ, do_nothing);

  sp_profiler_start (self->profiler);
}

void
sp_live_run_stop (SpLiveRun *self)
{
  if (self->stopping)
    return;
  begin_stopping (self);
  sp_profiler_stop (self->profiler);
}

void
sp_live_run_interrupt (SpLiveRun *self)
{
  GPid command = sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (self->profiler));
  int terminal = open ("/dev/tty", O_WRONLY | O_CLOEXEC | O_NOCTTY);

  if (self->interrupted || command == 0 || terminal < 0 ||
      tcgetpgrp (terminal) != getpgid (command))
    sp_live_run_stop (self);
  else
    on_notice (self, _("Waiting for the command to end. Press Ctrl+C again to end it"));

  sp_local_profiler_note_interruption (SP_LOCAL_PROFILER (self->profiler));
  self->interrupted = TRUE;
  if (terminal >= 0)
    close (terminal);
}

gboolean
sp_live_run_is_stopping (SpLiveRun *self)
{
  return self->stopping;
}

static void
sp_live_run_finalize (GObject *object)
{
  SpLiveRun *self = SP_LIVE_RUN (object);

  if (self->profiler != NULL)
    g_signal_handlers_disconnect_by_data (self->profiler, self);
  g_clear_object (&self->profiler);
  g_clear_object (&self->run);
  G_OBJECT_CLASS (sp_live_run_parent_class)->finalize (object);
}

static void
sp_live_run_class_init (SpLiveRunClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_live_run_finalize;

  notice_signal = g_signal_new ("notice", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_STRING);
  waiting_signal = g_signal_new ("waiting", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  stopping_signal = g_signal_new ("stopping", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
  finished_signal = g_signal_new ("finished", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void
sp_live_run_init (SpLiveRun *self)
{
}

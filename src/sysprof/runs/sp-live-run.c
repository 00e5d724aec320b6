/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "history/sp-run-history.h"
#include "runs/sp-live-run.h"
#include "sp-compat-private.h"

struct _SpLiveRun
{
  GObject parent_instance;

  SpRun *run;
  SpProfiler *profiler;
  GString *notices;
  gboolean has_run; /* the repeat under way */
  gboolean stopping;
  gboolean interrupted;

  /* Of the repeats that are over. */
  guint n_done;
  double seconds_done;
  guint64 samples_done;
};

G_DEFINE_FINAL_TYPE (SpLiveRun, sp_live_run, G_TYPE_OBJECT)

static guint changed_signal, finished_signal;

static gboolean create_profiler (SpLiveRun *self, guint repeat, GError **error);

static void
begin_stopping (SpLiveRun *self)
{
  self->stopping = TRUE;
  g_signal_emit (self, changed_signal, 0);
}

static void
on_notice (SpLiveRun *self, const char *text)
{
  g_autofree char *plain = sp_compat_reword_flags (text);
  g_autofree char *valid = g_utf8_make_valid (plain, -1);

  /* Each repeat gives the same notices. */
  if (strstr (self->notices->str, valid) == NULL)
    g_string_append_printf (self->notices, "%s%s", self->notices->len > 0 ? "\n" : "", valid);
  g_signal_emit (self, changed_signal, 0);
}

static void
on_running (SpLiveRun *self)
{
  self->has_run |= sp_profiler_get_is_running (self->profiler);
  g_signal_emit (self, changed_signal, 0);
}

static void
on_failed (SpLiveRun *self, const GError *error)
{
  g_autofree char *text = NULL;

  self->run->failure = g_error_copy (error);
  if (!sp_local_profiler_send_signal (SP_LOCAL_PROFILER (self->profiler), 0))
    return;

  /* Translators: the cause of a failure, such as a full disk */
  text =
      g_strdup_printf (_("The recording has ended, and the command runs on (%s)"), error->message);
  on_notice (self, text);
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

  if (!create_profiler (self, self->n_done + 1, &self->run->failure))
    return FALSE;

  self->n_done++;
  self->seconds_done = seconds;
  self->samples_done = samples;
  sp_profiler_start (self->profiler);
  return TRUE;
}

static void
settle_capture (SpLiveRun *self, gboolean is_kept)
{
  SpHistoryEntry *entry = self->run->entry;
  SpCaptureReader *reader =
      is_kept ? sp_capture_writer_create_reader (sp_profiler_get_writer (self->profiler)) : NULL;
  g_autofree char *path = NULL, *whole = NULL;

  if (reader != NULL)
    g_ptr_array_add (self->run->captures, reader);
  else if (is_kept && self->run->failure == NULL)
    g_set_error (&self->run->failure, G_IO_ERROR, G_IO_ERROR_FAILED,
                 _("The recording cannot be read back: %s"), g_strerror (errno));
  if (entry == NULL)
    return;

  path = sp_history_entry_dup_capture_path (entry, self->n_done, FALSE);
  whole = sp_history_entry_dup_capture_path (entry, self->n_done, TRUE);
  if (is_kept)
    g_rename (path, whole);
  else
    g_unlink (path);
}

static void
finish (SpLiveRun *self)
{
  SpHistoryEntry *entry = self->run->entry;

  if (self->run->terminal != NULL)
    sp_terminal_close (self->run->terminal);

  if (entry != NULL && self->n_done == 0 && !self->has_run)
    sp_run_history_remove (entry);
  else if (entry != NULL)
    {
      sp_history_entry_reload (entry);
      entry->has_ended = TRUE;
      sp_history_entry_save (entry, NULL);
      sp_run_history_trim ();
    }

  begin_stopping (self);
  g_signal_emit (self, finished_signal, 0);
}

static void
on_stopped (SpLiveRun *self)
{
  SpLocalProfiler *profiler = SP_LOCAL_PROFILER (self->profiler);
  gboolean is_whole;
  int status = 0;

  /* The exit status is of no interest if we or Ctrl+C ended the command. */
  if (!sp_local_profiler_get_wait_status (profiler, &status) ||
      sp_local_profiler_ran_out_of_time (profiler))
    status = 0;
  self->interrupted |= WIFSIGNALED (status) && WTERMSIG (status) == SIGINT;
  self->run->wait_status = self->stopping || self->interrupted ? 0 : status;

  /* A repeat that is not whole would spoil a comparison, so it is kept only if it is the first. */
  is_whole = self->has_run && !self->stopping && !self->interrupted && self->run->failure == NULL &&
             status == 0;
  settle_capture (self, is_whole || (self->has_run && self->n_done == 0));

  if (is_whole && self->n_done + 1 < self->run->n_repeats && start_next_repeat (self))
    return;

  finish (self);
  g_application_release (g_application_get_default ());
  g_object_unref (self);
}

static gboolean
give_terminal (SpTerminal *terminal, SpLocalProfiler *profiler, GError **error)
{
  int fd = sp_terminal_open (terminal, error);

  if (fd >= 0)
    sp_local_profiler_take_spawn_terminal (profiler, fd);
  return fd >= 0;
}

/* A command that shares the app's streams writes directly to one that is a terminal, so that
 * prompts and colours work. What it writes to the others is also shown in the app.
 */
static gboolean
share_streams (SpRun *run, SpLocalProfiler *profiler, GError **error)
{
  for (int stream = STDOUT_FILENO, fd; stream <= STDERR_FILENO; stream++)
    {
      if (isatty (stream))
        continue;
      if (run->terminal == NULL)
        run->terminal = sp_terminal_new ();
      if ((fd = sp_terminal_open_pipe (run->terminal, stream, error)) < 0)
        return FALSE;
      sp_local_profiler_take_spawn_fd (profiler, fd, stream);
    }
  return TRUE;
}

static gboolean
connect_streams (SpRun *run, SpLocalProfiler *profiler, GError **error)
{
  if (run->recipe->shares_streams)
    return !run->recipe->launches || share_streams (run, profiler, error);

  /* ssh may have to ask for a password. */
  if (!run->recipe->launches && !run->recipe->is_remote)
    return TRUE;
  if (run->terminal == NULL)
    run->terminal = sp_terminal_new ();
  return give_terminal (run->terminal, profiler, error);
}

/* Without a writer of ours, the profiler records into memory. */
static gboolean
write_to_history (SpHistoryEntry *entry, guint repeat, SpProfiler *profiler, GError **error)
{
  g_autofree char *path = sp_history_entry_dup_capture_path (entry, repeat, FALSE);
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (path);

  if (writer == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", path, g_strerror (errno));
  sp_profiler_set_writer (profiler, writer);
  return writer != NULL;
}

static void
join_history (SpLiveRun *self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpHistoryEntry) entry = sp_run_history_add (self->run->recipe, &error);
  g_autofree char *text = NULL;

  if (entry != NULL && write_to_history (entry, 0, self->profiler, &error))
    {
      self->run->entry = g_steal_pointer (&entry);
      return;
    }

  if (entry != NULL)
    {
      sp_history_entry_release (entry);
      sp_run_history_remove (entry);
    }

  /* Translators: a path, and what is wrong with it */
  text = g_strdup_printf (_("This run is only in memory until you save it, because the history cannot be written (%s)"),
      error->message);
  on_notice (self, text);
}

/* Replaces the profiler, if there is one, with one that has not started. */
static gboolean
create_profiler (SpLiveRun *self, guint repeat, GError **error)
{
  const SpRecipe *recipe = self->run->recipe;
  g_autoptr (SpProfiler) profiler = sp_record_options_create_profiler (recipe->options, error);

  if (profiler == NULL || !connect_streams (self->run, SP_LOCAL_PROFILER (profiler), error) ||
      (self->run->entry != NULL && !write_to_history (self->run->entry, repeat, profiler, error)))
    return FALSE;

  if (self->profiler != NULL)
    g_signal_handlers_disconnect_by_data (self->profiler, self);
  g_set_object (&self->profiler, profiler);
  self->has_run = FALSE;
  g_signal_connect_swapped (profiler, "notify::is-running", G_CALLBACK (on_running), self);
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
  return create_profiler (self, 0, error) ? g_steal_pointer (&self) : NULL;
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

  g_application_hold (g_application_get_default ());
  join_history (g_object_ref (self));
  sp_profiler_start (self->profiler);
}

void
sp_live_run_toggle_pause (SpLiveRun *self)
{
  SpLocalProfiler *profiler = SP_LOCAL_PROFILER (self->profiler);

  sp_local_profiler_set_paused (profiler, !sp_local_profiler_get_paused (profiler));
  g_signal_emit (self, changed_signal, 0);
}

const char *
sp_live_run_get_notices (SpLiveRun *self)
{
  return self->notices->str;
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
  g_string_free (self->notices, TRUE);
  G_OBJECT_CLASS (sp_live_run_parent_class)->finalize (object);
}

static void
sp_live_run_class_init (SpLiveRunClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_live_run_finalize;

  changed_signal = g_signal_new ("changed", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  finished_signal = g_signal_new ("finished", SP_TYPE_LIVE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void
sp_live_run_init (SpLiveRun *self)
{
  self->notices = g_string_new (NULL);
}

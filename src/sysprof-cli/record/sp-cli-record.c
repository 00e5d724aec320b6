/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/wait.h>
#include <unistd.h>

#include "output/sp-cli-message.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-summary.h"
#include "output/sp-cli-text.h"
#include "record/sp-cli-flight.h"
#include "record/sp-cli-process.h"
#include "record/sp-cli-record.h"
#include "record/sp-cli-runs.h"
#include "record/sp-cli-status-line.h"
#include "sp-cli-output.h"
#include "sp-cli-signals.h"
#include "sp-cli-supervisor.h"
#include "sp-cli-units.h"

typedef struct
{
  char *output;
  gboolean overwrite;
  gboolean quiet;
  gboolean has_command;
  double last; /* the seconds of --last, or 0 to keep everything */
  guint repeat;

  SpRecordOptions *options;
  SpProfiler *profiler;
  SpCliSupervisor *supervisor;
  SpOutputFile *file;
  gboolean is_direct;  /* the output is a pipe, a device or a descriptor */
  SpCliFlight *flight; /* with --last */
  SpCliRuns *runs;     /* with --repeat */
  GHashTable *notices; /* those that were shown */
  const char *hint;    /* if set, shown instead of the progress */
  gint64 start_time;
  double elapsed; /* of the runs that are kept */
  gboolean published;
  int failure_status; /* the exit status for a failure, or 0 */
} Recorder;

static void
recorder_clear (Recorder *self)
{
  g_clear_object (&self->profiler);
  g_clear_pointer (&self->supervisor, sp_cli_supervisor_free);
  g_clear_object (&self->file);
  g_clear_pointer (&self->flight, sp_cli_flight_free);
  g_clear_pointer (&self->runs, sp_cli_runs_free);
  g_clear_pointer (&self->notices, g_hash_table_unref);
  g_clear_object (&self->options);
  g_free (self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Recorder, recorder_clear)

static void
on_failed (Recorder *self, const GError *error)
{
  if (self->failure_status != 0)
    return;

  sp_cli_status_line_hide ();
  if (sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (self->profiler)) != 0)
    sp_cli_notice ("%s\n" SP_CLI_COMMAND_RUNS_ON ".", error->message);
  else
    sp_cli_fail (error);
  self->failure_status = sp_cli_exit_for_failed_recording (error);
}

static void
on_notice (Recorder *self, const char *text)
{
  if (!g_hash_table_add (self->notices, g_strdup (text)))
    return;

  sp_cli_status_line_hide ();
  sp_cli_notice ("%s", text);
}

static void
on_elapsed (Recorder *self)
{
  if (!sp_profiler_get_is_running (self->profiler) || self->failure_status != 0)
    return;

  if (self->hint != NULL)
    sp_cli_status_line_show_text (self->hint);
  else if (!self->quiet)
    sp_cli_status_line_show (SP_LOCAL_PROFILER (self->profiler), self->has_command);
}

static void
on_running (Recorder *self)
{
  g_autoptr (GError) error = NULL;

  if (!sp_profiler_get_is_running (self->profiler))
    return;

  self->start_time = sp_capture_current_time ();
  self->published =
      self->flight != NULL || self->runs != NULL || sp_output_file_publish (self->file, &error);
  if (!self->published)
    sp_local_profiler_fail (SP_LOCAL_PROFILER (self->profiler), error);
  else if (!self->has_command)
    on_elapsed (self);
}

static gboolean
show_hint (const char *text, gpointer user_data)
{
  Recorder *self = user_data;

  if (!sp_cli_status_line_show_text (text))
    return FALSE;

  self->hint = text;
  return TRUE;
}

static void
save_snapshot (gpointer user_data)
{
  sp_cli_flight_snapshot (((Recorder *) user_data)->flight);
}

static void
toggle_pause (gpointer user_data)
{
  Recorder *self = user_data;
  SpLocalProfiler *profiler = SP_LOCAL_PROFILER (self->profiler);

  sp_local_profiler_set_paused (profiler, !sp_local_profiler_get_paused (profiler));
  sp_cli_status_line_hide ();
  if (!self->quiet && sp_profiler_get_is_running (self->profiler))
    sp_cli_notice ("%s", sp_local_profiler_get_paused (profiler) ? "paused, until the next SIGUSR1"
                                                                 : "resumed");
}

static double
get_duration (Recorder *self)
{
  double duration;

  g_object_get (self->options, "duration", &duration, NULL);
  return duration;
}

static gboolean
parse_arguments (Recorder *self, int argc, char **argv, GError **error)
{
  SpRecordOptions *options = self->options = sp_record_options_new ();
  g_autoptr (GOptionContext) context = g_option_context_new ("[-- COMMAND…]");
  GOptionGroup *group = sp_record_options_create_option_group (options);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) command = NULL;
  g_autofree char *last = NULL, *repeat = NULL, *host = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
      "Where to save (capture.syscap); - is standard output, .zst compresses", "FILE" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &self->overwrite, "Overwrite a file or a block device" },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &self->quiet, "Print no progress and no summary" },
    { "last", 0, 0, G_OPTION_ARG_FILENAME, &last,
      "Keep only this much of the past; SIGUSR2 saves it", "SECONDS" },
    { "repeat", 0, 0, G_OPTION_ARG_FILENAME, &repeat, "Record N runs, and keep them apart for diff",
      "N" },
    { NULL },
  };

  g_option_context_set_summary (
      context, "Records COMMAND and all that it starts, or what -p, --cgroup or -a name.\n"
               "Exits as COMMAND does. Ctrl+C keeps the capture; a second one ends a COMMAND\n"
               "that is still running. SIGUSR1 pauses the recording, and resumes it.");
  g_object_set (options, "authorize", TRUE, NULL);
  g_option_context_set_strict_posix (context, TRUE);
  g_option_context_set_main_group (context, group);
  g_option_group_add_entries (group, entries);
  if (!g_option_context_parse (context, &argc, &argv, error) ||
      (last != NULL && !sp_cli_parse_seconds ("--last", last, &self->last, error)) ||
      (repeat != NULL && !sp_cli_parse_runs ("--repeat", repeat, 1, &self->repeat, error)))
    return FALSE;

  for (int i = argc > 1 && g_str_equal (argv[1], "--") ? 2 : 1; i < argc; i++)
    g_strv_builder_add (builder, argv[i]);
  command = g_strv_builder_end (builder);
  g_object_set (options, "command", command, NULL);
  self->has_command = command[0] != NULL;

  if (self->repeat > 1 && (self->last > 0 || (!self->has_command && get_duration (self) <= 0)))
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                           self->last > 0
                               ? "--repeat and --last cannot be used together"
                               : "--repeat needs a command or --duration, to end each run");
      return FALSE;
    }

  g_object_get (options, "host", &host, NULL);
  if (host != NULL && self->last > 0)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                           "--last and --host cannot be used together");
      return FALSE;
    }

  if (self->output == NULL)
    self->output = g_strdup ("capture.syscap");

  self->profiler = sp_record_options_create_profiler (options, error);
  return self->profiler != NULL;
}

static SpOutputFlags
get_output_flags (Recorder *self)
{
  return self->overwrite ? SP_OUTPUT_FLAGS_OVERWRITE | SP_OUTPUT_FLAGS_BLOCK_DEVICE
                         : SP_OUTPUT_FLAGS_NONE;
}

static gboolean
open_output (Recorder *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  self->file = sp_cli_output_new (self->output, get_output_flags (self), FALSE, &cause);
  if (self->file != NULL)
    {
      self->is_direct = sp_output_file_get_direct_fd (self->file) >= 0;
      return sp_cli_output_divert_command (self->file, self->profiler, error);
    }

  if (cause->code == G_IO_ERROR_EXISTS)
    g_set_error (error, cause->domain, cause->code,
                 "%s exists. Overwrite it with -f, or name another file with -o", self->output);
  else
    g_set_error (error, cause->domain, cause->code, "%s%s", cause->message,
                 cause->code == G_IO_ERROR_NOT_REGULAR_FILE ? ". Use -f if you mean it" : "");
  return FALSE;
}

static gboolean
set_up (Recorder *self, GError **error)
{
  const SpCliSupervisorCallbacks callbacks = { show_hint, self->last > 0 ? save_snapshot : NULL,
                                               toggle_pause };
  SpCaptureWriter *writer = NULL;

  /* Open the output before the supervisor blocks signals. Opening a named pipe waits for a reader,
   * and signals must be able to end that wait.
   */
  if (!open_output (self, error) ||
      (self->supervisor = sp_cli_supervisor_new (self->profiler, callbacks, self, error)) == NULL)
    return FALSE;

  self->notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (self->repeat > 1)
    return sp_cli_runs_begin (self->runs = sp_cli_runs_new (), self->profiler, error);

  if (self->last <= 0)
    writer = sp_output_file_begin_capture (self->file, error);
  else if ((self->flight = sp_cli_flight_new (self->file, self->output, get_output_flags (self),
                                              self->last, error)) != NULL)
    writer = sp_cli_flight_get_writer (self->flight);

  if (!self->quiet && !self->is_direct && self->flight == NULL)
    sp_local_profiler_prepare_summary (SP_LOCAL_PROFILER (self->profiler));
  sp_profiler_set_writer (self->profiler, writer);
  return writer != NULL;
}

static void
record (Recorder *self)
{
  if (!self->has_command)
    sp_cli_raise_descriptor_limit ();

  g_signal_connect_swapped (self->profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (self->profiler, "notice", G_CALLBACK (on_notice), self);
  g_signal_connect_swapped (self->profiler, "notify::elapsed", G_CALLBACK (on_elapsed), self);
  g_signal_connect_swapped (self->profiler, "notify::is-running", G_CALLBACK (on_running), self);

  sp_cli_supervisor_run (self->supervisor);
  sp_cli_status_line_hide ();
}

/* Whether the last run ended as it should: by itself and with success, or by --duration. */
static gboolean
run_is_whole (Recorder *self)
{
  int status = 0;

  if (self->failure_status != 0 || !self->published ||
      sp_cli_supervisor_was_interrupted (self->supervisor))
    return FALSE;

  return !sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (self->profiler), &status) ||
         status == 0 || sp_local_profiler_ran_out_of_time (SP_LOCAL_PROFILER (self->profiler));
}

static gboolean
prepare_next_run (Recorder *self, GError **error)
{
  g_autoptr (SpProfiler) profiler = sp_record_options_create_profiler (self->options, error);

  if (profiler == NULL || !sp_cli_output_divert_command (self->file, profiler, error) ||
      !sp_cli_runs_begin (self->runs, profiler, error))
    return FALSE;

  g_set_object (&self->profiler, profiler);
  sp_cli_supervisor_set_profiler (self->supervisor, profiler);
  return TRUE;
}

/* Stops at the first run that is not whole. That one would spoil a comparison, so it is kept only
 * if there is no other.
 */
static void
record_repeatedly (Recorder *self)
{
  off_t input_position = lseek (STDIN_FILENO, 0, SEEK_CUR);
  g_autoptr (GError) error = NULL;

  for (guint n_runs = 1;; n_runs++)
    {
      record (self);
      if (n_runs > 1 && !run_is_whole (self))
        {
          sp_cli_runs_drop_last (self->runs);
          sp_cli_notice (
              "run %u of %u failed or was interrupted. The capture has the runs before it", n_runs,
              self->repeat);
          return;
        }

      self->elapsed += sp_profiler_get_elapsed (self->profiler);
      if (self->published && !run_is_whole (self))
        sp_cli_notice ("the first run failed or was interrupted, so it was not repeated");
      if (n_runs == self->repeat || !run_is_whole (self))
        return;

      /* If the command reads a file, each run gets all of it. */
      if (input_position >= 0)
        lseek (STDIN_FILENO, input_position, SEEK_SET);
      if (!prepare_next_run (self, &error))
        {
          on_failed (self, error);
          return;
        }
    }
}

/* Quotes @path so that the user can paste it into a command line. */
static char *
quote_path (const char *path)
{
  g_autofree char *safe = g_strconcat (path[0] == '-' ? "./" : "", path, NULL);
  g_autofree char *quoted = strpbrk (safe, " \t\n\"#$&'()*;<>?[\\]`{|}~!") != NULL
                                ? g_shell_quote (safe)
                                : g_strdup (safe);

  return sp_cli_escape (quoted);
}

/* Loads the capture for the summary, which must never wait for a download. */
static SpDocument *
load_capture (Recorder *self)
{
  g_autoptr (SpSymbolOptions) options = NULL;
  SpDocument *document;

  g_object_get (self->options, "symbol-options", &options, NULL);
  options = options != NULL ? options : sp_symbol_options_new ();
  sp_symbol_options_set_debuginfod (options, FALSE);
  if (self->flight != NULL || self->runs != NULL)
    document =
        sp_document_new_from_file (self->output, options, NULL, sp_cli_show_progress, NULL, NULL);
  else
    document = sp_local_profiler_load_summary (SP_LOCAL_PROFILER (self->profiler), options, NULL,
                                               sp_cli_show_progress, NULL, NULL);
  sp_cli_clear_progress ();
  return document;
}

static void
print_summary (Recorder *self)
{
  g_autoptr (SpDocument) document = self->is_direct ? NULL : load_capture (self);
  g_autofree char *path =
      sp_cli_is_stdout (self->output) ? g_strdup ("standard output") : quote_path (self->output);
  guint64 n_samples = sp_local_profiler_get_n_samples (SP_LOCAL_PROFILER (self->profiler));
  guint n_runs = self->runs != NULL ? sp_cli_runs_get_length (self->runs) : 1;
  g_autofree char *runs = n_runs > 1 ? g_strdup_printf (" of %u runs", n_runs) : g_strdup ("");
  g_autoptr (SpVerdict) verdict = NULL;
  const char *subject;

  /* After a failure or several runs, only the file knows how many samples reached it. */
  if ((self->failure_status != 0 || self->runs != NULL) && document == NULL)
    return;
  if (document != NULL && self->flight == NULL)
    n_samples = sp_document_get_quality (document)->samples;

  fputc ('\n', stderr);
  if (document != NULL)
    sp_cli_print_summary (stderr, document, verdict = sp_verdict_new (document));

  fprintf (
      stderr, "Recorded %s sample%s%s in %s to %s\n", sp_cli_count (n_samples).text,
      sp_cli_plural (n_samples), runs,
      sp_cli_duration (
          (self->runs != NULL ? self->elapsed : sp_profiler_get_elapsed (self->profiler)) * 1e9)
          .text,
      path);
  if (self->flight != NULL)
    fprintf (
        stderr, "It has the last %s of that.\n",
        sp_cli_duration (MIN (self->last, sp_profiler_get_elapsed (self->profiler)) * 1e9).text);
  if (self->is_direct)
    return;

  subject = verdict != NULL ? sp_verdict_get_subject (verdict) : "cpu";
  fprintf (stderr, "Next: sysprof-cli report %s%s%s\n", path,
           g_str_equal (subject, "cpu") ? "" : " --metric ",
           g_str_equal (subject, "cpu") ? "" : subject);
}

static gboolean
save (Recorder *self, GError **error)
{
  if (self->runs != NULL)
    return sp_cli_runs_save (self->runs, self->file, error);
  if (self->flight == NULL)
    return sp_output_file_commit (self->file, NULL, error);

  return sp_cli_flight_finish (
      self->flight, self->start_time + (gint64) (sp_profiler_get_elapsed (self->profiler) * 1e9),
      error);
}

static int
get_exit_status (Recorder *self)
{
  int status;

  if (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (self->profiler), &status))
    status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  else
    status = 0;

  if (self->failure_status != 0 && status != 0)
    sp_cli_notice ("the command's own exit status was %d", status);
  if (self->failure_status != 0)
    return self->failure_status;

  if (!self->published)
    {
      sp_cli_notice ("stopped before the recording began");
      return SP_CLI_EXIT_OWN_FAILURE;
    }

  return status;
}

/* Returns the exit status. Sets @fatal_signal if the process should kill itself with that signal
 * instead.
 */
static int
run (int argc, char **argv, int *fatal_signal)
{
  g_autoptr (GError) error = NULL;
  g_auto (Recorder) self = { 0 };

  if (!parse_arguments (&self, argc, argv, &error))
    {
      sp_cli_misuse ("record", "%s", error->message);
      return SP_CLI_EXIT_OWN_FAILURE;
    }

  if (!sp_cli_check_limits ())
    return SP_CLI_EXIT_OWN_FAILURE;

  if (!set_up (&self, &error))
    {
      sp_cli_fail (error);
      return SP_CLI_EXIT_OWN_FAILURE;
    }

  if (self.runs != NULL)
    record_repeatedly (&self);
  else
    record (&self);
  if (self.published && !save (&self, &error))
    on_failed (&self, error);

  /* A capture that is written only at the end, and could not be, left the file as it was. */
  if (self.published && !self.quiet &&
      ((self.flight == NULL && self.runs == NULL) || error == NULL))
    print_summary (&self);

  *fatal_signal = sp_cli_supervisor_get_fatal_signal (self.supervisor);
  return get_exit_status (&self);
}

int
sp_cli_record (int argc, char **argv)
{
  int fatal_signal = 0;
  int status = run (argc, argv, &fatal_signal);

  if (fatal_signal != 0)
    sp_cli_die_by_signal (fatal_signal);
  return status;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <locale.h>
#include <stdio.h>
#include <sys/wait.h>

#include "sp-agent-arguments.h"
#include "sp-agent-link.h"
#include "sp-cli-escape.h"
#include "sp-cli-exit.h"
#include "sp-cli-memory.h"
#include "sp-cli-output.h"
#include "sp-cli-signals.h"
#include "sp-cli-supervisor.h"

typedef struct
{
  GDBusConnection *link; /* nullable */
  SpProfiler *profiler;
  SpOutputFile *output;
  gboolean published;
  int failure_status; /* the exit status for a failure, or 0 */
  int fatal_signal;   /* the signal to kill ourselves with at the end, or 0 */
} Agent;

static void
report_message (Agent *self, const char *text, gboolean is_error)
{
  g_autofree char *printable = sp_cli_escape (text);

  /* The command shares our standard error, so while the IDE receives the messages, only errors are
   * printed there too.
   */
  if (self->link == NULL || !sp_agent_link_log (self->link, printable) || is_error)
    fprintf (stderr, "sysprof-agent: %s\n", printable);
}

static void
on_notice (Agent *self, const char *text)
{
  report_message (self, text, FALSE);
}

static void
on_failed (Agent *self, const GError *error)
{
  if (self->failure_status != 0)
    return;

  report_message (self, error->message, TRUE);
  if (self->profiler != NULL &&
      sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (self->profiler)) != 0)
    report_message (self, SP_CLI_COMMAND_RUNS_ON, TRUE);
  self->failure_status = sp_cli_exit_for_failed_recording (error);
}

static void
on_running (Agent *self)
{
  g_autoptr (GError) error = NULL;

  if (!sp_profiler_get_is_running (self->profiler))
    return;

  self->published = sp_output_file_publish (self->output, &error);
  if (!self->published)
    sp_local_profiler_fail (SP_LOCAL_PROFILER (self->profiler), error);
}

static gboolean
record (Agent *self, const SpAgentArguments *arguments, GError **error)
{
  g_autoptr (SpCliSupervisor) supervisor = NULL;
  SpProfiler *profiler = self->profiler = arguments->profiler;
  SpCaptureWriter *writer;
  GError *output_error = NULL;
  gboolean saved;

  /* Opening a named pipe blocks until it has a reader, so the output is opened before signals are
   * blocked. An error is reported later, once the IDE is connected.
   */
  self->output =
      sp_cli_output_new (arguments->capture, SP_OUTPUT_FLAGS_OVERWRITE, FALSE, &output_error);

  if ((supervisor = sp_cli_supervisor_new (profiler, (SpCliSupervisorCallbacks){ 0 }, NULL,
                                           error)) == NULL ||
      (arguments->read_fd != -1 &&
       (self->link =
            sp_agent_link_open (arguments->read_fd, arguments->write_fd, profiler, error)) == NULL))
    {
      g_clear_error (&output_error);
      return FALSE;
    }

  if (self->output == NULL)
    {
      g_propagate_error (error, output_error);
      return FALSE;
    }

  if (!sp_cli_output_divert_command (self->output, profiler, error) ||
      (writer = sp_output_file_begin_capture (self->output, error)) == NULL)
    return FALSE;

  for (guint i = 0; i < arguments->notices->len; i++)
    on_notice (self, arguments->notices->pdata[i]);

  g_signal_connect_swapped (profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (profiler, "notice", G_CALLBACK (on_notice), self);
  g_signal_connect_swapped (profiler, "notify::is-running", G_CALLBACK (on_running), self);
  sp_profiler_set_writer (profiler, writer);
  sp_cli_supervisor_run (supervisor);

  saved = !self->published || sp_output_file_commit (self->output, NULL, error);
  self->fatal_signal = sp_cli_supervisor_get_fatal_signal (supervisor);
  return saved;
}

int
main (int argc, char **argv)
{
  g_auto (SpAgentArguments) arguments = { 0 };
  g_autoptr (GError) error = NULL;
  Agent self = { 0 };
  int wait_status;

  setlocale (LC_CTYPE, "");
  sp_cli_exit_when_out_of_memory (SP_CLI_EXIT_OWN_FAILURE);

  if (sp_agent_arguments_parse (&arguments, argc, argv, &error) && arguments.version)
    return puts ("sysprof-agent (Sysprof SP) " PACKAGE_VERSION) < 0;

  if (error != NULL || !record (&self, &arguments, &error))
    on_failed (&self, error);

  if (self.link != NULL)
    sp_agent_link_flush (self.link);
  g_clear_object (&self.link);
  g_clear_object (&self.output);

  if (self.fatal_signal != 0)
    sp_cli_die_by_signal (self.fatal_signal);
  if (self.failure_status != 0)
    return self.failure_status;
  if (!sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (arguments.profiler), &wait_status))
    return SP_CLI_EXIT_OWN_FAILURE;
  if (WIFSIGNALED (wait_status))
    sp_cli_die_by_signal (WTERMSIG (wait_status));
  return WEXITSTATUS (wait_status);
}

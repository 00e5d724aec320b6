/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compare/sp-cli-runner.h"
#include "sp-cli-files.h"
#include "sp-cli-supervisor.h"

/* How much of the end of a failed run's output is shown. */
#define MAX_OUTPUT 65536

struct _SpCliRunner
{
  SpCliOptions *options;
  SpRecordOptions *record_options;
  SpCliSupervisor *supervisor;
  gboolean needs_shell;
  GHashTable *notices; /* those that were shown */
  GError *error;       /* of the current recording */
};

/* Returns the words of @command if a shell would do nothing but start a program, or else NULL. */
static GStrv
split_simple_command (const char *command)
{
  g_auto (GStrv) words = NULL;
  g_autofree char *program = NULL;

  if (strpbrk (command, "\n|&;<>()$`\\*?[#~") != NULL ||
      !g_shell_parse_argv (command, NULL, &words, NULL) ||
      (program = g_find_program_in_path (words[0])) == NULL)
    return NULL;
  return g_steal_pointer (&words);
}

SpCliRunner *
sp_cli_runner_new (SpCliOptions *options, guint frequency)
{
  /* The metrics that a default recording lacks, and the option that adds each. */
  static const char *const needs[][2] = {
    { "allocated", "memprof" }, { "allocations", "memprof" },   { "leaked", "memprof" },
    { "peak", "memprof" },      { "temporary", "memprof" },     { "unreachable", "memprof" },
    { "resident", "memprof" },  { "trace", "trace-functions" },
  };
  SpCliRunner *self = g_new0 (SpCliRunner, 1);

  self->options = options;
  self->notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->record_options = sp_record_options_new ();
  g_object_set (self->record_options, "symbol-options", options->symbols, NULL);
  if (frequency > 0)
    g_object_set (self->record_options, "frequency", frequency, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (needs); i++)
    if (g_strcmp0 (sp_query_get_metric (options->query), needs[i][0]) == 0)
      g_object_set (self->record_options, needs[i][1], TRUE, NULL);

  /* A shell adds to the cost, so either all commands have one or none has. */
  for (guint i = 0; i < options->n_operands; i++)
    {
      g_auto (GStrv) words = split_simple_command (options->operands[i]);

      self->needs_shell |= words == NULL;
    }

  return self;
}

void
sp_cli_runner_free (SpCliRunner *self)
{
  g_clear_pointer (&self->supervisor, sp_cli_supervisor_free);
  g_object_unref (self->record_options);
  g_hash_table_unref (self->notices);
  g_clear_error (&self->error);
  g_free (self);
}

static void
on_failed (SpCliRunner *self, const GError *error)
{
  if (self->error == NULL)
    self->error = g_error_copy (error);
}

static void
on_notice (SpCliRunner *self, const char *text)
{
  if (g_hash_table_add (self->notices, g_strdup (text)))
    sp_cli_notice ("%s", text);
}

/* Takes @fd. */
static gboolean
redirect (SpProfiler *profiler, int fd, int child_fd, GError **error)
{
  if (fd < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot redirect the command: %s",
                 g_strerror (errno));
  else
    sp_local_profiler_take_spawn_fd (SP_LOCAL_PROFILER (profiler), fd, child_fd);
  return fd >= 0;
}

static SpProfiler *
create_profiler (SpCliRunner *self, const char *command, int output)
{
  const char *const shell[] = { "/bin/sh", "-c", command, NULL };
  g_auto (GStrv) words = self->needs_shell ? NULL : split_simple_command (command);
  g_autoptr (SpProfiler) profiler = NULL;

  g_object_set (self->record_options, "command",
                words != NULL ? (const char *const *) words : shell, NULL);
  if ((profiler = sp_record_options_create_profiler (self->record_options, &self->error)) == NULL ||
      !redirect (profiler, open ("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO, &self->error) ||
      !redirect (profiler, fcntl (output, F_DUPFD_CLOEXEC, 3), STDOUT_FILENO, &self->error) ||
      !redirect (profiler, fcntl (output, F_DUPFD_CLOEXEC, 3), STDERR_FILENO, &self->error))
    return NULL;

  if (self->supervisor != NULL)
    sp_cli_supervisor_set_profiler (self->supervisor, profiler);
  else if ((self->supervisor = sp_cli_supervisor_new (profiler, (SpCliSupervisorCallbacks){ 0 },
                                                      NULL, &self->error)) == NULL)
    return NULL;

  g_signal_connect_swapped (profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (profiler, "notice", G_CALLBACK (on_notice), self);
  return g_steal_pointer (&profiler);
}

static void
report_failed_run (const char *command, int status, int output)
{
  g_autofree char *name = sp_mask_secrets (command);
  g_autofree char *text = g_malloc (MAX_OUTPUT);
  g_autofree char *cause = WIFSIGNALED (status)
                               ? g_strdup_printf ("was killed by signal %d (%s)", WTERMSIG (status),
                                                  g_strsignal (WTERMSIG (status)))
                               : g_strdup_printf ("exited with status %d", WEXITSTATUS (status));
  off_t size = lseek (output, 0, SEEK_END);
  ssize_t length = pread (output, text, MAX_OUTPUT, MAX (size - MAX_OUTPUT, 0));

  sp_cli_notice ("a run of “%s” %s, so nothing was compared. %s", name, cause,
                 length <= 0         ? "It printed nothing"
                 : size > MAX_OUTPUT ? "The end of its output:"
                                     : "Its output:");
  if (length > 0)
    fwrite (text, 1, length, stderr);
  if (length > 0 && text[length - 1] != '\n')
    fputc ('\n', stderr);
}

static SpCallgraph *
record (SpCliRunner *self, SpProfiler *profiler, const char *command, int output)
{
  g_autoptr (SpDocument) document = NULL;
  int status = 0;

  sp_cli_supervisor_run (self->supervisor);
  if (self->error != NULL || sp_cli_runner_was_interrupted (self))
    return NULL;

  if (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (profiler), &status) && status != 0)
    {
      report_failed_run (command, status, output);
      return NULL;
    }

  document = sp_document_new_from_writer (sp_profiler_get_writer (profiler), self->options->symbols,
                                          NULL, NULL, NULL, &self->error);
  return document != NULL ? sp_callgraph_new (document, self->options->query, NULL, &self->error)
                          : NULL;
}

SpCallgraph *
sp_cli_runner_run (SpCliRunner *self, const char *command, SpCliRuns *runs)
{
  g_autoptr (SpProfiler) profiler = NULL;
  SpCallgraph *callgraph = NULL;
  int output = sp_cli_open_scratch_file (&self->error);

  if (output >= 0 && (profiler = create_profiler (self, command, output)) != NULL &&
      sp_cli_runs_begin (runs, profiler, &self->error) &&
      (callgraph = record (self, profiler, command, output)) == NULL)
    sp_cli_runs_drop_last (runs);

  if (output >= 0)
    close (output);
  if (self->error != NULL)
    sp_cli_fail (self->error);
  g_clear_error (&self->error);
  return callgraph;
}

gboolean
sp_cli_runner_was_interrupted (SpCliRunner *self)
{
  return self->supervisor != NULL && sp_cli_supervisor_was_interrupted (self->supervisor);
}

int
sp_cli_runner_get_fatal_signal (SpCliRunner *self)
{
  return self->supervisor != NULL ? sp_cli_supervisor_get_fatal_signal (self->supervisor) : 0;
}

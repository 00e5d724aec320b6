/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

#define FORMAT(text, format)                  \
  G_STMT_START                                \
  {                                           \
    va_list args;                             \
    va_start (args, format);                  \
    (text) = g_strdup_vprintf (format, args); \
    va_end (args);                            \
  }                                           \
  G_STMT_END

void
add_for_both_users (const char *path, GTestDataFunc test)
{
  for (guint root = 0; root < 2; root++)
    {
      g_autofree char *name = g_strconcat (path, root ? "/root" : "/nobody", NULL);

      g_test_add_data_func (name, GUINT_TO_POINTER (root), test);
    }
}

#define USER_WITHOUT_PERF_EVENT GUINT_TO_POINTER (2)

void
add_for_each_default (const char *path, GTestDataFunc test)
{
  g_autofree char *name = g_strconcat (path, "/without-perf-event", NULL);

  add_for_both_users (path, test);
  g_test_add_data_func (name, USER_WITHOUT_PERF_EVENT, test);
}

const char *
without_perf_event (void)
{
  static char *prefix;

  if (prefix == NULL)
    prefix = g_strconcat (sp_test_unprivileged (), " ./deny perf_event_open", NULL);
  return prefix;
}

const char *
prefix_for (gconstpointer user)
{
  if (user == NULL)
    return sp_test_unprivileged ();
  if (user == USER_WITHOUT_PERF_EVENT)
    return without_perf_event ();

  return sp_test_require_root () ? "" : NULL;
}

char *
fold (void)
{
  return sp_test_output ("sysprof-cli export c --format folded");
}

char *
record (const char *prefix, const char *arguments)
{
  sp_test_sh ("rm -f c; %s sysprof-cli record -q -o c %s", prefix, arguments);
  return fold ();
}

double
weigh (const char *folded, const char *pattern)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_auto (GStrv) lines = g_strsplit (folded, "\n", -1);
  double weight = 0;

  g_assert_nonnull (regex);
  for (guint i = 0; lines[i] != NULL; i++)
    {
      char *space = strrchr (lines[i], ' ');

      if (space == NULL)
        continue;

      *space = 0;
      if (g_regex_match (regex, lines[i], 0, NULL))
        weight += g_ascii_strtod (space + 1, NULL);
    }

  return weight;
}

gint64
count (const char *name)
{
  g_autoptr (JsonObject) info = sp_test_json ("sysprof-cli info c --json");

  return json_object_get_int_member (info, name);
}

Job *
job_start (const char *format, ...)
{
  g_autofree char *command = NULL;
  g_autoptr (GError) error = NULL;
  Job *self = g_new0 (Job, 1);

  FORMAT (command, format);
  self->process = g_subprocess_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                        G_SUBPROCESS_FLAGS_STDERR_PIPE,
                                    &error, "/bin/sh", "-c", command, NULL);
  g_assert_no_error (error);
  self->out = g_data_input_stream_new (g_subprocess_get_stdout_pipe (self->process));
  self->pid = g_ascii_strtoll (g_subprocess_get_identifier (self->process), NULL, 10);
  return self;
}

void
job_free (Job *self)
{
  g_subprocess_force_exit (self->process);
  g_subprocess_wait (self->process, NULL, NULL);
  g_object_unref (self->out);
  g_object_unref (self->process);
  g_free (self);
}

GPid
job_ask (Job *self, const char *line)
{
  g_autofree char *answer = NULL;

  if (line != NULL)
    g_assert_true (g_output_stream_printf (g_subprocess_get_stdin_pipe (self->process), NULL, NULL,
                                           NULL, "%s\n", line));

  answer = g_data_input_stream_read_line (self->out, NULL, NULL, NULL);
  g_assert_nonnull (answer);
  return g_ascii_strtoll (answer, NULL, 10);
}

SpTestResult *
job_finish (Job *self)
{
  g_autoptr (GDataInputStream) err =
      g_data_input_stream_new (g_subprocess_get_stderr_pipe (self->process));
  SpTestResult *result = g_new0 (SpTestResult, 1);

  g_output_stream_close (g_subprocess_get_stdin_pipe (self->process), NULL, NULL);
  g_assert_true (g_subprocess_wait (self->process, NULL, NULL));
  result->err = g_data_input_stream_read_upto (err, "", 1, NULL, NULL, NULL);
  if (result->err == NULL)
    result->err = g_strdup ("");
  result->status = g_subprocess_get_if_exited (self->process)
                       ? g_subprocess_get_exit_status (self->process)
                       : 128 + g_subprocess_get_term_sig (self->process);
  return result;
}

Job *
recorder_start (const char *prefix, const char *format, ...)
{
  g_autofree char *arguments = NULL;
  Job *job;

  FORMAT (arguments, format);
  sp_test_sh ("rm -f c");
  job = job_start ("exec %s sysprof-cli record -o c %s", prefix, arguments);
  wait_for ("test -e c");
  return job;
}

void
wait_for (const char *format, ...)
{
  g_autofree char *condition = NULL;

  FORMAT (condition, format);
  sp_test_sh ("for i in $(seq 3000); do if %s; then exit 0; fi; sleep 0.02; done; exit 1",
              condition);
}

void
job_suspend (Job *self)
{
  kill (self->pid, SIGSTOP);
  wait_for ("! grep -sL '^State:.T' /proc/%d/task/*/status | grep -q .", self->pid);
}

void
start_sshd (void)
{
  g_autofree char *here = g_get_current_dir ();
  g_autofree char *path = g_strdup_printf ("%s/sshd/bin:%s", here, g_getenv ("PATH"));
  static Job *server;

  sp_test_unprivileged ();
  server = job_start ("REMOTE_PATH=\"$PWD/.bin:$PWD:$PATH\" exec setpriv --pdeathsig KILL "
                      "\"$SOURCE_ROOT/src/tests/support/serve-ssh\" sshd > /dev/null");
  wait_for ("test -s sshd/pid || ! kill -0 %d", server->pid);
  sp_test_sh ("test -s sshd/pid || { cat sshd/log >&2; false; }");
  g_setenv ("PATH", path, TRUE);
}

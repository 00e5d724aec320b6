/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <glib-unix.h>
#include <malloc.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "collect/sp-cli-collect-config.h"
#include "collect/sp-cli-collect.h"
#include "collect/sp-cli-collector.h"
#include "output/sp-cli-message.h"
#include "record/sp-cli-process.h"

#define MAX_REMEMBERED_NOTICES 256
#define GRACE_MS 2000

typedef struct
{
  SpCliCollector collector;
  SpCliControl *control;
  GSubprocess *command; /* NULL once it has ended */
  gboolean follows_pids;

  GHashTable *notices; /* notices already printed, not to be repeated for each window */
  char *last_failure;
  gboolean has_collected;
  int status;
} Run;

static void
run_clear (Run *self)
{
  g_clear_pointer (&self->control, sp_cli_control_free);
  g_ptr_array_unref (self->collector.uploaders);
  g_clear_object (&self->collector.scheduler);
  g_object_unref (self->collector.leaving);
  if (self->command != NULL)
    g_subprocess_send_signal (self->command, SIGTERM);
  g_clear_object (&self->command);
  g_hash_table_unref (self->notices);
  g_free (self->last_failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static void
kill_command (gpointer user_data)
{
  Run *self = user_data;

  if (self->command != NULL)
    g_subprocess_force_exit (self->command);
}

static void
leave (Run *self)
{
  sp_scheduler_terminate_periodic (self->collector.scheduler, NULL);
  g_cancellable_cancel (self->collector.leaving);
  if (self->command != NULL)
    {
      g_subprocess_send_signal (self->command, SIGTERM);
      g_timeout_add_once (GRACE_MS, kill_command, self);
    }
}

static gboolean
on_signal (int fd, GIOCondition condition, gpointer user_data)
{
  struct signalfd_siginfo info;

  if (read (fd, &info, sizeof info) == sizeof info)
    leave (user_data);
  return G_SOURCE_CONTINUE;
}

static void
on_command_ended (GObject *command, GAsyncResult *result, gpointer user_data)
{
  Run *self = user_data;
  int status = g_subprocess_get_status (self->command);

  if (!g_cancellable_is_cancelled (self->collector.leaving))
    self->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);

  g_clear_object (&self->command);
  leave (self);
}

static void
on_notice (Run *self, const char *text)
{
  if (g_hash_table_size (self->notices) > MAX_REMEMBERED_NOTICES)
    g_hash_table_remove_all (self->notices);
  if (g_hash_table_add (self->notices, g_strdup (text)))
    sp_cli_notice ("%s", text);
}

static void
release_memory (void)
{
  malloc_trim (0);
}

static void
on_collected (Run *self)
{
  self->has_collected = TRUE;
  g_clear_pointer (&self->last_failure, g_free);
  sp_cli_collector_process (&self->collector, NULL);
}

static void
on_failed (Run *self, const GError *error)
{
  gboolean are_gone =
      self->follows_pids && g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);

  if (are_gone && (self->command != NULL || g_cancellable_is_cancelled (self->collector.leaving)))
    return;

  if (g_strcmp0 (self->last_failure, error->message) != 0)
    sp_cli_fail (error);
  g_free (self->last_failure);
  self->last_failure = g_strdup (error->message);

  /* A failure before the first successful window is taken as permanent, unless the disk is full.
   * Later failures may pass, as when a cgroup is removed and created again.
   */
  if (!self->has_collected && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE))
    self->status = SP_CLI_EXIT_ERROR;
  if (self->status != SP_CLI_EXIT_OK || are_gone)
    leave (self);
}

static void
unblock_signals (gpointer user_data)
{
  sigset_t none;

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
}

static gboolean
start_command (Run *self, SpCliCollectConfig *config, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_INHERIT);
  g_auto (GStrv) environment = NULL;
  const char *pid;

  g_object_get (config->options, "environment", &environment, NULL);
  for (guint i = 0; environment != NULL && environment[i] != NULL; i++)
    {
      g_auto (GStrv) pair = g_strsplit (environment[i], "=", 2);

      if (pair[0] != NULL && pair[1] != NULL)
        g_subprocess_launcher_setenv (launcher, pair[0], pair[1], TRUE);
    }

  g_subprocess_launcher_set_child_setup (launcher, unblock_signals, NULL, NULL);
  if ((self->command = g_subprocess_launcher_spawnv (
           launcher, (const char *const *) config->command, error)) == NULL)
    return FALSE;

  if (self->follows_pids && (pid = g_subprocess_get_identifier (self->command)) != NULL)
    sp_record_options_add_pid (config->options, (GPid) g_ascii_strtoll (pid, NULL, 10));

  g_subprocess_wait_async (self->command, NULL, on_command_ended, self);
  return TRUE;
}

static gboolean
add_uploader (Run *self,
              GHashTable *credentials,
              const char *service,
              const char *url,
              SpCliSendFunc send,
              GError **error)
{
  g_autoptr (SpCliHttp) server = url != NULL ? sp_cli_http_new (url, error) : NULL;

  if (server == NULL || !sp_cli_http_log_in (server, credentials, service, error))
    return url == NULL;

  g_ptr_array_add (self->collector.uploaders,
                   sp_cli_uploader_new (sp_scheduler_get_store (self->collector.scheduler),
                                        g_steal_pointer (&server), url, send));
  return TRUE;
}

static gboolean
set_up (Run *self, SpCliCollectConfig *config, GError **error)
{
  g_autoptr (GHashTable) credentials = sp_cli_read_credentials (config->credentials, error);
  SpScheduler *scheduler;

  if (credentials == NULL ||
      (scheduler = sp_scheduler_new (config->store, config->options, error)) == NULL)
    return FALSE;

  self->collector.scheduler = scheduler;
  g_object_set (scheduler, "skip-when-full", config->skip_when_full, "binary-filter",
                config->filter, "labels", config->labels->pdata, NULL);
  if (config->interval > 0)
    g_object_set (scheduler, "interval", config->interval, "window", MIN (config->interval, 5),
                  NULL);
  if (config->window > 0)
    g_object_set (scheduler, "window", config->window, NULL);
  if (config->max_age > 0)
    g_object_set (scheduler, "max-age", config->max_age, NULL);
  if (config->max_size > 0)
    g_object_set (scheduler, "max-size", config->max_size, NULL);

  /* With its default settings, glibc keeps tens of MiB that each window's threads have freed, and
   * the amount keeps growing.
   */
  mallopt (M_MMAP_THRESHOLD, 128 * 1024);
  mallopt (M_ARENA_MAX, 2);
  g_signal_connect (scheduler, "collected", G_CALLBACK (release_memory), NULL);

  g_signal_connect_swapped (scheduler, "collected", G_CALLBACK (on_collected), self);
  g_signal_connect_swapped (scheduler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (scheduler, "notice", G_CALLBACK (on_notice), self);

  return add_uploader (self, credentials, "CLICKHOUSE", config->upload, sp_cli_clickhouse_send,
                       error) &&
         add_uploader (self, credentials, "PYROSCOPE", config->pyroscope, sp_cli_pyroscope_send,
                       error) &&
         (self->control = sp_cli_control_new (config->store, sp_cli_collector_handle_request,
                                              &self->collector, error)) != NULL &&
         (config->command[0] == NULL || start_command (self, config, error));
}

/* When the options are validated, a command counts as a target, even though the collector starts it
 * and not the profiler.
 */
static gboolean
check_options (Run *self, SpCliCollectConfig *config, GError **error)
{
  g_autofree char *cgroup = NULL;
  gboolean whole_system, memprof, traces, has_trace_fd, is_valid;

  g_object_get (config->options, "whole-system", &whole_system, "cgroup", &cgroup, "memprof",
                &memprof, "trace-functions", &traces, "use-trace-fd", &has_trace_fd, NULL);
  self->follows_pids = !whole_system && cgroup == NULL;
  if (memprof || traces || has_trace_fd)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                           "tracing and allocations cannot be recorded in windows");
      return FALSE;
    }

  g_object_set (config->options, "command", config->command, NULL);
  is_valid = sp_record_options_validate (config->options, error);
  g_object_set (config->options, "command", NULL, NULL);
  return is_valid;
}

int
sp_cli_collect_run (int argc, char **argv)
{
  g_auto (SpCliCollectConfig) config = { 0 };
  g_auto (Run) self = {
    .collector.uploaders = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_cli_uploader_free),
    .collector.leaving = g_cancellable_new (),
    .notices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  g_autoptr (GError) error = NULL;
  int signal_fd = sp_cli_take_over_signals (0);
  double duration;

  if (!sp_cli_collect_config_parse (&config, argc, argv, &error) ||
      !check_options (&self, &config, &error))
    return sp_cli_misuse ("collect run", "%s", error->message);
  if (signal_fd < 0)
    return SP_CLI_EXIT_ERROR;
  if (!set_up (&self, &config, &error))
    return sp_cli_fail (error);

  sp_cli_raise_descriptor_limit ();
  g_unix_fd_add (signal_fd, G_IO_IN, on_signal, &self);
  g_object_get (config.options, "duration", &duration, NULL);
  if (duration > 0)
    g_timeout_add_once ((guint) MIN (duration * 1000, G_MAXUINT), (GSourceOnceFunc) leave, &self);

  /* A collector that was killed may have left a raw capture to process. */
  sp_cli_collector_process (&self.collector, NULL);
  if (!config.starts_paused && !sp_scheduler_schedule_periodic (self.collector.scheduler, &error))
    on_failed (&self, error);

  while (!g_cancellable_is_cancelled (self.collector.leaving) || self.command != NULL ||
         self.collector.n_requests > 0 || sp_scheduler_get_is_busy (self.collector.scheduler))
    g_main_context_iteration (NULL, TRUE);

  return self.status;
}

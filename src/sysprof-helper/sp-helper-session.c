/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sysprof.h>

#include "base/sp-regular-file-private.h"
#include "sources/helper/sp-helper-protocol-private.h"
#include "sp-helper-command.h"
#include "sp-helper-session.h"

#define N_HOTTEST 20

typedef struct
{
  int socket;
  int status; /* the exit status, or -1 while the session runs */
  SpProfiler *profiler;
  int cgroup;
  SpSource *command; /* or NULL */
} Session;

static void
on_failed (Session *self, const GError *error)
{
  g_autofree char *text = g_utf8_make_valid (error->message, -1);

  sp_helper_send (self->socket, SP_HELPER_FAILED, g_variant_new_string (text), -1);
}

static void
on_running (Session *self)
{
  if (sp_profiler_get_is_running (self->profiler))
    sp_helper_send (self->socket, SP_HELPER_RUNNING, NULL, -1);
}

/* A list that does not fit in a message is left out. */
static void
on_elapsed (Session *self)
{
  g_autoptr (GVariant) hottest =
      sp_local_profiler_list_hottest (SP_LOCAL_PROFILER (self->profiler), N_HOTTEST);

  sp_helper_send (self->socket, SP_HELPER_HOTTEST, hottest, -1);
}

/* Dropping the profiler closes the pipe, which tells the caller that it has all frames. */
static void
end_recording (Session *self)
{
  g_clear_object (&self->profiler);
  g_clear_object (&self->command);
  sp_clear_fd (&self->cgroup);
  sp_helper_send (self->socket, SP_HELPER_STOPPED, NULL, -1);
}

static SpProfiler *
create_profiler (Session *self, const SpHelperRequest *request, GError **error)
{
  int cgroup = self->cgroup;
  const SpSamplerConfig *config = &request->config;
  g_autofree char *directory = cgroup >= 0 ? g_strdup_printf ("/proc/self/fd/%d", cgroup) : NULL;
  g_autoptr (SpSymbolOptions) symbols = sp_symbol_options_new ();
  g_autoptr (SpSource) proc = sp_proc_source_new ();
  g_autoptr (SpSource) perf = sp_perf_source_new ();
  SpProfiler *profiler;

  if (!request->whole_system && cgroup < 0 && request->pids->len == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "the request has no target");
      return NULL;
    }

  sp_symbol_options_set_debuginfod (symbols, FALSE);
  g_object_set (perf, "event", config->event, "frequency", config->frequency, "period",
                config->period, "stack-size", config->stack_size, "ring-size", config->ring_size,
                "frame-pointers", config->frame_pointers, "scheduler", config->scheduler, "off-cpu",
                config->off_cpu, NULL);

  profiler = g_object_new (SP_TYPE_LOCAL_PROFILER, "whole-system", request->whole_system, "cgroup",
                           directory, "delay", request->delay, "symbol-options", symbols,
                           "keep-secrets", request->keep_secrets, NULL);
  if (request->spawned != 0)
    {
      self->command = sp_helper_command_new (request->spawned, request->command);
      sp_profiler_add_source (profiler, self->command);
    }
  sp_profiler_add_source (profiler, proc);
  sp_profiler_add_source (profiler, perf);
  for (guint i = 0; i < request->pids->len; i++)
    sp_profiler_add_pid (profiler, g_array_index (request->pids, GPid, i));

  return profiler;
}

static gboolean
begin_recording (Session *self, SpHelperMessage *message, GError **error)
{
  g_auto (SpHelperRequest) request = { 0 };
  g_autoptr (SpCaptureWriter) writer = NULL;
  int ends[2];

  self->cgroup = g_steal_fd (&message->fd);
  if (!sp_helper_request_decode (&request, message->body, error) ||
      (self->profiler = create_profiler (self, &request, error)) == NULL ||
      !g_unix_open_pipe (ends, FD_CLOEXEC, error))
    return FALSE;

  writer = sp_capture_writer_new_from_fd (ends[1]);
  sp_helper_send (self->socket, SP_HELPER_FRAMES, NULL, ends[0]);
  close (ends[0]);
  close (ends[1]);
  if (writer == NULL)
    return sp_set_errno_error (error, errno, "cannot begin the capture");

  g_signal_connect_swapped (self->profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (self->profiler, "notify::is-running", G_CALLBACK (on_running), self);
  g_signal_connect_swapped (self->profiler, "notify::elapsed", G_CALLBACK (on_elapsed), self);
  sp_profiler_set_writer (self->profiler, writer);
  sp_profiler_start (self->profiler);
  return TRUE;
}

static gboolean
handle_request (Session *self, SpHelperMessage *message, GError **error)
{
  g_autoptr (GError) refusal = NULL;

  if (message->type == SP_HELPER_RECORD && self->profiler == NULL)
    {
      if (begin_recording (self, message, &refusal))
        return TRUE;

      on_failed (self, refusal);
      end_recording (self);
    }
  /* The caller may send these two messages before it learns that the recording has ended, so there
   * may be no profiler.
   */
  else if (message->type == SP_HELPER_ADD_PID && g_variant_get_int32 (message->body) > 0)
    {
      if (self->profiler != NULL)
        sp_profiler_add_pid (self->profiler, g_variant_get_int32 (message->body));
    }
  else if (message->type == SP_HELPER_STOP)
    {
      if (self->command != NULL)
        sp_helper_command_set_cpu_time (SP_HELPER_COMMAND (self->command), message->body);
      if (self->profiler != NULL)
        sp_profiler_stop (self->profiler);
    }
  else
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           "malformed message: it is out of place");
      return FALSE;
    }

  return TRUE;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer user_data)
{
  Session *self = user_data;
  g_auto (SpHelperMessage) message = SP_HELPER_MESSAGE_INIT;
  g_autoptr (GError) error = NULL;

  if (sp_helper_receive (fd, &message, &error) && handle_request (self, &message, &error))
    return G_SOURCE_CONTINUE;

  on_failed (self, error);
  self->status = error->code != G_IO_ERROR_CLOSED;
  return G_SOURCE_REMOVE;
}

int
sp_helper_serve (int socket)
{
  Session self = { socket, -1, NULL, -1 };

  g_unix_fd_add (socket, G_IO_IN, on_readable, &self);
  sp_helper_send (socket, SP_HELPER_HELLO, g_variant_new_uint32 (SP_HELPER_VERSION), -1);

  while (self.status < 0)
    {
      g_main_context_iteration (NULL, TRUE);
      if (self.profiler != NULL && sp_profiler_get_is_mutable (self.profiler))
        end_recording (&self);
    }

  return self.status;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>

#include "base/sp-regular-file-private.h"
#include "record/sp-source-private.h"
#include "record/sp-timer-private.h"
#include "sources/helper/sp-helper-import-private.h"
#include "sources/helper/sp-helper-protocol-private.h"
#include "sources/helper/sp-helper-source-private.h"
#include "sources/sp-sampler-source-private.h"

typedef enum
{
  PHASE_IDLE,
  PHASE_ASKING,    /* waiting for the user to authorize */
  PHASE_PREPARING, /* the helper has the request */
  PHASE_RUNNING,
  PHASE_DRAINING, /* it has stopped, and its last frames are on their way */
  PHASE_FALLBACK,
} Phase;

struct _SpHelperSource
{
  GObject parent_instance;

  SpHelperLink *link;
  SpSource *fallback;
  const char *purpose;
  GArray *pids;

  Phase phase;
  GSource *watch;
  SpHelperImport *import;
  char *refusal;
};

static void source_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (SpHelperSource,
                               sp_helper_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, source_iface_init))

static void
release_link (SpHelperSource *self, gboolean is_usable)
{
  if (self->watch == NULL)
    return;

  sp_timer_clear (&self->watch);
  self->link->is_busy = FALSE;
  if (!is_usable)
    sp_helper_link_close (self->link);
}

static void
on_fallback_failed (SpHelperSource *self, const GError *cause)
{
  g_autoptr (GError) error =
      g_error_new (cause->domain, cause->code, "%s.\nNo authorization was given: %s",
                   cause->message, self->refusal);

  sp_source_emit_failed (SP_SOURCE (self), error);
}

/* Takes @refusal. */
static void
fall_back (SpHelperSource *self, char *refusal)
{
  SpRecording *recording = sp_source_get_recording (SP_SOURCE (self));
  g_autoptr (GArray) pids = sp_targets_list_processes (sp_recording_get_targets (recording));

  release_link (self, FALSE);
  self->phase = PHASE_FALLBACK;
  g_free (self->refusal);
  self->refusal = refusal;
  sp_recording_add_notice (recording, "No authorization to %s: %s", self->purpose, refusal);

  sp_source_set_recording (self->fallback, recording);
  sp_source_set_writer (self->fallback, sp_recording_get_writer (recording));
  for (guint i = 0; i < self->pids->len; i++)
    sp_source_add_pid (self->fallback, g_array_index (self->pids, GPid, i));
  sp_source_prepare (self->fallback);

  g_array_append_vals (pids, self->pids->data, self->pids->len);
  for (guint i = 0; i < pids->len; i++)
    {
      sp_tracker_scan (sp_recording_lock_tracker (recording),
                       sp_recording_get_start_time (recording), g_array_index (pids, GPid, i));
      sp_recording_unlock_tracker (recording);
    }

  sp_source_emit_ready (SP_SOURCE (self));
}

static void
fail (SpHelperSource *self, const char *text)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, text);

  sp_source_emit_failed (SP_SOURCE (self), error);
}

static void
send_request (SpHelperSource *self)
{
  const SpTargets *targets = sp_recording_get_targets (sp_source_get_recording (SP_SOURCE (self)));
  const SpHelperRequest request = {
    .config = *sp_sampler_source_get_config (SP_SAMPLER_SOURCE (self->fallback)),
    .delay = targets->delay,
    .whole_system = targets->whole_system && targets->cgroup == NULL,
    .keep_secrets = targets->keep_secrets,
    .spawned = targets->spawned,
    .command = targets->command,
    .pids = self->pids,
  };
  sp_autofd int cgroup =
      targets->cgroup != NULL ? open (targets->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

  if (targets->cgroup != NULL && cgroup < 0)
    fall_back (self, g_strdup_printf ("%s: %s", targets->cgroup, g_strerror (errno)));
  else if (!sp_helper_send (self->link->socket, SP_HELPER_RECORD,
                            sp_helper_request_encode (&request), cgroup))
    fall_back (self, g_strdup ("sysprof-helper did not take the request"));
  else
    self->phase = PHASE_PREPARING;
}

static void
finish_if_done (SpHelperSource *self)
{
  if (self->phase != PHASE_DRAINING || self->import != NULL)
    return;

  self->phase = PHASE_IDLE;
  sp_source_emit_finished (SP_SOURCE (self));
}

static gboolean
on_import_done (gpointer user_data)
{
  SpHelperSource *self = user_data;

  g_clear_pointer (&self->import, sp_helper_import_free);
  finish_if_done (self);
  return G_SOURCE_REMOVE;
}

static void
end_recording (SpHelperSource *self, gboolean in_order)
{
  release_link (self, in_order);
  self->phase = PHASE_DRAINING;
  if (!in_order)
    fail (self, "sysprof-helper ended during the recording");
  finish_if_done (self);
}

static void
take_message (SpHelperSource *self, SpHelperMessage *message)
{
  SpRecording *recording = sp_source_get_recording (SP_SOURCE (self));

  if (message->type == SP_HELPER_HELLO && g_variant_get_uint32 (message->body) != SP_HELPER_VERSION)
    fall_back (self, g_strdup ("sysprof-helper is of another version"));
  else if (message->type == SP_HELPER_HELLO)
    {
      self->link->is_authorized = TRUE;
      send_request (self);
    }
  else if (message->type == SP_HELPER_FRAMES && message->fd >= 0 && self->import == NULL)
    {
      sp_recording_delegate (recording, NULL);
      for (guint i = 0; i < self->pids->len; i++)
        sp_recording_set_running (recording, g_array_index (self->pids, GPid, i), TRUE);
      self->import = sp_helper_import_new (recording, g_steal_fd (&message->fd),
                                           sp_wakeup_add (on_import_done, self));
    }
  else if (message->type == SP_HELPER_RUNNING)
    {
      self->phase = PHASE_RUNNING;
      sp_source_emit_ready (SP_SOURCE (self));
    }
  else if (message->type == SP_HELPER_HOTTEST)
    sp_recording_delegate (recording, message->body);
  else if (message->type == SP_HELPER_FAILED)
    fail (self, g_variant_get_string (message->body, NULL));
  else if (message->type == SP_HELPER_STOPPED)
    end_recording (self, TRUE);
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer user_data)
{
  SpHelperSource *self = user_data;
  g_auto (SpHelperMessage) message = SP_HELPER_MESSAGE_INIT;

  /* The session was freed without waiting for this source to finish. */
  if (sp_source_get_recording (user_data) == NULL)
    {
      release_link (self, FALSE);
      self->phase = PHASE_IDLE;
      return G_SOURCE_CONTINUE;
    }

  /* The time that the user took to answer is no part of the recording. */
  if (self->phase == PHASE_ASKING)
    sp_recording_reset_start_time (sp_source_get_recording (user_data));

  if (sp_helper_receive (fd, &message, NULL))
    take_message (self, &message);
  else if (self->phase == PHASE_ASKING)
    fall_back (self, sp_helper_link_explain (self->link));
  else
    end_recording (self, FALSE);

  return G_SOURCE_CONTINUE;
}

static void
sp_helper_source_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  SpHelperSource *self = SP_HELPER_SOURCE (source);

  release_link (self, FALSE);
  g_clear_pointer (&self->import, sp_helper_import_free);
  g_array_set_size (self->pids, 0);
  self->phase = PHASE_IDLE;
}

static void
sp_helper_source_add_pid (SpSource *source, GPid pid)
{
  SpHelperSource *self = SP_HELPER_SOURCE (source);

  if (self->phase == PHASE_FALLBACK)
    sp_source_add_pid (self->fallback, pid);
  else if (self->phase == PHASE_PREPARING || self->phase == PHASE_RUNNING)
    sp_helper_send (self->link->socket, SP_HELPER_ADD_PID, g_variant_new_int32 (pid), -1);
  else
    g_array_append_val (self->pids, pid);
}

static void
sp_helper_source_prepare (SpSource *source)
{
  SpHelperSource *self = SP_HELPER_SOURCE (source);
  g_autoptr (GError) error = NULL;

  if (sp_source_require_recording (source) == NULL)
    return;

  if (self->link->is_busy)
    {
      sp_helper_link_unref (self->link);
      self->link = sp_helper_link_new ();
    }

  /* An idle helper sends nothing, so a readable socket means that it has ended. */
  if (self->link->socket >= 0 && g_poll (&(GPollFD){ self->link->socket, G_IO_IN }, 1, 0) != 0)
    sp_helper_link_close (self->link);

  if (self->link->socket < 0 && !sp_helper_link_open (self->link, &error))
    {
      fall_back (self, g_strdup (error->message));
      return;
    }

  self->phase = PHASE_ASKING;
  self->link->is_busy = TRUE;
  self->watch = g_unix_fd_source_new (self->link->socket, G_IO_IN);
  g_source_set_callback (self->watch, G_SOURCE_FUNC (on_readable), self, NULL);
  g_source_attach (self->watch, g_main_context_get_thread_default ());

  if (self->link->is_authorized)
    send_request (self);
}

static gboolean
sp_helper_source_get_is_ready (SpSource *source)
{
  return SP_HELPER_SOURCE (source)->phase >= PHASE_RUNNING;
}

/* The helper applies the delay and starts by itself, so only the fallback needs starting. */
static void
sp_helper_source_start (SpSource *source)
{
  SpHelperSource *self = SP_HELPER_SOURCE (source);

  if (self->phase == PHASE_FALLBACK)
    sp_source_start (self->fallback);
}

static void
sp_helper_source_stop (SpSource *source)
{
  SpHelperSource *self = SP_HELPER_SOURCE (source);
  SpRecording *recording = sp_source_get_recording (source);

  if (self->phase == PHASE_FALLBACK)
    {
      sp_source_stop (self->fallback);
      sp_source_set_recording (self->fallback, NULL);
    }
  else if (self->phase == PHASE_PREPARING || self->phase == PHASE_RUNNING)
    {
      SpCpuTimes used = recording != NULL ? sp_recording_get_targets (recording)->spawned_cpu_time
                                          : (SpCpuTimes){ 0 };

      sp_helper_send (self->link->socket, SP_HELPER_STOP,
                      g_variant_new ("(xxx)", used.own, used.system, used.children), -1);
    }
  else if (self->phase != PHASE_DRAINING)
    {
      release_link (self, FALSE);
      self->phase = PHASE_IDLE;
      sp_source_emit_finished (source);
    }
}

static void
source_iface_init (SpSourceInterface *iface)
{
  iface->set_writer = sp_helper_source_set_writer;
  iface->add_pid = sp_helper_source_add_pid;
  iface->prepare = sp_helper_source_prepare;
  iface->get_is_ready = sp_helper_source_get_is_ready;
  iface->start = sp_helper_source_start;
  iface->stop = sp_helper_source_stop;
}

static void
sp_helper_source_finalize (GObject *object)
{
  SpHelperSource *self = SP_HELPER_SOURCE (object);

  sp_helper_source_set_writer (SP_SOURCE (self), NULL);
  g_signal_handlers_disconnect_by_data (self->fallback, self);
  g_object_unref (self->fallback);
  sp_helper_link_unref (self->link);
  g_array_unref (self->pids);
  g_free (self->refusal);

  G_OBJECT_CLASS (sp_helper_source_parent_class)->finalize (object);
}

static void
sp_helper_source_class_init (SpHelperSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_helper_source_finalize;
}

static void
sp_helper_source_init (SpHelperSource *self)
{
  self->pids = g_array_new (FALSE, FALSE, sizeof (GPid));
}

SpSource *
sp_helper_source_new (SpHelperLink *link, SpSamplerSource *sampler, const char *purpose)
{
  SpHelperSource *self = g_object_new (SP_TYPE_HELPER_SOURCE, NULL);

  self->link = sp_helper_link_ref (link);
  self->fallback = SP_SOURCE (g_object_ref (sampler));
  self->purpose = purpose;
  g_signal_connect_swapped (sampler, "finished", G_CALLBACK (sp_source_emit_finished), self);
  g_signal_connect_swapped (sampler, "failed", G_CALLBACK (on_fallback_failed), self);
  return SP_SOURCE (self);
}

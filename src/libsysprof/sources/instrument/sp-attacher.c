/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/instrument/sp-attacher-private.h"

#include <errno.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "record/sp-timer-private.h"
#include "sources/instrument/sp-preloading-private.h"
#include "sources/timer/sp-tracer-link-private.h"

struct _SpAttacher
{
  SpRecording *recording;
  char *module;
  char *address;
  GSource *idle;
  GThreadPool *pool;
  SpTracerLink *tracer; /* nullable */
  int n_pending;
  int has_attached;
};

/* Opening `mem` takes the same right as ptrace does. */
static const char *
find_denial (GPid pid)
{
  sp_autofd int memory = sp_open_proc (pid, sp_procfs_find_living_thread (pid), "mem");
  g_autofree char *scope = NULL;
  SpProcStatus status;

  if (pid == getpid ())
    return "it is the recorder";
  if (memory >= 0 || (errno != EACCES && errno != EPERM) ||
      !sp_procfs_read_status (NULL, pid, &status, NULL))
    return NULL;
  if (status.uid != getuid ())
    return "it belongs to another user. Run with sudo";
  if (g_file_get_contents ("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
      scope[0] != '0')
    return "kernel.yama.ptrace_scope forbids tracing it. Start it under the recorder, or run with "
           "sudo";

  return "it is privileged, or forbids being inspected. Run with sudo";
}

static gboolean
load_module (SpAttacher *self, GPid pid, GError **error)
{
  const char *denial = find_denial (pid);

  if (denial != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED, denial);
      return FALSE;
    }

  if (self->tracer == NULL)
    self->tracer = sp_tracer_link_new_for_errands (self->recording, error);
  return self->tracer != NULL &&
         sp_tracer_link_load (self->tracer, pid, self->module, self->address, error);
}

static void
attach (gpointer data, gpointer user_data)
{
  SpAttacher *self = user_data;
  g_autoptr (GError) error = NULL;

  if (load_module (self, GPOINTER_TO_INT (data), &error))
    g_atomic_int_set (&self->has_attached, TRUE);
  else
    sp_recording_add_notice (self->recording,
                             "The allocations of process %d are not recorded, because %s",
                             GPOINTER_TO_INT (data), error->message);

  if (g_atomic_int_dec_and_test (&self->n_pending))
    sp_wakeup_trigger (self->idle);
}

SpAttacher *
sp_attacher_new (SpRecording *recording, const char *address, GSource *idle, GError **error)
{
  SpAttacher *self = g_new (SpAttacher, 1);

  *self = (SpAttacher){ sp_recording_ref (recording), sp_preloading_find_module ("memprof", error),
                        g_strdup (address), idle };
  if (self->module == NULL ||
      (self->pool = g_thread_pool_new (attach, self, 1, FALSE, error)) == NULL)
    g_clear_pointer (&self, sp_attacher_free);
  return self;
}

void
sp_attacher_free (SpAttacher *self)
{
  if (self->pool != NULL)
    g_thread_pool_free (self->pool, TRUE, TRUE);
  g_clear_pointer (&self->tracer, sp_tracer_link_free);
  sp_timer_clear (&self->idle);
  sp_recording_unref (self->recording);
  g_free (self->module);
  g_free (self->address);
  g_free (self);
}

void
sp_attacher_add (SpAttacher *self, GPid pid)
{
  g_atomic_int_inc (&self->n_pending);
  g_thread_pool_push (self->pool, GINT_TO_POINTER (pid), NULL);
}

gboolean
sp_attacher_is_idle (SpAttacher *self)
{
  return g_atomic_int_get (&self->n_pending) == 0;
}

gboolean
sp_attacher_has_attached (SpAttacher *self)
{
  return g_atomic_int_get (&self->has_attached);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/remote/sp-host.h"

#include "record/remote/sp-ssh-private.h"
#include "record/sp-process-info-private.h"

/**
 * SpHost:
 *
 * Another machine, reached through the user's `ssh` with their configuration. It needs this version
 * of `sysprof-cli` on its PATH. To record there, set the property `host` of [class@RecordOptions].
 */

#define LISTING_TIMEOUT_MS 30000

struct _SpHost
{
  GObject parent_instance;

  char *name;
  GMutex lock;
  SpSsh *ssh; /* nullable */
};

G_DEFINE_FINAL_TYPE (SpHost, sp_host, G_TYPE_OBJECT)

static void
sp_host_finalize (GObject *object)
{
  SpHost *self = SP_HOST (object);

  g_clear_pointer (&self->ssh, sp_ssh_free);
  g_mutex_clear (&self->lock);
  g_free (self->name);

  G_OBJECT_CLASS (sp_host_parent_class)->finalize (object);
}

static void
sp_host_class_init (SpHostClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_host_finalize;
}

static void
sp_host_init (SpHost *self)
{
  g_mutex_init (&self->lock);
}

/**
 * sp_host_new:
 * @name: `[USER@]HOST`, as for `ssh`
 *
 * Returns: (transfer full): the host. It is not contacted yet
 */
SpHost *
sp_host_new (const char *name)
{
  SpHost *self;

  g_return_val_if_fail (name != NULL, NULL);

  self = g_object_new (SP_TYPE_HOST, NULL);
  self->name = g_strdup (name);
  return self;
}

/**
 * sp_host_list_processes:
 * @self: a host
 * @cancellable: (nullable): a cancellable
 * @error: why the host did not answer
 *
 * Like [func@ProcessInfo.list], for that machine. It blocks, so call it from a thread. The first
 * call logs in, and later ones use the same connection.
 *
 * Returns: (transfer full) (element-type SpProcessInfo) (nullable): the processes
 */
GPtrArray *
sp_host_list_processes (SpHost *self, GCancellable *cancellable, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GVariant) reply = NULL, items = NULL;
  GPtrArray *list;

  if (self->ssh == NULL &&
      (self->ssh = sp_ssh_connect (self->name, -1, cancellable, error)) == NULL)
    return NULL;

  g_dbus_connection_start_message_processing (self->ssh->link);
  reply = g_dbus_connection_call_sync (
      self->ssh->link, NULL, "/", SP_REMOTE_INTERFACE, "ListProcesses", NULL,
      G_VARIANT_TYPE ("(a(iussx))"), G_DBUS_CALL_FLAGS_NONE, LISTING_TIMEOUT_MS, cancellable, NULL);
  if (reply == NULL)
    {
      if (!g_cancellable_set_error_if_cancelled (cancellable, error))
        g_propagate_error (error, sp_ssh_explain_loss (self->ssh));
      g_clear_pointer (&self->ssh, sp_ssh_free);
      return NULL;
    }

  items = g_variant_get_child_value (reply, 0);
  list = g_ptr_array_new_with_free_func (g_object_unref);
  for (gsize i = 0; i < g_variant_n_children (items); i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (items, i);

      g_ptr_array_add (list, sp_process_info_deserialize (item));
    }

  return list;
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/remote/sp-remote-link-private.h"

#include "record/sp-timer-private.h"

#define PING_INTERVAL_MS 5000
#define PING_TIMEOUT_MS 60000

#define BEGIN "<node><interface name='" SP_REMOTE_INTERFACE "'>"
#define END "</interface></node>"
#define METHOD(name, arguments) "<method name='" name "'>" arguments "</method>"
#define IN(type, name) "<arg type='" type "' name='" name "'/>"
#define OUT(type, name) "<arg type='" type "' name='" name "' direction='out'/>"

/* Write is answered once its bytes are written. No bytes end the stream. */
#define WRITE METHOD ("Write", IN ("u", "stream") IN ("ay", "bytes"))

/* clang-format off */
static const char server_interface[] = BEGIN WRITE
  METHOD ("ListProcesses", OUT ("a(iussx)", "processes"))
  METHOD ("Record", IN ("a{sv}", "options") IN ("b", "wants_terminal") IN ("(qq)", "size"))
  METHOD ("Stop", "")
  METHOD ("Fail", "")
  METHOD ("AddPid", IN ("i", "pid"))
  METHOD ("SetPaused", IN ("b", "paused"))
  METHOD ("SendSignal", IN ("i", "number"))
  METHOD ("NoteInterruption", "")
  METHOD ("Resize", IN ("(qq)", "size"))
  END;

static const char client_interface[] = BEGIN WRITE
  METHOD ("Running", IN ("x", "start_time"))
  METHOD ("Progress", IN ("t", "n_lost") IN ("a(sst)", "hottest"))
  METHOD ("Notice", IN ("s", "text"))
  METHOD ("Failed", IN ("b", "is_spawn_error") IN ("i", "code") IN ("s", "message"))
  METHOD ("Stopped", IN ("d", "elapsed") IN ("b", "ran_out_of_time") IN ("i", "wait_status"))
  END;
/* clang-format on */

typedef struct
{
  GDBusConnection *link;
  SpRemoteCallFunc func;
  gpointer user_data;
  GSource *pings;
} Export;

GDBusConnection *
sp_remote_link_new (GInputStream *input, GOutputStream *output, GError **error)
{
  g_autoptr (GIOStream) stream = g_simple_io_stream_new (input, output);

  /* GIO ignores SIGPIPE once this class exists. A link that breaks must not end the program. */
  g_type_class_unref (g_type_class_ref (G_TYPE_SOCKET));
  return g_dbus_connection_new_sync (stream, NULL, G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
                                     NULL, NULL, error);
}

static void
on_call (GDBusConnection *link,
         const char *sender,
         const char *path,
         const char *interface,
         const char *method,
         GVariant *parameters,
         GDBusMethodInvocation *invocation,
         gpointer data)
{
  Export *self = data;

  self->func (method, parameters, invocation, self->user_data);
}

static void
on_ping_done (GObject *link, GAsyncResult *result, gpointer data)
{
  g_autoptr (GVariant) reply =
      g_dbus_connection_call_finish (G_DBUS_CONNECTION (link), result, NULL);

  /* Closing would wait for a write that never ends, so the signal is emitted instead. */
  if (reply == NULL && !g_dbus_connection_is_closed (G_DBUS_CONNECTION (link)))
    g_signal_emit_by_name (link, "closed", TRUE, NULL);
}

/* GDBus answers this by itself, in a thread of its own. */
static gboolean
ping (gpointer data)
{
  g_dbus_connection_call (((Export *) data)->link, NULL, "/", "org.freedesktop.DBus.Peer", "Ping",
                          NULL, NULL, G_DBUS_CALL_FLAGS_NONE, PING_TIMEOUT_MS, NULL, on_ping_done,
                          NULL);
  return G_SOURCE_CONTINUE;
}

static void
export_free (gpointer data)
{
  Export *self = data;

  sp_timer_clear (&self->pings);
  g_object_unref (self->link);
  g_free (self);
}

guint
sp_remote_link_start (GDBusConnection *link,
                      gboolean is_server,
                      SpRemoteCallFunc func,
                      gpointer user_data)
{
  static const GDBusInterfaceVTable methods = { on_call };
  g_autoptr (GDBusNodeInfo) node =
      g_dbus_node_info_new_for_xml (is_server ? server_interface : client_interface, NULL);
  Export *self = g_new (Export, 1);
  guint id;

  *self =
      (Export){ g_object_ref (link), func, user_data, sp_timer_add (PING_INTERVAL_MS, ping, self) };
  id = g_dbus_connection_register_object (link, "/", node->interfaces[0], &methods, self,
                                          export_free, NULL);
  g_dbus_connection_start_message_processing (link);
  return id;
}

void
sp_remote_link_call (GDBusConnection *link,
                     const char *method,
                     GVariant *parameters,
                     GCancellable *cancellable,
                     GAsyncReadyCallback callback,
                     gpointer user_data)
{
  g_dbus_connection_call (link, NULL, "/", SP_REMOTE_INTERFACE, method, parameters, NULL,
                          G_DBUS_CALL_FLAGS_NONE, G_MAXINT, cancellable, callback, user_data);
}

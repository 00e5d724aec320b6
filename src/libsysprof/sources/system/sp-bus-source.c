/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/system/sp-bus-source.h"
#include "sources/sp-blocking-source-private.h"
#include "sources/system/sp-bus-private.h"

/**
 * SpBusSource:
 *
 * Records every message on a bus. Messages can hold anything that programs tell each other,
 * secrets included. A bus that cannot be monitored gives a notice; the system bus needs root.
 */
struct _SpBusSource
{
  GObject parent_instance;

  GBusType bus_type;
  char *address; /* used in place of @bus_type, if it is set */
};

/* The filter's own state, because the connection's thread may outlive the recording by a moment. */
typedef struct
{
  SpCaptureWriter *writer;
  SpCaptureBus bus;
} Monitor;

G_DEFINE_FINAL_TYPE_WITH_CODE (SpBusSource,
                               sp_bus_source,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE,
                                                      sp_blocking_source_iface_init))

static void
monitor_free (gpointer data)
{
  sp_capture_writer_unref (((Monitor *) data)->writer);
  g_free (data);
}

static GDBusMessage *
on_message (GDBusConnection *connection,
            GDBusMessage *message,
            gboolean incoming,
            gpointer user_data)
{
  const Monitor *monitor = user_data;
  g_autofree guchar *blob = NULL;
  gsize size;

  if (!incoming || g_strcmp0 (g_dbus_message_get_destination (message),
                              g_dbus_connection_get_unique_name (connection)) == 0)
    return message;

  blob = g_dbus_message_to_blob (message, &size, G_DBUS_CAPABILITY_FLAGS_UNIX_FD_PASSING, NULL);
  if (blob != NULL)
    sp_capture_writer_add_dbus_message (monitor->writer, sp_capture_current_time (), -1, -1,
                                        monitor->bus, blob, size);

  /* Swallow the message so that GDBus does not reply. The bus disconnects a monitor that sends
   * anything.
   */
  g_object_unref (message);
  return NULL;
}

static gpointer
begin_monitoring (SpSource *source,
                  SpRecording *recording,
                  GCancellable *cancellable,
                  GError **error)
{
  GBusType type = SP_BUS_SOURCE (source)->bus_type;
  const char *address = SP_BUS_SOURCE (source)->address;
  g_autoptr (GDBusConnection) connection = address != NULL
                                               ? sp_bus_connect_to (address, cancellable, error)
                                               : sp_bus_connect (type, cancellable, error);
  g_autoptr (GVariant) reply = NULL;

  if (connection != NULL)
    {
      Monitor monitor = { sp_capture_writer_ref (sp_recording_get_trailer (recording)),
                          address != NULL             ? SP_CAPTURE_BUS_OTHER
                          : type == G_BUS_TYPE_SYSTEM ? SP_CAPTURE_BUS_SYSTEM
                                                      : SP_CAPTURE_BUS_SESSION };

      g_dbus_connection_add_filter (connection, on_message, g_memdup2 (&monitor, sizeof monitor),
                                    monitor_free);
      reply = g_dbus_connection_call_sync (
          connection, "org.freedesktop.DBus", "/org/freedesktop/DBus",
          "org.freedesktop.DBus.Monitoring", "BecomeMonitor", g_variant_new ("(asu)", NULL, 0),
          NULL, G_DBUS_CALL_FLAGS_NONE, SP_BUS_TIMEOUT_MS, cancellable, error);
    }

  if (reply != NULL)
    return g_steal_pointer (&connection);

  g_dbus_error_strip_remote_error (*error);
  if (address != NULL)
    g_prefix_error (error, "The bus at %s is not recorded: ", address);
  else
    g_prefix_error (error, "The %s bus is not recorded: ", sp_bus_get_name (type));
  return NULL;
}

static gboolean
end_monitoring (SpSource *source, SpRecording *recording, gpointer connection, GError **error)
{
  /* A monitor cannot ask the bus whether it has caught up, so it allows a moment for that. */
  g_usleep (50 * G_TIME_SPAN_MILLISECOND);
  g_dbus_connection_close_sync (connection, NULL, NULL);
  g_object_unref (connection);
  return TRUE;
}

static void
sp_bus_source_finalize (GObject *object)
{
  g_free (SP_BUS_SOURCE (object)->address);

  G_OBJECT_CLASS (sp_bus_source_parent_class)->finalize (object);
}

static void
sp_bus_source_class_init (SpBusSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_bus_source_finalize;
}

static void
sp_bus_source_init (SpBusSource *self)
{
  static const SpBlockingSteps steps = { begin_monitoring, end_monitoring };

  self->bus_type = G_BUS_TYPE_SESSION;
  sp_blocking_source_init (SP_SOURCE (self), &steps);
}

/**
 * sp_bus_source_new:
 * @bus_type: the session or the system bus
 *
 * Returns: (transfer full): a source of that bus's messages
 */
SpSource *
sp_bus_source_new (GBusType bus_type)
{
  SpBusSource *self;

  g_return_val_if_fail (bus_type == G_BUS_TYPE_SESSION || bus_type == G_BUS_TYPE_SYSTEM, NULL);

  self = g_object_new (SP_TYPE_BUS_SOURCE, NULL);
  self->bus_type = bus_type;
  return SP_SOURCE (self);
}

/**
 * sp_bus_source_new_for_address:
 * @address: the D-Bus address of a bus, such as `unix:path=/run/user/1000/at-spi/bus`
 *
 * Returns: (transfer full): a source of that bus's messages
 */
SpSource *
sp_bus_source_new_for_address (const char *address)
{
  SpBusSource *self;

  g_return_val_if_fail (address != NULL, NULL);

  self = g_object_new (SP_TYPE_BUS_SOURCE, NULL);
  self->address = g_strdup (address);
  return SP_SOURCE (self);
}

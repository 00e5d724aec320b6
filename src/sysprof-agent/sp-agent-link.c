/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>

#include "sp-agent-link.h"

#define INTERFACE "org.gnome.Sysprof.Agent"
#define FLUSH_TIMEOUT_MS 2000

static const char description[] = "<node><interface name='" INTERFACE "'>"
                                  "<method name='ForceExit'/>"
                                  "<method name='SendSignal'><arg name='signum' type='i'/></method>"
                                  "<signal name='Log'><arg name='message' type='s'/></signal>"
                                  "</interface></node>";

static void
on_call (GDBusConnection *link,
         const char *sender,
         const char *path,
         const char *interface,
         const char *method,
         GVariant *parameters,
         GDBusMethodInvocation *invocation,
         gpointer profiler)
{
  int number = SIGKILL;

  if (g_str_equal (method, "ForceExit"))
    {
      sp_local_profiler_send_signal (profiler, number);
      sp_profiler_stop (profiler);
      g_dbus_method_invocation_return_value (invocation, NULL);
      return;
    }

  g_variant_get (parameters, "(i)", &number);
  if (number < 0 || number >= NSIG)
    g_dbus_method_invocation_return_error (invocation, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                                           "there is no signal %d", number);
  else if (!sp_local_profiler_send_signal (profiler, number))
    g_dbus_method_invocation_return_error_literal (invocation, G_DBUS_ERROR, G_DBUS_ERROR_FAILED,
                                                   "the command is not running");
  else
    g_dbus_method_invocation_return_value (invocation, NULL);
}

GDBusConnection *
sp_agent_link_open (int read_fd, int write_fd, SpProfiler *profiler, GError **error)
{
  static const GDBusInterfaceVTable methods = { on_call };
  g_autoptr (GInputStream) input = g_unix_input_stream_new (read_fd, FALSE);
  g_autoptr (GOutputStream) output = g_unix_output_stream_new (write_fd, FALSE);
  g_autoptr (GIOStream) stream = g_simple_io_stream_new (input, output);
  g_autoptr (GDBusNodeInfo) node = g_dbus_node_info_new_for_xml (description, NULL);
  g_autoptr (GDBusConnection) link = NULL;

  if (!g_unix_set_fd_nonblocking (read_fd, TRUE, error) ||
      !g_unix_set_fd_nonblocking (write_fd, TRUE, error))
    return NULL;

  /* No authentication flag is passed, so GDBus skips the handshake. */
  link = g_dbus_connection_new_sync (stream, NULL, G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
                                     NULL, NULL, error);
  if (link == NULL || g_dbus_connection_register_object (link, "/", node->interfaces[0], &methods,
                                                         profiler, NULL, error) == 0)
    return NULL;

  g_signal_connect_object (link, "closed", G_CALLBACK (sp_profiler_stop), profiler,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (profiler, "notify::is-running",
                           G_CALLBACK (g_dbus_connection_start_message_processing), link,
                           G_CONNECT_SWAPPED);
  return g_steal_pointer (&link);
}

gboolean
sp_agent_link_log (GDBusConnection *link, const char *text)
{
  return g_dbus_connection_emit_signal (link, NULL, "/", INTERFACE, "Log",
                                        g_variant_new ("(s)", text), NULL);
}

static void
on_flushed (GObject *link, GAsyncResult *result, gpointer done)
{
  *(gboolean *) done = TRUE;
}

static void
on_timeout (gpointer done)
{
  *(gboolean *) done = TRUE;
}

void
sp_agent_link_flush (GDBusConnection *link)
{
  static gboolean done;

  g_timeout_add_once (FLUSH_TIMEOUT_MS, on_timeout, &done);
  g_dbus_connection_flush (link, NULL, on_flushed, &done);
  while (!done)
    g_main_context_iteration (NULL, TRUE);
}

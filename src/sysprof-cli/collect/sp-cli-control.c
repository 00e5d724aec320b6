/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-control.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_NAME "sysprof-store.socket"
#define MAX_PACKET 8192
#define PATIENCE_SECONDS 10

struct _SpCliControl
{
  int directory;
  GSocket *socket;
  GSource *watch;
  SpCliControlFunc func;
  gpointer user_data;
};

/* A socket's path has a short length limit, which a store's path may exceed. So the socket is
 * reached through a descriptor of the store's directory.
 */
static GSocketAddress *
get_address (int directory)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d/" SOCKET_NAME, directory);

  return g_unix_socket_address_new (path);
}

static GSource *
watch (GSocket *socket, GSocketSourceFunc func, gpointer user_data)
{
  GSource *source = g_socket_create_source (socket, G_IO_IN, NULL);

  g_source_set_callback (source, G_SOURCE_FUNC (func), user_data, NULL);
  g_source_attach (source, NULL);
  return source;
}

void
sp_cli_control_answer (GSocket *client, const char *text, const GError *error)
{
  g_autofree char *packet =
      g_strconcat (error != NULL ? "-" : "+", error != NULL ? error->message : text, NULL);

  g_socket_send (client, packet, MIN (strlen (packet), MAX_PACKET), NULL, NULL);
  g_object_unref (client);
}

static gboolean
on_request (GSocket *client, GIOCondition condition, gpointer user_data)
{
  SpCliControl *self = user_data;
  char packet[MAX_PACKET + 1] = "", *argument = packet;

  if (g_socket_receive (client, packet, MAX_PACKET, NULL, NULL) > 0)
    {
      const char *verb = strsep (&argument, " ");

      g_socket_set_timeout (client, 0);
      self->func (g_object_ref (client), verb, argument ?: "", self->user_data);
    }

  return G_SOURCE_REMOVE;
}

/* The socket's mode already keeps other users out. This check covers file systems that ignore
 * modes.
 */
static gboolean
is_owner (GSocket *client)
{
  g_autoptr (GCredentials) peer = g_socket_get_credentials (client, NULL);
  uid_t user = peer != NULL ? g_credentials_get_unix_user (peer, NULL) : (uid_t) -1;

  return user == geteuid () || user == 0;
}

static gboolean
on_client (GSocket *socket, GIOCondition condition, gpointer user_data)
{
  g_autoptr (GSocket) client = g_socket_accept (socket, NULL, NULL);

  if (client != NULL && is_owner (client))
    {
      g_socket_set_blocking (client, FALSE);
      g_socket_set_timeout (client, PATIENCE_SECONDS);
      g_source_unref (watch (client, on_request, user_data));
    }

  return G_SOURCE_CONTINUE;
}

SpCliControl *
sp_cli_control_new (const char *store, SpCliControlFunc func, gpointer user_data, GError **error)
{
  SpCliControl *self = g_new (SpCliControl, 1);
  g_autoptr (GSocketAddress) address = NULL;

  *self = (SpCliControl){ open (store, O_PATH | O_CLOEXEC),
                          g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, 0, error),
                          .func = func, .user_data = user_data };
  address = get_address (self->directory);
  unlinkat (self->directory, SOCKET_NAME, 0);

  /* Set the mode before binding, because bind() creates the file with the socket's mode. */
  if (self->socket != NULL)
    fchmod (g_socket_get_fd (self->socket), 0600);

  if (self->socket == NULL || !g_socket_bind (self->socket, address, FALSE, error) ||
      !g_socket_listen (self->socket, error))
    {
      g_prefix_error (error, "cannot make the socket in %s: ", store);
      sp_cli_control_free (self);
      return NULL;
    }

  g_socket_set_blocking (self->socket, FALSE);
  self->watch = watch (self->socket, on_client, self);
  return self;
}

void
sp_cli_control_free (SpCliControl *self)
{
  if (self->watch != NULL)
    g_source_destroy (self->watch);

  g_clear_pointer (&self->watch, g_source_unref);
  g_clear_object (&self->socket);
  unlinkat (self->directory, SOCKET_NAME, 0);
  close (self->directory);
  g_free (self);
}

static gboolean
connect_to (GSocket *socket, const char *store, GError **error)
{
  int directory = open (store, O_PATH | O_CLOEXEC), code = errno;
  g_autoptr (GSocketAddress) address = get_address (directory);
  g_autoptr (GError) failure = NULL;

  if (directory < 0)
    g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "cannot open the store %s: %s",
                 store, g_strerror (code));
  else if (g_socket_connect (socket, address, NULL, &failure))
    return close (directory) == 0;
  else if (failure->code == G_IO_ERROR_PERMISSION_DENIED)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 "only the owner of the store %s may control its collector", store);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_CONNECTED,
                 "no collector is running for the store %s. Start one with `collect run`", store);

  if (directory >= 0)
    close (directory);
  return FALSE;
}

char *
sp_cli_control_ask (const char *store, const char *verb, const char *argument, GError **error)
{
  g_autoptr (GSocket) socket =
      g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_SEQPACKET, 0, error);
  g_autofree char *request = g_strconcat (verb, " ", argument, NULL);
  char packet[MAX_PACKET + 1] = "";

  if (socket == NULL || !connect_to (socket, store, error))
    return NULL;

  if (g_socket_send (socket, request, MIN (strlen (request), MAX_PACKET), NULL, NULL) > 0)
    g_socket_receive (socket, packet, MAX_PACKET, NULL, NULL);
  if (packet[0] == '+')
    return g_strdup (packet + 1);

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                       packet[0] == '-' ? packet + 1 : "the collector gave no answer");
  return NULL;
}

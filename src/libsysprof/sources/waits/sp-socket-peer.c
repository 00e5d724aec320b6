/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-socket-peer-private.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"

/* Sets the name of the Unix socket @inode, if it has one, and the inode of its peer. */
static void
query_unix_socket (int fd, guint64 inode, SpSocketPeer *result)
{
  struct
  {
    struct nlmsghdr header;
    struct unix_diag_req body;
  } request = {
    { sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
    { AF_UNIX, .udiag_ino = inode, .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
      .udiag_cookie = { G_MAXUINT32, G_MAXUINT32 } },
  };
  struct
  {
    struct nlmsghdr header;
    struct unix_diag_msg body;
    struct rtattr attributes[128];
  } reply = { 0 };
  long left;

  if (send (fd, &request, sizeof request, 0) < 0 ||
      (left = recv (fd, &reply, sizeof reply, MSG_DONTWAIT)) < 0 ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return;

  result->is_awaited = reply.body.udiag_state == TCP_LISTEN;
  left -= (char *) reply.attributes - (char *) &reply;
  for (struct rtattr *item = reply.attributes; RTA_OK (item, left); item = RTA_NEXT (item, left))
    {
      const char *data = RTA_DATA (item);

      if (item->rta_type == UNIX_DIAG_PEER)
        result->inode = *(const guint32 *) RTA_DATA (item);
      else if (item->rta_type == UNIX_DIAG_NAME && RTA_PAYLOAD (item) > 1)
        g_snprintf (result->name, sizeof result->name, "%c%.*s", data[0] != 0 ? data[0] : '@',
                    (int) RTA_PAYLOAD (item) - 1, data + 1);
    }
}

/* Only the server's end has a name, so that is the name for both. */
SpSocketPeer
sp_socket_find_unix_peer (guint64 inode)
{
  sp_autofd int fd = socket (AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  SpSocketPeer peer = { 0 };
  guint64 peer_inode;

  query_unix_socket (fd, inode, &peer);
  if ((peer_inode = peer.inode) != 0)
    query_unix_socket (fd, peer_inode, &peer);
  peer.inode = peer_inode;
  return peer;
}

/* The helper's child may not make the socket with which to ask. */
static SpSocketPeer
find_unix_peer (guint64 inode)
{
  sp_autofd int answer = sp_broker != NULL ? sp_broker->open_unix_peer (inode) : -1;
  SpSocketPeer peer;

  return answer >= 0 && read (answer, &peer, sizeof peer) == sizeof peer
             ? peer
             : sp_socket_find_unix_peer (inode);
}

/* An address of /proc/net/tcp is one or four 32-bit words in hexadecimal, and then a port. */
typedef struct
{
  char local[40];
  char remote[40];
  guint64 inode;
  gboolean listens;
} Connection;

/* Makes the two forms of an IPv4 address alike, since its peer may use the other. */
static void
drop_ipv4_prefix (char *address)
{
  const char *prefix =
      G_BYTE_ORDER == G_LITTLE_ENDIAN ? "0000000000000000FFFF0000" : "00000000000000000000FFFF";

  if (g_str_has_prefix (address, prefix))
    memmove (address, address + strlen (prefix), strlen (address + strlen (prefix)) + 1);
}

/* Looks in one table for the connection with the inode of @wanted or, if that is 0, with its
 * addresses.
 */
static gboolean
find_connection (gint32 pid, const char *table, Connection *wanted)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/net/%s", pid, table);
  FILE *file = fopen (path, "re");
  gboolean found = FALSE;
  char line[256], state[4], inode[24];
  Connection row;

  while (file != NULL && !found && fgets (line, sizeof line, file) != NULL)
    if (sscanf (line, "%*s %39s %39s %3s %*s %*s %*s %*s %*s %23s", row.local, row.remote, state,
                inode) == 4)
      {
        row.inode = g_ascii_strtoull (inode, NULL, 10);
        row.listens = g_ascii_strtoull (state, NULL, 16) == TCP_LISTEN;
        drop_ipv4_prefix (row.local);
        drop_ipv4_prefix (row.remote);
        found = wanted->inode != 0 ? row.inode == wanted->inode
                                   : g_str_equal (row.local, wanted->local) &&
                                         g_str_equal (row.remote, wanted->remote);
      }

  if (file != NULL)
    fclose (file);
  if (found)
    *wanted = row;
  return found;
}

static void
format_address (const char *address, char *name, gsize size)
{
  const char *colon = strchr (address, ':');
  gsize n_words = colon != NULL ? (gsize) (colon - address) / 8 : 0;
  guint port = colon != NULL ? g_ascii_strtoull (colon + 1, NULL, 16) : 0;
  char host[INET6_ADDRSTRLEN];
  guint32 words[4] = { 0 };

  for (gsize i = 0; i < MIN (n_words, G_N_ELEMENTS (words)); i++)
    {
      char digits[9];

      g_strlcpy (digits, address + 8 * i, sizeof digits);
      words[i] = g_ascii_strtoull (digits, NULL, 16);
    }

  if (port != 0 && inet_ntop (n_words == 1 ? AF_INET : AF_INET6, words, host, sizeof host) != NULL)
    g_snprintf (name, size, n_words == 1 ? "%s:%u" : "[%s]:%u", host, port);
}

/* @tables are those for the socket's own version of IP, and for the other. */
static SpSocketPeer
find_internet_peer (gint32 pid, guint64 inode, const char *const tables[2])
{
  Connection own = { .inode = inode }, other = { 0 };
  SpSocketPeer peer = { 0 };

  if (!find_connection (pid, tables[0], &own))
    return peer;

  if ((peer.is_awaited = own.listens))
    return peer;

  format_address (own.remote, peer.name, sizeof peer.name);
  memcpy (other.local, own.remote, sizeof other.local);
  memcpy (other.remote, own.local, sizeof other.remote);
  if (find_connection (pid, tables[0], &other) || find_connection (pid, tables[1], &other))
    peer.inode = other.inode;
  return peer;
}

SpSocketPeer
sp_socket_find_peer (gint32 pid, const char *protocol, guint64 inode)
{
  static const char *const protocols[][3] = {
    { "TCP", "tcp", "tcp6" },
    { "TCPv6", "tcp6", "tcp" },
    { "UDP", "udp", "udp6" },
    { "UDPv6", "udp6", "udp" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (protocols); i++)
    if (g_str_equal (protocol, protocols[i][0]))
      return find_internet_peer (pid, inode, &protocols[i][1]);

  return g_str_has_prefix (protocol, "UNIX") ? find_unix_peer (inode) : (SpSocketPeer){ 0 };
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-setup-private.h"

/* What sysprof-helper and its caller say to each other. See docs/security.md. */

#define SP_HELPER_VERSION 2
#define SP_HELPER_MAX_MESSAGE_SIZE (64 * 1024)

typedef enum
{
  /* To the helper. */
  SP_HELPER_RECORD = 1, /* see sp_helper_request_encode(); with the directory of a cgroup, if any */
  SP_HELPER_ADD_PID,    /* i */
  SP_HELPER_STOP,       /* (xxx): the command's SpCpuTimes, or zeroes */

  /* From the helper. */
  SP_HELPER_HELLO,   /* u: its version */
  SP_HELPER_FRAMES,  /* (), with a pipe that the capture comes through */
  SP_HELPER_RUNNING, /* () */
  SP_HELPER_HOTTEST, /* a(sst) */
  SP_HELPER_FAILED,  /* s */
  SP_HELPER_STOPPED, /* (): the last one of each recording */
} SpHelperMessageType;

typedef struct
{
  SpHelperMessageType type;
  GVariant *body; /* of the right type for it */
  int fd;         /* or -1 */
} SpHelperMessage;

#define SP_HELPER_MESSAGE_INIT \
  {                            \
    .fd = -1                   \
  }

void sp_helper_message_clear (SpHelperMessage *self);

/* Consumes a floating reference to @body. NULL stands for the empty tuple. */
gboolean sp_helper_send (int socket, SpHelperMessageType type, GVariant *body, int fd);

/* Gives G_IO_ERROR_CLOSED at the end, and G_IO_ERROR_INVALID_DATA for a malformed message. */
gboolean sp_helper_receive (int socket, SpHelperMessage *message, GError **error);

/* The same for the bytes of one packet. It leaves the descriptor alone. */
gboolean
sp_helper_message_parse (SpHelperMessage *self, gconstpointer data, gsize size, GError **error);

/* All that a caller can ask for. */
typedef struct
{
  SpSamplerConfig config;
  double delay;
  gboolean whole_system;
  gboolean keep_secrets;
  GPid spawned;  /* a command that the caller holds before its exec, or 0 */
  char *command; /* its line, or "" */
  GArray *pids;
} SpHelperRequest;

void sp_helper_request_clear (SpHelperRequest *self);
GVariant *sp_helper_request_encode (const SpHelperRequest *self);

/* Refuses values that are out of range. @self must be all zeroes, and needs clearing either way. */
gboolean sp_helper_request_decode (SpHelperRequest *self, GVariant *body, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHelperMessage, sp_helper_message_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHelperRequest, sp_helper_request_clear)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <limits.h>
#include <sys/types.h>

/* What /proc tells of one descriptor of a process. */
typedef struct
{
  mode_t access; /* S_IRUSR and S_IWUSR, as it was opened */
  gboolean is_named_pipe;
  char protocol[32];     /* of a socket, such as TCPv6 */
  char target[PATH_MAX]; /* a path, or a name such as `pipe:[4711]` */
} SpOpenFile;

/* Touches neither the file nor its server. */
gboolean sp_open_file_read (SpOpenFile *self, gint32 pid, int fd);

/* The @access of the descriptor whose link in /proc is @link, relative to @folder. */
mode_t sp_open_file_read_access (int folder, const char *link);

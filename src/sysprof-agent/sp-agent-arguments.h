/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

typedef struct
{
  char *capture;
  int read_fd; /* both -1 if there is no IDE to talk to */
  int write_fd;
  gboolean version;     /* --version; no other field is set then */
  SpProfiler *profiler; /* ready to start */
  GPtrArray *notices;   /* messages about flags that have no effect */
} SpAgentArguments;

/* Takes over the descriptors that the arguments name. */
gboolean sp_agent_arguments_parse (SpAgentArguments *self, int argc, char **argv, GError **error);
void sp_agent_arguments_clear (SpAgentArguments *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpAgentArguments, sp_agent_arguments_clear)

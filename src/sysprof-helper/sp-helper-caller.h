/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sys/types.h>

#define SP_HELPER_MAX_GROUPS 1024

/* The process that started the helper, and its user. */
typedef struct
{
  pid_t pid; /* 0 if it is not known */
  uid_t uid; /* never root */
  gid_t gid;
  size_t n_groups;
  gid_t groups[SP_HELPER_MAX_GROUPS];
} SpHelperCaller;

/* Finds the process that made @socket. Unless that belongs to the ordinary user whom pkexec has
 * authorized, the result is `nobody`. Call it before the environment is cleared.
 */
void sp_helper_caller_init (SpHelperCaller *self, int socket);

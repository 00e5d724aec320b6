/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-spawnable.h"

typedef struct
{
  int fd;
  int child_fd;
} SpFdMapping;

void sp_spawnable_set_environ (SpSpawnable *self, const char *const *env);
const SpFdMapping *sp_spawnable_get_fds (SpSpawnable *self, guint *n_fds);

/* Makes @fd the three standard streams and the controlling terminal. */
void sp_spawnable_take_terminal (SpSpawnable *self, int fd);
/* Our descriptor of that terminal, or -1. */
int sp_spawnable_get_terminal (SpSpawnable *self);

/* Our descriptor of what the command gets as the standard stream @stream. */
int sp_spawnable_get_stream (SpSpawnable *self, int stream);

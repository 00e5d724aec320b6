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

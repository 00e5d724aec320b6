/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/polling/sp-targets-private.h"

/* Watches /proc for the processes and threads that belong in a tree of targets. */
typedef struct
{
  SpTargetTree *tree;
  int load_fd;
  gint32 last_id; /* that the kernel gave out */
  GArray *young;  /* ids that were given out, but did not show yet */
  GArray *listed; /* every pid at the last sweep */
  gint64 next_sweep;
} SpTargetFinder;

/* Processes that exist by now are not taken for new children. */
void sp_target_finder_init (SpTargetFinder *self, SpTargetTree *tree);
void sp_target_finder_clear (SpTargetFinder *self);

/* Cheap, as long as nothing was started. */
void sp_target_finder_update (SpTargetFinder *self, gint64 now);

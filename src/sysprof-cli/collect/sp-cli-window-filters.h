/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The options that choose a collector's windows, for one side or for both sides of `--vs`. Start
 * with all zeroes.
 */
typedef struct
{
  struct
  {
    char *since;
    char *until;
    char *tag;
    GPtrArray *labels;
  } typed[2];
  SpDiffSide side; /* that options now go to */

  /* Set by sp_cli_window_filters_settle(). */
  SpStoreFilter filters[2];
  char *names[2][2]; /* for each side, a list of one */
} SpCliWindowFilters;

GOptionGroup *sp_cli_window_filters_create_group (SpCliWindowFilters *self);

/* The second side takes from the first what it does not give: the period, the tag, and the label of
 * each key.
 */
gboolean sp_cli_window_filters_settle (SpCliWindowFilters *self, GError **error);

void sp_cli_window_filters_clear (SpCliWindowFilters *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpCliWindowFilters, sp_cli_window_filters_clear)

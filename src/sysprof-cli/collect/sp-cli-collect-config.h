/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The settings of `collect run`, from its configuration file and then from its command line. */
typedef struct
{
  char *store;
  SpRecordOptions *options;
  char **command; /* may be empty */

  double interval; /* these four are 0 for the scheduler's default */
  double window;
  double max_age;
  guint64 max_size;
  gboolean skip_when_full;
  gboolean starts_paused;
  GRegex *filter;
  GPtrArray *labels; /* ends in NULL */

  char *upload;
  char *pyroscope;
  char *credentials;
} SpCliCollectConfig;

/* @self must be zeroed beforehand, and must be cleared afterwards even if this fails. */
gboolean
sp_cli_collect_config_parse (SpCliCollectConfig *self, int argc, char **argv, GError **error);
void sp_cli_collect_config_clear (SpCliCollectConfig *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpCliCollectConfig, sp_cli_collect_config_clear)

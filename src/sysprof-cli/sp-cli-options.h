/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "output/sp-cli-message.h"

/* The command line of a command that reads profiles. */
typedef struct
{
  const char *command;
  const char *operand_names;
  GOptionContext *context;
  gboolean help;
  char **operands;
  guint n_operands;
  SpSymbolOptions *symbols;
  SpQuery *query;
  int status; /* the exit status, set when a function below fails */
} SpCliOptions;

/* @operands is the text that names the operands in --help. @entries (nullable) are the command's
 * own options.
 */
SpCliOptions *sp_cli_options_new (const char *command,
                                  const char *operands,
                                  const char *summary,
                                  const GOptionEntry *entries);
void sp_cli_options_free (SpCliOptions *self);

/* Accepts the QUERY options too. */
void sp_cli_options_add_query (SpCliOptions *self);

/* Returns FALSE if the command should exit now, because help was shown or the usage is wrong. */
gboolean sp_cli_options_parse (SpCliOptions *self,
                               int argc,
                               char **argv,
                               guint min_operands,
                               guint max_operands);

/* Sets @value to the position of @text in @choices, which end in NULL. If @text is NULL, @value is
 * unchanged.
 */
gboolean sp_cli_options_choose (SpCliOptions *self,
                                const char *option,
                                const char *text,
                                const char *const *choices,
                                guint *value);

/* Sets @value to the number in @text, which must not be negative. If @text is NULL, @value is
 * unchanged.
 */
gboolean
sp_cli_options_number (SpCliOptions *self, const char *option, const char *text, double *value);

/* Sets @limit to the number in @text, where 0 is no limit. If @text is NULL, @limit is unchanged.
 */
gboolean
sp_cli_options_limit (SpCliOptions *self, const char *option, const char *text, guint *limit);

/* Adds the values of --source-map, which may be NULL, to the symbol options. */
gboolean sp_cli_options_source_maps (SpCliOptions *self, char **maps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliOptions, sp_cli_options_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "output/sp-cli-text.h"

/* Rows of untrusted text in aligned columns. The last column takes what width is left. */
typedef struct _SpCliTable SpCliTable;

/* @full_names keeps the last column whole, even if its lines then wrap. */
SpCliTable *sp_cli_table_new (gboolean full_names);
void sp_cli_table_free (SpCliTable *self);

/* Add all columns before adding the first cell. */
void sp_cli_table_add_number_column (SpCliTable *self, const char *heading);
void sp_cli_table_add_text_column (SpCliTable *self, const char *heading);

/* Cells fill the rows from left to right. */
void sp_cli_table_add (SpCliTable *self, SpCliStyle style, const char *text);

/* Adds the name of a function, after the tree lines in @branches (nullable), to the last column. */
void
sp_cli_table_add_name (SpCliTable *self, SpCliStyle style, const char *branches, const char *name);

/* Adds code or a command to the last column. If it is too long, its end is cut. */
void sp_cli_table_add_line (SpCliTable *self, SpCliStyle style, const char *text);

/* The same, after the tree lines in @branches. */
void sp_cli_table_add_branch_line (SpCliTable *self,
                                   SpCliStyle style,
                                   const char *branches,
                                   const char *text);

/* Leaves out columns that are empty throughout. */
void sp_cli_table_print (SpCliTable *self, FILE *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliTable, sp_cli_table_free)

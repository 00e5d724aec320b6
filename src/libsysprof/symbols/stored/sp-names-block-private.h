/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-names-framing-private.h"
#include "symbols/sp-name-set-private.h"

/* The content of the `names` block of docs/names-format.md. */

/* Adds @sets (SpNameSet) to a capture as one block, unless none of them says anything. */
void sp_names_block_write (SpCaptureWriter *writer, gint64 time, GPtrArray *sets);

/* The names of any number of blocks. */
typedef struct _SpNameTable SpNameTable;

SpNameTable *sp_name_table_new (void);
void sp_name_table_free (SpNameTable *self);

/* If the block is malformed, the sets before the fault are still added. */
gboolean
sp_name_table_add_block (SpNameTable *self, gconstpointer data, gsize size, GError **error);

/* Every SpNameSet, one for each module and list of processes. Their modules belong to the table.
 */
const GPtrArray *sp_name_table_get_sets (const SpNameTable *self);

/* A hash key for @module (nullable). Two modules have the same key if a block would describe them
 * alike.
 */
char *sp_names_block_dup_module_key (const SpModule *module);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpNameTable, sp_name_table_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-private.h"

/* The functions of a runtime have no address that lasts: they are interpreted, or compiled anew and
 * moved. So each distinct frame gets a made-up address, in a module of the runtime's own that is
 * mapped where no process can have memory. From there on it is stored and named as code in a file
 * is. Any thread may use the table.
 */
typedef struct _SpFrameTable SpFrameTable;

#define SP_FRAME_TABLE_SIZE G_GUINT64_CONSTANT (0x1000000)

/* @base is the address at which its module is mapped. */
SpFrameTable *sp_frame_table_new (guint64 base);
void sp_frame_table_free (SpFrameTable *self);

guint64 sp_frame_table_get_base (const SpFrameTable *self);

/* The address of a chain of inlined frames, innermost first. Their strings are copied, and need not
 * be valid UTF-8. When the table is full, that is the address of a frame called `[unknown]`.
 */
guint64 sp_frame_table_add (SpFrameTable *self, const SpInlineFrame *frames, guint n_frames);

/* The same for one frame without a file. */
guint64 sp_frame_table_add_name (SpFrameTable *self, const char *name);

/* The chain at @offset in the module, or NULL. It lives as long as the table. */
const SpInlineFrame *sp_frame_table_lookup (SpFrameTable *self, guint64 offset, guint *n_frames);

/* An array of SpInlineFrame that owns their strings, in which to build a chain. */
GArray *sp_frame_chain_new (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpFrameTable, sp_frame_table_free)

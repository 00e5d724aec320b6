/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-builder-private.h"
#include "document/sp-stack-table-private.h"
#include "symbols/sp-symbolizer-private.h"

/* Adds samples whose stacks are still raw addresses to a builder. It returns thread and stack ids
 * for sp_document_builder_add_row() at once, and fills in what they stand for at the end, when the
 * names are known. All of the builder's threads and stacks must be made through it.
 */
typedef struct _SpAddressStacks SpAddressStacks;

/* @symbolizer must have been started with @model. Records may still be added to the model, but none
 * may be dropped from it.
 */
SpAddressStacks *
sp_address_stacks_new (SpDocumentBuilder *builder, SpSymbolizer *symbolizer, SpProcessModel *model);
void sp_address_stacks_free (SpAddressStacks *self);

/* Returns one provisional id for all rows of @tid. At the end, each row is assigned to the thread,
 * and the thread name, that the tid had at the row's time.
 */
guint32
sp_address_stacks_add_thread (SpAddressStacks *self, SpProcess *process, gint32 tid, gint64 time);

/* @addresses is a stack as docs/capture-format.md defines it. A stack that does not reach its root
 * can say so in its addresses, or with @truncated.
 */
guint32 sp_address_stacks_add_stack (SpAddressStacks *self,
                                     SpProcess *process,
                                     gint64 time,
                                     const guint64 *addresses,
                                     guint n_addresses,
                                     gboolean truncated);

#define SP_ADDRESS_STACKS_BATCH 32

typedef struct
{
  SpProcess *process;
  gint64 time;
  const guint64 *addresses;
  guint n_addresses;
  gboolean truncated;
  guint32 id; /* the result */
} SpAddressStack;

/* The same for up to SP_ADDRESS_STACKS_BATCH stacks, which is much faster than one at a time. */
void sp_address_stacks_add_batch (SpAddressStacks *self, SpAddressStack *batch, guint n_stacks);

/* For call tracing, which records functions and not places in them. Returns an id for the function
 * that starts at @address, ignoring anything that is inlined there.
 */
guint32 sp_address_stacks_add_function (SpAddressStacks *self,
                                        SpProcess *process,
                                        gint64 time,
                                        guint64 address);

/* The table of the stacks. Pushing an id from the function above on a stack, or on SP_NO_ID, gives
 * the stack in which that function is called. The limit on depth is not checked.
 */
SpStackTable *sp_address_stacks_get_table (SpAddressStacks *self);

typedef enum
{
  SP_STACK_LABEL_RUNNABLE,
  SP_STACK_LABEL_SHORT_WAITS,
  SP_STACK_LABEL_NOT_SAMPLED,
  SP_N_STACK_LABELS,
} SpStackLabel;

/* The stack of @caller, or SP_NO_ID, with a frame such as `[runnable]` on top. */
guint32 sp_address_stacks_add_label (SpAddressStacks *self, guint32 caller, SpStackLabel label);

/* Whether @stack ends in the recorder's `[kernel]` or `[not sampled]`. */
gboolean sp_address_stacks_ends_in_label (SpAddressStacks *self, guint32 stack);

/* After the last row: resolves the names, and gives the builder the processes, threads, modules,
 * stacks and the symbolizer's notices. @progress is nullable.
 */
gboolean sp_address_stacks_finish (SpAddressStacks *self,
                                   GCancellable *cancellable,
                                   SpProgressFunc progress,
                                   gpointer progress_data,
                                   GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpAddressStacks, sp_address_stacks_free)

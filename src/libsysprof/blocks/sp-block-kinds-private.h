/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"

/* A block is a file embedded in a capture, which holds events too many to have a frame each.
 * docs/capture-format.md defines the bytes, and this folder is the only code that knows them.
 *
 * Each kind has one file, sp-KIND-block-private.h, with three things: an encoder that is built on
 * SpBlockEncoder, an iterator that is built on SpBlockIter, and a function that shows a block to an
 * SpBlockVisitor. They are inline because they run once per event. To add a kind, write that file
 * and list it here and in the table of sp-block-kinds.c. Merging and symbolizing then handle it,
 * and the loader finds its blocks and needs only a decoder that turns the events into a metric.
 */
typedef enum
{
  SP_BLOCK_CALLS,
  SP_BLOCK_CAUSES,
  SP_BLOCK_HEAP,
  SP_BLOCK_MARKS,
  SP_BLOCK_MEMORY,
  SP_BLOCK_ROWS,
  SP_BLOCK_WAITS,
  SP_N_BLOCK_KINDS,
} SpBlockKind;

/* A STACK of the format. A block spells out each stack once, and afterwards gives only its index.
 * The addresses are therefore set only if @is_new, and a new stack has the next free index.
 */
typedef struct
{
  guint32 index;
  gboolean is_new;
  gboolean truncated;
  guint n_addresses;
  const guint64 *addresses;
} SpBlockStack;

/* Is told of what ties a block to its capture, whatever the kind. */
typedef struct SpBlockVisitor
{
  /* Called once for each different stack or function, with the time of its first use. */
  void (*visit_stack) (struct SpBlockVisitor *self, gint64 time, const SpBlockStack *stack);
  /* Called for each thread id after the one that begins the block. @at is its first byte. */
  void (*visit_tid) (struct SpBlockVisitor *self, const guint8 *at);
} SpBlockVisitor;

typedef struct
{
  const char *name;
  guint version;
  gsize full_size; /* a writer begins another block once one has this many bytes */
  /* Stops where the block is malformed. */
  void (*visit) (gint64 start, SpCursor bytes, SpBlockVisitor *visitor);
} SpBlockKindInfo;

extern const SpBlockKindInfo sp_block_kinds[SP_N_BLOCK_KINDS];

/* Finds the kind of block that the embedded file @path is. Returns FALSE for any other file, and
 * for a kind or version that is not in the table.
 */
gboolean sp_block_kind_from_path (const char *path, SpBlockKind *kind);

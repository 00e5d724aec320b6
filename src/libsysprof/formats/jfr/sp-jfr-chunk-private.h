/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"
#include "base/sp-id-map-private.h"

/* One chunk of a Java Flight Recorder file. It describes its own types, and has pools of constants
 * to which events refer. Values are left in the file, and decoded when they are asked for.
 */

typedef struct _SpJfrType SpJfrType;

/* A value that is missing has no type, and every function takes that. */
typedef struct
{
  SpJfrType *type;
  const guint8 *at;
} SpJfrValue;

typedef struct
{
  SpCursor events; /* its end is that of the chunk */
  const guint8 *start;
  gint64 start_nanoseconds; /* since 1970 */
  gint64 start_ticks;
  double nanoseconds_per_tick;
  GPtrArray *strings;
  GPtrArray *types;
  SpIdMap type_positions;
  guint64 budget; /* how many more values may be passed over. Types can nest without any bytes */
  gboolean failed;
} SpJfrChunk;

/* Takes the next chunk from @file. Returns what is wrong with it, or NULL. Clear it either way. */
const char *sp_jfr_chunk_init (SpJfrChunk *self, SpCursor *file);
void sp_jfr_chunk_clear (SpJfrChunk *self);

/* Returns FALSE after the last one. */
gboolean sp_jfr_chunk_next_event (SpJfrChunk *self, SpJfrValue *event);

const char *sp_jfr_get_type_name (SpJfrValue value);
SpJfrValue sp_jfr_get (SpJfrChunk *self, SpJfrValue object, const char *name);

/* Adds the SpJfrValue of each item of an array to @items, up to @limit of them. */
void
sp_jfr_list (SpJfrChunk *self, SpJfrValue object, const char *name, GArray *items, guint limit);

/* 0 if it is missing. */
gint64 sp_jfr_get_integer (SpJfrChunk *self, SpJfrValue object, const char *name);

/* Reads a string, or an object that begins with one, such as a symbol. NULL if it is missing. */
char *sp_jfr_get_text (SpJfrChunk *self, SpJfrValue object, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpJfrChunk, sp_jfr_chunk_clear)

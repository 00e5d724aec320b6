/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-runtime-private.h"

/* V8's objects, as Node.js builds it: with pointers of 64 bits. A pointer to an object is odd, and
 * a small integer has its value in the upper half of a word.
 */

#define SP_V8_FIRST_VERSION 10 /* Node.js 18 */
#define SP_V8_LAST_VERSION 14  /* Node.js 25 and 26 */

/* Offsets, indices and the numbers of types, mostly from the binary's v8dbg_ symbols. */
typedef struct
{
  guint version;
  gboolean is_arm;

  guint function_shared;
  guint shared_name, shared_script;
  guint scope_first_variable;
  guint stream_type; /* of the object that holds instructions */
  guint code_type, code_start;
  guint bytecode_type, scope_type, script_type, shared_type;
  guint deopt_literals, deopt_shared, deopt_inlinings;
} SpV8Layout;

/* Returns FALSE, with @problem set, for a version that is not known. */
gboolean sp_v8_layout_init (SpV8Layout *self, SpBinary *binary, char **problem);

/* The objects of one process. */
typedef struct
{
  SpV8Layout layout;
  SpTargetMemory *memory;
  GHashTable *scripts; /* see sp-v8-names.c */
} SpV8Heap;

static inline guint64
sp_v8_get_field (const SpV8Heap *self, guint64 object, guint64 offset)
{
  return object & 1 ? sp_peek_u64 (self->memory, (object & ~(guint64) 3) + offset) : 0;
}

static inline gint32
sp_v8_get_integer (const SpV8Heap *self, guint64 object, guint64 offset)
{
  return (gint32) (sp_v8_get_field (self, object, offset) >> 32);
}

/* Arrays of words and of bytes both have their items here. */
#define SP_V8_ITEMS 16

static inline guint64
sp_v8_get_item (const SpV8Heap *self, guint64 array, guint64 index)
{
  return sp_v8_get_field (self, array, SP_V8_ITEMS + 8 * index);
}

/* The length is a small integer, or in later versions a plain one. */
static inline guint32
sp_v8_get_length (const SpV8Heap *self, guint64 array)
{
  guint64 word = sp_v8_get_field (self, array, 8);

  return (guint32) word != 0 ? (guint32) word : word >> 32;
}

#define SP_V8_NO_TYPE G_MAXUINT

guint sp_v8_get_type (const SpV8Heap *self, guint64 object);

/* The UTF-16 units of a string, or NULL if it is none or has more than @max_length. */
GArray *sp_v8_read_string (const SpV8Heap *self, guint64 address, guint max_length);

/* The same as UTF-8. An empty string gives NULL too. */
char *sp_v8_dup_string (const SpV8Heap *self, guint64 string);

/* A piece of compiled code. */
typedef struct
{
  guint64 object; /* its Code */
  guint64 start;  /* of its instructions */
  guint64 data;   /* for deoptimization, or for baseline code its bytecodes */
  guint64 positions;
  guint64 stream; /* the object that holds its instructions */
} SpV8Code;

gboolean sp_v8_find_code (const SpV8Heap *self, guint64 pc, SpV8Code *code);

/* The bytecodes of a function, or 0. @shared is a SharedFunctionInfo. */
guint64 sp_v8_get_bytecodes (const SpV8Heap *self, guint64 shared);

/* Searches the scripts of the functions that were named last. Returns 0 if none has @bytecodes. */
guint64 sp_v8_search_function (const SpV8Heap *self, guint64 bytecodes);

GHashTable *sp_v8_scripts_new (void);

/* These return an address in @table, or 0. */
guint64 sp_v8_name_function (const SpV8Heap *self, SpFrameTable *table, guint64 shared);

/* This one is for the instruction at @offset in optimized code, with all that was inlined there. */
guint64 sp_v8_name_optimized (const SpV8Heap *self,
                              SpFrameTable *table,
                              const SpV8Code *code,
                              guint64 offset);

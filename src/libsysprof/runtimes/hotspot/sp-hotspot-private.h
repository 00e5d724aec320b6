/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-frame-shape-private.h"

/* Where the fields of HotSpot's structures are. Each is an offset, the size of a type, or the
 * address of a static field. Those that a version lacks are 0.
 */
typedef struct
{
  guint64 version; /* the JDK's major version itself */

  guint64 code_heaps, code_low, code_high, call_stub_return;
  guint64 array_length, array_data;
  guint64 heap_memory, heap_segment_map, heap_segment_bits, space_low, space_high, block_size;

  guint64 blob_name, blob_size, blob_frame_size, blob_code_begin, blob_code_offset;
  guint64 blob_data_offset, blob_mutable_data, blob_relocation_size;

  guint64 nmethod_method, nmethod_id, nmethod_entry, nmethod_entry_offset;
  guint64 nmethod_deopt_begin, nmethod_deopt_offset, nmethod_original_pc;
  guint64 nmethod_immutable_data, nmethod_metadata, nmethod_pcs, nmethod_dependencies;
  guint64 nmethod_scopes_begin, nmethod_scopes_offset;
  guint64 pc_size, pc_offset, pc_scope;

  guint64 method_constant, constant_size, constant_pool, constant_flags, constant_code_size;
  guint64 constant_name;
  guint64 pool_size, pool_holder, pool_source_file, class_name, symbol_length, symbol_body;
} SpHotspotLayout;

#define SP_HOTSPOT_FIRST_VERSION 17
#define SP_HOTSPOT_LAST_VERSION 25

/* The addresses of the variables that libjvm exports to describe its structures. */
typedef struct _SpHotspotTables SpHotspotTables;

/* Release the result with g_free(). */
SpHotspotTables *sp_hotspot_tables_new (SpBinary *binary, guint64 bias);

/* Fails until the JVM has started. */
gboolean sp_hotspot_layout_read (SpHotspotLayout *self,
                                 const SpHotspotTables *tables,
                                 SpTargetMemory *memory);

/* One JVM, as a walk sees it. */
typedef struct
{
  const SpHotspotLayout *layout;
  SpTargetMemory *memory;
  gboolean is_arm;
} SpJvm;

/* A piece of generated code. */
typedef struct
{
  enum
  {
    SP_BLOB_STUB,
    SP_BLOB_INTERPRETER,
    SP_BLOB_METHOD,
  } kind;
  guint64 address;
  guint64 code;
  guint64 frame_size; /* in bytes, with the return address; 0 if it has no fixed one */
  char name[48];
} SpBlob;

/* Finds the blob that holds @pc. */
gboolean sp_jvm_find_blob (const SpJvm *self, guint64 pc, SpBlob *blob);

/* For a compiled method: where calls enter it, and where they return once it has been discarded. */
guint64 sp_jvm_get_entry (const SpJvm *self, const SpBlob *blob);
guint64 sp_jvm_get_deoptimizer (const SpJvm *self, const SpBlob *blob);

/* Returns whether a compiled method that was interrupted at @pc is making or ending its frame. */
gboolean sp_jvm_fit_shape (const SpJvm *self, const SpBlob *blob, guint64 pc, SpFrameShape *shape);

gboolean sp_jvm_follows_call (const SpJvm *self, guint64 pc);

/* The index in @method's bytecodes of the one at @address, or -1. */
gint64 sp_jvm_get_bytecode_index (const SpJvm *self, guint64 method, guint64 address);

/* These return an address in @table, or 0. The first is for the bytecode @index of @method, or for
 * its start if that is negative.
 */
guint64 sp_jvm_name_method (const SpJvm *self, SpFrameTable *table, guint64 method, gint64 index);

/* This one is for the instruction before @pc in a compiled method, with all that was inlined there.
 */
guint64
sp_jvm_name_compiled (const SpJvm *self, SpFrameTable *table, const SpBlob *blob, guint64 pc);

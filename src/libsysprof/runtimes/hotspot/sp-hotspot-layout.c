/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/hotspot/sp-hotspot-private.h"

/* libjvm exports two tables for debuggers: one of the fields of its structures, and one of their
 * sizes. Further variables tell how to read the entries.
 */

#define MAX_ENTRIES 4096
#define MAX_NAME_LENGTH 64

typedef enum
{
  FIELDS,
  FIELD_STRIDE,
  FIELD_TYPE,
  FIELD_NAME,
  FIELD_IS_STATIC,
  FIELD_OFFSET,
  FIELD_ADDRESS,
  TYPES,
  TYPE_STRIDE,
  TYPE_NAME,
  TYPE_SIZE,
  N_VARIABLES,
} Variable;

static const char *const variable_names[] = {
  [FIELDS] = "gHotSpotVMStructs",
  [FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
  [FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
  [FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
  [FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
  [FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
  [FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
  [TYPES] = "gHotSpotVMTypes",
  [TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
  [TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
  [TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

struct _SpHotspotTables
{
  guint64 addresses[N_VARIABLES];
};

/* A name without a field is that of a type. Some fields have moved between versions. */
#define AT(member) G_STRUCT_OFFSET (SpHotspotLayout, member)
static const struct
{
  const char *name;
  glong member;
} wanted[] = {
  { "Abstract_VM_Version::_vm_major_version", AT (version) },
  { "CodeBlob::_code_begin", AT (blob_code_begin) },
  { "CodeBlob::_code_offset", AT (blob_code_offset) },
  { "CodeBlob::_data_offset", AT (blob_data_offset) },
  { "CodeBlob::_frame_size", AT (blob_frame_size) },
  { "CodeBlob::_mutable_data", AT (blob_mutable_data) },
  { "CodeBlob::_name", AT (blob_name) },
  { "CodeBlob::_relocation_size", AT (blob_relocation_size) },
  { "CodeBlob::_size", AT (blob_size) },
  { "CodeCache::_heaps", AT (code_heaps) },
  { "CodeCache::_high_bound", AT (code_high) },
  { "CodeCache::_low_bound", AT (code_low) },
  { "CodeHeap::_log2_segment_size", AT (heap_segment_bits) },
  { "CodeHeap::_memory", AT (heap_memory) },
  { "CodeHeap::_segmap", AT (heap_segment_map) },
  { "CompiledMethod::_deopt_handler_begin", AT (nmethod_deopt_begin) },
  { "CompiledMethod::_method", AT (nmethod_method) },
  { "CompiledMethod::_scopes_data_begin", AT (nmethod_scopes_begin) },
  { "ConstMethod", AT (constant_size) },
  { "ConstMethod::_code_size", AT (constant_code_size) },
  { "ConstMethod::_constants", AT (constant_pool) },
  { "ConstMethod::_flags", AT (constant_flags) },
  { "ConstMethod::_flags._flags", AT (constant_flags) },
  { "ConstMethod::_name_index", AT (constant_name) },
  { "ConstantPool", AT (pool_size) },
  { "ConstantPool::_pool_holder", AT (pool_holder) },
  { "ConstantPool::_source_file_name_index", AT (pool_source_file) },
  { "GrowableArray<int>::_data", AT (array_data) },
  { "GrowableArrayBase::_len", AT (array_length) },
  { "HeapBlock", AT (block_size) },
  { "Klass::_name", AT (class_name) },
  { "Method::_constMethod", AT (method_constant) },
  { "PcDesc", AT (pc_size) },
  { "PcDesc::_pc_offset", AT (pc_offset) },
  { "PcDesc::_scope_decode_offset", AT (pc_scope) },
  { "StubRoutines::_call_stub_return_address", AT (call_stub_return) },
  { "Symbol::_body", AT (symbol_body) },
  { "Symbol::_length", AT (symbol_length) },
  { "VirtualSpace::_high", AT (space_high) },
  { "VirtualSpace::_low", AT (space_low) },
  { "nmethod::_compile_id", AT (nmethod_id) },
  { "nmethod::_deopt_handler_offset", AT (nmethod_deopt_offset) },
  { "nmethod::_dependencies_offset", AT (nmethod_dependencies) },
  { "nmethod::_immutable_data", AT (nmethod_immutable_data) },
  { "nmethod::_metadata_offset", AT (nmethod_metadata) },
  { "nmethod::_method", AT (nmethod_method) },
  { "nmethod::_orig_pc_offset", AT (nmethod_original_pc) },
  { "nmethod::_scopes_data_offset", AT (nmethod_scopes_offset) },
  { "nmethod::_scopes_pcs_offset", AT (nmethod_pcs) },
  { "nmethod::_verified_entry_offset", AT (nmethod_entry_offset) },
  { "nmethod::_verified_entry_point", AT (nmethod_entry) },
};

SpHotspotTables *
sp_hotspot_tables_new (SpBinary *binary, guint64 bias)
{
  SpHotspotTables *self = g_new (SpHotspotTables, 1);

  for (guint i = 0; i < N_VARIABLES; i++)
    self->addresses[i] = bias + sp_binary_find_export (binary, variable_names[i]);

  return self;
}

static char *
read_name (SpTargetMemory *memory, guint64 pointer)
{
  return sp_target_memory_dup_string (memory, sp_peek_u64 (memory, pointer), MAX_NAME_LENGTH);
}

static void
set_member (SpHotspotLayout *self, const char *name, guint64 value)
{
  for (guint i = 0; i < G_N_ELEMENTS (wanted); i++)
    if (g_str_equal (name, wanted[i].name))
      G_STRUCT_MEMBER (guint64, self, wanted[i].member) = value;
}

gboolean
sp_hotspot_layout_read (SpHotspotLayout *self,
                        const SpHotspotTables *tables,
                        SpTargetMemory *memory)
{
  guint64 values[N_VARIABLES];

  *self = (SpHotspotLayout){ 0 };
  for (guint i = 0; i < N_VARIABLES; i++)
    values[i] = sp_peek_u64 (memory, tables->addresses[i]);

  for (guint i = 0; i < MAX_ENTRIES; i++)
    {
      guint64 entry = values[FIELDS] + i * values[FIELD_STRIDE];
      gboolean is_static = sp_peek_u32 (memory, entry + values[FIELD_IS_STATIC]) != 0;
      g_autofree char *type = read_name (memory, entry + values[FIELD_TYPE]);
      g_autofree char *field = read_name (memory, entry + values[FIELD_NAME]);
      g_autofree char *name = g_strconcat (type ?: "", "::", field, NULL);

      if (sp_peek_u64 (memory, entry + values[FIELD_TYPE]) == 0)
        break;
      set_member (self, name,
                  sp_peek_u64 (memory, entry + values[is_static ? FIELD_ADDRESS : FIELD_OFFSET]));
    }

  for (guint i = 0; i < MAX_ENTRIES; i++)
    {
      guint64 entry = values[TYPES] + i * values[TYPE_STRIDE];
      g_autofree char *type = read_name (memory, entry + values[TYPE_NAME]);

      if (sp_peek_u64 (memory, entry + values[TYPE_NAME]) == 0)
        break;
      set_member (self, type ?: "", sp_peek_u64 (memory, entry + values[TYPE_SIZE]));
    }

  self->version = sp_peek_u32 (memory, self->version);
  self->code_low = sp_peek_u64 (memory, self->code_low);
  self->code_high = sp_peek_u64 (memory, self->code_high);
  self->call_stub_return = sp_peek_u64 (memory, self->call_stub_return);
  return self->version != 0 && self->call_stub_return != 0 && self->pc_size != 0;
}

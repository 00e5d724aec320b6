/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/hotspot/sp-hotspot-private.h"

/* The code cache is a few heaps of blocks. Each heap has a map with a byte for each of its
 * segments, which tells how many segments to go back towards the start of the block.
 */

#define MAX_HEAPS 8
#define MAX_HOPS 4096
#define FREE_SEGMENT 0xff
#define MAX_FRAME_WORDS (1 << 20)

static guint64
find_in_heap (const SpJvm *self, guint64 heap, guint64 pc)
{
  const SpHotspotLayout *layout = self->layout;
  guint64 low = sp_peek_u64 (self->memory, heap + layout->heap_memory + layout->space_low);
  guint64 high = sp_peek_u64 (self->memory, heap + layout->heap_memory + layout->space_high);
  guint64 map = sp_peek_u64 (self->memory, heap + layout->heap_segment_map + layout->space_low);
  guint bits = sp_peek_u32 (self->memory, heap + layout->heap_segment_bits) & 31;
  guint64 segment = (pc - low) >> bits;

  for (guint i = 0; pc >= low && pc < high && i < MAX_HOPS; i++)
    {
      guint8 hop = sp_peek_u8 (self->memory, map + segment);

      if (hop == 0)
        return low + (segment << bits) + layout->block_size;
      if (hop == FREE_SEGMENT || hop > segment)
        break;
      segment -= hop;
    }

  return 0;
}

gboolean
sp_jvm_find_blob (const SpJvm *self, guint64 pc, SpBlob *blob)
{
  const SpHotspotLayout *layout = self->layout;
  SpTargetMemory *memory = self->memory;
  guint64 heaps = sp_peek_u64 (memory, layout->code_heaps), address = 0;
  guint64 items = sp_peek_u64 (memory, heaps + layout->array_data);
  guint n_heaps = sp_peek_u32 (memory, heaps + layout->array_length), n_words;
  g_autofree char *name = NULL;

  for (guint64 i = 0; address == 0 && i < MIN (n_heaps, MAX_HEAPS); i++)
    address = find_in_heap (self, sp_peek_u64 (memory, items + 8 * i), pc);

  name =
      sp_target_memory_dup_string (memory, sp_peek_u64 (memory, address + layout->blob_name), 256);
  if (address == 0 || name == NULL ||
      pc - address >= sp_peek_u32 (memory, address + layout->blob_size))
    return FALSE;

  n_words = sp_peek_u32 (memory, address + layout->blob_frame_size);
  *blob = (SpBlob){
    g_str_has_suffix (name, "nmethod")  ? SP_BLOB_METHOD
    : g_str_equal (name, "Interpreter") ? SP_BLOB_INTERPRETER
                                        : SP_BLOB_STUB,
    address,
    layout->blob_code_begin != 0
        ? sp_peek_u64 (memory, address + layout->blob_code_begin)
        : address + sp_peek_u32 (memory, address + layout->blob_code_offset),
    n_words <= MAX_FRAME_WORDS ? 8 * (guint64) n_words : 0,
  };
  g_strlcpy (blob->name, name, sizeof blob->name);
  return TRUE;
}

guint64
sp_jvm_get_entry (const SpJvm *self, const SpBlob *blob)
{
  const SpHotspotLayout *layout = self->layout;

  return layout->nmethod_entry != 0
             ? sp_peek_u64 (self->memory, blob->address + layout->nmethod_entry)
             : blob->code +
                   sp_peek_u16 (self->memory, blob->address + layout->nmethod_entry_offset);
}

guint64
sp_jvm_get_deoptimizer (const SpJvm *self, const SpBlob *blob)
{
  const SpHotspotLayout *layout = self->layout;

  return layout->nmethod_deopt_begin != 0
             ? sp_peek_u64 (self->memory, blob->address + layout->nmethod_deopt_begin)
             : blob->address +
                   sp_peek_u32 (self->memory, blob->address + layout->nmethod_deopt_offset);
}

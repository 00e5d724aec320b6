/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/hotspot/sp-hotspot-private.h"

#define MAX_SYMBOL_LENGTH 2048
#define MAX_LINE_ENTRIES 65536
#define MAX_INLINE_DEPTH 128
#define HAS_LINE_TABLE 1

/* HotSpot's tables are streams of numbers of one to five bytes. */
typedef struct
{
  const SpJvm *jvm;
  guint64 at;
} Stream;

static guint32
read_number (Stream *self)
{
  /* From JDK 20 on, no byte is zero, so all are one more. */
  guint32 excess = self->jvm->layout->version >= 20, sum = 0;

  for (guint i = 0; i < 5; i++)
    {
      guint32 byte = sp_peek_u8 (self->jvm->memory, self->at++);

      sum += (byte - excess) << (6 * i);
      if (byte < 192)
        break;
    }

  return sum;
}

static guint32
read_signed (Stream *self)
{
  guint32 value = read_number (self);

  return (value >> 1) ^ -(value & 1);
}

/* Each entry moves the index and the line on. The last one that is not after @index counts. */
static void
find_lines (Stream stream, gint64 index, SpInlineFrame *frame)
{
  guint32 at = 0, line = 0;
  gint64 best = -1;

  for (guint i = 0; i < MAX_LINE_ENTRIES; i++)
    {
      guint8 head = sp_peek_u8 (stream.jvm->memory, stream.at++);

      if (head == 0)
        break;

      at += head != 0xff ? (guint32) head >> 3 : read_signed (&stream);
      line += head != 0xff ? head & 7U : read_signed (&stream);
      if (frame->decl_line == 0 || line < frame->decl_line)
        frame->decl_line = line;
      if (at <= MAX (index, 0) && at >= best)
        {
          best = at;
          frame->line = line;
        }
    }
}

static char *
read_symbol (const SpJvm *self, guint64 symbol)
{
  guint length = sp_peek_u16 (self->memory, symbol + self->layout->symbol_length);

  return length > 0 ? sp_target_memory_dup (self->memory, symbol + self->layout->symbol_body,
                                            length, MAX_SYMBOL_LENGTH)
                    : NULL;
}

/* The symbol in @pool whose index is at @address. */
static char *
read_constant (const SpJvm *self, guint64 pool, guint64 address)
{
  guint64 index = sp_peek_u16 (self->memory, address);

  return index != 0 ? read_symbol (self, sp_peek_u64 (self->memory,
                                                      pool + self->layout->pool_size + 8 * index))
                    : NULL;
}

static gboolean
add_method (const SpJvm *self, GArray *frames, guint64 method, gint64 index)
{
  const SpHotspotLayout *layout = self->layout;
  SpTargetMemory *memory = self->memory;
  guint64 constant = sp_peek_u64 (memory, method + layout->method_constant);
  guint64 pool = sp_peek_u64 (memory, constant + layout->constant_pool);
  g_autofree char *name = read_constant (self, pool, constant + layout->constant_name);
  g_autofree char *file = read_constant (self, pool, pool + layout->pool_source_file);
  g_autofree char *class =
      read_symbol (self, sp_peek_u64 (memory, sp_peek_u64 (memory, pool + layout->pool_holder) +
                                                  layout->class_name));
  SpInlineFrame frame = { 0 };
  const char *slash;

  if (name == NULL || class == NULL)
    return FALSE;

  /* A class file names its source without the folders, which are those of its package. */
  slash = strrchr (class, '/');
  if (file != NULL)
    frame.file =
        g_strdup_printf ("%.*s%s", slash != NULL ? (int) (slash + 1 - class) : 0, class, file);

  /* A hidden class, such as a lambda's, has its address in its name. That differs between runs. */
  class[strcspn (class, "+")] = 0;
  frame.function = g_strconcat (g_strdelimit (class, "/", '.'), ".", name, NULL);

  /* The table of lines follows the bytecodes. */
  if (sp_peek_u16 (memory, constant + layout->constant_flags) & HAS_LINE_TABLE)
    find_lines ((Stream){ self, constant + layout->constant_size +
                                    sp_peek_u16 (memory, constant + layout->constant_code_size) },
                index, &frame);

  g_array_append_val (frames, frame);
  return TRUE;
}

gint64
sp_jvm_get_bytecode_index (const SpJvm *self, guint64 method, guint64 address)
{
  guint64 constant = sp_peek_u64 (self->memory, method + self->layout->method_constant);
  guint64 index = address - constant - self->layout->constant_size;

  /* A native method has none, and its frame points at where they would begin. */
  return index == 0 ||
                 index < sp_peek_u16 (self->memory, constant + self->layout->constant_code_size)
             ? (gint64) index
             : -1;
}

guint64
sp_jvm_name_method (const SpJvm *self, SpFrameTable *table, guint64 method, gint64 index)
{
  g_autoptr (GArray) frames = sp_frame_chain_new ();

  return add_method (self, frames, method, index)
             ? sp_frame_table_add (table, (gconstpointer) frames->data, frames->len)
             : 0;
}

/* The tables of a compiled method. */
typedef struct
{
  guint64 pcs;
  guint64 pcs_end;
  guint64 scopes;
  guint64 methods;
} DebugInfo;

/* They have moved out of the code cache in JDK 23 and 25. */
static DebugInfo
find_debug_info (const SpJvm *self, guint64 blob)
{
  const SpHotspotLayout *layout = self->layout;
  SpTargetMemory *memory = self->memory;
  guint64 pcs = sp_peek_u32 (memory, blob + layout->nmethod_pcs), data, scopes;

  if (layout->nmethod_immutable_data == 0)
    return (DebugInfo){ blob + pcs,
                        blob + sp_peek_u32 (memory, blob + layout->nmethod_dependencies),
                        sp_peek_u64 (memory, blob + layout->nmethod_scopes_begin),
                        blob + sp_peek_u32 (memory, blob + layout->nmethod_metadata) };

  data = sp_peek_u64 (memory, blob + layout->nmethod_immutable_data);
  scopes = data + sp_peek_u32 (memory, blob + layout->nmethod_scopes_offset);

  return (DebugInfo){ data + pcs, scopes, scopes,
                      layout->blob_mutable_data != 0
                          ? sp_peek_u64 (memory, blob + layout->blob_mutable_data) +
                                sp_peek_u32 (memory, blob + layout->blob_relocation_size)
                          : blob + sp_peek_u32 (memory, blob + layout->blob_data_offset) +
                                sp_peek_u16 (memory, blob + layout->nmethod_metadata) };
}

/* Each entry of the sorted table describes the code up to its offset. Returns 0 if none does. */
static guint32
find_scope (const SpJvm *self, const DebugInfo *info, gint64 offset)
{
  const SpHotspotLayout *layout = self->layout;
  guint64 n_entries = info->pcs_end > info->pcs ? (info->pcs_end - info->pcs) / layout->pc_size : 0;
  guint64 low = 0, high = n_entries;

  while (low < high)
    {
      guint64 middle = low + (high - low) / 2;

      if ((gint32) sp_peek_u32 (self->memory,
                                info->pcs + middle * layout->pc_size + layout->pc_offset) < offset)
        low = middle + 1;
      else
        high = middle;
    }

  return low < n_entries
             ? sp_peek_u32 (self->memory, info->pcs + low * layout->pc_size + layout->pc_scope)
             : 0;
}

guint64
sp_jvm_name_compiled (const SpJvm *self, SpFrameTable *table, const SpBlob *blob, guint64 pc)
{
  guint64 outermost = sp_peek_u64 (self->memory, blob->address + self->layout->nmethod_method);
  DebugInfo info = find_debug_info (self, blob->address);
  guint32 scope = find_scope (self, &info, (gint64) (pc - blob->code));
  g_autoptr (GArray) frames = sp_frame_chain_new ();
  guint64 method = 0;

  if (scope == 0)
    return sp_jvm_name_method (self, table, outermost, -1);

  /* A scope begins with its caller's scope, its method counting from 1, and its bytecode plus 1. */
  while (scope != 0 && frames->len < MAX_INLINE_DEPTH)
    {
      Stream stream = { self, info.scopes + scope };

      scope = read_number (&stream);
      method = sp_peek_u64 (self->memory, info.methods + 8 * ((guint64) read_number (&stream) - 1));
      if (!add_method (self, frames, method, (gint64) read_number (&stream) - 1))
        return 0;
    }

  return method == outermost ? sp_frame_table_add (table, (gconstpointer) frames->data, frames->len)
                             : 0;
}

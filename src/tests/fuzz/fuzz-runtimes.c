/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "fuzz.h"
#include "runtimes/hotspot/sp-hotspot-private.h"
#include "runtimes/python/sp-python-frames-private.h"
#include "runtimes/sp-interleave-private.h"
#include "runtimes/v8/sp-v8-private.h"

/* The input is the image of a target's memory. It repeats over all addresses, so that every pointer
 * leads somewhere. Its first bytes also give the runtime's layout.
 */

#define MIN_SIZE 512
#define MAX_FRAMES 64

static gsize
read_image (guint64 address, void *buffer, gsize size, gpointer user_data)
{
  const SpReadings *image = user_data;

  size = MIN (size, 4096);
  for (gsize i = 0; i < size; i++)
    ((guint8 *) buffer)[i] = image->bytes[(address + i) % image->size];
  return size;
}

static void
walk_python (SpTargetMemory *memory, SpFrameTable *table, const guint8 *data, guint64 start)
{
  g_autoptr (GHashTable) codes = sp_python_codes_new ();
  g_autoptr (GByteArray) readings = g_byte_array_new ();
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (SpNativeFrame));
  g_autofree guint64 *addresses = g_new (guint64, MAX_FRAMES);
  SpPythonHeap heap = { .memory = memory };
  guint *fields = (guint *) &heap.layout;

  for (guint i = 0; i < sizeof heap.layout / sizeof *fields; i++)
    fields[i] = data[i] & ~7U;
  heap.layout.minor = 9 + data[0] % 7;
  heap.layout.is_free_threaded = data[1] & 1;

  sp_python_read_frames (&heap, codes, start, readings);
  sp_python_get_attribute (&heap, start, "_name");

  for (guint i = 0; i < data[2] % 16; i++)
    g_array_append_vals (
        frames, &(SpNativeFrame){ 1 + i, data[64 + i], data[80 + i] & 1, data[96 + i] % 5, table },
        1);
  sp_interleave (frames, &(SpReadings){ readings->data, readings->len }, table,
                 &(SpGuidedStack){ addresses, NULL, 0, MAX_FRAMES, data[3] & 1 });
}

static void
walk_hotspot (SpTargetMemory *memory, SpFrameTable *table, const guint8 *data, guint64 start)
{
  SpHotspotLayout layout;
  const SpJvm jvm = { &layout, memory, data[2] & 1 };
  guint64 *fields = (guint64 *) &layout;
  SpBlob blob = { SP_BLOB_METHOD, start, start, data[3] };

  for (guint i = 0; i < sizeof layout / sizeof *fields; i++)
    fields[i] = data[i] & ~1U;
  layout.pc_size = 16;

  sp_jvm_find_blob (&jvm, start, &blob);
  sp_jvm_fit_shape (&jvm, &blob, sp_jvm_get_entry (&jvm, &blob) + data[0], &(SpFrameShape){ 0 });
  sp_jvm_follows_call (&jvm, start);
  sp_jvm_get_deoptimizer (&jvm, &blob);
  sp_jvm_name_compiled (&jvm, table, &blob, start + data[0]);
  sp_jvm_name_method (&jvm, table, start, sp_jvm_get_bytecode_index (&jvm, start, start + data[1]));
}

static void
walk_v8 (SpTargetMemory *memory, SpFrameTable *table, const guint8 *data, guint64 start)
{
  g_autoptr (GHashTable) scripts = sp_v8_scripts_new ();
  SpV8Heap heap = { .memory = memory, .scripts = scripts };
  guint *fields = (guint *) &heap.layout;
  SpV8Code code = { start | 1, start, start | 1, (start + 64) | 1 };

  for (guint i = 0; i < sizeof heap.layout / sizeof *fields; i++)
    fields[i] = data[i];

  sp_v8_find_code (&heap, start, &code);
  sp_v8_name_optimized (&heap, table, &code, data[0]);
  sp_v8_name_function (&heap, table, start | 1);
  sp_v8_search_function (&heap, sp_v8_get_bytecodes (&heap, start | 1));
  g_free (sp_v8_dup_string (&heap, start | 1));
}

static void
walk_go (SpTargetMemory *memory, const guint8 *data, gsize size, guint64 start)
{
  g_autoptr (GByteArray) readings = g_byte_array_new ();

  sp_go_runtime.read (NULL, memory,
                      &(SpStillThread){ .sp = start,
                                        .thread_pointer = data[0] & 1 ? start : 0,
                                        .stack = data,
                                        .stack_size = size },
                      readings);
}

void
fuzz_runtimes (const guint8 *data, gsize size)
{
  SpReadings image = { data, size };
  g_autoptr (SpTargetMemory) memory = sp_target_memory_new_for_func (read_image, &image);
  g_autoptr (SpFrameTable) table = sp_frame_table_new (0);
  guint64 start;

  if (size < MIN_SIZE)
    return;

  start = 4096 + 8 * (guint64) data[size - 2];
  switch (data[size - 1] % 4)
    {
    case 0:
      walk_python (memory, table, data, start);
      break;
    case 1:
      walk_hotspot (memory, table, data, start);
      break;
    case 2:
      walk_v8 (memory, table, data, start);
      break;
    default:
      walk_go (memory, data, size, start);
    }
}

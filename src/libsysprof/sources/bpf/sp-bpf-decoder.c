/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/bpf/sp-bpf-decoder-private.h"

#include "runtimes/python/sp-python-code-private.h"

typedef struct
{
  SpBpfHeader header;
  guint8 bytes[SP_BPF_BLOCK_SIZE];
} Block;

/* The sample that a CPU is in the middle of. */
typedef struct
{
  guint64 start_time;
  GByteArray *readings;
  GArray *code_blocks;
  GArray *stack_blocks;
  gboolean has_open_loop;
  gboolean lacks_code;
  gboolean ends_in_thread;
} Cpu;

struct _SpBpfDecoder
{
  GArray *cpus;
  const GArray *code_blocks; /* what @memory reads */
  SpTargetMemory *memory;
  guint64 code_ids[SP_BPF_N_CODES];
  SpPythonCode *codes[SP_BPF_N_CODES];
};

void
sp_bpf_sample_free (SpBpfSample *self)
{
  g_byte_array_unref (self->frames);
  g_array_unref (self->stack_blocks);
  g_free (self);
}

gsize
sp_bpf_sample_get_size (const SpBpfSample *self)
{
  return self->frames->len + self->stack_blocks->len * sizeof (Block);
}

/* What was left out is not filled with zeroes, since a return address of 0 marks a root. */
gsize
sp_bpf_sample_add_readings (const SpBpfSample *self, GByteArray *readings)
{
  const Block *blocks = (gconstpointer) self->stack_blocks->data;
  gsize usual_size = g_byte_array_append (readings, self->frames->data, self->frames->len)->len;

  for (guint i = 0; i < self->stack_blocks->len;)
    {
      const SpBpfHeader *first = &blocks[i].header;
      guint start = sp_readings_begin (readings, SP_READING_STACK, first->value);

      /* Two stacks can have the same end. */
      for (guint64 next = first->value;
           i < self->stack_blocks->len && blocks[i].header.argument == first->argument &&
           blocks[i].header.kind == first->kind && blocks[i].header.value >= next;
           next = blocks[i++].header.value + 1)
        {
          guint length = readings->len, place = start + (blocks[i].header.value - first->value);

          g_byte_array_set_size (readings, MAX (place, length));
          memset (readings->data + length, 0xff, readings->len - length);
          g_byte_array_append (readings, blocks[i].bytes, sizeof blocks[i].bytes);
        }

      sp_readings_end (readings, start);
      if (first->kind == SP_BPF_STACK_BLOCK)
        usual_size = readings->len;
    }

  return usual_size;
}

static void
clear_cpu (gpointer data)
{
  Cpu *cpu = data;

  g_clear_pointer (&cpu->readings, g_byte_array_unref);
  g_clear_pointer (&cpu->code_blocks, g_array_unref);
  g_clear_pointer (&cpu->stack_blocks, g_array_unref);
}

static gsize
read_code_block (guint64 address, void *data, gsize size, gpointer user_data)
{
  const GArray *blocks = ((SpBpfDecoder *) user_data)->code_blocks;

  for (guint i = 0; size <= SP_BPF_BLOCK_SIZE && i < blocks->len; i++)
    if (g_array_index (blocks, Block, i).header.value == address)
      {
        memcpy (data, g_array_index (blocks, Block, i).bytes, size);
        return size;
      }

  return 0;
}

SpBpfDecoder *
sp_bpf_decoder_new (void)
{
  SpBpfDecoder *self = g_new0 (SpBpfDecoder, 1);

  self->cpus = g_array_new (FALSE, TRUE, sizeof (Cpu));
  g_array_set_clear_func (self->cpus, clear_cpu);
  self->memory = sp_target_memory_new_for_func (read_code_block, self);
  return self;
}

void
sp_bpf_decoder_free (SpBpfDecoder *self)
{
  for (guint i = 0; i < SP_BPF_N_CODES; i++)
    g_clear_pointer (&self->codes[i], sp_python_code_free);
  sp_target_memory_free (self->memory);
  g_array_unref (self->cpus);
  g_free (self);
}

static void
add_code (SpBpfDecoder *self, Cpu *cpu, const SpBpfHeader *header, SpPythonHeap heap)
{
  guint slot = header->argument % SP_BPF_N_CODES;

  self->code_blocks = cpu->code_blocks;
  sp_target_memory_open (heap.memory = self->memory, 0, 0);
  g_clear_pointer (&self->codes[slot], sp_python_code_free);
  self->codes[slot] = sp_python_code_read (&heap, header->value, NULL);
  self->code_ids[slot] = header->argument;
  g_array_set_size (cpu->code_blocks, 0);
}

static void
add_frame (SpBpfDecoder *self, Cpu *cpu, const SpBpfFrame *frame)
{
  guint slot = frame->value % SP_BPF_N_CODES;

  if (frame->kind == SP_BPF_FRAME_RESTART)
    {
      g_byte_array_set_size (cpu->readings, 0);
      cpu->lacks_code = cpu->has_open_loop = FALSE;
      return;
    }

  cpu->lacks_code |= frame->kind == SP_BPF_FRAME_CODE &&
                     (self->codes[slot] == NULL || self->code_ids[slot] != frame->value);
  if (cpu->lacks_code)
    return;

  if ((cpu->has_open_loop = frame->kind == SP_BPF_FRAME_CODE))
    cpu->ends_in_thread =
        sp_python_code_add_frame (self->codes[slot], frame->offset, cpu->readings);
  else
    sp_readings_add (cpu->readings, SP_READING_LOOP, frame->value, NULL, 0);
}

static SpBpfSample *
end_sample (Cpu *cpu, const SpBpfHeader *header, const SpBpfEnd *end)
{
  gboolean is_cut = end->is_cut || cpu->lacks_code;
  SpBpfSample sample = { (gint64) header->start_time,
                         (gint64) end->time,
                         header->value,
                         end->process_id,
                         header->argument,
                         end->deep_weight,
                         cpu->ends_in_thread && !is_cut ? end->first_local : 0,
                         cpu->readings,
                         g_steal_pointer (&cpu->stack_blocks) };

  if (cpu->has_open_loop)
    sp_readings_add (cpu->readings, SP_READING_LOOP, 0, NULL, 0);
  if (end->goroutine_sp != 0)
    sp_readings_add (cpu->readings, SP_READING_SUSPENDED, end->goroutine_sp, NULL, 0);
  if (end->callback_sp != 0)
    sp_readings_add (cpu->readings, SP_READING_CALLBACK, end->callback_sp, NULL, 0);
  if (is_cut)
    sp_readings_add (cpu->readings, SP_READING_CUT, 0, NULL, 0);

  cpu->readings = NULL;
  return g_memdup2 (&sample, sizeof sample);
}

SpBpfSample *
sp_bpf_decoder_add (SpBpfDecoder *self,
                    const SpBpfHeader *header,
                    gsize data_size,
                    const SpPythonHeap *heap)
{
  Cpu *cpu;

  g_array_set_size (self->cpus, MAX (self->cpus->len, header->cpu + 1U));
  cpu = &g_array_index (self->cpus, Cpu, header->cpu);

  /* The end of the sample before may have found the ring full. */
  if (cpu->readings == NULL || cpu->start_time != header->start_time)
    {
      clear_cpu (cpu);
      *cpu = (Cpu){ header->start_time, g_byte_array_sized_new (1024),
                    g_array_new (FALSE, FALSE, sizeof (Block)),
                    g_array_new (FALSE, FALSE, sizeof (Block)) };
    }

  switch (header->kind)
    {
    case SP_BPF_STACK_BLOCK:
    case SP_BPF_DEEP_BLOCK:
      g_array_append_vals (cpu->stack_blocks, header, 1);
      break;
    case SP_BPF_CODE_BLOCK:
      g_array_append_vals (cpu->code_blocks, header, 1);
      break;
    case SP_BPF_CODE:
      if (heap != NULL)
        add_code (self, cpu, header, *heap);
      break;
    case SP_BPF_FRAMES:
      for (gsize i = 0; i < data_size / sizeof (SpBpfFrame); i++)
        add_frame (self, cpu, (const SpBpfFrame *) (header + 1) + i);
      break;
    default:
      return end_sample (cpu, header, (const SpBpfEnd *) (header + 1));
    }

  return NULL;
}

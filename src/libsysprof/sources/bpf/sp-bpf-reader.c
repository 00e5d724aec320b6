/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/bpf/sp-bpf-reader-private.h"

#include <errno.h>
#include <sysprof-capture.h>

#include "sources/bpf/sp-bpf-decoder-private.h"
#include "sources/bpf/sp-bpf-program-private.h"

/* Kernels differ in whether they time a sample before the program runs or after. A virtual CPU can
 * be held up in between.
 */
#define MAX_DISTANCE_NS (20 * 1000 * 1000)

/* After this many samples in a row for which the program did not run, it is taken not to. */
#define MAX_MISSES 8

/* The ring is emptied this often even if the samples are behind, until so much is waiting. */
#define READ_INTERVAL_NS (5 * 1000 * 1000)
#define MAX_QUEUED_SIZE ((gsize) 128 << 20)

#define NAME_CHECK_NS (20 * 1000 * 1000)

typedef struct
{
  SpBpfProcess wanted;
  SpPythonHeap heap;
  gint64 since; /* when the kernel was last told */
  guint n_misses;
} Process;

struct _SpBpfReader
{
  SpBpfAttachFunc attach_func;
  gpointer user_data;
  gboolean has_tried;
  SpBpfProgram *program;
  SpBpfDecoder *decoder;
  SpTargetMemory *memory;

  GHashTable *processes; /* by pid */
  GArray *queues;        /* a GQueue of SpBpfSample for each CPU */
  gint64 read_up_to;
  gint64 needed_up_to;
  gint64 next_read;
  gsize queued_size;
  GByteArray *readings;
  gint64 named_at[256]; /* by the low bits of a tid */
};

static void
clear_queue (gpointer queue)
{
  g_queue_clear_full (queue, (GDestroyNotify) sp_bpf_sample_free);
}

SpBpfReader *
sp_bpf_reader_new (SpBpfAttachFunc func, gpointer user_data)
{
  SpBpfReader *self = g_new0 (SpBpfReader, 1);

  self->attach_func = func;
  self->user_data = user_data;
  self->processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->readings = g_byte_array_new ();
  self->queues = g_array_new (FALSE, TRUE, sizeof (GQueue));
  g_array_set_clear_func (self->queues, clear_queue);
  return self;
}

void
sp_bpf_reader_free (SpBpfReader *self)
{
  g_clear_pointer (&self->program, sp_bpf_program_free);
  g_clear_pointer (&self->decoder, sp_bpf_decoder_free);
  g_clear_pointer (&self->memory, sp_target_memory_free);
  g_byte_array_unref (self->readings);
  g_hash_table_unref (self->processes);
  g_array_unref (self->queues);
  g_free (self);
}

static Process *
find_process (const SpBpfReader *self, gint32 pid)
{
  return g_hash_table_lookup (self->processes, GINT_TO_POINTER (pid));
}

static GQueue *
get_queue (SpBpfReader *self, guint cpu)
{
  g_array_set_size (self->queues, MAX (self->queues->len, cpu + 1));
  return &g_array_index (self->queues, GQueue, cpu);
}

static void
drop_first (SpBpfReader *self, GQueue *queue)
{
  self->queued_size -= sp_bpf_sample_get_size (queue->head->data);
  sp_bpf_sample_free (g_queue_pop_head (queue));
}

static gboolean
add_record (const SpBpfHeader *header, gsize data_size, gpointer user_data)
{
  SpBpfReader *self = user_data;
  const Process *process = find_process (self, (gint32) header->pid);
  SpBpfSample *sample =
      sp_bpf_decoder_add (self->decoder, header, data_size,
                          process != NULL && process->heap.runtime != 0 ? &process->heap : NULL);

  if (sample != NULL)
    {
      GQueue *queue = get_queue (self, header->cpu);

      while (queue->head != NULL && ((SpBpfSample *) queue->head->data)->end_time <
                                        self->needed_up_to - 2 * MAX_DISTANCE_NS)
        drop_first (self, queue);

      self->queued_size += sp_bpf_sample_get_size (sample);
      g_queue_push_tail (queue, sample);
      self->read_up_to = sample->start_time;
    }

  return self->read_up_to <= self->needed_up_to || self->queued_size < MAX_QUEUED_SIZE;
}

gboolean
sp_bpf_reader_load (SpBpfReader *self)
{
  if (!self->has_tried && (self->program = sp_bpf_program_load (add_record, self)) != NULL)
    {
      self->decoder = sp_bpf_decoder_new ();
      self->memory = sp_target_memory_new ();
      if (!self->attach_func (sp_bpf_program_get_fd (self->program), self->user_data))
        g_clear_pointer (&self->program, sp_bpf_program_free);
    }

  self->has_tried = TRUE;
  return self->program != NULL;
}

static gboolean
set_process (SpBpfReader *self, const SpProcess *model, Process process)
{
  gint32 pid = sp_process_get_pid (model);
  int code;

  process.wanted.id = sp_process_get_id (model);
  process.wanted.python_runtime = process.heap.runtime;
  process.wanted.code_type = process.heap.code_type;
  process.wanted.layout = process.heap.layout;

  /* Nothing can be done for a process that has ended. */
  if ((code = sp_bpf_program_set_process (self->program, pid, &process.wanted)) != 0)
    return code == ESRCH;

  process.since = sp_capture_current_time ();
  g_hash_table_insert (self->processes, GINT_TO_POINTER (pid),
                       g_memdup2 (&process, sizeof process));
  return TRUE;
}

gboolean
sp_bpf_reader_want (SpBpfReader *self,
                    const SpProcess *process,
                    gint64 time,
                    const SpPythonHeap *python,
                    gboolean runs_go,
                    gboolean needs_stack)
{
  Process *known = find_process (self, sp_process_get_pid (process));
  Process next = { 0 };

  if (!sp_bpf_reader_load (self))
    return FALSE;

  if (known != NULL && known->wanted.id == sp_process_get_id (process))
    {
      if ((python == NULL || known->heap.runtime != 0) && (!runs_go || known->wanted.runs_go) &&
          (!needs_stack || known->wanted.reads_stack))
        return time < known->since || (known->n_misses > 0 && known->n_misses < MAX_MISSES);
      next = *known;
    }

  next.wanted.reads_stack |= needs_stack;
  next.wanted.runs_go |= runs_go;
  if (python != NULL)
    next.heap = *python;
  return set_process (self, process, next);
}

void
sp_bpf_reader_fork (SpBpfReader *self, gint32 parent_pid, const SpProcess *child)
{
  const Process *parent = find_process (self, parent_pid);

  if (parent != NULL && child != NULL)
    set_process (self, child, *parent);
}

void
sp_bpf_reader_forget (SpBpfReader *self, gint32 pid)
{
  if (g_hash_table_remove (self->processes, GINT_TO_POINTER (pid)))
    sp_bpf_program_set_process (self->program, pid, NULL);
}

static gint64
get_distance (const GList *link, gint64 time)
{
  const SpBpfSample *sample = link != NULL ? link->data : NULL;

  return sample != NULL ? MAX (sample->start_time - time, time - sample->end_time) : G_MAXINT64;
}

/* The chain begins with a marker. */
static guint64
get_pc (const SpPerfSample *sample)
{
  guint64 pc = sample->ip;

  if (sample->n_chain > 1)
    memcpy (&pc, sample->chain + sizeof pc, sizeof pc);
  return pc;
}

/* A name seldom changes, so it is read from the running process. */
static void
add_thread_name (SpBpfReader *self,
                 const Process *process,
                 const SpPerfRecord *record,
                 guint64 object)
{
  gint64 *named_at = &self->named_at[record->tid % G_N_ELEMENTS (self->named_at)];
  SpPythonHeap heap = process->heap;

  if (object == 0 || record->tid == record->pid || record->time < *named_at + NAME_CHECK_NS)
    return;

  *named_at = record->time;
  sp_target_memory_open (heap.memory = self->memory, record->pid, record->pid);
  sp_python_read_thread_name (&heap, object, self->readings);
}

SpBpfWeights
sp_bpf_reader_take (SpBpfReader *self, int cpu, SpPerfRecord *record, gint64 kernel_time)
{
  Process *process = find_process (self, record->pid);
  const SpBpfSample *nearest;
  GQueue *queue;
  SpBpfWeights weights = { 0 };

  if (process == NULL)
    return weights;

  process->n_misses += record->time > process->since;
  self->needed_up_to = kernel_time + MAX_DISTANCE_NS;
  if (self->read_up_to <= self->needed_up_to ||
      (self->queued_size < MAX_QUEUED_SIZE && sp_capture_current_time () >= self->next_read))
    {
      sp_bpf_program_read (self->program);
      self->next_read = sp_capture_current_time () + READ_INTERVAL_NS;
    }

  queue = get_queue (self, cpu);
  while (queue->length > 1 &&
         get_distance (queue->head->next, kernel_time) < get_distance (queue->head, kernel_time))
    drop_first (self, queue);

  nearest = g_queue_peek_head (queue);
  if (get_distance (queue->head, kernel_time) > MAX_DISTANCE_NS ||
      nearest->pc != get_pc (&record->sample) || nearest->process_id != process->wanted.id)
    return weights;

  g_byte_array_set_size (self->readings, 0);
  add_thread_name (self, process, record, nearest->thread_object);
  weights = (SpBpfWeights){ nearest->weight, nearest->deep_weight,
                            sp_bpf_sample_add_readings (nearest, self->readings) };
  record->sample.readings = (SpReadings){ self->readings->data, self->readings->len };

  process->n_misses = 0;
  drop_first (self, queue);
  return weights;
}

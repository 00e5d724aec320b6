/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <collector/sp-ring-protocol-private.h>

#include "blocks/sp-heap-block-private.h"
#include "blocks/sp-memory-block-private.h"
#include "sources/instrument/sp-stream-private.h"

#define MAX_MAPPINGS (1024 * 1024)

typedef struct
{
  guint32 last_block; /* the number of the last block that used it */
  guint32 index;      /* its index in that block */
  guint32 sum;        /* in the tally, for that block */
  guint32 n_addresses;
  gboolean truncated;
  guint64 addresses[];
} Stack;

typedef struct
{
  SpStream parent;

  GPtrArray *slots; /* Stack, as the program numbers them */
  guint64 tid;
  gint32 inner_tid; /* as the program has it */
  gint32 outer_tid; /* 0 until the thread asks */
  Stack *answered;  /* nullable */
  SpHeapLane *lane; /* nullable */

  SpHeapEncoder encoder;
  guint32 n_blocks; /* opened so far, and so the number of the open one */

  SpBlockEncoder mappings;
  gboolean has_unmapped_own; /* the last unmapping began where a recorded mapping did */
} HeapStream;

static void
heap_stream_flush (SpStream *stream)
{
  sp_stream_write_block (stream, &((HeapStream *) stream)->encoder.block);
  sp_stream_write_block (stream, &((HeapStream *) stream)->mappings);
}

/* Opens a block if none is open. Returns the time to write for an event at @time, which must not
 * be before the last one.
 */
static inline gint64
prepare_event (HeapStream *self, gint64 time)
{
  time = MAX (time, self->encoder.block.time);
  if (G_UNLIKELY (!sp_block_encoder_is_open (&self->encoder.block)))
    {
      sp_heap_encoder_begin (&self->encoder, time, self->tid);
      self->n_blocks++;
    }

  return time;
}

static inline void
tally (HeapStream *self, SpTallyEvent event)
{
  if (self->lane != NULL)
    sp_heap_lane_add (self->lane, event);
}

/* For the first use of @stack in a block. Returns its sum in the tally. */
static guint32
introduce_stack (HeapStream *self, gint64 time, const Stack *stack)
{
  SpBlockStack whole = { 0, TRUE, stack->truncated, stack->n_addresses, stack->addresses };

  sp_recording_name_stack (self->parent.context->recording, time, self->parent.pid,
                           stack->addresses, stack->n_addresses);
  return self->lane != NULL ? sp_heap_lane_find_sum (self->lane, time, &whole) : 0;
}

static inline void
put_free (HeapStream *self, gint64 time, guint64 pointer)
{
  time = prepare_event (self, time);
  sp_heap_encoder_put_free (&self->encoder, time, pointer);
  tally (self, (SpTallyEvent){ time, pointer, .kind = SP_TALLY_FREE });
}

static inline void
put_allocation (HeapStream *self, gint64 time, guint64 pointer, guint64 size, Stack *stack)
{
  gboolean is_new;

  time = prepare_event (self, time);
  is_new = stack->last_block != self->n_blocks;
  if (is_new)
    {
      stack->last_block = self->n_blocks;
      stack->index = self->encoder.block.n_stacks;
      stack->sum = introduce_stack (self, time, stack);
    }

  tally (self, (SpTallyEvent){ time, pointer, (gint64) size, stack->sum, SP_TALLY_ALLOCATE });
  sp_heap_encoder_put_allocation (&self->encoder, time, pointer, size,
                                  &(SpBlockStack){ stack->index, is_new, stack->truncated,
                                                   stack->n_addresses, stack->addresses });
}

/* Mappings are few, so each spells out its stack. @stack is NULL for an unmapping. */
static void
put_mapping (HeapStream *self, gint64 time, guint64 address, guint64 size, const Stack *stack)
{
  SpMemoryEvent event = { SP_MEMORY_UNMAP, address, (gint64) (size & ~SP_RECORD_IS_REMAP) };
  GHashTable *starts = self->parent.context->mappings;
  guint64 key = address ^ (guint64) self->parent.pid << 42;
  guint32 sum = 0;

  if (event.size < 0 || address + event.size < address ||
      (stack != NULL && (size & SP_RECORD_IS_REMAP) && !self->has_unmapped_own))
    return;

  if (stack == NULL)
    self->has_unmapped_own = g_hash_table_remove (starts, &key);
  else if (g_hash_table_size (starts) < MAX_MAPPINGS)
    g_hash_table_add (starts, g_memdup2 (&key, sizeof key));

  time = MAX (time, self->mappings.time);
  if (!sp_block_encoder_is_open (&self->mappings))
    sp_memory_encoder_begin (&self->mappings, time, self->tid);

  if (stack != NULL)
    {
      event.kind = SP_MEMORY_MAP;
      event.stack = (SpBlockStack){ self->mappings.n_stacks, TRUE, stack->truncated,
                                    stack->n_addresses, stack->addresses };
      sum = introduce_stack (self, time, stack);
    }

  tally (self, (SpTallyEvent){ time, address, event.size, sum,
                               stack != NULL ? SP_TALLY_MAP : SP_TALLY_UNMAP });
  sp_memory_encoder_put (&self->mappings, time, &event);
}

void
sp_heap_stream_note_missed (SpStreamContext *context, gint32 pid, gint64 time)
{
  g_auto (SpBlockEncoder) encoder = { 0 };

  sp_memory_encoder_begin (&encoder, time, 0);
  sp_memory_encoder_put (&encoder, time, &(SpMemoryEvent){ SP_MEMORY_MISSED });
  sp_stream_write_block (&(SpStream){ .context = context, .pid = pid }, &encoder);

  if (context->leaks != NULL)
    sp_leak_finder_note_missed (context->leaks, pid);
}

static Stack *
stack_new (const guint64 *addresses, guint n_addresses, gboolean truncated)
{
  Stack *stack = g_malloc (sizeof *stack + n_addresses * sizeof *addresses);

  *stack = (Stack){ .n_addresses = n_addresses, .truncated = truncated };
  memcpy (stack->addresses, addresses, n_addresses * sizeof *addresses);
  return stack;
}

static Stack *
stack_new_from_record (const guint64 *words, guint n_skipped)
{
  Stack *stack = stack_new (words + 2 + n_skipped, (guint16) words[1] - n_skipped,
                            (words[1] & SP_STACK_TRUNCATED) != 0);

  /* Readers take the first address of a stack as exact. Move this return address back into the call
   * of malloc().
   */
  if (stack->n_addresses > 0)
    stack->addresses[0]--;
  return stack;
}

/* A thread that cannot be read, or that has given up waiting, keeps its native frames. */
static void
answer_question (HeapStream *self, const guint64 *words)
{
  const SpStackQuestion *question = (gconstpointer) (words + 2);
  SpStreamContext *context = self->parent.context;
  SpRingHeader *header = self->parent.header;
  gint32 pid = self->parent.pid;
  const SpStackAnswer *answer = NULL;

  g_free (self->answered);
  self->answered = stack_new_from_record (words, SP_QUESTION_WORDS);
  if (header == NULL)
    return;

  if (context->answerer == NULL)
    context->answerer = sp_stack_answerer_new (context->recording);
  if (self->outer_tid == 0)
    self->outer_tid =
        self->tid == 0 ? pid : sp_procfs_find_outer_tid (pid, self->inner_tid, (gint32) self->tid);
  if (self->outer_tid != 0)
    answer = sp_stack_answerer_read (context->answerer, pid, self->outer_tid,
                                     self->answered->addresses[0], question);

  if (__atomic_load_n (&header->question, __ATOMIC_SEQ_CST) != question->number)
    return;

  header->n_guards = answer != NULL ? answer->n_guards : 0;
  if (answer != NULL)
    {
      memcpy (header->guards, answer->guards,
              MIN (answer->n_guards, SP_RING_MAX_GUARDS) * sizeof *answer->guards);
      g_free (self->answered);
      self->answered = stack_new (answer->addresses, answer->n_addresses, answer->truncated);
    }
  __atomic_store_n (&header->answered, question->number, __ATOMIC_RELEASE);
}

static void
take_stack (HeapStream *self, const guint64 *words)
{
  guint slot = (words[1] >> 32) % SP_RING_STACK_SLOTS;

  if ((words[1] & SP_STACK_QUESTION) && (guint16) words[1] > SP_QUESTION_WORDS)
    {
      answer_question (self, words);
      return;
    }

  g_free (self->slots->pdata[slot]);
  self->slots->pdata[slot] = (words[1] & SP_STACK_AS_ANSWERED) && self->answered != NULL
                                 ? g_steal_pointer (&self->answered)
                                 : stack_new_from_record (words, 0);
}

static gssize
heap_stream_consume (SpStream *stream, guint8 *data, gsize size)
{
  HeapStream *self = (HeapStream *) stream;
  const guint64 *word = (const guint64 *) data, *end = word + size / 8;
  SpAllocationTable *table = stream->heap != NULL ? &stream->heap->table : NULL;

  while (end - word >= 2)
    {
      SpRecordType type = word[0] & ((1 << SP_RECORD_TYPE_BITS) - 1);
      gint64 time = sp_tick_clock_convert (&stream->context->clock, word[0] >> SP_RECORD_TYPE_BITS);
      gssize n_words = type == SP_RECORD_ALLOCATE || type == SP_RECORD_MAP ? 4
                       : type == SP_RECORD_UNMAP                           ? 3
                       : type == SP_RECORD_STACK                           ? 2 + (guint16) word[1]
                                                                           : 2;

      if (n_words > 2 + (gssize) SP_QUESTION_WORDS + SP_RING_MAX_STACK_DEPTH)
        return -1;
      if (n_words > end - word)
        break;

      if ((type == SP_RECORD_ALLOCATE || type == SP_RECORD_FREE) && table != NULL)
        sp_allocation_table_note (table, time, word[1], type == SP_RECORD_ALLOCATE ? word[2] : 0,
                                  type == SP_RECORD_ALLOCATE);

      if (type == SP_RECORD_ALLOCATE && word[3] < SP_RING_STACK_SLOTS &&
          self->slots->pdata[word[3]] != NULL)
        put_allocation (self, time, word[1], word[2], self->slots->pdata[word[3]]);
      else if (type == SP_RECORD_FREE)
        put_free (self, time, word[1]);
      else if (type == SP_RECORD_MAP && word[3] < SP_RING_STACK_SLOTS &&
               self->slots->pdata[word[3]] != NULL)
        put_mapping (self, time, word[1], word[2], self->slots->pdata[word[3]]);
      else if (type == SP_RECORD_UNMAP)
        put_mapping (self, time, word[1], word[2], NULL);
      else if (type == SP_RECORD_STACK)
        take_stack (self, word);
      else if (type == SP_RECORD_EXIT)
        stream->exit_sp = table != NULL ? word[1] : 0;
      else if (type == SP_RECORD_THREAD)
        {
          heap_stream_flush (stream);
          self->inner_tid = (gint32) word[1];
          self->tid = sp_stream_translate_tid (stream, word[1]);
          self->outer_tid = 0;
          if (self->lane != NULL)
            sp_heap_lane_set_thread (self->lane, (gint32) self->tid);
        }
      else if (type != SP_RECORD_UNLOAD)
        return -1;
      /* After unloading a library, the program sends its stacks again. */
      else if (self->lane != NULL)
        sp_heap_lane_forget_stacks (self->lane);

      word += n_words;
    }

  if (sp_block_encoder_is_full (&self->encoder.block))
    heap_stream_flush (stream);
  return (const guint8 *) word - data;
}

static void
heap_stream_free (SpStream *stream)
{
  HeapStream *self = (HeapStream *) stream;

  heap_stream_flush (stream);
  if (stream->has_missed)
    sp_heap_stream_note_missed (stream->context, stream->pid,
                                self->encoder.block.time ?: sp_capture_current_time ());
  if (stream->heap != NULL)
    sp_leak_finder_release_heap (stream->context->leaks, stream->heap);
  if (self->lane != NULL)
    sp_heap_lanes_close (stream->context->tally->lanes, self->lane);

  g_free (self->answered);
  g_ptr_array_unref (self->slots);
  sp_block_encoder_clear (&self->mappings);
  sp_block_encoder_clear (&self->encoder.block);
  g_free (self);
}

SpStream *
sp_heap_stream_new (SpStreamContext *context, gint32 pid)
{
  HeapStream *self = g_new0 (HeapStream, 1);

  self->parent =
      (SpStream){ heap_stream_consume, heap_stream_flush, heap_stream_free, context, pid };
  self->slots = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_set_size (self->slots, SP_RING_STACK_SLOTS);
  return &self->parent;
}

void
sp_heap_stream_begin (SpStream *stream, guint64 birth, guint64 ring_inode)
{
  SpStreamContext *context = stream->context;

  stream->heap = sp_leak_finder_acquire_heap (context->leaks, stream->pid, birth, ring_inode);
  if (context->tally != NULL)
    ((HeapStream *) stream)->lane = sp_heap_lanes_open (context->tally->lanes, stream->pid, birth);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <collector/sp-ring-protocol-private.h>

#include "base/sp-limits.h"
#include "blocks/sp-calls-block-private.h"
#include "sources/instrument/sp-stream-private.h"

/* No real stack holds more open functions. */
#define MAX_OPEN (16 * 1024 * 1024)
/* The open functions at a fork are kept for the child to inherit. A child that execs at once never
 * does, so the table is emptied when it has this many entries.
 */
#define MAX_FORKS 4096
/* The same for the stacks that a thread has left, since it may never go back to them. */
#define MAX_SUSPENDED (1024 * 1024)

typedef struct
{
  guint64 function;
  guint64 stack_pointer;
  gint64 time;
} Call;

/* The open functions on a stack that the thread has left. */
typedef struct
{
  guint64 root;
  gsize n_calls;
  gsize n_written;
  Call calls[];
} Suspended;

typedef struct
{
  SpStream parent;

  Call *calls; /* the open functions, outermost first */
  gsize n_calls;
  gsize capacity;
  gsize n_written; /* how many of them are open in the capture too */
  gsize max_depth;
  gboolean just_entered;
  gboolean too_deep;

  guint64 root;          /* identifies the stack in use. It is 0 before the first event */
  GHashTable *suspended; /* Suspended, by root */

  /* What a switch or a jump means shows only at the next event. */
  gboolean has_pending;
  guint64 next_root;
  guint64 jump_target; /* or 0 */
  gint64 jump_time;

  guint64 tid;
  SpCallsEncoder encoder;
  SpCallTally *tally; /* that thread's, once it has a block, if the recording keeps one */
} CallStream;

static void
call_stream_flush (SpStream *stream)
{
  CallStream *self = (CallStream *) stream;

  sp_stream_write_block (stream, &self->encoder.block);
}

static void
name_function (CallStream *self, guint64 function)
{
  sp_recording_name_stack (self->parent.context->recording, self->encoder.block.time,
                           self->parent.pid, &function, 1);
}

static inline void
put_function (CallStream *self, guint64 function)
{
  if (sp_calls_encoder_put_function (&self->encoder, function))
    name_function (self, function);
  if (self->tally != NULL)
    sp_call_tally_enter (self->tally, function);
}

static void
begin_block (CallStream *self, gint64 start, gsize depth)
{
  SpTally *tally = self->parent.context->tally;

  sp_calls_encoder_begin (&self->encoder, start, self->tid, depth);
  if (tally != NULL && self->tally == NULL)
    g_ptr_array_add (tally->calls,
                     self->tally = sp_call_tally_new (self->parent.pid, (gint32) self->tid));
  if (tally != NULL)
    sp_call_tally_begin_block (self->tally, start);
}

/* For when the functions so far do not come again. */
static void
forget_functions (CallStream *self)
{
  call_stream_flush (&self->parent);
  if (self->tally != NULL)
    sp_call_tally_forget (self->tally);
}

/* Opens a block for an event at @time. While functions are open, a block has to start at the last
 * event of the block before it, or the time in between would be lost.
 */
static void
open_block (CallStream *self, gint64 time)
{
  gint64 start = self->encoder.block.time;

  if (self->n_written == 0)
    start = MAX (start, time - 1);

  begin_block (self, start, self->n_written);
  for (gsize i = 0; i < self->n_written; i++)
    put_function (self, self->calls[i].function);
}

static inline void
put_event (CallStream *self, gint64 time, gboolean enters)
{
  if (G_UNLIKELY (!sp_block_encoder_is_open (&self->encoder.block)))
    open_block (self, time);

  sp_calls_encoder_put_event (&self->encoder, time, enters);
  if (self->tally != NULL)
    sp_call_tally_add_event (self->tally, self->encoder.block.time, enters);
}

/* Writes the pending entry events of the outermost @depth open functions. */
static inline void
write_entries (CallStream *self, gsize depth)
{
  for (; self->n_written < depth; self->n_written++)
    {
      put_event (self, self->calls[self->n_written].time, TRUE);
      put_function (self, self->calls[self->n_written].function);
    }
}

static inline gboolean
enter (CallStream *self, const Call *call)
{
  if (G_UNLIKELY (self->n_calls == self->capacity))
    {
      if (self->capacity >= MAX_OPEN)
        return FALSE;
      self->capacity = MAX (64, self->capacity * 2);
      self->calls = g_renew (Call, self->calls, self->capacity);
    }

  self->calls[self->n_calls++] = *call;
  self->too_deep |= self->n_calls > self->max_depth;

  /* With a minimum duration, an entry waits until the call has proved long enough. */
  if (self->parent.context->min_duration == 0)
    write_entries (self, MIN (self->n_calls, self->max_depth));
  return TRUE;
}

/* Ends all but the outermost @depth functions. */
static inline void
leave_to (CallStream *self, gsize depth, gint64 time)
{
  for (; self->n_calls > depth; self->n_calls--)
    {
      if (self->n_calls > self->n_written && self->n_calls <= self->max_depth &&
          time - self->calls[self->n_calls - 1].time >= self->parent.context->min_duration)
        write_entries (self, self->n_calls);

      if (self->n_calls == self->n_written)
        {
          put_event (self, time, FALSE);
          self->n_written--;
        }
    }
}

/* Also ends the functions that are still open inside @function: their exit hooks never ran. */
static inline void
leave (CallStream *self, guint64 function, gint64 time)
{
  for (gsize depth = self->n_calls; depth-- > 0;)
    if (G_LIKELY (self->calls[depth].function == function))
      {
        leave_to (self, depth, time);
        return;
      }
}

/* Handles a longjmp or a caught exception, after which the program continues in the frame that has
 * @stack_pointer. That is the open function with the nearest stack pointer at or above it. All are
 * compared, because a signal handler may run on another stack, which breaks their order.
 */
static void
resume_at (CallStream *self, guint64 stack_pointer, gint64 time, gboolean caught)
{
  guint64 nearest = G_MAXUINT64;
  gsize first = 0, depth = 0;

  for (gsize i = 0; i < self->n_calls; i++)
    if (self->calls[i].stack_pointer >= stack_pointer && self->calls[i].stack_pointer <= nearest)
      {
        if (self->calls[i].stack_pointer < nearest)
          first = i;
        nearest = self->calls[i].stack_pointer;
        depth = i + 1;
      }

  /* Inlined functions have the stack pointer of the function that they are inlined into. A function
   * that calls setjmp is never inlined, so after a longjmp all the inlined ones have ended. After
   * an exception they have ended only if unwinding did not run the exit hooks, which shows in
   * deeper functions still being open, or in the last record being an entry.
   */
  if (nearest == stack_pointer && (!caught || depth < self->n_calls || self->just_entered))
    depth = first + 1;

  leave_to (self, depth, time);
}

/* Writes the entries of the functions that have been open for long enough by @time. */
static void
write_entries_until (CallStream *self, gint64 time)
{
  gsize depth = MIN (self->n_calls, self->max_depth);

  while (depth > 0 && self->calls[depth - 1].time > time - self->parent.context->min_duration)
    depth--;
  write_entries (self, depth);
}

static void
suspend (CallStream *self, gint64 time)
{
  Suspended *stack;

  if (self->n_calls == 0)
    return;

  write_entries_until (self, time);
  stack = g_malloc (sizeof *stack + self->n_calls * sizeof (Call));
  *stack = (Suspended){ self->root, self->n_calls, self->n_written };
  memcpy (stack->calls, self->calls, self->n_calls * sizeof (Call));

  if (g_hash_table_size (self->suspended) >= MAX_SUSPENDED)
    g_hash_table_remove_all (self->suspended);
  g_hash_table_add (self->suspended, stack);
  leave_to (self, 0, time);
}

/* Whether @call cannot be open where @entry happens. Then its coroutine was given up, or has gone
 * on in another thread, and the stack is in new use.
 */
static gboolean
is_stale (const Call *call, const Call *entry)
{
  return call->stack_pointer < entry->stack_pointer ||
         (call->stack_pointer == entry->stack_pointer && call->function == entry->function);
}

/* @entry is the event that comes next, or NULL if that is no entry. */
static void
resume (CallStream *self, gint64 time, const Call *entry)
{
  g_autofree Suspended *stack = NULL;

  if (!g_hash_table_steal_extended (self->suspended, &self->root, (gpointer *) &stack, NULL))
    return;

  /* The array has held these before, and never shrinks. */
  for (; self->n_calls < stack->n_calls &&
         (entry == NULL || !is_stale (&stack->calls[self->n_calls], entry));
       self->n_calls++)
    {
      self->calls[self->n_calls] = stack->calls[self->n_calls];
      self->calls[self->n_calls].time = time;
    }

  for (; self->n_written < MIN (stack->n_written, self->n_calls); self->n_written++)
    {
      if (!sp_block_encoder_is_open (&self->encoder.block))
        {
          /* An entry that begins a block would count as a call, so the block begins inside it. */
          begin_block (self, MAX (self->encoder.block.time, time - 1), 1);
        }
      else
        sp_calls_encoder_put_resumption (&self->encoder);
      put_function (self, self->calls[self->n_written].function);
    }
}

/* A jump can lead to another stack, so the switch comes first. */
static void
take_pending (CallStream *self, gint64 time, const Call *entry)
{
  if (self->jump_target != 0)
    time = self->jump_time;

  if (self->next_root != self->root)
    {
      suspend (self, time);
      self->root = self->next_root;
      resume (self, time, entry);
    }

  if (self->jump_target != 0)
    resume_at (self, self->jump_target, time, FALSE);
  self->jump_target = 0;
  self->has_pending = FALSE;
}

static void
note_fork (CallStream *self, guint64 token)
{
  GHashTable *forks = self->parent.context->forks;

  if (g_hash_table_size (forks) >= MAX_FORKS)
    g_hash_table_remove_all (forks);
  g_hash_table_insert (
      forks, g_memdup2 (&token, sizeof token),
      g_bytes_new (self->calls, MIN (self->n_calls, self->max_depth) * sizeof (Call)));
}

static void
inherit (CallStream *self, guint64 token, gint64 time)
{
  GBytes *calls = g_hash_table_lookup (self->parent.context->forks, &token);

  if (calls == NULL || self->n_calls > 0 || g_bytes_get_size (calls) == 0)
    return;

  call_stream_flush (&self->parent);
  self->n_calls = self->n_written = g_bytes_get_size (calls) / sizeof (Call);
  self->capacity = MAX (self->capacity, self->n_calls);
  self->calls = g_renew (Call, self->calls, self->capacity);
  memcpy (self->calls, g_bytes_get_data (calls, NULL), g_bytes_get_size (calls));
  self->encoder.block.time = MAX (self->encoder.block.time, time);
  open_block (self, time);
}

static gboolean
take_rare_record (CallStream *self, SpRecordType type, guint64 value, gint64 time)
{
  switch (type)
    {
    case SP_RECORD_THREAD:
      leave_to (self, 0, self->encoder.block.time);
      forget_functions (self);
      self->tally = NULL;
      g_hash_table_remove_all (self->suspended);
      self->root = self->next_root = 0;
      self->tid = sp_stream_translate_tid (&self->parent, value);
      return TRUE;

    case SP_RECORD_JUMP:
      self->jump_target = value;
      self->jump_time = time;
      self->has_pending = TRUE;
      return TRUE;

    case SP_RECORD_CATCH:
      resume_at (self, value, time, TRUE);
      return TRUE;

    case SP_RECORD_SWITCH:
      self->root = self->root != 0 ? self->root : value;
      self->next_root = value;
      self->has_pending = TRUE;
      return TRUE;

    case SP_RECORD_FORK:
      note_fork (self, value);
      return TRUE;

    case SP_RECORD_INHERIT:
      inherit (self, value, time);
      return TRUE;

    case SP_RECORD_UNLOAD:
      forget_functions (self);
      return TRUE;

    default:
      return FALSE;
    }
}

static gssize
call_stream_consume (SpStream *stream, guint8 *data, gsize size)
{
  CallStream *self = (CallStream *) stream;
  const guint64 *word = (const guint64 *) data, *end = word + size / 8;

  while (end - word >= 2)
    {
      SpRecordType type = word[0] & ((1 << SP_RECORD_TYPE_BITS) - 1);
      gint64 time = sp_tick_clock_convert (&stream->context->clock, word[0] >> SP_RECORD_TYPE_BITS);

      if (type == SP_RECORD_ENTER && end - word < 3)
        break;
      if (G_UNLIKELY (self->has_pending) && type != SP_RECORD_SWITCH)
        take_pending (self, time, type == SP_RECORD_ENTER ? &(Call){ word[1], word[2] } : NULL);

      if (type == SP_RECORD_ENTER)
        {
          if (!enter (self, &(Call){ word[1], word[2], time }))
            return -1;
          word++;
        }
      else if (type == SP_RECORD_LEAVE)
        leave (self, word[1], time);
      else if (!take_rare_record (self, type, word[1], time))
        return -1;

      self->just_entered = type == SP_RECORD_ENTER;
      word += 2;
    }

  if (sp_block_encoder_is_full (&self->encoder.block))
    call_stream_flush (stream);
  return (const guint8 *) word - data;
}

static void
call_stream_free (SpStream *stream)
{
  CallStream *self = (CallStream *) stream;

  if (self->jump_target != 0)
    take_pending (self, self->jump_time, NULL);
  write_entries_until (self, sp_capture_current_time ());
  forget_functions (self);

  if (self->too_deep && self->max_depth != stream->context->max_depth)
    sp_recording_add_notice (stream->context->recording,
                             "Calls deeper than %zu in process %d are charged to their callers",
                             self->max_depth, stream->pid);

  sp_calls_encoder_clear (&self->encoder);
  g_hash_table_unref (self->suspended);
  g_free (self->calls);
  g_free (self);
}

SpStream *
sp_call_stream_new (SpStreamContext *context, gint32 pid)
{
  CallStream *self = g_new0 (CallStream, 1);

  self->parent =
      (SpStream){ call_stream_consume, call_stream_flush, call_stream_free, context, pid };
  self->suspended = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->max_depth =
      context->max_depth != 0 ? MIN (context->max_depth, SP_MAX_STACK_DEPTH) : SP_MAX_STACK_DEPTH;
  return &self->parent;
}

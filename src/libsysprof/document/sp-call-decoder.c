/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-call-decoder-private.h"

#include "base/sp-limits.h"
#include "document/sp-document-private.h"

/* What a thread has been doing since its last event. */
typedef struct
{
  SpProcess *process; /* NULL before its first block */
  gint64 time;
  guint32 stack; /* or SP_NO_ID */
  gboolean begins_call;
} Stretch;

struct _SpCallDecoder
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  guint32 metric;
  GArray *stretches; /* by thread */

  /* Of the current block. */
  GArray *functions;
  guint32 open_stacks[SP_MAX_STACK_DEPTH + 1]; /* by depth */
  gsize depth;                                 /* may go beyond the limit */
  gboolean went_too_deep;
};

SpCallDecoder *
sp_call_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  SpCallDecoder *self = g_new0 (SpCallDecoder, 1);

  self->builder = builder;
  self->stacks = stacks;
  self->metric = sp_document_builder_add_metric (builder, "trace", SP_UNIT_NANOSECONDS, 1);
  self->stretches = g_array_new (FALSE, TRUE, sizeof (Stretch));
  self->functions = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->open_stacks[0] = SP_NO_ID;
  return self;
}

void
sp_call_decoder_free (SpCallDecoder *self)
{
  g_array_unref (self->stretches);
  g_array_unref (self->functions);
  g_free (self);
}

static inline void
end_stretch (SpCallDecoder *self, Stretch *stretch, guint32 thread, gint64 time)
{
  if (stretch->stack != SP_NO_ID)
    sp_document_builder_add_span (self->builder, self->metric, stretch->time, time - stretch->time,
                                  thread, stretch->stack, stretch->begins_call);

  stretch->time = time;
  stretch->begins_call = FALSE;
}

/* For a stretch whose end is not known. A call still gets a nanosecond, so that it is counted. */
static void
abandon_stretch (SpCallDecoder *self, Stretch *stretch, guint32 thread)
{
  end_stretch (self, stretch, thread, stretch->time + stretch->begins_call);
  stretch->stack = SP_NO_ID;
}

static inline guint32
get_innermost (SpCallDecoder *self)
{
  return self->open_stacks[MIN (self->depth, SP_MAX_STACK_DEPTH)];
}

static inline gboolean
enter (SpCallDecoder *self, SpProcess *process, gint64 time, SpCursor *block)
{
  guint64 index = sp_cursor_varint (block);

  if (index == self->functions->len)
    {
      guint64 address = sp_cursor_varint (block);

      if (!block->failed)
        g_array_append_vals (
            self->functions,
            &(guint32){ sp_address_stacks_add_function (self->stacks, process, time, address) }, 1);
    }

  if (block->failed || index >= self->functions->len)
    return FALSE;

  if (++self->depth > SP_MAX_STACK_DEPTH)
    self->went_too_deep = TRUE;
  else
    self->open_stacks[self->depth] =
        sp_address_stacks_add_call (self->stacks, self->open_stacks[self->depth - 1],
                                    g_array_index (self->functions, guint32, index));

  return TRUE;
}

static gboolean
read_events (SpCallDecoder *self, Stretch *stretch, guint32 thread, SpCursor *block)
{
  while (sp_cursor_left (block) > 0)
    {
      guint64 word = sp_cursor_varint (block);
      gboolean enters = word & 1;
      gint64 time;

      if (block->failed || word / 2 >= (guint64) (SP_TIME_LIMIT - stretch->time) ||
          (word < 2 && stretch->begins_call))
        return FALSE;

      time = stretch->time + (gint64) (word / 2);
      if (enters ? !enter (self, stretch->process, time, block) : self->depth-- == 0)
        return FALSE;

      end_stretch (self, stretch, thread, time);
      stretch->stack = get_innermost (self);
      stretch->begins_call = enters && self->depth <= SP_MAX_STACK_DEPTH;
    }

  return TRUE;
}

gboolean
sp_call_decoder_add_block (SpCallDecoder *self, SpProcess *process, gint64 time, SpCursor block)
{
  guint64 tid = sp_cursor_varint (&block);
  guint64 depth = sp_cursor_varint (&block);
  Stretch *stretch;
  guint32 thread;
  gint32 id;

  g_array_set_size (self->functions, 0);
  for (self->depth = 0; self->depth < depth;)
    if (!enter (self, process, time, &block))
      return FALSE;

  if (block.failed || tid > G_MAXINT32)
    return FALSE;

  id = tid != 0 ? (gint32) tid : sp_process_get_pid (process);
  thread = sp_address_stacks_add_thread (self->stacks, process, id, time);
  if (thread >= self->stretches->len)
    g_array_set_size (self->stretches, thread + 1);

  stretch = &g_array_index (self->stretches, Stretch, thread);
  if (stretch->process != NULL && time < stretch->time)
    return FALSE;

  if (stretch->process == NULL || time > stretch->time)
    {
      if (stretch->process != NULL)
        abandon_stretch (self, stretch, thread);
      *stretch = (Stretch){ process, time };
    }

  stretch->stack = get_innermost (self);
  if (!read_events (self, stretch, thread, &block))
    {
      abandon_stretch (self, stretch, thread);
      return FALSE;
    }

  return TRUE;
}

void
sp_call_decoder_finish (SpCallDecoder *self, gint64 end_time)
{
  for (guint i = 0; i < self->stretches->len; i++)
    {
      Stretch *stretch = &g_array_index (self->stretches, Stretch, i);
      gint64 time;

      if (stretch->process == NULL)
        continue;

      time = sp_clamp_time (MIN (sp_process_get_end_time (stretch->process), end_time));
      end_stretch (self, stretch, i, MAX (time, stretch->time + stretch->begins_call));
    }

  if (self->went_too_deep)
    sp_document_builder_add_notice (self->builder,
                                    "Traced calls deeper than %d are not counted, and their time "
                                    "goes to the one at that depth.",
                                    SP_MAX_STACK_DEPTH);
}

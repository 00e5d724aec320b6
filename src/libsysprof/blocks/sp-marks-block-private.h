/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `marks` block holds marks that a thread made faster than frames could be written. A mark's
 * group and name are its series. A block numbers the first few series that it uses, and does not
 * repeat a message that the previous mark had.
 */

#define SP_MARKS_MAX_SERIES 16

/* The group and the name lie side by side in a frame, so one memcmp() compares both. */
#define SP_MARKS_SERIES_SIZE 64
G_STATIC_ASSERT (sizeof (SpCaptureMark) - offsetof (SpCaptureMark, group) == SP_MARKS_SERIES_SIZE);

typedef struct
{
  SpBlockEncoder block;
  guint8 series[SP_MARKS_MAX_SERIES][SP_MARKS_SERIES_SIZE];
  guint n_series;
  guint last_series;
  char last_message[128];
  gsize last_message_size; /* with the frame's padding. 0 if it was too long to keep */
} SpMarksEncoder;

static inline void
sp_marks_encoder_begin (SpMarksEncoder *self, gint64 start)
{
  sp_block_encoder_begin (&self->block, SP_BLOCK_MARKS, start, 0);
  self->n_series = self->last_series = self->last_message_size = 0;
}

/* Returns n_series for a series that has no number. */
static inline guint
sp_marks_encoder_find_series (const SpMarksEncoder *self, const guint8 *series)
{
  guint index = 0;

  if (self->n_series > 0 &&
      memcmp (self->series[self->last_series], series, SP_MARKS_SERIES_SIZE) == 0)
    return self->last_series;

  while (index < self->n_series && memcmp (self->series[index], series, SP_MARKS_SERIES_SIZE) != 0)
    index++;

  return index;
}

/* @mark is a whole frame with at least one byte of message. Its text need not end in a NUL. */
static inline void
sp_marks_encoder_put (SpMarksEncoder *self, const SpCaptureMark *mark)
{
  SpBlockBuffer *bytes = &self->block.bytes;
  const guint8 *series = (const guint8 *) mark + offsetof (SpCaptureMark, group);
  gsize message_size = mark->frame.size - sizeof *mark;
  guint index = sp_marks_encoder_find_series (self, series);
  gboolean repeats = message_size == self->last_message_size &&
                     memcmp (self->last_message, mark->message, message_size) == 0;

  sp_block_encoder_put_unordered_time (&self->block, mark->frame.time);
  sp_block_buffer_put (bytes, mark->duration);
  sp_block_buffer_put (bytes, (index < self->n_series ? index + 1 : 0) << 1 | repeats);

  if (index < self->n_series)
    self->last_series = index;
  else
    {
      sp_block_buffer_put_text (bytes, mark->group, strnlen (mark->group, sizeof mark->group - 1));
      sp_block_buffer_put_text (bytes, mark->name, strnlen (mark->name, sizeof mark->name - 1));
      if (index < SP_MARKS_MAX_SERIES)
        memcpy (self->series[self->n_series++], series, SP_MARKS_SERIES_SIZE);
    }

  if (!repeats)
    {
      sp_block_buffer_put_text (bytes, mark->message, strnlen (mark->message, message_size - 1));
      self->last_message_size = message_size <= sizeof self->last_message ? message_size : 0;
      memcpy (self->last_message, mark->message, self->last_message_size);
    }
}

typedef struct
{
  const char *group;
  const char *name;
} SpMarksSeries;

/* The iterator's current mark. The text points into the block. As in a mark frame, the time and
 * the duration are whatever the program gave, and have no limits.
 */
typedef struct
{
  SpBlockIter block;
  gint64 time;
  gint64 duration;
  SpMarksSeries series;
  const char *message;

  SpMarksSeries numbered[SP_MARKS_MAX_SERIES];
  guint n_numbered;
} SpMarksIter;

/* This iterator allocates nothing, and need not be cleared. */
static inline void
sp_marks_iter_init (SpMarksIter *self, gint64 start, SpCursor bytes)
{
  *self = (SpMarksIter){ .time = start, .message = "" };
  sp_block_iter_init (&self->block, start, bytes);
}

static inline gboolean
sp_marks_iter_next (SpMarksIter *self)
{
  SpCursor *in = &self->block.in;
  guint64 word;

  if (!sp_block_iter_has_more (&self->block))
    return FALSE;

  self->time = (gint64) (self->time + sp_cursor_zigzag (in));
  self->duration = (gint64) sp_cursor_varint (in);
  word = sp_cursor_varint (in);

  if (word / 2 > self->n_numbered)
    in->failed = TRUE;
  else if (word / 2 > 0)
    self->series = self->numbered[word / 2 - 1];
  else
    {
      self->series.group = sp_cursor_string (in);
      self->series.name = sp_cursor_string (in);
      if (self->n_numbered < SP_MARKS_MAX_SERIES)
        self->numbered[self->n_numbered++] = self->series;
    }

  if (word % 2 == 0)
    self->message = sp_cursor_string (in);

  return !in->failed;
}

/* Marks have neither stacks nor threads. */
static inline void
sp_marks_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
}

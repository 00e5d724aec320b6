/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* What was read of a thread at a sample besides the top of its stack, because it would have changed
 * by the time that the sample is unwound. Readings follow each other in one run of bytes, so that
 * they can be sent between processes.
 */
typedef enum
{
  /* The data is stack memory from the address @value on. */
  SP_READING_STACK,
  /* The next outer frame of an interpreter. The data is its function and its file, each ending in a
   * NUL. @value has its line in the lower half, and the function's first line in the upper.
   */
  SP_READING_FRAME,
  /* The frames since the last of these run in one call of the interpreter's loop. That call has a
   * variable at the address @value, or else @value is 0.
   */
  SP_READING_LOOP,
  /* The interpreter has further frames, which could not be read. */
  SP_READING_CUT,
  /* The data is the thread's name in its language, ending in a NUL. */
  SP_READING_THREAD_NAME,
  /* The thread runs on one stack for code that is suspended on another, with the stack pointer
   * @value. Another reading has that stack.
   */
  SP_READING_SUSPENDED,
  /* Code on the thread's own stack may have called back into that of another, at the stack pointer
   * @value. Other readings have both stacks.
   */
  SP_READING_CALLBACK,
} SpReadingKind;

typedef struct
{
  SpReadingKind kind;
  guint32 size;
  guint64 value;
  char data[];
} SpReading;

typedef struct
{
  const guint8 *bytes;
  gsize size;
} SpReadings;

/* The first reading after @previous, which is NULL at first. Returns NULL at the end. */
static inline const SpReading *
sp_readings_next (const SpReadings *self, const SpReading *previous)
{
  gsize offset = previous != NULL
                     ? ((const guint8 *) previous->data - self->bytes + previous->size + 7) & ~7
                     : 0;

  return offset < self->size ? (gconstpointer) (self->bytes + offset) : NULL;
}

static inline const SpReading *
sp_readings_find (const SpReadings *self, SpReadingKind kind)
{
  const SpReading *reading = NULL;

  while ((reading = sp_readings_next (self, reading)) != NULL && reading->kind != kind)
    continue;
  return reading;
}

/* Begins a reading, whose data the caller appends. Pass the result to sp_readings_end(). */
static inline guint
sp_readings_begin (GByteArray *array, SpReadingKind kind, guint64 value)
{
  g_byte_array_append (array, (const guint8 *) &(SpReading){ kind, 0, value }, sizeof (SpReading));
  return array->len;
}

static inline void
sp_readings_end (GByteArray *array, guint start)
{
  ((SpReading *) (gpointer) (array->data + start))[-1].size = array->len - start;
  g_byte_array_append (array, (const guint8[8]){ 0 }, -array->len % 8);
}

static inline void
sp_readings_add (GByteArray *array, SpReadingKind kind, guint64 value, const void *data, gsize size)
{
  guint start = sp_readings_begin (array, kind, value);

  g_byte_array_append (array, data, size);
  sp_readings_end (array, start);
}

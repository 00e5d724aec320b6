/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <string.h>

#include "sp-capture-writer-private.h"

/* GNOME Sysprof 3.46 cannot merge a capture with larger frames. Data that can be split or shortened
 * without harm stays within this size. Stacks, names and metadata may exceed it.
 */
#define PORTABLE_FRAME_SIZE 16384

/* For use in functions that have variables named self, time, cpu and pid. */
#define APPEND(type, size) \
  sp_capture_writer_append (self, SP_CAPTURE_FRAME_##type, size, time, cpu, pid)
#define SET_TEXT(field, text) copy_text (field, text, fit_text (text, sizeof (field) - 1))

/* Appends a chunk, after a timestamp where GNOME Sysprof needs one. */
bool sp_capture_writer_append_chunk (SpCaptureWriter *self,
                                     int64_t time,
                                     int cpu,
                                     int32_t pid,
                                     const char *path,
                                     bool is_last,
                                     const void *data,
                                     size_t size);

/* Keeps the jitmap tokens and counter ids that @frame defines from being handed out. */
void sp_capture_writer_reserve_ids (SpCaptureWriter *self, const SpCaptureFrame *frame);

static inline size_t
smaller (size_t a, size_t b)
{
  return a < b ? a : b;
}

/* How many bytes of @text fit in @room without splitting a character. */
static inline size_t
fit_text (const char *text, size_t room)
{
  size_t length = text != NULL ? strnlen (text, room) : 0;

  if (length == room)
    for (int i = 0; i < 3 && length > 0 && (text[length] & 0xc0) == 0x80; i++)
      length--;
  return length;
}

static inline void
copy_bytes (void *to, const void *from, size_t size)
{
  if (size > 0)
    memcpy (to, from, size);
}

static inline char *
copy_text (char *to, const char *text, size_t length)
{
  copy_bytes (to, text, length);
  to[length] = 0;
  return to + length + 1;
}

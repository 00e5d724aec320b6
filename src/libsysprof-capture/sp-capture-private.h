/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-capture-frames.h"

#define SP_CAPTURE_HOST_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
#define SP_CAPTURE_ALIGN(size) (((size) + 7) & ~(size_t) 7)

typedef struct
{
  char magic[4];
  uint8_t version;
  uint8_t little_endian; /* in the lowest bit */
  uint8_t padding[2];
  char wall_clock[64];
  int64_t start_time;
  int64_t end_time;
  uint8_t spare[168];
} SpCaptureHeader;

_Static_assert(sizeof (SpCaptureHeader) == SP_CAPTURE_HEADER_SIZE, "file header");

/* The size of a frame of @type without its arrays and trailing text. */
size_t sp_capture_frame_fixed_size (uint8_t type);

static inline bool
sp_capture_frame_ends_in_text (uint8_t type)
{
  return type == SP_CAPTURE_FRAME_MAP || type == SP_CAPTURE_FRAME_PROCESS ||
         type == SP_CAPTURE_FRAME_MARK || type == SP_CAPTURE_FRAME_METADATA ||
         type == SP_CAPTURE_FRAME_LOG;
}

/* Whether the counts and text of a host-order frame lie within its size. */
bool sp_capture_frame_is_valid (const SpCaptureFrame *frame);

/* Ends every fixed-size text field of a valid frame with a NUL. */
void sp_capture_frame_terminate (SpCaptureFrame *frame);

/* Converts an unchecked frame of the other byte order, whose @size bytes are all readable. */
void sp_capture_frame_swap (SpCaptureFrame *frame, size_t size);

/* The mark at @data, if a whole one that ends in a NUL lies within @size bytes; otherwise NULL. */
static inline const SpCaptureMark *
sp_capture_peek_mark (const uint8_t *data, size_t size)
{
  const SpCaptureMark *mark = (const SpCaptureMark *) data;

  return size > sizeof *mark && mark->frame.type == SP_CAPTURE_FRAME_MARK &&
                 mark->frame.size > sizeof *mark && mark->frame.size % 8 == 0 &&
                 mark->frame.size <= size && data[mark->frame.size - 1] == 0
             ? mark
             : NULL;
}

/* A pause begins and ends with a log frame of this domain. Its pid is -1 if the user made it. */
#define SP_PAUSE_DOMAIN "sp.pause.1"
#define SP_PAUSE_SEVERITY 64
#define SP_PAUSE_BEGINS "paused"
#define SP_PAUSE_ENDS "resumed"

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <string.h>

#include "sp-capture-private.h"

#define SWAP(field) reverse (&(field), sizeof (field))

/* Bit-fields fill a unit from its low end on a little-endian machine, and from its high end on a
 * big-endian one. These macros read bit-fields that were written in the opposite byte order.
 */
#define FOREIGN_FLAG (SP_CAPTURE_HOST_IS_LITTLE_ENDIAN ? 0x80 : 0x01)
#define FOREIGN_BUS(unit) (SP_CAPTURE_HOST_IS_LITTLE_ENDIAN ? (unit) >> 14 : (unit) &3)
#define FOREIGN_BUS_FLAGS(unit) (SP_CAPTURE_HOST_IS_LITTLE_ENDIAN ? (unit) &0x3fff : (unit) >> 2)

static inline void
reverse (void *data, size_t size)
{
  uint8_t *bytes = data;

  for (size_t i = 0; i < size / 2; i++)
    {
      uint8_t byte = bytes[i];

      bytes[i] = bytes[size - 1 - i];
      bytes[size - 1 - i] = byte;
    }
}

/* The frame's counts are not validated yet, so an array is swapped only as far as the frame
 * reaches.
 */
static size_t
fit (size_t count, size_t element_size, size_t room)
{
  return count < room / element_size ? count : room / element_size;
}

static void
swap_stack (uint16_t *n_addresses, int32_t *tid, uint64_t *addresses, size_t room)
{
  SWAP (*n_addresses);
  SWAP (*tid);
  for (size_t i = 0, n = fit (*n_addresses, sizeof *addresses, room); i < n; i++)
    addresses[i] = __builtin_bswap64 (addresses[i]);
}

static void
swap_jitmap (SpCaptureJitmap *jitmap)
{
  SpCaptureJitmapIter iter = { 0 };
  uint64_t token;

  SWAP (jitmap->n_entries);
  for (uint32_t at = 0; sp_capture_jitmap_next (jitmap, &iter, &token) != NULL; at = iter.offset)
    reverse (jitmap->entries + at, sizeof token);
}

static void
swap_counter_define (SpCaptureCounterDefine *define, size_t room)
{
  SWAP (define->n_counters);
  for (size_t i = 0, n = fit (define->n_counters, sizeof *define->counters, room); i < n; i++)
    {
      SpCaptureCounter *counter = &define->counters[i];

      /* The id takes the three bytes after the description in both orders. */
      reverse ((char *) counter + offsetof (SpCaptureCounter, description) +
                   sizeof counter->description,
               3);
      SWAP (counter->value);
    }
}

static void
swap_counter_set (SpCaptureCounterSet *set, size_t room)
{
  SWAP (set->n_groups);
  for (size_t i = 0, n = fit (set->n_groups, sizeof *set->groups, room); i < n; i++)
    for (size_t slot = 0; slot < 8; slot++)
      {
        SWAP (set->groups[i].ids[slot]);
        SWAP (set->groups[i].values[slot]);
      }
}

static void
swap_dbus_message (SpCaptureDBusMessage *message)
{
  uint16_t unit;

  memcpy (&unit, (char *) message + sizeof message->frame, sizeof unit);
  SWAP (unit);
  message->bus = FOREIGN_BUS (unit);
  message->flags = FOREIGN_BUS_FLAGS (unit);
  SWAP (message->n_bytes);
}

void
sp_capture_frame_swap (SpCaptureFrame *frame, size_t size)
{
  size_t fixed = sp_capture_frame_fixed_size (frame->type);
  const uint8_t *body = (const uint8_t *) frame + sizeof *frame;
  size_t room;

  SWAP (frame->size);
  SWAP (frame->cpu);
  SWAP (frame->pid);
  SWAP (frame->time);
  SWAP (frame->tag);

  if (size < fixed)
    return;
  room = size - fixed;

  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_SAMPLE:
      {
        SpCaptureSample *sample = (SpCaptureSample *) frame;

        swap_stack (&sample->n_addresses, &sample->tid, sample->addresses, room);
        break;
      }
    case SP_CAPTURE_FRAME_ALLOCATION:
      {
        SpCaptureAllocation *allocation = (SpCaptureAllocation *) frame;

        SWAP (allocation->pointer);
        SWAP (allocation->size);
        swap_stack (&allocation->n_addresses, &allocation->tid, allocation->addresses, room);
        break;
      }
    case SP_CAPTURE_FRAME_TRACE:
      {
        SpCaptureTrace *trace = (SpCaptureTrace *) frame;

        trace->entering = (body[sizeof trace->n_addresses] & FOREIGN_FLAG) != 0;
        swap_stack (&trace->n_addresses, &trace->tid, trace->addresses, room);
        break;
      }
    case SP_CAPTURE_FRAME_MAP:
      SWAP (((SpCaptureMap *) frame)->start);
      SWAP (((SpCaptureMap *) frame)->end);
      SWAP (((SpCaptureMap *) frame)->offset);
      SWAP (((SpCaptureMap *) frame)->inode);
      break;
    case SP_CAPTURE_FRAME_FORK:
      SWAP (((SpCaptureFork *) frame)->child_pid);
      break;
    case SP_CAPTURE_FRAME_JITMAP:
      swap_jitmap ((SpCaptureJitmap *) frame);
      break;
    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
      swap_counter_define ((SpCaptureCounterDefine *) frame, room);
      break;
    case SP_CAPTURE_FRAME_COUNTER_SET:
      swap_counter_set ((SpCaptureCounterSet *) frame, room);
      break;
    case SP_CAPTURE_FRAME_MARK:
      SWAP (((SpCaptureMark *) frame)->duration);
      break;
    case SP_CAPTURE_FRAME_LOG:
      SWAP (((SpCaptureLog *) frame)->severity);
      break;
    case SP_CAPTURE_FRAME_FILE_CHUNK:
      ((SpCaptureFileChunk *) frame)->is_last = (body[0] & FOREIGN_FLAG) != 0;
      SWAP (((SpCaptureFileChunk *) frame)->n_bytes);
      break;
    case SP_CAPTURE_FRAME_OVERLAY:
      SWAP (((SpCaptureOverlay *) frame)->source_length);
      SWAP (((SpCaptureOverlay *) frame)->destination_length);
      break;
    case SP_CAPTURE_FRAME_DBUS_MESSAGE:
      swap_dbus_message ((SpCaptureDBusMessage *) frame);
      break;
    default:
      break;
    }
}

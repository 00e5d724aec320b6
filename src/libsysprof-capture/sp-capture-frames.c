/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <string.h>
#include <time.h>

#include "sp-capture-private.h"

/* A shorter run of hex digits after a map's path may be uninitialized padding, not a build ID. */
#define MIN_BUILD_ID_DIGITS 8

_Static_assert(sizeof (SpCaptureFrame) == 24, "frame header");
_Static_assert(sizeof (SpCaptureCounter) == 128, "counter definition");
_Static_assert(sizeof (SpCaptureCounterGroup) == 96, "counter group");
_Static_assert(offsetof (SpCaptureFileChunk, data) == 284, "file chunk");

int64_t
sp_capture_current_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

const char *
sp_capture_map_get_build_id (const SpCaptureMap *map)
{
  const char *end = (const char *) map + map->frame.size;
  const char *sign = map->path + strlen (map->path) + 1;
  size_t digits;

  if (sign >= end || *sign != '@' || memchr (sign, 0, end - sign) == NULL)
    return NULL;

  digits = strspn (sign + 1, "0123456789abcdef");
  return digits >= MIN_BUILD_ID_DIGITS && sign[1 + digits] == 0 ? sign + 1 : NULL;
}

const char *
sp_capture_jitmap_next (const SpCaptureJitmap *jitmap, SpCaptureJitmapIter *iter, uint64_t *token)
{
  size_t left = jitmap->frame.size - offsetof (SpCaptureJitmap, entries) - iter->offset;
  const uint8_t *entry = jitmap->entries + iter->offset;
  const uint8_t *nul;

  if (iter->index >= jitmap->n_entries || left <= sizeof *token)
    return NULL;

  nul = memchr (entry + sizeof *token, 0, left - sizeof *token);
  if (nul == NULL)
    return NULL;

  memcpy (token, entry, sizeof *token);
  iter->index++;
  iter->offset += nul + 1 - entry;
  return (const char *) entry + sizeof *token;
}

unsigned
sp_capture_parse_block_path (const char *path, const char *kind)
{
  size_t kind_length = strlen (kind);
  unsigned version = 0;
  size_t digits;

  if (strncmp (path, SP_CAPTURE_BLOCK_PREFIX, strlen (SP_CAPTURE_BLOCK_PREFIX)) != 0)
    return 0;

  path += strlen (SP_CAPTURE_BLOCK_PREFIX);
  if (strncmp (path, kind, kind_length) != 0 || path[kind_length] != '/')
    return 0;

  path += kind_length + 1;
  digits = strspn (path, "0123456789");
  if (digits > 9 || path[digits] != '/')
    return 0;

  for (size_t i = 0; i < digits; i++)
    version = version * 10 + (path[i] - '0');
  return version;
}

size_t
sp_capture_frame_fixed_size (uint8_t type)
{
  static const uint16_t sizes[] = {
    [SP_CAPTURE_FRAME_SAMPLE] = offsetof (SpCaptureSample, addresses),
    [SP_CAPTURE_FRAME_MAP] = offsetof (SpCaptureMap, path),
    [SP_CAPTURE_FRAME_FORK] = sizeof (SpCaptureFork),
    [SP_CAPTURE_FRAME_JITMAP] = offsetof (SpCaptureJitmap, entries),
    [SP_CAPTURE_FRAME_COUNTER_DEFINE] = offsetof (SpCaptureCounterDefine, counters),
    [SP_CAPTURE_FRAME_COUNTER_SET] = offsetof (SpCaptureCounterSet, groups),
    [SP_CAPTURE_FRAME_MARK] = offsetof (SpCaptureMark, message),
    [SP_CAPTURE_FRAME_METADATA] = offsetof (SpCaptureMetadata, value),
    [SP_CAPTURE_FRAME_LOG] = offsetof (SpCaptureLog, message),
    [SP_CAPTURE_FRAME_FILE_CHUNK] = offsetof (SpCaptureFileChunk, data),
    [SP_CAPTURE_FRAME_ALLOCATION] = offsetof (SpCaptureAllocation, addresses),
    [SP_CAPTURE_FRAME_OVERLAY] = offsetof (SpCaptureOverlay, source),
    [SP_CAPTURE_FRAME_TRACE] = offsetof (SpCaptureTrace, addresses),
    [SP_CAPTURE_FRAME_DBUS_MESSAGE] = offsetof (SpCaptureDBusMessage, data),
  };

  if (type < sizeof sizes / sizeof *sizes && sizes[type] != 0)
    return sizes[type];
  return sizeof (SpCaptureFrame);
}

static bool
jitmap_is_valid (const SpCaptureJitmap *jitmap)
{
  SpCaptureJitmapIter iter = { 0 };
  uint64_t token;

  while (sp_capture_jitmap_next (jitmap, &iter, &token) != NULL)
    continue;
  return iter.index == jitmap->n_entries;
}

static bool
overlay_is_valid (const SpCaptureOverlay *overlay, size_t room)
{
  size_t last = (size_t) overlay->source_length + 1 + overlay->destination_length;

  return last < room && overlay->source[overlay->source_length] == 0 && overlay->source[last] == 0;
}

bool
sp_capture_frame_is_valid (const SpCaptureFrame *frame)
{
  size_t fixed = sp_capture_frame_fixed_size (frame->type);
  size_t room;

  if (frame->size < fixed)
    return false;
  room = frame->size - fixed;

  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_SAMPLE:
      return ((const SpCaptureSample *) frame)->n_addresses <= room / sizeof (uint64_t);
    case SP_CAPTURE_FRAME_ALLOCATION:
      return ((const SpCaptureAllocation *) frame)->n_addresses <= room / sizeof (uint64_t);
    case SP_CAPTURE_FRAME_TRACE:
      return ((const SpCaptureTrace *) frame)->n_addresses <= room / sizeof (uint64_t);
    case SP_CAPTURE_FRAME_JITMAP:
      return jitmap_is_valid ((const SpCaptureJitmap *) frame);
    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
      return ((const SpCaptureCounterDefine *) frame)->n_counters <=
             room / sizeof (SpCaptureCounter);
    case SP_CAPTURE_FRAME_COUNTER_SET:
      return ((const SpCaptureCounterSet *) frame)->n_groups <=
             room / sizeof (SpCaptureCounterGroup);
    case SP_CAPTURE_FRAME_FILE_CHUNK:
      return ((const SpCaptureFileChunk *) frame)->n_bytes <= room;
    case SP_CAPTURE_FRAME_OVERLAY:
      return overlay_is_valid ((const SpCaptureOverlay *) frame, room);
    case SP_CAPTURE_FRAME_DBUS_MESSAGE:
      return ((const SpCaptureDBusMessage *) frame)->n_bytes <= room;
    default:
      return !sp_capture_frame_ends_in_text (frame->type) ||
             memchr ((const char *) frame + fixed, 0, room) != NULL;
    }
}

#define TERMINATE(field) ((field)[sizeof (field) - 1] = 0)

void
sp_capture_frame_terminate (SpCaptureFrame *frame)
{
  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
      {
        SpCaptureCounterDefine *define = (SpCaptureCounterDefine *) frame;

        for (unsigned i = 0; i < define->n_counters; i++)
          {
            TERMINATE (define->counters[i].category);
            TERMINATE (define->counters[i].name);
            TERMINATE (define->counters[i].description);
          }
        break;
      }
    case SP_CAPTURE_FRAME_MARK:
      TERMINATE (((SpCaptureMark *) frame)->group);
      TERMINATE (((SpCaptureMark *) frame)->name);
      break;
    case SP_CAPTURE_FRAME_METADATA:
      TERMINATE (((SpCaptureMetadata *) frame)->id);
      break;
    case SP_CAPTURE_FRAME_LOG:
      TERMINATE (((SpCaptureLog *) frame)->domain);
      break;
    case SP_CAPTURE_FRAME_FILE_CHUNK:
      TERMINATE (((SpCaptureFileChunk *) frame)->path);
      break;
    default:
      break;
    }
}

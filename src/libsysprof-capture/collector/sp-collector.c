/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sp-capture-private.h"
#include "sp-collector.h"
#include "sp-ring-client-private.h"

/* GNOME Sysprof 3.46 cannot merge frames over 16 KiB. */
#define MAX_TEXT 16000
#define MAX_ADDRESSES 2000
/* set_text() copies up to this many bytes in a plain loop. Every text field must be longer than
 * this by more than one UTF-8 character.
 */
#define SHORT_TEXT 16
#define PREFETCH_AHEAD 1024

const SpRingUser sp_ring_user = { SP_RING_FRAMES };

/* How much of @text fits in @capacity bytes with a NUL, without splitting a character. */
static inline size_t
measure_text (const char *text, size_t capacity)
{
  size_t length = text != NULL ? strnlen (text, capacity) : 0;

  if (SP_RING_UNLIKELY (length == capacity))
    for (length--; length > 0 && (text[length] & 0xc0) == 0x80;)
      length--;

  return length;
}

/* Copies @text into @field, which the caller has zeroed. Most names are so short that a loop is
 * faster than two calls into libc.
 */
static inline void
set_text (char *field, size_t capacity, const char *text)
{
  size_t length = 0;

  if (text == NULL)
    return;

  for (; length < SHORT_TEXT && text[length] != 0; length++)
    field[length] = text[length];

  if (length == SHORT_TEXT)
    memcpy (field + length, text + length, measure_text (text + length, capacity - length));
}

/* Reserves a frame of @fixed + @extra bytes in the ring. The fixed part and the padding are zeroed,
 * and the caller fills the @extra bytes. The recorder fills in the pid.
 */
static inline void *
begin_frame (SpRingClient *client,
             SpCaptureFrameType type,
             int64_t time,
             size_t fixed,
             size_t extra)
{
  size_t size = SP_CAPTURE_ALIGN (fixed + extra);
  SpCaptureFrame *frame = client != NULL ? sp_ring_client_reserve (client, size) : NULL;

  if (frame != NULL)
    {
      /* The recorder read these cache lines on its last pass through the ring, so they are in
       * another CPU's cache. Fetch them for writing before they are needed.
       */
      __builtin_prefetch ((uint8_t *) frame + PREFETCH_AHEAD, 1);
      __builtin_prefetch ((uint8_t *) frame + PREFETCH_AHEAD + 64, 1);

      memset (frame, 0, fixed);
      memset ((uint8_t *) frame + size - 8, 0, 8);
      *frame = (SpCaptureFrame){ .size = size, .cpu = -1, .time = time, .type = type };
    }

  return frame;
}

static inline void
end_frame (SpRingClient *client, SpCaptureFrame *frame)
{
  sp_ring_client_commit (client, frame, frame->size);
}

SpCaptureBool
sp_collector_is_active (void)
{
  return !sp_ring_is_off () && sp_ring_look_for_recorder ();
}

/* Out of line, so that the caller saves no registers when nobody records. */
static __attribute__ ((noinline)) void
write_mark (int64_t time,
            int64_t duration,
            const char *group,
            const char *name,
            const char *message)
{
  SpRingClient *client = sp_ring_client_get ();
  size_t length = measure_text (message, MAX_TEXT);
  SpCaptureMark *mark = begin_frame (client, SP_CAPTURE_FRAME_MARK, time, sizeof *mark, length + 1);

  if (mark == NULL)
    return;

  mark->duration = duration;
  set_text (mark->group, sizeof mark->group, group);
  set_text (mark->name, sizeof mark->name, name);
  if (message != NULL)
    memcpy (mark->message, message, length);
  end_frame (client, &mark->frame);
}

void
sp_collector_mark (int64_t time,
                   int64_t duration,
                   const char *group,
                   const char *name,
                   const char *message)
{
  if (!sp_ring_is_off ())
    write_mark (time, duration, group, name, message);
}

void
sp_collector_mark_printf (int64_t time,
                          int64_t duration,
                          const char *group,
                          const char *name,
                          const char *format,
                          ...)
{
  char message[1024];
  va_list args;

  if (!sp_collector_is_active ())
    return;

  va_start (args, format);
  vsnprintf (message, sizeof message, format, args);
  va_end (args);

  message[measure_text (message, sizeof message - 1)] = 0;
  write_mark (time, duration, group, name, message);
}

void
sp_collector_log (int severity, const char *domain, const char *message)
{
  SpRingClient *client = sp_ring_client_get ();
  SpCaptureLog *log;
  size_t length;

  if (client == NULL)
    return;

  length = measure_text (message, MAX_TEXT);
  log = begin_frame (client, SP_CAPTURE_FRAME_LOG, sp_ring_read_nanoseconds (), sizeof *log,
                     length + 1);
  if (log == NULL)
    return;

  log->severity = severity;
  set_text (log->domain, sizeof log->domain, domain);
  set_text (log->message, MAX_TEXT, message);
  end_frame (client, &log->frame);
}

void
sp_collector_pause (void)
{
  sp_collector_log (SP_PAUSE_SEVERITY, SP_PAUSE_DOMAIN, SP_PAUSE_BEGINS);
}

void
sp_collector_resume (void)
{
  sp_collector_log (SP_PAUSE_SEVERITY, SP_PAUSE_DOMAIN, SP_PAUSE_ENDS);
}

void
sp_collector_sample (void *const *addresses, size_t n_addresses)
{
  SpRingClient *client = sp_ring_client_get ();
  size_t n = n_addresses < MAX_ADDRESSES ? n_addresses : MAX_ADDRESSES;
  SpCaptureSample *sample;

  if (client == NULL)
    return;

  sample = begin_frame (client, SP_CAPTURE_FRAME_SAMPLE, sp_ring_read_nanoseconds (),
                        sizeof *sample, 8 * n);
  if (sample == NULL)
    return;

  sample->n_addresses = n;
  sample->tid = gettid ();
  for (size_t i = 0; i < n; i++)
    sample->addresses[i] = (uintptr_t) addresses[i];
  end_frame (client, &sample->frame);
}

/* Counter ids are random, because the processes of a recording, and several copies of this library
 * in one process, have no shared count to take the next id from.
 */
static uint32_t
draw_counter_id (void)
{
  static uint64_t serial;
  uint64_t seed = sp_ring_read_nanoseconds () ^ (uint64_t) gettid () << 40 ^
                  __atomic_add_fetch (&serial, 1, __ATOMIC_RELAXED) << 24;

  return (seed * UINT64_C (0x9e3779b97f4a7c15)) >> 32 | 1;
}

uint32_t
sp_collector_add_counter (const char *category,
                          const char *name,
                          const char *description,
                          SpCaptureCounterKind kind)
{
  SpRingClient *client = sp_ring_client_get ();
  SpCaptureCounterDefine *define;
  SpCaptureCounter *counter;
  uint32_t id;

  if (client == NULL)
    return 0;

  define = begin_frame (client, SP_CAPTURE_FRAME_COUNTER_DEFINE, sp_ring_read_nanoseconds (),
                        sizeof *define + sizeof *counter, 0);
  if (define == NULL)
    return 0;

  /* The counter's own id field has only 24 bits, so the id goes in the
   * frame's tag instead.
   */
  define->frame.tag = id = draw_counter_id ();
  define->n_counters = 1;
  counter = &define->counters[0];
  counter->kind = kind;
  set_text (counter->category, sizeof counter->category, category);
  set_text (counter->name, sizeof counter->name, name);
  set_text (counter->description, sizeof counter->description, description);
  end_frame (client, &define->frame);
  return id;
}

void
sp_collector_set_counter (uint32_t id, SpCaptureCounterValue value)
{
  SpRingClient *client = id != 0 ? sp_ring_client_get () : NULL;
  SpCaptureCounterSet *set;

  if (client == NULL)
    return;

  set = begin_frame (client, SP_CAPTURE_FRAME_COUNTER_SET, sp_ring_read_nanoseconds (),
                     sizeof *set + sizeof set->groups[0], 0);
  if (set == NULL)
    return;

  set->n_groups = 1;
  set->groups[0].ids[0] = id;
  set->groups[0].values[0] = value;
  end_frame (client, &set->frame);
}

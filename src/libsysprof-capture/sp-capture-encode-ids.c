/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Encodes the frames that define ids for the whole file: jitmap names and counters. */

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "sp-capture-encode-private.h"

#define MAX_COUNTER_ID 0xffffff

typedef struct
{
  const char *name;
  uint64_t token;
} NamedToken;

void
sp_capture_writer_reserve_ids (SpCaptureWriter *self, const SpCaptureFrame *frame)
{
  if (frame->type == SP_CAPTURE_FRAME_JITMAP)
    {
      SpCaptureJitmapIter iter = { 0 };
      uint64_t token;

      while (sp_capture_jitmap_next ((const SpCaptureJitmap *) frame, &iter, &token) != NULL)
        if (SP_CAPTURE_IS_JITMAP (token) && (uint32_t) token > self->last_token)
          self->last_token = (uint32_t) token;
    }
  else if (frame->type == SP_CAPTURE_FRAME_COUNTER_DEFINE)
    {
      const SpCaptureCounterDefine *define = (const SpCaptureCounterDefine *) frame;

      for (unsigned i = 0; i < define->n_counters; i++)
        if (define->counters[i].id > self->last_counter_id)
          self->last_counter_id = define->counters[i].id;
    }
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (((const NamedToken *) a)->name, ((const NamedToken *) b)->name);
}

/* Running out of memory here is harmless: the name just gets a second token when it is next added.
 */
static void
remember_token (SpCaptureWriter *self, const char *name, uint64_t token)
{
  size_t size = strlen (name) + 1;
  NamedToken *entry = malloc (sizeof *entry + size);

  if (entry == NULL)
    return;

  *entry = (NamedToken){ memcpy (entry + 1, name, size), token };
  if (tsearch (entry, &self->tokens, compare_names) == NULL)
    free (entry);
}

static uint64_t
append_jitmap (SpCaptureWriter *self, const char *name)
{
  const size_t name_offset = offsetof (SpCaptureJitmap, entries) + sizeof (uint64_t);
  size_t length = fit_text (name, SP_CAPTURE_MAX_FRAME_SIZE - name_offset - 1);
  SpCaptureJitmap *jitmap;
  uint64_t token;

  if (self->last_token == UINT32_MAX)
    {
      errno = EOVERFLOW;
      return 0;
    }

  /* A jitmap is not an event, so it gets the start time, which cannot extend the capture. */
  jitmap = sp_capture_writer_append (self, SP_CAPTURE_FRAME_JITMAP, name_offset + length + 1,
                                     self->header.start_time, -1, -1);
  if (jitmap == NULL)
    return 0;

  token = SP_CAPTURE_JITMAP_BASE | ++self->last_token;
  jitmap->n_entries = 1;
  memcpy (jitmap->entries, &token, sizeof token);
  copy_text ((char *) jitmap + name_offset, name, length);
  remember_token (self, name, token);
  return token;
}

uint64_t
sp_capture_writer_add_jitmap (SpCaptureWriter *self, const char *name)
{
  NamedToken key = { .name = name != NULL ? name : "" };
  NamedToken **known;
  uint64_t token;

  sp_capture_writer_lock (self);
  known = tfind (&key, &self->tokens, compare_names);
  token = known != NULL ? (*known)->token : append_jitmap (self, key.name);
  return sp_capture_writer_unlock (self, token != 0) ? token : 0;
}

uint32_t
sp_capture_writer_request_counters (SpCaptureWriter *self, size_t n_counters)
{
  uint32_t first = 0;

  sp_capture_writer_lock (self);
  if (n_counters <= MAX_COUNTER_ID - self->last_counter_id)
    {
      first = self->last_counter_id + 1;
      self->last_counter_id += n_counters;
    }
  sp_capture_writer_unlock (self, false);
  return first;
}

SpCaptureBool
sp_capture_writer_add_counters (SpCaptureWriter *self,
                                int64_t time,
                                int cpu,
                                int32_t pid,
                                const SpCaptureCounter *counters,
                                size_t n_counters)
{
  const size_t per_frame =
      (PORTABLE_FRAME_SIZE - sizeof (SpCaptureCounterDefine)) / sizeof *counters;

  sp_capture_writer_lock (self);
  while (n_counters > 0)
    {
      size_t n = smaller (n_counters, per_frame);
      SpCaptureCounterDefine *define =
          APPEND (COUNTER_DEFINE, sizeof *define + n * sizeof *counters);

      if (define == NULL)
        break;

      define->n_counters = n;
      for (SpCaptureCounter *to = define->counters; n > 0; n--, n_counters--, to++, counters++)
        {
          *to = (SpCaptureCounter){ .id = counters->id,
                                    .kind = counters->kind,
                                    .value = counters->value };
          SET_TEXT (to->category, counters->category);
          SET_TEXT (to->name, counters->name);
          SET_TEXT (to->description, counters->description);
        }
      sp_capture_writer_reserve_ids (self, &define->frame);
    }
  return sp_capture_writer_unlock (self, n_counters == 0);
}

SpCaptureBool
sp_capture_writer_add_counter_values (SpCaptureWriter *self,
                                      int64_t time,
                                      int cpu,
                                      int32_t pid,
                                      const uint32_t *ids,
                                      const SpCaptureCounterValue *values,
                                      size_t n_values)
{
  const size_t per_frame =
      (PORTABLE_FRAME_SIZE - sizeof (SpCaptureCounterSet)) / sizeof (SpCaptureCounterGroup) * 8;

  sp_capture_writer_lock (self);
  while (n_values > 0)
    {
      size_t n = smaller (n_values, per_frame);
      size_t n_groups = (n + 7) / 8;
      SpCaptureCounterSet *set = APPEND (COUNTER_SET, sizeof *set + n_groups * sizeof *set->groups);

      if (set == NULL)
        break;

      set->n_groups = n_groups;
      memset (&set->groups[n_groups - 1], 0, sizeof *set->groups);
      for (size_t i = 0; i < n; i++)
        {
          set->groups[i / 8].ids[i % 8] = *ids++;
          set->groups[i / 8].values[i % 8] = *values++;
        }
      n_values -= n;
    }
  return sp_capture_writer_unlock (self, n_values == 0);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "perf-event/sp-perf-record-private.h"

#include "base/sp-cursor-private.h"

/* Bits of branch_sample_type and read_format that are newer than some kernel headers. */
#define BRANCH_HW_INDEX (1 << 17)
#define BRANCH_COUNTERS (1 << 19)
#define FORMAT_LOST (1 << 4)
#define MISC_MMAP_BUILD_ID (1 << 14)

#define PROT_EXECUTE 4
#define BUILD_ID_SIZE 20

#define TRAILER_FIELDS                                                                             \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
   PERF_SAMPLE_IDENTIFIER)

#define FIELDS_BETWEEN_STACK_AND_CGROUP                                       \
  (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | \
   PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR)

void
sp_perf_layout_init (SpPerfLayout *self, const struct perf_event_attr *attr, guint16 machine)
{
  *self = (SpPerfLayout){
    .sample_type = attr->sample_type,
    .read_format = attr->read_format,
    .branch_sample_type = attr->branch_sample_type,
    .register_mask = attr->sample_regs_user,
    .sample_id_all = attr->sample_id_all,
    .machine = machine,
  };
}

/* The size of those of @fields that are in @present, each being one word. */
static inline gsize
size_of_fields (guint64 present, guint64 fields)
{
  return 8 * (gsize) __builtin_popcountll (present & fields);
}

/* Reads the header, and leaves @cursor on the body. */
static inline gboolean
open_record (SpCursor *cursor,
             const SpPerfLayout *layout,
             gconstpointer data,
             gsize size,
             struct perf_event_header *header)
{
  *cursor = sp_cursor_make (data, size);
  cursor->swap = layout->swap;

  header->type = sp_cursor_u32 (cursor);
  header->misc = sp_cursor_u16 (cursor);
  header->size = sp_cursor_u16 (cursor);

  if (cursor->failed || header->size < sizeof *header)
    return FALSE;

  cursor->end = (const guint8 *) data + MIN (header->size, size);
  return TRUE;
}

static inline guint64
optional_u64 (SpCursor *cursor, gboolean present)
{
  return present ? sp_cursor_u64 (cursor) : 0;
}

#define HAS(field) ((layout->sample_type & PERF_SAMPLE_##field) != 0)

static inline void
read_task (SpPerfRecord *self, SpCursor *cursor)
{
  self->pid = sp_cursor_u32 (cursor);
  self->tid = sp_cursor_u32 (cursor);
}

static inline void
read_source (SpPerfRecord *self, const SpPerfLayout *layout, SpCursor *cursor)
{
  if (HAS (ID))
    self->id = sp_cursor_u64 (cursor);
  optional_u64 (cursor, HAS (STREAM_ID));

  if (HAS (CPU))
    {
      self->cpu = sp_cursor_u32 (cursor);
      sp_cursor_u32 (cursor);
    }
}

static inline const guint8 *
take_array (SpCursor *cursor, guint64 count, gsize item_size)
{
  return sp_cursor_take (cursor, count <= G_MAXUINT16 ? count * item_size : G_MAXUINT64);
}

static gsize
size_of_times (const SpPerfLayout *layout)
{
  return size_of_fields (layout->read_format,
                         PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
}

/* A group has its times once, before all counts. A lone event has them after its count. */
static gsize
size_of_count (const SpPerfLayout *layout)
{
  return 8 + size_of_fields (layout->read_format, PERF_FORMAT_ID | FORMAT_LOST) +
         (layout->read_format & PERF_FORMAT_GROUP ? 0 : size_of_times (layout));
}

static void
read_counts (SpPerfSample *sample, const SpPerfLayout *layout, SpCursor *cursor)
{
  guint64 n_counts = 1;

  if (layout->read_format & PERF_FORMAT_GROUP)
    {
      n_counts = sp_cursor_u64 (cursor);
      sp_cursor_take (cursor, size_of_times (layout));
    }

  sample->counts = take_array (cursor, n_counts, size_of_count (layout));
  sample->n_counts = n_counts;
}

guint64
sp_perf_sample_get_count (const SpPerfSample *self,
                          const SpPerfLayout *layout,
                          guint index,
                          guint64 *id)
{
  gsize size = size_of_count (layout);
  SpCursor cursor = sp_cursor_make (self->counts, self->n_counts * size);
  guint64 count;

  cursor.swap = layout->swap;
  sp_cursor_take (&cursor, (guint64) index * size);
  count = sp_cursor_u64 (&cursor);

  if (!(layout->read_format & PERF_FORMAT_GROUP))
    sp_cursor_take (&cursor, size_of_times (layout));
  *id = optional_u64 (&cursor, (layout->read_format & PERF_FORMAT_ID) != 0);

  return count;
}

static void
read_branches (SpPerfSample *sample, const SpPerfLayout *layout, SpCursor *cursor)
{
  guint64 n_branches = sp_cursor_u64 (cursor);

  optional_u64 (cursor, (layout->branch_sample_type & BRANCH_HW_INDEX) != 0);
  sample->branches = take_array (cursor, n_branches, SP_PERF_BRANCH_SIZE);
  sample->n_branches = n_branches;
  take_array (cursor, layout->branch_sample_type & BRANCH_COUNTERS ? n_branches : 0, 8);
}

static void
read_chain (SpPerfSample *sample, SpCursor *cursor)
{
  guint64 n_chain = sp_cursor_u64 (cursor);

  sample->chain = take_array (cursor, n_chain, 8);
  sample->n_chain = n_chain;
}

static void
read_user_state (SpPerfSample *sample, const SpPerfLayout *layout, SpCursor *cursor)
{
  guint64 size;

  sample->register_abi = optional_u64 (cursor, HAS (REGS_USER));
  if (sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE)
    sample->registers =
        sp_cursor_take (cursor, size_of_fields (layout->register_mask, G_MAXUINT64));

  if ((size = optional_u64 (cursor, HAS (STACK_USER))) > 0)
    {
      guint64 n_copied;

      sample->stack = sp_cursor_take (cursor, size);
      n_copied = sp_cursor_u64 (cursor);
      sample->stack_size = MIN (n_copied, size);
    }
}

static void
read_sample (SpPerfRecord *self, const SpPerfLayout *layout, SpCursor *cursor)
{
  SpPerfSample *sample = &self->sample;

  self->id = optional_u64 (cursor, HAS (IDENTIFIER));
  sample->ip = optional_u64 (cursor, HAS (IP));
  if (HAS (TID))
    read_task (self, cursor);
  self->time = optional_u64 (cursor, HAS (TIME));
  sample->address = optional_u64 (cursor, HAS (ADDR));
  read_source (self, layout, cursor);
  sample->period = optional_u64 (cursor, HAS (PERIOD));

  if (HAS (READ))
    read_counts (sample, layout, cursor);

  if (HAS (CALLCHAIN))
    read_chain (sample, cursor);

  if (HAS (RAW))
    sample->raw = sp_cursor_take (cursor, sample->raw_size = sp_cursor_u32 (cursor));
  if (HAS (BRANCH_STACK))
    read_branches (sample, layout, cursor);

  read_user_state (sample, layout, cursor);
  if (!(layout->sample_type & FIELDS_BETWEEN_STACK_AND_CGROUP))
    sample->cgroup = optional_u64 (cursor, HAS (CGROUP));
}

/* Takes the sample_id off the end of @cursor. The perf tool's own records have none. */
static void
read_trailer (SpPerfRecord *self, const SpPerfLayout *layout, SpCursor *cursor)
{
  gsize size = size_of_fields (layout->sample_type, TRAILER_FIELDS);
  SpCursor trailer = *cursor;

  if (!layout->sample_id_all || self->type >= SP_PERF_FIRST_TOOL_RECORD)
    return;

  if (size > sp_cursor_left (cursor))
    {
      cursor->failed = TRUE;
      return;
    }

  trailer.at = cursor->end -= size;

  if (HAS (TID))
    read_task (self, &trailer);
  self->time = optional_u64 (&trailer, HAS (TIME));
  read_source (self, layout, &trailer);
  if (HAS (IDENTIFIER))
    self->id = sp_cursor_u64 (&trailer);
}

static void
read_file_identity (SpPerfRecord *self, SpCursor *cursor)
{
  if (self->misc & MISC_MMAP_BUILD_ID)
    {
      const guint8 *field = sp_cursor_take (cursor, 4 + BUILD_ID_SIZE);

      if (field != NULL)
        sp_perf_format_build_id (self->mmap.build_id, field + 4, field[0]);
    }
  else
    {
      sp_cursor_u64 (cursor);
      self->mmap.inode = sp_cursor_u64 (cursor);
      sp_cursor_u64 (cursor);
    }
}

void
sp_perf_format_build_id (char text[41], const guint8 *bytes, gsize size)
{
  static const char digits[] = "0123456789abcdef";

  size = MIN (size, BUILD_ID_SIZE);
  for (gsize i = 0; i < size; i++)
    {
      text[2 * i] = digits[bytes[i] >> 4];
      text[2 * i + 1] = digits[bytes[i] & 15];
    }
  text[2 * size] = '\0';
}

static void
read_mmap (SpPerfRecord *self, SpCursor *cursor)
{
  read_task (self, cursor);
  self->mmap.start = sp_cursor_u64 (cursor);
  if (!g_uint64_checked_add (&self->mmap.end, self->mmap.start, sp_cursor_u64 (cursor)))
    self->mmap.end = G_MAXUINT64;
  self->mmap.offset = sp_cursor_u64 (cursor);
  self->mmap.executable = !(self->misc & PERF_RECORD_MISC_MMAP_DATA);

  if (self->type == PERF_RECORD_MMAP2)
    {
      guint32 protection;

      read_file_identity (self, cursor);
      protection = sp_cursor_u32 (cursor);
      sp_cursor_u32 (cursor);

      /* `perf inject` writes no protection at all. */
      if (protection != 0)
        self->mmap.executable = (protection & PROT_EXECUTE) != 0;
    }

  self->mmap.path = sp_cursor_string (cursor);
  self->type = PERF_RECORD_MMAP;
}

static void
read_other (SpPerfRecord *self, SpCursor *cursor)
{
  gint64 time = 0;

  switch (self->type)
    {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      read_mmap (self, cursor);
      break;

    case PERF_RECORD_COMM:
      read_task (self, cursor);
      self->comm.name = sp_cursor_string (cursor);
      self->comm.exec = (self->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
      break;

    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      self->pid = sp_cursor_u32 (cursor);
      self->task.parent_pid = sp_cursor_u32 (cursor);
      self->tid = sp_cursor_u32 (cursor);
      self->task.parent_tid = sp_cursor_u32 (cursor);
      time = sp_cursor_u64 (cursor);
      break;

    case PERF_RECORD_LOST:
      self->id = sp_cursor_u64 (cursor);
      self->lost.count = sp_cursor_u64 (cursor);
      break;

    case PERF_RECORD_READ:
      self->pid = (gint32) sp_cursor_u32 (cursor);
      self->tid = (gint32) sp_cursor_u32 (cursor);
      self->read.count = sp_cursor_u64 (cursor);
      break;

    case PERF_RECORD_LOST_SAMPLES:
      self->lost.count = sp_cursor_u64 (cursor);
      break;

    case SP_PERF_RECORD_CALLCHAIN_DEFERRED:
      self->sample.cookie = sp_cursor_u64 (cursor);
      read_chain (&self->sample, cursor);
      break;

    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
      time = sp_cursor_u64 (cursor);
      self->id = sp_cursor_u64 (cursor);
      self->throttle.stream_id = sp_cursor_u64 (cursor);
      break;

    default:
      break;
    }

  if (self->time == 0)
    self->time = time;
}

gboolean
sp_perf_record_decode (SpPerfRecord *self,
                       const SpPerfLayout *layout,
                       gconstpointer data,
                       gsize size)
{
  struct perf_event_header header;
  SpCursor cursor;

  memset (self, 0, sizeof *self);
  if (!open_record (&cursor, layout, data, size, &header) || header.size > size)
    return FALSE;

  self->type = header.type;
  self->misc = header.misc;
  self->pid = self->tid = self->cpu = -1;

  if (header.type == PERF_RECORD_SAMPLE)
    {
      read_sample (self, layout, &cursor);
    }
  else
    {
      read_trailer (self, layout, &cursor);
      read_other (self, &cursor);
    }

  return !cursor.failed;
}

/* Reads one 64-bit field without decoding the record. In a sample, the fields in the mask @before
 * precede it. In the sample_id trailer of any other record, those in @after follow it.
 */
static inline guint64
peek_field (const SpPerfLayout *layout,
            gconstpointer data,
            gsize size,
            guint64 before,
            guint64 after)
{
  struct perf_event_header header;
  SpCursor cursor;

  if (!open_record (&cursor, layout, data, size, &header))
    return 0;

  if (header.type == PERF_RECORD_SAMPLE)
    sp_cursor_take (&cursor, size_of_fields (layout->sample_type, before));
  else if (layout->sample_id_all && header.type < SP_PERF_FIRST_TOOL_RECORD && header.size <= size)
    sp_cursor_take (&cursor, (guint64) sp_cursor_left (&cursor) -
                                 size_of_fields (layout->sample_type, after) - 8);
  else
    return 0;

  return sp_cursor_u64 (&cursor);
}

gint64
sp_perf_record_peek_time (const SpPerfLayout *layout, gconstpointer data, gsize size)
{
  if (!HAS (TIME))
    return 0;

  return peek_field (layout, data, size, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
                     PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                         PERF_SAMPLE_IDENTIFIER);
}

guint64
sp_perf_record_peek_id (const SpPerfLayout *layout, gconstpointer data, gsize size)
{
  if (HAS (IDENTIFIER))
    return peek_field (layout, data, size, 0, 0);
  if (!HAS (ID))
    return 0;

  return peek_field (layout, data, size,
                     PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
                     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

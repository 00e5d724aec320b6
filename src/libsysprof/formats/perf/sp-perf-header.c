/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-header-private.h"

#include <elf.h>

#include "base/sp-cursor-private.h"
#include "base/sp-secrets.h"
#include "unwind/sp-unwinder-private.h"

#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define FIRST_ATTR_SIZE 64

/* Far beyond any real file, to bound the memory that a malformed one can ask for. */
#define MAX_SECTION_SIZE (64 * 1024 * 1024)
#define MAX_EVENTS 65536
#define MAX_IDS (4 * 1024 * 1024)
#define MAX_BUILD_IDS (1024 * 1024)

#define MISC_BUILD_ID_SIZE (1 << 15)
#define EVENT_UPDATE_NAME 2

enum
{
  FEATURE_BUILD_ID = 2,
  FEATURE_HOSTNAME = 3,
  FEATURE_OSRELEASE = 4,
  FEATURE_VERSION = 5,
  FEATURE_ARCH = 6,
  FEATURE_CPUDESC = 8,
  FEATURE_CMDLINE = 11,
  FEATURE_EVENT_DESC = 12,
  FEATURE_DIR_FORMAT = 24,
  FEATURE_CLOCK_DATA = 29,
};

/* The bit positions of perf_event_attr's bit-fields. */
enum
{
  ATTR_INHERIT = 1,
  ATTR_EXCLUDE_KERNEL = 5,
  ATTR_FREQ = 10,
  ATTR_SAMPLE_ID_ALL = 18,
  ATTR_EXCLUDE_CALLCHAIN_USER = 22,
};

static SpCursor
make_cursor (const SpPerfHeader *self, gconstpointer data, gsize size)
{
  SpCursor cursor = sp_cursor_make (data, data != NULL ? size : 0);

  cursor.swap = self->swap;
  return cursor;
}

static SpCursor
take_cursor (const SpPerfHeader *self, SpCursor *cursor, guint64 size)
{
  return make_cursor (self, sp_cursor_take (cursor, size), size);
}

static gboolean
has_flag (const SpPerfHeader *self, guint64 flags, guint place)
{
  return flags >> (self->big_endian ? 63 - place : place) & 1;
}

/* The attr of an older perf is shorter. The missing fields read as zeroes, as they do for the
 * kernel.
 */
static void
add_event (SpPerfHeader *self, SpCursor attr, SpCursor ids)
{
  SpPerfEvent event = { .layout.swap = self->swap };
  guint64 rate, flags;

  if (self->events->len == MAX_EVENTS)
    return;

  event.type = sp_cursor_u32 (&attr);
  sp_cursor_u32 (&attr);
  event.config = sp_cursor_u64 (&attr);
  rate = sp_cursor_u64 (&attr);
  event.layout.sample_type = sp_cursor_u64 (&attr);
  event.layout.read_format = sp_cursor_u64 (&attr);
  flags = sp_cursor_u64 (&attr);
  sp_cursor_take (&attr, 24);
  event.layout.branch_sample_type = sp_cursor_u64 (&attr);
  event.layout.register_mask = sp_cursor_u64 (&attr);
  event.stack_size = sp_cursor_u32 (&attr);

  *(has_flag (self, flags, ATTR_FREQ) ? &event.frequency : &event.period) = rate;
  event.layout.sample_id_all = has_flag (self, flags, ATTR_SAMPLE_ID_ALL);
  event.inherit = has_flag (self, flags, ATTR_INHERIT);
  event.exclude_kernel = has_flag (self, flags, ATTR_EXCLUDE_KERNEL);
  event.exclude_user_chain = has_flag (self, flags, ATTR_EXCLUDE_CALLCHAIN_USER);

  while (sp_cursor_left (&ids) >= 8 && self->event_ids.n_items < MAX_IDS)
    sp_id_map_insert (&self->event_ids, sp_cursor_u64 (&ids), self->events->len);

  g_array_append_val (self->events, event);
}

static char *
dup_rest (SpCursor cursor)
{
  return sp_cursor_left (&cursor) > 0
             ? g_strndup ((const char *) cursor.at, sp_cursor_left (&cursor))
             : NULL;
}

static void
read_string (const SpPerfHeader *self, SpCursor *cursor, char **text)
{
  g_free (*text);
  *text = dup_rest (take_cursor (self, cursor, sp_cursor_u32 (cursor)));
}

static void
add_build_id (SpPerfHeader *self, SpCursor *cursor)
{
  g_autofree char *path = NULL;
  const guint8 *bytes;
  const char *known;
  SpCursor body;
  guint16 misc;
  gsize size = 20;
  char hex[41];

  sp_cursor_u32 (cursor);
  misc = sp_cursor_u16 (cursor);
  body = take_cursor (self, cursor, (guint64) sp_cursor_u16 (cursor) - 8);
  sp_cursor_u32 (&body);
  bytes = sp_cursor_take (&body, 24);

  if (bytes == NULL || !(path = dup_rest (body)) ||
      g_hash_table_size (self->build_ids) >= MAX_BUILD_IDS)
    return;

  /* Older versions of perf did not store the size, and padded a short build ID with zeroes. */
  if (misc & MISC_BUILD_ID_SIZE)
    size = bytes[20];
  else
    while (size > 0 && memcmp (bytes + size - 4, "\0\0\0", 4) == 0)
      size -= 4;

  sp_perf_format_build_id (hex, bytes, size);
  known = g_hash_table_lookup (self->build_ids, path);
  g_hash_table_insert (self->build_ids, g_steal_pointer (&path),
                       g_strdup (known == NULL || g_str_equal (known, hex) ? hex : ""));
}

const char *
sp_perf_header_get_build_id (const SpPerfHeader *self, const char *path)
{
  const char *hex = g_hash_table_lookup (self->build_ids, path);

  return hex != NULL && hex[0] != '\0' ? hex : NULL;
}

static void
read_command (SpPerfHeader *self, SpCursor *cursor)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) arguments = NULL;
  g_auto (GStrv) masked = NULL;
  g_autofree char *word = NULL;

  for (guint32 left = sp_cursor_u32 (cursor); left > 0 && !cursor->failed; left--)
    {
      read_string (self, cursor, &word);
      g_strv_builder_add (builder, word != NULL ? word : "");
    }

  /* Mask secrets before joining the arguments. Afterwards there is no telling where a password that
   * contains a space ends.
   */
  arguments = g_strv_builder_end (builder);
  masked = sp_mask_secret_arguments ((const char *const *) arguments);
  g_free (self->command);
  self->command = g_strjoinv (" ", masked);
}

static void
read_event_names (SpPerfHeader *self, SpCursor *cursor)
{
  guint32 n_events = sp_cursor_u32 (cursor);
  guint32 attr_size = sp_cursor_u32 (cursor);

  for (guint32 i = 0; i < MIN (n_events, self->events->len) && !cursor->failed; i++)
    {
      guint64 n_ids;

      sp_cursor_take (cursor, attr_size);
      n_ids = sp_cursor_u32 (cursor);
      read_string (self, cursor, &sp_perf_header_get_event (self, i)->name);
      sp_cursor_take (cursor, 8 * n_ids);
    }
}

static void
read_feature (SpPerfHeader *self, guint64 feature, SpCursor *cursor)
{
  switch (feature)
    {
    case FEATURE_BUILD_ID:
      while (sp_cursor_left (cursor) > 0)
        add_build_id (self, cursor);
      break;
    case FEATURE_HOSTNAME:
      read_string (self, cursor, &self->host_name);
      break;
    case FEATURE_OSRELEASE:
      read_string (self, cursor, &self->kernel_release);
      break;
    case FEATURE_VERSION:
      read_string (self, cursor, &self->version);
      break;
    case FEATURE_ARCH:
      read_string (self, cursor, &self->architecture);
      break;
    case FEATURE_CPUDESC:
      read_string (self, cursor, &self->cpu);
      break;
    case FEATURE_CMDLINE:
      read_command (self, cursor);
      break;
    case FEATURE_EVENT_DESC:
      read_event_names (self, cursor);
      break;
    case FEATURE_CLOCK_DATA:
      sp_cursor_u64 (cursor);
      self->wall_ns = sp_cursor_u64 (cursor) & G_MAXINT64;
      self->clock_ns = sp_cursor_u64 (cursor) & G_MAXINT64;
      break;
    default:
      break;
    }
}

void
sp_perf_header_add_record (SpPerfHeader *self, const SpPerfRawRecord *record)
{
  SpCursor whole = make_cursor (self, record->data, record->size);
  SpCursor body = make_cursor (self, record->data + 8, record->size - 8);
  SpCursor attr = body;
  guint32 index;

  switch (record->type)
    {
    case SP_PERF_RECORD_ATTR:
      sp_cursor_u32 (&attr);
      index = sp_cursor_u32 (&attr);
      attr = take_cursor (self, &body, MAX (index, FIRST_ATTR_SIZE));
      if (!body.failed)
        add_event (self, attr, body);
      break;

    case SP_PERF_RECORD_BUILD_ID:
      add_build_id (self, &whole);
      break;

    case SP_PERF_RECORD_FEATURE:
      read_feature (self, sp_cursor_u64 (&body), &body);
      break;

    case SP_PERF_RECORD_EVENT_UPDATE:
      if (sp_cursor_u64 (&body) == EVENT_UPDATE_NAME &&
          (index = sp_id_map_lookup (&self->event_ids, sp_cursor_u64 (&body))) != SP_ID_NONE)
        {
          g_free (sp_perf_header_get_event (self, index)->name);
          sp_perf_header_get_event (self, index)->name = dup_rest (body);
        }
      break;

    default:
      break;
    }
}

/* Reads a section's offset and size from @cursor, and points @content at its bytes. Returns the
 * buffer that holds them, or NULL.
 */
static guint8 *
read_section (const SpPerfHeader *self, const SpImport *import, SpCursor *cursor, SpCursor *content)
{
  guint64 offset = sp_cursor_u64 (cursor);
  guint64 size = sp_cursor_u64 (cursor);
  g_autofree guint8 *bytes = NULL;

  *content = make_cursor (self, NULL, 0);
  if (cursor->failed || size > MAX_SECTION_SIZE || offset > import->size ||
      size > import->size - offset)
    return NULL;

  bytes = g_malloc (size + 1);
  if (sp_perf_read_at (import->fd, offset, bytes, size) != size)
    return NULL;

  *content = make_cursor (self, bytes, size);
  return g_steal_pointer (&bytes);
}

/* After the data comes one section for each feature that is present. */
static void
read_features (SpPerfHeader *self, const SpImport *import, guint64 features)
{
  guint8 table[64 * SECTION_SIZE];
  SpCursor cursor =
      make_cursor (self, table, sp_perf_read_at (import->fd, self->data_end, table, sizeof table));

  for (guint64 left = features; left != 0; left &= left - 1)
    {
      guint feature = __builtin_ctzll (left);
      SpCursor place = take_cursor (self, &cursor, SECTION_SIZE);
      SpCursor peek = place, content;
      guint64 offset = sp_cursor_u64 (&peek);
      guint64 size = sp_cursor_u64 (&peek);
      g_autofree guint8 *bytes = NULL;

      if (peek.failed || offset > import->size || size > import->size - offset)
        self->lacks_features = TRUE;
      else if ((feature <= FEATURE_EVENT_DESC && feature >= FEATURE_BUILD_ID) ||
               feature == FEATURE_CLOCK_DATA)
        bytes = read_section (self, import, &place, &content);

      if (bytes != NULL)
        read_feature (self, feature, &content);
    }
}

static void
clear_event (gpointer event)
{
  g_free (((SpPerfEvent *) event)->name);
}

static gboolean
refuse (const char *reason, GError **error)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, reason);
  return FALSE;
}

gboolean
sp_perf_header_read (SpPerfHeader *self, const SpImport *import, GError **error)
{
  guint8 bytes[FILE_HEADER_SIZE] = { 0 };
  gsize size = sp_perf_read_at (import->fd, 0, bytes, sizeof bytes);
  g_autofree guint8 *attr_bytes = NULL;
  guint64 attr_size, data_size, features, n_id_bytes = 0;
  SpCursor cursor, attrs;

  self->events = g_array_new (FALSE, FALSE, sizeof (SpPerfEvent));
  g_array_set_clear_func (self->events, clear_event);
  self->build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->big_endian = bytes[0] == '2';
  self->swap = self->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);

  cursor = make_cursor (self, bytes, size);
  sp_cursor_u64 (&cursor);

  if (sp_cursor_u64 (&cursor) == PIPE_HEADER_SIZE)
    {
      self->data_start = PIPE_HEADER_SIZE;
      self->data_end = import->size;
      return TRUE;
    }

  attr_size = sp_cursor_u64 (&cursor);
  attr_bytes = read_section (self, import, &cursor, &attrs);
  self->data_start = sp_cursor_u64 (&cursor);
  data_size = sp_cursor_u64 (&cursor);
  sp_cursor_take (&cursor, SECTION_SIZE);
  features = sp_cursor_u64 (&cursor);

  if (size < sizeof bytes)
    return refuse ("its perf.data header is cut short", error);
  if (attr_bytes == NULL || attr_size < FIRST_ATTR_SIZE + SECTION_SIZE ||
      attr_size > sp_cursor_left (&attrs) || self->data_start < FILE_HEADER_SIZE ||
      self->data_start > import->size)
    return refuse ("its perf.data header is damaged, or the list of its events is missing", error);

  while (sp_cursor_left (&attrs) >= attr_size && n_id_bytes < MAX_SECTION_SIZE)
    {
      SpCursor attr = take_cursor (self, &attrs, attr_size - SECTION_SIZE);
      SpCursor ids;
      g_autofree guint8 *id_bytes = read_section (self, import, &attrs, &ids);

      n_id_bytes += id_bytes != NULL ? sp_cursor_left (&ids) : 0;
      add_event (self, attr, ids);
    }

  self->is_directory = features >> FEATURE_DIR_FORMAT & 1;
  self->is_unfinished = data_size == 0;
  self->data_end = self->is_unfinished
                       ? import->size
                       : self->data_start + MIN (data_size, G_MAXINT64 - self->data_start);

  if (!self->is_unfinished)
    read_features (self, import, features);
  return TRUE;
}

void
sp_perf_header_clear (SpPerfHeader *self)
{
  g_clear_pointer (&self->events, g_array_unref);
  g_clear_pointer (&self->build_ids, g_hash_table_unref);
  sp_id_map_clear (&self->event_ids);
  g_free (self->host_name);
  g_free (self->kernel_release);
  g_free (self->architecture);
  g_free (self->version);
  g_free (self->cpu);
  g_free (self->command);
}

/* Infers the machine type from the registers that perf asked for. The machine's name is stored at
 * the end of the file, so a truncated file lacks it.
 */
static guint16
machine_from_registers (guint64 mask)
{
  if (mask == 0xff0fff)
    return EM_X86_64;

  /* Bit 46 is the vector length, where there is SVE. */
  return (mask & ~(G_GUINT64_CONSTANT (1) << 46)) == sp_machine_get_register_mask (EM_AARCH64)
             ? EM_AARCH64
             : EM_NONE;
}

void
sp_perf_header_settle_machine (SpPerfHeader *self)
{
  for (guint i = 0; i < self->events->len; i++)
    {
      SpPerfLayout *layout = &sp_perf_header_get_event (self, i)->layout;

      layout->machine = self->architecture != NULL ? sp_machine_from_name (self->architecture)
                                                   : machine_from_registers (layout->register_mask);
    }
}

guint32
sp_perf_header_find_event (const SpPerfHeader *self, const SpPerfRawRecord *record)
{
  guint64 id;

  if (self->events->len <= 1)
    return self->events->len == 1 ? 0 : SP_ID_NONE;

  /* perf puts the id in the same place for all events, and gives 0 to records that it makes up. */
  id = sp_perf_record_peek_id (&sp_perf_header_get_event (self, 0)->layout, record->data,
                               record->size);
  return id == 0 ? 0 : sp_id_map_lookup (&self->event_ids, id);
}

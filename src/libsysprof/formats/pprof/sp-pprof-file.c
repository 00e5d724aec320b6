/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-cursor-private.h"
#include "base/sp-id-map-private.h"
#include "base/sp-limits.h"
#include "base/sp-room-private.h"
#include "formats/pprof/sp-pprof-file-private.h"
#include "formats/sp-format-private.h"

#define N_TABLES (SP_PPROF_STRINGS + 1)
#define N_FIELDS (SP_PPROF_DEFAULT_MEASURE + 1)

/* Ample for the deepest stack. An unpacked part can be 30 times larger. */
#define MAX_PART_SIZE (1024 * 1024)
#define MAX_PARTS 50000000

#define NO_ROOM "its samples, locations and names do not fit in memory"

enum
{
  WIRE_NUMBER = 0,
  WIRE_FIXED_64 = 1,
  WIRE_BYTES = 2,
  WIRE_FIXED_32 = 5,
};

typedef struct
{
  guint64 number;
  guint wire_type;
  guint64 value; /* or the size of the bytes */
  const guint8 *bytes;
} Field;

typedef struct
{
  guint32 offset;
  guint32 size;
} Part;

struct _SpPprofFile
{
  GByteArray *data;
  GArray *tables[N_TABLES];
  SpIdMap positions[N_TABLES];
  guint32 n_without_id; /* of the functions */
  gint64 numbers[N_FIELDS];
  char *damage;
};

static const struct
{
  const char *noun;
  const ProtobufCMessageDescriptor *descriptor;
} kinds[N_TABLES] = {
  [SP_PPROF_MEASURES] = { "sample type", &sp_pprof__measure__descriptor },
  [SP_PPROF_SAMPLES] = { "sample", &sp_pprof__sample__descriptor },
  [SP_PPROF_MAPPINGS] = { "mapping", &sp_pprof__mapping__descriptor },
  [SP_PPROF_LOCATIONS] = { "location", &sp_pprof__location__descriptor },
  [SP_PPROF_FUNCTIONS] = { "function", &sp_pprof__function__descriptor },
  [SP_PPROF_STRINGS] = { "string", NULL },
};

/* A field that is cut short fails the cursor too. */
static gboolean
read_field (SpCursor *cursor, Field *field)
{
  guint64 tag = sp_cursor_varint (cursor);

  *field = (Field){ .number = tag >> 3, .wire_type = tag & 7 };

  if (field->wire_type == WIRE_NUMBER || field->wire_type == WIRE_BYTES)
    field->value = sp_cursor_varint (cursor);
  else if (field->wire_type == WIRE_FIXED_64 || field->wire_type == WIRE_FIXED_32)
    field->value = field->wire_type == WIRE_FIXED_64 ? 8 : 4;
  else
    return FALSE;

  if (field->wire_type != WIRE_NUMBER)
    field->bytes = sp_cursor_take (cursor, field->value);

  return !cursor->failed && field->number > 0;
}

static gboolean
read_profile_field (SpCursor *cursor, Field *field)
{
  return read_field (cursor, field) &&
         (field->number >= N_TABLES || field->wire_type == WIRE_BYTES);
}

static gboolean
is_message (const Field *field)
{
  SpCursor cursor = sp_cursor_make (field->bytes, field->value);
  Field inner;

  while (sp_cursor_left (&cursor) > 0)
    if (!read_field (&cursor, &inner))
      return FALSE;

  return TRUE;
}

/* The format has no magic number, and plain text can parse as a few protobuf fields. But the tag of
 * a sample, and the first tag inside any other part, is a control character that text does not
 * contain.
 */
gboolean
sp_looks_like_pprof (const guint8 *head, gsize size)
{
  SpCursor cursor = sp_cursor_make (head, size);
  Field field;

  while (read_profile_field (&cursor, &field) && field.number < 32)
    if (field.number < SP_PPROF_STRINGS && field.value > 0)
      return is_message (&field) &&
             (field.number == SP_PPROF_SAMPLES || field.bytes[0] == 0x08 || field.bytes[0] == 0x10);

  return FALSE;
}

void
sp_pprof_file_set_damage (SpPprofFile *self, const char *format, ...)
{
  va_list args;

  if (self->damage != NULL)
    return;

  va_start (args, format);
  self->damage = g_strdup_vprintf (format, args);
  va_end (args);
}

static gboolean
refuse (SpInput *input, const char *reason, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "cannot read %s: %s",
               sp_input_get_name (input), reason);
  return FALSE;
}

static void
index_part (SpPprofFile *self, SpPprofField table, guint32 position)
{
  sp_pprof_auto ProtobufCMessage *part = sp_pprof_file_unpack (self, table, position);
  guint64 id;

  if (part == NULL)
    return;

  id = table == SP_PPROF_MAPPINGS    ? ((SpPprof__Mapping *) part)->id
       : table == SP_PPROF_LOCATIONS ? ((SpPprof__Location *) part)->id
                                     : ((SpPprof__Function *) part)->id;

  /* A profiler for .NET gives its functions no ids, and refers to them by their place in the list.
   */
  if (id == 0 && table == SP_PPROF_FUNCTIONS && self->n_without_id++ == position)
    id = position + 1;

  if (sp_id_map_lookup (&self->positions[table], id) != SP_ID_NONE)
    sp_pprof_file_set_damage (self, "%s %" G_GUINT64_FORMAT " is defined twice", kinds[table].noun,
                              id);
  else
    sp_id_map_insert (&self->positions[table], id, position);
}

static gboolean
find_parts (SpPprofFile *self, SpInput *input, GError **error)
{
  SpCursor cursor = sp_cursor_make (self->data->data, self->data->len);
  guint n_parts = 0;

  while (sp_cursor_left (&cursor) > 0)
    {
      guint offset = cursor.at - self->data->data;
      Field field;

      if (!read_profile_field (&cursor, &field))
        {
          sp_pprof_file_set_damage (self,
                                    cursor.failed ? "it is cut short in the field at byte %u"
                                                  : "it has an invalid field at byte %u",
                                    offset);
          break;
        }

      if (field.number < N_TABLES)
        {
          Part part = { field.bytes - self->data->data, field.value };

          if (part.size > MAX_PART_SIZE)
            return refuse (input, "one of its stacks or names takes over 1 MiB", error);
          if (++n_parts > MAX_PARTS)
            return refuse (input, "it has over 50 million samples, locations and names", error);
          if (!sp_array_has_room (self->tables[field.number], 1))
            return refuse (input, NO_ROOM, error);

          /* Move the string back by one byte, over its length, to make room for a final NUL. */
          if (field.number == SP_PPROF_STRINGS)
            {
              guint8 *text = self->data->data + --part.offset;

              memmove (text, field.bytes, part.size);
              text[part.size] = '\0';
            }

          g_array_append_val (self->tables[field.number], part);
        }
      else if (field.number < N_FIELDS && field.wire_type == WIRE_NUMBER)
        self->numbers[field.number] = field.value;
      else if (field.number == SP_PPROF_COMMENT && field.wire_type == WIRE_BYTES)
        {
          SpCursor comments = sp_cursor_make (field.bytes, field.value);

          self->numbers[field.number] = (gint64) sp_cursor_varint (&comments);
        }
    }

  for (SpPprofField table = SP_PPROF_MAPPINGS; table <= SP_PPROF_FUNCTIONS; table++)
    for (guint i = 0; i < self->tables[table]->len; i++)
      {
        if (!sp_id_map_try_reserve (&self->positions[table]))
          return refuse (input, NO_ROOM, error);
        index_part (self, table, i);
      }

  /* The reader keeps a few words for each of these. */
  return sp_has_room (32 * ((gsize) self->tables[SP_PPROF_MAPPINGS]->len +
                            self->tables[SP_PPROF_LOCATIONS]->len)) ||
         refuse (input, NO_ROOM, error);
}

SpPprofFile *
sp_pprof_file_read (SpInput *input, GError **error)
{
  g_autoptr (SpPprofFile) self = g_new0 (SpPprofFile, 1);

  for (guint i = 0; i < N_TABLES; i++)
    self->tables[i] = g_array_new (FALSE, FALSE, sizeof (Part));

  if ((self->data = sp_input_read_all (input, error)) == NULL)
    return NULL;

  self->damage = g_strdup (sp_input_get_damage (input));
  return find_parts (self, input, error) ? g_steal_pointer (&self) : NULL;
}

void
sp_pprof_file_free (SpPprofFile *self)
{
  for (guint i = 0; i < N_TABLES; i++)
    {
      g_array_unref (self->tables[i]);
      sp_id_map_clear (&self->positions[i]);
    }

  g_clear_pointer (&self->data, g_byte_array_unref);
  g_free (self->damage);
  g_free (self);
}

const char *
sp_pprof_file_get_damage (SpPprofFile *self)
{
  return self->damage;
}

gint64
sp_pprof_file_get_number (SpPprofFile *self, SpPprofField field)
{
  return self->numbers[field];
}

guint
sp_pprof_file_get_length (SpPprofFile *self, SpPprofField table)
{
  return self->tables[table]->len;
}

const char *
sp_pprof_file_get_string (SpPprofFile *self, gint64 index)
{
  GArray *strings = self->tables[SP_PPROF_STRINGS];

  if ((guint64) index < strings->len)
    {
      const char *text =
          (const char *) self->data->data + g_array_index (strings, Part, index).offset;

      return text[0] != '\0' ? text : NULL;
    }

  sp_pprof_file_set_damage (self, "string %" G_GINT64_FORMAT " is missing", index);
  return NULL;
}

guint32
sp_pprof_file_find (SpPprofFile *self, SpPprofField table, guint64 id)
{
  guint32 position = sp_id_map_lookup (&self->positions[table], id);

  if (position == SP_ID_NONE && (id != 0 || table == SP_PPROF_LOCATIONS))
    sp_pprof_file_set_damage (self, "%s %" G_GUINT64_FORMAT " is missing", kinds[table].noun, id);

  return position;
}

gpointer
sp_pprof_file_unpack (SpPprofFile *self, SpPprofField table, guint32 position)
{
  ProtobufCMessage *message;
  const Part *part;

  if (position >= self->tables[table]->len)
    return NULL;

  part = &g_array_index (self->tables[table], Part, position);
  message = protobuf_c_message_unpack (kinds[table].descriptor, NULL, part->size,
                                       self->data->data + part->offset);
  if (message == NULL)
    sp_pprof_file_set_damage (self, "the %s at byte %u is invalid", kinds[table].noun,
                              part->offset);

  return message;
}

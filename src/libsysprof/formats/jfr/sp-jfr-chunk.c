/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/jfr/sp-jfr-chunk-private.h"

#include "base/sp-limits.h"

#define HEADER_SIZE 68
#define MAX_NESTING 16
#define VALUES_PER_BYTE 512
#define EVENT_METADATA 0
#define EVENT_CONSTANTS 1

typedef enum
{
  STRING_NULL,
  STRING_EMPTY,
  STRING_POOLED,
  STRING_UTF8,
  STRING_CHARACTERS,
  STRING_LATIN1,
} StringEncoding;

typedef enum
{
  LAYOUT_FIELDS,
  LAYOUT_BYTE = 1,
  LAYOUT_FLOAT = 4,
  LAYOUT_DOUBLE = 8,
  LAYOUT_INTEGER,
  LAYOUT_STRING,
} Layout;

typedef struct
{
  const char *name;
  guint64 type;
  gboolean is_pooled;
  gboolean is_array;
} Field;

struct _SpJfrType
{
  const char *name;
  Layout layout;
  GArray *fields;
  SpIdMap constants; /* key → offset in the chunk */
};

static void
type_free (gpointer data)
{
  SpJfrType *type = data;

  g_array_unref (type->fields);
  sp_id_map_clear (&type->constants);
  g_free (type);
}

/* Unlike in LEB128, the ninth byte is the last, and has eight bits. */
static guint64
read_integer (SpCursor *in)
{
  guint64 value = 0;
  guint8 byte = 0x80;

  for (guint shift = 0; shift < 56 && (byte & 0x80); shift += 7)
    value |= (guint64) ((byte = sp_cursor_u8 (in)) & 0x7f) << shift;

  return byte & 0x80 ? value | (guint64) sp_cursor_u8 (in) << 56 : value;
}

static SpCursor
open_at (SpJfrChunk *self, const guint8 *at)
{
  return sp_cursor_make (at, self->events.end - at);
}

static SpJfrType *
find_type (SpJfrChunk *self, guint64 id)
{
  guint32 position = sp_id_map_lookup (&self->type_positions, id);

  return position != SP_ID_NONE ? self->types->pdata[position] : NULL;
}

static SpJfrValue
find_constant (SpJfrChunk *self, SpJfrType *type, guint64 key)
{
  guint32 offset = type != NULL ? sp_id_map_lookup (&type->constants, key) : SP_ID_NONE;

  return offset != SP_ID_NONE ? (SpJfrValue){ type, self->start + offset } : (SpJfrValue){ 0 };
}

static gboolean
spend (SpJfrChunk *self, SpCursor *in)
{
  self->failed |= in->failed || self->budget-- == 0;
  return !self->failed;
}

/* Appends a string to @text, if that is not NULL. Returns its key if it is in the pool, or else 0.
 */
static guint64
read_string (SpJfrChunk *self, SpCursor *in, GString *text)
{
  StringEncoding encoding = sp_cursor_u8 (in);
  guint64 length = encoding >= STRING_POOLED ? read_integer (in) : 0;
  gunichar first_half = 0;

  if (encoding == STRING_POOLED)
    return length;

  for (guint64 i = 0; i < length && spend (self, in); i++)
    {
      gunichar unit =
          encoding == STRING_CHARACTERS ? (guint16) read_integer (in) : sp_cursor_u8 (in);

      if (text == NULL || text->len > SP_MAX_NAME_LENGTH)
        continue;
      if (encoding == STRING_UTF8)
        g_string_append_c (text, (char) unit);
      else if (unit >> 10 == 0xd800 >> 10)
        first_half = 0x10000 + ((unit & 0x3ff) << 10);
      else
        g_string_append_unichar (text,
                                 unit >> 10 == 0xdc00 >> 10 ? first_half + (unit & 0x3ff) : unit);
    }

  return 0;
}

static void skip_field (SpJfrChunk *self, SpCursor *in, const Field *field, guint depth);

static void
skip_value (SpJfrChunk *self, SpCursor *in, const SpJfrType *type, guint depth)
{
  if (type == NULL || depth > MAX_NESTING)
    self->failed = TRUE;
  else if (type->layout == LAYOUT_INTEGER)
    read_integer (in);
  else if (type->layout == LAYOUT_STRING)
    read_string (self, in, NULL);
  else if (type->layout != LAYOUT_FIELDS)
    sp_cursor_take (in, type->layout);
  else
    for (guint i = 0; i < type->fields->len && spend (self, in); i++)
      skip_field (self, in, &g_array_index (type->fields, Field, i), depth + 1);
}

static void
skip_field (SpJfrChunk *self, SpCursor *in, const Field *field, guint depth)
{
  for (guint64 n = field->is_array ? read_integer (in) : 1; n > 0 && spend (self, in); n--)
    if (field->is_pooled)
      read_integer (in);
    else
      skip_value (self, in, find_type (self, field->type), depth);
}

static const Field *
seek_field (SpJfrChunk *self, SpJfrValue object, const char *name, SpCursor *in)
{
  *in = open_at (self, object.at ?: self->events.end);
  for (guint i = 0; object.type != NULL && i < object.type->fields->len && spend (self, in); i++)
    {
      const Field *field = &g_array_index (object.type->fields, Field, i);

      if (name == NULL || g_str_equal (field->name, name))
        return field;
      skip_field (self, in, field, 0);
    }

  return NULL;
}

static SpJfrValue
peek_item (SpJfrChunk *self, const Field *field, SpCursor in)
{
  SpJfrType *type = find_type (self, field->type);

  return field->is_pooled ? find_constant (self, type, read_integer (&in))
                          : (SpJfrValue){ type, in.at };
}

SpJfrValue
sp_jfr_get (SpJfrChunk *self, SpJfrValue object, const char *name)
{
  SpCursor in;
  const Field *field = seek_field (self, object, name, &in);

  return field != NULL && !field->is_array ? peek_item (self, field, in) : (SpJfrValue){ 0 };
}

void
sp_jfr_list (SpJfrChunk *self, SpJfrValue object, const char *name, GArray *items, guint limit)
{
  SpCursor in;
  const Field *field = seek_field (self, object, name, &in);

  for (guint64 n = field != NULL && field->is_array ? read_integer (&in) : 0;
       n > 0 && items->len < limit && spend (self, &in); n--)
    {
      SpJfrValue item = peek_item (self, field, in);

      g_array_append_val (items, item);
      skip_field (self, &in, &(Field){ NULL, field->type, field->is_pooled }, 0);
    }
}

gint64
sp_jfr_get_integer (SpJfrChunk *self, SpJfrValue object, const char *name)
{
  SpJfrValue value = sp_jfr_get (self, object, name);
  SpCursor in = open_at (self, value.at ?: self->events.end);

  if (value.type == NULL)
    return 0;

  return value.type->layout == LAYOUT_INTEGER ? (gint64) read_integer (&in)
         : value.type->layout == LAYOUT_BYTE  ? sp_cursor_u8 (&in)
                                              : 0;
}

char *
sp_jfr_get_text (SpJfrChunk *self, SpJfrValue object, const char *name)
{
  SpJfrValue value = sp_jfr_get (self, object, name);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < MAX_NESTING && value.type != NULL && text->len == 0; i++)
    if (value.type->layout == LAYOUT_STRING)
      {
        SpCursor in = open_at (self, value.at);
        guint64 key = read_string (self, &in, text);

        value = key != 0 ? find_constant (self, value.type, key) : (SpJfrValue){ 0 };
      }
    else
      value = sp_jfr_get (self, value, NULL);

  return text->len > 0 ? g_string_free (g_steal_pointer (&text), FALSE) : NULL;
}

const char *
sp_jfr_get_type_name (SpJfrValue value)
{
  return value.type != NULL ? value.type->name : "";
}

static const char *
read_reference (SpJfrChunk *self, SpCursor *in)
{
  guint64 index = read_integer (in);

  return index < self->strings->len ? self->strings->pdata[index] : "";
}

static SpJfrType *
add_type (SpJfrChunk *self, const char *name, guint64 id)
{
  static const char *const integers[] = { "short", "char", "int", "long", NULL };
  SpJfrType *type = g_new (SpJfrType, 1);

  *type = (SpJfrType){ name,
                       g_strv_contains (integers, name) ? LAYOUT_INTEGER
                       : g_str_equal (name, "byte") || g_str_equal (name, "boolean") ? LAYOUT_BYTE
                       : g_str_equal (name, "float")                                 ? LAYOUT_FLOAT
                       : g_str_equal (name, "double")                                ? LAYOUT_DOUBLE
                       : g_str_equal (name, "java.lang.String")                      ? LAYOUT_STRING
                                                                : LAYOUT_FIELDS,
                       g_array_new (FALSE, FALSE, sizeof (Field)) };
  if (find_type (self, id) == NULL)
    sp_id_map_insert (&self->type_positions, id, self->types->len);
  g_ptr_array_add (self->types, type);
  return type;
}

/* The metadata are a tree of elements with attributes, as in XML. */
static void
read_element (SpJfrChunk *self, SpCursor *in, SpJfrType *parent, guint depth)
{
  const char *kind = read_reference (self, in);
  Field field = { "" };
  guint64 id = 0;

  self->failed |= depth > MAX_NESTING;
  for (guint64 n = read_integer (in); n > 0 && spend (self, in); n--)
    {
      const char *key = read_reference (self, in), *value = read_reference (self, in);

      field.name = g_str_equal (key, "name") ? value : field.name;
      field.type = g_str_equal (key, "class") ? g_ascii_strtoull (value, NULL, 10) : field.type;
      id = g_str_equal (key, "id") ? g_ascii_strtoull (value, NULL, 10) : id;
      field.is_pooled |= g_str_equal (key, "constantPool") && g_str_equal (value, "true");
      field.is_array |= g_str_equal (key, "dimension") && g_str_equal (value, "1");
    }

  if (parent != NULL && g_str_equal (kind, "field"))
    g_array_append_val (parent->fields, field);

  parent = g_str_equal (kind, "class") ? add_type (self, field.name, id) : NULL;
  for (guint64 n = read_integer (in); n > 0 && spend (self, in); n--)
    read_element (self, in, parent, depth + 1);
}

/* Sets @body to what follows the size and the type of the next event. */
static gboolean
take_event (SpJfrChunk *self, SpCursor *in, guint64 *type, SpCursor *body)
{
  SpCursor head = *in;
  guint64 size = sp_cursor_left (in) > 0 ? read_integer (&head) : 0;

  if (sp_cursor_left (in) == 0 || self->failed)
    return FALSE;

  *type = read_integer (&head);
  sp_cursor_take (in, size);
  *body = sp_cursor_make (head.at, MAX (in->at - head.at, 0));
  self->failed |= in->at < head.at;
  return spend (self, in);
}

/* Both kinds of event begin with a time, a duration and one more number. */
static void
skip_preamble (SpCursor *in)
{
  for (guint i = 0; i < 3; i++)
    read_integer (in);
}

static void
read_metadata (SpJfrChunk *self, SpCursor in)
{
  guint64 type;

  if (!take_event (self, &(SpCursor){ in.at, in.end }, &type, &in) || type != EVENT_METADATA)
    {
      self->failed = TRUE;
      return;
    }

  skip_preamble (&in);
  for (guint64 n = read_integer (&in); n > 0 && spend (self, &in); n--)
    {
      GString *text = g_string_new (NULL);

      read_string (self, &in, text);
      g_ptr_array_add (self->strings, g_string_free (text, FALSE));
    }

  read_element (self, &in, NULL, 0);
}

static void
read_constants (SpJfrChunk *self, SpCursor in)
{
  skip_preamble (&in);
  sp_cursor_u8 (&in);

  for (guint64 n_pools = read_integer (&in); n_pools > 0 && spend (self, &in); n_pools--)
    {
      SpJfrType *type = find_type (self, read_integer (&in));

      for (guint64 n = read_integer (&in); n > 0 && spend (self, &in); n--)
        {
          guint64 key = read_integer (&in);

          if (type != NULL && sp_id_map_lookup (&type->constants, key) == SP_ID_NONE)
            sp_id_map_insert (&type->constants, key, in.at - self->start);
          skip_value (self, &in, type, 0);
        }
    }
}

const char *
sp_jfr_chunk_init (SpJfrChunk *self, SpCursor *file)
{
  SpCursor header = *file, body;
  guint64 size, metadata, type;
  guint16 version;

  *self = (SpJfrChunk){ .start = file->at,
                        .strings = g_ptr_array_new_with_free_func (g_free),
                        .types = g_ptr_array_new_with_free_func (type_free) };
  header.swap = G_BYTE_ORDER == G_LITTLE_ENDIAN;
  if (sp_cursor_u32 (&header) != 0x464c5200)
    return "a chunk is malformed";
  if ((version = sp_cursor_u16 (&header)) != 1 && version != 2)
    return "it is a flight recording from before Java 9, whose format is not known";

  sp_cursor_u16 (&header);
  size = sp_cursor_u64 (&header);
  sp_cursor_u64 (&header);
  metadata = sp_cursor_u64 (&header);
  self->start_nanoseconds = (gint64) sp_cursor_u64 (&header);
  sp_cursor_u64 (&header);
  self->start_ticks = (gint64) sp_cursor_u64 (&header);
  self->nanoseconds_per_tick = 1e9 / (double) (sp_cursor_u64 (&header) ?: 1);

  if (metadata < HEADER_SIZE || metadata >= size || sp_cursor_take (file, size) == NULL)
    return "a chunk is cut short, or was never finished";

  self->events = sp_cursor_make (self->start + HEADER_SIZE, size - HEADER_SIZE);
  self->budget = size * VALUES_PER_BYTE;
  read_metadata (self, open_at (self, self->start + metadata));
  for (SpCursor in = self->events; take_event (self, &in, &type, &body);)
    if (type == EVENT_CONSTANTS)
      read_constants (self, body);

  return self->failed ? "a chunk is malformed" : NULL;
}

void
sp_jfr_chunk_clear (SpJfrChunk *self)
{
  g_clear_pointer (&self->strings, g_ptr_array_unref);
  g_clear_pointer (&self->types, g_ptr_array_unref);
  sp_id_map_clear (&self->type_positions);
}

gboolean
sp_jfr_chunk_next_event (SpJfrChunk *self, SpJfrValue *event)
{
  SpCursor body;
  guint64 type;

  if (!take_event (self, &self->events, &type, &body))
    return FALSE;

  *event = (SpJfrValue){ type > EVENT_CONSTANTS ? find_type (self, type) : NULL, body.at };
  return TRUE;
}

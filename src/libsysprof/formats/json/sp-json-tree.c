/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/json/sp-json-tree-private.h"

#include <yajl/yajl_parse.h>

#include "base/sp-array-private.h"
#include "base/sp-limits.h"
#include "base/sp-room-private.h"

#define MAX_VALUES 200000000
#define MAX_NESTING (2 * SP_MAX_STACK_DEPTH + 8)
#define MAX_KEYS_SEARCHED 256
#define BLOCK_VALUES 65536

struct _SpJsonTree
{
  GStringChunk *strings;
  GPtrArray *blocks;
  SpJsonValue *room; /* what is left of the last block */
  gsize n_room;

  GArray *pending; /* the items of the containers that are open, each after its container */
  GArray *open;    /* guint: the positions of those containers */
  GString *text;
  gsize n_values;
  const char *refusal;
};

static int
refuse (SpJsonTree *self, const char *reason)
{
  self->refusal = reason;
  return FALSE;
}

static int
add (SpJsonTree *self, SpJsonValue value)
{
  if (++self->n_values > MAX_VALUES)
    return refuse (self, "it has more than 200 million values");

  return sp_array_try_append (self->pending, &value, sizeof value) ||
         refuse (self, "it does not fit in memory");
}

static int
on_null (void *self)
{
  return add (self, (SpJsonValue){ SP_JSON_NULL });
}

static int
on_boolean (void *self, int value)
{
  return add (self, (SpJsonValue){ SP_JSON_NUMBER, .number = value });
}

static const char *
terminate (SpJsonTree *self, const char *text, gsize length)
{
  return g_string_append_len (g_string_truncate (self->text, 0), text,
                              (gssize) MIN (length, SP_MAX_NAME_LENGTH + 1))
      ->str;
}

static int
on_number (void *self, const char *text, size_t length)
{
  return add (self, (SpJsonValue){ SP_JSON_NUMBER, .number = g_ascii_strtod (
                                                       terminate (self, text, length), NULL) });
}

static int
on_string (void *data, const unsigned char *text, size_t length)
{
  SpJsonTree *self = data;

  return add (self,
              (SpJsonValue){ SP_JSON_STRING,
                             .text = g_string_chunk_insert_const (
                                 self->strings, terminate (self, (const char *) text, length)) });
}

static int
open_container (SpJsonTree *self, SpJsonType type)
{
  if (self->open->len == MAX_NESTING)
    return refuse (self, "its values are nested too deeply");
  if (!add (self, (SpJsonValue){ type }))
    return FALSE;

  g_array_append_vals (self->open, &(guint){ self->pending->len - 1 }, 1);
  return TRUE;
}

static int
on_object (void *self)
{
  return open_container (self, SP_JSON_OBJECT);
}

static int
on_array (void *self)
{
  return open_container (self, SP_JSON_ARRAY);
}

static int
on_end (void *data)
{
  SpJsonTree *self = data;
  guint position = g_array_index (self->open, guint, self->open->len - 1);
  SpJsonValue *container = &g_array_index (self->pending, SpJsonValue, position);
  guint length = self->pending->len - position - 1;

  if (self->room == NULL || length > self->n_room)
    {
      self->n_room = MAX (length, BLOCK_VALUES);
      if ((self->room = g_try_new (SpJsonValue, self->n_room)) == NULL)
        return refuse (self, "it does not fit in memory");
      g_ptr_array_add (self->blocks, self->room);
    }

  container->length = length;
  container->items = memcpy (self->room, container + 1, length * sizeof *container);
  self->room += length;
  self->n_room -= length;
  g_array_set_size (self->pending, position + 1);
  g_array_set_size (self->open, self->open->len - 1);
  return TRUE;
}

/* Returns FALSE if the input cannot be read. Sets @damage if it is not whole JSON. */
static gboolean
parse (SpJsonTree *self, yajl_handle parser, SpInput *input, char **damage, GError **error)
{
  guint64 offset = 0;
  const guint8 *data;
  gsize size;

  for (; (data = sp_input_peek (input, &size, error)) != NULL && size > 0; offset += size)
    {
      gsize mark = offset == 0 && size >= 3 && memcmp (data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

      if (offset > SP_MAX_EMBEDDED_FILE_SIZE * G_GUINT64_CONSTANT (2))
        return !refuse (self, "a JSON file can be at most 2 GiB once inflated");
      if (!sp_has_room (8 * SP_INPUT_WINDOW + self->n_values))
        return !refuse (self, "it does not fit in memory");

      if (yajl_parse (parser, data + mark, size - mark) != yajl_status_ok)
        {
          *damage = g_strdup_printf ("its JSON is malformed at byte %" G_GUINT64_FORMAT,
                                     offset + mark + yajl_get_bytes_consumed (parser));
          return TRUE;
        }

      sp_input_skip (input, size);
    }

  /* The format of traces lets their outermost list stay open. */
  if (self->open->len > 1 || (self->open->len == 1 &&
                              g_array_index (self->pending, SpJsonValue, 0).type == SP_JSON_OBJECT))
    *damage = g_strdup_printf ("its JSON is cut short at byte %" G_GUINT64_FORMAT, offset);
  return data != NULL;
}

SpJsonTree *
sp_json_tree_read (SpInput *input, char **damage, GError **error)
{
  static const yajl_callbacks callbacks = { on_null,   on_boolean, NULL,      NULL,
                                            on_number, on_string,  on_object, on_string,
                                            on_end,    on_array,   on_end };
  g_autoptr (SpJsonTree) self = g_new (SpJsonTree, 1);
  yajl_handle parser = yajl_alloc (&callbacks, NULL, self);
  gboolean was_read;

  *self = (SpJsonTree){ g_string_chunk_new (1 << 16), g_ptr_array_new_with_free_func (g_free),
                        .pending = g_array_new (FALSE, FALSE, sizeof (SpJsonValue)),
                        .open = g_array_new (FALSE, FALSE, sizeof (guint)),
                        .text = g_string_new (NULL) };
  yajl_config (parser, yajl_dont_validate_strings, 1);
  was_read = parse (self, parser, input, damage, error);
  yajl_free (parser);

  while (self->refusal == NULL && self->open->len > 0)
    on_end (self);

  if (was_read && self->refusal != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "cannot read %s: %s",
                 sp_input_get_name (input), self->refusal);
  return was_read && self->refusal == NULL ? g_steal_pointer (&self) : NULL;
}

void
sp_json_tree_free (SpJsonTree *self)
{
  g_string_chunk_free (self->strings);
  g_ptr_array_unref (self->blocks);
  g_array_unref (self->pending);
  g_array_unref (self->open);
  g_string_free (self->text, TRUE);
  g_free (self);
}

const SpJsonValue *
sp_json_tree_get_root (SpJsonTree *self)
{
  return self->pending->len > 0 ? (const SpJsonValue *) self->pending->data : NULL;
}

const SpJsonValue *
sp_json_get (const SpJsonValue *object, const char *key)
{
  if (object == NULL || object->type != SP_JSON_OBJECT)
    return NULL;

  for (guint i = 0; i + 1 < MIN (object->length, 2 * MAX_KEYS_SEARCHED); i += 2)
    if (object->items[i].text[0] == key[0] && strcmp (object->items[i].text, key) == 0)
      return object->items[i + 1].type != SP_JSON_NULL ? &object->items[i + 1] : NULL;

  return NULL;
}

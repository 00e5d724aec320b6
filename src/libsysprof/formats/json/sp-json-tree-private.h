/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/named/sp-named-profile-private.h"

/* A whole JSON file in memory, at 16 bytes for each value and each key. */

typedef enum
{
  SP_JSON_NULL,
  SP_JSON_NUMBER, /* also true and false */
  SP_JSON_STRING,
  SP_JSON_ARRAY,
  SP_JSON_OBJECT,
} SpJsonType;

typedef struct _SpJsonValue
{
  SpJsonType type;
  guint32 length;
  union
  {
    double number;
    const char *text;
    const struct _SpJsonValue *items; /* an object has its keys and values in turn */
  };
} SpJsonValue;

typedef struct _SpJsonTree SpJsonTree;

/* If the text breaks off, the tree has the items before that, and @damage says where. Free that. */
SpJsonTree *sp_json_tree_read (SpInput *input, char **damage, GError **error);
void sp_json_tree_free (SpJsonTree *self);
const SpJsonValue *sp_json_tree_get_root (SpJsonTree *self);

/* These take NULL, and a value of another type, for one that is missing. */

const SpJsonValue *sp_json_get (const SpJsonValue *object, const char *key);

static inline guint
sp_json_length (const SpJsonValue *array)
{
  return array != NULL && array->type == SP_JSON_ARRAY ? array->length : 0;
}

static inline const SpJsonValue *
sp_json_at (const SpJsonValue *array, gint64 index)
{
  return index >= 0 && index < sp_json_length (array) ? &array->items[index] : NULL;
}

static inline const char *
sp_json_text (const SpJsonValue *value)
{
  return value != NULL && value->type == SP_JSON_STRING ? value->text : NULL;
}

/* Ids are often written as strings, so those are read as numbers too. */
static inline double
sp_json_number (const SpJsonValue *value, double fallback)
{
  if (sp_json_text (value) != NULL)
    return g_ascii_isdigit (*value->text) ? g_ascii_strtod (value->text, NULL) : fallback;

  return value != NULL && value->type == SP_JSON_NUMBER ? value->number : fallback;
}

/* -1 if it is missing. */
static inline gint64
sp_json_integer (const SpJsonValue *value)
{
  return sp_round (sp_json_number (value, -1));
}

#define sp_json_get_text(object, key) sp_json_text (sp_json_get (object, key))
#define sp_json_get_integer(object, key) sp_json_integer (sp_json_get (object, key))
#define sp_json_get_number(object, key) sp_json_number (sp_json_get (object, key), 0)

#define SP_JSON_FOREACH(item, array, profile)                                             \
  for (const SpJsonValue *item##_array = (array), *(item) = sp_json_at (item##_array, 0); \
       (item) != NULL && sp_named_profile_check (profile);                                \
       (item) = sp_json_at (item##_array, (item) -item##_array->items + 1))

/* The readers of each dialect. */
void sp_read_cpuprofile (SpNamedProfile *profile, const SpJsonValue *root);
void sp_read_heapprofile (SpNamedProfile *profile, const SpJsonValue *root);
void sp_read_chrome_trace (SpNamedProfile *profile, const SpJsonValue *root);
void sp_read_speedscope (SpNamedProfile *profile, const SpJsonValue *root);
void sp_read_firefox (SpNamedProfile *profile, const SpJsonValue *root);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpJsonTree, sp_json_tree_free)

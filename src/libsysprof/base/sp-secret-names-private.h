/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The syntax in which the name of a setting appears. */
typedef enum
{
  SP_NAME_ASSIGNED,  /* NAME=VALUE or --NAME=VALUE */
  SP_NAME_IN_URL,    /* ?NAME=VALUE */
  SP_NAME_AS_OPTION, /* --NAME VALUE, where it may also be a flag that takes no value */
  SP_NAME_AS_LABEL,  /* NAME: VALUE, as in an HTTP header or in JSON */
} SpNameUse;

typedef enum
{
  SP_SECRECY_NONE,
  SP_SECRECY_LIKELY, /* such as "key", which also names sort columns and files */
  SP_SECRECY_CERTAIN,
} SpSecrecy;

/* How sure it is that the @length bytes at @name are the name of a credential. */
SpSecrecy sp_name_get_secrecy (const char *name, gsize length, SpNameUse use);

/* Whether the @length bytes at @value are a credential, given the @secrecy of their name. */
gboolean sp_value_is_secret (const char *value, gsize length, SpSecrecy secrecy);

/* Whether the @length bytes at @word are one of the space-separated @words, in any case. */
gboolean sp_word_is_one_of (const char *word, gsize length, const char *words);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/store/sp-store.h"

/* See docs/always-on.md for the format. */
#define SP_STORE_MARKER "sysprof-store"
#define SP_STORE_FIRST_LINE "sysprof-sp store 1\n"
#define SP_STORE_BOOKMARK_PREFIX SP_STORE_MARKER ".bookmark-"

/* Keys of a profile's metadata. */
#define SP_STORE_KEY_HOST "hostname"
#define SP_STORE_KEY_LABEL "label"
#define SP_STORE_KEY_FILTER "binary-filter"

typedef struct
{
  SpStoreEntry item;
  gint64 steady_time; /* in milliseconds, by a clock that nobody can set */
  char *name;
} SpStoreFile;

struct _SpStore
{
  GObject parent_instance;

  char *path;
  int fd;
};

/* The name for a file with these fields. */
char *sp_store_file_format_name (const SpStoreFile *self);

/* NULL if @name is not that of a raw capture or profile. */
SpStoreFile *sp_store_file_parse_name (const char *name);

/* The highest serial of any bookmark. */
guint64 sp_store_find_last_bookmark (SpStore *self);

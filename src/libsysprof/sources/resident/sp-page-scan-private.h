/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#define SP_CHUNK_PAGES 64

typedef enum
{
  SP_PAGES_ANONYMOUS,
  SP_PAGES_FILE,     /* shared memory too */
  SP_PAGES_RECORDER, /* our rings and preloaded modules */
  SP_N_PAGE_KINDS,
} SpPageKind;

/* The resident pages of one kind in an aligned stretch of SP_CHUNK_PAGES pages. */
typedef struct
{
  guint64 key;     /* see sp_chunk_make_key() */
  guint64 present; /* a bit for each page */
  /* Those of @present that are the process's own. The others are the kernel's page of zeroes, or
   * are shared with another process since a fork.
   */
  guint64 own;
  guint64 mapping; /* the start of the one that its first page is in */
} SpChunk;

static inline guint64
sp_chunk_make_key (guint64 page, SpPageKind kind)
{
  return page / SP_CHUNK_PAGES * SP_N_PAGE_KINDS + kind;
}

static inline SpPageKind
sp_chunk_get_kind (guint64 key)
{
  return key % SP_N_PAGE_KINDS;
}

/* Orders any struct that begins with a chunk's key. */
static inline int
sp_chunk_compare (gconstpointer a, gconstpointer b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) -
         (*(const guint64 *) a < *(const guint64 *) b);
}

/* Lists the SpChunk that have resident pages, in order of their keys. @tid is a living thread of a
 * process that has about @resident bytes. The process is not stopped. If its page tables may not be
 * read, the list is empty.
 */
GArray *sp_scan_pages (gint32 tid, gint64 resident);

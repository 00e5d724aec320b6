/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "binary/sp-range-index-private.h"

/* The memory of a process that stands still. Only pages that the process has written to can hold a
 * pointer, so no other is ever read. That also keeps a search from making the process larger, and
 * from touching a device.
 */
typedef struct _SpAddressSpace SpAddressSpace;

/* The unit of reading. A real page is a multiple of it. */
#define SP_PAGE_SIZE ((guint64) 4096)

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 inode;
  char *path;
  gboolean is_accessible;
  gboolean is_writable;
} SpRegion;

SpAddressSpace *sp_address_space_new (gint32 pid, GError **error);
void sp_address_space_free (SpAddressSpace *self);

/* Every mapping, as an SpRegion, in order of address. */
const GArray *sp_address_space_get_regions (const SpAddressSpace *self);
const SpRegion *sp_address_space_find_region (const SpAddressSpace *self, guint64 address);

/* The pages that can hold pointers, in ranges that are sorted and do not overlap. */
const SpRangeIndex *sp_address_space_get_data (const SpAddressSpace *self);

/* The words of the page that holds @address, until the next call. NULL if it is not among the data.
 */
const guint64 *sp_address_space_read_page (SpAddressSpace *self, guint64 address);

/* Whether every read has succeeded, and the process still has its memory. */
gboolean sp_address_space_is_intact (SpAddressSpace *self);

/* Gives 0 outside the data. */
static inline guint64
sp_address_space_read_word (SpAddressSpace *self, guint64 address)
{
  const guint64 *page = sp_address_space_read_page (self, address);

  return page != NULL ? page[address % SP_PAGE_SIZE / 8] : 0;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpAddressSpace, sp_address_space_free)

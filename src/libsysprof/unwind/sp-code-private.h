/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-private.h"

/* A small cache of a binary's instruction bytes. Initialize it with only @binary set. */
typedef struct
{
  SpBinary *binary;
  guint64 start;
  gsize size;
  guint8 bytes[256];
} SpCode;

/* The bytes at @vaddr, valid until the next call, or NULL if there are none. Sets @size to how
 * many there are, at most @wanted, which must not exceed 64.
 */
const guint8 *sp_code_peek (SpCode *self, guint64 vaddr, gsize wanted, gsize *size);

/* Whether the bytes at @vaddr are @pattern, written as in "0f 05 ?? c3". */
gboolean sp_code_matches (SpCode *self, guint64 vaddr, const char *pattern);

/* The little-endian word at @vaddr, or 0. */
guint32 sp_code_get_word (SpCode *self, guint64 vaddr);

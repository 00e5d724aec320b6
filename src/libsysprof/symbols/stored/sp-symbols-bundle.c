/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-limits.h"
#include "symbols/sp-name-set-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

struct _SpSymbolsBundle
{
  GBytes *bytes;
  const char *data;
  gsize size;
  gsize n_records;
  gboolean swap;

  GStringChunk *strings;
  GHashTable *names; /* position to valid text */
};

static SpBundleRecord
get_record (const SpSymbolsBundle *self, gsize index)
{
  SpBundleRecord record;

  memcpy (&record, self->data + index * sizeof record, sizeof record);
  if (self->swap)
    {
      record.start = GUINT64_SWAP_LE_BE (record.start);
      record.end = GUINT64_SWAP_LE_BE (record.end);
      record.pid = GUINT32_SWAP_LE_BE (record.pid);
      record.name = GUINT32_SWAP_LE_BE (record.name);
    }

  return record;
}

static gboolean
has_name (const SpSymbolsBundle *self, const SpBundleRecord *record)
{
  return record->name >= (self->n_records + 1) * sizeof (SpBundleRecord) &&
         record->name < self->size;
}

static gsize
count_named (const SpSymbolsBundle *self)
{
  gsize count = 0;

  for (gsize i = 0; i < MIN (self->n_records, 256); i++)
    {
      SpBundleRecord record = get_record (self, i);

      count += has_name (self, &record);
    }

  return count;
}

SpSymbolsBundle *
sp_symbols_bundle_new (GBytes *bytes, GError **error)
{
  static const SpBundleRecord terminator;
  g_autoptr (SpSymbolsBundle) self = g_new0 (SpSymbolsBundle, 1);
  gsize position = 0, n_named;

  self->bytes = g_bytes_ref (bytes);
  self->data = g_bytes_get_data (bytes, &self->size);
  self->strings = g_string_chunk_new (16384);
  self->names = g_hash_table_new (NULL, NULL);

  while (position + sizeof (SpBundleRecord) <= self->size &&
         memcmp (self->data + position, &terminator, sizeof (SpBundleRecord)) != 0)
    position += sizeof (SpBundleRecord);

  if (position + sizeof (SpBundleRecord) > self->size || self->data[self->size - 1] != '\0')
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "the file " SP_SYMBOLS_BUNDLE_PATH " in the capture is damaged");
      return NULL;
    }

  self->n_records = position / sizeof (SpBundleRecord);

  /* The bundle does not state its byte order. Choose the one in which more name offsets point into
   * the strings.
   */
  n_named = count_named (self);
  self->swap = TRUE;
  self->swap = count_named (self) > n_named;

  return g_steal_pointer (&self);
}

void
sp_symbols_bundle_free (SpSymbolsBundle *self)
{
  g_bytes_unref (self->bytes);
  g_string_chunk_free (self->strings);
  g_hash_table_unref (self->names);
  g_free (self);
}

/* Whether @name is a placeholder, which GNOME Sysprof or our own writer stores for an address that
 * has no name, or several.
 */
static gboolean
is_placeholder (const char *name)
{
  const char *plus = strrchr (name, '+');

  return g_ascii_strncasecmp (name, "In file ", strlen ("In file ")) == 0 ||
         g_str_equal (name, SP_BUNDLE_AMBIGUOUS_NAME) ||
         (plus != NULL && g_str_has_prefix (plus, "+0x") &&
          plus[3 + strspn (plus + 3, "0123456789abcdef")] == '\0');
}

const char *
sp_symbols_bundle_lookup (SpSymbolsBundle *self, gint32 pid, guint64 address, guint64 *start)
{
  gsize low = 0, high = self->n_records;
  const char *name;
  SpBundleRecord record;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      record = get_record (self, middle);
      if (record.pid < (guint32) pid || (record.pid == (guint32) pid && record.start <= address))
        low = middle + 1;
      else
        high = middle;
    }

  if (low == 0)
    return NULL;

  /* Treat the end as inclusive even where it was written as exclusive. If a function ends in a
   * call, the return address equals its end.
   */
  record = get_record (self, low - 1);
  if (record.pid != (guint32) pid || address > record.end || !has_name (self, &record))
    return NULL;

  if (!g_hash_table_lookup_extended (self->names, GUINT_TO_POINTER (record.name), NULL,
                                     (gpointer *) &name))
    {
      const char *text = self->data + record.name;

      name = sp_name_store (self->strings, text, strnlen (text, SP_MAX_NAME_LENGTH + 4));
      if (name != NULL && is_placeholder (name))
        name = NULL;
      g_hash_table_insert (self->names, GUINT_TO_POINTER (record.name), (char *) name);
    }

  *start = record.start;
  return name;
}

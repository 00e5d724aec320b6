/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "symbols/sp-location-private.h"

/* The time of a name that holds from the start. */
#define SP_NAME_ALWAYS 0

/* The name that one offset of a module has from the time @since on. */
typedef struct
{
  guint64 offset;
  gint64 since;
  SpResolvedOffset name; /* its frames are in SpNameSet.frames */
  guint32 previous;      /* the entry added before it for this offset, or SP_ID_NONE */
} SpNameEntry;

/* A process, known by its pid and a moment of its life. */
typedef struct
{
  gint32 pid;
  gint64 time;
} SpNameScope;

/* Names for offsets of one module. The strings of the frames are borrowed. */
typedef struct
{
  /* NULL for addresses outside every mapping. */
  const SpModule *module;
  /* SpNameScope: the processes that the names are for, or none for all. */
  GArray *scopes;
  SpModuleStatus status;
  GPtrArray *notices;

  GArray *entries;
  GArray *frames;
  SpIdMap latest; /* offset to entry */
} SpNameSet;

SpNameSet *sp_name_set_new (const SpModule *module);
void sp_name_set_free (SpNameSet *self);

/* Appends a copy of @location's offset, function and frames. */
void sp_name_set_add (SpNameSet *self, gint64 since, const SpLocation *location);

/* Appends an entry for code of @size bytes at @start that has a name and nothing else. */
void sp_name_set_add_symbol (SpNameSet *self,
                             guint64 offset,
                             const char *function,
                             guint64 start,
                             guint64 size);

/* Looks up @offsets in @binary and adds their names, with the binary's status and notices. @inlines
 * says whether the binary was opened with inlined functions enabled. Returns FALSE if it was
 * cancelled.
 */
gboolean sp_name_set_add_binary (SpNameSet *self,
                                 SpBinary *binary,
                                 gboolean inlines,
                                 const guint64 *offsets,
                                 guint n_offsets,
                                 GCancellable *cancellable);

/* Adds a notice unless it is there already. File names in it may be in any encoding. */
void sp_name_set_add_notice (SpNameSet *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets the status that corresponds to @error. Every error except a missing file also adds a notice.
 */
void sp_name_set_fail (SpNameSet *self, const GError *error);

static inline const SpNameEntry *
sp_name_set_get_entry (const SpNameSet *self, guint32 index)
{
  return index != SP_ID_NONE ? &g_array_index (self->entries, SpNameEntry, index) : NULL;
}

/* The entry that was added last for @offset, or NULL. @self may be NULL. */
static inline const SpNameEntry *
sp_name_set_lookup (const SpNameSet *self, guint64 offset)
{
  return self != NULL ? sp_name_set_get_entry (self, sp_id_map_lookup (&self->latest, offset))
                      : NULL;
}

/* Fills in the function and frames of @location from @entry. The frames are valid until the set
 * next changes.
 */
void sp_name_set_fill (const SpNameSet *self, const SpNameEntry *entry, SpLocation *location);

/* Copies untrusted text into @strings as valid UTF-8 of at most SP_MAX_NAME_LENGTH bytes. Returns
 * NULL if there is no text.
 */
const char *sp_name_store (GStringChunk *strings, const char *text, gsize length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpNameSet, sp_name_set_free)

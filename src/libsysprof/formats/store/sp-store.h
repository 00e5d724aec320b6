/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-progress.h"
#include "document/sp-document.h"

G_BEGIN_DECLS

/**
 * SpStoreEntry:
 * @id: 16 hexadecimal digits, drawn at random for each collection
 * @tag: (nullable): that of a one-shot collection, or %NULL for a periodic one
 * @serial: counts up as files are written, whatever the clock does
 * @start: when the collection began, in microseconds since 1970
 * @size: of its file, in bytes
 * @is_raw: whether it is a raw capture that has yet to become a profile
 *
 * One file of a store. Later versions may add fields at the end, so never copy or allocate one.
 */
typedef struct
{
  const char *id;
  const char *tag;
  guint64 serial;
  gint64 start;
  guint64 size;
  gboolean is_raw;
} SpStoreEntry;

#define SP_TYPE_STORE_ENTRY (sp_store_entry_get_type ())

SP_EXPORT GType sp_store_entry_get_type (void);
SP_EXPORT SpStoreEntry *sp_store_entry_ref (SpStoreEntry *self);
SP_EXPORT void sp_store_entry_unref (SpStoreEntry *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpStoreEntry, sp_store_entry_unref)

/**
 * SP_STORE_KEY_PARTIAL_LABEL:
 *
 * The metadata of merged profiles has this key for each `KEY=VALUE` that only some of them have.
 */
#define SP_STORE_KEY_PARTIAL_LABEL "label-of-some"

/**
 * SpStoreFilter:
 * @since: takes the profiles that began then or later, in microseconds since 1970
 * @until: and before then
 * @tag: (nullable): the tag that they must have
 * @labels: (nullable) (array zero-terminated=1): `KEY=VALUE` strings that they must all have. The
 *   key `host` is for the machine's name
 *
 * Which profiles to take.
 */
typedef struct
{
  gint64 since;
  gint64 until;
  const char *tag;
  const char *const *labels;
} SpStoreFilter;

#define SP_TYPE_STORE (sp_store_get_type ())

/**
 * SpStore:
 *
 * The directory that a [class@Scheduler] collects into. Any number of processes may read it while
 * one writes, and any thread may use this object.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpStore, sp_store, SP, STORE, GObject)

SP_EXPORT SpStore *sp_store_new (const char *path, GError **error);
SP_EXPORT GPtrArray *sp_store_list (SpStore *self);

SP_EXPORT SpDocument *
sp_store_load (SpStore *self, SpStoreEntry *entry, GCancellable *cancellable, GError **error);

SP_EXPORT SpDocument *sp_store_merge (SpStore *self,
                                      GPtrArray *entries,
                                      const char *const *labels,
                                      GCancellable *cancellable,
                                      SpProgressFunc progress,
                                      gpointer progress_data,
                                      GError **error);

SP_EXPORT SpDocument *sp_store_select (SpStore *self,
                                       const SpStoreFilter *filter,
                                       const SpStoreFilter *except,
                                       GCancellable *cancellable,
                                       SpProgressFunc progress,
                                       gpointer progress_data,
                                       GError **error);

SP_EXPORT guint64 sp_store_get_bookmark (SpStore *self, const char *name);
SP_EXPORT gboolean sp_store_set_bookmark (SpStore *self,
                                          const char *name,
                                          guint64 serial,
                                          GError **error);

G_END_DECLS

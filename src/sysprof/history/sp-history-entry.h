/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* One run on disk: a private folder with `run.ini`, and a capture for each repeat. While an app has
 * the run open, it holds a shared lock on the folder. Signal: "changed" ().
 */
#define SP_TYPE_HISTORY_ENTRY (sp_history_entry_get_type ())
G_DECLARE_FINAL_TYPE (SpHistoryEntry, sp_history_entry, SP, HISTORY_ENTRY, GObject)

struct _SpHistoryEntry
{
  GObject parent_instance;

  char *folder;
  int lock; /* -1 unless it is held */
  guint n_holders;

  gint64 date; /* in microseconds since 1970 */
  char *title;
  char *description;
  char *name; /* the user's, or "" */
  GVariant *choices;
  gboolean is_pinned;
  gboolean has_ended; /* in order */
};

/* Reads `run.ini` anew. An entry that is damaged gets a date and a title all the same. */
SpHistoryEntry *sp_history_entry_new (const char *folder);
void sp_history_entry_reload (SpHistoryEntry *self);
gboolean sp_history_entry_save (SpHistoryEntry *self, GError **error);

/* Keeps it from being dropped, by this app or another, until it is released as often. */
void sp_history_entry_hold (SpHistoryEntry *self);
void sp_history_entry_release (SpHistoryEntry *self);
gboolean sp_history_entry_is_in_use (SpHistoryEntry *self);

/* The capture of a repeat, counted from 0. A later repeat has its name only once it @is_whole. */
char *sp_history_entry_dup_capture_path (SpHistoryEntry *self, guint repeat, gboolean is_whole);

guint64 sp_history_entry_measure (SpHistoryEntry *self);
void sp_history_entry_delete_files (SpHistoryEntry *self);

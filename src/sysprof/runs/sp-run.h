/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "history/sp-history-entry.h"
#include "runs/sp-recipe.h"
#include "runs/sp-terminal.h"

/* Some windows of a collector's store. */
typedef struct
{
  gint64 since; /* in microseconds since 1970 */
  gint64 until;
  char *label; /* nullable */
} SpWindowChoice;

/* One profile that the app holds: a recording that it made, now or earlier, or a file that it
 * opened. */
#define SP_TYPE_RUN (sp_run_get_type ())
G_DECLARE_FINAL_TYPE (SpRun, sp_run, SP, RUN, GObject)

struct _SpRun
{
  GObject parent_instance;

  GFile *file;          /* NULL until a recording is saved */
  SpDocument *document; /* NULL until it is loaded */
  GError *load_error;   /* why there is no document */

  guint number; /* counts the runs of a tab from 1 */

  /* For recordings. */
  SpHistoryEntry *entry;    /* held; NULL if the history cannot be written */
  GPtrArray *captures;      /* of SpCaptureReader: one for each repeat */
  guint n_repeats;          /* how often to record it; at least 1 */
  gboolean was_interrupted; /* by the end of the app that recorded it */

  /* For those of this tab. */
  SpRecipe *recipe;
  SpTerminal *terminal; /* NULL if no output is collected */
  GError *failure;      /* what ended the recording early */
  int wait_status;      /* of a command that ended by itself, or else 0 */

  SpSymbolOptions *symbols; /* NULL to follow the flags or the preferences */

  /* For a side of a comparison within a store. The baseline has no window of the other side. */
  char *side_name;
  SpDiffSide side;
  SpWindowChoice choices[2];
};

SpRun *sp_run_new_for_recipe (SpRecipe *recipe, guint number, guint n_repeats);

SpRun *sp_run_new_for_entry (SpHistoryEntry *entry);

/* Without @symbols, names are looked for where the preferences say. */
SpRun *sp_run_new_for_file (GFile *file, SpSymbolOptions *symbols);

SpRun *sp_run_new_for_windows (GFile *store,
                               const SpWindowChoice choices[2],
                               SpDiffSide side,
                               const char *name);

char *sp_run_dup_name (SpRun *self);

/* Whether the user has named it or its file, so that it needs no number. */
gboolean sp_run_has_own_name (SpRun *self);

/* What to show on the start page to record it again, or NULL if that is not known. */
GVariant *sp_run_dup_choices (SpRun *self);

/* Whether closing its tab would lose it. */
gboolean sp_run_is_only_in_memory (SpRun *self);

/* A name that also tells the runs of one recipe apart. */
char *sp_run_dup_label (SpRun *self);

/* Such as "4.2 s · 4,180 samples" or "10 × 420 ms · 4,180 samples", or "" before it is loaded. */
char *sp_run_dup_summary (SpRun *self);

/* A name for a file made from the run, ending in @suffix. */
char *sp_run_suggest_file_name (SpRun *self, const char *suffix);

/* Where names, binaries and source files are looked for: as the command line says, or else as
 * the preferences do.
 */
SpSymbolOptions *sp_run_dup_symbol_options (SpRun *self);

/* Sets the document or the load error. @progress is not called once @cancellable is cancelled. */
void sp_run_load (SpRun *self,
                  SpProgressFunc progress,
                  gpointer progress_data,
                  GCancellable *cancellable,
                  GAsyncReadyCallback callback,
                  gpointer data);

/* Writes the whole capture, and makes @file the run's own. */
void sp_run_save (SpRun *self, GFile *file, GAsyncReadyCallback callback, gpointer data);

/* Finishes either of the above. */
gboolean sp_run_finish (SpRun *self, GAsyncResult *result, GError **error);

/* The path of @file, or NULL and an error that says it has none. */
const char *sp_require_local_path (GFile *file, GError **error);

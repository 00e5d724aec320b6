/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-store-private.h"
#include "document/sp-document-private.h"
#include "formats/sp-format-private.h"

/* Builds a document from a format that has names instead of addresses. As with the builder, no call
 * fails: the first failure is kept for the end. Text may be NULL wherever it is not known.
 */
typedef struct
{
  const SpImport *import;
  SpDocumentBuilder *builder;
  GHashTable *ids; /* a description of a process, thread or metric → its id + 1 */
  GArray *depths;  /* guint16, by stack */
  guint n_checks;
  SpBinaryStore *store; /* made on first use, and so is the next */
  GHashTable *binaries; /* a build ID → its SpBinary, or NULL if that was not found */
  GError *error;
} SpNamedProfile;

SpNamedProfile sp_named_profile_make (const SpImport *import, const char *format);
void sp_named_profile_clear (SpNamedProfile *self);

/* Whether to go on. Call it for each item of a loop whose length the file decides. */
gboolean sp_named_profile_check (SpNamedProfile *self);
void sp_named_profile_fail (SpNamedProfile *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The default metric is @preferred if there is one of that name, and otherwise the first. */
SpDocument *sp_named_profile_finish (SpNamedProfile *self, const char *preferred, GError **error);

typedef struct
{
  const char *name;
  const char *module;
  SpCodeKind kind; /* SP_CODE_KIND_OTHER has it follow from the module's name */
  const char *file;
  gint64 first_line; /* where the function is defined */
  gint64 line;
  gboolean inlined;
  const char *declaring_file; /* if that is not @file */
} SpNamedFrame;

/* These intern. Ask for a metric only when there is a row for it. */
guint32 sp_named_profile_add_frame (SpNamedProfile *self, SpNamedFrame frame);
guint32
sp_named_profile_add_metric (SpNamedProfile *self, const char *name, SpUnit unit, gint64 period);
guint32 sp_named_profile_add_thread (SpNamedProfile *self,
                                     gint64 pid,
                                     const char *process,
                                     gint64 tid,
                                     const char *name);

/* For a frame that has only an @address, counted from the start of its library. Appends the frames
 * (guint32) that the library's file has there, the outermost first, and returns how many.
 */
guint sp_named_profile_name_address (SpNamedProfile *self,
                                     const char *path,
                                     const char *build_id,
                                     guint64 address,
                                     GArray *frames);

/* The stack in which @caller, or SP_NO_ID for none, calls @frame. */
guint32 sp_named_profile_push (SpNamedProfile *self, guint32 caller, guint32 frame);

/* @stack may be SP_NO_ID. */
void sp_named_profile_add_row (SpNamedProfile *self,
                               guint32 metric,
                               gint64 time,
                               guint32 thread,
                               guint32 stack,
                               gint64 weight);

/* Turns the entries and exits of one thread, in order of time, into spans of the metric `trace`. */
typedef struct
{
  guint32 thread;
  guint32 stack; /* SP_NO_ID at first */
  gint64 time;
  gboolean has_entered;
} SpNamedCalls;

void sp_named_calls_enter (SpNamedCalls *self, SpNamedProfile *profile, gint64 time, guint32 frame);
void sp_named_calls_leave (SpNamedCalls *self, SpNamedProfile *profile, gint64 time);

/* Rounds to a number that leaves room for a few sums. What is not a number becomes 0. */
static inline gint64
sp_round (double value)
{
  return value > -2e18 && value < 2e18 ? (gint64) (value + (value < 0 ? -0.5 : 0.5)) : 0;
}

/* What code a module holds, going by its path. */
SpCodeKind sp_code_kind_for_path (const char *path);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpNamedProfile, sp_named_profile_clear)

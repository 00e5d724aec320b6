/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "base/sp-progress.h"
#include "binary/sp-symbol-options.h"
#include "document/sp-document.h"
#include "formats/io/sp-input-private.h"
#include "formats/io/sp-printer-private.h"

/* What an importer is given. */
typedef struct
{
  SpInput *input;           /* nothing of it is consumed yet */
  const char *name;         /* the file's, as UTF-8, for messages */
  const char *path;         /* nullable; for a format with more files beside it */
  SpSymbolOptions *options; /* nullable */
  SpProgressFunc progress;  /* nullable */
  gpointer progress_data;
  GCancellable *cancellable; /* nullable */

  /* The rest is set only for a format with @needs_seeking in the table of sp-import.c, which reads
   * @fd with pread() instead of @input, and does not close it. A pipe or a compressed file has been
   * copied to a temporary file.
   */
  int fd;
  guint64 size;
  /* Why the data ends early, if a decompressor knows; otherwise NULL. It is the document's damage,
   * in preference to what the importer finds.
   */
  const char *damage;
} SpImport;

/* An importer loads the intact part of a file, and marks the document as damaged where the file
 * broke. Its errors name the file.
 */
SpDocument *sp_import_callgrind (const SpImport *import, GError **error);
SpDocument *sp_import_folded (const SpImport *import, GError **error);
SpDocument *sp_import_gperftools (const SpImport *import, GError **error);
SpDocument *sp_import_jfr (const SpImport *import, GError **error);
SpDocument *sp_import_json (const SpImport *import, GError **error);
SpDocument *sp_import_perf_script (const SpImport *import, GError **error);
SpDocument *sp_import_perf_data (const SpImport *import, GError **error);
SpDocument *sp_import_pprof (const SpImport *import, GError **error);

/* These recognize the formats that have no magic bytes, from the start of a file. */
gboolean sp_looks_like_callgrind (const guint8 *head, gsize size);
gboolean sp_looks_like_folded (const guint8 *head, gsize size);
gboolean sp_looks_like_gperftools (const guint8 *head, gsize size);
gboolean sp_looks_like_jfr (const guint8 *head, gsize size);
gboolean sp_looks_like_json (const guint8 *head, gsize size);
gboolean sp_looks_like_perf_script (const guint8 *head, gsize size);
gboolean sp_looks_like_pprof (const guint8 *head, gsize size);

/* Fails with a list of the formats that are read. @description follows "it is". */
SpDocument *sp_import_refuse (SpInput *input, const char *description, GError **error);

/* Imports @input, of which nothing is consumed yet, in whatever format it has. @path is nullable.
 */
SpDocument *sp_import_input (SpInput *input,
                             const char *path,
                             SpSymbolOptions *options,
                             SpProgressFunc progress,
                             gpointer progress_data,
                             GCancellable *cancellable,
                             GError **error);

/* Whether the samples of the event that perf calls @name stand for CPU time. */
static inline gboolean
sp_event_measures_cpu_time (const char *name)
{
  return (strstr (name, "-clock") != NULL || strstr (name, "cycles") != NULL) &&
         strstr (name, "stalled") == NULL && strstr (name, "bus") == NULL;
}

/* The name of the process in a file that has none. Exporters leave it out. */
#define SP_NO_PROCESS_NAME "[no process]"

/* What an exporter is given. */
typedef struct
{
  SpDocument *document;
  const SpQuery *query; /* never NULL */
  /* Cannot seek, and is not buffered. The exporter does not close it. */
  GOutputStream *stream;
  GCancellable *cancellable; /* nullable */
  const GArray *sources;     /* SpHotSource to include, or NULL */
} SpExport;

/* The callgraphs of @query: for its own metric, or else one for every metric. */
GPtrArray *sp_export_run_queries (SpDocument *document,
                                  const SpQuery *query,
                                  gboolean every_metric,
                                  GCancellable *cancellable,
                                  GError **error);

gboolean sp_export_html (const SpExport *export, GError **error);

/* If the document came from a capture and the query selects everything, the capture is copied as it
 * is.
 */
gboolean sp_export_syscap (const SpExport *export, GError **error);

/* The other exporters write the answer to the query. They stop early if the printer fails. */
void sp_write_chrome (SpCallgraph *callgraph, SpPrinter *out);
void sp_write_firefox (SpCallgraph *callgraph, SpPrinter *out);
void sp_write_folded (SpCallgraph *callgraph, SpPrinter *out);
void sp_write_pprof (SpCallgraph *callgraph, SpPrinter *out);
void sp_write_speedscope (SpCallgraph *callgraph, SpPrinter *out);
void sp_write_svg (SpCallgraph *callgraph, SpPrinter *out);

/* A title for the profile: the recorded command, or else the heaviest process. */
const char *sp_export_get_title (SpCallgraph *callgraph);

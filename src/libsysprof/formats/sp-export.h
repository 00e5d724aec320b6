/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "analysis/sp-query.h"
#include "binary/sp-symbol-options.h"
#include "document/sp-document.h"
#include "formats/sp-output-file.h"

G_BEGIN_DECLS

/**
 * SpExportFormat:
 * @SP_EXPORT_FORMAT_FOLDED: one line of text per distinct stack
 * @SP_EXPORT_FORMAT_SVG: an interactive flame graph
 * @SP_EXPORT_FORMAT_PPROF: pprof's compressed protocol buffer
 * @SP_EXPORT_FORMAT_SPEEDSCOPE: speedscope's JSON
 * @SP_EXPORT_FORMAT_CHROME: Chrome's trace JSON, for Perfetto and the Firefox Profiler
 * @SP_EXPORT_FORMAT_SYSCAP: a capture
 * @SP_EXPORT_FORMAT_HTML: one page with the verdict, the timeline and the graphs
 * @SP_EXPORT_FORMAT_FIREFOX: the Firefox Profiler's own JSON
 */
typedef enum
{
  SP_EXPORT_FORMAT_FOLDED,
  SP_EXPORT_FORMAT_SVG,
  SP_EXPORT_FORMAT_PPROF,
  SP_EXPORT_FORMAT_SPEEDSCOPE,
  SP_EXPORT_FORMAT_CHROME,
  SP_EXPORT_FORMAT_SYSCAP,
  SP_EXPORT_FORMAT_HTML,
  SP_EXPORT_FORMAT_FIREFOX,
} SpExportFormat;

/**
 * sp_export_format_get_name:
 * @format: any number; counting up from 0 until this gives %NULL lists the formats
 *
 * Returns: (nullable): the name that the command line uses, such as `pprof`
 */
SP_EXPORT const char *sp_export_format_get_name (SpExportFormat format);

/**
 * sp_export_format_get_suffix:
 * @format: a format
 *
 * Returns: the usual end of a file's name, such as `.pb.gz`
 */
SP_EXPORT const char *sp_export_format_get_suffix (SpExportFormat format);

/**
 * sp_export_format_is_text:
 * @format: a format
 *
 * Returns: whether the output is text, and so fit for a terminal
 */
SP_EXPORT gboolean sp_export_format_is_text (SpExportFormat format);

/**
 * sp_export_format_from_name:
 * @name: a name as sp_export_format_get_name() gives it
 * @format: (out): the format
 * @error: lists the formats if @name is none of them
 *
 * Returns: whether @name is known
 */
SP_EXPORT gboolean sp_export_format_from_name (const char *name,
                                               SpExportFormat *format,
                                               GError **error);

/**
 * sp_export_format_from_path:
 * @path: (type filename): the name of a file to be written; a final `.zst` is ignored
 * @format: (out): the format
 *
 * Returns: whether the end of @path tells the format
 */
SP_EXPORT gboolean sp_export_format_from_path (const char *path, SpExportFormat *format);

/**
 * sp_document_export:
 * @self: a document
 * @query: (nullable): what to write; %NULL is all of the default metric
 * @format: how to write it
 * @stream: where to write it; it is left open
 * @cancellable: (nullable): a #GCancellable
 * @error: why the export failed
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_document_export (SpDocument *self,
                                       const SpQuery *query,
                                       SpExportFormat format,
                                       GOutputStream *stream,
                                       GCancellable *cancellable,
                                       GError **error);

/**
 * sp_export_format_holds_source:
 * @format: a format
 *
 * Returns: whether sp_document_export_with_source() can write it
 */
SP_EXPORT gboolean sp_export_format_holds_source (SpExportFormat format);

/**
 * sp_document_export_with_source:
 * @self: a document
 * @query: (nullable): what to write
 * @format: one for which sp_export_format_holds_source() is %TRUE
 * @options: (nullable): where the sources are
 * @stream: where to write it; it is left open
 * @notices: (out) (transfer full) (array zero-terminated=1): sentences for the user, which name the
 *   files that went in and those that did not
 * @cancellable: (nullable): a #GCancellable
 * @error: why the export failed
 *
 * Like sp_document_export(), and includes the source files that hold hot code.
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_document_export_with_source (SpDocument *self,
                                                   const SpQuery *query,
                                                   SpExportFormat format,
                                                   SpSymbolOptions *options,
                                                   GOutputStream *stream,
                                                   char ***notices,
                                                   GCancellable *cancellable,
                                                   GError **error);

/**
 * sp_document_export_to_file:
 * @self: a document
 * @query: (nullable): what to write; %NULL is all of the default metric
 * @format: how to write it
 * @path: (type filename): where to write it, as #SpOutputFile does
 * @flags: whether it may replace another file
 * @cancellable: (nullable): a #GCancellable
 * @error: why the export failed
 *
 * With no @query and %SP_EXPORT_FORMAT_SYSCAP this saves the document: one that was read from a
 * capture is copied whole.
 *
 * Returns: whether the file is in place
 */
SP_EXPORT gboolean sp_document_export_to_file (SpDocument *self,
                                               const SpQuery *query,
                                               SpExportFormat format,
                                               const char *path,
                                               SpOutputFlags flags,
                                               GCancellable *cancellable,
                                               GError **error);

/**
 * sp_document_export_to_file_async:
 * @self: a document
 * @query: (nullable): what to write; it is copied
 * @format: how to write it
 * @path: (type filename): where to write it
 * @flags: whether it may replace another file
 * @cancellable: (nullable): a #GCancellable
 * @callback: called when the work is over
 * @user_data: data for @callback
 *
 * Runs sp_document_export_to_file() on another thread.
 */
SP_EXPORT void sp_document_export_to_file_async (SpDocument *self,
                                                 const SpQuery *query,
                                                 SpExportFormat format,
                                                 const char *path,
                                                 SpOutputFlags flags,
                                                 GCancellable *cancellable,
                                                 GAsyncReadyCallback callback,
                                                 gpointer user_data);

/**
 * sp_document_export_to_file_finish:
 * @self: the document
 * @result: what the callback was given
 * @error: why the export failed
 *
 * Returns: whether the file is in place
 */
SP_EXPORT gboolean sp_document_export_to_file_finish (SpDocument *self,
                                                      GAsyncResult *result,
                                                      GError **error);

SP_EXPORT GPtrArray *
sp_document_to_pprof_parts (SpDocument *self, guint max_samples, gsize max_size, GError **error);

G_END_DECLS

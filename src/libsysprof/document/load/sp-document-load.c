/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-load.h"

#include "base/sp-capture-boxed.h"
#include "base/sp-job-private.h"
#include "document/load/sp-capture-loader-private.h"

typedef struct
{
  SpCaptureWriter *writer;
  SpSymbolOptions *options;
} Request;

/**
 * sp_document_new_from_writer:
 * @writer: a writer whose file can be read
 * @options: (nullable): where to look for names that the capture lacks
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope call) (closure progress_data): told how far it is
 * @progress_data: for @progress
 * @error: set on failure
 *
 * Loads what @writer has written so far.
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_document_new_from_writer (SpCaptureWriter *writer,
                             SpSymbolOptions *options,
                             GCancellable *cancellable,
                             SpProgressFunc progress,
                             gpointer progress_data,
                             GError **error)
{
  g_return_val_if_fail (writer != NULL, NULL);
  g_return_val_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options), NULL);

  return sp_capture_load_writer (writer, NULL, options, cancellable, progress, progress_data,
                                 error);
}

static void
request_free (gpointer data)
{
  Request *request = data;

  sp_capture_writer_unref (request->writer);
  g_clear_object (&request->options);
  g_free (request);
}

static gpointer
request_run (gpointer data,
             GCancellable *cancellable,
             SpProgressFunc progress,
             gpointer progress_data,
             GError **error)
{
  Request *request = data;

  return sp_document_new_from_writer (request->writer, request->options, cancellable, progress,
                                      progress_data, error);
}

/**
 * sp_document_new_from_writer_async:
 * @writer: a writer whose file can be read
 * @options: (nullable): where to look for names that the capture lacks
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): never
 *   called after @callback, nor once @cancellable is cancelled
 * @progress_data: for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: calls sp_document_new_from_writer_finish()
 * @user_data: for @callback
 *
 * Runs sp_document_new_from_writer() on another thread.
 */
void
sp_document_new_from_writer_async (SpCaptureWriter *writer,
                                   SpSymbolOptions *options,
                                   GCancellable *cancellable,
                                   SpProgressFunc progress,
                                   gpointer progress_data,
                                   GDestroyNotify progress_destroy,
                                   GAsyncReadyCallback callback,
                                   gpointer user_data)
{
  Request *request;

  g_return_if_fail (writer != NULL);
  g_return_if_fail (options == NULL || SP_IS_SYMBOL_OPTIONS (options));

  request = g_new (Request, 1);
  request->writer = sp_capture_writer_ref (writer);
  request->options = options != NULL ? sp_symbol_options_copy (options) : NULL;

  sp_job_start (request_run, request, request_free, cancellable, progress, progress_data,
                progress_destroy, callback, user_data);
}

/**
 * sp_document_new_from_writer_finish:
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: (transfer full): the document, or %NULL
 */
SpDocument *
sp_document_new_from_writer_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

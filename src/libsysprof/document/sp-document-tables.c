/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-private.h"

#define DEFINE_TABLE(Item, get_count, get_item, table, Stored)      \
  guint get_count (SpDocument *self)                                \
  {                                                                 \
    g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);                \
    return self->table->len;                                        \
  }                                                                 \
  const Item *get_item (SpDocument *self, guint id)                 \
  {                                                                 \
    g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);             \
    g_return_val_if_fail (id < self->table->len, NULL);             \
    return (const Item *) &g_array_index (self->table, Stored, id); \
  }

/**
 * sp_document_get_n_findings:
 * @self: a document
 *
 * Returns: the number of findings
 */

/**
 * sp_document_get_finding:
 * @self: a document
 * @id: below sp_document_get_n_findings()
 *
 * Returns: (transfer none): a line of the quality report. The worst come first
 */
DEFINE_TABLE (SpFinding, sp_document_get_n_findings, sp_document_get_finding, findings, SpFinding)

/**
 * sp_document_get_n_metrics:
 * @self: a document
 *
 * Returns: the number of metrics
 */

/**
 * sp_document_get_metric:
 * @self: a document
 * @id: below sp_document_get_n_metrics()
 *
 * Returns: (transfer none): a metric. Metric 0 is the default, and is always there
 */
DEFINE_TABLE (SpDocumentMetric,
              sp_document_get_n_metrics,
              sp_document_get_metric,
              metrics,
              SpMetricData)

/**
 * sp_document_get_n_frames:
 * @self: a document
 *
 * Returns: the number of frames
 */

/**
 * sp_document_get_frame:
 * @self: a document
 * @id: below sp_document_get_n_frames()
 *
 * Returns: (transfer none): a frame
 */
DEFINE_TABLE (SpDocumentFrame,
              sp_document_get_n_frames,
              sp_document_get_frame,
              frames,
              SpDocumentFrame)

/**
 * sp_document_get_n_functions:
 * @self: a document
 *
 * Returns: the number of functions
 */

/**
 * sp_document_get_function:
 * @self: a document
 * @id: below sp_document_get_n_functions()
 *
 * Returns: (transfer none): a function, which need not be in any stack
 */
DEFINE_TABLE (SpDocumentFunction,
              sp_document_get_n_functions,
              sp_document_get_function,
              functions,
              SpDocumentFunction)

/**
 * sp_document_get_n_modules:
 * @self: a document
 *
 * Returns: the number of modules
 */

/**
 * sp_document_get_module:
 * @self: a document
 * @id: below sp_document_get_n_modules()
 *
 * Returns: (transfer none): a module
 */
DEFINE_TABLE (SpDocumentModule,
              sp_document_get_n_modules,
              sp_document_get_module,
              modules,
              SpModuleData)

/**
 * sp_document_get_n_processes:
 * @self: a document
 *
 * Returns: the number of processes
 */

/**
 * sp_document_get_process:
 * @self: a document
 * @id: below sp_document_get_n_processes()
 *
 * Returns: (transfer none): a process, which need not have rows
 */
DEFINE_TABLE (SpDocumentProcess,
              sp_document_get_n_processes,
              sp_document_get_process,
              processes,
              SpDocumentProcess)

/**
 * sp_document_get_n_threads:
 * @self: a document
 *
 * Returns: the number of #SpDocumentThread, of which a renamed thread has several
 */

/**
 * sp_document_get_thread:
 * @self: a document
 * @id: below sp_document_get_n_threads()
 *
 * Returns: (transfer none): a thread
 */
DEFINE_TABLE (SpDocumentThread,
              sp_document_get_n_threads,
              sp_document_get_thread,
              threads,
              SpDocumentThread)

/**
 * sp_document_get_n_marks:
 * @self: a document
 *
 * Returns: the number of marks
 */

/**
 * sp_document_get_mark:
 * @self: a document
 * @id: below sp_document_get_n_marks()
 *
 * Returns: (transfer none): a mark, in order of time
 */
DEFINE_TABLE (SpDocumentMark, sp_document_get_n_marks, sp_document_get_mark, marks, SpDocumentMark)

/**
 * sp_document_get_n_mark_series:
 * @self: a document
 *
 * Returns: the number of mark series
 */

/**
 * sp_document_get_mark_series:
 * @self: a document
 * @id: below sp_document_get_n_mark_series()
 *
 * Returns: (transfer none): a series, in order of group and name
 */
DEFINE_TABLE (SpDocumentMarkSeries,
              sp_document_get_n_mark_series,
              sp_document_get_mark_series,
              series,
              SpSeriesData)

/**
 * sp_document_get_n_counters:
 * @self: a document
 *
 * Returns: the number of counters
 */

/**
 * sp_document_get_counter:
 * @self: a document
 * @id: below sp_document_get_n_counters()
 *
 * Returns: (transfer none): a counter
 */
DEFINE_TABLE (SpDocumentCounter,
              sp_document_get_n_counters,
              sp_document_get_counter,
              counters,
              SpCounterData)

/**
 * sp_document_get_n_logs:
 * @self: a document
 *
 * Returns: the number of logs
 */

/**
 * sp_document_get_log:
 * @self: a document
 * @id: below sp_document_get_n_logs()
 *
 * Returns: (transfer none): a log message, in order of time
 */
DEFINE_TABLE (SpDocumentLog, sp_document_get_n_logs, sp_document_get_log, logs, SpDocumentLog)

/**
 * sp_document_get_n_bus_messages:
 * @self: a document
 *
 * Returns: the number of bus messages
 */

/**
 * sp_document_get_bus_message:
 * @self: a document
 * @id: below sp_document_get_n_bus_messages()
 *
 * Returns: (transfer none): a D-Bus message, in order of time
 */
DEFINE_TABLE (SpDocumentBusMessage,
              sp_document_get_n_bus_messages,
              sp_document_get_bus_message,
              bus_messages,
              SpDocumentBusMessage)

/**
 * sp_document_get_n_gaps:
 * @self: a document
 *
 * Returns: the number of gaps
 */

/**
 * sp_document_get_gap:
 * @self: a document
 * @id: below sp_document_get_n_gaps()
 *
 * Returns: (transfer none): an interval with missing samples, in order of time
 */
DEFINE_TABLE (SpDocumentGap, sp_document_get_n_gaps, sp_document_get_gap, gaps, SpDocumentGap)

/**
 * sp_document_get_n_metadata:
 * @self: a document
 *
 * Returns: the number of keys with values
 */

/**
 * sp_document_get_metadata:
 * @self: a document
 * @id: below sp_document_get_n_metadata()
 *
 * Returns: (transfer none): an item of metadata
 */
DEFINE_TABLE (SpDocumentMetadata,
              sp_document_get_n_metadata,
              sp_document_get_metadata,
              metadata,
              SpDocumentMetadata)

/**
 * sp_document_get_n_files:
 * @self: a document
 *
 * Returns: the number of files
 */

/**
 * sp_document_get_file:
 * @self: a document
 * @id: below sp_document_get_n_files()
 *
 * Returns: (transfer none): an embedded file
 */
DEFINE_TABLE (SpDocumentFile, sp_document_get_n_files, sp_document_get_file, files, SpFileData)

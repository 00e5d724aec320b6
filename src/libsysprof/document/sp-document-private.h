/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/heap/sp-heap-private.h"
#include "document/sp-document-builder-private.h"
#include "document/sp-rows-private.h"
#include "document/sp-stack-table-private.h"
#include "document/waits/sp-wait-facts-private.h"

/* Times and durations are clamped to this on entry, so sums and differences cannot overflow. */
#define SP_TIME_LIMIT (G_GINT64_CONSTANT (1) << 61)

/* In the metadata of a document whose runs are a collector's windows: how many there are. */
#define SP_KEY_WINDOWS "windows"

/* Each of these begins with the public struct that it extends. */

typedef struct
{
  SpDocumentModule item;
  const char *remedy;
  SpRemedyKind remedy_kind;
} SpModuleData;

typedef struct
{
  SpDocumentMetric item;
  SpRows rows;
  gint64 spans_end; /* the latest end of any span, if the metric has spans */

  /* If the rows are sums, where their events are. */
  const SpPages *pages;
  SpPageView view;
} SpMetricData;

typedef struct
{
  SpDocumentMarkSeries item;
  guint32 *marks;
  gint64 *reach; /* running maximum of the marks' ends, for binary search */
} SpSeriesData;

typedef struct
{
  double minimum;
  double maximum;
} SpExtremes;

#define SP_COUNTER_BLOCK 16

typedef struct
{
  SpDocumentCounter item;
  GArray *unsorted; /* until the document is finished */
  gint64 *times;
  double *values;
  /* A binary tree in an array. Its leaves, from n_blocks on, cover SP_COUNTER_BLOCK values each. */
  SpExtremes *tree;
  gsize n_blocks;
} SpCounterData;

typedef struct
{
  guint64 offset;
  guint64 size;
} SpExtent;

typedef struct
{
  SpDocumentFile item;
  GArray *extents; /* SpExtent in the capture */
} SpFileData;

struct _SpDocument
{
  GObject parent_instance;

  GStringChunk *strings;
  const char *format;
  const char *damage;
  GDateTime *date;
  gboolean has_times;
  gint64 clock_start;
  gint64 duration;
  int capture_fd;
  gint64 capture_size; /* of that file, when it was opened */

  SpQuality quality;
  GArray *findings;
  GPtrArray *notices;

  SpStackTable stacks; /* of frames */
  GArray *frames;
  GArray *functions;
  GArray *modules; /* SpModuleData */
  GArray *processes;
  GArray *threads;
  GArray *metrics; /* SpMetricData */
  GArray *runs;
  GArray *pauses; /* SpPause */

  SpPages *calls; /* NULL unless `trace` is read from them */
  SpHeap *heap;   /* or NULL */
  int has_lost_pages;

  struct _SpWaitGraph *wait_graph; /* or NULL */
  guint32 idle_function;           /* or SP_NO_ID */

  GArray *marks;
  GArray *series;   /* SpSeriesData */
  GArray *counters; /* SpCounterData */
  GArray *logs;
  GArray *bus_messages;
  GArray *gaps;
  GArray *metadata;
  GArray *files; /* SpFileData */

  guint8 *own_functions; /* by function; made by the first sp_document_is_own_function() */
};

static inline guint32
sp_document_function_of (const SpDocument *self, guint32 frame)
{
  return g_array_index (self->frames, SpDocumentFrame, frame).function;
}

static inline gint64
sp_metric_weight_at (const SpDocumentMetric *metric, gsize row)
{
  return metric->weights != NULL ? metric->weights[row] : 1;
}

static inline const SpDocumentFunction *
sp_document_function_at (const SpDocument *self, guint32 function)
{
  return &g_array_index (self->functions, SpDocumentFunction, function);
}

/* Whether it is no code, but a name such as `[kernel]` for a kind of cost. */
static inline gboolean
sp_function_is_label (const SpDocumentFunction *function)
{
  return *function->name == '[' && g_str_has_suffix (function->name, "]");
}

static inline guint32
sp_document_whole_thread_of (const SpDocument *self, guint32 thread)
{
  return g_array_index (self->threads, SpDocumentThread, thread).whole;
}

/* Shared by the files that implement the builder. */
struct _SpDocumentBuilder
{
  SpDocument *document;
  GError *error;
  gsize known_room; /* how much memory was last found to be free */

  gboolean has_span;
  gint64 start;
  gint64 end;
  GArray *runs; /* SpRunFrame */

  SpWaitFacts *wait_facts; /* NULL unless the capture has `waits` blocks */

  GHashTable *names; /* interned string → its id, from 1 */
  GHashTable *notices;
  SpIdMap modules;   /* path, build ID */
  SpIdMap functions; /* module, name → the first such function */
  SpIdMap namesakes; /* first function, base name of the file */
  SpIdMap frames;    /* hash */
  SpIdMap series;    /* group, name */
};

static inline gint64
sp_clamp_time (gint64 time)
{
  return CLAMP (time, -SP_TIME_LIMIT, SP_TIME_LIMIT);
}

/* Keeps the first failure. */
void sp_document_builder_fail (SpDocumentBuilder *self, GIOErrorEnum code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* These fail if too little memory is left for the tables to grow, or for a query. */
void sp_document_builder_require_room (SpDocumentBuilder *self);
gboolean sp_document_check_room (SpDocument *self, GError **error);

/* For weights that add up to more than G_MAXINT64. */
void sp_document_builder_fail_weights (SpDocumentBuilder *self);

/* Returns the document's single copy of @name, and sets @id (nullable) to a number for it. For a
 * NULL @name these are NULL and 0.
 */
const char *sp_document_builder_intern (SpDocumentBuilder *self, const char *name, guint32 *id);

/* A valid copy that lives as long as the document, for text that seldom repeats. NULL gives "". */
const char *sp_document_copy_text (SpDocument *self, const char *text);

/* Returns FALSE, and sets the builder's error, if a stack of @n_frames is too deep. */
gboolean sp_document_builder_check_depth (SpDocumentBuilder *self, gsize n_frames);

/* Joins @extents (SpExtent) of the capture, which are @size bytes in all. */
GBytes *
sp_document_read_extents (SpDocument *self, const GArray *extents, guint64 size, GError **error);

/* Shows the sorted rows of @metric in its public part, with times that count from @clock_start. */
void sp_metric_data_publish (SpMetricData *metric, gint64 clock_start);

/* Steps of sp_document_builder_finish(). */
void sp_document_builder_mask_secrets (SpDocumentBuilder *self);
void sp_document_builder_title_processes (SpDocumentBuilder *self);
void sp_document_builder_settle_runs (SpDocumentBuilder *self);
void sp_document_join_renamed_threads (SpDocument *self);
void sp_document_index_events (SpDocument *self);
void sp_document_assess_quality (SpDocument *self);
void sp_document_assess_heap (SpDocument *self);

/* Widens @start and @end to cover the marks, counters, logs and bus messages. */
void sp_document_cover_events (SpDocument *self, gint64 *start, gint64 *end);

/* A capture calls its samples `cpu` whatever event took them. If @metric is such samples of an
 * event other than a clock, returns its name, and sets @period to the events for each. Otherwise
 * NULL.
 */
const char *
sp_document_get_counted_event (SpDocument *self, const SpDocumentMetric *metric, gint64 *period);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-run-frame-private.h"
#include "document/sp-document.h"

/* Makes a document, on one thread.
 *
 * Strings are copied and made valid UTF-8. Times are those of the recording's clock, and may come
 * in any order. Ids are those of the finished document, except for stacks.
 *
 * No call fails. Input beyond a limit sets an error that sp_document_builder_finish() returns.
 * Until then, calls return harmless ids. A long loop should ask sp_document_builder_check() now and
 * then.
 */
typedef struct _SpDocumentBuilder SpDocumentBuilder;

/* Every document has these frames, and a function with the same id for each. */
enum
{
  SP_FRAME_TRUNCATED,  /* `[truncated]`: push it first if a stack does not reach its root */
  SP_FRAME_NO_STACK,   /* `[no stack]`: what a row with an empty stack gets */
  SP_FRAME_HIDDEN,     /* `[hidden]`: what is left when a query hides a whole stack */
  SP_FRAME_OTHER_CODE, /* `[other code]`: the same for a stack with none of the user's own code */
  SP_N_SPECIAL_FRAMES,
};

/* The module of functions that have none. */
#define SP_MODULE_NONE 0

SpDocumentBuilder *sp_document_builder_new (const char *format);
void sp_document_builder_free (SpDocumentBuilder *self);
gboolean sp_document_builder_check (SpDocumentBuilder *self, GError **error);

/* Call once; afterwards @self can only be freed. Secrets are masked, unless the metadata `secrets`
 * is `kept`.
 */
SpDocument *
sp_document_builder_finish (SpDocumentBuilder *self, GCancellable *cancellable, GError **error);

/* The span grows to cover every row. Without this call, it is the span of the rows. */
void sp_document_builder_set_span (SpDocumentBuilder *self, gint64 start, gint64 end);
/* For formats without times. Give every row the time 0. @duration may be 0. */
void sp_document_builder_set_timeless (SpDocumentBuilder *self, gint64 duration);
/* Without this call, the runs are inferred from the metadata and the processes. */
void sp_document_builder_add_run (SpDocumentBuilder *self, SpRunFrame run);
void sp_document_builder_set_date (SpDocumentBuilder *self, GDateTime *date);
/* The CPU time that the targets used while sampling was on. */
void sp_document_builder_set_cpu_time (SpDocumentBuilder *self, gint64 cpu_time);
/* Records where and why the file is damaged. Only the first call has an effect. */
void sp_document_builder_set_damage (SpDocumentBuilder *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);
/* A repeated notice is dropped. */
void sp_document_builder_add_notice (SpDocumentBuilder *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);
/* The quality report reads the keys of `sp.recording.1`, such as `unwind` and `stack-size`. */
void sp_document_builder_add_metadata (SpDocumentBuilder *self, const char *key, const char *value);

/* These intern: the same arguments give the same id. @build_id and @file may be NULL. */
guint32 sp_document_builder_add_module (SpDocumentBuilder *self,
                                        const char *path,
                                        const char *build_id,
                                        SpCodeKind kind);
/* The function takes the kind of its module. A name like `module+0x1f` counts as unnamed, and
 * `[truncated]` is the function of SP_FRAME_TRUNCATED.
 */
guint32 sp_document_builder_add_function (SpDocumentBuilder *self,
                                          guint32 module,
                                          const char *name,
                                          const char *file);
/* The same for one that is defined at @line. That tells namesakes apart in generated code. */
guint32 sp_document_builder_add_function_at (SpDocumentBuilder *self,
                                             guint32 module,
                                             const char *name,
                                             const char *file,
                                             guint32 line);
guint32
sp_document_builder_add_unnamed_function (SpDocumentBuilder *self, guint32 module, guint64 start);
guint32 sp_document_builder_add_frame (SpDocumentBuilder *self,
                                       guint32 function,
                                       const char *file,
                                       guint32 line,
                                       guint64 offset,
                                       gboolean inlined);

/* Why names are missing, as a phrase like "its file was not found", and what would help. The
 * quality report words the @remedy for debug symbols and for a perf map, so it is NULL for those.
 */
void sp_document_builder_set_module_problem (SpDocumentBuilder *self,
                                             guint32 module,
                                             const char *problem,
                                             const char *remedy,
                                             SpRemedyKind remedy_kind);

/* Interns a stack of frames, the outermost first. */
guint32
sp_document_builder_add_stack (SpDocumentBuilder *self, const guint32 *frames, gsize n_frames);

/* Adds a process, without interning. If they are not known, @name and @command_line are NULL,
 * @parent is SP_NO_ID, @start is G_MININT64 and @end is G_MAXINT64.
 */
guint32 sp_document_builder_add_process (SpDocumentBuilder *self,
                                         int pid,
                                         const char *name,
                                         const char *command_line,
                                         guint32 parent,
                                         gint64 start,
                                         gint64 end);
/* Adds a thread, without interning. @name may be NULL. Entries with the same @process and @tid are
 * taken as one thread that was renamed.
 */
guint32 sp_document_builder_add_thread (SpDocumentBuilder *self,
                                        guint32 process,
                                        int tid,
                                        const char *name);

/* The same for a reused @tid, which @generation earlier threads of the process have had. */
guint32 sp_document_builder_add_reused_thread (SpDocumentBuilder *self,
                                               guint32 process,
                                               int tid,
                                               guint32 generation,
                                               const char *name);

/* The first metric is the default. If there is none, the document gets an empty `cpu`. A name that
 * is taken gets a number appended.
 */
guint32 sp_document_builder_add_metric (SpDocumentBuilder *self,
                                        const char *name,
                                        SpUnit unit,
                                        gint64 period);

/* Says that @metric counts every event, and is not estimated from samples. In a capture, the
 * metrics of the heap are exact without this.
 */
void sp_document_builder_set_exact (SpDocumentBuilder *self, guint32 metric);

/* A negative weight, or a total beyond G_MAXINT64, is an error. A weight of 0 adds no row. */
void sp_document_builder_add_row (SpDocumentBuilder *self,
                                  guint32 metric,
                                  gint64 time,
                                  guint32 thread,
                                  guint32 stack,
                                  gint64 weight);

/* Adds a row that lasts for @duration, and makes @metric one with spans. It must not overlap
 * another of its thread.
 */
void sp_document_builder_add_span (SpDocumentBuilder *self,
                                   guint32 metric,
                                   gint64 time,
                                   gint64 duration,
                                   guint32 thread,
                                   guint32 stack,
                                   gboolean begins_call);

void sp_document_builder_add_gap (SpDocumentBuilder *self,
                                  gint64 time,
                                  gint64 duration,
                                  int cpu,
                                  guint64 n_samples,
                                  gboolean throttled);
void sp_document_builder_add_mark (SpDocumentBuilder *self,
                                   gint64 time,
                                   gint64 duration,
                                   int cpu,
                                   int pid,
                                   const char *group,
                                   const char *name,
                                   const char *message);
guint32 sp_document_builder_add_counter (SpDocumentBuilder *self,
                                         const char *category,
                                         const char *name,
                                         const char *description,
                                         gboolean is_integer);
void sp_document_builder_add_counter_value (SpDocumentBuilder *self,
                                            guint32 counter,
                                            gint64 time,
                                            double value);
void sp_document_builder_add_log (SpDocumentBuilder *self,
                                  gint64 time,
                                  int pid,
                                  GLogLevelFlags severity,
                                  const char *domain,
                                  const char *message);
void sp_document_builder_add_bus_message (SpDocumentBuilder *self,
                                          gint64 time,
                                          const char *bus,
                                          const guint8 *data,
                                          gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpDocumentBuilder, sp_document_builder_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-macros.h"
#include "base/sp-run-ending.h"

G_BEGIN_DECLS

/* What a document consists of. The document owns these structs and their strings, which are valid
 * UTF-8. Later versions may add fields at the end, so never copy or allocate one.
 *
 * Items refer to each other by id: ids count from 0, without gaps, within one document. Times are
 * nanoseconds since the document's start.
 */

/**
 * SP_NO_ID:
 *
 * Stands in for an id where there is no item.
 */
#define SP_NO_ID 0xffffffffU

/**
 * SpCodeKind:
 * @SP_CODE_KIND_OTHER: not known, or not code, such as `[truncated]`
 * @SP_CODE_KIND_PROGRAM: an executable
 * @SP_CODE_KIND_LIBRARY: a shared library or the vDSO
 * @SP_CODE_KIND_KERNEL: the kernel or one of its modules
 * @SP_CODE_KIND_JIT: generated or interpreted code
 * @SP_CODE_KIND_WAITING: stands for time spent off the CPU
 */
typedef enum
{
  SP_CODE_KIND_OTHER,
  SP_CODE_KIND_PROGRAM,
  SP_CODE_KIND_LIBRARY,
  SP_CODE_KIND_KERNEL,
  SP_CODE_KIND_JIT,
  SP_CODE_KIND_WAITING,
} SpCodeKind;

/**
 * SpUnit:
 * @SP_UNIT_SAMPLES: samples
 * @SP_UNIT_NANOSECONDS: time
 * @SP_UNIT_BYTES: memory
 * @SP_UNIT_COUNT: anything else that is counted
 */
typedef enum
{
  SP_UNIT_SAMPLES,
  SP_UNIT_NANOSECONDS,
  SP_UNIT_BYTES,
  SP_UNIT_COUNT,
} SpUnit;

SP_EXPORT const char *sp_unit_to_string (SpUnit unit);

/**
 * SpDocumentModule:
 * @name: the last part of @path, or a name such as `[kernel]`
 * @path: as the process saw it
 * @build_id: (nullable): in lower-case hexadecimal
 * @problem: (nullable): why names are missing
 * @kind: what code it holds
 *
 * A binary, or another home of code. Module 0 is for functions that have none, and its name and
 * path are empty.
 */
typedef struct
{
  const char *name;
  const char *path;
  const char *build_id;
  const char *problem;
  SpCodeKind kind;
} SpDocumentModule;

/**
 * SpDocumentFunction:
 * @name: demangled and never empty; `module+0xOFFSET` if @unnamed
 * @file: (nullable): the source file that declares it
 * @module: its module
 * @kind: what code it is
 * @unnamed: whether no symbol was found for it
 * @inlined: whether any of its frames was inlined into its caller
 * @called: whether any was not
 *
 * A function, with its inlined copies in the same module. Static functions of different source
 * files stay apart, so a name can occur twice in a module.
 */
typedef struct
{
  const char *name;
  const char *file;
  guint32 module;
  SpCodeKind kind;
  gboolean unnamed;
  gboolean inlined;
  gboolean called;
} SpDocumentFunction;

/**
 * SpDocumentFrame:
 * @file: (nullable): the source file of @line
 * @offset: the place in the module's file: exact where the thread was interrupted, and inside the
 *   call instruction for a caller. An address if the module is no file, and 0 if not known
 * @function: its function
 * @line: counting from 1, or 0 if not known
 * @inlined: whether it was inlined into the frame that calls it, whose @offset it shares
 *
 * A place in a function.
 */
typedef struct
{
  const char *file;
  guint64 offset;
  guint32 function;
  guint32 line;
  gboolean inlined;
} SpDocumentFrame;

/**
 * SpDocumentProcess:
 * @name: its short name, never empty
 * @command_line: (nullable): its arguments
 * @start: when it began, or 0 if that was earlier
 * @end: when it ended, or the document's duration if that was later
 * @pid: its process id, or 0 if the format has none
 * @parent: the process that forked it or that it replaced by exec, or %SP_NO_ID
 * @arguments: what follows the program in @command_line; may be empty
 * @source: (nullable): if it is a compiler or an assembler, the one source file that it works on
 * @title: @name, and then @source if it has one, such as `cc1 parse.c`. Of the folders of @source
 * it has only as many as tell it from the other source files
 *
 * One program in one process. An exec, or the reuse of a pid, begins another.
 */
typedef struct
{
  const char *name;
  const char *command_line;
  gint64 start;
  gint64 end;
  int pid;
  guint32 parent;
  const char *arguments;
  const char *source;
  const char *title;
} SpDocumentProcess;

/**
 * SpDocumentThread:
 * @name: its name, or else that of its process
 * @tid: its thread id, or 0 if that is not known
 * @process: its process
 * @generation: how many threads of the process had @tid before it
 * @whole: the entry that stands for the thread under all its names; its own id if it had only one
 * @n_names: 1, or more in such an entry
 *
 * A thread under one name. Each row belongs to the name that its thread had at the time, so a
 * renamed thread has an entry for each name. It also has an entry for the whole thread, with a name
 * like "load → idle" and no rows of its own. Lanes, call charts and filters treat that entry as all
 * of the others together.
 */
typedef struct
{
  const char *name;
  int tid;
  guint32 process;
  guint32 generation;
  guint32 whole;
  guint n_names;
} SpDocumentThread;

/**
 * SpDocumentMetric:
 * @name: such as `cpu`
 * @unit: of the weights
 * @period: the nanoseconds that a weight of 1 stands for, or 0 if that is not known
 * @total: the sum of the weights
 * @n_rows: the length of each column
 * @times: (array length=n_rows): in ascending order
 * @threads: (array length=n_rows): thread ids
 * @stacks: (array length=n_rows): stack ids
 * @weights: (array length=n_rows) (nullable): never negative; %NULL if every weight is 1
 * @calls: (array length=n_rows) (nullable): 1 where a row begins a call of its innermost function,
 *   else 0; %NULL if the metric does not count calls
 * @has_spans: whether each row lasts from its time for as many nanoseconds as it weighs. The rows
 *   of one thread then never overlap, and a query by time takes the part of a row that lies inside
 * @is_exact: whether every event was counted, so that the weights hold no sampling noise
 * @is_summed: whether each row adds up several events of one thread and stack
 * @n_events: how many rows there were before they were added up, or else @n_rows
 * @n_calls: how many of those begin a call
 *
 * A table of weighted stacks.
 *
 * Calls and allocations that come by the million stay in the capture's file, and the columns then
 * hold sums. Their weights are exact for each thread and stack, their times are only near those of
 * their events, and @calls is 1 for any number of calls. An #SpCallgraph gives the events
 * themselves.
 */
typedef struct
{
  const char *name;
  SpUnit unit;
  gint64 period;
  gint64 total;
  gsize n_rows;
  const gint64 *times;
  const guint32 *threads;
  const guint32 *stacks;
  const gint64 *weights;
  const guint8 *calls;
  gboolean has_spans;
  gboolean is_exact;
  gboolean is_summed;
  guint64 n_events;
  guint64 n_calls;
} SpDocumentMetric;

/**
 * SpDocumentRun:
 * @start: when it began
 * @duration: the elapsed time of its command, or else the length of its recording; 0 if not known
 * @ending: whether it covers a whole command
 *
 * One of the recordings that a document holds. A row belongs to the last run that had begun by its
 * time, or else to the first.
 */
typedef struct
{
  gint64 start;
  gint64 duration;
  SpRunEnding ending;
} SpDocumentRun;

/**
 * SpDocumentMark:
 * @time: its start, which may lie outside the document
 * @duration: 0 for an instant, and never negative
 * @message: may be empty
 * @series: the series that has its group and name
 * @pid: or -1
 * @cpu: or -1
 */
typedef struct
{
  gint64 time;
  gint64 duration;
  const char *message;
  guint32 series;
  int pid;
  int cpu;
} SpDocumentMark;

/**
 * SpDocumentMarkSeries:
 * @group: such as `gtk`
 * @name: such as `frameclock cycle`
 * @n_marks: at least 1
 * @marks: (array length=n_marks): mark ids, in order of time
 *
 * The marks with one group and name. Series are sorted by group, then name.
 */
typedef struct
{
  const char *group;
  const char *name;
  guint n_marks;
  const guint32 *marks;
} SpDocumentMarkSeries;

/**
 * SpDocumentCounter:
 * @category: such as `CPU Percent`
 * @name: such as `Combined`
 * @description: may be empty
 * @is_integer: whether the values were recorded as integers
 * @minimum: of @values, or 0
 * @maximum: of @values, or 0
 * @n_values: the length of each column
 * @times: (array length=n_values): in ascending order
 * @values: (array length=n_values): all finite
 */
typedef struct
{
  const char *category;
  const char *name;
  const char *description;
  gboolean is_integer;
  double minimum;
  double maximum;
  gsize n_values;
  const gint64 *times;
  const double *values;
} SpDocumentCounter;

/**
 * SpDocumentLog:
 * @time: when it was logged
 * @domain: may be empty
 * @message: the text
 * @severity: a level of GLib
 * @pid: or -1
 */
typedef struct
{
  gint64 time;
  const char *domain;
  const char *message;
  GLogLevelFlags severity;
  int pid;
} SpDocumentLog;

/**
 * SpDocumentBusMessage:
 * @time: when it was seen
 * @bus: `system`, `session`, `accessibility` or `other`
 * @size: 0 if the message was too large to store
 * @data: (array length=size): for g_dbus_message_new_from_blob(); not validated
 *
 * A D-Bus message.
 */
typedef struct
{
  gint64 time;
  const char *bus;
  gsize size;
  const guint8 *data;
} SpDocumentBusMessage;

/**
 * SpDocumentFile:
 * @path: without the `.gz` of a compressed file
 * @size: in bytes, as stored
 * @compressed: whether it is stored compressed
 *
 * An embedded file. sp_document_read_file() gives its content.
 */
typedef struct
{
  const char *path;
  guint64 size;
  gboolean compressed;
} SpDocumentFile;

/**
 * SpDocumentMetadata:
 * @key: such as `hostname`. The keys of `sp.recording.1`, such as `sampler` and `command`, are
 *   listed one by one
 * @value: the text
 */
typedef struct
{
  const char *key;
  const char *value;
} SpDocumentMetadata;

/**
 * SpDocumentGap:
 * @time: its start
 * @duration: 0 if not known
 * @n_samples: how many are missing
 * @cpu: or -1
 * @throttled: %TRUE if the kernel's rate limit prevented the samples, %FALSE if they were lost
 *
 * An interval in which samples are missing.
 */
typedef struct
{
  gint64 time;
  gint64 duration;
  guint64 n_samples;
  int cpu;
  gboolean throttled;
} SpDocumentGap;

G_END_DECLS

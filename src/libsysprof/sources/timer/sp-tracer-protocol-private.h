/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* What the recorder and its sysprof-tracer say to each other over a stream socket. Both come from
 * one build and run as one user.
 */

#define SP_TRACER_NAME "sysprof-tracer"

typedef enum
{
  SP_TRACER_CONFIGURE,    /* comes first: @period, @stack_size and @duty */
  SP_TRACER_ATTACH,       /* to the running process @pid */
  SP_TRACER_AWAIT,        /* the exec of @pid, a command that has not started yet */
  SP_TRACER_LOOK_CLOSELY, /* at @pid and its forks until they exec, attaching if need be */
  SP_TRACER_START,        /* to send samples */
} SpTracerRequestType;

/* Which samples it takes. With all but the first, perf_event has the others and reports the
 * processes. Of a process that it is to look at closely, it takes all.
 */
typedef enum
{
  SP_TRACER_DUTY_ALL,
  SP_TRACER_DUTY_KERNEL,
  SP_TRACER_DUTY_ON_REQUEST,
} SpTracerDuty;

/* The end of the requests tells the tracer to leave its targets, and to exit. */
typedef struct
{
  SpTracerRequestType type;
  gint32 pid;
  gint64 period; /* nanoseconds of CPU time for each sample; at least one tick of the kernel */
  guint32 stack_size;
  SpTracerDuty duty;
} SpTracerRequest;

typedef enum
{
  /* Answers each request but START. A failure has its cause as text. */
  SP_TRACER_ANSWER,
  /* The thread @tid is new, and so is its process if that is @pid. The data is its name. */
  SP_TRACER_FORK,
  /* The data is the short name and then the arguments, each ending in a NUL. */
  SP_TRACER_EXEC,
  /* The executable mappings: for each an SpProcMap, and then its path with a NUL. */
  SP_TRACER_MAPS,
  /* The thread has the name in the data at its next sample. */
  SP_TRACER_NAME_CHANGE,
  /* The thread, which is older than the close look at its process, has all its samples from now on.
   */
  SP_TRACER_COVER,
  /* The data is an SpThreadCopy. */
  SP_TRACER_SAMPLE,
  /* @count samples were dropped, because the recorder did not read. */
  SP_TRACER_LOST,
  SP_TRACER_THREAD_EXIT,
  SP_TRACER_EXIT,
  /* The process and its descendants get no samples. The data says why. */
  SP_TRACER_REFUSAL,
  /* Nothing more is reported of the process or its descendants. */
  SP_TRACER_DETACH,
} SpTracerEventType;

/* It is followed by @size bytes of data. The events of one process come in order of time. */
typedef struct
{
  SpTracerEventType type;
  guint32 size;
  gint32 pid;
  gint32 tid;
  gint64 time;

  gint32 parent_pid;      /* FORK */
  guint32 count;          /* SAMPLE: how many periods it stands for */
  gboolean in_kernel;     /* SAMPLE: the time was spent in the kernel, on behalf of this stack */
  gboolean is_close_look; /* FORK, SAMPLE: see SP_TRACER_LOOK_CLOSELY */
  gint64 cpu_time;        /* SAMPLE, EXIT: of the process since it began, or 0 if it was not read */
  guint64 image;          /* EXEC: as in SpProcStat */
} SpTracerEvent;

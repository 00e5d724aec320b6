/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/tracking/sp-touch-private.h"

/* What the recorder and its sysprof-tracer say to each other over a stream socket. Both come from
 * one build and run as one user.
 */

#define SP_TRACER_NAME "sysprof-tracer"

typedef enum
{
  SP_TRACER_CONFIGURE,    /* comes before the next four, with the fields from @period on */
  SP_TRACER_ATTACH,       /* to the running process @pid */
  SP_TRACER_AWAIT,        /* the exec of @pid, a command that has not started yet */
  SP_TRACER_LOOK_CLOSELY, /* at @pid and its forks until they exec, attaching if need be */
  SP_TRACER_START,        /* to send samples */
  SP_TRACER_HURRY,        /* to send each sample of @pid at once */

  /* These three are errands for the memory profiler. Each is answered by SP_TRACER_OUTCOME, and the
   * next is sent only then. The process need not be one that is sampled.
   */
  SP_TRACER_LOAD, /* a module into @pid. The data is its path and its argument, each with a NUL */
  SP_TRACER_HOLD, /* all threads of @pid still */
  SP_TRACER_RELEASE, /* those threads. It fails if they have not stood still until now */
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
  gboolean wants_last_maps; /* the mappings of each process as it ends, sampled or not */
  gboolean wants_touches;   /* of the kinds that need the count of faults too */
  guint32 size;             /* of the data that follows */
} SpTracerRequest;

#define SP_TRACER_MAX_REQUEST_DATA 8192

/* The function of a module that SP_TRACER_LOAD calls with the argument. It returns 0 or an errno.
 */
#define SP_TRACER_MODULE_ENTRY "sp_memprof_attach"

/* It is followed by the @n_words (guint64) in the thread's registers. */
typedef struct
{
  guint64 sp;
  guint64 thread_pointer;
  guint64 n_words;
} SpHeldThread;

typedef enum
{
  /* Answers each request but START, HURRY and the errands. A failure has its cause as text. */
  SP_TRACER_ANSWER,
  /* If @count is 0 the errand has failed, and the data is the cause. For SP_TRACER_HOLD it is
   * otherwise an SpHeldThread for each thread.
   */
  SP_TRACER_OUTCOME,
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
  guint32 n_stops;        /* SAMPLE: those of the thread since its last sample */
  gboolean in_kernel;     /* SAMPLE: the time was spent in the kernel, on behalf of this stack */
  SpTouchKind touch;      /* SAMPLE: whether that may have given the process new pages */
  gboolean is_close_look; /* FORK, SAMPLE: see SP_TRACER_LOOK_CLOSELY */
  gint64 cpu_time;        /* SAMPLE, EXIT: of the process since it began, or 0 if it was not read */
  guint64 touch_address;  /* SAMPLE: of an SP_TOUCH_STORE */
  guint64 image;          /* EXEC: as in SpProcStat */
} SpTracerEvent;

/* The end of one of our stops, which perf_event takes for a wait. The recorder has to know of it by
 * the time that it reads the kernel's records, and events come later than that. So each is written
 * at once to a pipe, on which nobody sleeps. The tracer has it as this descriptor.
 */
#define SP_TRACER_STOPS_FD 3

typedef struct
{
  gint64 time;
  gint64 tid;
} SpTracerStop;

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tracer.h"

/* An errand is what the memory profiler asks of the tracer: to load its module into a running
 * process, or to hold all threads of one still while its memory is searched. There is one at a
 * time, and sampling goes on beside it.
 *
 * An errand marks the threads that it wants. Each is handed to it at a stop where any call that was
 * cut short has been repaired already.
 */
typedef struct _SpErrand SpErrand;

typedef struct
{
  /* Called after each round of stops. Returns the latest time for the next call. */
  gint64 (*advance) (SpErrand *self, gint64 now);
  void (*take_thread) (SpErrand *self, SpThread *thread);
  /* Nullable. Frees what the errand has besides its own memory. */
  void (*clear) (SpErrand *self);
} SpErrandClass;

struct _SpErrand
{
  const SpErrandClass *klass;
  SpTracer *tracer;
  gint32 pid;
  gint64 began;
  gboolean is_answered;
  gboolean is_over;
  SpTraceeProcess clocks; /* for sp_process_may_stop_running(), since a guest comes and goes */
};

/* sp-errand.c */

/* @data is followed by two NULs. */
void sp_errand_handle_request (SpTracer *tracer, const SpTracerRequest *request, const char *data);
/* Returns when it is to be called again, or G_MAXINT64. */
gint64 sp_errand_advance (SpTracer *tracer);
void sp_errand_take_thread (SpThread *thread);
/* Ends the errand, if there is one, and lets its threads go on. */
void sp_errand_cancel (SpTracer *tracer);

void sp_errand_succeed (SpErrand *self, const void *data, gsize size);
/* Ends it. The cause is a clause about the process, such as "it has ended". */
void sp_errand_fail (SpErrand *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Traces @tid and asks it to stop. @call is the one that it is blocked in, or NULL if it runs.
 * Returns FALSE if that cannot be done yet. If it never can, the errand fails.
 */
gboolean sp_errand_want_thread (SpErrand *self, gint32 tid, const SpSystemCall *call);
/* Whether the thread @tid, which runs, may be stopped now. */
gboolean sp_errand_may_stop_running (SpErrand *self, gint32 tid);

/* sp-hold.c */

SpErrand *sp_hold_new (void);

/* sp-load.c */

SpErrand *sp_load_new (const char *path, const char *argument);
/* At the exit of the loader's last call. The errand may have ended by then. */
void sp_load_finish (SpThread *thread);

/* sp-program.c */

/* The binaries of a process, and what a stack that runs through them may have locked. */
typedef struct _SpProgram SpProgram;

SpProgram *sp_program_new (void);
void sp_program_free (SpProgram *self);

/* Reads the mappings of @pid through its thread @tid, and fills in the functions of @frame. Returns
 * NULL, or why the loader cannot run there. Sets @is_final unless that may change.
 */
const char *
sp_program_read (SpProgram *self, gint32 pid, gint32 tid, SpLoaderFrame *frame, gboolean *is_final);

/* Whether the stopped @thread is sure to hold no lock of the allocator or the dynamic linker. */
gboolean sp_program_may_call_dlopen (SpProgram *self, const SpThread *thread, const SpCpu *cpu);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <sysprof-capture.h>

#include "process/sp-cpu-clock-private.h"
#include "process/sp-procfs-private.h"
#include "sources/timer/sp-tracer-protocol-private.h"
#include "sp-cpu.h"

/* sysprof-tracer takes the samples of the timer sampler.
 *
 * A stop or a signal that is sent from outside can land in a system call and cut it short. A timer
 * on a thread's own CPU clock cannot: the kernel raises its signal on the way back to user code.
 * So each thread is made to create such a timer, and is traced. The signal then stops the thread
 * and is reported here. Its registers and stack are copied, and the signal is discarded. The
 * program runs no handler, and so needs no stack for one.
 *
 * This is a process of its own, in its own session, so that stopping or killing the recorder holds
 * up no target. It never waits for the recorder.
 *
 * A thread can have only one tracer, so this one also does what the memory profiler needs ptrace
 * for. See sp-errand.h.
 */

/* glibc, musl and Go each keep this signal for themselves. They let no program block it, wait for
 * it or handle it, and their own handlers do nothing with one that they did not send. Where there
 * is no handler, it is set to be ignored, as posix_spawn() also leaves it.
 */
#define SP_TIMER_SIGNAL 33
/* The value that tells our timers and their signals from any other. */
#define SP_TIMER_COOKIE 0x53797370

/* The first argument of the stub's last call. The kernel ignores the upper half, by which it can be
 * told from any call of the program.
 */
#define SP_STUB_LAST_ARGUMENT ((gint64) SP_TIMER_COOKIE << 32 | SIG_SETMASK)

#define SP_MS G_GINT64_CONSTANT (1000000)
#define SP_SIGNAL_BIT(number) (G_GUINT64_CONSTANT (1) << ((number) -1))

typedef struct _SpTracer SpTracer;

typedef struct
{
  SpTracer *tracer;
  gint32 pid;
  gint32 parent_pid;
  GPtrArray *threads; /* SpThread */

  gboolean is_guest; /* it is not sampled, and only the threads that an errand needs are traced */

  guint64 stub; /* its address, or 0 if that is not known yet */
  gboolean has_timers;
  gboolean gets_close_look; /* see SP_TRACER_LOOK_CLOSELY */
  gboolean is_hurried;      /* see SP_TRACER_HURRY */
  gboolean is_refused;      /* it may not be made to run the stub */
  guint n_unarmed;          /* threads that wait for another to create their timers */
  guint n_ended_threads;    /* since the timers were last listed */
  GArray *surplus_timers;   /* the ids (int) to delete */

  /* Its clocks at the last look for a thread to stop. */
  gint64 seen_system_time;
  gint64 user_time_since; /* its CPU time when the system time last grew */

  guint n_creations;    /* of threads and children, since its exec */
  gint32 exiting_child; /* the last one that was let go, or 0 */
  gint64 next_hold;     /* before this time, no thread is held for a signal */
  siginfo_t passed_on;  /* see sp_signal_pass_on() */

  guint n_samples; /* since its exec */
  GArray *code;    /* the start and the end (guint64) of each mapping that the recorder was sent */
  gint64 maps_sent_at;
  gint64 clock_read_at;
  gint64 system_time;   /* by the ticks of the kernel, when it was last read */
  gint64 system_credit; /* the part of it that no sample stands for yet */
} SpTraceeProcess;

/* A thread that runs the stub while each of its system calls is watched. */
typedef struct
{
  gboolean is_active;
  gboolean is_load;   /* it runs the loader instead */
  gboolean is_marked; /* its last call has SP_STUB_LAST_ARGUMENT */
  SpCpu original;
  GBytes *vectors;
  GBytes *below_stack; /* what the calls have overwritten */
  guint64 mask;
  guint64 final_sp;      /* its stack pointer in the last call */
  gboolean is_returning; /* the stub has ended, and the stop after it is still to come */
  SpSystemCall call;     /* the one that @original has come out of, or one with a negative number */
} SpInjection;

typedef enum
{
  SP_REPAIR_NONE,
  SP_REPAIR_PREPARED, /* the thread is about to make the call that goes on with the cut one */
  SP_REPAIR_RUNNING,
} SpRepairState;

typedef struct
{
  SpRepairState state;
  SpCpu original;    /* as the cut call left it */
  SpSystemCall call; /* the program's own */
  gint64 n_done;     /* what a transfer has moved so far */
  guint64 length_at; /* see sp_call_plan_rest() */
  gint64 deadline;   /* of a call with a timeout, or 0 */
  gboolean is_known; /* @call, @n_done and @deadline are those of the call that has just ended */
  gboolean is_final; /* the call has ended by itself */
  guint n_watched;   /* this many further calls are watched */

  /* What it was blocked in when it was asked to stop, or a call with a negative number. */
  SpSystemCall blocked_call;
} SpRepair;

/* Sampling between the kernel's ticks. */
typedef struct
{
  gboolean is_active;
  gint64 due;           /* the thread's CPU time at its next sample */
  gint64 period_end;    /* the end of the period that this sample stands for */
  gint64 deadline;      /* when it will have used that much, or 0 while it is in the kernel */
  double budget;        /* in system calls */
  guint n_ticks;        /* samples since it was last turned on or off */
  gboolean has_settled; /* it has lasted long enough for the timer to be paused */
  guint64 low_sp;       /* the range of its stack pointer in those samples */
  guint64 high_sp;
  guint n_failures;
} SpOffTick;

typedef struct
{
  SpTraceeProcess *process;
  gint32 tid;
  gboolean is_new;         /* it has run no instruction yet */
  gboolean runs_handler;   /* it may, for the signal that it was last resumed with */
  gboolean is_unarmed;     /* it is counted in its process's @n_unarmed */
  gboolean is_listening;   /* job control has stopped it */
  gboolean is_interrupted; /* it has been asked to stop, and has not yet */
  gboolean is_wanted;      /* the errand waits for its next stop that cuts no call */
  gboolean is_held;        /* the errand keeps it in that stop */
  gint64 exposed_at;       /* when it last had a signal, or a child that is going to send one */

  int timer_id;             /* as its last signal gave it */
  gboolean is_timer_paused; /* for sampling between the ticks */
  gboolean keeps_timer;     /* it may not be paused */

  guint n_stops; /* since its last sample */
  guint n_deep_samples;
  guint64 sampled_sp;   /* at its last sample */
  guint64 n_faults;     /* when they were last read */
  gboolean is_covered;  /* the recorder has been sent SP_TRACER_COVER */
  gint64 covered_until; /* the CPU time that its samples have stood for since, or since its birth */

  int name_fd;
  char name[16]; /* as it was last read */

  int clock_fd;
  gint64 cpu_time; /* when it was last read */

  /* The call that it has entered, while its calls are watched. */
  gboolean is_in_call;
  SpSystemCall call;
  gint64 entered_at;
  guint n_put_offs; /* how often it has been sent back from the entry of that call */

  /* Its stack pointer after an exec that it has to repeat untraced, or 0. */
  guint64 reexec_sp;

  SpInjection injection;
  SpRepair repair;
  SpOffTick off_tick;
} SpThread;

struct _SpTracer
{
  SpTracerRequest config;
  gboolean is_sampling;
  gboolean is_leaving;
  struct _SpErrand *errand; /* nullable */

  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
  GHashTable *watched;   /* the threads whose calls are watched, and that may have a deadline */
  GHashTable *busy;      /* the processes that may have timers to create or delete */
  gint64 next_search;

  SpThreadReader *reader;
  GHashTable *verdicts; /* on executables */
  guint n_own_filters;

  int socket; /* -1 once the recorder is told nothing more */
  GByteArray *outbox;
  gsize n_sent;
  gint64 send_at; /* 0 if the outbox is empty */
  guint n_lost;
};

/* Whether the recorder learns of processes and their mappings from the tracer. */
static inline gboolean
sp_tracer_reports_processes (const SpTracer *self)
{
  return self->config.duty == SP_TRACER_DUTY_ALL;
}

/* sp-memory.c */

gboolean sp_memory_read (gint32 tid, guint64 address, void *data, gsize size);
gboolean sp_memory_write (gint32 tid, guint64 address, const void *data, gsize size);
/* Writes to read-only pages too, which gives the process its own copy of them. */
gboolean sp_memory_write_code (gint32 tid, guint64 address, const void *data, gsize size);

/* Has the main thread's stack reach down to @address, as it would if the program used it. */
void sp_memory_grow_stack (gint32 tid, guint64 address);

/* An entry of the auxiliary vector, or 0. */
guint64 sp_memory_get_auxiliary (gint32 tid, guint64 type);

/* sp-outbox.c */

/* Queues @event with its @data. */
void sp_outbox_add (SpTracer *self, SpTracerEvent event, const void *data, gsize size);
/* Whether the recorder is so far behind that no more stacks should be copied. */
gboolean sp_outbox_is_full (SpTracer *self);
/* Sends what the socket takes without waiting. Returns whether that was all. */
gboolean sp_outbox_send (SpTracer *self);

/* sp-tracees.c */

SpThread *sp_thread_find (SpTracer *tracer, gint32 tid);
/* Adds its process too, if that is new. */
SpThread *sp_thread_add (SpTracer *tracer, gint32 tid, const SpProcStatus *status);
/* Forgets it, and its process with its last thread. */
void sp_thread_remove (SpThread *self);

/* Whether it is let go as soon as nothing needs it. */
static inline gboolean
sp_thread_is_leaving (const SpThread *self)
{
  return self->process->tracer->is_leaving || self->process->is_guest;
}

/* Asks it to stop. The caller must be ready to repair the call that this cuts short. */
void sp_thread_interrupt (SpThread *self);
/* Tells the recorder of the stop, and makes the @request that ends it with the signal @number. */
gboolean sp_tracer_end_stop (SpTracer *self, gint32 tid, enum __ptrace_request request, int number);
/* Lets it go on from a stop, with the signal @number if that is not 0. */
void sp_thread_resume (SpThread *self, int number);
/* Leaves it in the stop that job control has put it in. A guest is let go, and is freed. */
void sp_thread_listen (SpThread *self);
/* Ends the tracing of a process that has just this stopped thread. */
void sp_thread_detach (SpThread *self);

/* Returns whether it has changed. */
gboolean sp_thread_read_name (SpThread *self);

/* Exact while it is stopped. Returns whether it has changed. */
gboolean sp_thread_read_cpu_time (SpThread *self);

/* Tells the recorder that the process gets no samples, because it @reason. */
void sp_process_refuse (SpTraceeProcess *self, const char *reason);

/* sp-signals.c */

/* Whether the signal @number is meant to interrupt a system call. One that kills need not be. */
gboolean sp_signal_interrupts (const SpProcStatus *status, int number);
/* Call before a stopped thread goes on. Waits until it cannot take a signal from another. */
void sp_signal_wait_for_taker (const SpThread *thread);
/* Call it first when @thread has stopped for the signal in @info. */
void sp_signal_stop_woken (const SpThread *thread, const siginfo_t *info);
/* If the signal that has stopped @thread would have gone to the main thread untraced, sends it
 * there and returns TRUE.
 */
gboolean sp_signal_pass_on (const SpThread *thread, const siginfo_t *info);

/* sp-stops.c */

/* Deals with one stop or exit. Returns FALSE if there was none. */
gboolean sp_tracer_handle_stop (SpTracer *self);

/* sp-attach.c */

/* Returns NULL, or why @pid cannot be traced. */
char *sp_tracer_attach (SpTracer *self, gint32 pid, gboolean awaits_exec);
/* The thread @tid of @pid, which is traced from now on if it was not. Sets errno on failure. */
SpThread *sp_tracer_borrow_thread (SpTracer *self, gint32 pid, gint32 tid);
/* Whether a call that a running thread of @process may be in could be resumed after a stop. */
gboolean sp_process_may_stop_running (SpTraceeProcess *process);
/* Stops a thread of each process that has timers to create or delete, where that is harmless. */
void sp_tracer_search_for_stops (SpTracer *self, gint64 now);
/* Begins to delete all timers. */
void sp_tracer_leave (SpTracer *self);
/* As sp_thread_resume(), but if @thread is leaving and the tracer has no more use for it, it is no
 * longer traced, and is freed.
 */
void sp_tracer_resume_or_release (SpThread *thread, int number);
/* Whether exiting would leave nothing behind in any target. */
gboolean sp_tracer_has_left (SpTracer *self);

/* sp-admission.c */

/* Whether it has a seccomp filter that this process has not. */
gboolean sp_admission_has_own_filter (SpTracer *tracer, const SpProcStatus *status);
/* Why the thread with @status must not run the stub, as a phrase. NULL if it may. */
const char *sp_admission_check_thread (SpTracer *tracer, const SpProcStatus *status);
/* Why the program that @pid runs must not be traced, or NULL if it may. The optional
 * @needs_close_look tells whether perf_event would miss a part of its stacks.
 */
const char *sp_admission_check_program (SpTracer *tracer, gint32 pid, gboolean *needs_close_look);
/* Whether being traced may have cost the program of @pid a privilege that its file grants. */
gboolean sp_admission_needs_reexec (gint32 pid, const SpProcStatus *status);
/* Takes a thread with @reexec_sp one step further, at the entry or the exit of a system call. */
void sp_admission_reexec (SpThread *thread, gboolean is_entry);

/* sp-inject.c */

#define SP_MAX_INJECTED_CALLS 3

/* In the arguments of injected calls, these stand for addresses in the target. */
enum
{
  SP_ARGUMENT_EVENT = -100, /* of the sigevent of the batch */
  SP_ARGUMENT_NEXT,         /* of the first argument of the next call */
  SP_ARGUMENT_PERIOD,       /* of an itimerspec with the sampling period */
  SP_ARGUMENT_IGNORE,       /* of a sigaction that ignores a signal */
};

typedef struct
{
  guint n_calls;
  struct
  {
    gint64 number;
    gint64 arguments[4];
  } calls[SP_MAX_INJECTED_CALLS];
  struct sigevent event;
} SpBatch;

/* Whether this kernel's vDSO has room for the stub. */
gboolean sp_inject_init (void);

/* Has a stopped thread make the calls of @batch before it goes on. If it @is_fresh, it has run no
 * instruction since its creation or exec. Otherwise its @injection is active until
 * sp_inject_finish(), and further batches may follow. Returns FALSE if nothing was changed.
 */
gboolean sp_inject (SpThread *thread, const SpBatch *batch, gboolean is_fresh);
/* Copies the loader (see sp-cpu.h) into the process. Returns its address, or 0. */
guint64 sp_inject_place_loader (SpThread *thread);
/* Whether the stopped thread can be taken away from @cpu and put back later. */
gboolean sp_inject_may_divert (const SpThread *thread, const SpCpu *cpu);
/* At the exit of the last call: puts the thread back as it was. */
void sp_inject_finish (SpThread *thread);
/* Whether a thread whose stack pointer stays between @low and @high has its stack to itself. */
gboolean sp_inject_has_room (const SpThread *thread, guint64 low, guint64 high);
/* The lowest address of the stack at @sp, or 0 if it is not known to be a stack. */
guint64 sp_inject_find_stack_limit (const SpThread *thread, guint64 sp);
gboolean sp_inject_holds_address (const SpTraceeProcess *process, guint64 address);

/* sp-timers.c */

/* Gives a timer to a thread that has run no instruction since its creation or exec. */
void sp_timers_arm_fresh (SpThread *thread, const SpProcStatus *status);
/* Marks all of our timers in @process for deletion, and with @rearm asks for new ones. */
void sp_timers_reset (SpTraceeProcess *process, gboolean rearm);
void sp_timers_note_ended_thread (SpTraceeProcess *process);
/* Whether it has timers to create or delete that cannot wait for its next new thread. */
gboolean sp_timers_have_work (const SpTraceeProcess *process);
/* Whether the timer of @thread was paused for sampling between the ticks, and that has ended. */
gboolean sp_timers_need_restart (const SpThread *thread);
/* Has the stopped @thread do the next part of all that, or pause its timer. Returns whether it
 * will. */
gboolean sp_timers_work (SpThread *thread);

/* sp-repair.c */

/* Whether the calls of @thread are to be watched, in case one is cut short. */
gboolean sp_repair_wants_calls (const SpThread *thread);
/* Call when @thread has stopped for a signal or a trap, before any repair. */
void sp_repair_note_stop (SpThread *thread, const SpCpu *cpu);
/* Call when @thread has created a thread or a process. */
void sp_repair_note_creation (SpThread *thread, gboolean is_thread);

/* Has its next calls watched, from its next stop on. */
void sp_repair_expect_signals (SpThread *thread);
/* Whether the thread may be in a call that was cut short. It is a quick first test. */
gboolean sp_repair_is_suspect (const SpThread *thread, const SpCpu *cpu);
/* At a stop that the program would not have had untraced: resumes the call that it cut short. */
void sp_repair_resume_call (SpThread *thread, const SpCpu *cpu);
/* Before a signal that is meant to interrupt the program: leaves the call cut short. */
void sp_repair_yield_to_signal (SpThread *thread);
void sp_repair_enter_call (SpThread *thread);
void sp_repair_exit_call (SpThread *thread, gint64 result, gboolean was_interrupted);

/* sp-calls.c */

/* The timeout of a call that would begin it anew, or 0. Sets @result to what it returns then. */
gint64 sp_call_get_timeout (gint32 pid, const SpSystemCall *call, gint64 *result);

/* For a read of a terminal, how long a pause after a byte ends it, or 0. */
gint64 sp_call_get_pause (const SpThread *thread, const SpSystemCall *call);

/* If only a signal, an error or a timeout makes @call stop at @n_done, sets @rest to a call that
 * goes on from there, and returns how much that asks for. Returns 0 otherwise. If the result of
 * @rest adds to the length of a message, and not to @n_done, @length_at is set to that one's
 * address.
 */
gint64 sp_call_plan_rest (const SpThread *thread,
                          const SpSystemCall *call,
                          guint64 n_done,
                          SpSystemCall *rest,
                          guint64 *length_at);

typedef enum
{
  SP_INTERRUPT_UNSAFE,
  SP_INTERRUPT_DELAYS, /* its timeout begins anew */
  SP_INTERRUPT_SAFE,
} SpInterruptEffect;

/* What a stop would do to a thread of @pid that is blocked in @call. */
SpInterruptEffect sp_call_judge_interrupt (gint32 pid, const SpSystemCall *call);

/* Whether @call gives its whole result after a stop, if need be by repair and somewhat late. */
gboolean sp_call_is_resumable (gint32 pid, const SpSystemCall *call);

/* sp-sampling.c */

typedef enum
{
  SP_PLACE_USER,
  SP_PLACE_CALL_ENTRY,
  SP_PLACE_CALL_EXIT,
} SpPlace;

/* The timer of a thread has expired @count times. */
void sp_sampling_handle_timer (SpThread *thread, const SpCpu *cpu, guint count);
/* Call at every other stop of a thread whose @off_tick is active. */
void sp_sampling_handle_stop (SpThread *thread, SpPlace place);
/* From now on, the samples of the stopped @thread stand in for perf_event's. */
void sp_sampling_cover (SpThread *thread);
/* Sends the mappings of code, which name the addresses in stacks. If it @is_for_sample, the copy
 * of the stack uses them too.
 */
void sp_sampling_send_maps (SpTraceeProcess *process, gboolean is_for_sample);
/* Sends the sample of the last stop, if there is one. The thread need not wait for that. */
void sp_sampling_send (SpTracer *tracer);

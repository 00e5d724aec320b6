/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "process/sp-cpu-clock-private.h"
#include "process/sp-procfs-private.h"

/* Makes the samples of a recording add up to the CPU time that the kernel says its targets used.
 *
 * Some time is covered by no sample, such as that of a thread which ended before its first one. It
 * is written as extra samples with the single frame `[not sampled]` or `[kernel]`, under the
 * process that used it.
 *
 * The tracker owns the account and reports forks, exits and samples to it. Use it only with the
 * tracker locked.
 */
typedef struct _SpCpuAccount SpCpuAccount;

/* @writer must outlive it. */
SpCpuAccount *sp_cpu_account_new (SpCaptureWriter *writer);
void sp_cpu_account_free (SpCpuAccount *self);

/* For the sampler. */

/* Sets the CPU time that one sample stands for. Until then the account writes nothing. With
 * @is_exact, each sample of user code proves that one more period has been used.
 */
void sp_cpu_account_set_period (SpCpuAccount *self, gint64 period, gboolean is_exact);
gint64 sp_cpu_account_get_period (const SpCpuAccount *self);

/* Counts @pid and the descendants that it starts from now on. @is_childless says that it has no
 * children yet. Then all the CPU time of the children that it reaps belongs to the recording, even
 * that of children which the sampler never sees.
 */
void sp_cpu_account_add_target (SpCpuAccount *self, gint32 pid, gboolean is_childless);

/* Call these when sampling is turned on and off. */
void sp_cpu_account_start (SpCpuAccount *self);
void sp_cpu_account_stop (SpCpuAccount *self);

/* @pid has used @cpu_time since it began. */
void sp_cpu_account_note_process (SpCpuAccount *self, gint32 pid, gint64 cpu_time);
/* A thread of @pid has ended, after using @cpu_time while it was sampled. */
void sp_cpu_account_note_thread (SpCpuAccount *self, gint32 pid, gint64 cpu_time);

/* Samples that are taken at the kernel's timer ticks may by chance hit a thread that runs in short
 * bursts too often. Returns how many of @count such samples still fit into the CPU time that was
 * really used.
 */
guint sp_cpu_account_limit_ticks (SpCpuAccount *self, guint count);

/* For the tracker. */

void sp_cpu_account_fork (SpCpuAccount *self, gint64 time, gint32 parent_pid, gint32 pid);
void sp_cpu_account_exec (SpCpuAccount *self, gint64 time, gint32 pid, gboolean is_spawned);
void sp_cpu_account_exit (SpCpuAccount *self, gint64 time, gint32 pid);
void sp_cpu_account_add_sample (SpCpuAccount *self, gint64 time, gint32 pid, gboolean in_kernel);

/* All samples up to @time have been added. */
void sp_cpu_account_flush (SpCpuAccount *self, gint64 time);

/* Writes samples for the time that is still uncovered. @command_time is zero unless the command was
 * reaped before sampling stopped. @counted is the total that perf_event gives, or -1. Returns the
 * CPU time of all targets, or -1 if the account was not in use.
 */
gint64 sp_cpu_account_finish (SpCpuAccount *self,
                              gint32 command_pid,
                              SpCpuTimes command_time,
                              gint64 counted);

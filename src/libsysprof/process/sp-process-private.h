/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-module-private.h"

/* A time later than any event: what holds now, or held last. */
#define SP_TIME_LATEST G_MAXINT64
/* A time before any event. */
#define SP_TIME_EARLIEST G_MININT64

/* One run of one program under one pid. Fork, exec and the reuse of a pid each begin a new
 * SpProcess.
 *
 * Its model owns it. Like the model, it must not be read while another thread changes it. The id,
 * pid and start time are exempt, since they never change.
 */
typedef struct _SpProcess SpProcess;

/* Counts from 0 within the model, and is never used again. */
guint32 sp_process_get_id (const SpProcess *self);
gint32 sp_process_get_pid (const SpProcess *self);
/* The pid that forked this pid, or -1 if that was not seen. */
gint32 sp_process_get_parent_pid (const SpProcess *self);
/* SP_TIME_EARLIEST if it was there before the first event. */
gint64 sp_process_get_start_time (const SpProcess *self);
/* When it exited or ran another program, or SP_TIME_LATEST. */
gint64 sp_process_get_end_time (const SpProcess *self);
/* Whether it began with exec, so that the pid's previous SpProcess is the same Unix process. */
gboolean sp_process_began_with_exec (const SpProcess *self);

/* Names are in no particular encoding, and NULL if none is known. If only one of these two is
 * known, it is used for both: the short name is then the base name of the first argument.
 *
 * The short name is that of the program, even if the main thread renames itself later. A forked
 * process has its parent's name until it first sets its own. If the kernel has truncated the name,
 * it is completed from the command line.
 */
const char *sp_process_get_name (const SpProcess *self);
const char *sp_process_get_command_line (const SpProcess *self);

/* The thread that had a given thread id at some time. */
typedef struct
{
  const char *name;   /* nullable */
  guint32 generation; /* how many threads of the process had the id before */
  gint64 until;       /* when one of these changes, or SP_TIME_LATEST */
} SpThreadIdentity;

/* A time before the first thread with @tid gives that thread, under its first name. */
SpThreadIdentity sp_process_identify_thread (const SpProcess *self, gint32 tid, gint64 time);
const char *sp_process_get_thread_name (const SpProcess *self, gint32 tid, gint64 time);

/* The time from which a name should count, if @tid takes it at @time. A new thread starts with its
 * creator's name, which says nothing about it. So a name that it gets right after its creation
 * counts from its start.
 */
gint64 sp_process_date_thread_name (const SpProcess *self, gint32 tid, gint64 time);

/* The mapping that held @address at @time, or NULL. It is valid until the model next changes. */
const SpMapping *sp_process_lookup (const SpProcess *self, gint64 time, guint64 address);

/* Every SpMapping at @time, in order of address. */
GArray *sp_process_list_mappings (const SpProcess *self, gint64 time);

/* Two keys for caching the results of sp_process_lookup(). Neither is ever 0. No two processes of a
 * model share a value, so each key also identifies the process.
 *
 * While the version stays the same, every lookup gives the same result. The epoch changes less
 * often, for example when a mapping is replaced. While it stays the same, an address that was found
 * keeps its module and offset, but an address that was not found may become mapped.
 */
guint32 sp_process_get_version (const SpProcess *self, gint64 time);
guint32 sp_process_get_epoch (const SpProcess *self, gint64 time);

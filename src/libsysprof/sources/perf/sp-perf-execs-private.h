/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* A thread that reads the arguments of each exec as soon as the rings report it. perf_event does
 * not give them, and the converter may be so far behind that a short command is gone from /proc by
 * the time that it gets there.
 */
typedef struct _SpPerfExecs SpPerfExecs;

SpPerfExecs *sp_perf_execs_new (GError **error);
void sp_perf_execs_free (SpPerfExecs *self);

/* These two are for the one thread that empties the rings, and neither allocate nor lock. The
 * second says that every exec up to @time has been added.
 */
void sp_perf_execs_add (SpPerfExecs *self, gint64 time, gint32 pid, const char *name);
void sp_perf_execs_advance (SpPerfExecs *self, gint64 time);

/* Returns the arguments of the exec of @pid at @time, with a NUL after each. Returns NULL if they
 * were not read, or may be those of a later program.
 */
GString *sp_perf_execs_take (SpPerfExecs *self, gint64 time, gint32 pid);

/* Drops the execs up to @time. */
void sp_perf_execs_forget (SpPerfExecs *self, gint64 time);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-process-private.h"

/* The functions with which SpProcessModel changes its processes. All other code must go through the
 * model.
 */

/* @serial is the model's counter for versions and epochs. */
SpProcess *sp_process_new (guint32 id, gint32 pid, gint64 start_time, guint32 *serial);

/* One of these may follow sp_process_new(). @previous is nullable. */
void sp_process_init_forked (SpProcess *self, const SpProcess *parent);
void sp_process_init_executed (SpProcess *self, const SpProcess *previous);

void sp_process_end (SpProcess *self, gint64 time);
void sp_process_set_command_line (SpProcess *self, const char *command_line);
void sp_process_set_thread (SpProcess *self, gint64 time, gint32 tid, const char *name);
void sp_process_begin_thread (SpProcess *self, gint64 time, gint32 tid, const char *name);
gboolean sp_process_end_thread (SpProcess *self, gint64 time, gint32 tid);
void sp_process_map (SpProcess *self, const SpMapping *mapping, guint32 *serial);
void sp_process_forget (SpProcess *self, gint64 time);

void sp_process_free (SpProcess *self);

/* Whether any of [@start, @end) is mapped at present. */
gboolean sp_process_overlaps (const SpProcess *self, guint64 start, guint64 end);

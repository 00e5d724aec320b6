/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-profiler.h"

G_BEGIN_DECLS

#define SP_TYPE_LOCAL_PROFILER (sp_local_profiler_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpLocalProfiler, sp_local_profiler, SP, LOCAL_PROFILER, GObject)

SP_EXPORT SpProfiler *sp_local_profiler_new (void);
SP_EXPORT void sp_local_profiler_take_spawn_fd (SpLocalProfiler *self, int fd, int child_fd);
SP_EXPORT void sp_local_profiler_take_spawn_terminal (SpLocalProfiler *self, int fd);
SP_EXPORT void sp_local_profiler_remember_signals (void);
SP_EXPORT void sp_local_profiler_fail (SpLocalProfiler *self, const GError *error);
SP_EXPORT void sp_local_profiler_set_paused (SpLocalProfiler *self, gboolean paused);
SP_EXPORT gboolean sp_local_profiler_get_paused (SpLocalProfiler *self);
SP_EXPORT GPid sp_local_profiler_get_command_pid (SpLocalProfiler *self);
SP_EXPORT gboolean sp_local_profiler_send_signal (SpLocalProfiler *self, int number);
SP_EXPORT gboolean sp_local_profiler_ran_out_of_time (SpLocalProfiler *self);
SP_EXPORT void sp_local_profiler_note_interruption (SpLocalProfiler *self);
SP_EXPORT gboolean sp_local_profiler_get_wait_status (SpLocalProfiler *self, int *wait_status);
SP_EXPORT guint64 sp_local_profiler_get_n_samples (SpLocalProfiler *self);
SP_EXPORT guint64 sp_local_profiler_get_n_lost (SpLocalProfiler *self);
SP_EXPORT GVariant *sp_local_profiler_list_hottest (SpLocalProfiler *self, guint max_functions);

G_END_DECLS

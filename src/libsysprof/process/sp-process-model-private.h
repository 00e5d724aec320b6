/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-process-private.h"

/* Processes, their threads and their mappings over time.
 *
 * Give it the events of docs/capture-format.md in order of time. It can then answer questions about
 * any time. An event that is older than the previous one of its process is treated as if it had
 * that one's time. An event about an unknown pid creates a process that has existed from the start.
 *
 * One thread at a time may change a model. While none does, any number may read it.
 */
typedef struct _SpProcessModel SpProcessModel;

SpProcessModel *sp_process_model_new (void);
void sp_process_model_free (SpProcessModel *self);

/* A new process, not a thread, with the mappings and names of @parent_pid. Takes constant time. */
SpProcess *sp_process_model_fork (SpProcessModel *self, gint64 time, gint32 parent_pid, gint32 pid);

/* @pid runs a new program, with no mappings and one thread. @name is nullable. */
SpProcess *sp_process_model_exec (SpProcessModel *self, gint64 time, gint32 pid, const char *name);

/* The last thread of @pid ended. Returns the process, or NULL if none was running. */
SpProcess *sp_process_model_exit (SpProcessModel *self, gint64 time, gint32 pid);

SpProcess *sp_process_model_set_command_line (SpProcessModel *self,
                                              gint64 time,
                                              gint32 pid,
                                              const char *command_line);

/* @tid was created, with the @name (nullable) of its creator. */
SpProcess *sp_process_model_begin_thread (SpProcessModel *self,
                                          gint64 time,
                                          gint32 pid,
                                          gint32 tid,
                                          const char *name);

/* The thread @tid has the @name (nullable) from @time on. If a thread with this id had ended, this
 * begins a new one.
 */
SpProcess *sp_process_model_set_thread (SpProcessModel *self,
                                        gint64 time,
                                        gint32 pid,
                                        gint32 tid,
                                        const char *name);

/* @tid ended. Returns TRUE if no thread that the model knows of is left in @pid; the caller then
 * calls sp_process_model_exit(). The main thread may well end before the others.
 */
gboolean sp_process_model_end_thread (SpProcessModel *self, gint64 time, gint32 pid, gint32 tid);

/* The one module with these values; @build_id is hex or NULL. All anonymous memory is one module.
 */
SpModule *sp_process_model_intern_module (SpProcessModel *self,
                                          const char *path,
                                          const char *build_id,
                                          guint64 inode);

/* Maps @module over whatever is there. An empty range is ignored. So is a mapping that is already
 * there, which lets events repeat what a scan of /proc has found.
 */
SpProcess *sp_process_model_map (SpProcessModel *self,
                                 gint64 time,
                                 gint32 pid,
                                 guint64 start,
                                 guint64 end,
                                 guint64 offset,
                                 SpModule *module);

/* The process that had @pid at @time, or NULL. A process that has exited is still found until the
 * pid is reused, because the kernel goes on sampling a task while it frees its resources.
 */
SpProcess *sp_process_model_lookup (const SpProcessModel *self, gint64 time, gint32 pid);

/* The same, but makes a process without name or mappings where there is none. */
SpProcess *sp_process_model_ensure (SpProcessModel *self, gint64 time, gint32 pid);

/* Drops the processes, threads, names and mappings that ended before @time. Earlier times must not
 * be asked about afterwards. Calling this now and then keeps memory use flat in a long recording.
 */
void sp_process_model_forget (SpProcessModel *self, gint64 time);

/* Every SpProcess that is not forgotten, in order of id. The model owns the array. */
const GPtrArray *sp_process_model_get_processes (const SpProcessModel *self);

/* Every SpModule, indexed by id. The model owns the array. */
const GPtrArray *sp_process_model_get_modules (const SpProcessModel *self);

/* The module that stands for all kernel addresses. It is in no process's mappings. */
SpModule *sp_process_model_get_kernel (const SpProcessModel *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpProcessModel, sp_process_model_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-process-model-private.h"
#include "runtimes/sp-runtime-private.h"

/* Brings the frames of runtimes into the stacks of one recording. It serves any number of
 * unwinders, on one thread at a time, and must be freed after all that reads its modules' names.
 */
typedef struct _SpRuntimeGuide SpRuntimeGuide;

typedef void (*SpNoticeFunc) (const char *text, gpointer user_data);

SpRuntimeGuide *sp_runtime_guide_new (SpProcessModel *model, SpNoticeFunc func, gpointer user_data);
/* A guide for another thread, or for another model whose processes map the modules of @owner's. It
 * adds its frames to @owner's tables, and must not walk while @owner is given a module. For
 * @guards, see sp_target_memory_set_guards().
 */
SpRuntimeGuide *sp_runtime_guide_new_beside (SpRuntimeGuide *owner, GArray *guards);
void sp_runtime_guide_free (SpRuntimeGuide *self);

/* For sp_unwinder_set_guide(). */
SpGuide *sp_runtime_guide_get_guide (SpRuntimeGuide *self);

/* Call this for each module that a process maps. If it holds a runtime with frames of its own,
 * returns where the process has to have their module too. Otherwise returns NULL.
 */
const SpMapping *sp_runtime_guide_add_module (SpRuntimeGuide *self, const SpModule *module);

/* Whether @process has frames that can be read only while a thread stands still. */
gboolean sp_runtime_guide_needs_stops (SpRuntimeGuide *self, const SpProcess *process, gint64 time);

/* Whether unwinding reads the names of its frames from the memory of @process, and so is best done
 * soon after the sample.
 */
gboolean
sp_runtime_guide_names_from_memory (SpRuntimeGuide *self, const SpProcess *process, gint64 time);

/* Frees what is kept of the processes that have not been unwound since @time. */
void sp_runtime_guide_forget (SpRuntimeGuide *self, gint64 time);

/* The state that @runtime has for @process, or NULL if that does not run it. */
gconstpointer sp_runtime_guide_get_state (SpRuntimeGuide *self,
                                          const SpProcess *process,
                                          gint64 time,
                                          const SpRuntime *runtime);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRuntimeGuide, sp_runtime_guide_free)

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include <sysprof-capture.h>

#include "binary/sp-symbol-options.h"
#include "process/sp-process-model-private.h"

/* Puts the names of the sampled addresses into a capture while it is being recorded: `names`
 * blocks as it goes, and GNOME Sysprof's `__symbols__` at the end.
 *
 * One thread at a time drives it, and that thread must own the process model, which must outlive
 * the recorder. Files are read, and blocks written, on low-priority threads of its own, so only
 * sp_name_recorder_finish() waits for anything.
 */
typedef struct _SpNameRecorder SpNameRecorder;

/* @options may be NULL. Nothing is ever downloaded. */
SpNameRecorder *
sp_name_recorder_new (SpCaptureWriter *writer, SpProcessModel *model, SpSymbolOptions *options);

/* Frees the recorder, and drops any names that were not written yet. */
void sp_name_recorder_free (SpNameRecorder *self);

/* Call this for each executable mapping, after giving it to the model. For JIT code it opens the
 * process's JIT files while they can still be reached. Other mappings cost next to nothing.
 */
void sp_name_recorder_add_mapping (SpNameRecorder *self, SpProcess *process, SpModule *module);

/* Tells why @module has no binary, with the error of sp_binary_store_find(). Unlike the other
 * functions, any thread may call it.
 */
void
sp_name_recorder_set_module_error (SpNameRecorder *self, SpModule *module, const GError *error);

/* Call this for each stack, exactly as it is written to the capture, markers included. The
 * addresses in a module are not named until its binary is set. A module that still has none at the
 * finish is recorded as missing.
 */
void sp_name_recorder_add_stack (SpNameRecorder *self,
                                 SpProcess *process,
                                 gint64 time,
                                 const guint64 *addresses,
                                 guint n_addresses);

/* Call when @process exits or execs, before the model forgets it. */
void sp_name_recorder_end_process (SpNameRecorder *self, SpProcess *process);

/* Starts naming what is new. Call about once a second. */
void sp_name_recorder_flush (SpNameRecorder *self);

/* Names the rest and writes it. Errors of the writer stay in the writer. */
void sp_name_recorder_finish (SpNameRecorder *self);

/* The @n_functions with the most samples of their own, as of the last flush: a floating a(sst)
 * of function, base name of the module, and samples. Any thread may call it.
 */
GVariant *sp_name_recorder_list_hottest (SpNameRecorder *self, guint n_functions);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpNameRecorder, sp_name_recorder_free)

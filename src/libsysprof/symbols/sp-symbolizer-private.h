/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "binary/sp-binary-store-private.h"
#include "process/sp-process-replay-private.h"
#include "symbols/sp-location-private.h"

/* Names the addresses of a recording that is over. What the capture itself says comes first. The
 * rest is looked up on this machine, where it can be shown to be the code that ran.
 *
 * Use it in four steps, from one thread at a time:
 *   1. tell it about the recording: add_frame(), set_clock(), set_kernel()
 *   2. start() with the finished process model
 *   3. locate() every stack, which gives ids, and resolve() once
 *   4. read the locations, the modules' statuses and the notices
 */
typedef struct _SpSymbolizer SpSymbolizer;

/* @options and @store may be NULL. Pass the store if binaries were opened for unwinding. */
SpSymbolizer *sp_symbolizer_new (SpSymbolOptions *options, SpBinaryStore *store);
void sp_symbolizer_free (SpSymbolizer *self);

/* Give it every frame of a capture in file order; frames with stacks may be left out. It copies
 * what it needs: `names` blocks, `__symbols__`, kallsyms, mounts, overlays and jitmaps.
 */
void sp_symbolizer_add_frame (SpSymbolizer *self, const SpCaptureFrame *frame);

/* The recording ran from @start_time to @end_time, and @start_time was @wall_usec as
 * g_get_real_time() gives it (0 if not known). This tells whether it was made since this machine
 * booted, and whether a file has changed since. Without it, neither the running kernel's symbols
 * nor JIT files are used.
 */
void
sp_symbolizer_set_clock (SpSymbolizer *self, gint64 wall_usec, gint64 start_time, gint64 end_time);

/* For perf.data: the kernel had @build_id (nullable), and its symbol @symbol, such as "_text",
 * was at @address. The running kernel names the addresses if it is the same one.
 */
void sp_symbolizer_set_kernel (SpSymbolizer *self,
                               const char *build_id,
                               const char *symbol,
                               guint64 address);

/* Look for better names than the capture has. Options with a debug directory, a sysroot or a
 * usable debuginfod imply it.
 */
void sp_symbolizer_set_improve (SpSymbolizer *self, gboolean improve);

/* @model must outlive @self. Events may still be added to it, but nothing may be removed. */
void sp_symbolizer_start (SpSymbolizer *self, SpProcessModel *model);

/* Turns a stack, as docs/capture-format.md defines it, into location ids, innermost first, and
 * returns how many there are. Markers give none. @locations needs room for @n_addresses.
 *
 * Ids count from 0, and are shared by all processes that run the same code. An address that was
 * seen before costs one hash probe.
 *
 * The same addresses give the same ids for as long as sp_process_get_version() stays the same. The
 * exception is code that a jitdump names, for which @depends_on_time (nullable) is set to TRUE.
 */
guint sp_symbolizer_locate (SpSymbolizer *self,
                            SpProcess *process,
                            gint64 time,
                            const guint64 *addresses,
                            guint n_addresses,
                            guint32 *locations,
                            gboolean *depends_on_time);

/* Names every location, binaries in parallel, and downloads from debuginfod if the options allow
 * it. Fails only if it is cancelled. @progress is nullable, and is called on this thread.
 */
gboolean sp_symbolizer_resolve (SpSymbolizer *self,
                                SpProgressFunc progress,
                                gpointer progress_data,
                                GCancellable *cancellable,
                                GError **error);

guint32 sp_symbolizer_get_n_locations (const SpSymbolizer *self);

/* Kind, module and offset are known from the start, and the rest once resolved. The pointer is
 * valid until the next sp_symbolizer_locate(). The strings are valid UTF-8 within the limits, and
 * live as long as @self. They are mostly shared, so their pointers make good cache keys, but equal
 * strings may differ in pointer.
 */
const SpLocation *sp_symbolizer_get_location (const SpSymbolizer *self, guint32 id);

/* For the quality report. Where processes differ, as with JITs, it is the worst of them. */
SpModuleStatus sp_symbolizer_get_module_status (const SpSymbolizer *self, const SpModule *module);

/* A NULL-terminated list of sentences that explain why names are missing, whether the cause arose
 * now or while recording. None is repeated.
 */
const char *const *sp_symbolizer_get_notices (SpSymbolizer *self);

/* Call this after resolving. It writes the names of all locations to a capture as one block. Pids
 * go through @map_pid (nullable), and @time_shift is added to times. With @isolate the names apply
 * only to these processes, so that other recordings can share the capture.
 */
void sp_symbolizer_write (SpSymbolizer *self,
                          SpCaptureWriter *writer,
                          gint64 time_shift,
                          SpPidMapFunc map_pid,
                          gpointer map_pid_data,
                          gboolean isolate);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpSymbolizer, sp_symbolizer_free)

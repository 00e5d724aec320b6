/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-capture-frames.h"

/* A program calls these to add events of its own to the capture, when a recorder has spawned it or
 * one of its ancestors. Without a recorder, each call costs only a comparison.
 *
 * Any thread may call them, also after a fork and, except for the printf one, in a signal handler.
 * No event is dropped: a thread that gets 2 MiB ahead of the recorder waits for it, and carries on
 * unrecorded if the recorder has died. Text that is too long is cut, and %NULL is "".
 */

/**
 * sp_collector_is_active:
 *
 * Returns: whether events are recorded, and so worth preparing
 */
SP_CAPTURE_EXPORT SpCaptureBool sp_collector_is_active (void);

/**
 * sp_collector_mark:
 * @time: when it began, from sp_capture_current_time()
 * @duration: in nanoseconds, or 0 for an instant
 * @group: such as the name of the library; up to 23 bytes
 * @name: what happened; up to 39 bytes. Marks of one group and name are compared with each other
 * @message: (nullable): details of this one
 *
 * Records a span of time.
 */
SP_CAPTURE_EXPORT void sp_collector_mark (int64_t time,
                                          int64_t duration,
                                          const char *group,
                                          const char *name,
                                          const char *message);

/**
 * sp_collector_mark_printf: (skip)
 *
 * Like sp_collector_mark(), with a message of up to 1 KiB that is formatted only if it is recorded.
 */
SP_CAPTURE_EXPORT void sp_collector_mark_printf (int64_t time,
                                                 int64_t duration,
                                                 const char *group,
                                                 const char *name,
                                                 const char *format,
                                                 ...) __attribute__ ((format (printf, 5, 6)));

/**
 * sp_collector_log:
 * @severity: a GLogLevelFlags level: 8 is critical, 16 a warning, 32 a message, 128 debugging
 * @domain: up to 31 bytes
 *
 * Records a line of text.
 */
SP_CAPTURE_EXPORT void sp_collector_log (int severity, const char *domain, const char *message);

/**
 * sp_collector_sample: (skip)
 * @addresses: (array length=n_addresses): the stack, innermost first, as backtrace() gives it
 *
 * Records a sample of this thread, which counts like any other.
 */
SP_CAPTURE_EXPORT void sp_collector_sample (void *const *addresses, size_t n_addresses);

/**
 * sp_collector_add_counter:
 * @category: up to 31 bytes
 * @name: up to 31 bytes
 * @description: (nullable): up to 51 bytes
 *
 * Returns: the id of a new counter, which any thread and any forked child may set; 0 if nobody
 *   records
 */
SP_CAPTURE_EXPORT uint32_t sp_collector_add_counter (const char *category,
                                                     const char *name,
                                                     const char *description,
                                                     SpCaptureCounterKind kind);

/**
 * sp_collector_set_counter:
 * @id: from sp_collector_add_counter()
 * @value: of the counter's kind
 *
 * Records the value that a counter has from now on.
 */
SP_CAPTURE_EXPORT void sp_collector_set_counter (uint32_t id, SpCaptureCounterValue value);

/**
 * sp_collector_pause:
 *
 * Leaves the samples and waits of all recorded processes out of the profile, from now until any of
 * them calls sp_collector_resume(). Calls do not nest.
 */
SP_CAPTURE_EXPORT void sp_collector_pause (void);

/**
 * sp_collector_resume:
 *
 * Ends a pause that a program began. It does not end one of the user's.
 */
SP_CAPTURE_EXPORT void sp_collector_resume (void);

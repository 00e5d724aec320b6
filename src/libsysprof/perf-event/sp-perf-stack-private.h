/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "perf-event/sp-perf-record-private.h"
#include "unwind/sp-unwinder-private.h"

/* Writes the stack of the sample @record as docs/capture-format.md defines it: the kernel marker
 * and the kernel's frames, if any, then the user marker and the user frames, if any. These are
 * unwound if the sample has registers and a stack copy, and else taken from its frame-pointer
 * chain. @process (nullable) is the one that had the sample's pid at its time.
 *
 * Returns the number of entries, at most @max_addresses, which must be 4 or more. If @truncated
 * is set, the caller adds the `[truncated]` frame. A task that has no user stack, such as a kernel
 * thread or one deep in execve() or exit(), is whole with its kernel frames alone.
 */
guint sp_perf_stack_build (SpUnwinder *unwinder,
                           const SpPerfLayout *layout,
                           const SpPerfRecord *record,
                           const SpProcess *process,
                           guint64 *addresses,
                           guint max_addresses,
                           gboolean *truncated);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-causes-block-private.h"
#include "perf-event/sp-perf-record-private.h"

/* The kernel's tracepoint sched_waking, which fires in the thread that wakes another. */
typedef struct
{
  guint64 id;
  guint flags_offset;
  guint waker_offset;
  guint woken_offset;
} SpWakingFormat;

/* Opens the kernel's description of it. Returns -1 with errno set, as it does without privilege. */
int sp_waking_format_open (void);

gboolean sp_waking_format_read (SpWakingFormat *self);

/* Returns the thread that the sample @record wakes. It is 0 if that is not known, or if the sample
 * is of an interrupt. @tids is an empty table at first, which is kept between calls.
 */
gint32 sp_waking_format_decode (const SpWakingFormat *self,
                                const SpPerfRecord *record,
                                GHashTable *tids,
                                SpFactKind *kind);

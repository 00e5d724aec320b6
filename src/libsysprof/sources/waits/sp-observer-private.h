/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/waits/sp-descriptors-private.h"
#include "sources/waits/sp-thread-copy-private.h"

/* The holder of a lock can change while a thread waits for it, so such a wait is observed again
 * after this long.
 */
#define SP_LOCK_OBSERVATION_INTERVAL_NS G_GINT64_CONSTANT (8000000)

/* Finds out what a thread that is blocked in @call waits for. It only reads /proc and the thread's
 * memory. Release the result, with its name, with g_free().
 */
SpObservation *sp_observe_wait (SpDescriptors *descriptors,
                                SpThreadReader *reader,
                                gint32 pid,
                                gint32 tid,
                                const SpSystemCall *call);

static inline gboolean
sp_observation_has_holder (const SpObservation *self)
{
  return self->cause == SP_WAIT_CAUSE_LOCK && self->n_counterparts > 0;
}

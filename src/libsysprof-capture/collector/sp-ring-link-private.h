/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sp-ring-client-private.h"

#pragma GCC visibility push(hidden)

/* Sets the recorder from a value of SP_RING_VARIABLE, or says with NULL that there is none. Does
 * nothing if that is already known.
 */
void sp_ring_link_open (const char *value);

/* Moves on to another recorder. Returns 0, EINVAL, or EBUSY if the last one is still there. */
int sp_ring_link_replace (const char *value);

/* Tells the recorder, if there is one. Keeps errno. */
void sp_ring_link_report (SpRingProblem problem);

/* Runs @function, which returns 0 or an errno. If the process has no free descriptors, runs it
 * again where there are some. Signals must be blocked.
 */
int sp_ring_link_run_with_descriptors (int (*function) (void *), void *data);

/* Sends the descriptor @fd of a ring to the recorder, or only wakes the recorder if @fd is -1. Each
 * call opens and closes its own socket, because some programs close descriptors that they do not
 * know. Returns 0 or an errno, which is ECONNREFUSED if the recorder is gone.
 */
int sp_ring_link_send (int fd);

/* Wakes the recorder, and waits for at most @nanoseconds while the futex @word has @value. Returns
 * whether the recorder has by then read that message, and so all earlier ones. */
bool sp_ring_link_is_read (uint32_t *word, uint32_t value, long nanoseconds);

#pragma GCC visibility pop

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sp-ring-client-private.h"

/* Sends the descriptor @fd of a ring to the recorder, or only wakes the recorder if @fd is -1. Each
 * call opens and closes its own socket, because some programs close descriptors that they do not
 * know. Returns 0 or an errno, which is ECONNREFUSED if the recorder is gone.
 */
__attribute__ ((visibility ("hidden"))) int sp_ring_link_send (int fd);

/* Wakes the recorder, and waits for at most @nanoseconds while the futex @word has @value. Returns
 * whether the recorder has by then read that message, and so all earlier ones. */
__attribute__ ((visibility ("hidden"))) bool
sp_ring_link_is_read (uint32_t *word, uint32_t value, long nanoseconds);

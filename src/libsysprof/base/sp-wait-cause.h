/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SpWaitCause:
 * @SP_WAIT_CAUSE_UNKNOWN: none of the others, or not known
 * @SP_WAIT_CAUSE_CPU: it could run, and waited for a CPU
 * @SP_WAIT_CAUSE_LOCK: a mutex, a read-write lock, or a lock on a file
 * @SP_WAIT_CAUSE_CONDITION: a condition variable, a semaphore, or another futex
 * @SP_WAIT_CAUSE_JOIN: the end of a thread
 * @SP_WAIT_CAUSE_CHILD: a child process
 * @SP_WAIT_CAUSE_PIPE: data from a pipe, or room in one
 * @SP_WAIT_CAUSE_SOCKET: data from a socket, room in one, or the end of a connect()
 * @SP_WAIT_CAUSE_FILE: a file or a device
 * @SP_WAIT_CAUSE_PAGE_FAULT: a page of its memory
 * @SP_WAIT_CAUSE_SLEEP: a time
 * @SP_WAIT_CAUSE_EVENTS: any of several descriptors, a new connection, or a signal
 *
 * What a thread waited for. Captures hold these numbers.
 */
typedef enum
{
  SP_WAIT_CAUSE_UNKNOWN,
  SP_WAIT_CAUSE_CPU,
  SP_WAIT_CAUSE_LOCK,
  SP_WAIT_CAUSE_CONDITION,
  SP_WAIT_CAUSE_JOIN,
  SP_WAIT_CAUSE_CHILD,
  SP_WAIT_CAUSE_PIPE,
  SP_WAIT_CAUSE_SOCKET,
  SP_WAIT_CAUSE_FILE,
  SP_WAIT_CAUSE_PAGE_FAULT,
  SP_WAIT_CAUSE_SLEEP,
  SP_WAIT_CAUSE_EVENTS,
} SpWaitCause;

SP_EXPORT const char *sp_wait_cause_to_string (SpWaitCause cause);

G_END_DECLS

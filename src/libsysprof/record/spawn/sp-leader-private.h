/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The process that stands between the recorder and a command, as a shell would.
 *
 * It is a fork of the recorder, and starts the command's process as its sibling, in the same
 * memory. So the copy of the recorder's memory is torn down at the leader's cost, and not in the
 * command's exec, where it would be recorded. With a terminal it also leads the session. A command
 * that did so itself would hang up its background children when it ends.
 */

/* Calls @func in a new child of this process, with all signals blocked. It must exec or exit.
 * @terminal may be -1, and @unwanted_fd is closed first. Returns the leader, or -1 with errno set.
 */
GPid sp_leader_start (int (*func) (void *data), void *data, int terminal, int unwanted_fd);

/* For @func to call: takes the foreground of @terminal, unless that is -1. */
void sp_leader_give_foreground (int terminal);

/* Ends and reaps @leader, once the child has called exec or is gone. Returns the errno that says
 * why it could not start the child, or else 0.
 */
int sp_leader_end (GPid leader);

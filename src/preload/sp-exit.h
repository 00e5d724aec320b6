/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdbool.h>

/* Has the program wait in exit() while the recorder searches it for leaks. If it @is_starting, call
 * this before anything else registers an exit handler, so that ours runs last.
 */
void sp_exit_watch (bool is_starting);

/* Call it when a thread has got its ring. It may allocate. */
void sp_exit_note_thread (void);

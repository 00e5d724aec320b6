/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <stdbool.h>

/* Leaves this process, and the threads that it starts, only the system calls that it takes to read
 * files and rings and to use the descriptors that it has. Returns false with errno set.
 */
bool sp_helper_filter_system_calls (void);

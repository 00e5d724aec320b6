/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

/* Finds the recorder through @environment, and follows the process into programs that it runs with
 * another environment. Call it from a constructor at the program's start.
 */
void sp_exec_follow (char **environment);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-architecture-private.h"

/* Whether the Go runtime begins a stack in the function at @vaddr. Its CFI does not say so. */
gboolean sp_root_is_go_start (SpBinary *binary, guint64 vaddr);

/* Whether @vaddr is in the loop of CPython's interpreter, which `python -X perf` calls through a
 * trampoline for each Python function.
 */
gboolean sp_root_is_python_loop (SpBinary *binary, guint64 vaddr);

/* Whether @vaddr is in the code at the entry point. Loads no symbols. */
gboolean sp_root_is_entry (const SpArchitecture *architecture, SpCode *code, guint64 vaddr);

/* Whether @vaddr is in start-up code: at the entry point, or where the C library calls main() or a
 * thread's function. A stack that cannot be followed past it has lost none of the program's own
 * frames. Frame-pointer walks usually end there, since the C library seldom keeps frame pointers.
 */
gboolean sp_root_is_launcher (SpBinary *binary, guint64 vaddr);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* Input beyond these is refused with G_IO_ERROR_MESSAGE_TOO_LARGE. See docs/limits.md. */
#define SP_MAX_ROWS 200000000
#define SP_MAX_PAGED_ROWS 2000000000
#define SP_MAX_STACK_DEPTH 8000
#define SP_MAX_NAME_LENGTH 65536
#define SP_MAX_EMBEDDED_FILE_SIZE 1073741824

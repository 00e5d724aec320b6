/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

/* The frame of @stack that a sentence about it should name: the innermost one of a named function
 * of the user's own. SP_NO_ID if there is none, and then the process stands for it.
 */
guint32 sp_stack_find_site (SpDocument *document, guint32 stack);

/* The same for any named function of the process's program, whoever wrote it. */
guint32 sp_stack_find_program_frame (SpDocument *document, guint32 stack);

/* The innermost frame outside the kernel, or SP_NO_ID. */
guint32 sp_stack_find_user_frame (SpDocument *document, guint32 stack);

/* Such as `flush_cache (cache.c:88)`. */
char *sp_frame_describe (SpDocument *document, guint32 id);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/jit/sp-jit-code-private.h"

/* Follows a jitdump, perf's binary log of compiled code, while a JIT writes it. */
typedef struct _SpJitdump SpJitdump;

/* Whether @path is named like one: a JIT maps "jit-PID.dump" to announce it. */
gboolean sp_jitdump_matches_path (const char *path);

/* Takes @fd. */
SpJitdump *sp_jitdump_new (int fd, const char *path);
void sp_jitdump_free (SpJitdump *self);

/* Adds the complete records that are new to @code. A malformed record gives an error once, and the
 * file is not read any further.
 */
gboolean sp_jitdump_read (SpJitdump *self, SpJitCode *code, GError **error);

/* Whether the file's times are on a clock other than a capture's, and so were left out. */
gboolean sp_jitdump_is_untimed (const SpJitdump *self);

/* Sets the files and lines of @frame for @address in @function, if the JIT logged any. */
void sp_jitdump_find_line (SpJitdump *self,
                           SpJitCode *code,
                           const SpJitFunction *function,
                           guint64 address,
                           SpInlineFrame *frame);

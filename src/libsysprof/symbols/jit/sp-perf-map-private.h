/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/jit/sp-jit-code-private.h"

/* Follows a perf map, a text file of "START SIZE NAME" lines, while a JIT writes it. All zeroes is
 * a reader that has read nothing.
 */
typedef struct
{
  guint64 position;
  guint64 n_lines;
  /* The bytes before the position. If they change, the file was written anew. */
  char tail[64];
  gsize tail_length;
} SpPerfMap;

/* Adds the lines of @fd that are new to @code. @complete says that no more will come. Malformed
 * lines are skipped, and the first of them gives an error.
 */
gboolean sp_perf_map_read (SpPerfMap *self,
                           int fd,
                           const char *path,
                           gboolean complete,
                           SpJitCode *code,
                           GError **error);

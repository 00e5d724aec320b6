/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/syscap/sp-code-layout-private.h"

typedef struct
{
  SpCaptureWriter *writer;
  SpCodeLayout *layout;
  const SpExportedThread *threads; /* by the document's thread */
  const guint32 *leaders;          /* by thread: the first thread with the same pid and tid */
  gint64 clock;                    /* what the capture's clock adds to the document's times */
  GCancellable *cancellable;
  guint n_blocks;
} SpRowOutput;

/* These write the rows of @callgraph, and return 0 or the errno that stopped them. */

/* As sample frames, one for each unit of weight. */
int sp_write_rows_as_samples (SpRowOutput *output, SpCallgraph *callgraph);

/* As `rows` blocks, under the metric's own name if @name is NULL. So that a metric without rows is
 * not lost, it gets an empty block of the thread @spare, unless that is NULL.
 */
int sp_write_rows_as_blocks (SpRowOutput *output,
                             SpCallgraph *callgraph,
                             const char *name,
                             const SpExportedThread *spare);

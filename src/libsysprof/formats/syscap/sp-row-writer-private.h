/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/syscap/sp-code-layout-private.h"

typedef struct
{
  SpCaptureWriter *writer;
  SpCodeLayout *layout;
  const SpLaidThread *threads; /* by the document's thread */
  const guint32 *leaders;      /* the same: one for all threads that share their ids */
  gint64 clock;                /* what the capture's clock adds to the document's times */
  GCancellable *cancellable;
  guint n_blocks;
} SpRowOutput;

/* These write the rows of @callgraph, and return 0 or the errno that stopped them. */

/* As sample frames, one for each unit of weight. */
int sp_write_rows_as_samples (SpRowOutput *output, SpCallgraph *callgraph);

/* As `rows` blocks. A metric without rows gets an empty one under @spare, unless that is NULL. */
int
sp_write_rows_as_blocks (SpRowOutput *output, SpCallgraph *callgraph, const SpLaidThread *spare);

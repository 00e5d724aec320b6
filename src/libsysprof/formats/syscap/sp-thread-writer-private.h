/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/syscap/sp-code-layout-private.h"

/* Gives the threads of a document their ids in a capture, and writes their names so that each row
 * is loaded under the name that it has now.
 */
typedef struct
{
  SpCaptureWriter *writer;
  GPtrArray *callgraphs;             /* whose rows will be written; at least one */
  const SpExportedThread *processes; /* by the document's process */
  gint64 clock;                      /* what the capture's clock adds to the document's times */
  gint32 next_spare_id;

  /* The results, by the document's thread. A thread that was renamed, or whose id was reused, is
   * several threads in a document and one tid in a capture. The first of them is their leader.
   */
  SpExportedThread *threads;
  guint32 *leaders;
} SpThreadOutput;

void sp_write_threads (SpThreadOutput *self);

void sp_write_thread_name (SpCaptureWriter *writer,
                           gint64 time,
                           const SpExportedThread *thread,
                           const char *name);

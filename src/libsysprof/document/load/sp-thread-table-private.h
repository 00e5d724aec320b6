/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "document/sp-document-builder-private.h"
#include "process/sp-process-private.h"

/* Turns the thread ids of a recording into the threads of a document. While rows are added, they
 * refer only to a tid in a process. Afterwards each row is assigned to the thread that had the tid
 * at the row's time, under the name that it had then.
 */
typedef struct
{
  GArray *tids; /* SpThreadTableTid */
  SpIdMap ids;  /* process, tid → index of that */
} SpThreadTable;

typedef struct
{
  SpProcess *process;
  gint64 last_time;
  gint32 tid;
} SpThreadTableTid;

void sp_thread_table_init (SpThreadTable *self);
void sp_thread_table_clear (SpThreadTable *self);

/* The id for rows of @tid until sp_thread_table_finish(). Ids count from 0. */
guint32 sp_thread_table_add (SpThreadTable *self, SpProcess *process, gint32 tid, gint64 time);

/* Adds the threads to @builder, which has none yet, and gives its rows their final thread ids. A
 * span is cut where its thread was renamed. @processes maps the ids of SpProcess to the builder's.
 */
void
sp_thread_table_finish (SpThreadTable *self, SpDocumentBuilder *builder, const guint32 *processes);

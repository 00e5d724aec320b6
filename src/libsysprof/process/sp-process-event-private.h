/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "process/sp-process-model-private.h"

typedef enum
{
  SP_PROCESS_EVENT_NONE, /* an event that was discarded */
  SP_PROCESS_EVENT_FORK,
  SP_PROCESS_EVENT_EXEC,
  SP_PROCESS_EVENT_COMMAND_LINE,
  SP_PROCESS_EVENT_THREAD,
  SP_PROCESS_EVENT_THREAD_EXIT,
  SP_PROCESS_EVENT_MAP,
  SP_PROCESS_EVENT_EXIT,
} SpProcessEventKind;

/* One event in the life of a process, as the table of processes in docs/capture-format.md lists
 * them.
 */
typedef struct
{
  gint64 time;
  SpProcessEventKind kind;
  gint32 pid;
  gint32 other;     /* the child, or the thread */
  const char *text; /* the name, command line or path */
  const char *build_id;
  guint64 start;
  guint64 end;
  guint64 offset;
  guint64 inode;
} SpProcessEvent;

void sp_process_event_apply (const SpProcessEvent *self, SpProcessModel *model);

/* Sorts an array of SpProcessEvent by time, keeping the order of equals. */
void sp_process_events_sort (GArray *events);

/* Information from the other frames of a GNOME Sysprof capture, which is needed to interpret its
 * process events.
 */
typedef struct
{
  SpIdMap processes;     /* the ids that were the pid of a frame other than a fork */
  SpIdMap thread_owners; /* tid → pid, from samples */
  gint64 first_time;
  /* Only renames of the main thread are recorded, as they are since GNOME Sysprof 45. */
  gboolean renames_are_main_thread;
} SpForeignHints;

/* Rewrites the sorted @events of a capture from GNOME Sysprof to mean what ours do. */
void sp_process_events_convert_foreign (GArray *events, SpForeignHints *hints);

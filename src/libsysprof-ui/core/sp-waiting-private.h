/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include <sysprof.h>

G_BEGIN_DECLS

/* What the views share about waits. */

/* What a thread does: it waits, and then this is an SpWaitCause, or one of these. */
typedef enum
{
  SP_THREAD_STATE_IDLE = SP_WAIT_CAUSE_EVENTS + 1,
  SP_THREAD_STATE_RUNNING,
  SP_N_THREAD_STATES,
} SpThreadState;

/* All states, in the order in which they are stacked and listed. */
extern const guint8 sp_thread_states[SP_N_THREAD_STATES];

/* Translated: "Running", "Lock"… */
const char *sp_thread_state_title (int state);

/* The state of a thread in a wait whose innermost frame is of @function. */
int sp_thread_state_of_wait (SpDocument *document, guint32 function);

/* Whether the metric is one of those that are made of waits. @name may be NULL. */
gboolean sp_metric_is_of_waits (const char *name);
gboolean sp_metric_is_path (const char *name);

/* The innermost function of a stack. */
guint32 sp_stack_get_function (SpDocument *document, guint32 stack);

/* A copy of @query that drops the waits of idle threads, or NULL if its metric has none. Tables are
 * ordered by what that leaves.
 */
SpQuery *sp_query_copy_without_idle (const SpQuery *query, SpDocument *document);

/* The self cost of a function, module, process or thread, apart from its idle time. */
gint64 sp_callgraph_get_busy_cost (SpCallgraph *callgraph, SpCostKind kind, guint32 id);

/* Such as "92.0% idle" for a part of @weight, or NULL if there is none to speak of. */
char *sp_format_idle_share (gint64 idle, gint64 weight);

G_END_DECLS

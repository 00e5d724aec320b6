/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-waiting-private.h"

const guint8 sp_thread_states[SP_N_THREAD_STATES] = {
  SP_THREAD_STATE_RUNNING, SP_WAIT_CAUSE_CPU,    SP_WAIT_CAUSE_LOCK,       SP_WAIT_CAUSE_CONDITION,
  SP_WAIT_CAUSE_SLEEP,     SP_WAIT_CAUSE_FILE,   SP_WAIT_CAUSE_PAGE_FAULT, SP_WAIT_CAUSE_SOCKET,
  SP_WAIT_CAUSE_PIPE,      SP_WAIT_CAUSE_EVENTS, SP_WAIT_CAUSE_JOIN,       SP_WAIT_CAUSE_CHILD,
  SP_WAIT_CAUSE_UNKNOWN,   SP_THREAD_STATE_IDLE,
};

const char *
sp_thread_state_title (int state)
{
  static const char *const titles[SP_N_THREAD_STATES] = {
    [SP_WAIT_CAUSE_UNKNOWN] = NC_ ("thread state", "Other wait"),
    [SP_WAIT_CAUSE_CPU] = NC_ ("thread state", "Waiting for a CPU"),
    [SP_WAIT_CAUSE_LOCK] = NC_ ("thread state", "Lock"),
    [SP_WAIT_CAUSE_CONDITION] = NC_ ("thread state", "Condition"),
    [SP_WAIT_CAUSE_JOIN] = NC_ ("thread state", "Join"),
    [SP_WAIT_CAUSE_CHILD] = NC_ ("thread state", "Child process"),
    [SP_WAIT_CAUSE_PIPE] = NC_ ("thread state", "Pipe"),
    [SP_WAIT_CAUSE_SOCKET] = NC_ ("thread state", "Socket"),
    [SP_WAIT_CAUSE_FILE] = NC_ ("thread state", "File"),
    [SP_WAIT_CAUSE_PAGE_FAULT] = NC_ ("thread state", "Page fault"),
    [SP_WAIT_CAUSE_SLEEP] = NC_ ("thread state", "Sleep"),
    [SP_WAIT_CAUSE_EVENTS] = NC_ ("thread state", "Events"),
    [SP_THREAD_STATE_IDLE] = NC_ ("thread state", "Idle"),
    [SP_THREAD_STATE_RUNNING] = NC_ ("thread state", "Running"),
  };

  return g_dpgettext2 (GETTEXT_PACKAGE, "thread state", titles[state]);
}

int
sp_thread_state_of_wait (SpDocument *document, guint32 function)
{
  SpWaitCause cause;

  if (function == sp_document_get_idle_function (document))
    return SP_THREAD_STATE_IDLE;

  return sp_document_get_function_cause (document, function, &cause) &&
                 (int) cause < SP_THREAD_STATE_IDLE
             ? (int) cause
             : SP_WAIT_CAUSE_UNKNOWN;
}

gboolean
sp_metric_is_path (const char *name)
{
  return g_strcmp0 (name, "critical-path") == 0;
}

gboolean
sp_metric_is_of_waits (const char *name)
{
  static const char *const names[] = { "off-cpu", "wall", "blocking", "critical-path", NULL };

  return name != NULL && g_strv_contains (names, name);
}

guint32
sp_stack_get_function (SpDocument *document, guint32 stack)
{
  return sp_document_get_frame (document, sp_document_get_stack_frame (document, stack))->function;
}

SpQuery *
sp_query_copy_without_idle (const SpQuery *query, SpDocument *document)
{
  const SpDocumentMetric *metric =
      sp_document_lookup_metric (document, sp_query_get_metric (query), NULL);
  guint32 idle = sp_document_get_idle_function (document);
  SpQuery *copy;

  if (idle == SP_NO_ID || metric == NULL || !sp_metric_is_of_waits (metric->name))
    return NULL;

  copy = sp_query_copy (query);
  sp_query_add_function (copy, SP_FILTER_KIND_IGNORE, document, idle);
  return copy;
}

gint64
sp_callgraph_get_busy_cost (SpCallgraph *callgraph, SpCostKind kind, guint32 id)
{
  const SpCost *cost = sp_callgraph_lookup_cost (callgraph, kind, id);

  return cost != NULL ? cost->self - sp_callgraph_get_idle_time (callgraph, kind, id) : 0;
}

char *
sp_format_idle_share (gint64 idle, gint64 weight)
{
  g_autofree char *share = NULL;

  if (idle <= weight / 100)
    return NULL;

  share = sp_ui_format_percent ((double) idle / (double) weight);
  /* Translators: a percentage */
  return g_strdup_printf (_("%s idle"), share);
}

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document.h"

G_BEGIN_DECLS

/**
 * SpFilterKind:
 * @SP_FILTER_KIND_PID: keeps the processes with a pid
 * @SP_FILTER_KIND_TID: keeps the threads with a thread id
 * @SP_FILTER_KIND_PROCESS: keeps a process, by its id in one document
 * @SP_FILTER_KIND_THREAD: keeps a thread, by its id in one document
 * @SP_FILTER_KIND_THREAD_NAME: keeps the threads whose name matches
 * @SP_FILTER_KIND_MARK: keeps the time during marks whose `name` or `group/name` matches
 * @SP_FILTER_KIND_FOCUS: keeps the stacks that hold a function
 * @SP_FILTER_KIND_IGNORE: drops the stacks that hold a function
 * @SP_FILTER_KIND_HIDE: takes a function out of stacks, which charges its caller
 *
 * A row must pass every kind of filter that a query has. Filters of one kind are alternatives,
 * except that a stack must hold every focus. Focus and ignore see the stack as it was recorded.
 */
typedef enum
{
  SP_FILTER_KIND_PID,
  SP_FILTER_KIND_TID,
  SP_FILTER_KIND_PROCESS,
  SP_FILTER_KIND_THREAD,
  SP_FILTER_KIND_THREAD_NAME,
  SP_FILTER_KIND_MARK,
  SP_FILTER_KIND_FOCUS,
  SP_FILTER_KIND_IGNORE,
  SP_FILTER_KIND_HIDE,
} SpFilterKind;

#define SP_TYPE_QUERY (sp_query_get_type ())

/**
 * SpQuery:
 *
 * Which rows of a document to look at, and how. A plain value: whatever takes a query copies it,
 * and accepts %NULL for the whole default metric.
 */
typedef struct _SpQuery SpQuery;

SP_EXPORT GType sp_query_get_type (void);
SP_EXPORT SpQuery *sp_query_new (void);
SP_EXPORT SpQuery *sp_query_copy (const SpQuery *self);
SP_EXPORT void sp_query_free (SpQuery *self);
SP_EXPORT gboolean sp_query_equal (const SpQuery *self, const SpQuery *other);

/* NULL is the document's default. */
SP_EXPORT const char *sp_query_get_metric (const SpQuery *self);
SP_EXPORT void sp_query_set_metric (SpQuery *self, const char *metric);

/* Keeps @from <= time < @to. G_MININT64 and G_MAXINT64 are open ends. The getter tells whether
 * either end is set, and its arguments may be NULL.
 */
SP_EXPORT gboolean sp_query_get_time_range (const SpQuery *self, gint64 *from, gint64 *to);
SP_EXPORT void sp_query_set_time_range (SpQuery *self, gint64 from, gint64 to);

/* Off by default. Folds a function, or a cycle of them, that repeats back to back. */
SP_EXPORT gboolean sp_query_get_collapse_recursion (const SpQuery *self);
SP_EXPORT void sp_query_set_collapse_recursion (SpQuery *self, gboolean collapse_recursion);

/* On by default. */
SP_EXPORT gboolean sp_query_get_inlines (const SpQuery *self);
SP_EXPORT void sp_query_set_inlines (SpQuery *self, gboolean inlines);

/* Off by default. Charges all other code to the nearest frame of the user's own. */
SP_EXPORT gboolean sp_query_get_own_code_only (const SpQuery *self);
SP_EXPORT void sp_query_set_own_code_only (SpQuery *self, gboolean own_code_only);

/* Adding a filter that the query already has does nothing. */

/* For PID, TID, PROCESS and THREAD. */
SP_EXPORT void sp_query_add_number (SpQuery *self, SpFilterKind kind, gint64 number);
/* For THREAD_NAME, MARK, FOCUS, IGNORE and HIDE: a regular expression, matched anywhere. */
SP_EXPORT gboolean sp_query_add_pattern (SpQuery *self,
                                         SpFilterKind kind,
                                         const char *pattern,
                                         GError **error);
/* For FOCUS, IGNORE and HIDE: exactly one function or module. In other documents it matches by
 * name.
 */
SP_EXPORT void
sp_query_add_function (SpQuery *self, SpFilterKind kind, SpDocument *document, guint32 function);
SP_EXPORT void
sp_query_add_module (SpQuery *self, SpFilterKind kind, SpDocument *document, guint32 module);

/* Filters keep the order in which they were added. */
SP_EXPORT guint sp_query_get_n_filters (const SpQuery *self);
SP_EXPORT SpFilterKind sp_query_get_filter_kind (const SpQuery *self, guint position);
SP_EXPORT gint64 sp_query_get_filter_number (const SpQuery *self, guint position);
/* The pattern, or the name of the function or module; NULL for a number. */
SP_EXPORT const char *sp_query_get_filter_text (const SpQuery *self, guint position);
SP_EXPORT void sp_query_remove_filter (SpQuery *self, guint position);
SP_EXPORT void sp_query_remove_filters (SpQuery *self, SpFilterKind kind);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpQuery, sp_query_free)

G_END_DECLS

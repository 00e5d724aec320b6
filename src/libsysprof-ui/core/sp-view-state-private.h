/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include <sysprof.h>

#include "core/sp-matches-private.h"

G_BEGIN_DECLS

typedef enum
{
  SP_CHANGE_DOCUMENT = 1 << 0,  /* comes with SP_CHANGE_CALLGRAPH and SP_CHANGE_FUNCTION */
  SP_CHANGE_CALLGRAPH = 1 << 1, /* the callgraph of a new query is ready */
  SP_CHANGE_QUERY = 1 << 2,     /* a new query was set; the callgraph is still the old one */
  SP_CHANGE_FUNCTION = 1 << 3,
  SP_CHANGE_SEARCH = 1 << 4,
  SP_CHANGE_BASELINE = 1 << 5,
  SP_CHANGE_WAIT = 1 << 6,
  SP_CHANGE_ALL = (1 << 7) - 1,
} SpChange;

/* What all parts of one SpProfileView share. A new document takes effect together with its first
 * callgraph, so the two always match.
 *
 * Signals: "changed" (guint changes), "show-page" (const char *name),
 * "open-source" (const char *path, guint line), "choose-baseline" (),
 * "notice" (const char *text). Property: "busy".
 */
#define SP_TYPE_VIEW_STATE (sp_view_state_get_type ())
G_DECLARE_FINAL_TYPE (SpViewState, sp_view_state, SP, VIEW_STATE, GObject)

SpViewState *sp_view_state_new (void);

void sp_view_state_set_document (SpViewState *self, SpDocument *document);
SpDocument *sp_view_state_get_document (SpViewState *self);
void sp_view_state_set_baseline (SpViewState *self, SpDocument *baseline, const char *name);
const char *sp_view_state_get_baseline_name (SpViewState *self);
SpDocument *sp_view_state_get_baseline (SpViewState *self);

/* Further documents that count on one side of the comparison. The caller frees the list. */
void sp_view_state_add_runs (SpViewState *self, SpDiffSide side, SpDocument *document);
GPtrArray *sp_view_state_list_more_runs (SpViewState *self, SpDiffSide side);

/* Where to look for binaries and sources, or NULL for the defaults. */
void sp_view_state_set_symbol_options (SpViewState *self, SpSymbolOptions *options);
SpSymbolOptions *sp_view_state_get_symbol_options (SpViewState *self);

/* The document last set and its query, whether or not they have taken effect. */
SpDocument *sp_view_state_get_next_document (SpViewState *self);
const SpQuery *sp_view_state_get_next_query (SpViewState *self);
void sp_view_state_set_next_query (SpViewState *self, const SpQuery *query);

/* NULL only while there is no document. */
SpCallgraph *sp_view_state_get_callgraph (SpViewState *self);

/* What the whole document says. NULL only while there is no document. */
SpVerdict *sp_view_state_get_verdict (SpViewState *self);

/* To filter: copy the query, change the copy and set it. Each change is a step in the history. */
const SpQuery *sp_view_state_get_query (SpViewState *self);
void sp_view_state_set_query (SpViewState *self, const SpQuery *query);

/* Replaces the current step of the history without adding one, as during a drag. */
void sp_view_state_amend_query (SpViewState *self, const SpQuery *query);

/* Narrows the query to @from <= time < @to, or with G_MININT64 and G_MAXINT64 to any time. */
void sp_view_state_set_time_range (SpViewState *self, gint64 from, gint64 to);

/* @steps is -1 for back and 1 for forward. */
gboolean sp_view_state_can_go (SpViewState *self, int steps);
void sp_view_state_go (SpViewState *self, int steps);

/* The selected function of the document, or SP_NO_ID. */
guint sp_view_state_get_function (SpViewState *self);
void sp_view_state_set_function (SpViewState *self, guint function);

/* The selected wait of the document, or -1. Selecting it again brings it into view again. */
gssize sp_view_state_get_wait (SpViewState *self);
void sp_view_state_set_wait (SpViewState *self, gssize wait);

/* Adds a focus, ignore or hide filter. */
void sp_view_state_filter_function (SpViewState *self, SpFilterKind kind, guint function);

/* The text in the search bar, or "". */
void sp_view_state_set_search (SpViewState *self, const char *text);

/* What the search finds, for use on any thread. NULL while the search is empty. */
SpMatches *sp_view_state_get_matches (SpViewState *self);

/* Call these before and after work on another thread, so that the view shows that it is busy. */
void sp_view_state_hold (SpViewState *self);
void sp_view_state_release (SpViewState *self);
gboolean sp_view_state_get_busy (SpViewState *self);

/* Requests to the view and its host. */
void sp_view_state_show_page (SpViewState *self, const char *name);
void sp_view_state_open_source (SpViewState *self, const char *path, guint line);
void sp_view_state_choose_baseline (SpViewState *self);

/* Shows plain @text in a toast. */
void sp_view_state_notice (SpViewState *self, const char *text);

/* Puts @text on the clipboard, and tells the user so. */
void sp_view_state_copy (SpViewState *self, const char *text);

G_END_DECLS

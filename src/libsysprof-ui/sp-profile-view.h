/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>
#include <sysprof.h>

G_BEGIN_DECLS

#define SP_TYPE_PROFILE_VIEW (sp_profile_view_get_type ())

/**
 * SpProfileView:
 *
 * Shows a profile: a timeline above a set of pages that all follow one query. The host must have
 * initialized libadwaita.
 *
 * ## Actions
 *
 * - `profile.search` moves the focus to the search entry.
 * - `profile.back` and `profile.forward` move through the history of the query.
 * - `profile.clear-filters` removes every filter.
 * - `profile.zoom-in`, `profile.zoom-out`, `profile.zoom-to-selection` and `profile.zoom-reset`
 *   change the range that the timeline shows.
 * - `profile.page` takes the name of a page, and `profile.metric` the name of a metric.
 * - `profile.mine`, `profile.inlines`, `profile.collapse-recursion`, `profile.show-timeline` and
 *   `profile.show-critical-path` are toggles.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpProfileView, sp_profile_view, SP, PROFILE_VIEW, GtkWidget)

/**
 * sp_profile_view_new:
 *
 * Returns: a view with no document
 */
SP_EXPORT GtkWidget *sp_profile_view_new (void);

/**
 * sp_profile_view_set_document:
 * @self: a profile view
 * @document: (nullable): the profile to show
 *
 * Shows @document with no filters, in the metric that its verdict is about. The view keeps its old
 * content until the new is ready.
 */
SP_EXPORT void sp_profile_view_set_document (SpProfileView *self, SpDocument *document);

/**
 * sp_profile_view_get_document:
 * @self: a profile view
 *
 * Returns: (transfer none) (nullable): the document last set
 */
SP_EXPORT SpDocument *sp_profile_view_get_document (SpProfileView *self);

/**
 * sp_profile_view_set_baseline:
 * @self: a profile view
 * @baseline: (nullable): the profile that the Compare page compares the document with
 * @name: (nullable): what to call it
 *
 * The baseline stays when the document changes.
 */
SP_EXPORT void
sp_profile_view_set_baseline (SpProfileView *self, SpDocument *baseline, const char *name);

/**
 * sp_profile_view_get_baseline:
 * @self: a profile view
 *
 * Returns: (transfer none) (nullable): the baseline
 */
SP_EXPORT SpDocument *sp_profile_view_get_baseline (SpProfileView *self);

/**
 * sp_profile_view_add_runs:
 * @self: a profile view
 * @side: whether they are of the baseline's program, or of the document's
 * @runs: a profile of one run or more
 *
 * Counts more runs on one side of the Compare page, until the baseline or the document of that side
 * is set again.
 */
SP_EXPORT void sp_profile_view_add_runs (SpProfileView *self, SpDiffSide side, SpDocument *runs);

/**
 * sp_profile_view_set_symbol_options:
 * @self: a profile view
 * @options: (nullable): where the Source page looks for binaries and source files
 *
 * Takes effect with the next function that the page shows.
 */
SP_EXPORT void sp_profile_view_set_symbol_options (SpProfileView *self, SpSymbolOptions *options);

/**
 * sp_profile_view_set_query:
 * @self: a profile view
 * @query: the query to follow, which is copied
 *
 * Replaces the query, as a new step in its history. The view must have a document.
 */
SP_EXPORT void sp_profile_view_set_query (SpProfileView *self, const SpQuery *query);

/**
 * sp_profile_view_get_query:
 * @self: a profile view
 *
 * Returns: (transfer none): the query, valid until it changes
 */
SP_EXPORT const SpQuery *sp_profile_view_get_query (SpProfileView *self);

/**
 * sp_profile_view_set_page:
 * @self: a profile view
 * @name: `summary`, `memory`, `flame-graph`, `flame-chart`, `call-tree`, `functions`, `source`,
 * `compare`, `locks`, `marks`, `counters`, `logs`, `processes`, `process-tree`, `dbus` or `files`;
 * or `wait` while the user has selected a wait
 *
 * Shows a page. While the document has nothing for that page, the first page that has something is
 * shown instead.
 */
SP_EXPORT void sp_profile_view_set_page (SpProfileView *self, const char *name);

/**
 * sp_profile_view_get_page:
 * @self: a profile view
 *
 * Returns: (nullable): the name of the page that is shown
 */
SP_EXPORT const char *sp_profile_view_get_page (SpProfileView *self);

/**
 * sp_profile_view_get_busy:
 * @self: a profile view
 *
 * Returns: whether work is in progress whose result will replace what is shown
 */
SP_EXPORT gboolean sp_profile_view_get_busy (SpProfileView *self);

G_END_DECLS

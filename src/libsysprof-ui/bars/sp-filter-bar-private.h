/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* Shows the query as removable chips, with back and forward buttons, the amount that passes the
 * filters, and the search entry.
 */
#define SP_TYPE_FILTER_BAR (sp_filter_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpFilterBar, sp_filter_bar, SP, FILTER_BAR, GtkBox)

void sp_filter_bar_set_state (SpFilterBar *self, SpViewState *state);
void sp_filter_bar_begin_search (SpFilterBar *self);

G_END_DECLS

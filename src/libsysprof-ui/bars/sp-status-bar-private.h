/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* The bar below a view of functions: its controls, and the legend of its colours. */
#define SP_TYPE_STATUS_BAR (sp_status_bar_get_type ())
G_DECLARE_FINAL_TYPE (SpStatusBar, sp_status_bar, SP, STATUS_BAR, GtkBox)

/* The legend lists the kinds of code in the state's document. */
SpStatusBar *sp_status_bar_new (SpViewState *state);

void sp_status_bar_add_control (SpStatusBar *self, GtkWidget *control);

/* Replaces the legend with the colours of a comparison. */
void sp_status_bar_explain_changes (SpStatusBar *self);

/* Makes a pair of linked toggle buttons, with the first one active. Sets @second to the other. */
GtkWidget *sp_direction_switch_new (const char *first_label,
                                    const char *second_label,
                                    GtkToggleButton **second);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "timeline/sp-timeline-private.h"

G_BEGIN_DECLS

/* The bar below a timeline that says what its colours mean, with the switch for the critical path.
 * It is visible only while the timeline has states.
 */
#define SP_TYPE_STATE_LEGEND (sp_state_legend_get_type ())
G_DECLARE_FINAL_TYPE (SpStateLegend, sp_state_legend, SP, STATE_LEGEND, GtkBox)

GtkWidget *sp_state_legend_new (SpTimeline *timeline);

G_END_DECLS

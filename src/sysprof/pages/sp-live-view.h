/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "runs/sp-live-run.h"

/* The profile of the last seconds of a recording that is under way. It follows the recording while
 * it is on screen, and holds still once the user works in it.
 */
#define SP_TYPE_LIVE_VIEW (sp_live_view_get_type ())
G_DECLARE_FINAL_TYPE (SpLiveView, sp_live_view, SP, LIVE_VIEW, GtkBox)

GtkWidget *sp_live_view_new (SpLiveRun *recording);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "runs/sp-live-run.h"

/* A recording under way, with its live profile and the command's terminal. */
#define SP_TYPE_RECORDING_VIEW (sp_recording_view_get_type ())
G_DECLARE_FINAL_TYPE (SpRecordingView, sp_recording_view, SP, RECORDING_VIEW, AdwBin)

/* If it is @compact, it is a card with only the figures, and a button for `win.show-recording`. */
GtkWidget *sp_recording_view_new (SpLiveRun *recording, gboolean compact);

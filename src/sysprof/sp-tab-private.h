/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* For the tab's own files. */

#pragma once

#include "pages/sp-banner.h"
#include "pages/sp-progress-card.h"
#include "runs/sp-live-run.h"
#include "sp-tab.h"

struct _SpTab
{
  AdwBin parent_instance;

  SpBanner *banner;
  GtkStack *stack;
  GtkWidget *start_page, *edit_page, *blank_page, *recording_page, *profile_page, *error_page,
      *recording_card, *cards;
  SpProgressCard *progress;
  SpProfileView *view;

  GPtrArray *runs;
  SpRun *shown;
  SpTerminal *failed_output;

  /* The live run is kept until its capture has been loaded. */
  SpLiveRun *recording;
  GCancellable *loading;

  /* The runs that join a side of the comparison once all of them are loaded, or NULL. */
  GPtrArray *chosen;
  SpDiffSide chosen_side;

  /* The view has been given the shown run, and is not yet ready to be seen. */
  gboolean awaits_view;
};

void sp_tab_show_page (SpTab *self, GtkWidget *page);
void sp_tab_return_to_shown_run (SpTab *self);

/* Goes back to what the tab showed before an attempt that gave nothing. */
void sp_tab_fall_back (SpTab *self);

void sp_tab_add_run (SpTab *self, SpRun *run);

/* Shows @run once it is loaded. */
void sp_tab_load (SpTab *self, SpRun *run);

/* sp-tab-recording.c */
void sp_tab_drop_recording (SpTab *self);
void sp_tab_show_failure (SpTab *self, const GError *error, SpTerminal *output);

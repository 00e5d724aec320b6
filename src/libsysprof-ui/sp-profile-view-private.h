/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "bars/sp-filter-bar-private.h"
#include "bars/sp-page-switcher-private.h"
#include "sp-profile-view.h"
#include "timeline/sp-timeline-private.h"

G_BEGIN_DECLS

struct _SpProfileView
{
  GtkWidget parent_instance;

  SpViewState *state;
  char *wanted_page;
  gboolean shows_wait; /* the page of the selected wait stands in for the wanted page */
  gboolean show_timeline;
  gboolean user_moved_divider;
  gboolean allocating;
  guint spinner_source;

  GtkWidget *layer;
  AdwToastOverlay *toasts;
  GtkPaned *paned;
  GtkOverlay *timeline_area;
  SpTimeline *timeline;
  GtkWidget *legend;
  SpPageSwitcher *switcher;
  GtkWidget *spinner;
  GtkMenuButton *metric_button;
  SpFilterBar *filter_bar;
  GtkStack *stack;

  GSimpleActionGroup *actions;
};

/* The `profile` actions and their keys. */
void sp_profile_actions_install (SpProfileView *self);

/* Updates the states of the actions, and the metric chooser, to match the view. */
void sp_profile_actions_update (SpProfileView *self, SpChange changes);

G_END_DECLS

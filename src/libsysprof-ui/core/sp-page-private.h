/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* One page of SpProfileView, made with g_object_new (type, "state", state, NULL). The state is
 * there from constructed() on.
 */
#define SP_TYPE_PAGE (sp_page_get_type ())
G_DECLARE_DERIVABLE_TYPE (SpPage, sp_page, SP, PAGE, AdwBin)

struct _SpPageClass
{
  AdwBinClass parent_class;

  const char *name;  /* as in sp_profile_view_set_page() */
  const char *title; /* marked with N_() */

  /* Whether to offer the page. Called when the document or the baseline changes, and never without
   * a document.
   */
  gboolean (*has_data) (SpPage *self);

  /* Updates the page for all @changes since the last call. Called only while the page is on screen
   * and there is a document. The first call has SP_CHANGE_ALL.
   */
  void (*update) (SpPage *self, SpChange changes);
};

SpViewState *sp_page_get_state (SpPage *self);

/* A has_data for pages that need a callgraph. */
gboolean sp_page_has_stacks (SpPage *self);

G_END_DECLS

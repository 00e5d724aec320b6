/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

#include "runs/sp-recipe.h"

/* Where the user chooses what to record, or opens a capture. The choices live in the settings. */
#define SP_TYPE_START_PAGE (sp_start_page_get_type ())
G_DECLARE_FINAL_TYPE (SpStartPage, sp_start_page, SP, START_PAGE, AdwBin)

GtkWidget *sp_start_page_new (void);

/* A page that begins with @choices, and leaves the settings alone until it records. If they are
 * @from_file, which anyone may have made, it spells the command out.
 */
GtkWidget *sp_start_page_new_for_editing (GVariant *choices, gboolean from_file);

SpRecipe *sp_start_page_create_recipe (SpStartPage *self, GError **error);

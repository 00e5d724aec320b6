/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* Everything that is needed to make a recording, and to repeat it. */
typedef struct
{
  SpRecordOptions *options;
  GVariant *choices; /* see sp-choices.h */
  char *name;        /* a short name, such as the program's */
  char *description; /* such as its command line */
  gboolean launches;
  gboolean is_remote;
  gboolean shares_streams; /* the command keeps the app's own input and output */
} SpRecipe;

/* Names the recipe after the target of @options. */
SpRecipe *sp_recipe_new (SpRecordOptions *options);
SpRecipe *sp_recipe_ref (SpRecipe *self);
void sp_recipe_unref (SpRecipe *self);
void sp_recipe_set_names (SpRecipe *self, const char *name, const char *description);

/* Whether authorization would add the kernel's functions to a recording that otherwise lacks them.
 */
gboolean sp_recipe_can_authorize (SpRecipe *self);

/* Makes a recipe from the choices on the start page. @processes holds the SpProcessInfo of each
 * process that the user has picked.
 */
SpRecipe *sp_recipe_new_from_settings (GSettings *settings, GPtrArray *processes, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRecipe, sp_recipe_unref)

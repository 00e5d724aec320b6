/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* All that it takes to make a recording, and to make it again. */
typedef struct
{
  SpRecordOptions *options;
  char *name;        /* short, such as that of the program */
  char *description; /* such as its command line */
  gboolean launches;
  gboolean shares_streams; /* the command keeps the app's own input and output */
} SpRecipe;

/* Names the recipe after the target of @options. */
SpRecipe *sp_recipe_new (SpRecordOptions *options);
SpRecipe *sp_recipe_ref (SpRecipe *self);
void sp_recipe_unref (SpRecipe *self);
void sp_recipe_set_names (SpRecipe *self, const char *name, const char *description);

/* Whether a recording with authorization would have the kernel's functions, and one without not. */
gboolean sp_recipe_can_authorize (SpRecipe *self);

/* The choices of the start page. @processes holds the SpProcessInfo that it has picked. */
SpRecipe *sp_recipe_new_from_settings (GPtrArray *processes, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRecipe, sp_recipe_unref)

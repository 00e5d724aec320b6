/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-spawnable.h"

/* The path of our preload module @name. */
char *sp_preloading_find_module (const char *name, GError **error);

/* Puts our preload module @name, "trace" or "memprof", at the front of the command's LD_PRELOAD. */
gboolean sp_preloading_add (SpSpawnable *spawnable, const char *name, GError **error);

/* Why no module can be preloaded into the command's program, as a phrase such as "is linked
 * statically". NULL if there is no known reason. Sets @is_foreign if its loader would reject a
 * module, instead of passing the variable on to its children.
 */
const char *sp_preloading_find_obstacle (SpSpawnable *spawnable, gboolean *is_foreign);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* Selects @function and opens its context menu at a point of @widget. @stack is what "Copy Stack"
 * copies, or NULL if the view shows the function without a stack.
 */
void sp_function_menu_popup (SpViewState *state,
                             guint function,
                             const char *stack,
                             GtkWidget *widget,
                             double x,
                             double y);

G_END_DECLS

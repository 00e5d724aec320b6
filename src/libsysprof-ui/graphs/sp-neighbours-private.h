/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* The selected function, with its callers and callees. */
#define SP_TYPE_NEIGHBOURS (sp_neighbours_get_type ())
G_DECLARE_FINAL_TYPE (SpNeighbours, sp_neighbours, SP, NEIGHBOURS, GtkBox)

SpNeighbours *sp_neighbours_new (SpViewState *state);

/* Shows @function from the state's callgraph. @function may be SP_NO_ID. */
void sp_neighbours_show (SpNeighbours *self, guint function);

G_END_DECLS

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-module-private.h"

/* A set of mappings that do not overlap; NULL is the empty set. Copies share their nodes until they
 * are changed. So a fork, or an old state of a process, takes memory only for what differs.
 */
typedef struct _SpMapTree SpMapTree;

SpMapTree *sp_map_tree_copy (SpMapTree *self);
void sp_map_tree_free (SpMapTree *self);

/* Adds @mapping, cutting back whatever it overlaps. */
void sp_map_tree_insert (SpMapTree **self, const SpMapping *mapping);

/* The mapping that holds @address, or else the first one above it, or NULL. */
const SpMapping *sp_map_tree_find_from (const SpMapTree *self, guint64 address);

/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

/* A chip: one way in which a query narrows the whole profile, such as a filter or a time range. */
typedef struct
{
  char *kind; /* such as "Focus"; may be empty */
  char *text;
  SpQuery *without; /* the query without this chip */
} SpChip;

/* Returns an array of SpChip for @query. The metric gets no chip, because it has its own chooser.
 */
GArray *sp_chips_list (SpDocument *document, const SpQuery *query);

G_END_DECLS

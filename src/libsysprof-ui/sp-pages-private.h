/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-page-private.h"

G_BEGIN_DECLS

/* The types of the pages of SpProfileView, in the order of their tabs. Ends in G_TYPE_INVALID. */
GType *sp_pages_list (void);

/* The names of the pages that Alt+1, Alt+2 and so on show, whichever others there are. Ends in
 * NULL.
 */
extern const char *const sp_numbered_pages[];

G_END_DECLS

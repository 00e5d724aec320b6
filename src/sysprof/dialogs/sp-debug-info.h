/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tab.h"

/* Each of these asks where the debug info is, remembers the answer in the settings, and loads the
 * run of @tab again.
 */

void sp_debug_info_locate (SpTab *tab);

/* @suggestion is the server to offer, unless the user has named one. */
void sp_debug_info_download (SpTab *tab, const char *suggestion);
